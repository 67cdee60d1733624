"""`hallwatch alerts`."""

from contextlib import closing
from typing import Annotated

import typer

from services.bus import topics
from services.cli.options import AsJson, BrokerUrl, DataFolder, SiteId
from services.cli.watching import AlertFeed, alert_printer
from services.deploy.data_folder import open_store, operator_bus
from services.deploy.settings import Settings
from services.runtime.process import stop_on_signal
from services.store import alerts, sites


def command(
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Then keep printing alerts as they open.")] = False,
    site_id: SiteId = None,
    limit: Annotated[int, typer.Option(min=0, help="How many of the latest to print.")] = 1000,
    as_json: AsJson = False,
    data: DataFolder = None,
    broker: BrokerUrl = None,
) -> None:
    """Print a mesh's alerts as they now stand, oldest first."""
    settings = Settings.load(data=data, broker=broker)
    store = open_store(settings)
    show = alert_printer(store, as_json=as_json, with_site=site_id is None)
    feed = AlertFeed(operator_bus(settings), site_id or topics.ANY, show) if follow else None
    while feed and not feed.bus.ready:  # Subscribe first, so that none falls between the list and the stream.
        feed.bus.receive(0.05)
    with store.reading() as connection:
        stored = alerts.latest(connection, site_id and sites.get(connection, site_id).id, limit)
    for alert in stored:
        show(alert)
    if feed:
        feed.seen.update((alert.site, alert.id) for alert in stored)
        with closing(feed.bus):
            feed.follow(stop_on_signal())
