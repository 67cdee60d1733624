"""What a sensor's name says about it: `binary_sensor.guest_bedroom_motion`, `Hall/PIR`, `KitchenASink`, `D031`."""

import re
from collections.abc import Iterable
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
        "bedroom": "bed bedside mattress wardrobe dresser",
        "bathroom": "toilet shower bath bathtub",
        "kitchen": "fridge refrigerator freezer stove oven cooker hob microwave kettle toaster dishwasher pantry "
        "cutlery plates cups pans groceries magnetron gootsteen",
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
    "street yard garage entrée entree entrada principal"
)
STORAGE_WORDS = _set(
    "fridge refrigerator freezer oven microwave kettle toaster dishwasher washer dryer pantry cupboard cabinet drawer "
    "closet wardrobe medicine pillbox window mailbox dresser lid magnetron keys"
)
DIAGNOSTIC_WORDS = _set(
    "battery humidity illuminance lux linkquality rssi voltage energy total consumption tamper update connectivity "
    "charging problem fault online enabled enable disabled sensitivity test muted silence mode distance timeout delay "
    "led calibration density concentration ppm count setpoint"
)
"""A device's settings and side lines. They come before all else: `hall_motion_battery` is a battery."""

ALARM_WORDS: dict[SensorKind, frozenset[str]] = {
    "sos": _set("sos panic pendant emergency notruf noodknop"),
    "fall": _set("fall falls fallen"),
    "smoke": _set("smoke fire rauchmelder rookmelder fumée humo"),
    "carbon_monoxide": _set("co monoxide"),
    "gas": _set("gas methane gasmelder"),
    "leak": _set("leak leakage flood moisture wassermelder"),
}
NO_ALARM_WORDS = _set("door exit light lights lamp soil plant meter usage heater heating boiler power plug valve")
"""A fire door, a gas meter and a plant's moisture raise no alarm."""

AUTOMATIC_WORDS = _set(
    "heating heater heat boiler radiator thermostat trv pump fan ventilation hvac aircon dehumidifier valve irrigation "
    "sprinkler vacuum robot timer schedule workday holiday sun dark daylight rain wind running status lock locked "
    "alarm siren doorbell sound noise vibration button remote fob phone iphone car camera printer router wifi soil "
    "plant moisture heizung verwarming chauffage"
)
"""What switches by itself, or with nobody at home. Taken for movement, it would hide a collapse."""

VAGUE_WORDS = _set("gas fire emergency switch action acceleration")
"""The same, unless the rest of the name says more, as in `gas hob` or `fire door`."""

NOT_ROOM_AIR_WORDS = _set(
    "fridge refrigerator freezer oven cooker hob kettle water tank boiler radiator pipe flow floor pool soil device "
    "internal cpu chip plug car garage shed greenhouse loft attic cellar basement balcony patio weather forecast "
    "target door window"
)
"""Nobody lives at these temperatures."""

POWER_WORDS = _set("power plug socket outlet watts watt current")
HAND_APPLIANCE_WORDS = _set("kettle toaster microwave coffee espresso iron hairdryer wasserkocher waterkoker")
COOKER_WORDS = _set("cooker hob stove cooktop burner hotplate herd")
TAP_WORDS = _set("tap faucet kraan wasserhahn gootsteen")
BASIN_WORDS = _set("sink basin shower bath bathtub")
CONTACT_WORDS = _set("contact opening reed mercury kwik")
MAT_WORDS = _set("mat matt pad pressure press weight occupancy occupied presence")
SEAT_WORDS = _set("chair armchair recliner sofa couch seat")
PRESENCE_WORDS = _set("presence mmwave radar fp1 fp2 ld2410 ld2450 mat target")
MOTION_WORDS = _set("motion pir occupancy movement area")

RADAR_PART = re.compile(r"(.+?) (?:has )?(?:(?:moving|still) target|target|zone \w+(?: \w+)?)")
RADAR_WHOLE = re.compile(r"(.+) (?:presence|occupancy|motion)")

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

DEVICE_CLASSES: dict[str, SensorKind] = {
    "motion": "motion", "occupancy": "motion", "presence": "presence", "door": "contact", "garage_door": "contact",
    "opening": "contact", "window": "contact", "smoke": "smoke", "carbon_monoxide": "carbon_monoxide", "gas": "gas",
    "moisture": "leak",
}  # fmt: skip
"""Home Assistant's classes of binary sensor. A name may say more: a `moisture` sensor can be wired to a bed mat."""

OUTDOOR_WORDS = _set("outdoor outdoors outside garden driveway yard backyard street")
"""Movement there is as likely a cat as the resident."""

COMPOUNDS = {
    **{f"{side}door": f"{side} door" for side in OUTSIDE_WORDS},
    **dict.fromkeys(_set("haustür haustur haustuer wohnungstür eingangstür voordeur"), "front door"),
    **dict.fromkeys(_set("hintertür achterdeur"), "back door"),
    **dict.fromkeys(_set("tür tuer deur porte puerta porta dörr"), "door"),
}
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
    meter: SensorKind | None = None
    """Its kind if it turns out to report numbers."""


def read_name(name: str) -> Hints:
    """
    >>> read_name("binary_sensor.guest_bedroom_motion")
    Hints(kind='motion', room='guest bedroom', room_kind='bedroom', outer=False, meter=None)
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
    return Hints(kind, room, room_kind, outer, _meter(set(words)) if kind != "other" else None)


def room_kind_of(room: str) -> RoomKind | None:
    """The kind that a room's own name gives away."""
    return _room(_words(room))[1]


def can_hold(room: str, fixture: str) -> bool:
    """A room that is only a toilet has no bath or shower."""
    bathing, toilets = {"bath", "bathtub", "shower"}, {"toilet", "wc", "loo", "lavatory", "cloakroom"}
    return bathing.isdisjoint(_words(fixture)) or toilets.isdisjoint(_words(room))


def shared_devices(names: Iterable[str]) -> dict[str, str]:
    """The device of each sensor that is one of a radar's several.

    >>> shared_devices(["den_presence", "den_moving_target", "hall_motion", "hall_presence"])
    {'den_presence': 'den', 'den_moving_target': 'den'}
    """
    texts = {name: " ".join(_words(name)) for name in names}
    radars = {found[1] for text in texts.values() if (found := RADAR_PART.fullmatch(text))}
    stems = {name: RADAR_PART.fullmatch(text) or RADAR_WHOLE.fullmatch(text) for name, text in texts.items()}
    return {name: stem for name, found in stems.items() if (stem := found[1] if found else texts[name]) in radars}


def _words(name: str) -> list[str]:
    bare = re.sub(r"^(binary_sensor|sensor|event|light|switch|cover)\.", "", name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z]{4})(?=\d)", " ", bare)
    text = " ".join(COMPOUNDS.get(word, word) for word in re.findall(r"[^\W_]+", spaced.lower()))
    for phrase, word in PHRASES.items():
        text = re.sub(rf"\b{phrase}\b", word, text)
    return text.split()


def _kind(words: list[str]) -> SensorKind | None:
    said = set(words)
    if DIAGNOSTIC_WORDS & said:
        return "other"
    if said & {"temperature", "temp", "thermometer"}:
        return "other" if said & (NOT_ROOM_AIR_WORDS | OUTDOOR_WORDS) else "temperature"
    if words[-1:] == ["pendant"] and _room(words)[0]:  # One that is worn has no room.
        return "light"
    if alarm := _alarm(words):
        return alarm
    if "button" in said and said & {"ok", "okay", "checkin", "check"}:
        return "ok_button"
    if said & (AUTOMATIC_WORDS - ({"alarm"} if words and words[-1] in MOTION_WORDS else set())):
        return "other"
    if watcher := _watcher(said):
        return "other" if said & OUTDOOR_WORDS else watcher
    if said & {"light", "lights", "lamp"}:
        return "light"
    return _handled(said) or ("other" if said & VAGUE_WORDS else None)


def _alarm(words: list[str]) -> SensorKind | None:
    """In `smoke_alarm_occupancy`, the alarm only lends its name to another of its sensors."""
    said = set(words)
    if said & (NO_ALARM_WORDS | COOKER_WORDS) and not said & {"leak", "smoke", "monoxide", "co"}:
        return None
    if words and words[-1] in (MOTION_WORDS | PRESENCE_WORDS | POWER_WORDS | {"light"}) - {"radar", "mat"}:
        return None
    if said & {"help", "call", "alarm"} and "button" in said:
        return "sos"
    named = [kind for word in words for kind, telling in ALARM_WORDS.items() if word in telling]
    return "gas" if "gas" in named and "leak" in named else named[-1] if named else None


def _watcher(said: set[str]) -> SensorKind | None:
    if said & MAT_WORDS or said >= {"in", "bed"}:
        if said & {"bed", "mattress"}:
            return "bed"
        if said & SEAT_WORDS:
            return "chair"
    if said >= {"moving", "target"}:
        return "motion"
    return "presence" if said & PRESENCE_WORDS else "motion" if said & MOTION_WORDS else None


def _handled(said: set[str]) -> SensorKind | None:
    """A plug is a sign of life only if its name says what is plugged in: a fridge or a washer runs by itself."""
    if said & POWER_WORDS:
        return _meter(said) or "other"
    if not said & ((CONTACT_WORDS | STORAGE_WORDS | {"door"}) - HAND_APPLIANCE_WORDS) and (meter := _meter(said)):
        return meter
    if STORAGE_WORDS & said:
        return "contact"
    if "door" in said:
        return "contact" if "shower" in said else "door"
    if CONTACT_WORDS & said:
        return "door" if OUTSIDE_WORDS & said else "contact"
    return None


def _meter(said: set[str]) -> SensorKind | None:
    if "flush" in said:
        return "flush"
    if said & TAP_WORDS or (said & BASIN_WORDS and said & {"water", "flow"}):
        return "water" if said & OUTDOOR_WORDS else "tap"
    if said & HAND_APPLIANCE_WORDS:
        return "appliance"
    if said & COOKER_WORDS or "oven" in said:
        return "cooker"
    return "water" if said & {"water", "flow"} and not said & POWER_WORDS else None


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
