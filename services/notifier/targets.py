"""A site's contacts, responses and own broker, as the rest of the notifier looks them up."""

from dataclasses import replace

from hallwatch.errors import InputError
from hallwatch.floorplan.contacts import Contact, HomeAssistant, Response, by_label
from hallwatch.floorplan.schema import Floorplan
from services.bus.address import Address
from services.store.sites import Site


def contacts(plan: Floorplan) -> dict[str, Contact]:
    return by_label(plan.notify.contacts if plan.notify else (), "contact")


def responses(plan: Floorplan) -> dict[str, Response]:
    return by_label(plan.responses, "response")


def home_assistant(site: Site) -> HomeAssistant | None:
    """A replay is no device."""
    notify = site.floorplan.notify
    return notify.home_assistant if notify and site.live and site.notify else None


def own_broker(plan: Floorplan, url: str | None) -> Address:
    """The user's broker: the one given, or else the first source's. A source's authority serves for its server."""
    sources = [Address.parse(source.broker, source.ca_file) for source in plan.sources if not source.linked]
    if url:
        given = Address.parse(url)
        return replace(given, ca_file=next((one.ca_file for one in sources if str(one) == str(given)), None))
    if not sources:
        raise InputError("it needs a `broker`, since the floorplan has no `sources` to take one from")
    return sources[0]
