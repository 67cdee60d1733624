"""`hallwatch up`."""

from typing import Annotated

import typer

from hallwatch.errors import InputError
from hallwatch.events import require_events_before
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.log import Log
from services.cli.options import (
    AlertsPerWeek,
    AsJson,
    BrokerUrl,
    Columns,
    DataFolder,
    DateOrder,
    FloorplanFile,
    History,
    ModelFile,
    ReplayLogs,
    Timezone,
    Until,
    load_log,
    parse_time,
)
from services.cli.output import check_sensors, notice
from services.cli.session import session
from services.cli.site_files import load_site, plan_for_logs, warn_if_nobody_is_told
from services.cli.watching import Notify, Speed, parse_speed
from services.deploy.local_mesh import Agents
from services.deploy.settings import Settings
from services.sites.changes import enrol, instruct
from services.store import sites
from services.store.database import Store
from services.store.sites import Site


def command(
    floorplan: FloorplanFile = None,
    model_file: ModelFile = None,
    history: History = None,
    data: DataFolder = None,
    broker: BrokerUrl = None,
    agents: Annotated[Agents, typer.Option(help="All agents in this process, or a process for each.")] = "packed",
    replay: ReplayLogs = None,
    speed: Speed = "max",
    until: Until = None,
    leave: Annotated[bool, typer.Option("--exit", help="Stop once the replay is fully judged.")] = False,
    notify: Notify = False,
    as_json: AsJson = False,
    alerts_per_week: AlertsPerWeek = None,
    http_port: Annotated[int | None, typer.Option(help="0 picks a free one. [default: 8000; 0 in a replay]")] = None,
    mqtt_port: Annotated[int | None, typer.Option(help="0 picks a free one. [default: 1884; 0 in a replay]")] = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Run the mesh on this machine, and print its alerts. With no floorplan or model, run the sites already stored."""
    if not replay and (leave or until or notify):
        raise InputError("--exit, --until and --notify go with --replay")
    pace = parse_speed(speed)
    settings = Settings.load(data=data, broker=broker, http_port=http_port, mqtt_port=mqtt_port)
    plan, model = load_site(floorplan, model_file, timezone, alerts_per_week)

    with session(settings, scratch=bool(replay), agents=agents, as_json=as_json, live=plan) as running:
        store = running.mesh.store
        given = plan_for_logs(store, plan, model)
        site = None if given or replay else _stored_site(store, needed=bool(history or alerts_per_week))
        known = given or (site.floorplan if site else None)
        past, played = (logs and load_log(logs, timezone, columns, date_order, known) for logs in (history, replay))
        if known is None and (sample := past or played):
            plan = known = _draft(sample, timezone)
        end = _check(known, [log for log in (past, played) if log], until) if known else None
        events = past.events if past else None
        if site:
            site = instruct(store, site.id, history=events, alerts_per_week=alerts_per_week)
        elif known:
            live, told = not replay, notify if replay else None
            site = enrol(
                store, plan, model, history=events, alerts_per_week=alerts_per_week, live=live, notify=told, say=notice
            )
        running.start(site)
        if site:
            warn_if_nobody_is_told(site)
        if played and site:
            running.replay(site, played.events, speed=pace, until=end)
        if not leave:
            running.stay()


def _draft(log: Log, timezone: str | None) -> Floorplan:
    """Only the sensors and their kinds: the miner infers the rest, and does so again as it learns."""
    plan = infer_floorplan(log.events, timezone=timezone, contacts=log.contacts)
    sensors = {name: {"kind": sensor.kind} for name, sensor in plan.sensors.items()}
    return Floorplan.model_validate({"timezone": plan.timezone, "sensors": sensors})


def _check(plan: Floorplan, logs: list[Log], until: str | None) -> float | None:
    """Returns the time at which the last of the logs is to stop."""
    for log in logs:
        check_sensors(log.events, plan.sensors)
    end = parse_time(until, plan.zone) if until else None
    if end is not None:
        require_events_before(logs[-1].events, end)
    return end


def _stored_site(store: Store, *, needed: bool) -> Site | None:
    """The live site, if there is just one."""
    with store.reading() as connection:
        live = sites.live_ids(connection)
        if needed and len(live) > 1:
            raise InputError("there are several sites; give the --floorplan of the one that this is for")
        if not (live or needed):
            notice("notice: there are no sites yet; open the page to set one up, or give --floorplan")
        return sites.get(connection, live[0]) if len(live) == 1 else None
