"""How far each sensor is believed.

*Chattering*: it fires on and on, in a way that no person explains, and is ignored until it rests. One that chatters
slowly, with nobody moving elsewhere, looks like somebody who is stuck there, and is first taken for that.

*Silent* or *stuck*: life goes on around it. Time is counted in minutes with movement elsewhere, so that sleep, an
outing or a collapse never looks like a fault. A dead sensor over a sofa or on the front door shows sooner: the home
falls silent where it never does, and then wakes by itself.
"""

from functools import cached_property
from math import inf

from hallwatch.home.layout import RESTING, Layout
from hallwatch.home.rhythm import LocalClock, night_share
from hallwatch.home.state import LONG_AGO, HomeState
from hallwatch.units import HOUR, MINUTE

RAPID_SECONDS = 15.0
RAPID_FOR = 10 * MINUTE
RAPID_COUNT = 150
"""Without a pause of the first, for the second or this many times. A shower keeps it up for 6 min and 60 triggers."""

STEADY_SECONDS = 150.0
STEADY_FOR = 2 * HOUR
"""Without a pause of the first for the second. Cooking keeps it up for an hour."""

RECOVERY_SECONDS = 15 * MINUTE
"""A sensor that has rested this long is believed again."""

CHECK_MINUTES = 10
"""Sensors are looked over once in this many minutes with movement."""

BUILT_IN_IDLE_MINUTES = 900.0
"""Three or four days of ordinary life. It applies to motion sensors until they have a history."""

DOUBT_SHARE = 0.5
"""Of a learned limit. From here on, a route that skips the sensor is no surprise."""

STUCK_SECONDS = {"motion": 3 * HOUR, "presence": 16 * HOUR}
"""Longer than anybody keeps moving under one sensor, or stays in one room or bed."""


class Trust:
    """Writes `faulty`, `doubted` and `health`."""

    def __init__(self, layout: Layout, scene: HomeState) -> None:
        self.layout, self.scene, self.health = layout, scene, scene.health

    @cached_property
    def _beside_doors(self) -> dict[str, set[str]]:
        return {door: self.layout.beside(door) - self.layout.contacts for door in self.layout.outer_doors}

    def _may_lead_out(self, sensor: str) -> bool:
        return sensor in self.layout.room_of and self.layout.kind_at(sensor) not in (*RESTING, "bathroom")

    def is_beside_dead_door(self, sensor: str) -> bool:
        scene = self.scene
        return self._may_lead_out(sensor) and any(
            sensor in beside and (scene.faulty.get(door) == "silent" or door in scene.unavailable)
            for door, beside in self._beside_doors.items()
        )

    def hear(self, sensor: str, quiet: float) -> float | None:
        """The sensor has fired, and the scene has taken that in. If it turns out to chatter: since when."""
        scene, health = self.scene, self.health
        now, refire = scene.now, scene.refire
        if (scene.faulty or scene.doubted or health.blamed) and sensor not in scene.stale:
            self.release(sensor)
        if quiet > now % MINUTE:
            health.minutes += 1
            if health.minutes >= CHECK_MINUTES:
                self._look_over()
        if sensor in self.layout.beds:  # A restless night is no fault.
            return None
        if refire > RAPID_SECONDS or sensor not in health.count:
            health.rapid[sensor], health.count[sensor] = now, 1
            if refire > STEADY_SECONDS or sensor not in health.steady:
                health.steady[sensor] = now
                return None
        else:
            health.count[sensor] += 1
            if (health.count[sensor] >= RAPID_COUNT or now - health.rapid[sensor] >= RAPID_FOR) and self._is_alone():
                return self._condemn(sensor, "chattering", health.rapid[sensor])
        if now - health.steady[sensor] >= STEADY_FOR:
            return self._condemn(sensor, "chattering", health.steady[sensor])
        return None

    def release(self, sensor: str) -> None:
        """The sensor has changed its state, so it is neither dead nor stuck."""
        scene = self.scene
        self.health.blamed.pop(sensor, None)
        if scene.faulty.get(sensor) in ("silent", "stuck"):
            del scene.faulty[sensor]
        if sensor in scene.doubted:
            scene.doubted.remove(sensor)

    def _condemn(self, sensor: str, why: str, since: float) -> float:
        self.scene.faulty[sensor], self.health.since[sensor] = why, since
        return since

    def _is_alone(self) -> bool:
        """Two sensors that keep time with each other are seeing somebody pace."""
        scene, count = self.scene, self.health.count
        return not any(
            name != scene.sensor and 3 * times > count[scene.sensor] and scene.now - scene.fired[name] < MINUTE
            for name, times in count.items()
        )

    def _look_over(self) -> None:
        scene, layout, health = self.scene, self.layout, self.health
        for name in layout.room_of:
            if scene.fired.get(name, LONG_AGO) > health.checked or name in scene.unavailable:
                health.idle.pop(name, None)
            elif name not in scene.lit and name not in scene.faulty:
                health.idle[name] = idle = health.idle.get(name, 0) + CHECK_MINUTES
                learned = layout.habits.idle_minutes.get(name)
                if learned and idle > DOUBT_SHARE * learned and name not in scene.doubted:
                    scene.doubted.append(name)
                if idle > (learned or (BUILT_IN_IDLE_MINUTES if name in layout.motion else inf)):
                    self._condemn(name, "silent", scene.fired.get(name, scene.now))
        health.minutes, health.checked = 0, scene.now
        for name, since in scene.lit.items():
            kind = "motion" if name in layout.motion else "presence" if name in layout.presence else ""
            if scene.now - max(since, scene.resumed) > STUCK_SECONDS.get(kind, inf) and name not in scene.unseen():
                self._condemn(name, "stuck", since)

    def explain(self, sensor: str, since: float) -> None:
        """A silence that began at `sensor` rang, and has ended with the resident on their feet.

        They may have rested under a dead sensor nearby, or gone out by a door whose sensor is dead. One that could
        explain two such silences, and has not fired between them, is taken to be dead.
        """
        scene, layout, blamed = self.scene, self.layout, self.health.blamed
        clock, suspects = LocalClock(layout), []
        front_door = sorted(layout.outer_doors.difference(layout.habits.unfamiliar), key=self._idle_order)[:1]
        for name in sorted(layout.beside(sensor)):
            rests = name not in layout.contacts and layout.kind_at(name) in (*RESTING, "office")
            leads_out = name in front_door and self._may_lead_out(sensor)
            if (rests or leads_out) and scene.fired.get(name, LONG_AGO) < since:
                suspects += [name] * (name in blamed and blamed[name] < since and name not in scene.faulty)
                blamed.setdefault(name, since)
        at_night = night_share(layout.body_hour(clock.hour(since))) > 0.5
        rested = [
            name
            for name in suspects
            if name not in layout.outer_doors and (layout.kind_at(name) == "bedroom") == at_night
        ]
        for name in rested or layout.outer_doors.intersection(suspects):
            self._condemn(name, "silent", scene.fired.get(name, blamed[name]))

    def _idle_order(self, sensor: str) -> tuple[float, str]:
        return self.layout.habits.idle_minutes.get(sensor, inf), sensor

    def recovers(self) -> float:
        """When a chattering sensor will have rested for long enough, if it does not fire again."""
        scene = self.scene
        rested = (scene.fired.get(name, LONG_AGO) for name, why in scene.faulty.items() if why == "chattering")
        return min(rested, default=inf) + RECOVERY_SECONDS

    def recover(self) -> None:
        scene = self.scene
        for name, why in list(scene.faulty.items()):
            if why == "chattering" and scene.fired.get(name, LONG_AGO) + RECOVERY_SECONDS <= scene.now:
                del scene.faulty[name]
