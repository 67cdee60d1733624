"""Applies to a stored floorplan what has changed in its file, and nothing else: a three-way merge.

Where both changed the same value the file wins, since it is the later word.
"""

from collections import Counter
from typing import Any

from hallwatch.floorplan.editing import checked, relabelled
from hallwatch.floorplan.schema import Floorplan

_IDENTIFYING = ("url", "webhook", "topic", "command", "when", "preset", "base")
"""What tells one nameless contact, response or source from another. A source stays itself under a new password."""


def reconcile(stored: Floorplan, applied: Floorplan, given: Floorplan) -> Floorplan:
    """`applied` is the file as it was last time, and `given` as it is now."""
    if given == applied:
        return stored
    names = _common_names(stored, applied, given)
    merged = _merge(*map(relabelled, (stored, applied, given), names))
    claimed = {alias: final for name, final in names[2].items() for alias in _aliases(given, name)}
    claimed |= {name: name for name in merged["sensors"]}
    for name, sensor in merged["sensors"].items():  # The journal still holds former names, so none is forgotten.
        same = [(plan, old) for plan, to in ((stored, names[0]), (given, names[2])) for old in to if to[old] == name]
        aliases = dict.fromkeys(alias for plan, old in same for alias in _aliases(plan, old))
        sensor["formerly"] = [alias for alias in aliases if alias != name and claimed.get(alias, name) == name]
    return checked(merged)


def _aliases(plan: Floorplan, name: str) -> tuple[str, ...]:
    return *plan.sensors[name].formerly, name


def _ancestors(plan: Floorplan, earlier: Floorplan) -> dict[str, str]:
    """For each sensor of `plan` that `earlier` has too, its name there. One may have taken a removed one's name."""
    return {name: old for name in plan.sensors for old in reversed(_aliases(plan, name)) if old in earlier.sensors}


def _common_names(stored: Floorplan, applied: Floorplan, given: Floorplan) -> list[dict[str, str]]:
    """For each of the three, what its sensors are to be called. Those that either side has removed are left out."""
    heirs = {old: name for name, old in _ancestors(stored, applied).items()}
    added = {alias: name for name in stored.sensors if name not in heirs.values() for alias in _aliases(stored, name)}
    ancestors = _ancestors(given, applied)
    unclaimed = {name: old for old, name in heirs.items() if old not in ancestors.values() and name in given.sensors}
    ancestors = unclaimed | ancestors  # The file has caught up with a new name, without saying `formerly`.
    of_stored, of_given = {name: name for name in added.values()}, {}
    for name, sensor in given.sensors.items():
        old = ancestors.get(name)
        twin = heirs.get(old) if old else next((added[it] for it in _aliases(given, name) if it in added), None)
        if twin:
            behind = name == old or (name in stored.sensors[twin].formerly and twin not in sensor.formerly)
            of_given[name] = of_stored[twin] = twin if behind else name
        elif name != old:
            of_given[name] = name
    of_applied = {old: of_given[name] for name, old in ancestors.items() if old in heirs}
    return [of_stored, of_applied, of_given]


def _merge(stored: Any, applied: Any, given: Any) -> Any:
    """None is a value that is not there. An entry of a list that either side has dropped goes whole."""
    if given == applied or stored == applied:
        return stored if given == applied else given
    sample = stored if given is None else given
    if isinstance(sample, dict):
        stored, applied, given = (side or {} for side in (stored, applied, given))
        merged = {key: _merge(stored.get(key), applied.get(key), given.get(key)) for key in given | stored}
        return {key: value for key, value in merged.items() if value is not None}
    if isinstance(sample, tuple | list) and not any(isinstance(item, float) for item in sample):
        stored, applied, given = map(_by_identity, (stored, applied, given))
        dropped = applied.keys() - (stored.keys() & given.keys())
        return [item for key, item in _merge(stored, applied, given).items() if key not in dropped]
    return given


def _by_identity(items: Any) -> dict[Any, Any]:
    seen: Counter[Any] = Counter()
    keyed = {}
    for item in items or ():
        identity = item.get("name") or tuple(map(item.get, _IDENTIFYING)) if isinstance(item, dict) else item
        keyed[identity, seen[identity]] = item
        seen[identity] += 1
    return keyed
