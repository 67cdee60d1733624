"""A simulated resident who answers check-ins with a given chance when in and well, and never when out or down."""

from collections.abc import Iterator, Sequence
from math import inf
from random import Random
from typing import Self

from hallwatch.evaluation.home import Home
from hallwatch.evaluation.lies import AWAY_SECONDS
from hallwatch.evaluation.replay import Replay
from hallwatch.evaluation.split import between, through
from hallwatch.events import ON, Event
from hallwatch.messages.alert import Alert
from hallwatch.messages.question import Question
from hallwatch.model import Model

BUTTON = "ok button"
PRESS_SECONDS = 60.0
SAME_MOMENT_SECONDS = 60.0
"""A hall's sensor may be logged this long before the door that let somebody in."""


def is_out(home: Home, time: float) -> bool:
    """By the untouched log alone: an outer door ends this silence, which is the trial's rule for coming home."""
    moves, at = home.activations, through(home.activations, time)
    if not 0 < at < len(moves):
        return True
    arriving = between(moves, moves[at].time, moves[at].time + SAME_MOMENT_SECONDS)
    is_long = moves[at].time - moves[at - 1].time >= AWAY_SECONDS
    return is_long and any(event.sensor in home.outer_doors for event in arriving)


class Answering(Replay):
    """Each question is answered independently, or with `all_or_none` each check-in as a whole."""

    def __init__(self, model: Model, home: Home, chance: float, all_or_none: bool = False, seed: int = 0) -> None:
        super().__init__(model)
        self._home, self._chance, self._all_or_none, self._seed = home, chance, all_or_none, seed
        self._heard, self._press, self._is_down = 0, inf, False

    def fork(self) -> Self:
        other = super().fork()
        other._is_down = True
        return other

    def read(self, events: Sequence[Event], until: float) -> Iterator[Alert]:
        if self._is_down:
            yield from super().read(events, until)
            return
        for event in events:
            yield from self._wait(event.time)
            yield from super().read([event], event.time)
        yield from self._wait(until)

    def _wait(self, until: float) -> Iterator[Alert]:
        while (time := min(self._press, self.monitor.wake)) <= until:
            if time == self._press:
                self._press = inf
                yield from super().read([Event(time, BUTTON, ON)], time)
            else:
                yield from (alert for alert in self.monitor.advance(time) if alert.revision == 0)
            for question in self.monitor.questions[self._heard :]:
                self._heard += 1
                if question.status == "asked" and self._answers(question):
                    self._press = time + PRESS_SECONDS

    def _answers(self, question: Question) -> bool:
        luck = Random(f"{self._seed} {question.id} {1 if self._all_or_none else question.level}").random()
        return luck < self._chance and not is_out(self._home, question.time.timestamp())
