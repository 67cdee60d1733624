import pytest
from typer.testing import CliRunner

from hallwatch.floorplan.editing import add_sensors, remove_sensors
from hallwatch.floorplan.schema import Floorplan, Sensor
from hallwatch.simulation.examples import example_floorplan
from hallwatch.training import train
from miner_service.training import train_site
from services.bus import topics
from services.cli.commands.site import command
from services.sites.changes import enrol
from services.store import journal, sites
from services.store.database import Store

FLAT = example_floorplan("flat")


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "hallwatch.db").migrate()
    yield store
    store.close()


def sensor(data, *arguments):
    result = CliRunner().invoke(command, ["sensor", *arguments, "--data", str(data)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def wanted(store):
    with store.reading() as connection:
        return sites.model(connection, "home", sites.get(connection, "home").model)


@pytest.mark.parametrize("files", ["model", "both", "floorplan"])
def test_changes_survive_a_restart_with_the_old_files_and_the_nightly_training(store, tmp_path, home, files):
    enrol(store, None if files == "model" else FLAT, home.model)
    sensor(tmp_path, "rename", "kitchen", "galley")
    sensor(tmp_path, "replace", "galley", "pir 2")
    sensor(tmp_path, "add", "patio", "--kind", "door", "--outer-door", "--neighbour", "sofa")
    sensor(tmp_path, "remove", "fridge")
    changed = wanted(store)
    assert changed.floorplan.sensors.keys() == FLAT.sensors.keys() - {"kitchen", "fridge"} | {"pir 2", "patio"}
    assert (changed.events, changed.floorplan.outer_doors) == (home.model.events, ("front_door", "patio"))
    assert changed.trajectory.tables["pir 2"].rule == home.model.trajectory.tables["kitchen"].rule

    enrol(store, None if files == "model" else FLAT, None if files == "floorplan" else home.model)
    train_site(store, "home")
    assert wanted(store) == changed


def test_editing_the_file_keeps_a_given_model(store, home):
    enrol(store, FLAT, home.model)
    enrol(store, add_sensors(remove_sensors(FLAT, ["sofa"]), {"attic": Sensor()}), home.model)
    train_site(store, "home")
    model = wanted(store)
    assert (model.events, model.detectors.limits) == (home.model.events, home.model.detectors.limits)
    assert model.floorplan.sensors.keys() ^ FLAT.sensors.keys() == {"sofa", "attic"}


def test_training_learns_a_renamed_sensor_from_readings_under_its_old_name(store, tmp_path, home):
    enrol(store, FLAT, history=home.past[:250])
    sensor(tmp_path, "rename", "hall", "landing")
    train_site(store, "home")
    assert any(event.sensor == "hall" for event in home.past[:250])
    assert wanted(store).events == 250


def test_the_guesses_of_an_untrained_model_are_not_taken_for_the_users_word(store):
    stated = Floorplan(sensors={"m1": {}, "m2": {"room": "study"}})
    assert enrol(store, None, train([], stated, timezone="Asia/Tokyo")).floorplan == stated.model_copy(
        update={"timezone": "Asia/Tokyo"}
    )


def test_a_running_mesh_takes_the_new_name_and_the_journal_keeps_the_old(workbench, tmp_path, home):
    def heard(name):
        workbench.bus().publish(topics.readings("home", name), "ON")
        with workbench.store.reading() as connection:
            return name in {event.sensor for event in journal.events(connection, "home")}

    enrol(workbench.store, FLAT, home.model)
    workbench.until(lambda: heard("kitchen"))
    sensor(tmp_path, "rename", "kitchen", "galley")
    workbench.until(lambda: heard("galley"))
    workbench.until(lambda: heard("hall"))
    assert heard("kitchen")
    assert workbench.failures() == 0
