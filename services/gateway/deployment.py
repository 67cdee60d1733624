"""What every route works with: the store, the listener, what the gateway holds in memory, and shapes of JSON."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import AliasPath, BaseModel, ConfigDict, Field
from sqlalchemy.exc import SQLAlchemyError

from hallwatch.floorplan.amending import without_secrets
from hallwatch.floorplan.schema import Floorplan
from hallwatch.floorplan.sources import Source
from hallwatch.home.layout import Habits, Layout
from hallwatch.messages.controls import Control
from hallwatch.model import Model
from hallwatch.routines.model import RoutineModel
from hallwatch.units import MINUTE
from services.bus import topics
from services.bus.address import Address
from services.bus.payloads import Reading
from services.bus.wire import Bus
from services.gateway.condition import SiteRanking
from services.gateway.streams import Listener, Streams
from services.gateway.uploads import Uploads
from services.runtime.rate_limit import RateLimit, TooOftenError
from services.store import audit, browsing, commands
from services.store.commands import PostedReading
from services.store.database import Store
from services.store.diary import Diary
from services.store.sites import Site

if TYPE_CHECKING:
    from services.gateway.openid import Provider

VIEW_SECONDS = 15 * MINUTE
"""An open page asks every few seconds. The audit log hears of it this often."""


class Outline(BaseModel):
    """What the page's first view needs of a model. Reading it skips the tables and forests, which are most."""

    floorplan: Floorplan
    events: int
    days: float
    learned: float = Field(validation_alias=AliasPath("detectors", "learned"))
    habits: Habits = Field(Habits(), validation_alias=AliasPath("detectors", "habits"))
    routines: RoutineModel | None = None


Stored = TypeVar("Stored", Model, Outline)
MODELS_KEPT, OUTLINES_KEPT = 4, 64
"""For the sites that people have open. A model never changes, so none goes stale."""


class Deployment:
    def __init__(self, store: Store, connect: Callable[[], Bus], token: str) -> None:
        self.store, self.clock, self.token = store, store.clock, token
        self.home_broker: Address | None = None
        """One that the page may offer. Its login is added here, and never shown."""
        self.identity_provider: Provider | None = None
        self.streams = Streams()
        self.listener = Listener(connect(), self.clock, self.streams)
        self.health = self.listener.health
        self.uploads = Uploads(connect)
        self.ranking = SiteRanking(self.health)
        self.guesses_by_name = RateLimit(self.clock, 5, 60, "wrong passwords")
        self.guesses_by_address = RateLimit(self.clock, 20, 15, "wrong passwords")
        self.hashing = threading.Semaphore(2)
        """Each check of a password takes 16 MiB and a core."""
        self.readings = RateLimit(self.clock, 200, 0.1, "readings from this sensor")
        """Half of what ingest allows, so that a reading which was answered with 202 is not dropped there."""
        self.drills = RateLimit(self.clock, 5, 60, "test alerts")
        self._views = RateLimit(self.clock, 1, VIEW_SECONDS, "views")
        self._model = lru_cache(MODELS_KEPT)(partial(self._read, Model))
        self._outline = lru_cache(OUTLINES_KEPT)(partial(self._read, Outline))
        self._diary = lru_cache(OUTLINES_KEPT)(self._open_diary)

    def with_login(self, source: Source) -> Source:
        home = self.home_broker
        return source.model_copy(update={"broker": home.url}) if home and source.broker == str(home) else source

    def model(self, site: Site) -> Model | None:
        return self._model(site.id, site.model) if site.model else None

    def outline(self, site: Site) -> Outline | None:
        return self._outline(site.id, site.model) if site.model else None

    def plan(self, site: Site) -> Floorplan:
        """The floorplan with its blanks filled in, once there is a model."""
        outline = self.outline(site)
        return outline.floorplan if outline else without_secrets(site.floorplan)

    def diary(self, site: Site) -> Diary:
        return (
            self._diary(site.id, site.run, site.model) if site.model else Diary(site.id, Layout(self.plan(site)), None)
        )

    def now(self, site: Site) -> float:
        """The site's clock: the wall's, or for a replay the log's."""
        return self.health.now(site.id, site.run)

    def submit(self, site: str, control: Control, account: str, action: str, detail: str = "") -> None:
        """Send a control to the site's journal by way of the store, so that it waits there if ingest is away."""
        with self.store.writing() as connection:
            commands.submit(connection, site, control)
            audit.record(connection, account, action, site, detail)
        self.announce(site)

    def post(self, site: Site, sensor: str, reading: Reading) -> None:
        """Send a reading to the journal in the same way."""
        with self.store.writing() as connection:
            commands.submit(connection, site.id, PostedReading(sensor=sensor, reading=reading, arrived=self.now(site)))
        self.listener.bus.publish(topics.readings(site.id, topics.WAKE), "")

    def record(self, account: str, action: str, site: str | None = None, detail: str = "") -> None:
        """Put in the audit log what changes nothing else in the store."""
        with self.store.writing() as connection:
            audit.record(connection, account, action, site, detail)

    def record_view(self, account: str, action: str, site: Site | None = None) -> None:
        """A database that is full must not keep a carer from seeing an alert."""
        with suppress(TooOftenError, SQLAlchemyError):
            self._views.take(f"{account} {action} {site and (site.id, site.run)}")
            self.record(account, action, site.id if site else None)

    def announce(self, site: str) -> None:
        """Tell the services that the site changed in the store, to save them waiting for their next look."""
        self.listener.bus.publish(topics.refresh(site), "")

    def _open_diary(self, site: str, _run: str, version: str) -> Diary:
        outline = self._outline(site, version)
        return Diary(site, Layout(outline.floorplan, outline.habits), outline.routines)

    def _read(self, kind: type[Stored], site: str, version: str) -> Stored:
        with self.store.reading() as connection:
            return kind.model_validate_json(browsing.model_text(connection, site, version))


async def _of(request: Request) -> Deployment:
    deployment: Deployment = request.app.state.deployment
    return deployment


Here = Annotated[Deployment, Depends(_of)]


Item = TypeVar("Item")

Limit = Annotated[int, Query(ge=1, le=500, description="The most items to return.")]
Before = Annotated[int | None, Query(ge=0, le=2**53, description="The `next` of the page before.")]


class Body(BaseModel):
    """A request's JSON. A misspelt key is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Give it as `before` for the following page. Null on the last.")


class Problem(BaseModel):
    detail: str
