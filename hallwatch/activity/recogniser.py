"""Names the current activity, a reading at a time: CASAS-AR in Dahmen et al. (2017)."""

from collections.abc import Iterable

from hallwatch.activity.features import MEMORY_EVENTS
from hallwatch.activity.model import ActivityModel, Classifier
from hallwatch.activity.portable import Translator, standard_home
from hallwatch.activity.visits import VisitWindow
from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan

WARM_UP_EVENTS = MEMORY_EVENTS
"""After a restart, this many past readings restore the answers, unless the person has been in one room for them all."""


class Vote:
    """Asks a forest. Classes of one name, such as the parts of `Other`, vote together."""

    def __init__(self, classifier: Classifier) -> None:
        self.names = sorted({activity.name for activity in classifier.activities})
        self._name_of = [self.names.index(activity.name) for activity in classifier.activities]
        self._forest = classifier.forest

    def winner(self, features: list[float]) -> int:
        """A position in `names`."""
        totals = [0.0] * len(self.names)
        for name, votes in zip(self._name_of, self._forest.votes(features), strict=True):
            totals[name] += votes
        return totals.index(max(totals))


class Recogniser:
    """For the home that the model was trained in. Only the floorplan's time zone is used: the model has the rest."""

    def __init__(self, model: ActivityModel, floorplan: Floorplan) -> None:
        self._window = VisitWindow(model.home(floorplan.timezone))
        self._vote = Vote(model)
        self.current: str | None = None

    def warm_up(self, events: Iterable[Event]) -> None:
        """Take in past readings, naming only the last. Far quicker than observing each."""
        if sum(map(self._window.push, events)):
            self.current = _name(self._window, self._vote)

    def observe(self, event: Event) -> str | None:
        """The activity as of this reading. An unknown sensor changes nothing; None until a known one is heard."""
        if self._window.push(event):
            self.current = _name(self._window, self._vote)
        return self.current


class PortableRecogniser:
    """For a home that the model has not seen. The floorplan must give its rooms' kinds and its outer doors."""

    def __init__(self, model: ActivityModel, floorplan: Floorplan) -> None:
        if model.portable is None:
            raise InputError("only a model that was trained on a labelled log can name activities in another home")
        self._translator = Translator(floorplan)
        self._window = VisitWindow(standard_home(floorplan.timezone))
        self._vote = Vote(model.portable)
        self.current: str | None = None

    def observe(self, event: Event) -> str | None:
        """The activity as of this reading. None until the first movement."""
        if translated := self._translator.translate(event):
            self._window.push(translated)
            self.current = _name(self._window, self._vote)
        return self.current


def _name(window: VisitWindow, vote: Vote) -> str:
    return vote.names[vote.winner(window.extended(window.standard()))]
