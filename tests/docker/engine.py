"""What the container tests need of this machine: an engine, a current Compose, and a base image."""

import os
import shutil
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
IMAGE = f"hallwatch:{version('hallwatch')}"
PUBLIC_BASE = "debian:bookworm-slim"
BOOTSTRAPPED_BASE = "hallwatch-test-debian:bookworm"
TEST_BASE = "hallwatch-test-base"
PACKAGE_SETTINGS = ("usr/local/share/ca-certificates", "etc/pip.conf", "etc/apt/apt.conf.d")
PIP_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_DEFAULT_TIMEOUT")


def run(*command, check=True, timeout=900, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=timeout, check=False, **options
    )
    if check and done.returncode:
        pytest.fail(f"{' '.join(done.args)} exited {done.returncode}:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return done


def succeeds(*command, timeout=60):
    try:
        return run(*command, check=False, timeout=timeout).returncode == 0
    except (FileNotFoundError, subprocess.TimeoutExpired):
        return False


def find_compose():
    """The command for Compose 2 or later. If there is none, conda-forge's is put in the checkout's .tools/."""
    prefix = CHECKOUT / ".tools" / "compose"
    ours = prefix / "bin" / "docker-compose"
    for command in (("docker", "compose"), ("docker-compose",), (ours,)):
        if succeeds(*command, "ls"):  # Compose 1 has no `ls`.
            return command
    if not shutil.which("micromamba"):
        pytest.fail("These tests need Docker Compose 2 or later: install Docker's Compose plugin, or micromamba.")
    run("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", "docker-compose")
    return (ours,)


def make_base():
    """The public base, or one like it where it cannot be pulled, with this machine's way of reaching packages."""
    if not succeeds("docker", "info"):
        pytest.fail("These tests need a running Docker engine that this user may use: `docker info` fails.")
    present = [name for name in (PUBLIC_BASE, BOOTSTRAPPED_BASE) if succeeds("docker", "image", "inspect", name)]
    base = present[0] if present else PUBLIC_BASE if succeeds("docker", "pull", PUBLIC_BASE) else _bootstrap()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "root")
        for name in PACKAGE_SETTINGS:
            source = Path("/", name)
            for file in filter(Path.is_file, [source, *source.glob("*")]):
                if "-Invoke" not in (text := file.read_text()) and "Pre-Install" not in text:  # Hooks need programs.
                    (root / file.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
                    (root / file.relative_to("/")).write_text(text)
        root.mkdir(exist_ok=True)
        variables = "".join(f'ENV {name}="{os.environ[name]}"\n' for name in PIP_VARIABLES if name in os.environ)
        Path(folder, "Dockerfile").write_text(f"FROM {base}\nCOPY root/ /\n{variables}")
        run("docker", "build", "--tag", TEST_BASE, folder)
    return TEST_BASE


def _bootstrap():
    if not shutil.which("debootstrap") or os.geteuid():
        pytest.fail(f"{PUBLIC_BASE} cannot be pulled. To make it here, run as root after: apt install debootstrap")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "root")
        run("debootstrap", "--variant=minbase", "bookworm", root)
        import_base(root)
    return BOOTSTRAPPED_BASE


def import_base(root):
    left_out = ("var/cache/apt/archives/*.deb", "var/lib/apt/lists/*_*", "usr/share/doc/*", "usr/share/locale/*")
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")  # As in the public image: no daemon starts.
    (root / "usr/sbin/policy-rc.d").chmod(0o755)
    archive = root.with_suffix(".tar")
    run("tar", "--create", "--file", archive, "--directory", root, *(f"--exclude=./{each}" for each in left_out), ".")
    run("docker", "import", archive, BOOTSTRAPPED_BASE)
