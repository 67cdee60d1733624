from functools import partial

import pytest

from tests.docker.engine import CHECKOUT, find_compose, make_base
from tests.docker.stack import Stack, started


@pytest.fixture(scope="session")
def compose():
    return find_compose()


@pytest.fixture(scope="session")
def base():
    return make_base()


@pytest.fixture(scope="session")
def images(compose, base):
    """Both images of this checkout, built once. One after the other, so that they share their first layers."""
    for service in ("agent-front_door", "broker"):
        Stack(compose, base, CHECKOUT / "docker-compose.yml").compose("build", service, timeout=1500)


@pytest.fixture(scope="session")
def start(compose, base, images):
    return partial(started, compose, base)
