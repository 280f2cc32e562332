"""Rebuilds tables from five-field JSON records, and refuses any record that does not follow from the last."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

from harness.levada import Record
from harness.mysql_server import MySqlServer
from harness.values import select_rows

type Row = dict[str, Any]


def _frozen(value: object) -> Hashable:
    if isinstance(value, dict):
        return frozenset((name, _frozen(member)) for name, member in value.items())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return value


class _Table:
    """Rows by key. With no key a row is its own, and may be there several times."""

    def __init__(self, key: Sequence[str]) -> None:
        self._key = key
        self._rows: defaultdict[Hashable, list[Row]] = defaultdict(list)

    def rows(self) -> list[Row]:
        return [row for copies in self._rows.values() for row in copies]

    def apply(self, record: Record) -> None:
        op, before, after = record["op"], record["before"], record["after"]
        assert op in ("READ", "CREATE", "UPDATE", "DELETE", "TRUNCATE"), f"unknown operation: {record}"
        assert bool(before) == (op in ("UPDATE", "DELETE")), f"wrong images for the operation: {record}"
        assert bool(after) == (op in ("READ", "CREATE", "UPDATE")), (
            f"wrong images for the operation: {record}"
        )
        if op == "TRUNCATE":
            self._rows.clear()
        if before:
            copies = self._copies_of(before)
            assert copies, f"a change to a row that is not there: {record}"
            last = copies.pop()
            assert last == before, f"`before` is not the last `after`, which was {last}: {record}"
        if after:
            copies = self._copies_of(after)
            assert not (self._key and copies), f"the key is there already, in {copies[0]}: {record}"
            copies.append(after)

    def _copies_of(self, row: Row) -> list[Row]:
        return self._rows[_frozen([row[column] for column in self._key] if self._key else row)]


class Replay:
    """The tables that a consumer of the records would hold.

    `keys` gives the key columns of "database.table", with none for a table that has no key. The primary
    keys of other tables are asked of `server` when their first record comes.
    """

    def __init__(
        self, server: MySqlServer | None = None, keys: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self._server = server
        self._keys = keys or {}
        self._tables: dict[tuple[str, str], _Table] = {}

    def apply(self, records: Iterable[Record]) -> Self:
        for record in records:
            self._table(record["db"], record["tableName"]).apply(record)
        return self

    def rows(self, database: str, table: str) -> list[Row]:
        return self._table(database, table).rows()

    def assert_rows(self, database: str, table: str, expected: Iterable[Row]) -> None:
        """Asserts that the table holds exactly the `expected` rows, in any order."""
        wanted, held = list(expected), self.rows(database, table)
        surplus = Counter(map(_frozen, held))
        surplus.subtract(map(_frozen, wanted))
        if any(surplus.values()):
            missing = [row for row in wanted if surplus[_frozen(row)] < 0]
            extra = [row for row in held if surplus[_frozen(row)] > 0]
            raise AssertionError(
                f"the replay of {database}.{table} lacks {(-surplus).total()} rows, such as {missing[:3]}, "
                f"and has {(+surplus).total()} too many, such as {extra[:3]}"
            )

    def assert_equals_select(self, database: str, table: str) -> None:
        """Asserts that the table holds what the server's does now."""
        assert self._server is not None, "this replay was given no server"
        self.assert_rows(database, table, select_rows(self._server, database, table))

    def _table(self, database: str, table: str) -> _Table:
        if (database, table) not in self._tables:
            self._tables[database, table] = _Table(self._key(database, table))
        return self._tables[database, table]

    def _key(self, database: str, table: str) -> Sequence[str]:
        if self._server is None or f"{database}.{table}" in self._keys:
            return self._keys[f"{database}.{table}"]
        rows = self._server.query(
            "SELECT column_name FROM information_schema.statistics "
            "WHERE table_schema = %s AND table_name = %s AND index_name = 'PRIMARY' ORDER BY seq_in_index",
            (database, table),
        )
        return [column for (column,) in rows]
