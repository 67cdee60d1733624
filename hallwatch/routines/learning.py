"""From a log to a home's routines: cut days into episodes, find regular times, mine the steps, cluster by timing."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from statistics import median, quantiles

from hallwatch.days import Day, clock_text, oclock
from hallwatch.events import NO_LABELS, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.habits import learn_habits
from hallwatch.home.layout import Habits, Layout, activations_in, rooms_of
from hallwatch.routines.mining import Bounds, mine_patterns
from hallwatch.routines.model import Form, Place, Routine, RoutineModel
from hallwatch.routines.observation import observe, step_words, steps_taken
from hallwatch.routines.preprocessing import flatten, moments, noise_levels, sensor_confidences
from hallwatch.routines.recognition import most_typical, similarity
from hallwatch.routines.timetable import MIN_DAYS, REACH, WAKING_HOURS, Slot, find_slots
from hallwatch.routines.timing import cluster_by_timing, timings
from hallwatch.units import MINUTE
from hallwatch.wording import duration

MIN_SUPPORT = 0.5
"""θ, as in the paper: a routine's steps are expected in half of its occurrences."""

BOUNDS = Bounds(length=12, patterns=500, work=2_000_000)
"""Far above what a room's first triggers give, and still only hundredths of a second for a routine."""

ODD_SHARE = 0.05
"""The share of a routine's own occurrences that may count as done differently."""

PARTS_OF_DAY = {7: "early morning", 11: "morning", 14: "midday", 17: "afternoon", 21: "evening", 48: "late evening"}
"""By the hour before which each ends."""

MIN_LABEL_SHARE = 0.5
"""A label names a routine if it covers more than this share of its occurrences."""


def learn_routines(events: Sequence[Event], floorplan: Floorplan, habits: Habits | None = None) -> RoutineModel | None:
    """From events in time order. None if somebody was at home on fewer than `MIN_DAYS` days."""
    layout = Layout(floorplan, habits) if habits else layout_of(events, floorplan)
    days = (observe(day, events, layout) for day in days_of(events, floorplan))
    observed = [day for day in days if day.saw(Place("outing"), *WAKING_HOURS)]
    if len(observed) < MIN_DAYS:
        return None
    sensors = RoutineModel(confidences=sensor_confidences(events, floorplan), noise=noise_levels(events))
    slots = _distinct(find_slots(observed), floorplan)
    learned = [_routine(*named, floorplan, sensors) for named in zip(slots, _names(slots), strict=True)]
    return RoutineModel(
        days=len(observed),
        routines=tuple(routine for routine, _ in learned),
        confidences=sensors.confidences,
        noise=sensors.noise,
        notices=tuple(notice for _, notice in learned if notice),
    )


def layout_of(events: Sequence[Event], floorplan: Floorplan) -> Layout:
    """For a log that no model was trained on."""
    activations = activations_in(events, floorplan)
    return Layout(floorplan, learn_habits([events], [activations], Layout(floorplan)) if activations else None)


def days_of(events: Sequence[Event], floorplan: Floorplan) -> list[Day]:
    """The dates that have events. A stray date from a reset clock costs one day, not the years between."""
    zone, dates, covered = floorplan.zone, [], float("-inf")
    for event in events:
        if event.time >= covered:
            dates.append(datetime.fromtimestamp(event.time, zone).date())
            covered = Day(dates[-1] + timedelta(days=1), zone).instant(0)
    return [Day(date, zone) for date in dates]


def _distinct(slots: Sequence[Slot], floorplan: Floorplan) -> list[Slot]:
    """Of those that the labels call one thing, at one time and in one room, only the most regular."""
    room_of = rooms_of(floorplan)
    kept: list[tuple[Slot, str, str]] = []
    for slot in sorted(slots, key=lambda slot: -slot.regularity):
        label, room = label_of(slot), room_of[slot.place.name] if slot.place.kind == "use" else slot.place.name
        if not label or not any(same == [label, room] and abs(o.usual - slot.usual) <= REACH for o, *same in kept):
            kept.append((slot, label, room))
    return sorted((slot for slot, *_ in kept), key=lambda slot: (slot.usual, slot.place))


def _names(slots: Sequence[Slot]) -> list[str]:
    """Each differs from the others."""
    names = _told_apart([name_of(slot) for slot in slots], [clock_text(slot.usual) for slot in slots])
    return _told_apart(names, [" ".join(slot.place) for slot in slots])


def _told_apart(names: Sequence[str], details: Sequence[str]) -> list[str]:
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({detail})" for name, detail in zip(names, details, strict=True)]


def _routine(slot: Slot, name: str, floorplan: Floorplan, sensors: RoutineModel) -> tuple[Routine, str]:
    """The routine, and a notice if mining hit a bound."""
    taken = [steps_taken(day, episode, slot.place, floorplan, sensors.noise) for day, episode in slot.occurrences]
    database = [moments(found, sensors.confidences) for found in taken]
    mined = mine_patterns(database, MIN_SUPPORT, BOUNDS)
    items = [flatten(moment.items for moment in sequence) for sequence in database]
    steps = most_typical([flatten(pattern) for pattern, _ in mined.patterns], items)
    likeness = sorted(similarity(steps, found) for found in items)

    episodes = [episode for _, episode in slot.occurrences]
    timed = timings(steps, [((e.start, e.end), found) for e, found in zip(episodes, taken, strict=True)])
    forms = [_form([episodes[index].minutes for index in cluster]) for cluster in cluster_by_timing(timed)]
    earliest, latest = usual_range(slot)
    routine = Routine(
        name=name,
        description=describe(slot, forms, steps, floorplan),
        usual_time=clock_text(slot.usual),
        usual_minutes=round(median(episode.minutes for episode in episodes), 1),
        kind=slot.place.kind,
        place=slot.place.name,
        days=slot.days,
        days_done=len(episodes),
        days_seen=len(slot.seen),
        window=(earliest - REACH, latest + REACH) if slot.place.kind == "night" else slot.window,
        forms=tuple(forms),
        steps=tuple(steps),
        least_similarity=likeness[int(ODD_SHARE * len(likeness))],
    )
    bounds = " and ".join(sorted(mined.bounds_hit))
    return routine, bounds and f"{name}: mining hit its bound on {bounds}, so the usual order may be incomplete"


def _form(minutes: Sequence[float]) -> Form:
    return Form(
        occurrences=len(minutes),
        usual_minutes=round(median(minutes), 1),
        shortest_minutes=round(min(minutes), 1),
        longest_minutes=round(max(minutes), 1),
    )


def label_of(slot: Slot) -> str:
    """What the log's labels call it, or nothing."""
    if slot.place.kind in ("night", "outing"):
        return ""
    shares: Counter[str] = Counter()
    for day, episode in slot.occurrences:
        labels = Counter(event.activity for event in day.during(episode.start, episode.end))
        shares.update({label: 1 for label, count in labels.items() if 2 * count > labels.total()})
    for label, count in shares.most_common(1):
        words = label.replace("_", " ").strip().lower()
        if count > MIN_LABEL_SHARE * len(slot.occurrences) and words not in NO_LABELS:
            return words
    return ""


def name_of(slot: Slot) -> str:
    """Such as `Morning kitchen visit`, or with labels `Morning meal preparation`."""
    if slot.place.kind == "night":
        return "Night in bed"
    part = next(part for hour, part in PARTS_OF_DAY.items() if slot.usual < oclock(hour))
    plain = {"stay": f"{slot.place.name} visit", "use": f"use of {slot.place.name}", "outing": "outing"}
    return f"{part.capitalize()} {label_of(slot) or plain[slot.place.kind]}"


def usual_range(slot: Slot) -> tuple[float, float]:
    """Eight starts in ten lie between these times of day."""
    deciles = quantiles([episode.minute for _, episode in slot.occurrences], n=10, method="inclusive")
    return deciles[0], deciles[-1]


def describe(slot: Slot, forms: Sequence[Form], steps: Sequence[str], floorplan: Floorplan) -> str:
    kind, place = slot.place
    room = floorplan.rooms.get(place)
    doing = {
        "stay": f"In the {place}" if room and room.kind not in (None, "other") else f"At {place}",
        "use": f"Opens {place}",
        "outing": "Goes out",
        "night": "Goes to bed",
    }[kind]
    earliest, latest = map(clock_text, usual_range(slot))
    text = f"{doing} at about {clock_text(slot.usual)} (mostly {earliest} to {latest})"
    if kind == "night":
        text += f" and gets up at about {clock_text(median(day.day.minutes(e.end) for day, e in slot.occurrences))}"
    elif kind != "use":
        text += ", for " + _lengths(forms)
    unit = "nights" if kind == "night" else {"daily": "days", "weekends": "weekend days"}.get(slot.days, slot.days)
    text += f". Seen on {len(slot.occurrences)} of {len(slot.seen)} {unit}."
    return f"{text} Usual order: {', '.join(step_words(steps))}." if len(steps) > 1 else text


def _lengths(forms: Sequence[Form]) -> str:
    lengths = [duration(form.usual_minutes * MINUTE) for form in forms]
    counted = (f"{length} ({form.occurrences} times)" for length, form in zip(lengths, forms, strict=True))
    return lengths[0] if len(forms) == 1 else "either " + " or ".join(counted)
