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
any                     |-18 -17 -22  -2  37  77 112 -20 -55 -27 -12  35  16  20  15  15  30   9  17 -34
astray                  |-29 -40 -61 -71 -63 -51 -40 -29 -11   4  12  12  -1 -12 -11  -3   4  -6 -22   6
bathroom                |  5  41  -9 -13   3  10   7  16  18   9 -13 -19  -7  -9 -13   6   4   2  14  26
bathroom lately         |-18 -35 -32   8  33  11  11 -28 -14 -17   1  29  13   7  12 -27   2  13   4  -5
bedroom                 |  5  -1 -19   1  27  36  31 -33 -34 -40 -39  -2  23  21  30  35  34  29  -6  -8
bedroom lately          |-12 -15  -8  -4 -11  -3   8 -17  11  19  15  11  17  12  -4 -26 -10 -13 -23 -41
brief                   | 22  16   4   9  10  22  24 -21 -10 -12  -5  14  20  12   7  16  16   4 -17 -68
busy                    | 14  20   6 -12  -9  -3   7 -15 -19 -27 -20  -8  30   7  22  24  14  12 -13 -37
door lately             | 16  -3   1   0  -5   4   4  -4   4   2  -2  -5  -4   5  -9   1   2   5  10  15
hall                    |-44 -38 -17   5   4   0   3 -30 -32 -30  -9  19   6   9  11   8  10  14   3 -33
handled                 | -4 -26  15   9  16  18  12  14  13   9  -8   5 -10  -1   7 -16  -7  -1   1 -69
homecoming              | 25   8  -3  10  14  12  10  -4  -2   0  -1  -4  -8   4   7  17  15  -2  -5 -87
kitchen                 |  7  -3  19  15   8  16  12  21  14   6  11  -1 -23 -10  -4  -8  -8  -1  16  -1
living                  |-67 -52  11  52  62  34  20   7 -19  -9  18  15  -7  -6  18   3  -1 -20   0  29
living lately           | 21   9   5   6   8  23  23   9 -10  -2  14  -3   7   8 -10  -5 -10   8  15 -57
lone                    |-49 -44  13   1   2  -1  -4 -23  16  22  12  19  -6  -8 -10 -31  -5   2  -9 -52
long settled            | 10   1 -11   5  21   6   4  12   6 -13  -3   1   6   5   3  12 -12   2 -10  -1
maybe bedroom           | 28  33  15   6   6   5   8  14  26  26   7 -22 -19 -18   3   6  -8 -10  16  10
maybe living            |-26 -28 -11  23  25  22  15  11   2   0   1   2  -1  -5   9  -2 -13  -5   3  35
midway                  | 34  21   6   9  10  10  10   4   2   0   0  -1  -1   1   1   1   1   7   8 -240
night bedroom           | 24 -30 -42 -29  15  17  14  13   1 -13 -10  21 -14 -12  -5   0   3   7  12  59
night brief             | 56  -1 -51 -54  -6  11  12   1   4  -4   1  16   3   3   1  -1  -4 -11   2 -11
night living            | -8 -46 -33  -7 -18 -16 -14   7 -20 -14   3  14   7   3   0  -2  -7 -17   3  25
night out               | 28  23   9   9   1   0   3  -5  -5   1   3   8   2   1   1   2   2   3   3 -74
out                     |-22 -52 -63 -24 -16  -8  -7  -3  -9  -2   3  18 -30 -25 -19 -13  17  17  14 -146
pet's                   |-24 -39 -18 -13   8  31  18 -45 -25  -3 -20  23  13  11   5   0  20  11   4 -28
pets                    |  0   1   8  18  14 -13 -29  16   6  -2  -7  -1  -5  -4  -3  -5  -3  -2   3   2
settled bedroom         |  5  18   5   2  -2   1   7   8   6   5  23   7  -4   4  -3  -2  -6 -23  -8  17
settled brief           | -1  28  23  26   3   4   5   6  14  13  11 -19  -1 -11   2   2  -5   1  -1  43
settled living          | 24  25   8  12  22  18  15  19   1 -13 -19 -13  -7  11  16  16   1  10   3 -14
trip                    | 45  13 -18  -8  20  20  16  20   5  -8  -6  -2  -3   0   0   1   2   4  11   4
""")

_STAY = _curves("""
again                   |-197 -243 -50  22   3 -12 -19 -17 -19 -17   6   4  -1 -14  -5  -8 -17  -6 -18 -165
again bedroom           |-53 -64 -15   0  -8  -3   1 -22 -19 -17   9   9  10   8   9   7   1  -5 -20 -52
again brief             |-86 -107  -9  23  15  -2  -9   3   3   3  -1 -12  -6 -17  -2  -3 -11   1  -2 -121
again living            |-69 -87 -44 -14  -8  -4 -11   0  -4  -3   0   9  -5  -6 -14 -13  -9  -5   1 -99
again night bedroom     |-24 -28 -25 -32 -28 -16 -11 -15 -14 -11  12  12   4   0   0   0  -2  -5 -10  58
again night brief       |  8  12  32  21   5   0   2   4   4   5   4  -1  -2  -2   0   0   0  -1   0 -61
again night living      |-25 -32 -36 -28 -24 -13 -13  -6  -7  -6  -3   1   1   0   0  -1  -2  -5  -4  59
any                     |-120 -35 -33  -4  42  86 158 -48 -83 -72 -32  39  45  32  39  25  30  23  23 -93
bathroom                |-43  18  52  15   6   2  -1   9  11  13   2 -15  -5  -4   1   1 -10 -10   7 -18
bedroom                 |-76 -46 -25  -7  23  34  39 -61 -29 -27 -21   3  41  26  23  27  28   7 -33 -125
brief                   |-11  13  11  23   1   4  10  -2   0   4   8   4 -11  -5   0   3  -4   9   0 -108
hall                    | 25 -16 -48 -13   6  17  20 -42 -32 -22  -6  26  28  13   7   8  19  30 -22 -118
kitchen                 |-17  23  32  42   3  -4  -1  25  16   9  10  -2 -24  -6  -4  -3 -11 -12  10 -55
living                  |-86 -55   7  52  68  54  33  28  -3   1  10  12  -2   2  -1 -16 -15 -24   5 -79
night bedroom           | -9 -18 -49 -52   1  18  20 -33 -13 -11   4  45  14   1   0   0  -1  -4 -11  60
night brief             | 65  30  -3 -44 -27  -4   5  -4  -2   3   8  24   7   0   0  -1  -2  -5 -13   0
night living            |-44 -64 -51   3 -18  -8 -11   9 -13  -5   4   9   5   1  -1  -3  -9 -24  -9   4
pets again              |-97 -123 -25 -20   6   6  14 -17  -7  -6 -10  17  -2  -6 -15  -9   7  -3   1  95
pets again bedroom      |-18 -22  -1  -1   7   3   4  -2   7  13   0  -6  -3  -1  -3  -4  -8   0   2 -37
pets again brief        |-41 -52  -1 -14   0  10  11 -17  -2  -4   6  21  12  -1 -14 -15   4  -4  -3  -5
pets again living       |-29 -39 -11  11  15  10  14   3 -10 -11 -10   7  -8  -3   3  10  11   0   2   3
pets again night bedroom|  0   0   5   7  15   3  -3   1  12  21   4  -4 -13 -12  -6  -2  -1   0   2  71
pets again night brief  |-24 -30 -32 -37 -26 -21 -11 -16  -2  -4   0   8  -1   1   0   0  -2  -5 -11 164
pets again night living | -9 -13 -14   2  -1  -5  -1   4  -5  -6  -7   9   7   2   0   0  -1  -5  -5  30
pets any                |-30 -36 -59 -56 -34 -53  -1 -39 -57 -53 -17  15  23  18  16   9  24  14   4 -15
pets bathroom           | -5  -3 -13  -7  -2   5  17 -10 -10 -16  -3  14  16   9   4  -8  20   7 -22 -21
pets bedroom            |  4   2 -14  -6 -10 -29 -13 -22 -15  -2  -2   7  15   2   9   5  -4   1  -5  -9
pets brief              |-10 -18 -20 -23   8  18  26 -13 -11 -22   3  12  11  12  -4  -5  13   1   3  14
pets hall               |-15 -15  16  11  11   8   6  -8  -8  -3   8  -1   0   9  -2   5  -3 -10  14  -7
pets homecoming         | 12  -2 -20 -20 -14 -14  -7  -4  -5  -8 -13 -19  -6   1  10  19  16   3  -2 -59
pets kitchen            |  9   6  -4  -7   4   1   0   3   5  -7  -8  -5  -3  -1   0   3   0   6   9  -5
pets living             |  1   7  -9 -10 -12 -21   4  -3 -29 -24 -12   2  -1   6  16  11  14  10   4 -25
pets night bedroom      | 45  39  24  33  46  13   2   1  11  29  24  27 -16 -24 -15  -5  -3   2   7 -97
pets night brief        |  9  -4 -15 -19 -12 -14   4  -4  -3 -10  11  31   3   1  -1  -1  -4 -11 -18 -22
pets night living       | 28  29  15  28   0 -10   3   6 -13  -9   3  33  20   6   0   0  -4 -12 -12 -49
pets trip               | 27  38  32  15  15   8   4  20   6  -2  -3  -1  -5  -4  -2   0   1   4  11 -23
trip                    | 54  31  16  -4   2   4   5  11   5   8  -1   2  -3  -4  -1   0   1   2   6  33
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
