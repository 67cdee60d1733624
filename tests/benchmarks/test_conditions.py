from random import Random

from benchmarks.conditions import held, with_touches
from hallwatch.events import OFF, ON, Event
from hallwatch.simulation.sensors import Touch
from tests.hallwatch.evaluation.homes import flat


def test_a_held_sensor_stays_on_while_movement_lasts_and_a_door_is_left_alone():
    events = [
        Event(0, "pir", ON),
        Event(5, "pir", OFF),
        Event(70, "pir", ON),
        Event(80, "door", ON),
        Event(161, "pir", ON),
    ]
    assert [event[:3] for event in held(events, {"pir"})] == [
        (0, "pir", ON),
        (80, "door", ON),
        (160, "pir", OFF),
        (161, "pir", ON),
        (251, "pir", OFF),
    ]


def test_a_touch_adds_nothing_while_its_sensor_is_blind():
    touches = [Touch(time, "kitchen") for time in (970, 1030, 1200)]
    merged = with_touches([Event(1000, "kitchen", ON)], touches, flat(slow=True)[0], Random(0))
    assert [event.time for event in merged] == [1000, 1200]
