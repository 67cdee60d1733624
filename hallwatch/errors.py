"""The one exception that stands for a user's mistake."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import ValidationError

Valid = TypeVar("Valid")


class InputError(Exception):
    """Something the user gave us is wrong. The message names the file, the line and the cause."""


def explain(error: ValidationError) -> str:
    """Pydantic's first complaint as one line, such as `sensors.hall.kind: Input should be 'motion'`."""
    first = error.errors(include_url=False)[0]
    where = ".".join(str(part) for part in first["loc"])
    cause = first["msg"].removeprefix("Value error, ")
    return f"{where}: {cause}" if where else cause


def validated(validate: Callable[[object], Valid], given: object) -> Valid:
    """What a model's `model_validate` makes of a user's data. Its complaint is the user's mistake."""
    try:
        return validate(given)
    except ValidationError as error:
        raise InputError(explain(error)) from None
