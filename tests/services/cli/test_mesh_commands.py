"""The commands as a user runs them, on a real Mosquitto."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from hallwatch.floorplan.file import dump_floorplan
from hallwatch.logs.writing import write_events
from services.sites.changes import enrol
from services.store import journal, sites
from services.store.database import Store
from tests.mesh import need_mosquitto, running_mesh, status, until

FREE_PORTS = "--http-port", 0, "--mqtt-port", 0


@pytest.fixture(scope="module")
def files(tmp_path_factory, home, hallwatch):
    need_mosquitto()
    folder = tmp_path_factory.mktemp("files")
    home.model.save(folder / "model")
    with (folder / "log.csv").open("w") as log:
        write_events(home.future, log, home.model.floorplan.zone)
    (folder / "expected").write_text(
        hallwatch("detect", folder / "log.csv", "--model", folder / "model", "--json").stdout
    )
    assert (folder / "expected").read_text()
    return folder


@contextmanager
def up(folder, *arguments):
    """`hallwatch up` in the background. Yields the process, and a function that waits for a line on standard error."""
    with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
        process = subprocess.Popen(
            [sys.executable, "-m", "services.cli", "up", *map(str, arguments)], stdout=out, stderr=err
        )

    def said(pattern):
        def found():
            assert process.poll() is None, (folder / "err").read_text()
            return re.search(pattern, (folder / "err").read_text())

        return until(found, pattern)

    try:
        yield process, said
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(30)


def test_a_process_per_sensor_prints_exactly_what_detect_does(hallwatch, files):
    run = hallwatch(
        "up",
        "--model",
        files / "model",
        "--agents",
        "processes",
        "--replay",
        files / "log.csv",
        "--speed",
        "max",
        "--exit",
        "--json",
    )
    assert (run.returncode, run.stdout) == (0, (files / "expected").read_text())
    assert "warning" not in run.stderr


def test_without_mosquitto_it_says_so_and_gives_the_same_alerts(files):
    script = "import broker.mosquitto as b; b.find_mosquitto = lambda: None; from services.cli.main import main; main()"
    arguments = "up", "--model", files / "model", "--replay", files / "log.csv", "--exit", "--json"
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    assert run.stdout == (files / "expected").read_text()
    assert "in-process bus" in run.stderr


def test_a_replay_into_a_running_mesh_shows_in_mosquitto_sub_the_gateway_and_alerts(hallwatch, files, tmp_path):
    if not shutil.which("mosquitto_sub"):
        pytest.fail("This test needs mosquitto_sub: run `make test`, or `apt-get install mosquitto-clients`.")
    data = tmp_path / "data"
    expected = [json.loads(line)["id"] for line in (files / "expected").read_text().splitlines()]
    with up(tmp_path, "--model", files / "model", "--data", data, *FREE_PORTS) as (process, said):
        page, subscribe = said(r"Page: +(\S+)")[1], said(r"Alerts: (.*)")[1].replace("/home/", "/home-replay/")
        with (tmp_path / "heard").open("w") as heard:
            subscriber = subprocess.Popen(shlex.split(subscribe), stdout=heard)
        try:
            replayed = hallwatch("replay", "-", "--data", data, "--json", input=(files / "log.csv").read_text())
            until(lambda: all(alert in (tmp_path / "heard").read_text() for alert in expected), "mosquitto_sub")
        finally:
            subscriber.kill()
        assert [json.loads(line)["id"] for line in replayed.stdout.splitlines()] == expected
        assert "hallwatch/home-replay/alerts/#" in replayed.stderr

        url = f"{page}/api/sites/home-replay/alerts"
        assert httpx.get(url).status_code == 401
        served = httpx.get(url, headers={"Authorization": f"Bearer {(data / 'token').read_text().strip()}"}).text
        assert all(alert in served for alert in expected)
        listed = hallwatch("alerts", "--data", data, "--json").stdout.splitlines()
        assert {json.loads(line)["id"] for line in listed} == set(expected)

        second = hallwatch("up", "--data", data)
        assert (second.returncode, second.stderr) == (2, f"error: a mesh is already running from {data}\n")
    assert process.returncode == 0

    clobber = hallwatch("up", "--model", files / "model", "--data", data, "--replay", files / "log.csv", "--exit")
    assert clobber.returncode == 2
    assert "is a live site" in clobber.stderr


def test_nothing_outlives_a_mesh_that_is_killed_outright(tmp_path):
    (tmp_path / "plan.yaml").write_text("sensors: [hall, kitchen]")
    arguments = "--floorplan", tmp_path / "plan.yaml", "--data", tmp_path / "data", "--agents", "processes"
    with up(tmp_path, *arguments, *FREE_PORTS) as (process, said):
        said("Watching")
        parent = psutil.Process(process.pid)
        until(
            lambda: (
                sum("--attached" in child.cmdline() for child in parent.children() if child.status() != "zombie") == 2
            )
        )
        children = parent.children(recursive=True)
        process.kill()
    until(
        lambda: not any(child.is_running() and child.status() != "zombie" for child in children), "the children to end"
    )


def test_the_demo_learns_a_flat_and_catches_its_incidents_leaving_nothing_behind(hallwatch, tmp_path):
    run = hallwatch("demo", "--speed", "max", "--json", cwd=tmp_path, env=os.environ | {"HALLWATCH_DATA": "kept"})
    assert run.returncode == 0, run.stderr
    assert {"overstay", "no_movement"} <= {json.loads(line)["kind"] for line in run.stdout.splitlines()}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["detect", "log.csv", "--model", "absent"], "absent: no such model file"),
        (["detect", "log.csv", "--model", "log.csv"], "log.csv: not a model"),
        (["detect", "log.csv", "--model", "model", "--until", "soon"], "'soon' is not a time"),
        (["detect", "log.csv", "--model", "model", "--until", "2001-01-01"], "before the first event"),
        (["up", "--data", "log.csv"], "log.csv: the data folder is a file"),
        (["train", "log.csv", "-o", "log.csv"], "that is an input"),
        (["train", "log.csv", "-o", "new", "--gamma", "7"], "less than 1"),
        (["up", "--model", "model", "--replay", "log.csv", "--speed", "fast"], "--speed is a number"),
        (["up", "--model", "model", "--replay", "log.csv", "--broker", "localhost"], "a broker's URL looks like"),
        (["up", "--exit"], "go with --replay"),
        (["replay", "log.csv"], "no mesh is running"),
        (["alerts"], "there is no Hallwatch data"),
        (["dance"], "no command 'dance'"),
    ],
)
def test_a_mistake_exits_2_with_one_message(hallwatch, files, arguments, cause):
    run = hallwatch(*arguments, cwd=files)
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (2, "", 1)
    assert cause in run.stderr


def test_unknown_sensors_are_named_and_another_homes_log_is_refused(hallwatch, files, tmp_path):
    rows = (files / "log.csv").read_text().splitlines()
    stray = f"{rows[-1].split(',')[0]},attic,ON,"
    (tmp_path / "some.csv").write_text("\n".join([*rows, stray]))
    (tmp_path / "all.csv").write_text("\n".join([rows[0], stray]))
    some, other = (
        hallwatch("detect", tmp_path / name, "--model", files / "model", "--json") for name in ("some.csv", "all.csv")
    )
    assert (some.stdout, "'attic'" in some.stderr) == ((files / "expected").read_text(), True)
    assert (other.returncode, "another home" in other.stderr) == (2, True)


def test_a_floorplan_that_the_model_was_not_trained_on_is_refused(hallwatch, files, home, tmp_path):
    (tmp_path / "plan.yaml").write_text(
        dump_floorplan(home.model.floorplan.model_copy(update={"timezone": "Asia/Tokyo"}))
    )
    run = hallwatch("up", "--model", files / "model", "--floorplan", tmp_path / "plan.yaml", "--data", tmp_path)
    assert run.returncode == 2
    assert "the time zone differs" in run.stderr


def test_a_restart_with_fewer_options_keeps_the_sites_zone_limits_and_name(files, tmp_path):
    (tmp_path / "plan.yaml").write_text(
        "{name: Rose Cottage, sensors: [hall, kitchen], limits: {max_still_minutes: 90}}"
    )
    plan = "--floorplan", tmp_path / "plan.yaml"
    for arguments in [(*plan, "--timezone", "Asia/Tokyo"), plan, ("--history", files / "log.csv")]:
        with up(tmp_path, *arguments, "--data", tmp_path / "data", *FREE_PORTS) as (_, said):
            said("Watching")
    with Store(tmp_path / "data" / "hallwatch.db").reading() as connection:
        stored = sites.get(connection, "home").floorplan
        assert journal.past_events(connection, "home")
    assert (stored.name, stored.timezone, stored.limits.max_still_minutes) == ("Rose Cottage", "Asia/Tokyo", 90)


def test_a_replay_will_not_pass_for_a_live_site_on_the_same_broker(hallwatch, files, home, tmp_path):
    with running_mesh(tmp_path) as mesh:
        status(mesh, enrol(mesh.store, None, home.model).id)
        arguments = "--model", files / "model", "--replay", files / "log.csv", "--exit"
        run = hallwatch("up", *arguments, "--broker", mesh.address("operator").url)
    assert (run.returncode, run.stdout) == (2, "")
    assert "another mesh is running the site 'home'" in run.stderr
