"""What is learned about a site, and the file that holds it. A model is JSON, never code."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError

from hallwatch.activity.model import ActivityModel
from hallwatch.detectors import format_1
from hallwatch.detectors.base import AnyDetector
from hallwatch.detectors.learning import DetectorModel
from hallwatch.detectors.own import checked
from hallwatch.errors import InputError, explain
from hallwatch.files import replacing
from hallwatch.floorplan.amending import amend, without_secrets
from hallwatch.floorplan.schema import Floorplan
from hallwatch.routines.model import RoutineModel
from hallwatch.trajectory.model import TrajectoryModel

MAX_MODEL_BYTES = 256 * 2**20


class Model(BaseModel):
    """A site's floorplan, with every blank filled in, and what each method learned there."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    format: Literal[2] = 2
    floorplan: Floorplan
    events: int
    """How many readings it was trained on."""
    days: float
    """How long a time they span."""
    trajectory: TrajectoryModel
    detectors: DetectorModel
    activity: ActivityModel | None = None
    routines: RoutineModel | None = None
    chosen_detectors: tuple[str, ...] | None = None
    """Those that a user asked for in place of the default set."""
    stated: Floorplan | None = None
    """In a model of no readings, whose blanks are only guesses: the floorplan as the user wrote it."""

    @classmethod
    def parse(cls, text: str | bytes) -> "Model":
        """From JSON of any released format. Raises `ValidationError`."""
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            if not any(fault["loc"] == ("format",) and fault["input"] == 1 for fault in error.errors()):
                raise
        return TypeAdapter[Model](Annotated[Model, BeforeValidator(_from_format_1)]).validate_json(text)

    @cached_property
    def version(self) -> str:
        """A digest of the content."""
        return sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def under(self, floorplan: Floorplan) -> "Model":
        """This model with a floorplan's name, hard limits and pets. Any other difference needs training."""
        return Model(
            **{
                **{name: getattr(self, name) for name in Model.model_fields},
                "floorplan": amend(self.floorplan, floorplan),
                "stated": self.stated and without_secrets(floorplan),
            }
        )

    def save(self, path: Path | str) -> None:
        with replacing(Path(path), private=False) as file:
            file.write(self.model_dump_json().encode())


def _from_format_1(stored: dict[str, Any]) -> object:
    try:
        chosen = stored.get("chosen_detectors")
        chosen = chosen and sorted({"no_movement" if name in format_1.MERGED else name for name in chosen})
        return stored | {"format": 2, "detectors": format_1.upgrade(stored["detectors"]), "chosen_detectors": chosen}
    except (KeyError, TypeError, AttributeError):
        raise ValueError("its detectors are damaged") from None


def load_model(path: Path | str, *, detectors: Iterable[type[AnyDetector]] = (), partial: bool = False) -> Model:
    """Read a file that `Model.save` or `hallwatch train` wrote.

    `detectors` are the classes of one's own that it was trained with, unless they are installed. A `partial` model may
    lack some: a monitor then runs the rest, and raises an alert about each.
    """
    file = Path(path)
    if not file.is_file():
        raise InputError(f"{path}: no such model file")
    if file.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path}: a model is at most {MAX_MODEL_BYTES // 2**20} MiB")
    try:
        model = Model.parse(file.read_bytes())
        model.detectors.given.update((kind.name, kind) for kind in map(checked, detectors))
        if not partial:
            model.detectors.require_own()
    except ValidationError as error:
        raise InputError(f"{path}: not a model that this release can read ({explain(error)})") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return model
