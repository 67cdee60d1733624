"""The silences and stays of a home's history, as the belief saw them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hallwatch.detectors.hazard.fit import Ended
from hallwatch.detectors.hazard.model import EDGES, Spell
from hallwatch.detectors.hazard.spells import USUAL_DOORS, USUAL_MOVEMENTS, USUAL_OUTINGS, Describer, Rhythm
from hallwatch.detectors.history import History
from hallwatch.events import Event
from hallwatch.home.belief import Belief
from hallwatch.home.episodes import outings
from hallwatch.home.rhythm import LocalClock, night_share
from hallwatch.home.state import HomeState
from hallwatch.home.whereabouts import LIKELY, chance_out, moving_until, stirs_again
from hallwatch.units import HOUR

SAMPLED_MOVEMENTS = 3000
"""Of the movements that start no silence, about this many stand for the rest."""

MAX_DAYTIME_SECONDS = 6 * HOUR
"""A longer silence by day, with no sign of leaving, was an outage or an incident, and is not learned from."""

PRIOR_WEEKS = 0.5
USUAL_SHARE = 0.3
"""A home's own movements by the hour are drawn this far towards the usual shape, so that no hour counts as empty."""


class Spells(NamedTuple):
    rhythm: Rhythm
    silences: list[Ended]
    stays: list[Ended]


def spells_of(history: History) -> Spells:
    spells = Spells(_rhythm(history), [], [])
    every = 1 + sum(map(len, history.activations)) // SAMPLED_MOVEMENTS
    for stretch in history.stretches:
        _collect(stretch, history, spells, every)
    return spells


def _collect(stretch: Sequence[Event], history: History, spells: Spells, every: int) -> None:
    layout, scene = history.layout, HomeState()
    belief, describer, resident = Belief(layout, scene), Describer(layout, scene, spells.rhythm), scene.resident
    belief.start(stretch[0].time)
    count, moves, stays = 0, 0, list[Spell]()
    for time, sensor, state, verdict in history.judged(stretch):
        scene.now = time
        seen, settled, stirred = resident.seen, resident.settled, resident.stirred
        is_silent = time - seen > EDGES[0] and moving_until(scene, layout) < time
        spell = describer.silence() if is_silent or count % every == 0 else None
        is_in = not is_silent or chance_out(scene, layout) < LIKELY
        has_stirred = (stirred is not None, stirs_again(scene))
        if not stays and (stirred or count % every == 0):
            stays = [describer.stay(), describer.stay(again=True)]
        belief.read(time, sensor, state)
        if verdict:
            belief.follow(verdict)
        if resident.seen <= seen:
            continue
        if spell and is_silent and (not is_in or _is_ordinary(spell.hour, time - seen)):
            spells.silences.append(Ended(seen, spell, time - seen))
        elif spell and not is_silent:
            spells.silences.append(Ended(seen, spell, 0.0, every))
        count, moves = count + 1, moves + 1
        if resident.settled != settled:
            for stay, has_started in zip(stays, has_stirred, strict=False):
                seconds = time - settled if has_started else 0.0
                if is_in:
                    spells.stays.append(Ended(settled, stay, seconds, moves if stirred else every))
            moves, stays = 0, []


def _is_ordinary(hour: float, seconds: float) -> bool:
    return seconds < MAX_DAYTIME_SECONDS or night_share(hour) + night_share(hour + MAX_DAYTIME_SECONDS / HOUR) > 0.1


def _rhythm(history: History) -> Rhythm:
    layout, weeks, clock = history.layout, history.weeks, LocalClock(history.layout)

    def by_hour(times: Sequence[float], reach: Sequence[float]) -> list[float]:
        counts = Counter(int(layout.body_hour(clock.hour(time))) for time in times)
        middle = len(reach) // 2
        return [
            sum(counts[(at + off - middle) % 24] * w for off, w in enumerate(reach)) / sum(reach) for at in range(24)
        ]

    moved = by_hour([event.time for stretch in history.activations for event in stretch], (1, 2, 1))
    left = by_hour([start for stretch in history.stretches for start, _ in outings(stretch, layout)], (1, 2, 3, 2, 1))
    doors = [event.time for stretch in history.activations for event in stretch if event.sensor in layout.outer_doors]
    opened = zip(by_hour(doors, (1, 2, 3, 2, 1)), USUAL_DOORS, strict=True)
    scale = sum(moved) / sum(USUAL_MOVEMENTS)
    movements = (
        ((1 - USUAL_SHARE) * own + (USUAL_SHARE * scale + PRIOR_WEEKS) * usual) / (weeks + PRIOR_WEEKS)
        for own, usual in zip(moved, USUAL_MOVEMENTS, strict=True)
    )
    return Rhythm(
        movements=tuple(round(rate, 1) for rate in movements),
        known=round(max(Rhythm().known, weeks / (weeks + PRIOR_WEEKS)), 2),
        doors=tuple(round((own + PRIOR_WEEKS * usual) / (weeks + PRIOR_WEEKS), 2) for own, usual in opened),
        outings=tuple(round((own + PRIOR_WEEKS * USUAL_OUTINGS) / (weeks + PRIOR_WEEKS), 3) for own in left),
    )
