import pytest

from hallwatch.floorplan.naming import read_name


@pytest.mark.parametrize(
    ("name", "kind", "room", "room_kind"),
    [
        ("binary_sensor.guest_bedroom_motion", "motion", "guest bedroom", "bedroom"),
        ("binary_sensor.bedroom_2_occupancy", "motion", "bedroom 2", "bedroom"),
        ("binary_sensor.kitchen_motion_2", "motion", "kitchen", "kitchen"),
        ("Living Room FP2 presence", "presence", "living room", "living"),
        ("Hall/PIR", "motion", "hall", "hall"),
        ("KitchenADiningChair", None, "kitchen a", "kitchen"),
        ("toilet_east", None, "toilet east", "bathroom"),
        ("binary_sensor.bed_occupancy", "bed", None, "bedroom"),
        ("fridge-door", "contact", None, "kitchen"),
        ("sensor.bathroom_temperature", "temperature", "bathroom", "bathroom"),
        ("light.hall", "light", "hall", "hall"),
        ("D031", "contact", None, None),
        ("0x00158d0001a2b3c4", None, None, None),
    ],
)
def test_a_name_gives_away_kind_and_room(name, kind, room, room_kind):
    assert read_name(name)[:3] == (kind, room, room_kind)


@pytest.mark.parametrize(
    "name",
    [
        "binary_sensor.hall_motion_battery_low",
        "binary_sensor.garden_motion",
        "binary_sensor.phone_charging",
        "binary_sensor.front_door_lock",
        "switch.kitchen_heater",
        "automation.hall_motion",
    ],
)
def test_what_switches_without_the_resident_is_not_movement(name):
    assert read_name(name).kind == "other"


@pytest.mark.parametrize("name", ["front-door", "binary_sensor.back_door_contact", "Patio Door", "frontdoor", "door"])
def test_doors_to_the_outside_are_known_by_name(name):
    assert read_name(name).outer is True


@pytest.mark.parametrize(
    "name", ["fridge-door", "main_bedroom_door", "front_door_motion", "balcony_window", "front_room_door", "hall_door"]
)
def test_other_doors_are_not_taken_for_them(name):
    assert not read_name(name).outer


KINDS = {
    "sos": ["sos button", "Mum's pendant", "event.panic_action", "Bathroom emergency cord", "help button"],
    "fall": ["fall sensor", "binary_sensor.bathroom_radar_fall", "sensor.den_fall_down_status"],
    "smoke": ["Kitchen smoke alarm", "Rauchmelder Flur", "fire alarm", "binary_sensor.cooker_smoke"],
    "carbon_monoxide": ["CO alarm", "binary_sensor.boiler_carbon_monoxide", "smoke_co_alarm_carbon_monoxide"],
    "gas": ["Kitchen gas detector", "gas leak"],
    "leak": ["binary_sensor.sink_water_leak", "Boiler leak", "bathroom flood"],
    "ok_button": ["OK button", "check-in button"],
    "bed": ["bed mat", "press bed links", "binary_sensor.mum_in_bed", "mattress pressure"],
    "chair": ["matt couch living room", "armchair occupancy"],
    "appliance": ["Kettle", "sensor.kettle_plug_power", "coffee machine"],
    "cooker": ["Cooker", "sensor.oven_power", "gas hob"],
    "tap": ["kitchen tap", "shower flow"],
    "light": ["Kitchen pendant", "emergency light"],
    "flush": ["toilet flush"],
    "water": ["water flow", "garden tap"],
    "contact": ["oven door", "stove lid", "microwave reed", "under sink cupboard"],
    "motion": ["den_moving_target", "smoke_alarm_occupancy"],
    "presence": ["den_still_target", "fall sensor presence"],
    "door": ["fire door", "emergency exit door", "Porte entrée"],
    "other": [
        *("heating", "boiler pump", "bathroom fan", "binary_sensor.workday_sensor", "hall motion enabled", "dark mode"),
        *("sensor.fridge_plug_power", "washer power", "plug 3", "gas meter", "soil moisture", "smoke_test"),
        *("outdoor temperature", "freezer temp", "sensor.hall_device_temperature", "sos button battery", "car door"),
    ],
}


@pytest.mark.parametrize(("name", "kind"), [(name, kind) for kind, names in KINDS.items() for name in names])
def test_every_sort_of_device_is_known_by_its_name(name, kind):
    assert read_name(name).kind == kind
