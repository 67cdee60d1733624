"""The floorplan, digested into the look-up tables that detectors use for every reading."""

from hallwatch.floorplan.schema import Floorplan, RoomKind


class Layout:
    """Which sensors show movement, and the place that each one watches. A sensor with no room is its own place."""

    def __init__(self, floorplan: Floorplan) -> None:
        self.floorplan = floorplan
        self.zone = floorplan.zone
        sensors = {name: floorplan.sensors[name] for name in floorplan.movement_sensors()}
        self.room_of = {name: sensor.room or name for name, sensor in sensors.items()}
        self.outer_doors = frozenset(floorplan.outer_doors or ()) & sensors.keys()
        self.presence = frozenset(name for name, sensor in sensors.items() if sensor.kind == "presence")
        self.contacts = self.outer_doors | {name for name, s in sensors.items() if s.kind in ("door", "contact")}
        """Doors, cupboards and appliances: only a hand sets them off."""
        self.near = floorplan.adjacency()
        self.kind_of: dict[str, RoomKind] = {}
        self.max_stay: dict[str, float] = {}
        """The hard limit on a stay, in seconds, for the rooms that have one."""
        for name in self.room_of.values():
            room = floorplan.rooms.get(name)
            self.kind_of[name] = (room and room.kind) or "other"
            if room and room.max_stay_minutes:
                self.max_stay[name] = room.max_stay_minutes * 60

    def hard_limits(self) -> list[float]:
        """Every limit that the user has set, in seconds."""
        minutes = self.floorplan.limits.model_dump().values()
        return [*self.max_stay.values(), *(limit * 60 for limit in minutes if limit)]
