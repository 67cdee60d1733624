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
any                | -17  -16  -23   -1   39   77  111  -22  -57  -29  -13   35   17   20   16   17   31   10   17  -33
astray             | -28  -39  -61  -71  -62  -50  -39  -29  -10    5   13   12   -1  -13  -10   -3    4   -6  -22    8
bathroom           |   5   42  -10  -16    4   10    8   14   17   11  -12  -18   -9   -5   -9    3    5    1   10   27
bathroom lately    | -18  -35  -32    9   33   10   11  -27  -15  -18    1   29   14    8   11  -27    4   12    5   -7
bedroom            |   4   -1  -23   -1   26   35   31  -33  -34  -39  -38   -2   25   21   28   32   32   29   -4   -9
bedroom lately     | -13  -17   -4   -3  -11   -2    9  -15   13   18   14   11   16   12   -3  -25   -9  -13  -25  -40
brief              |  19   16    5   10   10   22   24  -22  -11  -14   -6   14   22   13    6   16   18    6  -18  -65
busy               |  13   21    5  -14  -11   -3    7  -14  -18  -24  -18   -8   29    8   20   22   13   11  -13  -37
door lately        |  14   -5    2    1   -4    5    4   -4    4    1   -3   -5   -3    6  -10    1    2    5   10   15
hall               | -49  -41  -19    2    3    0    2  -29  -30  -25   -9   20    6   11    9    5    5   12    3  -39
handled            |  -3  -25   15    9   16   19   13   14   13   10   -7    7  -11   -1    7  -18   -8   -1    1  -74
homecoming         |  29   10   -5    9   13   11   10   -5   -2    0    1   -1   -9    2    6   17   15   -2   -5  -87
kitchen            |   4   -8   17   17    4   11    9   20   14    2   11   -3  -19  -12   -5   -4   -7    0   13    3
living             | -71  -54   11   52   62   34   20    8  -18   -9   18   15   -5   -5   15   -1   -3  -19    0   29
living lately      |  24   10    5    6    8   24   24    9  -10   -1   15   -3    5    6   -7   -2  -10    7   15  -58
lone               | -48  -43   13    2    2   -3   -5  -24   15   19   11   19   -5   -9  -10  -28   -4    4  -11  -53
long settled       |   8   -1  -12    4   17    2    2   15   11   -8   -2    0    8    5   -1    4  -17   -1   -8   -2
maybe bedroom      |  28   33   13    6    6    5    8   13   24   26    8  -21  -19  -16    2    5   -8  -10   16    8
maybe living       | -26  -27  -11   22   24   22   14   10    2    0    2    3   -1   -4    9   -5  -14   -5    4   33
midway             |  35   23    7   10   11   10   11    3    2    1    1    4    3    3    0   -2   -2    5    6 -270
night bedroom      |  22  -30  -41  -27   16   17   15   12    1  -12  -10   21  -14  -12   -5    0    3    8   13   59
night brief        |  61    0  -47  -52   -5   12   14    2    4   -5   -1   14    2    3    1   -1   -3   -8    4  -10
night living       |  -6  -46  -33   -7  -18  -16  -13    7  -20  -14    2   14    7    3    0   -2   -7  -16    3   25
night out          |  25   21    8    9    2    1    3   -4   -5    1    3    8    2    1    1    2    2    2    3  -75
out                | -16  -49  -65  -27  -17   -8   -8   -1   -7   -1    5   22  -32  -26  -20  -15   13   15   15 -148
pet's              | -22  -36  -16  -11   14   38   23  -43  -27   -5  -21   20   15   10    7    5   24   10    4  -27
pets               |   1   -1    8   18   11  -14  -28   13    4   -4   -7    0   -6   -3   -2   -4   -1   -1    4    3
settled bedroom    |   6   19    2    1   -2    1    7    6    6    6   25   10   -5    3    0   -5   -7  -25   -7   17
settled brief      |  -1   30   21   19   -1   -1    1    8   16   16   10  -19   -2   -9    3   -2  -11    1   -2   38
settled living     |  21   25    9   11   22   18   15   19    1  -13  -17  -13   -8   13   14   15    0    8    4  -14
trip               |  45   12  -17   -6   23   23   18   22    5   -8   -7   -2   -3    0    0    1    2    4   11    3
""")

_STAY = _curves("""
again              |-193 -239  -51   23    0  -13  -20  -14  -15  -13    6    5   -2  -13   -9  -13  -20   -8  -14 -170
again bedroom      | -50  -62  -20   -4  -10   -5    0  -21  -19  -15   10   11   11   13    9    1   -4   -8  -18  -70
again brief        | -85 -107   -8   24   12   -4  -10    5    6    6   -1  -11   -6  -20  -10   -6  -10    2    1 -117
again living       | -68  -85  -42  -11   -7   -3  -10   -1   -4   -4   -1    8   -6   -7   -9  -10   -8   -5   -1  -97
again night bedroom| -23  -28  -24  -31  -26  -16  -11  -16  -15  -11   12   12    4   -1    0    0   -2   -4   -9   84
again night brief  |  12   17   39   30   13    6    6    7    7    7    3   -2   -2   -2    0    0    0    0    2  -71
again night living | -27  -34  -38  -30  -26  -15  -14   -6   -7   -6   -3    1    1    0    0   -1   -2   -5   -5   65
any                |-119  -32  -32   -5   39   91  155  -45  -81  -70  -33   37   44   33   40   23   32   21   22  -94
bathroom           | -36   25   65   19    6    1   -1    6    9   11   -2  -18   -8    1   14    9   -8  -12    1  -20
bedroom            | -72  -38  -21   -8   24   35   40  -60  -30  -27  -22    1   42   29   28   25   31    5  -34 -125
brief              | -13   12   13   24   -3    3    8   -2    1    5    8    4  -11   -5   -3    5   -4    8   -1 -108
hall               |  36   -3  -42  -15   -4   15   19  -42  -32  -22   -5   32   30   18    5   10   24   22  -26 -131
kitchen            | -19   17   22   43   12    0    2   27   17   11   11   -7  -21  -13  -11   -6  -16   -2   17  -47
living             | -86  -56    6   54   69   55   33   27   -3    1   11   13   -2    2    0  -16  -17  -22    6  -78
night bedroom      | -19  -32  -53  -49    3   16   18  -33  -15  -13    5   47   13    0    0    0   -2   -5  -14   61
night brief        |  64   25   -7  -43  -21    0    6   -4   -1    3    7   25    8    0    0   -1   -3   -6  -11   -1
night living       | -45  -65  -51    2  -18   -8  -11    8  -14   -6    5    9    5    1   -1   -3   -9  -23  -10    4
pets               | -35  -43  -70  -68  -27  -54    8  -51  -69  -64  -23   21   27   22   21   15   31   20    5  -17
pets bedroom       |   0   -5  -25   -9   -7  -32  -16  -26  -11    2    2    6   13   -4    2    2   -8    6   -1    0
pets brief         | -16  -19  -26  -42    5   16   32  -20  -22  -34   -1   16   15   19    5   -2   18    4   -3   15
pets living        |   2   -1  -13  -11  -14  -21    7   -4  -33  -26  -14    6    1    6   13   14   18    7    7  -17
pets night bedroom |  54   49   22   36   55   14    2   -2   15   34   25   25  -17  -26  -16   -5   -2    3   10  -75
pets night brief   |  30   19  -19  -33  -18  -11   11   -6   -3  -10   23   39    7    1   -2   -2   -5  -13  -23  -13
pets night living  |  27   24    7   22    0   -9    5    3  -15   -9    4   32   19    6    0    0   -4  -11   -9  -41
trip               |  47   24    9   -6    2    3    3    9    4    8   -2    2   -3   -4   -1    0    1    2    5   37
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
