"""Where a broker is, and how to log in."""

from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from hallwatch.errors import InputError

PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: bool = False
    ca_file: str | None = None
    """The authority to trust in place of the system's."""

    @classmethod
    def parse(cls, url: str, ca_file: str | None = None) -> "Address":
        """Read `mqtt://user:password@host:port`, or `mqtts://` for TLS."""
        mistake = InputError(
            "a broker's URL looks like mqtt://user:password@host:1883, or mqtts:// for TLS; "
            "in a password, write # as %23, / as %2F and ? as %3F"
        )
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise mistake from None
        if parts.scheme not in PORTS or not parts.hostname:
            raise mistake
        username, password = (part and unquote(part) for part in (parts.username, parts.password))
        return cls(parts.hostname, port or PORTS[parts.scheme], username, password, parts.scheme == "mqtts", ca_file)

    @property
    def url(self) -> str:
        """What `parse` reads, login included."""
        login = ":".join(quote(part, safe="") for part in (self.username, self.password) if part is not None)
        return str(self).replace("://", f"://{login}@" if login else "://", 1)

    def __str__(self) -> str:
        """Safe to show: it holds no login."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"
