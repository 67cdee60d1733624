"""Turns a floorplan's sources into the exact topics to listen to."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from hallwatch.floorplan.kinds import SensorKind
from hallwatch.floorplan.naming import read_name
from hallwatch.floorplan.schema import Floorplan
from hallwatch.floorplan.sources import Feed, Preset, Source, is_topic
from services.bus.address import Address

TITLES: dict[Preset, str] = {"zigbee2mqtt": "Zigbee2MQTT", "homeassistant": "Home Assistant", "esphome": "ESPHome"}

ZIGBEE_FIELDS: dict[SensorKind, tuple[str, ...]] = {
    "motion": ("occupancy", "presence", "contact"),
    "presence": ("presence", "occupancy", "contact"),
    "door": ("contact", "occupancy", "presence"),
    "contact": ("contact", "occupancy", "presence"),
    "light": ("state",),
    "temperature": ("temperature",),
    "other": ("state",),
}
"""The first that a message has. The rest are there so that a wrong kind leaves no sensor unheard."""

HOME_ASSISTANT_STATUS = "homeassistant/status"
"""Its birth and will. It does not move with the statestream's base topic."""
_ENTITY = re.compile(r"(?:([a-z_]+)\.)?([a-z0-9_]+)")
_ENTITY_ENDING = re.compile(r"_(occupancy|motion|presence|contact|door|opening|window)$")


class Gate(NamedTuple):
    """A program that many sensors are heard through."""

    name: str
    status: str
    """The topic of its will."""
    roll: str = ""
    """The topic that lists its devices."""


class Tap(NamedTuple):
    """All the topics of one sensor. A path of "" is the whole payload."""

    topic: str
    paths: tuple[str, ...] = ("",)
    availability: str | None = None
    batteries: tuple[tuple[str, str], ...] = ()
    """Topics and paths."""
    gate: Gate | None = None
    device: str = ""
    """Its name in the gate's list."""
    sensor: str = ""
    kind: SensorKind = "motion"
    feed: Feed | None = None
    """What the floorplan says of it, if its source lists it."""


class Broker(NamedTuple):
    address: Address
    legacy: bool

    @classmethod
    def of(cls, source: Source) -> "Broker":
        return cls(Address.parse(source.broker, source.ca_file), source.protocol != "5")

    @property
    def name(self) -> str:
        return f"the broker at {self.address.host}:{self.address.port}"


def _title(preset: Preset, base: str) -> str:
    return TITLES[preset] if base == preset else f"{TITLES[preset]} ({base})"


def _zigbee2mqtt(base: str | None, name: str, kind: SensorKind) -> Tap:
    base = base or "zigbee2mqtt"
    topic, gate = f"{base}/{name}", Gate(_title("zigbee2mqtt", base), f"{base}/bridge/state", f"{base}/bridge/devices")
    return Tap(topic, ZIGBEE_FIELDS[kind], f"{topic}/availability", ((topic, "battery"),), gate, name)


def _homeassistant(base: str | None, name: str, _kind: SensorKind) -> Tap | None:
    if not (entity := _ENTITY.fullmatch(name)):
        return None
    base, device = base or "homeassistant", _ENTITY_ENDING.sub("", entity[2])
    batteries = f"sensor/{device}_battery", f"binary_sensor/{device}_battery", f"binary_sensor/{device}_battery_low"
    return Tap(
        f"{base}/{entity[1] or 'binary_sensor'}/{entity[2]}/state",
        batteries=tuple((f"{base}/{battery}/state", "") for battery in batteries),
        gate=Gate(TITLES["homeassistant"], HOME_ASSISTANT_STATUS),
    )


def _esphome(base: str | None, name: str, kind: SensorKind) -> Tap | None:
    node, _, entity = (f"{base}/{name}" if base else name).rpartition("/")
    component = "sensor" if kind == "temperature" else "binary_sensor"
    return Tap(f"{node}/{component}/{entity}/state", availability=f"{node}/status") if node else None


_PRESETS: dict[Preset, Callable[[str | None, str, SensorKind], Tap | None]] = {
    "zigbee2mqtt": _zigbee2mqtt,
    "homeassistant": _homeassistant,
    "esphome": _esphome,
}


def _tap(source: Source, sensor: str, kind: SensorKind | None) -> Tap | None:
    kind = kind or read_name(sensor).kind or "motion"
    feed = source.sensors.get(sensor, Feed())
    tap: Tap | None = None
    if feed.topic:
        tap = Tap(feed.topic)
    elif source.preset and is_topic(name := feed.name or sensor):
        tap = _PRESETS[source.preset](source.base and source.base.rstrip("/"), name, kind)
    if tap is None:
        return None
    if feed.battery or feed.battery_path:
        tap = tap._replace(batteries=((feed.battery or tap.topic, feed.battery_path or ""),))
    return tap._replace(
        paths=(feed.path,) if feed.path else tap.paths,
        availability=feed.availability or tap.availability,
        sensor=sensor,
        kind=kind,
        feed=source.sensors.get(sensor),
    )


def taps_by_broker(plan: Floorplan) -> dict[Broker, list[Tap]]:
    """Sources that share a broker and a login share a connection."""
    listed = {sensor for source in plan.sources for sensor in source.sensors}
    taps = defaultdict(list)
    for source in plan.sources:
        for name, sensor in plan.sensors.items():
            if (name in source.sensors or name not in listed) and (tap := _tap(source, name, sensor.kind)):
                taps[Broker.of(source)].append(tap)
    return dict(taps)


def unheard(plan: Floorplan) -> list[str]:
    """Sensors that a source lists in vain: they are not among the floorplan's, or their names don't fit its preset."""
    heard = {tap.sensor for taps in taps_by_broker(plan).values() for tap in taps}
    return [sensor for source in plan.sources for sensor in source.sensors if sensor not in heard]
