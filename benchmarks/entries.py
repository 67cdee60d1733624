"""The scenarios of Dahmen et al. (2017), section 5.3, acted out in real homes. `benchmarks.security` prints them."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from hallwatch.detectors.base import Finding
from hallwatch.detectors.entry_watch import ENTRY_SECONDS, Entries, EntryWatch
from hallwatch.detectors.history import History
from hallwatch.detectors.runner import DetectorRunner
from hallwatch.evaluation.home import Actor, Home
from hallwatch.evaluation.split import between
from hallwatch.events import ON, Event, Span
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import Layout
from hallwatch.home.state import HomeState
from hallwatch.simulation.sensors import pulses, readings
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import TrajectorySettings
from hallwatch.units import HOUR, WEEK

BLOCKS = 5
BACK_DOOR = "back-door"
Script = Callable[[Actor], None]


def search(opened: float) -> Script:
    """Hurry through every room, opening this share of the cupboards."""

    def act(actor: Actor) -> None:
        home, rng = actor.home, actor.random
        rooms = sorted({home.room[name] for name in home.indoors})
        for room in rng.sample(rooms, len(rooms)):
            corners = [name for name in home.indoors if home.room[name] == room]
            for corner in rng.sample(corners, len(corners)):
                if corner in home.watching or rng.random() < opened:
                    actor.walk(corner)
                    actor.linger(rng.uniform(1, 8), every=4)

    return act


def groceries(actor: Actor) -> None:
    """Go to the kitchen and put things in three to six of its cupboards, chosen at random."""
    home, rng = actor.home, actor.random
    in_kitchen = [name for name in home.indoors if home.plan.rooms[home.room[name]].kind == "kitchen"]
    cupboards = [name for name in in_kitchen if name not in home.watching]
    for cupboard in rng.sample(cupboards, min(len(cupboards), rng.randint(3, 6))):
        actor.walk(cupboard)
        actor.linger(rng.uniform(10, 40), every=6)


def walk_in(actor: Actor) -> None:
    actor.walk(actor.random.choice(actor.home.watching))
    actor.linger(120, every=20)


SCRIPTS = {
    "Planted: groceries": groceries,
    "Planted: search, every cupboard": search(1.0),
    "Planted: search, half of the cupboards": search(0.5),
}


def learn_entries(events: Sequence[Event], plan: Floorplan, excluded: Sequence[Span] = ()) -> Entries:
    """With about the share of one false alert a week that entry watch has among the default detectors."""
    history = History(events, plan, learn_trajectories([], plan, TrajectorySettings())[1], excluded)
    history.samples = history.rehearse([(EntryWatch, Entries())])
    return EntryWatch.learn(history, EntryWatch.share)


def findings(events: Sequence[Event], plan: Floorplan, learned: Entries) -> list[tuple[float, Finding]]:
    """The first finding of each entry, and when it came."""
    layout, scene = Layout(plan), HomeState()
    runner, first = DetectorRunner(layout, scene, [EntryWatch(layout, scene, learned)]), {}
    runner.belief.start(events[0].time)
    for time, sensor, state, _ in events:
        runner.read(time, sensor, state)
        while runner.found:
            _, finding = runner.found.pop()
            first.setdefault(finding.since, (time, finding))
    return list(first.values())


def delay(events: Sequence[Event], home: Home, learned: Entries, entry: Event, script: Script) -> float | None:
    """Seconds from opening the door to an alert, if somebody came in as `entry` and followed the script."""
    rng = Random(entry.time)
    actor = Actor(home, rng, entry.time, entry.sensor, hurried=script not in (groceries, walk_in))
    script(actor)
    acted = sorted(
        e for p in pulses(actor.until(entry.time + ENTRY_SECONDS), home.devices, [], rng) for e in readings(p)
    )
    found = findings([*between(events, entry.time - 24 * HOUR, entry.time), entry, *acted], home.plan, learned)
    return next((time - entry.time for time, _ in found if time >= entry.time), None)


class CrossValidation(NamedTuple):
    entries: int
    false_entries: int
    false_elsewhere: int
    delays: dict[str, list[float]]


def cross_validate_entries(events: Sequence[Event], plan: Floorplan) -> CrossValidation:
    """Each fifth of the time is judged by what the other four teach. Every script is acted at every labelled entry."""
    home, door = Home(events, plan), plan.outer_doors[0]
    before = [Event(0.0, "", ""), *events]
    starts = [b.time for a, b in pairwise(before) if b.activity == "Enter_Home" != a.activity]
    first, length = events[0].time, (events[-1].time + 1 - events[0].time) / BLOCKS
    false_entries, false_elsewhere, delays = 0, 0, {name: [] for name in SCRIPTS}
    for start, end in pairwise(first + block * length for block in range(BLOCKS + 1)):
        learned = learn_entries(events, plan, [(start, end)])
        entries = [time for time in starts if start <= time < end]
        raised = [time for time, _ in findings(events, plan, learned) if start <= time < end]
        false_entries += sum(any(0 <= time - entry <= ENTRY_SECONDS for time in raised) for entry in entries)
        false_elsewhere += sum(not any(0 <= time - entry <= ENTRY_SECONDS for entry in entries) for time in raised)
        for name, script in SCRIPTS.items():
            tried = (delay(events, home, learned, Event(time, door, ON), script) for time in entries)
            delays[name] += [seconds for seconds in tried if seconds is not None]
    return CrossValidation(len(starts), false_entries, false_elsewhere, delays)


class DoorTrial(NamedTuple):
    entries: int
    by_back_door: int
    planted: int
    doors_caught: int
    searches_caught: int
    false: int
    weeks: float


def try_back_door(events: Sequence[Event]) -> DoorTrial:
    """Learn from the first 70%. In the rest, somebody comes in halfway through each silence of 1 to 18 hours.

    They come in by the back door and sit down; or, in a second run, by the front door, and search.
    """
    cut = int(0.7 * len(events))
    plan = infer_floorplan(events[:cut])
    learned, home, test = learn_entries(events[:cut], plan), Home(events, plan), events[cut:]
    moments = [(a.time + b.time) / 2 for a, b in pairwise(test) if HOUR <= b.time - a.time <= 18 * HOUR]
    doors, searches = (
        sum(delay(events, home, learned, Event(time, door, ON), script) is not None for time in moments)
        for door, script in ((BACK_DOOR, walk_in), ("front-door", search(1.0)))
    )
    false, weeks = len(findings(test, plan, learned)), (test[-1].time - test[0].time) / WEEK
    entries = sum(learned.doors.values())
    return DoorTrial(entries, learned.doors.get(BACK_DOOR, 0), len(moments), doors, searches, false, weeks)
