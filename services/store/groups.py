"""Groups of sites, such as a building. A group's accounts reach its sites, and its contacts hear of their alerts."""

from collections.abc import Collection
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, TypeAdapter
from sqlalchemy import Column, Connection, ForeignKey, Table, Text, delete, select, update

from hallwatch.errors import InputError
from hallwatch.floorplan.contacts import MAX_TARGETS, Contact, Notify, Several, WebUrl, by_label, url_will_do
from hallwatch.floorplan.schema import Floorplan
from hallwatch.floorplan.section import Section
from services.store import audit
from services.store.database import insert_new
from services.store.schema import metadata, site_column, sites

Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9._-]{0,54}$")]
_CONTACTS = TypeAdapter(tuple[Contact, ...])


def _key(name: str, refers_to: str) -> Column[str]:
    return Column(name, Text, ForeignKey(refers_to, ondelete="CASCADE"), primary_key=True)


groups = Table(
    "site_groups",
    metadata,
    Column("name", Text, primary_key=True),
    Column("contacts", Text, nullable=False),
    Column("page", Text),
)
members = Table("group_sites", metadata, site_column(), _key("group_name", "site_groups.name"))
staff = Table("group_accounts", metadata, _key("account", "accounts.name"), _key("group_name", "site_groups.name"))

REACH = select(staff.c.account, members.c.site).join(members, members.c.group_name == staff.c.group_name)
"""Each account with each site that a group gives it."""


class Group(Section):
    """As a change, it leaves alone whatever it doesn't state."""

    model_config = ConfigDict(defer_build=False)

    sites: Several[Name] = ()
    accounts: Several[Name] = ()
    contacts: Several[Annotated[Contact, BeforeValidator(url_will_do)]] = Field((), max_length=MAX_TARGETS)
    page: WebUrl | None = Field(None, description="What notifications link to, for a site that names no page.")


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(groups.c.name).order_by(groups.c.name)))


def find(connection: Connection, name: str) -> Group | None:
    if (row := connection.execute(select(groups).where(groups.c.name == name)).first()) is None:
        return None
    theirs = (select(key).where(key.table.c.group_name == name) for key in (members.c.site, staff.c.account))
    homes, people = (tuple(sorted(connection.scalars(query))) for query in theirs)
    return Group(sites=homes, accounts=people, contacts=_CONTACTS.validate_json(row.contacts or "[]"), page=row.page)


def differences(old: Group, change: Group) -> list[str]:
    def value(group: Group, key: str) -> object:
        return set(getattr(group, key)) if key in ("sites", "accounts") else getattr(group, key)

    return sorted(key for key in change.model_fields_set if value(old, key) != value(change, key))


def check(connection: Connection, name: str, change: Group, coming: Collection[str] = ()) -> None:
    """Refuse a site or an account that isn't there. The `coming` sites are about to be."""
    homes = {*coming, *connection.scalars(select(sites.c.id).where(sites.c.live))}
    people = set(connection.scalars(select(metadata.tables["accounts"].c.name)))
    for noun, unknown in (("site", set(change.sites) - homes), ("account", set(change.accounts) - people)):
        if unknown:
            raise InputError(f"group {name!r}: there is no {noun} called {min(unknown)!r}")


def save(connection: Connection, name: str, change: Group, *, by: str) -> None:
    """Make or change a group. The log names a site only in that site's own entries, which are erased with it."""
    check(connection, name, change)
    old = find(connection, name)
    if not (keys := differences(old or Group(), change)) and old:
        return
    old = old or Group()
    new = old.model_copy(update={key: getattr(change, key) for key in keys})
    connection.execute(insert_new(connection, groups), {"name": name, "contacts": ""})
    contacts = _CONTACTS.dump_json(new.contacts, exclude_defaults=True).decode()
    connection.execute(update(groups).where(groups.c.name == name).values(contacts=contacts, page=new.page))
    for key, listed in ((members.c.site, new.sites), (staff.c.account, new.accounts)):
        connection.execute(delete(key.table).where(key.table.c.group_name == name))
        if listed:
            connection.execute(key.table.insert(), [{key.name: one, "group_name": name} for one in set(listed)])
    moved = set(old.sites) ^ set(new.sites)
    for site in sorted(moved):
        audit.record(connection, by, "join group" if site in new.sites else "leave group", site, name)
    detail = (f"accounts ({', '.join(new.accounts)})" if key == "accounts" else key for key in keys)
    audit.record(connection, by, "change group", detail=f"{name}: {', '.join(detail)}")
    told = {*old.sites, *new.sites} if {"contacts", "page"} & set(keys) else moved
    connection.execute(update(sites).where(sites.c.id.in_(told)).values(revision=sites.c.revision + 1))


def remove(connection: Connection, name: str, *, by: str) -> None:
    save(connection, name, Group(sites=(), accounts=()), by=by)
    connection.execute(delete(groups).where(groups.c.name == name))
    audit.record(connection, by, "remove group", detail=name)


def with_contacts(connection: Connection, site: str, plan: Floorplan) -> Floorplan:
    """The site's own contacts, then each of its groups'."""
    query = select(groups).join(members).where(members.c.site == site).order_by(groups.c.name)
    for name, text, page in connection.execute(query):
        notify, theirs = plan.notify or Notify(), by_label(_CONTACTS.validate_json(text or "[]"), name)
        named = (contact.model_copy(update={"name": label[-60:]}) for label, contact in theirs.items())
        if theirs or (page and plan.notify):
            notify = notify.model_copy(update={"contacts": (*notify.contacts, *named), "page": notify.page or page})
            plan = plan.model_copy(update={"notify": notify})
    return plan
