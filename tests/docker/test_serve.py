"""`hallwatch serve`, as plain processes."""

import json
import subprocess
import sys

import pytest

from tests.broker.hosting import hosted
from tests.mesh import until


def test_a_service_waits_for_its_login_proves_that_messages_flow_and_stops_cleanly(tmp_path):
    login, health = tmp_path / "url", tmp_path / "health"
    options = "--share=2/2", f"--broker-file={login}", f"--health-file={health}", f"--data={tmp_path}"
    command = [sys.executable, "-m", "services.cli", "serve", "monitor", *options]
    with hosted(tmp_path) as host, subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            assert "waiting for the broker" in json.loads(service.stderr.readline())["message"]
            assert not health.exists()
            (tmp_path / "draft").write_text(host.broker.service("monitor").url)
            (tmp_path / "draft").replace(login)
            until(health.exists, "the health file")
        finally:
            service.terminate()
        assert "monitor-2 has started" in [json.loads(line)["message"] for line in service.stderr]
        assert service.wait() == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["gateway", "--share", "1/2"], "takes no --share"), (["miner", "--share", "1/99"], "at most 32 workers")],
)
def test_a_share_that_cannot_work_is_refused(hallwatch, tmp_path, arguments, cause):
    done = hallwatch("serve", *arguments, "--data", tmp_path)
    assert (done.returncode, cause in done.stderr) == (2, True)
