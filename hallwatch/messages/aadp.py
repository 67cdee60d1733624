"""What ingest, the agents and the monitor say to each other about one site.

These are named tuples because `detect` builds several for every reading. Pydantic checks them where they cross a wire.

The tracker turns each journal entry into a `Step`. A step holds at most one `Order`, and the agent that it names
answers with exactly one `Verdict` of the same `seq`. So the monitor always knows what it is waiting for, and any of
these messages can be sent again without harm.
"""

from typing import NamedTuple

from hallwatch.messages.controls import Control

build = tuple.__new__
"""`build(Stay, fields)` is `Stay(*fields)` in half the time. It needs every field, defaults included."""

Membership = tuple[float, float, float]
"""How far a duration is short, medium and long."""


class Stay(NamedTuple):
    """The paper's basic activity: the time from a sensor's first trigger until the person showed up elsewhere."""

    sensor: str
    seconds: float
    membership: Membership


Route = tuple[Stay, ...]


class Order(NamedTuple):
    """Ingest tells a sensor's agent to judge the stay there."""

    seq: int
    version: str
    """The model whose table must judge it."""
    sensor: str
    arrived: float
    time: float
    to: str
    """Where the person showed up at `time`. Empty for a clock tick: they are still here."""
    previous: int
    """The `seq` of the hand-over that brings the route so far; 0 if this stay starts the trajectory."""
    origin: int
    """The `seq` of the first order that the route so far can be rebuilt from."""
    started: float
    """When the person arrived at the trajectory's first sensor."""
    closes: bool
    """This stay ends its trajectory, and is also the first stay of the next."""
    gap: bool
    """`to` is no neighbour of `sensor`."""
    overdue: bool
    """An earlier order was this stay's clock tick."""


class Handover(NamedTuple):
    """The AADP state-change message, addressed to the agent of sensor `to`."""

    seq: int
    to: str
    route: Route
    decided: bool
    """An earlier agent has already found this activity abnormal."""
    blind: bool = False
    """Part of the route went unjudged because an agent was away."""


class Verdict(NamedTuple):
    """DAADA's answer at one step of a trajectory."""

    seq: int
    time: float
    sensor: str
    started: float
    step: int
    """The number of stays so far, this one included."""
    score: float
    """Equation 2's un-similarity to the nearest pattern, with a slip counted once; always finite."""
    abnormal: bool
    decides: bool
    """True once per activity: at its first abnormal step, or else at its last step."""
    overstay: bool
    """Raised on the clock, with the person still there."""
    route: Route
    nearest: Route
    blind: bool = False
    """Not judged, because an agent was away."""


class Step(NamedTuple):
    """One numbered journal entry: a reading (`sensor` is set), a `control`, or an agent's clock tick (neither)."""

    seq: int
    time: float
    sensor: str = ""
    state: str = ""
    activity: str = ""
    order: Order | None = None
    control: Control | None = None
