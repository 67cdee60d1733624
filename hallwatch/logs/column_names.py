"""What people call the columns of a log, and the `--columns` option for when they call them something else."""

import re
from collections.abc import Mapping

from hallwatch.errors import InputError
from hallwatch.units import HOUR, MINUTE

CACHED_STATES = ("occupancy", "presence", "contact")
"""Zigbee2MQTT's fields, which every message repeats whether or not they changed."""

MAIN_ATTRIBUTES = ("motion", "occupancy", "presence", "contact", "value", "state", "status")
"""What a device is there to report. The first of these that it has goes by the device's own name."""
ATTRIBUTES = (*MAIN_ATTRIBUTES, "temperature", "humidity", "illuminance", "battery", "power", "smoke", "leak")
"""Columns with such titles say what is sensed, and not by which device."""

UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "millis", "milliseconds"), 0.001),
    **dict.fromkeys(("m", "min", "mins", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hrs", "hours"), HOUR),
}
"""Of a duration, in seconds."""

NAMES = {
    "time": (
        *("timestamp", "lastchanged", "datetime", "eventtime", "time", "ts", "localtime", "date", "when", "epoch"),
        *("unixtime", "unix", "lastupdated", "lastchangedts", "lastupdatedts", "createdat", "recordedat", "t"),
    ),
    "start": ("start", "starttime", "started", "startedat", "begin", "begintime", "from", "ontime", "on", "startdate"),
    "end": ("end", "endtime", "ended", "endedat", "stop", "stoptime", "finish", "to", "until", "offtime", "off"),
    "duration": (*(f"duration{unit}" for unit in UNITS), "duration", "seconds"),
    "sensor": (
        *("entityid", "sensor", "sensorname", "sensorid", "entity", "device", "devicename", "displayname"),
        *("devicelabel", "deviceid", "friendlyname", "name", "topic", "item", "locationname", "location", "room"),
        *("place", "zone", "id"),
    ),
    "attribute": ("attribute", "eventname", "field", "capability", "property", "name"),
    "room": ("room", "place", "location", "area"),
    "state": (
        *("state", "value", "message", "status", "reading", "sensorstate", "sensorvalue", "newstate", "val"),
        "eventvalue",
        *("payload", "event", "action", *CACHED_STATES),
    ),
    "activity": ("activity", "label", "activitylabel", "activityname", "annotation"),
    "home": (
        *("home", "homeid", "house", "houseid", "household", "householdid", "site", "siteid", "flat", "apartment"),
        *("patient", "patientid", "participant", "participantid", "subject", "subjectid"),
    ),
}
"""For each role, its names as `plain` spells them, the most telling first."""

KNOWN_NAMES = frozenset(name for names in NAMES.values() for name in names)
CHOOSABLE = ("time", "sensor", "state", "activity", "start", "end", "duration", "home")
EXAMPLE = "--columns time=When,sensor=Device,state=Value"

Choices = Mapping[str, str]
"""Role to column, by name or by number from 1; `Date+Time` joins two. For `home`, the one home to read."""


def plain(name: str) -> str:
    """A column's name without its case, punctuation, or a unit or zone: `Time Stamp (UTC)` is `timestamp`."""
    return re.sub(r"\(.*\)|\[.*\]|[_ ](utc|ms|local)$|[\W_]", "", name.strip().lower())


def unit_of(title: str) -> float:
    """The seconds in one unit of a column such as `Duration (min)`; 1 if it names none."""
    words = re.findall(r"[a-z]+", title.lower().replace("duration", " "))
    return next((UNITS[word] for word in reversed(words) if word in UNITS), 1.0)


def parse_columns(columns: str | Choices | None) -> Choices:
    """Reads `time=When,sensor=2`, or the roles in the columns' order, as in `date,time,-,sensor,state`."""
    if not columns:
        return {}
    if not isinstance(columns, str):
        pairs = list(columns.items())
    elif "=" in columns:
        pairs = [(role, column) for role, _, column in (part.partition("=") for part in columns.split(","))]
    else:
        pairs = [(role, str(number)) for number, role in enumerate(columns.split(","), 1) if role.strip(" -_")]
    choices: dict[str, str] = {}
    for given, column in sorted(pairs, key=lambda pair: plain(pair[0]) != "date"):
        role = next((role for role in CHOOSABLE if plain(given) in NAMES[role]), None)
        if role is None or not column.strip():
            raise InputError(f"--columns: cannot use {given!r}; the roles are {', '.join(CHOOSABLE)}, as in {EXAMPLE}")
        choices[role] = f"{choices[role]}+{column.strip()}" if role in choices else column.strip()
    return choices
