import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

for name in ("HALLWATCH_DATA", "HALLWATCH_DATABASE", "HALLWATCH_BROKER"):  # Never touch a real deployment.
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("HALLWATCH_TEST_DATA", ""))
    if not (folder / "casas-flat").is_dir():
        pytest.fail("These tests need real homes' logs: run `make test-data DATA=folder` (see docs/evidence/data.md).")
    return folder


@pytest.fixture(scope="session")
def hallwatch():
    """Runs the command as a user would, and returns the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "services.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=280, check=False, **options)

    return run


@pytest.fixture(scope="session")
def home():
    from tests.mesh import simulated_home

    return simulated_home()


@pytest.fixture
def workbench(tmp_path):
    """The services turned by hand, on a clock that the test moves."""
    from tests.workbench import Workbench

    bench = Workbench(tmp_path)
    yield bench
    bench.close()


@pytest.fixture(autouse=True)
def logging_stays_on():
    """`doctor` switches logging off for its process, which here is every later test's too."""
    yield
    logging.disable(logging.NOTSET)
