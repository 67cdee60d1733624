"""What the gateway and the process that examines an upload leave for each other in the upload's folder."""

from pydantic import BaseModel, Field, JsonValue, TypeAdapter

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.log import DateOrder

BRIEF, FINDINGS, LOG, MODEL = "brief.json", "findings.json", "log", "model.json"
EVENTS = {"site": "all.json", "backtest": "tested.json"}
"""What is replayed with each model: the whole log with the site's, and the test days with the backtest's."""
EVENT_LIST = TypeAdapter(list[Event])


class Brief(BaseModel):
    floorplan: Floorplan
    alerts_per_week: float
    columns: str | None
    date_order: DateOrder | None


class Findings(BaseModel):
    events: int = 0
    of_this_site: bool = False
    notices: list[str] = []
    backtest: dict[str, JsonValue] | None = Field(None, description="As `hallwatch evaluate --quick --json` prints it.")
    problem: str | None = None
