"""The curves of `model.py` for a home with no history. A model keeps a copy, and a home's own are additions to it.

Each row is a trait, in hundredths: its log hazard at seven lengths (2 min, 6 min, 17 min, 49 min, 2.4 h, 6.9 h, 20 h)
and twelve hours (0, 2, ... 22), then its part in the log chance that a spell starts. `python -m benchmarks.priors` fits
them to 17 homes of the TIHM study (Palermo et al. 2023, CC BY 4.0), all with slow sensors.
"""

from hallwatch.detectors.hazard.model import HOUR_KNOTS, Curve, Curves, Ladder
from hallwatch.units import HOUR, MINUTE


def _curves(table: str) -> dict[str, Curve]:
    rows = (row.split("|") for row in table.strip().splitlines())
    return {trait.strip(): tuple(int(n) / 100 for n in " ".join(points).split()) for trait, *points in rows}


_SILENCE = _curves("""
any                     |-18 -17 -22  -2  37  77 112 -20 -55 -27 -11  34  16  20  15  15  30   9  17 -35
astray                  |-27 -39 -61 -70 -62 -50 -39 -30 -11   4  12  11  -1 -11  -7  -3   4  -6 -22  12
bathroom                |  5  41  -8 -13   3  10   8  16  18   9 -13 -19  -8  -9 -13   6   4   2  13  27
bathroom lately         |-19 -35 -33   9  33  11  11 -28 -14 -18   0  29  14   7  12 -27   2  13   4  -8
bedroom                 |  5  -1 -19   0  27  36  32 -33 -34 -40 -39  -2  23  21  30  35  33  29  -6  -7
bedroom lately          |-12 -15  -7  -4 -11  -3   8 -17  11  18  15  12  17  12  -4 -26  -9 -13 -23 -40
brief                   | 22  16   4   9  10  22  24 -21 -10 -12  -5  14  20  12   7  15  16   4 -17 -68
busy                    | 14  20   6 -13 -10  -4   6 -15 -20 -27 -20  -8  30   7  22  24  15  13 -14 -34
door lately             | 15  -4   1   0  -4   5   5  -4   4   2  -1  -5  -4   5  -8   1   2   5  10  16
hall                    |-44 -38 -17   6   4   0   3 -30 -33 -29  -9  19   6   9  11   8  10  14   3 -34
handled                 | -4 -25  15  10  17  19  13  13  13  10  -7   5 -10  -1   7 -16  -6  -1   1 -69
homecoming              | 28  11   0  10  14  12  11  -3   0   1   1   0  -7   2   5  15  14  -2  -5 -85
kitchen                 |  7  -3  19  15   8  16  12  21  14   6  11   0 -23 -10  -4  -8  -8  -1  16  -3
living                  |-67 -52  11  52  62  34  20   7 -19  -9  18  15  -7  -5  18   3  -1 -20   0  26
living lately           | 21   9   4   6   8  24  24   9 -10  -2  14  -3   7   8 -10  -5 -10   8  15 -56
lone                    |-49 -44  12   1   2  -1  -4 -24  15  21  12  19  -6  -7 -10 -30  -5   2  -9 -44
long settled            | 10   1 -11   5  21   6   4  11   6 -13  -4   0   6   5   3  12 -12   2 -10  -3
maybe bedroom           | 27  33  15   6   6   5   8  14  26  26   7 -22 -19 -18   3   6  -8 -10  16   7
maybe living            |-26 -28 -11  23  24  22  14  11   2   0   1   2  -1  -5   9  -2 -13  -5   3  34
midway                  | 32  19   5   8   9   9   9   4   2   0   0  -1  -1   0   1   1   0   7   8 -251
night bedroom           | 23 -30 -43 -29  16  18  15  13   1 -12 -10  21 -14 -12  -5   0   3   7  12  57
night brief             | 56  -1 -51 -55  -5  12  13   1   4  -4   0  15   2   3   1  -1  -4 -11   2  -8
night living            | -7 -46 -33  -6 -18 -16 -13   7 -20 -14   3  14   7   3   0  -2  -7 -17   3  20
night out               | 28  24  11  10   1   0   3  -4  -4   1   3   8   2   1   1   2   2   2   3 -64
out                     |-21 -50 -61 -24 -16  -7  -7  -2  -8  -3   3  18 -29 -24 -19 -13  17  17  14 -146
pet's                   |-21 -48 -22 -15   9  29  16 -48 -24   3 -18  23  10   5   1  -5  14  14  18 -25
pets                    |  1   5  10  17   9 -17 -23  15   7  -4 -10  -2  -2  -2   0   0   0  -3  -4  -2
settled bedroom         |  5  18   6   2  -2   1   7   8   6   6  23   7  -4   3  -3  -2  -6 -23  -8  15
settled brief           | -2  28  23  26   3   4   5   6  14  13  11 -19  -1 -11   2   3  -6   1  -2  45
settled living          | 24  25   8  12  22  18  15  19   1 -13 -19 -13  -7  11  16  16   1  10   3 -15
trip                    | 45  12 -18  -8  20  20  16  20   5  -7  -6  -2  -3   0   0   1   2   4  10   0
""")

_STAY = _curves("""
again                   |-197 -243 -50  22   3 -12 -19 -17 -19 -17   6   4  -1 -14  -5  -8 -17  -6 -18 -164
again bedroom           |-53 -64 -15   0  -8  -3   1 -22 -19 -17   9   9  10   8   9   7   1  -5 -20 -52
again brief             |-87 -107  -9  23  15  -2  -9   3   3   3  -1 -13  -6 -17  -2  -3 -11   1  -2 -121
again living            |-69 -87 -44 -14  -8  -4 -11   0  -4  -3   0   9  -5  -6 -14 -13  -9  -5   1 -99
again night bedroom     |-24 -28 -25 -32 -28 -16 -11 -15 -14 -11  12  12   4   0   0   0  -2  -5 -10  59
again night brief       |  8  12  32  21   5   0   2   4   4   5   4  -1  -2  -2   0   0   0  -1   0 -60
again night living      |-25 -32 -36 -28 -24 -13 -13  -6  -7  -6  -3   1   1   0   0  -1  -2  -5  -4  59
any                     |-120 -35 -33  -4  42  86 158 -48 -83 -72 -32  39  45  32  39  25  30  23  24 -93
bathroom                |-43  18  52  15   6   2  -1   9  11  13   2 -15  -5  -4   1   0 -10 -10   6 -19
bedroom                 |-76 -46 -25  -7  23  34  39 -61 -29 -27 -21   3  41  26  23  27  28   7 -33 -123
brief                   |-11  13  10  24   1   4  10  -2   0   4   8   4 -11  -5   0   3  -4   8   0 -109
hall                    | 25 -17 -48 -13   6  17  20 -42 -32 -22  -6  25  28  13   8   8  19  30 -22 -118
kitchen                 |-17  23  32  42   3  -4  -1  25  16   9  10  -2 -24  -6  -4  -3 -11 -12  10 -55
living                  |-86 -55   7  52  68  54  33  28  -3   1  10  12  -2   2  -1 -16 -15 -24   5 -79
night bedroom           | -9 -18 -49 -52   1  18  20 -33 -13 -11   4  45  14   1   0   0  -1  -4 -11  57
night brief             | 65  30  -3 -44 -27  -4   5  -4  -2   3   9  24   7   0   0  -1  -2  -5 -13   2
night living            |-44 -64 -51   3 -18  -8 -11   9 -13  -5   4   9   5   1  -1  -3  -9 -24 -10   2
pets again              |-92 -116 -42 -28   2   2  13 -18 -15  -8  -6  15   1  -9  -9 -11  10   1  -3  61
pets again bedroom      |-15 -19   1   3   9   2   5   0   7  14   4   0  -1  -2  -5  -7  -8  -4  -3 -29
pets again brief        |-34 -42  -3 -27  -2   9  10 -18  -7  -8   3  14  12  -2  -5 -14   6   4  -1 -11
pets again living       |-31 -43 -24  16  13   9  11   2 -13 -12  -9   5  -7  -3   2   9  11   1   2  10
pets again night bedroom| -1  -1   3   4  14   2  -2   2   9  19   5  -6 -15  -8  -3   0   0  -1   0  90
pets again night brief  |-16 -20 -22 -28 -16  -9  -4 -14   0  -2   1   6   0  -1  -1   0  -1  -2  -6 202
pets again night living | -2  -4  -4  10   9   5   7   7  -5  -6  -7   6   5   1   0   1   0   0   2  53
pets any                |-28 -28 -51 -63 -43 -65  -5 -41 -67 -56 -16  20  26  22  18  12  26  17  -6 -17
pets bathroom           |-14  -8  -5   0  19  18  19  -7   2  -6  -3  14  16   8  -8 -14   9   4  -9  -8
pets bedroom            | -1  -2   1   1  -6 -25  -5 -11 -11   2   0   4  12   1   9  -1   0  -5  -8  -5
pets brief              | -8 -14 -25 -28   3   8  19 -17 -15 -26  -2  15  10  13  -2   0  12   3   2   9
pets hall               | -6 -13  -9   6   5   3   2  -7 -15  -9   3  -4   3  12   7  12  -1  -9   4 -10
pets homecoming         | -1 -29 -32 -29 -24 -18 -12  -3  -5  -8 -12 -19 -17  -4  16  23   8   0  -1 -51
pets kitchen            |  4   3   3 -14  -9  -8   0  -4  -3 -12  -4   4  -5  -1   4   4   4   8   5   0
pets living             | -7   5  -3 -10 -20 -29  -3 -11 -39 -28 -10   4   4   8  15  14  13  17   1 -18
pets night bedroom      | 41  44  42  37  45  13   7   8   7  27  21  17 -24 -18  -7   0   1   3   6 -102
pets night brief        |  8  -6   0  -3  12  16  22  -3   7  -5  10  24   5  -2  -3  -2  -3  -7  -8 -21
pets night living       | 29  31  22  37  16   9  19   8 -14  -8   0  26  18   4   0   2   0  -1  -2 -51
pets trip               | 21  30  23  11  13   2  -1  16  15   4 -10  -6  -6  -5  -3   0   1   3   8 -14
trip                    | 54  31  16  -4   2   5   5  11   5   8  -1   2  -3  -4  -1   0   1   2   6  30
""")

_REASONED = {
    trait: (*by_length, *[0.0] * HOUR_KNOTS, starts)
    for trait, by_length, starts in (
        ("fast", (0.0, 0.3, 0.6, 0.8, 0.8, 0.5, 0.5), 0.0),
        ("in bed", (-1.0, -1.0, -1.0, -0.8, -0.5, 0.0, 0.0), 1.0),
        ("out of bed", (0.3, 0.5, 0.7, 0.7, 0.5, 0.0, 0.0), 0.0),
    )
}
"""Those homes have neither fast sensors nor mats, so these are set by reasoning. Fast sensors see a person leave a
passage, so spells there end twice as fast. Rests in bed are long at any hour, and a night trip is soon over."""

SILENCE = Curves(priors=_SILENCE | _REASONED, doubt=0.1, soonest=20 * MINUTE, grave=5 * HOUR)
STAY = Curves(priors=_STAY | _REASONED, doubt=0.2, soonest=30 * MINUTE, grave=10 * HOUR)

BUILT_IN_PRICE = 3000.0
"""The price at which a home with no history raises one false alert a week."""

BUILT_IN_LADDER: Ladder = ((0.1, BUILT_IN_PRICE * 10), (1.0, BUILT_IN_PRICE))
