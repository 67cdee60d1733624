"""Ingest: commits what comes in, then acknowledges it and passes it on."""

import time
from collections.abc import Callable

from hallwatch.errors import InputError
from services.bus import topics
from services.bus.payloads import Heartbeat, Progress, Rehearsal, ReplayBatch
from services.bus.rota import Rota
from services.bus.service import Service
from services.bus.share import EVERY_SITE, Share
from services.bus.topics import ANY, PACKED
from services.bus.wire import Bus, Message
from services.ingest.dispatch import announce, catch_up
from services.ingest.door import RECEIPTS
from services.ingest.intake import Intake, Memory, Plan
from services.ingest.roster import AGENT_WAIT_SECONDS
from services.ingest.sources.bridge import Bridges
from services.store import checkpoints, commands, journal, sites
from services.store.database import Store
from services.store.directory import Directory
from services.store.sites import Site

TICK_SECONDS = 1.0
GIVE_UP_WAITS = 1.5
"""By then a dead agent has been routed round. A monitor still stuck waits for one that lives but won't answer."""


class IngestService(Service):
    """Give it a durable bus, so that the broker holds readings while it is away."""

    def __init__(
        self, bus: Bus, store: Store, share: Share = EVERY_SITE, *, agent_wait: float = AGENT_WAIT_SECONDS
    ) -> None:
        super().__init__("ingest", bus, share)
        self._store, self._agent_wait = store, agent_wait
        self._sites: Directory[Intake] = Directory(store, share.owns, self._open, self._close)
        self._bridges = Bridges(bus, store, share, self.complain)
        self._rota = Rota(TICK_SECONDS)
        self._filters: dict[str, set[str]] = {}
        self._touched: set[str] = set()
        self._reporting: set[str] = set()
        self._commands: set[int] = set()
        """Those that are among the pending steps."""
        self._commands_due = True
        self._requests: dict[str, int] = {}
        self._stalls: dict[str, tuple[int, float, float]] = {}
        """For each site, where the monitor is stuck, since when, and when it last said so."""
        self._channels: dict[str, Callable[[Intake, list[str], Message], None]] = {
            "readings": self._reading,
            "replay": self._replay,
            "agents": self._heartbeat,
            "progress": self._progress,
            "rehearse": self._rehearse,
        }
        bus.subscribe(topics.refresh(ANY))

    def connected(self) -> None:
        self._stalls.clear()
        for intake in self._sites.held.values():
            intake.roster.listen_anew()
            intake.door.expect_backlog()

    def handle(self, message: Message) -> None:
        site, channel, rest = topics.split(message.topic)
        if channel == "refresh":
            self._sites.hint(site)
            self._bridges.hint(site)
            self._commands_due = True
        elif intake := self._sites.get(site):
            self._channels[channel](intake, rest, message)
        elif channel == "readings":
            raise InputError("this site is not being watched")

    def work(self) -> None:
        if self._sites.refresh() or self._commands_due:
            self._take_commands()
        held = self._sites.held
        for site in self._rota.due(held) if self.bus.ready else ():
            held[site].tick()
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
        self.busy = self._bridges.work() or self._sites.behind or (self._rota.behind and self.bus.ready)

    def close(self) -> None:
        self._bridges.close()
        for intake in self._sites.held.values():
            intake.unsaved = True
        self._save(list(self._sites.held.values()))

    def _commit(self, intakes: list[Intake]) -> None:
        self._save([intake for intake in intakes if intake.pending or intake.unsaved])
        for intake in intakes:
            steps = intake.committed() if intake.pending or intake.unsaved else []
            self.counts["entries"] += len(steps)
            announce(self.bus, intake, steps)

    def _save(self, intakes: list[Intake]) -> None:
        if not intakes:
            return
        with self._store.writing() as connection:
            there = sites.still_there(connection, ((intake.id, intake.run) for intake in intakes))
            kept = [intake for intake in intakes if intake.id in there]
            journal.append(connection, [row for i in kept for row in journal.rows(i.id, i.pending, i.receipts)])
            checkpoints.save(connection, [intake.checkpoint() for intake in kept])
            commands.done(connection, self._commands)
        self._commands.clear()

    def _take_commands(self) -> None:
        with self._store.reading() as connection:
            waiting = commands.waiting(connection)
        self._commands_due = False
        for number, site, control in waiting:
            if number not in self._commands and (intake := self._sites.get(site)) and intake.note(control):
                self._commands.add(number)
                self._touched.add(site)

    def _reading(self, intake: Intake, rest: list[str], message: Message) -> None:
        sensor = topics.sensor_name(rest[0])
        try:
            admitted = intake.door.admit(sensor, message, intake.tracker.sensors, intake.agents)
        except InputError:
            self._listen(intake)
            raise
        if admitted:
            intake.read(sensor, *admitted)
            self._touched.add(intake.id)

    def _replay(self, intake: Intake, _rest: list[str], message: Message) -> None:
        intake.replay(ReplayBatch.model_validate_json(message.payload))
        self._touched.add(intake.id)
        self._reporting.add(intake.id)

    def _heartbeat(self, intake: Intake, rest: list[str], message: Message) -> None:
        roster, sender = intake.roster, topics.sensor_name(rest[0])
        for sensor, versions in Heartbeat.model_validate_json(message.payload).versions.items():
            if rest[0] == PACKED or sensor == sender:
                if versions != roster.versions.get(sensor):
                    self._reporting.add(intake.id)
                    self._touched.add(intake.id)
                roster.hear(sensor, versions, intake.tracker.version)
        if intake.id in self._touched:
            intake.change_model_if_ready()

    def _progress(self, intake: Intake, _rest: list[str], message: Message) -> None:
        progress = Progress.model_validate_json(message.payload)
        if progress.stalled and progress.run == intake.run:
            self._requests[intake.id] = progress.seq

    def _catch_up(self, site: str, after: int) -> None:
        if (intake := self._sites.held.get(site)) is None:
            return
        now = time.monotonic()
        seq, since, heard = self._stalls.get(site, (-1, now, now))
        if seq != after or now - heard > self._agent_wait / 2:  # A monitor that was itself away starts a new wait.
            since = now
        self._stalls[site] = after, since, now
        self.counts["catch_ups"] += 1
        catch_up(self.bus, self._store, intake, after, give_up=now - since > GIVE_UP_WAITS * self._agent_wait)

    def _rehearse(self, intake: Intake, _rest: list[str], message: Message) -> None:
        rehearsal = Rehearsal.model_validate_json(message.payload)
        twin = topics.replay_site(intake.id)
        with self._store.writing() as connection:
            if (existing := sites.find(connection, twin)) and existing.run == rehearsal.run:
                return
            source = sites.get(connection, intake.id)
            model = sites.model(connection, intake.id, intake.wanted)
            sites.add(
                connection, twin, source.floorplan, live=False, notify=rehearsal.notify, model=model, run=rehearsal.run
            )
        self._sites.hint(twin)
        self.bus.publish(topics.refresh(twin), "")

    def _open(self, site: Site, intake: Intake | None) -> Intake | None:
        if site.model is None:
            return None
        with self._store.reading() as connection:

            def plan(version: str) -> Plan:
                return Plan.of(sites.model(connection, site.id, version), version)

            if intake is None:
                saved = checkpoints.load(connection, site.id, "ingest")
                memory = Memory.model_validate_json(saved.body) if saved else Memory()
                intake = Intake(site, plan(saved.version if saved else site.model), memory, self._agent_wait)
                intake.door.remember(journal.receipts(connection, site.id, after=memory.tracker.seq - RECEIPTS))
                intake.door.expect_backlog()
                if memory.muted:  # The broker's session still has the filters that the flood called for.
                    self._filters[site.id] = {topics.readings(site.id, sensor) for sensor in intake.tracker.sensors}
            if site.model != intake.wanted:
                intake.expect(plan(site.model))
        self._listen(intake)
        return intake

    def _listen(self, intake: Intake) -> None:
        site = intake.id
        readings = intake.door.filters(intake.tracker.sensors) if intake.live else set()
        others = {topics.heartbeat(site, ANY), topics.progress(site), topics.rehearse(site)}
        wanted = readings | others if intake.live else {*others, topics.replay(site)}
        self.bus.subscribe(*readings, qos=1)
        self.bus.subscribe(*wanted - readings)
        self.bus.unsubscribe(*self._filters.get(site, set()) - wanted)
        self._filters[site] = wanted

    def _close(self, site: str, _intake: Intake) -> None:
        self.bus.unsubscribe(*self._filters.pop(site))
        self._stalls.pop(site, None)
        self.bus.publish(topics.status(site), "", retain=True)
