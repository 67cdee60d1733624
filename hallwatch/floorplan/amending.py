"""The parts of a floorplan that a model doesn't learn from."""

from hallwatch.errors import InputError
from hallwatch.floorplan.kinds import EVIDENCE, Evidence
from hallwatch.floorplan.schema import Floorplan, Room, Sensor

SECRET_SECTIONS = ("sources", "notify", "responses")


def without_secrets(plan: Floorplan) -> Floorplan:
    """Models get passed around, and these sections hold passwords and tokens."""
    return plan.model_copy(update={name: Floorplan.model_fields[name].default for name in SECRET_SECTIONS})


def amend(learned: Floorplan, given: Floorplan) -> Floorplan:
    """A model's floorplan with the name, hard limits and pets of a user's, which must otherwise agree with it."""
    if difference := _difference(learned, given):
        raise InputError(f"the model was trained on another floorplan ({difference}); train it again with this one")
    rooms = {
        name: Room(kind=room.kind, max_stay_minutes=given.rooms.get(name, Room()).max_stay_minutes)
        for name, room in learned.rooms.items()
    }
    sensors = {
        name: sensor.model_copy(
            update={
                "position": given.sensors[name].position or sensor.position,
                "formerly": given.sensors[name].formerly,
                "kind": given.sensors[name].kind or sensor.kind,
                "device": given.sensors[name].device or sensor.device,
                "on_above": given.sensors[name].on_above,
            }
        )
        for name, sensor in learned.sensors.items()
    }
    kept = {name: getattr(given, name) for name in ("site", "name", "limits", "pets", "check_in", "expect", "announce")}
    return learned.model_copy(update={**kept, "rooms": rooms, "sensors": sensors})


def changes_routes(learned: Sensor, given: Sensor) -> bool:
    """Whether a sensor is given a kind that shows a person in another way. An alarm in place of `other` is not."""
    before, after = (EVIDENCE[kind or "motion"] for kind in (learned.kind, given.kind or learned.kind))
    return bool((before ^ after) & Evidence.PERSON)


def _difference(learned: Floorplan, given: Floorplan) -> str | None:
    if odd := (given.sensors.keys() ^ learned.sensors.keys()) or (given.rooms.keys() - learned.rooms.keys()):
        return f"only one of them has {min(odd)!r}"
    if given.timezone not in (None, learned.timezone):
        return "the time zone differs"
    if given.outer_doors is not None and set(given.outer_doors) != set(learned.outer_doors or ()):
        return "the outer doors differ"
    for name, sensor in given.sensors.items():
        if changes_routes(learned.sensors[name], sensor):
            return f"the kind of {name!r} differs"
        for field in ("room", "role", "duration_rule"):
            if getattr(sensor, field) not in (None, getattr(learned.sensors[name], field)):
                return f"the {field} of {name!r} differs"
    return None
