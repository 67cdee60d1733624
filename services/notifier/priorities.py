"""How to tell each of Apprise's services that a message is urgent.

A service's top level may repeat, sound through a muted phone or cost more, so where there are two loud ones it is kept
for `critical`. Vikunja, YouLMK, PagerDuty and OpsiMate are not listed: they go by the type of the message.
"""

import re

from hallwatch.messages.alert import SEVERITIES, Severity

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
