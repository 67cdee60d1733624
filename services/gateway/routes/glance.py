"""All that the page's first tab shows beneath the answer, in one request, since it asks every few seconds."""

from fastapi import APIRouter
from pydantic import BaseModel

from hallwatch.messages.alert import Alert
from hallwatch.routines.summary import DailySummary
from services.gateway.access import SeenSite
from services.gateway.deployment import Here
from services.gateway.routes.alerts import list_alerts
from services.gateway.routes.days import list_summaries
from services.gateway.routes.live import latest_movements
from services.gateway.routes.sensors import SensorView, list_sensors
from services.gateway.streams import Movement
from services.store.browsing import UNRESOLVED

router = APIRouter(prefix="/api/sites/{site}", tags=["sites"])

RESOLVED_SHOWN = 4


class Glance(BaseModel):
    sensors: list[SensorView]
    movements: list[Movement]
    unresolved: list[Alert]
    resolved: list[Alert]
    summary: DailySummary | None


@router.get("/glance")
def show_glance(here: Here, found: SeenSite) -> Glance:
    """The sensors, the latest movements, alerts and daily summary together."""
    return Glance(
        sensors=list_sensors(here, found),
        movements=latest_movements(here, found),
        unresolved=list_alerts(here, found, status=UNRESOLVED).items,
        resolved=list_alerts(here, found, status=("resolved",), limit=RESOLVED_SHOWN).items,
        summary=next(iter(list_summaries(here, found, limit=1)), None),
    )
