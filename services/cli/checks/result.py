"""What a check found."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from services.cli.output import NAMES_SHOWN


class Result(NamedTuple):
    status: Literal["ok", "warn", "fail"]
    check: str
    found: str
    remedy: str = ""
    """What to do. Whatever is not `ok` has one."""
    site: str | None = None


def some(names: Iterable[str]) -> str:
    """The first few, and how many more."""
    ordered = sorted(names)
    more = len(ordered) - NAMES_SHOWN
    return ", ".join(ordered[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
