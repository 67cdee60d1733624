"""Names and descriptions of routines, in a carer's words."""

from collections import Counter
from collections.abc import Sequence
from statistics import median, quantiles

from hallwatch.days import HOUR, clock_text, length_text
from hallwatch.floorplan.schema import Floorplan
from hallwatch.routines.model import Form
from hallwatch.routines.steps import step_words
from hallwatch.routines.timetable import Slot

PARTS_OF_DAY = {7: "early morning", 11: "morning", 14: "midday", 17: "afternoon", 21: "evening", 48: "late evening"}
"""By the hour before which each ends."""

MIN_LABEL_SHARE = 0.5
"""A label names a routine if it covers more than this share of its occurrences."""

NO_LABELS = frozenset({"", "other", "other activity"})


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
    part = next(part for hour, part in PARTS_OF_DAY.items() if slot.usual < hour * HOUR)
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
    if len(forms) == 1:
        return length_text(forms[0].usual_minutes)
    return "either " + " or ".join(f"{length_text(form.usual_minutes)} ({form.occurrences} times)" for form in forms)
