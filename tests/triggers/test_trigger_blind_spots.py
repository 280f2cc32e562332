"""capture=trigger: changes that fire no trigger of their own, or not the usual one."""

import pytest

from harness.databases import Database, on
from harness.levada import Levada
from trigger_fixtures import AGAIN, FAMILY, Capture, changes, replay


def test_a_change_of_case_is_a_change_of_key(levada: Levada, db: Database) -> None:
    collation = " COLLATE NOCASE" if db.engine == "sqlite" else ""
    db.execute(
        f"CREATE TABLE t (id varchar(9){collation} NOT NULL PRIMARY KEY)", "INSERT INTO t VALUES ('abc')"
    )
    capture = Capture(levada, db)
    capture.once()
    db.execute("UPDATE t SET id = 'ABC'")
    assert changes(capture.once().records) == [("UPDATE", ("abc",), ("ABC",))]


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
