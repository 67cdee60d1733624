import pytest
from pydantic import ValidationError

from hallwatch.alerts.monitor import Monitor
from hallwatch.messages.controls import Mode
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE, at, feed, go_out, untrained, walk

VISIT = {"that": "visit", "from": "07:30", "until": "09:00"}
UP, KITCHEN = {"that": "Up", "until": "10:00"}, {"that": "used", "place": "Kitchen", "until": "14:00"}
TO_BED = walk(at("22:30") - DAY, "living_room", "hall", "bedroom", "bed")
TRIP = walk(at("05:00"), "bed", "bedroom", "hall", "bathroom", "hall", "bedroom", "bed", every=30)


def about(start, end):
    """Between the hall and the living room, every few minutes."""
    moments = range(int(at(start)), int(at(end)), 240)
    return [event for time in moments for event in walk(time, "hall", "living_room", "sofa")]


def door(clock):
    return walk(at(clock), "front_door", "entrance")


def told(plan, *parts, until="15:00"):
    changes = feed(Monitor(untrained(**plan), "home"), TO_BED, *parts, until=at(until))
    return [alert for alert in changes if alert.kind in ("expectation_missed", "up", "gone_out", "back")]


def reasons(plan, *parts, **options):
    return [alert.reason for alert in told(plan, *parts, **options) if not alert.revision]


@pytest.mark.parametrize("arrives", ["07:31", "08:15", "08:58"])
def test_a_day_that_goes_as_expected_raises_nothing(arrives):
    day = about("07:00", "15:00"), door(arrives), door("09:40"), walk(at("13:00"), "kitchen", "fridge")
    assert told({"expect": [VISIT, UP, KITCHEN]}, *day) == []


def test_each_thing_that_does_not_happen_is_told_and_ends_when_it_happens_after_all():
    changes = told({"expect": [VISIT, UP, KITCHEN]}, TRIP, about("10:30", "15:00"), door("11:01"))
    assert [(alert.reason, alert.status) for alert in changes] == [
        ("No visit was seen between 07:30 and 09:00.", "open"),
        ("Not up by 10:00.", "open"),
        ("Not up by 10:00.", "resolved"),
        ("No visit was seen between 07:30 and 09:00.", "resolved"),
        ("The Kitchen was not used between 04:00 and 14:00.", "open"),
    ]
    assert changes[0].time.timestamp() - at("09:00") <= 15 * MINUTE


def test_the_residents_own_outing_is_no_visit():
    day = about("07:00", "07:50"), go_out(at("07:55")), door("08:40"), about("08:41", "15:00")
    assert reasons({"expect": [VISIT]}, *day) == ["No visit was seen between 07:30 and 09:00."]


def test_somebody_who_gets_up_at_the_last_minute_or_sits_down_at_once_is_up():
    assert not told({"expect": [UP]}, walk(at("09:58"), "bed", "hall", "bathroom"))
    assert not told({"expect": [UP]}, walk(at("09:00"), "bed", "hall", "living_room", "sofa"))


def test_other_days_other_modes_and_hours_before_it_was_set_are_not_judged():
    assert not told({"expect": [VISIT | {"days": "weekends"}]})
    assert not told({"expect": [VISIT]}, (at("06:00"), Mode(mode="hospital", until=at("06:00") + DAY)))
    monitor = Monitor(untrained(expect=[KITCHEN]), "home")
    feed(monitor, TO_BED, about("07:00", "08:30"), door("07:45"))
    monitor.adopt(untrained(expect=[KITCHEN, VISIT]))
    missed = [it for it in monitor.advance(at("09:30") + DAY) if it.kind == "expectation_missed" and not it.revision]
    assert [round((alert.time.timestamp() - at("00:00")) / HOUR) for alert in missed] == [14, 33]


def test_a_place_that_no_sensor_watches_is_said():
    (reason,) = reasons({"expect": [KITCHEN | {"place": "kichen"}]}, about("07:00", "15:00"))
    assert "No sensor of this home could show it" in reason


def test_a_snapshot_keeps_what_has_happened():
    model = untrained(expect=[VISIT, KITCHEN])
    monitor = Monitor(model, "home")
    feed(monitor, TO_BED, about("07:00", "08:30"), door("07:45"))
    later = feed(Monitor(model, "home", monitor.snapshot()), about("08:31", "15:00"))
    assert [alert.reason[:11] for alert in later if alert.kind == "expectation_missed"] == ["The Kitchen"]


def test_up_gone_out_and_back_are_each_told_once_and_end_at_once():
    day = TRIP, about("07:40", "10:10"), go_out(at("10:15")), door("11:30"), about("11:31", "15:00")
    changes = told({"announce": ["up", "gone_out", "back"]}, *day)
    assert [alert.reason for alert in changes[::2]] == [
        "Up at 07:40.",
        "Went out at 10:15.",
        "Back at 11:30, after 75 min.",
    ]
    assert [(alert.severity, alert.status) for alert in changes[1::2]] == [("info", "resolved")] * 3
    assert reasons({"announce": "back"}, *day) == ["Back at 11:30, after 75 min."]


@pytest.mark.parametrize("wrong", [{"that": "used", "until": "14:00"}, {"that": "up"}, UP | {"place": "hall"}])
def test_an_expectation_that_makes_no_sense_is_refused(wrong):
    with pytest.raises(ValidationError):
        untrained(expect=[wrong])
