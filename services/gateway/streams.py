"""The gateway's ear on the broker, and the live streams that it feeds, which run on the event loop."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field

from hallwatch.messages.aadp import Step
from hallwatch.messages.activity_verdict import ActivityVerdict
from hallwatch.messages.alert import Alert
from services.bus import topics
from services.bus.payloads import Health, Steps
from services.bus.topics import ANY
from services.bus.wire import Bus, Message
from services.runtime.clock import Clock
from services.runtime.health import REPORTS, MeshHealth
from services.runtime.loop import Service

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


class Listener(Service):
    """Its own thread writes its dictionaries; the threads that answer requests only read them."""

    def __init__(self, bus: Bus, clock: Clock, streams: Streams) -> None:
        super().__init__("gateway", bus, clock)
        self.health = MeshHealth(clock, connected=bus.ready)
        self.agents: dict[tuple[str, str], Health] = {}
        self._streams = streams
        self._followed: dict[str, tuple[str, int]] = {}
        """The sites that someone is watching, each with the run and `seq` last passed on."""
        bus.subscribe(*REPORTS, topics.agent_health(ANY, ANY))
        bus.subscribe(topics.alerts(ANY, ANY), qos=1)

    def handle(self, message: Message) -> None:
        site, channel, rest = topics.split(message.topic)
        if channel == "agents" and message.payload:
            self.agents[site, topics.sensor_name(rest[0])] = Health.model_validate_json(message.payload)
        elif channel == "agents":
            self.agents.pop((site, topics.sensor_name(rest[0])), None)
        elif channel == "steps":
            self._pass_on(site, Steps.model_validate_json(message.payload))
        elif channel in ("alerts", "verdicts"):
            kind = Alert if channel == "alerts" else ActivityVerdict
            self._streams.send(site, channel.removesuffix("s"), kind.model_validate_json(message.payload))
        elif (report := self.health.hear(message)) and channel in ("situation", "activity"):
            self._streams.send(site, channel, report)

    def work(self) -> None:
        self.health.note_broker(self.bus.ready)
        watched = {stream.site for stream in self._streams.all if stream.site}
        for site in watched - self._followed.keys():
            self._followed[site] = "", 0
            self.bus.subscribe(topics.steps(site), topics.verdicts(site))
        for site in self._followed.keys() - watched:
            del self._followed[site]
            self.bus.unsubscribe(topics.steps(site), topics.verdicts(site))

    def _pass_on(self, site: str, batch: Steps) -> None:
        if site in self._followed and batch.steps:
            run, seq = self._followed[site]
            if fresh := [step for step in batch.steps[-LATEST:] if batch.run != run or step.seq > seq]:
                self._followed[site] = batch.run, fresh[-1].seq
            for movement in movements(fresh):
                self._streams.send(site, "movement", movement)
