"""What the Compose file and the programs in its containers must agree on."""

from services.cli.wiring import WORKERS

SERVICES = (*WORKERS, "gateway")
"""Each gets its login through a volume of its own."""

BROKER_HOST = "broker"
INNER_PORT = 11883
"""The services' own listener. It is never published, and leaves 1883 and 8883 free for the one that is."""
LOGIN_FILE = "url"
