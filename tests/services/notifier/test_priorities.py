"""Priorities and redirects, through Apprise's real plugins. Each is pointed at a server on loopback."""

import json
import re
from urllib.parse import parse_qsl

import pytest
from apprise.manager_plugins import NotificationManager

from hallwatch.messages.alert import SEVERITIES
from services.notifier import push
from services.notifier.delivery_pool import UndeliveredError
from services.notifier.notice import Notice
from services.notifier.push import BY_SERVICE

GO_BY_THE_MESSAGE_TYPE = {"Vikunja", "YouLMK", "Pager Duty", "OpsiMate"}
PUSHOVER, TELEGRAM = f"pover://{'u' * 30}@{'a' * 30}", "tgram://123456789:abcdefg_hijklmnop/100"


@pytest.fixture
def web(web, monkeypatch):
    monkeypatch.setattr("apprise.plugins.pushover.NotifyPushover.notify_url", web.url("/pushover"))
    monkeypatch.setattr("apprise.plugins.telegram.NotifyTelegram.notify_url", web.url("/telegram"))
    web.page = lambda _: b'{"ok": true, "status": 1, "code": 200}'
    return web


def send(url, urgency="critical"):
    push.send(url, Notice(key="k", event="opened", site="home", title="T", text="x", urgency=urgency))


def fields(request):
    return json.loads(request.body) if request.body.startswith(b"{") else dict(parse_qsl(request.body.decode()))


@pytest.mark.parametrize(
    ("url", "field", "expected"),
    [
        ("gotify://HOST/token", "priority", [3, 5, 5, 8, 10]),
        ("gotify://HOST/token?priority=high", "priority", [3, 8, 8, 8, 8]),
        (PUSHOVER, "priority", ["-1", "0", "0", "1", "2"]),
        (TELEGRAM, "disable_notification", [True, False, False, False, False]),
        ("bark://HOST/key", "level", ["passive", "active", "active", "timeSensitive", "critical"]),
    ],
)
def test_priority_follows_urgency(web, url, field, expected):
    for urgency in SEVERITIES:
        send(url.replace("HOST", web.host), urgency)
    assert [fields(request)[field] for request in web.requests] == expected


def test_every_service_with_a_priority_has_a_scale_of_values_that_it_takes():
    plugins = {str(plugin.service_name): plugin.template_args for plugin in NotificationManager().plugins()}
    ranked = re.compile("priority|level|urgency|urgent|critical|silent|severity")
    assert {name for name, arguments in plugins.items() if any(map(ranked.fullmatch, arguments))} == {
        *BY_SERVICE,
        *GO_BY_THE_MESSAGE_TYPE,
    }
    for service, (parameter, values) in BY_SERVICE.items():
        argument = plugins[service][parameter]
        choices = argument.get("values") or (("yes", "no") if argument["type"] == "bool" else range(argument["max"]))
        allowed = set(map(str, choices.values() if isinstance(choices, dict) else choices))
        assert set(values.values()) <= allowed, service
        assert values["info"] != values["high"], service


@pytest.mark.parametrize("status", [301, 302, 307])
@pytest.mark.parametrize("url", ["ntfy://HOST/flat", "ntfy://HOST/flat?redirect=yes", "gotify://HOST/token", PUSHOVER])
def test_a_redirect_is_no_delivery(web, url, status):
    web.page = lambda _: b""
    for path in ("/", "/message", "/pushover"):
        web.script[path] = [status]
    with pytest.raises(UndeliveredError, match=f"{status}, a redirect"):
        send(url.replace("HOST", web.host))
    assert web.at("/moved") == []
