"""A stack of containers: its Compose file, and the folder beside it with copies of all that they are given."""

import hashlib
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from zlib import crc32

import jinja2
import yaml
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from hallwatch.errors import InputError
from hallwatch.floorplan.amending import SECRET_SECTIONS
from hallwatch.floorplan.file import dump_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.examples import EXAMPLES, example_floorplan
from services.bus.topics import REPLAY_SUFFIX
from services.deploy.containers import SERVICES
from services.runtime.share import Share

CONTEXT = Path(__file__).parent / "context"
PACKAGES = Path(__file__).parents[2]
"""The checkout, or site-packages."""
MARK = "# Written by `hallwatch compose`. It holds a home's logs and secrets.\n*\n"
MOUNTED = {"given": "site", "tls": "tls", "trust": "trust", "database": "database.env"}
"""What the template calls each part of the folder."""
_LOOPBACK_URL = re.compile(r"[a-z0-9+]+://([^/]*@)?(localhost|127\.\d+\.\d+\.\d+|\[::1\])([:/?#]|$)", re.IGNORECASE)
_ADVICE = "in a container that is the container itself; for this machine, write host.docker.internal"
EXAMPLE_SPEED = "7200"
"""The simulated five days take a minute: time enough to open the page and to subscribe."""
SHIPPED = "/opt/hallwatch/floorplans"
"""Where the image has the example floorplans."""


@dataclass(frozen=True)
class Stack:
    plan: Floorplan
    sensors: Sequence[str]
    """Those with an agent's container. With none, the agents are packed."""
    workers: int
    inputs: Mapping[str, bytes]
    """The console's files besides the floorplan: `model.json`, `history.csv` and `replay.csv`."""
    simulate: bool
    speed: str | None
    database: str | None
    tls: tuple[Path, Path] | None

    def write_files(self, output: Path | None) -> tuple[str, Path | None]:
        """Returns the text of the Compose file for `output`, and the folder that was written beside it."""
        replays, beside = "replay.csv" in self.inputs, output.parent if output else Path()
        if not (replays or self.simulate):
            _check_reach(self.plan)
        shipped = next((name for name in EXAMPLES if self.plan == example_floorplan(name)), None)
        plan, contents = _with_authorities(self.plan)
        given = ({} if shipped else {"floorplan.yaml": dump_floorplan(plan).encode()}) | dict(self.inputs)
        contents |= {f"site/{name}": content for name, content in given.items()}
        if self.database:
            contents["database.env"] = _database_setting(self.database).encode()
        if self.tls:
            contents |= {"tls/cert.pem": self.tls[0].read_bytes(), "tls/key.pem": self.tls[1].read_bytes()}
        name = f"hallwatch-{plan.site}{'-example' if self.simulate else REPLAY_SUFFIX * replays}"
        folder, in_checkout = (
            f"./{name}.files",
            (CONTEXT / "Dockerfile").resolve() == beside.resolve() / "Dockerfile",
        )
        console = [f"--floorplan={SHIPPED}/{shipped}.yaml"] * bool(shipped)
        console += [f"--{Path(name).stem}=/site/{name}" for name in given] + ["--simulate"] * self.simulate
        parts = {file.partition("/")[0] for file in contents}
        needs_folder = bool(contents) or not in_checkout
        project = _project(name, beside / folder, output) if needs_folder and not (replays or self.simulate) else name
        text = _template().render(
            {key: part in parts and f"{folder}/{part}" for key, part in MOUNTED.items()},
            project=project,
            site=plan.site,
            sensors=self.sensors,
            workers=self.workers,
            shares=[Share(number, self.workers) for number in range(1, self.workers + 1)],
            logins=[name for name in SERVICES if name != "agents" or not self.sensors],
            console=console,
            speed=self.speed or (EXAMPLE_SPEED if self.simulate else "max"),
            context="." if in_checkout else f"{folder}/image",
            digest=_digest(contents),
            version=version("hallwatch"),
        )
        if not needs_folder:
            return text, None
        _write_bundle(beside / folder, contents, with_image=not in_checkout)
        (beside / folder / "project").write_text(project, encoding="utf-8")
        return text, beside / folder


def _project(name: str, folder: Path, output: Path | None) -> str:
    """Stacks of one name share their volumes, so a live one is named for where it was first written, and keeps that.

    A folder with no note of a name is from when stacks had the plain one.
    """
    project = f"{name}-{crc32(bytes(folder.resolve())):08x}"
    if folder.exists():
        project = (folder / "project").read_text(encoding="utf-8") if (folder / "project").exists() else name
    for other in folder.parent.glob("*.y*ml") if output else ():
        if output and other.name != output.name and f"\nname: {project}\n".encode() in other.read_bytes():
            raise InputError(f"{other} is already this site's stack; for another home, set `site` in its floorplan")
    return project


def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    templates.filters.update(quoted=quoted, agent=agent_name)
    return templates.from_string(Path(__file__).with_name("compose.yml.j2").read_text("utf-8"))


def quoted(text: str) -> str:
    """Text as one YAML string, in which Compose finds no variable."""
    return yaml.safe_dump(text.replace("$", "$$"), default_style='"', width=sys.maxsize, allow_unicode=True).rstrip()


def agent_name(sensor: str) -> str:
    """A name that Docker takes. One that had to be changed gets a checksum, so that `Hall` and `hall` stay apart."""
    plain = re.sub(r"[^a-z0-9_]+", "-", sensor.lower())[:24].strip("-_") or "sensor"
    return f"agent-{plain}" if plain == sensor else f"agent-{plain}.{crc32(sensor.encode()):08x}"


def _check_reach(plan: Floorplan) -> None:
    """Refuse a source that would never be heard, or a contact who would never be told."""
    for where, text in _texts("", plan.model_dump(mode="json", include=set(SECRET_SECTIONS), by_alias=True)):
        if match := _LOOPBACK_URL.match(text):
            raise InputError(f"the floorplan's {where} is at {match[2]}, but {_ADVICE}")


def _with_authorities(plan: Floorplan) -> tuple[Floorplan, dict[str, bytes]]:
    """The plan with each source's `ca_file` where a container finds it, and the files to put there."""
    sources, files = [], {}
    for number, source in enumerate(plan.sources, 1):
        if source.ca_file:
            files[name := f"trust/source-{number}.pem"] = Path(source.ca_file).read_bytes()
            source = source.model_copy(update={"ca_file": f"/{name}"})
        sources.append(source)
    return plan.model_copy(update={"sources": tuple(sources)}), files


def _database_setting(url: str) -> str:
    """The text of an environment file. In single quotes, Compose leaves a `$` alone."""
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if not (parsed and parsed.get_backend_name() == "postgresql" and parsed.host):
        raise InputError("--database looks like postgresql://user:password@host/name")
    text = parsed.render_as_string(hide_password=False)
    if match := _LOOPBACK_URL.match(text):
        raise InputError(f"--database is at {match[2]}, but {_ADVICE}")
    if re.search(r"['\\\n]", text):
        raise InputError("--database: a host or a database can't have a quote or a backslash in its name")
    return f"HALLWATCH_DATABASE='{text}'\n"


def _texts(where: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield where, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(f"{where}.{key}".lstrip("."), inner)


def _digest(contents: Mapping[str, bytes]) -> str:
    """Compose makes a container anew only if its description changes, so this goes into a label."""
    whole = hashlib.sha256()
    for name, content in sorted(contents.items()):
        whole.update(name.encode() + hashlib.sha256(content).digest())
    return whole.hexdigest()[:12] if contents else ""


def _write_bundle(folder: Path, contents: Mapping[str, bytes], *, with_image: bool) -> None:
    """Make the folder hold these files and no earlier ones. Its subfolders stay, since containers have them mounted.

    A container's user could often not read the originals. So anyone may read the copies, but only their owner, and
    the Docker engine, can enter the folder.
    """
    mark = folder / ".gitignore"
    if folder.exists() and any(folder.iterdir()) and not (mark.is_file() and mark.read_bytes() == MARK.encode()):
        raise InputError(f"{folder} is in the way: `hallwatch compose` did not write it")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    mark.write_bytes(MARK.encode())
    for earlier in (*folder.glob("*.env"), *(file for part in MOUNTED.values() for file in folder.glob(f"{part}/*"))):
        earlier.unlink()
    for name, content in contents.items():
        file = folder / name
        if file.parent != folder:
            file.parent.mkdir(exist_ok=True)
            file.parent.chmod(0o755)
        file.write_bytes(content)
        file.chmod(0o644)
    if with_image:
        copy_sources(folder / "image")


def copy_sources(image: Path) -> None:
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
