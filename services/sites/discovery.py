"""Listens to a home's broker for its sensors, for `hallwatch init` and for the page."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from pydantic import BaseModel, Field

from hallwatch.floorplan.sources import Source
from services.ingest.sources.bridge import open_bus
from services.ingest.sources.draft import interpret
from services.ingest.sources.presets import Broker
from services.ingest.sources.survey import FILTERS, Survey
from services.runtime.clock import SYSTEM_CLOCK, Timer

WALK_SECONDS = 60.0
"""Long enough to walk past six sensors, where the broker holds nothing about them."""
SETTLE_SECONDS = 1.0
"""Retained messages have all come when there has been none for this long."""


class Device(BaseModel):
    """A sensor that was found, in the pieces that a floorplan needs."""

    name: str
    sensor: dict[str, Any] = Field(description="Its entry under `sensors`.")
    source: dict[str, Any] = Field(description="The source that hears it, without `broker` and `sensors`.")
    feed: dict[str, Any] = Field(description="Its entry under that source's `sensors`.")
    outer_door: bool | None = Field(description="Null for a door that may or may not lead outside.")
    doubt: str = Field(description="Why it had better be left out, if it had.")


def listen(source: Source, seconds: float | None, say: Callable[[str], None]) -> Survey:
    """Without `seconds`, until the broker has given what it retains, or else for the length of a walk."""
    survey, broker = Survey(), Broker.of(source)
    with closing(open_bus(broker)) as bus:
        bus.connect()
        bus.subscribe(*FILTERS)  # Afterwards, so that it carries on with those that the login is granted.
        say(f"Listening to {broker.address}.")
        deadline = Timer(SYSTEM_CLOCK, WALK_SECONDS if seconds is None else seconds, started=True)
        settled = Timer(SYSTEM_CLOCK, SETTLE_SECONDS, started=True)
        has_asked = False
        with suppress(KeyboardInterrupt):
            while not (deadline.due and settled.due):
                for message in bus.receive(0.1):
                    survey.hear(message)
                    if message.retained:
                        settled.start()
                if settled.due and not has_asked:
                    if survey.has_retained and seconds is None:
                        break
                    say("Walk past each sensor, and open each door. Ctrl-C when you are done.")
                    has_asked = True
    return survey


def find_devices(source: Source, seconds: float) -> list[Device]:
    """Each as `init` would write it, also those that `init` would leave out."""
    connection = source.model_dump(exclude_defaults=True, include={"ca_file", "protocol"})
    return [
        Device(
            name=entry.name,
            sensor=entry.facts(),
            source={**connection, "preset": entry.found.preset, "base": entry.found.base},
            feed={"name": entry.found.name, **entry.feed()},
            outer_door=entry.outer,
            doubt=entry.doubt,
        )
        for entry in interpret(listen(source, seconds, lambda _: None).found())
    ]
