from contextlib import closing

import pytest

from services.store.database import Store
from tests.clock import SkippingClock
from tests.services.gateway.rig import running_gateway


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "hallwatch.db", SkippingClock()).migrate()) as opened:
        yield opened


@pytest.fixture
def rig(store):
    """A gateway with one site, `home`, where all is well."""
    with running_gateway(store) as running:
        running.add_site()
        yield running
