import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from hallwatch.errors import InputError
from services.store.database import Store
from services.store.revisions import every_table


def test_the_migrations_build_exactly_the_schema_that_the_code_uses(tmp_path):
    with Store(tmp_path / "db").migrate().reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), every_table()) == []


def test_only_its_owner_can_read_the_database(tmp_path):
    Store(tmp_path / "new" / "db").migrate()
    assert {stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "new").iterdir()} == {0o600}


def test_a_database_of_a_later_release_is_refused(tmp_path):
    with Store(tmp_path / "db").migrate().writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="later release"):
        Store(tmp_path / "db").migrate()


def test_a_file_that_is_no_database_is_a_clear_error(tmp_path):
    (tmp_path / "db").write_text("timestamp,sensor,state\n" * 100)
    with pytest.raises(InputError, match="not a database"):
        Store(tmp_path / "db").migrate()
