"""The two spells that may be a long lie, as the belief describes them, and how much is at stake in each.

A *silence* runs from the last sign of the resident. A *stay* runs from when they were last on their feet, whatever has
stirred since. Traits with a colon are particular to one home.

The risk is shared out by the hour, not by the movement: a fall is about as likely in the few minutes of a night trip as
in a busy afternoon, and nobody is about to help. Coming home, and leaving at an unusual hour, have shares of their own.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import exp, log

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from hallwatch.detectors.hazard.model import Spell
from hallwatch.home.layout import RESTING, Layout
from hallwatch.home.rhythm import LocalClock, night_share, ramp
from hallwatch.home.state import LONG_AGO, HomeState
from hallwatch.home.whereabouts import LIKELY, chance_out, hiding_places, last_place, on_mat
from hallwatch.units import HOUR, MINUTE

USUAL_MOVEMENTS = (
    *(25, 18, 16, 18, 25, 45, 90, 140, 175, 185, 175, 170),
    *(180, 170, 150, 150, 170, 185, 170, 145, 120, 95, 65, 40),
)
"""Activations a week in each hour of the household's rhythm, in a home with slow sensors."""

USUAL_DOORS = tuple(0.03 * movements for movements in USUAL_MOVEMENTS)
DAYTIME_MOVEMENTS = 170.0

TRIP_RISK = 11.0
TRIP_HOURS = ((22.5, 25.5), (3.5, 6.5))
"""Being up in the small hours, which these begin and end, adds this many times the risk of turning over in bed."""

TRIP_CAUTION = 1.5
"""In many homes the bed is out of view, so that risk counts only by this power of how well the nights are known."""

RETURN_SECONDS = 2 * MINUTE
"""An outage that begins this soon after the last trigger has as likely as not hidden the walk back to bed."""

OUT_OF_BED_HOURS = ((20.0, 24.5), (5.0, 9.0))
WAKING_HOUR = 10.0

LEFT_BED_RISK = 200.0
UP_LATE = 0.25
BEEN_TO_BED_SECONDS = (7 * HOUR, 12 * HOUR)
"""A mat leaves no doubt about a night trip, and those are few, so each can be given this much. It is a trip if the
mat came on within about this long: somebody who has not been to bed yet gets that share, but not where people sit."""

STIRRING_RISK = 0.5
TWITCHING_RISK = 0.15
"""Those who go on setting off a sensor where they lie, and who do so once or twice, for each one who lies still."""

BATHROOM_RISK = 2.0
"""What a hard, wet floor adds at any hour."""

EVEN_SHARE = 0.45
"""At 1 each hour has the same risk, and at 0 each movement."""

HOMECOMING_RISK = 50.0
PET_HOMECOMING_RISK = 5.0
HOMECOMING_SECONDS = 2.5 * MINUTE
"""Somebody who comes in is tired, laden and on the move. The extra risk fades over about this long. It counts for
less in a stay, since with a pet a quiet person who has come in is not seen at all."""

PET_DOOR_RISK = 4.0
"""With a pet, a silence by the door is worth more: once the pet has ended it, the next sign takes hours."""

OUTING_RISK = 0.05
WANDERING_RISK = 650.0
"""Of going out as usual; and, shared among the week's uses of a door in that hour, at an hour when they never do."""

DAYLIGHT_SHARE = 0.35
"""A first outing by day is more often a lift to the doctor's than wandering."""

LEAVING_DUSK = (18.0, 22.0)
LEAVING_DAWN = (5.0, 8.0)
"""By the clock, and by the household's rhythm: between these, going out becomes unusual for anybody."""

USUAL_OUTINGS = 0.2
"""Outings a week within each hour of the day, until a home has shown its own."""


class Rhythm(BaseModel):
    """How the week's movements, uses of outer doors and outings fall, in each hour of the household's rhythm."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    movements: tuple[PositiveFloat, ...] = Field(USUAL_MOVEMENTS, min_length=24, max_length=24)
    known: float = Field(0.15, ge=0, le=1, description="Until a home's nights are known, trips are not hurried.")
    doors: tuple[PositiveFloat, ...] = Field(USUAL_DOORS, min_length=24, max_length=24)
    outings: tuple[PositiveFloat, ...] = Field((USUAL_OUTINGS,) * 24, min_length=24, max_length=24)


def _at(by_hour: Sequence[float], hour: float) -> float:
    whole, part = divmod(hour - 0.5, 1)
    return by_hour[int(whole) % 24] * (1 - part) + by_hour[int(whole + 1) % 24] * part


class Describer:
    """Puts the belief into spells."""

    def __init__(self, layout: Layout, scene: HomeState, rhythm: Rhythm) -> None:
        self.layout, self.scene, self.rhythm, self.clock = layout, scene, rhythm, LocalClock(layout)
        self._telling = {
            kind: [name for name, room in layout.room_of.items() if layout.kind_of[room] == kind]
            for kind in (*RESTING, "bathroom")
        }
        """Where somebody has just been says where they are going: the bathroom comes before bed."""

    def hour(self, time: float) -> float:
        return self.layout.body_hour(self.clock.hour(time))

    def strangeness(self, time: float, by_day: float = 1.0) -> float:
        """How unheard of it is to go out at this time, from 0 to 1. What is strange only `by_day` counts so much."""
        hour, clock = self.hour(time), self.clock.hour(time)
        own, anybodys = (night_share(at, LEAVING_DUSK, LEAVING_DAWN) for at in (hour, clock))
        is_morning = max(hour, clock) < 12
        night = max((own + anybodys) / 2, anybodys * is_morning)  # To rise early is not to go out early.
        never = exp(-_at(self.rhythm.outings, hour) / (USUAL_OUTINGS / 5))
        return max(night, by_day * never)

    def fall_risk(self, hour: float) -> float:
        movements = self.rhythm.movements
        by_day = sum(sorted(movements)[12:]) / 12
        return float(DAYTIME_MOVEMENTS / by_day * (by_day / _at(movements, hour)) ** EVEN_SHARE)

    def homecoming(self, since: float) -> float:
        resident = self.scene.resident
        lately = exp(-(min(9.0, (since - resident.entered) / HOMECOMING_SECONDS) ** 2))
        return lately * ramp(resident.entered_after, 5 * MINUTE, 30 * MINUTE)

    def silence(self) -> Spell:
        scene, resident = self.scene, self.scene.resident
        hour, out, homecoming = self.hour(resident.seen), chance_out(scene, self.layout), self.homecoming(resident.seen)
        mat = on_mat(scene, self.layout) if self.layout.beds and out < LIKELY else None
        as_if, is_up = self._as_if(hour, mat)
        traits = [("any", 1.0), ("homecoming", homecoming), *self._going_out(out, hour), ("in bed", bool(mat))]
        traits += [(name, weight * (1 - out)) for name, weight in self._indoors(as_if, mat is False)]
        traits.append(("out of bed", is_up))
        if self.layout.floorplan.pets:
            traits += [("pets", 1.0), ("pet's", float(resident.is_doubtful))]
        wandering = (
            WANDERING_RISK
            * self.rhythm.known**0.5
            * self.strangeness(resident.seen, DAYLIGHT_SHARE) ** 2
            / _at(self.rhythm.doors, hour)
        )
        leaving = OUTING_RISK + wandering * bool(self.layout.outer_doors)
        # A visitor who was seen off doesn't make it any safer that the resident may have gone too.
        place = dict(traits)
        fall = self.fall_risk(hour) * self._peril(place, is_up) + self._left_bed_risk(is_up, "brief" in place)
        at_the_door = (1 - out) * HOMECOMING_RISK * homecoming + ramp(out, 0.0, LIKELY) * leaving
        risk = (1 - out) * fall + at_the_door * (PET_DOOR_RISK if self.layout.floorplan.pets else 1.0)
        return _spell(traits, as_if, risk)

    def _peril(self, place: Mapping[str, float], is_up: float = 0.0) -> float:
        """How many times the hour's risk there is in a place with these traits."""
        scene, blind = self.scene, self.scene.resident.unwatched
        missed_return = blind and scene.resumed - blind < scene.resident.seen + RETURN_SECONDS
        trip = self.rhythm.known**TRIP_CAUTION * place.get("trip", 0.0) * (LIKELY if missed_return else 1.0)
        return float(1 + max(TRIP_RISK * max(is_up, trip), BATHROOM_RISK * place.get("bathroom", 0.0)))

    def _as_if(self, hour: float, mat: bool | None) -> tuple[float, float]:
        """Somebody whom a mat shows out of bed at night is awake, and keeps still no longer than by day."""
        is_up = night_share(hour, *OUT_OF_BED_HOURS) if mat is False else 0.0
        return (WAKING_HOUR if is_up else hour), is_up

    def _left_bed_risk(self, is_up: float, is_passing: bool) -> float:
        if not is_up:
            return 0.0
        lay_down = max(self.scene.fired.get(mat, LONG_AGO) for mat in self.layout.beds)
        been_to_bed = 1 - ramp(self.scene.resident.seen - lay_down, *BEEN_TO_BED_SECONDS)
        return LEFT_BED_RISK * is_up * max(been_to_bed, UP_LATE * is_passing)

    def _going_out(self, out: float, hour: float) -> Iterator[tuple[str, float]]:
        if out > LIKELY and self.scene.resident.is_doubtful:  # If the round after the door was theirs, they are in bed.
            yield from (*self.place("", hour), (f"round after:{self.scene.door}", 1.0))
        elif out > 0.01:
            yield from (("out", out), ("night out", out * night_share(hour)), (f"door:{self.scene.door}", out))

    def _indoors(self, hour: float, out_of_bed: bool) -> Iterator[tuple[str, float]]:
        scene, layout, resident = self.scene, self.layout, self.scene.resident
        sensor = last_place(scene, layout)
        yield from self.place(sensor, hour, out_of_bed)
        if not sensor:
            return
        place = _place_kind(sensor, layout, out_of_bed)
        yield f"from:{layout.room_of.get(resident.came_from, '')}>{layout.room_of[sensor]}", 1.0
        yield "door lately", exp(min(0.0, resident.left - resident.seen) / (3 * MINUTE))
        yield "handled", exp(min(0.0, scene.handled - resident.seen) / MINUTE)
        yield "lone", ramp(resident.quiet, MINUTE, 20 * MINUTE)
        yield "busy", ramp(log(1 + resident.bustle), 0.7, 2.8)
        yield f"settled {place}", ramp(resident.seen - resident.settled, 0.0, 4 * MINUTE)
        yield "long settled", ramp(resident.seen - resident.settled, 5 * MINUTE, HOUR)
        yield "astray", resident.astray
        yield "midway", layout.habits.onward.get(sensor, {}).get(resident.came_from, 0.0)
        for kind, names in self._telling.items():
            fired = max((scene.fired[name] for name in names if name in scene.fired), default=None)
            yield f"{kind} lately", 0.5 if fired is None else exp(min(0.0, fired - resident.seen) / (15 * MINUTE))
        hidden: dict[str, float] = {}
        for name, freely in hiding_places(scene, layout).items():
            hidden[layout.kind_at(name)] = max(freely, hidden.get(layout.kind_at(name), 0.0))
        yield from ((f"maybe {kind}", freely) for kind, freely in hidden.items())

    def place(self, sensor: str, hour: float, out_of_bed: bool = False) -> Iterator[tuple[str, float]]:
        """The traits that follow from a place and an hour alone. With no sensor: anywhere indoors, so maybe in bed."""
        layout, night = self.layout, night_share(hour)
        if not sensor:
            yield from (("bedroom", 1.0), ("night bedroom", night))
            return
        room, kind, place = layout.room_of[sensor], layout.kind_at(sensor), _place_kind(sensor, layout, out_of_bed)
        yield from ((place, 1.0), (f"night {place}", night), (f"room:{room}", 1.0), (f"night:{room}", night))
        if len(layout.sensors_of[room]) > 1:
            yield f"sensor:{sensor}", 1.0
        if place == "brief":
            yield from ((kind, kind != "bedroom"), ("trip", night_share(hour, *TRIP_HOURS)), ("fast", layout.is_fast))

    def stay(self, sensor: str = "", since: float | None = None, *, again: bool = False) -> Spell:
        """The resident's own, or one that began at that sensor and time. It stirs `again` and again, or only once."""
        scene, layout = self.scene, self.layout
        hour = self.hour(scene.resident.settled if since is None else since)
        mat, risk = on_mat(scene, layout) if layout.beds else None, self.fall_risk(hour)
        mat = None if sensor and mat else mat  # Wherever else they may be unseen, an empty bed is still empty.
        hour, is_up = self._as_if(hour, mat)
        traits = [("any", 1.0), *self.place(sensor or last_place(scene, layout), hour, mat is False)]
        traits += [("in bed", bool(mat)), ("out of bed", is_up)]
        if sensor:
            risk *= self._peril(dict(traits))
        elif again and ("bathroom", 1.0) in traits:  # By night its sensor may be the only one that sees them get up.
            risk *= 2 - night_share(hour)
        risk += self._left_bed_risk(is_up, ("brief", 1.0) in traits)
        if again:
            traits += [("again", 1.0), *((f"again {name}", weight) for name, weight in traits[1:3])]
        risk *= STIRRING_RISK if again else TWITCHING_RISK
        if not layout.floorplan.pets:
            return _spell(traits, hour, risk)
        homecoming = self.homecoming(scene.resident.settled)
        traits += [
            (f"pets {name}", weight) for name, weight in (*traits, ("homecoming", homecoming)) if ":" not in name
        ]
        return _spell(traits, hour, risk if again else risk / TWITCHING_RISK * (1 + PET_HOMECOMING_RISK * homecoming))


def _place_kind(sensor: str, layout: Layout, out_of_bed: bool) -> str:
    kind = layout.kind_at(sensor)
    if kind == "bedroom" and out_of_bed:
        return "brief"
    if kind in RESTING:
        return kind
    return "living" if sensor in layout.presence and kind not in ("bathroom", "hall") else "brief"


def _spell(traits: Sequence[tuple[str, float]], hour: float, risk: float) -> Spell:
    return Spell(tuple((name, float(weight)) for name, weight in traits if weight > 0.01), hour, risk)
