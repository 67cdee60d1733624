from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.floorplan.contacts import Contact
from hallwatch.floorplan.file import dump_floorplan, parse_floorplan
from hallwatch.floorplan.hours import WEEKDAYS, Shift
from services.notifier import targets
from tests.services.gateway.rig import an_alert
from tests.services.notifier.servers import Phone
from tests.services.notifier.test_reminders import waiting

PARIS = ZoneInfo("Europe/Paris")
MONDAY = datetime(2025, 1, 6, tzinfo=PARIS)
OFFICE = {"days": "weekdays", "from": "09:00", "until": "17:00"}
NIGHTS = {"days": "fri", "from": "22:00", "until": "06:00"}


def contact(after=0, *shifts):
    return Contact(webhook="http://127.0.0.1:1/", after_minutes=after, on_duty=shifts, severity="low")


def minutes(contacts, hours, severity="critical"):
    waits = targets.waits(contacts, an_alert(severity=severity), MONDAY + timedelta(hours=hours))
    return {label: wait / 60 for label, wait in waits.items()}


def test_those_on_duty_move_up_and_the_rest_are_a_last_resort():
    chain = {"warden": contact(0, OFFICE), "son": contact(10), "neighbour": contact(30)}
    assert minutes(chain, 9) == {"warden": 0, "son": 10, "neighbour": 30}
    assert minutes(chain, 17) == {"son": 0, "neighbour": 20, "warden": 30}
    assert minutes(chain, 8.75) == {"son": 0, "neighbour": 20, "warden": 15}
    assert minutes(chain, 17, "medium") == {"son": 0, "neighbour": 20, "warden": 16 * 60}


def test_when_nobody_is_on_duty_everybody_is():
    assert minutes({"a": contact(0, OFFICE), "b": contact(10, NIGHTS)}, 3) == {"a": 0, "b": 10}


@pytest.mark.parametrize(("hours", "left"), [(4 * 24 + 2, 20), (4 * 24 + 22, 0), (5 * 24 + 5.5, 0), (5 * 24 + 6, 160)])
def test_a_night_belongs_to_the_day_on_which_it_starts(hours, left):
    assert Shift(**NIGHTS).starts_in(MONDAY + timedelta(hours=hours)) == left * 3600


def test_hours_follow_the_clocks_when_they_change():
    assert Shift(days="sun", start="09:00").starts_in(datetime(2025, 3, 29, 23, tzinfo=PARIS)) == 9 * 3600


shifts = st.builds(Shift, days=st.lists(st.sampled_from(WEEKDAYS), min_size=1), start=st.times(), until=st.times())
contacts = st.builds(lambda after, duty: contact(after, *duty), st.integers(0, 60), st.lists(shifts, max_size=2))


@given(st.lists(contacts, min_size=1, max_size=4), st.floats(0, 24 * 365), st.sampled_from(["low", "high"]))
def test_whatever_the_rota_the_first_is_told_no_later_than_with_none_and_nobody_is_forgotten(people, hours, severity):
    told = minutes(dict(enumerate(people)), hours, severity)
    assert min(told.values()) == min(person.after_minutes for person in people)
    assert len(told) == len(people)
    assert max(told.values()) <= (70 if severity == "high" else 7 * 24 * 60 + 60)


def plan(duty):
    return parse_floorplan(f"sensors: [hall]\nnotify: [{{url: 'ntfy://x', on_duty: {duty}}}]")


def test_days_and_hours_are_read_as_people_write_them_and_written_back():
    clean = plan("[{days: [sat, sun], from: '07:30', until: '00:00'}]")
    for duty in ("{days: Weekends, from: 7:30, until: 24:00}", "{days: 'Saturday, SUN', from: 7.30}"):
        assert plan(duty) == clean
    assert parse_floorplan(dump_floorplan(clean)) == clean


@pytest.mark.parametrize("duty", ["{from: 7pm}", "{until: 24:30}", "{days: []}", "{days: monsoon}"])
def test_hours_that_cannot_be_understood_are_refused(duty):
    with pytest.raises(InputError, match="on_duty"):
        plan(duty)


def test_the_notifier_passes_over_somebody_off_duty_until_the_alert_is_urgent_and_unanswered(rig, web):
    off = {"days": WEEKDAYS[(datetime.now(PARIS).weekday() + 3) % 7]}
    first = {"name": "a", "webhook": web.url("/a"), "on_duty": off}
    rig.add(notify=[first, {"name": "b", "webhook": web.url("/b"), "after_minutes": 20}])
    alert = rig.open(severity="medium")
    rig.settle()
    assert (web.events("/a"), web.events("/b")) == ([], ["opened"])
    assert waiting(rig)["a"] > 24 * 60
    rig.revise(alert, severity="critical")
    rig.settle()
    assert (web.events("/b"), waiting(rig)) == (["opened", "graver"], {"a": 10})


def test_a_notification_links_to_its_alert_and_gives_a_number_while_somebody_is_needed(rig, web, ntfy):
    phone = Phone(ntfy, "flat")
    people = [phone.url, f"json://{web.host}/other", {"webhook": web.url("/hook")}]
    rig.add(notify={"contacts": people, "page": "https://flat.example/hw/", "phone": "+44 (0)20 7946-0000"})
    alert = rig.open()
    rig.settle()
    link, [message] = "https://flat.example/hw/#/sites/home/alerts/a1", phone.messages()
    assert (message["click"], message["actions"][1]["url"]) == (link, "tel:+442079460000")
    assert web.got("/other")[0]["message"].endswith(f"Ring +44 (0)20 7946-0000\n{link}")
    rig.revise(alert, status="resolved")
    rig.settle()
    assert [(told["link"], bool(told["phone"])) for told in web.got("/hook")] == [(link, True), (link, False)]
