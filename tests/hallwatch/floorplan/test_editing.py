import pytest

from hallwatch.errors import InputError
from hallwatch.floorplan.editing import add_sensors, remove_sensors, rename_sensors
from hallwatch.floorplan.file import parse_floorplan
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
