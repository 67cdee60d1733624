"""Fits a model to a floorplan whose sensors were renamed, removed or added, with no log to learn from."""

from collections.abc import Mapping

from hallwatch.alerts.renaming import carry_over
from hallwatch.errors import InputError
from hallwatch.floorplan.amending import changes_routes, without_secrets
from hallwatch.floorplan.editing import relabel, renames
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan, Sensor
from hallwatch.model import Model
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import Row, Table, TrajectoryModel

SHARED_SHARE = 0.5
"""With fewer of its sensors left than this, and fewer of the floorplan's known to it, a model is another home's."""


def refit(model: Model, plan: Floorplan) -> Model:
    """As `Model.under`, but the sensors may differ. A new sensor starts on the built-in limits."""
    known = model.floorplan.sensors
    mistaken = {name for name in known.keys() & plan.sensors.keys() if _was_mistaken(known[name], plan.sensors[name])}
    if known.keys() == plan.sensors.keys() and not mistaken:
        return model.under(plan)
    moved = renames(known, plan)
    names = {name: moved.get(name, name) for name in known if name in moved or name in plan.sensors.keys() - mistaken}
    if len(names) < SHARED_SHARE * min(len(known), len(plan.sensors)):
        raise InputError(f"the model was trained on another floorplan ({len(names)} sensors in common); train it again")
    learned, blank = learn_trajectories([], _floorplan(model.floorplan, plan, names), model.trajectory.settings)
    detectors = carry_over(model.detectors, moved, learned)
    familiar = {names[name] for name in names.keys() - set(model.detectors.habits.unfamiliar)}
    unfamiliar = tuple(name for name in learned.movement_sensors() if name not in familiar)
    habits = detectors.habits.model_copy(update={"unfamiliar": unfamiliar})
    parts = {
        "floorplan": learned,
        "trajectory": _trajectory(model.trajectory, blank, names),
        "detectors": detectors.model_copy(update={"habits": habits}),
        "routines": _routines(model, moved, learned),
    }
    return model.model_copy(update=parts).under(plan)


def _was_mistaken(learned: Sensor, given: Sensor) -> bool:
    """An alarm or a meter that was learned as something else counts as a new sensor."""
    return given.shows(Evidence.ALARM | Evidence.BUTTON | Evidence.METER) and changes_routes(learned, given)


def _floorplan(learned: Floorplan, given: Floorplan, names: Mapping[str, str]) -> Floorplan:
    """What was learned of the sensors that stay, and what the names and the user say of the new ones."""
    nameless = {name: sensor.model_copy(update={"formerly": ()}) for name, sensor in learned.sensors.items()}
    kept = relabel(learned.model_copy(update={"sensors": nameless}), names)
    guessed = infer_floorplan([], without_secrets(given))
    sensors = {name: kept.sensors.get(name, sensor) for name, sensor in guessed.sensors.items()}
    new_doors = (name for name in guessed.outer_doors or () if name not in kept.sensors)
    used = {*given.rooms, *(sensor.room for sensor in sensors.values())}
    rooms = {name: room for name, room in (guessed.rooms | kept.rooms).items() if name in used}
    return kept.model_copy(
        update={"sensors": sensors, "rooms": rooms, "outer_doors": (*(kept.outer_doors or ()), *new_doors)}
    )


def _trajectory(learned: TrajectoryModel, blank: TrajectoryModel, names: Mapping[str, str]) -> TrajectoryModel:
    tables = {names[name]: _table(table, names) for name, table in learned.tables.items() if name in names}
    return learned.model_copy(update={"tables": blank.tables | tables})


def _table(table: Table, names: Mapping[str, str]) -> Table:
    """A route that passed a removed sensor now goes straight on."""
    rows = []
    for route, length, support in table.rows:
        if left := tuple(stay._replace(sensor=names[stay.sensor]) for stay in route if stay.sensor in names):
            rows.append(Row(left, length - len(route) + len(left), support))
    pace = {names[name]: limits for name, limits in table.pace.items() if name in names}
    return table.model_copy(update={"sensor": names[table.sensor], "pace": pace, "rows": rows})


def _routines(model: Model, moved: Mapping[str, str], plan: Floorplan) -> object:
    if model.routines is None:
        return None

    def step(item: str) -> str:
        sensor, *rest = item.rsplit(":", 2)
        return ":".join([moved.get(sensor, sensor), *rest])

    routines = tuple(
        routine.model_copy(
            update={
                "place": moved.get(routine.place, routine.place) if routine.kind == "use" else routine.place,
                "steps": tuple(map(step, routine.steps)),
            }
        )
        for routine in model.routines.routines
        if routine.kind != "use" or moved.get(routine.place, routine.place) in plan.sensors
    )
    return carry_over(model.routines, moved, plan).model_copy(update={"routines": routines})
