"""What the sources that read by queries share: values, the choice of tables, options, and capture=copy."""

import base64
import math
from decimal import Decimal
from urllib.parse import quote

import pyarrow.parquet as pq
import pytest

from harness import lake
from harness.databases import on
from harness.installs import REPOSITORY
from harness.mysql_server import free_port
from harness.processes import wait_until


def copied(levada, db, **options):
    return [record["after"] for record in levada.once(db.url(capture="copy", **options)).records]


def refusal(levada, source, status=78):
    outcome = levada.run("run", "--from", source, "--once")
    assert (outcome.status, outcome.lines) == (status, []), outcome.stderr
    return outcome.stderr


@pytest.mark.slow
def test_a_queried_row_is_the_very_text_of_one_that_log_capture_gives(levada, any_server, database):
    script = (REPOSITORY / "tests/data/types.sql").read_text()
    any_server.run_script("SET sql_mode = '';" + script[script.index("CREATE TABLE types") :], database)
    logged = levada.once(any_server.url(database)).lines
    assert logged
    assert sorted(levada.once(any_server.url(database, capture="copy")).lines) == sorted(logged)


@on("mysql", "mariadb")
def test_a_mysql_view_or_query_has_the_values_that_log_capture_gives_its_table(levada, db):
    db.execute(
        "CREATE TABLE t (id int unsigned PRIMARY KEY, e enum('b', 'a'), s set('x', 'y'), d decimal(30, 4),"
        " f float, y year, b bit(9), at timestamp(3) NULL, day date, span time(2), raw varbinary(4),"
        " name varchar(9) CHARACTER SET gbk, long_name text CHARACTER SET latin1)",
        "INSERT INTO t VALUES (4000000000, 'a', 'x,y', -1.5, 0.1, 2024, 257, '2024-01-02 03:04:05.678',"
        " '2024-01-02', '-100:00:00.5', x'00ff', '学号', 'é')",
        "INSERT INTO t (id) VALUES (1)",
        "CREATE VIEW v AS SELECT * FROM t",
    )
    rows = copied(levada, db)
    assert len(rows) == 2
    assert rows == [record["after"] for record in levada.once(db.url()).records]
    assert copied(levada, db, tables="v") == rows
    assert copied(levada, db, query="SELECT * FROM t; ") == rows
    assert copied(levada, db, query="SELECT SUM(d) / 2 half, COUNT(*) n FROM t -- all") == [
        {"half": Decimal("-0.75"), "n": 2}
    ]


POSTGRES_VALUES = [
    ("smallint", "-32768", -32768),
    ("bigint", "9223372036854775807", 2**63 - 1),
    ("real", "0.1", Decimal("0.1")),
    ("double precision", "1e300", Decimal("1e300")),
    ("numeric(10,2)", "-12.3", Decimal("-12.30")),
    ("numeric(4,4)", "0.0012", Decimal("0.0012")),
    ("numeric(60,10)", "9" * 50 + ".5", Decimal("9" * 50 + ".5")),
    ("numeric(3,-2)", "12345", "12300"),
    ("numeric", "1" * 90 + ".250", "1" * 90 + ".250"),
    ("numeric", "NaN", "NaN"),
    ("numeric", "-Infinity", "-Infinity"),
    ("date", "0001-01-01", "0001-01-01"),
    ("time(3)", "24:00:00", "24:00:00.000"),
    ("timestamp", "9999-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999"),
    ("timestamptz(0)", "1960-01-01 08:00:00+08", "1960-01-01 00:00:00"),
    ("timetz", "01:02:03+08", "01:02:03+08"),
    ("interval", "1 month 2 days 3 seconds", "1 mon 2 days 00:00:03"),
    ("char(4)", "中", "中   "),
    ("text", "", ""),
    ("bytea", "\\x00ff", "AP8="),
    ("uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("json", '{"a":\n [1.10, "x\\ny"]}', {"a": [Decimal("1.10"), "x\ny"]}),
    ("jsonb", '{"a": null}', {"a": None}),
    ("int[]", "[0:1]={1,NULL}", "[0:1]={1,NULL}"),
    ("char(2)[]", "{a}", '{"a "}'),
    ("inet", "10.0.0.1", "10.0.0.1"),
    ("int4range", "[1,5]", "[1,6)"),
    ("bit varying", "101", "101"),
    ("mood", "glad", "glad"),
    ("price", "7", Decimal("7.00")),
    ("small_price", "7", Decimal("7.00")),
]


@on("postgres")
def test_postgres_values_arrive_whole(levada, db):
    db.execute(
        "CREATE TYPE mood AS ENUM ('sad', 'glad')",
        "CREATE DOMAIN price AS numeric(8,2)",
        "CREATE DOMAIN small_price AS price CHECK (VALUE < 10)",
        f"CREATE TABLE t ({', '.join(f'c{i} {value[0]}' for i, value in enumerate(POSTGRES_VALUES))})",
        f"ALTER DATABASE {db.database} SET timezone = 'Asia/Tokyo'",
        f"ALTER DATABASE {db.database} SET intervalstyle = iso_8601",
    )
    db.insert("t", [[value[1] for value in POSTGRES_VALUES], [None] * len(POSTGRES_VALUES)])
    expected = [[value[2] for value in POSTGRES_VALUES], [None] * len(POSTGRES_VALUES)]
    for options in ({}, {"query": "SELECT * FROM t"}):
        assert [list(row.values()) for row in copied(levada, db, **options)] == expected


@on("postgres")
def test_postgres_floats_that_are_not_finite_and_booleans_keep_their_types(levada, db, tmp_path):
    db.execute(
        "CREATE TABLE t (a float8, b real, c boolean)", "INSERT INTO t VALUES ('NaN', '-Infinity', true)"
    )
    levada.once(db.url(capture="copy", records=True), "--to", f"file:{tmp_path}/out/?format=parquet")
    [row] = pq.read_table(next((tmp_path / "out").rglob("*.parquet"))).to_pylist()
    assert math.isnan(row["a"])
    assert copied(levada, db) == [{"a": "NaN", "b": "-Infinity", "c": True}]
    assert (row["b"], row["c"]) == (-math.inf, True)


@pytest.mark.parametrize(
    ("engine", "declared", "value", "text"),
    [
        ("postgres", "timestamptz", "infinity", "infinity"),
        ("postgres", "date", "0044-03-15 BC", "0044-03-15 BC"),
        ("postgres", "numeric(5,2)", "NaN", "NaN"),
        ("sqlite", "integer", "many", "many"),
        ("sqlite", "integer", 1.5, "1.5"),
        ("sqlite", "real", "", ""),
        ("sqlite", "boolean", 2, "2"),
        ("sqlite", "decimal(5,2)", 0.1 + 0.2, "0.30000000000000004"),
        ("sqlite", "decimal(5,2)", 1000, "1000"),
        ("sqlite", "blob", 7, "7"),
    ],
)
def test_a_value_that_its_type_cannot_hold_is_an_error_until_read_as_text(
    levada, new_db, engine, declared, value, text
):
    db = new_db(engine)
    db.execute(f"CREATE TABLE t (v {declared})")
    db.insert("t", [[value]])
    assert "as_text=t.v" in refusal(levada, db.url(capture="copy"), status=1)
    assert copied(levada, db, as_text="t.v") == [{"v": text}]


@on("sqlite")
def test_sqlite_values_go_by_their_declared_types(levada, db):
    db.execute(
        "CREATE TABLE t (i int, r double, d decimal(20, 2), s varchar(2), b blob, at datetime, n numeric, a)"
    )
    db.insert("t", [[-(2**63), 2, 12.3, "too long", b"\xff", "2024-01-02T03:04:05Z", 0.1, 2.0]])
    db.insert("t", [["7", None, 10**17, 7, "text", 1700000000, "word", "é"]])
    assert [list(row.values()) for row in copied(levada, db)] == [
        [-(2**63), 2, Decimal("12.30"), "too long", "/w==", "2024-01-02T03:04:05Z", "0.1", "2.0"],
        [7, None, 10**17, "7", base64.b64encode(b"text").decode(), "1700000000", "word", "é"],
    ]
    assert copied(levada, db, query="SELECT i, CAST(r + 1 AS integer) j, r * 2 k FROM t WHERE r") == [
        {"i": -(2**63), "j": 3, "k": "4.0"}
    ]
    db.execute("UPDATE t SET s = CAST(x'ff' AS text)")
    assert "not UTF-8" in refusal(levada, db.url(capture="copy"), status=1)


def test_tables_are_chosen_by_pattern_and_may_have_any_name(levada, db):
    odd = "学生 \"a\" `b` 'c'"
    for table in ("one", "other", "levada_own", odd):
        db.execute(f"CREATE TABLE {db.name(table)} ({db.name(odd)} int PRIMARY KEY)")
        db.insert(table, [[1]])

    def tables(**options):
        records = levada.once(db.url(capture="copy", **options)).records
        assert {(r["db"], r["op"], *r["after"].items()) for r in records} == {(db.home, "READ", (odd, 1))}
        return [record["tableName"] for record in records]

    assert tables() == ["one", "other", odd]
    assert tables(tables="o*,levada_own", exclude="other") == ["levada_own", "one"]
    assert tables(query="SELECT * FROM one", table="mine") == ["mine"]
    assert "no table matches" in refusal(levada, db.url(capture="copy", tables="one,none"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("mysql://u@127.0.0.1/d?cursor=id", "cursor is an option of capture=poll, not of capture=log"),
        ("mysql://u@127.0.0.1/d?capture=poll&cursor=a&start=latest", "start is an option of capture=log"),
        ("mysql://u@127.0.0.1/d?capture=copy&overlap=soon", "--from: overlap: "),
        ("postgres://u@127.0.0.1/d", "capture is not set"),
        ("postgres://u@127.0.0.1/d?capture=log", "is not one of: copy, diff, poll, trigger"),
        ("postgres://127.0.0.1/d?capture=copy", "no account"),
        ("sqlite:a.db?capture=poll", "needs a cursor"),
        ("sqlite:a.db?capture=copy&query=SELECT 1&tables=t", "not both"),
        ("sqlite:/no/such.db?capture=copy", "unable to open"),
    ],
)
def test_a_wrong_option_is_named(levada, source, message):
    assert message in refusal(levada, source)


@on("postgres")
def test_a_refused_login_is_told_from_a_server_that_is_away(levada, db):
    assert '"nobody" does not exist' in refusal(levada, db.url(capture="copy", user="nobody"))
    away = refusal(levada, f"postgres://u:hush@127.0.0.1:{free_port()}/d?capture=copy", status=1)
    assert "server is running" in away
    assert "hush" not in away
    second = db.url(capture="copy", user="nobody").replace("@", f"@127.0.0.1:{free_port()},")
    assert '"nobody" does not exist' in refusal(levada, second)


@on("postgres")
def test_the_servers_limit_on_transactions_does_not_end_a_copy(levada, db):
    db.execute(
        "CREATE TABLE t AS SELECT n AS id FROM generate_series(1, 3) n", "ALTER TABLE t ADD PRIMARY KEY (id)"
    )
    db.execute(f"ALTER DATABASE {db.database} SET transaction_timeout = '2s'")
    slow = "SELECT id, pg_sleep(1)::text AS slept FROM t"
    assert len(levada.once(db.url(capture="copy", query=slow, key="id")).records) == 3


@on("postgres")
def test_postgres_takes_a_password_and_it_is_never_shown(levada, db):
    user, password = f"locked_{db.database}", "hush 'é@/:%\\"
    db.execute(
        "CREATE TABLE t AS SELECT 1 AS id", f"CREATE USER {user} SUPERUSER PASSWORD {db.literal(password)}"
    )
    rules = db.server.data / "pg_hba.conf"
    rules.write_text(f"host all {user} 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    db.execute("SELECT pg_reload_conf()")
    source = db.url(capture="copy", user=user)
    wait_until(lambda: levada.run("run", "--from", source, "--once").status == 78, "the rule to apply")
    assert copied(levada, db, user=f"{user}:{quote(password, safe='')}") == [{"id": 1}]
    assert copied(levada, db, user=user, password=password) == [{"id": 1}]
    wrong = refusal(levada, db.url(capture="copy", user=f"{user}:hush"))
    assert ("authentication failed" in wrong, "hush" in wrong) == (True, False)


@on("mysql", "mariadb")
def test_a_servers_limit_on_statements_does_not_cut_a_scan_short(levada, db):
    limit = "max_execution_time" if db.engine == "mysql" else "max_statement_time"
    db.execute(f"SET GLOBAL {limit} = 60000")
    try:
        assert copied(levada, db, query=f"SELECT @@{limit} > 0 AS limited") == [{"limited": 0}]
    finally:
        db.execute(f"SET GLOBAL {limit} = 0")


@on("postgres")
@pytest.mark.parametrize("capture", ["poll", "trigger"])
def test_kafka_and_a_lake_get_each_change_once(levada, db, kafka, tmp_path, capture):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, v text, at timestamptz DEFAULT now())")
    source = db.url(capture=capture, **({"cursor": "at"} if capture == "poll" else {}))
    topic = f"queried-{db.database}"
    for statement in [
        "INSERT INTO t VALUES (1, 'old'), (2, 'old')",
        "UPDATE t SET v = 'new', at = now() WHERE id = 2",
        "ALTER TABLE t ADD w int DEFAULT 7"
        + ("; DELETE FROM t WHERE id = 1" if capture == "trigger" else ""),
        "INSERT INTO t VALUES (3, 'last')",
    ]:
        db.execute(statement)
        levada.once(source, "--to", kafka.url(topic), "--name", topic)
        levada.once(source, "--to", lake.url(tmp_path / "lake"), "--name", "lake")
    assert sorted((row["id"], row["v"], row["w"]) for row in lake.read(tmp_path / "lake")) == db.rows(
        "t", "id, v, w"
    )
    rows = [
        (record["after"]["id"], record["after"]["v"]) for record in kafka.records(topic) if record["after"]
    ]
    assert (rows[:3], rows.count((3, "last"))) == ([(1, "old"), (2, "old"), (2, "new")], 1)


# The columns that a key starts with, and the value that every row has in each.
LEADING_KEYS = {
    "mysql": {
        "enum('b', 'a')": "a",
        "set('y', 'x')": "y,x",
        "float": 0.1,
        "time(1)": "-01:00:00.5",
        "timestamp(3)": "2024-01-02 03:04:05.678",
        "varbinary(2)": b"\0\xff",
        "bit(3)": 5,
        "bigint unsigned": 2**64 - 1,
    },
    "mariadb": {
        "uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "year": 2024,
        "char(1) CHARACTER SET gbk": "学",
    },
    "postgres": {
        "boolean": "true",
        "real": 0.1,
        "float8": "NaN",
        "timestamptz": "2024-01-02 03:04:05.678+08",
        "bytea": b"\0\xff",
        "numeric": "1.50",
        "char(3)": "a",
    },
    "sqlite": {"real": 0.1, "blob": b"\0\xff", "": 7, "datetime": "2024-01-02T03:04:05Z"},
}


def test_a_copy_that_is_stopped_goes_on_by_its_key_and_the_next_starts_over(levada, db, tmp_path):
    leading = LEADING_KEYS[db.engine]
    columns = {f"k{i}": kind for i, kind in enumerate(leading)} | {"word": "varchar(9)", "n": "decimal(9,2)"}
    declared = ", ".join(f"{name} {kind}" for name, kind in columns.items())
    db.execute(f"CREATE TABLE t ({declared}, pad text, PRIMARY KEY ({', '.join(columns)}))")
    words = ["a", "B", "é", "it's", "z\\"]
    db.insert("t", [(*leading.values(), word, n / 4, "x" * 900) for word in words for n in range(-600, 600)])
    source, state = db.url(capture="copy"), ("--state", tmp_path / "state", "--set", "memory=16MB")
    first = levada.stopped_midway("run", "--from", source, *state)
    rest = levada.once(source, *state).lines
    assert first
    assert rest
    assert first + rest == levada.once(source, *state).lines
    assert len(set(first + rest)) == 6000
