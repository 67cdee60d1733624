"""Simulated homes that the activity tests share. Each is made once."""

from functools import cache

from hallwatch.activity.learning import learn_activities
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate

FLAT = example_floorplan("flat")


@cache
def flat_log(days=8, seed=1):
    return simulate(FLAT, days=days, seed=seed)


def unlabelled(events):
    return [event._replace(activity="") for event in events]


@cache
def labelled_model():
    return learn_activities(flat_log(), FLAT)


@cache
def discovered_model():
    return learn_activities(unlabelled(flat_log()), FLAT)
