"""`hallwatch init`: listen to a home's broker, and draft its floorplan."""

import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer
from tzlocal import get_localzone_name

from hallwatch.errors import InputError, validated
from hallwatch.files import write_privately
from hallwatch.floorplan.file import parse_floorplan
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.sources import Source
from hallwatch.units import HOUR
from hallwatch.zones import find_zone
from services.bus.address import Address
from services.cli.output import check_output, notice
from services.ingest.sources.draft import Entry, interpret, outer_doors, write_draft
from services.ingest.sources.presets import TITLES
from services.sites.discovery import listen

SERVER_ZONES = ("UTC", "Etc/UTC", "Etc/Universal", "GMT", "Etc/GMT", "Zulu", "UCT")
"""What a machine says when nobody has told it where it is."""


def command(
    broker: Annotated[
        str, typer.Option(metavar="URL", help="mqtt://user@host:1883, or mqtts://. A missing password is asked for.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")] = Path("floorplan.yaml"),
    seconds: Annotated[
        float | None, typer.Option(min=0, max=HOUR, help="Listen this long. [default: until found; at most 60]")
    ] = None,
    timezone: Annotated[str | None, typer.Option(help="The home's, such as Europe/London. [default: ask]")] = None,
    ca_file: Annotated[Path | None, typer.Option(metavar="FILE", help="The authority to trust for mqtts://.")] = None,
    protocol: Annotated[Literal["3.1.1", "5"], typer.Option(help="The version of MQTT.")] = "3.1.1",
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Find the sensors of Zigbee2MQTT, Home Assistant's statestream and ESPHome, and draft a floorplan."""
    check_output(output, replace=force)
    if timezone:
        find_zone(timezone)
    source = _source(broker, ca_file, protocol)
    survey = listen(source, seconds, notice)
    entries = interpret(survey.found())
    for entry in entries:
        print(_describe(entry, width=max(len(entry.name) for entry in entries)))
    kept = [entry for entry in entries if not entry.doubt]
    if not any(shows(entry.kind, Evidence.PERSON) for entry in kept):
        raise InputError(
            f"found no motion or door sensor in {survey.messages} messages; check that this login may read their "
            "topics, or map them by hand as docs/guides/sensors.md shows"
        )
    text = write_draft(entries, source, _zone(timezone))
    parse_floorplan(text, "the draft")
    check_output(output, replace=force)
    write_privately(output.resolve(), text)
    if not outer_doors(kept):
        notice("notice: no name shows a door to outside. List yours under `outer_doors`, so that outings are known.")
    notice(f"Wrote {len(kept)} sensors to {output}. Fill in its `notify` section, then run:")
    notice(f"  hallwatch up --floorplan {shlex.quote(str(output))}")


def _source(url: str, ca_file: Path | None, protocol: str) -> Source:
    given = {"broker": url, "ca_file": ca_file and str(ca_file.absolute()), "protocol": protocol}
    source = validated(Source.model_validate, given)
    address = Address.parse(url)
    if address.username and address.password is None and sys.stdin.isatty():
        password = typer.prompt(f"Password of {address.username}", "", show_default=False, hide_input=True, err=True)
        return source.model_copy(update={"broker": replace(address, password=password or None).url})
    return source


def _describe(entry: Entry, width: int) -> str:
    kind = "outer door" if entry.outer else entry.kind or "motion?"
    what = f"left out: {entry.doubt}" if entry.doubt else f"{kind:<15}  {entry.room or '(room to be learned)'}"
    return f"{entry.name:<{width}}  {TITLES[entry.found.preset]:<14}  {what}"


def _zone(given: str | None) -> str | None:
    """The machine's zone is only a suggestion: it may be a server, or in another country than the home."""
    name = given or _machine_zone()
    while not given and sys.stdin.isatty():
        answer = typer.prompt("The home's time zone, such as Europe/London", name, err=True)
        try:
            name = given = find_zone(answer.strip()).key
        except InputError as error:
            notice(str(error))
    if name is None:
        notice(
            "notice: this machine doesn't know the home's time zone. Set `timezone` in the file, or nights are UTC's."
        )
    else:
        notice(f"Time zone: {name}, where it is now {datetime.now(find_zone(name)):%H:%M}.")
    return name


def _machine_zone() -> str | None:
    with suppress(InputError, LookupError, ValueError):  # tzlocal refuses settings that disagree.
        name = get_localzone_name()
        return find_zone(name).key if name and name not in SERVER_ZONES else None
    return None
