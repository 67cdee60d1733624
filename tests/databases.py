"""A real PostgreSQL server for tests."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def postgres_server(host="127.0.0.1", clients="127.0.0.1/32"):
    """Yields the URL of an empty database, which lets `clients` in with no password."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not found:
        pytest.fail("This test needs PostgreSQL's server programs: `apt-get install postgresql`.")
    programs, user = Path(found[0]).parent, "postgres" if os.getuid() == 0 else None  # It refuses to run as root.
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, stdout=subprocess.DEVNULL, check=True)

        run("initdb", "--username=hallwatch", "--auth=trust", "--encoding=UTF8", "--no-sync")
        with Path(folder, "data/pg_hba.conf").open("a") as access:
            print("host all all", clients, "trust", file=access)
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", f"-h {host} -p {port} -k {folder} -N 200")
        try:
            yield f"postgresql://hallwatch@{host}:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
