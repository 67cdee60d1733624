import pytest

from hallwatch.errors import InputError
from hallwatch.messages.controls import Feedback
from services.notifier import push
from services.notifier.notice import Notice
from tests.services.notifier.servers import Phone


def test_the_button_on_a_notification_acknowledges_and_stops_the_escalation(rig, web, ntfy):
    phone = Phone(ntfy, "flat")
    rig.add(notify=[{"name": "Carer", "url": phone.url}, {"webhook": web.url("/b"), "after_minutes": 10}])
    alert = rig.open(reason="In the *bathroom*, é; <b>52</b> min.")
    [message] = rig.until(phone.messages)
    assert (message["title"], message["priority"]) == ("Mum's flat: Overstay (high)", 5)
    assert message["message"].startswith(alert.reason)
    assert (message["actions"][0]["action"], message["actions"][0]["label"]) == ("http", "Acknowledge")
    rig.settle()
    rig.restart()
    phone.press(message)
    phone.press(message)
    assert rig.until(rig.controls) == [Feedback(alert="a1", action="acknowledge", by="Carer")]
    assert [row.state for row in rig.rows()] == ["answered", "dropped"]
    rig.revise(alert, status="acknowledged")
    rig.settle()
    assert phone.messages()[1]["priority"] == 2
    assert "actions" not in phone.messages()[1]


def test_a_guess_or_a_key_on_another_topic_acknowledges_nothing(rig, ntfy):
    ours, theirs = Phone(ntfy, "ours"), Phone(ntfy, "theirs")
    rig.add(notify=ours.url)
    rig.add("next-door", notify=theirs.url)
    rig.open()
    rig.open(site="next-door", id="a2")
    rig.settle()
    [mine], [other] = ours.messages(), theirs.messages()
    for guess in ("a1", "0" * 32, other["actions"][0]["body"]):
        ours.press(mine, body=guess)
    theirs.press(other)
    rig.until(rig.controls)
    assert [row.state for row in rig.rows()] == ["sent"]
    assert [control.alert for control in rig.controls()] == ["a2"]


def test_a_button_never_carries_the_login(web):
    notice = Notice(key="k", event="opened", site="home", title="T", text="x", urgency="high")
    alert = {"id": "a", "site": "s", "category": "care", "kind": "k", "severity": "high", "time": 0, "reason": ""}
    push.send(f"ntfy://me:hunter2@{web.host}/flat?priority=high", Notice(**dict(notice) | {"alert": alert}))
    headers = web.requests[0].headers
    assert headers["X-Actions"] == f"http, Acknowledge, http://{web.host}/flat-ack, body=k, clear=true"
    assert headers["X-Priority"] == "high"


@pytest.mark.parametrize(("form", "escaped"), [("html", "&lt;b&gt;"), ("markdown", r"\[here\]")])
def test_an_alert_stays_text_at_a_service_that_takes_markup(web, form, escaped):
    notice = Notice(key="k", event="opened", site="home", title="T", text="<b>hall</b> [here](x)")
    push.send(f"json://{web.host}/a?format={form}", notice)
    assert escaped in web.got("/a")[0]["message"]


@pytest.mark.parametrize(
    ("url", "server", "topic"),
    [
        ("ntfy://flat", "https://ntfy.sh", "flat-ack"),
        ("https://ntfy.sh/flat", "https://ntfy.sh", "flat-ack"),
        ("ntfys://ntfy.sh/flat", "https://ntfy.sh", "flat-ack"),
        (f"ntfys://tk_abc@push.example:8443/{'x' * 64}", "https://push.example:8443", "x" * 60 + "-ack"),
    ],
)
def test_every_spelling_of_an_ntfy_url_has_its_reply_topic(url, server, topic):
    found = push.reply_topic(push.load(url))
    assert (found[0].base, found[1]) == (server, topic)


@pytest.mark.parametrize(
    ("url", "cause"),
    [("ntfz://secret", "ntfz://"), ("ntfy://ntfy.sh/", "ntfy://"), ("https://hooks.example/secret", "`webhook:`")],
)
def test_a_url_that_apprise_cannot_use_is_refused_without_being_repeated(url, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        push.load(url)
    assert "secret" not in str(refusal.value)
