"""Turns a floorplan's sources into the exact topics to listen to."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple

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


class SourceBridge(NamedTuple):
    """A program that many sensors are heard through."""

    name: str
    status: str
    """The topic of its will."""
    device_list: str = ""
    """The topic that lists its devices."""


class SensorTopics(NamedTuple):
    """All the topics of one sensor. A path of "" is the whole payload."""

    topic: str
    paths: tuple[str, ...] = ("",)
    availability: str | None = None
    batteries: tuple[tuple[str, str], ...] = ()
    """Topics and paths."""
    bridge: SourceBridge | None = None
    device: str = ""
    """Its name in the bridge's list."""
    name: str = ""
    kind: SensorKind = "motion"
    feed: Feed | None = None
    """What the floorplan says of it, if its source lists it."""


class Broker(NamedTuple):
    address: Address
    protocol: Literal["3.1.1", "5"]

    @classmethod
    def of(cls, source: Source) -> "Broker":
        return cls(Address.parse(source.broker, source.ca_file), "5" if source.protocol == "5" else "3.1.1")

    @property
    def name(self) -> str:
        return f"the broker at {self.address.host}:{self.address.port}"


def _title(preset: Preset, base: str) -> str:
    return TITLES[preset] if base == preset else f"{TITLES[preset]} ({base})"


def _zigbee2mqtt(base: str | None, name: str, kind: SensorKind) -> SensorTopics:
    base = base or "zigbee2mqtt"
    topic, bridge = (
        f"{base}/{name}",
        SourceBridge(_title("zigbee2mqtt", base), f"{base}/bridge/state", f"{base}/bridge/devices"),
    )
    return SensorTopics(topic, ZIGBEE_FIELDS[kind], f"{topic}/availability", ((topic, "battery"),), bridge, name)


def _homeassistant(base: str | None, name: str, _kind: SensorKind) -> SensorTopics | None:
    if not (entity := _ENTITY.fullmatch(name)):
        return None
    base, device = base or "homeassistant", _ENTITY_ENDING.sub("", entity[2])
    batteries = f"sensor/{device}_battery", f"binary_sensor/{device}_battery", f"binary_sensor/{device}_battery_low"
    return SensorTopics(
        f"{base}/{entity[1] or 'binary_sensor'}/{entity[2]}/state",
        batteries=tuple((f"{base}/{battery}/state", "") for battery in batteries),
        bridge=SourceBridge(TITLES["homeassistant"], HOME_ASSISTANT_STATUS),
    )


def _esphome(base: str | None, name: str, kind: SensorKind) -> SensorTopics | None:
    node, _, entity = (f"{base}/{name}" if base else name).rpartition("/")
    component = "sensor" if kind == "temperature" else "binary_sensor"
    return SensorTopics(f"{node}/{component}/{entity}/state", availability=f"{node}/status") if node else None


_PRESETS: dict[Preset, Callable[[str | None, str, SensorKind], SensorTopics | None]] = {
    "zigbee2mqtt": _zigbee2mqtt,
    "homeassistant": _homeassistant,
    "esphome": _esphome,
}


def _sensor_topics(source: Source, sensor: str, kind: SensorKind | None) -> SensorTopics | None:
    kind = kind or read_name(sensor).kind or "motion"
    feed = source.sensors.get(sensor, Feed())
    wired: SensorTopics | None = None
    if feed.topic:
        wired = SensorTopics(feed.topic)
    elif source.preset and is_topic(name := feed.name or sensor):
        wired = _PRESETS[source.preset](source.base and source.base.rstrip("/"), name, kind)
    if wired is None:
        return None
    if feed.battery or feed.battery_path:
        wired = wired._replace(batteries=((feed.battery or wired.topic, feed.battery_path or ""),))
    return wired._replace(
        paths=(feed.path,) if feed.path else wired.paths,
        availability=feed.availability or wired.availability,
        name=sensor,
        kind=kind,
        feed=source.sensors.get(sensor),
    )


def topics_by_broker(plan: Floorplan) -> dict[Broker, list[SensorTopics]]:
    """Sources that share a broker and a login share a connection."""
    listed = {sensor for source in plan.sources for sensor in source.sensors}
    sensors = defaultdict(list)
    for source in plan.sources:
        for name, sensor in plan.sensors.items():
            if (name in source.sensors or name not in listed) and (wired := _sensor_topics(source, name, sensor.kind)):
                sensors[Broker.of(source)].append(wired)
    return dict(sensors)


def unheard(plan: Floorplan) -> list[str]:
    """Sensors that a source lists in vain: they are not among the floorplan's, or their names don't fit its preset."""
    heard = {wired.name for theirs in topics_by_broker(plan).values() for wired in theirs}
    return [sensor for source in plan.sources for sensor in source.sensors if sensor not in heard]
