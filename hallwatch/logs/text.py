"""Bytes to text. Every file that Hallwatch reads is UTF-8."""

from hallwatch.errors import InputError


def decode(data: bytes, name: str) -> str:
    """The text of the file called `name`, without its byte order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text; save the file with the encoding UTF-8") from None
