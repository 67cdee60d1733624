"""What would it have told me, and how soon? Both trials, on a user's own log."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import islice
from math import ceil
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from hallwatch.detectors.learning import Choice
from hallwatch.errors import InputError
from hallwatch.evaluation.baselines import run_baselines
from hallwatch.evaluation.home import Home
from hallwatch.evaluation.incidents import KINDS
from hallwatch.evaluation.lies import CASES, EVERY_DAYS, Lie, plant_falls, plant_lies
from hallwatch.evaluation.long_lie import Delay, judge_lies, lie_futures, typical_minutes
from hallwatch.evaluation.planting import Planted, plant
from hallwatch.evaluation.replay import Played, Replay, play
from hallwatch.evaluation.scoring import Outcome, Result, Score
from hallwatch.evaluation.split import ONE_DAY, Split, clock, day_of, longest_stretch, position, split_after, whole_days
from hallwatch.evaluation.trial import Trial, incident_futures, judge_trial
from hallwatch.evaluation.waits import HOURS, USUAL_SETTING, Setting, Waits, gather_waits
from hallwatch.events import Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.readings import interpret
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.given import Readings, given_log
from hallwatch.messages.alert import Alert
from hallwatch.model import Model
from hallwatch.training import study

MIN_WHOLE_DAYS = 4
"""Two to learn from and two to test on."""

TRAIN_DAYS = 21
TRAIN_SHARE = 0.6
"""A log too short for three weeks of training gives this share of its days."""

MAX_WHOLE_DAYS = 105
"""Three weeks and twelve more. Of a longer log the latest days are used, which are most like today."""

MIN_INCIDENTS = 6
"""Of each kind. Few test days are planted on several times over, differently each time."""

DIAL_FACTORS = (0.3, 1.0, 3.0, 10.0)
"""The curve's settings, as multiples of the chosen alerts a week."""

FEW_TEST_DAYS = 14
"""With fewer, one alert more or less changes the weekly rate by over a half."""

CAVEAT = (
    "The incidents are planted, not real. A motion sensor cannot see a fall, only the stillness after one. "
    "Hallwatch is no medical device, and no substitute for an emergency button or a visit."
)


class Backtest(Result):
    long_lie: Waits | None
    """How long somebody who went down would wait for an alert. None if the log has no moment to plant that."""
    timezone: str
    sensors: int
    train_from: date
    train_days: int
    test_from: date
    test_days: float
    alerts: list[Alert]
    """All that the untouched test days raise. Those of `care` and `security` count as false."""
    score: Score
    """At the chosen alerts a week."""
    outcomes: list[Outcome]
    """Each planted incident, at that setting."""
    curve: list[Score]
    """Hallwatch and the baselines, each at several settings. Empty for a quick run."""
    notes: list[str]
    """What the reader must know about this log to weigh the result."""
    caveat: str = CAVEAT


Job = Callable[[], Any]


class _Tested(NamedTuple):
    trial: Trial
    delays: list[list[Delay]]
    """For each group of lies."""


def backtest(
    events: Readings,
    floorplan: Floorplan | None = None,
    *,
    timezone: str | None = None,
    contacts: Collection[str] = (),
    alerts_per_week: float = 1.0,
    detectors: Choice = None,
    quick: bool = False,
    baselines: bool = True,
    seed: int = 0,
    progress: Callable[[str], None] = lambda _: None,
    start: Callable[[Job], Job] = lambda job: job,
) -> Backtest:
    """Learn from the first days of events in time order, and test on the rest, untouched and with planted incidents.

    `quick` tries no other setting, and so gives no curve and recommends nothing. `baselines` adds those to the curve.
    `detectors` is as for `train`. `progress` is told of each long step as it starts.
    `start` is given each long job, which it may begin elsewhere, and returns what waits for the result.
    """
    given = given_log(events, (floorplan and floorplan.timezone) or timezone, contacts)
    events, contacts = given.events, given.contacts
    plan = infer_floorplan(events, floorplan, timezone=timezone, contacts=contacts)
    moving = set(plan.movement_sensors())
    events = interpret(events, plan.sensors)
    split = _split(events, plan.zone)
    if not all(any(event.sensor in moving for event in part) for part in (split.history, split.test)):
        raise InputError("the log needs readings of motion or door sensors, in both its earlier and its later days")
    home = Home([*split.history, *split.test], plan)
    rounds = ceil(MIN_INCIDENTS / (len(split.days()) // 2))
    plantings = [plant(home, split, kind, seed + number) for kind in KINDS for number in range(rounds)]
    rounds = ceil(MIN_INCIDENTS * EVERY_DAYS / len(split.days()))
    lies = plant_lies(home, split, range(seed, seed + rounds))
    falls = [plant_falls(home, split, hours, seed) for hours in HOURS]
    settings = [alerts_per_week] if quick else [alerts_per_week * factor for factor in DIAL_FACTORS]
    dial = settings if quick or USUAL_SETTING in settings else sorted([*settings, USUAL_SETTING])
    learned, model_for = study(split.history, floorplan, timezone, contacts, detectors=detectors, alerts_only=True)
    compared = start(partial(run_baselines, split, learned, plantings, settings)) if baselines and not quick else None
    running = {}
    for setting in sorted(dial, key=lambda setting: setting != alerts_per_week):
        groups = [lies, *falls] if setting == alerts_per_week else [lies]
        running[setting] = start(partial(_test, model_for(setting), setting, split, plantings, groups))
    tested: dict[float, _Tested] = {}
    for setting, result in running.items():
        progress(f"testing with alerts a week set to {setting:g}")
        tested[setting] = result()
    curve = [] if quick else [tested[setting].trial.score for setting in settings]
    if compared:
        progress("testing the baselines")
        curve += compared()
    chosen, train_from = tested[alerts_per_week].trial, day_of(split.history[0].time, plan.zone)
    return Backtest(
        long_lie=_waits(tested, alerts_per_week) if lies else None,
        timezone=plan.zone.key,
        sensors=len(learned.sensors),
        train_from=train_from,
        train_days=(split.first_test_day - train_from).days,
        test_from=split.first_test_day,
        test_days=7 * split.weeks,
        alerts=chosen.alerts,
        score=chosen.score,
        outcomes=chosen.outcomes,
        curve=curve,
        notes=_notes(events, split, chosen.score, lies, moving - set(learned.sensors)),
    )


def _test(
    model: Model, setting: float, split: Split, plantings: Sequence[Planted], groups: Sequence[Sequence[Lie]]
) -> _Tested:
    """Both trials, on one run of the test days."""
    incidents = incident_futures(plantings)
    played = play(Replay(model), split, [*incidents, *lie_futures(lie for lies in groups for lie in lies)])
    rung = iter(played.futures)
    trial = judge_trial(Played(played.alerts, list(islice(rung, len(incidents)))), setting, split, plantings)
    return _Tested(trial, [judge_lies(lies, list(islice(rung, len(lies)))) for lies in groups])


def _waits(tested: Mapping[float, _Tested], chosen: float) -> Waits:
    settings = [
        Setting(setting=setting, false_per_week=trial.score.false_per_week, typical_minutes=typical_minutes(delays[0]))
        for setting, (trial, delays) in sorted(tested.items())
    ]
    delays, *falls = tested[chosen].delays
    return gather_waits(delays, falls, settings)


def _split(events: Sequence[Event], zone: ZoneInfo) -> Split:
    stretch = longest_stretch(events, zone)
    days = whole_days(stretch, zone)
    if days < MIN_WHOLE_DAYS:
        raise InputError(
            f"the log is too short to evaluate: it needs {MIN_WHOLE_DAYS} whole days in a row, not counting its first "
            f"and last, and has {days}"
        )
    if days > MAX_WHOLE_DAYS:
        eve = day_of(stretch[-1].time, zone) - (MAX_WHOLE_DAYS + 1) * ONE_DAY
        stretch = stretch[position(stretch, clock(eve, 0, zone)) :]
    return split_after(stretch, min(TRAIN_DAYS, round(TRAIN_SHARE * days)), zone)


def _notes(events: Sequence[Event], split: Split, score: Score, lies: Sequence[Lie], unknown: set[str]) -> list[str]:
    notes = []
    first, last = day_of(split.history[0].time, split.zone), day_of(split.end, split.zone)
    if first - day_of(events[0].time, split.zone) > ONE_DAY or split.end < events[-1].time:
        notes.append(
            f"Only {first} to {last} was used: the longest stretch with readings on every day, "
            f"and of that at most the last {MAX_WHOLE_DAYS} days."
        )
    if (days := len(split.days())) < FEW_TEST_DAYS:
        notes.append(f"With {days} test days the weekly rate is rough. Five weeks of log give a steadier one.")
    if unknown:
        notes.append(f"Not heard during training, so passed over: {', '.join(sorted(unknown))}.")
    if missing := [case for case in CASES if case not in {lie.case for lie in lies}]:
        notes.append(f"The test days have no moment for these, so the wait is unknown: {', '.join(missing)}.")
    if missing := [kind for kind in KINDS if kind not in {planted.kind for planted in score.kinds}]:
        notes.append(f"This log has no time or place to plant these: {', '.join(missing)}.")
    return notes
