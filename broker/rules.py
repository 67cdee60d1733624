"""Who may read and write which topics. Whatever is not granted here is refused."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from services.bus import topics
from services.bus.topics import ANY
from services.runtime.share import Share

MAX_WORKERS = 32
"""Workers of one service. A wildcard can't match part of a level, so each one's health topic is listed."""
OPERATOR = "operator"


class Rights(NamedTuple):
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()


def probe(name: str) -> str:
    """Where a container that is no service of the mesh sends itself a message, to prove that messages flow."""
    return f"{topics.ROOT}/{topics.MESH}/probe/{name}"


def _commands(site: str) -> str:
    return f"{topics.ROOT}/{site}/commands/#"


def _everywhere(*channels: Callable[[str], str]) -> tuple[str, ...]:
    return tuple(channel(ANY) for channel in channels)


_READINGS, _ORDERS, _ALERTS = topics.readings(ANY, ANY), topics.orders(ANY, ANY), topics.alerts(ANY, ANY)
_TABLES, _HANDOVERS = topics.table(ANY, ANY, ANY), topics.handovers(ANY, ANY, ANY)
_ANSWERS, _HEARTBEATS = topics.answers(ANY, ANY), topics.heartbeat(ANY, ANY)
_LINKS = topics.link(ANY) + "#"
_VIEWS = (_ALERTS, *_everywhere(topics.verdicts, topics.situation, topics.activity, topics.summary, topics.questions))
_REQUESTS = _everywhere(topics.replay, topics.rehearse, topics.refresh)
_HEALTH = (topics.health(ANY), topics.agent_health(ANY, ANY))

SERVICES = {
    "ingest": Rights(
        read=(_READINGS, _LINKS, _HEARTBEATS, topics.progress(ANY), *_REQUESTS),
        write=(
            _ORDERS,
            *_everywhere(topics.steps, topics.status, topics.refresh),
            _HANDOVERS,
            _ANSWERS,
            _READINGS,
            _LINKS,
        ),
    ),
    "agents": Rights(read=(_ORDERS, _HANDOVERS, _TABLES), write=(_ANSWERS, _HANDOVERS, _HEARTBEATS)),
    "monitor": Rights(
        read=(_ANSWERS, *_everywhere(topics.steps, topics.refresh)),
        write=(topics.progress(ANY), *_VIEWS),
    ),
    "miner": Rights(read=(topics.refresh(ANY),), write=(_TABLES, topics.refresh(ANY))),
    "notifier": Rights(
        read=(*_VIEWS, *_everywhere(topics.status, topics.refresh), topics.health(ANY)),
        write=(topics.refresh(ANY), _commands(ANY)),
    ),
    "gateway": Rights(
        read=(*_VIEWS, *_everywhere(topics.steps, topics.status, topics.progress, topics.refresh), *_HEALTH),
        write=(_READINGS, *_REQUESTS),
    ),
    OPERATOR: Rights(read=(f"{topics.ROOT}/#",), write=(*_REQUESTS, probe(ANY))),
}
"""The busiest topics come first: Mosquitto goes down the list for every message."""


def service(name: str) -> Rights:
    workers = (Share(number, MAX_WORKERS).name(name) for number in range(1, MAX_WORKERS + 1))
    health = tuple(map(topics.health, (name, *workers)))
    return Rights(SERVICES[name].read + health, SERVICES[name].write + health)


def agent(site: str, sensor: str) -> Rights:
    read: list[str] = []
    write: list[str] = []
    for place in _with_replays([site]):
        health = topics.agent_health(place, sensor)
        read += topics.orders(place, sensor), topics.handovers(place, ANY, sensor), topics.table(place, sensor, ANY)
        write += topics.answers(place, sensor), topics.handovers(place, sensor, ANY), topics.heartbeat(place, sensor)
        read.append(health)
        write.append(health)
    return Rights(tuple(read), tuple(write))


def device(site: str) -> Rights:
    """A sensor, or a lamp or a siren that one of the site's responses commands."""
    return Rights(read=tuple(map(_commands, _with_replays([site]))), write=(topics.readings(site, ANY),))


def link(site: str) -> Rights:
    """A home's own broker."""
    return Rights(write=(topics.link(site) + "#",))


def viewer(sites: Iterable[str]) -> Rights:
    """The alerts of these sites and of their replays."""
    return Rights(read=tuple(topics.alerts(site, ANY) for site in _with_replays(sites)))


def _with_replays(sites: Iterable[str]) -> list[str]:
    return sorted({name for site in sites for name in (site, topics.replay_site(site))})
