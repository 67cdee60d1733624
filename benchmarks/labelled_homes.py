"""The real homes whose labels say when the resident was out and when in bed."""

import csv
import lzma
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.real_homes import TRAIN_DAYS, RealHome, load_home
from hallwatch.events import Span
from hallwatch.floorplan.schema import Floorplan

LABELLED = ("casas-flat", "kasteren-b", "kasteren-c")

KASTEREN_TRAIN_DAYS = 7
"""Their labels cover only two or three weeks."""

MAT = "bed"

KASTEREN = {
    "kasteren-b": {
        "hall": {"4": "door"},
        "bedroom": {
            "PIR slaapkamer": "motion",
            "press bed links": MAT,
            "press bed rechts": MAT,
            "Bedroom door": "door",
        },
        "bathroom": {"PIR badkamer": "motion", "toilet door": "door", "toilet flush": "contact"},
        "kitchen": {
            "PIR keuken": "motion",
            **dict.fromkeys(["cupboard groceries", "cupboard plates", "fridge", "magnetron", "toaster"], "contact"),
        },
    },
    "kasteren-c": {
        "hall": {"front door reed": "door", "keys": "contact"},
        "bedroom": {
            "dresser pir": "motion",
            "bed mat left pressure mat": MAT,
            "mat bed right pressure mat": MAT,
            "bedroom door": "door",
        },
        "bathroom": {"bathtub pir": "motion", "bath lift left": "contact", "sink top flush": "contact"},
        "living": {"matt couch living room": "motion"},
        "kitchen": dict.fromkeys(["microwave reed", "refrigerator reed", "cutlery drawer mercury sensor"], "contact"),
    },
}
"""What the owner of each house would write down, model-labelled from the sensors' names. The rest is left to inference.

House B's front door has only a number: sensor 4 fires within two minutes of 44 of the 48 labelled comings and goings.
"""


class LabelledHome(NamedTuple):
    real: RealHome
    floorplan: Floorplan | None
    known: list[Span]
    """When the labels can be relied on."""
    out: list[Span]
    in_bed: list[Span]
    night_trips: list[Span]


def load_labelled(data: Path, name: str, *, stated: bool = False) -> LabelledHome:
    """`stated` gives a `kasteren` house a floorplan."""
    if name == "casas-flat":
        return _flat(data / name)
    house = data / "kasteren" / name.removeprefix("kasteren-")
    log = house.with_name(f"{house.name}-sensors.csv.xz")
    real = _load(log, KASTEREN_TRAIN_DAYS)
    plan = _floorplan(name, real.home.plan.sensors) if stated else None
    with lzma.open(house.with_name(f"{house.name}-activities.csv.xz"), "rt") as file:
        rows = [(_time(row["start"]), _time(row["end"]), row["activity"]) for row in csv.DictReader(file)]
    out, in_bed, toilet = (
        [(start, end) for start, end, label in rows if label == wanted]
        for wanted in ("leave-house", "go-to-bed", "use-toilet")
    )
    trips = [trip for trip in toilet if any(start < trip[0] and trip[1] + 600 < end for start, end in in_bed)]
    known = [(rows[0][0], max(end for _, end, _ in rows))]
    return LabelledHome(_load(log, KASTEREN_TRAIN_DAYS, plan) if plan else real, plan, known, out, in_bed, trips)


def _floorplan(name: str, logged: Iterable[str]) -> Floorplan:
    rooms = KASTEREN[name]
    stated = {sensor: {"kind": kind, "room": room} for room in rooms for sensor, kind in rooms[room].items()}
    return Floorplan(
        rooms={room: {"kind": room} for room in rooms},
        sensors={sensor: stated.get(sensor) for sensor in logged},
        outer_doors=[next(iter(rooms["hall"]))],
    )


def _flat(folder: Path) -> LabelledHome:
    """Out is from the end of a `Leave_Home` to the next `Enter_Home`.

    Four comings or goings have no label, so between two of a kind in a row nothing is known.
    """
    with lzma.open(folder / "events.txt.xz", "rt") as file:
        marks = [(_time(f"{parts[0]} {parts[1]}"), *parts[4:]) for line in file if len(parts := line.split()) == 6]

    def spans(label: str) -> list[Span]:
        own = [(time, edge) for time, marked, edge in marks if marked == label]
        return [(start, end) for (start, edge), (end, _) in pairwise(own) if edge == "begin"]

    passages = sorted(
        [(end, "out") for _, end in spans("Leave_Home")] + [(start, "in") for start, _ in spans("Enter_Home")]
    )
    between = [((start, end), now) for (start, now), (end, then) in pairwise(passages) if now != then]
    known, out = [span for span, _ in between], [span for span, now in between if now == "out"]
    real = _load(folder, TRAIN_DAYS)
    return LabelledHome(real, None, known, out, spans("Sleeping_in_Bed"), spans("Bed_Toilet_Transition"))


def _load(path: Path, train_days: int, floorplan: Floorplan | None = None) -> RealHome:
    if (real := load_home(path, train_days, floorplan)) is None:
        raise ValueError(f"{path} is shorter than it should be")
    return real


def _time(text: str) -> float:
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
