"""Searches for ways in which a fall goes unreported: the whole live mesh, in simulated time, under seeded faults.

python -m benchmarks.fault_search [--seeds 2000] [--first 1] [--jobs N] [--undo FIX] [--show]

A seed gives a few minutes of life, a fall, and up to six faults around it, and always the same run.
docs/evidence/faults.md says what is checked.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, partial
from math import inf
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest.mock import patch

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from benchmarks.fault_home import (
    BY_HTTP,
    BY_MQTT,
    DATE,
    HISTORY,
    HOLD,
    LIMIT,
    LONG_GAP,
    PATIENCE,
    PLAN,
    ROOMS,
    STEP,
    Home,
)
from benchmarks.fault_kinds import FAULTS, Faults
from benchmarks.simulated_mesh import SERVICES, SimulatedMesh, copy_database
from hallwatch.events import ON
from hallwatch.floorplan.file import parse_floorplan
from hallwatch.messages.controls import Downtime
from hallwatch.training import train
from hallwatch.units import DAY, HOUR, MINUTE
from services.deploy import wiring
from services.deploy.settings import Settings
from services.gateway.deployment import Deployment
from services.gateway.routes import alerts, household
from services.ingest.sources.changes import SourceState
from services.store import browsing, journal, schema, sites
from services.store.accounts import OWNER
from services.store.database import Store


class Outcome(NamedTuple):
    seed: int
    faults: list[str]
    problem: str
    waited: float
    """Seconds in which a message could have been sent, from when the alert was due, that the contact knew nothing."""
    story: list[str]


@cache
def _database() -> tuple[tempfile.TemporaryDirectory[str], Store, Settings]:
    """One for each process, in memory if there is a folder for that, beside a copy that each run starts from."""
    folder = tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None)
    settings, plan = Settings(data=Path(folder.name)), parse_floorplan(PLAN)
    store = Store(settings.data / "mesh.db").migrate()
    with store.writing() as connection:
        sites.add(connection, "home", plan, model=train([], plan), run="run")
        sites.change(connection, "home", trained=DATE + DAY)
        journal.add_history(connection, "home", HISTORY)
    copy_database(settings.data / "mesh.db", settings.data / "start.db")
    return folder, store, settings


class Run:
    def __init__(self, seed: int) -> None:
        _, self.store, settings = _database()
        copy_database(settings.data / "start.db", settings.data / "mesh.db")
        self.seed, self.random = seed, (random := Random(seed))
        self.mesh = SimulatedMesh(self.store, settings, DATE + DAY + random.uniform(0, DAY), random)
        self.home = Home(self.mesh, random)
        self.faults = Faults(self)
        self.fall = STEP * random.randint(9, 18)
        self.due = self.fall + HOLD + LIMIT + STEP
        self.story: list[str] = []
        self.waited = 0.0
        self._agenda: list[tuple[float, Callable[[], object]]] = []
        self._under_way = 0
        self._calm_since = 0.0
        self._heard_off: set[str] = set()
        """The rooms whose sensors last said that they were off, at a time when nothing was broken."""
        self._answers: list[str] = []
        self._snoozed_until = 0.0
        self._deaf_since: float | None = None
        self._stepped_at = -inf
        self.names = random.choices([*FAULTS, "step_the_clock"], k=random.randint(1, 6))
        for name in self.names:
            start = random.uniform(5 * STEP, random.choice([self.fall + STEP, self.due + MINUTE, self.due + MINUTE]))
            lasts = random.choice([0, 20, MINUTE, 2 * MINUTE, 4 * MINUTE, 6 * MINUTE, 12 * MINUTE])
            self.later(start, partial(self._strike, name, lasts))

    @property
    def gateway(self) -> Deployment | None:
        return next((process.gateway for process in self.mesh.named("gateway")), None)

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        self._agenda.append((self.mesh.now + seconds, action))

    def tell(self, text: str) -> None:
        self.story.append(f"{self.mesh.now:6.0f} {text}")

    def note_step(self, by: float) -> None:
        if by:
            self.tell(f"the clock steps by {by:+.0f} s")
            self._stepped_at = self.mesh.now

    def set_mode(self, mode: str, seconds: float) -> None:
        change = household.ModeChange(mode=mode, hours=seconds / HOUR)
        if self._answer(lambda here, site, person: household.set_mode(here, site, person, change)):
            self.tell(f"{mode} for {seconds:.0f} s")
            self._snoozed_until = max(self._snoozed_until, self.mesh.now + seconds + STEP if mode == "snooze" else 0.0)

    def _answer(self, route: Callable[..., object]) -> bool:
        person = OWNER._replace(name=f"carer{len(self._answers)}")
        with suppress(OperationalError), self.store.reading() as connection:
            if self.gateway:
                route(self.gateway, sites.get(connection, "home"), person)
                self._answers.append(person.name)
                return True
        return False

    def _strike(self, name: str, lasts: float) -> None:
        self.tell(f"{name.replace('_', ' ')}, for {lasts:.0f} s")
        fault = getattr(self.faults, name)()
        next(fault)
        self._under_way += 1
        self._note_deafness()

        def mend() -> None:
            self.tell(f"end of: {name.replace('_', ' ')}")
            next(fault, None)
            self._under_way -= 1
            self._calm_since = self.mesh.now

        self.later(lasts, mend)

    def play(self) -> str:
        """Returns what went wrong, if anything."""
        mesh = self.mesh
        for name in SERVICES:
            mesh.start(name)
        rung, moment, seen = None, 0, 0
        while rung is None or self._under_way or mesh.now < self._calm_since + MINUTE:
            moment += 1
            mesh.now = max(mesh.now, moment * STEP)
            self._live_a_moment(moment, hurry=rung is not None)
            for notice in mesh.phone[seen:]:
                self.tell(f"PHONE {notice.title}: {notice.text.splitlines()[0]}")
                if rung is None and notice.alert and notice.alert.category == "care" and notice.urgency != "info":
                    rung, answer = notice.alert, alerts.Answer(action="acknowledge")
                    self._answer(partial(alerts.answer_alert, alert=rung.id, answer=answer))
                    self._calm_since = mesh.now
            seen = len(mesh.phone)
            if problem := (rung is None and self._check_silence()) or self._check_page():
                return problem
            if mesh.errors:
                return f"a service failed: {mesh.errors[0]!r}"
        return self._check_journal() or self._check_movements()

    def _live_a_moment(self, moment: int, *, hurry: bool) -> None:
        """Once the phone has rung there is a `hurry`: what is broken is mended, and nothing else is done."""
        mesh, home = self.mesh, self.home
        if hurry:
            self._agenda = [(0.0, action) for _, action in self._agenda if action.__class__ is not partial]
        while ripe := [item for item in self._agenda if item[0] <= mesh.now]:
            self._agenda.remove(ripe[0])
            ripe[0][1]()
        self._note_deafness()
        if moment == 3:
            home.announce()
        if 3 < moment <= self.fall / STEP:
            room = self.random.choice([*ROOMS, *ROOMS, BY_HTTP, BY_MQTT])
            self.tell(f"moves in the {room}" + ", and falls" * (moment * STEP == self.fall))
            home.move(room)
        were_on = set(filter(home.is_on, ROOMS))
        home.tick(self.gateway)
        mesh.settle()
        if home.off_was_lost:
            self.due = max(self.due, mesh.now + LIMIT + 2 * STEP)
        if not self._under_way and mesh.now > self._calm_since + 2 * STEP:
            self._heard_off |= set(ROOMS) if moment == 3 else were_on
        self._heard_off -= set(filter(home.is_on, ROOMS)) | (were_on if self._under_way else set())

    def _check_movements(self) -> str:
        """Help has come, and walks through the home."""

        def heard() -> Counter[str]:
            with self.store.reading() as connection:
                return Counter(event.sensor for event in journal.events(connection, "home") if event.state == ON)

        before = heard()
        for room in ROOMS:
            self.home.move(room)
        self.mesh.settle()
        dropped = sorted(self._heard_off - (heard() - before).keys())
        return f"a movement in the {dropped[0]} was dropped" if dropped else ""

    def _note_deafness(self) -> None:
        """A long gap is told to the contacts, and is not counted as silence. Nor is one that a wrong clock hides."""
        now = self.mesh.now
        if self.faults.deafen and self._deaf_since is None:
            self._deaf_since = now
        elif not self.faults.deafen and self._deaf_since is not None:
            since, self._deaf_since = self._deaf_since, None
            if now - since >= LONG_GAP or self._stepped_at >= since - 2 * MINUTE:
                lost = max(0.0, now - max(since, self.fall)) + MINUTE
                self.due, self._snoozed_until = self.due + lost, self._snoozed_until + lost
                self.tell(f"the alert is now due at {self.due:.0f}")

    @property
    def _is_due(self) -> bool:
        return self.mesh.now >= max(self.due, self._snoozed_until)

    def _check_silence(self) -> str:
        mesh = self.mesh
        beliefs = [notice.event for notice in mesh.phone if notice.event in ("blind", "watching")]
        can_send = mesh.phone_is_up and any(not process.frozen for process in mesh.named("notifier"))
        self.waited += STEP * (self._is_due and can_send and beliefs[-1:] != ["blind"])
        if self.waited > PATIENCE:
            return "the contact has neither the alert nor 'Not being watched'"
        late = not self._agenda and mesh.now > max(self.due, self._snoozed_until, self._calm_since) + 2 * PATIENCE
        return "the alert never came" if late else ""

    def _check_page(self) -> str:
        if not (self._is_due and self.gateway):
            return ""
        with self.store.reading() as connection:
            card = self.gateway.ranking.page(connection, browsing.listings(connection)).items[0]
        return "the page says that all is well" if card.headline == "All is well" else ""

    def _check_journal(self) -> str:
        with self.store.reading() as connection:
            receipts = Counter(connection.scalars(select(schema.journal.c.receipt)))
            steps, history = journal.steps(connection, "home"), journal.past_events(connection, "home")
        people = Counter(getattr(step.control, "by", "") for step in steps)
        if wrong := [name for name in self._answers if people[name] != 1]:
            return f"the answer of {wrong[0]} is in the journal {people[wrong[0]]} times"
        gaps = [(step.seq, step.control.since, step.time) for step in steps if isinstance(step.control, Downtime)]
        undatable = self._stepped_at > -inf
        for receipt, (date, head) in self.home.accepted.items():
            known = any(seq > head and (undatable or start - STEP <= date <= end + STEP) for seq, start, end in gaps)
            lost_by_broker = receipt.startswith(BY_MQTT) and not receipts[receipt]
            if receipts[receipt] != 1 and not (lost_by_broker and known):
                return f"the reading {receipt} is in the journal {receipts[receipt]} times"
        return "" if history == HISTORY else "the history was deleted"


def _forgetful(self: SourceState, news: object, keep: Callable[..., None] = SourceState.keep) -> None:
    keep(self, news)
    self.said.clear()


def _unleased(name: str, connect: Callable[[], object], *rest: object) -> object:
    return wiring.build(name, connect(), *rest)


_NEVER = property(lambda _: False, lambda *_: None)

UNDO: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "clock-steps": lambda: patch("services.ingest.site_ingest.STEP_SECONDS", inf),
    "late-readings": lambda: patch("services.ingest.site_ingest.LATE_SECONDS", inf),
    "last-states": lambda: patch.object(SourceState, "keep", _forgetful),
    "journalled-gaps": lambda: patch("services.ingest.site_ingest.SiteIngest.interrupted", _NEVER, create=True),
    "leases": lambda: patch.object(wiring, "worker", _unleased),
    "careful-retention": lambda: patch("miner_service.training.trusted_date", lambda store, _: store.clock.wall()),
}
"""Each puts one fix back as it was, to show that the search would have found the fault."""


def run_seed(seed: int, undo: str | None = None) -> Outcome:
    run = Run(seed)
    with run.mesh.edges(), UNDO[undo]() if undo else nullcontext():
        problem = run.play()
    return Outcome(seed, run.names, problem, run.waited, run.story)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2000)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--undo", choices=UNDO)
    parser.add_argument("--show", action="store_true", help="tell what happened in each run")
    options = parser.parse_args()
    began, outcomes = time.monotonic(), []
    with ProcessPoolExecutor(options.jobs) as pool:
        seeds = range(options.first, options.first + options.seeds)
        for outcome in pool.map(partial(run_seed, undo=options.undo), seeds):
            outcomes.append(outcome)
            print(*(f"{line}\n" for line in outcome.story if options.show), sep="", end="")
            if outcome.problem:
                print(f"seed {outcome.seed}: {outcome.problem} ({', '.join(outcome.faults)})", flush=True)
    failed = sum(bool(outcome.problem) for outcome in outcomes)
    print(f"{len(outcomes) - failed:,} of {len(outcomes):,} seeds passed, in {time.monotonic() - began:.0f} s.")
    print(f"The longest that a contact was left untold: {max(outcome.waited for outcome in outcomes):.0f} s.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
