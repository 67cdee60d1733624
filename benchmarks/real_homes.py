"""The real homes, and which of them may be tuned on."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hallwatch.evaluation.home import Home
from hallwatch.evaluation.split import Split, longest_stretch, split_after, whole_days
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.reading import read_log

TUNING_HOMES = ("0cda9", "2f54b", "55cd4", "7db78", "96adf")
"""The first five `tihm` homes by id. Of `tihm-short`, the first, third and so on by id are tuned on too."""

ZONE = ZoneInfo("UTC")
"""These logs hold clock times with no zone."""

TRAIN_DAYS = 21
SHORT_TEST_DAYS = 7
"""A home too short for three weeks' training and this many test days trains for less."""


class RealHome(NamedTuple):
    home: Home
    split: Split
    contacts: frozenset[str]


def find_homes(data: Path, wanted: Sequence[str]) -> dict[str, Path]:
    """Each wanted word is a folder, a home's id, `tuning` or `held-out`; or `tihm:held-out` for those that are both."""
    found = {"casas-flat": (data / "casas-flat", {"casas-flat"})}
    for folder in ("tihm", "tihm-short"):
        for number, file in enumerate(sorted((data / folder).glob("*.csv*"))):
            name = file.name.split(".")[0]
            tuning = name in TUNING_HOMES if folder == "tihm" else number % 2 == 0
            found[f"{folder}/{name}"] = file, {folder, name, f"{folder}/{name}", "tuning" if tuning else "held-out"}
    choices = [set(word.split(":")) for word in wanted]
    for word, choice in zip(wanted, choices, strict=True):
        if not any(choice <= tags for _, tags in found.values()):
            sys.exit(f"no home {word!r} in {data}; there are: {', '.join(found)}")
    return {name: path for name, (path, tags) in found.items() if any(choice <= tags for choice in choices)}


def load_home(path: Path, train_days: int | None = None, floorplan: Floorplan | None = None) -> RealHome | None:
    """The home's longest unbroken stretch. None if it leaves less than two days to test on."""
    log = read_log(path)
    stretch = longest_stretch(log.events, ZONE)
    days = whole_days(stretch, ZONE)
    if train_days is None:
        train_days = min(TRAIN_DAYS, max(days // 2, days - SHORT_TEST_DAYS))
    if days < train_days + 2:
        return None
    home = Home(stretch, infer_floorplan(stretch, floorplan, contacts=log.contacts))
    return RealHome(home, split_after(stretch, train_days, ZONE), frozenset(log.contacts))
