"""The SQL sink keeps tables equal to a MySQL source's, through changes of rows and of shape."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from harness.databases import Database, MySqlDatabase, on
from harness.levada import Levada
from harness.mysql_server import MySqlServer
from sql_targets import assert_mirrors, attempt, columns_of, sync, user_tables, write_pipeline

NewDb = Callable[[str], Database]


@pytest.fixture
def source(new_db: NewDb) -> Database:
    return new_db("mysql")


def test_rows_follow_their_source(levada: Levada, source: Database, db: Database) -> None:
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, name varchar(20), amount decimal(30, 4))",
        "CREATE TABLE pairs (a int, b varchar(9) COLLATE utf8mb4_0900_bin, v int, PRIMARY KEY (b, a))",
        "CREATE TABLE links (a int, b int, PRIMARY KEY (a, b))",
        "CREATE TABLE unused (id int PRIMARY KEY)",
        'CREATE TABLE "it\'s ""odd""" ("学号" int PRIMARY KEY, "a`b; --" text)',
    )
    source.insert("t", [(n, f"n{n}", f"{n}.1") for n in range(3000)])
    source.insert("pairs", [(a, b, 0) for a in range(200) for b in ("a", "A", "a ", "á")])
    source.insert("links", [(1, 1), (1, 2)])
    source.insert('it\'s "odd"', [(1, "'); DROP TABLE t; -- \\ ? \t\n")])
    sync(levada, source, db)
    assert_mirrors(source, db)

    source.execute(
        "UPDATE t SET amount = amount + 12345678901234567890123456 WHERE id % 3 = 0",
        "DELETE FROM t WHERE id % 7 = 0",
        "INSERT INTO t VALUES (7, 'back', 1), (5000, 'brief', 2)",
        "DELETE FROM t WHERE id = 5000",
        "UPDATE t SET id = id + 1 WHERE id > 2900 ORDER BY id DESC",
        "UPDATE pairs SET v = 1 WHERE b = 'A'",
        "DELETE FROM pairs WHERE b = 'a' AND a > 3",
        "UPDATE pairs SET b = 'a' WHERE b = 'a ' AND a > 100",
        "UPDATE links SET b = b + 5",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)
    assert user_tables(db) == source.tables()


def test_equal_rows_of_a_table_with_no_key_are_counted(
    levada: Levada, source: Database, db: Database
) -> None:
    source.execute("CREATE TABLE t (n int, word varchar(9), f float, d double, j json, b blob)")
    rows = [
        (1, "a", 0.1, 1e-300, '{"a": [1]}', b"\0"),
        (1, "A", 0.1, 1e-300, '{"a": [1]}', b"\0"),
        (None,) * 6,
    ]
    source.insert("t", rows * 3 + [(n, "x", n / 3, n / 7, "1", b"") for n in range(2, 600)])
    sync(levada, source, db)
    source.execute(
        "DELETE FROM t WHERE word = 'A' COLLATE utf8mb4_bin LIMIT 2",
        "UPDATE t SET n = 0 WHERE n IS NULL LIMIT 1",
        "DELETE FROM t WHERE n % 2 = 0 AND n > 0",
        "INSERT INTO t (n) VALUES (-1), (-1)",
        "DELETE FROM t WHERE n = -1 LIMIT 1",
    )
    assert "warning" not in sync(levada, source, db).stderr
    assert db.rows("t", "n, word") == source.rows("t", "n, word")


def test_partial_images_change_only_their_columns(levada: Levada, source: Database, db: Database) -> None:
    source.execute("CREATE TABLE t (id int PRIMARY KEY, a int, b text, c decimal(5, 2))")
    source.insert("t", [(n, n, f"b{n}", "1.50") for n in range(200)])
    sync(levada, source, db)
    source.execute(
        "SET binlog_row_image = MINIMAL",
        "UPDATE t SET a = a * 2",
        "UPDATE t SET b = NULL WHERE id < 50",
        "UPDATE t SET id = 1000, c = 2 WHERE id = 60",
        "UPDATE t SET a = -1 WHERE id = 1000",
        "DELETE FROM t WHERE id > 190 AND id < 999",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)

    source.execute("INSERT INTO t (id) VALUES (-1)")
    assert "binlog_row_image = FULL" in attempt(levada, source, db).stderr


@on("mysql")
def test_an_update_of_a_few_columns_leaves_the_whole_row_right(
    levada: Levada, source: Database, db: Database
) -> None:
    source.execute("CREATE TABLE t (id int PRIMARY KEY, a int, b text, c int, d int, e int, f int)")
    source.insert("t", [(n, n, "b", 0, 0, 0, 0) for n in range(300)])
    sync(levada, source, db)
    db.execute("DELETE FROM t WHERE id = 250", "UPDATE t SET c = 1 WHERE id % 3 = 0")
    source.execute(
        "UPDATE t SET a = a + 1",
        "UPDATE t SET b = NULL WHERE id < 100",
        "UPDATE t SET a = id WHERE id % 2 = 1",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)


@on("mysql", "mariadb")
def test_updates_and_deletes_in_bulk_reach_just_their_rows(
    levada: Levada, source: Database, db: Database
) -> None:
    spare = ", ".join(f"spare{n} int" for n in range(12))
    edges = {"bigint": (-(2**63), -60, 2**63 - 120), "bigint unsigned": (0, 2**63 - 60, 2**64 - 120)}
    for table, (kind, starts) in enumerate(edges.items()):
        source.execute(
            f"CREATE TABLE t{table} (id {kind} PRIMARY KEY, n int, big bigint unsigned,"
            f" amount decimal(40, 9), word varchar(30), at datetime(6), {spare})"
        )
        keys = [start + n for start in starts for n in range(120)]
        source.insert(f"t{table}", [(key, n, *[None] * 16) for n, key in enumerate(keys)])
    sync(levada, source, db)
    for table in range(len(edges)):
        source.execute(
            f"UPDATE t{table} SET big = ~n, amount = 1234567890123456789012345678901.000000001 - n,"
            " word = CONCAT(n, '学''', CHAR(92 * (n % 2) USING utf8mb4)),"
            " at = TIMESTAMP('2026-01-01') + INTERVAL n MICROSECOND WHERE n % 50 <> 7 ORDER BY id DESC",
            f"DELETE FROM t{table} WHERE n BETWEEN 20 AND 150 AND n % 40 <> 0",
        )
    sync(levada, source, db)
    assert_mirrors(source, db)


@on("mysql", "mariadb", "postgres")
def test_nothing_is_committed_after_a_statement_that_the_server_refuses(
    levada: Levada, source: Database, db: Database
) -> None:
    source.execute("CREATE TABLE t (id int PRIMARY KEY, n int)")
    db.execute("CREATE TABLE t (id int PRIMARY KEY, n int, CONSTRAINT picky CHECK (n <> 700))")
    source.insert("t", [(n, 0) for n in range(1000)])
    sync(levada, source, db)
    source.execute("UPDATE t SET n = id")
    failed = attempt(levada, source, db)
    assert failed.status != 0
    assert "picky" in failed.stderr
    assert failed.stderr.count("writing") == 1
    assert not db.query("SELECT id FROM t WHERE n > 0")

    db.execute("ALTER TABLE t DROP CONSTRAINT picky")
    sync(levada, source, db)
    assert_mirrors(source, db)


def test_tables_follow_schema_changes(levada: Levada, source: Database, db: Database) -> None:
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a varchar(3), b varchar(3), old int, e enum('x'), n varchar(5))",
        "INSERT INTO t VALUES (1, 'a', 'b', 10, 'x', '12'), (2, 'c', 'd', 20, NULL, '34')",
        "CREATE TABLE gone (id int PRIMARY KEY)",
        "INSERT INTO gone VALUES (1)",
        "CREATE TABLE bag (v varchar(9) NOT NULL, w int)",
        "INSERT INTO bag VALUES ('a', 1), ('b', 1)",
    )
    sync(levada, source, db)
    source.execute(
        "INSERT INTO bag VALUES ('c', 1)",
        "ALTER TABLE t CHANGE a b varchar(3), CHANGE b a varchar(3)",
        "INSERT INTO t (id, a) VALUES (3, 'new')",
        "ALTER TABLE t MODIFY a varchar(30), MODIFY id bigint, MODIFY e enum('x', 'y'), "
        "ADD added int, DROP old",
        "INSERT INTO t (id, a, e, added) VALUES (5000000000, 'rather longer', 'y', 1)",
        "DROP TABLE gone",
        "RENAME TABLE t TO u",
        "UPDATE u SET b = 'z' WHERE id = 2",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)
    assert user_tables(db) == ["bag", "gone", "u"]
    assert db.rows("gone") == [(1,)]
    assert db.rows("u", "id, old")[:3] == [(1, 10), (2, 20), (3, None)]

    source.execute(
        "ALTER TABLE u ADD old varchar(4)",
        "CREATE TABLE gone (word varchar(5) PRIMARY KEY)",
        "INSERT INTO gone VALUES ('again')",
        "ALTER TABLE bag ADD PRIMARY KEY (v)",
        "UPDATE bag SET w = 2 WHERE v = 'a'",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)

    source.execute(
        "ALTER TABLE u MODIFY n int, ADD filled int NOT NULL DEFAULT 7",
        "ALTER TABLE bag DROP PRIMARY KEY",
        "INSERT INTO bag VALUES ('a', 2)",
        "TRUNCATE gone",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)
    assert db.rows("u", "n")[-1] == (34,)


def test_drops_are_followed_only_on_request(levada: Levada, source: Database, db: Database) -> None:
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a int)", "CREATE TABLE u (id int)", "INSERT INTO t VALUES (1, 2)"
    )
    sync(levada, source, db, on_drop="drop")
    source.execute("ALTER TABLE t DROP a", "DROP TABLE u")
    sync(levada, source, db, on_drop="drop")
    assert user_tables(db) == ["t"]
    assert db.rows("t") == [(1,)]


def test_a_users_table_keeps_its_definition_as_it_widens(
    levada: Levada, source: Database, db: Database
) -> None:
    source.execute("CREATE TABLE t (id int PRIMARY KEY, a varchar(3) NOT NULL, b varchar(3), c int NOT NULL)")
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a varchar(3) DEFAULT 'x y' NOT NULL, b varchar(50), c int)"
    )
    sync(levada, source, db)
    source.execute(
        "ALTER TABLE t CHANGE a z varchar(10) NOT NULL, MODIFY b varchar(10), DROP c",
        "INSERT INTO t VALUES (1, '0123456789', 'b')",
    )
    sync(levada, source, db)
    db.execute(f"INSERT INTO t (id, b) VALUES (2, '{'b' * 50}')")
    assert db.rows("t") == [(1, "0123456789", "b", None), (2, "x y", "b" * 50, None)]


def test_cascades_reach_every_level(levada: Levada, source: Database, db: Database) -> None:
    both = "ON DELETE CASCADE ON UPDATE CASCADE"
    source.execute(
        "CREATE TABLE a (id int PRIMARY KEY)",
        f"CREATE TABLE b (a int, n int, PRIMARY KEY (a, n), FOREIGN KEY (a) REFERENCES a (id) {both})",
        f"CREATE TABLE c (id int PRIMARY KEY, a int, n int, FOREIGN KEY (a, n) REFERENCES b (a, n) {both})",
        "CREATE TABLE d (c int, FOREIGN KEY (c) REFERENCES c (id) ON DELETE SET NULL)",
        "CREATE TABLE tree (id int PRIMARY KEY, up int, "
        "FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE)",
    )
    source.insert("a", [(n,) for n in range(6)])
    source.insert("b", [(a, n) for a in range(6) for n in range(250 if a == 1 else 3)])
    source.execute("INSERT INTO c SELECT a * 1000 + n, a, n FROM b", "INSERT INTO d SELECT id FROM c")
    source.insert("tree", [(n, n // 2 or None) for n in range(1, 64)])
    sync(levada, source, db)
    source.execute(
        "ALTER TABLE a RENAME COLUMN id TO no",
        "RENAME TABLE b TO middle",
        "DELETE FROM a WHERE no IN (1, 2)",
        "INSERT INTO a VALUES (2)",
        "INSERT INTO middle VALUES (2, 0)",
        "UPDATE a SET no = no + 1 WHERE no > 3 ORDER BY no DESC",
        "DELETE FROM tree WHERE id = 2",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)


def test_cascades_reach_children_that_spell_their_parent_otherwise(
    levada: Levada, source: Database, db: Database
) -> None:
    for name, collation in (("loose", "utf8mb4_de_pb_0900_ai_ci"), ("exact", "utf8mb4_0900_bin")):
        source.execute(
            f"CREATE TABLE {name} (k varchar(9) PRIMARY KEY) COLLATE {collation}",
            f"CREATE TABLE {name}_child (id int PRIMARY KEY, k varchar(9), "
            f"FOREIGN KEY (k) REFERENCES {name} (k) ON DELETE CASCADE ON UPDATE CASCADE) COLLATE {collation}",
        )
    source.insert("loose", [("abc",), ("Köln",), ("xyz",), ("stay",)])
    source.insert("loose_child", enumerate(["abc", "ABC", "Koeln", "XYZ", "xyz", "STAY"]))
    source.insert("exact", [("abc",), ("ABC",)])
    source.insert("exact_child", enumerate(["abc", "ABC"]))
    sync(levada, source, db)
    source.execute(
        "DELETE FROM loose WHERE k IN ('abc', 'Köln')",
        "UPDATE loose SET k = 'new' WHERE k = 'xyz'",
        "DELETE FROM exact WHERE k = 'abc'",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)


@on("postgres")
def test_a_target_that_checks_foreign_keys_gets_changes_in_order(
    levada: Levada, source: Database, db: Database
) -> None:
    for database in (source, db):
        database.execute(
            "CREATE TABLE parent (id int PRIMARY KEY)",
            "CREATE TABLE child (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES parent (id))",
        )
    source.execute("INSERT INTO parent VALUES (1)", "INSERT INTO child VALUES (1, 1)")
    sync(levada, source, db)
    source.execute(
        "UPDATE child SET up = NULL",
        "INSERT INTO parent VALUES (2)",
        "UPDATE child SET up = 2",
        "DELETE FROM parent WHERE id = 1",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)


def test_a_target_with_its_own_key_and_no_unique_index(
    levada: Levada, source: Database, db: Database
) -> None:
    source.execute("CREATE TABLE student (no int PRIMARY KEY, name varchar(9), class varchar(9), secret int)")
    source.insert("student", [(n, f"s{n}", "one", 0) for n in range(1, 401)])
    db.execute(
        f'CREATE TABLE sync (id {db.serial}, "学号" int, "NAME" varchar(20), class varchar(9), '
        "imported varchar(20), note varchar(9) DEFAULT 'own')"
    )
    options = {
        "table": "sync",
        "columns": "no:学号,secret:",
        "import_time": "imported",
        "keep_on_update": "class",
    }
    assert "CREATE INDEX" in sync(levada, source, db, **options).stderr
    db.execute("UPDATE sync SET note = 'edited', imported = NULL")
    source.execute(
        "UPDATE student SET name = concat(name, '!'), class = 'two' WHERE no > 100",
        "UPDATE student SET no = 1000 WHERE no = 7",
        "DELETE FROM student WHERE no IN (8, 9)",
        "INSERT INTO student VALUES (9, 'again', 'first', 0)",
        "UPDATE student SET class = 'second' WHERE no = 9",
    )
    sync(levada, source, db, **options)
    assert db.rows("sync", '"学号", "NAME"') == source.rows("student", "no, name")
    rows = {row[0]: row[1:] for row in db.rows("sync", '"学号", id, class, note, imported')}
    assert rows[1] == (1, "one", "edited", None)
    assert rows[1000][:3] == (7, "one", "edited")
    assert rows[9][1:3] == ("first", "own")
    assert rows[400][:3] == (400, "one", "edited")
    assert abs(datetime.fromisoformat(rows[400][3] + "Z") - datetime.now(UTC)) < timedelta(minutes=30)


def test_rows_may_swap_their_values_in_a_unique_index(levada: Levada, source: Database, db: Database) -> None:
    source.execute("CREATE TABLE t (id int PRIMARY KEY, seat int NOT NULL UNIQUE)")
    db.execute("CREATE TABLE t (id int PRIMARY KEY, seat int NOT NULL UNIQUE, note int)")
    source.insert("t", [(n, n) for n in range(1, 41)])
    sync(levada, source, db)
    db.execute("UPDATE t SET note = -id")
    source.execute(
        "BEGIN",
        "UPDATE t SET seat = -seat",
        "UPDATE t SET seat = CASE WHEN id <= 20 THEN 21 - id ELSE id + 1 END",
        "INSERT INTO t VALUES (99, 21)",
        "COMMIT",
    )
    sync(levada, source, db)
    assert_mirrors(source, db)
    assert db.query("SELECT id FROM t WHERE note IS NULL OR note != -id") == [(99,)]


@on("mysql", "mariadb", "sqlite")
def test_keys_that_a_users_collation_confuses_stop_the_run(
    levada: Levada, source: Database, db: Database
) -> None:
    source.execute(
        "CREATE TABLE t (k varchar(9) COLLATE utf8mb4_bin PRIMARY KEY, v int)",
        "INSERT INTO t VALUES ('a', 1)",
    )
    db.execute(
        f"CREATE TABLE t (k varchar(9) {'COLLATE NOCASE' * (db.engine == 'sqlite')} PRIMARY KEY, v int)"
    )
    sync(levada, source, db)
    source.execute("INSERT INTO t VALUES ('A', 2)", "DELETE FROM t WHERE v = 2", "UPDATE t SET v = 3")
    sync(levada, source, db)
    source.execute("INSERT INTO t VALUES ('A', 4)")
    outcome = attempt(levada, source, db)
    assert outcome.status == 1 and "binary collation" in outcome.stderr
    assert db.rows("t") == [("a", 3)]


def test_a_table_has_one_owner_unless_it_is_sharded(levada: Levada, new_db: NewDb, db: Database) -> None:
    east, west = new_db("mysql"), new_db("mysql")
    for shard in (east, west):
        shard.execute("CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 1), (2, 2)")
    sync(levada, east, db, shard="site=east")
    refused = attempt(levada, west, db)
    assert refused.status == 78 and "another pipeline" in refused.stderr
    sync(levada, west, db, shard="site=west")
    east.execute("TRUNCATE t", "INSERT INTO t VALUES (2, 5)")
    west.execute("ALTER TABLE t ADD w int", "DELETE FROM t WHERE id = 2")
    sync(levada, east, db, shard="site=east")
    sync(levada, west, db, shard="site=west")
    assert db.rows("t") == [("east", 2, 5, None), ("west", 1, 1, None)]


@on("sqlite")
def test_pipelines_may_agree_to_share_rows(levada: Levada, db: Database, tmp_path: Path) -> None:
    for name in "ab":
        files = write_records(tmp_path / name, "1.json", {"id": 1, "v": name})
        levada.once(files, "--to", db.url(table="t", key="id", exclusive="false"))
    assert db.rows("t") == [(1, "b")]


def test_what_would_leave_a_table_incomplete_is_refused(
    levada: Levada, source: Database, db: Database
) -> None:
    source.execute("CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 1)")
    db.execute("CREATE TABLE t (id int PRIMARY KEY)")
    assert "has no column 'v'" in attempt(levada, source, db).stderr
    db.execute("DROP TABLE t")
    sync(levada, source, db)
    source.execute("INSERT INTO t VALUES (2, 2)")
    assert "earlier rows" in attempt(levada, source, db, table="other").stderr
    db.execute("DROP TABLE t")
    assert "is gone from the target" in attempt(levada, source, db).stderr


@on("mysql", "postgres")
def test_a_template_may_name_the_database(levada: Levada, source: Database, db: Database) -> None:
    source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    options = {"table": "copy_{database}.old_{table}", "on_delete": "ignore"}
    sync(levada, source, db, **options)
    source.execute("DELETE FROM t WHERE id = 1", "TRUNCATE t")
    sync(levada, source, db, **options)
    assert db.query(f"SELECT id FROM copy_{source.home}.old_t ORDER BY id") == [(1,), (2,)]
    db.execute(f"DROP TABLE copy_{source.home}.old_t", f"DROP SCHEMA copy_{source.home}")


def write_records(directory: Path, name: str, *records: object) -> str:
    directory.mkdir(exist_ok=True)
    (directory / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return f"file:{directory}"


def test_records_are_appended_or_upserted_as_their_shape_grows(
    levada: Levada, db: Database, tmp_path: Path
) -> None:
    long_key = "k" * 2000
    files = write_records(
        tmp_path / "in", "1.json", {"k": "a", "n": 1, "late": None}, {"k": long_key + "1", "n": 2}
    )

    def load() -> None:
        levada.once(files, "--name", "log", "--to", db.url(table="log"))
        levada.once(files, "--name", "last", "--to", db.url(table="last", key="k"))

    load()
    write_records(
        tmp_path / "in",
        "2.json",
        {"k": "a", "n": 1.5, "late": 7},
        {"k": long_key + "2", "n": 3},
        {"k": "A", "n": 4},
    )
    load()
    latest = [("A", 4, None), ("a", 1.5, 7), (long_key + "1", 2, None), (long_key + "2", 3, None)]
    assert db.rows("last", "k, n, late") == latest
    assert db.rows("log", "k, n, late") == sorted([("a", 1, None), *latest], key=lambda row: row[:2])


def test_records_spread_over_tables_and_may_only_update_or_delete(
    levada: Levada, db: Database, tmp_path: Path
) -> None:
    files = write_records(
        tmp_path / "new", "1.json", *({"id": n, "side": "ab"[n % 2], "v": n} for n in range(4))
    )
    levada.once(files, "--to", db.url(table="t_{side}", key="id"))
    files = write_records(tmp_path / "changed", "1.json", {"id": 0, "v": 10}, {"id": 8, "v": 18})
    levada.once(files, "--to", db.url(table="t_a", key="id", apply="update"))
    files = write_records(tmp_path / "gone", "1.json", {"id": 1, "other": 0})
    levada.once(files, "--to", db.url(table="t_b", key="id", apply="delete"))
    assert (db.rows("t_a"), db.rows("t_b")) == ([(0, "a", 10), (2, "a", 2)], [(3, "b", 3)])


def test_rows_that_do_not_fit_go_to_the_dead_letters(
    levada: Levada, source: Database, db: Database, tmp_path: Path
) -> None:
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v varchar(9))",
        "INSERT INTO t VALUES (1, '1'), (2, '007'), (3, NULL)",
    )
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL)")
    pipeline = write_pipeline(
        tmp_path, source=source.url(), sink=db.url(), dead_letters=f"file:{tmp_path}/dead"
    )
    levada.run("run", "--once", pipeline).check()
    source.execute(
        "DELETE FROM t WHERE id = 2",
        "ALTER TABLE t ADD w text",
        "INSERT INTO t VALUES (4, '4', 'w'), (5, '05', 'w')",
    )
    levada.run("run", "--once", pipeline).check()
    assert columns_of(db, "t") == ["id", "v", "w"]
    assert db.rows("t") == [(1, 1, None), (4, 4, "w")]
    (letters,) = (tmp_path / "dead").glob("*.jsonl")
    lines = letters.read_text().splitlines()
    assert len(lines) == 3 and "007" in lines[0] and "it is NULL" in lines[1]


def test_a_mysql_target_may_require_primary_keys_but_not_log_statements(
    levada: Levada, source: Database, private_server: Callable[..., MySqlServer]
) -> None:
    server = private_server("8.4", "--sql-require-primary-key=ON", "--binlog-format=STATEMENT")
    with MySqlDatabase.create(server) as target:
        for db in (source, target):
            db.execute("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, place int UNIQUE)")
        source.insert("t", [(1, 1), (2, 2)])
        refused = attempt(levada, source, target)
        assert (refused.status, "MIXED or ROW" in refused.stderr, target.tables()) == (78, True, ["t"])

        server.execute("SET GLOBAL binlog_format = MIXED")
        sync(levada, source, target)
        swap = [f"UPDATE t SET place = {place} WHERE id = {row}" for row, place in [(1, 9), (2, 1), (1, 2)]]
        source.execute("BEGIN", *swap, "COMMIT")
        sync(levada, source, target)
        assert_mirrors(source, target)
