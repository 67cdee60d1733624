"""A stack of containers, and its Compose file."""

import re
import sys
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from zlib import crc32

import jinja2
import yaml

from services.bus.share import Share
from services.cli.container.layout import SERVICES


@dataclass(frozen=True)
class Stack:
    """Paths on the host are relative to the Compose file."""

    project: str
    site: str
    sensors: tuple[str, ...]
    """Those with an agent's container. With none, the agents are packed."""
    workers: int
    console: tuple[str, ...]
    """The options that tell the console of the site's files."""
    speed: str
    context: str
    """The folder that the images are built from."""
    given: str | None = None
    """The folder with the site's files."""
    tls: str | None = None
    """The folder with `cert.pem` and `key.pem`."""
    trust: str | None = None
    """The folder with the certificate authorities of the floorplan's sources."""
    database: str | None = None
    """The file that sets HALLWATCH_DATABASE."""
    digest: str = ""
    """Of the files above. Compose makes a container anew only if its description changes, so this is a label."""

    def text(self) -> str:
        templates = jinja2.Environment(
            trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
        )
        templates.filters.update(quoted=quoted, agent=agent_name)
        template = templates.from_string(files("services.cli.compose").joinpath("compose.yml.j2").read_text("utf-8"))
        shares = [Share(number, self.workers) for number in range(1, self.workers + 1)]
        logins = [name for name in SERVICES if name != "agents" or not self.sensors]
        return template.render(**vars(self), shares=shares, logins=logins, version=version("hallwatch"))


def quoted(text: str) -> str:
    """Text as one YAML string, in which Compose finds no variable."""
    return yaml.safe_dump(text.replace("$", "$$"), default_style='"', width=sys.maxsize, allow_unicode=True).rstrip()


def agent_name(sensor: str) -> str:
    """A name that Docker takes. One that had to be changed gets a checksum, so that `Hall` and `hall` stay apart."""
    plain = re.sub(r"[^a-z0-9_]+", "-", sensor.lower())[:24].strip("-_") or "sensor"
    return f"agent-{plain}" if plain == sensor else f"agent-{plain}.{crc32(sensor.encode()):08x}"
