import json

import pytest

from hallwatch.events import ON, Event
from hallwatch.routines import learning
from hallwatch.routines.learning import learn_routines
from hallwatch.routines.mining import Bounds
from hallwatch.routines.model import RoutineModel
from tests.hallwatch.routines.days import PLAN, days, one_day


def learned(events):
    return {routine.name: routine for routine in learn_routines(events, PLAN).routines}


def test_routines_have_their_usual_time_length_and_steps():
    routines = learned(days(range(14)))
    breakfast, outing = routines["Morning kitchen visit"], routines["Afternoon outing"]
    assert "07:50" <= breakfast.usual_time <= "08:10"
    assert (breakfast.usual_minutes, outing.usual_minutes) == (20, 90)
    assert "for 20 min. Seen on 14 of 14 days. Usual order: stove, fridge." in breakfast.description
    assert "22:20" <= routines["Night in bed"].usual_time <= "22:40"


def test_labels_name_a_routine_once():
    names = list(learned(days(range(7), label="Meal_Preparation")))
    assert [name for name in names if "meal" in name or "fridge" in name] == ["Morning meal preparation"]


def test_a_short_and_a_long_form_are_told_apart():
    events = [event for number in range(12) for event in one_day(number, cooking=60 if number % 3 == 0 else 5)]
    forms = learned(events)["Morning kitchen visit"].forms
    assert [(form.usual_minutes, form.occurrences) for form in forms] == [(5, 8), (60, 4)]


def test_what_happens_at_no_fixed_time_is_no_routine():
    events = [event for number in range(12) for event in one_day(number, breakfast=450 + 65 * number, out=False)]
    assert not [name for name in learned(events) if "kitchen" in name]


def test_a_weekday_outing_is_a_routine_of_weekdays():
    events = [event for number in range(21) for event in one_day(number, out=number % 7 < 5)]
    assert [routine.days for routine in learned(events).values() if routine.kind == "outing"] == ["weekdays"]


def test_a_holiday_and_a_change_of_the_clocks_leave_a_routine_regular():
    breakfast = learned(days([*range(18, 22), *range(26, 31)]))["Morning kitchen visit"]
    assert (breakfast.days_done, breakfast.days_seen) == (9, 9)


@pytest.mark.parametrize("events", [[], days(range(3)), [Event(0, "bed", ON), *days(range(3))]])
def test_too_few_days_give_no_model(events):
    assert learn_routines(events, PLAN) is None


def test_an_unreliable_sensor_is_left_out_of_the_steps():
    doubtful = PLAN.sensors["fridge"].model_copy(update={"confidence": 0.4})
    model = learn_routines(days(range(7)), PLAN.model_copy(update={"sensors": PLAN.sensors | {"fridge": doubtful}}))
    assert [r.steps for r in model.routines if r.place == "kitchen"] == [("stove:ON:1",)]


def test_a_sensor_that_fires_by_itself_at_night_loses_confidence():
    events = days(range(7))
    strays = [Event(event.time + 3600, "fridge", ON) for event in events if event.sensor == "bed"][1::4]
    confidences = learn_routines(sorted(events + strays), PLAN).confidences
    assert confidences["fridge"] < 0.8
    assert confidences["stove"] == 1


def test_a_bound_that_is_hit_is_reported(monkeypatch):
    monkeypatch.setattr(learning, "BOUNDS", Bounds(length=1))
    [notice] = learn_routines(days(range(7)), PLAN).notices
    assert notice.startswith("Morning kitchen visit: mining hit its bound on length")


def test_the_model_survives_json():
    model = learn_routines(days(range(7)), PLAN)
    assert RoutineModel.model_validate(json.loads(model.model_dump_json())) == model
