from contextlib import closing

import pytest

from tests.services.notifier.rig import Receiver, Rig
from tests.services.notifier.servers import household_broker, ntfy_server


@pytest.fixture
def web():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def brisk(monkeypatch):
    """The notifier's waits, cut short."""
    monkeypatch.setattr("services.notifier.delivery_pool.RETRY_SECONDS", (0.01,))
    monkeypatch.setattr("services.notifier.service.LOOK_SECONDS", 0)
    monkeypatch.setattr("services.notifier.service.LEAVING_SECONDS", 0.1)
    monkeypatch.setattr("services.notifier.service.WATCHDOG_SECONDS", 0.05)
    monkeypatch.setattr("services.notifier.acknowledgements.POLL_SECONDS", 0.1)
    monkeypatch.setattr("services.notifier.home_assistant.TURN_SECONDS", 0.02)


@pytest.fixture
def rig(tmp_path, brisk):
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
