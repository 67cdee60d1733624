"""Uploaded logs: each site's latest, examined one at a time, and replayed on request. None outlives the gateway."""

import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Literal

from fastapi import HTTPException
from pydantic import BaseModel, Field

from hallwatch.errors import InputError
from services.bus.replay import Replay
from services.bus.wire import Bus
from services.gateway.backtest_job import EVENT_LIST, FINDINGS, LOG, Findings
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
        self.process: subprocess.Popen[bytes] | None = None
        self.discarded = False
        self.stop_replay = threading.Event()
        self._scratch = tempfile.TemporaryDirectory(prefix="hallwatch-upload-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        (self.folder / LOG).mkdir()

    @property
    def busy(self) -> bool:
        return self.view.state != "done" or bool(self.view.replay and self.view.replay.state == "running")

    def discard(self) -> None:
        self.discarded = True
        self.stop_replay.set()
        if self.process:
            self.process.kill()
        self._scratch.cleanup()


class Uploads:
    def __init__(self, connect: Callable[[], Bus]) -> None:
        self._connect = connect
        self._held: dict[str, Upload] = {}
        self._lock = threading.RLock()
        self._examining = threading.Lock()

    def find(self, site: Site) -> Upload | None:
        upload = self._held.get(site.id)
        return upload if upload and upload.run == site.run else None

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

    def abandon(self, upload: Upload) -> None:
        """Discard it, unless a later one has already taken its place."""
        with self._lock:
            if not upload.discarded:
                self.discard(upload.site)

    def close(self) -> None:
        for site in list(self._held):
            self.discard(site)

    def examine(self, upload: Upload) -> None:
        threading.Thread(target=self._examine, args=(upload,), name="gateway-backtest", daemon=True).start()

    def replay(self, upload: Upload, twin: Site, events: Path, speed: float | None) -> None:
        """Feed a twin that was just made. The feeding of an earlier one stops."""
        upload.stop_replay.set()
        upload.stop_replay, upload.view.replay = threading.Event(), ReplayView(site=twin.id)
        arguments = twin, events, speed, upload.view.replay, upload.stop_replay
        threading.Thread(target=self._replay, args=arguments, name="gateway-replay", daemon=True).start()

    def _examine(self, upload: Upload) -> None:
        command = [sys.executable, "-m", "services.gateway.backtest_job", str(upload.folder)]
        findings = Findings(problem="the log could not be examined: it is too large, or the gateway's log says why")
        with self._examining:
            try:
                with self._lock:
                    if upload.discarded:
                        return
                    upload.view.state = "running"
                    upload.process = subprocess.Popen(command, env={**os.environ, "OMP_NUM_THREADS": "1"})
                if upload.process.wait(EXAMINE_SECONDS) == 0:
                    findings = Findings.model_validate_json((upload.folder / FINDINGS).read_bytes())
            except (OSError, subprocess.TimeoutExpired) as error:
                log.warning("an upload was not examined: %s", error)
            if upload.process:
                upload.process.kill()
                upload.process.wait()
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
