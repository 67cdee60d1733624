"""A backtest as plain text, for the terminal."""

from collections.abc import Iterator, Sequence
from textwrap import fill
from zoneinfo import ZoneInfo

from hallwatch.evaluation.backtest import Backtest
from hallwatch.evaluation.scoring import Score
from hallwatch.evaluation.waits import Waits, wait_words
from hallwatch.messages.alert import DEVICE_KINDS

WIDTH = 100


def summarise(result: Backtest) -> str:
    score = result.score
    head = (
        f"Learned {result.sensors} sensors over {result.train_days} days from {result.train_from}; "
        f"tested on {result.test_days:.1f} days from {result.test_from} ({result.timezone})."
    )
    zone = ZoneInfo(result.timezone)
    alerts = [
        f"  {alert.time.astimezone(zone):%Y-%m-%d %H:%M}  {alert.category:<8}  {alert.kind}: {alert.reason}"
        for alert in result.alerts
    ]
    told = f"Care and security alerts, all counted as false: {score.false_alerts}, or {score.false_per_week:.1f} a week"
    told += " (leaving out devices' own alarms)" * any(alert.kind in DEVICE_KINDS for alert in result.alerts)
    parts = [
        *(_waits(result.long_lie) if result.long_lie else ()),
        head,
        "\n".join([told, *alerts]),
        "\n".join(_caught(score)),
    ]
    if result.curve:
        parts.append("\n".join(_curve(result.curve)))
    return "\n\n".join([*parts, *(fill(text, WIDTH) for text in (*result.notes, result.caveat))])


def _waits(waits: Waits) -> Iterator[str]:
    yield fill(waits.headline, WIDTH)
    rooms = [["Usual wait after a fall", *waits.hours]]
    rooms += [
        [f"  {row.room}", *(wait_words(wait.median_minutes) if wait else "-" for wait in row.waits)]
        for row in waits.rooms
    ]
    yield _table(rooms)
    cases = [["What happens", "Tries", "Usual wait", "9 in 10 within"]]
    cases += [
        [f"  {case.description}", str(case.planted), wait_words(case.median_minutes), wait_words(case.p90_minutes)]
        for case in waits.cases
    ]
    yield _table(cases)
    if waits.recommended is not None:
        settings = [["Alerts a week set to", "False a week", "Typical wait"]]
        settings += [
            [f"  {one.setting:g}", f"{one.false_per_week:.1f}", wait_words(one.typical_minutes)]
            for one in waits.settings
        ]
        yield _table(settings)
    yield fill(waits.advice, WIDTH)


def _table(rows: Sequence[Sequence[str]]) -> str:
    """The first column to the left, and the others to the right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        name.ljust(first) + "".join(cell.rjust(width + 2) for cell, width in zip(cells, others, strict=True))
        for name, *cells in rows
    )


def _caught(score: Score) -> Iterator[str]:
    yield f"{'Planted incident':<18}{'Caught':>10}{'Median time to alert':>24}"
    for kind in score.kinds:
        time = "-" if kind.median_minutes is None else f"{kind.median_minutes:.0f} min"
        yield f"  {kind.kind:<16}{f'{kind.caught} of {kind.planted}':>10}{time:>24}"
    yield f"  {'mean':<16}{score.mean_caught:>10.0%}"


def _curve(curve: Sequence[Score]) -> Iterator[str]:
    yield "Mean caught (false alerts a week), by the alerts a week allowed"
    yield " " * 29 + "".join(f"{setting:>14g}" for setting in dict.fromkeys(score.setting for score in curve))
    for method in dict.fromkeys(score.method for score in curve):
        cells = [f"{score.mean_caught:.0%} ({score.false_per_week:.1f})" for score in curve if score.method == method]
        yield f"  {method:<27}" + "".join(f"{cell:>14}" for cell in cells)
