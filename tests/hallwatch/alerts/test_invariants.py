"""What holds on any journal: a trigger is no sign of health, doubt never lengthens a wait in silence, no cliffs."""

from itertools import accumulate, pairwise
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hallwatch.alerts.monitor import Monitor
from hallwatch.events import OFF, ON, Event
from hallwatch.messages.controls import Availability, ClockStep, Downtime, Drill, Feedback, Mode
from tests.hallwatch.detectors.cottage import (
    DOOR,
    DOORLESS,
    EVERY,
    FRIDGE,
    HOLDING,
    NEW,
    RADARS,
    ROOMS,
    SLOW,
    WITH_CAT,
    falls,
    fitted,
    leaves,
    prowls,
    resolved,
    stirs,
    today,
    wait,
)
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE, feed, kinds

times = st.integers(0, 24 * 60).map(lambda minute: today(minute / 60))
rooms = st.sampled_from(sorted(ROOMS))
pauses = st.lists(st.sampled_from([5, 40, 70, 130, 170, 290, 400, 700, 1500, 4000, 15_000]), min_size=1, max_size=6)


@fitted(*EVERY, WITH_CAT)
@settings(max_examples=25)
@example(time=today(0), room="hall", pauses=[700])
@given(time=times, room=rooms, pauses=pauses)
def test_whatever_stirs_in_one_spot_an_alert_opens_within_12_hours_and_never_resolves(home, time, room, pauses):
    offsets = accumulate(pauses * min(400, int(14 * HOUR / sum(pauses) + 1)))
    story = [(time - 60, FRIDGE), *falls(time, room)], [(time + offset, room) for offset in offsets]
    changes = home.changes(*story, until=time + 14 * HOUR)
    assert wait(changes, time) <= 12 * 60
    assert not resolved(changes)


@given(time=times, room=rooms, minutes=st.integers(15, 200), seed=st.integers(0, 999))
def test_a_cat_never_ends_the_alert_of_somebody_who_stirs_now_and_then(time, room, minutes, seed):
    story = [(time - 60, FRIDGE), *falls(time, room)], stirs(time, room, minutes * MINUTE, 14 * HOUR)
    changes = WITH_CAT.changes(*story, prowls(time + 20 * MINUTE, 14 * HOUR, seed), until=time + 14 * HOUR)
    assert not resolved(changes)


@given(time=times, room=rooms, seed=st.integers(0, 999))
def test_draughts_all_over_the_home_do_not_put_an_alert_off_beyond_12_hours(time, room, seed):
    rng = Random(seed)
    draughts = [(time + n * 17 * MINUTE, rng.choice(sorted(ROOMS))) for n in range(1, 45)]
    changes = SLOW.changes(falls(time, room), draughts, until=time + 13 * HOUR)
    assert wait(changes, time) <= 12 * 60
    assert not resolved(changes)


@fitted(SLOW, RADARS, DOORLESS, NEW)
@pytest.mark.parametrize("room", ["bathroom", "kitchen", "lounge", "bedroom"])
@pytest.mark.parametrize("stirring", [False, True])
def test_a_limit_has_no_cliff_at_any_hour(home, room, stirring):
    """A fall two minutes later is never reported half as late again, and a quarter of an hour besides."""

    def minutes(time):
        later = stirs(time, room, 14 * MINUTE, 12 * HOUR) if stirring else []
        return wait(home.alerts(falls(time, room), later, until=time + 12 * HOUR), time)

    def steepest(early, late):
        """Halve the interval towards its steeper half."""
        while late[0] - early[0] > 2 * MINUTE and is_steep(early, late):
            middle = (time := (early[0] + late[0]) / 2), minutes(time)
            early, late = max(pairwise([early, middle, late]), key=lambda pair: abs(pair[0][1] - pair[1][1]))
        return early, late

    def is_steep(early, late):
        return max(early[1], late[1]) > 1.5 * min(early[1], late[1]) + 15

    hourly = [(time, minutes(time)) for time in (today(hour + 0.5) for hour in range(25))]
    cliffs = [pair for early, late in pairwise(hourly) if is_steep(*(pair := steepest(early, late)))]
    assert [((early[0] - today(0)) / HOUR, early[1], late[1]) for early, late in cliffs] == []


def outage(kind, start, end):
    if kind == "downtime":
        return [(end, Downtime(since=start))]
    return [(time, Availability(part="bridge", name="zigbee", ok=time == end)) for time in (start, end)]


OUTAGES = st.sampled_from(["downtime", "bridge"])


@fitted(SLOW, HOLDING, RADARS, DOORLESS, NEW)
@settings(max_examples=30)
@given(time=times, room=rooms, kind=OUTAGES, after=st.integers(3, 200), minutes=st.sampled_from([1, 4, 6, 9, 30, 200]))
def test_an_outage_keeps_the_place_and_the_silence_already_seen(home, time, room, kind, after, minutes):
    start = time + after * MINUTE
    (usual,) = home.alerts(falls(time, room), until=time + DAY)
    (alert,) = home.alerts(falls(time, room), controls=outage(kind, start, start + minutes * MINUTE), until=time + DAY)
    assert (alert.sensor, alert.evidence["since"]) == (room, usual.evidence["since"])
    assert wait([usual], time) <= wait([alert], time) <= 12 * 60
    if minutes < 10:
        assert wait([alert], time) <= max(wait([usual], time), after + 3 * minutes)


@fitted(SLOW, HOLDING, NEW)
@pytest.mark.parametrize("kind", ["downtime", "bridge"])
@pytest.mark.parametrize(("minutes", "every"), [(6, 60), (6, 12), (4, 5), (20, 30)])
def test_outages_that_keep_coming_do_not_put_an_alert_off_for_long(home, kind, minutes, every):
    time = today(2)
    starts = [time + (3 + n * every) * MINUTE for n in range(12 * 60 // every)]
    outages = [entry for start in starts for entry in outage(kind, start, start + minutes * MINUTE)]
    usual = wait(home.alerts(falls(time, "bathroom"), until=time + DAY), time)
    assert wait(home.alerts(falls(time, "bathroom"), controls=outages, until=time + DAY), time) <= usual + 4 * minutes


@pytest.mark.parametrize("kind", ["downtime", "bridge"])
def test_an_outage_does_not_lose_a_night_exit(kind):
    alerts = SLOW.alerts(leaves(today(2)), controls=outage(kind, today(2.2), today(2.3)), until=today(3))
    assert kinds(alerts) == ["out_at_night"]


@fitted(SLOW, HOLDING, RADARS, NEW)
@pytest.mark.parametrize("lost", [(FRIDGE,), ("shed",), ("bedroom",)])
@pytest.mark.parametrize("minutes", [-60, 5])
def test_a_second_bridge_that_goes_offline_puts_only_its_own_sensors_in_doubt(home, lost, minutes):
    time = today(11)
    down = (time + minutes * MINUTE, Availability(part="bridge", name="outhouse", ok=False, sensors=lost))
    story = [
        (time - 70 * MINUTE, "lounge"),
        *stirs(time - 70 * MINUTE, "lounge", 300, 68 * MINUTE),
        *falls(time, "bathroom"),
    ]
    usual = wait(home.alerts(story, until=time + DAY), time)
    delayed = wait(home.alerts(story, controls=[down], until=time + DAY), time)
    assert usual <= delayed <= (12 * 60 if lost == ("bedroom",) else usual)


def random_journal(rng, sensors):
    time, entries = today(rng.uniform(0, 24)), []
    for _ in range(250):
        time += (gap := rng.choice([0, 0.5, 3, 3, 20, 20, 70, 200, 700, 3000, 20_000]))
        name, ok = rng.choice(sensors), rng.random() < 0.6
        if rng.random() < 0.88:
            entries.append(Event(time, name, rng.choice([ON, ON, OFF])))
            continue
        mode = Mode(
            mode=rng.choice(["home", "home", "away", "guests", "snooze"]), until=time + rng.choice([9, HOUR, DAY])
        )
        part = Availability(part=rng.choice(["device", "battery", "agent"]), name=name, ok=ok)
        bridge = Availability(part="bridge", name="zigbee", ok=ok, sensors=rng.choice([(), (name,)]))
        entries.append((time, rng.choice([mode, part, bridge, Drill(), Downtime(since=time - gap), ClockStep(by=gap)])))
    return entries


@fitted(*EVERY, WITH_CAT)
@pytest.mark.parametrize("seed", range(6))
def test_no_detector_fails_on_a_random_journal(home, seed):
    """A failure is only an alert, so no other test would show it."""
    rng = Random(seed)
    limits = {"max_still_minutes": 45, "max_out_minutes": 90, "curfew": {"from": "21:00", "until": "06:00"}}
    given = {"limits": limits, "rooms": {"bathroom": {"max_stay_minutes": 9}}} if seed % 2 else {}
    monitor, model, changes = home.monitor(**given), home.model(**given), []
    for entry in random_journal(rng, [*home.floorplan().sensors, DOOR]):
        changes += feed(monitor, [entry])
        if changes and rng.random() < 0.1:
            answer = Feedback(alert=changes[-1].id, action=rng.choice(["acknowledge", "resolve", "normal", "confirm"]))
            changes += feed(monitor, (entry[0], answer))
        if rng.random() < 0.03:
            monitor.adopt(model := rng.choice([home.model(**given), rng.choice(EVERY).model()]))
            monitor = Monitor(model, "home", monitor.snapshot())
        monitor.situation()
    assert changes
    assert "detector_failed" not in kinds(changes + monitor.advance(entry[0] + 2 * DAY))


@pytest.mark.parametrize("kind", ["downtime", "bridge"])
def test_an_off_that_was_lost_in_an_outage_is_no_movement_and_the_alert_tells_of_the_gap(kind):
    time = today(11)
    (usual,) = HOLDING.alerts(falls(time, "bathroom"), until=time + DAY)
    heard = [event for event in HOLDING.readings(falls(time, "bathroom")) if event.time <= time]
    alert = feed(HOLDING.monitor(), heard, outage(kind, time + 30, time + 30 + 7 * MINUTE), until=time + 5 * HOUR)[-1]
    assert wait([alert], time) <= wait([usual], time) + 15
    assert "For 7 min of that time nothing could be heard" in alert.reason
    assert "could be heard" not in usual.reason
