"""Keeps text from being run as a formula by a spreadsheet, in a way that can be undone."""

import re

_RISKY = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?(e[-+]\d+)?")


def guard(text: str) -> str:
    """Puts an apostrophe before a would-be formula. A negative number is none."""
    return f"'{text}" if _RISKY.match(text) and not _NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    """The reverse of `guard`."""
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
