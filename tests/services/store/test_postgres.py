import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from hallwatch import engine
from miner_service.training import train_site
from services.sites.changes import enrol
from services.store import alerts, journal, sites
from services.store.database import Store
from services.store.erasure import prune
from services.store.revisions import every_table
from tests.databases import postgres_server
from tests.mesh import replay, running_mesh

pytestmark = pytest.mark.postgres


@pytest.fixture(scope="module")
def url():
    with postgres_server() as url:
        yield url


def test_services_that_start_at_once_build_the_schema_once(url, hallwatch, tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: hallwatch("alerts", env=os.environ | {"HALLWATCH_DATABASE": url}), range(3)))
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 3
    with Store(url).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), every_table()) == []


def test_the_mesh_on_postgresql_gives_the_alerts_of_detect(url, home, tmp_path):
    with running_mesh(tmp_path, database=url) as mesh:
        replay(mesh, enrol(mesh.store, None, home.model, live=False), home.future)
        expected = engine.detect(home.future, home.model)
        with mesh.store.reading() as connection:
            assert alerts.openings(connection, "home") == expected
            assert journal.events(connection, "home") == home.future
        with httpx.Client(base_url=mesh.gateway.url, headers={"Authorization": f"Bearer {mesh.token}"}) as client:
            served = client.get("/api/sites/home/alerts").text
            assert all(alert.id in served for alert in expected)
            for path in client.get("/openapi.json").json()["paths"]:
                if "stream" not in path and path.replace("{site}", "").count("{") == 0:
                    assert client.get(path.replace("{site}", "home")).status_code < 500, path

        train_site(mesh.store, "home")
        with mesh.store.writing() as connection:
            sites.change(connection, "home", live=True)
        prune(mesh.store, "home", now=home.future[-1].time, days=0)
        with mesh.store.writing() as connection:
            sites.remove(connection, "home")
            assert journal.head(connection, "home") == 0
    assert not (tmp_path / "hallwatch.db").exists()
