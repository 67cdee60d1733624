"""A service's process: logs that a machine can read, a way to be stopped, and children for heavy work."""

import json
import logging
import multiprocessing
import os
import signal
import threading
from datetime import UTC, datetime


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["trace"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_as_json(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("services", "node_agent", "miner_service", "broker"):
        logging.getLogger(package).setLevel(level)


def stop_on_signal() -> threading.Event:
    """An event that Ctrl-C and `docker stop` set."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def stop_when_input_ends(stop: threading.Event) -> None:
    """For a child whose parent holds the other end of its standard input, and may be killed outright."""

    def wait() -> None:
        while os.read(0, 1024):
            pass
        stop.set()

    threading.Thread(target=wait, daemon=True).start()


def child_context() -> "multiprocessing.context.SpawnContext":
    """For Pebble. A child starts afresh, uses one core, and as with `python -P` imports nothing from the folder."""
    os.environ.update(PYTHONSAFEPATH="1", OMP_NUM_THREADS="1")
    return multiprocessing.get_context("spawn")
