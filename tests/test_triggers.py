"""capture=trigger with levada's own logs: what it gives, and what it survives."""

import random
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pytest

from harness.databases import Database, MySqlDatabase, on
from harness.installs import REPOSITORY
from harness.levada import Levada, parse_record
from harness.mysql_server import MySqlServer
from harness.processes import wait_until
from trigger_fixtures import AGAIN, COSTLY, READING, Capture, changes, entries, logs, replay, writers

type NewDatabase = Callable[[str], Database]

SERVERS = on("mysql", "mariadb", "postgres")


@pytest.fixture
def capture(levada: Levada, db: Database) -> Capture:
    """Of a table t with two rows."""
    db.execute("CREATE TABLE t (id int NOT NULL PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 10), (2, 20)")
    return Capture(levada, db)


def test_every_version_comes_with_both_images(capture: Capture, db: Database) -> None:
    assert changes(capture.once().records) == [("READ", (), (1, 10)), ("READ", (), (2, 20))]
    db.execute(
        "INSERT INTO t VALUES (7, 70)",
        "UPDATE t SET v = NULL WHERE id = 7",
        "UPDATE t SET v = v",
        "UPDATE t SET id = 8 WHERE id = 7",
        "DELETE FROM t WHERE id = 1",
        "INSERT INTO t VALUES (1, 11)",
    )
    db.execute("BEGIN", "DELETE FROM t", "ROLLBACK")
    assert changes(capture.once().records) == [
        ("CREATE", (), (7, 70)),
        ("UPDATE", (7, 70), (7, None)),
        ("UPDATE", (7, None), (8, None)),
        ("DELETE", (1, 10), ()),
        ("CREATE", (), (1, 11)),
    ]
    assert entries(db) == 0
    assert capture.once().records == []


MYSQL_VALUES = {
    "bigint unsigned": "18446744073709551615",
    "float": "1.2345678",
    "decimal(40,20)": "-1.00000000000000000001",
    "bit(9)": "b'100000001'",
    "timestamp(6) NULL": "'2024-10-27 02:30:00.000001'",
    "timestamp NULL": "'0000-00-00 00:00:00'",
    "datetime": "'0000-00-00 00:00:00'",
    "time(3)": "'-838:00:00.5'",
    "enum('a''b','女')": "'女'",
    "set('x','y')": "'y,x'",
    "char(5) CHARACTER SET latin1": "'é '",
    "text": "'🙂\\ \"'",
    "varbinary(4)": "x'00ff'",
    "json": "'{\"a\": [1.50, null]}'",
    "point": "ST_GeomFromText('POINT(1 2)')",
}
VALUES = {
    "mysql": MYSQL_VALUES,
    "mariadb": MYSQL_VALUES,
    "postgres": {
        "float8": "0.1 + 0.2::float8",
        "numeric": "1.500",
        "timestamptz": "'2024-02-03 04:05:06.000007+08'",
        "date": "'2024-02-03'",
        "interval": "'-1 day +2 hours'",
        "text": "'🙂\\ \"(,)'",
        "varchar(3)": "''",
        "bytea": "'\\x00ff'",
        "json": '\'{"b": 1,  "a": null}\'',
        "int[]": "'{1,NULL}'",
        "boolean": "true",
    },
    "sqlite": {"real": "2", "text": "'007'", "blob": "x'00ff'", "integer": "-9007199254740993"},
}
ODD_SESSIONS = {
    "mysql": ["SET time_zone = '+08:00', sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'"],
    "mariadb": ["SET time_zone = '+08:00', sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'"],
    "postgres": [
        "SET DateStyle = 'SQL, DMY'",
        "SET extra_float_digits = -3",
        "SET IntervalStyle = sql_standard",
    ],
    "sqlite": [],
}


def test_a_logged_row_is_the_same_text_as_a_copied_one(levada: Levada, db: Database) -> None:
    """The table's and the columns' names need quotes, too."""
    table = db.name("学生 я'a\"`{b}")
    values = VALUES[db.engine]
    columns = ", ".join(f"{db.name(f'列 {i}' if i else '`{0}')} {kind}" for i, kind in enumerate(values))
    db.execute(*ODD_SESSIONS[db.engine], f"CREATE TABLE {table} (id int NOT NULL PRIMARY KEY, {columns})")
    capture = Capture(levada, db)
    capture.once()
    db.execute(
        f"INSERT INTO {table} VALUES (1, {', '.join(values.values())})",
        f"INSERT INTO {table} (id) VALUES (2)",
    )
    logged = capture.once().stdout
    assert logged.count('"CREATE"') == 2
    assert logged.replace('"CREATE"', '"READ"') == Capture(levada, db, name="other").once().stdout


@pytest.mark.slow
@pytest.mark.parametrize("flavour", ["8.4", "mariadb"])
def test_the_hour_that_a_host_repeats_is_logged_exactly(
    levada: Levada, private_server: Callable[..., MySqlServer], flavour: str
) -> None:
    with MySqlDatabase.create(private_server(flavour, zone="CET-1CEST,M3.5.0,M10.5.0/3")) as db:
        db.execute("CREATE TABLE t (id int PRIMARY KEY, at timestamp NULL)", "SET time_zone = '+00:00'")
        db.insert("t", [(1, "2024-10-27 00:30:00"), (2, "2024-10-27 01:30:00")])
        capture = Capture(levada, db)
        times = [each["after"]["at"] for each in capture.once().records]
        db.execute("SET time_zone = SYSTEM", "UPDATE t SET id = id + 2")
        assert [each["after"]["at"] for each in capture.once().records] == times


def test_generated_columns_are_logged(levada: Levada, db: Database) -> None:
    db.execute(
        "CREATE TABLE t (id int NOT NULL PRIMARY KEY, v int, "
        "twice bigint GENERATED ALWAYS AS (2 * v) VIRTUAL, next int GENERATED ALWAYS AS (v + 1) STORED)"
    )
    capture = Capture(levada, db)
    capture.once()
    db.execute("INSERT INTO t (id, v) VALUES (1, 10)", "UPDATE t SET v = 20", "DELETE FROM t")
    old, new = (1, 10, 20, 11), (1, 20, 40, 21)
    assert changes(capture.once().records) == [("CREATE", (), old), ("UPDATE", old, new), ("DELETE", new, ())]


def test_tables_keep_their_order_and_need_no_key(capture: Capture, db: Database) -> None:
    db.execute("CREATE TABLE a (v int)")
    capture.once()
    for statement in [
        "INSERT INTO t VALUES (3, 0)",
        "INSERT INTO a VALUES (5), (5)",
        "DELETE FROM t WHERE id = 3",
    ]:
        db.execute(statement)
        time.sleep(0.002)
    assert [(each["tableName"], each["op"]) for each in capture.once().records] == [
        ("t", "CREATE"),
        ("a", "CREATE"),
        ("a", "CREATE"),
        ("t", "DELETE"),
    ]


@SERVERS
def test_an_entry_that_commits_late_is_not_passed_over(capture: Capture, db: Database) -> None:
    capture.once()
    slow = db.another()
    db.execute("INSERT INTO t VALUES (3, 0)")
    slow.execute("BEGIN", "INSERT INTO t VALUES (4, 0)")
    db.execute("INSERT INTO t VALUES (5, 0)")
    assert [each["after"]["id"] for each in capture.once().records] == [3, 5]
    assert entries(db) == 0
    slow.execute("COMMIT")
    assert [each["after"]["id"] for each in capture.once().records] == [4]


@COSTLY
def test_a_statement_larger_than_a_batch_comes_whole(capture: Capture, db: Database) -> None:
    db.insert("t", ((i, 0) for i in range(3, 1500)))
    first = capture.once().records
    db.execute("UPDATE t SET v = v + 1")
    second = capture.once("--set", "memory=1MB").records
    assert Counter(each["op"] for each in second) == {"UPDATE": 1499}
    assert replay(first + second, "t") == db.rows("t")


KEEP_ENTRIES = {
    "mysql": ["CREATE TRIGGER keep BEFORE DELETE ON {} FOR EACH ROW SIGNAL SQLSTATE '45000'"],
    "mariadb": ["CREATE TRIGGER keep BEFORE DELETE ON {} FOR EACH ROW SIGNAL SQLSTATE '45000'"],
    "postgres": [
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END'",
        "CREATE TRIGGER keep BEFORE DELETE ON {} FOR EACH ROW EXECUTE FUNCTION refuse()",
    ],
    "sqlite": ["CREATE TRIGGER keep BEFORE DELETE ON {} BEGIN SELECT RAISE(ABORT, 'no'); END"],
}


def test_a_crash_between_the_commit_and_the_acknowledgement_repeats_nothing(
    capture: Capture, db: Database
) -> None:
    capture.once()
    (log,) = logs(db)
    db.execute(*(statement.format(log) for statement in KEEP_ENTRIES[db.engine]))
    live = capture.start()
    db.execute("INSERT INTO t VALUES (3, 0)")
    live.wait_for_log("stay in the log")
    assert changes(live.kill().records) == [("CREATE", (), (3, 0))]
    db.execute(
        "DROP TRIGGER keep" + (f" ON {log}" if db.engine == "postgres" else ""), "INSERT INTO t VALUES (4, 0)"
    )
    assert entries(db) == 2
    assert changes(capture.once().records) == [("CREATE", (), (4, 0))]
    assert entries(db) == 0


def test_nothing_is_acknowledged_before_the_commit(
    levada: Levada, capture: Capture, db: Database, new_db: NewDatabase
) -> None:
    target = new_db("sqlite")
    capture = Capture(levada, db, target)
    live = capture.start("--set", "commit_interval=1h")
    wait_until(lambda: "t" in target.tables() and target.rows("t") == db.rows("t"), "the first commit")
    db.execute("DELETE FROM t WHERE id = 1")
    claimed = f"SELECT count(*) FROM {logs(db)[0]} WHERE levada_id > 0 AND levada_batch > 0"
    wait_until(lambda: db.scalar(claimed), "the entry to be read")
    live.kill()
    assert len(target.rows("t")) == 2
    assert AGAIN not in capture.once().stderr
    assert target.rows("t") == [(2, 20)]


@COSTLY
def test_two_pipelines_under_writers_and_kills_end_equal(
    levada: Levada, capture: Capture, db: Database, new_db: NewDatabase, tmp_path: Path
) -> None:
    target = new_db(db.engine)
    to_table = Capture(levada, db, target, name="table")
    to_files = Capture(levada, db, name="files")
    to_files.arguments += ["--to", f"file:{tmp_path}/out/?format=json"]
    pipelines = [to_table, to_files]
    for pipeline in pipelines:
        pipeline.triggers("install").check()
    rng = random.Random(1)
    with writers(db, "t", "id", "v"):
        for pipeline in pipelines:
            pipeline.once()
        for _ in range(4):
            running = [
                pipeline.start("--set", "commit_interval=30ms", "--set", "source.interval=10ms", ready=None)
                for pipeline in pipelines
            ]
            for live in running:
                live.wait_for_log(READING)
            time.sleep(rng.uniform(0.1, 0.3))
            for live in running:
                assert AGAIN not in live.kill().stderr
    for pipeline in pipelines:
        pipeline.once()
    assert target.rows("t") == db.rows("t")
    assert entries(db) == 0

    # Each change must fit the row that the ones before it left, so none is lost, repeated or out of turn.
    files = sorted(path for path in (tmp_path / "out").rglob("*.json*") if not path.name.startswith("."))
    records = [parse_record(line) for path in files for line in path.read_text().splitlines()]
    rows: dict[int, int] = {}
    for _, before, after in changes(records):
        if before:
            assert rows.pop(before[0]) == before[1]
        if after:
            assert after[0] not in rows
            rows[after[0]] = after[1]
    assert sorted(rows.items()) == db.rows("t")
    assert len(records) > 10


def test_a_change_of_case_is_a_change_of_key(levada: Levada, db: Database) -> None:
    collation = " COLLATE NOCASE" if db.engine == "sqlite" else ""
    db.execute(
        f"CREATE TABLE t (id varchar(9){collation} NOT NULL PRIMARY KEY)", "INSERT INTO t VALUES ('abc')"
    )
    capture = Capture(levada, db)
    capture.once()
    db.execute("UPDATE t SET id = 'ABC'")
    assert changes(capture.once().records) == [("UPDATE", ("abc",), ("ABC",))]


FAMILY = [
    "CREATE TABLE top (id int NOT NULL PRIMARY KEY)",
    """CREATE TABLE middle (id int NOT NULL PRIMARY KEY, top int,
       FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE)""",
    """CREATE TABLE low (id int NOT NULL PRIMARY KEY, middle int, top int,
       FOREIGN KEY (middle) REFERENCES middle (id) ON DELETE CASCADE,
       FOREIGN KEY (top) REFERENCES top (id) ON DELETE SET NULL ON UPDATE CASCADE)""",
    "INSERT INTO top VALUES (1), (2), (3)",
    "INSERT INTO middle VALUES (10, 1), (20, 2), (30, 3)",
    "INSERT INTO low VALUES (100, 10, 3), (200, 20, 1), (300, 30, 2)",
]


def test_cascades_arrive_row_by_row_through_tables_that_are_not_captured(
    levada: Levada, db: Database
) -> None:
    db.execute(*FAMILY)
    capture = Capture(levada, db, tables="low")
    capture.once()
    db.execute("DELETE FROM top WHERE id = 1", "UPDATE top SET id = 4 WHERE id = 2")
    assert sorted(changes(capture.once().records), key=lambda change: change[1]) == [
        ("DELETE", (100, 10, 3), ()),
        ("UPDATE", (200, 20, 1), (200, 20, None)),
        ("UPDATE", (300, 30, 2), (300, 30, 4)),
    ]


@on("mysql", "mariadb")
def test_a_cascade_that_is_called_off_deletes_nothing(levada: Levada, db: Database) -> None:
    db.execute(
        *FAMILY,
        "CREATE TABLE pin (top int, FOREIGN KEY (top) REFERENCES top (id))",
        "INSERT INTO pin VALUES (1)",
    )
    capture = Capture(levada, db, tables="middle,low")
    first = capture.once().records
    db.execute(
        "DELETE IGNORE FROM top WHERE id = 1",
        "DELETE top FROM top JOIN middle ON middle.top = top.id WHERE middle.id = 20",
        "SET foreign_key_checks = 0",
        "DELETE FROM top WHERE id = 3",
    )
    second = capture.once()
    assert AGAIN not in second.stderr
    for table in ["middle", "low"]:
        assert replay(first + second.records, table) == db.rows(table)


@pytest.mark.parametrize(
    "statements",
    [
        [
            "CREATE TABLE t (id int NOT NULL PRIMARY KEY, up int,"
            " FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE)",
            "INSERT INTO t VALUES (1, NULL), (2, 1), (3, 2), (4, 3), (5, NULL)",
            "DELETE FROM t WHERE id = 2",
        ],
        [
            "CREATE TABLE top (id int NOT NULL PRIMARY KEY)",
            "CREATE TABLE t (id int NOT NULL PRIMARY KEY,"
            " FOREIGN KEY (id) REFERENCES top (id) ON UPDATE CASCADE)",
            "INSERT INTO top VALUES (1), (2)",
            "INSERT INTO t VALUES (1), (2)",
            "UPDATE top SET id = 3 WHERE id = 1",
        ],
    ],
    ids=["tree", "key"],
)
def test_a_cascade_that_cannot_be_traced_is_mended(
    levada: Levada, db: Database, statements: list[str]
) -> None:
    db.execute(*statements[:-1])
    capture = Capture(levada, db, tables="t")
    first = capture.once().records
    db.execute(statements[-1])
    assert replay(first + capture.once().records, "t") == db.rows("t")


@on("sqlite")
def test_a_row_that_or_replace_deletes_is_seen(levada: Levada, db: Database) -> None:
    db.execute(
        "CREATE TABLE t (id int NOT NULL PRIMARY KEY, mail text UNIQUE COLLATE NOCASE) WITHOUT ROWID",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')",
    )
    capture = Capture(levada, db)
    first = capture.once().records
    db.execute(
        "INSERT OR REPLACE INTO t VALUES (5, 'A')",
        "UPDATE OR REPLACE t SET mail = 'b' WHERE id = 3",
        "INSERT OR IGNORE INTO t VALUES (6, 'd')",
    )
    assert replay(first + capture.once().records, "t") == db.rows("t") == [(3, "b"), (4, "d"), (5, "A")]


@on("sqlite")
def test_so_is_one_that_an_index_of_expressions_and_some_rows_deletes(levada: Levada, db: Database) -> None:
    db.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, mail text, site text, gone int)",
        """CREATE UNIQUE INDEX "one(" ON t (replace(lower(mail), ',', ')') DESC, site) -- live
           WHERE (gone IS NULL)""",
        "INSERT INTO t VALUES (1, 'a', '', NULL), (2, 'a', '', 1), (3, 'b', '', NULL), (4, 'b', '', 1)",
    )
    capture = Capture(levada, db)
    records = capture.once().records
    db.execute(
        "INSERT OR REPLACE INTO t VALUES (5, 'A', '', NULL)",
        "UPDATE OR REPLACE t SET gone = NULL WHERE id = 4",
    )
    second = capture.once()
    assert "warning" not in second.stderr
    assert replay(records + second.records, "t") == db.rows("t")
    assert db.rows("t", "id") == [(2,), (4,), (5,)]
    db.execute("ALTER TABLE t RENAME site TO place", "INSERT INTO t (id) VALUES (6)", 'DROP INDEX "one("')
    db.execute("ALTER TABLE t DROP mail", "ALTER TABLE t DROP gone", "INSERT INTO t (id) VALUES (7)")
    assert replay(capture.once().records, "t") == db.rows("t")


@on("postgres", "sqlite")
def test_a_trigger_that_changes_the_row_again_has_the_last_word(capture: Capture, db: Database) -> None:
    first = capture.once().records
    again = "UPDATE t SET v = 100 WHERE id = NEW.id AND v > 100;"
    if db.engine == "sqlite":
        db.execute(f"CREATE TRIGGER a_cap AFTER UPDATE ON t BEGIN {again} END")
    else:
        db.execute(
            f"CREATE FUNCTION cap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {again} RETURN NULL; END'",
            "CREATE TRIGGER a_cap AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION cap()",
        )
    db.execute("UPDATE t SET v = 500")
    assert replay(first + capture.once().records, "t") == [(1, 100), (2, 100)]


@on("postgres")
def test_deferred_keys_may_be_swapped(capture: Capture, db: Database) -> None:
    db.execute("ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id) DEFERRABLE")
    first = capture.once().records
    db.execute("UPDATE t SET id = 3 - id")
    assert replay(first + capture.once().records, "t") == [(1, 20), (2, 10)]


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


@COSTLY
def test_a_second_process_ends_the_first(levada: Levada, capture: Capture, db: Database) -> None:
    arguments = ["run", "--from", db.url(capture="trigger")]
    first = levada.start(*arguments, ready=READING)
    second = levada.start(*arguments, ready=READING)
    db.execute("INSERT INTO t VALUES (3, 0)")
    ended = first.wait()
    assert ended.status == 1
    assert "another process has taken over" in ended.stderr
    assert replay(second.wait_for(3), "t") == db.rows("t")


@SERVERS
@pytest.mark.slow
def test_installing_waits_for_a_long_transaction_and_lets_others_by(capture: Capture, db: Database) -> None:
    slow = db.another()
    slow.execute("BEGIN", "INSERT INTO t VALUES (3, 0)")
    live = capture.start(ready="waiting")
    db.execute("INSERT INTO t VALUES (4, 0)")
    assert live.records == []
    slow.execute("COMMIT")
    assert replay(live.wait_for(4), "t") == db.rows("t")


def test_the_commands_install_check_and_remove(capture: Capture, db: Database) -> None:
    missing = capture.triggers("check")
    assert (missing.status, "missing" in missing.stderr, logs(db)) == (1, True, [])
    assert ".t: installed" in capture.triggers("install").check().stdout
    db.execute("UPDATE t SET v = 0")
    assert "already installed" in capture.triggers("install").check().stdout
    assert "2 entries waiting" in capture.triggers("check").check().stdout
    capture.triggers("remove").check()
    assert db.tables() == ["t"]
    catalog = {
        "sqlite": "sqlite_master WHERE type = 'trigger'",
        "postgres": "pg_proc WHERE proname LIKE 'levada%'",
    }.get(db.engine, "information_schema.triggers WHERE trigger_schema = database()")
    assert db.scalar(f"SELECT count(*) FROM {catalog}") == 0


def test_an_administrator_may_install_what_is_printed(levada: Levada, capture: Capture, db: Database) -> None:
    account: dict[str, object] = {}
    if isinstance(db, MySqlDatabase):
        account = {"user": f"u{db.home}"}
        user = f"'u{db.home}'@'127.0.0.1'"
        db.execute(f"CREATE USER {user}", f"GRANT SELECT, TRIGGER ON {db.home}.t TO {user}")
        refused = levada.run("run", *Capture(levada, db, **account).arguments)
        assert (refused.status, "GRANT PROCESS" in refused.stderr) == (78, True)
        db.execute(f"GRANT PROCESS ON *.* TO {user}")
    elif db.engine == "postgres":
        account = {"user": f"u{db.database}"}
        db.execute(f"CREATE ROLE {account['user']} LOGIN", f"GRANT SELECT ON t TO {account['user']}")
    if account:
        refused = levada.run("run", *Capture(levada, db, **account).arguments)
        assert (refused.status, "levada triggers print" in refused.stderr) == (78, True), refused.stderr

    capture = Capture(levada, db, triggers="external", **account)
    assert levada.run("run", *capture.arguments).status == 78
    script = capture.triggers("print").check().stdout
    assert logs(db) == []
    if isinstance(db, MySqlDatabase):
        db.server.run_script(script)
    elif db.engine == "postgres":
        db.execute(script)
    else:
        with closing(sqlite3.connect(db.path)) as file:
            file.executescript(script)
    assert len(capture.once().records) == 2
    db.execute("DELETE FROM t WHERE id = 1")
    assert changes(capture.once().records) == [("DELETE", (1, 10), ())]
    assert entries(db) == 0


@on("mysql")
def test_a_table_that_cannot_roll_back_is_refused(levada: Levada, db: Database) -> None:
    db.execute("CREATE TABLE t (id int PRIMARY KEY) ENGINE = MyISAM")
    refused = levada.run("run", *Capture(levada, db).arguments)
    assert (refused.status, "not an InnoDB table" in refused.stderr) == (78, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("query=SELECT 1&table=t", "a query can have no triggers"),
        ("log_flag=done", "to adopt a log"),
        ("log_table=l&log_flag=f&log_pending=0&log_done=0", "two values"),
        ("triggers=none", "there must be a log to adopt"),
        (f"log_table={'x' * 41}", "40 bytes"),
    ],
)
def test_options_that_make_no_sense_are_refused(levada: Levada, options: str, message: str) -> None:
    refused = levada.run("run", "--from", f"sqlite:none.db?capture=trigger&{options}")
    assert refused.status == 78
    assert message in refused.stderr
