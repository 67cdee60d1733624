"""One day, cut into episodes. Learning and the daily summary see a day through this same code, labelled or not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from hallwatch.days import DAY_ENDS, DAY_STARTS, Day
from hallwatch.events import OFF, ON, Event, Span, within
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home import outings as presence
from hallwatch.home.layout import activations_in, rooms_of, sensors_in
from hallwatch.home.night import Night, find_night
from hallwatch.home.visits import stays
from hallwatch.routines.model import Place
from hallwatch.routines.preprocessing import Change, changes

USE_SECONDS = 600.0
"""Openings of one cupboard this close together are one use."""

UNSEEN_SHARE = 0.5
"""A stretch of the day is not judged if the person was out, or the sensors silent, for more of it than this."""


class Episode(NamedTuple):
    start: float
    end: float
    minute: float
    """The start, as a time of day."""

    @property
    def minutes(self) -> float:
        return (self.end - self.start) / 60


@dataclass(frozen=True)
class Observation:
    day: Day
    events: Sequence[Event]
    episodes: Mapping[Place, Sequence[Episode]]
    night: Night | None
    outings: Sequence[Span]
    absences: Sequence[Span]
    silences: Sequence[Span]

    def saw(self, place: Place, start: float, end: float) -> bool:
        """Whether an episode between these times of day would have shown."""
        unseen = [*self.absences, *self.silences, *(() if place.kind == "outing" else self.outings)]
        return not unseen or presence.share_covered(self.day.between(start, end), unseen) <= UNSEEN_SHARE

    def during(self, start: float, end: float) -> Sequence[Event]:
        return within(self.events, start, end)


def _uses(activations: Sequence[Event], floorplan: Floorplan) -> dict[Place, list[Span]]:
    contacts = set(floorplan.showing(Evidence.USE))
    uses: defaultdict[Place, list[Span]] = defaultdict(list)
    for event in activations:
        if event.sensor in contacts:
            earlier = uses[Place("use", event.sensor)]
            start = earlier.pop()[0] if earlier and event.time - earlier[-1][1] <= USE_SECONDS else event.time
            earlier.append((start, event.time))
    return uses


def observe(day: Day, events: Sequence[Event], floorplan: Floorplan) -> Observation:
    """`events` are in time order, and may reach beyond the day's span."""
    span = day.span
    events = within(events, *span)
    activations = activations_in(events, floorplan)
    bedroom = sensors_in(floorplan, "bedroom")
    outings = presence.outings(activations, floorplan.outer_doors or (), span[1])
    absences = presence.absences(activations, span)
    last_night, night = (
        find_night(evening, activations, span, floorplan, [*outings, *absences])
        for evening in (Day(day.date - timedelta(days=1), day.zone), day)
    )

    first = last_night.end if last_night else day.instant(DAY_STARTS)
    last = night.start if night else day.instant(DAY_ENDS)
    awake = within(activations, first, last)
    found = {
        **{Place("stay", room): spans for room, spans in stays(awake, floorplan, outings).items()},
        **_uses(awake, floorplan),
        Place("outing"): [outing for outing in outings if day.instant(DAY_STARTS) <= outing[0] < day.instant(DAY_ENDS)],
        Place("night"): [(night.start, night.end)] if night else [],
    }
    episodes = {place: [Episode(a, b, day.minutes(a)) for a, b in spans] for place, spans in found.items()}
    return Observation(day, events, episodes, night, outings, absences, presence.silences(activations, span, bedroom))


def steps_taken(
    day: Observation, episode: Episode, place: Place, floorplan: Floorplan, noise: Mapping[str, float]
) -> list[Change]:
    """The order in which a room's sensors first respond. Repeats and `OFF`s tell only of the sensors' hold times."""
    if place.kind != "stay":
        return []
    own = {
        name
        for name, room in rooms_of(floorplan).items()
        if room == place.name and not floorplan.sensors[name].shows(Evidence.TEMPERATURE)
    }
    events = [event for event in day.during(episode.start, episode.end) if event.sensor in own and event.state != OFF]
    return [change for change in changes(events, noise) if change.number == 1 and change.state != OFF]


def step_words(steps: Sequence[str]) -> list[str]:
    """`kettle:ON:1` as `kettle`, and `cup:ABSENT:1` as `cup absent`."""
    parts = (step.rpartition(":")[0].rpartition(":") for step in steps)
    return [sensor if state == ON else f"{sensor} {state.lower()}" for sensor, _, state in parts]
