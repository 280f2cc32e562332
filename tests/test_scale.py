"""Inputs far larger than memory, and servers with very many tables."""

import pytest

from harness.changes import brief
from harness.sanitizers import memory_bound

pytestmark = pytest.mark.slow

MEMORY_LIMIT_MB = memory_bound(300)


def count_lines(levada, *arguments):
    live = levada.start("run", "--once", "--from", *arguments, keep_output=False)
    outcome = live.wait(timeout=600).check()
    assert outcome.peak_rss_mb < MEMORY_LIMIT_MB
    return live.line_count


def test_a_transaction_of_over_4_gb_in_one_binlog_file(private_server, levada, tmp_path):
    """Only a transaction can carry a file past its size limit, and the offsets in its events wrap."""
    server = private_server("8.0")
    database = server.create_database()
    server.execute(
        "CREATE TABLE t (id INT, pad LONGTEXT CHARACTER SET ascii) ENGINE = BLACKHOLE",
        "SET cte_max_recursion_depth = 1000000",
    )
    arguments = (server.url(database), "--state", tmp_path)
    levada.once(*arguments)
    file, rows = server.position().split(":")[0], 220_000
    server.execute(
        f"INSERT INTO t WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) "
        "SELECT i, REPEAT('x', 20000) FROM n"
    )
    size = (server.binlog_dir / file).stat().st_size
    assert size > 1 << 32
    server.execute("INSERT INTO t VALUES (0, 'next')")

    live = levada.start("run", "--from", *arguments, keep_output=False)
    live.wait_for(1000, timeout=300)
    assert live.terminate().check().peak_rss_mb < MEMORY_LIMIT_MB
    assert live.line_count + count_lines(levada, *arguments) == rows + 1
    assert brief(levada.once(server.url(database, start=f"{file}:{size}")).records) == [
        ("t", "CREATE", 0, "next")
    ]


def test_a_server_with_5000_tables(private_server, levada, tmp_path):
    server = private_server("8.0", "--innodb-file-per-table=OFF", "--innodb-buffer-pool-size=512M")
    database = server.create_database()
    columns = ", ".join(
        f"column_{n} {('INT', 'VARCHAR(20)', 'DATETIME', 'DECIMAL(9, 2)')[n % 4]}" for n in range(24)
    )
    tables = [f"table_{n}" for n in range(5000)]
    for table in tables:
        server.execute(
            f"CREATE TABLE {table} (id INT PRIMARY KEY, {columns})", f"INSERT INTO {table} (id) VALUES (1)"
        )
    assert count_lines(levada, server.url(database), "--state", tmp_path) == len(tables)
    for table in tables:
        server.execute(f"INSERT INTO {table} (id) VALUES (2)")
    assert count_lines(levada, server.url(database), "--state", tmp_path) == len(tables)
    assert count_lines(levada, server.url(database, start="earliest")) == 2 * len(tables)


@pytest.mark.parametrize("start", ["snapshot", "earliest"])
def test_a_large_envelope_round_small_rows(private_server, levada, start):
    server = private_server("8.0")
    database = server.create_database()
    server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY)",
        "SET cte_max_recursion_depth = 1000000",
        "INSERT INTO t WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 400000) "
        "SELECT i FROM n",
    )
    sink = "-?format=debezium-json&with_schema=true"
    assert count_lines(levada, server.url(database, start=start), "--to", sink) == 400_000
