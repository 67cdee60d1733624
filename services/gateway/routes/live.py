"""What is happening now, as server-sent events."""

from collections.abc import AsyncIterator, Callable

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event
from sqlalchemy.exc import SQLAlchemyError

from services.gateway.access import Bearer, Person, SeenSite, identify, may_see, reachable
from services.gateway.deployment import Deployment, Here
from services.gateway.streams import LATEST, Movement, movements
from services.store import browsing

router = APIRouter(prefix="/api", tags=["live"])

RECHECK_SECONDS = 5.0
"""How often a stream asks again what its reader may see. Each time it sends a comment, so proxies keep it open."""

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
