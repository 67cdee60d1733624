"""The list of sites, how one stands, and adding and removing them."""

import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from hallwatch.floorplan.file import MAX_BYTES, parse_floorplan
from services.bus.payloads import CurrentActivity
from services.gateway.access import Admin, Person, SeenSite, TendedSite, may_see
from services.gateway.condition import SiteCard, SiteList
from services.gateway.deployment import Body, Deployment, Here, Limit
from services.sites import changes, floorplan_keys, linking
from services.store import browsing
from services.store.browsing import Listing
from services.store.export import export_site
from services.store.sites import Site

router = APIRouter(prefix="/api/sites", tags=["sites"])


class Learning(BaseModel):
    progress: float = Field(description="0 on the built-in limits; 1 once there is enough history.")
    sensors: int = Field(description="How many show movement. Each counts alike towards `progress`.")
    waiting: list[str] = Field(description="Those that are new, or have fired too seldom to be learned.")
    days: float
    events: int
    version: str
    retraining: bool


class Overview(SiteCard):
    run: str = Field(description="Changes when the site is made anew, as a replay site is for each replay.")
    clock: datetime = Field(description="The time at the site: for a replay, the log's.")
    activity: CurrentActivity | None
    learning: Learning | None
    pets: bool
    alerts_per_week: float
    phone: str | None = Field(description="The number to ring when there is an alert.")
    notifies: bool = Field(description="Whether anybody is told of its alerts.")


class NewSite(Body):
    floorplan: str = Field(
        min_length=1,
        description="The text of a floorplan file, in YAML or JSON.",
        examples=["{site: flat-7, sensors: [hall, kitchen]}"],
    )
    alerts_per_week: float = Field(1.0, gt=0, le=100)


class LinkWanted(Body):
    address: str = Field(description="Where the home reaches the broker, with TLS.", examples=["example.org:8883"])
    ca_file: str | None = Field(None, description="Where the home keeps a private certificate authority.")
    renew: bool = Field(False, description="Make a new password, and lock the old one out.")


class LinkConfiguration(BaseModel):
    configuration: str


@router.get("")
def list_sites(
    here: Here,
    person: Person,
    search: Annotated[str, Query(max_length=120, description="Part of an id or a name.")] = "",
    offset: Annotated[int, Query(ge=0, le=10**6)] = 0,
    limit: Limit = 50,
) -> SiteList:
    """The caller's sites, worst first."""
    here.record_view(person.name, "view list")
    with here.store.reading() as connection:
        visible = [site for site in browsing.listings(connection) if may_see(person, site)]
        return here.ranking.page(connection, visible, search=search, offset=offset, limit=limit)


@router.get("/{site}")
def show_site(here: Here, found: SeenSite) -> Overview:
    with here.store.reading() as connection:
        listing = Listing(found.id, found.run, found.live, found.model, found.revision)
        (card,) = here.ranking.page(connection, [listing]).items
    notify = found.floorplan.notify
    return Overview(
        **{**dict(card), "timezone": here.plan(found).zone.key},
        run=found.run,
        clock=datetime.fromtimestamp(here.now(found), UTC),
        activity=here.health.activity.get(found.id) if card.situation else None,
        learning=_learning(here, found),
        pets=found.floorplan.pets,
        alerts_per_week=found.alerts_per_week,
        phone=notify.phone if notify else None,
        notifies=bool(notify and (notify.contacts or notify.home_assistant)),
    )


@router.post("", status_code=201, max_body_size=2 * MAX_BYTES)
def add_site(here: Here, admin: Admin, new: NewSite, response: Response) -> Overview:
    """Add a live site. The running services take it up within seconds."""
    plan = parse_floorplan(new.floorplan)
    plan = plan.model_copy(update={"sources": tuple(map(here.with_login, plan.sources))})
    site = changes.enrol(here.store, plan, alerts_per_week=new.alerts_per_week, update=False, by=admin.name)
    here.announce(site.id)
    response.headers["Location"] = f"{router.prefix}/{site.id}"
    return show_site(here, site)


@router.delete("/{site}", status_code=204)
def remove_site(here: Here, admin: Admin, found: SeenSite) -> None:
    """Erase a site, its replay twin and everything stored about them, their entries in the audit log included."""
    doomed, _ = changes.remove(here.store, found.id, by=admin.name)
    here.uploads.discard(found.id)
    for site in doomed:
        here.announce(site)


@router.get("/{site}/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}})
def export(here: Here, admin: Admin, found: SeenSite) -> StreamingResponse:
    """Everything about a site but its secrets, as `hallwatch site export` writes it."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - it outlives this call
    export_site(here.store, found.id, file, secrets=False, by=admin.name)

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(partial(file.read, 1 << 20), b"")

    headers = {"Content-Disposition": f'attachment; filename="{found.id}.zip"'}
    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)


@router.post("/{site}/link")
def link(here: Here, admin: Admin, found: SeenSite, wanted: LinkWanted) -> LinkConfiguration:
    """What makes the home's Mosquitto dial this deployment. It holds the link's password."""
    text = linking.configuration(here.store, found.id, **wanted.model_dump(), by=admin.name)
    return LinkConfiguration(configuration=text)


@router.get("/{site}/settings")
def show_settings(here: Here, found: SeenSite) -> dict[str, Any]:
    """The floorplan's own keys, as they were stated. Each secret is a stand-in, which a change may send back."""
    return floorplan_keys.shown(found.own, here.token)


@router.patch("/{site}/settings", max_body_size=MAX_BYTES)
def change_settings(here: Here, found: TendedSite, person: Person, patch: dict[str, Any]) -> dict[str, Any]:
    """A JSON merge patch of the floorplan. Only an admin may change `sources`, `notify` and `responses`."""
    change = partial(floorplan_keys.patched, patch=patch, key=here.token, may_connect=person.role == "admin")
    site = changes.edit(here.store, found.id, change, by=person.name)
    here.announce(site.id)
    return show_settings(here, site)


def _learning(here: Deployment, site: Site) -> Learning | None:
    if not (site.model and (outline := here.outline(site))):
        return None
    layout, habits = here.diary(site).layout, outline.habits
    known = (habits.rearm.keys() | (layout.contacts if outline.events else set())) - set(habits.unfamiliar)
    waiting = [name for name in layout.room_of if name not in known]
    return Learning(
        progress=round(outline.learned * (1 - len(waiting) / len(layout.room_of)), 2),
        sensors=len(layout.room_of),
        waiting=waiting,
        days=outline.days,
        events=outline.events,
        version=site.model,
        retraining=site.live and site.trained is None,
    )
