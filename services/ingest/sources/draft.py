"""A first floorplan from a survey. What a floorplan states is never relearned, so it states only what is sure."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

import yaml

from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.naming import OUTDOOR_WORDS, read_name
from hallwatch.floorplan.sources import Preset, Source
from hallwatch.logs.recorder import CONTACT_CLASSES
from services.ingest.sources.survey import Found

MAX_NAME = 120
_OUTSIDERS = OUTDOOR_WORDS | {"doorbell", "camera", "cam", "car", "phone", "iphone"}
"""These see passers-by, or follow a phone. Taken for the resident, they would hide a collapse."""
_RADAR = re.compile(r"mm ?wave|radar|presence|microwave", re.IGNORECASE)
_INFRARED = re.compile(r"motion|\bpir\b", re.IGNORECASE)

HEADER = """\
# Drafted by `hallwatch init`. It may hold a password, so keep it to yourself.
# What this file says is kept as it is. Whatever it leaves out is learned, afresh each night.
"""
FOOTER = """\
# Who is told. Until this is filled in, alerts show only on the page.
# notify:
#   contacts:
#     - name: Me
#       url: ntfys://ntfy.sh/a-long-name-that-nobody-can-guess

# Hard limits, which hold whatever has been learned.
# rooms:
#   bathroom: {max_stay_minutes: 60}
# pets: true
"""


class Entry(NamedTuple):
    name: str
    found: Found
    kind: SensorKind | None = None
    room: str | None = None
    outer: bool | None = False
    """None for a door that may or may not lead outside."""
    doubt: str = ""
    """Why it is left out, if it is."""


def interpret(everything: Sequence[Found]) -> list[Entry]:
    """Those that may sense a person. Smoke alarms, leak sensors and the like are dropped."""
    entries: dict[str, Entry] = {}
    for found in everything:
        names = found.entity, found.name, f"{found.base or found.preset}/{found.name}"
        name = next((n for n in names if n and n not in entries and len(n) <= MAX_NAME and n.isprintable()), None)
        if name and (entry := _entry(name, found)):
            entries[name] = entry
    return sorted(entries.values(), key=lambda entry: entry.name.casefold())


def _entry(name: str, found: Found) -> Entry | None:
    hints = read_name(found.name)
    senses = found.senses or hints.kind or ""
    if not senses:
        return Entry(name, found, doubt="nothing says what it senses")
    if senses in CONTACT_CLASSES or senses == "contact":
        if not shows(hints.kind, Evidence.HAND):
            hints = read_name(" ".join([*re.findall(r"[^\W_]+", found.name), "contact"]))
        if senses == "window":
            return Entry(name, found, "contact", read_name(f"{found.name} window").room)
        kind: SensorKind = "door" if hints.kind == "door" else "contact"
        return Entry(name, found, kind, hints.room, hints.outer if shows(hints.kind, Evidence.PERSON) else None)
    if senses not in ("motion", "occupancy", "presence"):
        return None
    if _OUTSIDERS.intersection(re.findall(r"[a-z]+", found.name.lower())):
        return Entry(name, found, doubt="it may see people who are not in the home")
    return Entry(name, found, _watcher(name, found, senses), None if hints.outer else hints.room)


def _watcher(name: str, found: Found, senses: str) -> SensorKind | None:
    """Both infrared sensors and radars report `occupancy`. How long one stays on will tell which it is."""
    if "presence" in (senses, read_name(found.name).kind):
        return "presence"
    if senses == "motion" or _INFRARED.search(found.description):
        return "motion"
    if _RADAR.search(found.description):
        return "presence"
    return None if read_name(name).kind in (None, "motion") and not _INFRARED.search(found.name) else "motion"


def outer_doors(entries: Sequence[Entry]) -> list[str]:
    return [entry.name for entry in entries if entry.outer]


def write_draft(entries: Sequence[Entry], broker: Source, timezone: str | None) -> str:
    kept = [entry for entry in entries if not entry.doubt]
    lines = [HEADER, "version: 1", "# name: Mum's flat  # What notifications call the home."]
    lines.append(
        f"timezone: {_inline(timezone)}" if timezone else "# timezone: Europe/London  # Else nights are UTC's."
    )
    lines += ["", "sensors:"]
    for entry in kept:
        facts = {key: value for key, value in (("kind", entry.kind), ("room", entry.room)) if value}
        lines.append(f"  {_inline(entry.name)}: {_inline(facts)}")
    if len(kept) < len(entries):
        lines.append("  # Left out. To use one, take away its # here, and under `sources` if it is there too.")
    lines += (f"  # {_inline(entry.name)}: {{}}  # {entry.doubt.capitalize()}." for entry in entries if entry.doubt)
    doors = f"outer_doors: {_inline(outer_doors(kept))}"
    is_complete = outer_doors(kept) and all(entry.outer is not None for entry in kept)
    lines += ["", doors if is_complete else f"# {doors}  # List every door to outside, or leave them to be learned."]
    return "\n".join([*lines, "", "sources:", *_sources(entries, broker), "", FOOTER])


def _sources(entries: Sequence[Entry], broker: Source) -> Iterator[str]:
    groups: defaultdict[tuple[Preset, str | None], list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.found.preset, entry.found.base].append(entry)
    for (preset, base), members in groups.items():
        yield f"  - broker: {_inline(broker.broker)}"
        settings = broker.model_dump(exclude_defaults=True, exclude={"broker"}) | {"preset": preset, "base": base}
        yield from (f"    {key}: {_inline(value)}" for key, value in settings.items() if value)
        if listed := [entry for entry in members if len(groups) > 1 or entry.name != entry.found.name]:
            yield "    sensors:  # Our name for each, and its name there."
            yield from (f"    {'  # ' if e.doubt else '  '}{_inline(e.name)}: {_inline(e.found.name)}" for e in listed)


def _inline(value: object) -> str:
    """As YAML on one line."""
    style = None if str(value).isprintable() else '"'
    return yaml.safe_dump([value], default_flow_style=True, default_style=style, allow_unicode=True, width=inf)[1:-2]
