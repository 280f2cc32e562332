"""The limit of a first load on default settings: levada's prepared INSERTs, encoded beforehand.

As a program, it sends a file of them to the server on a port: `python -m bench.ready_inserts PORT FILE`.
"""

import datetime
import itertools
import pickle
import struct
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import COMMAND, FIELD_TYPE

ROWS_AT_ONCE = 500
STATEMENTS_PER_COMMIT = 80

type Row = Sequence[object]


def write(path: Path, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """The number of rows must be a multiple of ROWS_AT_ONCE."""
    marks = f"({','.join('?' * len(columns))})"
    sql = f"INSERT INTO {table} ({','.join(columns)}) VALUES {','.join([marks] * ROWS_AT_ONCE)}"
    batches = itertools.batched(rows, ROWS_AT_ONCE, strict=True)
    with path.open("wb") as file:
        pickle.dump(sql, file)
        for statements in itertools.batched(map(_parameters, batches), STATEMENTS_PER_COMMIT, strict=False):
            pickle.dump(statements, file)


def _parameters(rows: Sequence[Row]) -> bytes:
    """The part of COM_STMT_EXECUTE that follows the count of runs."""
    cells = [_cell(value) for row in rows for value in row]
    nulls = sum(1 << place for place, (kind, _) in enumerate(cells) if kind == FIELD_TYPE.NULL)
    kinds = b"".join(struct.pack("<H", kind) for kind, _ in cells)
    return nulls.to_bytes((len(cells) + 7) // 8, "little") + b"\1" + kinds + b"".join(v for _, v in cells)


def _cell(value: object) -> tuple[int, bytes]:
    match value:
        case None:
            return FIELD_TYPE.NULL, b""
        case int():
            return FIELD_TYPE.LONGLONG, struct.pack("<q", value)
        case float():
            return FIELD_TYPE.DOUBLE, struct.pack("<d", value)
        case datetime.datetime():
            return FIELD_TYPE.DATETIME, struct.pack("<BH5BI", 11, *value.timetuple()[:6], value.microsecond)
        case datetime.date():
            return FIELD_TYPE.DATE, struct.pack("<BH2B", 4, *value.timetuple()[:3])
        case _:
            text = str(value).encode()
            return FIELD_TYPE.VAR_STRING, struct.pack("<B", len(text)) + text  # None has over 250 bytes.


def send(port: int, path: Path) -> None:
    # PyMySQL has no prepared statements, so they go through its packets.
    connection: Any = pymysql.connect(host="127.0.0.1", port=port, user="root")
    with connection, path.open("rb") as file:
        connection._execute_command(COMMAND.COM_STMT_PREPARE, pickle.load(file))
        statement, _, parameters = struct.unpack_from("<IHH", connection._read_packet().get_all_data(), 1)
        for _ in range(parameters + 1):
            connection._read_packet()
        while file.peek(1):
            for values in pickle.load(file):
                connection._execute_command(
                    COMMAND.COM_STMT_EXECUTE, struct.pack("<IBI", statement, 0, 1) + values
                )
                connection._read_packet()
            connection.commit()


if __name__ == "__main__":
    send(int(sys.argv[1]), Path(sys.argv[2]))
