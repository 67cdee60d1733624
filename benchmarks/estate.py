"""Many simulated homes of eight slow sensors, each with its own history, model and further readings."""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import repeat
from pathlib import Path

from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.model import Model, load_model
from hallwatch.simulation.resident import simulate
from hallwatch.training import train

LEARNING_DAYS = 10
"""What Home Assistant keeps by default."""
READINGS_PER_DAY = 450
"""The real rate of such a home."""
BLIND_SECONDS = 70
"""Like the TIHM homes' sensors, these report only activations, and at most one in this long."""

PLAN = Floorplan.model_validate(
    {
        "timezone": "Europe/London",
        "sensors": ["front door", "hall", "kitchen", "fridge door", "bathroom", "bedroom", "lounge", "dining room"],
    }
)


def name(number: int) -> str:
    return f"home-{number:04}"


@cache
def later_sensors(number: int) -> list[str]:
    return [event.sensor for event in readings(number, 2, later=True)]


def readings(number: int, days: float, *, later: bool = False) -> list[Event]:
    return list(_slowly(simulate(PLAN, days=days, seed=2 * number + later)))


def _slowly(events: list[Event]) -> Iterator[Event]:
    last: dict[str, float] = {}
    for time, sensor, state, _ in events:
        if state == ON and time - last.get(sensor, 0) >= BLIND_SECONDS:
            last[sensor] = time
            yield Event(time, sensor, ON)


def _train(number: int, folder: Path) -> Path:
    file = folder / f"{name(number)}.model"
    if not file.exists():
        train(readings(number, LEARNING_DAYS), PLAN).save(file)
    return file


def models(count: int, folder: Path) -> Iterator[Model]:
    """Trains on every core. A model that is already in the folder is used again."""
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with ProcessPoolExecutor() as pool:
        yield from map(load_model, pool.map(_train, range(count), repeat(folder)))
