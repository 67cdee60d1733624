"""The monitor on the bus: steps and verdicts in; alerts out, each stored before it is sent."""

from pydantic import BaseModel

from services.bus import topics
from services.bus.payloads import Answers, Progress, Steps
from services.bus.topics import ANY, PACKED, topic_id
from services.bus.wire import Bus, Message
from services.monitor.alert_publisher import AlertPublisher
from services.monitor.site_monitor import SiteMonitor
from services.runtime.clock import Clock, Schedule, Timer
from services.runtime.loop import Service
from services.runtime.share import EVERY_SITE, Share
from services.store import alerts, checkpoints, observations, questions, sites
from services.store.database import Store
from services.store.directory import Directory
from services.store.sites import Site

STORE_SECONDS = 0.05
"""Verdicts and activities are stored at most this often, so that most readings cost a busy monitor no commit."""
SNAPSHOTS_AT_ONCE = 3
"""Sites that were opened together fall due together, and taking all their snapshots would hold alerts up."""
QUICK_STEPS = 10
SLICE_STEPS = 40
"""A site with news gets the first of these at once. With more, it queues: one site gets one slice in each round."""
UNHURRIED_STEPS = 1000
"""A slice while no site is live."""
REPORT_SECONDS = 1.0
STUCK_REQUESTS = 90
"""Catch-ups, a second apart, after which no wait for an agent explains why a site gets no further."""


class MonitorService(Service):
    def __init__(self, bus: Bus, store: Store, clock: Clock, share: Share = EVERY_SITE) -> None:
        super().__init__("monitor", bus, clock, share)
        self._store = store
        self._sites: Directory[SiteMonitor] = Directory(store, share.owns, self._open, self._close)
        self._schedule = Schedule(clock, REPORT_SECONDS)
        self._active: set[str] = set()
        """Sites with something new to judge, or still behind."""
        self._queue: dict[str, None] = {}
        """Sites that have more to judge than is quick, in turn."""
        self._unstored: set[str] = set()
        self._storing = Timer(clock, STORE_SECONDS)
        self._publisher = AlertPublisher(bus, clock)
        self._recovered = False
        bus.subscribe(topics.refresh(ANY))

    def connected(self) -> None:
        self._publisher.connected()
        for monitor in self._sites.held.values():
            monitor.retained.clear()

    def handle(self, message: Message) -> None:
        site, channel, rest = topics.split(message.topic)
        if channel == "refresh":
            self._sites.hint(site)
        elif monitor := self._sites.get(site):
            sequencer = monitor.sequencer
            if channel == "steps":
                steps = Steps.model_validate_json(message.payload)
                if steps.run == monitor.run:
                    sequencer.take_steps(steps)
            else:
                answers, sender = Answers.model_validate_json(message.payload), rest[0]
                if answers.run == monitor.run:
                    sequencer.take_verdicts(v for v in answers.verdicts if sender in (PACKED, topic_id(v.sensor)))
            self._active.add(site)

    def work(self) -> None:
        self._sites.refresh()
        held = self._sites.held
        if not self._recovered and self.bus.ready:
            with self._store.reading() as connection:
                self._send([c for c in alerts.not_yet(connection, "published") if self.share.owns(c.alert.site)])
            self._recovered = True
        self._publisher.repeat_if_due()
        fresh, self._active = self._active, set()
        self._judge([held[site] for site in fresh if site in held and site not in self._queue], quickly=True)
        if site := next(iter(self._queue), None):
            del self._queue[site]
            self._judge([held[site]], quickly=False)
        if self._recovered and self._storing.due:
            monitors = [held[site] for site in self._unstored if site in held]
            worthwhile = any(monitor.verdicts or monitor.activities for monitor in monitors)
            self._store_results(monitors)
            self._storing.start(STORE_SECONDS * worthwhile)
        for site in self._schedule.due(held):
            self._report(held[site])
        self.busy = self._sites.behind or self._schedule.behind or bool(self._queue)

    def close(self) -> None:
        self._store_results(list(self._sites.held.values()), closing=True)

    def stuck(self) -> tuple[str, ...]:
        held = self._sites.held
        waiting = (site for site in (*self._active, *self._queue) if site in held)
        return (*(site for site in waiting if held[site].sequencer.asked > STUCK_REQUESTS), *self._sites.broken)

    def behind(self) -> tuple[str, ...]:
        return tuple(site for site, monitor in self._sites.held.items() if monitor.live and monitor.current.due)

    def _judge(self, monitors: list[SiteMonitor], *, quickly: bool) -> None:
        """Alerts, and a replay's last results, are stored at once, ahead of everything else."""
        live = (monitor.live for monitor in self._sites.held.values())
        most = QUICK_STEPS if quickly else SLICE_STEPS if any(live) else UNHURRIED_STEPS
        for monitor in monitors:
            before, was_behind = monitor.sequencer.seq, monitor.current.due
            try:
                if monitor.judge(most, adopting=not quickly):
                    self._queue[monitor.id] = None
            except Exception as error:  # One site's broken model must not hold up the others.
                self.complain("failures", error)
            if was_behind and not monitor.current.due:
                self.health_report.hasten(REPORT_SECONDS)
            self.counts["steps"] += monitor.sequencer.seq - before
            self._unstored.add(monitor.id)
            if monitor.sequencer.behind and monitor.id not in self._queue:
                self._active.add(monitor.id)
                if monitor.sequencer.should_ask(self.clock.elapsed()):
                    stalled = Progress(run=monitor.run, seq=monitor.sequencer.seq, stalled=True)
                    self.bus.publish(topics.progress(monitor.id), stalled)
        urgent = [
            monitor for monitor in monitors if monitor.is_urgent or not (monitor.live or monitor.sequencer.behind)
        ]
        if self._recovered and urgent:
            self._store_results(urgent)

    def _store_results(self, monitors: list[SiteMonitor], *, closing: bool = False) -> None:
        snapshots = [monitor for monitor in monitors if monitor.snapshot_is_due(closing=closing)]
        snapshots = snapshots if closing else snapshots[:SNAPSHOTS_AT_ONCE]
        writing = [monitor for monitor in monitors if monitor.is_urgent or monitor.verdicts or monitor.activities]
        confirmed = self._publisher.confirmed()
        if snapshots or writing or confirmed:
            taken = {monitor.id: monitor.checkpoint() for monitor in snapshots}  # Too slow for inside a transaction.
            with self._store.writing(derived=True) as connection:
                there = sites.still_there(connection, ((monitor.id, monitor.run) for monitor in (*snapshots, *writing)))
                writing = [monitor for monitor in writing if monitor.id in there]
                fresh = alerts.record(connection, (alert for monitor in writing for alert in monitor.alerts))
                asked = questions.record(connection, (step for monitor in writing for step in monitor.questions))
                observations.add_verdicts(connection, [row for monitor in writing for row in monitor.verdicts])
                observations.add_activities(connection, [row for monitor in writing for row in monitor.activities])
                checkpoints.save(connection, [taken[site] for site in taken.keys() & there])
                alerts.mark(connection, "published", confirmed)
            confirmed.clear()
            if not closing:
                self._send(fresh)
            for step in asked:
                if not (self._sites.held[step.site].live and step.is_stale(self.clock.wall())):
                    self.bus.publish(topics.questions(step.site), step, qos=1)
        for monitor in snapshots:
            monitor.snapshot_stored()
        for monitor in monitors:
            self._publish_results(monitor)
        self._unstored.difference_update(monitor.id for monitor in monitors)

    def _send(self, changes: list[alerts.Change]) -> None:
        self._publisher.publish(changes)
        self.counts["alerts"] += sum(alert.revision == 0 for _, alert in changes)

    def _publish_results(self, monitor: SiteMonitor) -> None:
        verdicts, changed = monitor.verdicts, bool(monitor.activities)
        monitor.alerts, monitor.verdicts, monitor.activities = [], [], []
        monitor.questions.clear()
        for *_, body in verdicts:
            self.bus.publish(topics.verdicts(monitor.id), body)
        if changed:
            self._retain(monitor, topics.activity(monitor.id), monitor.activity())
        if not monitor.live:  # The replay's window moves on, and it may end, only now that all this is out.
            self._summarise(monitor)
            self.bus.publish(topics.progress(monitor.id), Progress(run=monitor.run, seq=monitor.sequencer.seq))

    def _report(self, monitor: SiteMonitor) -> None:
        if monitor.engine:
            self._summarise(monitor)
            self._retain(monitor, topics.situation(monitor.id), monitor.engine.situation())
            self._retain(monitor, topics.activity(monitor.id), monitor.activity())
            self._retain(monitor, topics.summary(monitor.id), monitor.summaries.latest)

    def _summarise(self, monitor: SiteMonitor) -> None:
        model, clock = monitor.model, monitor.clock
        try:
            while model and clock is not None and monitor.summaries.is_due(model, clock):
                self._retain(monitor, topics.summary(monitor.id), monitor.summaries.write(model, clock))
        except Exception as error:  # A summary is never worth an alert.
            self.complain("failures", error)

    def _retain(self, monitor: SiteMonitor, topic: str, payload: BaseModel | None) -> None:
        if payload is not None and monitor.retained.get(topic) != payload:
            monitor.retained[topic] = payload
            self.bus.publish(topic, payload, retain=True)

    def _open(self, site: Site, monitor: SiteMonitor | None) -> SiteMonitor:
        if monitor is None:
            monitor = SiteMonitor(site, self._store, self.clock, lambda error: self.complain("failures", error))
            self.bus.subscribe(topics.steps(site.id), topics.answers(site.id, ANY))
        return monitor

    def _close(self, site: str, _monitor: SiteMonitor) -> None:
        self._unstored.discard(site)
        self._queue.pop(site, None)
        self.bus.unsubscribe(topics.steps(site), topics.answers(site, ANY))
        for topic in (topics.situation, topics.activity, topics.summary):
            self.bus.publish(topic(site), "", retain=True)
