"""How often a change in health that is planted in a real home is told within three days, and how often one is told
that was not planted.

python -m benchmarks.health_changes --data FOLDER [--homes held-out]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.real_homes import find_homes, load_home
from benchmarks.trial import row
from hallwatch.events import Event, within
from hallwatch.home.layout import Layout
from hallwatch.routines.health import MIN_USUAL_DAYS, QUIET_DAYS, RECENT_DAYS, Kind
from hallwatch.routines.learning import days_of, layout_of
from hallwatch.routines.observation import Observation, observe
from hallwatch.routines.summary import DailySummary, sum_up, with_changes
from hallwatch.units import MINUTE

FIRST_DAY = MIN_USUAL_DAYS + RECENT_DAYS + 1
"""Nothing can be told sooner, so false notices are counted, and changes planted, from here."""

TRIP_SECONDS = (2 * MINUTE, 8 * MINUTE)
"""What is copied of a trip, before and after its first bathroom trigger."""

BLOCK_SECONDS = 10 * MINUTE
DAYS_A_MONTH = 30

Planter = Callable[[Observation, Random], tuple[list[Event], list[Event]]]
"""Gives the readings to add to a day, and those to take away."""


def more_trips(count: Callable[[int], int]) -> Planter:
    """Copies of the night's own trips, each in the middle of what is then its longest quiet."""

    def plant(seen: Observation, _: Random) -> tuple[list[Event], list[Event]]:
        added: list[Event] = []
        if (night := seen.night) and night.trips:
            for number in range(count(len(night.trips))):
                trip, layout = night.trips[number % len(night.trips)], seen.past.layout
                busy = [event.time for event in added] + [
                    time
                    for time, name in seen.past.signs_in(night.start, night.end)
                    if layout.kind_at(name) != "bedroom"
                ]
                shift = sum(max(pairwise(sorted([*night[:2], *busy])), key=lambda gap: gap[1] - gap[0])) / 2 - trip
                copied = seen.during(trip - TRIP_SECONDS[0], trip + TRIP_SECONDS[1])
                added += [event._replace(time=event.time + shift) for event in copied]
        return added, []

    return plant


def halved_activity(seen: Observation, draw: Random) -> tuple[list[Event], list[Event]]:
    """Each ten minutes between getting up and going to bed is emptied with a chance of a half, but for outer doors."""
    awake, doors = seen.during(*seen.awake), seen.past.layout.outer_doors
    kept = {event.time // BLOCK_SECONDS for event in awake if event.sensor in doors}
    blocks = sorted({event.time // BLOCK_SECONDS for event in awake} - kept)
    emptied = set(draw.sample(blocks, min(len(blocks), (len(blocks) + len(kept)) // 2)))
    return [], [event for event in awake if event.time // BLOCK_SECONDS in emptied]


PLANTED: dict[str, tuple[Planter, Kind]] = {
    "doubled night trips": (more_trips(lambda trips: trips), "more_toilet_trips"),
    "eight extra trips": (more_trips(lambda _: 8), "more_toilet_trips"),
    "halved activity": (halved_activity, "less_active"),
}


class Trial(NamedTuple):
    """A home's days by themselves: untouched, and for each planted change its first day's number and its days."""

    days: list[DailySummary]
    planted: list[tuple[str, int, list[DailySummary]]]


class Score(NamedTuple):
    months: float
    false: Counter[str]
    planted: Counter[str]
    told: Counter[str]


def plant_in(events: Sequence[Event], layout: Layout) -> Trial:
    """A change starts on every third day and lasts three. Days with nothing to double are not counted."""
    seen = [observe(day, events, layout) for day in days_of(events, layout.floorplan)[:-1]]
    trial = Trial([sum_up(day, None) for day in seen], [])
    for start in range(FIRST_DAY, len(seen) - RECENT_DAYS + 1, RECENT_DAYS):
        changed = seen[start : start + RECENT_DAYS]
        around = within(events, changed[0].day.span[0], changed[-1].day.span[1])
        for name, (plant, _) in PLANTED.items():
            edits = [plant(day, Random(f"{day.day.date}")) for day in changed]
            if sum(any(edit) for edit in edits) >= 2:
                gone = {event for _, removed in edits for event in removed}
                log = sorted(
                    [event for event in around if event not in gone] + [e for added, _ in edits for e in added]
                )
                trial.planted.append((name, start, [sum_up(observe(day.day, log, layout), None) for day in changed]))
    return trial


def _in_turn(days: Sequence[DailySummary], earlier: Sequence[DailySummary]) -> list[DailySummary]:
    done = list(earlier)
    for day in days:
        done.append(with_changes(day, done))
    return done[len(earlier) :]


def score(trials: Sequence[Trial]) -> Score:
    """A change is not planted in the week after the untouched days raised the same notice, which would hide it."""
    total = Score(
        sum(max(0, len(trial.days) - FIRST_DAY) for trial in trials) / DAYS_A_MONTH, *(Counter() for _ in range(3))
    )
    for trial in trials:
        days = _in_turn(trial.days, [])
        total.false.update(change.kind for day in days[FIRST_DAY:] for change in day.changes)
        for name, start, changed in trial.planted:
            kind = PLANTED[name][1]
            if not any(it.kind == kind for day in days[start - QUIET_DAYS : start] for it in day.changes):
                total.planted[name] += 1
                total.told[name] += any(
                    it.kind == kind for day in _in_turn(changed, days[:start]) for it in day.changes
                )
    return total


def trials_of(data: Path, homes: Sequence[str]) -> Iterator[Trial]:
    for path in find_homes(data, homes).values():
        if real := load_home(path):
            yield plant_in([*real.split.history, *real.split.test], layout_of(real.split.history, real.home.plan))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real homes' logs")
    parser.add_argument("--homes", nargs="+", default=["held-out"])
    options = parser.parse_args()
    found = score(list(trials_of(options.data, options.homes)))
    row("Planted", "Cases", "Told within three days")
    row(*["---"] * 3)
    for name in PLANTED:
        row(name, str(found.planted[name]), f"{found.told[name] / max(1, found.planted[name]):.0%}")
    print(f"\nFalse notices a month: {found.false.total() / found.months:.2f}, in {found.months:.1f} months")
    print(", ".join(f"{kind} {count}" for kind, count in found.false.most_common()))


if __name__ == "__main__":
    main()
