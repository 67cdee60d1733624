"""Which column of a table is which: as `--columns` says, else by its name, else by what is in it."""

from collections import Counter
from dataclasses import dataclass

from hallwatch.errors import InputError
from hallwatch.logs.column_names import ATTRIBUTES, CACHED_STATES, EXAMPLE, NAMES, Choices, plain
from hallwatch.logs.log import quoted
from hallwatch.logs.states import looks_like_state, switch_state
from hallwatch.logs.table import Table
from hallwatch.logs.times import TimeKind, time_kind

Columns = tuple[int, ...]


class NotALogError(InputError):
    """A table has no times at all, as a workbook's sheet of notes has none."""


@dataclass(frozen=True)
class Roles:
    """The columns of each role. Several are joined with spaces; of several states, the first that is filled counts.

    With no `sensor`, each of `state` is a sensor of its own. With no `state`, every row is an activation.
    """

    time: Columns
    end: Columns
    duration: Columns
    sensor: Columns
    state: Columns
    activity: Columns
    home: Columns
    attribute: Columns = ()
    """Which of a device's several things a row is about."""


def find_roles(table: Table, choices: Choices) -> Roles:
    finder = _Finder(table, choices)
    lengths = finder.take(finder.named("duration"))  # First, or 00:01:30 would pass for a time of day.
    time, end = finder.times()
    home = finder.take(finder.named("home")[:1])
    activity = finder.chosen.get("activity", finder.take(finder.named("activity")[:1]))
    duration = finder.chosen.get("duration", () if end else lengths[:1])
    state = finder.chosen.get("state", finder.named_states())
    sensor = finder.chosen.get("sensor") or finder.sensor(has_state=bool(state))
    if not sensor:
        return Roles(time, (), (), (), state if "state" in choices else finder.sensor_columns(state), activity, home)
    home, attribute = home or finder.home_id(sensor), finder.take(finder.attributes()[:1] if state else [])
    if not state and "state" not in choices and not end and not duration:
        state = finder.unnamed_state(sensor)
    if not table.header and state and "activity" not in choices:
        activity = finder.trailing_label(sensor, state)
        attribute = finder.telling_apart(sensor, state) if "sensor" not in choices else ()
    return Roles(time, end, duration, sensor, state, activity, home, attribute)


class _Finder:
    """Hands out each column once."""

    def __init__(self, table: Table, choices: Choices) -> None:
        self._table = table
        self._names = [plain(table.title(column)) for column in range(len(table.columns))]
        if {"deviceid", "label", "name"} <= set(self._names):  # Hubitat's label is the device's, and no activity.
            self._names[self._names.index("label")] = "devicelabel"
        self._samples = [list(filter(str.strip, table.sample(column))) for column in range(len(table.columns))]
        self._free = [column for column, cells in enumerate(table.columns) if any(cells)]
        self.chosen = {role: self.take(self._look_up(text)) for role, text in choices.items() if role != "home"}

    def take(self, columns: list[int]) -> Columns:
        self._free = [column for column in self._free if column not in columns]
        return tuple(columns)

    def named(self, role: str) -> list[int]:
        return [column for name in NAMES[role] for column in self._free if self._names[column] == name]

    def _look_up(self, text: str) -> list[int]:
        titles = [title.lower() for title in self._table.header]
        if text.lower() in titles:
            return [titles.index(text.lower())]
        if text.isdecimal() and len(text) < 5 and 1 <= int(text) <= len(self._names):
            return [int(text) - 1]
        if "+" in text:
            return [column for part in text.split("+") for column in self._look_up(part.strip())]
        if text.lower() == "none":
            return []
        raise self._puzzle(f"there is no column {quoted(text)}")

    def _puzzle(self, cause: str, error: type[InputError] = InputError) -> InputError:
        table = self._table
        if not table.header:
            return error(f"{table.name}: {cause}; say which column is which, as in --columns time=1,sensor=2,state=3")
        found = ", ".join(map(quoted, table.header[:12]))
        return error(f"{table.name}: {cause}; its columns are {found}; say which is which, as in {EXAMPLE}")

    def _time_kind(self, column: int) -> TimeKind | None:
        cells = self._samples[column]
        kinds = Counter(filter(None, map(time_kind, cells)))
        is_named = any(self._names[column] in NAMES[role] for role in ("time", "start", "end"))
        if not kinds or (not is_named and kinds.total() <= len(cells) / 4):
            return None
        kind = kinds.most_common(1)[0][0]
        if kind == "number":
            return "moment" if is_named or min(map(len, cells)) >= 9 > sum("." in cell[:6] for cell in cells) else None
        return kind

    def times(self) -> tuple[Columns, Columns]:
        """The time or start, and the end if the rows are intervals."""
        kinds = {column: kind for column in self._free if (kind := self._time_kind(column))}
        clocks = [column for column, kind in kinds.items() if kind == "clock"]
        for column in kinds:  # A spreadsheet's dates are midnights.
            if clocks and column not in clocks and all(cell.endswith(" 00:00:00") for cell in self._samples[column]):
                kinds[column] = "day"
        days = [column for column, kind in kinds.items() if kind == "day"]

        def whole(candidates: list[int]) -> list[Columns]:
            moments: list[Columns] = [(column,) for column in candidates if kinds.get(column) == "moment"]
            timed = [column for column in candidates if column in clocks and days]
            return moments + [(max((day for day in days if day < clock), default=days[0]), clock) for clock in timed]

        for column in [column for column in kinds if self._table.title(column) in ("_start", "_stop")]:
            del kinds[self.take([column])[0]]  # The range of a query to InfluxDB.
        starts, ends, named = (whole(self.named(role)) for role in ("start", "end", "time"))
        others = [columns for columns in whole(list(kinds)) if columns not in ends]
        time = self.chosen.get("start") or self.chosen.get("time")
        if not time and not self._table.header and len(others) == 2:
            time, ends = others[0], others[1:]
        elif not time and not (starts or named) and len(others) > 1:
            raise self._puzzle("several columns hold times")
        time = time or next(iter((starts if ends else []) + named + starts + others), None)
        if not time:
            raise self._puzzle("no column holds a date with a time of day", NotALogError)
        self.take(list(kinds))
        end = self.chosen.get("end", ends[0] if ends else ())
        if len(time) == 2 and len(end) == 1 and time_kind(next(iter(self._samples[end[0]]), "")) == "clock":
            end = (time[0], *end)
        return time, end

    def _holds_states(self, column: int) -> bool:
        cells = self._samples[column] or list(filter(str.strip, self._table.columns[column]))
        return sum(map(looks_like_state, cells)) >= len(cells) / 2

    def _counts_rows(self, column: int) -> bool:
        cells = self._samples[column]
        return len(cells) > 1 and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)

    def named_states(self) -> Columns:
        named = sorted(self.named("state"), key=lambda column: not self._holds_states(column))
        cached = [column for column in named if self._names[column] in CACHED_STATES]
        return self.take(cached if named and named[0] in cached else named[:1])

    def sensor(self, has_state: bool) -> Columns:
        """The column of sensors' names, or none if each sensor has a column."""
        named = [
            column
            for column in self.named("sensor")
            if not (self._names[column] == "id" and self._counts_rows(column) and len(self._free) > 1)
            and (has_state or self._names[column] not in NAMES["room"] or not self._holds_states(column))
        ]
        if named:
            return self._with_room(*self.take(named[:1]))
        texts = [column for column in self._free if not self._holds_states(column)]
        if not self._table.header and self._free:
            return self.take((texts or self._free)[:1])
        if has_state and not texts and all(self._names[column] in ATTRIBUTES for column in self._free):
            return ()
        if len(self._free) == 1 and (has_state or texts):
            return self.take(self._free)
        states = [column for column in self._free if column not in texts and not self._counts_rows(column)]
        if len(texts) == 1 and len(states) + has_state <= 1:
            return self.take(texts)
        if len(states) > len(texts) and (not has_state or any(name in CACHED_STATES for name in self._names)):
            return ()
        if "state" in self.chosen and len(self.chosen["state"]) > 1:
            return ()
        raise self._puzzle("cannot tell which column names the sensor")

    def _varies_within(self, sensor: Columns, column: int) -> bool:
        """Whether some sensor has more than one value in a column."""
        columns = self._table.columns
        found = {row for row in zip(*(columns[at] for at in (*sensor, column)), strict=True) if all(row)}
        return len(found) > len({row[:-1] for row in found})

    def _with_room(self, sensor: int) -> Columns:
        """A name such as PIR that is used in several rooms needs the room to tell the sensors apart."""
        rooms = [room for room in self.named("room") if self._varies_within((sensor,), room)]
        return (*self.take(rooms[:1]), sensor)

    def sensor_columns(self, named: Columns) -> Columns:
        cached = [column for column, name in enumerate(self._names) if name in CACHED_STATES]
        wanted = [c for c in self._free if self._names[c] not in ("", "id", "index", "row") and self._holds_states(c)]
        return tuple(sorted({*wanted, *cached, *named}))

    def attributes(self) -> list[int]:
        """A column called `name` is one only if it holds such words as `motion`."""
        return [
            column
            for column in self.named("attribute")
            if self._names[column] != "name" or any(plain(cell) in ATTRIBUTES for cell in self._samples[column])
        ]

    def home_id(self, sensor: Columns) -> Columns:
        """A column called just `id` is a home's, as in TIHM, unless it numbers the rows or the sensors."""
        for column in self._free:
            if self._names[column] == "id":
                self.take([column])
                cells, sensors = self._table.columns[column], self._table.columns[sensor[-1]]
                pairs = {pair for pair in zip(cells, sensors, strict=True) if all(pair)}
                ids = {home for home, _ in pairs}
                numbers_sensors = len(pairs) == len(ids) == len({name for _, name in pairs})
                numbers_rows = self._counts_rows(column) or len(ids) > max(2, len(cells) / 2)
                if len(ids) == 1 or not (numbers_rows or numbers_sensors):
                    return (column,)
        return ()

    def unnamed_state(self, sensor: Columns) -> Columns:
        free = [column for column in self._free if not self._table.header or not self._counts_rows(column)]
        states = [column for column in free if self._holds_states(column)]
        if not self._table.header:
            if len(free) > 1 and not states:
                raise self._puzzle("no column holds states such as ON and OFF, so this may be no log of sensors")
            return self.take([column for column in states or free if column > sensor[-1]][:1] or states[:1])
        switches = [column for column in states if any(map(switch_state, self._samples[column]))]
        switches = [column for column in switches if all(map(switch_state, self._samples[column]))] or switches
        if len(switches) == 1:
            return self.take(switches)
        if any(self._varies_within(sensor, column) for column in free):
            raise self._puzzle("cannot tell which column holds the state (state=none if every row is an activation)")
        return ()

    def telling_apart(self, sensor: Columns, state: Columns) -> Columns:
        """With no header: the words between a device and its state, as in `Hall motion: on` and `Hall battery: 80`."""
        return tuple(at for at in self._free if sensor[-1] < at < state[0] and self._varies_within(sensor, at))

    def trailing_label(self, sensor: Columns, state: Columns) -> Columns:
        """In CASAS's files, whatever follows the state; or the last word, in those that also name room and type."""
        after = [column for column in self._free if column > state[0]]
        return tuple(after if state[0] == sensor[-1] + 1 else after[-1:])
