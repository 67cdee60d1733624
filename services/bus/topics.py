"""Every topic of the mesh. `ANY` in place of a site, a sensor or a kind makes a filter."""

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


def readings(site: str, sensor: str) -> str:
    """Devices to ingest: `Reading`, or a bare state."""
    return f"{ROOT}/{site}/readings/{topic_id(sensor)}"


def rehearse(site: str) -> str:
    """To ingest: `Rehearsal`, which sets up this site's replay site."""
    return f"{ROOT}/{site}/rehearse"


def replay(site: str) -> str:
    """To ingest: `ReplayBatch`."""
    return f"{ROOT}/{site}/replay"


def refresh(site: str) -> str:
    """To every service, with no payload: the site's record or commands changed in the store. It only saves time."""
    return f"{ROOT}/{site}/refresh"


def status(site: str) -> str:
    """From ingest, retained: `SiteStatus`."""
    return f"{ROOT}/{site}/status"


def steps(site: str) -> str:
    """Ingest to the monitor: `Steps`."""
    return f"{ROOT}/{site}/steps"


def orders(site: str, sensor: str) -> str:
    """Ingest to one agent, or to `PACKED`: `Orders`."""
    return f"{ROOT}/{site}/orders/{topic_id(sensor)}"


def table(site: str, sensor: str, version: str) -> str:
    """The miner to one agent, retained: its DKSM `Table`. An empty payload withdraws it."""
    return f"{ROOT}/{site}/tables/{topic_id(sensor)}/{version}"


def handovers(site: str, sensor: str, to: str) -> str:
    """One agent to the next, or ingest for an agent that is away: `Handovers`, the AADP messages."""
    return f"{ROOT}/{site}/agents/{topic_id(sensor)}/handovers/{topic_id(to)}"


def answers(site: str, sensor: str) -> str:
    """An agent to the monitor, or ingest for an agent that is away: `Answers`, DAADA's verdict at each step."""
    return f"{ROOT}/{site}/agents/{topic_id(sensor)}/verdicts"


def heartbeat(site: str, sensor: str) -> str:
    """An agent, or `PACKED`, to ingest: `Heartbeat`."""
    return f"{ROOT}/{site}/agents/{topic_id(sensor)}/heartbeat"


def agent_health(site: str, sensor: str) -> str:
    """From an agent with a process of its own, retained: `Health`."""
    return f"{ROOT}/{site}/agents/{topic_id(sensor)}/health"


def progress(site: str) -> str:
    """The monitor to ingest and to a replay: `Progress`."""
    return f"{ROOT}/{site}/progress"


def alerts(site: str, kind: str) -> str:
    """From the monitor, at QoS 1: `Alert`."""
    return f"{ROOT}/{site}/alerts/{kind}"


def verdicts(site: str) -> str:
    """From the monitor: `ActivityVerdict`, one per activity."""
    return f"{ROOT}/{site}/verdicts"


def situation(site: str) -> str:
    """From the monitor, retained: `Situation`."""
    return f"{ROOT}/{site}/situation"


def activity(site: str) -> str:
    """From the monitor, retained: `CurrentActivity`."""
    return f"{ROOT}/{site}/activity"


def summary(site: str) -> str:
    """From the monitor, retained: `DailySummary`."""
    return f"{ROOT}/{site}/summary"


def health(service: str) -> str:
    """From a service, retained: `Health`."""
    return f"{ROOT}/{MESH}/health/{service}"
