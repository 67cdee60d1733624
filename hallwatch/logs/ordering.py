"""Whether 01/02/2024 has the day or the month first. It is never guessed."""

from collections import Counter
from collections.abc import Sequence

from hallwatch.errors import InputError
from hallwatch.logs.batch import quoted
from hallwatch.logs.log import DateOrder
from hallwatch.logs.roles import Roles
from hallwatch.logs.table import Table
from hallwatch.logs.times import date_order_votes

OUTVOTE = 10
"""Dates that fit only one order settle it if they are this many times those that fit only the other."""


def settle_date_orders(tables: Sequence[tuple[Table, Roles]], given: DateOrder | None) -> list[DateOrder | None]:
    """Each table's order: as given, else as its own dates prove, else as those of all the files do."""
    if given:
        return [given] * len(tables)
    votes = [date_order_votes(table.columns[roles.time[0]]) for table, roles in tables]
    overall = _winner(sum(votes, Counter()))
    orders = [_winner(own) or overall for own in votes]
    for (table, roles), own, order in zip(tables, votes, orders, strict=True):
        if own and not order:
            cells = zip(table.lines, table.columns[roles.time[0]], strict=True)
            line, cell = next((line, cell) for line, cell in cells if date_order_votes([cell]))
            raise InputError(
                f"{table.name}, line {line}: cannot tell whether dates such as {quoted(cell)} have the day or the "
                "month first; say which with --date-order dmy or --date-order mdy"
            )
    return orders


def _winner(votes: Counter[str]) -> DateOrder | None:
    if votes["dmy"] > OUTVOTE * votes["mdy"]:
        return "dmy"
    return "mdy" if votes["mdy"] > OUTVOTE * votes["dmy"] else None
