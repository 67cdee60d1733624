"""Turns a floorplan's sources into the exact topics to listen to."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple

from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.naming import read_name
from hallwatch.floorplan.schema import Floorplan, Sensor
from hallwatch.floorplan.sources import Feed, Preset, Source, is_topic
from services.bus.address import Address

TITLES: dict[Preset, str] = {"zigbee2mqtt": "Zigbee2MQTT", "homeassistant": "Home Assistant", "esphome": "ESPHome"}

_MAT, _FLOW = ("occupancy", "presence", "contact", "water_leak"), ("flow", "water_leak", "contact", "vibration")
ZIGBEE_FIELDS: dict[SensorKind, tuple[str, ...]] = {
    "motion": ("occupancy", "presence", "contact", "presence_state", "occupancy_1"),
    "presence": ("presence", "occupancy", "contact", "presence_state", "occupancy_1"),
    "bed": _MAT,
    "chair": _MAT,
    "door": ("contact", "occupancy", "presence"),
    "contact": ("contact", "occupancy", "presence"),
    "appliance": ("power", "contact"),
    "cooker": ("power", "contact"),
    "tap": _FLOW,
    "flush": _FLOW,
    "water": _FLOW,
    "ok_button": ("action",),
    "sos": ("action", "sos"),
    "fall": ("fall_down_status", "fall_status", "status"),
    "smoke": ("smoke",),
    "carbon_monoxide": ("carbon_monoxide",),
    "gas": ("gas",),
    "leak": ("water_leak",),
    "light": ("state",),
    "temperature": ("temperature",),
    "other": ("state",),
}
"""The first that a message has. The rest are there so that a wrong kind leaves no sensor unheard."""

HOME_ASSISTANT_STATUS = "homeassistant/status"
"""Its birth and will. It does not move with the statestream's base topic."""
_ENTITY = re.compile(r"(?:([a-z_]+)\.)?([a-z0-9_]+)")
_ENTITY_ENDING = re.compile(
    r"_(occupancy|motion|presence|contact|door|opening|window|action|sos|smoke|carbon_monoxide|gas|water_leak|moisture)$"
)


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
    also: tuple[tuple[str, str], ...] = ()
    """Other topics that its state may come on, each with the field that it stands for."""
    measures: bool = False
    """Its numbers are passed on as they are."""


class Broker(NamedTuple):
    address: Address
    protocol: Literal["3.1.1", "5"]

    @classmethod
    def of(cls, source: Source) -> "Broker":
        if source.linked:
            return LINK
        return cls(Address.parse(source.broker, source.ca_file), "5" if source.protocol == "5" else "3.1.1")

    @property
    def name(self) -> str:
        return "the home" if self == LINK else f"the broker at {self.address.host}:{self.address.port}"


LINK = Broker(Address("", 0), "5")
"""The home's own, when it dials us."""


def _title(preset: Preset, base: str) -> str:
    return TITLES[preset] if base == preset else f"{TITLES[preset]} ({base})"


def _zigbee2mqtt(base: str | None, name: str, kind: SensorKind) -> SensorTopics:
    base = base or "zigbee2mqtt"
    topic = f"{base}/{name}"
    bridge = SourceBridge(_title("zigbee2mqtt", base), f"{base}/bridge/state", f"{base}/bridge/devices")
    batteries = (topic, "battery"), (f"{topic}/battery", "")
    return SensorTopics(topic, ZIGBEE_FIELDS[kind], f"{topic}/availability", batteries, bridge, name)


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
    binary, numeric, event = (f"{node}/{part}/{entity}/state" for part in ("binary_sensor", "sensor", "event"))
    also = ((numeric, ""),) if shows(kind, Evidence.METER) else ((event, "action"),) * shows(kind, Evidence.BUTTON)
    topic = numeric if shows(kind, Evidence.TEMPERATURE) else binary
    return SensorTopics(topic, availability=f"{node}/status", also=also) if node else None


_PRESETS: dict[Preset, Callable[[str | None, str, SensorKind], SensorTopics | None]] = {
    "zigbee2mqtt": _zigbee2mqtt,
    "homeassistant": _homeassistant,
    "esphome": _esphome,
}


def _sensor_topics(source: Source, sensor: str, details: Sensor) -> SensorTopics | None:
    kind = details.kind or read_name(sensor).kind or "motion"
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
    paths = (feed.path,) if feed.path else wired.paths
    if wired.device:  # With `output: attribute`, Zigbee2MQTT gives each field a topic of its own.
        wired = wired._replace(also=tuple((f"{wired.topic}/{path}", path) for path in paths if is_topic(path)))
    return wired._replace(
        paths=paths,
        measures=details.on_above is not None or shows(kind, Evidence.METER),
        availability=feed.availability or wired.availability,
        name=sensor,
        kind=kind,
        feed=source.sensors.get(sensor),
    )


def topics_by_broker(plan: Floorplan) -> dict[Broker, list[SensorTopics]]:
    """Sources that share a broker and a login share a connection."""
    listed = {sensor for source in plan.sources for sensor in source.sensors}
    sensors: defaultdict[Broker, list[SensorTopics]] = defaultdict(list)
    for source in plan.sources:
        for name, sensor in plan.sensors.items():
            if (name in source.sensors or name not in listed) and (wired := _sensor_topics(source, name, sensor)):
                theirs = sensors[Broker.of(source)]
                shares_a_battery = any(other.batteries == wired.batteries for other in theirs)
                theirs.append(wired._replace(batteries=()) if shares_a_battery else wired)
    return dict(sensors)


def unheard(plan: Floorplan) -> list[str]:
    """Sensors that a source lists in vain: they are not among the floorplan's, or their names don't fit its preset."""
    heard = {wired.name for theirs in topics_by_broker(plan).values() for wired in theirs}
    return [sensor for source in plan.sources for sensor in source.sensors if sensor not in heard]
