"""What kind of sensor something on a broker is: by what it senses, then by its name and its maker's description."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.naming import DEVICE_CLASSES, OUTDOOR_WORDS, read_name
from services.ingest.sources.survey import Found

_SENSES: dict[str, SensorKind] = {
    **DEVICE_CLASSES,
    "contact": "contact", "presence_state": "presence", "motion_state": "motion", "human_motion_state": "motion",
    "sos": "sos", "water_leak": "leak", "fall_down_status": "fall", "fall_status": "fall",
}  # fmt: skip
_FLOWS = ("power", "flow", "volume_flow_rate")

_OUTSIDE = re.compile(rf"\b({'|'.join(sorted(OUTDOOR_WORDS))}|patio|terrace|balcony|doorbell|camera|cam)\b")
_TRAVELS = re.compile(r"\b(car|vehicle|van|trunk|tailgate|phone|iphone|fob|keyfob|arrival|beacon|tracker)\b")
_HEATS = re.compile(r"\b(radiator|thermostat|thermostatic|trv|heater|heating)\b")
_RADAR = re.compile(r"mm ?wave|radar|presence|microwave", re.IGNORECASE)
_INFRARED = re.compile(r"motion|\bpir\b", re.IGNORECASE)
_EMERGENCY = re.compile(r"\b(sos|panic|emergency)\b", re.IGNORECASE)


class Identity(NamedTuple):
    """A `kind` of None, with no doubt, is a sensor of movement or presence: how long it stays on will tell which."""

    kind: SensorKind | None = None
    room: str | None = None
    outer: bool | None = False
    doubt: str = ""


def identify(found: Found, parts: Sequence[Found]) -> Identity:
    """`parts` are all that its device reports."""
    if found.doubt:
        return Identity(doubt=found.doubt)
    hints, fields = read_name(found.name), {part.senses for part in parts}
    room = None if hints.outer else hints.room
    if found.domain == "event" or found.name.endswith("_action"):
        return _button(found, hints.kind, fields)
    if found.senses == "temperature" or (not found.senses and hints.kind == "temperature"):
        return _thermometer(found, room, fields)
    if found.senses in _FLOWS or (not found.senses and shows(hints.kind, Evidence.METER)):
        meter = hints.meter or (None if found.senses == "power" else "water")
        return Identity(meter, room) if meter else Identity(doubt="no name says that only a hand turns it on")
    sensed = _sensed(found, fields) or (hints.kind if found.senses in ("", "safety", "vibration", "moving") else None)
    if sensed is None or not shows(sensed, Evidence.PERSON | Evidence.ALARM | Evidence.ANSWER):
        known = found.senses or hints.kind
        return Identity(doubt="it senses nothing that Hallwatch uses" if known else "nothing says what it senses")
    if found.domain == "sensor" and found.preset != "zigbee2mqtt" and not shows(hints.kind, Evidence.PRESENCE):
        return Identity("fall", room) if sensed == "fall" else Identity(doubt="it gives a level, not a state")
    if sensed in ("contact", "leak") and hints.kind in ("bed", "chair", "flush", "tap"):  # Wired to a mat or a float.
        return Identity(hints.kind, room)
    return Identity(sensed, room) if not shows(sensed, Evidence.PERSON) else _of_people(found, sensed)


def _sensed(found: Found, fields: set[str]) -> SensorKind | None:
    if found.senses == "status":
        return "fall" if "falling" in found.values else None
    if found.senses == "presence_state" and fields & {"presence", "occupancy"}:
        return None
    return "presence" if re.fullmatch(r"(occupancy|presence)_\d+", found.senses) else _SENSES.get(found.senses)


def _button(found: Found, named: SensorKind | None, fields: set[str]) -> Identity:
    is_alone = found.preset != "zigbee2mqtt" or fields <= {"action", "sos", "temperature"}
    if is_alone and named == "ok_button":
        return Identity(named)
    if "emergency" in found.values or (is_alone and (named == "sos" or _EMERGENCY.search(found.description))):
        return Identity("sos")
    return Identity(doubt="nothing says what this button is for; its kind can be `sos` or `ok_button`")


def _thermometer(found: Found, room: str | None, fields: set[str]) -> Identity:
    """One inside a plug, on a door or on a wet floor doesn't feel the room's air."""
    is_air = read_name(f"{found.name} temperature").kind == "temperature" and not _OUTSIDE.search(_words(found))
    if is_air and not fields & {"power", "contact", "water_leak", "flow"} and not _HEATS.search(_words(found)):
        return Identity("temperature", room)
    return Identity("temperature", doubt="it does not measure the air of a room")


def _of_people(found: Found, sensed: SensorKind) -> Identity:
    """Taken for the resident, what sees passers-by or follows a phone would hide a collapse."""
    hints, words = read_name(found.name), _words(found)
    if _TRAVELS.search(words):
        return Identity(doubt="it travels, or follows something that does")
    if shows(sensed, Evidence.HAND):
        if found.senses == "window":
            return Identity("contact", read_name(f"{found.name} window").room)
        if hints.kind not in ("door", "contact"):
            hints = read_name(" ".join([*re.findall(r"[^\W_]+", found.name), "contact"]))
        outer = hints.outer if shows(hints.kind, Evidence.PERSON) else None
        return Identity("door" if hints.kind == "door" else "contact", hints.room, outer)
    if _OUTSIDE.search(words):
        return Identity(doubt="it may see people who are not in the home")
    if _HEATS.search(words):
        return Identity(doubt="a heater's occupancy is a setting")
    return Identity(_watcher(found, sensed, hints.kind), None if hints.outer else hints.room)


def _watcher(found: Found, sensed: SensorKind, named: SensorKind | None) -> SensorKind | None:
    """Both infrared sensors and radars report `occupancy`."""
    if found.senses.endswith("motion_state") or (named == "motion" and "target" in found.name):
        return "motion"
    if named and shows(named, Evidence.PRESENCE):
        return named
    if found.senses != "occupancy":
        return sensed
    if _INFRARED.search(found.description):
        return "motion"
    if _RADAR.search(found.description):
        return "presence"
    return None if named in (None, "motion") and not _INFRARED.search(found.name) else "motion"


def _words(found: Found) -> str:
    """An indoor model may be described as fit for outdoors too."""
    description = "" if "indoor" in found.description.lower() else found.description
    return " ".join(re.findall(r"[a-z]+", f"{found.name} {description}".lower()))
