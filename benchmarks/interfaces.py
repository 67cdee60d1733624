"""Each feature through each interface, on a simulated flat's log and on one ten times as long.

python -m benchmarks.interfaces
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Event

import httpx

import hallwatch
from benchmarks.command_speed import HALLWATCH, seconds, unlabelled
from benchmarks.deployment import running, timed
from benchmarks.homes import data_option
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from services.deploy.data_folder import find_running, operator_bus
from services.deploy.settings import Settings
from services.runtime.replay import Replay

SMALL_DAYS = 28
"""Enough for a backtest."""
VIEWS = "glance", "alerts", "verdicts", "movements", "sensors", "timeline", "activities", "routines", "summaries"

Timing = tuple[str, str, float]
"""The interface, the feature, and its seconds."""


def command(name: str, *arguments: object) -> Timing:
    return "Command", f"`{name}`", seconds(HALLWATCH, *name.split(), *arguments)


def on_files(log: Path, model: Path, days: int) -> Iterator[Timing]:
    yield command("simulate", "--floorplan", "flat", "--days", days)
    yield command("simulate --like", log, "--days", days)
    for name in ("events", "floorplan", "routines", "evaluate --quick", "evaluate"):
        yield command(name, log)
    yield command("train", log, "-o", model)
    for name in ("detect", "detect --verdicts", "label", "label --outliers all"):
        yield command(name, log, "--model", model)


def in_the_library(log: Path, file: Path) -> Iterator[Timing]:
    events, model = hallwatch.read_log(log).events, hallwatch.load_model(file)
    calls = {"read_log": [log], "train": [events], "load_model": [file]}
    for name, arguments in (calls | dict.fromkeys(("detect", "verdicts"), (events, model))).items():
        yield "Library", f"`{name}`", timed(partial(getattr(hallwatch, name), *arguments))


def over_mqtt(log: Path, settings: Settings) -> Iterator[Timing]:
    events = hallwatch.read_log(log).events
    with closing(operator_bus(settings)) as bus:
        yield "MQTT", "A replay beside a live site", timed(lambda: list(Replay(bus, "home", events).stream(Event())))


def over_http(log: Path, settings: Settings) -> Iterator[Timing]:
    login = {"Authorization": f"Bearer {(settings.data / 'token').read_text().strip()}"}
    hooks = {"response": [httpx.Response.raise_for_status]}
    base = f"{find_running(settings).page}/api/sites/"
    with httpx.Client(base_url=base, headers=login, trust_env=False, timeout=60, event_hooks=hooks) as client:

        def finish(method: str, path: str, part: str, **request: object) -> None:
            view = client.request(method, f"home/upload{path}", **request).json()
            while view.get(part, view)["state"] in ("waiting", "running"):
                time.sleep(0.1)
                view = client.get("home/upload").json()
            if problem := view[part or "findings"]["problem"]:
                raise RuntimeError(problem)

        yield "HTTP", "An upload and its backtest", timed(partial(finish, "PUT", "", "", content=log.read_bytes()))
        yield "HTTP", "Its replay", timed(partial(finish, "POST", "/replay", "replay", json={"model": "site"}))
        for view in VIEWS:
            yield "HTTP", f"`GET /{view}`", timed(partial(client.get, f"home-replay/{view}"), repeats=5)
        reading = partial(client.post, "home/readings", json={"sensor": "hall", "state": "ON"})
        yield "HTTP", "`POST /readings`", timed(reading, repeats=5)


def on_a_mesh(log: Path, model: Path, folder: Path) -> Iterator[Timing]:
    settings, backup = Settings(data=folder / "data"), folder / "backup"
    data = "--data", settings.data
    with running(settings.data, model):
        yield from over_mqtt(log, settings)
        yield from over_http(log, settings)
        yield command("replay", log, *data)
        yield command("alerts", "--site", "home-replay", *data)
        check_up = partial(subprocess.run, [HALLWATCH, "doctor", *data], capture_output=True)  # It finds no contacts.
        yield "Command", "`doctor`", timed(check_up)
        yield command("site export", "home-replay", folder / "export.zip", *data)
        yield command("backup", backup, *data)
        yield command("site remove", "home", "--yes", *data)
        yield command("site add --history", log, "--model", model, *data)
    yield command("restore", backup, "--force", *data)


def measure(days: int) -> tuple[int, list[Timing]]:
    events = simulate(example_floorplan("flat"), days=days, seed=11)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        log, model = unlabelled(events, folder / "log.csv"), folder / "model"
        return len(events), [*on_files(log, model, days), *in_the_library(log, model), *on_a_mesh(log, model, folder)]


def main() -> None:
    data_option(__doc__)
    (few, small), (many, large) = measure(SMALL_DAYS), measure(10 * SMALL_DAYS)
    print(f"| Interface | Feature | {few:,} events, s | {many:,} events, s | Growth |\n|---|---|---|---|---|")
    for (interface, feature, little), (_, _, much) in sorted(zip(small, large, strict=True), key=lambda row: row[0][0]):
        print(f"| {interface} | {feature} | {little:.3g} | {much:.3g} | {much / little:.1f}× |")


if __name__ == "__main__":
    main()
