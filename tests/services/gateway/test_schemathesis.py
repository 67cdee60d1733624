"""Generated requests, valid and not, against every route. Set HALLWATCH_TEST_EXAMPLES for a longer run."""

import os
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from services.store.database import Store
from tests.databases import postgres_server
from tests.mesh import simulated_home
from tests.services.gateway.rig import TOKEN, an_alert, running_gateway

# Most requests go to things that exist, or they would all end at a 404. Deletions get things of their own.
CONFIG = """
[parameters]
"path.site" = "home"
"path.alert" = "a1"
"path.sensor" = "hall"
"path.name" = "nurse"

[[operations]]
include-method = "DELETE"
parameters = { "path.site" = "spare", "path.name" = "spare" }
"""
CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


@contextmanager
def sqlite_file(folder):
    yield folder / "hallwatch.db"


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    "database", [sqlite_file, pytest.param(lambda _: postgres_server(), id="postgres", marks=pytest.mark.postgres)]
)
def test_no_request_gets_a_server_error_or_an_answer_outside_the_schema(database, tmp_path):
    with database(tmp_path) as where, closing(Store(where).migrate()) as store, running_gateway(store) as rig:
        rig.add_site(model=simulated_home().model)
        rig.add_site("spare")
        rig.record(an_alert())
        rig.account("nurse")
        rig.account("spare")
        (tmp_path / "schemathesis.toml").write_text(CONFIG)
        examples = os.environ.get("HALLWATCH_TEST_EXAMPLES")
        depth = ["--max-examples", examples] if examples else ["--max-examples", "5", "--phases", "examples,fuzzing"]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{rig.gateway.url}/openapi.json", *depth]
        command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS, "--seed", "1", "--no-color"]
        # A stream never ends, and a discovery would connect to whatever address was generated.
        command += ["--exclude-path-regex", "(stream|discovery)$", "--suppress-health-check", "all"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        print(run.stdout)
        assert run.returncode == 0, run.stderr
        assert rig.controls(), "no generated request got as far as changing anything"
