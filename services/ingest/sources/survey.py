"""Finds the devices on a broker from what it holds: lists of devices, discovery messages and states."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import JsonValue
from slugify import slugify

from hallwatch.errors import InputError
from hallwatch.floorplan.sources import Preset, is_topic
from services.bus.wire import Message
from services.ingest.sources.values import MAX_LIST_BYTES, MAX_PAYLOAD_BYTES, decode, pick

FILTERS = (
    *("+/bridge/devices", "+/binary_sensor/+/state", "+/binary_sensor/+/device_class", "+/binary_sensor/+/+/config"),
    *("/".join("+" * levels) for levels in range(2, 9)),
    *("zigbee2mqtt/#", "homeassistant/#"),
)
"""The telling topics first, since a broker may drop the end of a long burst. Some brokers refuse a plain `#`, and a
login may be granted only the last two."""
MAX_TOPICS = 20_000

ZIGBEE_SENSES = re.compile(
    r"sos|smoke|carbon_monoxide|gas|water_leak|fall_down_status|fall_status|status|presence|occupancy|presence_state"
    r"|(?:occupancy|presence)_\d+|contact|(?:human_)?motion_state|action|power|flow|temperature"
)
"""The fields of zigbee-herdsman-converters that may be of use."""
_SETTABLE = 2
"""The bit of an exposed field's `access` that makes it a setting."""
_STATE = re.compile(r"(.+)/(binary_sensor|sensor|event)/([^/]+)/state")
_WANTED = re.compile(
    r".+/(binary_sensor|sensor|event)/.+/(state|device_class|unit_of_measurement|config)|.+/bridge/(devices|state)"
    r"|.+/status"
)


class Found(NamedTuple):
    """One thing that a device reports, or a device that reports nothing of use."""

    preset: Preset
    base: str | None
    name: str
    """What its system calls it."""
    senses: str
    """A Zigbee2MQTT field or a Home Assistant device class; empty if nothing says."""
    entity: str | None = None
    """What Home Assistant, and so its history, calls it."""
    description: str = ""
    domain: str = "binary_sensor"
    """Or `sensor` for a number or a word, or `event` for a button."""
    values: tuple[str, ...] = ()
    """The words that it may say."""
    unit: str = ""
    doubt: str = ""
    """Why it can't be used, where its system says."""


class Survey:
    def __init__(self) -> None:
        self.messages = 0
        self.has_retained = False
        """Whether the broker itself holds a list or a state, so that nobody need walk past the sensors."""
        self._heard: dict[str, JsonValue] = {}
        self._zigbee: dict[str, dict[str, JsonValue]] = {}
        """The fields heard on each topic, as a list of devices would describe them."""

    def hear(self, message: Message) -> None:
        self.messages += 1
        topic = message.topic
        if not is_topic(topic) or len(self._heard) + len(self._zigbee) >= MAX_TOPICS:
            return
        is_list = topic.endswith("/bridge/devices")
        with suppress(InputError):
            document = decode(message.payload, MAX_LIST_BYTES if is_list else MAX_PAYLOAD_BYTES)
            if _WANTED.fullmatch(topic):
                self._heard[topic] = document
                self.has_retained |= message.retained and bool(is_list or _STATE.fullmatch(topic))
                return
            if not isinstance(document, dict):
                topic, _, field = topic.rpartition("/")
                document = {field: document}
            for field in filter(ZIGBEE_SENSES.fullmatch, document):
                self._zigbee.setdefault(topic, {})[field] = {"property": field, "values": [document[field]]}

    def found(self) -> list[Found]:
        """Each once. What Home Assistant only passes on is taken from where it comes."""
        configs = self._configs()
        nodes = self._nodes(configs)
        direct = [*self._zigbee2mqtt(configs), *self._esphome(configs, nodes)]
        taken = {found.entity for found in direct}
        everything = [*direct, *(found for found in self._statestream(nodes) if found.entity not in taken)]
        return sorted(everything, key=lambda found: found.name.casefold())

    def _configs(self) -> dict[tuple[str, str], JsonValue]:
        """Discovery messages, by their state topic and their own last level, which for Zigbee2MQTT is the field."""
        return {
            (_text(config, "state_topic", "stat_t"), topic.split("/")[-2]): config
            for topic, config in self._heard.items()
            if topic.endswith("/config")
        }

    def _zigbee2mqtt(self, configs: dict[tuple[str, str], JsonValue]) -> Iterator[Found]:
        bases = {topic.rpartition("/bridge/")[0] for topic in self._heard if re.search(r"/bridge/\w+$", topic)}
        for base in sorted(bases | {"zigbee2mqtt"}):
            for device in self._zigbee_devices(base):
                for found in _exposed(device, None if base == "zigbee2mqtt" else base):
                    topic, field = f"{base}/{found.name}", found.senses
                    config = configs.get((topic, field)) or configs.get((f"{topic}/{field}", field))
                    given = _text(config, "default_entity_id", "object_id").removeprefix(f"{found.domain}.")
                    entity = _entity(found.domain, given.removeprefix("sensor.") or f"{found.name} {field}")
                    yield found._replace(entity=entity if config else None)

    def _zigbee_devices(self, base: str) -> list[JsonValue]:
        """From the list if there is one: a group, or a device that is gone, has a state too."""
        if isinstance(devices := self._heard.get(f"{base}/bridge/devices"), list):
            return devices
        return [
            {"friendly_name": topic.removeprefix(f"{base}/"), "definition": {"exposes": list(fields.values())}}
            for topic, fields in self._zigbee.items()
            if topic.startswith(f"{base}/") and not re.search(r"/(set|get|bridge)(/|$)", topic)
        ]

    def _nodes(self, configs: dict[tuple[str, str], JsonValue]) -> set[str]:
        """ESPHome and the statestream use the same topics. One has a status and writes `ON`; the other, `on`."""
        states = [(match[1], state) for topic, state in self._heard.items() if (match := _STATE.fullmatch(topic))]
        announced = {match[1] for topic, _ in configs if (match := _STATE.fullmatch(topic))}
        nodes = {node for node, state in states if state in ("ON", "OFF") or f"{node}/status" in self._heard}
        return (nodes | announced) - {node for node, state in states if state in ("on", "off")} - {"homeassistant"}

    def _esphome(self, configs: dict[tuple[str, str], JsonValue], nodes: set[str]) -> Iterator[Found]:
        by_topic = {topic: config for (topic, _), config in configs.items()}
        for topic in {**by_topic, **self._heard}:
            if (match := _STATE.fullmatch(topic)) and match[1] in nodes:
                (node, domain, name), config = match.groups(), by_topic.get(topic)
                device, senses = _text(config, "device.name", "dev.name"), _text(config, "device_class", "dev_cla")
                entity = _entity(domain, f"{device} {_text(config, 'name')}") if device else None
                unit = _text(config, "unit_of_measurement", "unit_of_meas")
                yield Found("esphome", None, f"{node}/{name}", senses, entity, domain=domain, unit=unit)

    def _statestream(self, nodes: set[str]) -> Iterator[Found]:
        for topic in self._heard:
            if (match := _STATE.fullmatch(topic)) and match[1] not in nodes and re.fullmatch(r"[a-z0-9_]+", match[3]):
                (base, domain, name), folder = match.groups(), topic.removesuffix("state")
                senses = _text(self._heard.get(folder + "device_class"), "")
                unit = _text(self._heard.get(folder + "unit_of_measurement"), "")
                entity, base = f"{domain}.{name}", None if base == "homeassistant" else base
                yield Found("homeassistant", base, entity, senses, entity, domain=domain, unit=unit)


def _exposed(device: JsonValue, base: str | None) -> list[Found]:
    """What an entry of Zigbee2MQTT's list of devices reports."""
    name, exposes = _text(device, "friendly_name"), pick(device, "definition.exposes")
    if not is_topic(name) or pick(device, "type") == "Coordinator":
        return []
    whole = Found("zigbee2mqtt", base, name, "", description=_text(device, "definition.description"))
    if pick(device, "disabled") or not isinstance(exposes, list):
        return [whole._replace(doubt=f"Zigbee2MQTT {'has disabled' if exposes else 'does not support'} it")]
    if any(pick(exposed, "type") == "climate" for exposed in exposes):
        return [whole._replace(doubt="a thermostat's occupancy is a setting, and its temperature is the radiator's")]
    found = []
    for exposed in exposes:
        field, access, words = _text(exposed, "property"), pick(exposed, "access"), pick(exposed, "values")
        if ZIGBEE_SENSES.fullmatch(field) and not (isinstance(access, int) and access & _SETTABLE):
            is_binary = pick(exposed, "type") in ("binary", None) and field not in ("power", "flow", "temperature")
            domain = "event" if field == "action" else "binary_sensor" if is_binary else "sensor"
            values = tuple(map(str, words)) if isinstance(words, list) else ()
            found.append(whole._replace(senses=field, domain=domain, values=values, unit=_text(exposed, "unit")))
    return found or [whole._replace(doubt="it senses nothing that Hallwatch uses")]


def _text(document: JsonValue, *paths: str) -> str:
    return next((value for path in paths if isinstance(value := pick(document, path), str)), "")


def _entity(domain: str, name: str) -> str:
    """The id that Home Assistant makes of a name."""
    return f"{domain}.{slugify(name, separator='_') or 'unknown'}"
