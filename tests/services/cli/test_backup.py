import gzip
import io
import json
import os
import random
from contextlib import closing

import pytest
from sqlalchemy import Boolean, Double, Integer, select, text

from broker.logins import SECRET_FILE, Keyring
from hallwatch import engine
from hallwatch.errors import InputError
from hallwatch.floorplan.schema import Floorplan
from services.deploy import full_disk
from services.deploy.data_folder import restore
from services.deploy.local_mesh import Mesh
from services.deploy.settings import Settings
from services.sites.backups import back_up
from services.sites.changes import enrol
from services.store import archive, audit, revisions, sites
from services.store.credentials import admin_token
from services.store.database import Store
from services.store.erasure import erase
from services.store.export import export_site
from services.store.revisions import every_table
from tests.databases import postgres_server
from tests.workbench import Workbench

PASSPHRASE = "correct horse"
AWKWARD = 'é "😀"\n\u2028\\'


def fill(settings):
    """A row in every table, whoever added it."""
    with closing(Store(settings.store_location).migrate()) as store, store.writing() as connection:
        for table in every_table().sorted_tables:
            samples = {Boolean: True, Double: 0.1 + 0.2, Integer: 7}
            row = {c.name: next((v for t, v in samples.items() if isinstance(c.type, t)), AWKWARD) for c in table.c}
            connection.execute(table.insert().values(row))
    admin_token(settings.data)
    Keyring(settings.data)
    return settings


def contents(settings):
    with closing(Store(settings.store_location)) as store, store.reading() as connection:
        rows = {name: connection.execute(select(table)).all() for name, table in every_table().tables.items()}
    return rows, [(settings.data / name).read_text() for name in ("token", SECRET_FILE)]


def backup_of(settings):
    with closing(Store(settings.store_location)) as store:
        back_up(store, settings.data, stream := io.BytesIO(), PASSPHRASE)
    return stream.getvalue()


def bring_back(data, settings, force=False):
    settings = settings.model_copy(update={"backup_passphrase": PASSPHRASE})
    return restore(settings, archive.Backup(io.BytesIO(data), "file"), force=force)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return fill(Settings(data=tmp_path_factory.mktemp("source")))


def test_every_table_and_secret_comes_back_and_only_the_owner_can_read_them(source, tmp_path, hallwatch):
    file, target = tmp_path / "backup", Settings(data=tmp_path / "new")
    assert hallwatch("backup", file, "--data", source.data).returncode == 0
    with_token = os.environ | {"HALLWATCH_BACKUP_PASSPHRASE": admin_token(source.data)}
    assert hallwatch("restore", file, "--data", target.data, env=with_token).returncode == 0
    assert contents(target) == contents(source)
    for path in (file, target.store_location, target.data / "token", target.data / SECRET_FILE):
        assert path.stat().st_mode & 0o777 == 0o600


def test_a_backup_shows_no_secret_and_without_its_passphrase_gives_all_else_back(tmp_path, hallwatch):
    plan = Floorplan(
        sensors=["hall"], sources=[{"broker": "mqtt://u:hush@127.0.0.1:9"}], notify=["json://127.0.0.1:9/hush"]
    )
    file, old, new = tmp_path / "backup", Settings(data=tmp_path / "old"), Settings(data=tmp_path / "new")
    with Mesh(old) as mesh:
        enrol(mesh.store, plan)
        Keyring(old.data)
    assert hallwatch("backup", file, "--data", old.data).returncode == 0
    before = contents(old)
    assert not [it for it in ("hush", *before[1]) if it.strip().encode() in gzip.decompress(file.read_bytes())]

    with pytest.raises(InputError, match="not this backup's passphrase"):
        bring_back(file.read_bytes(), new)
    assert "were left out" in hallwatch("restore", file, "--data", new.data).stderr
    with Mesh(new) as mesh:
        with mesh.store.reading() as connection:
            assert sites.get(connection, "home").floorplan == Floorplan(sensors=["hall"])
        assert enrol(mesh.store, plan).floorplan == plan
    assert "left out" not in hallwatch("restore", file, "--data", old.data, "--force").stderr
    assert contents(old) == before


def rewritten(data, change):
    return gzip.compress(b"".join(change(gzip.decompress(data).splitlines(keepends=True))))


def with_header(**fields):
    return lambda data: rewritten(
        data, lambda lines: [json.dumps(json.loads(lines[0]) | fields).encode() + b"\n", *lines[1:]]
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "not a file"),
        (lambda data: b"sensors: [hall]", "not a file"),
        (lambda data: data[:-20], "damaged"),
        (lambda data: data[:-8] + bytes(4) + data[-4:], "damaged"),
        (lambda data: rewritten(data, lambda lines: lines[:-1]), "damaged"),
        (lambda data: rewritten(data, lambda lines: lines[:-2] + lines[-1:]), "damaged"),
        (lambda data: rewritten(data, lambda lines: [*lines[:3], *lines[2:]]), "damaged"),
        (with_header(format=3), "later release"),
        (with_header(revision="9999"), "later release"),
    ],
)
def test_a_bad_backup_changes_nothing(source, tmp_path, spoil, cause):
    target = fill(Settings(data=tmp_path))
    before = contents(target)
    with pytest.raises(InputError, match=cause):
        bring_back(spoil(backup_of(source)), target, force=True)
    assert contents(target) == before
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("damaged", [False, True])
def test_what_is_there_is_replaced_only_by_force(source, tmp_path, damaged):
    target = fill(Settings(data=tmp_path))
    if damaged:
        target.store_location.write_bytes(b"rubbish" * 1000)
    with pytest.raises(InputError, match="--force"):
        bring_back(backup_of(source), target)
    bring_back(backup_of(source), target, force=True)
    assert contents(target) == contents(source)


def test_a_mesh_or_a_lone_service_stops_a_restore(source, tmp_path):
    target = Settings(data=tmp_path)
    with Mesh(target), pytest.raises(InputError, match="stop the mesh"):
        bring_back(backup_of(source), target, force=True)
    with closing(Store(target.store_location).migrate()), pytest.raises(InputError, match="stop the mesh"):
        bring_back(backup_of(source), target, force=True)


def test_a_backup_of_the_first_revision_restores_through_the_migrations(tmp_path):
    old, new = Settings(data=tmp_path), Settings(data=tmp_path / "new")
    with closing(Store(old.store_location)) as store, store.writing() as connection:
        revisions.upgrade(connection, "0004")
        connection.execute(
            text("INSERT INTO sites VALUES ('home', 'r', 1, 1, :plan, 1, NULL, NULL, NULL, 0)"),
            {"plan": '{"sensors": {"hall": {}}}'},
        )
    (site,) = full_disk._stored_sites(old)  # As when a release first starts on a full disk, and contacts must be told.
    bring_back(data := backup_of(old), new)
    assert archive.Backup(io.BytesIO(data), "").header.revision == "0004"
    with closing(Store(new.store_location)) as store, store.reading() as connection:
        assert (revisions.current(connection), sites.get(connection, "home")) == (revisions.known()[-1], site)


def assert_a_backup_is_of_one_moment(settings):
    class Meddler(io.BytesIO):
        def write(self, data):
            if self.tell() > 20 and not wrote:
                with store.writing() as connection:
                    wrote.append(connection.execute(text("UPDATE verdicts SET body = 'later'")).rowcount)
            return super().write(data)

    wrote = []
    with closing(Store(settings.store_location)) as store:
        noise = {"noise": random.Random(0).randbytes(200_000).hex()}  # So that gzip writes at once.
        archive.write(store, stream := Meddler(), noise, PASSPHRASE)
    assert wrote == [1]
    assert b"later" not in gzip.decompress(stream.getvalue())


def test_what_is_written_during_a_backup_is_not_in_it(tmp_path):
    assert_a_backup_is_of_one_moment(fill(Settings(data=tmp_path)))


def assert_the_mesh_carries_on(workbench, home, target):
    site, taken = enrol(workbench.store, None, home.model, live=False), []

    def meanwhile(count):
        with workbench.store.reading() as connection:
            done = connection.scalar(text("SELECT count(*) FROM journal"))
        if done > 500 and not taken:
            taken.append((done, backup_of(workbench.settings)))

    workbench.replay(site, home.future, meanwhile)
    assert taken[0][0] < len(home.future)
    bring_back(taken[0][1], target, force=True)
    with closing(Workbench(target.data, database=target.database)) as restored:
        restored.replay(site, home.future)
        assert restored.alerts() == engine.detect(home.future, home.model) != []
        assert restored.failures() == 0


def test_a_mesh_restored_from_the_middle_of_a_replay_gives_the_same_alerts(workbench, home, tmp_path):
    assert_the_mesh_carries_on(workbench, home, Settings(data=tmp_path / "new"))


@pytest.mark.postgres
def test_a_backup_goes_to_postgresql_and_back(source, workbench, home, tmp_path):
    with postgres_server() as url:
        server, back = Settings(data=tmp_path / "server", database=url), Settings(data=tmp_path / "back")
        bring_back(data := backup_of(source), server)
        with pytest.raises(InputError, match="--force"):
            bring_back(data, server)
        with pytest.raises(InputError, match="damaged"):
            bring_back(rewritten(data, lambda lines: lines[:-3]), server, force=True)
        bring_back(backup_of(server), back)
        assert contents(back) == contents(server) == contents(source)
        assert_a_backup_is_of_one_moment(server)
        with closing(Store(url)) as store:
            with store.writing() as connection:
                audit.record(connection, "owner", "test")
                assert audit.entries(connection, site=None, account=None, before=None, limit=1)[0].number == 8
            with pytest.raises(InputError, match="stop the mesh"):
                bring_back(data, server, force=True)

        assert_the_mesh_carries_on(workbench, home, server)
        with closing(Store(url)) as store:
            export_site(store, "home", io.BytesIO(), secrets=False)
            assert erase(store, ["home"])
            with store.reading() as connection:
                assert connection.scalar(text("SELECT count(*) FROM journal")) == 0
