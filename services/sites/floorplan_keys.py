"""A site's floorplan as JSON that can be shown and patched. Its secrets can be set, but never read back."""

import hmac
from collections.abc import Callable, Mapping
from typing import Any

from hallwatch.errors import InputError
from hallwatch.floorplan.amending import SECRET_SECTIONS
from hallwatch.floorplan.editing import checked, remove_sensors, rename_sensors
from hallwatch.floorplan.schema import Floorplan
from services.sites.changes import differences

SECRET_KEYS = frozenset({"url", "webhook", "broker", "heartbeat", "payload"})
HIDDEN = "hidden:"
MAX_DEPTH = 8
"""A floorplan's deepest value, in a source's feed, is at 5."""


class NotAllowedError(InputError):
    pass


def shown(plan: Floorplan, key: str) -> dict[str, Any]:
    """Each secret is replaced by a stand-in, signed with `key` so that it can't be used to test a guess."""
    data = plan.model_dump(mode="json", exclude_none=True)
    return _with_secrets(data, lambda field, secret: _stand_in(key, field, secret))


def patched(plan: Floorplan, patch: Mapping[str, Any], key: str, *, may_connect: bool) -> Floorplan:
    """After a JSON merge patch (RFC 7396), in which a stand-in from `shown` means the secret that it stands for.

    A sensor that is removed, or that a new one lists under `formerly`, is removed or renamed wherever it is named.
    """
    known: dict[str, str] = {}
    _with_secrets(plan.model_dump(mode="json"), lambda field, it: known.setdefault(_stand_in(key, field, it), it))

    def revealed(field: str, text: str) -> str:
        if text.startswith(HIDDEN) and _stand_in(key, field, known.get(text, "")) != text:
            raise InputError(f"a hidden `{field}` is no longer the site's; fetch the settings again")
        return known.get(text, text)

    sensors = patch["sensors"] if isinstance(patch.get("sensors"), dict) else {}
    renamed = {
        old: name
        for name, sensor in sensors.items()
        if name not in plan.sensors and isinstance(sensor, dict) and isinstance(sensor.get("formerly"), list)
        for old in plan.sensors
        if old in sensor["formerly"]
    }
    plan = rename_sensors(plan, renamed)
    kept = {name: sensor for name, sensor in sensors.items() if sensor is not None}
    for name in renamed.values():
        kept[name] = {**kept[name], "formerly": plan.sensors[name].formerly}
    patch = _with_secrets({**patch, "sensors": kept} if sensors else patch, revealed)
    new = checked(_merge_patch(plan.model_dump(mode="json", exclude_none=True), patch))
    changed = set(differences(new, plan))
    if "site" in changed:
        raise InputError("a site's id can't be changed")
    if not may_connect and (addresses := changed.intersection(SECRET_SECTIONS)):
        raise NotAllowedError(f"only an admin may change `{min(addresses)}`, which says where the server connects to")
    return remove_sensors(new, (sensors.keys() - kept.keys()) & new.sensors.keys())


def _stand_in(key: str, field: str, secret: str) -> str:
    return HIDDEN + hmac.digest(key.encode(), f"secret {field} {secret}".encode(errors="replace"), "sha256")[:12].hex()


def _with_secrets(data: Mapping[str, Any], change: Callable[[str, str], str]) -> dict[str, Any]:
    def walk(field: str, value: Any, depth: int, secret: bool) -> Any:
        if depth > MAX_DEPTH:
            raise InputError("that is nested deeper than any floorplan")
        if isinstance(value, dict):
            return {name: walk(name, inner, depth + 1, secret) for name, inner in value.items()}
        if isinstance(value, list):
            return [walk(field, inner, depth + 1, secret) for inner in value]
        return change(field, value) if secret and field in SECRET_KEYS and isinstance(value, str) else value

    return {name: walk(name, value, 1, name in SECRET_SECTIONS) for name, value in data.items()}


def _merge_patch(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    target = target if isinstance(target, dict) else {}
    merged = target | {name: _merge_patch(target.get(name), value) for name, value in patch.items()}
    return {name: value for name, value in merged.items() if value is not None}
