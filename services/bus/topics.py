"""Every topic of the mesh. `ANY` in place of a site, a sensor or a kind makes a filter."""

import re
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote, unquote

ROOT = "hallwatch"
MESH = "_mesh"
"""Stands where the site would, in topics about a service. No site's id starts with an underscore."""
REPLAY_SUFFIX = "-replay"


class Level(str):
    """A topic level that is used as it is, where a sensor's name would be escaped."""


ANY = Level("+")
PACKED = Level("@packed")
"""Stands for all of a site's agents when they share a process. No escaped name holds an `@`."""
WAKE = Level("@wake")
"""In place of a sensor, with no payload: a reading has reached ingest by another way than the broker."""
LINK_BEAT, LINK_STATE = "@link/uptime", "@link/state"
"""Among a linked home's own topics: its broker's uptime, and 1 or 0 for whether its bridge is connected."""


@lru_cache(maxsize=4096, typed=True)
def topic_id(name: str) -> str:
    """A sensor's name as one safe level: `Hall #2` becomes `Hall%20%232`."""
    return name if isinstance(name, Level) else quote(name, safe="")


def sensor_name(level: str) -> str:
    return unquote(level)


def split(topic: str) -> tuple[str, str, list[str]]:
    """The site, the channel and the remaining levels."""
    _, site, channel, *rest = topic.split("/")
    return site, channel, rest


def replay_site(site: str) -> str:
    """The scratch site that logs are replayed into, beside a live one."""
    return site.removesuffix(REPLAY_SUFFIX) + REPLAY_SUFFIX


def _topic(shape: str) -> Callable[..., str]:
    """A function from the names in the shape's braces to the topic. All but the first are escaped."""
    template = re.sub(r"{\w+}", "{}", f"{ROOT}/{shape}")
    return lambda first, *names: template.format(first, *map(topic_id, names))


readings = _topic("{site}/readings/{sensor}")
"""Devices to ingest: `Reading`, or a bare state."""
link = _topic("{site}/link/")
"""A home's own broker to ingest: what comes before each topic that it bridges."""
rehearse = _topic("{site}/rehearse")
"""To ingest: `Rehearsal`, which sets up this site's replay site."""
replay = _topic("{site}/replay")
"""To ingest: `ReplayBatch`."""
refresh = _topic("{site}/refresh")
"""To every service, with no payload: the site's record or commands changed in the store. It only saves time."""
status = _topic("{site}/status")
"""From ingest, retained: `SiteStatus`."""
steps = _topic("{site}/steps")
"""Ingest to the monitor: `Steps`."""
orders = _topic("{site}/orders/{sensor}")
"""Ingest to one agent, or to `PACKED`: `Orders`."""
table = _topic("{site}/tables/{sensor}/{version}")
"""The miner to one agent, retained: its DKSM `Table`. An empty payload withdraws it."""
handovers = _topic("{site}/agents/{sensor}/handovers/{to}")
"""One agent to the next, or ingest for an agent that is away: `Handovers`, the AADP messages."""
answers = _topic("{site}/agents/{sensor}/verdicts")
"""An agent to the monitor, or ingest for an agent that is away: `Answers`, DAADA's verdict at each step."""
heartbeat = _topic("{site}/agents/{sensor}/heartbeat")
"""An agent, or `PACKED`, to ingest: `Heartbeat`."""
agent_health = _topic("{site}/agents/{sensor}/health")
"""From an agent with a process of its own, retained: `Health`."""
progress = _topic("{site}/progress")
"""The monitor to ingest and to a replay: `Progress`."""
alerts = _topic("{site}/alerts/{kind}")
"""From the monitor, at QoS 1: `Alert`."""
questions = _topic("{site}/questions")
"""From the monitor, at QoS 1: `Question`, each step of a check-in."""
verdicts = _topic("{site}/verdicts")
"""From the monitor: `ActivityVerdict`, one per activity."""
situation = _topic("{site}/situation")
"""From the monitor, retained: `Situation`."""
activity = _topic("{site}/activity")
"""From the monitor, retained: `CurrentActivity`."""
summary = _topic("{site}/summary")
"""From the monitor, retained: `DailySummary`."""
health = _topic(MESH + "/health/{service}")
"""From a service, retained: `Health`."""
