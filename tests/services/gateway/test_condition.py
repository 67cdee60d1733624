"""The first line of the page, and the order of the triage list."""

import time
from datetime import timedelta

from services.bus import topics
from services.bus.local import LocalBroker
from services.bus.payloads import Health
from services.runtime.health import SILENT_SECONDS
from services.runtime.share import Share
from tests.mesh import until
from tests.services.gateway.rig import NOON, an_alert, running_gateway


def first_line(rig, site="home"):
    overview = rig.owner.get(f"/api/sites/{site}").json()
    return overview["level"], " ".join([overview["headline"], *overview["problems"]])


def is_blind(rig, cause):
    level, words = first_line(rig)
    return level == "blind" and cause in words


def test_all_is_well_only_while_ingest_and_the_monitor_keep_reporting(rig):
    assert first_line(rig) == ("well", "All is well")
    rig.let_pass(SILENT_SECONDS)
    rig.alive("monitor")
    assert is_blind(rig, "ingest")
    rig.report()
    assert first_line(rig)[0] == "well"
    rig.let_pass(SILENT_SECONDS)
    rig.tell(topics.status("home"), rig.listener.health.status["home"])
    assert is_blind(rig, "monitor")


def test_a_lost_broker_is_said_at_once_and_fails_the_health_check(rig):
    rig.listener.bus.ready = False
    until(lambda: rig.let_pass(1) or not rig.listener.health.broker_is_up)
    assert is_blind(rig, "broker")
    assert rig.client().get("/health").status_code == 503


def test_retained_reports_are_no_sign_of_life(store):
    broker = LocalBroker()
    with running_gateway(store, broker.connect) as rig:
        rig.add_site()
    with running_gateway(store, broker.connect) as rig:
        rig.tell(topics.health("miner"), "")
        assert is_blind(rig, "ingest")
        rig.tell(topics.status("home"), rig.listener.health.status["home"])
        assert is_blind(rig, "monitor")
        rig.alive("monitor")
        assert first_line(rig)[0] == "well"


def test_a_silent_worker_blinds_only_its_own_share(rig):
    def only_one_reports(share):
        rig.let_pass(SILENT_SECONDS)
        health = Health(service=share.name("monitor"), time=time.time(), counts={}, workers=share.workers)
        rig.tell(topics.health(health.service), health)
        rig.tell(topics.status("home"), rig.listener.health.status["home"])
        return first_line(rig)[0]

    ours = Share.of("home", 2)
    shares = Share(3 - ours.number, 2), ours, Share()
    assert [only_one_reports(share) for share in shares] == ["blind", "well", "well"]


def test_a_monitor_that_is_alive_but_stuck_on_the_site_is_not_watching(rig):
    rig.tell(topics.health("monitor"), Health(service="monitor", time=time.time(), counts={}, stuck=["home"]))
    assert is_blind(rig, "stuck")
    assert 'hallwatch_site_watched{site="home"} 0' in rig.owner.get("/metrics").text
    rig.alive("monitor")
    assert first_line(rig)[0] == "well"


def test_reports_about_an_earlier_site_of_the_same_name_count_for_nothing(rig):
    rig.report(run="earlier")
    overview = rig.owner.get("/api/sites/home").json()
    assert (overview["level"], overview["situation"]) == ("blind", None)


def test_a_fault_a_mode_or_an_empty_journal_is_not_all_well(rig):
    rig.situate(faulty={"hall": "stuck"})
    assert first_line(rig) == ("attention", "The system needs a look Sensor hall is stuck.")
    rig.situate(mode="snooze", mode_until=NOON)
    assert first_line(rig) == ("paused", "Snoozed: no alerts for now")
    rig.situate(last_movement=None)
    assert first_line(rig) == ("paused", "No movement has been heard yet")
    rig.situate()
    rig.alive("notifier")
    rig.let_pass(SILENT_SECONDS)
    rig.report()
    assert first_line(rig) == ("attention", "The system needs a look The notifier is silent, so no phone will ring.")


def test_a_lost_bridge_is_not_watching_unless_other_sensors_are_heard(rig):
    rig.record(an_alert(category="system", kind="bridge_down", status="acknowledged"))
    assert first_line(rig) == ("attention", "The system needs a look")
    rig.report(cut_off=True)
    assert is_blind(rig, "connection")
    assert 'hallwatch_site_watched{site="home"} 0' in rig.owner.get("/metrics").text


def test_a_monitor_that_has_not_caught_up_has_not_earned_all_is_well(rig):
    rig.tell(topics.health("monitor"), Health(service="monitor", time=time.time(), counts={}, behind=["home"]))
    assert is_blind(rig, "not caught up")


def test_an_open_alert_comes_first_and_blindness_is_still_told(rig):
    rig.record(an_alert(id="fault", category="system", severity="critical"), an_alert(severity="medium"))
    rig.let_pass(SILENT_SECONDS)
    overview = rig.owner.get("/api/sites/home").json()
    assert (overview["level"], overview["alert"]["id"], overview["unresolved"]) == ("alarm", "a1", 2)
    assert "ingest" in overview["problems"][0]


def test_a_malformed_message_is_counted_and_the_listener_carries_on(rig):
    rig.tell(topics.status("home"), "not json")
    until(
        lambda: 'hallwatch_service_events_total{event="refused",service="gateway"} 1' in rig.owner.get("/metrics").text
    )
    assert first_line(rig)[0] == "well"


def test_the_list_is_worst_first_and_can_be_searched_and_paged(rig):
    for site in ("seen-to", "grave", "later", "earlier", "unwatched"):
        rig.add_site(site, name=site.upper())
    rig.add_site("a-replay", live=False)
    rig.record(
        an_alert("seen-to", status="acknowledged", severity="critical"),
        an_alert("grave", severity="critical"),
        an_alert("later", time=NOON + timedelta(hours=1)),
        an_alert("earlier"),
        an_alert("a-replay", severity="critical"),
        an_alert("home", status="resolved"),
    )
    rig.tell(topics.status("unwatched"), "")

    def listed(**query):
        return [site["id"] for site in rig.owner.get("/api/sites", params=query).json()["items"]]

    assert listed() == ["grave", "earlier", "later", "unwatched", "seen-to", "home", "a-replay"]
    assert listed(offset=2, limit=2) == ["later", "unwatched"]
    assert listed(search="Ter") == ["later"]
    page = rig.owner.get("/api/sites", params={"limit": 1}).json()
    assert (page["total"], page["levels"]["alarm"], page["items"][0]["alert"]["site"]) == (7, 4, "grave")
