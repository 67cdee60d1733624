"""Each feature through each interface, on a simulated flat's log and on one ten times as long.

python -m benchmarks.interfaces [--days 28 280] [--flats 4 46]
"""

import argparse
import importlib
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Event

import httpx
import typer

import hallwatch
from benchmarks.command_speed import HALLWATCH, unlabelled
from benchmarks.deployment import running, timed
from benchmarks.sos_latency import homes_broker, webhook
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.cli.main import COMMANDS
from services.deploy.data_folder import find_running, operator_bus
from services.deploy.settings import Settings
from services.gateway.app import create_app
from services.runtime.replay import Replay

FLAT = Path(__file__).parents[1] / "floorplans/flat.yaml"
WIRED = """
site: wired
sensors: [hall, porch]
sources:
  - {{broker: "{broker}", preset: zigbee2mqtt}}
  - {{broker: link, preset: zigbee2mqtt, sensors: [porch]}}
notify: {{contacts: [{{webhook: "{carer}"}}]}}
"""
"""A site with a broker and a carer, both of which run here."""
ANY_PORTS = "--http-port", 0, "--mqtt-port", 0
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
    "link": {"address": "hub.example:8883"},
    "groups": {"sites": ["home"]},
    "qr": {"text": "hallwatch"},
}
"""For the routes that take one, by the last word of the path."""

Timing = tuple[str, str, float]
"""The interface, the feature, and its seconds."""


def command(name: str, *arguments: object) -> Timing:
    whole = list(map(str, (HALLWATCH, *name.split(), *arguments)))
    run = partial(subprocess.run, whole, check=True, capture_output=True, input=b"a password, if it is asked for")
    return "Command", f"`{name}`", timed(run)


def on_files(log: Path, model: Path, days: int) -> Iterator[Timing]:
    yield command("simulate", "--floorplan", "flat", "--days", days)
    yield command("simulate --like", log, "--days", days)
    for name in ("events", "floorplan", "routines", "report", "evaluate --quick", "evaluate"):
        yield command(name, log)
    yield command("evaluate --quick --report", log.with_suffix(".html"), log)
    yield command("train", log, "-o", model)
    for name in ("detect", "detect --changes", "detect --verdicts", "label", "label --outliers all"):
        yield command(name, log, "--model", model)
    yield command("up --exit --speed max --replay", log, "--model", model, "--data", log.parent / "once", *ANY_PORTS)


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
        "simulate(like=...)": partial(hallwatch.simulate, like=events, days=model.days),
        "evaluate": partial(hallwatch.evaluate, events),
        "evaluate(quick=True)": partial(hallwatch.evaluate, events, quick=True),
    }
    for name, call in calls.items():
        yield "Library", f"`{name}`", timed(call)


def over_mqtt(log: Path, settings: Settings) -> Iterator[Timing]:
    events = hallwatch.read_log(log).events
    with closing(operator_bus(settings)) as bus:
        yield "MQTT", "A replay beside a live site", timed(lambda: list(Replay(bus, "home", events).stream(Event())))


def over_http(log: Path, settings: Settings, broker: Address) -> Iterator[Timing]:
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
        yield from each_route(client, settings, broker)


def each_route(client: httpx.Client, settings: Settings, broker: Address) -> Iterator[Timing]:
    """Every route that the gateway serves. One that this can't ask properly says so in its row."""
    client.event_hooks, client.base_url = {}, find_running(settings).page
    routes = [
        (method.upper(), path) for path, methods in create_app(None).openapi()["paths"].items() for method in methods
    ]
    activity = hallwatch.load_model(settings.data.parent / "model").activity.names[0]
    bodies = BODIES | {
        "rename": {"old": activity, "new": "Resting"},
        "/api/discovery": {"broker": broker.url},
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
        word = re.sub(r"/\{\w+\}", "", path).rpartition("/")[2]
        names = {"sites": "wired" if word in ("link", "discovery") else site, "alerts": alerts[0], "sensors": "hall"}
        url = re.sub(r"(\w+)/\{\w+\}", lambda found, names=names: f"{found[1]}/{names.get(found[1], 'spare')}", path)
        keys = (key for key in (path, f"{method} {word}", word) if key in bodies)
        body = bodies.get(next(keys, ""), {}) if method not in ("GET", "DELETE") else None
        start = time.perf_counter()
        with client.stream(method, url, json=body) as answer:
            if "event-stream" not in answer.headers.get("content-type", ""):
                answer.read()
        refusal = f", refused with {answer.status_code}" if answer.is_error else ""
        yield "HTTP", f"`{method} {path}`{refusal}", time.perf_counter() - start


def small_changes(folder: Path, data: tuple[object, ...]) -> Iterator[Timing]:
    (plans := folder / "plans").mkdir()
    (plans / "other.yaml").write_text("site: other\nsensors: [hall]")
    for name, *arguments in (
        ("site list",),
        ("site floorplan", "home"),
        ("site login", "home"),
        ("site link", "wired", "--address", "hub.example:8883"),
        ("drill", "--site", "wired"),
        ("site sensor add", "cellar", "--site", "home"),
        ("site sensor rename", "cellar", "attic", "--site", "home"),
        ("site sensor replace", "attic", "loft", "--site", "home"),
        ("site sensor remove", "loft", "--site", "home"),
        ("site retrain", "home"),
        ("account add", "guest", "--site", "home"),
        ("account list",),
        ("account sites", "guest", "wired"),
        ("account password", "guest"),
        ("account token", "guest"),
        ("account remove", "guest"),
        ("account audit",),
        ("apply", plans),
        ("serve migrate",),
    ):
        yield command(name, *arguments, *data)


def on_a_mesh(log: Path, model: Path, folder: Path) -> Iterator[Timing]:
    settings, backup = Settings(data=folder / "data"), folder / "backup"
    data = "--data", settings.data
    with homes_broker(folder) as broker, webhook(SimpleQueue()) as carer, running(settings.data, model):
        with closing(MqttBus(broker).connect()) as zigbee:
            zigbee.publish("zigbee2mqtt/hall", '{"occupancy": false}', retain=True)
            zigbee.receive(0.1)
        yield command("init --seconds 1", "--broker", broker.url, "--timezone", "UTC", "-o", folder / "draft.yaml")
        (wired := folder / "wired.yaml").write_text(WIRED.format(broker=broker.url, carer=carer))
        yield command("site add", "--floorplan", wired, *data)
        yield from over_mqtt(log, settings)
        yield from over_http(log, settings, broker)
        yield command("replay", log, "--site", "home", *data)
        yield command("alerts", "--site", "home-replay", *data)
        yield command("report --site", "home-replay", *data)
        check_up = partial(subprocess.run, [HALLWATCH, "doctor", *data], capture_output=True)  # It finds no contacts.
        yield "Command", "`doctor`", timed(check_up)
        yield command("site export", "home-replay", folder / "export.zip", *data)
        yield command("backup", backup, *data)
        yield command("site remove", "home", "--yes", *data)
        yield command("site add --history", log, "--model", model, *data)
        yield from small_changes(folder, data)
    yield command("restore", backup, "--force", *data)
    yield command("install addon", folder / "addon")


def measure(days: int) -> tuple[int, list[Timing]]:
    events = simulate(example_floorplan("flat"), days=days, seed=11)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        log, model = unlabelled(events, folder / "log.csv"), folder / "model"
        return len(events), [*on_files(log, model, days), *in_the_library(log, model), *on_a_mesh(log, model, folder)]


def on_many_sensors(flats: int) -> str:
    """Eight days of several flats, logged as one site."""
    lives = (simulate(example_floorplan("flat"), days=8, seed=flat) for flat in range(flats))
    events = sorted(one._replace(sensor=f"{one.sensor} {flat}") for flat, life in enumerate(lives) for one in life)
    with tempfile.TemporaryDirectory() as scratch:
        *_, taken = command("evaluate", unlabelled(events, Path(scratch, "log.csv")))
    sensors = len({event.sensor for event in events})
    return f"| {sensors} | {len(events):,} | {taken:.3g} | {1e6 * taken / len(events):.0f} |"


def every_command() -> Iterator[str]:
    def under(name: str, found: object) -> Iterator[str]:
        parts = getattr(found, "commands", {})
        yield from (whole for part in parts for whole in under(f"{name} {part}", parts[part])) if parts else [name]

    for name in COMMANDS:
        found = importlib.import_module(f"services.cli.commands.{name}").command
        yield from under(name, typer.main.get_command(found) if isinstance(found, typer.Typer) else found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, nargs=2, default=[28, 280], help="the lengths of the two logs")
    parser.add_argument("--flats", type=int, nargs="*", default=[4, 46], help="sizes of site, at 10 sensors a flat")
    options = parser.parse_args()
    once = [command("demo --speed max"), command("compose", FLAT, "--simulate")]
    (few, small), (many, large) = map(measure, options.days)
    print(f"| Interface | Feature | {few:,} events, s | {many:,} events, s | Growth |\n|---|---|---|---|---|")
    for (interface, feature, little), (_, _, much) in sorted(zip(small, large, strict=True), key=lambda row: row[0][0]):
        print(f"| {interface} | {feature} | {little:.3g} | {much:.3g} | {much / little:.1f}× |")
    print("", *(f"{feature}: {taken:.3g} s" for _, feature, taken in once), sep="\n")
    features = "".join(feature for interface, feature, _ in (*once, *small) if interface == "Command")
    print("Not timed:", ", ".join(name for name in every_command() if not re.search(f"`{name}[ `]", features)))
    print("\n| `evaluate` on sensors | Events | Seconds | µs an event |\n|---|---|---|---|")
    print(*map(on_many_sensors, options.flats), sep="\n")


if __name__ == "__main__":
    main()
