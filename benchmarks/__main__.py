"""Every speed benchmark in turn: `make bench`, or `python -m benchmarks [--data FOLDER] [--revision REV]`."""

import argparse
import subprocess
import sys

WITH_DATA = ("command_speed", "reading", "window_speed", "daada_speed", "mining_speed", "replay_speed")
WITHOUT_DATA = ("interfaces", "live_latency", "sos_latency", "gateway_speed", "idle")
LAST = {"many_homes": ("--distinct", "200")}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", help="the folder of real homes' logs")
parser.add_argument("--revision", help="a commit to compare `evaluate` and training with")
given = parser.parse_args()
data = ("--data", given.data) if given.data else ()
runs = {"against_revision": (*data, "--revision", given.revision)} if given.revision else {}
for name, options in (runs | dict.fromkeys(WITH_DATA, data) | dict.fromkeys(WITHOUT_DATA, ()) | LAST).items():
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
