"""Routes and tables for tests, and a plain reading of the paper's equations to hold the real ones to."""

from hypothesis import strategies as st

from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Handover, Order, Stay, Verdict
from hallwatch.trajectory.agent import Agent
from hallwatch.trajectory.model import Table, TrajectorySettings, fuzzify
from hallwatch.trajectory.patterns import Pattern, find_asides, store_patterns

RULE = (10, 15, 30, 40)
DEFAULTS = TrajectorySettings()


def route(text):
    """`a b:50 c`: sensors, each with its seconds if not 20."""
    parts = [(*word.split(":"), 20)[:2] for word in text.split()]
    return tuple(Stay(name, float(seconds), fuzzify(float(seconds), RULE)) for name, seconds in parts)


def routes(sensors="abcde", most=9):
    stay = st.tuples(st.sampled_from(sensors), st.sampled_from([5, 11, 12.5, 14, 20, 20, 20, 20, 33, 37, 60]))
    return st.lists(stay, min_size=1, max_size=most).map(lambda stays: route(" ".join(f"{s}:{d}" for s, d in stays)))


def plain_unsimilarity(one, other, eta, ahead=0):
    """Equations 1 and 2 and Algorithms 1 and 2, line by line. A sensor's second visit is an item of its own."""

    def trajectory(stays):
        names = [stay.sensor for stay in stays]
        return [(name, names[:step].count(name)) for step, name in enumerate(names)]

    t_n, t_m = trajectory(one), trajectory(other)
    both = set(t_n) & set(t_m)
    sub_n, sub_m = [item for item in t_n if item in both], [item for item in t_m if item in both]
    sequence = sum(sub_n[i] != sub_m[i] for i in range(len(sub_n)))
    t_deviation = min(len(set(t_n) - set(t_m)), len(set(t_m) - set(t_n))) + abs(len(t_n) - len(t_m)) + sequence
    d_n, d_m = [one[t_n.index(item)] for item in sub_n], [other[t_m.index(item)] for item in sub_m]
    d_deviation = sum(
        any(round(abs(p - q), 6) > eta for p, q in zip(d_n[i].membership, d_m[i].membership, strict=True))
        for i in range(len(d_n))
    )
    return (d_deviation + t_deviation) / ((len(one) + ahead + len(other) + ahead) / 2)


def tables_of(patterns, sensors, settings=DEFAULTS):
    patterns = [pattern if isinstance(pattern, Pattern) else Pattern(route(pattern), 2) for pattern in patterns]
    rows = store_patterns(patterns, find_asides(Floorplan(sensors=list(sensors))), settings)
    return {name: Table(sensor=name, rule=RULE, trained=True, settings=settings, rows=rows[name]) for name in rows}


def verdicts_on(stays, tables):
    """One activity, handed from agent to agent."""
    verdicts, handover = [], None
    for seq, (sensor, seconds, _) in enumerate(stays, 1):
        agent = Agent(sensor)
        agent.install("v", tables[sensor])
        if handover:
            agent.handle(handover)
        order = Order(seq, "v", sensor, 0, seconds, "next", seq - 1, 1, 0, seq == len(stays), False, False)
        answers = agent.handle(order)
        verdicts += [answer for answer in answers if isinstance(answer, Verdict)]
        (handover,) = (answer for answer in answers if isinstance(answer, Handover))
    return verdicts
