"""Names the current activity."""

from hallwatch.activity.features import MEMORY_EVENTS, Window
from hallwatch.activity.model import ActivityModel
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan

WARM_UP_EVENTS = MEMORY_EVENTS


class Recogniser:
    def __init__(self, model: ActivityModel, floorplan: Floorplan) -> None:
        self._model, self._window = model, Window(floorplan)

    def warm_up(self, events: list[Event]) -> None:
        """Take in past readings without naming each, which is far quicker than `observe`."""
        for event in events:
            self._window.push(event)

    def observe(self, event: Event) -> str | None:
        if not self._window.push(event):
            return None
        votes = self._model.forest.votes(self._window.standard())
        return self._model.classes[votes.index(max(votes))]
