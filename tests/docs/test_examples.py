"""The manual's Python runs, its floorplans load, and the examples in docstrings hold."""

import doctest
import importlib
import subprocess
import sys

import pytest
import yaml

from hallwatch import Event, Floorplan, detect, train
from hallwatch.detectors.catalogue import DETECTORS
from hallwatch.floorplan.file import parse_floorplan
from tests.docs.manual import PAGES, ROOT, SOURCE, examples


def each_example(language):
    return [
        pytest.param(text, id=f"{page}-{number}")
        for page in PAGES
        for number, text in enumerate(examples(page, language), 1)
    ]


@pytest.fixture(scope="module")
def folder(hallwatch, tmp_path_factory):
    """Holds the log that the examples read."""
    made = tmp_path_factory.mktemp("examples")
    (made / "home.csv").write_text(hallwatch("simulate", "--floorplan", "flat", "--days", 25, "--incidents").stdout)
    return made


@pytest.mark.parametrize("example", each_example("python"))
def test_a_python_example_runs(example, folder):
    ran = subprocess.run([sys.executable, "-c", example], cwd=folder, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    assert bool(ran.stdout) == ("print(" in example)


def test_the_example_detector_raises_its_alert(monkeypatch):
    defined = {}
    exec(examples("docs/contributing/extending.md", "python")[0], defined)
    monkeypatch.setitem(DETECTORS, "cellar", defined["Cellar"])
    plan = Floorplan(sensors={"hall": {"room": "hall"}, "steps": {"kind": "motion", "room": "cellar"}})
    alerts = detect(
        [Event(1.7e9, "hall", "ON"), Event(1.7e9 + 9, "steps", "ON")], train([], plan, detectors=["cellar"])
    )
    assert [(alert.kind, alert.sensor) for alert in alerts] == [("cellar", "steps")]


def is_floorplan(example):
    """Other examples are Zigbee2MQTT's, Home Assistant's or Prometheus's."""
    return any(f"\n{key}:" in f"\n{example}" for key in Floorplan.model_fields)


@pytest.mark.parametrize("example", [example for example in each_example("yaml") if is_floorplan(*example.values)])
def test_a_floorplan_example_loads(example):
    """Most show one section, so they are given the sensors and the source that they take for granted."""
    rest = {"sensors": ["hall", "bathroom"], "sources": [{"broker": "mqtt://127.0.0.1", "preset": "zigbee2mqtt"}]}
    missing = {key: value for key, value in rest.items() if key not in yaml.safe_load(example)}
    assert parse_floorplan(example + (yaml.safe_dump(missing) if missing else ""), "example").sensors


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for top in (*SOURCE, "benchmarks")
        for path in sorted((ROOT / top).rglob("*.py"))
        if ">>> " in path.read_text()
    ],
)
def test_the_examples_in_a_modules_docstrings_hold(module):
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed
