import tempfile

import psutil
import pytest

from services.gateway.routes.uploads import MAX_UPLOAD_BYTES
from tests.mesh import until

UPLOAD = "/api/sites/home/upload"
SHORT_LOG = b"timestamp,sensor,state\n2025-01-06T08:00:00,hall,ON\n2025-01-06T08:01:00,kitchen,ON\n"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_a_log_too_short_to_backtest_says_so_and_can_still_be_replayed_with_the_sites_model(rig, scratch):
    accepted = rig.owner.put(UPLOAD, content=SHORT_LOG, params={"name": "../../my log.csv"})
    assert (accepted.status_code, accepted.json()["name"]) == (202, "_.._my_log.csv")
    findings = until(lambda: rig.owner.get(UPLOAD).json()["findings"])
    assert (findings["events"], findings["backtest"], "too short" in findings["problem"]) == (2, None, True)
    assert rig.owner.post(f"{UPLOAD}/replay", json={}).status_code == 409
    assert rig.owner.post(f"{UPLOAD}/replay", json={"model": "site"}).json()["replay"]["site"] == "home-replay"
    assert rig.owner.get("/api/sites/home-replay").json()["live"] is False

    assert rig.owner.delete(UPLOAD).status_code == 204
    assert rig.owner.get("/api/sites/home-replay").status_code == 404
    assert list(scratch.iterdir()) == []


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(rig, scratch):
    in_chunks = (bytes(2**20) for _ in range(MAX_UPLOAD_BYTES // 2**20 + 1))
    assert rig.owner.put(UPLOAD, content=in_chunks).status_code == 413
    assert (rig.owner.get(UPLOAD).json(), list(scratch.iterdir())) == (None, [])


def test_stopping_the_gateway_ends_a_backtest_and_deletes_the_upload(rig, scratch):
    rig.owner.put(UPLOAD, content=SHORT_LOG)
    (process,) = until(lambda: [child for child in psutil.Process().children() if "spawn_main" in str(child.cmdline())])
    job = until(lambda: rig.gateway.deployment.uploads._held["home"].job)
    rig.stop.set()
    rig.thread.join()
    until(lambda: not process.is_running())
    assert (job.cancelled(), list(scratch.iterdir())) == (True, [])
