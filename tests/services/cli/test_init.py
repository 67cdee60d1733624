import os
import pty
from dataclasses import replace

import pytest

from hallwatch.floorplan.file import load_floorplan
from services.cli.commands.init import command
from tests.house import LOGIN, running_house


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    with running_house(tmp_path_factory.mktemp("house"), tls=True) as running:
        running.start_zigbee2mqtt()
        yield running


@pytest.fixture
def init(hallwatch, house, tmp_path):
    def run(*arguments, address=house.address, **options):
        options = {"cwd": tmp_path, "env": os.environ | {"TZ": "Asia/Tokyo"}, **options}
        return hallwatch("init", "--broker", address.url, "--ca-file", address.ca_file, *arguments, **options)

    return run


def test_it_drafts_a_private_floorplan_and_never_overwrites_one(init, house, tmp_path):
    done, file = init("--protocol", "5", input=""), tmp_path / "floorplan.yaml"
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == 7
    assert "Asia/Tokyo, where it is now" in done.stderr
    assert "%40" not in done.stdout + done.stderr
    plan = load_floorplan(file)
    [source] = plan.sources
    assert (plan.timezone, source.broker, source.protocol) == ("Asia/Tokyo", house.address.url, "5")
    assert file.stat().st_mode & 0o777 == 0o600

    file.write_text("# mine")
    again = init(input="")
    assert (again.returncode, file.read_text()) == (2, "# mine")
    assert "--force" in again.stderr


def test_at_a_terminal_it_asks_for_the_password_and_the_time_zone(house, tmp_path, monkeypatch):
    keyboard, terminal = pty.openpty()
    answers = iter([LOGIN.password, "Lisbon", "Europe/Lisbon"])
    monkeypatch.setattr("typer.prompt", lambda *_, **__: next(answers))
    with os.fdopen(keyboard), os.fdopen(terminal) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        command(
            replace(house.address, password=None).url, tmp_path / "f.yaml", ca_file=tmp_path / house.address.ca_file
        )
    plan = load_floorplan(tmp_path / "f.yaml")
    assert (plan.timezone, plan.sources[0].broker) == ("Europe/Lisbon", house.address.url)


def test_a_wrong_login_is_said_plainly(init, house, tmp_path):
    done = init(address=replace(house.address, password="wrong"), input="")
    assert done.returncode == 2
    assert "Not authorized" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_broker_with_no_sensors_gives_no_floorplan(hallwatch, tmp_path):
    with running_house(tmp_path) as empty:
        done = hallwatch("init", "--broker", empty.address.url, "--seconds", 0, "-o", tmp_path / "f.yaml", input="")
    assert done.returncode == 2
    assert "found no motion or door sensor" in done.stderr
    assert not (tmp_path / "f.yaml").exists()


def test_a_login_that_is_granted_only_zigbee2mqtts_topics_will_do(hallwatch, tmp_path):
    with running_house(tmp_path, granted="zigbee2mqtt/#") as strict:
        strict.start_zigbee2mqtt()
        done = hallwatch("init", "--broker", strict.address.url, "-o", tmp_path / "f.yaml", input="")
    assert done.returncode == 0, done.stderr
    assert "Front door" in load_floorplan(tmp_path / "f.yaml").sensors
