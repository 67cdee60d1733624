"""What holds for every detector, listed now or later."""

import subprocess
import sys
from functools import cache
from random import Random

import pytest
from pydantic import ValidationError

from hallwatch.alerts.monitor import Monitor
from hallwatch.detectors.catalogue import DETECTORS
from hallwatch.detectors.learning import DetectorModel, learn_detectors
from hallwatch.engine import detect
from hallwatch.errors import InputError
from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Mode
from hallwatch.simulation.resident import run_simulation
from hallwatch.training import train
from hallwatch.trajectory.walk import walk
from tests.hallwatch.detectors.homes import DAY, FLAT, NOON, feed, fidget, go_out, kinds, life, steps, trained
from tests.hallwatch.detectors.homes import walk as pulses

each = pytest.mark.parametrize("name", DETECTORS)


def learn(name, events, **options):
    return learn_detectors(events, trained().floorplan, trained().trajectory, detectors=[name], **options)


@cache
def alone(name):
    return trained().model_copy(update={"detectors": learn(name, life(8))})


@cache
def eventful():
    events = run_simulation(FLAT, days=5, seed=7, incidents=True)[0]
    return list(walk(events, trained().floorplan, trained().trajectory))


@each
def test_a_detector_learns_the_same_limits_twice_and_they_survive_json(name):
    limits = alone(name).detectors
    assert learn(name, life(8)) == limits
    assert DetectorModel.model_validate_json(limits.model_dump_json()) == limits


@each
@pytest.mark.parametrize("count", [0, 1, 2, 40])
def test_a_detector_learns_from_next_to_nothing(name, count):
    limits = learn(name, life()[:count])
    assert list(limits.limits) == [name]
    assert limits.learned < 0.05


@each
def test_a_detector_carries_on_from_a_small_snapshot(name):
    steady, restored = Monitor(alone(name), "home"), Monitor(alone(name), "home")
    for step, verdict in eventful():
        assert restored.handle(step, verdict) == steady.handle(step, verdict)
        if step.seq % 397 == 0:
            restored = Monitor(alone(name), "home", restored.snapshot())
    assert restored.snapshot() == steady.snapshot()
    assert len(steady.snapshot()) < 20_000


@each
def test_a_detector_outlives_sensors_that_vanish_and_appear(name):
    other = train([], Floorplan(sensors=["hall", "attic", "thermometer"]), detectors=[name], alerts_only=True)
    for cut in range(200, len(eventful()), 2500):
        monitor = Monitor(alone(name), "home")
        for step, verdict in eventful()[cut - 200 : cut]:
            monitor.handle(step, verdict)
        monitor.adopt(other)
        monitor.advance(step.time + DAY / 4)
        later = [Event(step.time + DAY / 4 + n, sensor, ON) for n, sensor in enumerate(["attic", "hall", "sofa"] * 3)]
        assert "detector_failed" not in kinds(feed(monitor, later, until=step.time + 2 * DAY))
        assert monitor.situation().sensor == "hall"


def jumbled(count, every):
    rng = Random(0)
    return pulses(NOON, *(rng.choice(sorted(FLAT.sensors.keys() - {"front_door"})) for _ in range(count)), every=every)


ROUND = ["kitchen", "fridge", "entrance", "hall", "bathroom", "hall", "bedroom", "bed", "hall", "living_room", "sofa"]
CUPBOARDS = [f"cupboard {number}" for number in range(8)]
DEVICES = {"smoke": {"kind": "smoke"}, "cooker": {"kind": "cooker"}, "lounge air": {"kind": "temperature"}}
TROUBLE = {
    "no_movement": lambda: [pulses(NOON, "hall", "kitchen")],
    "overstay": lambda: [fidget(NOON, "bathroom", DAY / 12, every=100)],
    "door_left_open": lambda: [go_out(NOON - 600), [Event(NOON, "front_door", ON)]],
    "intrusion": lambda: [(NOON - 60, Mode(mode="away")), pulses(NOON, "sofa", "living_room")],
    "entry_watch": lambda: [go_out(NOON - DAY / 12), pulses(NOON, "front_door", *ROUND, *CUPBOARDS)],
    "search": lambda: [go_out(NOON - DAY / 12), pulses(NOON, *ROUND * 4, every=9)],
    "night_activity": lambda: [pulses(NOON - 0.4 * DAY, *ROUND * 3, every=90)],
    "pacing": lambda: [pulses(NOON, *["hall", "living_room"] * 100, every=6)],
    "erratic_movement": lambda: [jumbled(40, 50)],
    "abnormal_route": lambda: [jumbled(150, 50)],
    "outlier": lambda: [jumbled(90, 3)],
    "sensor_silent": lambda: [[event for event in life(7, seed=2) if event.sensor != "bathroom"]],
    "sensor_chattering": lambda: [fidget(NOON, "sofa", 1800, every=3)],
    "expectation_missed": lambda: [pulses(NOON, "hall", "sofa")],
    "alarm": lambda: [[Event(NOON, "smoke", ON)]],
    "left_on": lambda: [[Event(NOON, "cooker", ON)]],
    "temperature": lambda: [[Event(NOON + 600 * n, "lounge air", "6") for n in range(30)]],
}


@each
def test_a_detector_rings_for_the_trouble_that_it_is_there_for(name):
    """Most of what is checked here would hold for a detector that does nothing."""
    model = alone(name)
    if name == "entry_watch" or DETECTORS[name].needs:
        added = DEVICES | {cupboard: {"kind": "contact", "room": "kitchen"} for cupboard in CUPBOARDS}
        plan = Floorplan.model_validate(FLAT.model_dump() | {"sensors": FLAT.model_dump()["sensors"] | added})
        model = train([], plan, detectors=[name], alerts_only=True)
    if name == "expectation_missed":
        expect = [{"that": "used", "place": "kitchen", "from": "13:00", "until": "14:00"}]
        model = model.under(Floorplan.model_validate(FLAT.model_dump() | {"expect": expect}))
    parts = TROUBLE[name]()
    if name == "abnormal_route":
        alerts = detect(*parts, model)
    else:
        alerts = feed(Monitor(model, "home"), *parts, until=max(step.time for step in steps(*parts)) + DAY / 2)
    assert alerts
    assert "detector_failed" not in kinds(alerts)


@each
def test_a_detector_is_all_but_silent_on_ordinary_days(name):
    model = trained().model_copy(update={"detectors": learn(name, life(), alerts_per_week=0.1)})
    monitor = Monitor(model, "home")
    judged = walk(life(7, seed=2)[:6000], model.floorplan, model.trajectory)
    assert sum(alert.revision == 0 for step, verdict in judged for alert in monitor.handle(step, verdict)) <= 1


@pytest.mark.parametrize("dial", [0, -1, float("nan"), float("inf")])
def test_a_dial_that_is_no_rate_is_refused(dial):
    with pytest.raises(InputError, match="alerts per week"):
        learn("overstay", [], alerts_per_week=dial)


@pytest.mark.parametrize("dial", [1e-6, 1e4])
def test_an_extreme_dial_still_gives_a_model_that_catches_a_long_silence(dial):
    model = train(life(4), FLAT, alerts_per_week=dial, alerts_only=True)
    assert feed(Monitor(model, "home"), [Event(NOON, "kitchen", ON)], until=NOON + DAY)


def test_an_unknown_detector_is_refused_in_training_and_in_a_model():
    with pytest.raises(InputError, match="no detector named 'psychic'"):
        learn("psychic", [])
    with pytest.raises(InputError, match="'psychic' is not installed"):
        DetectorModel(alerts_per_week=1, learned=0, limits={"psychic": {}}).require_own()
    with pytest.raises(ValidationError, match="no detector named 'os:system'"):
        DetectorModel(alerts_per_week=1, learned=0, limits={"os:system": {}})


def test_a_damaged_curve_is_refused_on_load():
    with pytest.raises(ValidationError):
        DetectorModel(alerts_per_week=1, learned=0, limits={"overstay": {"curves": {"any": [1.0]}}})


def test_detecting_loads_no_numpy():
    code = "import sys, hallwatch.engine; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
