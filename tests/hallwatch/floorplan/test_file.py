import json
from pathlib import Path

import pytest

from hallwatch.errors import InputError
from hallwatch.floorplan.file import dump_floorplan, parse_floorplan
from hallwatch.floorplan.schema import Floorplan

REGENERATE = (
    "python -c 'import json; from hallwatch.floorplan.schema import Floorplan; "
    "print(json.dumps(Floorplan.model_json_schema(), indent=2))' > docs/floorplan.schema.json"
)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def test_the_published_schema_is_current():
    published = json.loads((Path(__file__).parents[3] / "docs/floorplan.schema.json").read_text())
    assert published == Floorplan.model_json_schema(), f"Run: {REGENERATE}"


def test_names_stay_as_typed_through_a_round_trip():
    plan = parse_floorplan("sensors: [on, no, 010, 1.10]", "f")
    assert list(plan.sensors) == ["on", "no", "010", "1.10"]
    assert dump_floorplan(plan).startswith("version: 1\nsensors:")
    assert parse_floorplan(dump_floorplan(plan), "f") == plan


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensors:\n  a:\n  a:\n", "f, line 3: 'a' is given twice"),
        ("sensors:\n  a:\n    kind: radar\n", "f, line 3: sensors.a.kind"),
        ("sensors: [a]\nouter_doors: [b]\n", "f, line 2: outer_doors"),
        ("sensors: " + "[" * 500, "nested"),
        ("sensors: " + "[" * 500_000, "nest(ed|ing)"),
        ("sensors: &a [*a]", "nested"),
        ("sensors: !!python/name:print [a]", "line 1: YAML tags"),
        ("sensors: [a]\n---\nsensors: [b]\n", "line 2: a second document"),
        ("sensors:\n  [a]: b\n", "line 2: a key must be plain text"),
        ("", "not a floorplan"),
        (BOMB, "aliases"),
        ("#" * (2 << 20), "at most 1 MiB"),
    ],
    ids=range(12),
)
def test_a_broken_floorplan_is_refused_with_its_line_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_floorplan(text, "f")


def test_nulls_merges_tabs_and_urls_in_braces_mean_what_people_mean_by_them():
    plan = parse_floorplan(
        "version: 1\nname:\t22:30\ntimezone: ~\nrooms: [null]\n"
        "sensors:\n  null: &pir {kind: motion, room: 010}\n  b: {<<: *pir, room: no}\n"
        "notify: {contacts: [{url: ntfy://host/topic}]}\n"
    )
    assert (plan.name, plan.timezone, list(plan.rooms)) == ("22:30", None, ["null"])
    assert {name: (s.kind, s.room) for name, s in plan.sensors.items()} == {
        "null": ("motion", "010"),
        "b": ("motion", "no"),
    }
    assert plan.notify.contacts[0].url == "ntfy://host/topic"
