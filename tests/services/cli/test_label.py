import csv
import io

import pytest
import typer
from typer.testing import CliRunner

from benchmarks.recognition import SMALL_HOME
from hallwatch.errors import InputError
from hallwatch.floorplan.file import dump_floorplan
from hallwatch.logs.writing import write_events
from hallwatch.model import Model, load_model
from hallwatch.simulation.resident import simulate
from hallwatch.training import train
from services.cli.commands.label import command
from tests.hallwatch.activity.homes import FLAT, discovered_model, flat_log, labelled_model, unlabelled

LATER = flat_log(2, seed=2)
ELSEWHERE = simulate(SMALL_HOME, days=2, seed=5)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bare = train([], FLAT)
    for name, activity in (("bare", None), ("labelled", labelled_model()), ("discovered", discovered_model())):
        Model(**{**dict(bare), "activity": activity}).save(name)
    for name, events in (("later.csv", LATER), ("elsewhere.csv", ELSEWHERE)):
        with (tmp_path / name).open("w") as stream:
            write_events(unlabelled(events), stream)
    (tmp_path / "elsewhere.yaml").write_text(dump_floorplan(SMALL_HOME))


def label(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def activities(text):
    return [row["activity"] for row in csv.DictReader(io.StringIO(text))]


def accuracy(text, events):
    return sum(name == event.activity for name, event in zip(activities(text), events, strict=True)) / len(events)


def test_every_event_gets_a_row_with_its_activity(hallwatch):
    run = hallwatch("label", "later.csv", "--model", "labelled")
    assert run.stdout.startswith("timestamp,sensor,state,activity\n")
    assert accuracy(run.stdout, LATER) > 0.8


def test_a_name_is_saved_listed_and_used():
    assert "Tea=time\n  found as: Kitchen, morning" in label("--model=discovered", "--name=Kitchen, morning=Tea=time")
    label("--model=discovered", "--name=Tea=time=Breakfast")
    assert "Breakfast" in load_model("discovered").activity.names
    assert "Breakfast" in activities(label("later.csv", "--model=discovered"))


def test_a_name_that_looks_like_a_formula_stays_text():
    names = activities(label("later.csv", "--model=discovered", "--name=Kitchen, morning==1+1"))
    assert any(name.endswith("=1+1") for name in names)
    assert not any(name.startswith("=") for name in names)


def test_another_home_is_labelled_by_its_floorplan():
    assert accuracy(label("elsewhere.csv", "--model=labelled", "--floorplan=elsewhere.yaml"), ELSEWHERE) > 0.75


@pytest.mark.parametrize("features", ["standard", "activity", "all"])
def test_outliers_are_one_event_in_a_thousand(features):
    assert len(activities(label("later.csv", "--model=labelled", "--outliers", features))) == round(len(LATER) / 1000)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["later.csv", "--model=bare"], "no activities"),
        (["elsewhere.csv", "--model=discovered"], "doesn't know the log's sensors"),
        (["--model=discovered", "--name=Breakfast"], "OLD=NEW"),
        (["--model=discovered", "--name=Skydiving=Fun"], "no activity named 'Skydiving'"),
        (["elsewhere.csv", "--model=labelled", "--outliers=all"], "own home"),
    ],
)
def test_a_mistake_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        label(*arguments)
