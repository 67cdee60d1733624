"""Hallwatch as a library: read a log, train a model, detect.

The names load when first used, because an agent imports this package and must not pay for NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hallwatch.engine import Believed, alert_changes, beliefs, detect, label, verdicts
    from hallwatch.errors import InputError
    from hallwatch.evaluation.backtest import backtest as evaluate
    from hallwatch.events import Event
    from hallwatch.floorplan.file import load_floorplan
    from hallwatch.floorplan.schema import Floorplan
    from hallwatch.frames import to_frame
    from hallwatch.logs.log import Log
    from hallwatch.logs.reading import read_log
    from hallwatch.messages.alert import Alert
    from hallwatch.model import Model, load_model
    from hallwatch.simulation.examples import simulate
    from hallwatch.training import train
    from hallwatch.trajectory.model import TrajectorySettings

__all__ = [
    "Alert", "Believed", "Event", "Floorplan", "InputError", "Log", "Model", "TrajectorySettings",
    "alert_changes", "beliefs", "detect", "evaluate", "label", "load_floorplan", "load_model", "read_log", "simulate",
    "to_frame", "train", "verdicts",
]  # fmt: skip

_MODULES = {
    "engine": ("Believed", "alert_changes", "beliefs", "detect", "label", "verdicts"),
    "errors": ("InputError",),
    "evaluation.backtest": ("evaluate",),
    "events": ("Event",),
    "floorplan.file": ("load_floorplan",),
    "floorplan.schema": ("Floorplan",),
    "frames": ("to_frame",),
    "logs.log": ("Log",),
    "logs.reading": ("read_log",),
    "messages.alert": ("Alert",),
    "model": ("Model", "load_model"),
    "simulation.examples": ("simulate",),
    "training": ("train",),
    "trajectory.model": ("TrajectorySettings",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"hallwatch.{module}"), "backtest" if name == "evaluate" else name)
    raise AttributeError(f"module 'hallwatch' has no attribute {name!r}")


def __dir__() -> list[str]:
    """So that a notebook completes the names before they are loaded."""
    return __all__
