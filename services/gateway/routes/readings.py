"""Readings from devices that speak HTTP and not MQTT."""

from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import Field, StrictBool

from hallwatch.floorplan.schema import Name
from hallwatch.logs.states import reading_state
from services.bus.payloads import MAX_READING_BYTES, Reading
from services.gateway.access import Caller, SitePath, reachable
from services.gateway.deployment import Here
from services.gateway.shapes import Body

router = APIRouter(prefix="/api/sites/{site}", tags=["readings"])

Word = Annotated[str, Field(max_length=64)]


class PostedReading(Body):
    sensor: Name
    state: StrictBool | float | Word = Field(description="Such as `ON`, `open`, `true` or `21.5`.")
    id: Annotated[int, Field(ge=0, le=2**53)] | Word | None = Field(
        None, description="A reading that is sent again with the same id counts once."
    )
    time: float | Word | None = Field(None, description="Stands in for `id`. A reading is stamped when it arrives.")


@router.post("/readings", status_code=202, max_body_size=MAX_READING_BYTES)
def post_reading(here: Here, caller: Caller, site: SitePath, posted: PostedReading) -> None:
    """For a device's account, or an admin's. 202 means that the broker has it; on 503, send it again."""
    found = reachable(here, caller, site)
    if caller.role not in ("device", "admin"):
        raise HTTPException(403, "readings come from a device's account")
    if not found.live:
        raise HTTPException(409, "a replay takes no live readings")
    if posted.sensor not in found.floorplan.sensors:
        raise HTTPException(422, f"the floorplan has no sensor called {posted.sensor!r}")
    if reading_state(posted.state, switch=posted.sensor in here.plan(found).movement_sensors()) is None:
        raise HTTPException(422, f"{posted.state!r} is not a state of this sensor")
    here.readings.take(f"{site}/{posted.sensor}")
    if here.health.status_of(found.id, found.run) is None:  # The broker would drop what nobody has subscribed to.
        raise HTTPException(503, "ingest has not taken this site up yet", {"Retry-After": "1"})
    if not here.listener.post(site, posted.sensor, Reading(state=posted.state, id=posted.id, time=posted.time)):
        raise HTTPException(503, "the broker is not answering", {"Retry-After": "1"})
