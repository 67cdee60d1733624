"""How many care alerts a dead sensor causes before it is named.

python -m benchmarks.dead_sensors --data FOLDER [--homes tihm casas-flat] [--show]
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from benchmarks.real_homes import find_homes, load_home
from benchmarks.trial import row
from hallwatch.engine import detect
from hallwatch.evaluation.home import Home
from hallwatch.evaluation.replay import Replay
from hallwatch.evaluation.scoring import SAME_ALERT_SECONDS
from hallwatch.evaluation.split import Split, clock, through
from hallwatch.events import OFF, Event
from hallwatch.messages.alert import Alert
from hallwatch.model import Model
from hallwatch.training import train
from hallwatch.units import HOUR, WEEK

EVERY_DAYS = 4
WATCHED_SECONDS = WEEK
DAYTIME = range(9, 22)


class Death(NamedTuple):
    role: str
    sensor: str
    time: float
    named_hours: float | None
    """None if no `system` alert names it within the week."""
    caused: list[Alert]
    """The care alerts until then that the untouched days don't raise."""


def victims(home: Home) -> dict[str, str]:
    """The sofa is the motion sensor after which most of the daytime passes; the door is the outer one most used."""
    rested = Counter[str]()
    for event, following in pairwise(home.activations):
        if event.sensor in home.watching and datetime.fromtimestamp(event.time, home.zone).hour in DAYTIME:
            rested[event.sensor] += round(min(following.time - event.time, HOUR / 2))
    doors = Counter(event.sensor for event in home.activations if event.sensor in home.outer_doors)
    return {role: counts.most_common(1)[0][0] for role, counts in (("sofa", rested), ("door", doors)) if counts}


def deaths(home: Home, split: Split, model: Model) -> Iterator[Death]:
    """Each victim dies at a random moment of every fourth test day that has a week after it."""
    untouched, replay, done = detect(split.test, model), Replay(model), 0
    for day in split.days()[::EVERY_DAYS]:
        start = Random(str(day)).uniform(clock(day, 0, home.zone), clock(day, 24, home.zone))
        if (end := start + WATCHED_SECONDS) > split.end:
            return
        reached = through(split.test, start)
        list(replay.read(split.test[done:reached], start))
        done, week = reached, split.test[reached : through(split.test, end)]
        for role, sensor in victims(home).items():
            caused, named = [], None
            for alert in replay.fork().finish(_without(sensor, week), end):
                if alert.category == "system" and alert.sensor == sensor:
                    named = (alert.time.timestamp() - start) / HOUR
                    break
                if alert.category == "care" and not any(_alike(alert, other) for other in untouched):
                    caused.append(alert)
            yield Death(role, sensor, start, named, caused)


def _without(sensor: str, events: Sequence[Event]) -> list[Event]:
    """If it is on, it still goes off: a stuck sensor is another fault."""
    first = next((event for event in events if event.sensor == sensor), None)
    return [event for event in events if event.sensor != sensor or (event is first and event.state == OFF)]


def _alike(one: Alert, other: Alert) -> bool:
    return one.kind == other.kind and abs((one.time - other.time).total_seconds()) <= SAME_ALERT_SECONDS


def try_home(path: Path) -> list[Death]:
    if (real := load_home(path)) is None:
        return []
    return list(deaths(real.home, real.split, train(real.split.history, contacts=real.contacts, alerts_only=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tihm and the other homes")
    parser.add_argument("--homes", nargs="+", default=["casas-flat", "tihm"], help=find_homes.__doc__)
    parser.add_argument("--show", action="store_true", help="list the deaths that cause over two care alerts")
    options = parser.parse_args()
    found = {name: try_home(path) for name, path in find_homes(options.data, options.homes).items()}
    row("Sensor", "Deaths", "Care alerts: median", "most", "over two in", "Named within a week", "Median hours to that")
    row(*["---"] * 7)
    for role in ("sofa", "door"):
        if own := [death for each in found.values() for death in each if death.role == role]:
            counts = [len(death.caused) for death in own]
            hours = [death.named_hours for death in own if death.named_hours is not None]
            figures = len(own), median(counts), max(counts), sum(count > 2 for count in counts), len(hours)
            row(role, *(f"{figure:g}" for figure in figures), f"{median(hours):.0f}" if hours else "")
    for name, each in found.items():
        for death in (death for death in each if options.show and len(death.caused) > 2):
            kinds = ", ".join(f"{alert.kind} {alert.time:%d %H:%M}" for alert in death.caused)
            print(f"{name} {death.sensor} dies {datetime.fromtimestamp(death.time, UTC):%Y-%m-%d %H:%M}: {kinds}")


if __name__ == "__main__":
    main()
