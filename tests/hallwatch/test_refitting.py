import pytest

from hallwatch import engine
from hallwatch.errors import InputError
from hallwatch.floorplan.editing import add_sensors, remove_sensors, rename_events, rename_sensors
from hallwatch.floorplan.schema import Floorplan, Sensor
from hallwatch.model import Model
from hallwatch.refitting import refit
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.training import retrain, train
from hallwatch.units import DAY, WEEK

FLAT = example_floorplan("flat")


def alerts(events, model):
    return [(alert.time, alert.kind, alert.sensor) for alert in engine.detect(events, model)]


def reloaded(model):
    return Model.model_validate_json(model.model_dump_json())


def test_with_every_sensor_renamed_the_alerts_and_verdicts_are_the_same(home):
    names = {name: f"pir {99 - number}" for number, name in enumerate(FLAT.sensors)}
    model, events = reloaded(refit(home.model, rename_sensors(FLAT, names))), rename_events(home.future, names)
    expected = [(time, kind, names.get(sensor)) for time, kind, sensor in alerts(home.future, home.model)]
    assert expected
    assert alerts(events, model) == expected
    before, after = engine.verdicts(home.future, home.model), engine.verdicts(events, model)
    assert [verdict.abnormal for verdict in after] == [verdict.abnormal for verdict in before]
    assert model.floorplan.rooms == home.model.floorplan.rooms


def test_an_added_sensor_gets_a_table_and_nothing_else_changes(home):
    model = reloaded(refit(home.model, add_sensors(FLAT, {"back door": Sensor()}, ["back door"])))
    assert model.trajectory.tables == home.model.trajectory.tables | {"back door": model.trajectory.tables["back door"]}
    assert model.detectors.limits == home.model.detectors.limits
    assert model.floorplan.outer_doors == ("front_door", "back door")
    assert alerts(home.future, model) == alerts(home.future, home.model)


def test_routes_through_an_added_sensor_raise_no_alert(home):
    model = refit(train(home.past, remove_sensors(FLAT, ["bed"]), alerts_only=True), FLAT)
    assert "abnormal_route" not in {kind for _, kind, _ in alerts(home.future, model)}


def test_routes_go_straight_on_where_a_sensor_was_removed(home):
    model = reloaded(refit(home.model, remove_sensors(FLAT, ["entrance"])))
    assert "entrance" not in model.trajectory.model_dump_json()
    assert len(model.trajectory.tables["kitchen"].rows) == len(home.model.trajectory.tables["kitchen"].rows)
    assert {kind for _, kind, _ in alerts(home.future, model)} >= {"no_movement"}


def test_another_homes_model_is_refused(home):
    with pytest.raises(InputError, match="another floorplan"):
        refit(home.model, Floorplan(sensors=["hall", "a", "b", "c"]))


def test_training_reads_former_names_and_infers_from_the_most_telling(home):
    bare, past = Floorplan(sensors=list(FLAT.sensors), timezone=FLAT.timezone), home.past[:2000]
    names = {"bathroom": "0x01", "front_door": "0x02"}
    before = train(past, bare, alerts_only=True)
    after = train(past[:1000] + rename_events(past[1000:], names), rename_sensors(bare, names), alerts_only=True)
    assert (after.events, after.trajectory.kept) == (before.events, before.trajectory.kept)
    assert after.floorplan.outer_doors == ("0x02",)
    assert after.floorplan.rooms[after.floorplan.sensors["0x01"].room].kind == "bathroom"


def test_retraining_keeps_chosen_detectors_and_given_names(home):
    past = [event._replace(activity="") for event in home.past[:800]]
    first = train(past, FLAT, detectors=["no_movement"])
    first = first.model_copy(update={"activity": first.activity.renamed({first.activity.names[0]: "Tea"})})
    again = retrain(past, FLAT, reloaded(first), alerts_per_week=1)
    assert list(again.detectors.limits) == ["no_movement"]
    assert "Tea" in again.activity.names


def test_retraining_without_labels_keeps_a_recogniser_that_had_them(home):
    first = train([event._replace(activity=f"At {event.sensor}") for event in home.past[:800]], FLAT)
    again = retrain([event._replace(activity="") for event in home.past[:800]], FLAT, first, alerts_per_week=1)
    assert again.activity == first.activity
    assert again.chosen_detectors is None


def test_activities_and_routines_are_learned_again_once_a_week_or_for_a_new_layout():
    past = [event._replace(activity="") for event in simulate(FLAT, days=31, seed=5) if event.state == "ON"][::3]
    weekly = max(event.time // WEEK * WEEK for event in past)
    first = train([event for event in past if event.time < weekly - 2 * DAY], FLAT, detectors=["overstay"])
    assert first.days > 21

    def night_of(day: int, plan: Floorplan = FLAT) -> Model:
        return retrain([event for event in past if event.time < weekly + day * DAY], plan, first, alerts_per_week=1)

    usual = night_of(0)
    assert usual.events > first.events
    assert (usual.activity, usual.routines) == (first.activity, first.routines)
    for fresh in (night_of(1), night_of(0, FLAT.model_copy(update={"timezone": "Europe/Paris"}))):
        assert fresh.activity != first.activity
        assert fresh.routines.days > first.routines.days
