"""What setting a home up from the page needs, besides its settings: finding sensors, and codes for a phone to scan."""

from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import Field

from hallwatch.floorplan.sources import BrokerUrl, Source
from services.gateway.access import Admin, Person, SeenSite, TendedSite
from services.gateway.deployment import Body, Here
from services.sites import changes
from services.sites.discovery import WALK_SECONDS, Device, find_devices

router = APIRouter(prefix="/api", tags=["setup"])


class Search(Body):
    seconds: float = Field(0, ge=0, le=WALK_SECONDS, description="With 0, only what the broker retains is found.")


class BrokerSearch(Search):
    broker: BrokerUrl


class Sensitivity(Body):
    alerts_per_week: float = Field(gt=0, le=100, description="The ceiling on the alerts of an ordinary week.")


class QrText(Body):
    text: Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[ -~]+$")]


@router.get("/discovery")
def offer_a_broker(here: Here, _: Admin) -> dict[str, str | None]:
    """The `broker` that this deployment has a login to, if any. Give it as it is, and the login is added."""
    return {"broker": str(here.home_broker) if here.home_broker else None}


@router.post("/discovery")
def search_a_broker(here: Here, _: Admin, search: BrokerSearch) -> list[Device]:
    """The sensors on a broker, as `hallwatch init` finds them."""
    return find_devices(here.with_login(Source(broker=search.broker)), search.seconds)


@router.post("/sites/{site}/discovery")
def search_a_sites_broker(found: SeenSite, _: Admin, search: Search) -> list[Device]:
    """The same, on the broker of the site's first source."""
    if not (dialled := [source for source in found.floorplan.sources if not source.linked]):
        raise HTTPException(409, "this site has no source to look in")
    return find_devices(dialled[0], search.seconds)


@router.put("/sites/{site}/sensitivity", status_code=204)
def set_sensitivity(here: Here, found: TendedSite, person: Person, chosen: Sensitivity) -> None:
    """The site is learned again."""
    changes.set_sensitivity(here.store, found.id, chosen.alerts_per_week, by=person.name)
    here.announce(found.id)


@router.post("/qr")
def encode_qr(_: Admin, given: QrText) -> list[str]:
    """A QR code's rows, in which `1` is dark. It is a POST because the text is usually a secret."""
    import segno  # Few deployments ever ask for one.

    return ["".join(map(str, row)) for row in segno.make_qr(given.text, error="m").matrix]
