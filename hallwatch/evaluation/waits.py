"""The long-lie trial as a carer reads it: how long the wait for an alert is, where and when, and what to set."""

from collections.abc import Mapping, Sequence
from math import inf

from hallwatch.evaluation.lies import CASES
from hallwatch.evaluation.long_lie import Delay, minutes_within, typical_minutes
from hallwatch.evaluation.scoring import Result
from hallwatch.units import MINUTE
from hallwatch.wording import duration

HOURS = ((5, 9), (9, 13), (13, 17), (17, 21), (21, 25), (1, 5))
"""The columns of the table by hour and room."""

DESCRIPTIONS = {
    "morning": "A fall on getting up, 05:00 to 08:00",
    "day": "A fall by day, 08:00 to 20:00",
    "evening": "A fall in the evening, 20:00 to 01:00",
    "night": "A fall at night, 01:00 to 05:00",
    "stirring": "On the floor by day, stirring now and then",
    "coming home": "A fall just after coming home",
    "walks out": "Going out at night, and not coming back",
}

USUAL_SETTING = 1.0
HIGHEST_SETTING = 7.0
"""Beyond a false alert a day, people stop answering, which no shorter wait makes up for."""

CLEAR_SHARE = 0.25
CLEAR_MINUTES = 30.0
"""A wait is clearly shorter if it falls by both of these. Less is not worth several times the false alerts."""


class Wait(Result):
    """Some lies of one sort. A time is None if it is over 24 hours."""

    planted: int
    unreported: int
    """Those that raised no alert in 24 hours."""
    median_minutes: float | None
    p90_minutes: float | None
    """Nine in ten were reported within this."""


class CaseWait(Wait):
    case: str
    description: str


class RoomWaits(Result):
    room: str
    waits: list[Wait | None]
    """For each of `hours`; None if nobody was in the room at those hours of the test days."""


class Setting(Result):
    """What one setting of alerts a week gave."""

    setting: float
    false_per_week: float
    typical_minutes: float


class Waits(Result):
    """The long-lie trial, at the chosen alerts a week."""

    typical_minutes: float
    """The geometric mean of the delays, each held between 5 minutes and 24 hours, with the cases weighing alike."""
    headline: str
    hours: list[str]
    rooms: list[RoomWaits]
    """Falls after which nothing moves. They are planted apart from the cases, a few in each room and span of hours."""
    cases: list[CaseWait]
    settings: list[Setting]
    recommended: float | None
    """The alerts a week to set; None if no other setting was tried."""
    advice: str
    delays: list[Delay]
    """Each lie of the cases."""


def gather_waits(delays: Sequence[Delay], falls: Sequence[Sequence[Delay]], settings: Sequence[Setting]) -> Waits:
    """`falls` has a list for each of `HOURS`."""
    typical = typical_minutes(delays)
    headline = f"Somebody who went down and stayed down would typically wait {wait_words(typical)} for an alert."
    if unreported := sum(delay.minutes is None for delay in delays):
        headline += f" In {unreported} of {len(delays)} tries, none came within 24 hours."
    cases = {case: _wait([delay for delay in delays if delay.case == case]) for case in CASES}
    recommended, advice = recommend({one.setting: one for one in settings})
    return Waits(
        typical_minutes=typical,
        headline=headline,
        hours=[f"{first:02}–{last % 24:02}" for first, last in HOURS],
        rooms=[
            RoomWaits(room=room, waits=[_wait([fall for fall in span if fall.room == room]) for span in falls])
            for room in sorted({fall.room for span in falls for fall in span})
        ],
        cases=[
            CaseWait(case=case, description=DESCRIPTIONS[case], **dict(wait)) for case, wait in cases.items() if wait
        ],
        settings=list(settings),
        recommended=recommended,
        advice=advice,
        delays=list(delays),
    )


def recommend(tried: Mapping[float, Setting]) -> tuple[float | None, str]:
    """One false alert a week, unless more buy a clearly shorter wait. The words say which, and at what price."""
    if len(tried) == 1:
        return None, "Only one setting of alerts a week was tried, so none is recommended."
    best = usual = tried[USUAL_SETTING]
    higher = [tried[setting] for setting in sorted(tried) if USUAL_SETTING < setting <= HIGHEST_SETTING]
    for one in higher:
        if best.typical_minutes - one.typical_minutes >= max(CLEAR_MINUTES, CLEAR_SHARE * best.typical_minutes):
            best = one
    if best is not usual:
        why = f"That clearly shortens the typical wait, {_trade(usual, best)}."
    elif higher:
        why = f"Allowing {higher[-1].setting:g} buys no clearly shorter wait: it goes {_trade(usual, higher[-1])}."
    else:
        why = f"No setting between that and {HIGHEST_SETTING:g} was tried."
    return best.setting, f"Set alerts a week to {best.setting:g}. {why}"


def wait_words(minutes: float | None) -> str:
    return "over 24 h" if minutes is None else duration(max(1, round(minutes)) * MINUTE)


def _trade(low: Setting, high: Setting) -> str:
    return (
        f"from {wait_words(low.typical_minutes)} to {wait_words(high.typical_minutes)}, "
        f"with {high.false_per_week:.1f} false alerts a week against {low.false_per_week:.1f}"
    )


def _wait(delays: Sequence[Delay]) -> Wait | None:
    if not delays:
        return None
    middle, most = (None if (minutes := minutes_within(delays, share)) == inf else minutes for share in (0.5, 0.9))
    unreported = sum(delay.minutes is None for delay in delays)
    return Wait(planted=len(delays), unreported=unreported, median_minutes=middle, p90_minutes=most)
