"""The floorplans that ship with Hallwatch."""

from importlib.resources import files

from hallwatch.errors import InputError
from hallwatch.floorplan.file import parse_floorplan
from hallwatch.floorplan.schema import Floorplan

EXAMPLES = ("flat", "office")


def example_floorplan(name: str) -> Floorplan:
    """A flat with 10 sensors, or an office with 41."""
    if name not in EXAMPLES:
        raise InputError(f"no example floorplan {name!r}; there are {' and '.join(EXAMPLES)}")
    return parse_floorplan((files("floorplans") / f"{name}.yaml").read_text(encoding="utf-8"), f"{name}.yaml")
