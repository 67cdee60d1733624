"""Which silences are likeliest to be emergencies. The false-alert budget goes to those first."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from hallwatch.detectors.base import Sample
from hallwatch.detectors.hazard.model import Spell, Waiting

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

TRIP_STAKES = 250.0
"""Falls in the small hours are a large share of all falls, and nobody is about to help. A room has this much at stake
then, in ordinary silences a week, however seldom it is visited."""

BUILT_IN_TRIPS = 5.0
FEWEST_TRIPS = 1.2
"""Silences a week in one room in the small hours: with no history, and at the least."""

PRIOR_SILENCES = 10.0
MAX_EXPOSURE = 8.0
"""A sensor's exposure is drawn towards the home's by this many silences, and is at most this many times it."""


class Silences(Waiting):
    trips: dict[str, PositiveFloat] = Field(default_factory=dict)
    """For each room, the silences a week that begin there in the small hours."""
    exposure: dict[str, PositiveFloat] = Field(default_factory=dict)
    """A sensor's activations for each silence, over the home's. Never below 1: sitting still is no safer."""

    def weigh(self, spell: Spell, sensor: str, room: str) -> Spell:
        if "trip" in spell.traits:
            return spell._replace(stakes=TRIP_STAKES / self.trips.get(room, BUILT_IN_TRIPS))
        return spell if "door" in spell.traits else spell._replace(exposure=self.exposure.get(sensor, 1.0))


def learn_stakes(samples: Sequence[Sample], history: "History") -> Silences:
    """From the silences of the history, each with its sensor as context."""
    layout = history.layout
    seen = Counter(layout.room_of[sample.context] for sample in samples if "trip" in sample.detail[0].traits)
    unknown = max(0.0, 1 - history.weeks)
    trips = {
        room: round(max(FEWEST_TRIPS, (seen[room] + unknown * BUILT_IN_TRIPS) / (history.weeks + unknown)), 1)
        for room in layout.kind_of
    }
    fired = Counter(event.sensor for stretch in history.activations for event in stretch)
    silences = Counter(sample.context for sample in samples)
    exposure = {
        name: (fired[name] * silences.total() / fired.total() + PRIOR_SILENCES) / (silences[name] + PRIOR_SILENCES)
        for name in sorted(layout.motion & fired.keys())
    }
    return Silences(
        trips=trips, exposure={name: round(min(MAX_EXPOSURE, x), 2) for name, x in exposure.items() if x > 1}
    )
