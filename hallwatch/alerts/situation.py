"""How things stand at a site, for the status page."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from hallwatch.alerts.ledger import moment
from hallwatch.home.layout import Layout
from hallwatch.home.rhythm import LocalClock
from hallwatch.home.state import EMPTY, HomeState, ModeName
from hallwatch.home.whereabouts import LIKELY, Whereabouts, last_place, whereabouts
from hallwatch.units import MINUTE

Person = Literal["home", "out", "asleep", "unknown"]

UNWATCHED_SECONDS = 15 * MINUTE
"""After a longer outage, the resident may be anywhere."""


class Chances(BaseModel):
    """How sure the belief is, each from 0 to 1."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    out: float
    in_bed: float
    company: float = Field(description="That somebody else is in.")
    rooms: dict[str, float]


class Situation(BaseModel):
    """What the monitor believes, as of its clock."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    mode: ModeName = "home"
    mode_until: AwareDatetime | None = None
    last_movement: AwareDatetime | None = None
    sensor: str | None = Field(None, description="Where the last movement was.")
    room: str | None = None
    person: Person = Field("unknown", description="What is likeliest.")
    on_feet: AwareDatetime | None = Field(None, description="When the resident was last surely up and about.")
    chances: Chances | None = None
    faulty: dict[str, str] = Field({}, description="Sensors that are not believed, each with the reason in a word.")


def describe_situation(scene: HomeState, layout: Layout, is_down: bool) -> Situation:
    """`is_down` says that an alert about stillness is open, so that it is not called sleep."""
    sensor, believed = (
        last_place(scene, layout),
        whereabouts(scene, layout, LocalClock(layout).hour(max(0.0, scene.now))),
    )
    person: Person = "out" if believed.out > LIKELY else "asleep" if believed.in_bed > LIKELY else "home"
    if is_down:
        person = "home"
    elif scene.mode in EMPTY:
        person = "out"
    elif not sensor or scene.is_blind() or (scene.resident.unwatched > UNWATCHED_SECONDS and person != "out"):
        person = "unknown"
    known = bool(sensor) and person != "unknown"
    return Situation(
        mode=scene.mode,
        mode_until=None if scene.mode_until is None else moment(scene.mode_until),
        last_movement=moment(scene.moved) if scene.sensor else None,
        sensor=scene.sensor or None,
        room=scene.room or None,
        person=person,
        on_feet=moment(scene.resident.on_feet) if sensor else None,
        chances=_chances(believed) if known else None,
        faulty=scene.faulty | dict.fromkeys(scene.unavailable, "unavailable"),
    )


def _chances(believed: Whereabouts) -> Chances:
    """To one decimal, so that a situation is published only when it has really changed."""
    out, rooms, in_bed, company = believed
    likely = {room: round(chance, 1) for room, chance in rooms.items() if round(chance, 1)}
    return Chances(out=round(out, 1), in_bed=round(in_bed, 1), company=round(company, 1), rooms=likely)
