"""A real Flink SQL job reads levada's topics, and must arrive at the contents of the source's table."""

from collections import Counter

import pytest

from bench import peers
from harness.processes import check_output

pytestmark = pytest.mark.slow

FORMATS = ("debezium-json", "canal-json", "maxwell-json")

# Each column's type in MySQL and in Flink, and how each shows it as the same text.
COLUMNS = {
    "id": ("INT PRIMARY KEY", "INT", "id", "CAST(id AS STRING)"),
    "big": ("BIGINT UNSIGNED", "DECIMAL(20, 0)", "big", "CAST(big AS STRING)"),
    "amount": ("DECIMAL(30, 4)", "DECIMAL(30, 4)", "amount", "CAST(amount AS STRING)"),
    "note": ("VARCHAR(20)", "STRING", "note", "note"),
    "state": ("ENUM('new', 'paid')", "STRING", "state", "state"),
    "due": ("DATE", "DATE", "due", "CAST(due AS STRING)"),
    "placed": ("DATETIME(6)", "TIMESTAMP(6)", "placed", "CAST(placed AS STRING)"),
    "seen": ("TIMESTAMP(3) NULL", "TIMESTAMP_LTZ(3)", "seen", "CAST(seen AS STRING)"),
    "raw_bytes": ("VARBINARY(9)", "BYTES", "CONVERT(raw_bytes USING utf8mb4)", "DECODE(raw_bytes, 'UTF-8')"),
}


def insert(first, last):
    rows = [
        f"({i}, {2**64 - i}, {10**24 + i}.0625, 'é\"😀{i}', 'new', '2024-02-29', "
        f"'2024-01-02 03:04:05.{i:06}', '2024-01-02 03:04:05.120', 'b{i}')"
        for i in range(first, last + 1)
    ]
    return f"INSERT INTO t VALUES {', '.join(rows)}"


CHANGES = [
    insert(201, 300),
    "INSERT INTO t (id) VALUES (301)",
    "UPDATE t SET amount = amount + 0.5, state = 'paid' WHERE id % 3 = 0",
    "UPDATE t SET note = NULL, due = NULL WHERE id % 5 = 0",
    "UPDATE t SET note = 'back' WHERE id % 10 = 0",
    "UPDATE t SET id = id + 1000 WHERE id % 7 = 0",
    "DELETE FROM t WHERE id % 11 = 0",
    "ALTER TABLE t ADD INDEX (due)",
    "UPDATE t SET id = id - 1000, big = 0 WHERE id > 1200",
]


def test_flink_sql_rebuilds_the_table_from_each_format(levada, mysql, database, kafka):
    mysql.execute(f"CREATE TABLE t ({', '.join(f'{name} {types[0]}' for name, types in COLUMNS.items())})")
    mysql.execute("SET time_zone = '+00:00'")
    for statements in ([insert(1, 200)], CHANGES):
        mysql.execute(*statements)
        for format in FORMATS:
            sink = kafka.url(f"{database}.{format}", format=format, values="flink-sql", partitions=3)
            levada.once(mysql.url(database), "--to", sink)

    declared = ", ".join(f"{name} {types[1]}" for name, types in COLUMNS.items())
    in_mysql, in_flink = (
        ", ".join(f"COALESCE({types[i]}, '-')" for types in COLUMNS.values()) for i in (2, 3)
    )
    statements = []
    for format in FORMATS:
        options = {
            "connector": "kafka",
            "topic": f"{database}.{format}",
            "format": format,
            "properties.bootstrap.servers": kafka.address,
            "properties.isolation.level": "read_committed",
            "scan.startup.mode": "earliest-offset",
            "scan.bounded.mode": "latest-offset",
        }
        settings = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
        statements.append(f"CREATE TABLE `{format}` ({declared}) WITH ({settings})")
        statements.append(f"SELECT CONCAT_WS('|', {in_flink}) FROM `{format}`")

    tables = [Counter() for _ in FORMATS]
    for line in check_output(peers.flink_sql(statements, mysql.directory)).splitlines():
        query, kind, row = line.split("\t")
        table = tables[int(query)]
        table[row] += 1 if kind.startswith("+") else -1
        assert table[row] in (0, 1), f"{FORMATS[int(query)]} gave {kind} out of turn: {row}"

    expected = Counter(row for (row,) in mysql.query(f"SELECT CONCAT_WS('|', {in_mysql}) FROM t"))
    assert len(expected) > 250
    assert {format: +table for format, table in zip(FORMATS, tables, strict=True)} == dict.fromkeys(
        FORMATS, expected
    )
