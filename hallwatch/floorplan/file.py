"""The floorplan as a YAML file.

YAML's own guesses at types would turn the sensors `on`, `no` and `010` into true, false and 8. So the file is parsed
only as far as YAML's events, every scalar stays the text that was typed, and the schema converts what it knows to be
a number or a truth value.
"""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from hallwatch.errors import InputError, explain
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.opening import decode

if TYPE_CHECKING:
    import yaml

MAX_BYTES = 1 << 20
"""Several times what 500 fully described sensors take."""
MAX_DEPTH = 20
MAX_VALUES = 200_000
"""Counted with aliases written out, so that a small file cannot unfold into a huge one."""

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+)?")

Place = tuple[str | int, ...]


class _Document:
    """Builds plain data from a YAML text, and remembers the line of each part."""

    def __init__(self, text: str, name: str) -> None:
        import yaml

        self._yaml = yaml
        self._events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._name = name
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self.lines: dict[Place, int] = {}

    def read(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, self._yaml.DocumentStartEvent):
                if self._values:
                    raise self._refusal(event, "a second document; a floorplan describes one site")
                data = self._value(next(self._events), ())
        return data

    def _refusal(self, event: "yaml.Event", cause: str) -> InputError:
        return InputError(f"{self._name}, line {_line(event)}: {cause}")

    def _value(self, event: Any, place: Place) -> Any:
        if len(place) > MAX_DEPTH:
            raise self._refusal(event, f"nested more than {MAX_DEPTH} levels deep")
        self.lines.setdefault(place, _line(event))
        if isinstance(event, self._yaml.AliasEvent):
            return self._alias(event)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self._refusal(event, f"YAML tags such as {event.tag} are not supported")
        before = self._values
        self._count(event, 1)
        value: Any
        if isinstance(event, self._yaml.MappingStartEvent):
            value = self._mapping(place)
        elif isinstance(event, self._yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), self._yaml.SequenceEndEvent):
                value.append(self._value(item, (*place, len(value))))
        else:
            value = _scalar(event, place)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._refusal(event, f"*{event.anchor} refers to nothing that is complete before it")
        value, size = self._anchors[event.anchor]
        self._count(event, size)
        return value

    def _count(self, event: "yaml.Event", values: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise self._refusal(event, f"more than {MAX_VALUES:,} values, with aliases written out")

    def _mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        while not isinstance(key := next(self._events), self._yaml.MappingEndEvent):
            if not isinstance(key, self._yaml.ScalarEvent):
                raise self._refusal(key, "a key must be plain text")
            here = (*place, key.value)
            if here in self.lines:
                raise self._refusal(key, f"{key.value!r} is given twice; the first is on line {self.lines[here]}")
            self.lines[here] = _line(key)
            value = self._value(next(self._events), here)
            if key.value != "<<" or key.style:
                own[key.value] = value
                continue
            for parent in value if isinstance(value, list) else [value]:
                if not isinstance(parent, dict):
                    raise self._refusal(key, "<< must be followed by a mapping")
                inherited = parent | inherited
        return inherited | own


def _line(event: "yaml.Event") -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _scalar(event: "yaml.ScalarEvent", place: Place) -> Any:
    if event.style or event.tag:
        return event.value
    if event.value in _NULLS and not (event.value and place and isinstance(place[-1], int)):
        return None
    if place == ("version",) and _JSON_SCALAR.fullmatch(event.value):
        return json.loads(event.value)
    return event.value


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
    import yaml

    if len(text) > MAX_BYTES:
        raise InputError(f"{name}: a floorplan may be at most {MAX_BYTES >> 20} MiB")
    document = _Document(text, name)
    try:
        data = document.read()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; indent with spaces, not tabs" if "\t" in "".join(text.splitlines()[line - 1 : line]) else ""
        raise InputError(f"{name}, line {line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{name}: not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(data, dict):
        raise InputError(f"{name}, line 1: not a floorplan; the least it needs is `sensors: [hall, kitchen]`")
    try:
        return Floorplan.model_validate({key: value for key, value in data.items() if not _left_blank(key, value)})
    except ValidationError as error:
        raise InputError(f"{name}, line {_line_of(error, document.lines)}: {explain(error)}") from None


def _left_blank(key: str, value: object) -> bool:
    """A section whose entries are all commented out is as good as absent."""
    return value is None and key in Floorplan.model_fields


def load_floorplan(path: Path | str) -> Floorplan:
    """Reads and checks a floorplan file."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: a floorplan may be at most {MAX_BYTES >> 20} MiB")
    return parse_floorplan(decode(data, str(path)), str(path))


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
