"""From a log to a model."""

import logging
from collections.abc import Callable, Collection, Sequence
from functools import partial

from hallwatch.activity.learning import learn_activities
from hallwatch.activity.model import ActivityModel
from hallwatch.collector import collector_paused
from hallwatch.detectors.catalogue import DEFAULT, DETECTORS
from hallwatch.detectors.learning import WEEKS_TO_LEARN, Choice, Dial, chosen_names
from hallwatch.detectors.own import Stored
from hallwatch.errors import InputError
from hallwatch.events import Event, Span, days_spanned
from hallwatch.floorplan.amending import without_secrets
from hallwatch.floorplan.editing import current_names, relabel, rename_events
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.naming import read_name
from hallwatch.floorplan.readings import interpret
from hallwatch.floorplan.schema import Floorplan, Sensor
from hallwatch.installed import installed_detectors
from hallwatch.logs.given import Readings, given_log
from hallwatch.model import Model
from hallwatch.routines.learning import learn_routines
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import TrajectorySettings
from hallwatch.units import DAY, WEEK

log = logging.getLogger(__name__)


@collector_paused()
def train(
    events: Readings,
    floorplan: Floorplan | None = None,
    *,
    timezone: str | None = None,
    contacts: Collection[str] = (),
    alerts_per_week: float = 1.0,
    settings: TrajectorySettings | None = None,
    detectors: Choice = None,
    excluded: Sequence[Span] = (),
    alerts_only: bool = False,
) -> Model:
    """Learn a site from events in time order. With a floorplan and no events, the model holds the built-in limits.

    `timezone` applies if the floorplan names none. `contacts` are sensors known to report open and closed.
    Names in `detectors` take the place of the default set, and classes of one's own are added to it.
    Nothing is learned from the `excluded` spans.
    `alerts_only` leaves out activity names and routines, which raise no alerts.
    """
    given = given_log(events, (floorplan and floorplan.timezone) or timezone, contacts)
    _, model_for = study(given.events, floorplan, timezone, given.contacts, settings, detectors, excluded, alerts_only)
    return model_for(alerts_per_week)


def study(
    events: Sequence[Event],
    floorplan: Floorplan | None,
    timezone: str | None,
    contacts: Collection[str],
    settings: TrajectorySettings | None = None,
    detectors: Choice = None,
    excluded: Sequence[Span] = (),
    alerts_only: bool = False,
) -> tuple[Floorplan, Callable[[float], Model]]:
    """All of `train` that the dial has no say in. Gives the learned floorplan, and the model for any setting."""
    kept: Sequence[Event]
    kept = [event for event in events if not any(a <= event.time < b for a, b in excluded)] if excluded else events
    floorplan = floorplan and without_secrets(floorplan)
    if floorplan and (names := current_names(floorplan)):
        kept = rename_events(kept, names)
        plan = _infer_renamed(kept, floorplan, timezone, {names.get(name, name) for name in contacts})
    else:
        plan = infer_floorplan(kept, floorplan, timezone=timezone, contacts=contacts)
    if not plan.movement_sensors():
        raise InputError("none of the sensors shows movement; if one does, give it a `kind` in a floorplan")
    kept = interpret(kept, plan.sensors)
    plan, trajectory = learn_trajectories(kept, plan, settings or TrajectorySettings())
    dial = Dial(kept, plan, trajectory, excluded, detectors)
    model = partial(
        Model,
        floorplan=plan,
        events=len(kept),
        days=days_spanned(kept),
        trajectory=trajectory,
        activity=None if alerts_only else learn_activities(kept, plan),
        routines=None if alerts_only else learn_routines(kept, plan, dial.history.layout.habits),
        chosen_detectors=chosen_names(detectors),
        stated=None if kept else floorplan,
    )
    return plan, lambda alerts_per_week: model(detectors=dial.turn_to(alerts_per_week))


def _infer_renamed(
    events: Sequence[Event], given: Floorplan, timezone: str | None, contacts: Collection[str]
) -> Floorplan:
    """Each sensor is inferred under whichever of its names says most: `pir 7` still watches what `kitchen` did."""
    telling = {
        name: max((name, *sensor.formerly[::-1]), key=lambda name: sum(hint is not None for hint in read_name(name)))
        for name, sensor in given.sensors.items()
    }
    bare = {name: sensor.model_copy(update={"formerly": ()}) for name, sensor in given.sensors.items()}
    inferred = infer_floorplan(
        rename_events([event for event in events if event.sensor in telling], telling),
        relabel(given.model_copy(update={"sensors": bare}), telling),
        timezone=timezone,
        contacts=[telling[name] for name in contacts if name in telling],
    )
    plan = relabel(inferred, {alias: name for name, alias in telling.items()})
    sensors = {
        name: plan.sensors[name].model_copy(update={"formerly": sensor.formerly})
        for name, sensor in given.sensors.items()
    }
    return plan.model_copy(update={"sensors": sensors})


def retrain(
    events: Sequence[Event],
    floorplan: Floorplan,
    earlier: Model | None,
    *,
    alerts_per_week: float,
    excluded: Sequence[Span] = (),
) -> Model:
    """Train afresh, keeping what a user chose for the earlier model and what a journal can't show.

    A detector of the user's own that is gone, or fails to learn, keeps its limits and holds up no other.
    """
    learn = partial(train, events, floorplan, alerts_per_week=alerts_per_week, excluded=excluded)
    chosen, limits = (earlier.chosen_detectors, earlier.detectors.limits) if earlier else (None, {})
    if earlier:
        contacts = earlier.floorplan.switches().intersection(earlier.floorplan.showing(Evidence.HAND))
        learn = partial(
            learn, timezone=earlier.floorplan.timezone, contacts=contacts, settings=earlier.trajectory.settings
        )
    installed = installed_detectors()
    names = [*(kind.name for kind in DEFAULT), *installed] if chosen is None else chosen
    own = {name: limits.get(name, Stored()) for name in (*names, *limits) if name not in DETECTORS}
    learn = partial(_carrying_over, learn, earlier) if earlier and _is_fresh_enough(earlier, events) else learn
    try:
        model = learn(detectors=[name for name in names if name in DETECTORS or name in installed])
    except Exception:
        if not own:
            raise
        log.exception("training failed, so it is tried without %s", ", ".join(own))
        model = learn(detectors=[name for name in names if name in DETECTORS])
    kept = {name: stored for name, stored in own.items() if name not in model.detectors.limits}
    return model.model_copy(
        update={
            "detectors": model.detectors.model_copy(update={"limits": model.detectors.limits | kept}),
            "chosen_detectors": chosen,
            "activity": _better(model.activity, earlier.activity if earlier else None),
        }
    )


def _is_fresh_enough(earlier: Model, events: Sequence[Event]) -> bool:
    """Activities and routines raise no alert, and one day hardly moves them, so most nights they are left alone."""
    is_due = not events or events[-1].time % WEEK < DAY or any(event.activity for event in events)
    return not is_due and earlier.days * DAY >= WEEKS_TO_LEARN * WEEK and bool(earlier.activity and earlier.routines)


def _carrying_over(learn: Callable[..., Model], earlier: Model, detectors: Choice) -> Model:
    """With the earlier activities and routines, unless the home turns out to be laid out otherwise."""
    model = learn(detectors=detectors, alerts_only=True)
    sensors = {name: Sensor(kind=sensor.kind, room=sensor.room) for name, sensor in model.floorplan.sensors.items()}
    now, then = (one.floorplan.model_dump(include={"timezone", "rooms", "outer_doors"}) for one in (model, earlier))
    if not earlier.activity or earlier.activity.sensors != sensors or now != then:
        return learn(detectors=detectors)
    return model.model_copy(update={"activity": earlier.activity, "routines": earlier.routines})


def _better(fresh: ActivityModel | None, earlier: ActivityModel | None) -> ActivityModel | None:
    """Live readings have no labels, so a recogniser that was taught with labels can't be made again from them."""
    if fresh is None or (earlier and _was_taught(earlier) and not _was_taught(fresh)):
        return earlier
    return fresh.with_names_from(earlier)


def _was_taught(model: ActivityModel) -> bool:
    return any(activity.found_as is None for activity in model.activities)
