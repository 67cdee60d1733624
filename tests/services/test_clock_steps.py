"""Whatever the wall clock does, timers run on elapsed time and nothing is lost."""

import pytest

from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import ClockStep
from hallwatch.training import train
from hallwatch.units import DAY, HOUR
from miner_service.training import trusted_date
from services.bus import topics
from services.sites.changes import enrol
from services.store import erasure, journal, observations, sites
from tests.workbench import CORE

PLAN = Floorplan(sensors=["hall", "kitchen"], limits={"max_still_minutes": 10, "max_still_minutes_at_night": 10})
YEARS = 730 * DAY


@pytest.fixture
def fallen(workbench):
    """Two minutes after the last movement. There is no miner, whose process would be on the real clock."""
    enrol(workbench.store, PLAN, train([], PLAN))
    workbench.pass_minutes(0.5)
    workbench.kill("miner")
    workbench.bus().publish(topics.readings("home", "kitchen"), "ON")
    workbench.pass_minutes(2)
    return workbench


def restart(bench):
    bench.clock.restart()
    for name in CORE:
        if name in bench.services:
            bench.restart(name)


def steps_journalled(bench):
    with bench.store.reading() as connection:
        return [control.by for _, control in journal.controls(connection, "home") if isinstance(control, ClockStep)]


def rings_after(bench, minutes):
    bench.pass_minutes(minutes - 0.5)
    early = "no_movement" in {alert.kind for alert in bench.alerts()}
    bench.pass_minutes(1.5)
    return not early and [alert.kind for alert in bench.alerts() if alert.category == "care"] == ["no_movement"]


@pytest.mark.parametrize("by", [-YEARS, -HOUR, -90, 90, 7 * HOUR, YEARS])
def test_a_step_that_lasts_is_journalled_and_the_timer_runs_on(fallen, by):
    fallen.clock.step(by)
    assert rings_after(fallen, 8)
    assert steps_journalled(fallen) == [pytest.approx(by, abs=1)]
    (rung,) = (alert for alert in fallen.alerts() if alert.category == "care")
    assert rung.time.timestamp() == pytest.approx(fallen.clock.machine(), abs=120)
    assert ("clock_stepped" in {alert.kind for alert in fallen.alerts()}) == (abs(by) > 90)
    assert fallen.failures() == 0


@pytest.mark.parametrize("by", [-DAY, DAY, YEARS])
def test_a_step_that_is_soon_put_right_dates_nothing(fallen, by):
    fallen.clock.step(by)
    fallen.pass_minutes(0.5)
    fallen.clock.step(-by)
    assert rings_after(fallen, 7.5)
    assert (steps_journalled(fallen), len(fallen.alerts())) == ([], 1)


@pytest.mark.parametrize("by", [-HOUR, -YEARS, "to 1970"])
def test_a_machine_that_boots_with_an_earlier_time_goes_on_watching(fallen, by):
    fallen.clock.step(-fallen.clock.machine() if by == "to 1970" else by)
    restart(fallen)
    assert rings_after(fallen, 8)


def test_a_clock_that_was_years_ahead_leaves_no_summary_in_the_way_of_tomorrows(fallen):
    fallen.clock.step(YEARS)
    fallen.pass_minutes(3)
    fallen.clock.step(-YEARS)
    fallen.pass_minutes(2)
    restart(fallen)
    fallen.pass_minutes(1)
    with fallen.store.reading() as connection:
        assert observations.last_summaries(connection, "home", 9) == []
    fallen.turn(3 * DAY)
    fallen.pass_minutes(1)
    with fallen.store.reading() as connection:
        assert observations.last_summaries(connection, "home", 9)


def test_a_trained_home_is_judged_without_a_failure_across_steps(workbench, home):
    enrol(workbench.store, None, home.model)
    workbench.pass_minutes(0.5)
    workbench.kill("miner")
    for number, event in enumerate(home.future[:120]):
        workbench.clock.step({20: DAY, 50: -2 * DAY}.get(number, 0))
        if number == 90:
            restart(workbench)
        workbench.bus().publish(topics.readings("home", event.sensor), event.state)
        workbench.turn(5)
        assert workbench.failures() == 0
    assert len(steps_journalled(workbench)) == 2


@pytest.mark.parametrize("seen_by_ingest", ["not yet", "running", "at a restart"])
def test_nothing_is_deleted_by_a_date_that_has_just_jumped(fallen, home, seen_by_ingest):
    def history_after_pruning():
        erasure.prune(fallen.store, "home", now=trusted_date(fallen.store, "home"), days=400)
        with fallen.store.reading() as connection:
            return len(journal.past_events(connection, "home"))

    with fallen.store.writing() as connection:
        journal.add_history(connection, "home", [event._replace(time=fallen.clock.wall()) for event in home.past[:9]])
        assert sites.get(connection, "home").live
    fallen.clock.step(YEARS)
    if seen_by_ingest != "running":
        restart(fallen)
    fallen.pass_minutes(0 if seen_by_ingest == "not yet" else 3)
    assert history_after_pruning() == 9
    fallen.pass_minutes(1)
    for _ in range(16):
        fallen.turn(DAY / 2)
    assert history_after_pruning() == 0
