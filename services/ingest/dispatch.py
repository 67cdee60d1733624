"""Sends journal entries to the monitor and their orders to the agents: once when new, and again on request."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from hallwatch.messages.aadp import Handover, Order, Step, Verdict
from hallwatch.trajectory.agent import stand_in
from services.bus import topics
from services.bus.payloads import Answers, Handovers, Orders, Steps
from services.bus.wire import Bus
from services.ingest.site_ingest import SiteIngest
from services.store import journal
from services.store.database import Store

CATCH_UP_STEPS = 2000
"""How many entries one request for a catch-up is answered with."""


def announce(bus: Bus, ingest: SiteIngest, steps: Sequence[Step]) -> None:
    """Committed steps. With none, this is the clock's tick."""
    _send_orders(bus, ingest, _orders(steps), lambda order: order.sensor in ingest.state.away)
    _send_steps(bus, ingest, steps)


def catch_up(bus: Bus, store: Store, ingest: SiteIngest, after: int, *, give_up: bool) -> None:
    """Send what follows `after` again, with the earlier orders that the agents need to rebuild those routes.

    To `give_up` is to answer all of them in the agents' place, and to route round the agent that was waited for.
    """
    with store.reading() as connection:
        steps = journal.steps(connection, ingest.id, after=after, limit=CATCH_UP_STEPS)
        orders = _orders(steps)
        origins = {order.origin for order in orders if order.origin <= after}
        if origins:
            earlier = _orders(journal.steps(connection, ingest.id, after=min(origins) - 1, until=after))
            orders[:0] = [order for order in earlier if order.origin in origins or order.seq in origins]

    if give_up and steps and steps[0].order:
        ingest.liveness.suspend(steps[0].order.sensor)
    _send_orders(bus, ingest, orders, lambda order: give_up or order.sensor in ingest.state.away)
    _send_steps(bus, ingest, steps)


def _orders(steps: Iterable[Step]) -> list[Order]:
    return [step.order for step in steps if step.order]


def _send_steps(bus: Bus, ingest: SiteIngest, steps: Sequence[Step]) -> None:
    tracker = ingest.state.tracker
    batch = Steps.model_construct(run=ingest.run, steps=tuple(steps), head=tracker.seq, clock=tracker.clock)
    bus.publish(topics.steps(ingest.id), batch)


def _send_orders(bus: Bus, ingest: SiteIngest, orders: Iterable[Order], unanswerable: Callable[[Order], bool]) -> None:
    site, run = ingest.id, ingest.run
    theirs: defaultdict[str, list[Order]] = defaultdict(list)
    verdicts: defaultdict[str, list[Verdict]] = defaultdict(list)
    handovers: defaultdict[tuple[str, str], list[Handover]] = defaultdict(list)
    for order in orders:
        if not unanswerable(order):
            theirs[order.sensor].append(order)
            continue
        for answer in stand_in(order):
            if isinstance(answer, Verdict):
                verdicts[order.sensor].append(answer)
            else:
                handovers[order.sensor, answer.to].append(answer)
    for sensor, batch in theirs.items():
        bus.publish(topics.orders(site, sensor), Orders.model_construct(run=run, orders=tuple(batch)))
    for sensor, blind in verdicts.items():
        bus.publish(topics.answers(site, sensor), Answers(run=run, verdicts=tuple(blind)))
    for (sensor, to), onward in handovers.items():
        bus.publish(topics.handovers(site, sensor, to), Handovers(run=run, handovers=tuple(onward)))
