"""The mesh against `detect`, on a real flat's log."""

import json
import subprocess

import httpx
import pytest

import hallwatch
from hallwatch.messages.activity_verdict import present
from services.bus import topics
from services.sites.changes import enrol
from tests.mesh import replay, running_mesh, until

pytestmark = pytest.mark.realdata


def test_a_process_per_sensor_gives_exactly_the_alerts_and_verdicts_of_detect(real_data, tmp_path):
    log = hallwatch.read_log(real_data / "casas-flat")
    past = [event for event in log.events if event.time < log.events[0].time + 21 * 86_400]
    rest = log.events[len(past) :]
    model = hallwatch.train(past, contacts=log.contacts, alerts_per_week=3)
    alerts = [alert.model_dump(mode="json") for alert in hallwatch.detect(rest, model)]
    verdicts = [present(verdict, "home").model_dump(mode="json") for verdict in hallwatch.verdicts(rest, model)]
    assert alerts
    assert verdicts

    with running_mesh(tmp_path, agents="processes") as mesh, (tmp_path / "heard").open("w") as output:
        site, login = enrol(mesh.store, None, model, live=False), mesh.address("operator")
        where = "-h", login.host, "-p", str(login.port), "-u", login.username, "-P", login.password
        what = "-t", topics.alerts("home", topics.Level("#")), "-t", topics.verdicts("home"), "-q", "1"
        subscriber = subprocess.Popen(["mosquitto_sub", *where, *what], stdout=output)

        def heard(key):
            lines = (tmp_path / "heard").read_text().split("\n")[:-1]
            return [item for item in map(json.loads, lines) if key in item and not item.get("revision")]

        try:
            replay(mesh, site, rest)
            until(lambda: len(heard("reason")) >= len(alerts) and len(heard("abnormal")) >= len(verdicts))
        finally:
            subscriber.kill()
        assert len(mesh.agent_processes.processes) == 30
        assert heard("reason") == alerts
        assert heard("abnormal") == verdicts

        with httpx.Client(base_url=mesh.gateway.url, headers={"Authorization": f"Bearer {mesh.token}"}) as client:
            served = client.get("/api/sites/home/alerts", params={"limit": 200}).text
            assert all(alert["id"] in served for alert in alerts)
            assert verdicts[-1]["started"] in client.get("/api/sites/home/verdicts").text
