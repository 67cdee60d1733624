import json
from datetime import UTC, datetime

import pytest

from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Downtime, Mode
from hallwatch.training import train
from services.bus import topics
from services.bus.payloads import Reading, SiteStatus
from services.bus.wire import Message
from services.ingest.admission import BACKLOG_SECONDS
from services.sites.changes import enrol
from services.store import commands, journal
from services.store.commands import PostedReading
from tests.mesh import Listener

PLAN = Floorplan.model_validate(
    {
        "sensors": ["hall", "kitchen", "Bed/room #1+"],
        "limits": {"max_still_minutes": 30, "max_still_minutes_at_night": 30},
    }
)


@pytest.fixture
def live(workbench):
    enrol(workbench.store, PLAN, train([], PLAN))
    workbench.until(lambda: steps(workbench))
    return workbench


def steps(bench):
    with bench.store.reading() as connection:
        return journal.steps(connection, "home")


def readings(bench):
    return [(step.sensor, step.state) for step in steps(bench) if step.sensor]


def send(bench, sensor, payload, **flags):
    """As the broker would deliver it."""
    raw = (
        payload
        if isinstance(payload, bytes)
        else json.dumps(payload).encode()
        if isinstance(payload, dict)
        else payload.encode()
    )
    bench.services["ingest"].bus.inbox.put(Message(topics.readings("home", sensor), raw, **flags))


def refused(bench):
    listener = Listener(bench.bus(), topics.status("home"))
    listener.messages.clear()
    bench.until(listener.poll)
    return SiteStatus.model_validate_json(listener.messages[-1].payload).refused


def test_a_reading_is_a_bare_state_or_json_and_a_name_may_hold_anything(live):
    bus = live.bus()
    for sensor, payload in [("hall", "on"), ("hall", '{"state": false}'), ("Bed/room #1+", '{"state": "open"}')]:
        bus.publish(topics.readings("home", sensor), payload, qos=1)
    live.turn()
    assert readings(live) == [("hall", "ON"), ("hall", "OFF"), ("Bed/room #1+", "ON")]


def test_bad_readings_are_counted_by_cause_and_the_next_good_one_is_taken(live):
    send(live, "attic", "ON")
    send(live, "hall", "{not json")
    send(live, "hall", b"\xff\xfe")
    send(live, "hall", "")
    send(live, "hall", "banana")
    send(live, "hall", "x" * 5000)
    send(live, "hall", "ON", retained=True)
    send(live, "kitchen", "ON")
    live.turn()
    assert readings(live) == [("kitchen", "ON")]
    assert refused(live) == {"unknown sensor": 1, "malformed": 4, "too large": 1, "retained": 1}
    assert live.failures() == 0


def test_a_device_with_a_wrong_clock_cannot_move_the_sites(live):
    before = live.clock.wall()
    send(live, "hall", {"state": "ON", "time": "2099-01-01T00:00:00Z"})
    send(live, "kitchen", {"state": "ON", "time": 0})
    live.turn()
    assert len(readings(live)) == 2
    assert all(before <= step.time <= live.clock.wall() for step in steps(live) if step.sensor)


def test_a_repeat_is_stored_once_even_across_a_restart(live):
    send(live, "hall", {"state": "ON", "id": "a"})
    send(live, "kitchen", "ON", qos=1, mid=7)
    live.turn()
    live.restart("ingest")
    send(live, "hall", {"state": "ON", "id": "a"})
    send(live, "kitchen", "ON", qos=1, mid=7, redelivered=True)
    send(live, "kitchen", "ON", qos=1, mid=8, redelivered=True)
    live.turn()
    assert readings(live) == [("hall", "ON"), ("kitchen", "ON"), ("kitchen", "ON")]


def test_a_flooding_sensor_is_cut_off_and_the_others_are_still_heard(live, workbench):
    live.turn(BACKLOG_SECONDS)
    bus, ingest = workbench.bus(), workbench.services["ingest"]
    for _ in range(2):
        heard = ingest.counts["refused"]
        for _ in range(2000):
            bus.publish(topics.readings("home", "hall"), "ON")
        bus.publish(topics.readings("home", "kitchen"), "ON")
        workbench.turn()
    assert ingest.counts["refused"] == heard > 1000
    assert readings(workbench).count(("kitchen", "ON")) == 2


def test_a_few_huge_messages_are_a_flood_but_one_is_not(live, workbench):
    live.turn(BACKLOG_SECONDS)
    bus = workbench.bus()
    for sensor in ("kitchen", *["hall"] * 15):
        bus.publish(topics.readings("home", sensor), "x" * 100_000)
    workbench.turn()
    for sensor in ("kitchen", "hall"):
        bus.publish(topics.readings("home", sensor), "ON")
    workbench.turn()
    assert readings(workbench) == [("kitchen", "ON")]


def test_a_reading_is_not_acknowledged_or_passed_on_until_it_is_committed(live, monkeypatch):
    acknowledged = []
    monkeypatch.setattr(live.services["ingest"].bus, "acknowledge", acknowledged.extend)
    listener = Listener(live.bus(), topics.steps("home"))
    with monkeypatch.context() as full_disk:
        full_disk.setattr("services.store.journal.append", lambda *_: 1 / 0)
        send(live, "hall", "ON", qos=1, mid=1)
        live.turn()
        assert (acknowledged, readings(live)) == ([], [])
        assert not any(b"hall" in message.payload for message in listener.poll())
    live.turn()
    assert ([message.mid for message in acknowledged], readings(live)) == ([1], [("hall", "ON")])


def test_a_command_reaches_the_journal_once(live):
    with live.store.writing() as connection:
        commands.submit(connection, "home", Mode(mode="guests", until=live.clock.wall() + 60))
    for _ in range(2):
        live.restart("ingest")
        live.turn()
        live.turn()
    assert [step.control.mode for step in steps(live) if isinstance(step.control, Mode)] == ["guests"]


def test_a_no_movement_timer_that_spans_restarts_fires_at_its_deadline(live):
    send(live, "kitchen", "ON")
    live.turn()
    moved = steps(live)[-1].time
    for minute in range(1, 33):
        for _ in range(6):
            live.turn(10)
        if minute % 10 == 0:
            live.services["ingest"].close()
            live.restart("ingest")
            live.restart("monitor")
        live.until(
            lambda: (
                (held := live.services["monitor"]._sites.held) and (held["home"].clock or 0) > live.clock.wall() - 30
            )
        )
    assert [(alert.kind, round(alert.time.timestamp() - moved)) for alert in live.alerts()] == [("no_movement", 1800)]


def test_our_own_downtime_is_journalled_and_reported(live):
    live.kill("ingest")
    live.clock.advance(1200)
    live.start("ingest")
    live.until(live.alerts)
    assert [alert.category for alert in live.alerts()] == ["system"]
    assert sum(isinstance(step.control, Downtime) for step in steps(live)) == 1


def test_a_lost_connection_is_journalled_as_a_gap_however_brief(live):
    live.services["ingest"].bus.connections += 1
    (gap,) = live.until(lambda: [step for step in steps(live) if isinstance(step.control, Downtime)])
    assert 0 < gap.time - gap.control.since < 5
    assert live.alerts() == []


def test_an_undated_reading_that_waited_at_the_broker_is_no_movement_now(live):
    live.services["ingest"].close()
    live.kill("ingest")
    stopped = live.clock.wall()
    live.clock.advance(1200)
    live.start("ingest")
    send(live, "hall", "ON", qos=1, mid=1)
    live.until(live.alerts)
    reading, gap = steps(live)[-2:]
    assert (reading.sensor, reading.time, gap.control.type) == ("hall", pytest.approx(stopped, abs=2), "downtime")


@pytest.mark.parametrize(
    "spell",
    [float, lambda at: at * 1000, lambda at: datetime.fromtimestamp(at, UTC).isoformat()],
    ids=["seconds", "milliseconds", "iso"],
)
@pytest.mark.parametrize(("minutes_ago", "rings_after"), [(180, 30), (12, 38)])
def test_a_reading_counts_at_its_own_time_and_never_as_movement_now(live, spell, minutes_ago, rings_after):
    send(live, "kitchen", "ON")
    moved = live.clock.wall()
    live.pass_minutes(20)
    happened = live.clock.wall() - minutes_ago * 60
    send(live, "hall", {"state": "ON", "time": spell(happened)})
    live.pass_minutes(20)
    assert [round((alert.time.timestamp() - moved) / 60) for alert in live.alerts()] == [rings_after]
    with live.store.reading() as connection:
        assert [event.sensor for event in journal.events(connection, "home", happened - 1, happened + 1)] == ["hall"]


def test_a_posted_reading_is_journalled_once_at_the_time_that_it_arrived(live):
    posted = PostedReading(sensor="hall", reading=Reading(state="on", id=1), arrived=live.clock.wall())
    with live.store.writing() as connection:
        for command in (posted, posted, posted.model_copy(update={"sensor": "attic"})):
            commands.submit(connection, "home", command)
    live.kill("ingest")
    live.clock.advance(200)
    live.start("ingest")
    live.pass_minutes(1)
    assert [step.time for step in steps(live) if step.sensor] == [pytest.approx(posted.arrived, abs=2)]
    with live.store.reading() as connection:
        assert commands.waiting(connection) == []
