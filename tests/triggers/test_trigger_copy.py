"""capture=trigger: changes that are made while a table is copied, or while its copy is interrupted."""

import signal
import subprocess

import pytest

from harness.databases import Database, on
from harness.levada import Levada, Record, parse_record
from trigger_fixtures import COSTLY, Capture, replay, writers

ROWS = 2000


def spawn(levada: Levada, capture: Capture):
    """Its copy stands still while nobody reads its output."""
    small = ["--set", "memory=1MB", "--set", "commit_rows=1"]
    return levada.spawn("run", *capture.arguments, *small, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def start_copy(levada: Levada, db: Database):
    """Returns the capture, its process and its first lines."""
    db.execute("CREATE TABLE t (id int NOT NULL PRIMARY KEY, n int, padding text)")
    db.insert("t", ((i, 0, "x" * 1000) for i in range(10, ROWS)))
    capture = Capture(levada, db)
    process = spawn(levada, capture)
    return capture, process, [process.stdout.readline() for _ in range(300)]


def end(process, how: signal.Signals, lines: list[bytes]) -> list[Record]:
    process.signal(how)
    lines = [*lines, *(line for line in process.stdout if line.endswith(b"\n"))]
    process.wait()
    return [*map(parse_record, lines)]


@pytest.mark.parametrize("is_killed", [False, True])
@COSTLY
def test_a_key_that_moves_into_what_is_copied_is_not_lost(
    levada: Levada, db: Database, is_killed: bool
) -> None:
    capture, process, lines = start_copy(levada, db)
    db.execute("UPDATE t SET id = 1 WHERE id = 1999", "UPDATE t SET id = 5000 WHERE id = 10")
    if not is_killed:
        lines += [process.stdout.readline() for _ in range(1990 + 2 - len(lines))]
    first = end(process, signal.SIGKILL if is_killed else signal.SIGTERM, lines)
    rest = capture.once()
    assert ("going on with the copy" in rest.stderr) == is_killed
    assert len(rest.records) < (1800 if is_killed else 1)
    assert replay([*first, *rest.records], "t") == db.rows("t")


@COSTLY
def test_a_change_comes_in_the_rest_of_the_copy_or_after_it_and_never_in_both(
    levada: Levada, db: Database
) -> None:
    capture, process, lines = start_copy(levada, db)
    first = end(process, signal.SIGKILL, lines)
    db.execute(
        "UPDATE t SET n = 1 WHERE id = 11",
        *["UPDATE t SET n = n + 1 WHERE id BETWEEN 1400 AND 1900"] * 11,  # More than a page of entries.
        "INSERT INTO t VALUES (5000, 0, '')",
        "UPDATE t SET id = 6000 WHERE id = 10",
        "UPDATE t SET id = 1 WHERE id = 1998",
        "INSERT INTO t VALUES (1998, 0, '')",
        "UPDATE t SET id = 7000 WHERE id = 5000",
        "DELETE FROM t WHERE id = 1999",
    )
    rest = capture.once().records
    assert [
        (it["op"], it["before"].get("id"), it["after"].get("id")) for it in rest if it["op"] != "READ"
    ] == [
        ("UPDATE", 11, 11),
        ("CREATE", None, 5000),
        ("DELETE", 10, None),
        ("CREATE", None, 1),
        ("DELETE", 5000, None),
        ("DELETE", 1999, None),
    ]
    assert replay([*first, *rest], "t") == db.rows("t")


@COSTLY
def test_a_copy_that_is_killed_again_and_again_under_writers_ends_equal(levada: Levada, db: Database) -> None:
    db.execute("CREATE TABLE t (id int NOT NULL PRIMARY KEY, n int, padding text)")
    db.insert("t", ((i, 0, "x" * 60_000) for i in [*range(1, 60), *range(100, 200)]))
    capture = Capture(levada, db)
    capture.triggers("install").check()
    records = []
    with writers(db, "t", "id", "n"):
        for _ in range(8):
            process = spawn(levada, capture)
            records += end(process, signal.SIGKILL, [process.stdout.readline() for _ in range(8)])
    rest = capture.once()
    assert "going on with the copy" in rest.stderr
    assert replay([*records, *rest.records], "t") == db.rows("t")


@on("postgres")
def test_rows_that_follow_a_truncate_outlast_an_interrupted_copy(levada: Levada, db: Database) -> None:
    capture, process, lines = start_copy(levada, db)
    first = end(process, signal.SIGKILL, lines)
    db.execute("TRUNCATE t", "INSERT INTO t VALUES (1, 0, ''), (5000, 0, '')")
    assert replay([*first, *capture.once().records], "t") == [(1, 0, ""), (5000, 0, "")]


@on("sqlite")
def test_a_copy_does_not_lock_a_file_that_has_no_wal(levada: Levada, db: Database) -> None:
    db.execute("PRAGMA journal_mode = DELETE", "CREATE TABLE t (id integer PRIMARY KEY, v text)")
    db.insert("t", ((i, "x" * 1000) for i in range(2000)))
    arguments = [*Capture(levada, db).arguments, "--once", "--set", "memory=1MB"]
    process = levada.spawn("run", *arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    first = process.stdout.readline()
    db.execute("DELETE FROM t WHERE id IN (0, 1999)")
    assert replay(map(parse_record, [first, *process.stdout]), "t") == db.rows("t")
