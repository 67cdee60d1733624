"""From a log to a model."""

from collections.abc import Collection, Sequence

from hallwatch.activity.learning import learn_activities
from hallwatch.activity.model import ActivityModel
from hallwatch.detectors.learning import learn_detectors
from hallwatch.errors import InputError
from hallwatch.events import Event, Span, days_spanned
from hallwatch.floorplan.amending import without_secrets
from hallwatch.floorplan.editing import current_names, relabel, rename_events
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.naming import read_name
from hallwatch.floorplan.readings import interpret
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.given import given_events
from hallwatch.model import Model
from hallwatch.routines.learning import learn_routines
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import TrajectorySettings


def train(
    events: Sequence[Event],
    floorplan: Floorplan | None = None,
    *,
    timezone: str | None = None,
    contacts: Collection[str] = (),
    alerts_per_week: float = 1.0,
    settings: TrajectorySettings | None = None,
    detectors: Collection[str] | None = None,
    excluded: Sequence[Span] = (),
    alerts_only: bool = False,
) -> Model:
    """Learn a site from events in time order. With a floorplan and no events, the model holds the built-in limits.

    `timezone` applies if the floorplan names none. `contacts` are sensors known to report open and closed.
    `detectors` names those to use in place of the default set. Nothing is learned from the `excluded` spans.
    `alerts_only` leaves out activity names and routines, which raise no alerts.
    """
    events = given_events(events, (floorplan and floorplan.timezone) or timezone)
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
    return Model(
        floorplan=plan,
        events=len(kept),
        days=days_spanned(kept),
        trajectory=trajectory,
        detectors=learn_detectors(
            kept, plan, trajectory, alerts_per_week=alerts_per_week, excluded=excluded, detectors=detectors
        ),
        activity=None if alerts_only else learn_activities(kept, plan),
        routines=None if alerts_only else learn_routines(kept, plan),
        chosen_detectors=None if detectors is None else tuple(sorted(detectors)),
        stated=None if kept else floorplan,
    )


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
    """Train afresh, keeping what a user chose for the earlier model and what a journal can't show."""
    if earlier is None:
        return train(events, floorplan, alerts_per_week=alerts_per_week, excluded=excluded)
    model = train(
        events,
        floorplan,
        timezone=earlier.floorplan.timezone,
        contacts=earlier.floorplan.switches().intersection(earlier.floorplan.showing(Evidence.HAND)),
        alerts_per_week=alerts_per_week,
        settings=earlier.trajectory.settings,
        detectors=earlier.chosen_detectors,
        excluded=excluded,
    )
    return model.model_copy(update={"activity": _better(model.activity, earlier.activity)})


def _better(fresh: ActivityModel | None, earlier: ActivityModel | None) -> ActivityModel | None:
    """Live readings have no labels, so a recogniser that was taught with labels can't be made again from them."""
    if fresh is None or (earlier and _was_taught(earlier) and not _was_taught(fresh)):
        return earlier
    return fresh.with_names_from(earlier)


def _was_taught(model: ActivityModel) -> bool:
    return any(activity.found_as is None for activity in model.activities)
