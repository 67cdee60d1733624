"""A backtest as one HTML file that needs nothing else: no script, font or image is fetched."""

import re
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from hallwatch.evaluation.backtest import Backtest
from hallwatch.evaluation.incidents import DESCRIPTIONS
from hallwatch.evaluation.plots import alerts_plot, curve_plot
from hallwatch.evaluation.waits import wait_words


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
