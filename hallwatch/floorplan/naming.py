"""What a sensor's name says about it: `binary_sensor.guest_bedroom_motion`, `Hall/PIR`, `KitchenASink`, `D031`."""

import re
from typing import NamedTuple

from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.schema import RoomKind


def _set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _table(kinds: dict[RoomKind, str]) -> dict[str, RoomKind]:
    return {word: kind for kind, listed in kinds.items() for word in listed.split()}


ROOM_WORDS = _table(
    {
        "bedroom": "bedroom guestroom nursery schlafzimmer slaapkamer chambre dormitorio",
        "bathroom": "bathroom washroom restroom ensuite wc loo lavatory cloakroom badezimmer badkamer toilette baño",
        "kitchen": "kitchen kitchenette küche kuche kueche keuken cuisine cocina",
        "living": "living livingroom lounge loungechair sitting family dining diningroom den conservatory snug "
        "wohnzimmer woonkamer salon",
        "hall": "hall hallway corridor landing stairs stairway staircase entry entryway entrance foyer porch lobby "
        "passage flur gang couloir pasillo",
        "office": "office study workarea büro buro kantoor bureau",
        "other": "garage utility laundry basement cellar attic loft workshop meeting",
    }
)
FIXTURE_WORDS = _table(
    {
        "bedroom": "bed bedside wardrobe",
        "bathroom": "toilet shower bath bathtub",
        "kitchen": "fridge refrigerator freezer stove oven cooker hob microwave kettle toaster dishwasher pantry",
        "living": "sofa couch armchair recliner tv",
        "office": "desk",
    }
)
"""Things that stand in one kind of room."""

QUALIFIERS = _set(
    "master main guest spare small big large upstairs downstairs upper lower front back rear kids north south east "
    "west first second third ground top"
)
"""Words that tell two rooms of one kind apart."""

OUTSIDE_WORDS = _set(
    "front back rear side main outer outside exterior external entrance entry exit garden patio balcony terrace porch "
    "street yard garage"
)
STORAGE_WORDS = _set(
    "fridge refrigerator freezer oven microwave kettle toaster dishwasher washer dryer pantry cupboard cabinet drawer "
    "closet wardrobe medicine pillbox window mailbox"
)
KIND_WORDS: dict[SensorKind, frozenset[str]] = {
    "temperature": frozenset({"temperature", "temp", "thermometer"}),
    "other": _set(
        "battery humidity illuminance lux linkquality voltage power energy tamper smoke leak moisture update "
        "connectivity charging running problem status online doorbell lock locked alarm sun sound noise"
    ),
    "presence": frozenset({"presence", "mmwave", "radar", "fp1", "fp2", "ld2410", "mat"}),
    "motion": frozenset({"motion", "pir", "occupancy", "movement", "area"}),
    "light": frozenset({"light", "lights", "lamp"}),
}
"""In order of precedence: `hall_motion_battery` is a battery."""

CASAS_PREFIXES: dict[str, SensorKind] = {
    "M": "motion", "MA": "motion", "D": "contact", "I": "contact", "T": "temperature", "L": "light", "LS": "other",
}  # fmt: skip
DOMAINS: dict[str, SensorKind] = {
    "light": "light",
    **dict.fromkeys(
        _set(
            "switch person device_tracker automation script scene input_boolean media_player climate fan lock sun "
            "weather update alarm_control_panel camera vacuum"
        ),
        "other",
    ),
}
"""Home Assistant's domains that may switch by themselves. Taken for movement, they would hide a collapse."""

OUTDOOR_WORDS = _set("outdoor outdoors outside garden driveway yard backyard street")
"""Movement there is as likely a cat as the resident."""

COMPOUNDS = {"frontdoor": "front door", "backdoor": "back door", "haustür": "front door", "voordeur": "front door"}
PHRASES = {
    "bed room": "bedroom",
    "bath room": "bathroom",
    "en suite": "ensuite",
    "guest room": "guestroom",
    "front room": "lounge",
}


class Hints(NamedTuple):
    """A name's evidence. None means that it doesn't say."""

    kind: SensorKind | None
    room: str | None
    """The room that it names, such as `guest bedroom`."""
    room_kind: RoomKind | None
    """Also set, without `room`, for a fixture such as a fridge."""
    outer: bool | None
    """Whether it is on a door that leads outside."""


def read_name(name: str) -> Hints:
    """
    >>> read_name("binary_sensor.guest_bedroom_motion")
    Hints(kind='motion', room='guest bedroom', room_kind='bedroom', outer=False)
    """
    if (code := re.fullmatch(r"([A-Z]{1,2})\d{2,3}", name)) and code[1] in CASAS_PREFIXES:
        return Hints(CASAS_PREFIXES[code[1]], None, None, None if code[1] == "D" else False)
    words = _words(name)
    kind = DOMAINS.get(name.partition(".")[0]) if "." in name else None
    kind = kind or _kind(words)
    room, room_kind = _room(words)
    outer = _is_outer(words, kind, room_kind)
    if outer or (room is None and "door" in words and OUTSIDE_WORDS.intersection(words) and kind != "contact"):
        side = next((word for word in words if word in OUTSIDE_WORDS), None)
        room, room_kind = f"{side} door" if side else "door", "hall"
    return Hints(kind, room, room_kind, outer)


def room_kind_of(room: str) -> RoomKind | None:
    """The kind that a room's own name gives away."""
    return _room(_words(room))[1]


def _words(name: str) -> list[str]:
    bare = re.sub(r"^(binary_sensor|sensor|light|switch|cover)\.", "", name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z]{4})(?=\d)", " ", bare)
    text = " ".join(COMPOUNDS.get(word, word) for word in re.findall(r"[^\W_]+", spaced.lower()))
    for phrase, word in PHRASES.items():
        text = re.sub(rf"\b{phrase}\b", word, text)
    return text.split()


def _kind(words: list[str]) -> SensorKind | None:
    if words[-1:] == ["occupancy"] and "bed" in words:
        return "presence"
    for kind, telling in KIND_WORDS.items():
        if telling.intersection(words):
            return "other" if kind == "motion" and OUTDOOR_WORDS.intersection(words) else kind
    if STORAGE_WORDS.intersection(words):
        return "contact"
    if "door" in words:
        return "contact" if "shower" in words else "door"
    if {"contact", "opening"}.intersection(words):
        return "door" if OUTSIDE_WORDS.intersection(words) else "contact"
    return None


def _room(words: list[str]) -> tuple[str | None, RoomKind | None]:
    for at, word in enumerate(words):
        qualified = at > 0 and words[at - 1] in QUALIFIERS
        followed = bool(QUALIFIERS.intersection(words[at + 1 : at + 2]))
        if word in ROOM_WORDS or ((qualified or followed) and word in ("toilet", "bath")):
            end = at + 1 + (words[at + 1 : at + 2] == ["room"])
            end += end < len(words) and re.fullmatch(r"[a-z]|\d{1,3}", words[end]) is not None
            end += followed and (word not in ROOM_WORDS or words[at + 1] in ("upstairs", "downstairs"))
            return " ".join(words[at - qualified : end]), ROOM_WORDS.get(word, "bathroom")
    return None, next((FIXTURE_WORDS[word] for word in words if word in FIXTURE_WORDS), None)


def _is_outer(words: list[str], kind: SensorKind | None, room_kind: RoomKind | None) -> bool | None:
    if (kind and not shows(kind, Evidence.HAND)) or STORAGE_WORDS.intersection(words):
        return False
    if room_kind in ("bedroom", "bathroom"):
        return False
    if kind == "door" and (OUTSIDE_WORDS.intersection(words) or set(words) <= {"door", "contact", "sensor"}):
        return True
    return None
