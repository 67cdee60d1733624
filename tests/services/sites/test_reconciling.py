import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.floorplan.editing import add_sensors, remove_sensors, rename_sensors
from hallwatch.floorplan.file import dump_floorplan, parse_floorplan
from hallwatch.floorplan.schema import Sensor
from services.sites.reconciling import reconcile
from tests.hallwatch.floorplan.test_editing import PLAN


def test_a_file_keeps_its_own_changes_beside_those_made_by_command():
    stored = add_sensors(rename_sensors(PLAN, {"bed": "cot"}), {"attic": Sensor()})
    edited = add_sensors(remove_sensors(PLAN, ["door"]), {"shed": Sensor()}).model_copy(update={"pets": True})
    merged = reconcile(stored, PLAN, edited)
    assert (set(merged.sensors), merged.pets) == ({"hall", "cot", "attic", "shed"}, True)


def test_a_file_that_has_the_new_name_alone_still_remembers_the_old():
    stored = rename_sensors(PLAN, {"bed": "cot"})
    merged = reconcile(stored, PLAN, parse_floorplan("sensors: [door, hall, cot]"))
    assert merged.sensors["cot"].formerly == ("bed",)


def test_a_file_can_drop_a_sensor_once_it_has_had_it():
    stored = add_sensors(PLAN, {"attic": Sensor()})
    assert reconcile(stored, stored, PLAN) == PLAN


NAMES = st.sampled_from(["door", "hall", "bed", "a", "b"])


@settings(max_examples=300, derandomize=True)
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
    renamed = PLAN.model_copy(update={"name": "Gran's"})
    assert reconcile(stored, PLAN, renamed) == stored.model_copy(update={"name": "Gran's"})
    assert reconcile(stored, PLAN, parse_floorplan(dump_floorplan(stored))) == stored


@pytest.mark.parametrize(
    ("applied", "stored", "edited", "merged"),
    [
        ("", "pets: true", "name: A", "pets: true\nname: A"),
        ("pets: true", "", "pets: true\nname: A", "name: A"),
        ("name: A", "name: B", "name: C", "name: C"),
        ("name: A", "name: A\npets: true", "", "pets: true"),
        (
            "limits: {max_still_minutes: 90}",
            "limits: {max_still_minutes: 90, max_door_open_minutes: 5}",
            "",
            "limits: {max_door_open_minutes: 5}",
        ),
        ("notify: [x://a, x://b]", "notify: [x://a, x://c]", "notify: [x://d, x://b]", "notify: [x://d, x://c]"),
        (
            "notify: [{name: Al, url: x://a}]",
            "notify: [{name: Al, url: x://a, summary: true}]",
            "notify: [{name: Al, url: x://b}]",
            "notify: [{name: Al, url: x://b, summary: true}]",
        ),
        (
            "notify: [x://a, x://b]",
            "notify: [{url: x://a, summary: true}, x://b]",
            "notify: [x://b]",
            "notify: [x://b]",
        ),
        (
            "sources: [{broker: 'mqtt://u:old@h', preset: esphome}]",
            "sources: [{broker: 'mqtt://u:old@h', preset: esphome, sensors: [b]}]",
            "sources: [{broker: 'mqtt://u:new@h', preset: esphome}]",
            "sources: [{broker: 'mqtt://u:new@h', preset: esphome, sensors: [b]}]",
        ),
        ("outer_doors: [a]", "outer_doors: [a, b]", "outer_doors: [c]", "outer_doors: [c, b]"),
    ],
)
def test_only_what_changed_in_the_file_is_applied_whatever_the_key(applied, stored, edited, merged):
    *plans, expected = (parse_floorplan(f"sensors: [a, b, c]\n{text}") for text in (stored, applied, edited, merged))
    assert reconcile(*plans) == expected


def test_an_edit_in_the_file_reaches_a_sensor_that_was_renamed_since_and_the_other_way_round():
    applied = parse_floorplan("sensors: {a: {position: [1, 1]}, b: {}}")
    stored = parse_floorplan("sensors: {x: {formerly: [a], position: [2, 1]}, b: {room: hall}}")
    edited = parse_floorplan("sensors: {a: {position: [1, 3], neighbours: [y]}, y: {formerly: [b]}}")
    assert reconcile(stored, applied, edited) == parse_floorplan(
        "sensors: {x: {formerly: [a], position: [1, 3], neighbours: [y]}, y: {formerly: [b], room: hall}}"
    )


def test_a_file_can_replace_every_sensor():
    edited = parse_floorplan("sensors: [x, y]")
    assert reconcile(PLAN, PLAN, edited) == edited
