import os

import pytest

from broker.logins import SECRET_FILE, Keyring
from services.deploy.doctor import check_secrets


@pytest.mark.parametrize(
    ("stranger", "mode", "status"), [(0, 0o600, "ok"), (0, 0o640, "fail"), (1, 0o440, "ok"), (1, 0o444, "fail")]
)
def test_a_group_may_read_a_secret_only_if_that_is_how_we_read_it(tmp_path, monkeypatch, stranger, mode, status):
    Keyring(tmp_path)
    (file := tmp_path / SECRET_FILE).chmod(mode)
    monkeypatch.setattr(os, "geteuid", lambda: file.stat().st_uid + stranger)
    assert [result.status for result in check_secrets(tmp_path)] == [status]
