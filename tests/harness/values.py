"""The JSON that a table's rows should become, worked out from the text of a SELECT alone."""

import base64
import json
import re
import struct
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from harness.levada import Record, parse_record
from harness.mysql_server import MySqlServer

_PLAIN_NUMBERS = {"tinyint", "smallint", "mediumint", "int", "bigint", "year", "decimal", "double", "float"}
_BYTES = re.compile(r"binary|blob|geom|point|linestring|polygon")


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _number(text: bytes) -> str:
    """Without the zeros of ZEROFILL."""
    return re.sub(r"^0+(?=\d)", "", text.decode())


def _single(value: float) -> str:
    """The fewest digits that read back as the same 32-bit float, laid out as the server lays out a DOUBLE."""
    for places in range(9):
        number = Decimal(f"{value:.{places}e}")
        if abs(number) < Decimal("3.40282356e38") and struct.pack("f", number) == struct.pack("f", value):
            break
    if -15 <= number.adjusted() < 15:
        return f"{number.normalize():f}"
    return f"{number.normalize():e}".replace("+", "")


def _document(text: bytes) -> str:
    """The server leaves some control characters raw, which JSON does not allow."""
    return re.sub(r"[\x00-\x1f]", lambda raw: quote(raw[0])[1:-1], text.decode())


def _vector(floats: bytes) -> str:
    return "[" + ",".join(_single(value) for (value,) in struct.iter_unpack("<f", floats)) + "]"


def _reading(name: str, kind: str, scale: int | None) -> tuple[str, Callable[[bytes], str]]:
    """What to select for a column, and how its text becomes JSON."""
    column = "`" + name.replace("`", "``") + "`"
    if kind == "float" and scale is None:
        # SELECT rounds a FLOAT to six digits. Widened to a DOUBLE, it shows exactly.
        return f"{column} * 1e0", lambda text: _single(float(text))
    if kind in _PLAIN_NUMBERS:
        return column, _number
    if kind == "bit":
        return column, lambda bits: str(int.from_bytes(bits))
    if kind == "json":
        return column, _document
    if kind == "vector":
        return column, _vector
    if _BYTES.search(kind):
        return column, lambda data: quote(base64.b64encode(data).decode())
    return column, lambda text: quote(text.decode())


def select_texts(server: MySqlServer, database: str, table: str, time_zone: str = "+00:00") -> list[str]:
    """Each row as the very text of its JSON object, invisible columns included."""
    with server.connect(database, use_unicode=False) as connection, connection.cursor() as cursor:
        cursor.execute("SET time_zone = %s, sql_mode = ''", (time_zone,))
        cursor.execute(
            "SELECT column_name, data_type, numeric_scale FROM information_schema.columns "
            "WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position",
            (database, table),
        )
        columns = {
            name.decode(): _reading(name.decode(), kind.decode(), scale) for name, kind, scale in cursor
        }
        raw: Any = connection
        raw.decoders = {}
        cursor.execute(f"SELECT {', '.join(selected for selected, _ in columns.values())} FROM `{table}`")
        rows = cursor.fetchall()

    def text_of(row: tuple[bytes | None, ...]) -> str:
        fields = zip(columns.items(), row, strict=True)
        members = (f"{quote(name)}:{'null' if v is None else write(v)}" for (name, (_, write)), v in fields)
        return "{" + ",".join(members) + "}"

    return [text_of(row) for row in rows]


def select_rows(server: MySqlServer, database: str, table: str, time_zone: str = "+00:00") -> list[Record]:
    """Each row as a record's image holds it once parsed."""
    return [parse_record(text) for text in select_texts(server, database, table, time_zone)]


def change_line(database: str, table: str, op: str, before: str = "{}", after: str = "{}") -> str:
    """A line of the `json` format, given the text of its images."""
    return (
        f'{{"db":{quote(database)},"tableName":{quote(table)},"before":{before},"after":{after},"op":"{op}"}}'
    )
