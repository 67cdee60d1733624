"""Entry watch and the outlier detector, through the real monitor."""

from functools import cache
from random import Random

import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.detectors.catalogue import DETECTORS
from hallwatch.detectors.entry_watch import EntryWatch
from hallwatch.detectors.learning import learn_detectors
from hallwatch.detectors.outlier import Outlier
from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Step
from hallwatch.messages.controls import Feedback
from hallwatch.model import Model
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import TrajectorySettings

DAY = 86_400
CUPBOARDS = [f"cupboard {number}" for number in range(8)]
ROOMS = ["hall", "kitchen", "lounge", "bedroom", "office"]
PLAN = Floorplan(
    sensors={
        **{room: {"kind": "motion", "room": room} for room in ROOMS},
        **{name: {"kind": "contact", "room": "kitchen"} for name in CUPBOARDS},
        **{door: {"kind": "door", "room": "hall"} for door in ("front", "back")},
    },
    outer_doors=["front", "back"],
)
NOON = 30.5 * DAY
SEARCH = ["front", "hall", "office", "bedroom", "lounge", "kitchen", *CUPBOARDS]


@pytest.fixture(autouse=True)
def _listed(monkeypatch):
    for kind in (EntryWatch, Outlier):
        monkeypatch.setitem(DETECTORS, kind.name, kind)


def walk(start, sensors, pace=10):
    return [Event(start + pace * step, sensor, ON) for step, sensor in enumerate(sensors)]


def life(days, seed=0, door="front"):
    """Activations only. An outing each morning and afternoon, and pottering between."""
    random, events = Random(seed), []
    for start in (day * DAY + hour * 3600 for day in range(days) for hour in (8, 15)):
        events += walk(start, [*random.choices(ROOMS[:4], k=40), "hall", door], 40)
        events += walk(start + 7200, [door, "hall", *random.choices(ROOMS[:3], k=40), random.choice(CUPBOARDS)], 40)
    return events


@cache
def model(name, days=21, door="front"):
    plan, trajectory = learn_trajectories([], PLAN, TrajectorySettings())
    detectors = learn_detectors(life(days, door=door), plan, trajectory, alerts_per_week=0.1, detectors=[name])
    made = Model(floorplan=plan, events=0, days=days, trajectory=trajectory, detectors=detectors)
    return Model.model_validate_json(made.model_dump_json())


def alerts(trained, events, *, restarts=False, monitor=None):
    monitor, raised = monitor or Monitor(trained, "home"), []
    for event in events:
        raised += monitor.handle(Step(int(event.time), *event))
        if restarts:
            monitor = Monitor(trained, "home", monitor.snapshot())
    return [alert for alert in raised if alert.revision == 0]


def after_leaving(sensors, by="front", at=NOON):
    return walk(at - 7200, ["lounge", "hall", by]) + walk(at, sensors)


@pytest.mark.parametrize("name", ["entry_watch", "outlier"])
def test_ordinary_days_raise_nothing(name):
    assert alerts(model(name), life(4, seed=1)) == []


def test_a_search_is_one_security_alert_raised_before_it_ends():
    events = after_leaving(SEARCH)
    (alert,) = alerts(model("entry_watch"), events)
    assert (alert.category, alert.kind) == ("security", "entry_search")
    assert NOON < alert.time.timestamp() < events[-1].time
    assert "searching" in alert.reason


def test_a_search_names_its_rarest_sensors_and_gives_a_count_only_if_that_is_more_than_usual():
    def reason(usual_sensors):
        trained = model("entry_watch").model_copy(deep=True)
        limits = trained.detectors.limits
        limits["entry_watch"] = limits["entry_watch"].model_copy(update={"usual_sensors": usual_sensors})
        return alerts(trained, after_leaving(SEARCH))[0].reason

    assert reason(len(SEARCH)).endswith("Least usual after an entry: office, bedroom, cupboard 0.")
    assert reason(3).endswith("an entry usually sets off 3.")


def test_a_search_is_caught_with_no_history_and_while_somebody_is_home():
    assert len(alerts(model("entry_watch", days=0), after_leaving(SEARCH))) == 1
    assert len(alerts(model("entry_watch"), walk(NOON, ["lounge", "lounge", *SEARCH]))) == 1


@pytest.mark.parametrize("days", [0, 21])
def test_putting_groceries_away_is_normal(days):
    assert alerts(model("entry_watch", days), after_leaving(["front", "hall", "kitchen", *CUPBOARDS[:5] * 3])) == []


def test_opening_cupboards_long_after_coming_in_is_not_an_entry():
    assert alerts(model("entry_watch"), after_leaving(["front", "hall"]) + walk(NOON + 400, SEARCH[1:])) == []


def test_coming_in_by_an_unusual_door_alerts_at_the_first_step_inside():
    (alert,) = alerts(model("entry_watch"), after_leaving(["back", "kitchen", "lounge"]))
    assert (alert.kind, alert.sensor, alert.time.timestamp()) == ("unusual_door", "back", NOON + 10)


@pytest.mark.parametrize(
    "events",
    [
        after_leaving(["back", "kitchen"], by="back"),
        after_leaving(["lounge", "kitchen", "back", "kitchen"]),
        after_leaving(["back"]),
    ],
    ids=["back from the garden", "opened from inside", "nobody comes in"],
)
def test_other_uses_of_the_unusual_door_are_normal(events):
    assert alerts(model("entry_watch"), events) == []


def test_which_door_is_unusual_is_learned():
    trained = model("entry_watch", door="back")
    assert alerts(trained, after_leaving(["back", "kitchen"])) == []
    assert len(alerts(trained, after_leaving(["front", "hall"], by="back"))) == 1


def test_a_door_that_was_called_normal_stops_alerting():
    trained = model("entry_watch")
    monitor = Monitor(trained, "home")
    (alert,) = alerts(trained, after_leaving(["back", "kitchen"]), monitor=monitor)
    monitor.handle(Step(int(NOON) + 60, NOON + 60, control=Feedback(alert=alert.id, action="normal")))
    assert alerts(trained, after_leaving(["back", "kitchen"], at=NOON + DAY), monitor=monitor) == []


def scrambled():
    return life(1, seed=1) + walk(1.5 * DAY, Random(0).choices(sorted(PLAN.sensors), k=30), 3)


def test_a_burst_of_random_sensors_is_an_outlier():
    (alert,) = alerts(model("outlier"), scrambled())
    assert (alert.category, alert.kind) == ("security", "outlier")
    assert alert.time.timestamp() > 1.5 * DAY


def test_the_outlier_detector_is_silent_until_it_has_a_week():
    assert alerts(model("outlier", days=3), scrambled()) == []


@pytest.mark.parametrize(("name", "events"), [("entry_watch", after_leaving(SEARCH)), ("outlier", scrambled()[-80:])])
def test_a_restart_after_every_reading_changes_nothing(name, events):
    assert alerts(model(name), events, restarts=True) == alerts(model(name), events) != []
