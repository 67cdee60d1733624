"""`hallwatch compose`, without an engine."""

import json
import re
import tomllib

import pytest
import typer
import yaml
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from hallwatch.errors import InputError
from hallwatch.floorplan.file import load_floorplan
from services.cli.commands import compose
from services.deploy.compose import agent_name, quoted
from tests.broker.hosting import make_certificate
from tests.docker.engine import CHECKOUT

NAMES = st.text(st.characters(exclude_categories=["Cs"], min_codepoint=32, exclude_characters="\x7f"), min_size=1)


def printed(*arguments):
    app = typer.Typer()
    app.command()(compose.command)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sensors = {"hall": {}, "bed": {}, "warmth": {"kind": "temperature"}}
    (tmp_path / "plan.yaml").write_text(json.dumps({"site": "gran", "timezone": "Europe/Oslo", "sensors": sensors}))
    return tmp_path / "plan.yaml"


def test_the_committed_file_is_what_the_command_writes(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    committed = (CHECKOUT / "docker-compose.yml").read_text()
    advice = "run: hallwatch compose floorplans/flat.yaml --simulate -o docker-compose.yml"
    assert printed("floorplans/flat.yaml", "--simulate") == committed, advice
    assert not (CHECKOUT / "hallwatch-home-example.files").exists()


def test_each_sensor_that_shows_movement_gets_an_agent(plan):
    services = yaml.safe_load(printed(plan))["services"]
    assert [name for name in services if name.startswith("agent")] == ["agent-hall", "agent-bed"]


def test_packed_agents_share_a_container_and_workers_each_get_a_share(plan):
    assert [name for name in yaml.safe_load(printed(plan, "--agents", "packed"))["services"] if "agent" in name] == [
        "agents"
    ]
    services = yaml.safe_load(printed(plan, "--workers", 3))["services"]
    for name in ("ingest", "monitor", "miner", "agents"):
        assert all(f"--share={number}/3" in services[f"{name}-{number}"]["command"] for number in (1, 2, 3))


def test_a_log_is_copied_as_clean_csv_that_a_containers_user_can_read(plan, tmp_path):
    (tmp_path / "log.csv").write_text("What;When;Value\nhall;02/01/2025 10:00:00;on\n")
    (tmp_path / "log.csv").chmod(0o600)
    printed(plan, "--history", "log.csv", "--date-order", "dmy", "--columns", "time=2,sensor=1,state=3")
    files = tmp_path / "hallwatch-gran.files"
    assert re.search(r"2025-01-02.10:00:00[.0]*\+01:00,hall,ON", (files / "site/history.csv").read_text())
    assert load_floorplan(files / "site/floorplan.yaml") == load_floorplan(plan)
    modes = [path.stat().st_mode & 0o777 for path in (files, files / "site", files / "site/history.csv")]
    assert modes == [0o700, 0o755, 0o644]
    printed(plan)
    assert not (files / "site/history.csv").exists()


def test_a_changed_floorplan_changes_the_console_so_that_compose_starts_it_again(plan):
    before = yaml.safe_load(printed(plan))["services"]
    plan.write_text(plan.read_text().replace("Oslo", "Rome"))
    after = yaml.safe_load(printed(plan))["services"]
    assert [name for name in before if before[name] != after[name]] == ["console"]


def test_secrets_stay_out_of_the_compose_file_and_of_the_images(plan, tmp_path):
    cert, key = make_certificate(tmp_path / "tls")
    text = printed(plan, "--database", "postgresql://care:s3cr3t@db/care", "--tls-cert", cert, "--tls-key", key)
    assert "s3cr3t" not in text
    files = tmp_path / "hallwatch-gran.files"
    assert "s3cr3t" in (files / "database.env").read_text()
    assert not [file for file in (files / "image").rglob("*") if file.suffix in (".pem", ".env", ".db")]
    services = yaml.safe_load(text)["services"]
    with_key = {name for name, service in services.items() if any("/tls" in each for each in service["volumes"])}
    assert with_key == {"broker", "gateway", "console"}
    assert "env_file" not in services["agent-hall"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--simulate", "--replay", "log.csv"], "makes up its own logs"),
        (["--workers", "2", "--agents", "containers"], "--agents packed"),
        (["--speed", "${HOME}"], "--speed is a number"),
        (["--database", "sqlite:///x.db"], "looks like postgresql://"),
        (["--database", "nonsense"], "looks like postgresql://"),
        (["--database", "postgresql://me:secret@localhost/care"], "host.docker.internal"),
        (["--tls-cert", "plan.yaml"], "both"),
        (["--history", "log.csv"], "another home's log"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(plan, tmp_path, options, cause):
    (tmp_path / "log.csv").write_text("timestamp,sensor,state\n2025-01-02T10:00:00,attic,ON\n")
    with pytest.raises(InputError, match=cause):
        printed(plan, "-o", "compose.yml", *options)
    assert {file.name for file in tmp_path.iterdir()} == {"plan.yaml", "log.csv"}


def test_a_source_on_localhost_is_refused_since_a_container_would_never_hear_it(plan):
    plan.write_text("sensors: [hall]\nsources:\n  - {broker: 'mqtt://me:secret@localhost:1883'}\n")
    with pytest.raises(InputError, match=r"sources\.0\.broker is at localhost.*host\.docker\.internal"):
        printed(plan)


def test_a_sources_certificate_authority_goes_where_ingest_finds_it(plan, tmp_path):
    (tmp_path / "ca.pem").write_text("the authority")
    plan.write_text("sensors: [hall]\nsources:\n  - {broker: 'mqtts://hub', ca_file: ca.pem, preset: esphome}\n")
    assert "./hallwatch-home.files/trust:/trust:ro,z" in yaml.safe_load(printed(plan))["services"]["ingest"]["volumes"]
    (source,) = load_floorplan(tmp_path / "hallwatch-home.files/site/floorplan.yaml").sources
    assert (tmp_path / f"hallwatch-home.files{source.ca_file}").read_text() == "the authority"


def test_someone_elses_folder_is_left_alone(plan, tmp_path):
    (tmp_path / "hallwatch-gran.files/image").mkdir(parents=True)
    with pytest.raises(InputError, match="in the way"):
        printed(plan)


@given(NAMES)
def test_any_name_stays_one_string_with_no_variable_in_it(name):
    assert "\n" not in quoted(name)
    (read,) = yaml.safe_load(f"[{quoted(name)}]")
    assert "$" not in read.replace("$$", "")
    assert read.replace("$$", "$") == name


@given(st.sets(NAMES | st.sampled_from(["hall", "Hall", "hall ", "hall-", "h" * 30, "h" * 31]), max_size=8))
def test_every_sensor_gets_a_name_of_its_own_that_docker_takes(sensors):
    names = set(map(agent_name, sensors))
    assert len(names) == len(sensors)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,45}[a-z0-9]", name) for name in names)


def test_the_pins_cover_the_dependencies_and_the_agents_are_among_them():
    pins, agents = ((CHECKOUT / name).read_text().split() for name in ("requirements.txt", "requirements-agent.txt"))
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.]+", pin) for pin in pins)
    assert set(agents) < set(pins)
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {re.match(r"[\w-]+", each)[0].lower() for each in declared} <= {pin.split("==")[0] for pin in pins}


def test_two_homes_with_one_site_id_never_share_a_project_and_each_keeps_its_own(plan, tmp_path):
    def project(folder, file="compose.yml"):
        printed(plan, "-o", tmp_path / folder / file)
        return yaml.safe_load((tmp_path / folder / file).read_text())["name"]

    mum, dad = project("mum"), project("dad")
    (tmp_path / "mum").rename(tmp_path / "moved")
    assert project("moved") == mum != dad
    with pytest.raises(InputError, match="already this site's stack"):
        project("dad", "second.yml")
    (tmp_path / "dad/hallwatch-gran.files/project").unlink()
    assert project("dad") == "hallwatch-gran"
