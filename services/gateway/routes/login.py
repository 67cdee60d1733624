"""Signing in and out of the page."""

import re

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from hallwatch.units import DAY
from services.gateway.access import COOKIE, Person, csrf_token, session_digest, token_holder
from services.gateway.deployment import Deployment, Here
from services.gateway.shapes import Body
from services.store import accounts, audit, credentials
from services.store.accounts import NAME_PATTERN, OWNER, Account, Role

router = APIRouter(prefix="/api/session", tags=["session"])

SESSION_SECONDS = 30 * int(DAY)
"""Long, because someone woken by an alert should not first have to find a password."""


class Login(Body):
    name: str = Field("", max_length=64, description="Leave it out to sign in with a token.")
    password: str = Field(min_length=1, max_length=credentials.MAX_PASSWORD, description="A password, or a token.")


class Session(BaseModel):
    name: str
    role: Role
    csrf_token: str = Field(description="Send it as `X-CSRF-Token` with each change made through the cookie.")


@router.post("")
def sign_in(here: Here, login: Login, request: Request, response: Response) -> Session:
    """Open a session, and set its cookie."""
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise HTTPException(403, "sign in from Hallwatch's own page")
    account = _check(here, login.name.strip().lower(), login.password, request.client.host if request.client else "")
    cookie, now = credentials.new_token(), here.clock.wall()
    with here.store.writing() as connection:
        accounts.open_session(connection, session_digest(here, cookie), account, now=now, expires=now + SESSION_SECONDS)
        audit.record(connection, account.name, "sign in")
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, cookie, max_age=SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")
    return Session(name=account.name, role=account.role, csrf_token=csrf_token(here, cookie))


@router.get("")
def show_session(here: Here, person: Person, request: Request) -> Session:
    cookie = request.cookies.get(COOKIE)
    return Session(name=person.name, role=person.role, csrf_token=csrf_token(here, cookie) if cookie else "")


@router.delete("", status_code=204)
def sign_out(here: Here, _: Person, request: Request, response: Response) -> None:
    with here.store.writing() as connection:
        accounts.close_session(connection, session_digest(here, request.cookies.get(COOKIE, "")))
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")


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
        with here.store.writing() as connection:
            audit.record(connection, name, "wrong password")
    raise HTTPException(401, "that name and password don't match", {"WWW-Authenticate": "Bearer"})
