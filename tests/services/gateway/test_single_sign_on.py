"""Signing in through an OpenID Connect provider that runs on loopback."""

from contextlib import closing, contextmanager

import httpx
import pytest
from joserfc.jwk import RSAKey

from hallwatch.errors import InputError
from hallwatch.units import HOUR
from services.deploy.settings import Settings
from services.gateway.openid import Provider
from tests.identity_provider import CLIENT, IdentityProvider

ANN = {"email": "Ann@example.org", "email_verified": True}


@contextmanager
def identity_provider(rig):
    with closing(IdentityProvider()) as provider:
        rig.gateway.deployment.identity_provider = Provider(provider.issuer, *CLIENT, rig.gateway.url)
        new = {"name": "ann", "sites": ["home"], "identity": "ann@Example.org"}
        rig.owner.post("/api/accounts", json=new).raise_for_status()
        yield provider


@pytest.fixture
def provider(rig):
    with identity_provider(rig) as client:
        yield client


def authorise(browser, provider, subject, claims):
    """Returns where the provider sends the browser back to."""
    provider.claims = {"sub": subject, **claims}
    there = browser.get("/api/oidc/start").headers["Location"]
    assert "code_challenge_method=S256" in there
    return browser.get(there.replace("/authorization", "/agree")).headers["Location"]


def sign_in(rig, provider, subject, claims):
    browser = rig.client()
    browser.get(authorise(browser, provider, subject, claims))
    return browser


def who(browser):
    return browser.get("/api/session").json().get("name")


def test_a_member_of_staff_gets_their_own_account_for_a_shift(rig, provider):
    browser = sign_in(rig, provider, "u1", ANN)
    assert (who(browser), browser.get("/api/accounts").status_code) == ("ann", 403)
    assert who(sign_in(rig, provider, "u1", {"email": "married@example.org"})) == "ann"
    rig.let_pass(15 * HOUR)
    assert who(browser) is None


@pytest.mark.parametrize(
    ("subject", "claims"),
    [
        ("u2", {"email": "stranger@example.org", "email_verified": True}),
        ("u2", {**ANN, "email_verified": False}),
        ("u2", {"email": ANN["email"]}),
        ("ann", {"preferred_username": "ann"}),
        ("owner", {}),
        ("ann@example.org", {}),
    ],
)
def test_a_stranger_with_an_account_at_the_provider_gets_nothing(rig, provider, subject, claims):
    assert sign_in(rig, provider, subject, claims).get("/api/sites").status_code == 401
    assert rig.owner.get("/api/audit").json()["items"][0]["action"] == "refuse a stranger"
    assert len(rig.owner.get("/api/accounts").json()) == 1


@pytest.mark.parametrize("wrong", [{"aud": "other"}, {"iss": "http://localhost:1"}, {"exp": 1}, {"nonce": "old"}, {}])
def test_a_token_that_is_not_this_providers_for_this_attempt_is_refused(rig, provider, wrong):
    if not wrong:
        provider.key = RSAKey.generate_key(2048)
    browser = rig.client()
    assert browser.get(authorise(browser, provider, "u1", ANN | wrong)).headers["Location"].endswith("/failed")
    assert who(browser) is None


def test_an_email_address_that_only_userinfo_gives_will_do(rig, provider):
    provider.profile = ANN
    assert who(sign_in(rig, provider, "u1", {})) == "ann"


def test_an_address_that_passes_to_somebody_else_lets_nobody_in_until_an_admin_says_so(rig, provider):
    first = sign_in(rig, provider, "u1", ANN)
    assert who(sign_in(rig, provider, "u2", ANN)) is None
    rig.owner.patch("/api/accounts/ann", json={"identity": "u2"}).raise_for_status()
    assert (who(first), who(sign_in(rig, provider, "u1", ANN))) == (None, None)
    assert who(sign_in(rig, provider, "u2", {})) == "ann"


def test_a_sign_in_ends_only_in_the_browser_and_the_attempt_that_began_it(rig, provider):
    browser, other = rig.client(), rig.client()
    back = authorise(browser, provider, "u1", ANN)
    assert other.get(back).headers["Location"].endswith("#/sign-in/failed")
    its_own = httpx.URL(authorise(other, provider, "u2", {}))
    other.get(back)
    other.get(its_own.copy_set_param("code", httpx.URL(back).params["code"]))
    assert who(other) is None


def test_a_provider_that_is_away_or_not_set_up_is_said_to_be(rig):
    assert rig.client().get("/api/oidc/start").status_code == 404
    with identity_provider(rig):
        pass
    assert rig.client().get("/api/oidc/start").headers["Location"].endswith("#/sign-in/failed")


@pytest.mark.parametrize("issuer", ["http://login.example.org", "http://localhost.example.org"])
def test_a_provider_elsewhere_needs_tls(issuer):
    with pytest.raises(InputError, match="oidc_issuer"):
        Settings.load(oidc_issuer=issuer)
