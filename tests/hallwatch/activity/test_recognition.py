import os
import subprocess
import sys
from collections import Counter
from random import Random

import pytest
from pydantic import ValidationError

from benchmarks.recognition import SMALL_HOME, scores
from hallwatch.activity.learning import MAX_LABELS, learn_activities
from hallwatch.activity.model import OTHER, ActivityModel
from hallwatch.activity.recogniser import WARM_UP_EVENTS, PortableRecogniser, Recogniser
from hallwatch.errors import InputError
from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.resident import simulate
from tests.hallwatch.activity.homes import FLAT, discovered_model, flat_log, labelled_model, unlabelled


def said(model, events, plan=FLAT, kind=Recogniser):
    return list(map(kind(model, plan).observe, unlabelled(events)))


def test_labelled_activities_are_recognised_on_other_days():
    later = flat_log(3, seed=2)
    assert scores(later, said(labelled_model(), later))[0] > 0.8


def test_a_home_without_labels_gets_activities_named_for_the_right_room():
    later = flat_log(3, seed=2)
    names = said(discovered_model(), later)
    for label, room in (("Cook_Dinner", "Kitchen"), ("Wash", "Bathroom"), ("Relax", "Living room")):
        rooms = [name.split(",")[0] for event, name in zip(later, names, strict=True) if event.activity == label]
        assert rooms.count(room) > 0.8 * len(rooms)
    assert {"Kitchen, morning", "Kitchen, evening"} <= set(discovered_model().names)


def test_a_large_other_class_is_split_but_still_called_other():
    events = [e if e.activity.startswith(("Cook", "Wash")) else e._replace(activity="") for e in flat_log()[:5000]]
    model = learn_activities(events, FLAT)
    parts = [activity.found_as for activity in model.activities if activity.name == OTHER]
    assert len(parts) > 3
    assert not set(parts) & set(said(model, events))
    lounge = next(part for part in parts if part.startswith("Living"))
    assert {"Television", OTHER} <= set(said(model.renamed({lounge: "Television"}), events))


def test_days_that_nobody_labelled_do_not_drown_the_labels():
    events = flat_log()
    model = learn_activities([*events[:2500], *unlabelled(events[2500:])], FLAT)
    assert Counter(said(model, events[-2000:])).most_common(1)[0][0] == "Relax"


def test_labels_that_are_all_different_are_bounded():
    events = [event._replace(activity=f"note {number}") for number, event in enumerate(flat_log()[:400])]
    assert len(learn_activities(events, FLAT).names) <= MAX_LABELS + 1


@pytest.mark.parametrize(("kind", "levels"), [("light", (5, 300)), ("temperature", (19, 24))])
def test_light_and_temperature_tell_apart_activities_with_the_same_movements(kind, levels):
    def log(seed):
        random, events = Random(seed), []
        for spell in range(60):
            which = random.randrange(2)
            label = ("Nap", "Read")[which]
            events.append(Event(spell * 7000.0, "level", f"{levels[which] + random.gauss(0, 1):.1f}", label))
            events += [Event(spell * 7000.0 + 100 * step, "sofa", ON, label) for step in range(1, 20)]
        return events

    def accuracy(sensors):
        plan = Floorplan(sensors=sensors)
        return scores(log(2), said(learn_activities(log(1), plan), log(2), plan))[0]

    assert accuracy({"sofa": {}, "level": {"kind": kind}}) > 0.9
    assert accuracy({"sofa": {}}) < 0.7


def test_too_little_data_gives_no_model():
    assert learn_activities([], FLAT) is None
    assert learn_activities(flat_log()[:100], FLAT) is None


def test_one_sensor_with_a_stuck_clock_still_gives_a_model():
    plan = Floorplan(sensors=["hall"])
    assert learn_activities([Event(0.0, "hall", ON)] * 400, plan).names == ("Hall, night",)


def test_a_saved_and_warmed_recogniser_carries_on_as_if_never_stopped():
    events, model = flat_log(3, seed=2), labelled_model()
    restarted = Recogniser(ActivityModel.model_validate_json(model.model_dump_json()), FLAT)
    restarted.warm_up(events[2500 - WARM_UP_EVENTS : 2500])
    assert [restarted.current, *map(restarted.observe, events[2500:])] == said(model, events)[2499:]


def test_an_unknown_sensor_changes_nothing():
    recogniser, stranger = Recogniser(discovered_model(), FLAT), Event(0, "stranger", ON)
    assert recogniser.observe(stranger) is None
    assert recogniser.observe(flat_log()[0]) == recogniser.observe(stranger) is not None


def test_a_renamed_sensor_is_still_recognised():
    sensors = {f"new {name}": {"formerly": [name]} for name in FLAT.sensors}
    events = flat_log(3, seed=2)[:500]
    renamed = [event._replace(sensor=f"new {event.sensor}") for event in events]
    plan = Floorplan(sensors=sensors, timezone=FLAT.timezone)
    assert said(labelled_model(), renamed, plan) == said(labelled_model(), events)


def test_a_model_carries_to_a_home_with_other_sensors_and_another_zone():
    unseen = simulate(SMALL_HOME, days=3, seed=5)
    assert not SMALL_HOME.sensors.keys() & FLAT.sensors.keys()
    assert scores(unseen, said(labelled_model(), unseen, SMALL_HOME, PortableRecogniser))[0] > 0.75


def test_discovered_activities_do_not_carry_to_another_home():
    with pytest.raises(InputError, match="labelled log"):
        PortableRecogniser(discovered_model(), SMALL_HOME)


def test_given_names_survive_retraining_even_if_the_room_is_renamed():
    earlier = discovered_model().renamed({"Kitchen, morning": "Snack"}).renamed({"Snack": "Breakfast"})
    sensors = {n: s.model_copy(update={"room": s.room.replace("kitchen", "galley")}) for n, s in FLAT.sensors.items()}
    for plan in (FLAT, Floorplan(sensors=sensors, timezone=FLAT.timezone)):
        names = learn_activities(unlabelled(flat_log(6, seed=3)), plan).with_names_from(earlier).names
        assert "Breakfast" in names
        assert not {"Kitchen, morning", "Galley, morning"} & set(names)
    assert earlier.with_names_from(None) == earlier


@pytest.mark.parametrize("mapping", [{"Skydiving": "x"}, {"Kitchen, morning": ""}, {"Kitchen, morning": "a\nb"}])
def test_a_wrong_renaming_is_refused(mapping):
    with pytest.raises(InputError):
        discovered_model().renamed(mapping)


@pytest.mark.parametrize("damage", [{"sensors": {"only": {}}}, {"activities": [{"default": "one"}]}])
def test_a_model_whose_parts_do_not_match_is_refused(damage):
    with pytest.raises(ValidationError, match="don't match"):
        ActivityModel.model_validate({**discovered_model().model_dump(), **damage})


def python(code, **environment):
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment)
    assert run.returncode == 0, run.stderr
    return run.stdout.strip()


def test_the_same_log_gives_the_same_model_in_another_process():
    code = "from tests.hallwatch.activity.homes import *; print(discovered_model().model_dump_json())"
    assert python(code, PYTHONHASHSEED="7") == discovered_model().model_dump_json()


def test_recognising_needs_no_numpy():
    names = "activity.learning", "activity.recogniser", "detectors.outlier", "detectors.entry_watch"
    modules = ", ".join(f"hallwatch.{name}" for name in names)
    assert python(f"import sys, {modules}; print('numpy' in sys.modules)") == "False"
