import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.errors import InputError
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.runtime.share import Share


@given(st.text(min_size=1))
def test_any_sensor_name_makes_one_safe_topic_level_and_comes_back(name):
    site, channel, rest = topics.split(topics.readings("home", name))
    assert (site, channel, [topics.sensor_name(level) for level in rest]) == ("home", "readings", [name])
    assert not set(rest[0]) & set("+#@ \0")


def test_a_sensor_called_plus_is_no_wildcard():
    assert topics.orders("home", topics.ANY) == "hallwatch/home/orders/+"
    assert topics.orders("home", "+") == "hallwatch/home/orders/%2B"


@given(st.text(min_size=1), st.text(min_size=1), st.sampled_from(["localhost", "::1"]), st.booleans())
def test_a_login_survives_being_written_as_a_url(username, password, host, tls):
    address = Address(host, 1234, username, password, tls)
    assert Address.parse(address.url) == address


@pytest.mark.parametrize("url", ["", "localhost:1883", "http://host", "mqtt://", "mqtt://user:secret@host:port"])
def test_a_bad_url_is_refused_without_repeating_it(url):
    with pytest.raises(InputError, match="looks like") as refusal:
        Address.parse(url)
    assert "secret" not in str(refusal.value)


def test_no_broker_is_a_clear_error_that_keeps_the_password_to_itself():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = Address("127.0.0.1", unused.getsockname()[1], "user", "secret")
        with pytest.raises(InputError, match=r"^cannot use the broker at mqtt://127.0.0.1:\d+: Connection refused$"):
            MqttBus(address).connect()


@given(st.from_regex(r"[a-z0-9]{1,12}", fullmatch=True), st.integers(1, 9))
def test_a_site_and_its_replay_site_belong_to_exactly_one_worker(site, workers):
    owners = [number for number in range(1, workers + 1) if Share(number, workers).owns(site)]
    assert len(owners) == 1
    assert Share(owners[0], workers).owns(topics.replay_site(site))


@pytest.mark.parametrize("text", ["0/2", "3/2", "2", "a/b"])
def test_an_impossible_share_is_refused(text):
    with pytest.raises(InputError, match="2/3"):
        Share.parse(text)
