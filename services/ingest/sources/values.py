"""What other people's payloads mean."""

from collections.abc import Sequence

from pydantic import JsonValue
from pydantic_core import from_json

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON, measurement
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.readings import word_state
from hallwatch.floorplan.sources import Feed
from hallwatch.logs.states import switch_state
from services.ingest.sources.presets import SensorTopics

MAX_PAYLOAD_BYTES = 64 << 10
"""A Zigbee2MQTT state with every optional field is under 4 KiB."""
MAX_LIST_BYTES = 16 << 20
"""For Zigbee2MQTT's list of devices, which takes 5 to 30 KiB for each."""

LOW_PERCENT = 15.0
FRESH_PERCENT = 40.0
"""A coin cell's reading wanders by 20 points with the room's warmth, so only a new one gets from low to this."""

_SWITCHING = Evidence.PERSON | Evidence.METER | Evidence.ALARM | Evidence.BUTTON
_ONLINE = {"online": True, "true": True, "1": True, "offline": False, "false": False, "0": False}


def decode(payload: bytes, limit: int = MAX_PAYLOAD_BYTES) -> JsonValue:
    """A JSON object or list, or else the text. An empty payload, which only clears a retained one, is None."""
    if len(payload) > limit:
        raise InputError(f"a payload of more than {limit >> 10} KiB")
    try:
        if payload.lstrip().startswith((b"{", b"[", b'"')):
            document: JsonValue = from_json(payload)
            return document
        return payload.decode().strip() or None
    except ValueError:
        raise InputError("a payload that is neither JSON nor text") from None


def pick(document: JsonValue, path: str) -> JsonValue:
    """The value at a path such as `sensor.motion` or `inputs.0.state`; None if there is none."""
    for key in filter(None, path.removeprefix("$").split(".")):
        if isinstance(document, list) and key.isdecimal() and int(key) < len(document):
            document = document[int(key)]
        elif isinstance(document, dict):
            document = document.get(key)
        else:
            return None
    return document


def first_of(document: JsonValue, paths: Sequence[str]) -> tuple[str, str] | None:
    """The first of these paths that has a value, and that value as text."""
    if paths[0] and isinstance(document, str):
        raise InputError(f"a payload that is not JSON, so it has no {paths[0]!r}")
    for path in paths:
        value = pick(document, path)
        if isinstance(value, dict | list):
            raise InputError("JSON where a state should be; say where the state is with `path`")
        if value not in (None, ""):
            return path, str(value)
    return None


def state_of(sensor: SensorTopics, field: str, text: str) -> str | None:
    """`ON`, `OFF`, or a value as it came; None for one that the floorplan says is neither on nor off."""
    feed, kind, value = sensor.feed or Feed(), sensor.kind, text.casefold()
    on, off = (given and given.casefold() for given in (feed.on_value, feed.off_value))
    if on or off:
        return ON if value == on else OFF if value == off else None if on and off else OFF if on else ON
    if (sensor.measures and measurement(text) is not None) or not shows(kind, _SWITCHING):
        return text
    if field.rpartition(".")[2] == "contact" and value in ("true", "false"):
        is_mat = shows(kind, Evidence.IN_BED | Evidence.SEATED)  # Weight closes a mat's circuit.
        return ON if (value == "true") == is_mat else OFF  # The magnet is in contact: closed.
    if field == "action" and value == "off":  # The lower half of a rocker.
        return ON
    if state := word_state("presence" if field == "presence_state" and not feed.path else kind, text):
        return state
    if state := switch_state(text):
        return state
    raise InputError(f"{text[:40]!r} is neither on nor off; say which is on with `on_value`")


def is_online(document: JsonValue) -> bool | None:
    """Reads `online`, `Offline`, `true` and `{"state": "online"}`."""
    value = pick(document, "state") if isinstance(document, dict) else document
    if value is not None and str(value).lower() not in _ONLINE:
        raise InputError("an availability that is neither online nor offline")
    return _ONLINE.get(str(value).lower())


def battery_is_good(document: JsonValue, path: str) -> bool | None:
    """None if this doesn't say, or the level is between low and fresh. `on` is Home Assistant's word for low."""
    level = str(pick(document, path)).lower()
    warning = {"on": True, "off": False}.get(level, pick(document, "battery_low"))
    if warning is True:
        return False
    try:
        percent = float(level)
    except ValueError:
        return True if warning is False else None
    return False if 0 <= percent <= LOW_PERCENT else True if percent >= FRESH_PERCENT else None
