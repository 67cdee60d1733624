"""Everything other than a reading that bears on alerts. Each is a journal entry, so a replay of the journal sees it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_MODE_HOURS = {"snooze": 12, "guests": 14 * 24, "away": 60 * 24, "hospital": 60 * 24}
"""A mode that someone forgets is a home that nobody watches. The more it mutes, the sooner it must end."""


class _Control(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Mode(_Control):
    """The household's mode until `until`, when it falls back to `home`. Any other mode pauses learning."""

    type: Literal["mode"] = "mode"
    mode: Literal["home", "away", "hospital", "guests", "snooze"]
    until: float | None = None
    hours: float | None = None
    """How long was asked for, which still holds if the clock is set back before the mode is journalled."""
    by: str = ""


class Feedback(_Control):
    """A person's answer to an alert: `normal` says it was false, `confirm` that it was a real incident."""

    type: Literal["feedback"] = "feedback"
    alert: str
    action: Literal["acknowledge", "resolve", "normal", "confirm"]
    by: str = ""


class Availability(_Control):
    """A part went out of order or came back. `name` is the sensor's, or for a `bridge` the source's."""

    type: Literal["availability"] = "availability"
    part: Literal["device", "battery", "bridge", "agent"]
    name: str
    ok: bool
    sensors: tuple[str, ...] = ()
    """Those that are heard through a `bridge`. Empty means all."""


class Downtime(_Control):
    """Hallwatch itself heard nothing from `since` until this entry's time."""

    type: Literal["downtime"] = "downtime"
    since: float


class ClockStep(_Control):
    """The wall clock was set forward `by` these seconds, or back. This entry has the new time."""

    type: Literal["clock_step"] = "clock_step"
    by: float


class Late(_Control):
    """Marks a reading that has the time at which it happened, well before it was `received`."""

    type: Literal["late"] = "late"
    received: float


class ModelChange(_Control):
    """The model with this version judges everything after this entry."""

    type: Literal["model"] = "model"
    version: str


class Drill(_Control):
    """Asks for a marked test alert."""

    type: Literal["drill"] = "drill"
    by: str = ""


class Answer(_Control):
    """The resident's "I'm all right", given by another way than an `ok_button`."""

    type: Literal["answer"] = "answer"
    by: str = ""


class Clock(_Control):
    """A replay ran on, without readings, to this entry's time."""

    type: Literal["clock"] = "clock"


Control = Annotated[
    Mode | Feedback | Availability | Downtime | ClockStep | Late | ModelChange | Drill | Answer | Clock,
    Field(discriminator="type"),
]
