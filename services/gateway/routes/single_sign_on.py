"""Signing in at the organisation's identity provider. A browser is sent to these; a program uses a token."""

import hmac
import logging
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Cookie, HTTPException
from fastapi.responses import RedirectResponse

from hallwatch.errors import InputError
from hallwatch.units import HOUR, MINUTE
from services.gateway.access import signed
from services.gateway.deployment import Deployment, Here
from services.gateway.routes.accounts import open_session
from services.store import credentials, identities

if TYPE_CHECKING:
    from services.gateway.openid import Provider

log = logging.getLogger(__name__)
router = APIRouter(prefix="/api/oidc", include_in_schema=False)

ATTEMPT_SECONDS = 10 * int(MINUTE)
SESSION_SECONDS = 14 * int(HOUR)
"""A long shift and its handover. Somebody whom the provider has shut out is out of here by then."""


def _provider(here: Deployment) -> tuple["Provider", dict[str, Any]]:
    """With the terms of our cookies, which keep to the page's own address."""
    if here.identity_provider is None:
        raise HTTPException(404, "no identity provider is set up")
    page = urlsplit(here.identity_provider.page)
    return here.identity_provider, {"path": page.path, "secure": page.scheme == "https"}


@router.get("")
def offer(here: Here) -> dict[str, str]:
    return {"start": _provider(here)[0].page + "api/oidc/start"}


@router.get("/start")
def start(here: Here) -> RedirectResponse:
    (provider, terms), attempt = _provider(here), credentials.new_token()
    try:
        response = RedirectResponse(provider.sign_in_url(partial(signed, here, cookie=attempt)), 303)
    except InputError as error:
        log.warning("%s", error)
        return RedirectResponse(provider.page + "#/sign-in/failed", 303)
    response.set_cookie("hallwatch_attempt", attempt, ATTEMPT_SECONDS, httponly=True, samesite="lax", **terms)
    return response


@router.get("/callback")
def finish(
    here: Here, code: str = "", state: str = "", hallwatch_attempt: Annotated[str, Cookie()] = ""
) -> RedirectResponse:
    (provider, terms), secret = _provider(here), partial(signed, here, cookie=hallwatch_attempt)
    try:
        if not (code and hallwatch_attempt and hmac.compare_digest(state.encode(), secret("state").encode())):
            raise InputError("a sign-in was called off, or was not begun in this browser")
        subject, email = provider.person(code, secret)
    except InputError as error:
        log.warning("%s", error)
        return RedirectResponse(provider.page + "#/sign-in/failed", 303)
    with here.store.writing() as connection:
        account = identities.recognise(connection, provider.issuer, subject, email)
    response = RedirectResponse(provider.page + ("" if account else "#/sign-in/unknown"), 303)
    response.delete_cookie("hallwatch_attempt", **terms)
    if account:
        open_session(here, account, response, SESSION_SECONDS, **terms)
    else:
        here.record("(unknown)", "refuse a stranger", detail=f"{subject!r}, {email or 'no verified email'!r}"[:300])
    return response
