"""A first floorplan from a survey. What a floorplan states is never relearned, so it states only what is sure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import inf
from typing import NamedTuple

import yaml

from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.naming import DEVICE_CLASSES
from hallwatch.floorplan.readings import METERS
from hallwatch.floorplan.sources import Preset, Source
from services.ingest.sources.identifying import Identity, identify
from services.ingest.sources.presets import ZIGBEE_FIELDS
from services.ingest.sources.survey import Found

MAX_NAME = 120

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
    device: str | None = None

    def facts(self) -> dict[str, object]:
        is_kilowatts = self.found.unit == "kW" and self.kind in METERS
        on_above = METERS[self.kind].on_above / 1000 if self.kind and is_kilowatts else None
        facts = {"kind": self.kind, "room": self.room, "device": self.device, "on_above": on_above}
        return {key: value for key, value in facts.items() if value}

    def feed(self) -> dict[str, str]:
        """What the preset can't work out alone."""
        found, feed = self.found, {}
        if found.preset == "zigbee2mqtt" and found.senses not in ("", ZIGBEE_FIELDS[self.kind or "motion"][0]):
            feed["path"] = found.senses
        if self.kind == "sos" and "emergency" in found.values and "disarm" in found.values:
            feed["on_value"] = "emergency"
        if shows(self.kind, Evidence.IN_BED | Evidence.SEATED) and DEVICE_CLASSES.get(found.senses) == "contact":
            feed["on_value"] = "off"  # Weight closes a mat's circuit.
        return {"name": found.name, **feed} if feed else {}


def interpret(everything: Sequence[Found]) -> list[Entry]:
    """A sensor for each thing of use that a device reports, and an entry with a doubt for each device with none."""
    entries: dict[str, Entry] = {}
    for _, group in groupby(everything, lambda found: (*found[:3], found.preset == "zigbee2mqtt" or found.domain)):
        parts = list(group)
        judged = sorted(((found, identify(found, parts)) for found in parts), key=_importance)
        used = [(found, identity) for found, identity in judged if not identity.doubt]
        watchers = sum(shows(identity.kind, Evidence.SIGHTING) for _, identity in used)
        for number, (found, identity) in enumerate(used or judged[:1]):
            own = f"{found.name} {found.senses.replace('_', ' ')}" if number else found.name
            names = found.entity, own, f"{found.base or found.preset}/{own}"
            name = next((n for n in names if n and n not in entries and len(n) <= MAX_NAME and n.isprintable()), None)
            device = found.name[:MAX_NAME] if watchers > 1 and shows(identity.kind, Evidence.SIGHTING) else None
            if name:
                entries[name] = Entry(name, found, *identity, device=device)
    listed = (entry for entry in entries.values() if entry.found.senses != "battery")
    return sorted(listed, key=lambda entry: entry.name.casefold())


def _importance(judged: tuple[Found, Identity]) -> tuple[bool, bool]:
    """The first of a device's sensors goes by the device's own name."""
    found, identity = judged
    return found.senses in ("temperature", "action", "status"), not shows(identity.kind, Evidence.PRESENCE)


def outer_doors(entries: Sequence[Entry]) -> list[str]:
    return [entry.name for entry in entries if entry.outer]


def write_draft(entries: Sequence[Entry], broker: Source, timezone: str | None) -> str:
    kept = [entry for entry in entries if not entry.doubt]
    lines = [HEADER, "version: 1", "# name: Mum's flat  # What notifications call the home."]
    lines.append(
        f"timezone: {_inline(timezone)}" if timezone else "# timezone: Europe/London  # Else nights are UTC's."
    )
    lines += ["", "sensors:"]
    lines += (f"  {_inline(entry.name)}: {_inline(entry.facts())}" for entry in kept)
    if len(kept) < len(entries):
        lines.append("  # Left out. To use one, take away its # here, and under `sources` if it is there too.")
    lines += (f"  # {_inline(e.name)}: {_inline(e.facts())}  # Since {e.doubt}." for e in entries if e.doubt)
    doors = f"outer_doors: {_inline(outer_doors(kept))}"
    is_complete = outer_doors(kept) and all(entry.outer is not None for entry in kept)
    lines += ["", doors if is_complete else f"# {doors}  # List every door to outside, or leave them to be learned."]
    return "\n".join([*lines, "", "sources:", *_sources(entries, broker), "", FOOTER])


def _sources(entries: Sequence[Entry], broker: Source) -> Iterator[str]:
    groups: defaultdict[tuple[Preset, str | None], list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.found.preset, entry.found.base].append(entry)
    for (preset, base), members in groups.items():
        if all(entry.doubt for entry in members):  # With no sensor listed, it would listen for all of them.
            continue
        yield f"  - broker: {_inline(broker.broker)}"
        settings = broker.model_dump(exclude_defaults=True, exclude={"broker"}) | {"preset": preset, "base": base}
        yield from (f"    {key}: {_inline(value)}" for key, value in settings.items() if value)
        if listed := [entry for entry in members if len(groups) > 1 or entry.name != entry.found.name or entry.feed()]:
            yield "    sensors:  # Our name for each, and its name there."
        for entry in listed:
            there = _inline(entry.feed() or entry.found.name)
            yield f"      {'# ' if entry.doubt else ''}{_inline(entry.name)}: {there}"


def _inline(value: object) -> str:
    """As YAML on one line."""
    style = None if str(value).isprintable() else '"'
    return yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=inf, sort_keys=False
    )[1:-2]
