"""Time zones by name."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hallwatch.errors import InputError


def find_zone(name: str | None) -> ZoneInfo:
    """The zone of that name, or UTC; never the machine's."""
    try:
        return ZoneInfo("UTC" if name is None else name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"unknown time zone {name!r}; use a name such as Europe/London") from None
