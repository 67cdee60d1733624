"""An OpenID Connect provider on loopback. It holds a client to its secret, its redirect address and PKCE."""

import json
import secrets
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT = "hallwatch", "s3cret"
KEY = RSAKey.generate_key(2048, {"kid": "1"})


class IdentityProvider:
    """`claims` are those of whoever presses its button next. `profile` is what only `userinfo` tells."""

    def __init__(self):
        self.claims, self.profile, self.key, self._codes = {}, {}, KEY, {}
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                status, headers, text = provider.answer(url.path, dict(parse_qsl(body or url.query)), self.headers)
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write((text if isinstance(text, str) else json.dumps(text)).encode())

            def do_POST(self):
                self.do_GET()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.issuer = f"http://localhost:{self._server.server_port}"  # To a browser, another site than 127.0.0.1.
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, path, given, headers):
        match path:
            case "/.well-known/openid-configuration":
                ends = {f"{name}_endpoint": f"{self.issuer}/{name}" for name in ("authorization", "token", "userinfo")}
                return 200, {}, {"issuer": self.issuer, "jwks_uri": f"{self.issuer}/keys", **ends}
            case "/keys":
                return 200, {}, {"keys": [KEY.as_dict(private=False)]}
            case "/authorization":
                return 200, {"Content-Type": "text/html"}, f'<a href="/agree?{urlencode(given)}">Agree</a>'
            case "/agree":
                self._codes[code := secrets.token_hex()] = given, self.claims
                back = urlencode({"code": code, "state": given["state"]})
                return 302, {"Location": f"{given['redirect_uri']}?{back}"}, ""
            case "/token":
                return self._token(given, headers["Authorization"])
            case "/userinfo" if headers["Authorization"] == "Bearer opaque":
                return 200, {}, {"sub": self.claims["sub"], **self.profile}
        return 404, {}, ""

    def _token(self, given, login):
        asked, claims = self._codes.pop(given["code"], ({}, {}))
        challenge = urlsafe_b64encode(sha256(given["code_verifier"].encode()).digest()).decode().rstrip("=")
        wanted = asked.get("code_challenge"), asked.get("redirect_uri"), b64encode(":".join(CLIENT).encode()).decode()
        if (challenge, given["redirect_uri"], login.removeprefix("Basic ")) != wanted:
            return 400, {}, {"error": "invalid_grant"}
        now = int(time.time())
        usual = {"iss": self.issuer, "aud": CLIENT[0], "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        signed = jwt.encode({"alg": "RS256", "kid": "1"}, usual | claims, self.key)
        return 200, {}, {"access_token": "opaque", "token_type": "Bearer", "id_token": signed}

    def close(self):
        self._server.shutdown()
        self._server.server_close()
