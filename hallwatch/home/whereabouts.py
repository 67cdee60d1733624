"""Where the resident is, with its uncertainty: the filter's model of sensors and silences.

In or out is a two-state filter, kept as odds. An outer door sets the odds that somebody left by it. Each trigger after
that multiplies them by how much likelier it is in an empty home than in a lived-in one: by the door and soon, as they
leave; or alone and hours later, as a stray. A silence multiplies them by how unlikely it is of somebody who is in.

That last factor is bounded. Somebody on the floor is as silent as an empty home, so no length of silence proves an
outing; only a door can.
"""

from math import exp, inf
from typing import NamedTuple

from hallwatch.home.layout import RESTING, SLOW_SECONDS, Layout
from hallwatch.home.rhythm import night_share, ramp
from hallwatch.home.state import HomeState
from hallwatch.units import HOUR, MINUTE

LEAVES = 0.18
"""The odds that somebody who opens an outer door goes out by it, and doesn't merely open it."""

LEAVES_UNSEEN = 0.025
"""The same for passing a sensor beside an outer door that has none of its own, or a dead one."""

TURNS_BACK = 0.01
"""The odds that somebody who comes to the door from outside goes away again."""

DOORSTEP_SECONDS = 100.0
"""Sensors may see somebody who is leaving for about this long after the door has opened, less and less often."""

SAME_USE_SECONDS = 90.0
"""A door that reports again this soon, with nothing seen indoors between, is being shut."""

SURE_ODDS = 250.0
NEGLIGIBLE_ODDS = 1e-4

STRAY_SECONDS = 2 * HOUR
LEAST_STRAY = 0.002
"""A trigger that comes this long after the last is as likely in an empty home. Sooner, it is less so, down to this."""

MOST_STRAY = 6.0
JUMP_STRAY = 30.0
"""With no door to tell, one that nobody could have reached unseen is this many times as likely a stray."""

STAYS_SILENT = {"passing": 0.008, "resting": 0.1, "seen off": 0.15}
"""The chance of a long silence from somebody who is in: after a door or a hall, a lounge, or seeing a visitor off."""

SILENCE_TELLS_SECONDS = 30.0
"""Somebody who stays in sets off a sensor in about this long."""

VISIT_SECONDS = 3 * HOUR
"""The chance that a visitor is still in falls by e in this long."""

BUSTLE_SECONDS = 8 * MINUTE
"""Movement counts towards the bustle for about this long."""

ROUNDS_SECONDS = 25 * MINUTE
SAME_ROUND_SECONDS = 90.0
SAME_ROUND_WEIGHT = 0.35
STIR_WEIGHT = 0.3
"""With a pet it counts for longer; and for less this soon after the last trigger, or from the same sensor."""

CROSSING_SECONDS = 50.0
"""A slow sensor may have missed the return of somebody last seen elsewhere up to this long after it woke."""

UNSEEN = 0.02
"""The odds that somebody reaches a resting room without setting off a sensor that is awake."""

KEEPS_STILL_SECONDS = {"bedroom": 15 * MINUTE, "living": 25 * MINUTE, "office": 25 * MINUTE}
BRIEF_STILL_SECONDS = 5 * MINUTE
ASLEEP_STILL_SECONDS = 4 * HOUR
"""How long half of the silences last of somebody who is in such a room, in any other, and in bed at night."""

LIES_DOWN_SECONDS = (40 * MINUTE, 90.0)
"""Somebody who has stayed in the bedroom this long is as likely in bed as not: by day, and at night."""

MOST_HELD_SECONDS = 2.5 * HOUR
LEAST_HELD_SECONDS = 30 * MINUTE
HELD_MARGIN = 3.0
"""A motion sensor that stays on may have lost its `OFF`. It is believed for the margin times its longest so far, but
at least the second. Only one that is over the resident, and that movement keeps on, is believed for the first."""

PULSE_SPREAD = 1.5
"""A sensor that has never stayed on for this many times its hold only pulses, or says `ON` again while it sees more."""

SETTLING_SECONDS = 30 * MINUTE
"""Somebody who is in for less than this, between two absences, may be a neighbour who feeds the cat."""

AGAIN_STIRS = 3
"""This many separate stirs in one spot leave no doubt that somebody is still there."""

LIKELY = 0.5
MAY_BE = 0.2


class Whereabouts(NamedTuple):
    """Each is a chance. `out` and the `rooms` add up to 1, and `in_bed` is part of the bedrooms'."""

    out: float
    rooms: dict[str, float]
    in_bed: float
    company: float
    """That somebody else is in."""


def bustle_after(bustle: float, seconds: float, weight: float) -> float:
    return bustle * exp(-seconds / BUSTLE_SECONDS) + weight


def bustle_beside_a_pet(bustle: float, seconds: float, weight: float, is_again: bool) -> float:
    """A pet makes one round and rests, and somebody on the floor stirs in one spot. A person keeps getting up."""
    weight *= (SAME_ROUND_WEIGHT if seconds < SAME_ROUND_SECONDS else 1.0) * (STIR_WEIGHT if is_again else 1.0)
    return bustle * exp(-seconds / ROUNDS_SECONDS) + weight


def usual_doorstep(sensor: str, layout: Layout) -> float:
    """The chance that a sensor sees somebody who has opened the door to leave, in a home with no history."""
    if sensor in layout.contacts:
        return 0.01
    beside = any(layout.room_of[door] == layout.room_of[sensor] for door in layout.exits)
    return 0.5 if beside or layout.kind_at(sensor) == "hall" or sensor in layout.unexplored else 0.02


def doorstep_chance(sensor: str, layout: Layout) -> float:
    return layout.habits.doorstep.get(sensor) or usual_doorstep(sensor, layout)


def if_empty(sensor: str, since_door: float, gap: float, before: str, layout: Layout) -> float:
    """How many times likelier a trigger is if the home is empty. It comes `gap` seconds after one of `before`."""
    leaving = doorstep_chance(sensor, layout) * exp(-(min(since_door / DOORSTEP_SECONDS, 9.0) ** 2))
    is_jump = sensor != before and gap > 2 * DOORSTEP_SECONDS and not layout.is_next_to(sensor, before)
    is_jump = is_jump and not layout.outer_doors and layout.kind_at(sensor) != "hall"
    return leaving + min(MOST_STRAY, max(LEAST_STRAY, (gap / STRAY_SECONDS) ** 1.3 * (JUMP_STRAY if is_jump else 1.0)))


def odds_out(scene: HomeState, layout: Layout, silence: float = inf) -> float:
    """After a silence of so many seconds since the resident was last seen."""
    resident = scene.resident
    if not resident.out or _is_held_in(scene, layout):
        return 0.0
    if not resident.leaving:
        return resident.out
    resting = resident.sensor in layout.room_of and resident.sensor not in layout.exits
    resting = resting and resident.sensor not in layout.unexplored and layout.kind_at(resident.sensor) in RESTING
    least = STAYS_SILENT["resting" if resting else "passing"] + STAYS_SILENT["seen off"] * resident.seen_off**2
    return min(SURE_ODDS, resident.out / (least + (1 - least) * exp(-silence / SILENCE_TELLS_SECONDS)))


def chance_out(scene: HomeState, layout: Layout, silence: float = inf) -> float:
    odds = odds_out(scene, layout, silence)
    return odds / (1 + odds)


def _is_held_in(scene: HomeState, layout: Layout) -> bool:
    """Whether a sensor that is still on shows that somebody is in."""
    if not scene.lit or layout.floorplan.pets:
        return False
    lately = scene.resident.left - LEAST_HELD_SECONDS / 3
    moving = (name for name in held_on(scene, layout) if scene.fired[name] > lately)
    present = (name for name in present_at(scene, layout) if name not in layout.beds or has_steady_mat(scene, layout))
    return any(present) or (any(moving) and moving_until(scene, layout) > scene.now)


def present_at(scene: HomeState, layout: Layout) -> list[str]:
    """The presence sensors that are on and believed, the latest last."""
    lit = (name for name in scene.lit if name in layout.dependable and name not in scene.faulty)
    return sorted((name for name in lit if name not in scene.unavailable), key=scene.lit.__getitem__)


def held_on(scene: HomeState, layout: Layout) -> list[str]:
    """The motion sensors that are on and believed."""
    lit = (
        name for name in scene.lit if name in layout.motion and name not in scene.stale and name not in layout.flighty
    )
    return [name for name in lit if name not in scene.faulty and name not in scene.unavailable]


def moving_until(scene: HomeState, layout: Layout, *, elsewhere: bool = False, patient: bool = True) -> float:
    """Until when the motion sensors that are on now count as movement, if they stay on.

    Those `elsewhere` are all but the resident's. Unless `patient`, none gets much longer than it has ever needed.
    """
    resident, until = scene.resident, -inf
    for name in held_on(scene, layout):
        longest, fired = layout.habits.longest_hold.get(name, inf), scene.fired[name]
        usual = fired + min(MOST_HELD_SECONDS, max(LEAST_HELD_SECONDS, HELD_MARGIN * longest))
        if name != resident.sensor:
            until = max(until, min(usual, max(fired, resident.settled) + LEAST_HELD_SECONDS))
        elif not elsewhere:
            is_kept_on = patient and longest > PULSE_SPREAD * layout.hold[name]
            until = max(until, fired + MOST_HELD_SECONDS if is_kept_on else usual)
    return until


def last_place(scene: HomeState, layout: Layout) -> str:
    """The sensor at which the resident was left. After a door, or a radar that has let go, it is a radar still on."""
    sensor, twin = scene.resident.sensor, scene.resident.twin
    if twin == scene.sensor and twin in layout.room_of and layout.kind_of[layout.room_of[twin]] != "other":
        sensor = twin  # The later of two at once, unless it is a group, which names no place.
    if sensor in layout.exits or (sensor in layout.presence and sensor not in scene.lit):
        sensor = (present_at(scene, layout) or [sensor])[-1]
    return sensor if sensor in layout.room_of else ""


def hiding_places(scene: HomeState, layout: Layout) -> dict[str, float]:
    """The sensors of other resting rooms that the resident may have reached unseen, each with how freely, 0 to 1."""
    room, seen = layout.room_of.get(last_place(scene, layout)), scene.resident.seen
    places = dict.fromkeys(present_at(scene, layout), 1.0)
    for name, rearm in layout.rearm.items():
        if rearm > SLOW_SECONDS and name in scene.fired and name in layout.motion and name not in scene.closing:
            places[name] = 1 - ramp(seen - scene.fired[name], rearm, rearm + CROSSING_SECONDS)
    return {
        name: freely
        for name, freely in places.items()
        if freely and layout.room_of[name] != room and layout.kind_at(name) in RESTING
    }


def has_steady_mat(scene: HomeState, layout: Layout) -> bool:
    steady = layout.habits.steady_mat
    return scene.resident.mat_holds if steady is None else steady


def on_mat(scene: HomeState, layout: Layout) -> bool | None:
    """Whether a mat says that the resident is in bed. None if there is none to be believed, or it can't tell."""
    mats, sensor = layout.beds.difference(scene.unseen()), last_place(scene, layout)
    if not mats or not sensor:
        return None
    in_its_room = any(layout.room_of[name] == layout.room_of[sensor] for name in mats)
    if not mats.isdisjoint(scene.lit):
        return True if in_its_room else None
    if has_steady_mat(scene, layout):
        return False
    return True if sensor in mats else None if in_its_room else False


def stirs_again(scene: HomeState) -> bool:
    return scene.resident.stirred is not None and scene.resident.stirs >= AGAIN_STIRS


def chance_of_company(scene: HomeState) -> float:
    resident = scene.resident
    return resident.company * exp(-max(0.0, scene.now - resident.left) / VISIT_SECONDS)


def whereabouts(scene: HomeState, layout: Layout, hour: float) -> Whereabouts:
    """As of `scene.now`, which is at this local `hour`."""
    resident, sensor = scene.resident, last_place(scene, layout)
    silence, night = max(0.0, scene.now - resident.seen), night_share(layout.body_hour(hour))
    out = chance_out(scene, layout, silence)
    weights = {room: UNSEEN for room, kind in layout.kind_of.items() if kind in RESTING}
    for name, freely in hiding_places(scene, layout).items():
        weights[layout.room_of[name]] = max(weights.get(layout.room_of[name], 0.0), freely / 2)
    if sensor:
        weights[layout.room_of[sensor]] = 1.0
    began_at_night = max(night, night_share(layout.body_hour(hour - (scene.now - resident.settled) / HOUR)))
    for room in weights:
        still = KEEPS_STILL_SECONDS.get(layout.kind_of[room], BRIEF_STILL_SECONDS)
        if layout.kind_of[room] == "bedroom":
            still += began_at_night * ASLEEP_STILL_SECONDS
        weights[room] /= 1 + (silence / still) ** 2
    total = sum(weights.values())
    rooms = {room: (1 - out) * weight / total for room, weight in weights.items()}
    by_day, at_night = LIES_DOWN_SECONDS
    stayed = (max(0.0, scene.now - resident.settled) / (by_day * (at_night / by_day) ** began_at_night)) ** 2
    in_bedroom = sum(chance for room, chance in rooms.items() if layout.kind_of[room] == "bedroom")
    in_bed = in_bedroom * stayed / (1 + stayed)
    if layout.beds and (mat := on_mat(scene, layout)) is not None and (mat or has_steady_mat(scene, layout)):
        in_bed = in_bedroom * mat
    return Whereabouts(out, rooms, in_bed, chance_of_company(scene) * (1 - out))
