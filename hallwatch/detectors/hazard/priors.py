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
any                     |-18 -17 -22  -2  37  77 112 -19 -55 -27 -12  35  16  20  15  15  30   9  17 -33
astray                  |-26 -39 -61 -71 -62 -50 -39 -30 -11   4  12  11  -1 -11  -8  -3   4  -6 -22   9
bathroom                |  5  41  -8 -13   3   9   7  17  18   9 -13 -19  -7  -9 -13   6   4   2  13  25
bathroom lately         |-18 -35 -32   9  33  11  11 -27 -14 -17   1  29  13   7  12 -27   2  13   4  -5
bedroom                 |  5  -1 -19   1  28  36  32 -34 -34 -40 -39  -2  23  21  30  36  34  29  -6  -8
bedroom lately          |-12 -15  -8  -4 -11  -3   8 -17  11  19  15  12  17  12  -4 -26 -10 -13 -23 -41
brief                   | 22  16   4   9  10  22  24 -21 -10 -12  -5  14  20  11   7  16  16   4 -17 -69
busy                    | 14  20   7 -13 -10  -3   7 -15 -19 -26 -20  -8  30   7  22  24  14  12 -13 -36
door lately             | 16  -3   1   1  -3   5   5  -5   4   2  -2  -5  -3   5  -9   2   2   5  10  16
hall                    |-44 -38 -18   6   4   0   3 -31 -33 -29  -9  19   6   9  12   9  10  13   3 -32
handled                 | -4 -25  15  10  17  19  13  13  13  10  -8   5  -9  -2   7 -15  -6  -1   1 -69
homecoming              | 26   9  -6   8  13  11   9  -2   0   0  -1  -4  -9   2   6  16  15  -2  -4 -88
kitchen                 |  7  -3  19  15   8  16  12  21  14   6  11  -1 -23 -10  -4  -8  -8  -1  16  -2
living                  |-67 -52  11  52  62  34  20   7 -19  -9  18  15  -7  -5  18   3  -1 -20   0  28
living lately           | 21   9   5   6   8  23  23   9 -10  -2  14  -3   7   8 -10  -5 -10   8  15 -57
lone                    |-48 -44  13   2   2  -1  -4 -23  17  22  12  18  -6  -7 -10 -30  -5   2  -8 -47
long settled            | 10   1 -11   5  21   5   4  12   6 -13  -3   1   6   5   3  12 -12   2 -10  -2
maybe bedroom           | 28  33  15   6   6   5   8  15  26  26   7 -22 -19 -18   3   6  -8 -10  16   9
maybe living            |-26 -28 -11  23  24  22  15  11   2   0   1   2  -1  -5   9  -2 -13  -5   3  34
midway                  | 32  19   4   7   8   9   9   4   2   0   0  -1  -1   0   1   1   0   6   8 -274
night bedroom           | 24 -30 -42 -29  15  17  14  12   1 -12 -10  21 -14 -12  -5   0   3   7  12  60
night brief             | 56  -1 -51 -55  -6  11  13   1   4  -4   1  15   2   3   1  -1  -4 -11   2  -6
night living            | -8 -46 -33  -6 -18 -16 -14   7 -20 -14   3  14   7   3   0  -2  -7 -17   3  17
night out               | 30  27  12  10   0   0   3  -2  -4   1   3   8   2   1   1   2   2   2   3 -77
out                     |-22 -52 -63 -25 -17  -8  -7  -1  -8  -3   3  18 -30 -25 -19 -14  16  17  14 -145
pet's                   |-25 -51 -19 -14   7  28  15 -44 -21   4 -18  19  12   3   2  -8  15  15  12 -28
pets                    |  0   5   9  17  11  -9 -22  12   6  -4  -9  -2  -2  -1   0   1   1  -1  -2  -3
settled bedroom         |  5  18   5   2  -2   1   7   8   5   5  23   8  -4   4  -3  -2  -6 -23  -8  14
settled brief           | -1  28  22  26   3   4   5   6  14  13  11 -19  -1 -10   2   2  -5   1  -2  45
settled living          | 24  25   8  12  22  18  15  19   1 -13 -18 -13  -7  11  16  16   1  10   3 -16
trip                    | 44  12 -19  -9  20  20  16  20   5  -7  -6  -2  -3   0   0   1   2   4  10  -5
""")

_STAY = _curves("""
again                   |-198 -243 -50  22   3 -12 -19 -17 -19 -17   6   4  -1 -14  -5  -7 -17  -7 -18 -165
again bedroom           |-53 -64 -15   0  -8  -3   1 -22 -19 -17   9   9  10   8   9   7   1  -5 -20 -52
again brief             |-87 -107  -9  23  15  -2  -9   3   3   3  -1 -12  -6 -17  -2  -2 -11   0  -2 -121
again living            |-69 -87 -44 -14  -8  -4 -11   0  -4  -3   0   9  -5  -6 -14 -13  -9  -5   1 -99
again night bedroom     |-24 -28 -25 -32 -28 -16 -11 -15 -14 -11  12  12   4   0   0   0  -2  -5 -10  59
again night brief       |  8  12  32  21   5   0   2   4   4   5   4  -1  -2  -2   0   0   0  -1   0 -61
again night living      |-25 -32 -36 -28 -24 -13 -13  -6  -7  -6  -3   1   1   0   0  -1  -2  -5  -4  58
any                     |-120 -35 -33  -4  42  86 158 -48 -82 -72 -32  39  45  32  39  25  30  23  23 -93
bathroom                |-43  18  52  15   6   1  -1   9  11  13   2 -15  -5  -4   1   1 -10 -10   7 -20
bedroom                 |-76 -46 -25  -7  23  34  39 -61 -29 -27 -21   4  42  26  23  27  28   7 -33 -125
brief                   |-11  13  11  24   1   4  10  -2   0   4   8   4 -11  -5   0   3  -4   9   0 -108
hall                    | 25 -17 -48 -13   6  17  20 -43 -32 -22  -6  26  28  13   7   8  20  30 -22 -118
kitchen                 |-17  23  32  42   3  -4  -1  25  16   9  10  -2 -24  -6  -4  -3 -12 -12  10 -56
living                  |-86 -55   7  52  68  54  33  28  -3   1  10  12  -2   2  -1 -16 -15 -24   5 -79
night bedroom           | -9 -19 -50 -52   1  18  20 -33 -13 -11   4  45  14   1   0   0  -1  -4 -11  62
night brief             | 65  30  -3 -44 -27  -4   5  -4  -2   3   8  24   7   0   0  -1  -2  -5 -13   2
night living            |-44 -64 -51   3 -18  -8 -11   9 -13  -6   4   9   5   1  -1  -3  -9 -24  -9   2
pets again              |-92 -117 -41 -26   6   2  11 -20 -14  -6  -6  17   2  -8 -10 -14  10   2  -3  54
pets again bedroom      |-18 -24  -5   1   7   3   7   0   6  13   3  -1  -2  -3  -5  -3  -5  -1  -6 -28
pets again brief        |-34 -42  -3 -25  -1   5   9 -19  -7  -7   4  14  14  -1  -9 -16   8   4  -3  -8
pets again living       |-30 -40 -20  13  15   9   8   0 -12 -10  -8   8  -7  -2   5   6   6  -2   6  13
pets again night bedroom| -2  -3   1   3  12   1  -1   3   9  19   5  -6 -15  -8  -3   0  -1  -2  -2  95
pets again night brief  |-20 -25 -29 -34 -22  -9  -2 -16   0  -2   2   8   1   0  -1   0  -2  -5  -9 206
pets again night living | -8 -11 -12  -3  -6  -2   3  -1  -7  -5  -2   8   6   2   0   1  -1  -4  -3  44
pets any                |-28 -26 -48 -59 -31 -60  -7 -41 -66 -54 -17  20  26  20  17  10  24  15   3 -13
pets bathroom           |-14  -2  -7  -3  16  19  21  -6   3  -5  -1  13  14   3 -10 -17  10   4  -1 -11
pets bedroom            |  0   2   0  -5 -14 -27  -3 -15 -14   0  -1   4  10   1  10   4   4  -3  -8  -5
pets brief              |-10 -14 -26 -24   9   5  18 -19 -16 -26  -1  15  13  14  -3   1  12   3   3  11
pets hall               | -4 -14  -6  10   8  -4   1  -8 -16 -11   3   1   4  18  10  13  -3 -14   2 -10
pets homecoming         |  5 -20 -21 -14 -14 -15 -12  -3  -5  -7 -10 -11  -8  -7   7  17  12   3  -1 -49
pets kitchen            |  2   0   2 -13  -3  -6  -1  -5  -4 -12  -6  -1  -2  -2   3   8   4  13   1   2
pets living             | -4   7   1 -10 -10 -21  -7  -6 -34 -24 -11   4   1   5  15   9  10  13   8 -16
pets night bedroom      | 46  50  43  36  39   9   9   7   6  27  22  20 -23 -18  -7   0   1   3   6 -104
pets night brief        |  7  -3  -5 -10   2  14  24  -6   4  -7  12  30   8  -1  -3  -2  -4 -10 -10 -26
pets night living       | 20  21  20  24 -10  -5  11   0 -17  -6   9  30  18   5   0   1  -3  -9 -13 -49
pets trip               | 22  29  23  11  11   0  -2  19  16   2 -12  -7  -7  -5  -3   0   1   4   9 -25
trip                    | 53  30  15  -4   2   4   5  10   5   8  -1   2  -3  -4  -1   0   1   2   6  30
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
