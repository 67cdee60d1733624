"""`hallwatch events`: any supported log as sorted CSV."""

import gc
import io
import sys
from zoneinfo import ZoneInfo

from hallwatch.logs.writing import write_events
from services.cli.options import Columns, DateOrder, FloorplanFile, Logs, Timezone, load_log, zone_name


def command(
    logs: Logs,
    floorplan: FloorplanFile = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Print any supported log as sorted CSV: timestamp,sensor,state[,activity]."""
    gc.disable()  # The events live until the command ends, so there is nothing to collect.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # The output is a log, and logs are UTF-8 in any locale.
    plan = None
    if floorplan:
        from hallwatch.floorplan.file import load_floorplan  # Pydantic is slow to import, and seldom needed here.

        plan = load_floorplan(floorplan)
    log = load_log(logs, timezone, columns, date_order, plan)
    write_events(log.events, sys.stdout, ZoneInfo(zone_name(timezone, plan)))
