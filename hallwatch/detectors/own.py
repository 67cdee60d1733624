"""Detectors of a user's own: passed to `train`, or installed through an entry point.

A model holds only such a detector's name, and its limits as plain JSON. The name is never imported: it is looked up
among the classes that the caller gave and the packages that are installed. Their code is not trusted to be right, so
what it hands over is checked, and where it can't run a stand-in says so while the other detectors go on.
"""

import logging
import re
from collections.abc import Callable, Mapping
from functools import cache
from math import inf
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from hallwatch.detectors.base import AnyDetector, Detector, Finding, Learned
from hallwatch.detectors.catalogue import DETECTORS
from hallwatch.detectors.runner import failure
from hallwatch.errors import InputError
from hallwatch.home.layout import Layout
from hallwatch.home.state import HomeState
from hallwatch.installed import GROUP, installed_detectors
from hallwatch.units import HOUR

NAME = re.compile(r"[a-z0-9_]{1,64}")
"""Of a detector, and of a kind of alert."""

Kinds = Mapping[str, type[AnyDetector]]

log = logging.getLogger(__name__)


class Stored(Learned):
    """An own detector's limits, which only its class can check."""

    model_config = ConfigDict(extra="allow")


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
"""Built on first use, since `detect` needs none."""


def checked(kind: object) -> type[AnyDetector]:
    """Refuses a class that would fail later, in a snapshot or under another detector's name."""
    if not (isinstance(kind, type) and issubclass(kind, Detector) and NAME.fullmatch(getattr(kind, "name", ""))):
        raise InputError(f"{kind!r} is not a subclass of Detector with a `name` of small letters, digits and _")
    if DETECTORS.get(kind.name, kind) is not kind:
        raise InputError(f"a built-in detector is named {kind.name!r}; give {kind.__name__} another name")
    try:
        kind.learned_type()
        adapter(kind.state_type).validate_json(adapter(kind.state_type).dump_json(kind.state_type()))
    except Exception as error:
        cause = "needs a default for all that it learns and remembers, of JSON's types and finite"
        raise InputError(f"the detector {kind.name!r} {cause}") from error
    return kind


@cache
def load_installed(name: str) -> type[AnyDetector]:
    if (point := installed_detectors().get(name)) is None:
        raise InputError(describe_missing(name))
    try:
        kind = checked(point.load())
    except Exception as error:
        raise InputError(f"the installed detector {name!r} can't be loaded: {type(error).__name__}: {error}") from error
    if kind.name != name:
        raise InputError(f"the entry point {name!r} must have the name of its detector, {kind.name!r}")
    return kind


def describe_missing(name: str) -> str:
    return (
        f"the model's detector {name!r} is not installed; install the package that offers it under `{GROUP}`, "
        "or in Python pass its class to `load_model`"
    )


class StandIn(Detector[Learned, Any]):
    """Keeps an alert open for as long as the detector of its name can't run."""

    what, due = "", -inf

    def deadline(self) -> float:
        return self.due

    def on_deadline(self) -> Finding:
        self.due = self.scene.now + HOUR
        return failure(self.name, self.what, self.scene.now)._replace(lasts=2 * HOUR)

    def is_over(self, finding: Finding) -> bool:
        return False


def stand_in(name: str, what: str) -> type[AnyDetector]:
    return type(name, (StandIn,), {"name": name, "what": what})


def start(name: str, given: Kinds, layout: Layout, scene: HomeState, stored: Learned, state: Any) -> AnyDetector:
    """The detector, from its stored limits and its state or the JSON of that; or else a stand-in."""
    try:
        kind = given.get(name) or load_installed(name)
        detector = kind(layout, scene, kind.learned_type.model_validate(stored.model_dump()))
    except Exception as error:
        log.error("the detector %s can't run: %s", name, error)
        what = "can't be started" if name in given or name in installed_detectors() else "is not installed"
        return stand_in(name, what)(layout, scene, stored, state)
    try:
        detector.state = detector.state if state is None else adapter(kind.state_type).validate_python(state)
    except ValueError:
        log.warning("the detector %s starts afresh, since what it remembered doesn't fit its `state_type`", name)
    return detector


def plain_state(state: object) -> object:
    """As a snapshot can hold it."""
    try:
        return adapter(Any).dump_python(state, mode="json")
    except ValueError:
        return "not JSON"


def vetted(name: str, finding: Finding, now: float) -> Finding:
    """The finding, if an alert can be made of it and stored; else word of that."""
    try:
        sound: Finding = adapter(Finding).validate_json(adapter(Finding).dump_json(finding, warnings=False))
        if not (NAME.fullmatch(sound.kind) and 0 <= sound.since <= now):
            raise ValueError("a kind is small letters, digits and _, and `since` a time that has passed")
    except (ValueError, TypeError) as error:
        log.error("the detector %s made a finding that can't be used: %s", name, error)
        return failure(name, "has made a finding that can't be used", now)
    return sound
