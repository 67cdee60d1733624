"""Uploaded logs: each site's latest, examined one at a time, and replayed on request. None outlives the gateway."""

import logging
import shutil
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path
from typing import Literal

from fastapi import HTTPException
from pebble import concurrent
from pydantic import BaseModel, Field

from hallwatch.errors import InputError
from services.bus.wire import Bus
from services.gateway.backtest_job import EVENT_LIST, LOG, BacktestRequest, Findings, examine
from services.runtime.process import child_context
from services.runtime.replay import Replay
from services.store.sites import Site

log = logging.getLogger(__name__)

MAX_KEPT = 4
"""Uploads on disk at once, which may be a small tmpfs."""
EXAMINE_SECONDS = 900


class ReplayView(BaseModel):
    site: str
    state: Literal["running", "done", "failed"] = "running"
    sent: int = 0
    total: int = 0
    problem: str | None = None


class UploadView(BaseModel):
    name: str
    state: Literal["waiting", "running", "done"] = "waiting"
    findings: Findings | None = Field(None, description="Set once it is done. Its `problem` says what went wrong.")
    replay: ReplayView | None = None


class Upload:
    """A folder that only we can read, which goes when this object does."""

    def __init__(self, site: Site, name: str) -> None:
        self.site, self.run = site.id, site.run
        self.view = UploadView(name=name)
        self.job: Future[Findings] | None = None
        self.discarded = False
        self.stop_replay = threading.Event()
        self._scratch = tempfile.TemporaryDirectory(prefix="hallwatch-upload-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        (self.folder / LOG).mkdir()

    @property
    def busy(self) -> bool:
        replaying = self.view.replay is not None and self.view.replay.state == "running"
        return not self.discarded and (self.view.state != "done" or replaying)

    def discard(self) -> None:
        self.discarded = True
        self.stop_replay.set()
        if self.job:
            self.job.cancel()
        self._scratch.cleanup()


class Uploads:
    def __init__(self, connect: Callable[[], Bus]) -> None:
        self._connect = connect
        self._held: dict[str, Upload] = {}
        self._lock = threading.RLock()
        self._examining = threading.Lock()

    def find(self, site: Site) -> Upload | None:
        upload = self._held.get(site.id)
        return upload if upload and upload.run == site.run and not upload.discarded else None

    def begin(self, site: Site, name: str) -> Upload:
        """An empty upload, in place of the site's last one."""
        with self._lock:
            self.discard(site.id)
            if len(self._held) >= MAX_KEPT:
                idle = next((other for other, upload in self._held.items() if not upload.busy), None)
                if idle is None:
                    raise HTTPException(429, "other logs are being examined; try again soon", {"Retry-After": "30"})
                self.discard(idle)
            upload = self._held[site.id] = Upload(site, name)
            return upload

    def discard(self, site: str) -> None:
        with self._lock:
            if upload := self._held.pop(site, None):
                upload.discard()

    def close(self) -> None:
        for site in list(self._held):
            self.discard(site)

    def examine(self, upload: Upload, wanted: BacktestRequest) -> None:
        threading.Thread(target=self._examine, args=(upload, wanted), name="gateway-backtest", daemon=True).start()

    def replay(self, upload: Upload, twin: Site, events: Path, speed: float | None) -> None:
        """Feed a twin that was just made. The feeding of an earlier one stops."""
        upload.stop_replay.set()
        upload.stop_replay, upload.view.replay = threading.Event(), ReplayView(site=twin.id)
        arguments = twin, events, speed, upload.view.replay, upload.stop_replay
        threading.Thread(target=self._replay, args=arguments, name="gateway-replay", daemon=True).start()

    def _examine(self, upload: Upload, wanted: BacktestRequest) -> None:
        # Pebble's type hints call it `mp_context`, but it reads only `context`, and would otherwise fork.
        in_child = concurrent.process(timeout=EXAMINE_SECONDS, context=child_context())(examine)  # type: ignore[call-overload]
        findings = Findings(problem="the log could not be examined: it is too large, or the gateway's log says why")
        try:
            with self._examining:
                with self._lock:
                    if upload.discarded:
                        return
                    upload.view.state, upload.job = "running", in_child(upload.folder, wanted)
                findings = upload.job.result()
        except Exception as error:
            log.warning("an upload was not examined: %r", error)
        shutil.rmtree(upload.folder / LOG, ignore_errors=True)
        upload.view.findings, upload.view.state = findings, "done"

    def _replay(self, twin: Site, file: Path, speed: float | None, view: ReplayView, stop: threading.Event) -> None:
        try:
            events = EVENT_LIST.validate_json(file.read_bytes())
            view.total = len(events)
            with closing(self._connect()) as bus:
                for sent in Replay(bus, twin.id, events, run=twin.run, speed=speed).stream(stop):
                    view.sent = sent
            view.state = "done"
        except (InputError, OSError) as error:
            view.problem, view.state = str(error), "failed"
