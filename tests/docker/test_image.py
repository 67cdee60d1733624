"""The `hallwatch` image, whose libraries are cut down."""

import sys

import pytest

from tests.docker.engine import IMAGE, run

pytestmark = [pytest.mark.docker, pytest.mark.timeout(2400), pytest.mark.usefixtures("images")]

LOAD_EVERYTHING = """
import ast, importlib, pathlib

import apprise, services

root = pathlib.Path(services.__file__).parents[1]
for package in ("hallwatch", "services", "node_agent", "miner_service", "broker"):
    for file in (root / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                for name in node.names:
                    importlib.import_module(name.name)
            elif isinstance(node, ast.ImportFrom) and node.module not in ("pandas", "polars"):
                importlib.import_module(node.module)
importlib.import_module("psycopg")
print(sorted(str(each["service_name"]) for each in apprise.Apprise().details(show_disabled=True)["schemas"]))
"""


def test_it_is_at_most_350_mb():
    size = int(run("docker", "image", "inspect", "--format", "{{.Size}}", IMAGE).stdout)
    print(f"{size / 1e6:.1f} MB")
    assert size <= 350e6


def test_all_that_the_source_imports_loads_and_apprise_knows_every_service():
    """Many libraries are imported only when a feature is used, so starting the services would not show a gap."""
    inside = run("docker", "run", "--rm", "--network=none", "--entrypoint=python3", IMAGE, "-c", LOAD_EVERYTHING).stdout
    assert "ntfy" in inside
    assert inside == run(sys.executable, "-c", LOAD_EVERYTHING).stdout


def test_it_backtests_a_log_and_finds_its_routines(hallwatch):
    """That takes in NumPy, SciPy, scikit-learn, RapidFuzz and Jinja."""
    log = hallwatch("simulate", "--floorplan", "flat", "--days", 21).stdout
    script = "cd /tmp; cat >log.csv; $0 evaluate log.csv --report report.html; $0 routines log.csv"
    inside = run("docker", "run", "--rm", "-i", "--entrypoint=sh", IMAGE, "-ec", script, "hallwatch", input=log).stdout
    assert "Night in bed" in inside
