"""Every speed benchmark in turn: `make bench`, or `python -m benchmarks [--data FOLDER]`."""

import subprocess
import sys

from benchmarks.homes import data_option

WITH_DATA = ("command_speed", "reading", "window_speed", "daada_speed", "mining_speed", "replay_speed")
WITHOUT_DATA = ("interfaces", "live_latency", "sos_latency", "gateway_speed", "idle", "many_homes")

data = data_option(__doc__)
for name in (*WITH_DATA, *WITHOUT_DATA):
    print(f"\n## {name}\n", flush=True)
    options = ("--data", str(data)) if data and name in WITH_DATA else ()
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
