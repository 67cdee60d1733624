"""All that a monitor remembers, and its form as text."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import ValidationError

from hallwatch.alerts.blindness import Outage
from hallwatch.alerts.ledger import Cases
from hallwatch.detectors.base import REMINDER_SECONDS, Finding
from hallwatch.detectors.catalogue import DETECTORS
from hallwatch.detectors.format_1 import MERGED
from hallwatch.detectors.own import adapter
from hallwatch.errors import InputError, explain
from hallwatch.home.state import LONG_AGO, HomeState
from hallwatch.home.whereabouts import LEAVES
from hallwatch.messages.aadp import Verdict
from hallwatch.units import DAY


@dataclass(slots=True)
class Memory:
    format: Literal[2] = 2
    scene: HomeState = field(default_factory=HomeState)
    cases: Cases = field(default_factory=Cases)
    outages: list[Outage] = field(default_factory=list)
    verdict: Verdict | None = None
    """The latest, whose route an alert may show."""
    wake: float | None = None
    """When the timers are next looked at; `None` until the clock starts."""
    states: dict[str, Any] = field(default_factory=dict)
    """Each detector's state, by its name. That of a user's own is plain JSON until the detector is started."""


def dump_memory(memory: Memory) -> str:
    return adapter(Memory).dump_json(memory).decode()


def _upgrade(snapshot: str) -> str:
    """Format 1 knew the last movement and the last door, and kept each timer in a detector of its own."""
    if not snapshot.startswith('{"format":1,'):
        return snapshot
    stored = json.loads(snapshot)
    scene, states = stored["scene"], stored["states"]
    seen, has_left = max(scene["moved"], scene["stirred"]), bool(scene["door"]) and scene["since_door"] <= 1
    stay, told = states.get("overstay", {}), {"faults": scene["faulty"]}
    entered = stay["entered"] if stay.get("room") else seen
    resident = dict.fromkeys(("seen", "heard"), seen) | dict.fromkeys(("settled", "on_feet", "arrived"), entered)
    resident |= {"sensor": scene["sensor"], "left": scene["door_used"], "leaving": has_left, "out": LEAVES * has_left}
    scene["resident"] = resident
    scene["health"] = {**states.get("sensor_chattering", {}), **states.get("sensor_silent", {})}
    stay["over_limit"] = entered if stay.get("over_limit") else LONG_AGO
    states |= {"no_movement": {}, "overstay": stay, "sensor_silent": told, "sensor_chattering": told}
    for case in stored["cases"]["running"]:
        if case["detector"] in (*MERGED, "no_movement"):
            case["detector"], states["no_movement"] = "no_movement", {"silence": seen}
        if (finding := Finding(*case["finding"])).family == "stillness":
            resident["on_feet"] = min(resident["on_feet"], finding.since)
            case["finding"] = finding._replace(reminder=DAY if finding.kind == "long_absence" else REMINDER_SECONDS)
            if case["alert"] and case["alert"]["status"] == "acknowledged":
                case["remind"] = scene["now"] + case["finding"].reminder
    return json.dumps(stored | {"format": 2})


def load_memory(snapshot: str) -> Memory:
    try:
        memory: Memory = adapter(Memory).validate_json(_upgrade(snapshot))
        memory.states = {
            name: adapter(DETECTORS[name].state_type).validate_python(state) if name in DETECTORS else state
            for name, state in memory.states.items()
        }
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError("not a monitor snapshot that this release can read") from None
    except ValidationError as error:
        raise InputError(f"not a monitor snapshot that this release can read ({explain(error)})") from None
    return memory


LEAST_INSTANT = 1e8
"""Three years in seconds: more than any length or count that a monitor keeps, and less than any instant."""


def shifted(snapshot: str, seconds: float) -> str:
    """The same memory, as if the clock had always been this much further on."""

    def shift(text: str) -> float:
        return float(text) + seconds if float(text) > LEAST_INSTANT else float(text)

    return json.dumps(json.loads(snapshot, parse_float=shift))
