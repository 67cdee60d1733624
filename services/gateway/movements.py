"""Journal entries as the live floorplan shows them."""

from collections.abc import Iterable
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from hallwatch.messages.aadp import Step

LATEST = 25
"""Entries worth drawing: more than the longest route. A fast replay brings a thousand at a time."""


class Movement(BaseModel):
    """A reading, and the hand-over that it caused, if any."""

    seq: int
    time: datetime
    sensor: str
    state: str
    came_from: str | None = Field(description="The sensor whose agent handed the route to this one's.")
    new_route: bool = Field(description="The route begins at `came_from`.")


def movements(steps: Iterable[Step]) -> list[Movement]:
    return [
        Movement(
            seq=step.seq,
            time=datetime.fromtimestamp(step.time, UTC),
            sensor=step.sensor,
            state=step.state,
            came_from=step.order.sensor if step.order and step.order.to else None,
            new_route=bool(step.order and (step.order.closes or not step.order.previous)),
        )
        for step in steps
        if step.sensor
    ]
