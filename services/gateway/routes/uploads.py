"""Trying a log: upload it, read its backtest, and replay it beside the live site."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from starlette.requests import ClientDisconnect

from hallwatch.floorplan.amending import without_secrets
from hallwatch.logs.log import DateOrder
from hallwatch.model import load_model
from services.bus import topics
from services.gateway.access import Person, SeenSite, TendedSite
from services.gateway.backtest_job import EVENTS, LOG, MODEL, BacktestRequest
from services.gateway.deployment import Body, Here
from services.gateway.uploads import Upload, UploadView
from services.sites.changes import make_way
from services.store import audit, sites

router = APIRouter(prefix="/api/sites/{site}/upload", tags=["uploads"])

MAX_UPLOAD_BYTES = 32 * 2**20
RAW_BODY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


class ReplayRequest(Body):
    speed: float | None = Field(None, ge=1, le=10**7, description="A multiple of real time. Null is flat out.")
    model: Literal["backtest", "site"] = Field(
        "backtest", description="The backtest's model on its test days, or the site's own on the whole log."
    )


@router.put("", status_code=202, max_body_size=MAX_UPLOAD_BYTES, openapi_extra={"requestBody": RAW_BODY})
async def upload_log(
    request: Request,
    here: Here,
    found: TendedSite,
    person: Person,
    name: Annotated[str, Query(max_length=200, description="The file's name.")] = "log.csv",
    columns: Annotated[str | None, Query(max_length=500, description="As for `--columns`.")] = None,
    date_order: DateOrder | None = None,
) -> UploadView:
    """The body is the file, in any form that `hallwatch events` reads. Its backtest runs in the background."""
    if found.id.endswith(topics.REPLAY_SUFFIX):
        raise HTTPException(409, "upload to the site itself, not to its replay")
    plan = without_secrets(found.floorplan)
    wanted = BacktestRequest(
        floorplan=plan, alerts_per_week=found.alerts_per_week, columns=columns, date_order=date_order
    )
    upload = await run_in_threadpool(here.uploads.begin, found, _file_name(name))
    try:
        await _receive(request, upload)
        await run_in_threadpool(here.record, person.name, "upload", found.id, upload.view.name)
    except BaseException:
        upload.discard()
        raise
    here.uploads.examine(upload, wanted)
    return upload.view


@router.get("")
def show_upload(here: Here, found: SeenSite) -> UploadView | None:
    """The site's latest upload, if any: its backtest once that is done, and how far its replay has come."""
    upload = here.uploads.find(found)
    return upload.view if upload else None


@router.delete("", status_code=204)
def discard_upload(here: Here, found: TendedSite, person: Person) -> None:
    """Forget the upload, and delete the replay twin."""
    here.uploads.discard(found.id)
    with here.store.writing() as connection:
        if (twin := sites.find(connection, topics.replay_site(found.id))) and not twin.live:
            sites.remove(connection, twin.id)
            audit.record(connection, person.name, "remove replay", found.id)
    here.announce(topics.replay_site(found.id))


@router.post("/replay", status_code=202)
def replay_upload(here: Here, found: TendedSite, person: Person, wish: ReplayRequest) -> UploadView:
    """Stream the log into a new replay twin. It notifies nobody, and the live site is not touched."""
    if (upload := here.uploads.find(found)) is None:
        raise HTTPException(404, "no log has been uploaded for this site")
    findings = upload.view.findings
    if findings is None:
        raise HTTPException(409, "the log is still being examined")
    if wish.model == "backtest":
        model = load_model(upload.folder / MODEL) if findings.backtest else None
    else:
        model = here.model(found) if findings.of_this_site else None
    if model is None:
        raise HTTPException(409, f"the {wish.model} has no model that fits this log")
    plan = model.floorplan.model_copy(update={"name": found.floorplan.name or found.id})
    make_way(here.store, topics.replay_site(found.id))
    with here.store.writing() as connection:
        twin = sites.add(connection, topics.replay_site(found.id), plan, live=False, model=model)
        audit.record(connection, person.name, "replay", found.id, upload.view.name)
    here.announce(twin.id)
    here.uploads.replay(upload, twin, upload.folder / EVENTS[wish.model], wish.speed)
    return upload.view


def _file_name(given: str) -> str:
    """Safe as one part of a path, and with its endings, by which a reader may know it."""
    return re.sub(r"[^A-Za-z0-9._-]", "_", given)[-100:].lstrip(".") or "log"


async def _receive(request: Request, upload: Upload) -> None:
    try:
        with (upload.folder / LOG / upload.view.name).open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
    except ClientDisconnect:
        raise HTTPException(400, "the upload was cut short") from None
    except OSError as error:
        raise HTTPException(503, f"the upload could not be kept: {error.strerror}") from None
