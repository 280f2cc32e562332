"""Takes rows events out of a server's binlog, as first inputs for the fuzzers."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from harness.mysql_server import MySqlServer

_HEADER, _TABLE_ID_AND_FLAGS, _CHECKSUM = 19, 8, 4
_TABLE_MAP = 19
_OLD_ROWS = {23: "insert", 24: "update", 25: "delete"}
_ROWS = {30: "insert", 31: "update", 32: "delete", 39: "partial update"}


@dataclass(frozen=True)
class LoggedRows:
    """`table_map` starts at the database's name, and `rows` at the count of columns."""

    kind: str
    table_map: bytes
    rows: bytes


def logged_rows(server: MySqlServer, start: str) -> Iterator[LoggedRows]:
    """The rows events from `start`, which is FILE:POS, to the end of that file."""
    file, offset = start.split(":")
    log, at = (server.binlog_dir / file).read_bytes(), int(offset)
    table_map = b""
    while at < len(log):
        code, size = struct.unpack_from("<4xB4xI", log, at)
        body = log[at + _HEADER + _TABLE_ID_AND_FLAGS : at + size - _CHECKSUM]
        if code == _TABLE_MAP:
            table_map = body
        elif code in _OLD_ROWS:
            yield LoggedRows(_OLD_ROWS[code], table_map, body)
        elif code in _ROWS:
            yield LoggedRows(_ROWS[code], table_map, body[int.from_bytes(body[:2], "little") :])
        at += size
