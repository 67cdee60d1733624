"""The floorplan's `sources`: brokers that live readings come from."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from hallwatch.floorplan.section import Section

Preset = Literal["zigbee2mqtt", "homeassistant", "esphome"]

MAX_TOPIC = 500


def is_topic(text: str) -> bool:
    """Whether this names one topic, and so can match no other."""
    return 0 < len(text) <= MAX_TOPIC and not any(letter in "+#" or letter < " " for letter in text)


def _one_topic(text: str) -> str:
    if not is_topic(text):
        raise ValueError(f"a topic has 1 to {MAX_TOPIC} characters, and no + or #")
    return text


def _broker_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("mqtt", "mqtts") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError(
            "a broker's URL looks like mqtt://user:password@host:1883, or mqtts:// for TLS; "
            "in a password, write # as %23, / as %2F and ? as %3F"
        )
    return url


BrokerUrl = Annotated[str, AfterValidator(_broker_url)]
LINKED = "link"
"""In place of a source's URL: the home's broker dials ours."""


def _as_typed(value: object) -> object:
    return str(value).lower() if isinstance(value, int | float) else value


Topic = Annotated[str, AfterValidator(_one_topic)]
Value = Annotated[str, BeforeValidator(_as_typed)]


class Feed(Section):
    """Where one sensor is heard. A preset fills in whatever is left out."""

    name: Topic | None = Field(None, description="What the preset's system calls it, if that is not our name for it.")
    topic: Topic | None = Field(None, description="The topic of its state.")
    path: str | None = Field(None, description="Where the state is in a JSON payload, such as `sensor.motion`.")
    on_value: Value | None = Field(None, description="Movement, or open. Without it: on, true, 1, open and the like.")
    off_value: Value | None = Field(None, description="With `on_value`, any third value is then passed over.")
    momentary: bool = Field(False, description="It sends a message for each movement, and never repeats or ends one.")
    availability: Topic | None = Field(None, description="A topic that says online or offline.")
    battery: Topic | None = Field(None, description="A topic with the battery's percentage.")
    battery_path: str | None = Field(None, description="Where that is in a JSON payload, on `battery` or `topic`.")


class Source(Section):
    """One broker and the way its topics map to sensors."""

    broker: Annotated[str, AfterValidator(lambda given: given if given == LINKED else _broker_url(given))] = Field(
        repr=False, description="mqtt://user:password@host:port, mqtts:// for TLS, or `link` if the home dials out."
    )
    ca_file: str | None = Field(None, description="The certificate authority to trust in place of the system's.")
    protocol: Annotated[Literal["3.1.1", "5"], BeforeValidator(_as_typed)] = Field("3.1.1", description="Of MQTT.")
    preset: Preset | None = Field(None, description="It hears every sensor that no other source lists.")
    base: Topic | None = Field(None, description="The preset's base topic, if it is not the preset's name.")
    sensors: dict[str, Feed] = Field({}, description="Sensors that this source alone hears, and how.")

    @property
    def linked(self) -> bool:
        return self.broker == LINKED

    @field_validator("sensors", mode="before")
    @classmethod
    def _names_alone_will_do(cls, given: object) -> object:
        if isinstance(given, list) and all(isinstance(name, str) for name in given):
            given = dict.fromkeys(given)
        if isinstance(given, dict):
            return {name: {"name": feed} if isinstance(feed, str | None) else feed for name, feed in given.items()}
        return {} if given is None else given

    @model_validator(mode="after")
    def _can_be_heard(self) -> Self:
        if self.ca_file and not self.broker.lower().startswith("mqtts"):
            raise ValueError("a `ca_file` goes with an mqtts:// broker; this connection would not be encrypted")
        for name, feed in self.sensors.items():
            if not (feed.topic or self.preset):
                raise ValueError(f"{name!r} needs a `topic`, or the source a `preset`")
        return self
