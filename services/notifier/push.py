"""Messages for people, through Apprise. It is slow to import, so only a site that uses it pays for that.

A service's top priority may repeat, sound through a muted phone or cost more, so of two loud ones it is kept
for `critical`. Vikunja, YouLMK, PagerDuty and OpsiMate are not listed: they go by the type of the message.
"""

import re
import threading
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urlencode

from hallwatch.errors import InputError
from hallwatch.messages.alert import SEVERITIES, Severity
from services.notifier import delivery_pool
from services.notifier.delivery_pool import UndeliveredError
from services.notifier.notice import Notice

if TYPE_CHECKING:
    from apprise import NotifyBase


MESSAGE_TYPES = dict(zip(SEVERITIES, ("info", "info", "warning", "failure", "failure"), strict=True))

SCALES = (
    # The URL's parameter; its values for info, low, medium, high and critical; the services, as Apprise names them.
    ("priority", "low default high max max", "ntfy"),
    ("priority", "moderate normal normal high emergency", "Pushover, Gotify, Prowl, Join, Growl"),
    ("priority", "low normal normal high emergency", "Lauther"),
    ("priority", "low moderate normal high emergency", "Opsgenie, Jira"),
    ("priority", "-1 0 0 1 2", "Nowlark, Pushsafer"),
    ("priority", "1 3 3 4 5", "Simplepush"),
    ("priority", "2 4 4 7 9", "AMQP"),
    ("priority", "P5 P4 P3 P2 P1", "Squadcast, Amonit"),
    ("priority", "low normal normal high high", "anypush, Beepo"),
    ("priority", "normal normal high high max", "Firebase Cloud Messaging"),
    ("priority", "low low medium high high", "FireHydrant"),
    ("priority", "low low low high high", "ilert"),
    ("priority", "normal normal normal high high", "Gorush, Exotel"),
    ("priority", "0 0 0 1 1", "SMS Eagle"),
    ("priority", "normal normal normal urgent urgent", "GatewayAPI"),
    ("priority", "normal normal normal emergency emergency", "Dapnet, WirePusher"),
    ("priority", "silent normal normal urgent urgent", "Pinglet"),
    ("priority", "info info warning critical critical", "LaMetric"),
    ("level", "passive active active timeSensitive critical", "Bark, Opush"),
    ("level", "passive active active time-sensitive critical", "PushWard"),
    ("urgency", "silent low medium high critical", "PagerTree"),
    ("urgency", "standard standard standard time_sensitive time_sensitive", "Trigv"),
    ("urgency", "low normal normal high high", "DBus Notification, GLib Notification, Gnome Notification"),
    ("urgent", "no no no yes yes", "Notify!, hook2push"),
    ("critical", "no no no yes yes", "Signalgrid"),
    ("silent", "yes no no no no", "Telegram, Nextcloud Talk, MAX"),
)
BY_SERVICE = {
    service: (parameter, dict(zip(SEVERITIES, values.split(), strict=True)))
    for parameter, values, services in SCALES
    for service in services.split(", ")
}


def priority(service: str, url: str, urgency: Severity) -> dict[str, str]:
    """What to add to the URL. A level that the URL sets itself is kept for alerts, but not for quiet news."""
    if service not in BY_SERVICE:
        return {}
    parameter, values = BY_SERVICE[service]
    chosen = re.search(rf"[?&]({parameter}|priority)=", url, re.IGNORECASE)
    return {} if chosen and urgency != "info" else {parameter: values[urgency]}


REPLY_SUFFIX = "-ack"
MAX_TOPIC = 64
"""ntfy's limit, in characters."""

_loading = threading.Lock()


class Ntfy(NamedTuple):
    """An ntfy server, and how we log in to it."""

    base: str
    login: tuple[str, str] | None
    token: str | None
    verify: bool


def load(url: str) -> "NotifyBase":
    """Apprise's plugin for a URL. It sends nothing."""
    delivery_pool.keep_urls_out_of_logs()
    with _loading:
        from apprise import Apprise, AppriseAsset

        asset = AppriseAsset(app_id="Hallwatch", app_desc="Hallwatch", app_url="", image_url_mask="", image_url_logo="")
        plugin = Apprise.instantiate(url, asset)
    if plugin is not None and (plugin.service_name != "ntfy" or getattr(plugin, "topics", None)):
        plugin.redirects = False  # The redirect of a POST is followed with a GET, whose answer would pass for success.
        return plugin
    scheme = url.partition("://")[0].lower()
    if scheme in ("http", "https"):
        raise InputError("Apprise does not know this web address; for a JSON POST write `webhook:` in place of `url:`")
    raise InputError(f"Apprise cannot use this {scheme}:// URL: the service is unknown, or a part is missing or wrong")


def reply_topic(plugin: "NotifyBase") -> tuple[Ntfy, str] | None:
    """Where an ntfy contact's button posts. Other services have no button."""
    from apprise.plugins.ntfy import NotifyNtfy

    if not isinstance(plugin, NotifyNtfy):
        return None
    base = plugin.cloud_notify_url
    if plugin.mode == "private":
        base = f"{'https' if plugin.secure else 'http'}://{plugin.host}{f':{plugin.port}' if plugin.port else ''}"
    login = plugin.request_auth if plugin.auth == "basic" and plugin.user else None
    server = Ntfy(base, login and (login[0], login[1] or ""), plugin.token, bool(plugin.verify_certificate))
    return server, min(plugin.topics)[: MAX_TOPIC - len(REPLY_SUFFIX)] + REPLY_SUFFIX


def send(url: str, notice: Notice) -> None:
    """The text is declared plain, so Apprise escapes it for a service that takes HTML or Markdown."""
    plugin = load(url)
    options = priority(str(plugin.service_name), url, notice.urgency)
    text = notice.text
    if (reply := reply_topic(plugin)) and notice.alert and notice.alert.status == "open":
        options["actions"] = f"http, Acknowledge, {reply[0].base}/{reply[1]}, body={notice.key}, clear=true"
        if notice.phone:
            options["actions"] += "; view, Ring, tel:" + re.sub(r"\(0\)|[^+0-9]", "", notice.phone)
    if notice.link and reply:
        options["click"] = notice.link
    elif notice.link:
        text += f"\n{notice.link}"
    if options:
        if url.lower().startswith(("http:", "https:")):  # A service's own web address may take no options.
            url = plugin.url()  # type: ignore[no-untyped-call]
        plugin = load(f"{url}{'&' if '?' in url else '?'}{urlencode(options, quote_via=quote)}")
    from apprise import Apprise

    kind, limit = MESSAGE_TYPES[notice.urgency], 3 * delivery_pool.TIMEOUT_SECONDS
    with Apprise(plugin).notify(text, notice.title, kind, body_format="text", timeout=limit) as result:
        if not result:
            raise UndeliveredError(_cause(" ".join(entry.message for entry in result.logs())))


def _cause(logged: str) -> str:
    """Apprise's own words can hold a topic or a token, so only their gist is passed on."""
    if code := re.search(r"error=(\d{3})", logged):
        return delivery_pool.refusal(int(code[1]))
    return "cannot connect" if "connection error" in logged.lower() else "the service did not take it"
