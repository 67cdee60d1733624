"""The faults that `fault_search` strikes with."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from benchmarks.fault_home import BY_HTTP, BY_MQTT, DATE, ROOMS
from benchmarks.simulated_mesh import SERVICES
from hallwatch.units import DAY, HOUR, MINUTE

if TYPE_CHECKING:
    from benchmarks.fault_search import Run

Fault = Iterator[None]
"""It does its damage, yields, and puts things right."""


class Faults:
    """Each public method is one. They overlap freely, so what is held down is counted."""

    def __init__(self, run: "Run") -> None:
        self._run, self._mesh, self._home, self._random = run, run.mesh, run.home, run.random
        self._down: Counter[str] = Counter()

    def restart_a_service(self) -> Fault:
        return self._without([self._random.choice(SERVICES)], cleanly=self._random.random() < 0.3)

    def restart_ingest(self) -> Fault:
        return self._without(["ingest"], cleanly=self._random.random() < 0.3)

    def restart_everything(self) -> Fault:
        return self._without([*SERVICES, "broker"], cleanly=self._random.random() < 0.5)

    def cut_the_power(self) -> Fault:
        """A machine with no battery for its clock boots with the last time that it saved, or with none."""
        stopped = self._mesh.now
        outage = self._without([*SERVICES, "broker", "home's broker", "bridge"])
        yield next(outage)
        behind = self._mesh.now - stopped
        self._step(-self._random.choice([0, 0, behind, behind + HOUR, DATE]), self._random.choice([30, 300, inf]))
        next(outage, None)

    def kill_the_broker(self) -> Fault:
        if self._mesh.now < self._run.fall:  # Just as it has acknowledged a reading.
            self._home.move(BY_MQTT)
            self._home.tick(self._run.gateway)
        return self._without(["broker"])

    def kill_the_homes_broker(self) -> Fault:
        return self._without(["home's broker"])

    def lose_the_bridge(self) -> Fault:
        return self._without(["bridge"])

    def lose_the_sheds_bridge(self) -> Fault:
        self._home.say("shed/bridge/state", {"state": "offline"}, retain=True)
        yield
        self._home.say("shed/bridge/state", {"state": "online"}, retain=True)

    def fill_the_disk(self) -> Fault:
        return self._without(["disk"])

    def fail_the_phone_service(self) -> Fault:
        return self._without(["phone"])

    def lose_and_repeat_messages(self) -> Fault:
        return self._without([self._random.choice(["mesh's messages", "mesh's messages", "home's messages"])])

    def step_the_clock(self) -> Fault:
        by = self._random.choice([-1, 1]) * self._random.choice([20, 10 * MINUTE, HOUR, 7 * HOUR, DAY, 730 * DAY])
        self._step(by, self._random.choice([10, 30, 120, 400, inf, inf]))
        yield

    def overlap_two_workers(self) -> Fault:
        """As in a rolling update. The first may freeze meanwhile, and either may be the one that is stopped."""
        name = self._random.choice(["ingest", "ingest", "monitor", "notifier"])
        if not (firsts := self._mesh.named(name)) or len(firsts) > 1:
            yield
            return
        pair = firsts[0], self._mesh.start(name)
        pair[0].frozen = self._random.random() < 0.5
        yield
        pair[0].frozen = False
        self._mesh.settle()
        self._mesh.stop(self._random.choice(pair), cleanly=self._random.random() < 0.5)

    def send_an_old_reading(self) -> Fault:
        self._home.move(self._random.choice([BY_HTTP, BY_MQTT]), ago=self._random.choice([HOUR, 3 * HOUR]))
        yield

    def change_the_mode(self) -> Fault:
        mode = self._random.choice(["guests", "snooze", "home"])
        self._run.set_mode(mode, self._random.choice([1, 4, 8]) * MINUTE)
        yield

    def _step(self, by: float, lasts: float) -> None:
        self._mesh.clock_error += by
        self._run.note_step(by)
        if by and lasts < inf:
            self._run.later(lasts, partial(self._step, -by, inf))

    def _without(self, parts: list[str], *, cleanly: bool = False) -> Fault:
        self._run.story.append(f"       without {', '.join(parts)}{', cleanly' * cleanly}")
        self._down.update(parts)
        self._apply(cleanly)
        yield
        self._down.subtract(parts)
        self._apply(cleanly)

    def _apply(self, cleanly: bool) -> None:
        mesh, home, down = self._mesh, self._home, self._down
        mesh.disk_is_full, mesh.phone_is_up = bool(down["disk"]), not down["phone"]
        mesh.broker.loss = 0.2 * bool(down["mesh's messages"])
        mesh.home_broker.loss = 0.2 * bool(down["home's messages"])
        for name in SERVICES:
            for process in mesh.named(name) if down[name] else ():
                mesh.stop(process, cleanly=cleanly)
            if not down[name] and not mesh.named(name):
                mesh.start(name)
        before = home.bridge_is_up, mesh.home_broker.up
        for broker, name in ((mesh.broker, "broker"), (mesh.home_broker, "home's broker")):
            if down[name] and broker.up:
                broker.kill(wipe=not cleanly and self._random.random() < 0.5)
            broker.up = not down[name]
        home.bridge_is_up = not down["bridge"]
        if before != (home.bridge_is_up, mesh.home_broker.up):
            home.announce(self._random.choice(ROOMS) if home.bridge_is_up > before[0] else "")

    @property
    def deafen(self) -> bool:
        return any(self._down[part] for part in ("ingest", "broker", "home's broker", "bridge", "disk"))


FAULTS = [name for name in vars(Faults) if not name.startswith("_") and name != "deafen"]
