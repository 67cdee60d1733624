"""Activity discovery (Dahmen et al., section 3.2): k-means++ splits the windows that have no label.

Windows are compared by where the person has just been and by the time of day. Distances between whole feature vectors
would be ruled by the times since rare sensors fired, and the clusters could not be put into words.
"""

from collections import Counter
from collections.abc import Sequence
from math import cos, exp, sin, tau
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans

from hallwatch.activity.features import VisitWindow
from hallwatch.activity.model import Activity
from hallwatch.units import DAY

FADING_SECONDS = 45.0
"""How fast a reading stops telling where the person is. Long enough that an overlapping sensor isn't a new activity."""

DAY_RADIUS = 0.5
"""Times of day lie on a circle of this radius. Two rooms are 1.4 apart, so place divides before time does."""

PARTS_OF_DAY = ((5, "night"), (11, "morning"), (14, "midday"), (18, "afternoon"), (23, "evening"))
"""Each part's name, after the hour at which it ends. Later is night again."""


class Setting(NamedTuple):
    """Where and when a window was."""

    point: list[float]
    """Each room's share of the latest readings, then the time of day on a circle."""
    sensor: str


def setting_of(window: VisitWindow) -> Setting:
    shares, newest = [0.0] * len(window.places), None
    sensor = window.recent[-1]
    for number, time in zip(reversed(window.recent), reversed(window.times), strict=False):
        if window.moves[number]:
            if newest is None:
                newest, sensor = time, number
            shares[window.place_of[number]] += exp(min(0.0, time - newest) / FADING_SECONDS)
    total, angle = sum(shares) or 1.0, window.timing()[2] / DAY * tau
    point = [*(share / total for share in shares), DAY_RADIUS * cos(angle), DAY_RADIUS * sin(angle)]
    return Setting(point, window.sensors[sensor])


def discover(settings: Sequence[Setting], places: Sequence[str], count: int, name: str | None) -> list[Activity]:
    """Each setting's activity, among at most `count`, called `name` or else by its description. Those alike are one."""
    points = np.array([setting.point for setting in settings]).round(3)
    fitted = KMeans(min(count, len(np.unique(points, axis=0))), init="k-means++", n_init=1, random_state=0).fit(points)
    descriptions = [_describe(centre, places) for centre in fitted.cluster_centers_.round(6).tolist()]
    found = [descriptions[number] for number in fitted.labels_]
    seen = Counter(zip(found, (setting.sensor for setting in settings), strict=True))
    activities = {
        description: Activity(default=name or description, found_as=description, sensor=sensor)
        for (description, sensor), _ in reversed(seen.most_common())
    }
    return [activities[description] for description in found]


def _describe(centre: list[float], places: Sequence[str]) -> str:
    *shares, across, up = centre
    place = places[shares.index(max(shares))].replace("_", " ")
    hour = float(np.arctan2(up, across)) / tau * 24 % 24
    when = next((name for until, name in PARTS_OF_DAY if hour < until), "night")
    if np.hypot(across, up) < DAY_RADIUS / 2:  # Its times point all round the clock.
        when = "any time"
    return f"{place[:1].upper()}{place[1:]}, {when}"
