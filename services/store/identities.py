"""Who at the identity provider is which account. Only an admin makes that tie, so a stranger there is nobody here."""

from sqlalchemy import Column, Connection, ForeignKey, Table, Text, delete, select, update

from hallwatch.errors import InputError
from services.store import accounts, audit
from services.store.accounts import OWNER, Account
from services.store.schema import metadata

identities = Table(
    "identities",
    metadata,
    Column("account", Text, ForeignKey("accounts.name", ondelete="CASCADE"), primary_key=True),
    Column("claim", Text, nullable=False, unique=True),
    Column("subject", Text),
)


def claims(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(select(*identities.c["account", "claim"])).all())


def tie(connection: Connection, name: str, claim: str, *, by: str = OWNER.name) -> None:
    """`claim` is an email address or, without an @, the provider's id of the person. An empty one unties."""
    claim = claim.strip().lower() if "@" in claim else claim.strip()
    if accounts.get(connection, name).role == "device":
        raise InputError("a device doesn't sign in")
    connection.execute(delete(identities).where(identities.c.account == name))
    connection.execute(delete(accounts.sessions).where(accounts.sessions.c.account == name))
    if other := connection.scalar(select(identities.c.account).where(identities.c.claim == claim)):
        raise InputError(f"{claim!r} already signs in as {other!r}")
    if claim:
        connection.execute(identities.insert().values(account=name, claim=claim))
    audit.record(connection, by, "set identity", detail=f"{name}: {claim or 'none'}")


def recognise(connection: Connection, issuer: str, subject: str, verified_email: str | None) -> Account | None:
    """The first sign-in fixes the person, so that an address which passes to somebody else lets nobody in."""
    person = f"{issuer} {subject}"
    name = connection.scalar(select(identities.c.account).where(identities.c.subject == person))
    theirs = [subject] * ("@" not in subject)
    theirs += [verified_email.lower()] if verified_email and "@" in verified_email else []
    unused = select(identities.c.account).where(identities.c.subject.is_(None), identities.c.claim.in_(theirs))
    if not name and (name := connection.scalar(unused)):
        connection.execute(update(identities).where(identities.c.account == name).values(subject=person))
    return accounts.find(connection, name) if name else None
