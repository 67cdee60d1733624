"""The many spellings of a time, and the clock changes of a time zone."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import repeat
from operator import gt, itemgetter, lt, sub
from typing import Literal

from hallwatch.logs.log import DateOrder
from hallwatch.units import DAY, HOUR, MINUTE

UNREADABLE = float("-inf")
"""Stands in a column of times for a cell that is none."""

EARLIEST, LATEST = -DAY, 7_258_118_400.0
"""Seconds since the epoch. A year before 1970 or after 2199 is a garbled one."""
JITTER_SECONDS = 60.0
"""Rows may be this far out of order without meaning that the clocks went back."""
OFFSET_STEP_SECONDS = 900.0
"""Every zone changes its offset on a quarter of an hour."""
STEADY_SECONDS = 4 * DAY
"""No zone has changed its clocks and changed them back within this, and a day on either side."""
RUN_ROWS = 256
"""Times are converted this many at once, so that one odd cell slows only its neighbours."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_WALL_EPOCH = _EPOCH.replace(tzinfo=None)
_SPREADSHEET_EPOCH = _WALL_EPOCH - timedelta(days=25_569)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR_LAST = r"(\d\d?)(?:[/.-](\d\d?)[/.-]\d{4}|[/.](\d\d?)[/.]\d\d)"
_DAY = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>\d{{4}}[/.-]\d\d?[/.-]\d\d?|{_YEAR_LAST}"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[ /-]{_MONTH},?[ /-]\d\d(?:\d\d)?|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
)
_CLOCK = r"(\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\.?)?\s*(z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?"
_IS_DAY = re.compile(_DAY, re.I)
_IS_CLOCK = re.compile(_CLOCK, re.I)
_IS_MOMENT = re.compile(rf"{_DAY}(?:t|_|,?\s+(?:at )?)(?P<clock>{_CLOCK})", re.I)
_IS_COMPACT = re.compile(r"((?:19|20)\d{6})[T _]?(\d{6}(?:Z|[+-]\d{4})?)")
_IS_EPOCH = re.compile(r"(\d{9,10}?)((?:\d{3}){0,3})(?:[.,](\d+))?")
_IS_SERIAL = re.compile(r"(?:3[6-9]|4\d|5[0-4])\d{3}(?:[.,]\d+)?")
"""A spreadsheet's count of days, from 1998 to 2050."""
_STARTS_YEAR_LAST = re.compile(rf"\W*(?:[a-z]+,? )?{_YEAR_LAST}", re.I)

TimeKind = Literal["moment", "day", "clock", "number"]


def time_kind(text: str) -> TimeKind | None:
    """What a cell looks like: a date with a time, a date, a time of day, or a number that could be a time."""
    text = text.strip()
    if _IS_MOMENT.fullmatch(text) or _IS_COMPACT.fullmatch(text):
        return "moment"
    if _IS_DAY.fullmatch(text):
        return "day"
    if _IS_CLOCK.fullmatch(text):
        return "clock"
    return "number" if _IS_EPOCH.fullmatch(text) or _IS_SERIAL.fullmatch(text) else None


def date_order_votes(cells: Sequence[str]) -> Counter[str]:
    """How many dates can only be `dmy`, only be `mdy`, or are a different day in `either`."""
    votes: Counter[str] = Counter()
    starts = Counter(map(itemgetter(slice(10)), cells))
    if not all(start[:1].isdigit() or not start for start in starts):  # After a weekday, the date is further on.
        starts = Counter(cell[:10] if cell[:1].isdigit() else cell for cell in cells)
    for start, count in starts.items():
        if found := _STARTS_YEAR_LAST.match(start):
            first, second = int(found[1]), int(found[2] or found[3])
            if first != second and min(first, second) <= 12 and max(first, second) <= 31:
                votes["dmy" if first > 12 else "mdy" if second > 12 else "either"] += count
    return votes


def newest_first(times: Sequence[float]) -> bool:
    later = times[1:]
    falls = sum(map(gt, times, later))
    return falls > 0 and falls > sum(map(lt, times, later))


@lru_cache(maxsize=4096)
def _midnight(text: str, order: DateOrder | None) -> datetime:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if named := re.search(_MONTH, text, re.I):
        month, (day, year) = _MONTHS.index(named[0][:3].lower()) + 1, numbers
    elif text[:4].isdigit():
        year, month, day = numbers
        return _WALL_EPOCH.replace(year, month, day)
    else:
        day, month, year = (numbers[1], numbers[0], numbers[2]) if order == "mdy" else numbers
    if not text[-4:].isdigit():
        year += 2000 if year < 70 else 1900
    return _WALL_EPOCH.replace(year, month, day)


@lru_cache(maxsize=1 << 17)
def _time_of_day(text: str) -> tuple[timedelta, tzinfo | None]:
    found = _IS_CLOCK.fullmatch(text)
    assert found
    hours, minutes, seconds, fraction, half, utc, sign, offset_hours, offset_minutes = found.groups("")
    hour, minute, second = int(hours), int(minutes), int(seconds or 0)
    if hour > (12 if half else 23) or minute > 59 or second > 59:
        raise ValueError(text)
    if half:
        hour = hour % 12 + (12 if half in "pP" else 0)
    zone = UTC if utc else None
    if sign:
        zone = timezone(timedelta(hours=int(sign + offset_hours), minutes=int(sign + (offset_minutes or "0"))))
    return timedelta(0, hour * HOUR + minute * MINUTE + second, int(fraction[:6].ljust(6, "0"))), zone


def _parse(text: str, order: DateOrder | None) -> datetime:
    """Any spelling that `time_kind` calls a moment or a number."""
    if found := _IS_MOMENT.fullmatch(text):
        since_midnight, zone = _time_of_day(found["clock"])
        moment = _midnight(found["day"], order) + since_midnight
        return moment.replace(tzinfo=zone) if zone else moment
    if found := _IS_COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{found[1]}T{found[2]}")
    if found := _IS_EPOCH.fullmatch(text):  # Seconds, with three more digits for each finer unit.
        return _EPOCH + timedelta(0, int(found[1]), int((found[2] + (found[3] or ""))[:6].ljust(6, "0")))
    if _IS_SERIAL.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(milliseconds=round(float(text.replace(",", ".")) * (1000 * DAY)))
    raise ValueError(text)


class Clock:
    """Turns the times of one file into seconds since the epoch. Those without an offset are in `zone`.

    A time in the hour that the clocks skip is read as if they had not changed yet. One in the hour that they repeat is
    on its first pass until the rows step back in time, and on its second from then on.
    """

    def __init__(self, zone: tzinfo, order: DateOrder | None = None) -> None:
        self._zone = zone
        self._order = order
        self._offsets: dict[float, float] = {}
        self._second_pass: dict[float, float] = {}

    def read(self, cells: Sequence[str]) -> list[float]:
        """A column of times, with `UNREADABLE` for each cell that is none."""
        times: list[float] = []
        for start in range(0, len(cells), RUN_ROWS):
            run = cells[start : start + RUN_ROWS]
            times += self._plain_run(run) or map(self._seconds, run)
        if self._second_pass:
            self._unfold(times)
        return times

    def not_before(self, time: float, start: float) -> float:
        """The end of something that began at `start`: on the second pass, if the first is too early."""
        return self._second_pass.get(time, time) if time < start else time

    def _plain_run(self, cells: Sequence[str]) -> list[float] | None:
        """What `_seconds` gives, in half the time, if all are ISO times and no clock change is near."""
        try:
            if set(map(itemgetter(4, 13), cells)) != {("-", ":")}:
                return None
            moments = list(map(datetime.fromisoformat, cells))
            epoch = _EPOCH if moments[0].tzinfo else _WALL_EPOCH
            times = list(map(timedelta.total_seconds, map(sub, moments, repeat(epoch))))
        except (ValueError, IndexError, TypeError):
            return None
        first, last = min(times), max(times)
        if not EARLIEST <= first <= last < LATEST:
            return None
        if epoch.tzinfo:
            return times
        before, after = (datetime.fromtimestamp(at, self._zone) for at in (first - DAY, last + DAY))
        if (offset := before.utcoffset()) is None or offset != after.utcoffset() or last - first > STEADY_SECONDS:
            return None
        return list(map(sub, times, repeat(offset.total_seconds())))

    def _seconds(self, text: str) -> float:
        try:
            try:
                if text[4] != "-" or text[13] != ":":
                    raise ValueError
                moment = datetime.fromisoformat(text)
            except (ValueError, IndexError):
                moment = _parse(text.strip(), self._order)
        except ValueError:
            return UNREADABLE
        seconds = (moment - (_EPOCH if moment.tzinfo else _WALL_EPOCH)).total_seconds()
        if not EARLIEST <= seconds < LATEST:
            return UNREADABLE
        if moment.tzinfo:
            return seconds
        offset = self._offsets.get(seconds // OFFSET_STEP_SECONDS)
        return self._localise(moment, seconds) if offset is None else seconds - offset

    def _localise(self, moment: datetime, wall: float) -> float:
        first, second = (moment.replace(tzinfo=self._zone, fold=fold).timestamp() for fold in (0, 1))
        if second > first:
            self._second_pass[first] = second
        else:
            self._offsets[wall // OFFSET_STEP_SECONDS] = round(wall - first)
        return first

    def _unfold(self, times: list[float]) -> None:
        rows = range(len(times))
        previous, again = UNREADABLE, False
        for row in reversed(rows) if newest_first(times) else rows:
            time = times[row]
            if time in self._second_pass:
                same_hour = abs(time - previous) < self._second_pass[time] - time
                again = same_hour and previous in self._second_pass and (again or time < previous - JITTER_SECONDS)
                if again:
                    times[row] = self._second_pass[time]
            if time != UNREADABLE:
                previous = time
