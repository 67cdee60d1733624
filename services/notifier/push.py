"""Messages for people, through Apprise. It is slow to import, so only a site that uses it pays for that."""

import re
import threading
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urlencode

from hallwatch.errors import InputError
from services.notifier import delivery_pool, priorities
from services.notifier.delivery_pool import UndeliveredError
from services.notifier.notice import Notice

if TYPE_CHECKING:
    from apprise import NotifyBase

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
    options = priorities.priority(str(plugin.service_name), url, notice.urgency)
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

    kind, limit = priorities.MESSAGE_TYPES[notice.urgency], 3 * delivery_pool.TIMEOUT_SECONDS
    with Apprise(plugin).notify(text, notice.title, kind, body_format="text", timeout=limit) as result:
        if not result:
            raise UndeliveredError(_cause(" ".join(entry.message for entry in result.logs())))


def _cause(logged: str) -> str:
    """Apprise's own words can hold a topic or a token, so only their gist is passed on."""
    if code := re.search(r"error=(\d{3})", logged):
        return delivery_pool.refusal(int(code[1]))
    return "cannot connect" if "connection error" in logged.lower() else "the service did not take it"
