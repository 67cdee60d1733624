"""A site's sensors, and the table that each one's agent holds."""

from datetime import UTC, datetime
from typing import Literal

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from hallwatch.floorplan.kinds import Evidence, SensorKind
from hallwatch.floorplan.schema import RoomKind
from hallwatch.trajectory.model import Table
from services.bus.payloads import SiteStatus
from services.gateway.access import SeenSite
from services.gateway.deployment import Here

router = APIRouter(prefix="/api/sites/{site}", tags=["sensors"])

AgentState = Literal["running", "updating", "away", "unknown"]


class Agent(BaseModel):
    state: AgentState = Field(description="`updating` lacks the table in force; `unknown` while ingest is silent.")
    versions: tuple[str, ...] = Field(description="The versions of its table that it holds.")
    counts: dict[str, int] = Field(description="What it has counted, if it has a process of its own.")


class SensorView(BaseModel):
    name: str
    kind: SensorKind | None
    evidence: list[str] = Field(description="What its kind is evidence of, such as `presence`, `use` or `alarm`.")
    level: str | None = Field(description="A meter's or a thermometer's last reading.")
    room: str | None
    room_kind: RoomKind | None
    position: tuple[float, float] | None
    neighbours: list[str]
    outer_door: bool
    heard: datetime | None = Field(description="When it last reported.")
    fault: str | None = Field(description="Why it is not believed, in a word.")
    agent: Agent | None = Field(description="Only a sensor that shows movement has one.")


@router.get("/sensors")
def list_sensors(here: Here, found: SeenSite) -> list[SensorView]:
    """The floorplan, with its blanks filled in, and how each sensor is."""
    plan = here.plan(found)
    status = here.health.status_of(found.id, found.run)
    situation = here.health.situation.get(found.id) if status else None
    current = status if here.health.fault(found.id, found.run, found.model) not in ("broker", "ingest") else None
    agents = {
        name: Agent(
            state=_agent_state(name, current),
            versions=status.agents.get(name, ()) if status else (),
            counts=health.counts if (health := here.listener.agents.get((found.id, name))) else {},
        )
        for name in (plan.movement_sensors() if found.model else ())
    }
    near = plan.adjacency()
    return [
        SensorView(
            name=name,
            kind=sensor.kind,
            evidence=[str(flag.name).lower() for flag in Evidence if sensor.shows(flag)],
            level=status.levels.get(name) if status else None,
            room=sensor.room,
            room_kind=plan.rooms[sensor.room].kind if sensor.room in plan.rooms else None,
            position=sensor.position,
            neighbours=sorted(near[name]),
            outer_door=name in (plan.outer_doors or ()),
            heard=datetime.fromtimestamp(status.heard[name], UTC) if status and name in status.heard else None,
            fault=situation.faulty.get(name) if situation else None,
            agent=agents.get(name),
        )
        for name, sensor in plan.sensors.items()
    ]


@router.get("/sensors/{sensor:path}/table")
def show_table(here: Here, found: SeenSite, sensor: str) -> Table:
    """The sensor's DKSM table: the starts of the normal patterns that pass it."""
    model = here.model(found)
    if model is None or sensor not in model.trajectory.tables:
        raise HTTPException(404, "there is no table for such a sensor")
    return model.trajectory.tables[sensor]


def _agent_state(name: str, status: SiteStatus | None) -> AgentState:
    if status is None:
        return "unknown"
    if name in status.away:
        return "away"
    return "running" if status.version in status.agents.get(name, ()) else "updating"
