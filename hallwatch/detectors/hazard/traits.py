"""What the last movements say about a silence: whether the person went out, went to bed, or is somewhere unseen."""

from hallwatch.detectors.hazard.model import Spell
from hallwatch.home.layout import SLOW_SECONDS, Layout
from hallwatch.home.rhythm import is_night
from hallwatch.home.state import HomeState
from hallwatch.home.whereabouts import has_left
from hallwatch.units import MINUTE

LATELY_SECONDS = 5 * MINUTE
"""A door used this shortly before a silence makes an outing likelier, though somebody has moved indoors since."""

SETTLED_SECONDS = MINUTE
LONE_SECONDS = 10 * MINUTE
"""A trigger after this much quiet, with none after it, is somebody stirring rather than going anywhere."""

CROSSING_SECONDS = 25.0
"""A slow sensor may have missed the return of somebody last seen elsewhere up to this long after it woke."""

SMALL_HOURS = (0.75, 5.25)
"""By the clock."""

ASLEEP = (0.5, 4.0)
"""By the household's rhythm. To be up in either span is a trip out of bed, rather than the end of the evening."""

OUTING_STAKES = 0.3
"""Most silences that follow an outer door are outings."""

RESTING = ("bedroom", "living")


def describe_silence(scene: HomeState, layout: Layout, hour: float) -> Spell:
    """The silence that begins at `hour`, by the household's rhythm. Traits with a colon are particular to one home."""
    if has_left(scene):
        last = "door then" if scene.since_door else "door last"
        return Spell(("any", "door", last, f"door:{scene.door}"), hour, OUTING_STAKES)
    if scene.sensor not in layout.room_of or scene.resumed > scene.moved:  # Anywhere indoors, so maybe in bed.
        return Spell(("any", "bedroom", "night bedroom") if is_night(hour) else ("any", "bedroom"), hour)
    traits, kind = list(traits_of(scene.sensor, hour, layout)), layout.kind_at(scene.sensor)
    place = traits[1]
    if scene.moved - scene.door_used < LATELY_SECONDS:
        traits.append("door lately")
    if place == "brief" and (SMALL_HOURS[0] <= scene.hour < SMALL_HOURS[1] or ASLEEP[0] <= hour < ASLEEP[1]):
        traits.append("trip")
    if place == "brief" and layout.is_fast:
        traits.append("fast")
    if scene.quiet > LONE_SECONDS:
        traits.append("lone")
    if layout.room_of.get(scene.previous) == scene.room and scene.quiet > SETTLED_SECONDS:
        traits.append(f"settled {place}")
    traits += sorted({f"maybe {other}" for other in _kinds_asleep(scene, layout) if other != kind})
    return Spell(tuple(traits), hour)


def traits_of(sensor: str, hour: float, layout: Layout) -> tuple[str, ...]:
    """The traits of a silence that follow from its place and hour alone."""
    if sensor in layout.exits:
        return ("any", "door")
    room = layout.room_of[sensor]
    kind = layout.kind_at(sensor)
    place = kind if kind in RESTING else "brief"
    if sensor in layout.presence and place == "brief" and kind not in ("bathroom", "hall"):
        place = "living"
    traits = ["any", place, f"sensor:{sensor}", f"room:{room}"]
    if kind not in RESTING:
        traits.append(kind)
    if is_night(hour):
        traits += [f"night {place}", f"night:{room}"]
    return tuple(traits)


def _kinds_asleep(scene: HomeState, layout: Layout) -> set[str]:
    """The kinds of resting room whose slow sensor would have missed somebody who went straight back there."""
    return {
        kind
        for sensor, rearm in layout.rearm.items()
        if rearm > SLOW_SECONDS
        and (kind := layout.kind_at(sensor)) in RESTING
        and sensor in scene.fired
        and scene.moved - scene.fired[sensor] < rearm + CROSSING_SECONDS
    }
