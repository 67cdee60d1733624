"""Following a mesh from the terminal: its alerts as they come, and a replay's progress."""

import shlex
import threading
import time
from collections.abc import Callable
from datetime import UTC, tzinfo
from functools import cache
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from hallwatch.errors import InputError
from hallwatch.messages.alert import Alert
from services.bus import topics
from services.bus.address import Address
from services.bus.wire import Bus
from services.cli.output import notice, show_alert
from services.runtime.loop import IDLE_SECONDS
from services.runtime.replay import Replay
from services.store import alerts, sites
from services.store.database import Store

DELIVERY_SECONDS = 5.0
"""How long the last alerts of a replay get to come through the broker before they are read from the store."""

Speed = Annotated[str, typer.Option("--speed", metavar="N|max", help="How many times faster than real time.")]
Notify = Annotated[bool, typer.Option("--notify", help="Let a replay's alerts notify people and set off responses.")]


def parse_speed(text: str) -> float | None:
    """None is as fast as the mesh can judge."""
    try:
        speed = None if text.lower() == "max" else float(text)
    except ValueError:
        speed = 0.0
    if speed is not None and not 0 < speed < float("inf"):
        raise InputError(f"--speed is a number above 0, or max, not {text!r}")
    return speed


def subscribe_command(viewer: Address, certificate: Path | None, site: str) -> str:
    """What to type to see a site's alerts on the broker."""
    trust = ("--cafile", str(certificate)) if certificate else ()
    where, login = ("-h", viewer.host, "-p", str(viewer.port)), ("-u", viewer.username, "-P", viewer.password)
    return shlex.join(["mosquitto_sub", *where, *trust, *map(str, login), "-t", topics.alerts(site, topics.Level("#"))])


class AlertFeed:
    """Subscribes to alert topics, and passes each alert on once, when it opens."""

    def __init__(self, bus: Bus, site: str, show: Callable[[Alert], None]) -> None:
        self.bus = bus
        self.seen: set[tuple[str, str]] = set()
        self._show = show
        bus.subscribe(topics.alerts(site, topics.ANY), qos=1)

    def poll(self, timeout: float) -> None:
        for message in self.bus.receive(timeout):
            try:
                self.take(Alert.model_validate_json(message.payload))
            except ValidationError:
                notice(f"notice: a message on {message.topic!r} is not an alert")

    def take(self, alert: Alert) -> None:
        if alert.revision == 0 and (alert.site, alert.id) not in self.seen:
            self.seen.add((alert.site, alert.id))
            self._show(alert)

    def follow(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.poll(IDLE_SECONDS)


def alert_printer(store: Store, *, as_json: bool, with_site: bool) -> Callable[[Alert], None]:
    """Prints the alerts of any stored site, each in its own time zone."""

    @cache
    def zone(name: str) -> tzinfo:
        with store.reading() as connection:
            site = sites.find(connection, name)
        return site.floorplan.zone if site else UTC

    return lambda alert: show_alert(alert, zone(alert.site), as_json=as_json, with_site=with_site)


def play(replay: Replay, feed: AlertFeed, store: Store, stop: threading.Event) -> None:
    """Stream a replay under a progress bar, and return once every alert that it raised has been shown."""
    while not (feed.bus.ready or stop.is_set()):
        feed.poll(0.05)
    console = Console(stderr=True)
    columns = "Replaying", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    sharing = Console().is_terminal  # Alerts are printed above the bar, unless they are bound for a file or a pipe.
    with Progress(*columns, console=console, redirect_stdout=sharing, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=len(replay.events))
        for taken in replay.stream(stop):
            bar.update(task, completed=taken)
            feed.poll(0)
    if stop.is_set():
        return
    with store.reading() as connection:
        raised = alerts.openings(connection, replay.site)
    deadline = time.monotonic() + DELIVERY_SECONDS
    while len(feed.seen) < len(raised) and time.monotonic() < deadline:
        feed.poll(0.05)
    for alert in raised:
        feed.take(alert)
    notice(f"Replayed {len(replay.events):,} events: {len(raised)} alerts.")
