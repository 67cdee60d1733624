from datetime import timedelta

from hallwatch.routines.health import Change
from hallwatch.routines.summary import DailySummary
from services.store import observations
from tests.services.notifier.rig import moment


def contacts(web):
    more = {"/first": {}, "/later": {"after_minutes": 10}, "/urgent": {"severity": "high"}, "/no": {"news": False}}
    more["/asked"] = {"after_minutes": 10, "news": True}
    return [{"webhook": web.url(path), **keys} for path, keys in more.items()]


def heard(web):
    return sorted((it.path, it.json["event"], it.json["urgency"], it.json["text"]) for it in web.requests)


def test_being_up_is_told_once_quietly_to_those_who_want_news(rig, web):
    rig.add(notify=contacts(web))
    rig.revise(rig.open(kind="up", category="system", severity="info", reason="Up at 07:40."), status="resolved")
    rig.settle()
    assert heard(web) == [(path, "news", "info", "Up at 07:40.") for path in ("/asked", "/first")]


def test_a_change_in_health_reaches_those_who_get_no_daily_summary(rig, web):
    rig.add(notify=contacts(web))
    change = Change(kind="restless", days=1, usually=10, recently=20, text="Restless.")
    with rig.store.writing() as connection:
        summary = DailySummary(day=moment().date() - timedelta(1), text="Restless.", changes=(change,))
        observations.add_summary(connection, "home", summary)
    rig.settle()
    assert heard(web) == [(path, "summary", "info", "Restless.") for path in ("/asked", "/first")]
