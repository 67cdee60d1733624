"""HTTP requests: webhooks, the heartbeat, and reading replies."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx

from services.notifier import couriers
from services.notifier.couriers import UndeliveredError
from services.notifier.notice import Notice


def post(url: str, notice: Notice) -> None:
    headers = {"Content-Type": "application/json", "Idempotency-Key": notice.key}
    with request("POST", url, content=notice.model_dump_json(), headers=headers):
        pass


def ping(url: str) -> None:
    with request("GET", url):
        pass


@contextmanager
def request(method: str, url: str, *, verify: bool = True, **options: Any) -> Iterator[httpx.Response]:
    """A successful answer, with its body unread. A redirect is a failure: it may lead anywhere."""
    try:
        with (
            httpx.Client(verify=verify and _authorities(), timeout=couriers.TIMEOUT_SECONDS) as client,
            client.stream(method, url, **options) as answer,
        ):
            if not answer.is_success:
                raise UndeliveredError(f"the server answered {answer.status_code}")
            yield answer
    except httpx.TimeoutException:
        raise UndeliveredError(f"no answer in {couriers.TIMEOUT_SECONDS:g} s") from None
    except httpx.ConnectError as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise UndeliveredError("its certificate is not trusted" if untrusted else "cannot connect") from None
    except httpx.TransportError:
        raise UndeliveredError("the connection broke") from None


@cache
def _authorities() -> ssl.SSLContext:
    """Loading them takes longer than a request."""
    return httpx.create_ssl_context()
