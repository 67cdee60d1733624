"""Ingest: commits what comes in, then acknowledges it and passes it on."""

from collections.abc import Callable, Iterator

from hallwatch.errors import InputError
from hallwatch.messages.controls import Availability
from services.bus import topics
from services.bus.payloads import Heartbeat, Progress, Reading, Rehearsal, ReplayBatch
from services.bus.topics import ANY, PACKED, WAKE
from services.bus.wire import Bus, Message, encode
from services.ingest.admission import BACKLOG_SECONDS, RECEIPTS
from services.ingest.agent_liveness import AGENT_WAIT_SECONDS
from services.ingest.recovery import load_state, sources_so_far, tracker_setup
from services.ingest.site_ingest import SiteIngest
from services.ingest.sources.bridge import SourceLinks, Trouble
from services.ingest.sources.changes import Change, News
from services.runtime.clock import Clock, Schedule, Timer
from services.runtime.loop import Service
from services.runtime.share import EVERY_SITE, Share
from services.store import checkpoints, commands, erasure, journal, sites
from services.store.commands import PostedReading
from services.store.database import Store
from services.store.directory import POLL_SECONDS, Directory
from services.store.sites import Site

TICK_SECONDS = 1.0
NO_MESSAGE = Message("", b"")
GIVE_UP_WAITS = 1.5
"""By then a dead agent has been routed round. A monitor still stuck waits for one that lives but won't answer."""


class IngestService(Service):
    """Give it a durable bus, so that the broker holds readings while it is away."""

    def __init__(
        self, bus: Bus, store: Store, clock: Clock, share: Share = EVERY_SITE, *, agent_wait: float = AGENT_WAIT_SECONDS
    ) -> None:
        super().__init__("ingest", bus, clock, share)
        self._store, self._agent_wait = store, agent_wait
        self._sites: Directory[SiteIngest] = Directory(store, share.owns, self._open, self._close)
        self._sources = SourceLinks(bus, clock)
        self._backlog = Timer(clock, BACKLOG_SECONDS, started=True)
        self._schedule = Schedule(clock, TICK_SECONDS)
        self._filters: dict[str, set[str]] = {}
        self._touched: set[str] = set()
        self._reporting: set[str] = set()
        self._commands: set[int] = set()
        """Those that are among the pending steps."""
        self._commands_poll, self._was_connected = Timer(clock, POLL_SECONDS), False
        self._rehearsals: dict[str, Iterator[None]] = {}
        """Replay sites that are being made anew, a piece in each round."""
        self._requests: dict[str, int] = {}
        self._stalls: dict[str, tuple[int, float, float]] = {}
        """For each site, where the monitor is stuck, since when, and when it last said so."""
        self._channels: dict[str, Callable[[SiteIngest, list[str], Message], None]] = {
            "readings": self._reading,
            "link": self._from_home,
            "replay": self._replay,
            "agents": self._heartbeat,
            "progress": self._progress,
            "rehearse": self._rehearse,
        }
        bus.subscribe(topics.refresh(ANY))

    def connected(self) -> None:
        """A broker that was killed may have lost readings that it had acknowledged, so the gap is journalled."""
        self._stalls.clear()
        self._backlog.start()
        for ingest in self._sites.held.values():
            ingest.interrupted = True
            ingest.liveness.listening.start()
            ingest.admission.backlog.start()

    def handle(self, message: Message) -> None:
        site, channel, rest = topics.split(message.topic)
        if channel == "refresh":
            self._sites.hint(site)
            self._commands_poll.start(0)
        elif ingest := self._sites.get(site):
            self._channels[channel](ingest, rest, message)
        elif channel == "readings":
            raise InputError("this site is not being watched")

    def work(self) -> None:
        self._sites.refresh()
        if self._was_connected and not self.bus.connected:  # Before news from the sources moves the clocks on.
            for ingest in self._sites.held.values():
                ingest.interrupted = True
        self._was_connected = self.bus.connected
        if self._is_current:
            self._take_source_news()
            self._take_commands()
        held = self._sites.held
        for site in self._schedule.due(held) if self.bus.ready and self._is_current else ():
            held[site].tick()
            for news in home.news() if (home := self._sources.homes.get(site)) else ():
                self._take_news(held[site], news)
            if held[site].state.muted:
                self._listen(held[site])
            self._touched.add(site)
            self._reporting.add(site)
        self._commit([held[site] for site in self._touched if site in held])
        self._touched.clear()
        for site in self._reporting & held.keys():
            self.bus.publish(topics.status(site), held[site].status(), retain=True)
        self._reporting.clear()
        while self._requests:
            self._catch_up(*self._requests.popitem())
        if site := next(iter(self._rehearsals), ""):
            for _ in (pieces := self._rehearsals.pop(site)):
                self._rehearsals[site] = pieces
                break
        self.busy = self._sites.behind or bool(self._rehearsals) or (self._schedule.behind and self.bus.ready)

    @property
    def _is_current(self) -> bool:
        """What the broker queued is in. Until then the sites' clocks wait, so that it is journalled before the gap."""
        return self.echoed or self._backlog.due

    def close(self) -> None:
        self._sources.close()
        self._take_source_news()
        for ingest in self._sites.held.values():
            ingest.unsaved = True
        self._save(list(self._sites.held.values()))

    def _commit(self, ingests: list[SiteIngest]) -> None:
        self._save([ingest for ingest in ingests if ingest.pending or ingest.unsaved])
        for ingest in ingests:
            steps = ingest.committed() if ingest.pending or ingest.unsaved else []
            self.counts["entries"] += len(steps)
            ingest.announce(self.bus, steps)

    def _save(self, ingests: list[SiteIngest]) -> None:
        if not ingests:
            return
        with self._store.writing() as connection:
            there = sites.still_there(connection, ((ingest.id, ingest.run) for ingest in ingests))
            kept = [ingest for ingest in ingests if ingest.id in there]
            journal.append(connection, [row for i in kept for row in journal.rows(i.id, i.pending, i.receipts)])
            checkpoints.save(connection, [ingest.checkpoint() for ingest in kept])
            commands.done(connection, self._commands)
        self._commands.clear()

    def _take_commands(self) -> None:
        if not self._commands_poll.due:
            return
        with self._store.reading() as connection:
            waiting = commands.waiting(connection)
        self._commands_poll.start()
        for number, site, command in waiting:
            if number in self._commands or not (ingest := self._sites.get(site)):
                continue
            if isinstance(command, PostedReading):
                self._read_directly(ingest, command.sensor, command.reading, command.arrived)
            elif not ingest.note(command):
                continue
            self._commands.add(number)
            self._touched.add(site)

    def _take_source_news(self) -> None:
        for site, news in self._sources.news():
            if ingest := self._sites.held.get(site):
                self._take_news(ingest, news)

    def _take_news(self, ingest: SiteIngest, news: News | Trouble, cause: Message = NO_MESSAGE) -> None:
        """What the sources are known to have said is saved in the same commit as what it led to."""
        assert ingest.state.sources
        if isinstance(news, Trouble):
            self.complain(news.cause, f"site {ingest.id}: {news.explanation}")
            return
        if isinstance(news, Change):
            self._read_directly(ingest, news.sensor, Reading(state=news.state), news.time, cause)
        elif isinstance(news, Availability):
            ingest.note(news)
        ingest.state.sources.keep(news)
        ingest.unsaved = True
        self._touched.add(ingest.id)

    def _read_directly(
        self, ingest: SiteIngest, sensor: str, reading: Reading, arrived: float | None, cause: Message = NO_MESSAGE
    ) -> None:
        """The message that was its `cause` lends it a receipt, so that a second delivery adds nothing."""
        try:
            ingest.read(sensor, cause._replace(payload=encode(reading), retained=False), arrived)
        except InputError as error:
            self.complain("refused", f"site {ingest.id}, sensor {sensor!r}: {error}")

    def _reading(self, ingest: SiteIngest, rest: list[str], message: Message) -> None:
        """One that waited at the broker and has no date may be from any time since we last heard: it gets the first."""
        if rest[0] == WAKE:
            self._commands_poll.start(0)
            return
        waited = message.qos and (ingest.stalled or not self._is_current)
        try:
            ingest.read(topics.sensor_name(rest[0]), message, ingest.state.tracker.clock if waited else None)
        except InputError:
            self._listen(ingest)
            raise
        if ingest.pending:
            self._touched.add(ingest.id)

    def _from_home(self, ingest: SiteIngest, rest: list[str], message: Message) -> None:
        if home := self._sources.homes.get(ingest.id):
            if home.behind:  # A queue that is being emptied is no flood.
                ingest.admission.backlog.start()
            try:
                home.handle(message._replace(topic="/".join(rest)))
            finally:
                for news in home.changes.news():
                    self._take_news(ingest, news, message)

    def _replay(self, ingest: SiteIngest, _rest: list[str], message: Message) -> None:
        ingest.replay(ReplayBatch.model_validate_json(message.payload))
        self._touched.add(ingest.id)
        self._reporting.add(ingest.id)

    def _heartbeat(self, ingest: SiteIngest, rest: list[str], message: Message) -> None:
        liveness, sender = ingest.liveness, topics.sensor_name(rest[0])
        for sensor, versions in Heartbeat.model_validate_json(message.payload).versions.items():
            if rest[0] == PACKED or sensor == sender:
                if versions != liveness.versions.get(sensor):
                    self._reporting.add(ingest.id)
                    self._touched.add(ingest.id)
                liveness.hear(sensor, versions, ingest.tracker.version)
        if ingest.id in self._touched:
            ingest.change_model_if_ready()

    def _progress(self, ingest: SiteIngest, _rest: list[str], message: Message) -> None:
        progress = Progress.model_validate_json(message.payload)
        if progress.stalled and progress.run == ingest.run:
            self._requests[ingest.id] = progress.seq

    def _catch_up(self, site: str, after: int) -> None:
        if (ingest := self._sites.held.get(site)) is None:
            return
        now = self.clock.elapsed()
        seq, since, heard = self._stalls.get(site, (-1, now, now))
        if seq != after or now - heard > self._agent_wait / 2:  # A monitor that was itself away starts a new wait.
            since = now
        self._stalls[site] = after, since, now
        self.counts["catch_ups"] += 1
        ingest.catch_up(self.bus, self._store, after, give_up=now - since > GIVE_UP_WAITS * self._agent_wait)

    def _rehearse(self, ingest: SiteIngest, _rest: list[str], message: Message) -> None:
        self._rehearsals[ingest.id] = self._making_replay_site(ingest, Rehearsal.model_validate_json(message.payload))

    def _making_replay_site(self, ingest: SiteIngest, rehearsal: Rehearsal) -> Iterator[None]:
        twin = topics.replay_site(ingest.id)
        with self._store.reading() as connection:
            if (existing := sites.find(connection, twin)) and existing.run == rehearsal.run:
                return
        yield from erasure.shortening(self._store, twin)
        with self._store.writing() as connection:
            source = sites.get(connection, ingest.id)
            model = sites.model(connection, ingest.id, ingest.wanted)
            sites.add(
                connection, twin, source.floorplan, live=False, notify=rehearsal.notify, model=model, run=rehearsal.run
            )
        self._sites.hint(twin)
        self.bus.publish(topics.refresh(twin), "")

    def _open(self, site: Site, ingest: SiteIngest | None) -> SiteIngest | None:
        if site.model is None:
            return None
        with self._store.reading() as connection:
            if ingest is None:
                state, version = load_state(connection, site)
                setup = tracker_setup(self._store, site, version or site.model)
                ingest = SiteIngest(site, setup, state, self.clock, self._agent_wait)
                ingest.admission.remember(journal.receipts(connection, site.id, after=state.tracker.seq - RECEIPTS))
                if state.muted:  # The broker's session still has the filters that the flood called for.
                    self._filters[site.id] = {topics.readings(site.id, sensor) for sensor in ingest.tracker.sensors}
            if site.model != ingest.wanted:
                ingest.expect(tracker_setup(self._store, site, site.model))
            if site.live and ingest.state.sources is None:
                ingest.state.sources = sources_so_far(connection, site.id)
        if ingest.state.sources:
            for news in self._sources.follow(site, ingest.state.sources, ingest.state.tracker.clock):
                self._take_news(ingest, news)
        self._listen(ingest)
        return ingest

    def _listen(self, ingest: SiteIngest) -> None:
        site = ingest.id
        readings = ingest.admission.filters(ingest.tracker.sensors) if ingest.live else set()
        if site in self._sources.homes:
            readings.add(topics.link(site) + "#")
        others = {topics.heartbeat(site, ANY), topics.progress(site), topics.rehearse(site)}
        wanted = readings | others if ingest.live else {*others, topics.replay(site)}
        self.bus.subscribe(*readings, qos=1)
        self.bus.subscribe(*wanted - readings)
        self.bus.unsubscribe(*self._filters.get(site, set()) - wanted)
        self._filters[site] = wanted

    def _close(self, site: str, _ingest: SiteIngest) -> None:
        self._sources.stop(site)
        self.bus.unsubscribe(*self._filters.pop(site))
        self._stalls.pop(site, None)
        self._rehearsals.pop(site, None)
        self.bus.publish(topics.status(site), "", retain=True)
