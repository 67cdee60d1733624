from contextlib import closing

import pytest

from tests.services.notifier.rig import Receiver, Rig
from tests.services.notifier.servers import household_broker, ntfy_server


@pytest.fixture
def web():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path / "db")) as made:
        yield made


@pytest.fixture
def household(tmp_path):
    with household_broker(tmp_path) as url:
        yield url


@pytest.fixture
def ntfy():
    with ntfy_server() as host:
        yield host
