"""The process that trains. It lasts while there are sites to train, and its memory goes back when it ends."""

import logging
import multiprocessing
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from hallwatch.units import DAY
from miner_service.training_data import train_site
from services.store import erasure
from services.store.database import Store

log = logging.getLogger(__name__)

AT_ONCE = 2
"""Sites that it is given: one to train and one to follow. A new site waits for no more than these."""


class TrainingProcess:
    """The miner's end of it."""

    def __init__(self, database: str, retention_days: float) -> None:
        self.sites: list[str] = []
        """The sites that it was given and has not finished, in order."""
        spawn = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(target=_train_each, args=(theirs, database, retention_days))
        self._process.start()
        theirs.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def give(self, site: str, *, urgent: bool) -> None:
        """Unless it is `urgent`, the training gives way to everything else on the machine."""
        self.sites.append(site)
        with suppress(OSError):  # It has died, as `alive` will say.
            self._pipe.send((site, urgent))

    def finished(self) -> list[str]:
        """The sites that it has dealt with since the last call, whether or not their training succeeded."""
        done = []
        with suppress(EOFError, OSError):
            while self._pipe.poll():
                done.append(self._pipe.recv())
        del self.sites[: len(done)]
        return done

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _train_each(miner: Connection, database: str, retention_days: float) -> None:
    """Only the thread that trains is lowered: one that was kept waiting in a transaction would hold up every writer."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the miner too, which ends us.
    store = Store(database)
    with ThreadPoolExecutor(1, initializer=_give_way) as background, suppress(EOFError, OSError):
        while True:
            site, urgent = miner.recv()
            try:
                train_site(store, site, None if urgent else background)
                erasure.prune(store, site, before=time.time() - retention_days * DAY)
            except Exception:  # The site keeps its model, and the others still get theirs.
                log.exception("training site %s failed", site)
            miner.send(site)


def _give_way() -> None:
    """Linux counts a core with a merely nice thread as taken, and would crowd the services onto the other cores."""
    os.nice(19)
    if hasattr(os, "SCHED_IDLE"):
        with suppress(OSError):  # Some sandboxes refuse it.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
