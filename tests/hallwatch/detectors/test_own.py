"""A detector of one's own: passed as a class, or installed by pip from a real wheel."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from math import inf

import pytest

from hallwatch import Event, Floorplan, InputError, Model, detect, load_model, train
from hallwatch.alerts.monitor import Monitor
from hallwatch.detectors.base import Detector, Finding
from hallwatch.detectors.catalogue import DEFAULT
from hallwatch.detectors.own import load_installed
from hallwatch.evaluation.backtest import backtest
from hallwatch.evaluation.replay import Replay
from hallwatch.floorplan.file import parse_floorplan
from hallwatch.logs.writing import write_events
from hallwatch.simulation.examples import example_floorplan
from hallwatch.training import retrain
from services.sites.changes import enrol
from services.store import alerts
from tests.mesh import replay, running_mesh

SOURCE = '''
from dataclasses import dataclass
from math import inf

from hallwatch.detectors.base import Detector, Finding, Learned


class Longest(Learned):
    seconds: float = 3600.0


@dataclass
class Told:
    of: float = 0.0


class Hush(Detector):
    """Rings once in each silence that is a tenth as long as the history's longest."""

    name, share, learned_type, state_type = "hush", 0.01, Longest, Told

    @classmethod
    def learn(cls, history, budget):
        return Longest(seconds=max((sample.value for sample in history.samples[cls.name]), default=36000) / 10)

    def on_movement(self):
        self.record(self.scene.now, "", self.scene.quiet)

    def deadline(self):
        return inf if self.state.of == self.scene.moved else self.scene.moved + self.learned.seconds

    def on_deadline(self):
        self.state.of = self.scene.moved
        return Finding("hush", "care", "low", self.scene.sensor, self.scene.moved, "All is quiet.", lasts=60)
'''
FLAT = example_floorplan("flat")
START = 1.7e9


def hush():
    exec(SOURCE, defined := {"__name__": __name__})
    return defined["Hush"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    files = {
        "hush.py": SOURCE,
        "hush-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: hush\nVersion: 1\n",
        "hush-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "hush-1.dist-info/entry_points.txt": "[hallwatch.detectors]\nhush = hush:Hush\n",
        "hush-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(wheel := folder / "hush-1-py3-none-any.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--target", folder / "site", wheel]
    subprocess.run(install, check=True, capture_output=True)
    return folder / "site"


class Installed:
    def __init__(self, folder):
        self.folder = folder

    def forget(self):
        """As a new process would."""
        load_installed.cache_clear()
        sys.modules.pop("hush", None)

    def remove(self):
        shutil.rmtree(self.folder)
        self.forget()


@pytest.fixture
def installed(package, tmp_path, monkeypatch):
    """For this process and those that it starts."""
    folder = shutil.copytree(package, tmp_path / "site")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    yield (made := Installed(folder))
    made.forget()


def kinds(found):
    return {alert.kind for alert in found}


def test_a_class_is_trained_beside_the_built_in_ones_and_needed_to_load_the_model(home, tmp_path):
    model = train(home.past, FLAT, detectors=[mine := hush()], alerts_only=True)
    assert list(model.detectors.limits) == [*(kind.name for kind in DEFAULT), "hush"]
    assert model.detectors.limits["hush"].seconds != 3600
    assert {"hush", "no_movement"} <= kinds(found := detect(home.future, model))
    model.save(tmp_path / "model")
    assert detect(home.future, load_model(tmp_path / "model", detectors=[mine])) == found
    with pytest.raises(InputError, match="model: the model's detector 'hush' is not installed"):
        load_model(tmp_path / "model")


def test_models_keep_their_own_classes_though_the_names_are_alike(home):
    silent = type("Silent", (hush(),), {"deadline": lambda self: inf})
    models = [train([], FLAT, detectors=["hush", kind]) for kind in (hush(), silent)]
    assert [kinds(detect(home.future, model)) for model in models] == [{"hush"}, set()]


def test_both_trials_credit_it_beside_ours(home):
    result = backtest([*home.past, *home.future], FLAT, detectors=[hush()], quick=True)
    assert {"hush", "overstay"} <= {outcome.caught_by for outcome in result.outcomes}
    assert "hush" in {delay.kind for delay in result.long_lie.delays}


def test_what_it_remembers_survives_a_snapshot():
    first = Replay(train([], FLAT, detectors=["hush", hush()]))
    assert kinds(first.finish([Event(START, "kitchen", "ON")], START + 4000)) == {"hush"}
    assert list(first.fork().finish([], START + 9000)) == []


def test_the_commands_use_one_that_is_installed_and_name_it_when_it_is_gone(installed, hallwatch, home, tmp_path):
    with (log := tmp_path / "log.csv").open("w", newline="") as file:
        write_events(home.past[:5000], file, FLAT.zone)
    assert hallwatch("train", log, "-o", tmp_path / "model").returncode == 0
    ran = hallwatch("detect", log, "--model", tmp_path / "model", "--json")
    assert "hush" in {json.loads(line)["kind"] for line in ran.stdout.splitlines()}
    installed.remove()
    ran = hallwatch("detect", log, "--model", tmp_path / "model")
    assert (ran.returncode, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert "'hush' is not installed" in ran.stderr


def test_loading_a_model_imports_nothing_that_it_names(installed, tmp_path):
    train([], FLAT).save(file := tmp_path / "model")
    installed.forget()
    assert load_model(file).detectors.own == ["hush"]
    assert "hush" not in sys.modules
    file.write_text(file.read_text().replace('"hush"', '"this"'))
    assert kinds(detect([Event(START, "hall", "ON")], load_model(file, partial=True), until=START + 600)) == {
        "detector_failed"
    }
    assert "this" not in sys.modules


def test_the_mesh_raises_its_alerts(installed, home, tmp_path):
    model, events = train([], FLAT), home.future[:2500]
    expected = detect(events, model)
    with running_mesh(tmp_path / "data") as mesh:
        replay(mesh, site := enrol(mesh.store, None, model, live=False), events)
        with mesh.store.reading() as connection:
            assert [(one.kind, one.time) for one in alerts.openings(connection, site.id)] == [
                (one.kind, one.time) for one in expected
            ]
    assert "hush" in kinds(expected)


def test_a_filter_takes_its_kind_and_still_opens_when_it_is_gone(installed):
    text = "sensors: [hall]\nnotify: [{webhook: 'http://127.0.0.1:1/', kinds: [%s]}]"
    plan = parse_floorplan(text % "hush")
    (alert,) = detect([Event(START, "hall", "ON")], train([], plan, detectors=["hush"]), until=START + 4000)
    installed.remove()
    assert Floorplan.model_validate_json(plan.model_dump_json()) == plan == parse_floorplan(text % "'own:hush'")
    assert plan.notify.contacts[0].wants(alert)
    assert not plan.notify.contacts[0].wants(alert.model_copy(update={"kind": "pacing"}))
    with pytest.raises(InputError, match="no kind 'hush'; write own:NAME"):
        parse_floorplan(text % "hush")


def test_a_live_site_is_watched_without_it_and_says_so_once(installed, workbench):
    model = train([], FLAT)
    installed.remove()
    site = enrol(workbench.store, None, model)
    workbench.replay(site, [Event(workbench.clock.wall(), "bathroom", "ON")])
    workbench.pass_minutes(5 * 60)
    (failed,) = [alert for alert in workbench.alerts(site.id) if alert.kind == "detector_failed"]
    assert "(hush) is not installed" in failed.reason
    assert "care" in {alert.category for alert in workbench.alerts(site.id)}
    assert workbench.failures() == 0


@pytest.mark.parametrize("fault", ["gone", "raise RuntimeError", "Hush.learn = None"])
def test_nightly_training_goes_on_and_keeps_its_limits(installed, home, fault):
    earlier = Model.model_validate_json(train(home.past[:3000], FLAT, alerts_only=True).model_dump_json())
    (installed.folder / "hush.py").write_text(SOURCE + fault)
    installed.remove() if fault == "gone" else installed.forget()
    model = retrain(home.past[:6000], FLAT, earlier, alerts_per_week=1)
    assert (model.events, model.chosen_detectors) == (6000, None)
    assert list(model.detectors.limits) == list(earlier.detectors.limits)
    assert model.detectors.limits["hush"] == earlier.detectors.limits["hush"]


@pytest.mark.parametrize("wrong", [{"kind": "Bad Kind"}, {"severity": "dire"}, {"evidence": {"a": object()}}])
def test_a_finding_that_cannot_be_an_alert_is_reported_as_a_failure(wrong):
    class Careless(Detector):
        name = "careless"

        def on_movement(self):
            return Finding("careless", "care", "low", "", self.scene.now, "Oh.")._replace(**wrong)

    model = train([], FLAT, detectors=[Careless])
    run = Replay(model)
    assert kinds(run.finish([Event(START, "kitchen", "ON")], START + 9 * 3600)) >= {"detector_failed", "no_movement"}
    assert Monitor(model, "home", run.monitor.snapshot())


@dataclass
class Endless:
    last: float = -inf


@pytest.mark.parametrize(
    ("traits", "cause"),
    [({}, "with a `name`"), ({"name": "pacing"}, "built-in"), ({"name": "mine", "state_type": Endless}, "finite")],
)
def test_a_class_that_would_fail_later_is_refused_at_once(traits, cause):
    with pytest.raises(InputError, match=cause):
        train([], FLAT, detectors=[type("Mine", (Detector,), traits)])
