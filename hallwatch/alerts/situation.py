"""How things stand at a site, for the status page."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from hallwatch.detectors.scene import ModeName

Whereabouts = Literal["home", "out", "asleep", "unknown"]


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
