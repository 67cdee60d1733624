import pytest

from hallwatch.training import train
from services.notifier.drill import run_drill
from services.sites.changes import enrol
from services.store import alerts, sites
from tests.mesh import running_mesh, status, until
from tests.services.notifier.rig import floorplan
from tests.services.notifier.servers import Phone


def test_a_drill_reports_every_leg_and_can_be_acknowledged_from_the_phone(tmp_path, hallwatch, web, ntfy, monkeypatch):
    monkeypatch.setattr("services.notifier.delivery_pool.RETRY_SECONDS", (0.01,))  # This mesh is on the real clock.
    monkeypatch.setattr("services.notifier.acknowledgements.POLL_SECONDS", 0.1)
    phone = Phone(ntfy, "flat")
    web.script["/flaky"], web.script["/gone"] = [500], [404] * 100_000
    good = [
        {"name": "Phone", "url": phone.url, "categories": "care"},
        {"name": "Flaky", "webhook": web.url("/flaky")},
        {"name": "Neighbour", "webhook": web.url("/second"), "after_minutes": 10},
    ]
    bad = [{"name": "Gone", "webhook": web.url("/gone")}, {"name": "Typo", "url": "tgram://x", "after_minutes": 5}]
    with running_mesh(tmp_path) as mesh:
        notify = {"contacts": good, "heartbeat": web.url("/beat")}
        rules = [{"name": "Lamp", "command": "lamp", "kinds": "drill"}]
        enrol(mesh.store, floorplan(notify=notify, responses=rules), train([], floorplan()))
        status(mesh, "home")
        run = hallwatch("drill", "--data", tmp_path)
        assert (run.returncode, run.stderr) == (0, "")
        assert [line.partition(":")[0] for line in run.stdout.splitlines()[:2]] == ["ok      journal", "ok      alert"]
        assert run.stdout.splitlines()[2:] == [
            "ok      Phone: delivered",
            "ok      Flaky: delivered at attempt 2",
            "waiting Neighbour: is told after 10 min, unless the test alert is acknowledged",
            "ok      Lamp: delivered",
        ]
        [message] = phone.messages()
        assert message["title"] == "Mum's flat: Test alert"
        phone.press(message)
        until(lambda: "acknowledged" in web.events("/flaky"))
        with mesh.store.reading() as connection:
            assert alerts.latest(connection, "home", 1)[0].evidence["by"] == "Phone"
        assert not web.at("/second")
        until(lambda: web.at("/beat"), "the heartbeat")

        with mesh.store.writing() as connection:  # As an earlier release, which checked less, may have stored it.
            sites.change(connection, "home", floorplan=floorplan(notify=[good[2], *bad]))
            site = sites.get(connection, "home")
        legs = {leg.name: leg for leg in run_drill(mesh.store, site, 60, everyone=True)}
        assert legs["Neighbour"].outcome == "ok"
        assert legs["Gone"] == ("FAILED", "Gone", "the server answered 404")
        assert legs["Typo"].detail.startswith("Apprise cannot use this tgram://")


@pytest.mark.parametrize("missing", ["monitor", "notifier"])
def test_a_drill_names_the_service_that_is_not_running(workbench, missing):
    site = enrol(workbench.store, floorplan(), train([], floorplan()))
    workbench.services.pop(missing, None)
    workbench.clock.while_sleeping = workbench.turn
    *passed, failed = run_drill(workbench.store, site, 10, everyone=False)
    assert {leg.outcome for leg in passed} == {"ok"}
    assert failed[:2] == ("FAILED", "alert" if missing == "monitor" else "notifier")


def test_a_drill_with_no_mesh_fails_and_does_not_ring_later(rig, hallwatch):
    rig.add()
    run = hallwatch("drill", "--wait", 0, env={"HALLWATCH_DATABASE": rig.store.url})
    assert run.returncode == 1
    assert run.stdout.startswith("FAILED  journal: ingest did not take the drill")
    assert not rig.controls()
