"""capture=trigger: the changes and values that it gives."""

import time
from collections.abc import Callable

import pytest

from harness.databases import Database, MySqlDatabase
from harness.levada import Levada
from harness.mysql_server import MySqlServer
from trigger_fixtures import Capture, changes, entries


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
