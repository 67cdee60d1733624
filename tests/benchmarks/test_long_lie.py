"""The long-lie trial and its companions, on simulated homes."""

import subprocess
import sys
from pathlib import Path

from benchmarks.dead_sensors import deaths, victims
from benchmarks.outages import Interrupted, outage_in
from benchmarks.real_homes import find_homes
from benchmarks.strangers import plant_visits, try_visits
from benchmarks.whereabouts import agreement, as_it_happens, minutes_of
from hallwatch.evaluation.replay import play
from hallwatch.evaluation.split import between, split_after
from hallwatch.events import ON
from hallwatch.logs.writing import write_events
from hallwatch.messages.controls import Downtime
from tests.hallwatch.evaluation.homes import FLAT, flat, flat_log, flat_model


def test_the_command_prints_a_row_for_the_homes_and_trains_a_short_one_for_less(tmp_path):
    (tmp_path / "tihm-short").mkdir()
    with (tmp_path / "tihm-short" / "one.csv").open("w", newline="") as file:
        write_events(flat_log(slow=True), file, FLAT.zone)
    options = ["--homes", "tuning", "--cat", "--held-pirs", "--show", "lies"]
    command = [sys.executable, "-m", "benchmarks.long_lie", "--data", tmp_path, *options]
    printed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True).stdout
    (cells,) = (line.split(" | ") for line in printed.splitlines() if line.startswith("| tuning"))
    assert cells[1] == "5"
    assert int(cells[2]) == printed.count("tihm-short/one") > 7
    assert 5 < int(cells[5]) < 1440


def test_no_home_is_both_tuned_on_and_held_out(tmp_path):
    for name in ("tihm/0cda9", "tihm/eca1f", "tihm-short/a", "tihm-short/b", "tihm-short/c"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv").touch()
    assert list(find_homes(tmp_path, ["tuning"])) == ["tihm/0cda9", "tihm-short/a", "tihm-short/c"]
    assert list(find_homes(tmp_path, ["held-out"])) == ["tihm/eca1f", "tihm-short/b"]
    assert list(find_homes(tmp_path, ["tihm:held-out", "c"])) == ["tihm/eca1f", "tihm-short/c"]


def test_an_outage_loses_its_readings_and_is_announced_when_it_ends():
    _, split = flat(slow=True)
    replay, steps = Interrupted(flat_model(slow=True), split.start), []
    replay.monitor.handle = lambda step, _: steps.append(step) or []
    play(replay, split, [])
    outages = [outage_in(hour) for hour in range(int(split.start // 3600), int(split.end // 3600) + 1)]
    heard = [event[:2] for event in split.test if not any(down <= event.time < up for down, up in outages)]
    assert [(step.time, step.sensor) for step in steps if step.sensor] == heard
    assert 0.85 < len(heard) / len(split.test) < 0.95
    announced = [(step.control.since, step.time) for step in steps if isinstance(step.control, Downtime)]
    assert announced == [outage for outage in outages if outage[1] <= split.end]


def test_agreement_counts_mistakes_both_ways_and_only_in_the_minutes_scored():
    believed, labelled, scored = (minutes_of([span]) for span in ((0, 240), (61, 360), (60, 660)))
    assert agreement(believed, labelled, scored) == (0.7, 0.4, 0.5)


def test_the_simulated_resident_is_mostly_believed_to_be_in_bed_when_asleep():
    _, split = flat()
    day = between(split.test, split.start, split.start + 86_400)
    believed = as_it_happens(day, flat_model(), minutes_of([(split.start, day[-1].time)]))
    night, noon = (minutes_of([(split.start + a * 3600, split.start + b * 3600)]) for a, b in ((1, 6), (10, 20)))
    assert len(believed.in_bed & night) > 0.7 * len(night)
    assert not believed.in_bed & noon


def test_a_dead_sofa_sensor_is_named_within_the_week():
    home, _ = flat(slow=True)
    assert victims(home) == {"sofa": "sofa", "door": "front_door"}
    sofa, door = deaths(home, split_after(flat_log(slow=True), 1, FLAT.zone), flat_model(slow=True))
    assert (sofa.role, door.role) == ("sofa", "door")
    assert 0 < sofa.named_hours < 7 * 24


def test_a_stranger_who_searches_the_office_at_night_is_caught():
    split, plantings = plant_visits(weeks=1)
    for _, events, incidents in plantings:
        for visit in incidents:
            added = set(between(events, visit.start, visit.deadline)) - set(
                between(split.test, visit.start, visit.deadline)
            )
            assert sum(event.state == ON for event in added) > 10
    shares = {kind.kind: kind.share for kind in try_visits(split, plantings).score.kinds}
    assert shares["searches every room, at night"] == 1
