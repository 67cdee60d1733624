import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.alerts.renaming import carry_over
from hallwatch.floorplan.editing import rename_sensors
from hallwatch.floorplan.schema import Limits, Room
from hallwatch.messages.aadp import Step
from hallwatch.messages.controls import Availability
from hallwatch.refitting import refit
from hallwatch.simulation.examples import example_floorplan
from hallwatch.training import train
from tests.hallwatch.detectors.cottage import (
    DOOR,
    HOLDING,
    RADARS,
    SLOW,
    falls,
    fitted,
    gets_up,
    leaves,
    ordinary_days,
    returns,
    stirs,
    today,
)
from tests.hallwatch.detectors.homes import HOUR, feed

FLAT = example_floorplan("flat")
PLAN = FLAT.model_copy(
    update={"limits": Limits(max_door_open_minutes=10), "rooms": FLAT.rooms | {"bathroom": Room(max_stay_minutes=20)}}
)
NOON = 1_700_049_600.0
NAMES = {"front_door": "porch", "bathroom": "pir"}


def changes(readings, rename_after=None):
    """Readings are (minute, sensor, state). Every change of an alert, with the rename after one of them."""
    model, names, found = train([], PLAN), {}, []
    monitor = Monitor(model, "home")
    for seq, (minute, sensor, state) in enumerate(readings):
        found += monitor.handle(Step(seq + 1, NOON + 60 * minute, names.get(sensor, sensor), state))
        if seq == rename_after:
            renamed, names = refit(model, rename_sensors(PLAN, NAMES)), NAMES
            monitor.adopt(renamed)
            monitor = Monitor(renamed, "home", monitor.snapshot())
    return [(alert.kind, alert.status, alert.time, alert.updated) for alert in found]


DOOR_LEFT_OPEN = [
    (0, "front_door", "ON"),
    *((minute, ("kitchen", "hall")[minute % 2], "ON") for minute in range(1, 14)),
    (15, "front_door", "OFF"),
]
OVERSTAY = [(0, "hall", "ON"), *((minute, "bathroom", "ON") for minute in range(1, 25, 2)), (26, "hall", "ON")]


@pytest.mark.parametrize("readings", [DOOR_LEFT_OPEN, OVERSTAY])
@pytest.mark.parametrize("rename_after", [2, 12])
def test_a_rename_changes_neither_a_running_timer_nor_when_an_open_alert_ends(readings, rename_after):
    expected = changes(readings)
    assert [status for _, status, *_ in expected] == ["open", "resolved"]
    assert changes(readings, rename_after) == expected


def test_a_room_keeps_its_entry_when_a_sensor_of_its_name_takes_another_rooms():
    known = {"kitchen": 1, "hall": 2, "spot:kitchen": 3}
    assert carry_over(known, {"kitchen": "hall"}, FLAT) == known | {"spot:hall": 3}


STORIES = {
    "lying still": [*falls(today(9), "bathroom"), (today(13), "bathroom"), *gets_up(today(14), "bathroom")],
    "stirring": falls(today(9), "bathroom")
    + stirs(today(9), "bathroom", 800, 4 * HOUR)
    + gets_up(today(14), "bathroom"),
    "kept moving": falls(today(9), "bathroom") + stirs(today(9), "bathroom", 20, HOUR) + gets_up(today(10), "bathroom"),
    "out at night": [*leaves(today(2)), (today(2) + 35, "hall"), (today(5), "lounge"), *returns(today(6), "kitchen")],
    "just home": leaves(today(10)) + returns(today(12), "kitchen") + gets_up(today(14), "kitchen"),
    "a dead sensor": [move for move in ordinary_days(0, 1) if move[1] != "lounge"],
}


@fitted(SLOW, HOLDING, RADARS)
@pytest.mark.parametrize("story", STORIES)
def test_renaming_every_sensor_at_any_moment_changes_no_alert(home, story):
    names = {name: f"zb {number}" for number, name in enumerate(home.floorplan().sensors)}
    renamed, heard = refit(home.model(), rename_sensors(home.floorplan(), names)), home.readings(STORIES[story])

    def told(cut):
        monitor = home.monitor()
        changes = feed(monitor, heard[:cut])
        monitor.adopt(renamed)
        changes += feed(monitor, [event._replace(sensor=names[event.sensor]) for event in heard[cut:]])
        return [(alert.kind, alert.status, alert.time, alert.updated) for alert in changes]

    expected = told(len(heard))
    assert expected
    for cut in {*range(min(9, len(heard))), *range(0, len(heard), 1 + len(heard) // 8)}:
        assert told(cut) == expected


def test_a_sensor_that_is_renamed_behind_a_lost_bridge_is_still_out_of_reach():
    monitor = SLOW.monitor()
    feed(monitor, (today(9), Availability(part="bridge", name="porch", ok=False, sensors=(DOOR,))))
    monitor.adopt(refit(SLOW.model(), rename_sensors(SLOW.floorplan(), {DOOR: "zb 1"})))
    assert monitor.situation().faulty == {"zb 1": "unavailable"}


def test_renaming_one_sensor_leaves_an_alert_about_another_as_it_is():
    monitor = SLOW.monitor()
    (alert,) = feed(monitor, SLOW.readings(falls(today(9), "bathroom")), until=today(14))
    monitor.adopt(refit(SLOW.model(), rename_sensors(SLOW.floorplan(), {DOOR: "zb 1"})))
    (ended,) = feed(monitor, SLOW.readings(gets_up(today(14), "bathroom")))
    assert (ended.id, ended.status, ended.sensor) == (alert.id, "resolved", "bathroom")
