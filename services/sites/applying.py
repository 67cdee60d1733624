"""A folder of floorplans, and of the groups that they are in, applied to a deployment."""

from pathlib import Path
from typing import NamedTuple

from hallwatch.errors import InputError
from hallwatch.floorplan.file import load_document, load_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.floorplan.section import Section
from services.sites import changes
from services.store import groups
from services.store.accounts import OWNER
from services.store.database import Store
from services.store.groups import Group, Name

SUFFIXES = (".yaml", ".yml", ".json")


class GroupsFile(Section):
    groups: dict[Name, Group]


class Outcome(NamedTuple):
    kind: str
    name: str
    changed: list[str] | None
    """The keys that differ. None for one that is new."""


def apply(store: Store, folder: Path, *, dry_run: bool) -> list[Outcome]:
    """Every file is checked before anything is changed. What the folder doesn't name is left alone."""
    plans, wanted = _read(folder)
    outcomes = []
    with store.reading() as connection:
        for file, plan in plans.items():
            try:
                outcomes.append(Outcome("site", plan.site, changes.preview(connection, plan)))
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
        for name, group in wanted.items():
            changes.check_group(name, group)
            groups.check(connection, name, group, coming=[plan.site for plan in plans.values()])
            old = groups.find(connection, name)
            outcomes.append(Outcome("group", name, groups.differences(old, group) if old else None))
    if not dry_run:  # Each has a transaction of its own, so that a thousand of them hold up no reading.
        for plan in plans.values():
            changes.enrol(store, plan)
        for name, group in wanted.items():
            changes.change_group(store, name, group, by=OWNER.name)
    return outcomes


def _read(folder: Path) -> tuple[dict[Path, Floorplan], dict[str, Group]]:
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != ".")
    if not files:
        raise InputError(f"{folder}: there is no floorplan in it, as a .yaml or .json file")
    plans: dict[Path, Floorplan] = {}
    wanted: dict[str, Group] = {}
    owners: dict[str, Path] = {}
    for file in files:
        if file.stem.lower() == "groups":
            wanted |= load_document(GroupsFile, file).groups
            continue
        plans[file] = plan = load_floorplan(file)
        if "site" not in plan.model_fields_set:
            raise InputError(f"{file}: say which site it is, such as `site: flat-7`")
        if owners.setdefault(plan.site, file) != file:
            raise InputError(f"{owners[plan.site]} and {file} are both the site {plan.site!r}")
    return plans, wanted
