"""Groups of sites, for an admin."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from hallwatch.floorplan.contacts import by_label
from hallwatch.floorplan.file import MAX_BYTES
from services.gateway.access import Admin
from services.gateway.deployment import Here
from services.sites import changes
from services.store import groups
from services.store.groups import Group, Name

router = APIRouter(prefix="/api/groups", tags=["groups"])


class GroupView(BaseModel):
    name: str
    sites: tuple[str, ...]
    accounts: tuple[str, ...]
    contacts: list[str] = Field(description="Their names. An address is never shown.")


@router.get("")
def list_groups(here: Here, _: Admin) -> list[GroupView]:
    with here.store.reading() as connection:
        return [
            GroupView(name=name, sites=it.sites, accounts=it.accounts, contacts=list(by_label(it.contacts, name)))
            for name in groups.names(connection)
            if (it := groups.find(connection, name))
        ]


@router.patch("/{name}", status_code=204, max_body_size=MAX_BYTES)
def change_group(here: Here, admin: Admin, name: Name, change: Group) -> None:
    """Make a group, or replace those of its keys that are given."""
    changes.change_group(here.store, name, change, by=admin.name)


@router.delete("/{name}", status_code=204)
def remove_group(here: Here, admin: Admin, name: Name) -> None:
    """Its sites and accounts stay."""
    with here.store.writing() as connection:
        if not groups.find(connection, name):
            raise HTTPException(404, "there is no such group")
        groups.remove(connection, name, by=admin.name)
