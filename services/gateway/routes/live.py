"""What is happening now: readings from devices that speak HTTP, server-sent events, and the page's first tab."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field, StrictBool
from sqlalchemy.exc import SQLAlchemyError

from hallwatch.floorplan.schema import Name
from hallwatch.logs.states import reading_state
from hallwatch.messages.alert import Alert
from hallwatch.routines.summary import DailySummary
from services.bus.payloads import MAX_READING_BYTES, Reading
from services.gateway.access import Bearer, Caller, Person, SeenSite, SitePath, identify, may_see, reachable
from services.gateway.deployment import Body, Deployment, Here
from services.gateway.routes.alerts import list_alerts
from services.gateway.routes.sensors import SensorView, list_sensors
from services.gateway.streams import LATEST, Movement, movements
from services.runtime.health import FAULTS
from services.store import browsing, observations
from services.store.browsing import UNRESOLVED

router = APIRouter(prefix="/api", tags=["live"])

RECHECK_SECONDS = 5.0
"""How often a stream asks again what its reader may see. Each time it sends a comment, so proxies keep it open."""

RESOLVED_SHOWN = 4

Permit = Callable[[], Callable[[str], bool]]
"""Raises once the reader has lost access; until then, gives the test of which sites they may see."""


class EventStream(StreamingResponse):
    """FastAPI's own class would encode each event again for each reader, and cannot refuse before it starts."""

    media_type = "text/event-stream"


@router.get("/sites/{site}/stream", response_class=EventStream)
def stream_site(request: Request, here: Here, bearer: Bearer, person: Person, found: SeenSite) -> EventStream:
    """Events named `alert`, `verdict`, `movement`, `situation` and `activity`. What is missed is not sent again."""

    def permit() -> Callable[[str], bool]:
        return reachable(here, identify(request, here, bearer), found.id).id.__eq__

    return _respond(here, person.name, found.id, permit)


@router.get("/stream", response_class=EventStream)
def stream_alerts(request: Request, here: Here, bearer: Bearer, person: Person) -> EventStream:
    """An `alert` event whenever an alert of any of the caller's sites opens or changes."""

    def permit() -> Callable[[str], bool]:
        account = identify(request, here, bearer)
        if account.role == "admin":
            return lambda _: True
        with here.store.reading() as connection:
            return {site.id for site in browsing.listings(connection) if may_see(account, site)}.__contains__

    return _respond(here, person.name, None, permit)


@router.get("/sites/{site}/movements")
def latest_movements(here: Here, found: SeenSite) -> list[Movement]:
    """The last few readings and hand-overs, oldest first: where a reader of the stream starts from."""
    with here.store.reading() as connection:
        return movements(browsing.latest_steps(connection, found.id, LATEST))


def _respond(here: Deployment, account: str, site: str | None, permit: Permit) -> EventStream:
    if not here.streams.has_room_for(account):
        raise HTTPException(429, "this account has too many streams open")
    return EventStream(_events(here, account, site, permit), headers={"X-Accel-Buffering": "no"})


async def _events(here: Deployment, account: str, site: str | None, permit: Permit) -> AsyncIterator[bytes]:
    with here.streams.open(account, site) as stream:
        while not stream.ended:
            try:
                allowed = await run_in_threadpool(permit)
            except (HTTPException, SQLAlchemyError):
                return
            yield format_sse_event(comment="listening")
            recheck = here.clock.elapsed() + RECHECK_SECONDS
            while not stream.ended and (left := recheck - here.clock.elapsed()) > 0:
                if events := [event for owner, event in await stream.take(left) if allowed(owner)]:
                    yield b"".join(events)


class Glance(BaseModel):
    sensors: list[SensorView]
    movements: list[Movement]
    unresolved: list[Alert]
    resolved: list[Alert]
    summary: DailySummary | None


@router.get("/sites/{site}/glance")
def show_glance(here: Here, found: SeenSite) -> Glance:
    """The sensors, the latest movements, alerts and daily summary together, since the page asks every few seconds."""
    with here.store.reading() as connection:
        summaries = observations.last_summaries(connection, found.id, 1)
    return Glance(
        sensors=list_sensors(here, found),
        movements=latest_movements(here, found),
        unresolved=list_alerts(here, found, status=UNRESOLVED).items,
        resolved=list_alerts(here, found, status=("resolved",), limit=RESOLVED_SHOWN).items,
        summary=next(iter(summaries), None),
    )


Word = Annotated[str, Field(max_length=64)]


class PostedReading(Body):
    sensor: Name
    state: StrictBool | float | Word = Field(description="Such as `ON`, `open`, `true` or `21.5`.")
    id: Annotated[int, Field(ge=0, le=2**53)] | Word | None = Field(
        None, description="A reading that is sent again with the same id counts once."
    )
    time: float | Word | None = Field(None, description="When it happened, if not now. It stands in for `id`.")


@router.post("/sites/{site}/readings", status_code=202, max_body_size=MAX_READING_BYTES)
def post_reading(here: Here, caller: Caller, site: SitePath, posted: PostedReading) -> None:
    """For a device's account, or an admin's. 202 means that it is stored; on 503, send it again."""
    found = reachable(here, caller, site)
    if caller.role not in ("device", "admin"):
        raise HTTPException(403, "readings come from a device's account")
    if not found.live:
        raise HTTPException(409, "a replay takes no live readings")
    if posted.sensor not in found.floorplan.sensors:
        raise HTTPException(422, f"the floorplan has no sensor called {posted.sensor!r}")
    if reading_state(posted.state, switch=posted.sensor in here.plan(found).switches()) is None:
        raise HTTPException(422, f"{posted.state!r} is not a state of this sensor")
    here.readings.take(f"{site}/{posted.sensor}")
    if (fault := here.health.fault(site, found.run, found.model)) in ("broker", "setup", "ingest"):
        raise HTTPException(503, FAULTS[fault], {"Retry-After": "1"})
    here.post(found, posted.sensor, Reading(state=posted.state, id=posted.id, time=posted.time))
