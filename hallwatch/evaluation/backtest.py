"""What would it have told me, and what would it catch? The trial, on a user's own log."""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from math import ceil
from zoneinfo import ZoneInfo

from hallwatch.errors import InputError
from hallwatch.evaluation.baselines import run_baselines
from hallwatch.evaluation.home import Home
from hallwatch.evaluation.incidents import KINDS
from hallwatch.evaluation.planting import plant
from hallwatch.evaluation.scoring import Outcome, Result, Score
from hallwatch.evaluation.split import ONE_DAY, Split, clock, day_of, longest_stretch, position, split_after, whole_days
from hallwatch.evaluation.trial import run_trial
from hallwatch.events import Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.alert import Alert
from hallwatch.training import train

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


def backtest(
    events: Sequence[Event],
    floorplan: Floorplan | None = None,
    *,
    timezone: str | None = None,
    contacts: Collection[str] = (),
    alerts_per_week: float = 1.0,
    quick: bool = False,
    seed: int = 0,
    progress: Callable[[str], None] = lambda _: None,
) -> Backtest:
    """Learn from the first days of events in time order, and test on the rest, untouched and with planted incidents.

    `quick` leaves out the curve and the baselines. `progress` is told of each long step as it starts.
    """
    plan = infer_floorplan(events, floorplan, timezone=timezone, contacts=contacts)
    moving = set(plan.movement_sensors())
    events = [event for event in events if event.sensor in plan.sensors]
    split = _split(events, plan.zone)
    if not all(any(event.sensor in moving for event in part) for part in (split.history, split.test)):
        raise InputError("the log needs readings of motion or door sensors, in both its earlier and its later days")
    home = Home([*split.history, *split.test], plan)
    rounds = ceil(MIN_INCIDENTS / (len(split.days()) // 2))
    plantings = [plant(home, split, kind, seed + number) for kind in KINDS for number in range(rounds)]
    settings = [alerts_per_week] if quick else [alerts_per_week * factor for factor in DIAL_FACTORS]
    trials = {}
    for setting in sorted(settings, key=lambda setting: setting != alerts_per_week):
        progress(f"testing with alerts a week set to {setting:g}")
        model = train(
            split.history, floorplan, timezone=timezone, contacts=contacts, alerts_per_week=setting, alerts_only=True
        )
        trials[setting] = run_trial(model, setting, split, plantings)
    curve = []
    if not quick:
        progress("testing the baselines")
        curve = [trials[setting].score for setting in settings]
        curve += run_baselines(split, model.floorplan, plantings, settings)
    chosen, train_from = trials[alerts_per_week], day_of(split.history[0].time, plan.zone)
    return Backtest(
        timezone=plan.zone.key,
        sensors=len(model.floorplan.sensors),
        train_from=train_from,
        train_days=(split.first_test_day - train_from).days,
        test_from=split.first_test_day,
        test_days=7 * split.weeks,
        alerts=chosen.alerts,
        score=chosen.score,
        outcomes=chosen.outcomes,
        curve=curve,
        notes=_notes(events, split, chosen.score, moving - set(model.floorplan.sensors)),
    )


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


def _notes(events: Sequence[Event], split: Split, score: Score, unknown: set[str]) -> list[str]:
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
    if missing := [kind for kind in KINDS if kind not in {planted.kind for planted in score.kinds}]:
        notes.append(f"This log has no time or place to plant these: {', '.join(missing)}.")
    return notes
