"""Each feature through each interface, on a simulated flat's log and on one ten times as long.

python -m benchmarks.interfaces
"""

import re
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
from services.gateway.app import create_app
from services.runtime.replay import Replay

SMALL_DAYS = 28
"""Enough for a backtest."""
FLAT = Path(__file__).parents[1] / "floorplans/flat.yaml"
UNTIMED = "init", "install", "serve", "up"
"""`init` listens for a set time, `install` changes the machine, and the others run until they are stopped."""
BODIES = {
    "sites": {"floorplan": "site: spare\nsensors: [hall]"},
    "accounts": {"name": "spare", "role": "viewer", "sites": ["home"]},
    "PATCH accounts": {"sites": []},
    "readings": {"sensor": "hall", "state": "ON"},
    "feedback": {"action": "acknowledge"},
    "mode": {"mode": "home"},
    "sensitivity": {"alerts_per_week": 1},
    "notes": {"text": "Rang her."},
    "close": {"outcome": "all_right"},
    "link": {"address": "hub.example"},
    "qr": {"text": "hallwatch"},
}
"""For the routes that take one, by the last word of the path. Discovery has none: it listens for a set time."""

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
    for name in ("detect", "detect --changes", "detect --verdicts", "label", "label --outliers all"):
        yield command(name, log, "--model", model)


def in_the_library(log: Path, file: Path) -> Iterator[Timing]:
    events, model = hallwatch.read_log(log).events, hallwatch.load_model(file)
    calls = {
        **{
            name: partial(getattr(hallwatch, name), events, model)
            for name in ("detect", "verdicts", "beliefs", "label")
        },
        "alert_changes": lambda: list(hallwatch.alert_changes(events, model)),
        "read_log": partial(hallwatch.read_log, log),
        "read_log of a frame": partial(hallwatch.read_log, hallwatch.to_frame(events)),
        "to_frame": partial(hallwatch.to_frame, events),
        "train": partial(hallwatch.train, events),
        "load_model": partial(hallwatch.load_model, file),
        "Model.save": partial(model.save, file),
        "load_floorplan": partial(hallwatch.load_floorplan, FLAT),
        "simulate": partial(hallwatch.simulate, days=model.days),
        "evaluate(quick=True)": partial(hallwatch.evaluate, events, quick=True),
    }
    for name, call in calls.items():
        yield "Library", f"`{name}`", timed(call)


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
        yield from each_route(client, settings)


def each_route(client: httpx.Client, settings: Settings) -> Iterator[Timing]:
    """Every route that the gateway serves. One that this can't ask properly says so in its row."""
    client.event_hooks, client.base_url = {}, find_running(settings).page
    routes = [
        (method.upper(), path) for path, methods in create_app(None).openapi()["paths"].items() for method in methods
    ]
    activity = hallwatch.load_model(settings.data.parent / "model").activity.names[0]
    bodies = BODIES | {
        "rename": {"old": activity, "new": "Resting"},
        "session": {"password": (settings.data / "token").read_text().strip()},
    }
    client.post("/api/sites/home/drill", json={})
    while not (alerts := re.findall(r'"id": ?"(\w+)"', client.get("/api/sites/home/alerts").text)):
        time.sleep(0.1)
    for method, path in sorted(
        routes, key=lambda route: (route[0] == "DELETE", -len(route[1]) * (route[0] == "DELETE"))
    ):
        if "/upload" in path and method in ("PUT", "POST"):
            continue
        has_history = method == "GET" and "/alerts/" not in path and "/upload" not in path
        site = "home-replay" if has_history else "spare" if method == "DELETE" and path.count("/") == 3 else "home"
        names = {"sites": site, "alerts": alerts[0], "sensors": "hall"}
        url = re.sub(r"(\w+)/\{\w+\}", lambda found, names=names: f"{found[1]}/{names.get(found[1], 'spare')}", path)
        word = re.sub(r"/\{\w+\}", "", path).rpartition("/")[2]
        body = bodies.get(f"{method} {word}", bodies.get(word, {})) if method not in ("GET", "DELETE") else None
        start = time.perf_counter()
        with client.stream(method, url, json=body) as answer:
            if "event-stream" not in answer.headers.get("content-type", ""):
                answer.read()
        refusal = f", refused with {answer.status_code}" if answer.is_error else ""
        yield "HTTP", f"`{method} {path}`{refusal}", time.perf_counter() - start


def small_changes(folder: Path, data: tuple[object, ...]) -> Iterator[Timing]:
    (plans := folder / "plans").mkdir()
    (plans / "other.yaml").write_text("site: other\nsensors: [hall]")
    yield (
        "Command",
        "`drill`",
        timed(partial(subprocess.run, [HALLWATCH, "drill", "--site", "home", *data], capture_output=True)),
    )
    for name, *arguments in (
        ("site list",),
        ("site floorplan", "home"),
        ("site login", "home"),
        ("site sensor add", "cellar", "--site", "home"),
        ("site sensor rename", "cellar", "attic", "--site", "home"),
        ("site sensor remove", "attic", "--site", "home"),
        ("site retrain", "home"),
        ("account add", "guest", "--site", "home"),
        ("account list",),
        ("apply", plans),
    ):
        yield command(name, *arguments, *data)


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
        yield from small_changes(folder, data)
    yield command("restore", backup, "--force", *data)


def measure(days: int) -> tuple[int, list[Timing]]:
    events = simulate(example_floorplan("flat"), days=days, seed=11)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        log, model = unlabelled(events, folder / "log.csv"), folder / "model"
        return len(events), [*on_files(log, model, days), *in_the_library(log, model), *on_a_mesh(log, model, folder)]


def main() -> None:
    data_option(__doc__)
    once = [command("demo --speed max"), command("compose", FLAT, "--simulate")]
    (few, small), (many, large) = measure(SMALL_DAYS), measure(10 * SMALL_DAYS)
    print(f"| Interface | Feature | {few:,} events, s | {many:,} events, s | Growth |\n|---|---|---|---|---|")
    for (interface, feature, little), (_, _, much) in sorted(zip(small, large, strict=True), key=lambda row: row[0][0]):
        print(f"| {interface} | {feature} | {little:.3g} | {much:.3g} | {much / little:.1f}× |")
    print("", *(f"{feature}: {taken:.3g} s" for _, feature, taken in once), f"Not timed: {UNTIMED}", sep="\n")


if __name__ == "__main__":
    main()
