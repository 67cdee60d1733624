"""The alert, as subscribers, the API and `detect --json` show it."""

from typing import Literal, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, field_serializer

Category = Literal["care", "security", "system"]
Severity = Literal["info", "low", "medium", "high", "critical"]
Status = Literal["open", "acknowledged", "resolved"]
DeviceKind = Literal[
    "sos", "fall", "smoke", "carbon_monoxide", "gas", "leak", "too_cold", "too_hot", "cooker_left_on", "tap_left_on",
]  # fmt: skip
"""A device itself says these. Nothing is learned for them, and they are outside the dial."""
Kind = Literal[
    "no_movement", "not_up", "long_absence", "out_at_night", "overstay", "no_sign_of_person", "night_activity",
    "pacing", "wandering", "abnormal_route", "expectation_missed", "up", "gone_out", "back",
    DeviceKind,
    "search", "entry_search", "unusual_door", "erratic_movement", "outlier", "door_left_open", "intrusion",
    "sensor_silent", "sensor_stuck", "sensor_chattering", "sensor_unavailable", "battery_low", "bridge_down",
    "agent_down", "downtime", "clock_stepped", "drill", "detector_failed", "back_home",
]  # fmt: skip
"""What a floorplan's filters may name. A misspelt kind would otherwise leave somebody silently untold."""

News = Literal["up", "gone_out", "back"]
NEWS: tuple[News, ...] = get_args(News)
"""Kinds that say nothing is wrong. Each ends as it opens, and is told quietly."""

DEVICE_KINDS = frozenset(get_args(DeviceKind))
SEVERITIES: tuple[Severity, ...] = ("info", "low", "medium", "high", "critical")


class Alert(BaseModel):
    """One incident. It is published when it opens and again, with a higher `revision`, whenever it changes."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str = Field(description="Unique within the site; the same log and model always give the same id.")
    site: str
    category: Category
    kind: str = Field(pattern=r"^[a-z0-9_]+$")
    severity: Severity
    status: Status = "open"
    time: AwareDatetime = Field(description="When the alert was raised, not when the incident began.")
    sensor: str | None = None
    reason: str
    evidence: dict[str, JsonValue] = {}
    revision: int = Field(0, description="0 when the alert opens; one more at each change.")
    updated: AwareDatetime | None = Field(None, description="When it last changed.")

    @property
    def reminders(self) -> int:
        """How often it has been opened again, because nothing had changed since it was acknowledged."""
        count = self.evidence.get("reminder")
        return count if isinstance(count, int) else 0

    @field_serializer("time", "updated", when_used="json-unless-none")
    def _with_offset(self, moment: AwareDatetime) -> str:
        return moment.isoformat()
