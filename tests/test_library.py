"""The documented Python API, and the model file."""

import gzip
import io
import json
import os
import subprocess
import sys
from itertools import pairwise

import pandas
import polars
import pytest

import hallwatch
from hallwatch.evaluation.backtest import backtest
from hallwatch.floorplan.amending import SECRET_SECTIONS
from hallwatch.training import study
from services.cli.commands.evaluate import _in_a_process


def test_every_public_name_loads():
    assert [name for name in hallwatch.__all__ if getattr(hallwatch, name).__name__ != name] == ["evaluate"]
    assert hallwatch.evaluate is backtest


def test_a_saved_model_detects_what_it_did_before_it_was_saved(home, tmp_path):
    home.model.save(tmp_path / "model")
    loaded = hallwatch.load_model(tmp_path / "model")
    assert loaded.version == home.model.version
    assert hallwatch.detect(home.future, loaded) == hallwatch.detect(home.future, home.model) != []


def test_no_alert_uses_a_later_event(home):
    whole = hallwatch.detect(home.future, home.model)
    for count, alert in enumerate(whole, 1):
        assert hallwatch.detect(home.future, home.model, until=alert.time.timestamp() + 0.001)[:count] == whole[:count]


def test_events_out_of_order_are_refused(home):
    with pytest.raises(hallwatch.InputError, match="time order"):
        hallwatch.detect(home.future[::-1], home.model)
    with pytest.raises(hallwatch.InputError, match="time order"):
        hallwatch.train(home.future[::-1])


def test_a_model_of_a_later_format_is_refused(home, tmp_path):
    (tmp_path / "model").write_text(json.dumps({**home.model.model_dump(mode="json"), "format": 3}))
    with pytest.raises(hallwatch.InputError, match="format"):
        hallwatch.load_model(tmp_path / "model")


def test_a_model_holds_no_passwords():
    plan = hallwatch.Floorplan.model_validate({"sensors": ["hall"]})
    plan = plan.model_copy(update=dict.fromkeys(SECRET_SECTIONS, ("hunter2",)))
    assert "hunter2" not in hallwatch.train([], plan).model_dump_json()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("node_agent.__main__", {"numpy", "sklearn", "yaml", "sqlalchemy", "typer", "rich"}),
        ("services.cli.commands.detect", {"numpy", "sklearn", "sqlalchemy", "fastapi"}),
        ("services.cli.main", {"pydantic", "typer"}),
    ],
)
def test_what_must_start_quickly_imports_nothing_heavy(module, unwanted):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert unwanted & set(loaded.split()) == set()


def test_times_in_milliseconds_are_refused(home):
    with pytest.raises(hallwatch.InputError, match="seconds since 1970"):
        hallwatch.detect([event._replace(time=event.time * 1000) for event in home.future], home.model)


def test_a_log_of_thermometers_alone_is_refused():
    with pytest.raises(hallwatch.InputError, match="none of the sensors shows movement"):
        hallwatch.train([hallwatch.Event(1e9 + minute * 60, "hall temperature", "21.5") for minute in range(100)])


LOG = (
    "time,sensor,state\n2024-03-15 10:00:00,Küche,on\n2024-03-15 10:00:09,Gate,open\n2024-03-15 10:00:19,Gate,closed\n"
)


@pytest.mark.parametrize(
    "source",
    [
        lambda: io.StringIO(LOG),
        lambda: io.BytesIO(LOG.encode("utf-16")),
        lambda: io.BytesIO(gzip.compress(LOG.encode())),
        lambda: [io.StringIO(LOG), pandas.read_csv(io.StringIO(LOG))],
        lambda: pandas.read_csv(io.StringIO(LOG), index_col="time", parse_dates=True),
        lambda: polars.read_csv(LOG.encode(), try_parse_dates=True),
    ],
)
def test_a_file_object_or_a_frame_is_read_as_the_file_would_be(source, tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    zone = {"timezone": "Europe/Berlin"}
    assert hallwatch.read_log(source(), **zone) == hallwatch.read_log(tmp_path / "log.csv", **zone)


def test_a_file_object_that_is_not_a_log_is_named_in_the_refusal(tmp_path):
    (tmp_path / "notes.txt").write_text("")
    with (tmp_path / "notes.txt").open() as file, pytest.raises(hallwatch.InputError, match=r"notes\.txt: no events"):
        hallwatch.read_log(file)


def test_train_takes_the_contacts_of_a_log_or_a_frame():
    for given in (
        hallwatch.read_log(io.StringIO(LOG.replace("Gate", "A1"))),
        pandas.read_csv(io.StringIO(LOG.replace("Gate", "A1"))),
    ):
        assert hallwatch.train(given).floorplan.sensors["A1"].kind in ("contact", "door")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_results_become_frames_of_plain_cells_and_a_log_comes_back_whole(home, library):
    events = home.future[:900]
    frame = hallwatch.to_frame(events, library, timezone="Europe/London")
    assert hallwatch.read_log(frame).events == [event._replace(time=round(event.time, 6)) for event in events]
    changes = list(hallwatch.alert_changes(home.future, home.model))
    frame = hallwatch.to_frame(changes, library)
    assert list(frame["revision"]) == [alert.revision for alert in changes] != [0] * len(changes)
    assert frame["time"][0] == changes[0].time
    assert json.loads(frame["evidence"][0]) == changes[0].evidence
    assert list(hallwatch.to_frame([], library, of=hallwatch.Alert).columns) == list(frame.columns)
    found = hallwatch.verdicts(events, home.model)
    assert list(hallwatch.to_frame(found, library)["score"]) == [verdict.score for verdict in found]


def test_a_frame_without_its_library_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(hallwatch.InputError, match="pip install polars"):
        hallwatch.to_frame([], "polars")


def test_the_belief_adds_up_uses_no_later_event_and_has_the_resident_in_bed_at_night(home):
    believed = hallwatch.beliefs(home.future, home.model, every=1800)
    assert {round(later.time - earlier.time) for earlier, later in pairwise(believed)} == {1800}
    assert {round(one.out + sum(one.rooms.values()), 6) for one in believed} == {1}
    assert hallwatch.beliefs(home.future, home.model, every=1800, until=believed[40].time) == believed[:41]
    frame = hallwatch.to_frame(believed, timezone=home.model.floorplan.timezone)
    by_hour = frame.groupby(frame["time"].dt.hour)[["in_bed", "rooms.bedroom"]].median()
    assert by_hour.loc[4].min() > 0.8 > 0.2 > by_hour.loc[13].max()


def test_simulate_and_label_give_what_their_commands_print(home, request, tmp_path):
    hallwatch_command = request.getfixturevalue("hallwatch")
    (tmp_path / "log.csv").write_text(hallwatch_command("simulate", "--floorplan", "flat", "--days", 1).stdout)
    events = hallwatch.read_log(tmp_path / "log.csv").events
    assert [event[1:] for event in hallwatch.simulate(days=1)] == [event[1:] for event in events]
    home.model.save(tmp_path / "model")
    labelled = hallwatch_command("label", tmp_path / "log.csv", "--model", tmp_path / "model").stdout
    assert hallwatch.label(events, home.model) == hallwatch.read_log(io.StringIO(labelled)).events
    like = hallwatch.simulate(like=events, days=2)
    assert {event.sensor for event in like} <= {event.sensor for event in events}
    assert like[-1].time - like[0].time > 1.5 * 86_400


def test_turning_the_dial_gives_the_model_that_training_afresh_would(home):
    events, plan = home.past[:12_000], home.model.floorplan
    _, model_for = study(events, plan, None, (), alerts_only=True)
    assert model_for(1) != model_for(10) == hallwatch.train(events, plan, alerts_per_week=10, alerts_only=True)


def test_a_job_in_another_process_gives_its_result_or_its_error_here():
    assert _in_a_process(os.getpid)() not in (None, os.getpid())
    with pytest.raises(ZeroDivisionError):
        _in_a_process(lambda: 1 / 0)()
