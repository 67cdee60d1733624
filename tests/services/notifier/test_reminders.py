"""An alert that is opened again, or becomes graver, rings and escalates afresh."""

from services.store import outbox
from tests.services.notifier.servers import Phone


def chain(web):
    waits = {"a": 0, "b": 10, "c": 20}
    return [{"name": name, "webhook": web.url(f"/{name}"), "after_minutes": wait} for name, wait in waits.items()]


def waiting(rig):
    return {row.target: round((row.due - row.created) / 60) for row in rig.rows() if row.state == "pending"}


def hasten(rig, target):
    [row] = [row for row in rig.rows() if (row.target, row.state) == (target, "pending")]
    with rig.store.writing() as connection:
        outbox.change(connection, row.number, due=rig.clock.wall() - 1)
    rig.settle()


def step(rig, alert, **changes):
    revised = rig.revise(alert, **changes)
    rig.settle()
    return revised


def test_each_reminder_rings_and_starts_the_chain_again(rig, web):
    rig.add(notify=chain(web))
    alert = rig.open()
    rig.settle()
    for count in (1, 2):
        alert = step(rig, alert, status="acknowledged")
        assert waiting(rig) == {}
        alert = step(rig, alert, status="open", evidence={"reminder": count})
        assert waiting(rig) == {"b": 10, "c": 20}
    assert web.events("/a") == ["opened", "acknowledged", "reminder", "acknowledged", "reminder"]
    told = web.got("/a")[-1]
    assert (told["title"], told["urgency"]) == ("Mum's flat: Nothing has changed: overstay (high)", "high")
    hasten(rig, "b")
    assert web.events("/b") == ["escalated"]


def test_a_later_contact_who_acknowledged_is_reminded_at_once(rig, web):
    rig.add(notify=chain(web))
    alert = rig.open()
    rig.settle()
    hasten(rig, "b")
    hasten(rig, "c")
    alert = step(rig, alert, status="acknowledged", evidence={"by": "b"})
    step(rig, alert, status="open", evidence={"reminder": 1})
    assert (web.events("/b")[-1], waiting(rig)) == ("reminder", {"c": 20})


def test_an_open_alert_that_becomes_graver_rings_those_told_and_escalates_to_those_who_now_want_it(rig, web):
    first, second, third = chain(web)
    rig.add(notify=[first, second, third | {"severity": "critical"}])
    alert = rig.open(severity="medium")
    rig.settle()
    hasten(rig, "b")
    step(rig, alert, severity="critical")
    assert [(web.got(path)[-1]["event"], web.got(path)[-1]["urgency"]) for path in ("/a", "/b")] == [
        ("graver", "critical")
    ] * 2
    assert waiting(rig) == {"c": 20}


def test_a_button_pressed_before_the_reminder_does_not_answer_it(rig, ntfy):
    phone = Phone(ntfy, "flat")
    rig.add(notify=[{"name": "Carer", "url": phone.url}])
    alert = rig.open()
    rig.settle()
    alert = step(rig, alert, status="acknowledged")
    phone.press(phone.messages()[0])
    step(rig, alert, status="open", evidence={"reminder": 1})
    phone.press(phone.messages()[-1])
    rig.until(lambda: rig.rows()[-1].state == "answered")
    assert [row.state for row in rig.rows()] == ["sent", "sent", "answered"]
