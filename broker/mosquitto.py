"""Mosquitto's process: finding the program, configuring it, and making sure that it ends when we do."""

import logging
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import threading
from collections import Counter, deque
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from hallwatch.errors import InputError
from hallwatch.files import write_privately

log = logging.getLogger(__name__)

STOP_SECONDS = 1.2
"""Time to save its sessions, inside the two seconds in which a container stops."""
_SBIN = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")
_TETHER = 'exec 3<&0; (read -r _ <&3; kill 0) 2>&- & exec "$@"'
"""Becomes Mosquitto, beside a watcher that ends it when standard input closes, as it does however we die."""
_TROUBLE = re.compile(r"^Error|not authorised|being dropped|oversize|out of memory", re.IGNORECASE)


def find_mosquitto() -> Path | None:
    """Packages put it in `sbin`, which is often off the PATH. So look beside each folder that is on it, too."""
    path = os.get_exec_path()
    folders = [*path, *(str(Path(folder).parent / "sbin") for folder in path if Path(folder).is_absolute()), *_SBIN]
    found = shutil.which("mosquitto", path=os.pathsep.join(folders))
    return Path(found).absolute() if found else None


def check_certificate(cert: Path | None, key: Path | None) -> tuple[Path, Path] | None:
    """The pair, if TLS is asked for and they can be used for it."""
    if not (cert or key):
        return None
    if not (cert and key):
        raise InputError("TLS needs both a certificate and its key")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise InputError(f"{cert} and {key} are not a PEM certificate and its unencrypted key") from None
    except OSError as error:
        raise InputError(f"cannot use {cert} and {key} for TLS: {error.strerror}") from None
    return cert, key


class Listener(NamedTuple):
    host: str
    port: int
    tls: tuple[Path, Path] | None = None
    """The certificate and its key."""

    def claim(self) -> "Listener":
        """Check that this can be listened on. Port 0 becomes one that is free."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            with socket.create_server((self.host, self.port), family=family) as probe:
                host, port, *_ = probe.getsockname()
                return Listener(host, port, self.tls)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise InputError(f"the broker cannot listen on {self.host} port {self.port}: {cause}") from None

    def configuration(self) -> str:
        text = f"\nlistener {self.port} {self.host}\n"
        if self.tls:
            text += f"certfile {self.tls[0].absolute()}\nkeyfile {self.tls[1].absolute()}\n"
        return text


class Mosquitto:
    """One run of the program, in `folder`, which must already hold the password file and the access file."""

    def __init__(self, folder: Path, listeners: Iterable[Listener]) -> None:
        program = find_mosquitto()
        if program is None:
            raise InputError("Mosquitto is not installed; on Debian or Ubuntu: sudo apt install mosquitto")
        shared = files("broker").joinpath("mosquitto.conf").read_text("utf-8")
        write_privately(folder / "mosquitto.conf", shared + "".join(each.configuration() for each in listeners))
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, "sh", program, "-c", "mosquitto.conf"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
            umask=0o077,
        )
        self.pid = self._process.pid
        self.last_words: deque[str] = deque(maxlen=3)
        self._listener = threading.Thread(target=self._relay_log, name="mosquitto-log", daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def reload(self) -> None:
        """Have it read the passwords and rules again. It does so before it takes another login."""
        self._process.send_signal(signal.SIGHUP)

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.terminate()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._listener.join(STOP_SECONDS)

    def _relay_log(self) -> None:
        """Each kind of trouble is told the 1st, 2nd, 4th, 8th time and so on, so a wrong password can't fill a log."""
        assert self._process.stderr
        counts: Counter[str] = Counter()
        with self._process.stderr as lines:
            for raw in lines:
                line = raw.decode(errors="replace").rstrip()
                self.last_words.append(line)
                if trouble := _TROUBLE.search(line):
                    counts[trouble[0]] += 1
                    if counts[trouble[0]].bit_count() == 1:
                        log.warning("mosquitto: %s (%d so far)", line, counts[trouble[0]])
