"""What each kind of sensor is evidence of. Everything else asks this table, so a new kind is one new row.

>>> shows("door", Evidence.HAND), shows("door", Evidence.SIGHTING), shows("temperature", Evidence.PERSON)
(True, False, False)
"""

from enum import Flag, auto
from typing import Literal

SensorKind = Literal[
    "motion", "presence", "bed", "chair", "door", "contact", "appliance", "cooker", "tap", "flush", "water",
    "ok_button", "sos", "fall", "smoke", "carbon_monoxide", "gas", "leak", "light", "temperature", "other",
]  # fmt: skip


class Evidence(Flag):
    """What a reading tells."""

    NOTHING = 0
    MOVEMENT = auto()
    """Something moved here just now: the resident, on their feet or on the floor, or a visitor, or a pet."""
    PRESENCE = auto()
    """Somebody is here for as long as it is on, whether or not they move."""
    IN_BED = auto()
    SEATED = auto()
    USE = auto()
    """A thing was used by hand, such as a cupboard or a kettle. Only its going on says so, not its staying on."""
    PASSAGE = auto()
    """A door was opened. It is a way out if the floorplan lists it in `outer_doors`."""
    METER = auto()
    """It may report how much power or water flows, in place of on and off."""
    RUNNING = auto()
    """Something runs that does harm if it is left on."""
    BUTTON = auto()
    """It sends an action for each press, and has no state."""
    ANSWER = auto()
    """The resident says that they are all right."""
    ALARM = auto()
    """The device itself says that something is wrong. That is never a sign of life."""
    LIGHT = auto()
    TEMPERATURE = auto()

    SIGHTING = MOVEMENT | PRESENCE
    """It watches a part of a room."""
    HAND = USE | PASSAGE
    """Only a hand sets it off, so no pet does."""
    PERSON = SIGHTING | HAND
    """Its `ON` shows where somebody is."""
    SURROUNDINGS = LIGHT | TEMPERATURE


EVIDENCE: dict[SensorKind, Evidence] = {
    "motion": Evidence.MOVEMENT,
    "presence": Evidence.PRESENCE,
    "bed": Evidence.PRESENCE | Evidence.IN_BED,
    "chair": Evidence.PRESENCE | Evidence.SEATED,
    "door": Evidence.PASSAGE,
    "contact": Evidence.USE,
    "appliance": Evidence.USE | Evidence.METER,
    "cooker": Evidence.USE | Evidence.METER | Evidence.RUNNING,
    "tap": Evidence.USE | Evidence.METER | Evidence.RUNNING,
    "flush": Evidence.USE | Evidence.METER,
    "water": Evidence.METER | Evidence.RUNNING,  # A whole home's meter, which a washing machine turns too.
    "ok_button": Evidence.ANSWER | Evidence.BUTTON,
    "sos": Evidence.ALARM | Evidence.BUTTON,
    "fall": Evidence.ALARM,
    "smoke": Evidence.ALARM,
    "carbon_monoxide": Evidence.ALARM,
    "gas": Evidence.ALARM,
    "leak": Evidence.ALARM,
    "light": Evidence.LIGHT,
    "temperature": Evidence.TEMPERATURE,
    "other": Evidence.NOTHING,
}


def shows(kind: SensorKind | None, evidence: Evidence) -> bool:
    """Whether this kind gives any of that evidence. A sensor whose kind is yet to be inferred counts as `motion`."""
    return bool(EVIDENCE[kind or "motion"] & evidence)
