"""The many spellings of a state. What `1` means depends on what else its sensor reports."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping

from hallwatch.events import OFF, ON

UNAVAILABLE = "\0unavailable"
GARBLED = "\0garbled"

STRAY_SHARE = 0.01
"""A sensor that reports 0 and 1 is still a switch if other numbers are at most this share of its readings."""

_OPEN, _CLOSED = ("open", "opened"), ("close", "closed", "shut")
_ON = ("on", "true", "yes", "y", "t", "detected", "motion", "motion detected", "active", "occupied", "triggered")
_OFF = ("off", "false", "no", "n", "f", "clear", "cleared", "no motion", "not detected", "undetected", "inactive")
_VACANT = ("unoccupied", "not occupied", "vacant")
_WORDS = {
    **dict.fromkeys((*_ON, *_OPEN), ON),
    **dict.fromkeys((*_OFF, *_VACANT, *_CLOSED), OFF),
    **dict.fromkeys(
        ("unavailable", "unknown", "offline", "none", "null", "undef", "nan", "n/a", "na", "#n/a", "-"), UNAVAILABLE
    ),
}
_BITS = {"0": OFF, "1": ON}
_WATTS = re.compile("power|watt", re.I)
"""A plug on standby may say nothing but 0 and 1 for days."""
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)(e[+-]?\d+)?", re.I)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_GROUPED_OTHERWISE = re.compile(r"[+-]?[1-9]\d{0,2}((\.\d{3})+,\d+|(\s\d{3})+([.,]\d+)?)")
_MANGLED = re.compile(r"(ON|OFF|OPEN|CLOSED?)[^A-Z_ ].*")
_NEARLY_A_SWITCH = re.compile(r"o|of|ope?|clos?|(on|of|off|open|closed?).{1,2}|.(on|off)", re.I)
_PLAIN_WORDS = re.compile(r"[^\W\d]+([ -][^\W\d]+)*")

_RISKY = re.compile(r"'*[=+\-@\t\r]")
_NEGATIVE = re.compile(r"-\d+(\.\d+)?(e[-+]\d+)?")


def _word(text: str) -> str:
    return text.strip().lower().replace("_", " ")


def switch_state(text: str) -> str | None:
    """`ON` or `OFF`, if the text can be read as one of them."""
    state = _WORDS.get(_word(text)) or _BITS.get(_number(text) or "")
    return None if state == UNAVAILABLE else state


def looks_like_state(text: str) -> bool:
    return _word(text) in _WORDS or _word(text) in ("present", "absent") or _number(text) is not None


def is_contact_word(text: str) -> bool:
    return _word(text) in (*_OPEN, *_CLOSED)


def _number(text: str, decimal_comma: bool = False) -> str | None:
    """The one spelling of a number: `21.50`, `+21.5` and `21,5` are all `21.5`."""
    text = text.strip().replace("−", "-")
    if not decimal_comma and _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    elif _GROUPED_OTHERWISE.fullmatch(text):
        text = re.sub(r"\s|\.(?=.*,)", "", text)
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
        return None
    return repr(value + 0.0).removesuffix(".0")


def read_numbers(texts: Collection[str]) -> dict[str, str | None]:
    """Each as a number, if it is one. `1,234` is over a thousand, unless another of them has a decimal comma."""
    decimal_comma = any("," in text and _number(text) and not _GROUPED.fullmatch(text.strip()) for text in texts)
    return {text: _number(text, decimal_comma) for text in texts}


def understand(counts: Mapping[str, int], sensor: str = "") -> dict[str, str]:
    """What each of one sensor's spellings means, given how often it used each.

    The meaning is `ON`, `OFF`, `UNAVAILABLE`, `GARBLED`, a number or other text.
    """
    meanings = {text: _WORDS.get(_word(text)) or number for text, number in read_numbers(counts).items()}
    tally: Counter[str | None] = Counter()
    for text, meaning in meanings.items():
        tally[meaning] += counts[text]
    words, bits = tally[ON] + tally[OFF], tally["0"] + tally["1"]
    numbers = tally.total() - words - bits - tally[None] - tally[UNAVAILABLE]
    is_switch = not numbers or (tally["0"] > 0 and tally["1"] > 0 and numbers <= STRAY_SHARE * bits)
    is_switch = is_switch and not _WATTS.search(sensor)
    is_textual = tally[None] > words + bits + numbers

    def settle(text: str, meaning: str | None) -> str:
        if meaning is None:
            return GARBLED if _is_garbled(text.strip(), is_textual, words > 0) else unguard(text.strip())
        return _BITS.get(meaning, meaning) if is_switch else meaning

    return {text: settle(text, meaning) for text, meaning in meanings.items()}


def _is_garbled(text: str, sensor_is_textual: bool, sensor_switches: bool) -> bool:
    if not text or not text.isprintable() or _MANGLED.fullmatch(text):
        return True
    if sensor_switches and _NEARLY_A_SWITCH.fullmatch(text):
        return True
    return not sensor_is_textual and not _PLAIN_WORDS.fullmatch(text)


def reading_state(given: bool | float | str, *, switch: bool) -> str | None:
    """One live reading, or None if it is no state. A sensor that shows movement is only ever on or off."""
    text = str(given)
    if switch or isinstance(given, bool):
        return switch_state(text)
    meaning = understand({text: 1, "0.5": 1})[text]  # Beside a fraction, 0 and 1 are measurements too.
    return None if meaning in (GARBLED, UNAVAILABLE) else meaning


def guard(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run as a formula. A negative number is none."""
    return f"'{text}" if _RISKY.match(text) and not _NEGATIVE.fullmatch(text) else text


def unguard(text: str) -> str:
    """The reverse of `guard`."""
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
