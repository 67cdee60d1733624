"""The distribution works away from the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.package

CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd):
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    return folder / "venv" / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_and_writes_a_compose_file(source, programs, tmp_path):
    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, CHECKOUT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    run(programs / "pip", "uninstall", "-qy", "hallwatch", cwd=tmp_path)
    run(programs / "pip", "install", "-q", "--no-compile", package, cwd=tmp_path)

    alerts = run(programs / "hallwatch", "demo", "--speed", "max", "--json", cwd=tmp_path).splitlines()
    assert "no_movement" in {json.loads(line)["kind"] for line in alerts}

    (tmp_path / "plan.yaml").write_text("sensors: [hall, kitchen]")
    printed = run(programs / "hallwatch", "compose", "plan.yaml", cwd=tmp_path)
    assert "kitchen" in printed + "".join(file.read_text() for file in tmp_path.rglob("*compose.yml"))
