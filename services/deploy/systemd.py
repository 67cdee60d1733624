"""A systemd service that runs `hallwatch up` from boot, and again whenever it ends."""

import getpass
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from hallwatch.errors import InputError
from hallwatch.files import replacing, write_privately

NAME = "hallwatch"
SYSTEM_UNITS = Path("/etc/systemd/system")


def install(arguments: Sequence[str]) -> str:
    """As root it is the system's, and otherwise the user's own. Returns the command that controls it."""
    if not shutil.which("systemctl"):
        raise InputError("this machine has no systemd; `hallwatch compose` also starts at boot")
    is_root = os.geteuid() == 0
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    folder, control = (SYSTEM_UNITS, ["systemctl"]) if is_root else (config / "systemd/user", ["systemctl", "--user"])
    text = _unit(arguments, folder / f"{NAME}.env", os.environ.get("SUDO_USER", "root") if is_root else None)
    if not is_root:  # Or it would run only while they are logged in.
        _run("loginctl", "enable-linger", getpass.getuser())
    folder.mkdir(parents=True, exist_ok=True)
    write_privately(folder / f"{NAME}.env", _environment())
    with replacing(folder / f"{NAME}.service", private=False) as file:
        file.write(text.encode())
    for step in (["daemon-reload"], ["enable", NAME], ["restart", NAME]):
        _run(*control, *step)
    return " ".join(control)


def _unit(arguments: Sequence[str], environment: Path, user: str | None) -> str:
    """Only the main process is told to stop, so that it ends its broker last."""
    words = (sys.executable, "-P", "-m", "services.cli", "up", *arguments)
    if any(re.search(r"[\x00-\x1f]|\\$", text) for text in (*words, str(Path.cwd()), str(environment))):
        raise InputError("a service can't have a control character in a path, or a backslash at its end")
    command = " ".join(_quoted(word.replace("$", "$$"), r'["\\]') for word in words)
    return f"""\
# Written by `hallwatch install service`; run that again rather than edit this.
[Unit]
Description=Hallwatch
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
{f"User={user}" if user else ""}
WorkingDirectory={Path.cwd()}
EnvironmentFile={environment}
ExecStart={command}
Restart=always
RestartSec=5
KillMode=mixed
NoNewPrivileges=yes
UMask=0077

[Install]
WantedBy={"multi-user" if user else "default"}.target
""".replace("%", "%%")


def _environment() -> str:
    """The settings in force now. They may hold passwords, which anybody could read in the unit itself."""
    wanted = (name for name in sorted(os.environ) if re.fullmatch(r"HALLWATCH_\w+|FORWARDED_ALLOW_IPS|PATH", name))
    special = r'["\\$`]'
    return "".join(f"{name}={_quoted(os.environ[name], special)}\n" for name in wanted)


def _quoted(text: str, special: str) -> str:
    return '"' + re.sub(special, r"\\\g<0>", text) + '"'


def _run(*command: str) -> None:
    if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
        raise InputError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")
