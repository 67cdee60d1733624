"""`hallwatch replay`."""

from contextlib import closing

from hallwatch.errors import InputError
from hallwatch.events import require_events_before
from services.bus.topics import Level, alerts, replay_site
from services.cli.options import (
    AsJson,
    BrokerUrl,
    Columns,
    DataFolder,
    DateOrder,
    Logs,
    SiteId,
    Timezone,
    Until,
    load_log,
    parse_time,
)
from services.cli.output import check_sensors, notice, show_alert
from services.cli.watching import AlertFeed, Notify, Speed, parse_speed, play
from services.deploy.data_folder import choose_site, open_store, operator_bus
from services.deploy.settings import Settings
from services.runtime.process import stop_on_signal
from services.runtime.replay import Replay


def command(
    logs: Logs,
    speed: Speed = "max",
    until: Until = None,
    site_id: SiteId = None,
    notify: Notify = False,
    as_json: AsJson = False,
    data: DataFolder = None,
    broker: BrokerUrl = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Stream a log into SITE-replay, a scratch site with SITE's model, and print its alerts. SITE is left as it is."""
    pace, settings = parse_speed(speed), Settings.load(data=data, broker=broker)
    with closing(operator_bus(settings)) as feeding, closing(operator_bus(settings)) as listening:
        store = open_store(settings)
        site = choose_site(store, site_id)
        if site.id == (twin := replay_site(site.id)):
            raise InputError(f"{twin!r} is itself a replay site; name the site that it stands beside")
        plan = site.floorplan
        events = load_log(logs, timezone, columns, date_order, plan).events
        check_sensors(events, plan.sensors)
        end = parse_time(until, plan.zone) if until else None
        if end is not None:
            require_events_before(events, end)
        replay = Replay(feeding, site.id, events, speed=pace, until=end, notify=notify)
        notice(f"Replaying into {twin!r}; its alerts go to {alerts(twin, Level('#'))}")
        feed = AlertFeed(listening, twin, lambda alert: show_alert(alert, plan.zone, as_json=as_json))
        play(replay, feed, store, stop_on_signal())
