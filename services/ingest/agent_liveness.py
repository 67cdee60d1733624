"""Which of a site's agents are alive, and what tables they hold. Only ingest decides that an agent is dead."""

from collections.abc import Iterable

from services.runtime.clock import Clock, Timer

AGENT_WAIT_SECONDS = 30.0
"""The bounded wait: three of the slowest heartbeats, and enough for a container to restart."""
SUSPENSION_WAITS = 10
"""An agent that sends heartbeats but no answers counts as dead for this many waits, so it seldom holds alerts up."""


class AgentLiveness:
    def __init__(self, clock: Clock, wait: float) -> None:
        self.wait = wait
        self.versions: dict[str, tuple[str, ...]] = {}
        self._able: dict[str, float] = {}
        """When each agent last reported the table in force."""
        self._suspended: dict[str, float] = {}
        self._clock = clock
        self.listening = Timer(clock, wait, started=True)
        """Start it again after a time when we could not hear, or on asking for a table: neither counts as silence."""

    def hear(self, sensor: str, versions: tuple[str, ...], in_force: str) -> None:
        self.versions[sensor] = versions
        if in_force in versions and self._clock.elapsed() >= self._suspended.get(sensor, 0.0):
            self._able[sensor] = self._clock.elapsed()

    def suspend(self, sensor: str) -> None:
        """For an agent that left an order unanswered. One that is silent altogether is back at its next heartbeat."""
        if self.is_alive(sensor):
            del self._able[sensor]
            self._suspended[sensor] = self._clock.elapsed() + SUSPENSION_WAITS * self.wait

    def is_alive(self, sensor: str) -> bool:
        return self._clock.elapsed() - self._able.get(sensor, float("-inf")) < self.wait

    def is_dead(self, sensor: str) -> bool:
        """An agent that has not been heard yet is neither alive nor dead until the wait is over."""
        return self.listening.due and not self.is_alive(sensor)

    def all_hold(self, version: str, sensors: Iterable[str]) -> bool:
        """Whether every agent that isn't dead has its table of this version."""
        return all(version in self.versions.get(sensor, ()) or self.is_dead(sensor) for sensor in sensors)
