from contextlib import closing

import pytest

from hallwatch.routines.summary import DailySummary
from services.store import observations
from tests.databases import postgres_server
from tests.services.notifier.rig import Rig, moment
from tests.services.notifier.servers import Phone

pytestmark = pytest.mark.postgres


def test_the_outbox_works_on_postgresql(web, ntfy):
    with postgres_server() as url, closing(Rig(url)) as rig:
        phone = Phone(ntfy, "flat")
        web.script["/a"] = [500]
        rig.add(notify=[phone.url, {"webhook": web.url("/a"), "summary": True}])
        alert = rig.open()
        rig.until(lambda: web.got("/a") and phone.messages())
        phone.press(phone.messages()[0])
        rig.until(rig.controls)
        rig.revise(alert, status="resolved")
        with rig.store.writing() as connection:
            observations.add_summary(connection, "home", DailySummary(day=moment().date(), text="A usual day."))
        rig.settle()
        assert web.events("/a") == ["opened", "resolved", "summary"]
