"""The logs that the speed benchmarks run on."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hallwatch.events import Event
from hallwatch.logs.reading import read_log
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.units import DAY, WEEK


class Home(NamedTuple):
    name: str
    events: list[Event]

    def first(self, days: float) -> list[Event]:
        return [event for event in self.events if event.time < self.events[0].time + days * DAY]


def repeated(events: list[Event], times: int) -> list[Event]:
    """The log again and again, shifted by whole weeks."""
    shift = ((events[-1].time - events[0].time) // WEEK + 1) * WEEK
    return [event._replace(time=event.time + n * shift) for n in range(times) for event in events]


def data_option(description: str | None) -> Path | None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of real homes' logs")
    return parser.parse_args().data


def homes(data: Path | None) -> Iterator[Home]:
    """About seven weeks each: two simulated sites, and with `data` a real flat of fast sensors and one of slow ones."""
    if data:
        yield Home("casas-flat", read_log(data / "casas-flat").events)
        last = sorted((data / "tihm").iterdir())[-1]
        yield Home(f"tihm {last.stem}", read_log(last).events)
    for name in ("flat", "office"):
        yield Home(f"simulated {name}", simulate(example_floorplan(name), days=49, seed=7))
