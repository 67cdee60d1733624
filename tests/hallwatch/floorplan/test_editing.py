import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.floorplan.editing import add_sensors, keep_edits, remove_sensors, rename_sensors
from hallwatch.floorplan.file import dump_floorplan, parse_floorplan
from hallwatch.floorplan.schema import Sensor

PLAN = parse_floorplan("""
sensors: {door: {neighbours: [hall]}, hall: {neighbours: [bed]}, bed: {}}
outer_doors: [door]
sources:
  - {broker: "mqtt://u:secret@127.0.0.1", preset: zigbee2mqtt, sensors: {door: Porch}}
  - {broker: "mqtt://127.0.0.1", preset: esphome}
notify: {contacts: ["ntfy://127.0.0.1/x"], home_assistant: true}
""")


def test_a_new_name_is_used_wherever_the_old_one_was():
    plan = rename_sensors(PLAN, {"door": "porch", "hall": "landing"})
    assert plan.outer_doors == ("porch",)
    assert plan.sensors["porch"] == Sensor(neighbours=("landing",), formerly=("door",))
    assert plan.sources[0].sensors["porch"].name == "Porch"
    assert (plan.sources[0].broker, plan.notify) == (PLAN.sources[0].broker, PLAN.notify)


def test_a_source_that_loses_its_only_sensor_does_not_take_over_the_others():
    assert remove_sensors(PLAN, ["door"]).sources == PLAN.sources[1:]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda plan: rename_sensors(plan, {"attic": "loft"}), "no sensor called 'attic'"),
        (lambda plan: rename_sensors(plan, {"hall": "bed"}), "already a sensor"),
        (lambda plan: rename_sensors(plan, {"hall": "a\nb"}), "sensors"),
        (lambda plan: add_sensors(rename_sensors(plan, {"bed": "cot"}), {"bed": Sensor()}), "former name of 'cot'"),
        (lambda plan: remove_sensors(plan, list(plan.sensors)), "at least one"),
    ],
)
def test_an_edit_that_makes_no_sense_is_refused(edit, cause):
    with pytest.raises(InputError, match=cause):
        edit(PLAN)


def test_a_file_keeps_its_own_changes_beside_those_made_by_command():
    stored = add_sensors(rename_sensors(PLAN, {"bed": "cot"}), {"attic": Sensor()})
    edited = add_sensors(remove_sensors(PLAN, ["door"]), {"shed": Sensor()}).model_copy(update={"pets": True})
    merged = keep_edits(edited, stored, PLAN.sensors)
    assert (set(merged.sensors), merged.pets) == ({"hall", "cot", "attic", "shed"}, True)


def test_a_file_that_has_the_new_name_alone_still_remembers_the_old():
    stored = rename_sensors(PLAN, {"bed": "cot"})
    merged = keep_edits(parse_floorplan("sensors: [door, hall, cot]"), stored, PLAN.sensors)
    assert merged.sensors["cot"].formerly == ("bed",)


def test_a_file_can_drop_a_sensor_once_it_has_had_it():
    stored = add_sensors(PLAN, {"attic": Sensor()})
    assert keep_edits(PLAN, stored, stored.sensors) == PLAN


NAMES = st.sampled_from(["door", "hall", "bed", "a", "b"])


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(["add", "rename", "remove"]), NAMES, NAMES), max_size=6))
def test_the_old_file_undoes_no_series_of_edits(edits):
    stored = PLAN
    for verb, name, new in edits:
        try:
            if verb == "add":
                stored = add_sensors(stored, {name: Sensor()})
            else:
                stored = rename_sensors(stored, {name: new}) if verb == "rename" else remove_sensors(stored, [name])
        except InputError:
            continue
    assert keep_edits(PLAN, stored, PLAN.sensors).sensors.keys() == stored.sensors.keys()
    assert keep_edits(parse_floorplan(dump_floorplan(stored)), stored, PLAN.sensors) == stored
