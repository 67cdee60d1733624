"""The routes, the page's files, the answers that mistakes get, and the headers that every answer carries."""

import logging
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hallwatch.errors import InputError
from services.gateway.deployment import Deployment, Problem
from services.gateway.routes import (
    accounts,
    alerts,
    days,
    groups,
    household,
    live,
    operations,
    sensors,
    setup,
    single_sign_on,
    sites,
    triage,
    uploads,
)
from services.runtime.rate_limit import TooOftenError
from services.sites.changes import ConflictError
from services.sites.floorplan_keys import NotAllowedError

log = logging.getLogger(__name__)

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 16 * 2**10
"""For every request but a new site's floorplan and an uploaded log."""
ROUTES = (
    sites,
    alerts,
    live,
    sensors,
    days,
    household,
    uploads,
    setup,
    triage,
    groups,
    accounts,
    single_sign_on,
    operations,
)


def create_app(deployment: Deployment) -> FastAPI:
    app = FastAPI(
        title="Hallwatch",
        version=version("hallwatch"),
        openapi_url=None,  # `operations` serves it, behind the token. FastAPI's pages for it load from a CDN.
        max_body_size=MAX_BODY_BYTES,
        redirect_slashes=False,
        responses={"4XX": {"model": Problem}, 422: {"model": Problem}, 503: {"model": Problem}},
        exception_handlers={InputError: _mistake, RequestValidationError: _malformed, SQLAlchemyError: _no_database},
    )
    app.state.deployment = deployment
    for module in ROUTES:
        app.include_router(module.router)
    app.mount("/static", GZipMiddleware(StaticFiles(directory=STATIC)))
    app.get("/", include_in_schema=False)(lambda: FileResponse(STATIC / "index.html"))
    return app


async def _mistake(_request: Request, error: InputError) -> JSONResponse:
    if isinstance(error, TooOftenError):
        return JSONResponse({"detail": str(error)}, 429, {"Retry-After": str(error.wait)})
    return _problem({ConflictError: 409, NotAllowedError: 403}.get(type(error), 422), str(error))


async def _malformed(_request: Request, error: RequestValidationError) -> JSONResponse:
    """The first complaint only, and never the input: it may be a password."""
    first = error.errors()[0]
    return _problem(422, f"{'.'.join(map(str, first['loc']))}: {first['msg'].removeprefix('Value error, ')}")


async def _no_database(_request: Request, error: SQLAlchemyError) -> JSONResponse:
    log.warning("the database failed: %s", getattr(error, "orig", None) or type(error).__name__)
    return _problem(503, "the database is not answering, or is full")


def _problem(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "manifest-src 'self'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
"""Nothing inline and nothing from other hosts. Trusted types make the browser refuse any string given as HTML."""

HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def add(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                headers = MutableHeaders(scope=message)
                policy = headers.get("Content-Security-Policy", POLICY)
                if "X-Ingress-Path" in Headers(scope=scope):  # Home Assistant shows an add-on in a frame of its own.
                    policy = policy.replace("frame-ancestors 'none'", "frame-ancestors 'self'")
                headers.update({**HEADERS, "Content-Security-Policy": policy, "Cache-Control": caching})
            await send(message)

        await app(scope, receive, add)

    return wrapped
