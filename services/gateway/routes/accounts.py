"""Signing in and out of the page; and, for an admin, the accounts and the audit log."""

import re
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import Connection

from hallwatch.units import DAY
from services.gateway.access import (
    COOKIE,
    SITE_PATTERN,
    Admin,
    Person,
    csrf_token,
    invitation_digest,
    session_digest,
    token_holder,
)
from services.gateway.deployment import Before, Body, Deployment, Here, Limit, Page
from services.store import accounts, audit, credentials, identities
from services.store.accounts import NAME_PATTERN, OWNER, Account, Role

router = APIRouter(prefix="/api", tags=["accounts"])

SESSION_SECONDS = 30 * int(DAY)
"""Long, because someone woken by an alert should not first have to find a password."""


class Login(Body):
    name: str = Field("", max_length=64, description="Leave it out to sign in with a token.")
    password: str = Field(min_length=1, max_length=credentials.MAX_PASSWORD, description="A password, or a token.")
    invitation: str | None = Field(None, pattern="^[0-9a-f]{64}$", description="With it, `password` is a new one.")
    path: str = Field(
        "/", pattern=r"^/[!-:<-~]{0,500}$", description="The page's own, behind a proxy. The cookie keeps to it."
    )


class Session(BaseModel):
    name: str
    role: Role
    csrf_token: str = Field(description="Send it as `X-CSRF-Token` with each change made through the cookie.")


@router.post("/session")
def sign_in(here: Here, login: Login, request: Request, response: Response) -> Session:
    """Open a session, and set its cookie."""
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise HTTPException(403, "sign in from Hallwatch's own page")
    address = request.client.host if request.client else ""
    if login.invitation:
        account = _accept(here, login.invitation, login.password)
    else:
        account = _check(here, login.name.strip().lower(), login.password, address)
    return open_session(here, account, response, SESSION_SECONDS, path=login.path, secure=request.url.scheme == "https")


def open_session(
    here: Deployment, account: Account, response: Response, seconds: int, *, path: str, secure: bool
) -> Session:
    cookie, now = credentials.new_token(), here.clock.wall()
    with here.store.writing() as connection:
        accounts.open_session(connection, session_digest(here, cookie), account, now=now, expires=now + seconds)
        audit.record(connection, account.name, "sign in")
    response.set_cookie(COOKIE, cookie, max_age=seconds, path=path, secure=secure, httponly=True, samesite="strict")
    return Session(name=account.name, role=account.role, csrf_token=csrf_token(here, cookie))


@router.get("/session")
def show_session(here: Here, person: Person, request: Request) -> Session:
    cookie = request.cookies.get(COOKIE)
    return Session(name=person.name, role=person.role, csrf_token=csrf_token(here, cookie) if cookie else "")


@router.delete("/session", status_code=204)
def sign_out(here: Here, _: Person, request: Request, response: Response) -> None:
    with here.store.writing() as connection:
        accounts.close_session(connection, session_digest(here, request.cookies.get(COOKIE, "")))
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")


def _accept(here: Deployment, code: str, password: str) -> Account:
    """The invitation is looked at before the slow hash, and again as it is used up."""

    def invited(connection: Connection) -> Account:
        if account := accounts.in_session(connection, invitation_digest(here, code), here.store.clock.wall()):
            return account
        raise HTTPException(403, "this invitation has been used, or is too old; ask for a new one")

    with here.store.reading() as connection:
        invited(connection)
    with here.hashing:
        hashed = credentials.hash_password(password)
    with here.store.writing() as connection:
        account = invited(connection)
        accounts.set_password(connection, account.name, hashed, by=account.name)
    return account


def _check(here: Deployment, name: str, secret: str, address: str) -> Account:
    """A right token always gets in: none can be guessed, and so wrong passwords can't lock its holder out."""
    holder = token_holder(here, secret.strip())
    if holder and holder.role != "device" and name in ("", holder.name):
        return holder
    here.guesses_by_address.take(address)
    here.guesses_by_name.take(name)
    with here.store.reading() as connection:
        known = accounts.find(connection, name) if re.fullmatch(NAME_PATTERN, name) else None
        stored = accounts.password_hash(connection, name) if known else None
    with here.hashing:
        matches = bool(name) and credentials.password_matches(secret, stored)
    if known and matches:
        here.guesses_by_address.take(address, -1)
        here.guesses_by_name.take(name, -1)
        return known
    if known or name == OWNER.name:
        here.record(name, "wrong password")
    raise HTTPException(401, "that name and password don't match", {"WWW-Authenticate": "Bearer"})


Password = Annotated[str, Field(min_length=credentials.MIN_PASSWORD, max_length=credentials.MAX_PASSWORD)]
Sites = tuple[Annotated[str, StringConstraints(pattern=SITE_PATTERN)], ...]
Identity = Annotated[
    str, Field(pattern=r"^[ -~]{0,255}$", description="An email address or an id at the identity provider, or empty.")
]

SITE_LIST_BYTES = 2**20
INVITATION_SECONDS = 7 * DAY


class AccountView(BaseModel):
    name: str
    role: Role
    sites: list[str] = Field(description="Those given to it by name. Its groups give it more.")
    identity: str | None = Field(None, exclude_if=lambda identity: not identity)


def _views(connection: Connection) -> dict[str, AccountView]:
    claims = identities.claims(connection)
    return {
        name: AccountView(name=name, role=role, sites=sorted(sites), identity=claims.get(name))
        for name, role, sites in accounts.everyone(connection)
    }


class NewAccount(Body):
    name: str = Field(pattern=NAME_PATTERN)
    role: Role = "carer"
    sites: Sites = ()
    password: Password | None = Field(None, description="Without one, the account signs in with its token.")
    identity: Identity = ""


class AccountChange(Body):
    sites: Sites | None = None
    password: Password | None = None
    identity: Identity | None = None


class Token(BaseModel):
    token: str = Field(description="For the API, and for MQTT with the account's name. It is never shown again.")


class Invitation(BaseModel):
    code: str = Field(description="Whoever has it may set the account's password, once, within a week.")


class AuditEntry(BaseModel):
    time: datetime
    account: str
    action: str
    site: str | None
    detail: str


def _named(name: Annotated[str, Path(pattern=NAME_PATTERN)], here: Here, _: Admin) -> Account:
    with here.store.reading() as connection:
        if account := accounts.find(connection, name):
            return account
    raise HTTPException(404, "there is no such account")


Named = Annotated[Account, Depends(_named)]


@router.get("/accounts")
def list_accounts(here: Here, _: Admin) -> list[AccountView]:
    with here.store.reading() as connection:
        return list(_views(connection).values())


@router.post("/accounts", status_code=201, max_body_size=SITE_LIST_BYTES)
def add_account(here: Here, admin: Admin, new: NewAccount) -> Token:
    hashed = _hash(here, new.password)
    with here.store.writing() as connection:
        token = accounts.add(connection, new.name, new.role, new.sites, hashed, by=admin.name)
        if new.identity:
            identities.tie(connection, new.name, new.identity, by=admin.name)
    return Token(token=token)


@router.patch("/accounts/{name}", max_body_size=SITE_LIST_BYTES)
def change_account(here: Here, admin: Admin, account: Named, change: AccountChange) -> AccountView:
    """Replace an account's sites, its password or its identity. Either of the last two signs it out everywhere."""
    hashed = _hash(here, change.password)
    with here.store.writing() as connection:
        if change.sites is not None:
            accounts.set_sites(connection, account.name, change.sites, by=admin.name)
        if hashed:
            accounts.set_password(connection, account.name, hashed, by=admin.name)
        if change.identity is not None:
            identities.tie(connection, account.name, change.identity, by=admin.name)
        return _views(connection)[account.name]


@router.post("/accounts/{name}/token")
def renew_token(here: Here, admin: Admin, account: Named) -> Token:
    """Replace an account's token, and sign it out everywhere."""
    with here.store.writing() as connection:
        return Token(token=accounts.renew_token(connection, account.name, by=admin.name))


@router.post("/accounts/{name}/invitation", status_code=201)
def invite(here: Here, admin: Admin, account: Named) -> Invitation:
    """For somebody new, or somebody who has forgotten their password."""
    if account.role == "device":
        raise HTTPException(409, "a device has no password, only its token")
    code, now = credentials.new_token(), here.store.clock.wall()
    with here.store.writing() as connection:
        accounts.open_session(
            connection, invitation_digest(here, code), account, now=now, expires=now + INVITATION_SECONDS
        )
        audit.record(connection, admin.name, "invite", detail=account.name)
    return Invitation(code=code)


@router.delete("/accounts/{name}", status_code=204)
def remove_account(here: Here, admin: Admin, account: Named) -> None:
    with here.store.writing() as connection:
        accounts.remove(connection, account.name, by=admin.name)


@router.get("/audit")
def list_audit(
    here: Here,
    _: Admin,
    site: Annotated[str | None, Query(pattern=SITE_PATTERN)] = None,
    account: Annotated[str | None, Query(pattern=NAME_PATTERN)] = None,
    before: Before = None,
    limit: Limit = 50,
) -> Page[AuditEntry]:
    """Who saw to what, newest first."""
    with here.store.reading() as connection:
        page = audit.entries(connection, site=site, account=account, before=before, limit=limit + 1)
    items = [AuditEntry(**{**it._asdict(), "time": datetime.fromtimestamp(it.time, UTC)}) for it in page[:limit]]
    return Page(items=items, next=str(page[limit - 1].number) if len(page) > limit else None)


def _hash(here: Deployment, password: str | None) -> str | None:
    with here.hashing:
        return credentials.hash_password(password) if password else None
