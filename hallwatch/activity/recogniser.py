"""Names the current activity, a reading at a time: CASAS-AR in Dahmen et al. (2017)."""

from collections.abc import Iterable

from hallwatch.activity.features import MEMORY_EVENTS, VisitWindow
from hallwatch.activity.model import ActivityModel, Classifier, Translator, standard_home
from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan

WARM_UP_EVENTS = MEMORY_EVENTS
"""After a restart, this many past readings restore the answers, unless the person has been in one room for them all."""


class _Classifying:
    """Asks a forest about a window. Classes of one name, such as the parts of `Other`, vote together."""

    def __init__(self, classifier: Classifier, home: Floorplan, *, compact: bool = False) -> None:
        self._window = VisitWindow(home)
        self._votes = classifier.forest.votes_in_place if compact else classifier.forest.votes
        self.names = sorted({activity.name for activity in classifier.activities})
        self._name_of = [self.names.index(activity.name) for activity in classifier.activities]
        self.current: str | None = None
        self.standard: list[float] = []
        """f.standard of the window that `current` was named from."""

    def _classify(self) -> None:
        self.standard = self._window.standard()
        totals = [0.0] * len(self.names)
        for name, votes in zip(self._name_of, self._votes(self._window.extended(self.standard)), strict=True):
            totals[name] += votes
        self.current = self.names[totals.index(max(totals))]


class Recogniser(_Classifying):
    """For the home that the model was trained in. The floorplan gives the time zone and sensors' former names."""

    def __init__(self, model: ActivityModel, floorplan: Floorplan, *, compact: bool = False) -> None:
        super().__init__(model, model.home(floorplan.timezone), compact=compact)
        numbers = self._window.numbers
        for name, sensor in floorplan.sensors.items():
            aliases = (name, *sensor.formerly)
            if known := [numbers[alias] for alias in aliases if alias in model.sensors]:
                numbers.update(dict.fromkeys(aliases, known[0]))

    def knows(self, sensor: str) -> bool:
        return sensor in self._window.numbers

    def warm_up(self, events: Iterable[Event]) -> None:
        """Take in past readings, naming only the last. Far quicker than observing each."""
        if sum(map(self._window.push, events)):
            self._classify()

    def observe(self, event: Event) -> str | None:
        """The activity as of this reading. An unknown sensor changes nothing; None until a known one is heard."""
        if self._window.push(event):
            self._classify()
        return self.current


class PortableRecogniser(_Classifying):
    """For a home that the model has not seen. The floorplan must give its rooms' kinds and its outer doors."""

    def __init__(self, model: ActivityModel, floorplan: Floorplan) -> None:
        if model.portable is None:
            raise InputError("only a model that was trained on a labelled log can name activities in another home")
        super().__init__(model.portable, standard_home(floorplan.timezone))
        self._translator = Translator(floorplan)

    def observe(self, event: Event) -> str | None:
        """The activity as of this reading. None until the first movement."""
        if translated := self._translator.translate(event):
            self._window.push(translated)
            self._classify()
        return self.current
