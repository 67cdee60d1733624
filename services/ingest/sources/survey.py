"""Finds the sensors on a broker from what it holds: lists of devices, discovery messages and states."""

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
)
"""The telling topics first, since a broker may drop the end of a long burst. Some brokers refuse a plain `#`."""
MAX_TOPICS = 20_000

ZIGBEE_SENSES = ("presence", "occupancy", "contact")
_STATE = re.compile(r"(.+)/binary_sensor/([^/]+)/state")
_WANTED = re.compile(r".+/binary_sensor/.+/(state|device_class|config)|.+/bridge/(devices|state)")


class Found(NamedTuple):
    preset: Preset
    base: str | None
    name: str
    """What its system calls it."""
    senses: str
    """A Zigbee2MQTT field or a Home Assistant device class; empty if nothing says."""
    entity: str | None = None
    """What Home Assistant, and so its history, calls it."""
    description: str = ""


class Survey:
    def __init__(self) -> None:
        self.messages = 0
        self.has_retained = False
        """Whether the broker itself holds a list or a state, so that nobody need walk past the sensors."""
        self._heard: dict[str, JsonValue] = {}
        self._zigbee: dict[str, str] = {}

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
            elif senses := next((field for field in ZIGBEE_SENSES if isinstance(pick(document, field), bool)), None):
                self._zigbee[topic] = senses

    def found(self) -> list[Found]:
        """Each sensor once. One that Home Assistant only passes on is taken from where it comes."""
        configs = self._configs()
        direct = [*self._zigbee2mqtt(configs), *self._esphome(configs)]
        taken = {found.entity for found in direct}
        everything = [*direct, *(found for found in self._statestream() if found.entity not in taken)]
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
            for name, senses, description in self._zigbee_devices(base):
                config = configs.get((f"{base}/{name}", senses))
                given = _text(config, "default_entity_id", "object_id").removeprefix("binary_sensor.")
                entity = _entity(given or f"{name} {senses}") if config else None
                yield Found("zigbee2mqtt", None if base == "zigbee2mqtt" else base, name, senses, entity, description)

    def _zigbee_devices(self, base: str) -> Iterator[tuple[str, str, str]]:
        """From the list if there is one: a group, or a device that is gone, has a state too."""
        devices = self._heard.get(f"{base}/bridge/devices")
        if not isinstance(devices, list):
            for topic, senses in self._zigbee.items():
                if topic.startswith(f"{base}/") and not topic.endswith(("/set", "/get")):
                    yield topic.removeprefix(f"{base}/"), senses, ""
            return
        for device in devices:
            name, exposes = _text(device, "friendly_name"), pick(device, "definition.exposes")
            fields = [pick(exposed, "property") for exposed in exposes] if isinstance(exposes, list) else []
            field = next((field for field in ZIGBEE_SENSES if field in fields), None)
            if field and is_topic(name) and not pick(device, "disabled"):
                yield name, field, _text(device, "definition.description")

    def _states(self, words: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
        """ESPHome and the statestream use the same topics. One writes `ON`, and the other `on`."""
        for topic, state in self._heard.items():
            if state in words and (match := _STATE.fullmatch(topic)):
                yield topic, match[1], match[2]

    def _esphome(self, configs: dict[tuple[str, str], JsonValue]) -> Iterator[Found]:
        by_topic = {topic: config for (topic, _), config in configs.items()}
        for topic, node, name in self._states(("ON", "OFF")):
            config = by_topic.get(topic)
            device = _text(config, "device.name", "dev.name")
            entity = _entity(f"{device} {_text(config, 'name')}") if device else None
            yield Found("esphome", None, f"{node}/{name}", _text(config, "device_class", "dev_cla"), entity)

    def _statestream(self) -> Iterator[Found]:
        for topic, base, name in self._states(("on", "off", "unavailable", "unknown")):
            senses = _text(self._heard.get(topic.removesuffix("state") + "device_class"), "")
            entity = f"binary_sensor.{name}"
            if re.fullmatch(r"[a-z0-9_]+", name):
                yield Found("homeassistant", None if base == "homeassistant" else base, entity, senses, entity)


def _text(document: JsonValue, *paths: str) -> str:
    return next((value for path in paths if isinstance(value := pick(document, path), str)), "")


def _entity(name: str) -> str:
    """The id that Home Assistant makes of a name."""
    return f"binary_sensor.{slugify(name, separator='_') or 'unknown'}"
