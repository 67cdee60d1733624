"""The documented Python API, and the model file."""

import json
import subprocess
import sys

import pytest

import hallwatch
from hallwatch.floorplan.amending import SECRET_SECTIONS


def test_every_public_name_loads():
    assert [name for name in hallwatch.__all__ if getattr(hallwatch, name).__name__ != name] == []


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
