"""Hands what the listener's thread hears to the live streams, which run on the event loop."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field

from hallwatch.messages.aadp import Step

LATEST = 25
"""Entries worth drawing: more than the longest route. A fast replay brings a thousand at a time."""


class Movement(BaseModel):
    """A reading, and the hand-over that it caused, if any."""

    seq: int
    time: datetime
    sensor: str
    state: str
    came_from: str | None = Field(description="The sensor whose agent handed the route to this one's.")
    new_route: bool = Field(description="The route begins at `came_from`.")


def movements(steps: Iterable[Step]) -> list[Movement]:
    return [
        Movement(
            seq=step.seq,
            time=datetime.fromtimestamp(step.time, UTC),
            sensor=step.sensor,
            state=step.state,
            came_from=step.order.sensor if step.order and step.order.to else None,
            new_route=bool(step.order and (step.order.closes or not step.order.previous)),
        )
        for step in steps
        if step.sensor and not step.control
    ]


MAX_WAITING = 2000
"""Events that a stream may fall behind by. Past that it is ended, so that its reader knows to catch up."""
MAX_PER_ACCOUNT = 50


class Stream:
    """One open response. `site` is None for a stream of every site's alerts."""

    def __init__(self, account: str, site: str | None) -> None:
        self.account, self.site = account, site
        self.ended = False
        self._loop = asyncio.get_running_loop()
        self._waiting: list[tuple[str, bytes]] = []
        self._woken = asyncio.Event()

    def offer(self, site: str, event: bytes) -> None:
        self.ended |= len(self._waiting) >= MAX_WAITING
        if not self.ended:
            self._waiting.append((site, event))
        self._wake()

    def end(self) -> None:
        self.ended = True
        self._wake()

    async def take(self, timeout: float) -> list[tuple[str, bytes]]:
        """Each waiting event with its site; none if `timeout` passes first."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), timeout)
        self._woken.clear()
        taken = self._waiting[:]
        del self._waiting[: len(taken)]
        return taken

    def _wake(self) -> None:
        with suppress(RuntimeError):  # The loop has closed, and the response with it.
            self._loop.call_soon_threadsafe(self._woken.set)


class Streams:
    """Only the event loop opens and closes them. It replaces the tuple each time, so any thread may read that."""

    def __init__(self) -> None:
        self.all: tuple[Stream, ...] = ()

    def has_room_for(self, account: str) -> bool:
        return sum(stream.account == account for stream in self.all) < MAX_PER_ACCOUNT

    @contextmanager
    def open(self, account: str, site: str | None) -> Iterator[Stream]:
        stream = Stream(account, site)
        self.all += (stream,)
        try:
            yield stream
        finally:
            self.all = tuple(other for other in self.all if other is not stream)

    def send(self, site: str, name: str, payload: BaseModel) -> None:
        if readers := [stream for stream in self.all if stream.site == site or (name == "alert" and not stream.site)]:
            event = format_sse_event(data_str=payload.model_dump_json(), event=name)
            for stream in readers:
                stream.offer(site, event)

    def end_all(self) -> None:
        for stream in self.all:
            stream.end()
