"""The add-on's folder, built and run as the Supervisor would, but with no network and so no Supervisor."""

import json
import secrets
import sys

import pytest
import yaml

from tests.docker.engine import run
from tests.docker.stack import eventually

pytestmark = [pytest.mark.docker, pytest.mark.timeout(1800)]


def test_it_builds_serves_its_page_backs_up_and_stops_cleanly(base, tmp_path):
    name, folder, data = f"hallwatch-test-addon-{secrets.token_hex(3)}", tmp_path / "addon", tmp_path / "data"
    run(sys.executable, "-m", "services.cli", "install", "addon", folder)
    config = yaml.safe_load((folder / "config.yaml").read_text())
    run("docker", "build", "--build-arg", f"BASE={base}", "--tag", name, folder, timeout=1500)
    data.mkdir()
    (data / "options.json").write_text(json.dumps({"password": "a long password"}))
    run("docker", "run", "--detach", "--init", "--network=none", "--name", name, "--volume", f"{data}:/data", name)
    try:
        fetch = f"import urllib.request as it; it.urlopen('http://127.0.0.1:{config['ingress_port']}/health')"
        eventually(lambda: not run("docker", "exec", name, "python3", "-c", fetch, check=False).returncode, "the page")
        assert run("docker", "exec", name, "hallwatch", "account", "list").stdout == "admin\tadmin\t*\n"
        run("docker", "exec", name, *config["backup_pre"].split())
        run("docker", "stop", name)
        assert run("docker", "wait", name).stdout.strip() == "0"
    finally:
        run("docker", "rm", "--force", name)
        run("docker", "rmi", "--no-prune", name)
