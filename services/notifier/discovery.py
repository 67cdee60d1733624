"""A site as a Home Assistant device: its topics, its discovery message and its payloads."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, get_args

from hallwatch.alerts.situation import Situation
from hallwatch.home.state import ModeName
from hallwatch.messages.alert import SEVERITIES, Alert, Category
from services.notifier.notice import Notice
from services.store.sites import Site

ROOT = "hallwatch-ha"
"""Apart from the mesh's topics, since the two may share a broker."""
MAX_STATE = 255
"""Home Assistant's limit, in characters."""
STATUSES = ("ok", "alert", "acknowledged", "fault", "blind")
PRESS = "PRESS"


def topic(site: str, name: str) -> str:
    return f"{ROOT}/{site}/{name}"


def config_topic(prefix: str, site: str) -> str:
    return f"{prefix}/device/hallwatch_{site}/config"


def config(site: Site) -> str:
    state = topic(site.id, "state")

    def shows(field: str, **more: object) -> dict[str, object]:
        return {"platform": "sensor", "state_topic": state, "value_template": f"{{{{ value_json.{field} }}}}", **more}

    details = {"json_attributes_topic": state, "json_attributes_template": "{{ value_json.details | tojson }}"}
    components: dict[str, dict[str, Any]] = {
        "status": shows("status", device_class="enum", options=STATUSES, **details),
        "last_place": shows("last_place"),
        "last_movement": shows("last_movement", device_class="timestamp"),
        "activity": shows("activity"),
        "alert": {"platform": "event", "state_topic": topic(site.id, "alert"), "event_types": get_args(Category)},
        "mode": shows("mode", platform="select", command_topic=topic(site.id, "mode/set"), options=get_args(ModeName)),
        "acknowledge": {"platform": "button", "command_topic": topic(site.id, "acknowledge"), "payload_press": PRESS},
    }
    device = f"hallwatch_{site.id}"
    for name, component in components.items():
        component["name"] = name.replace("_", " ").capitalize()
        component["unique_id"] = f"{device}_{name}"
        component["default_entity_id"] = f"{component['platform']}.{device.replace('-', '_')}_{name}"
    return json.dumps(
        {
            "device": {"identifiers": [device], "name": site.floorplan.name or site.id, "model": "Hallwatch"},
            "origin": {"name": "Hallwatch", "sw_version": version("hallwatch")},
            "availability_topic": topic(site.id, "availability"),
            "qos": 1,
            "components": components,
        }
    )


def state(standing: Sequence[Alert], situation: Situation | None, activity: str | None, fault: str) -> str:
    """A null shows as unknown."""
    known = situation or Situation()
    status, reason = _status(standing, fault)
    return json.dumps(
        {
            "status": status,
            "last_place": known.room or known.sensor,
            "last_movement": known.last_movement and known.last_movement.isoformat(),
            "activity": activity and activity[:MAX_STATE],
            "mode": situation and situation.mode,
            "details": {"reason": reason, "mode_until": known.mode_until and known.mode_until.isoformat()},
        }
    )


def event(notice: Notice) -> str:
    """The type is the category, a closed list: Home Assistant drops a type that it was not told of."""
    assert notice.alert
    fields = notice.alert.model_dump(mode="json", include={"id", "kind", "severity", "time", "sensor", "reason"})
    return json.dumps({"event_type": notice.alert.category, **fields, "title": notice.title, "text": notice.text})


def _status(standing: Sequence[Alert], fault: str) -> tuple[str, str]:
    """Somebody who needs help comes first, then being unable to see, then whatever is in hand."""
    found = {"blind": fault} if fault else {}
    for alert in sorted(standing, key=lambda alert: SEVERITIES.index(alert.severity)):
        if alert.category == "system" and alert.kind != "drill":
            found["blind" if alert.kind == "bridge_down" else "fault"] = alert.reason
        else:
            found["alert" if alert.status == "open" else "acknowledged"] = alert.reason
    status = next((name for name in ("alert", "blind", "acknowledged", "fault") if name in found), "ok")
    return status, found.get(status, "")
