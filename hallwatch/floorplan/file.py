"""The floorplan as a YAML file.

YAML's own guesses at types would turn the sensors `on`, `no` and `010` into true, false and 8. So every scalar but a
null stays the text that was typed, and the schema converts what it knows to be a number or a truth value.
"""

import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from hallwatch.errors import InputError, explain
from hallwatch.files import decode
from hallwatch.floorplan.schema import Floorplan

MAX_BYTES = 1 << 20
"""Several times what 500 fully described sensors take."""
MAX_DEPTH = 20
MAX_VALUES = 200_000
"""Counted with aliases written out, so that a small file cannot unfold into a huge one."""

_TAG = "tag:yaml.org,2002:"
_TEXT, _NULL, _MERGE = _TAG + "str", _TAG + "null", _TAG + "merge"

Place = tuple[str | int, ...]

Document = TypeVar("Document", bound=BaseModel)


def _refusal(part: Any, cause: str) -> InputError:
    return InputError(f"line {part.start_mark.line + 1}: {cause}")


def _load(text: str) -> tuple[Any, dict[Place, int]]:
    """Plain data, and the line of each part."""
    import yaml

    class AsTyped(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
        pass

    AsTyped.add_implicit_resolver(_NULL, re.compile(r"(~|null|Null|NULL|)$"), None)
    AsTyped.add_implicit_resolver(_MERGE, re.compile(r"<<$"), None)
    depth = 0
    for number, event in enumerate(yaml.parse(text, AsTyped)):  # Composing recurses, so it can't be the one to check.
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.DocumentStartEvent) and number > 1:
            raise _refusal(event, "a second document; a floorplan describes one site")
        _check_size(event, depth - 1, number // 3)
        if (tag := getattr(event, "tag", None)) not in (None, "!", _TEXT):
            raise _refusal(event, f"YAML tags such as {tag} are not supported")
    lines: dict[Place, int] = {}
    if root := yaml.compose(text, AsTyped):
        _index(root, (), root, lines)
    return root and yaml.constructor.SafeConstructor().construct_document(root), lines


def _check_size(part: Any, depth: int, values: int) -> None:
    if depth > MAX_DEPTH:
        raise _refusal(part, f"nested more than {MAX_DEPTH} levels deep")
    if values > MAX_VALUES:
        raise _refusal(part, f"more than {MAX_VALUES:,} values, with aliases written out")


def _index(node: Any, place: Place, key: Any, lines: dict[Place, int]) -> None:
    """Notes the line of a node and of all below it. A key or an item of a list is a name, even if it is `null`."""
    if place in lines:
        raise _refusal(key, f"{place[-1]!r} is given twice; the first is on line {lines[place]}")
    _check_size(node, len(place), len(lines))
    lines[place] = key.start_mark.line + 1
    if node.tag == _MERGE or (node is key and node.tag == _NULL and node.value):
        node.tag = _TEXT
    for number, item in enumerate(node.value if node.id == "sequence" else ()):
        _index(item, (*place, number), item, lines)
    for name, value in node.value if node.id == "mapping" else ():
        if name.id != "scalar":
            raise _refusal(name, "a key must be plain text")
        name.tag = _TEXT if name.tag == _NULL else name.tag
        _index(value, (*place, name.value), name, lines)


def _line_of(error: ValidationError, lines: dict[Place, int]) -> int:
    first = error.errors()[0]
    place: Place = first["loc"]
    if not place:  # A check of the whole plan starts its message with the place.
        named = first["msg"].removeprefix("Value error, ")
        place = next((known for known in lines if named.startswith(".".join(map(str, known)) + ": ")), ())
    while place not in lines:
        place = place[:-1]
    return lines[place]


def parse_floorplan(text: str, name: str = "floorplan") -> Floorplan:
    """Checks a floorplan's YAML or JSON text. `name` is what messages call it."""
    return _parse(Floorplan, text, name)


def _parse(shape: type[Document], text: str, name: str) -> Document:
    import yaml

    if len(text) > MAX_BYTES:
        raise InputError(f"{name}: a floorplan may be at most {MAX_BYTES >> 20} MiB")
    try:
        data, lines = _load(text)
    except InputError as error:
        raise InputError(f"{name}, {error}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; indent with spaces, not tabs" if "\t" in "".join(text.splitlines()[line - 1 : line]) else ""
        raise InputError(f"{name}, line {line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{name}: not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(data, dict):
        if shape is not Floorplan:
            raise InputError(f"{name}, line 1: it should begin with `{min(shape.model_fields)}:`")
        raise InputError(f"{name}, line 1: not a floorplan; the least it needs is `sensors: [hall, kitchen]`")
    if data.get("version") in ("1", "1.0"):
        data["version"] = 1
    try:
        return shape.model_validate({key: value for key, value in data.items() if not _left_blank(key, value)})
    except ValidationError as error:
        raise InputError(f"{name}, line {_line_of(error, lines)}: {explain(error)}") from None


def _left_blank(key: str, value: object) -> bool:
    """A section whose entries are all commented out is as good as absent."""
    return value is None and key in Floorplan.model_fields


def load_floorplan(path: Path | str) -> Floorplan:
    """Reads and checks a floorplan file."""
    return load_document(Floorplan, path)


def load_document(shape: type[Document], path: Path | str) -> Document:
    """Reads a file that is written as a floorplan is."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: a floorplan may be at most {MAX_BYTES >> 20} MiB")
    return _parse(shape, decode(data, str(path)), str(path))


def dump_floorplan(plan: Floorplan) -> str:
    """The plan as YAML, with its version and whatever else differs from the defaults."""
    import yaml

    data = {"version": plan.version} | plan.model_dump(mode="json", exclude_defaults=True, by_alias=True)

    class Tidy(yaml.SafeDumper):
        def represent_list(self, data: Any) -> yaml.SequenceNode:
            flat = not any(isinstance(item, dict | list) for item in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat)

    Tidy.add_representer(list, Tidy.represent_list)
    return yaml.dump(data, Dumper=Tidy, sort_keys=False, allow_unicode=True, width=120)
