"""Whether a routine was done on one day."""

from typing import Literal, NamedTuple

from hallwatch.days import HOUR, clock_text, length_text
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import activations_in
from hallwatch.home.night import SMALL_HOURS
from hallwatch.routines.model import Place, Routine, RoutineModel
from hallwatch.routines.observation import Episode, Observation
from hallwatch.routines.preprocessing import flatten, moments
from hallwatch.routines.recognition import similarity
from hallwatch.routines.steps import step_words, steps_taken
from hallwatch.routines.timetable import BED_HOURS, main_episode

GRACE = 2 * HOUR
"""Up to this many minutes outside its window, a routine is early or late rather than missed."""

LENGTH_FACTOR = 1.5
LENGTH_MINUTES = 5.0
"""A length is unusual when it is beyond every one seen in training by this factor, and by this many minutes."""


class Judgement(NamedTuple):
    outcome: Literal["done", "different", "missed", "unseen"]
    how: str = ""


def judge(routine: Routine, model: RoutineModel, day: Observation, floorplan: Floorplan) -> Judgement:
    place = Place(routine.kind, routine.place)
    episodes = day.episodes.get(place, ())
    if episode := main_episode(episodes, *routine.window):
        how = _odd_length(routine, episode) or _odd_steps(routine, model, day, episode, floorplan)
        return Judgement("different" if how else "done", how)
    start, end = routine.window
    if routine.kind == "stay" and any(e.minute < start < e.minute + e.minutes for e in episodes):
        return Judgement("done")

    middles = [sum(other.window) / 2 for other in model.routines if (other.kind, other.place) == place]
    spare = [e for e in episodes if abs(e.minute - (start + end) / 2) <= min(abs(e.minute - m) for m in middles)]
    if episode := main_episode(spare, *(BED_HOURS if routine.kind == "night" else (start - GRACE, end + GRACE))):
        return Judgement("different", f"at {clock_text(episode.minute)} instead of about {routine.usual_time}")
    around = activations_in(day.during(*day.day.between(start, end)), floorplan)
    if routine.kind == "stay" and any(floorplan.sensors[event.sensor].room == routine.place for event in around):
        return Judgement("different", "only for a moment")
    seen = day.saw(place, *(SMALL_HOURS if routine.kind == "night" else routine.window))
    return Judgement("missed" if seen else "unseen")


def _odd_length(routine: Routine, episode: Episode) -> str:
    shortest = min(form.shortest_minutes for form in routine.forms)
    longest = max(form.longest_minutes for form in routine.forms)
    short = episode.minutes < min(shortest / LENGTH_FACTOR, shortest - LENGTH_MINUTES)
    long = episode.minutes > max(longest * LENGTH_FACTOR, longest + LENGTH_MINUTES)
    if routine.kind != "use" and (short or long):
        return f"{length_text(episode.minutes)} instead of about {length_text(routine.usual_minutes)}"
    return ""


def _odd_steps(routine: Routine, model: RoutineModel, day: Observation, episode: Episode, plan: Floorplan) -> str:
    taken = steps_taken(day, episode, Place(routine.kind, routine.place), plan, model.noise)
    items = flatten(moment.items for moment in moments(taken, {}))
    if not routine.steps or similarity(routine.steps, items) >= routine.least_similarity:
        return ""
    lacking = [step for step in routine.steps if step not in items]
    return f"without {', '.join(step_words(lacking))}" if lacking else ""
