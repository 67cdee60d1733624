"""How often Hallwatch is right about in, out and in bed, against the labels of three real homes.

python -m benchmarks.whereabouts --data FOLDER [--show]
"""

import argparse
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.labelled_homes import LABELLED, LabelledHome, load_labelled
from benchmarks.trial import row
from hallwatch.evaluation.replay import Replay
from hallwatch.evaluation.split import position, through
from hallwatch.events import Event, Span
from hallwatch.floorplan.readings import interpret
from hallwatch.home.episodes import REST_SECONDS, episodes
from hallwatch.home.layout import Layout
from hallwatch.model import Model
from hallwatch.routines.learning import days_of
from hallwatch.training import train
from hallwatch.units import DAY, MINUTE

Minutes = set[int]
"""Each by its number since the epoch."""


class Agreement(NamedTuple):
    """Of one state, such as being out."""

    right: float
    """The share of all minutes in which belief and label agree."""
    labelled: float
    """The share of all minutes with the label. Never believing it is right in the rest."""
    found: float
    """The share of those in which it is believed."""


class Believed(NamedTuple):
    out: Minutes
    in_bed: Minutes


def minutes_of(spans: Iterable[Span]) -> Minutes:
    """Those that start within a span."""
    return {minute for start, end in spans for minute in range(-int(-start // MINUTE), -int(-end // MINUTE))}


def agreement(believed: Minutes, labelled: Minutes, scored: Minutes) -> Agreement:
    believed, labelled = believed & scored, labelled & scored
    found = fmean(minute in believed for minute in labelled) if labelled else 1.0
    return Agreement(1 - len(believed ^ labelled) / len(scored), len(labelled) / len(scored), found)


def as_it_happens(events: Sequence[Event], model: Model, scored: Minutes) -> Believed:
    """What the page shows at the start of each minute. `unknown` counts as in, and up."""
    replay, believed, done = Replay(model), Believed(set(), set()), 0
    for minute in sorted(scored):
        now = minute * MINUTE
        reached = through(events, now)
        list(replay.read(events[done:reached], now))
        done = reached
        replay.monitor.advance(now)
        person = replay.monitor.situation().person
        if person in ("out", "asleep"):
            (believed.out if person == "out" else believed.in_bed).add(minute)
    return believed


def with_hindsight(events: Sequence[Event], model: Model, scored: Minutes) -> Believed:
    """What the timeline and the summary say afterwards: outings, the rests that make up each night, and naps."""
    plan = model.floorplan
    span = events[0].time, (max(scored) + 1) * MINUTE
    past = episodes(interpret(events, plan.sensors), Layout(plan, model.detectors.habits), span)
    nights = [night[:2] for day in days_of(events, plan) if (night := past.night(day))]
    naps = [(start, end) for start, end in past.in_bed if end - start >= REST_SECONDS]
    return Believed(minutes_of(past.outings), minutes_of(past.in_bed) & minutes_of(nights + naps))


WAYS = {"as it happens": as_it_happens, "with hindsight": with_hindsight}


def try_home(labelled: LabelledHome, way: str, *, show: bool = False) -> tuple[Agreement, Agreement]:
    """For out and for in bed, on the labelled days after those that it learns from. It is never told a label."""
    split = labelled.real.split
    model = train(split.history, labelled.floorplan, contacts=labelled.real.contacts, alerts_only=True)
    scored = minutes_of([(split.start, split.end)]) & minutes_of(labelled.known)
    events = [*split.history[position(split.history, split.start - DAY) :], *split.test]
    believed = WAYS[way](events, model, scored)
    truth = Believed(minutes_of(labelled.out), minutes_of(labelled.in_bed))
    if show:
        for state, ours, theirs in zip(Believed._fields, believed, truth, strict=True):
            _show(f"wrongly {state}", (ours - theirs) & scored)
            _show(f"missed {state}", (theirs - ours) & scored)
    return agreement(believed.out, truth.out, scored), agreement(believed.in_bed, truth.in_bed, scored)


def _show(what: str, minutes: Minutes) -> None:
    for _, run in groupby(enumerate(sorted(minutes)), lambda pair: pair[1] - pair[0]):
        first, *rest = (minute for _, minute in run)
        if len(rest) >= 20:
            print(f"{datetime.fromtimestamp(first * MINUTE, UTC):%Y-%m-%d %H:%M} {what} for {len(rest) + 1} min")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds casas-flat and kasteren")
    parser.add_argument("--homes", nargs="+", choices=LABELLED, default=LABELLED)
    parser.add_argument("--show", action="store_true", help="list the mistakes that last over 20 minutes")
    options = parser.parse_args()
    print("The share of minutes that are right. In brackets: the share labelled so, and how much of that is found.\n")
    row("Home", "Floorplan", "Belief", "In or out", "In bed or not")
    row(*["---"] * 5)
    for name in options.homes:
        for stated in (False, True) if name.startswith("kasteren") else (False,):
            labelled = load_labelled(options.data, name, stated=stated)
            for way in WAYS:
                cells = [
                    f"{one.right:.1%} ({one.labelled:.0%}, {one.found:.0%})"
                    for one in try_home(labelled, way, show=options.show)
                ]
                row(name, "kinds and rooms" if stated else "none", way, *cells)


if __name__ == "__main__":
    main()
