from hallwatch.alerts.monitor import Monitor
from hallwatch.events import OFF, ON, Event
from hallwatch.home.layout import USUAL_HOLD_SECONDS
from hallwatch.training import train
from tests.hallwatch.detectors.homes import (
    DAY,
    FLAT,
    HOUR,
    MINUTE,
    NOON,
    at,
    feed,
    fidget,
    go_out,
    kinds,
    life,
    minutes_after,
    opened,
    pulse,
    trained,
    untrained,
    walk,
)


def test_a_collapse_in_the_kitchen_rings_once_within_the_hour_and_resolves_on_movement():
    back = NOON + 5 * HOUR
    alert, ended = feed(Monitor(trained(), "home"), walk(NOON, "hall", "kitchen"), walk(back, "kitchen", "entrance"))
    assert (alert.kind, alert.severity, alert.sensor) == ("no_movement", "critical", "kitchen")
    assert minutes_after(NOON, alert) <= 61
    assert "in the kitchen at 12:00" in alert.reason
    assert (ended.id, ended.status, ended.updated.timestamp()) == (alert.id, "resolved", back + 5)


def test_a_home_with_no_history_catches_a_collapse_within_three_hours():
    assert kinds(opened(untrained(), walk(NOON, "hall", "kitchen"), until=NOON + 3 * HOUR)) == ["no_movement"]


def test_a_collapse_on_a_night_trip_is_not_taken_for_sleep():
    trip = walk(at("02:30"), "bed", "bedroom", "hall", "bathroom")
    assert kinds(opened(trained(), trip, until=at("05:30"))) in (["no_movement"], ["not_up"])


def test_sleep_is_left_alone_until_the_usual_time_of_rising_has_passed():
    (alert,) = opened(trained(), walk(at("03:00"), "hall", "bedroom", "bed"), until=at("14:00"))
    assert alert.kind == "not_up"
    assert alert.time.timestamp() > at("06:30")


def test_days_away_give_one_calm_alert_whatever_the_stray_triggers():
    strays = [pulse(NOON + (n + 1) * 4 * HOUR, ["kitchen", "sofa", "fridge"][n % 3]) for n in range(15)]
    (alert,) = opened(trained(), go_out(NOON), *strays, until=NOON + 3 * DAY)
    assert (alert.kind, alert.severity) == ("long_absence", "medium")
    assert minutes_after(NOON, alert) > 4 * 60


def test_going_out_at_night_and_not_coming_back_rings_soon():
    (alert,) = opened(trained(), go_out(at("02:00")), until=at("20:00"))
    assert (alert.kind, alert.severity) == ("out_at_night", "critical")
    assert 20 <= minutes_after(at("02:00"), alert) < 25


def test_an_outer_door_left_open_rings_and_resolves_when_shut():
    day = [*go_out(NOON - HOUR), Event(NOON, "front_door", ON), Event(NOON + 2 * HOUR, "front_door", OFF)]
    day += walk(NOON + 5, *["entrance", "hall", "living_room", "hall"] * 8, every=4 * MINUTE)
    changes = feed(Monitor(untrained(limits={"max_door_open_minutes": 10}), "home"), day)
    assert [(alert.kind, alert.status) for alert in changes] == [("door_left_open", s) for s in ("open", "resolved")]
    assert minutes_after(NOON, changes[0]) == 10


def test_a_door_that_never_reports_closing_is_never_left_open():
    assert not opened(untrained(), [Event(NOON, "front_door", ON)], until=NOON + 3 * HOUR)


def test_small_movements_in_the_bathroom_are_an_overstay_but_on_the_sofa_are_not():
    (alert,) = opened(trained(), walk(NOON, "hall"), fidget(NOON + 5, "bathroom", HOUR))
    assert alert.kind == "overstay"
    assert alert.reason.startswith("In the bathroom for ")
    assert not opened(trained(), walk(at("20:00"), "living_room"), fidget(at("20:01"), "sofa", HOUR))


def test_a_stay_is_by_room_however_its_sensors_take_turns():
    turns = walk(NOON, *["hall", "entrance"] * 9, every=200)
    assert kinds(opened(trained(), turns)) == ["overstay"]


def test_hard_limits_hold_to_the_second():
    model = untrained(rooms={"bathroom": {"max_stay_minutes": 0.5}}, limits={"max_still_minutes": 15})
    (stay,) = opened(model, walk(NOON, "bathroom"), until=NOON + 10 * MINUTE)
    (still,) = opened(model, walk(NOON, "sofa"), until=NOON + HOUR)
    assert (stay.kind, minutes_after(NOON, stay)) == ("overstay", 0.5)
    assert (still.kind, minutes_after(NOON, still)) == ("no_movement", 15)


def test_the_hard_limit_by_day_spares_sleep_and_outings():
    model = untrained(limits={"max_still_minutes": 60})
    (alert,) = opened(model, walk(at("23:30", "2027-02-09"), "bedroom", "bed"), until=at("09:00"))
    assert abs(minutes_after(at("08:00"), alert)) < 1
    assert not opened(model, go_out(NOON), until=NOON + 3 * HOUR)


def test_a_silence_that_runs_into_the_day_does_not_outlast_both_limits():
    model, start = untrained(limits={"max_still_minutes": 10, "max_still_minutes_at_night": 12}), at("06:52")
    assert round(minutes_after(start, opened(model, walk(start, "bed"), until=start + HOUR)[0])) == 12


def test_a_timer_runs_in_real_time_across_a_change_of_clocks():
    start = at("00:40", "2027-03-28")
    (alert,) = opened(untrained(limits={"max_still_minutes_at_night": 60}), walk(start, "bed"), until=start + DAY)
    assert minutes_after(start, alert) == 60


def test_habits_follow_the_clocks_when_they_change():
    winter, summer = at("03:00", "2027-03-27"), at("03:00", "2027-03-29")
    waits = [minutes_after(t, opened(trained(), walk(t, "bedroom", "bed"), until=t + DAY)[0]) for t in (winter, summer)]
    assert waits[0] == waits[1]


def test_a_motion_sensor_held_on_is_movement_until_it_goes_off():
    held = [*walk(NOON - 9, "kitchen"), Event(NOON, "kitchen", ON), Event(NOON + 15 * MINUTE, "kitchen", OFF)]
    (alert,) = opened(untrained(limits={"max_still_minutes": 10}), held, until=NOON + HOUR)
    assert minutes_after(NOON, alert) == 25 - USUAL_HOLD_SECONDS / MINUTE


def test_a_presence_sensor_that_stays_on_does_not_hide_a_collapse():
    sensors = FLAT.model_dump()["sensors"]
    sensors["bathroom"]["kind"] = "presence"
    model = untrained(sensors=sensors)
    assert kinds(opened(model, [Event(NOON, "bathroom", ON)], until=NOON + 3 * HOUR)) == ["no_movement"]


def test_with_pets_movement_alone_does_not_prove_that_all_is_well():
    cat = walk(at("08:00"), *["sofa", "kitchen", "bed"] * 24, every=10 * MINUTE)
    assert kinds(opened(untrained(pets=True), walk(at("07:59"), "fridge"), cat)) == ["no_sign_of_person"]
    assert not opened(untrained(), walk(at("07:59"), "fridge"), cat)


def test_outages_and_confirmed_incidents_in_the_history_do_not_stretch_the_limits():
    def wait(events, **options):
        model = train(events, FLAT, alerts_only=True, detectors=["no_movement"], **options)
        return minutes_after(NOON, opened(model, walk(NOON, "hall", "kitchen"), until=NOON + DAY)[0])

    cooking = [e.time for e in life() if e.sensor == "kitchen" and e.state == OFF and 11 < e.time % DAY / HOUR < 14]
    starts = [cooking[n * len(cooking) // 5] for n in range(1, 5)]
    for seconds, tell in ((30 * HOUR, False), (4 * HOUR, True)):
        holes = [(start, start + seconds) for start in starts]
        holed = [event for event in life() if not any(a < event.time < b for a, b in holes)]
        assert wait(holed, excluded=holes if tell else ()) <= 1.5 * wait(life())
    assert wait(holed) > 1.5 * wait(life())
