"""capture=trigger: tables that are altered, replaced or restored, on every flavour."""

import sqlite3
from contextlib import closing

import pytest

from harness.databases import Database, MySqlDatabase, on
from harness.installs import REPOSITORY
from harness.levada import Levada
from harness.mysql_server import MySqlServer
from harness.processes import wait_until
from trigger_fixtures import AGAIN, COSTLY, FAMILY, SERVERS, Capture, NewDatabase, changes, logs, replay


def upheavals(db: Database) -> list[list[str]]:
    """Each is followed by an insert that names only the key."""
    is_mysql = isinstance(db, MySqlDatabase)
    (log,) = logs(db)
    new = ["CREATE TABLE fresh (id int NOT NULL PRIMARY KEY, z int)", "INSERT INTO fresh VALUES (50, 5)"]
    swap = [
        "ALTER TABLE t RENAME TO old",
        "ALTER TABLE fresh RENAME TO t",
        "INSERT INTO old (id) VALUES (99)",
    ]
    unseen = f"ALTER TABLE t DISABLE TRIGGER {log}_r" if db.engine == "postgres" else f"DROP TRIGGER {log}_d"
    return [
        ["DELETE FROM t" if db.engine == "sqlite" else "TRUNCATE t"],
        ["ALTER TABLE t ADD COLUMN w int DEFAULT 7"],
        ["ALTER TABLE t DROP COLUMN v", "UPDATE t SET w = 8"],
        ["ALTER TABLE t RENAME COLUMN w TO x", "UPDATE t SET x = 9"],
        *([["ALTER TABLE t MODIFY x varchar(30)", "UPDATE t SET x = 'no number'"]] if is_mysql else []),
        [unseen, "DELETE FROM t WHERE id = 101"],
        ["UPDATE t SET x = NULL", f"DELETE FROM {log}"],
        *([[f"DROP TABLE {log}", "DELETE FROM t WHERE id = 102"]] if db.engine != "sqlite" else []),
        new + swap,
    ]


@COSTLY
def test_writes_go_on_and_nothing_is_missed_whatever_happens_while_levada_is_stopped(
    levada: Levada, capture: Capture, db: Database
) -> None:
    capture = Capture(levada, db, tables="t")
    records = capture.once().records
    for number, statements in enumerate(upheavals(db), 100):
        db.execute(*statements, f"INSERT INTO t (id) VALUES ({number})")
        records += capture.once().records
        assert replay(records, "t") == db.rows("t"), statements
    db.execute("DELETE FROM old")
    assert capture.once().records == []


@pytest.mark.slow
def test_the_same_while_it_runs(levada: Levada, capture: Capture, db: Database) -> None:
    live = Capture(levada, db, tables="t").start("--set", "source.interval=10ms")
    for number, statements in enumerate(upheavals(db), 100):
        db.execute(*statements, f"INSERT INTO t (id) VALUES ({number})")
        rows = db.rows("t")
        live.wait_for(lambda records, rows=rows: replay(records, "t") == rows)
        wait_until(lambda: Capture(levada, db, tables="t").triggers("check").status == 0, "the triggers")
    live.terminate().check()


@COSTLY
def test_a_target_follows_new_columns_and_tables(
    levada: Levada, capture: Capture, db: Database, new_db: NewDatabase
) -> None:
    target = new_db("sqlite")
    db.execute("CREATE TABLE doomed (id int NOT NULL PRIMARY KEY)")
    capture = Capture(levada, db, target)
    capture.once()
    db.execute(
        "ALTER TABLE t ADD COLUMN w int DEFAULT 7",
        "DELETE FROM t WHERE id = 1",
        "CREATE TABLE later (id int NOT NULL PRIMARY KEY)",
        "DROP TABLE doomed",
    )
    capture.once()
    assert target.rows("t") == [(2, 20, 7)]
    assert target.rows("later") == []
    assert len(logs(db)) == 2


@on("mysql", "postgres")
def test_a_column_that_is_dropped_and_added_again_is_noticed(capture: Capture, db: Database) -> None:
    first = capture.once().records
    db.execute("ALTER TABLE t DROP v", "ALTER TABLE t ADD v int")
    assert replay(first + capture.once().records, "t") == [(1, None), (2, None)]


@pytest.mark.slow
def test_every_flavour_logs_every_type_as_its_binlog_has_it(
    levada: Levada, any_server: MySqlServer, database: str
) -> None:
    script = (REPOSITORY / "tests/data/types.sql").read_text()
    any_server.run_script("SET sql_mode = '';" + script[script.index("CREATE TABLE types") :], database)
    with MySqlDatabase(any_server, database) as db:
        rows = [each["after"] for each in levada.once(db.url(tables="types")).records]
        capture = Capture(levada, db, tables="types")
        capture.once()
        db.execute("DELETE FROM types")
        assert [each["before"] for each in capture.once().records] == rows
        db.execute("TRUNCATE types")
        assert AGAIN in capture.once().stderr


@pytest.mark.slow
def test_every_flavour_follows_cascades_and_outlasts_an_alter(
    levada: Levada, any_server: MySqlServer, database: str
) -> None:
    with MySqlDatabase(any_server, database) as db:
        db.execute(*FAMILY, "ALTER TABLE low ADD kind enum('a', 'b') DEFAULT 'b'")
        capture = Capture(levada, db, tables="low")
        records = capture.once().records
        for statements in [
            ["DELETE FROM top WHERE id = 1", "UPDATE low SET id = 1 WHERE id = 300"],
            ["ALTER TABLE low DROP kind", "INSERT INTO low (id) VALUES (2)"],
        ]:
            db.execute(*statements)
            records += capture.once().records
            assert replay(records, "low") == db.rows("low")


@SERVERS
def test_partitions_may_come_and_go(levada: Levada, db: Database) -> None:
    table = "CREATE TABLE t (id int NOT NULL PRIMARY KEY) PARTITION BY RANGE (id)"
    if db.engine == "postgres":
        db.execute(table, "CREATE TABLE p1 PARTITION OF t FOR VALUES FROM (0) TO (10)")
        add, drop = "CREATE TABLE p2 PARTITION OF t FOR VALUES FROM (10) TO (20)", "DROP TABLE p1"
    else:
        db.execute(f"{table} (PARTITION p1 VALUES LESS THAN (10))")
        add, drop = (
            "ALTER TABLE t ADD PARTITION (PARTITION p2 VALUES LESS THAN (20))",
            "ALTER TABLE t DROP PARTITION p1",
        )
    db.execute("INSERT INTO t VALUES (1)")
    capture = Capture(levada, db, tables="t")
    capture.once()
    db.execute(add)
    assert capture.once().records == []
    db.execute("INSERT INTO t VALUES (11)")
    assert changes(capture.once().records) == [("CREATE", (), (11,))]
    db.execute(drop)
    assert changes(capture.once().records) == [("TRUNCATE", (), ()), ("READ", (), (11,))]


@on("sqlite")
def test_a_sink_or_a_source_that_was_restored_is_copied_again(
    levada: Levada, capture: Capture, db: Database, new_db: NewDatabase
) -> None:
    target = new_db("sqlite")
    capture = Capture(levada, db, target)
    capture.once()
    for number, restored in enumerate([target, db], 3):
        with closing(sqlite3.connect(restored.path)) as file, closing(sqlite3.connect(":memory:")) as backup:
            file.backup(backup)
            db.execute(f"INSERT INTO t VALUES ({number}, 0)")
            capture.once()
            backup.backup(file)
        assert AGAIN in capture.once().stderr
        assert target.rows("t") == db.rows("t")
