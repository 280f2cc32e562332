"""capture=poll into a table, while the source is written and levada is killed."""

import random
import threading
import time
from contextlib import suppress

import pytest

from harness import lake
from harness.databases import ERRORS, on
from harness.processes import wait_until

READY = "polling by"


def wait_until_equal(source, target, live, columns="id, v", condition="TRUE"):
    def is_equal():
        assert live.process.running, live.stderr
        with suppress(*ERRORS):
            wanted = source.query(f"SELECT {columns} FROM t WHERE {condition} ORDER BY id")
            return target.rows("t", columns) == wanted

    wait_until(is_equal, "the target to equal the source")


def churn(db, seed, updates, is_done):
    """Writes in transactions, some of which stay open for long and some of which are undone."""
    rng = random.Random(seed)
    while not is_done.is_set():
        try:
            db.execute("BEGIN IMMEDIATE" if db.engine == "sqlite" else "BEGIN")
            db.execute(f"INSERT INTO t (v, at) VALUES ({rng.randrange(100)}, {db.now})")
            if updates:
                # Each writer has rows of its own, so that none waits with a time already drawn.
                key = rng.randrange(50) * 3 + seed + 1
                db.execute(f"UPDATE t SET v = {rng.randrange(-20, 100)}, at = {db.now} WHERE id = {key}")
            is_done.wait(1.5 if seed == 0 and rng.random() < 0.2 else 0.002)
            db.execute("ROLLBACK" if rng.random() < 0.1 else "COMMIT")
        except ERRORS:
            db.execute("ROLLBACK")
        is_done.wait(0.01)


@pytest.mark.parametrize("cursor", ["at", pytest.param("id", marks=pytest.mark.slow)])
def test_the_target_ends_equal_despite_long_transactions_and_kills(levada, db, new_db, cursor):
    db.execute(f"CREATE TABLE t (id {db.serial}, v int, at {db.timestamp})", "CREATE INDEX by_time ON t (at)")
    db.execute("INSERT INTO t (v, at) VALUES " + ", ".join([f"(0, {db.now})"] * 150))
    target = new_db("sqlite" if db.engine == "postgres" else "postgres")
    source = db.url(capture="poll", cursor=cursor, deleted="v < 0", interval="20ms", overlap="200ms")
    command = ("run", "--from", source, "--to", target.url(), "--set", "commit_interval=20ms")

    is_done = threading.Event()
    writers = [
        threading.Thread(target=churn, args=(db.another(), n, cursor == "at", is_done)) for n in range(3)
    ]
    for writer in writers:
        writer.start()
    try:
        for lifetime in (0, 0.3, 0.9, 0.6):
            with levada.start(*command, ready=READY) as live:
                time.sleep(lifetime)
                assert live.process.running, live.stderr
        live = levada.start(*command, ready=READY)
    finally:
        is_done.set()
        for writer in writers:
            writer.join()
    assert db.scalar("SELECT count(*) FROM t") > 150
    wait_until_equal(db, target, live, condition="v >= 0")
    live.terminate().check()

    verify = ("verify", "--from", source, "--to", target.url())
    levada.run(*verify).check()
    db.execute(f"DELETE FROM t WHERE id = {db.scalar('SELECT max(id) FROM t WHERE v >= 0')}")
    assert levada.run(*verify).status == 1


@on("mysql", "postgres", "sqlite")
def test_the_target_follows_new_tables_and_columns(levada, db, new_db):
    db.execute(f"CREATE TABLE empty_one (id {db.serial}, at {db.timestamp})")
    target = new_db("sqlite")
    source = db.url(capture="poll", cursor="at", interval="20ms", overlap="0s")
    live = levada.start(
        "run", "--from", source, "--to", target.url(), "--set", "commit_interval=20ms", ready=READY
    )
    db.execute(f"CREATE TABLE t (id {db.serial}, v int, at {db.timestamp})")
    db.insert("t", [(1, 1, "2024-01-01 00:00:01"), (2, 2, "2024-01-01 00:00:02")])
    wait_until_equal(db, target, live)
    assert "empty_one" in target.tables()
    db.execute("ALTER TABLE t ADD w int DEFAULT 7")
    wait_until_equal(db, target, live, "id, v, w")
    db.execute("ALTER TABLE t RENAME COLUMN v TO u")
    wait_until_equal(db, target, live, "id, u, w")


@on("sqlite")
@pytest.mark.parametrize("change", ["columns", "cursor"])
def test_a_table_that_is_copied_again_loses_its_soft_deleted_rows(levada, db, new_db, change):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v int, at int, too int)")
    db.insert("t", [(1, 0, 1, 1), (2, 0, 2, 2)])
    target = new_db("sqlite")

    def poll(cursor):
        source = db.url(capture="poll", cursor=cursor, deleted="v < 0", overlap="0s")
        levada.once(source, "--to", target.url(), "--name", "t")

    poll("at")
    db.execute(
        "UPDATE t SET v = -1, at = 3, too = 3 WHERE id = 1", "UPDATE t SET at = 4, too = 4 WHERE id = 2"
    )
    if change == "columns":
        db.execute("ALTER TABLE t ADD w int DEFAULT 7")
    poll("at" if change == "columns" else "too")
    assert target.rows("t", "id") == [(2,)]


@on("sqlite")
def test_rows_with_no_key_go_to_a_table_only_as_records(levada, db, new_db):
    db.execute("CREATE TABLE t (id int, at datetime)", "INSERT INTO t VALUES (1, '2024-01-01')")
    target = new_db("sqlite")
    for cursor in ("at", "id"):
        outcome = levada.run(
            "run", "--from", db.url(capture="poll", cursor=cursor), "--to", target.url(), "--once"
        )
        assert (outcome.status, "no key" in outcome.stderr) == (78, True)
    for _ in range(2):
        levada.once(db.url(capture="poll", cursor="id", records=True), "--to", target.url())
    assert target.rows("t") == db.rows("t")


@on("sqlite")
def test_of_the_rows_of_a_query_that_share_a_key_the_newest_wins(levada, db, new_db):
    db.execute("CREATE TABLE events (id int, at int)")
    db.insert("events", [(at % 2, at) for at in range(9000, 0, -1)] + [(2, 9001)])
    target = new_db("sqlite")
    source = db.url(
        capture="poll", cursor="at", query="SELECT * FROM events", table="t", key="id", overlap="0s"
    )
    levada.once(source, "--to", target.url())
    assert target.rows("t") == [(0, 9000), (1, 8999), (2, 9001)]


@on("postgres")
def test_polling_outlasts_its_connections(levada, db):
    db.execute(f"CREATE TABLE t (id {db.serial})", "INSERT INTO t VALUES (1)")
    live = levada.start("run", "--from", db.url(capture="poll", cursor="id", interval="20ms"), ready=READY)
    live.wait_for(1)
    db.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE application_name = 'levada' AND datname = current_database()",
        "INSERT INTO t VALUES (2)",
    )
    live.wait_for(2)
    assert [record["after"]["id"] for record in live.terminate().check().records] == [1, 2]


@on("postgres")
def test_a_lake_and_every_format_of_changes_take_what_is_polled(levada, db, tmp_path):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v text, at timestamptz)")
    source = db.url(capture="poll", cursor="at", deleted="v = 'gone'", overlap="0s")
    formats = ("debezium-json", "canal-json", "maxwell-json")

    def poll():
        levada.once(source, "--to", lake.url(tmp_path / "lake"))
        sinks = [("--set", f"sink.format={name}", "--state", tmp_path / name) for name in formats]
        debezium, canal, maxwell = (levada.once(source, *sink).records for sink in sinks)
        return [len(debezium), sum(len(message["data"]) for message in canal), len(maxwell)]

    db.execute("INSERT INTO t VALUES (1, 'old', now())", "INSERT INTO t VALUES (2, 'old', now())")
    assert poll() == [2, 2, 2]
    db.execute("UPDATE t SET v = CASE id WHEN 1 THEN 'gone' ELSE 'new' END, at = now()")
    assert poll() == [2, 2, 2]
    assert [(row["id"], row["v"]) for row in lake.read(tmp_path / "lake")] == [(2, "new")]


@pytest.mark.slow
@on("postgres")
def test_a_large_first_copy_that_is_stopped_and_a_large_backlog_give_each_row_once(levada, db, tmp_path):
    rows = 250_000
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, at timestamptz)",
        "CREATE INDEX ON t (at)",
        f"INSERT INTO t SELECT n, to_timestamp(n / 7 + 0.5) FROM generate_series(1, {rows}) n",
    )
    source = db.url(capture="poll", cursor="at", overlap="0s")
    state = ("--state", tmp_path / "state", "--set", "memory=16MB")
    first = levada.stopped_midway("run", "--from", source, *state)
    lines = first + levada.once(source, *state).lines
    assert len(first) < len(lines) == len(set(lines)) == rows
    db.execute("UPDATE t SET at = at + interval '1 year'")
    lines = levada.once(source, *state).lines
    assert len(lines) == len(set(lines)) == rows
