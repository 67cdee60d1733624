"""Addresses and paths that work on this machine, but would not from inside a container."""

import re
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from hallwatch.errors import InputError
from hallwatch.floorplan.amending import SECRET_SECTIONS
from hallwatch.floorplan.schema import Floorplan

_LOOPBACK_URL = re.compile(r"[a-z0-9+]+://([^/]*@)?(localhost|127\.\d+\.\d+\.\d+|\[::1\])([:/?#]|$)", re.IGNORECASE)
_ADVICE = "in a container that is the container itself; for this machine, write host.docker.internal"


def check_reach(plan: Floorplan) -> None:
    """Refuse a source that would never be heard, or a contact who would never be told."""
    for where, text in _texts("", plan.model_dump(mode="json", include=set(SECRET_SECTIONS), by_alias=True)):
        if match := _LOOPBACK_URL.match(text):
            raise InputError(f"the floorplan's {where} is at {match[2]}, but {_ADVICE}")


def with_authorities(plan: Floorplan) -> tuple[Floorplan, dict[str, bytes]]:
    """The plan with each source's `ca_file` where a container finds it, and the files to put there."""
    sources, files = [], {}
    for number, source in enumerate(plan.sources, 1):
        if source.ca_file:
            files[name := f"trust/source-{number}.pem"] = Path(source.ca_file).read_bytes()
            source = source.model_copy(update={"ca_file": f"/{name}"})
        sources.append(source)
    return plan.model_copy(update={"sources": tuple(sources)}), files


def database_setting(url: str) -> str:
    """The text of an environment file. In single quotes, Compose leaves a `$` alone."""
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if not (parsed and parsed.get_backend_name() == "postgresql" and parsed.host):
        raise InputError("--database looks like postgresql://user:password@host/name")
    text = parsed.render_as_string(hide_password=False)
    if match := _LOOPBACK_URL.match(text):
        raise InputError(f"--database is at {match[2]}, but {_ADVICE}")
    if re.search(r"['\\\n]", text):
        raise InputError("--database: a host or a database can't have a quote or a backslash in its name")
    return f"HALLWATCH_DATABASE='{text}'\n"


def _texts(where: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield where, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(f"{where}.{key}".lstrip("."), inner)
