"""What each kind of sensor is evidence of. Everything else asks this table, so a new kind is one new row.

>>> shows("door", Evidence.HAND), shows("door", Evidence.SIGHTING), shows("temperature", Evidence.PERSON)
(True, False, False)
"""

from enum import Flag, auto
from typing import Literal

SensorKind = Literal["motion", "presence", "door", "contact", "light", "temperature", "other"]


class Evidence(Flag):
    """What a reading tells."""

    NOTHING = 0
    MOVEMENT = auto()
    """Something moved here just now: the resident, on their feet or on the floor, or a visitor, or a pet."""
    PRESENCE = auto()
    """Somebody is here for as long as it is on, whether or not they move."""
    USE = auto()
    """A thing was used by hand, such as a cupboard."""
    PASSAGE = auto()
    """A door was opened. It is a way out if the floorplan lists it in `outer_doors`."""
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
    "door": Evidence.PASSAGE,
    "contact": Evidence.USE,
    "light": Evidence.LIGHT,
    "temperature": Evidence.TEMPERATURE,
    "other": Evidence.NOTHING,
}


def shows(kind: SensorKind | None, evidence: Evidence) -> bool:
    """Whether this kind gives any of that evidence. A sensor whose kind is yet to be inferred counts as `motion`."""
    return bool(EVIDENCE[kind or "motion"] & evidence)
