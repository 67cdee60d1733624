"""A deployment's settings. Each can be set in the environment as `HALLWATCH_<NAME>`; an option on a command wins."""

from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from hallwatch.errors import InputError, explain
from services.bus.address import Address


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HALLWATCH_", env_ignore_empty=True, frozen=True)

    data: Path = Path("hallwatch-data")
    database: str | None = Field(None, repr=False, description="A PostgreSQL URL; else SQLite in the data folder.")
    broker: str | None = Field(None, repr=False, description="The broker's URL, with its login.")
    broker_ca: str | None = Field(None, description="The certificate authority to trust for mqtts://.")
    home_broker: str | None = Field(None, repr=False, description="The sensors' broker, for the page to offer.")
    mqtt_host: str = Field("127.0.0.1", description="Where the private broker listens.")
    mqtt_port: int = Field(1884, ge=0, le=65535, description="Not 1883, where the home's own broker often is.")
    http_host: str = "127.0.0.1"
    http_port: int = Field(8000, ge=0, le=65535)
    tls_cert: Path | None = Field(None, description="With `tls_key`, turns TLS on for MQTT and HTTP.")
    tls_key: Path | None = None
    backup_passphrase: str | None = Field(None, repr=False, min_length=10, description="Else the owner's token.")
    agent_wait_seconds: float = Field(30, ge=3, le=55, description="An agent silent this long is routed round.")
    own_agents: dict[str, list[str]] = Field({}, description="Sites whose agents are not packed, and their sensors.")
    retention_days: float = Field(400, ge=60, description="A year and a margin; training looks back eight weeks.")
    oidc_issuer: str | None = Field(None, pattern=r"^(https://|http://(localhost|127\.0\.0\.1)(:\d+)?(/|$))")
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(None, repr=False)
    oidc_page: str | None = Field(None, pattern="^https?://", description="The page's address, as staff reach it.")

    @model_validator(mode="before")
    @classmethod
    def _without_service_links(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Beside a Service called `hallwatch-mqtt`, Kubernetes sets HALLWATCH_MQTT_PORT to `tcp://HOST:PORT`."""
        return {key: value for key, value in given.items() if not (key.endswith("_port") and "://" in str(value))}

    @classmethod
    def load(cls, **options: Any) -> "Settings":
        """The environment's settings, under those of a command's options that were given."""
        try:
            return cls(**{name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            raise InputError(f"setting {explain(error)}") from None

    @property
    def store_location(self) -> str | Path:
        return self.database or self.data / "hallwatch.db"

    @property
    def outside_broker(self) -> Address | None:
        return Address.parse(self.broker, self.broker_ca) if self.broker else None
