"""Values of every type cross between the engines unchanged, or stop the run."""

import json
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

import pytest

from harness.databases import ENGINES, Database, MySqlDatabase, on
from harness.levada import Levada
from harness.mysql_server import MySqlServer
from harness.random_tables import RandomColumns
from harness.values import select_rows
from sql_targets import assert_mirrors, attempt, sync

NewDb = Callable[[str], Database]

TEXTS = ["", "NULL", "\\N", "a\tb\nc\r\\ '\" ", "é北😀"]
DOUBLES = [0.1, -1.7976931348623157e308, 2.2250738585072014e-308, 1 / 3, 1e15]
BYTES = [b"", bytes(range(256))]
DOCUMENTS = [{"a": [1, 2.5, None], "é": "\t\\"}, "text", 18446744073709551615]
WIDE = "9" * 35 + "." + "9" * 30

# By source: each type, and values that it holds.
SAMPLES: dict[str, dict[str, list[Any]]] = {
    "mysql": {
        "tinyint(1)": [-128, 5],
        "tinyint unsigned": [255],
        "smallint unsigned": [65535],
        "mediumint": [-(2**23)],
        "int unsigned": [2**32 - 1],
        "bigint": [-(2**63), 2**63 - 1],
        "bigint unsigned": [0, 2**64 - 1],
        "bit(5)": [31],
        "bit(64)": [2**64 - 1, 1],
        "year": [0, 1901, 2155],
        "float": [0.5, -(2.0**100)],
        "double": DOUBLES,
        "decimal(65, 30)": [Decimal(WIDE), Decimal("-1e-30")],
        "decimal(65, 0)": [Decimal("9" * 65)],
        "date": [date(1, 1, 1), date(9999, 12, 31)],
        "time(6)": [timedelta(hours=-838, minutes=-59), timedelta(hours=30, microseconds=1)],
        "datetime(6)": [datetime(9999, 12, 31, 23, 59, 59, 999999)],
        "timestamp(3) NULL": [datetime(2038, 1, 19, 3, 14, 7, 999000)],
        "enum('2', '1', 'it''s')": ["1", "it's"],
        "set('a', 'b')": ["", "a,b"],
        "char(4)": ["é北😀"],
        "varchar(30000) CHARACTER SET latin1": ["é" * 30000],
        "text": TEXTS,
        "longblob": BYTES,
        "binary(3)": [b"a\0\0"],
        "json": DOCUMENTS,
    },
    "postgres": {
        "boolean": [True, False],
        "smallint": [-32768],
        "bigint": [-(2**63)],
        "real": [0.5],
        "double precision": DOUBLES,
        "numeric(70, 40)": [Decimal("9" * 30 + "." + "9" * 40)],
        "numeric": [Decimal("1" * 90 + ".5")],
        "date": [date(9999, 12, 31)],
        "time": [timedelta(hours=23, microseconds=1)],
        "timestamp": [datetime(1, 1, 1, 0, 0, 0, 1)],
        "timestamptz": [datetime(1901, 1, 1), datetime(2500, 1, 1, 1, 1, 1, 1)],
        "char(4)": ["ab  "],
        "text": TEXTS,
        "bytea": BYTES,
        "json": DOCUMENTS,
        "jsonb": DOCUMENTS,
        "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    },
    "sqlite": {
        "integer": [-(2**63), 2**63 - 1],
        "real": DOUBLES,
        "varchar(2)": [*TEXTS, "007"],
        "blob": BYTES,
        "decimal(10, 2)": [Decimal("12.5")],
        "boolean": [True],
    },
}
SAMPLES["mariadb"] = SAMPLES["mysql"]


def literal(database: Database, kind: str, value: Any) -> str:
    if kind.startswith("json"):
        value = json.dumps(value)
    elif isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        value = f"{'-' * (value < timedelta())}{hours}:{(datetime.min + rest):%M:%S.%f}"
    elif isinstance(value, Decimal):
        value = f"{value:f}"
    return database.literal(value)


def read_as(kind: str, like: Any, found: Any) -> Any:
    """What a client read from the target, as a value of the type of `like`."""
    if kind.startswith("json"):
        return json.loads(found)
    if isinstance(found, time):
        found = found.isoformat()
    if isinstance(like, timedelta) and isinstance(found, str):
        hours, minutes, seconds = map(float, found.lstrip("-").split(":"))
        return timedelta(hours=hours, minutes=minutes, seconds=seconds) * (-1 if found[0] == "-" else 1)
    if isinstance(like, date):
        found = type(like).fromisoformat(found) if isinstance(found, str) else found
        return found.astimezone(UTC).replace(tzinfo=None) if getattr(found, "tzinfo", None) else found
    if isinstance(like, int) and isinstance(found, bytes):
        return int.from_bytes(found)
    if isinstance(like, timedelta):
        return found
    return int(found) if isinstance(like, int) else type(like)(found)


def stored(target: Database, kind: str, column: str, row: int) -> Any:
    if target.engine == "postgres" and (kind.startswith(("json", "time(")) or kind == "time"):
        column += "::text"
    elif kind in ("float", "real"):
        column = f"{column}::float8" if target.engine == "postgres" else f"{column} * 1e0"
    return target.scalar(f"SELECT {column} FROM t WHERE id = {row}")


@pytest.mark.parametrize("origin", ENGINES)
def test_every_type_crosses_between_every_pair(
    levada: Levada, new_db: NewDb, db: Database, origin: str
) -> None:
    assert_crosses(levada, new_db(origin), db, SAMPLES[origin], rows=7)


@on("mysql", "mariadb")
@pytest.mark.parametrize("origin", ENGINES)
def test_every_type_crosses_as_a_parameter(levada: Levada, new_db: NewDb, db: Database, origin: str) -> None:
    """MySQL gets only a large batch in prepared statements, and only if no integer is beyond 63 bits."""
    samples = {
        kind: some for kind, some in SAMPLES[origin].items() if kind not in ("bigint unsigned", "bit(64)")
    }
    assert_crosses(levada, new_db(origin), db, samples, rows=256)


@on("postgres")
@pytest.mark.parametrize("origin", ENGINES)
def test_every_type_crosses_in_an_array(levada: Levada, new_db: NewDb, db: Database, origin: str) -> None:
    assert_crosses(levada, new_db(origin), db, SAMPLES[origin], rows=40)


def assert_crosses(
    levada: Levada, source: Database, db: Database, samples: dict[str, list[Any]], rows: int
) -> None:
    origin = source.engine
    for database in (source, db):
        if database.engine != "sqlite":
            database.execute(
                "SET time zone 'UTC'" if database.engine == "postgres" else "SET time_zone = '+00:00'"
            )
    source.execute(
        f"CREATE TABLE t (id int PRIMARY KEY, {', '.join(f'c{i} {kind}' for i, kind in enumerate(samples))})"
    )
    for row in range(rows):
        values = [
            literal(source, kind, some[row]) if row < len(some) else "NULL" for kind, some in samples.items()
        ]
        source.execute(f"INSERT INTO t VALUES ({row}, {', '.join(values)})")
    source.execute("CREATE TABLE bag AS SELECT * FROM t" if origin in ("mysql", "mariadb") else "SELECT 1")
    url = source.url() if origin in ("mysql", "mariadb") else source.url(capture="copy")

    def check() -> None:
        levada.once(url, "--to", db.url())
        for i, (kind, some) in enumerate(samples.items()):
            assert db.scalar(f"SELECT count(c{i}) FROM t") == len(some), kind
            for row, value in enumerate(some):
                assert read_as(kind, value, stored(db, kind, f"c{i}", row)) == value, kind

    check()
    # With a unique index of its own, the target is written by other statements.
    db.execute("ALTER TABLE t ADD own int", "CREATE UNIQUE INDEX own ON t (own)")
    db.execute(f"UPDATE t SET {', '.join(f'c{i} = NULL' for i in range(len(samples)))}")
    if origin in ("mysql", "mariadb"):
        source.execute("ALTER TABLE t ADD touched int", "UPDATE t SET touched = 1", "DELETE FROM bag")
    check()
    assert "bag" not in db.tables() or db.rows("bag") == []


@pytest.mark.slow
def test_random_tables_cross_between_servers_of_one_flavour(levada: Levada, any_server: MySqlServer) -> None:
    source, target = MySqlDatabase.create(any_server), MySqlDatabase.create(any_server)
    columns = RandomColumns(Random(9), any_server.flavour)
    source.execute("SET sql_mode = 'ALLOW_INVALID_DATES'")
    for table in range(6):
        made = [columns.any() for _ in range(12)]
        # A lax MariaDB lets a compressed VARCHAR hold more than its length.
        made = [column for column in made if not re.search("JSON|VECTOR|VAR.*COMPRESSED", column.definition)]
        definitions = ", ".join(f"c{i} {column.definition}" for i, column in enumerate(made))
        source.execute(f"CREATE TABLE t{table} (id int PRIMARY KEY, {definitions})")
        for row in range(15):
            source.execute(
                f"INSERT INTO t{table} VALUES ({row}, {', '.join(column.literal() for column in made)})"
            )
    sync(levada, source, target)
    for name in source.tables():
        assert select_rows(any_server, target.home, name) == select_rows(any_server, source.home, name)
    source.drop()
    target.drop()


def test_odd_values_and_long_keys_cross_where_they_can(levada: Levada, new_db: NewDb, db: Database) -> None:
    source = new_db("mysql")
    source.execute(
        "SET sql_mode = 'ANSI_QUOTES,ALLOW_INVALID_DATES'",
        "CREATE TABLE t (id int PRIMARY KEY, d date, at datetime, ts timestamp NULL, nul text, e enum('a'))",
        "INSERT INTO t VALUES (0, '0000-00-00', '2023-02-31 01:02:03', 0, x'610062', 'invalid')",
        "CREATE TABLE keyed (k varchar(3000) CHARACTER SET latin1 COLLATE latin1_bin PRIMARY KEY, v int)",
        f"CREATE TABLE wide ({', '.join(f'c{i} varchar(300)' for i in range(150))}) CHARACTER SET latin1",
    )
    source.insert("keyed", [("k" * 2999 + end, 0) for end in "aAb"])
    if db.engine == "postgres":
        assert "the calendar has no such day" in attempt(levada, source, db).stderr
        db.execute("DROP TABLE IF EXISTS t", "DELETE FROM levada_tables WHERE target = 'public.t'")
        db.execute("CREATE TABLE t (id int PRIMARY KEY, d text, at text, ts text, nul bytea, e text)")
    sync(levada, source, db)
    source.execute("UPDATE keyed SET v = 1 WHERE k LIKE '%A'", "DELETE FROM keyed WHERE k LIKE '%b'")
    sync(levada, source, db)
    nul = b"a\0b" if db.engine == "postgres" else "a\0b"
    assert db.rows("t") == [(0, "0000-00-00", "2023-02-31 01:02:03", "0000-00-00 00:00:00", nul, "")]
    source.execute("DROP TABLE t")
    assert_mirrors(source, db)


UNFIT = [
    ("varchar(3)", "abcd", "too long"),
    ("varchar(3)", "abc ", "too long"),
    ("char(3)", "a ", "trailing blanks"),
    ("smallint", 32768, "out of range"),
    ("int", 1.5, "rounded"),
    ("int", "1x", "not a number"),
    ("decimal(4, 2)", 1.005, "rounded"),
    ("decimal(4, 2)", 100, "out of range"),
    ("double precision", 2**53 + 1, "rounded"),
    ("float4", 0.123456789, "rounded"),
    ("date", "2024-01-01 12:00:00", "time of day"),
    ("timestamp(0) NULL", "2024-01-01T00:00:00.5Z", "rounded"),
    ("time(0)", "01:02:03.4", "rounded"),
]
UNFIT_IN_POSTGRES = [
    ("money", 1.005, "rounded"),
    ("numeric(5,2)[]", "{1.50,2.125}", "rounded"),
    ("real[]", "{0.5,16777217}", "rounded"),
    ("timestamp(0)[]", '{"2024-01-01 00:00:00.5"}', "rounded"),
    ("daterange", "[2024-01-01 12:00,2024-02-01)", "rounded"),
    ("name", "n" * 64, "too long"),
    ('"char"', "ab", "too long"),
]


@on("mysql", "postgres")
def test_a_value_that_does_not_fit_stops_the_run(levada: Levada, db: Database, tmp_path: Path) -> None:
    for number, (kind, value, reason) in enumerate(
        UNFIT + (UNFIT_IN_POSTGRES if db.engine == "postgres" else [])
    ):
        db.execute(f"CREATE TABLE t{number} (id int PRIMARY KEY, v {kind})")
        (tmp_path / f"{number}.json").write_text(json.dumps({"id": 7, "v": value}))
        outcome = levada.run(
            "run",
            "--once",
            "--from",
            f"file:{tmp_path}/{number}.json",
            "--to",
            db.url(table=f"t{number}", key="id"),
        )
        assert outcome.status == 1 and reason in outcome.stderr and "'v'" in outcome.stderr, (
            kind,
            outcome.stderr,
        )
        assert db.rows(f"t{number}") == []


@on("sqlite")
def test_sqlite_is_not_left_to_round_a_decimal(levada: Levada, new_db: NewDb, db: Database) -> None:
    source = new_db("mysql")
    source.execute("CREATE TABLE t (id int PRIMARY KEY, v decimal(30, 2))", "INSERT INTO t VALUES (1, 0.1)")
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v decimal(30, 2))")
    sync(levada, source, db)
    source.execute("INSERT INTO t VALUES (2, 12345678901234567.89)")
    assert "rounded" in attempt(levada, source, db).stderr
    assert db.rows("t") == [(1, 0.1)]


@on("postgres")
def test_many_updates_neither_pad_bits_nor_spell_out_nulls(
    levada: Levada, new_db: NewDb, db: Database
) -> None:
    source = new_db("mysql")
    source.execute("CREATE TABLE t (id int PRIMARY KEY, bits text, note text)")
    db.execute("CREATE TABLE t (id int PRIMARY KEY, bits bit(8), note text)")
    db.execute(f"ALTER DATABASE {db.scalar('SELECT current_database()')} SET array_nulls = off")
    source.insert("t", [(n, "11110000", "a") for n in range(40)])
    sync(levada, source, db)
    source.execute("UPDATE t SET note = NULL")
    sync(levada, source, db)
    assert db.scalar("SELECT count(note) FROM t") == 0
    source.execute("UPDATE t SET bits = '1010'")
    assert "does not match" in attempt(levada, source, db).stderr
    assert db.scalar("SELECT count(*) FROM t WHERE bits = '11110000'") == 40


@on("mysql")
def test_the_later_of_two_spellings_of_a_key_wins(levada: Levada, db: Database, tmp_path: Path) -> None:
    db.execute("CREATE TABLE t (id decimal(6, 2) PRIMARY KEY, n int)")
    (tmp_path / "in.json").write_text('{"id": "10.50", "n": 1}\n{"id": "10.5", "n": 2}\n')
    levada.once(f"file:{tmp_path}/in.json", "--to", db.url(table="t", key="id"))
    assert db.query("SELECT n FROM t") == [(2,)]
