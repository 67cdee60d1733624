from datetime import timedelta

from hallwatch.messages.aadp import Order, Stay, Step, Verdict
from hallwatch.messages.activity_verdict import present
from hallwatch.messages.controls import Feedback
from services.bus import topics
from services.bus.payloads import Steps
from services.gateway import streams
from services.gateway.routes import live
from services.store import journal, observations
from tests.mesh import until
from tests.services.gateway.rig import NOON, an_alert, streaming


def a_verdict(seq, abnormal):
    route = (Stay("hall", 3.0, (1, 0, 0)),)
    return present(Verdict(seq, 100.0, "hall", 90.0, seq, 0.5, abnormal, True, False, route, route), "home")


def every_page(client, path, **query):
    items, before = [], {}
    while True:
        page = client.get(path, params={**query, **before}).raise_for_status().json()
        items += page["items"]
        if page["next"] is None:
            return items
        before = {"before": page["next"]}


def is_heard(rig, steps):
    rig.alive("monitor")
    before = rig.listener.counts["messages"]
    rig.tell(topics.steps("home"), steps, retain=False)
    return rig.listener.counts["messages"] == before + 2  # The steps, and the mark that follows them.


def test_paging_gives_each_alert_once_though_several_share_an_instant(rig):
    times = [NOON + timedelta(seconds=number // 3 / 7) for number in range(20)]
    rig.record(*(an_alert(id=f"a{number:02}", time=time) for number, time in enumerate(times)))
    for limit in (1, 2, 10, 20, 21):
        found = every_page(rig.owner, "/api/sites/home/alerts", limit=limit)
        assert [alert["id"] for alert in found] == [f"a{number:02}" for number in reversed(range(20))]


def test_alerts_are_filtered_by_each_field_and_by_time(rig):
    rig.record(
        an_alert(id="a"),
        an_alert(id="b", category="system", kind="battery_low", severity="low", time=NOON + timedelta(days=1)),
        an_alert(id="c", status="resolved", time=NOON + timedelta(days=2)),
    )

    def ids(**query):
        return "".join(alert["id"] for alert in every_page(rig.owner, "/api/sites/home/alerts", **query))

    assert (ids(status="open"), ids(status=["resolved", "open"]), ids(category="system")) == ("ba", "cba", "b")
    assert (ids(kind="overstay", status="open"), ids(severity="low")) == ("a", "b")
    assert ids(since="2025-01-07T13:00:00+01:00", until="2025-01-08T12:00:00Z") == "b"
    for mistake in ({"status": "shut"}, {"since": "2025-01-07T13:00"}, {"before": "x"}, {"limit": 501}):
        refused = rig.owner.get("/api/sites/home/alerts", params=mistake)
        assert (refused.status_code, next(iter(mistake)) in refused.json()["detail"]) == (422, True)


def test_feedback_waits_in_the_store_under_the_accounts_name_and_is_audited(rig):
    rig.record(an_alert())
    carer = rig.account("carer")
    assert carer.post("/api/sites/home/alerts/a2/feedback", json={"action": "normal"}).status_code == 404
    assert carer.post("/api/sites/home/alerts/a1/feedback", json={"action": "normal"}).status_code == 202
    assert rig.controls() == [("home", Feedback(alert="a1", action="normal", by="carer"))]
    (entry,) = rig.owner.get("/api/audit", params={"site": "home"}).json()["items"]
    assert (entry["account"], entry["action"], entry["detail"]) == ("carer", "normal", "overstay a1")


def test_verdicts_are_paged_and_filtered(rig):
    rows = [("home", n, 100.0, n % 2 == 0, a_verdict(n, n % 2 == 0).model_dump_json()) for n in range(1, 8)]
    with rig.store.writing() as connection:
        observations.add_verdicts(connection, rows)
    found = every_page(rig.owner, "/api/sites/home/verdicts", limit=2, abnormal=True)
    assert [verdict["step"] for verdict in found] == [6, 4, 2]


def test_a_stream_brings_its_own_sites_news_and_each_step_once(rig):
    rig.add_site("other")
    order = Order(7, "v", "hall", 90.0, 100.0, "kitchen", 0, 7, 90.0, False, False, False)
    steps = Steps(run="r", steps=(Step(6, 95.0), Step(7, 100.0, "kitchen", "ON", order=order)), head=7, clock=100.0)
    with streaming(rig.owner, "/api/sites/home/stream") as events:
        until(lambda: is_heard(rig, steps))
        rig.bus.publish(topics.steps("home"), steps)
        rig.record(an_alert("other"), an_alert())
        rig.bus.publish(topics.verdicts("home"), a_verdict(7, True))
        rig.situate(room="kitchen")
        (_, movement), (_, alert), *_ = news = [next(events) for _ in range(4)]
    assert [name for name, _ in news] == ["movement", "alert", "verdict", "situation"]
    assert (movement["came_from"], movement["sensor"], movement["new_route"]) == ("hall", "kitchen", True)
    assert alert["site"] == "home"
    until(lambda: not is_heard(rig, steps), "the gateway to stop listening to a site that nobody watches")


def test_the_last_hand_over_is_still_served_after_a_long_stay(rig):
    order = Order(1, "v", "hall", 0.0, 1.0, "kitchen", 0, 1, 0.0, False, False, False)
    steps = [Step(seq, seq, "kitchen", "ON", order=order if seq == 1 else None) for seq in range(1, 201)]
    with rig.store.writing() as connection:
        journal.append(connection, journal.rows("home", steps, {}))
    first, *rest = rig.owner.get("/api/sites/home/movements").json()
    assert (first["came_from"], [movement["seq"] for movement in rest]) == ("hall", list(range(176, 201)))


def test_the_stream_of_all_alerts_keeps_to_the_account_and_ends_with_it(rig, monkeypatch):
    monkeypatch.setattr(live, "RECHECK_SECONDS", 0.05)
    rig.add_site("other")
    with streaming(rig.account("carer"), "/api/stream") as events:
        rig.record(an_alert("other"), an_alert())
        assert next(events)[1]["site"] == "home"
        rig.owner.delete("/api/accounts/carer")
        assert list(events) == []


def test_one_account_cannot_hold_streams_without_limit(rig, monkeypatch):
    monkeypatch.setattr(streams, "MAX_PER_ACCOUNT", 1)
    with streaming(rig.owner, "/api/stream"):
        assert rig.owner.get("/api/stream").status_code == 429


def test_a_reader_who_falls_behind_is_cut_off(rig, monkeypatch):
    monkeypatch.setattr(streams, "MAX_WAITING", 0)
    with streaming(rig.owner, "/api/stream") as events:
        rig.record(an_alert())
        assert list(events) == []
