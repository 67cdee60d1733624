"""The identity provider, through Authlib: OpenID Connect's code flow, with a nonce and PKCE."""

from collections.abc import Callable
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.requests_client import OAuth2Session
from joserfc.errors import JoseError

from hallwatch.errors import InputError

WAIT_SECONDS = 10
_FAILURES = AuthlibBaseError, JoseError, OSError, KeyError, ValueError


class _Client(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
    client_cls = OAuth2Session


class Provider:
    """`secret` gives one attempt's state, nonce or verifier. They follow from a cookie, so any gateway can go on."""

    def __init__(self, issuer: str, client_id: str, client_secret: str | None, page: str) -> None:
        self.issuer, self.page = issuer.rstrip("/"), page.rstrip("/") + "/"
        self._callback = self.page + "api/oidc/callback"
        self._client = _Client(
            FrameworkIntegration("oidc"),
            client_id=client_id,
            client_secret=client_secret,
            server_metadata_url=f"{self.issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "default_timeout": WAIT_SECONDS},
        )

    def sign_in_url(self, secret: Callable[[str], str]) -> str:
        try:
            values = {purpose: secret(purpose) for purpose in ("state", "nonce", "code_verifier")}
            return str(self._client.create_authorization_url(self._callback, **values)["url"])
        except _FAILURES as error:
            raise InputError(f"the identity provider can't be used: {error!r}") from None

    def person(self, code: str, secret: Callable[[str], str]) -> tuple[str, str | None]:
        """The provider's id of whoever signed in, and their email address if it has verified that."""
        try:
            token = self._client.fetch_access_token(self._callback, code=code, code_verifier=secret("code_verifier"))
            claims = self._client.parse_id_token(token, secret("nonce"))
            if not claims or claims["iss"].rstrip("/") != self.issuer:
                raise ValueError("no ID token of this issuer")
            if "email" not in claims and "userinfo_endpoint" in self._client.server_metadata:
                claims = self._client.userinfo(token={**token, "userinfo": claims})
            return claims["sub"], claims.get("email") if claims.get("email_verified") is True else None
        except _FAILURES as error:
            raise InputError(f"the identity provider's answer was refused: {error!r}") from None
