"""A backtest as one HTML file that needs nothing else: no script, font or image is fetched.

The code says where the marks of the plots go, and the template draws them as SVG.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from hallwatch.evaluation.backtest import Backtest
from hallwatch.evaluation.incidents import DESCRIPTIONS
from hallwatch.evaluation.scoring import Score
from hallwatch.evaluation.split import ONE_DAY
from hallwatch.evaluation.waits import wait_words
from hallwatch.messages.alert import Alert

LEFT, RIGHT, TOP = 56.0, 620.0, 14.0
"""Pixels, in a picture 640 wide."""

MAX_TICKS = 7


class Mark(NamedTuple):
    x: float
    y: float
    label: str
    style: str = ""


@dataclass(frozen=True)
class Plot:
    bottom: float
    x_ticks: list[Mark]
    y_ticks: list[Mark]
    series: dict[str, list[Mark]]
    left: float = LEFT
    right: float = RIGHT


def _scale(value: float, most: float, start: float, end: float) -> float:
    return round(start + value / most * (end - start), 1)


def curve_plot(curve: Sequence[Score], chosen: Score) -> Plot:
    """The mean share caught against false alerts a week, a line for each method."""
    bottom = 280.0
    step = max(1, ceil(max(score.false_per_week for score in curve) / MAX_TICKS))
    most = step * max(2, ceil(max(score.false_per_week for score in curve) / step))
    series: dict[str, list[Mark]] = {}
    for score in curve:
        label = f"{score.method}: {score.mean_caught:.0%} caught at {score.false_per_week:.1f} false a week"
        x, y = _scale(score.false_per_week, most, LEFT, RIGHT), _scale(score.mean_caught, 1, bottom, TOP)
        series.setdefault(score.method, []).append(Mark(x, y, label, "chosen" if score == chosen else ""))
    return Plot(
        bottom,
        [Mark(_scale(rate, most, LEFT, RIGHT), bottom, str(rate)) for rate in range(0, most + 1, step)],
        [Mark(LEFT, _scale(percent, 100, bottom, TOP), f"{percent}%") for percent in range(0, 101, 25)],
        series,
    )


def alerts_plot(result: Backtest) -> Plot:
    """Each alert by its day and its time of day."""
    bottom, days = 150.0, max(1, ceil(result.test_days))

    def across(day: int) -> float:
        return _scale(day + 0.5, days, LEFT, RIGHT)

    def mark(alert: Alert) -> Mark:
        local = alert.time.astimezone(ZoneInfo(result.timezone))
        y = _scale(local.hour + local.minute / 60, 24, TOP, bottom)
        return Mark(across((local.date() - result.test_from).days), y, alert.reason, alert.category)

    shown = range(0, days, ceil(days / MAX_TICKS))
    return Plot(
        bottom,
        [Mark(across(day), bottom, f"{result.test_from + day * ONE_DAY:%d %b}") for day in shown],
        [Mark(LEFT, _scale(hour, 24, TOP, bottom), f"{hour:02}:00") for hour in range(0, 25, 6)],
        {"alerts": [mark(alert) for alert in result.alerts]},
    )


def render_report(backtest: Backtest) -> str:
    templates = Environment(
        loader=PackageLoader("hallwatch.evaluation", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    zone = ZoneInfo(backtest.timezone)
    templates.filters["local"] = lambda moment: f"{moment.astimezone(zone):%a %d %b, %H:%M}"
    templates.filters["percent"] = lambda share: f"{share:.0%}"
    templates.filters["wait"] = wait_words
    templates.filters["brief"] = lambda minutes: re.sub(r"(h \d+) min", r"\1", wait_words(minutes))
    return templates.get_template("report.html").render(
        result=backtest,
        waits=backtest.long_lie,
        descriptions=DESCRIPTIONS,
        timeline=alerts_plot(backtest),
        curve=curve_plot(backtest.curve, backtest.score) if backtest.curve else None,
    )
