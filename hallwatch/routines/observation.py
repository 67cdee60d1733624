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
from hallwatch.home.episodes import Episodes, Night, Visit, episodes, share_covered
from hallwatch.home.layout import Layout, rooms_of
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
    past: Episodes
    awake: Span
    """From getting up to going to bed; where those are not known, from and until 04:00."""
    last_night: Night | None

    @property
    def visits(self) -> list[Visit]:
        start, end = self.day.between(DAY_STARTS, DAY_ENDS)
        return [visit for visit in self.past.visits if start <= visit.start < end]

    def saw(self, place: Place, start: float, end: float) -> bool:
        """Whether an episode between these times of day would have shown."""
        unseen = [*self.past.gaps, *(() if place.kind == "outing" else self.past.outings)]
        return not unseen or share_covered(self.day.between(start, end), unseen) <= UNSEEN_SHARE

    def during(self, start: float, end: float) -> Sequence[Event]:
        return within(self.events, start, end)


def _uses(signs: Sequence[tuple[float, str]], floorplan: Floorplan) -> dict[Place, list[Span]]:
    contacts = set(floorplan.showing(Evidence.USE))
    uses: defaultdict[Place, list[Span]] = defaultdict(list)
    for time, sensor in signs:
        if sensor in contacts:
            earlier = uses[Place("use", sensor)]
            start = earlier.pop()[0] if earlier and time - earlier[-1][1] <= USE_SECONDS else time
            earlier.append((start, time))
    return uses


def observe(day: Day, events: Sequence[Event], layout: Layout, past: Episodes | None = None) -> Observation:
    """`events` are in time order, and may reach beyond the day's span. So may `past`, if they have been played."""
    past = past or episodes(events, layout, day.span)
    last_night, night = past.night(Day(day.date - timedelta(days=1), day.zone)), past.night(day)
    start, end = day.between(DAY_STARTS, DAY_ENDS)
    awake = last_night.end if last_night else start, night.start if night else end
    found: defaultdict[Place, list[Span]] = defaultdict(list, _uses(past.signs_in(*awake), layout.floorplan))
    for stay in past.stays(*awake):
        found[Place("stay", stay.room)].append(stay[:2])
    found[Place("outing")] = [outing for outing in past.outings if start <= outing[0] < end]
    found[Place("night")] = [(night.start, night.end)] if night else []
    timed = {place: [Episode(a, b, day.minutes(a)) for a, b in spans] for place, spans in found.items()}
    return Observation(day, within(events, *day.span), timed, night, past, awake, last_night)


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
