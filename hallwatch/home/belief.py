"""The one writer of what is believed about a home. It takes each reading in, and decides whose doing it was.

A trigger is not a sign of health. It may be:

- a repeat of a state that a sensor already had, or the echo of another sensor, which tells nothing;
- a stray in an empty home, which only lowers the odds that it is empty;
- a pet's, unless a hand or more bustle than a pet makes shows otherwise; or that of a sensor that fires by itself;
- the resident stirring in one spot, which somebody on the floor does too; or
- the resident on their feet: a thing used by hand, or a walk from one spot to another.
"""

from math import exp

from hallwatch.events import OFF, ON
from hallwatch.home.layout import TOGETHER_SECONDS, Layout
from hallwatch.home.rhythm import LocalClock, night_share, ramp
from hallwatch.home.state import LONG_AGO, HomeState
from hallwatch.home.trust import Trust
from hallwatch.home.whereabouts import (
    DOORSTEP_SECONDS,
    LEAVES,
    LEAVES_UNSEEN,
    LIKELY,
    MAY_BE,
    MOST_HELD_SECONDS,
    NEGLIGIBLE_ODDS,
    SAME_USE_SECONDS,
    SETTLING_SECONDS,
    SURE_ODDS,
    TURNS_BACK,
    bustle_after,
    bustle_beside_a_pet,
    chance_of_company,
    chance_out,
    doorstep_chance,
    has_steady_mat,
    if_empty,
    odds_out,
)
from hallwatch.messages.aadp import Verdict
from hallwatch.units import HOUR, MINUTE

WALK_SECONDS = 5 * MINUTE
"""Triggers in two spots this close together are a walk. Further apart, one may be a draught, so it takes three."""

STAYED_SECONDS = 2 * MINUTE
"""A trigger this long after arriving shows that somebody has stayed."""

RESENT_SECONDS = 5 * MINUTE
"""Some motion sensors say `ON` again while movement lasts, at least this often. A later repeat is a status report."""

HELD_SLACK_SECONDS = 5.0
"""A sensor that stays on this much longer than its hold saw more movement."""

RADAR_HOLD_SECONDS = 10 * MINUTE
"""A presence sensor lets go of an empty room within this long."""

MAT_HOLD_SECONDS = HOUR
"""A bed's mat that has stayed on this long is on while somebody lies on it. Others only pulse when they turn."""

MOST_BUSTLE = 1.5
SURE_BUSTLE = 1.15
"""With a pet, it takes this many times the bustle that passes for a person to be sure of one.
It is capped, so that it is soon forgotten."""

CERTAIN_BURST = 2.3
"""And to be certain, this many times as much in one burst."""

ROUND_TRIGGERS = 5
NEXT_ROUND_SECONDS = 10 * MINUTE
"""A pet that the door has roused sets off at most this many sensors, and then rests for at least this long."""

NEVER_LEFT_SECONDS = (6 * HOUR, 14 * HOUR)
LATE_REPEAT = 0.6
"""Somebody who never left would have stirred by then, so one sensor that fires again says ever less."""

HAND_IF_EMPTY = 0.3
"""A cupboard's sensor misfires less often than a motion sensor does."""

ARRIVAL_SECONDS = (1 * MINUTE, 10 * MINUTE)
"""Over this range of quiet before it, a door that opens on somebody at home is ever likelier a visitor's doing."""

FETCHING_SECONDS = (2 * MINUTE, 15 * MINUTE)
"""Somebody who is back at the door this soon may only be loading the car, and leave again."""

VISITOR = 0.85
STAYS_ON = 0.5
"""The chance that such a door lets a visitor in, and that one is still in after the door has been used again."""


class Belief:
    """Keeps a `HomeState` up to date."""

    def __init__(self, layout: Layout, scene: HomeState) -> None:
        self.layout, self.scene, self.resident = layout, scene, scene.resident
        self.trust = Trust(layout, scene)
        self._clock = LocalClock(layout)
        self._pet_bustle = layout.habits.pet_bustle if layout.floorplan.pets else 0.0
        self._handled = layout.contacts | layout.exits
        scene.closing |= dict.fromkeys([*layout.habits.closing, *sorted(layout.presence)], True)

    def start(self, time: float) -> None:
        """Start the clock: silence counts from here."""
        scene, resident = self.scene, self.resident
        scene.now = scene.moved = resident.seen = resident.settled = resident.on_feet = time
        scene.hour = self._clock.hour(time)

    def read(self, time: float, sensor: str, state: str) -> None:
        """Take in any reading, for those who have no detectors to call in between."""
        self.scene.now = time
        if self.scene.faulty:
            self.trust.recover()
        if sensor not in self.layout.room_of:
            if state == ON and sensor in self.layout.answers:
                self.answer(time)
        elif state == OFF:
            self.release(time, sensor)
        elif state == ON and self.is_heard(time, sensor):
            self.activate(time, sensor)

    def is_heard(self, time: float, sensor: str) -> bool:
        """Whether an activation is believed. If it is, `activate` must follow."""
        scene = self.scene
        if scene.faulty and scene.faulty.get(sensor) == "chattering":
            scene.fired[sensor] = time
            return False
        return True

    def activate(self, time: float, sensor: str) -> None:
        scene, layout = self.scene, self.layout
        refire, quiet = time - scene.fired.get(sensor, LONG_AGO), time - scene.moved
        is_repeat = sensor in scene.lit and self._is_repeat(sensor, refire, quiet)
        if sensor in scene.closing:
            scene.lit.setdefault(sensor, time)
        scene.fired[sensor] = time
        scene.repeats = scene.repeats + 1 if sensor == scene.sensor else 1
        scene.quiet, scene.moved, scene.refire, scene.hour = quiet, time, refire, self._clock.hour(time)
        scene.previous, scene.sensor, scene.room = scene.sensor, sensor, layout.room_of[sensor]
        scene.since_door += 1
        if sensor in self._handled:
            if sensor in layout.contacts:
                scene.handled = time
            if sensor in layout.exits:
                scene.door, scene.since_door = sensor, 0
        if not is_repeat:
            self._take(time, sensor, refire / MINUTE if refire < MINUTE else 1.0)
        if began := self.trust.hear(sensor, quiet):
            self._disbelieve(sensor, began)

    def _is_repeat(self, sensor: str, refire: float, quiet: float) -> bool:
        """An `ON` from a sensor that is on already is news only in the midst of movement, its own or another's."""
        scene = self.scene
        amid = TOGETHER_SECONDS <= quiet < STAYED_SECONDS and sensor != scene.sensor
        if amid or (refire < RESENT_SECONDS and sensor not in self.layout.presence):
            if sensor in scene.stale:
                scene.stale.remove(sensor)
            return False
        if sensor not in scene.stale:
            scene.stale.append(sensor)
        return True

    def release(self, time: float, sensor: str) -> None:
        """What an `OFF` tells: a door was shut, a long movement has ended, or a room is empty."""
        scene, layout, resident = self.scene, self.layout, self.resident
        scene.closing[sensor] = True
        if (lit := scene.lit.pop(sensor, None)) is None:
            return
        if sensor in layout.beds:
            resident.mat_holds |= time - lit > MAT_HOLD_SECONDS
        if scene.stale and sensor in scene.stale:
            scene.stale.remove(sensor)
        elif scene.faulty and sensor in scene.faulty:
            self.trust.release(sensor)
        elif (hold := layout.hold.get(sensor)) is not None:
            more = time - hold - scene.fired[sensor]
            if HELD_SLACK_SECONDS < more < MOST_HELD_SECONDS and time - hold > resident.heard:
                self._take(time - hold, sensor, min(more / MINUTE, self._pet_bustle or 3.0), held=True)
        elif sensor in layout.outer_doors and time - lit > WALK_SECONDS:
            self._take(time, sensor, 1.0)  # Whoever shuts a door that stood open may be coming or going.
        elif sensor in layout.outer_doors and resident.leaving and time - resident.seen < WALK_SECONDS:
            resident.left = time  # The doorstep's minute runs from when the door is shut.
        elif sensor in layout.beds and has_steady_mat(scene, layout) and resident.sensor in layout.beds:
            resident.seen = resident.heard = resident.settled = time  # Getting out of bed, or falling out of it.
            resident.stirred = None
        elif sensor in layout.presence and time - resident.left > RADAR_HOLD_SECONDS and not self._pet_bustle:
            resident.out = 0.0

    def _take(self, time: float, sensor: str, weight: float, held: bool = False) -> None:
        """A sign of something at `sensor`. If it was `held` on, the movement has lasted since it fired."""
        resident, layout = self.resident, self.layout
        gap = time - resident.heard
        pet = self._pet_bustle
        bustle = self._bustle_with_pet(sensor, gap, weight) if pet else bustle_after(resident.bustle, gap, weight)
        resident.heard, resident.bustle = time, bustle
        if pet and resident.leaving and gap <= DOORSTEP_SECONDS and self._may_be_roused_pet(sensor):
            resident.is_doubtful |= doorstep_chance(sensor, layout) < MAY_BE
            return
        silence, doubtful = time - resident.seen, bustle < pet
        if sensor in layout.flighty and sensor not in layout.beds:
            doubtful = doubtful or resident.leaving or time - resident.settled > STAYED_SECONDS
        if sensor in layout.outer_doors or (not doubtful and self._may_be_passing_out(sensor, gap, silence)):
            self._pass_exit(time, sensor, silence)
        elif resident.out and self._is_stray(time, sensor, 0.0 if held else gap, doubtful):
            return
        resident.seen, resident.quiet, resident.is_doubtful = time, 0.0 if held else silence, doubtful
        resident.unwatched = 0.0
        if doubtful:
            self._stir(time)
        else:
            self._place(time, sensor, silence)

    def _bustle_with_pet(self, sensor: str, gap: float, weight: float) -> float:
        scene, resident, pet = self.scene, self.resident, self._pet_bustle
        bustle, resident.burst = resident.bustle, bustle_after(resident.burst, gap, weight)
        is_second_round = resident.is_doubtful and gap < NEXT_ROUND_SECONDS
        if resident.leaving and gap > DOORSTEP_SECONDS and not is_second_round:
            # Whoever made the bustle may have gone. By night that is the graver case, so a pet must not pass for them.
            bustle *= (1 - night_share(self.layout.body_hour(scene.hour))) * exp(-gap / (4 * WALK_SECONDS))
        bustle = bustle_beside_a_pet(bustle, gap, weight, sensor == scene.previous == scene.sensor)
        return min(MOST_BUSTLE * pet, max(bustle, (sensor in self.layout.contacts) * SURE_BUSTLE * pet))

    def _may_be_roused_pet(self, sensor: str) -> bool:
        """By night, one round just after the door does not show that whoever opened it stayed in."""
        scene, resident, layout = self.scene, self.resident, self.layout
        is_one_round = scene.since_door <= ROUND_TRIGGERS and sensor not in self._handled
        is_late = night_share(layout.body_hour(scene.hour)) > LIKELY
        came_in = resident.left - resident.back_since < WALK_SECONDS
        return is_one_round and is_late and not came_in and chance_out(scene, layout) > 1 - MAY_BE

    def _place(self, time: float, sensor: str, silence: float) -> None:
        """The sign was the resident's: are they on their feet, or only stirring?"""
        resident, layout = self.resident, self.layout
        last, bustle, pet, by_hand = resident.sensor, resident.bustle, self._pet_bustle, sensor in layout.contacts
        moves = last != sensor and layout.spot_of.get(last) != layout.spot_of[sensor]
        if moves and last and not by_hand and self._is_one_sighting(sensor, silence):
            moves = False
            if silence < TOGETHER_SECONDS:
                resident.twin, sensor = sensor, last
        walks = False
        if moves:
            walks = bool(last) and (silence < WALK_SECONDS or self._is_third_spot(time, sensor))
            resident.came_from, resident.arrived, resident.astray = last, time, False
            resident.twin = ""
        resident.sensor = sensor
        is_up = by_hand or (bustle >= SURE_BUSTLE * pet and (walks or (layout.has_one_spot and bustle > 3)))
        if sensor in layout.outer_doors:  # A caller can open it too, so it takes a sign indoors just before or after.
            is_up = last not in layout.outer_doors and silence < WALK_SECONDS
        elif last in layout.outer_doors and silence < WALK_SECONDS:
            is_up = True
        if is_up:
            resident.on_feet = time
            if not pet or by_hand or last in layout.outer_doors or resident.burst >= CERTAIN_BURST * pet:
                resident.certain = time
        if moves or by_hand or is_up:
            resident.settled, resident.stirred = time, None
        elif time - resident.settled >= STAYED_SECONDS:
            self._stir(time)

    def _is_one_sighting(self, sensor: str, silence: float) -> bool:
        """Two spots' sensors that fire as one see the same thing. With a third, it is somebody hurrying through."""
        scene, resident, spot_of = self.scene, self.resident, self.layout.spot_of
        is_third = scene.previous == resident.twin and spot_of.get(resident.twin) != spot_of[sensor]
        return self.layout.are_one(resident.sensor, sensor) or (silence < TOGETHER_SECONDS and not is_third)

    def _is_third_spot(self, time: float, sensor: str) -> bool:
        resident, spot_of = self.resident, self.layout.spot_of
        is_new = spot_of.get(resident.came_from, spot_of[sensor]) != spot_of[sensor]
        return is_new and time - resident.arrived < 3 * WALK_SECONDS

    def _stir(self, time: float) -> None:
        resident = self.resident
        if resident.stirred is None:
            resident.stirred, resident.stirs, resident.last_stir = time, 1, time
        elif time - resident.last_stir >= WALK_SECONDS:
            resident.stirs, resident.last_stir = resident.stirs + 1, time

    def _may_be_passing_out(self, sensor: str, gap: float, silence: float) -> bool:
        """Whether a sensor stands in for a door. Alone in an empty home, it is as likely a stray as any other."""
        scene = self.scene
        if sensor in self.layout.exits or (
            (scene.faulty or scene.unavailable) and self.trust.is_beside_dead_door(sensor)
        ):
            return gap < HOUR or self._odds_out_before(sensor, silence) < 1 / MAY_BE
        return False

    def _pass_exit(self, time: float, sensor: str, silence: float) -> None:
        scene, resident = self.scene, self.resident
        is_door = sensor in self.layout.contacts
        if is_door and sensor == resident.sensor and resident.leaving and silence < SAME_USE_SECONDS:
            resident.left = time
            return
        odds = self._odds_out_before(sensor, silence)
        was_out, company = odds / (1 + odds), chance_of_company(scene)
        if was_out > 0.5:
            resident.back_since = time
        elif time - resident.back_since >= SETTLING_SECONDS:
            resident.absent_since = time
        was_arriving = resident.on_feet < resident.entered and resident.entered_after > silence
        if is_door and was_arriving and silence < WALK_SECONDS:
            resident.entered = time  # Still on the doorstep, perhaps with the shopping.
        elif is_door and silence > ARRIVAL_SECONDS[0]:
            resident.entered, resident.entered_after = time, silence
        elif is_door and time - resident.entered > SAME_USE_SECONDS:
            resident.entered_after = 0.0  # Whoever came in has been back to the door.
        arrives = is_door * VISITOR * (1 - was_out) * ramp(silence, *ARRIVAL_SECONDS)
        is_caller = arrives * (resident.sensor not in scene.lit)  # Few reach a door without being seen to move.
        leaves = LEAVES * max((1 - is_caller) ** 2, self.layout.habits.leaves_unseen) if is_door else LEAVES_UNSEEN
        may_fetch = is_door and self.layout.has_rooms  # In one room, no walk further in would show that they stayed.
        turns_back = TURNS_BACK + may_fetch * LEAVES * (1 - ramp(silence, *FETCHING_SECONDS))
        resident.out = was_out * turns_back + (1 - was_out) * leaves
        resident.seen_off = company * (1 - was_out)
        resident.company = max(arrives, resident.seen_off * STAYS_ON)
        resident.left, resident.leaving = time, True

    def _odds_out_before(self, sensor: str, silence: float) -> float:
        """The odds as the silence left them, which the sensor that has just come on has no part in."""
        lit = self.scene.lit.pop(sensor, None)
        odds = odds_out(self.scene, self.layout, silence)
        if lit is not None:
            self.scene.lit[sensor] = lit
        return odds

    def _is_stray(self, time: float, sensor: str, gap: float, doubtful: bool) -> bool:
        """Weigh a trigger against the odds that the home is empty, and say whether it still seems to be."""
        resident, layout = self.resident, self.layout
        since_door, silence = time - resident.left, time - resident.seen
        odds = self._odds_out_before(sensor, silence) if resident.leaving and silence > 5 else resident.out
        if not doubtful:
            ratio = if_empty(sensor, since_door, gap, self.scene.previous, layout) * (
                HAND_IF_EMPTY if sensor in layout.contacts else 1.0
            )
            if sensor == self.scene.previous:
                ratio = max(ratio, LATE_REPEAT * ramp(silence, *NEVER_LEFT_SECONDS))
            odds = min(SURE_ODDS, odds * ratio)
        if since_door < 2 * DOORSTEP_SECONDS and resident.leaving and not doubtful:
            resident.out *= ratio  # Not `odds`: the radar of the room that they left may not have let go yet.
        else:
            was_out = resident.out > 1 or (resident.leaving and self._odds_out_before(sensor, silence) > 1)
            resident.out, resident.leaving = odds, False
            if odds > 1:
                return True
            if was_out:
                resident.back_since = time
        if resident.out < NEGLIGIBLE_ODDS:
            resident.out, resident.leaving = 0.0, False
        return False

    def _disbelieve(self, sensor: str, began: float) -> None:
        """A sensor has chattered since `began`: go back to the last movement that another one saw."""
        scene, resident = self.scene, self.resident
        believed = [name for name in scene.fired if name in self.layout.room_of and name not in scene.faulty]
        last = max(believed, key=scene.fired.__getitem__, default=sensor)
        moved = max(began, scene.fired[last]) if believed else began
        scene.sensor, scene.room, scene.moved = last, self.layout.room_of[last], moved
        scene.hour = self._clock.hour(moved)
        resident.sensor, resident.seen, resident.stirred = last, moved, None
        resident.settled, resident.on_feet = min(resident.settled, moved), min(resident.on_feet, moved)
        if last in self.layout.outer_doors:
            resident.out, resident.leaving = LEAVES, True

    def answer(self, time: float) -> None:
        """The resident has said that they are all right."""
        resident = self.resident
        resident.quiet, resident.out, resident.leaving = time - resident.seen, 0.0, False
        resident.seen = resident.settled = resident.on_feet = resident.certain = time
        resident.stirred, resident.unwatched, resident.is_doubtful = None, 0.0, False

    def follow(self, verdict: Verdict) -> None:
        """The agent of the spot just left has judged the route so far."""
        self.resident.astray = verdict.abnormal

    def resume(self, blind_since: float) -> None:
        """Nothing could be heard from then until now. What was known before is kept."""
        scene, resident = self.scene, self.resident
        blind = scene.now - max(blind_since, resident.seen)
        if blind > 1.5 * resident.unwatched:  # Or outages that keep coming would put an alert off for ever.
            resident.unwatched, scene.resumed = blind, scene.now
        if blind > RESENT_SECONDS:
            scene.stale += [name for name in scene.lit if name in self.layout.motion and name not in scene.stale]

    def take_as_out(self) -> None:
        """Everybody was said to be away until now. Unless somebody has been seen since, they still are."""
        scene, resident = self.scene, self.resident
        if resident.on_feet <= scene.mode_since or odds_out(scene, self.layout) > 1:
            resident.out, resident.leaving, resident.left, resident.stirred = SURE_ODDS, False, scene.now, None
            scene.stale += [name for name in scene.lit if name not in scene.stale]
        resident.seen = resident.settled = resident.on_feet = scene.now
