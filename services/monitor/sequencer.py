"""Puts a site's steps and verdicts, which come from many senders, back in the journal's order."""

from collections.abc import Collection, Iterable

from hallwatch.events import ON
from hallwatch.messages.aadp import Step, Verdict
from hallwatch.trajectory.agent import stand_in
from services.bus.payloads import Steps

AHEAD = 10_000
"""How far past the next step anything is kept. The rest is asked for again when its turn comes."""
STALL_SECONDS = 1.0
"""How long a verdict may take before everything is asked for again. One normally takes under a millisecond."""
FRESH_SECONDS = 60.0
"""An older alarm is part of a backlog, which is judged in full."""


class Sequencer:
    def __init__(self, seq: int) -> None:
        self.seq = seq
        """The last step that was judged."""
        self.head = seq
        self.clock: float | None = None
        self._steps: dict[int, Step] = {}
        self._verdicts: dict[int, dict[str, Verdict]] = {}
        self._waiting: tuple[int, float] | None = None
        """The `seq` that we are stuck after, and when to ask next."""
        self.asked = 0
        """How many times in a row a catch-up has been asked for without getting any further."""

    @property
    def behind(self) -> bool:
        return self.seq < self.head

    def take_steps(self, batch: Steps) -> None:
        self._steps.update((step.seq, step) for step in batch.steps if 0 < step.seq - self.seq <= AHEAD)
        if batch.head >= self.head:
            self.head, self.clock = batch.head, batch.clock

    def take_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        for verdict in verdicts:
            if 0 < verdict.seq - self.seq <= AHEAD:
                self._verdicts.setdefault(verdict.seq, {}).setdefault(verdict.sensor, verdict)

    def overtake(self, alarms: Collection[str], judged: int) -> bool:
        """Answer blind for the agent that the next step waits for, if a fresh alarm is held up behind it.

        Steps up to `judged` had their verdicts before a restart, and must get the same again.
        """
        step = self._steps.get(self.seq + 1)
        if not (alarms and step and step.order and step.seq > judged):
            return False
        fresh = (self.clock or 0.0) - FRESH_SECONDS
        if not any(s.sensor in alarms and s.state == ON and s.time >= fresh for s in self._steps.values()):
            return False
        self.take_verdicts(answer for answer in stand_in(step.order) if isinstance(answer, Verdict))
        return True

    def peek(self) -> tuple[Step, Verdict | None] | None:
        """The next step, once its verdict is here. Only the agent that was asked can answer."""
        step = self._steps.get(self.seq + 1)
        if step is None or step.order is None:
            return step and (step, None)
        answers = self._verdicts.get(step.seq, {})
        verdict = answers.get(step.order.sensor)
        if verdict and (verdict.time, verdict.started) != (step.order.time, step.order.started):
            del answers[step.order.sensor]
            return None
        return verdict and (step, verdict)

    def move_on(self) -> None:
        self.seq, self.asked = self.seq + 1, 0
        del self._steps[self.seq]
        self._verdicts.pop(self.seq, None)

    def should_ask(self, now: float) -> bool:
        """Whether to ask for a catch-up now. Steps come in order, so a missing one is asked for at once."""
        if self._waiting is None or self._waiting[0] != self.seq:
            self._waiting = self.seq, now + (STALL_SECONDS if self.seq + 1 in self._steps else 0)
        if now < self._waiting[1]:
            return False
        self._waiting, self.asked = (self.seq, now + STALL_SECONDS), self.asked + 1
        return True
