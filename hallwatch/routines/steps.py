"""The steps of a stay: the order in which its room's sensors first respond."""

from collections.abc import Mapping, Sequence

from hallwatch.events import OFF, ON
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import rooms_of
from hallwatch.routines.model import Place
from hallwatch.routines.observation import Episode, Observation
from hallwatch.routines.preprocessing import Change, changes


def steps_taken(
    day: Observation, episode: Episode, place: Place, floorplan: Floorplan, noise: Mapping[str, float]
) -> list[Change]:
    """Repeats and `OFF`s are left out: they tell more about a motion sensor's hold time than about the person."""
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
