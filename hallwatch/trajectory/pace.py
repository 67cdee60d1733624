"""Whether somebody on a usual route took a step far more slowly, or quickly, than anybody does.

Equation 2 counts a differing duration as one deviation, however large. So on a route of twelve it passes any one pause,
and any change of speed in the last two steps. Where the route itself is as usual, nothing else can explain such a time.

Weakness: a step that is off pace and also holds a slip goes unchecked.
"""

from collections.abc import Mapping

from hallwatch.messages.aadp import Route

STEPS_BACK = 2
"""How far behind its own sensor an agent looks. A short stay is judged only once two steps after it are as usual,
because an overlapping sensor cuts a stay short, and may happen to be the next on some other route."""


def off_pace(route: Route, usual: Route, limits: Mapping[str, tuple[float, float]], finished: bool) -> bool:
    """`usual` is the nearest row's route; `limits` are the least and most seconds at each sensor."""
    for back in range(min(STEPS_BACK + 1, len(route), len(usual))):
        sensor, seconds, _ = route[~back]
        if sensor != usual[~back].sensor:
            return False
        if back and sensor in limits:
            least, most = limits[sensor]
            if seconds > most or (seconds < least and (finished or back == STEPS_BACK)):
                return True
    return False
