"""What the Compose file and the programs in its containers must agree on."""

SERVICES = ("ingest", "monitor", "miner", "agents", "notifier", "gateway")
"""Each gets its login through a volume of its own."""
SHARING = ("ingest", "monitor", "miner", "agents")
"""Those whose workers can each take a share of the sites."""

BROKER_HOST = "broker"
INNER_PORT = 11883
"""The services' own listener. It is never published, and leaves 1883 and 8883 free for the one that is."""
LOGIN_FILE = "url"
