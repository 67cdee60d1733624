"""A service's process: its logs, its stopping, its children, and a garbage collector that never holds it up."""

import gc
import json
import logging
import os
import signal
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hallwatch.units import HOUR
from services.runtime.clock import SYSTEM_CLOCK, Clock, Timer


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


def appears(file: Path, stop: threading.Event) -> bool:
    """Wait for a file that the broker writes, since it may start after us. False if we are stopped first."""
    if not file.exists():
        logging.getLogger(__name__).info("waiting for the broker to write %s", file)
    while not (file.exists() or stop.wait(0.25)):
        pass
    return not stop.is_set()


def stop_when_input_ends(stop: threading.Event) -> None:
    """For a child whose parent holds the other end of its standard input, and may be killed outright."""

    def wait() -> None:
        while os.read(0, 1024):
            pass
        stop.set()

    threading.Thread(target=wait, daemon=True).start()


def child_context() -> Any:
    """For Pebble. A child starts afresh, uses one core, and as with `python -P` imports nothing from the folder."""
    import multiprocessing  # An agent has no children, and is spared it.

    os.environ.update(PYTHONSAFEPATH="1", OMP_NUM_THREADS="1")
    return multiprocessing.get_context("spawn")


SET_ASIDE_SECONDS = 3.0
"""A full collection takes half a second with a thousand models, so what survives this long is set aside."""
CROWDED_SECONDS = 0.3
"""The same for a service with many messages, which leave more to look at."""
GROWTH = 1.25
"""What was set aside is looked at again only once the heap has grown this much. Models leave no cycles behind."""


class Collector:
    def __init__(self, clock: Clock) -> None:
        self._set_aside, self._weighing = Timer(clock, SET_ASIDE_SECONDS), Timer(clock, HOUR, started=True)
        self._blocks = 0
        """Of the heap after the first hour, or after the last full collection."""

    def tend(self, *, crowded: bool) -> None:
        if self._set_aside.due:
            self._set_aside.start(CROWDED_SECONDS if crowded else None)
            if (weighing := self._weighing.restart_if_due()) and 0 < GROWTH * self._blocks < sys.getallocatedblocks():
                gc.unfreeze()
                self._blocks = 0
            gc.collect()
            gc.freeze()
            if weighing:
                self._blocks = self._blocks or sys.getallocatedblocks()


COLLECTOR = Collector(SYSTEM_CLOCK)
"""The process's, however many services tend it."""
