"""How things stand at a site, for the status page."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from hallwatch.alerts.ledger import moment
from hallwatch.detectors.hazard.model import Spell
from hallwatch.home.state import HomeState, ModeName
from hallwatch.units import MINUTE

Whereabouts = Literal["home", "out", "asleep", "unknown"]

SETTLE_SECONDS = 2 * MINUTE
"""After this long without movement, the way that it ended is taken to say where the person is."""


class Situation(BaseModel):
    """What the monitor believes, as of its clock."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    mode: ModeName = "home"
    mode_until: AwareDatetime | None = None
    last_movement: AwareDatetime | None = None
    sensor: str | None = Field(None, description="Where the last movement was.")
    room: str | None = None
    person: Whereabouts = Field("unknown", description="A guess from the last movement, the outer doors and the hour.")
    faulty: dict[str, str] = Field({}, description="Sensors that are not believed, each with the reason in a word.")


def describe_situation(scene: HomeState, silence: Spell | None, now: float) -> Situation:
    return Situation(
        mode=scene.mode,
        mode_until=None if scene.mode_until is None else moment(scene.mode_until),
        last_movement=moment(scene.moved) if scene.sensor else None,
        sensor=scene.sensor or None,
        room=scene.room or None,
        person=_whereabouts(scene, silence, now),
        faulty=scene.faulty | dict.fromkeys(scene.unavailable, "unavailable"),
    )


def _whereabouts(scene: HomeState, silence: Spell | None, now: float) -> Whereabouts:
    if scene.mode == "away":
        return "out"
    if silence is None or not scene.sensor or scene.is_blind() or scene.resumed > scene.moved:
        return "unknown"
    if now - scene.moved < SETTLE_SECONDS:
        return "home"
    if "door" in silence.traits:
        return "out"
    in_bed = "night bedroom" in silence.traits or {"night brief", "maybe bedroom"}.issubset(silence.traits)
    return "asleep" if in_bed else "home"
