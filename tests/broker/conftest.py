import pytest

from tests.broker.hosting import hosted


@pytest.fixture
def host(tmp_path):
    with hosted(tmp_path / "data") as running:
        yield running
