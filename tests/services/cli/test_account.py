import base64
import hashlib
from contextlib import closing

import pytest

from hallwatch.floorplan.schema import Floorplan
from services.store import accounts, credentials, sites
from services.store.database import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "hallwatch.db").migrate()) as opened:
        with opened.writing() as connection:
            for site in ("flat-1", "flat-2"):
                sites.add(connection, site, Floorplan(sensors=["hall"]))
        yield opened


def test_an_account_is_added_with_a_password_from_stdin_and_only_hashes_are_stored(hallwatch, store, tmp_path):
    arguments = "account", "add", "nurse", "--site", "flat-1", "--password", "--data", tmp_path
    token = hallwatch(*arguments, input="a long enough one\n").stdout.strip()
    with store.reading() as connection:
        assert accounts.with_token(connection, token) == ("nurse", "carer", {"flat-1"})
        assert credentials.password_matches("a long enough one", accounts.password_hash(connection, "nurse"))
        stored = str(connection.execute(accounts.accounts.select()).all())
    assert token not in stored and "long enough" not in stored
    assert hallwatch("account", "list", "--data", tmp_path).stdout == "nurse\tcarer\tflat-1\n"


def test_a_mistyped_data_folder_makes_no_database(hallwatch, tmp_path):
    refused = hallwatch("account", "add", "boss", "--role", "admin", "--data", tmp_path / "typo")
    assert (refused.returncode, "no Hallwatch data" in refused.stderr) == (2, True)
    assert not (tmp_path / "typo").exists()


def test_the_broker_gets_each_readers_sites_and_a_hash_of_its_token(store):
    with store.writing() as connection:
        token = accounts.add(connection, "nurse", "carer", ["flat-2"])
        accounts.add(connection, "boss", "admin", [])
        accounts.add(connection, "hub", "device", ["flat-1"])
        boss, nurse = accounts.broker_logins(connection)
    assert (boss.sites, nurse.sites) == (("flat-1", "flat-2"), ("flat-2",))
    _, scheme, rounds, salt, key = nurse.password_hash.split("$")
    expected = hashlib.pbkdf2_hmac("sha512", token.encode(), base64.b64decode(salt), int(rounds))
    assert (scheme, base64.b64decode(key)) == ("7", expected)
