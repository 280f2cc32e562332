"""The reference workload, workloads/orders.sql, and the check of what levada makes of it."""

import hashlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import FIELD_TYPE

from harness.installs import cached
from harness.levada import Levada, Record, parse_record
from harness.mysql_server import HOST, MySqlServer
from harness.replay import Replay, Row

SCRIPT = Path(__file__).parent / "workloads/orders.sql"
DATABASE, TABLE = "shop", "orders"
FIRST_BINLOG = "binlog.000001"
CHANGES = {"CREATE": 1_000_000, "UPDATE": 700_000, "DELETE": 300_000}
ROWS = CHANGES["CREATE"] - CHANGES["DELETE"]

# Leaves room between the copies of the table for the ids that orders_drift.sql adds.
ID_STRIDE = 2_000_000

# The newest version that every peer can read.
FLAVOUR = "8.0"
SERVER_OPTIONS = (
    "--default-time-zone=+00:00",
    "--innodb-buffer-pool-size=2G",
    "--innodb-redo-log-capacity=1G",
    "--binlog-expire-logs-seconds=0",  # The cached binlog must outlive the default 30 days.
)


def new_server(template: Path | None = None) -> MySqlServer:
    return MySqlServer(FLAVOUR, *SERVER_OPTIONS, template=template)


@contextmanager
def loaded_server(reload: bool) -> Iterator[MySqlServer]:
    """A server that has run the script: just now if `reload`, else before its data was cached."""

    def load_and_save(template: Path) -> None:
        with new_server() as server:
            server.run_script(SCRIPT)
            server.save_data(template)

    digest = hashlib.sha256(SCRIPT.read_bytes() + repr((FLAVOUR, SERVER_OPTIONS)).encode()).hexdigest()[:8]
    with new_server(None if reload else cached(f"data/orders-{digest}", load_and_save)) as server:
        if reload:
            server.run_script(SCRIPT)
        server.query(f"CHECKSUM TABLE {DATABASE}.{TABLE}")  # Brings the table into memory.
        os.sync()  # Otherwise the kernel writes the server's files back during the first job.
        yield server


def columns(server: MySqlServer) -> list[str]:
    return [row[0] for row in server.query(f"SHOW COLUMNS FROM {DATABASE}.{TABLE}")]


def multiply(server: MySqlServer, times: int) -> None:
    """Gives the table so many times its rows, behind the binlog's back."""
    table, others = f"{DATABASE}.{TABLE}", ", ".join(columns(server)[1:])
    server.execute("SET sql_log_bin = 0")
    for copy in range(1, times):
        shifted = f"SELECT id + {copy * ID_STRIDE}, {others} FROM {table} WHERE id < {ID_STRIDE}"
        server.execute(f"INSERT INTO {table} {shifted}")


def check(server: MySqlServer, source: str, operations: Mapping[str, int]) -> str:
    """Asserts that `source` yields so many of each operation, and that they add up to the table."""
    print("  checking levada's output", file=sys.stderr)
    # The check takes gigabytes, and the kernel counts a parent's peak memory in that of its later children.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(_check, (server.port, source, operations))
    counts = ", ".join(f"{count:,} {operation}" for operation, count in operations.items())
    return f"levada's {counts}, replayed, equal `SELECT *` in every column"


def _check(port: int, source: str, operations: Mapping[str, int]) -> None:
    seen: Counter[str] = Counter()

    def counted(line: bytes) -> Record:
        record = parse_record(line)
        seen[record["op"]] += 1
        return record

    with tempfile.TemporaryDirectory() as state, Levada(Path(state)) as levada:
        process = levada.spawn("run", "--quiet", "--from", source, "--once", stdout=subprocess.PIPE)
        assert process.stdout is not None
        replay = Replay(keys={f"{DATABASE}.{TABLE}": ["id"]}).apply(map(counted, process.stdout))
        assert process.wait().status == 0, "levada failed"
    assert seen == operations, f"expected {dict(operations)}, found {dict(seen)}"
    replay.assert_rows(DATABASE, TABLE, _selected_rows(port))


def _selected_rows(port: int) -> Iterable[Row]:
    """The server's own text for each value, read as JSON where the record holds it unquoted."""
    unquoted = ("SHORT", "LONG", "LONGLONG", "NEWDECIMAL", "DOUBLE", "JSON")
    conversions: dict[Any, Any] = {getattr(FIELD_TYPE, name): parse_record for name in unquoted}
    with pymysql.connect(host=HOST, port=port, user="root", conv=conversions) as connection:
        cursor = connection.cursor(pymysql.cursors.DictCursor)
        cursor.execute(f"SELECT * FROM {DATABASE}.{TABLE}")
        return cursor.fetchall()
