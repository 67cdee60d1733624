"""The configuration that makes a home's Mosquitto dial us."""

import re

from hallwatch.errors import InputError
from services.bus import topics
from services.ingest.sources.changes import ChangeFilter, SourceState
from services.ingest.sources.home_link import BEAT_SECONDS
from services.ingest.sources.presets import LINK, topics_by_broker
from services.sites.changes import ConflictError
from services.store import audit, credentials, links, sites
from services.store.accounts import OWNER
from services.store.database import Store

_CONFIGURATION = """\
# Links {site} to Hallwatch. It holds a password.
# Save it as /etc/mosquitto/conf.d/hallwatch.conf, and restart Mosquitto.

# While the link is down, keep about a week of messages, even those published at QoS 0, as Zigbee2MQTT's are.
upgrade_outgoing_qos true
max_queued_messages 100000
# The uptime that is sent this often shows that the link is alive, and dates what had to wait.
sys_interval {beat}

connection hallwatch
address {address}
{trust}
remote_username {username}
remote_password {password}
remote_clientid {client}
local_clientid hallwatch-link
cleansession false
keepalive_interval 15
restart_timeout 2 10
bridge_attempt_unsubscribe false
bridge_max_packet_size 4000000
notification_topic {prefix}{state}
{trees}topic uptime out 1 $SYS/broker/ {prefix}{beat_prefix}
"""


def configuration(
    store: Store, name: str, address: str, ca_file: str | None = None, *, renew: bool = False, by: str = OWNER.name
) -> str:
    """`address` and `ca_file` are as the home sees them. To `renew` the password locks the old one out."""
    if not re.fullmatch(r"[A-Za-z0-9.:-]{1,253}:[0-9]{1,5}", address):
        raise InputError("the address is the broker's as the home reaches it, such as hallwatch.example.org:8883")
    if ca_file and not re.fullmatch(r"/[!-~]{1,500}", ca_file):
        raise InputError("give the whole path of the certificate authority in the home, without spaces")
    with store.writing() as connection:
        site = sites.get(connection, name)
        if not (site.live and (sensors := topics_by_broker(site.floorplan).get(LINK))):
            raise ConflictError(f"{name!r} needs a source with `broker: link` and a `preset` in its floorplan")
        # Whole trees, so that adding a sensor needs no visit to the home.
        roots = {topic.partition("/")[0] for topic in ChangeFilter("", sensors, SourceState(), store.clock).topics}
        if odd := [root for root in roots if re.search(r'[\s"]', root)]:
            raise InputError(f"Mosquitto can't bridge {min(odd)!r}: a topic's first level may have no space or quote")
        password = links.password(connection, name, renew=renew)
        audit.record(connection, by, "renew link" if renew else "show link", name)
    prefix = topics.link(name)
    return _CONFIGURATION.format(
        site=name,
        address=address,
        trust=f"bridge_cafile {ca_file}" if ca_file else "bridge_capath /etc/ssl/certs",
        username=links.username(name),
        password=password,
        client=credentials.token_digest(password)[:23],  # Whoever could guess it could take the connection over.
        beat=BEAT_SECONDS,
        prefix=prefix,
        state=topics.LINK_STATE,
        beat_prefix=topics.LINK_BEAT.removesuffix("uptime"),
        trees="".join(f'topic {root}/# out 1 "" {prefix}\n' for root in sorted(roots)),
    )
