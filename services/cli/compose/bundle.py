"""The folder beside a Compose file, with copies of all that its containers are given.

A container's user is not the one who owns the originals, and often could not read them. So the copies are readable
by anyone, inside a folder that only their owner, and the Docker engine, can enter.
"""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path

from hallwatch.errors import InputError

CONTEXT = Path(__file__).parent / "context"
PACKAGES = Path(__file__).parents[3]
"""The checkout, or site-packages."""
MARK = "# Written by `hallwatch compose`. It holds a home's logs and secrets.\n*\n"
PARTS = ("site", "tls", "trust")


def is_checkout(folder: Path) -> bool:
    """Whether the images can be built from this folder as it is."""
    return (CONTEXT / "Dockerfile").resolve() == folder.resolve() / "Dockerfile"


def digest(contents: Mapping[str, bytes]) -> str:
    whole = hashlib.sha256()
    for name, content in sorted(contents.items()):
        whole.update(name.encode() + hashlib.sha256(content).digest())
    return whole.hexdigest()[:12] if contents else ""


def write_bundle(folder: Path, contents: Mapping[str, bytes], *, with_image: bool) -> None:
    """Make the folder hold these files and no earlier ones. Its subfolders stay, since containers have them mounted."""
    mark = folder / ".gitignore"
    if folder.exists() and any(folder.iterdir()) and not (mark.is_file() and mark.read_bytes() == MARK.encode()):
        raise InputError(f"{folder} is in the way: `hallwatch compose` did not write it")
    folder.mkdir(exist_ok=True)
    folder.chmod(0o700)
    mark.write_bytes(MARK.encode())
    for earlier in (*folder.glob("*.env"), *(file for part in PARTS for file in folder.glob(f"{part}/*"))):
        earlier.unlink()
    for name, content in contents.items():
        file = folder / name
        if file.parent != folder:
            file.parent.mkdir(exist_ok=True)
            file.parent.chmod(0o755)
        file.write_bytes(content)
        file.chmod(0o644)
    if with_image:
        _copy_sources(folder / "image")


def _copy_sources(image: Path) -> None:
    """Copy what .dockerignore lets into an image, from wherever Hallwatch is installed."""
    if image.exists():
        shutil.rmtree(image)
    for line in (CONTEXT / ".dockerignore").read_text(encoding="utf-8").splitlines():
        if line.startswith("!"):
            name = line.removeprefix("!")
            source = CONTEXT / name if (CONTEXT / name).exists() else PACKAGES / name
            (image / name).parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, image / name, ignore=shutil.ignore_patterns("__pycache__", "hallwatch-data"))
            else:
                shutil.copy(source, image / name)
