import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from hallwatch.errors import InputError
from services.bus.local import LocalBroker
from services.gateway.server import Gateway
from services.runtime.health import SILENT_SECONDS
from services.store.credentials import admin_token
from tests.mesh import until
from tests.services.gateway.rig import TOKEN, an_alert, running_gateway, streaming


def gateway(store, **options):
    return Gateway(store, LocalBroker().connect, **{"token": TOKEN, "host": "127.0.0.1", "port": 0, **options})


def test_the_token_is_made_once_and_only_its_owner_can_read_it(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        (token,) = set(pool.map(admin_token, [tmp_path / "data"] * 8))
    (file,) = (tmp_path / "data").iterdir()
    assert (file.name, file.stat().st_mode & 0o777, file.read_text()) == ("token", 0o600, f"{token}\n")
    assert token != admin_token(tmp_path / "elsewhere")


def test_an_emptied_token_file_is_an_error_and_not_an_open_door(tmp_path):
    (tmp_path / "token").write_text("\n")
    with pytest.raises(InputError, match="delete the file"):
        admin_token(tmp_path)


def test_the_date_header_keeps_up_with_the_clock(rig):
    def date():
        return httpx.get(f"{rig.gateway.url}/health", trust_env=False).headers["date"]

    first = date()
    assert until(lambda: date() != first)


def test_a_port_in_use_is_named(rig):
    port = httpx.URL(rig.gateway.url).port
    with pytest.raises(InputError, match=f"127.0.0.1:{port}: Address already in use"):
        gateway(rig.store, port=port).bind()


def test_stopping_ends_open_streams_cleanly_and_frees_the_port(rig):
    with streaming(rig.owner, "/api/sites/home/stream") as events:
        rig.stop.set()
        assert list(events) == []
    rig.thread.join()
    with running_gateway(rig.store, port=httpx.URL(rig.gateway.url).port) as again:
        assert again.client().get("/health").status_code == 200


def test_tls_serves_only_those_who_trust_the_certificate_and_makes_the_cookie_secure(store, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "-addext", "subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    with running_gateway(store, tls_cert=cert, tls_key=key) as rig:
        trusting = rig.client(verify=ssl.create_default_context(cafile=cert))
        assert "Secure" in trusting.post("/api/session", json={"password": TOKEN}).headers["Set-Cookie"]
        with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
            rig.client(verify=True).get("/health")
        with pytest.raises(httpx.TransportError):
            rig.client().get(rig.gateway.url.replace("https", "http") + "/health")
    for files, cause in ({"tls_cert": cert}, "both"), ({"tls_cert": cert, "tls_key": cert}, "not a PEM certificate"):
        with pytest.raises(InputError, match=cause):
            gateway(store, **files)


def test_a_failing_database_is_a_503(rig):
    with rig.store.writing() as connection:
        connection.exec_driver_sql("DROP TABLE alerts")
    assert rig.owner.get("/api/sites/home/alerts").status_code == 503


def test_metrics_tell_of_services_sites_and_sensors(rig):
    odd = 'a "sensor"\\'
    rig.alive("miner")
    rig.let_pass(SILENT_SECONDS)
    rig.report(seq=42, refused={"flood": 3}, away=("hall",), heard={odd: 1000.0})
    rig.record(an_alert())
    families = text_string_to_metric_families(rig.owner.get("/metrics").text)
    samples = {
        (sample.name.removeprefix("hallwatch_"), *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }
    expected = {
        ("broker_up",): 1,
        ("service_up", "monitor"): 1,
        ("service_up", "miner"): 0,
        ("service_events_total", "messages", "monitor"): 7,
        ("site_watched", "home"): 1,
        ("journal_entries_total", "home"): 42,
        ("refused_total", "flood", "home"): 3,
        ("agents_away", "home"): 1,
        ("sensor_heard_timestamp_seconds", odd, "home"): 1000,
        ("alerts_unresolved", "care", "home", "open"): 1,
    }
    assert {key: samples.get(key) for key in expected} == expected
    rig.let_pass(SILENT_SECONDS)
    assert 'hallwatch_site_watched{site="home"} 0.0' in rig.owner.get("/metrics").text
