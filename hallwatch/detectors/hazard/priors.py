"""The curves of `hazard/model.py` for a home with no history. A home's own are learned as additions to these.

Each row is a trait, with its log hazard in hundredths: seven points by length (2 min, 6 min, 16 min, 46 min, 2 h, 6 h,
18 h), then twelve by hour (0, 2, ... 22). `python -m benchmarks.built_in_curves` fits them to five homes of the TIHM
study (Palermo et al. 2023, CC BY 4.0), all with slow sensors.
"""

from hallwatch.detectors.hazard.model import HOUR_KNOTS, Curve


def _curves(table: str) -> dict[str, Curve]:
    rows = (row.split("|") for row in table.strip().splitlines())
    return {trait.strip(): tuple(int(n) / 100 for n in (length + hour).split()) for trait, length, hour in rows}


SILENCE = _curves("""
any             | -26 -37 -34  12  50  81  63 | -44 -52 -49 -31  50  43  31  29   8  34  23   2
bathroom        |  15  28 -10 -18  -1  11   8 |   9  -5  -9 -20  -5  11   1 -15  -2  12  19  22
bedroom         |  15  -4 -36 -29  10  30  24 | -45 -32 -36 -40   6  40  28  26  19  28  29  -5
brief           |  23  17  -3   0  19  32  29 | -13 -22 -19  -7  19  28  15  -1  11  16  20   7
door            |  -7 -21 -18  -6  -6   1   0 |   7   3   4   6  13 -29 -12  -8 -11  -3   4   8
door last       |  -1 -10 -29 -14 -11  -3  -2 |   8   3   2   1   7 -38 -21  -2  -6   1  10  14
door lately     |  10   8   1  14  20  18  13 |   1  15  10   3  -5 -14  -1   2  15   0   3   4
door then       |  17  16  37  33  26  20  17 |  -1   1   3   7  12  20  21   3   1   0  -3  -4
hall            | -30 -30 -25 -14  -4   3   4 | -20 -17 -12  -8   9   6  14   4   2  -1   2 -15
kitchen         |   6  -4  22  28  20  14  11 |   3   3   3  18  -1  -6  -8   7   8   1   0   6
living          | -55 -32  33  64  43  30  19 |   7  -2   2   6   1   2   6  18  -7  -1 -15  -4
lone            | -28 -12  23  31  25  18  12 |   2  18  34  15  14   0  -5 -16 -18 -17 -10  -4
maybe bedroom   |   7  -7 -19 -15  13  18  13 | -24   8  31  15   2  12   8 -21 -12   5   0 -14
maybe living    |  -7 -11  11  32  20  16  12 |  28   9   0  -1  -7   2  10   9  -7 -21 -11  10
night bedroom   |  13  -6 -28 -21   9  29  23 | -45 -23  -7  31  43  18   7   3   1   1   2 -11
night brief     |  41  -4 -43 -52 -26   2   7 | -11 -16 -10   6  22   9   4   1   1   0   0  -7
night living    | -17 -18  -5   3 -10  -5  -5 |   7  -4  -4  -9  -3  -1  -1  -1  -1  -3  -7   3
settled bedroom |  -4   0   6   9  12   8   8 | -33  -3  12  20  17  12  12   2  -4   4  -1 -24
settled brief   |  -2   4   9  13   3   9   7 |  11  -7 -13   6  -8  -7  -2   4  18  -5   8   9
settled living  |   3   6   5  29  23  17  12 |  21   9  -5 -19 -15   3  14   5  12  -1  -1  11
trip            |  44   4 -18  -7  22  24  18 |   6   4  -4   8  22   7   3   1   1   0   1   2
""")
SILENCE["fast"] = (0.0, 0.3, 0.6, 0.8, 0.8, 0.5, 0.5, *[0.0] * HOUR_KNOTS)
"""Set by reasoning, not fitted: fast sensors see a person leave a passage, so silences there end twice as fast."""

STAY = _curves("""
any             | -62  12  80  83  55  37  26 |   4   6   7   8  -6   6  -1   8   8  -1   2   9
bathroom        | -28  10  34  23  15  10   7 |   6   1  -5 -12 -22 -11   6  10  10   6  10  10
bedroom         |   4  23   8  11   8   7   6 |  -4 -12  -8 -11 -13  -1  -3  12  18  21  16   8
brief           | -16  17  30  42  28  20  15 |   9  23  23  20  -2 -10 -11  -7 -13 -17   4  17
hall            |  54  33  33  25  22  20  18 |   3  15  20  26  10   5   6  -6   9  10  -7  -5
kitchen         | -18   2 -15  10   6   3   1 |   1   7   8   4   9  -2 -16   0 -20 -22   6  15
living          | -40 -19  25  18  10   5   2 |   6  -1  -5  -1   2   6   4  -1  -1  -8 -11  -5
resting         | -56 -18  27  24  13   6   2 |  -1 -14 -13 -10  -6  10   1   5   9   4  -3  -3
""")
STAY["fast"] = STAY["narrow"] = (0.0, 0.1, 0.3, 0.4, 0.4, 0.4, 0.4, *[0.0] * HOUR_KNOTS)
"""Set by reasoning: fast sensors see every step out of a room, and a narrower stay has more ways to end."""
