"""The `arrow` format, read back by pyarrow."""

import io
import json
import struct
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from format_examples import example
from harness.installs import REPOSITORY
from harness.processes import check_output


@pytest.fixture
def source(mysql, database):
    """The changes from here on."""
    return mysql.url(database, start=mysql.position())


def output_of(levada, source):
    process = levada.spawn(
        "run", "--from", source, "--to", "-?format=arrow", "--once", stdout=subprocess.PIPE
    )
    output = process.stdout.read()
    assert process.wait().status == 0
    return output


def streams_in(output):
    reader = io.BufferedReader(io.BytesIO(output))
    while reader.peek(1):
        stream = pa.ipc.open_stream(reader).read_all()
        stream.validate(full=True)
        yield stream


def changes_in(output, table):
    """The table's rows, each as its operation and its own columns."""
    return [
        (row["__op"], {name: value for name, value in row.items() if not name.startswith("__")})
        for stream in streams_in(output)
        if stream.schema.metadata[b"table"].decode() == table
        for row in stream.to_pylist()
    ]


def as_selected(value):
    """An Arrow value as PyMySQL gives it."""
    return value.replace(tzinfo=None) if isinstance(value, datetime) else value


def test_every_type_reads_back_as_selected_whether_copied_or_streamed(levada, mysql, database, source):
    script = (REPOSITORY / "tests/data/types.sql").read_text()
    types = script[script.index("CREATE TABLE types") : script.index("CREATE TABLE changes")]
    mysql.run_script(f"SET time_zone = '+00:00', sql_mode = ''; {types}", database)
    mysql.execute("SET time_zone = '+00:00'")
    selected = mysql.query_dicts("SELECT *, f * 1e0 AS exact_f FROM types ORDER BY id")
    for row in selected:
        row["f"] = row.pop("exact_f")
        for name in ("bit1", "bit12", "bit64"):
            row[name] = row[name] and int.from_bytes(row[name])
    # PyMySQL gives as text the dates that Python cannot hold.
    invalid = {name: selected[3][name] for name in ("dt", "dtm", "dtm3", "dtm6", "ts", "ts6")}
    selected[3] |= dict.fromkeys(invalid)

    for url in (source, mysql.url(database)):
        rows = [row for stream in streams_in(output_of(levada, url)) for row in stream.to_pylist()]
        assert [row["__notes"] and json.loads(row["__notes"]) for row in rows] == [
            None,
            None,
            None,
            invalid,
            None,
        ]
        assert (rows[0]["dec2"], rows[0]["dt"]) == (Decimal("10.50"), date(2024, 2, 29))
        assert (rows[0]["ts"].utcoffset(), rows[0]["dtm"].utcoffset()) == (timedelta(0), None)
        for row, expected in zip(rows, selected, strict=True):
            row["dmd"] = row["dmd"] and round(row["dmd"], 3)
            assert {name: as_selected(row[name]) for name in expected} == expected


def test_a_table_keeps_its_order_through_cascades_truncations_and_new_columns(levada, mysql, source):
    mysql.execute(
        "CREATE TABLE parent (id INT PRIMARY KEY)",
        "CREATE TABLE child (id INT PRIMARY KEY, p INT,"
        " FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE)",
        "INSERT INTO parent VALUES (1), (2)",
        "INSERT INTO child VALUES (1, 1), (2, 2)",
        "DELETE FROM parent WHERE id = 1",
        "UPDATE child SET id = 3",
        "TRUNCATE child",
        "ALTER TABLE child ADD n INT",
        "INSERT INTO child VALUES (4, 2, 7)",
        "DELETE FROM child",
    )
    assert changes_in(output_of(levada, source), "child") == [
        ("CREATE", {"id": 1, "p": 1}),
        ("CREATE", {"id": 2, "p": 2}),
        ("CASCADE_DELETE", {"p": 1}),
        ("UPDATE_BEFORE", {"id": 2, "p": 2}),
        ("UPDATE_AFTER", {"id": 3, "p": 2}),
        ("TRUNCATE", {}),
        ("CREATE", {"id": 4, "p": 2, "n": 7}),
        ("DELETE", {"id": 4, "p": 2, "n": 7}),
    ]


def test_a_partial_image_says_which_columns_are_absent(levada, mysql, database):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 1)")
    start = mysql.position()
    mysql.execute("SET binlog_row_image = MINIMAL, timestamp = 1700000000", "UPDATE t SET n = NULL")
    (stream,) = streams_in(output_of(levada, mysql.url(database, start=start)))
    assert stream.schema.metadata == {b"database": database.encode(), b"table": b"t", b"key": b'["id"]'}
    assert stream["__notes"].to_pylist() == ['{"n":"absent"}', '{"id":"absent"}']
    file, offset = start.split(":")
    for row in stream.to_pylist():
        assert (row["__file"], row["__time"]) == (file, datetime.fromtimestamp(1700000000, UTC))
        assert row["__offset"] > int(offset)


def test_nothing_lies_under_a_null(levada, mysql, source):
    values = ",".join(f"({id}, {'NULL' if id % 2 else -1})" for id in range(1000))
    mysql.execute("CREATE TABLE t (id INT, n BIGINT)", f"INSERT INTO t VALUES {values}")
    chunks = [chunk for stream in streams_in(output_of(levada, source)) for chunk in stream["n"].chunks]
    stored = b"".join(chunk.buffers()[1].to_pybytes()[: 8 * len(chunk)] for chunk in chunks)
    assert stored == struct.pack("<qq", -1, 0) * 500


def test_the_example_reads_one_table_after_another(levada, mysql, source):
    mysql.execute(
        "CREATE TABLE a (n INT)", "CREATE TABLE b (n INT)", "INSERT INTO a VALUES (1)", "TRUNCATE b"
    )
    printed = check_output([sys.executable, "-c", example("arrow", "python")], output_of(levada, source))
    assert printed == "a ['CREATE']\nb ['TRUNCATE']\n"
