"""Two workers of each service in containers of their own, against one in the image alone."""

import pytest

from hallwatch.floorplan.file import dump_floorplan
from hallwatch.logs.writing import write_events
from hallwatch.simulation.examples import example_floorplan
from services.deploy.wiring import WORKERS
from services.runtime.share import Share
from tests.docker.engine import IMAGE, run
from tests.docker.stack import eventually, openings
from tests.mesh import simulated_home

pytestmark = [pytest.mark.docker, pytest.mark.timeout(2400)]

SECOND = next(site for site in (f"flat-{number}" for number in range(9)) if not Share(1, 2).owns(site))
FIRST = next(site for site in (f"flat-{number}" for number in range(9)) if Share(1, 2).owns(site))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Open to the containers' user."""
    folder, home = tmp_path_factory.mktemp("workers"), simulated_home()
    for name, events in (("past.csv", home.past), ("future.csv", home.future)):
        with (folder / name).open("w") as file:
            write_events(events, file)
    for site in (FIRST, SECOND):
        plan = example_floorplan("flat").model_copy(update={"site": site})
        (folder / f"{site}.yaml").write_text(dump_floorplan(plan))
    for path in (folder, *folder.iterdir()):
        path.chmod(0o777)
    return folder


def alone(folder, *arguments):
    """`hallwatch`, with Docker alone."""
    return run("docker", "run", "--rm", "--init", "-v", f"{folder}:/work", "-w", "/work", IMAGE, *arguments).stdout


def test_two_workers_give_the_alerts_of_one_for_a_site_added_while_they_run_too(start, folder):
    given = "--floorplan", f"{FIRST}.yaml", "--history", "past.csv"
    one = _without_ids(alone(folder, "up", *given, "--replay", "future.csv", "--exit", "--json"))
    assert one
    alone(folder, "compose", *given[1:], "--workers", "2", "-o", "compose.yml")
    with start(folder / "compose.yml") as stack:
        stack.wait_for_log("console", "Alerts: ")

        def hallwatch(*arguments):
            return stack.compose("run", "--rm", "-T", "-v", f"{folder}:/work", "-w", "/work", "console", *arguments)

        def replayed(site):
            eventually(lambda: stack.model(site), "the miner")
            return _without_ids(hallwatch("replay", "future.csv", "--site", site, "--json").stdout)

        hallwatch("site", "add", "--floorplan", f"{SECOND}.yaml", "--history", "past.csv")
        assert replayed(FIRST) == one
        stack.compose("stop", *(f"{name}-1" for name in WORKERS))
        assert replayed(SECOND) == one


def _without_ids(text):
    """An id is made from its site's."""
    return [{**alert, "id": ""} for alert in openings(text)]
