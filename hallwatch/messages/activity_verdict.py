"""DAADA's verdict on one activity, as subscribers, the API and `detect --verdicts` show it."""

from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict, Field

from hallwatch.messages.aadp import Route, Verdict


class Leg(BaseModel):
    """One stay of a route."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    sensor: str
    seconds: float


class ActivityVerdict(BaseModel):
    """An activity is abnormal from its first abnormal step, and normal if it reaches its end without one."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    site: str
    time: str = Field(description="When it was decided.")
    started: str
    sensor: str = Field(description="Whose agent decided.")
    abnormal: bool
    score: float = Field(description="Un-similarity to the nearest pattern.")
    step: int = Field(description="The step at which it was decided, counted from 1.")
    overstay: bool = Field(description="Decided on the clock, with the person still there.")
    degraded: bool = Field(description="Not judged, because an agent was away.")
    route: list[Leg]
    nearest: list[Leg]


def _legs(route: Route) -> list[dict[str, object]]:
    return [{"sensor": stay.sensor, "seconds": round(stay.seconds, 1)} for stay in route]


def present(verdict: Verdict, site: str) -> ActivityVerdict:
    return ActivityVerdict.model_validate(
        {
            "site": site,
            "time": datetime.fromtimestamp(verdict.time, UTC).isoformat(),
            "started": datetime.fromtimestamp(verdict.started, UTC).isoformat(),
            "sensor": verdict.sensor,
            "abnormal": verdict.abnormal,
            "score": round(verdict.score, 4),
            "step": verdict.step,
            "overstay": verdict.overstay,
            "degraded": verdict.blind,
            "route": _legs(verdict.route),
            "nearest": _legs(verdict.nearest),
        }
    )
