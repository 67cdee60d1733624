"""A simulated flat, with fast sensors or with slow ones that report only activations."""

from functools import cache

from hallwatch.evaluation.home import Home
from hallwatch.evaluation.split import split_after
from hallwatch.events import ON
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import run_simulation
from hallwatch.training import train

BLIND_SECONDS = 60
FLAT = example_floorplan("flat")


@cache
def flat_log(slow=False):
    events, _ = run_simulation(FLAT, days=10, seed=3)
    if not slow:
        return events
    kept, last = [], {}
    for event in events:
        time = float(int(event.time))
        if event.state == ON and time - last.get(event.sensor, 0) >= BLIND_SECONDS:
            last[event.sensor] = time
            kept.append(event._replace(time=time))
    return kept


@cache
def flat(slow=False):
    events = flat_log(slow)
    return Home(events, infer_floorplan(events, FLAT)), split_after(events, 2, FLAT.zone)


@cache
def flat_model(slow=False):
    return train(flat(slow)[1].history, FLAT, alerts_only=True)
