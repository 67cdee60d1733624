"""How long somebody who goes down waits for an alert, in real homes. The manual's accuracy page has the protocol.

python -m benchmarks.long_lie --data FOLDER [--homes tihm:held-out tuning casas-flat 0cda9] [--cat] [--show false slow]
"""

import argparse
import sys
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.answering import BUTTON, Answering
from benchmarks.conditions import Lies, plant_under
from benchmarks.outages import Interrupted
from benchmarks.real_homes import RealHome, find_homes, load_home
from benchmarks.trial import row
from hallwatch.detectors.catalogue import DEFAULT, DETECTORS
from hallwatch.evaluation.lies import CASES
from hallwatch.evaluation.long_lie import Delay, judge_lies, lie_futures, minutes_within, typical_minutes
from hallwatch.evaluation.replay import Replay, play, rings
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.alert import Alert
from hallwatch.messages.question import Question
from hallwatch.model import Model
from hallwatch.training import train

SLOW_MINUTES = 480


class Conditions(NamedTuple):
    """As the command's options."""

    alerts_per_week: float = 1.0
    cat: bool = False
    held_pirs: bool = False
    outages: bool = False
    without: Collection[str] = ()
    seed: int = 0
    rounds: int = 1
    answers: float | None = None
    all_or_none: bool = False


class LongLie(NamedTuple):
    alerts: list[Alert]
    """All that the untouched days raise, `system` alerts too."""
    weeks: float
    delays: list[Delay]
    questions: Sequence[Question] = ()
    """Those asked on the untouched days, second ones too."""

    @property
    def night_questions(self) -> list[Question]:
        return [question for question in self.questions if not 6 <= question.time.hour < 23]

    @property
    def false_alerts(self) -> list[Alert]:
        return [alert for alert in self.alerts if rings(alert)]

    @property
    def false_per_week(self) -> float:
        return len(self.false_alerts) / self.weeks


def run_long_lie(model: Model, planted: Lies, replay: Replay | None = None) -> LongLie:
    """The model, which has learned from `planted.split.history`, on the untouched test days and on each lie.

    `replay` runs it under other conditions than those of `detect`.
    """
    replay = replay or Replay(model)
    played = play(replay, planted.split, lie_futures(planted.lies))
    asked = [question for question in replay.monitor.questions if question.status == "asked"]
    return LongLie(played.alerts, planted.split.weeks, judge_lies(planted.lies, played.futures), asked)


def try_home(real: RealHome, given: Conditions) -> LongLie:
    seeds = range(given.seed, given.seed + given.rounds)
    planted = plant_under(real.home, real.split, seeds, cat=given.cat, held_pirs=given.held_pirs)
    model = train_for(
        real,
        planted,
        alerts_per_week=given.alerts_per_week,
        pets=given.cat,
        without=given.without,
        asks=given.answers is not None,
    )
    if given.answers is not None:
        return run_long_lie(model, planted, Answering(model, real.home, given.answers, given.all_or_none, given.seed))
    return run_long_lie(model, planted, Interrupted(model, planted.split.start) if given.outages else None)


def train_for(
    real: RealHome,
    planted: Lies,
    *,
    alerts_per_week: float = 1.0,
    pets: bool = False,
    without: Collection[str] = (),
    asks: bool = False,
) -> Model:
    """With no floorplan, but for `pets`, `check_in` and its button, or the sensors' names if there is no history."""
    history = planted.split.history
    names = sorted({event.sensor for event in history} or real.home.plan.sensors)
    plan = Floorplan(sensors=names, pets=pets) if pets or not history else None
    if asks:
        plan = Floorplan(sensors=dict.fromkeys(names) | {BUTTON: {"kind": "ok_button"}}, pets=pets, check_in={})
    chosen = {kind.name for kind in DEFAULT}.difference(without)
    return train(
        history, plan, contacts=real.contacts, alerts_per_week=alerts_per_week, detectors=chosen, alerts_only=True
    )


def spread(delays: Sequence[Delay]) -> str:
    if not delays:
        return ""
    middle, worst = (minutes_within(delays, share) for share in (0.5, 0.9))
    never = sum(delay.minutes is None for delay in delays)
    cell = "/".join("never" if minutes == inf else f"{minutes:.0f}" for minutes in (middle, worst))
    return f"{cell} (never in {never} of {len(delays)})" if never else cell


def heading() -> None:
    print("Median / 90th percentile of the minutes to the first alert.\n")
    row("Homes", "Test days", "Lies", "False a week", "Worst home", "Typical", *CASES)
    row(*["---"] * (6 + len(CASES)))


def report(name: str, homes: Collection[LongLie]) -> None:
    """False alerts are the mean of the homes' rates. Delays are pooled."""
    rates = [home.false_per_week for home in homes]
    delays = [delay for home in homes for delay in home.delays]
    cases = [spread([delay for delay in delays if delay.case == case]) for case in CASES]
    days, typical = 7 * sum(home.weeks for home in homes), f"{typical_minutes(delays):.0f}" if delays else ""
    row(name, f"{days:.0f}", str(len(delays)), f"{fmean(rates):.2f}", f"{max(rates):.2f}", typical, *cases)


def report_questions(homes: Collection[LongLie]) -> None:
    print()
    for what, field in (("Questions a week", "questions"), ("Between 23:00 and 06:00", "night_questions")):
        rates = [len(getattr(home, field)) / home.weeks for home in homes]
        print(f"{what}: {fmean(rates):.2f}; in the worst home {max(rates):.2f}")


def by_hour(delays: Sequence[Delay]) -> None:
    """Falls after which nothing moves, by the hour in which they happen."""
    still = [delay for delay in delays if delay.case in ("morning", "day", "evening", "night")]
    print()
    row("Hour", "Lies", "Median / 90th percentile")
    row(*["---"] * 3)
    for hour in range(24):
        own = [delay for delay in still if datetime.fromtimestamp(delay.start, UTC).hour == hour]
        row(f"{hour:02}", str(len(own)), spread(own))


def show(results: Mapping[str, LongLie], what: Sequence[str]) -> None:
    for name, result in results.items():
        for alert in result.alerts:
            if ("system" if alert.category == "system" else "false") in what:
                print(f"{name} {alert.time:%Y-%m-%d %H:%M} {alert.kind} [{alert.sensor}]: {alert.reason}")
        for delay in result.delays:
            if "lies" in what or ("slow" in what and (delay.minutes or inf) > SLOW_MINUTES):
                end = "never" if delay.minutes is None else f"{delay.kind} after {delay.minutes:.0f} min"
                start = datetime.fromtimestamp(delay.start, UTC)
                print(f"{name} {start:%Y-%m-%d %H:%M:%S} {delay.case} [{delay.sensor}]: {end}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tihm and the other homes")
    parser.add_argument("--homes", nargs="+", default=["tihm"], help=find_homes.__doc__)
    parser.add_argument("--train-days", type=int, help="default: 21, or fewer to leave a short home a week's test")
    parser.add_argument("--alerts-per-week", type=float, default=1.0)
    parser.add_argument("--cat", action="store_true", help="add a cat, and say `pets: true`")
    parser.add_argument("--held-pirs", action="store_true", help="redraw the motion sensors as ones that hold for 90 s")
    parser.add_argument("--outages", action="store_true", help="Hallwatch is down for 6 minutes of every hour")
    parser.add_argument("--answers", type=float, help="with check-ins: the chance of an answer, when in and well")
    parser.add_argument("--all-or-none", action="store_true", help="who misses a question misses the second one too")
    parser.add_argument("--without", nargs="+", choices=list(DETECTORS), default=[], help="detectors to switch off")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=1, help="plant with this many seeds; 3 cover every day")
    parser.add_argument("--each", action="store_true", help="a row for each home")
    parser.add_argument("--by-hour", action="store_true")
    parser.add_argument("--show", nargs="+", default=[], choices=["false", "system", "slow", "lies"])
    options = parser.parse_args()

    heading()
    results, conditions = {}, Conditions(*(getattr(options, name) for name in Conditions._fields))
    for name, path in find_homes(options.data, options.homes).items():
        if (real := load_home(path, options.train_days)) is None:
            print(f"{name}: too short, left out", file=sys.stderr)
            continue
        results[name] = try_home(real, conditions)
        if options.each:
            report(name, [results[name]])
    if not results:
        sys.exit("no home is long enough")
    report(f"{' '.join(options.homes)} ({len(results)})", results.values())
    if options.answers is not None:
        report_questions(results.values())
    if options.by_hour:
        by_hour([delay for result in results.values() for delay in result.delays])
    show(results, options.show)


if __name__ == "__main__":
    main()
