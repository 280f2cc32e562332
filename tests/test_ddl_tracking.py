"""The catalog that follows the binlog equals the server's own, and the loader reads that exactly."""

import re
from collections.abc import Iterator

import pymysql
import pytest

from ddl_generator import DdlGenerator, Session
from ddl_tracker import Snapshot, Tracker
from harness.processes import check_output

STATEMENTS_PER_SESSION = 25
QUICK_SEEDS = (11, 12)
SLOW_SEEDS = (21, 22, 23, 24)


def shape(table):
    """What shapes a table's rows."""
    if "columns" not in table:
        return table
    return {
        "columns": table["columns"],
        "charset": table["charset"],
        "engine": table["engine"],
        "keys": {key["name"]: key["columns"] for key in table.get("keys", [])},
        "foreign_keys": [
            key | {"parent_columns": [column.lower() for column in key["parent_columns"]]}
            for key in table.get("foreign_keys", [])
        ],
    }


def in_order(table):
    """A server lists indexes in no fixed order, which must not change what a seed generates."""
    lists = ("keys", "indexes")
    return table | {each: sorted(table[each], key=lambda key: key["name"]) for each in lists if each in table}


def shapes(snapshot: Snapshot, databases):
    return {name: shape(table) for name, table in snapshot.tables.items() if name[0] in databases}


def charsets(snapshot: Snapshot, databases):
    return {name: snapshot.charsets.get(name) for name in databases}


def described_by_information_schema(server, databases):
    """Each table's columns, unique keys and foreign keys, read without levada."""
    tables = {}
    for row in server.query(
        "SELECT table_schema, table_name, column_name, data_type, column_type, is_nullable,"
        " character_set_name, character_maximum_length, numeric_precision, numeric_scale, datetime_precision"
        " FROM information_schema.columns WHERE table_schema IN %s AND table_name != 'v'"
        " ORDER BY ordinal_position",
        (databases,),
    ):
        table = tables.setdefault(row[:2], {"columns": [], "keys": {}, "foreign_keys": {}})
        table["columns"].append(column_from_information_schema(*row[2:]))
    for database, name, key, column in server.query(
        "SELECT table_schema, table_name, index_name, column_name FROM information_schema.statistics"
        " WHERE table_schema IN %s AND non_unique = 0 ORDER BY seq_in_index",
        (databases,),
    ):
        tables[database, name]["keys"].setdefault(key, []).append(column)
    for database, name, key, *rest in server.query(
        "SELECT constraint_schema, table_name, constraint_name, referenced_table_name, delete_rule,"
        " update_rule FROM information_schema.referential_constraints WHERE constraint_schema IN %s",
        (databases,),
    ):
        rules = [rule.lower() if rule in ("CASCADE", "SET NULL") else "none" for rule in rest[1:]]
        tables[database, name]["foreign_keys"][key] = [rest[0], *rules]
    for table in tables.values():
        table["keys"] = {key: columns for key, columns in table["keys"].items() if None not in columns}
    return tables


def column_from_information_schema(name, kind, spelling, nullable, charset, length, digits, scale, fraction):
    kind = kind.replace("binary", "char").replace("blob", "text")
    column = {"name": name, "type": kind}
    if re.search("point|polygon|linestring|collection", kind):
        column |= {"type": "geometry", "spatial_type": kind}
    if width := re.match(r"(?:\w*int|year|float|double)\((\d+)", spelling):
        column["display_width"] = int(width[1])
    if spelling.endswith(" zerofill") and kind != "year":
        column["zerofill"] = True
    if re.search("char|text|enum|set", kind):
        column["charset"] = {None: "binary", "utf8": "utf8mb3"}.get(charset, charset)
    if kind in ("enum", "set"):
        escapes = {"''": "'", r"\\": "\\", r"\n": "\n", r"\r": "\r", r"\0": "\0"}
        quoted = re.findall(r"'((?:[^']|'')*)'", spelling)
        column["labels"] = [re.sub(r"''|\\.", lambda escape: escapes[escape[0]], label) for label in quoted]
    elif "unsigned" in spelling and kind not in ("bit", "year"):
        column["unsigned"] = True
    if nullable == "NO":
        column["nullable"] = False
    lengths = {
        "char": length,
        "varchar": length,
        "decimal": digits,
        "bit": digits,
        "vector": (length or 0) // 4,
    }
    if lengths.get(kind):
        column["length"] = lengths[kind]
    scales = dict.fromkeys(("decimal", "float", "double"), scale)
    scales |= dict.fromkeys(("time", "datetime", "timestamp"), fraction)
    if scales.get(kind) is not None:
        column["scale"] = scales[kind]
    return column


def assert_loader_agrees_with_information_schema(server, live, databases):
    loaded = {
        name: {
            "columns": table["columns"],
            "keys": table["keys"],
            "foreign_keys": {
                key["name"]: [key["parent_table"], key["on_delete"], key["on_update"]]
                for key in table["foreign_keys"]
            },
        }
        for name, table in live.items()
    }
    assert loaded == described_by_information_schema(server, databases)


def connect(server, session: Session):
    connection = server.connect(session.database, charset=session.charset)
    connection.query(
        f"SET sql_mode = '{','.join(session.sql_modes)}',"
        f" foreign_key_checks = {session.foreign_key_checks:d},"
        f" explicit_defaults_for_timestamp = {session.explicit_defaults:d}"
    )
    return connection


def start_afresh(server, databases):
    server.execute("SET foreign_key_checks = 0")
    for database in databases:
        server.execute(f"DROP DATABASE IF EXISTS {database}", f"CREATE DATABASE {database}")
    server.reset_session()


def run_generated_ddl(server, seed, wanted):
    """Compares the catalogs after each statement, until the server has accepted `wanted` of them."""
    databases = (f"ddl_{seed}", f"ddl_{seed}_spare")
    generator = DdlGenerator(seed, server.flavour, databases)
    start_afresh(server, databases)
    accepted = 0
    with Tracker(server) as tracker:
        snapshot = tracker.live()
        while accepted < wanted:
            tracker.session = generator.new_session()
            with connect(server, tracker.session) as connection:
                for _ in range(STATEMENTS_PER_SESSION):
                    before = shapes(snapshot, databases)
                    statement = generator.statement(
                        {name: in_order(snapshot.tables[name]) for name in before}
                    )
                    try:
                        connection.query(statement)
                    except (pymysql.DatabaseError, UnicodeEncodeError):
                        # Before MySQL 8, DDL that fails may have done part of its work, and even be logged.
                        if tracker.catch_up(failed=True) or tracker.live() != snapshot:
                            start_afresh(server, databases)
                            tracker.catch_up()
                            snapshot = tracker.live()
                            break
                        continue

                    accepted += 1
                    reshaped = tracker.catch_up()
                    tracked, snapshot = tracker.tracked(), tracker.live()
                    after = shapes(snapshot, databases)
                    context = f"after {statement!r} in {tracker.session}"
                    assert shapes(tracked, databases) == after, context
                    assert charsets(tracked, databases) == charsets(snapshot, databases), context
                    for name, table in after.items():
                        assert "columns" in table, context
                        same = name in before and before[name] | {"engine": table["engine"]} == table
                        assert same or ".".join(name) in reshaped, context
            assert_loader_agrees_with_information_schema(server, shapes(snapshot, databases), databases)
    server.execute("SET foreign_key_checks = 0", *(f"DROP DATABASE IF EXISTS {name}" for name in databases))
    server.reset_session()


@pytest.mark.parametrize("seed", QUICK_SEEDS)
def test_tracked_catalog_equals_the_servers_after_each_statement(any_server, seed):
    run_generated_ddl(any_server, seed, 150)


@pytest.mark.slow
@pytest.mark.unsanitized("thread", reason="the tracker has one thread")
@pytest.mark.parametrize("seed", SLOW_SEEDS)
def test_tracked_catalog_equals_the_servers_after_thousands_of_statements(any_server, seed):
    run_generated_ddl(any_server, seed, 1000)


@pytest.fixture
def reader(any_server, database) -> Iterator[str]:
    """An account that may only SELECT, and only from `database`."""
    account = f"reader_{database}@'127.0.0.1'"
    any_server.execute(f"CREATE USER {account}", f"GRANT SELECT ON {database}.* TO {account}")
    yield f"reader_{database}"
    any_server.execute(f"DROP USER {account}")


def test_an_account_that_can_only_select_sees_foreign_keys_and_their_rules(any_server, database, reader):
    any_server.execute(
        "CREATE TABLE parent (a INT, b INT, PRIMARY KEY (a, b))",
        "CREATE TABLE child (y INT, x INT, CONSTRAINT link FOREIGN KEY (x, y) REFERENCES parent (a, b)"
        " ON DELETE CASCADE ON UPDATE SET NULL)",
    )
    with Tracker(any_server, reader) as tracker:
        child = tracker.live().tables[database, "child"]
    assert child["foreign_keys"] == [
        {
            "name": "link",
            "columns": ["x", "y"],
            "parent_database": database,
            "parent_table": "parent",
            "parent_columns": ["a", "b"],
            "on_delete": "cascade",
            "on_update": "set null",
        }
    ]


def test_a_database_is_complete_only_if_the_account_sees_all_its_tables(any_server, database, reader):
    other = any_server.create_database()
    any_server.execute(
        "CREATE TABLE seen (a INT)",
        "CREATE TABLE unseen (a INT)",
        f"GRANT SELECT ON seen TO {reader}@'127.0.0.1'",
    )
    with Tracker(any_server, reader) as tracker:
        live = tracker.live()
    any_server.execute(f"DROP DATABASE {other}")
    assert (live.complete[database], live.complete[other]) == (True, False)
    assert list(live.tables) == [(other, "seen")]


def test_labels_that_information_schema_garbles_are_recovered(any_server, database, reader):
    any_server.execute(
        "CREATE TABLE t (e ENUM('😀', 'why?', '🎉!'), s SET('x', '😀', 'a🎉') CHARACTER SET utf16,"
        " b ENUM('é', x'ff41') CHARACTER SET binary, l ENUM('so?') CHARACTER SET latin1)"
    )
    if any_server.flavour in ("5.7", "8.0", "8.4"):  # These show such a label only in a row.
        any_server.execute("INSERT INTO t (e, s, b) VALUES (1, 7, 2), (3, 0, 1)")
    with Tracker(any_server, reader) as tracker:
        columns = tracker.load_table(database, "t")["columns"]
    assert [column["labels"] for column in columns] == [
        ["😀", "why?", "🎉!"],
        ["x", "😀", "a🎉"],
        ["é", "?A"],
        ["so?"],
    ]


def test_names_that_differ_only_in_case_are_different_tables(any_server, database):
    any_server.execute(
        "CREATE TABLE t (small INT)", "CREATE TABLE T (capital INT)", "CREATE VIEW v AS SELECT 1"
    )
    with Tracker(any_server) as tracker:
        assert [column["name"] for column in tracker.load_table(database, "t")["columns"]] == ["small"]
        assert [column["name"] for column in tracker.load_table(database, "T")["columns"]] == ["capital"]
        assert tracker.load_table(database, "v") is None


def test_the_key_that_the_server_promotes_comes_first(any_server, database):
    with Tracker(any_server) as tracker:
        any_server.execute(
            "CREATE TABLE t (a INT UNIQUE, y INT NOT NULL, z INT NOT NULL, UNIQUE (z), UNIQUE (y))"
        )
        tracker.catch_up()
        for snapshot in (tracker.tracked(), tracker.live()):
            assert snapshot.tables[database, "t"]["keys"][0]["name"] == "z"


def test_a_dump_declares_what_the_server_has(any_server, database):
    any_server.run_script(
        """
        CREATE TABLE parent (id INT PRIMARY KEY, note VARCHAR(9) CHARSET latin1 DEFAULT ';', e ENUM('é'));
        CREATE TABLE child (id SERIAL, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
        CREATE VIEW v AS SELECT id FROM child;
        DELIMITER //
        CREATE PROCEDURE p() BEGIN SELECT 1; DROP TABLE child; END//
        """,
        database,
    )
    dump = check_output([*any_server.client_command("mysqldump"), "--routines", "--databases", database])
    with Tracker(any_server) as tracker:
        tracker.ask(script=dump)
        assert shapes(tracker.tracked(), [database]) == shapes(tracker.live(), [database]) != {}


def test_a_generated_invisible_key_is_seen_though_the_server_hides_it(private_server):
    server = private_server(
        "8.0",
        "--sql-generate-invisible-primary-key",
        "--show-gipk-in-create-table-and-information-schema=OFF",
    )
    database = server.create_database()
    server.execute("CREATE USER reader", f"GRANT SELECT ON {database}.* TO reader")
    with Tracker(server, "reader") as tracker:
        server.execute("CREATE TABLE t (a INT)", "CREATE TABLE copied AS SELECT a FROM t")
        tracker.catch_up()
        tracked = shapes(tracker.tracked(), [database])
        assert tracked == shapes(tracker.live(), [database])
    assert [table["keys"] for table in tracked.values()] == [{"PRIMARY": ["my_row_id"]}] * 2


def test_mariadb_sequences_are_not_tables_and_versioned_tables_are_uncertain(private_server):
    server = private_server("mariadb")
    database = server.create_database()
    with Tracker(server) as tracker:
        server.execute(
            "CREATE SEQUENCE numbers",
            "CREATE TABLE versioned (a INT) WITH SYSTEM VERSIONING",
            "CREATE TABLE hashed (t TEXT UNIQUE, c TEXT COMPRESSED)",
        )
        tracker.catch_up()
        for snapshot in (tracker.tracked(), tracker.live()):
            assert snapshot.tables[database, "numbers"]["presence"] == "sequence"
            assert "system-versioned" in snapshot.tables[database, "versioned"]["doubt"]
            assert snapshot.tables[database, "hashed"]["keys"][0]["prefix"]


def test_names_are_folded_as_the_server_folds_them(private_server):
    server = private_server("8.4", "--lower-case-table-names=1")
    with Tracker(server) as tracker:
        server.execute(
            "CREATE DATABASE Shop",
            "CREATE TABLE SHOP.ÉTÉ (Id INT PRIMARY KEY)",
            "CREATE TABLE shop.Child (p INT, FOREIGN KEY (p) REFERENCES Shop.Été (id))",
            "RENAME TABLE sHop.CHILD TO Shop.Kid",
        )
        tracker.catch_up()
        tracked = shapes(tracker.tracked(), ["shop"])
        assert tracked == shapes(tracker.live(), ["shop"])
    assert set(tracked) == {("shop", "été"), ("shop", "kid")}
