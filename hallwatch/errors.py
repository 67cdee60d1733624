"""The one exception that stands for a user's mistake."""

from pydantic import ValidationError


class InputError(Exception):
    """Something the user gave us is wrong. The message names the file, the line and the cause."""


def explain(error: ValidationError) -> str:
    """Pydantic's first complaint as one line, such as `sensors.hall.kind: Input should be 'motion'`."""
    first = error.errors(include_url=False)[0]
    where = ".".join(str(part) for part in first["loc"])
    cause = first["msg"].removeprefix("Value error, ")
    return f"{where}: {cause}" if where else cause
