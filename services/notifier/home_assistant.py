"""A site as a Home Assistant device: its topics and payloads, kept current on the user's broker, and its commands."""

import json
import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any, get_args

from hallwatch.alerts.situation import Situation
from hallwatch.floorplan.contacts import HOME_ASSISTANT, HomeAssistant
from hallwatch.home.state import ModeName
from hallwatch.messages.alert import SEVERITIES, Alert, Category
from hallwatch.messages.controls import Answer, Mode
from hallwatch.messages.question import STEPS
from hallwatch.units import HOUR
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.bus.wire import Bus, Message
from services.notifier import acknowledgements, targets
from services.notifier.notice import Notice
from services.notifier.watchdog import WatchedSite
from services.runtime.clock import Timer
from services.runtime.health import FAULTS, SILENT_SECONDS, MeshHealth
from services.store import alerts, audit, browsing, commands
from services.store.database import Store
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
        "whereabouts": shows("whereabouts", device_class="enum", options=("home", "out", "asleep")),
        "last_place": shows("last_place"),
        "last_movement": shows("last_movement", device_class="timestamp"),
        "activity": shows("activity"),
        "alert": {"platform": "event", "state_topic": topic(site.id, "alert"), "event_types": get_args(Category)},
        "mode": shows("mode", platform="select", command_topic=topic(site.id, "mode/set"), options=get_args(ModeName)),
        "acknowledge": {"platform": "button", "command_topic": topic(site.id, "acknowledge"), "payload_press": PRESS},
    }
    if site.floorplan.check_in:
        components["question"] = {"platform": "event", "state_topic": topic(site.id, "question"), "event_types": STEPS}
        button = {"platform": "button", "command_topic": topic(site.id, "all_right"), "payload_press": PRESS}
        components["all_right"] = {**button, "name": "I'm all right"}
    device = f"hallwatch_{site.id}"
    for name, component in components.items():
        component.setdefault("name", name.replace("_", " ").capitalize())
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


def _state(standing: Sequence[Alert], situation: Situation | None, activity: str | None, fault: str) -> str:
    """A null shows as unknown."""
    known = situation or Situation()
    status, reason = _status(standing, fault)
    return json.dumps(
        {
            "status": status,
            "whereabouts": None if known.person == "unknown" else known.person,
            "last_place": known.room or known.sensor,
            "last_movement": known.last_movement and known.last_movement.isoformat(),
            "activity": activity and activity[:MAX_STATE],
            "mode": situation and situation.mode,
            "details": {"reason": reason, "mode_until": known.mode_until and known.mode_until.isoformat()},
        }
    )


def event(notice: Notice) -> str:
    """The type is an alert's category or a check-in's step: Home Assistant drops a type that it was not told of."""
    if notice.question:
        fields = notice.question.model_dump(mode="json", include={"id", "time", "room", "test"})
        return json.dumps({"event_type": notice.question.step, **fields, "text": notice.text})
    assert notice.alert
    fields = notice.alert.model_dump(mode="json", include={"id", "kind", "severity", "time", "sensor", "reason"})
    return json.dumps({"event_type": notice.alert.category, **fields, "title": notice.title, "text": notice.text})


def _status(standing: Sequence[Alert], fault: str) -> tuple[str, str]:
    """Somebody who needs help comes first, then being unable to see, then whatever is in hand."""
    found = {"blind": fault} if fault else {}
    for alert in sorted(standing, key=lambda alert: SEVERITIES.index(alert.severity)):
        if alert.category == "system" and alert.kind != "drill":
            found["fault"] = alert.reason
        else:
            found["alert" if alert.status == "open" else "acknowledged"] = alert.reason
    status = next((name for name in ("alert", "blind", "acknowledged", "fault") if name in found), "ok")
    return status, found.get(status, "")


log = logging.getLogger(__name__)

TURN_SECONDS = 1.0
"""The longest that a change takes to show. A command is taken at once."""
REVIEW_SECONDS = 10.0
"""The state is worked out this often even if nothing is heard, since silence changes it too."""


class Device:
    """It has a connection of its own, for its will, and a thread, since the user's broker may be slow or away."""

    def __init__(self, watched: WatchedSite, section: HomeAssistant, store: Store, mesh: Bus, health: MeshHealth):
        self._site = site = watched.site
        self._watched, self._section, self._store, self._mesh, self._health = watched, section, store, mesh, health
        self._availability = topic(site.id, "availability")
        self._address = targets.own_broker(site.floorplan, section.broker)
        self._bus = MqttBus(self._address, protocol="3.1.1", will=(self._availability, "offline"))
        self._handlers: dict[str, Callable[[str], None]] = {
            f"{section.discovery_prefix}/status": partial(self._announce_again, "online"),
            self._availability: partial(self._announce_again, "offline"),
            topic(site.id, "mode/set"): self._set_mode,
            topic(site.id, "acknowledge"): self._acknowledge,
            topic(site.id, "all_right"): self._answer,
        }
        self._config = config_topic(section.discovery_prefix, site.id), config(site)
        self._settling = Timer(store.clock, SILENT_SECONDS, started=True)
        """Until then, a service may only not have been heard yet."""
        self._announced = 0
        """The connection on which the device was announced."""
        self._shown = self._failure = ""
        self.review = Timer(store.clock, REVIEW_SECONDS)
        self._stop, self._remove = threading.Event(), False
        self._after: Device | None = None
        self._thread = threading.Thread(target=self._run, name="home assistant", daemon=True)

    def is_like(self, other: "Device") -> bool:
        return (self._address, self._section, self._config) == (other._address, other._section, other._config)

    def is_in_place_of(self, other: "Device") -> bool:
        return (str(self._address), self._config[0]) == (str(other._address), other._config[0])

    def start(self, after: "Device | None") -> None:
        """It waits for the one that it replaces, whose `offline` would otherwise be the last word."""
        self._after = after
        self._thread.start()

    def stop(self, *, remove: bool = False) -> None:
        """Leave the device unavailable, or take it out of Home Assistant."""
        self._remove = remove
        self._stop.set()

    def join(self, timeout: float) -> None:
        self._thread.join(timeout)

    def _run(self) -> None:
        if self._after:
            self._after.join(REVIEW_SECONDS)
            self._after = None
        self._bus.subscribe(*self._handlers, qos=1)
        while not self._stop.is_set():
            try:
                for message in self._bus.receive(TURN_SECONDS):
                    self._take(message)
                if self._bus.ready:
                    self._show()
                failure = self._bus.failure
            except Exception as error:  # The store may be failing, which is when `blind` should show.
                failure = type(error).__name__
                self._stop.wait(TURN_SECONDS)
            if failure and failure != self._failure:
                log.warning("%s: Home Assistant's broker at %s: %s", self._site.id, self._address, failure)
            self._failure = failure
        for name in (self._config[0], topic(self._site.id, "state")) if self._remove else ():
            self._bus.publish(name, "", qos=1, retain=True)
        self._bus.publish(self._availability, "" if self._remove else "offline", qos=1, retain=True)
        self._bus.close()

    def _take(self, message: Message) -> None:
        """A retained command is an old one, and would be obeyed again at every connection."""
        if not message.retained:
            self._handlers[message.topic](message.payload.decode(errors="replace"))

    def _show(self) -> None:
        if self._announced != self._bus.connections:
            self._announced, self._shown = self._bus.connections, ""
            self.review.start(0)
            self._bus.publish(*self._config, qos=1, retain=True)
        if not self.review.restart_if_due():
            return
        site, health, fault = self._site.id, self._health, self._watched.fault(self._health)
        blind = FAULTS[fault] if fault and self._settling.due else ""
        standing = []
        if blind != FAULTS["store"]:
            with self._store.reading() as connection:
                found = (alerts.find(connection, site, one.id) for one in browsing.standing(connection, site)[site])
                standing = [alert for alert in found if alert]
        doing = health.activity.get(site)
        state = _state(standing, health.situation.get(site), doing.activity if doing else None, blind)
        if state != self._shown:
            self._bus.publish(topic(site, "state"), state, qos=1, retain=True)
            self._bus.publish(self._availability, "online", qos=1, retain=True)
            self._shown = state

    def _announce_again(self, cue: str, payload: str) -> None:
        """When Home Assistant comes `online`, or a notifier that this one took over from says `offline` for us."""
        if payload == cue:
            self._announced = 0

    def _set_mode(self, mode: str) -> None:
        if mode not in get_args(ModeName):
            return
        hours = getattr(self._section, f"{mode}_hours", 0)
        until = self._health.now(self._site.id, self._site.run) + hours * HOUR if hours else None
        with self._store.writing() as connection:
            control = Mode.model_validate({"mode": mode, "until": until, "hours": hours, "by": HOME_ASSISTANT})
            commands.submit(connection, self._site.id, control)
            detail = f"{mode} for {hours:g} h" if until else mode
            audit.record(connection, HOME_ASSISTANT, "set mode", self._site.id, detail)
        self._mesh.publish(topics.refresh(self._site.id), "")

    def _answer(self, payload: str) -> None:
        if payload == PRESS:
            with self._store.writing() as connection:
                commands.submit(connection, self._site.id, Answer(by=HOME_ASSISTANT))
            self._mesh.publish(topics.refresh(self._site.id), "")

    def _acknowledge(self, payload: str) -> None:
        if payload != PRESS:
            return
        with self._store.writing() as connection:
            for alert in browsing.standing(connection, self._site.id)[self._site.id]:
                if alert.status == "open":
                    acknowledgements.acknowledge(connection, self._site.id, alert.id, HOME_ASSISTANT)
        self._mesh.publish(topics.refresh(self._site.id), "")
