import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.alerts.monitor import Monitor
from hallwatch.errors import InputError
from hallwatch.events import OFF, ON, Event
from hallwatch.messages.aadp import Step
from hallwatch.messages.controls import Availability, Clock, Drill, Feedback, Mode, ModelChange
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
    minutes_after,
    opened,
    steps,
    trained,
    untrained,
    walk,
)

COLLAPSE = walk(NOON, "hall", "kitchen")
STRICT = untrained(rooms={"bathroom": {"max_stay_minutes": 1}}, limits={"max_still_minutes": 30})

sensors = st.sampled_from(sorted(FLAT.sensors))
controls = st.one_of(
    st.builds(
        Mode, mode=st.sampled_from(["home", "away", "guests", "snooze"]), until=st.sampled_from([None, NOON + DAY])
    ),
    st.builds(
        Availability, part=st.sampled_from(["device", "battery", "bridge", "agent"]), name=sensors, ok=st.booleans()
    ),
    st.sampled_from([Drill(), Clock()]),
)
gaps = st.sampled_from([0, 1, 20, 100, 700, 3000, 20_000])
journals = st.lists(
    st.tuples(gaps, st.tuples(sensors, st.sampled_from([ON, ON, OFF])) | controls), min_size=1, max_size=40
)
models = st.sampled_from([trained, lambda: STRICT])


def as_steps(journal):
    time, entries = NOON, []
    for gap, what in journal:
        time += gap
        entries.append(Event(time, *what) if isinstance(what, tuple) else (time, what))
    return steps(entries)


def play(model, journal, between=lambda monitor, step: (monitor, []), site="home"):
    monitor, changes = Monitor(model, site), []
    for step in as_steps(journal):
        monitor, early = between(monitor, step)
        changes += early + monitor.handle(step, None)
    return changes + monitor.advance(step.time + 2 * DAY)


@given(models, journals)
def test_restoring_a_snapshot_before_every_step_changes_nothing(model, journal):
    restored = play(model(), journal, lambda monitor, _: (Monitor(model(), "home", monitor.snapshot()), []))
    assert restored == play(model(), journal)


@given(models, journals)
def test_clock_ticks_and_adopting_the_same_model_change_nothing(model, journal):
    def tick(monitor, step):
        monitor.adopt(model())
        return monitor, [alert for early in (5000, 333, 0) for alert in monitor.advance(step.time - early)]

    assert play(model(), journal, tick) == play(model(), journal)


@given(models, journals)
def test_a_leading_model_change_and_another_site_give_the_same_alerts(model, journal):
    (gap, first), *rest = journal
    mesh = play(model(), [(gap, ModelChange(version="v")), (0, first), *rest], site="other")
    assert [alert.model_copy(update={"site": "home"}) for alert in mesh] == play(model(), journal)


@given(models, journals)
def test_each_alert_counts_its_revisions_and_never_reopens(model, journal):
    changes = play(model(), journal)
    times = [alert.updated or alert.time for alert in changes]
    assert times == sorted(times)
    for name in {alert.id for alert in changes}:
        own = [alert for alert in changes if alert.id == name]
        assert [alert.revision for alert in own] == list(range(len(own)))
        assert "resolved" not in [alert.status for alert in own[:-1]]


def test_a_live_site_that_never_hears_anything_still_alerts():
    (alert,) = opened(untrained(), (NOON, ModelChange(version="v")), until=NOON + 6 * HOUR)
    assert "since watching began" in alert.reason


def test_a_new_model_does_not_reset_the_no_movement_clock():
    monitor = Monitor(untrained(), "home")
    feed(monitor, COLLAPSE, (NOON + 10 * MINUTE, ModelChange(version="v")))
    monitor.adopt(trained())
    assert monitor.advance(NOON + DAY) == opened(trained(), COLLAPSE, until=NOON + DAY)


def test_a_graver_finding_opens_its_own_alert_and_a_lesser_one_joins():
    alerts = opened(trained(), walk(NOON, "hall"), fidget(NOON + 5, "bathroom", HOUR), until=NOON + 5 * HOUR)
    assert [(alert.kind, alert.severity) for alert in alerts] == [("overstay", "high"), ("no_movement", "critical")]
    model = untrained(rooms={"bathroom": {"max_stay_minutes": 40}}, limits={"max_still_minutes": 30})
    first, joined = feed(Monitor(model, "home"), walk(NOON, "bathroom"), until=NOON + HOUR)
    assert (joined.id, joined.revision) == (first.id, 1)
    assert "40 min" in joined.evidence["also_overstay"]


def test_an_alert_left_open_does_not_swallow_the_next_incident():
    again = NOON + 3 * HOUR
    alerts = opened(trained(), COLLAPSE, walk(again, "entrance", "kitchen"), until=again + 3 * HOUR)
    assert kinds(alerts) == ["no_movement", "no_movement"]
    assert alerts[0].id != alerts[1].id


def test_feedback_moves_an_alert_on_and_a_resolved_incident_does_not_ring_again():
    monitor = Monitor(trained(), "home")
    (alert,) = feed(monitor, COLLAPSE, until=NOON + 2 * HOUR)
    actions = ["acknowledge", "acknowledge", "confirm", "resolve", "acknowledge"]
    said = [(NOON + 2 * HOUR + n, Feedback(alert=alert.id, action=a, by="carer")) for n, a in enumerate(actions)]
    changes = feed(monitor, said, (NOON + 3 * HOUR, Feedback(alert="unknown", action="normal")), until=NOON + DAY / 2)
    assert [change.status for change in changes] == ["acknowledged", "acknowledged", "resolved"]
    assert changes[-1].evidence["feedback"] == "confirm"


@pytest.mark.parametrize("said_after", [-5, 600])
def test_that_was_normal_stops_the_like_of_it_even_after_retraining_but_blinds_nothing(said_after):
    limit = minutes_after(NOON, opened(trained(), COLLAPSE, until=NOON + DAY)[0]) * MINUTE
    rest, monitor = 1.4 * limit, Monitor(trained(), "home")
    (alert,) = feed(monitor, COLLAPSE, until=NOON + limit + 1)
    feed(monitor, go_out(NOON + rest + 15), (NOON + rest + said_after, Feedback(alert=alert.id, action="normal")))
    monitor.adopt(trained())
    start = NOON + 2 * HOUR
    assert not feed(monitor, walk(start, "hall", "kitchen"), until=start + rest)
    assert kinds(monitor.advance(start + 2.5 * limit)) == ["no_movement"]


def test_a_drill_is_marked_as_a_test_and_ends_by_itself():
    alert, ended = feed(Monitor(trained(), "home"), go_out(NOON), (NOON + 9, Drill(by="carer")), until=NOON + HOUR)
    assert (alert.kind, alert.evidence["test"], ended.status) == ("drill", True, "resolved")


@pytest.mark.parametrize(
    ("events", "person"),
    [([], "unknown"), (COLLAPSE, "home"), (go_out(NOON), "out"), (walk(at("01:00"), "bedroom", "bed"), "asleep")],
)
def test_the_situation_says_where_the_person_seems_to_be(events, person):
    monitor = Monitor(trained(), "home")
    feed(monitor, events, until=events and events[-1].time + 3 * MINUTE)
    assert monitor.situation().person == person
    assert monitor.situation().sensor == (events[-1].sensor if events else None)


def test_a_snapshot_stays_small_however_many_alerts_there_have_been():
    monitor = Monitor(trained(), "home")
    for day in range(200):
        feed(monitor, walk(NOON + day * DAY, "hall", "kitchen"))
        monitor.handle(Step(0, NOON + day * DAY + 9, control=Drill()), None)
    assert len(monitor.snapshot()) < 30_000


@pytest.mark.parametrize("text", ["", "[]", '{"format": 3}', '{"states": {"overstay": {"over_limit": "soon"}}}'])
def test_a_snapshot_from_elsewhere_is_refused(text):
    with pytest.raises(InputError, match="snapshot"):
        Monitor(trained(), "home", text)
