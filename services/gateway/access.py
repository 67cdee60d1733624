"""Who is asking, and what they may reach. Every route but the health check and the login depends on one of these."""

import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from services.bus.topics import REPLAY_SUFFIX
from services.gateway.deployment import Deployment, Here
from services.store import accounts, sites
from services.store.accounts import OWNER, Account
from services.store.browsing import Listing
from services.store.sites import Site

COOKIE = "hallwatch_session"
CSRF_HEADER = "X-CSRF-Token"

SITE_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,54}$"
"""A site's id, with room for the suffix of its replay twin."""

SitePath = Annotated[str, Path(pattern=SITE_PATTERN)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def session_digest(here: Deployment, cookie: str) -> str:
    """What the store knows a session by. It is keyed with the owner's token, so replacing that ends every session."""
    return signed(here, "session", cookie)


def invitation_digest(here: Deployment, code: str) -> str:
    """An invitation is stored as a session that no cookie opens, so it ends when its account's password is set."""
    return signed(here, "invitation", code)


def csrf_token(here: Deployment, cookie: str) -> str:
    return signed(here, "csrf", cookie)


def signed(here: Deployment, purpose: str, cookie: str) -> str:
    return hmac.new(here.token.encode(), f"{purpose}:{cookie}".encode(), "sha256").hexdigest()


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(), wanted.encode())


def token_holder(here: Deployment, token: str) -> Account | None:
    if _same(token, here.token):
        return OWNER
    with here.store.reading() as connection:
        return accounts.with_token(connection, token)


def identify(request: Request, here: Here, bearer: Bearer) -> Account:
    """The account behind a bearer token, or else behind the session's cookie."""
    account = None
    if bearer:
        account = token_holder(here, bearer.credentials)
    elif cookie := request.cookies.get(COOKIE):
        with here.store.reading() as connection:
            account = accounts.in_session(connection, session_digest(here, cookie), here.clock.wall())
        changes = request.method not in ("GET", "HEAD")
        if account and changes and not _same(request.headers.get(CSRF_HEADER, ""), csrf_token(here, cookie)):
            raise HTTPException(403, f"a change made with a session needs that session's {CSRF_HEADER} header")
    if account is None:
        raise HTTPException(401, "sign in, or send `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})
    return account


Caller = Annotated[Account, Depends(identify)]


async def _person(caller: Caller) -> Account:
    if caller.role == "device":
        raise HTTPException(403, "a device may only post readings")
    return caller


Person = Annotated[Account, Depends(_person)]


async def _admin(caller: Caller) -> Account:
    if caller.role != "admin":
        raise HTTPException(403, "only an admin may do this")
    return caller


Admin = Annotated[Account, Depends(_admin)]


def may_see(account: Account, site: Site | Listing) -> bool:
    """A site's replay twin goes with it. A live site is nobody's twin, whatever it is called."""
    if account.role == "admin" or site.id in account.sites:
        return True
    return not site.live and site.id.removesuffix(REPLAY_SUFFIX) in account.sites


def reachable(here: Deployment, account: Account, site: str) -> Site:
    """Another account's site gets the same answer as one that doesn't exist."""
    with here.store.reading() as connection:
        found = sites.find(connection, site)
    if found is None or not may_see(account, found):
        raise HTTPException(404, "there is no such site")
    return found


def _seen(site: SitePath, here: Here, person: Person, request: Request) -> Site:
    found = reachable(here, person, site)
    if request.method == "GET":
        here.record_view(person.name, "view", found)
    return found


SeenSite = Annotated[Site, Depends(_seen)]


async def _tended(site: SeenSite, person: Person) -> Site:
    if person.role == "viewer":
        raise HTTPException(403, "a viewer may look, but not change anything")
    return site


TendedSite = Annotated[Site, Depends(_tended)]
