"""Excel workbooks (xlsx). Each sheet is a table."""

import io
import warnings
from collections.abc import Iterable, Iterator

from hallwatch.errors import InputError
from hallwatch.logs.names import Choices
from hallwatch.logs.table import MAX_COLUMNS, Row, Table, make_table

MAX_ROWS = 1 << 20
"""Excel's own limit."""


def read_workbook(data: bytes, name: str, choices: Choices) -> list[Table]:
    """The visible sheets, with each formula's last result."""
    import openpyxl

    tables = []
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which we have no use for.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some programs state the size wrongly.
                    title = f"{name}, sheet {sheet.title!r}"
                    tables.append(make_table(title, _rows(sheet.iter_rows(values_only=True), title), choices))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise InputError(f"{name}: not a readable workbook ({error})") from None
    return tables


def _rows(rows: Iterable[tuple[object, ...]], title: str) -> Iterator[Row]:
    for number, values in enumerate(rows, 1):
        if number > MAX_ROWS:
            raise InputError(f"{title}: more than {MAX_ROWS:,} rows")
        yield number, ["" if value is None else str(value) for value in values[: MAX_COLUMNS + 1]]
