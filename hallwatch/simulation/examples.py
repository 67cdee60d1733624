"""The floorplans that ship with Hallwatch, and the one call that makes up a log."""

from importlib.resources import files

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.floorplan.file import parse_floorplan
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.given import Readings, given_log
from hallwatch.simulation.resident import run_simulation

EXAMPLES = ("flat", "office")

MAX_DAYS = 1_100
"""Three years. The log is built in memory, and the example office makes a million readings a year."""


def example_floorplan(name: str) -> Floorplan:
    """A flat with 10 sensors, or an office with 41."""
    if name not in EXAMPLES:
        raise InputError(f"no example floorplan {name!r}; there are {' and '.join(EXAMPLES)}")
    return parse_floorplan((files("floorplans") / f"{name}.yaml").read_text(encoding="utf-8"), f"{name}.yaml")


def simulate(
    floorplan: Floorplan | str | None = None,
    *,
    like: Readings | None = None,
    days: float = 21,
    seed: int = 0,
    incidents: bool = False,
) -> list[Event]:
    """A made-up log: of life in a floorplan or an example, by default the flat; or `like` another log."""
    if not 0 < days <= MAX_DAYS:
        raise InputError(f"days must be above 0 and at most {MAX_DAYS}")
    plan = example_floorplan(floorplan) if isinstance(floorplan, str) else floorplan
    if like is None:
        return run_simulation(plan or example_floorplan("flat"), days=days, seed=seed, incidents=incidents).events
    from hallwatch.simulation.markov import simulate_like  # It loads NumPy, which the rest has no use for.

    log = given_log(like, plan.timezone if plan else None)
    plan = infer_floorplan(log.events, plan, contacts=log.contacts)
    return simulate_like(log.events, plan, days=days, seed=seed, incidents=incidents)
