"""What depends on the database's own locks, joins and cascades, again on PostgreSQL."""

from contextlib import closing

import pytest

from services.store.database import Store
from tests.clock import SkippingClock
from tests.databases import postgres_server
from tests.services.gateway.test_triage import (  # noqa: F401
    test_export_and_erasure_reach_every_table,
    test_of_several_who_take_an_alert_at_once_one_has_it,
    test_the_list_and_the_report_cover_the_callers_sites_and_count_an_answer_from_a_phone,
)

pytestmark = pytest.mark.postgres


@pytest.fixture
def store():
    with postgres_server() as url, closing(Store(url, SkippingClock()).migrate()) as opened:
        yield opened
