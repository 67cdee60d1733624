"""The payloads of the mesh's own topics. All are JSON.

`run` names one life of a site. A new replay is a new run, and whatever is still in flight from the old one is ignored.
"""

from pydantic import BaseModel, ConfigDict, Field

from hallwatch.events import Event
from hallwatch.messages.aadp import Handover, Order, Step, Verdict

MAX_READING_BYTES = 1024
MAX_REPLAY_BATCH = 2000


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Reading(Payload):
    """What a device says. `time` is when it happened; `id`, or else `time`, serves to recognise a repeat."""

    state: bool | float | str
    id: int | str | None = None
    time: float | str | None = None


class Rehearsal(Payload):
    """Asks for an empty replay site with this site's model."""

    run: str = Field(pattern=r"^[a-z0-9]{1,32}$")
    notify: bool = False


class ReplayBatch(Payload):
    """The next part of a log. Ingest takes it only if it follows on from what it has, so it is safe to send twice."""

    run: str
    offset: int
    """How many events come before these."""
    events: tuple[Event, ...] = Field(max_length=MAX_REPLAY_BATCH)
    clock: float | None = None
    """The log has nothing more before this time."""
    last: bool = False
    """The replay ends here, at `clock` if there is one."""


class SiteStatus(Payload):
    """Ingest's view of a site."""

    time: float = 0.0
    """Of this report, by the sender's machine."""
    run: str
    live: bool
    version: str
    """The model in force."""
    ready: bool
    """Every agent has its table of that model, or is known to be away."""
    seq: int
    """The journal's last entry."""
    clock: float | None
    received: int
    """Events of a replay taken so far."""
    finished: bool
    agents: dict[str, tuple[str, ...]]
    """The table versions that each agent last reported."""
    away: tuple[str, ...]
    """The agents that are being routed round."""
    heard: dict[str, float]
    """When each sensor last reported."""
    levels: dict[str, str] = {}
    """The last reading of each meter and thermometer."""
    refused: dict[str, int]
    """Messages refused since ingest started, by cause."""
    cut_off: bool = False
    """Most of the sensors that show movement are behind lost bridges."""


class Steps(Payload):
    """Journal entries in order. The journal ends at `head`, and nothing that follows will be earlier than `clock`."""

    run: str
    steps: tuple[Step, ...]
    head: int
    clock: float | None


class Orders(Payload):
    run: str
    orders: tuple[Order, ...]


class Handovers(Payload):
    run: str
    handovers: tuple[Handover, ...]


class Answers(Payload):
    run: str
    verdicts: tuple[Verdict, ...]


class Heartbeat(Payload):
    """The table versions that each of the sender's agents holds."""

    versions: dict[str, tuple[str, ...]]


class Progress(Payload):
    """The monitor has judged everything up to `seq`. If `stalled`, ingest sends what follows again."""

    run: str
    seq: int
    stalled: bool = False


class CurrentActivity(Payload):
    activity: str
    since: str


class Health(Payload):
    """A process is alive, and its messages get through."""

    service: str
    time: float
    counts: dict[str, int]
    workers: int = 1
    """How many share this service's sites. Reports left behind by a larger set say another number."""
    stuck: frozenset[str] = frozenset()
    """Sites that it is failing to serve, though it is alive."""
    behind: frozenset[str] = frozenset()
    """Live sites that it has not lately been up to date with."""
