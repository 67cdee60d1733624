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
any                     |-18 -17 -22  -2  36  77 112 -20 -54 -27 -11  34  16  19  14  15  30   8  17 -34
astray                  |-26 -39 -61 -70 -62 -50 -39 -30 -12   4  11  11   0 -11  -7  -2   4  -6 -23   6
bathroom                |  4  40  -9 -13   4  10   8  16  18   9 -13 -19  -8  -9 -12   6   4   2  13  26
bathroom lately         |-18 -35 -32   8  32  11  11 -29 -14 -17   1  30  13   7  12 -27   2  13   4  -7
bedroom                 |  5  -1 -19   0  28  36  32 -33 -33 -40 -39  -1  23  21  29  35  33  29  -5  -7
bedroom lately          |-12 -15  -7  -3 -12  -4   8 -17  11  19  16  12  17  12  -3 -26 -10 -13 -24 -40
brief                   | 23  16   4   9  10  21  24 -20 -11 -13  -7  14  21  12   7  16  17   5 -16 -68
busy                    | 14  20   6 -13 -10  -3   7 -16 -20 -27 -20  -8  31   7  22  24  14  13 -13 -35
door lately             | 16  -4   2   2  -4   4   4  -5   4   2   0  -5  -4   5  -7   1   2   5  10  15
hall                    |-44 -39 -20   5   5   0   3 -29 -33 -29 -10  17   7  10  12   9  10  14   3 -36
handled                 | -4 -25  15  10  16  18  12  13  12  10  -8   5 -10  -1   9 -15  -7   0   1 -72
homecoming              | 28  11   0  10  14  12  10  -3   0   1   2   0  -7   1   4  14  14  -2  -5 -83
kitchen                 |  5  -3  20  15   8  15  12  20  14   6  12   1 -24 -10  -4  -9  -7  -2  15  -1
living                  |-68 -52  11  52  62  36  21   5 -19  -9  19  15  -7  -5  19   2  -1 -20  -1  26
living lately           | 21  10   4   6   8  24  23   9 -10  -2  14  -3   6   8 -10  -4 -11   8  16 -56
lone                    |-49 -44  12   2   2  -1  -4 -24  15  21  11  18  -6  -7 -10 -30  -5   2  -8 -44
long settled            | 10   1 -10   4  21   5   4  12   6 -12  -3   1   6   5   3   8 -12   3  -9  -1
maybe bedroom           | 28  33  15   5   5   5   8  14  25  26   7 -22 -19 -17   4   6  -7 -10  15  10
maybe living            |-25 -27 -13  23  25  20  13  12   2  -1  -3   1   0  -4   9  -2 -14  -5   3  32
midway                  | 25  13   2   4   6   6   6   3   2   1  -1  -2  -2   0   1   0   0   6   6 -221
night bedroom           | 23 -30 -43 -29  17  18  15  13   1 -12 -11  21 -14 -12  -5   0   3   7  13  56
night brief             | 56  -1 -50 -53  -4  12  14   2   4  -3   1  15   2   3   1  -1  -4 -11   3  -9
night living            | -8 -46 -32  -8 -20 -16 -13   5 -20 -14   4  16   8   3   0  -2  -7 -18   2  21
night out               | 27  24  12  11   1   0   3  -3  -4   1   3   8   2   1   1   2   2   2   3 -63
out                     |-22 -50 -61 -24 -16  -8  -7  -2  -8  -3   2  18 -30 -24 -19 -13  17  16  14 -146
pet's                   |-21 -47 -22 -14  10  29  16 -48 -24   2 -20  22  11   4   2  -2  14  14  18 -26
pets                    |  0   4  10  16  10 -15 -21  14   6  -4 -10  -3  -2   0   0   0   1  -1  -4  -3
settled bedroom         |  5  18   5   2  -2   1   7   8   6   6  22   7  -5   4  -3  -1  -5 -23  -8  13
settled brief           | -2  28  22  23   2   3   5   5  14  13  13 -18  -1 -10   2   2  -6   1  -2  43
settled living          | 25  25   9  13  23  18  15  21   2 -13 -19 -13  -7  10  15  16   0   9   4 -15
trip                    | 45  13 -17  -8  20  20  16  20   5  -8  -7  -1  -2   0   0   1   2   4  10   2
""")

_STAY = _curves("""
again                   |-197 -243 -50  22   2 -12 -20 -17 -18 -17   6   4  -1 -14  -6  -9 -17  -6 -18 -164
again bedroom           |-52 -64 -15   0  -8  -3   1 -22 -19 -17   9   8  11   8   9   7   1  -5 -20 -52
again brief             |-86 -107 -10  22  14  -3 -10   3   3   3  -1 -12  -7 -16  -2  -3 -11   1  -2 -122
again living            |-69 -87 -44 -13  -8  -4 -10   0  -4  -3   0  10  -5  -7 -14 -14  -9  -5   1 -98
again night bedroom     |-24 -28 -25 -32 -27 -16 -11 -15 -14 -11  12  12   4   0   0   0  -2  -5 -10  59
again night brief       |  8  12  32  22   6   1   2   4   4   5   4  -1  -2  -1   0   0   0  -1   0 -59
again night living      |-26 -32 -36 -27 -24 -13 -13  -6  -7  -6  -3   2   1   0   0  -1  -2  -5  -5  58
any                     |-120 -34 -33  -4  42  86 157 -48 -83 -72 -32  39  45  32  39  24  30  23  24 -92
bathroom                |-42  17  52  16   6   1  -1   8  11  13   2 -15  -5  -5   1   1 -10  -9   6 -19
bedroom                 |-76 -46 -24  -7  23  34  39 -61 -29 -27 -21   4  42  26  22  28  28   7 -33 -124
brief                   |-10  12  10  25   3   5  11  -2   0   5   8   3 -10  -5   0   4  -4   8   1 -108
hall                    | 23 -18 -49 -11   6  16  19 -41 -31 -22  -6  24  29  12   7   8  17  28 -20 -117
kitchen                 |-17  23  32  41   5  -2   0  25  15   9  10  -1 -23  -5  -4  -4 -11 -12   9 -56
living                  |-87 -55   7  52  67  54  33  28  -3   1  10  12  -2   2   0 -17 -14 -24   4 -79
night bedroom           | -8 -18 -50 -52   2  18  20 -33 -13 -11   4  45  14   1   0   0  -1  -4 -11  58
night brief             | 66  30  -4 -46 -29  -5   3  -4  -2   3   8  22   7   0   0  -1  -2  -5 -12   1
night living            |-46 -66 -52   4 -16  -7 -10   9 -13  -5   5   9   5   1  -1  -4 -10 -25 -10   5
pets again              |-91 -116 -41 -27   3   3  13 -19 -15  -8  -6  16   1  -9  -8 -11  10   1  -3  61
pets again bedroom      |-16 -20   1   2   9   2   6   0   7  14   3  -1  -1  -2  -5  -6  -8  -3  -2 -28
pets again brief        |-34 -42  -4 -26  -1   9  10 -19  -7  -7   3  16  13  -4  -5 -13   5   3  -3 -11
pets again living       |-32 -43 -23  15  14   9  11   1 -14 -12  -8   4  -8  -2   3   9  12   2   2  10
pets again night bedroom| -1  -1   3   4  14   2  -1   2   9  19   5  -6 -15  -8  -3   0   0  -1   0  89
pets again night brief  |-17 -21 -22 -28 -16 -10  -5 -15   0  -2   0   6   0   0  -1   0  -1  -2  -7 201
pets again night living | -3  -5  -5   8   8   5   8   6  -6  -6  -7   5   5   1   0   1   1   1   3  56
pets any                |-29 -28 -51 -63 -43 -65  -5 -42 -67 -56 -16  20  25  21  18  12  26  18  -5 -18
pets bathroom           |-15 -10  -6  -1  19  18  19  -7   1  -7  -3  14  16   9  -8 -14   9   3  -9  -9
pets bedroom            | -1  -3   0   0  -7 -26  -4 -11 -10   2   0   3  11   1   9   0   0  -5  -7  -4
pets brief              | -8 -13 -25 -28   2   8  17 -17 -14 -25  -3  16  11  13  -3   0  12   4   2   8
pets hall               | -3  -8 -10   6   4   2   1  -7 -14  -8   1  -3   5  10   6  13  -2  -7   5 -10
pets homecoming         | -1 -29 -33 -31 -25 -17 -12  -2  -5  -8 -14 -22 -18  -4  17  23   8   1   1 -50
pets kitchen            |  3   1   3 -15 -11 -10  -1  -4  -3 -12  -3   4  -7  -1   4   3   5   6   5   0
pets living             | -8   4  -3 -10 -18 -28  -2 -12 -40 -29  -8   5   3   8  15  14  13  17   2 -18
pets night bedroom      | 42  45  43  37  46  13   8   8   7  27  22  17 -24 -18  -7   0   1   3   6 -102
pets night brief        |  9  -6   3   1  15  18  23  -4   7  -4   9  25   6  -1  -2  -1  -3  -7  -9 -18
pets night living       | 27  29  21  33  14   9  19   6 -16  -9   1  26  18   5   0   2   0  -1  -2 -57
pets trip               | 20  28  22  10  12  -1  -2  16  14   2 -11  -5  -6  -5  -2   0   1   3   8 -18
trip                    | 54  32  16  -4   1   5   5  11   5   8  -1   2  -3  -4  -1   0   1   2   6  31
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
