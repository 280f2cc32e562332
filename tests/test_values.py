"""A row is the same text whether it was copied or streamed, and that text is what SELECT shows."""

from contextlib import contextmanager
from datetime import UTC, datetime
from random import Random
from zoneinfo import ZoneInfo

import pytest

from harness.installs import REPOSITORY
from harness.random_tables import RandomColumns, text_literal
from harness.values import change_line, select_rows, select_texts

LENIENT = "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'"


@contextmanager
def global_setting(server, name, value):
    server.execute(f"SET GLOBAL {name} = {value}")
    try:
        yield
    finally:
        server.execute(f"SET GLOBAL {name} = DEFAULT")


def assert_same_lines(actual, expected):
    """Shows the first difference alone, since the lines are long."""
    for got, wanted in zip(actual, expected, strict=False):
        if got != wanted:
            at = next((i for i, (a, b) in enumerate(zip(got, wanted, strict=False)) if a != b), 0)
            around = slice(max(at - 120, 0), at + 80)
            assert got[around] == wanted[around]
    assert actual == expected


def check_values(levada, server, database, start, *tables):
    """The tables, which have only been inserted into since `start`, copy and stream as SELECT shows them."""
    rows = [(table, row) for table in tables for row in select_texts(server, database, table)]
    assert rows
    for op, source in (("READ", server.url(database)), ("CREATE", server.url(database, start=start))):
        expected = [change_line(database, table, op, after=row) for table, row in rows]
        assert_same_lines(sorted(levada.once(source).lines), sorted(expected))


def check_column(levada, server, database, definition, *literals):
    """As check_values, for one column that holds each of the literals and NULL. Returns its values."""
    start = server.position()
    rows = ", ".join(f"({i}, {literal})" for i, literal in enumerate([*literals, "NULL"]))
    server.execute(
        LENIENT, f"CREATE TABLE t (id INT PRIMARY KEY, v {definition})", f"INSERT INTO t VALUES {rows}"
    )
    check_values(levada, server, database, start, "t")
    return [row["v"] for row in select_rows(server, database, "t")][:-1]


def fill_random_table(server, table, random, columns, rows):
    definitions = ", ".join(f"c{i} {column.definition} NULL" for i, column in enumerate(columns))
    server.execute(LENIENT, f"CREATE TABLE {table} (id INT PRIMARY KEY, {definitions})")
    values = [
        ", ".join([str(row), *("NULL" if random.random() < 0.1 else column.literal() for column in columns)])
        for row in range(rows)
    ]
    server.execute(f"INSERT IGNORE INTO {table} VALUES ({'), ('.join(values)})")


def check_random_tables(levada, server, database, seed, count):
    random = Random(seed)
    kinds = RandomColumns(random, server.flavour)
    start = server.position()
    tables = [f"t{i}" for i in range(count)]
    for table in tables:
        columns = [kinds.any() for _ in range(random.randint(1, 16))]
        fill_random_table(server, table, random, columns, rows=random.choice([1, 10, 100]))
    check_values(levada, server, database, start, *tables)


def changes(levada, server, database, start):
    return [
        (r["op"], r["before"], r["after"]) for r in levada.once(server.url(database, start=start)).records
    ]


def test_edge_values_of_every_type_match_select(levada, any_server):
    start = any_server.position()
    any_server.run_script(REPOSITORY / "tests/data/types.sql")
    try:
        rows = select_texts(any_server, "probe", "types")
        copied = levada.once(any_server.url(tables="probe.types")).lines
        streamed = levada.once(any_server.url(tables="probe.types", start=start)).lines
    finally:
        any_server.execute("DROP DATABASE probe", "/*!80000 DROP ROLE reader */")
    assert len(rows) == 5
    assert_same_lines(copied, [change_line("probe", "types", "READ", after=row) for row in rows])
    assert_same_lines(streamed, [change_line("probe", "types", "CREATE", after=row) for row in rows])


def test_random_tables_match_select(levada, any_server, database):
    check_random_tables(levada, any_server, database, seed=0, count=25)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 11))
def test_many_random_tables_match_select(levada, any_server, database, seed):
    check_random_tables(levada, any_server, database, seed, count=100)


@pytest.mark.parametrize("any_server", ["8.0", "8.4", "9", "mariadb"], indirect=True)
@pytest.mark.parametrize("metadata", ["MINIMAL", "FULL"])
def test_logged_metadata_agrees_with_every_definition(levada, any_server, database, metadata):
    with global_setting(any_server, "binlog_row_metadata", metadata):
        check_random_tables(levada, any_server, database, seed=100, count=25)


@pytest.mark.parametrize("any_server", ["8.0", "8.4", "9", "mariadb"], indirect=True)
def test_full_metadata_is_enough_when_the_definition_is_gone(levada, any_server, database):
    any_server.execute(
        "CREATE TABLE t (y YEAR, id INT UNSIGNED PRIMARY KEY, g POINT, name VARCHAR(9) CHARSET gbk, b BLOB,"
        " e ENUM('é', 'b') CHARSET latin1, s SET('x', 'y'), d DECIMAL(20, 3), at DATETIME(2), n TINYINT)"
    )
    start = any_server.position()
    with global_setting(any_server, "binlog_row_metadata", "FULL"):
        any_server.execute(
            "INSERT INTO t VALUES (2000, 4e9, POINT(1, 2), '张', 'a', 'é', 3, -1.5, NOW(), -1)"
        )
    (row,) = select_texts(any_server, database, "t")
    any_server.execute("DROP TABLE t")
    lines = levada.once(any_server.url(database, start=start)).lines
    assert lines[0] == change_line(database, "t", "CREATE", after=row)


def test_updates_and_deletes_carry_whole_images(levada, any_server, database):
    random = Random(7)
    kinds = RandomColumns(random, any_server.flavour)
    columns = [kinds.any() for _ in range(15)] + ([] if any_server.is_mariadb else [kinds.json()])
    start = any_server.position()
    fill_random_table(any_server, "t", random, columns, rows=50)
    before = select_texts(any_server, database, "t")
    any_server.execute(f"UPDATE IGNORE t SET id = id + 100, c0 = {columns[0].literal()} ORDER BY id")
    after = select_texts(any_server, database, "t")
    any_server.execute("DELETE FROM t ORDER BY id", "TRUNCATE TABLE t")

    expected = [
        change_line(database, "t", "UPDATE", old, new) for old, new in zip(before, after, strict=True)
    ]
    expected += [change_line(database, "t", "DELETE", before=row) for row in after]
    expected += [change_line(database, "t", "TRUNCATE")]
    assert_same_lines(levada.once(any_server.url(database, start=start)).lines[50:], expected)


def test_a_row_of_500_columns_matches_select(levada, mysql, database):
    random = Random(3)
    kinds = RandomColumns(random, mysql.flavour)
    start = mysql.position()
    columns = [random.choice([kinds.integer, kinds.temporal, kinds.real])() for _ in range(500)]
    fill_random_table(mysql, "t", random, columns, rows=3)
    check_values(levada, mysql, database, start, "t")


def test_doubles_are_laid_out_as_the_server_does(levada, any_server, database):
    digits = ["1", "-1.5", "1.2345678901234567", "-9.999999999999999"]
    literals = [f"{mantissa}e{exponent}" for mantissa in digits for exponent in range(-20, 24)]
    check_column(
        levada, any_server, database, "DOUBLE", *literals, "5e-324", "2.2250738585072014e-308", "-0e0"
    )


@pytest.mark.parametrize("definition", ["FLOAT", "DOUBLE", "DOUBLE(5, 2)"])
def test_a_negative_zero_is_shown_as_the_server_does(levada, any_server, database, definition):
    check_column(levada, any_server, database, definition, "'-0'", "-1e-300", "'-1e-999'")


@pytest.mark.parametrize("any_server", ["mariadb"], indirect=True)
def test_a_two_digit_year_keeps_its_century(levada, any_server, database):
    start = any_server.position()
    any_server.execute("CREATE TABLE t (y YEAR(2))", "INSERT INTO t VALUES (1901), (2000), (2155)")
    for source in (any_server.url(database), any_server.url(database, start=start)):
        assert [record["after"]["y"] for record in levada.once(source).records] == [1901, 2000, 2155]


def test_an_empty_label_in_a_set_is_joined_as_the_server_does(levada, any_server, database):
    check_column(levada, any_server, database, "SET('', 'a', 'b')", *map(str, range(8)))


def test_names_that_need_escapes_give_valid_json(levada, mysql, database):
    start = mysql.position()
    mysql.execute(
        'CREATE TABLE `t"张` (`a"\\\nb` INT PRIMARY KEY, `b``é` INT)', 'INSERT INTO `t"张` VALUES (1, 2)'
    )
    check_values(levada, mysql, database, start, 't"张')


def test_null_in_a_column_with_a_default_stays_null(levada, any_server, database):
    start = any_server.position()
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v INT DEFAULT 7)", "INSERT INTO t VALUES (1, NULL)"
    )
    for source in (any_server.url(database), any_server.url(database, start=start)):
        assert [record["after"] for record in levada.once(source).records] == [{"id": 1, "v": None}]


def test_a_gbk_column_in_a_utf8_table_keeps_its_text(levada, any_server, database):
    assert check_column(levada, any_server, database, "VARCHAR(9) CHARSET gbk", "'张三 a'") == ["张三 a"]


def test_a_binary_value_keeps_its_trailing_zeros(levada, any_server, database):
    values = check_column(levada, any_server, database, "BINARY(16)", f"x'{'ff' * 15}00'", "''")
    assert values == ["/" * 20 + "AA==", "A" * 22 + "=="]


def test_generated_columns_are_written_like_any_other(levada, any_server, database):
    start = any_server.position()
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v INT AS (-id) VIRTUAL, s CHAR(9) AS (HEX(id)) STORED, z INT)",
        "INSERT INTO t (id, z) VALUES (255, 3)",
    )
    check_values(levada, any_server, database, start, "t")


@pytest.mark.parametrize("any_server", ["8.0", "8.4", "9", "mariadb"], indirect=True)
def test_invisible_columns_are_written(levada, any_server, database):
    assert check_column(levada, any_server, database, "INT, w INT INVISIBLE DEFAULT 5", "1") == [1]
    assert levada.once(any_server.url(database)).records[0]["after"] == {"id": 0, "v": 1, "w": 5}


@pytest.mark.parametrize("any_server", ["8.0", "8.4", "9"], indirect=True)
@pytest.mark.parametrize("metadata", ["MINIMAL", "FULL"])
def test_the_hidden_columns_of_functional_indexes_are_not_written(levada, any_server, database, metadata):
    start = any_server.position()
    with global_setting(any_server, "binlog_row_metadata", metadata):
        any_server.execute(
            "CREATE TABLE t (id INT PRIMARY KEY, j JSON, KEY ((id + 1)), KEY ((CAST(j AS UNSIGNED ARRAY))))",
            "ALTER TABLE t ADD later VARCHAR(5)",
            "INSERT INTO t VALUES (1, '[1, 2]', 'x')",
        )
    check_values(levada, any_server, database, start, "t")


@pytest.mark.parametrize("any_server", ["mariadb"], indirect=True)
@pytest.mark.parametrize("metadata", ["NO_LOG", "MINIMAL", "FULL"])
def test_the_hidden_hash_of_a_long_unique_key_is_dropped(levada, any_server, database, metadata):
    with global_setting(any_server, "binlog_row_metadata", metadata):
        definition = "TEXT, UNIQUE (v), UNIQUE (id, v(2000)), UNIQUE (v(9)) USING HASH"
        assert check_column(levada, any_server, database, definition, "'a'", "'b'") == ["a", "b"]


@pytest.mark.parametrize("any_server", ["mariadb"], indirect=True)
def test_times_in_the_old_formats_match_select(levada, any_server, database):
    random = Random(5)
    kinds = RandomColumns(random, "mariadb")
    start = any_server.position()
    with global_setting(any_server, "mysql56_temporal_format", "OFF"):
        fill_random_table(any_server, "t", random, [kinds.temporal() for _ in range(150)], rows=40)
    assert "mariadb-5.3" in any_server.query("SHOW CREATE TABLE t")[0][1]
    check_values(levada, any_server, database, start, "t")


@pytest.mark.parametrize("any_server", ["mariadb"], indirect=True)
def test_uuids_of_every_version_and_variant_match_select(levada, any_server, database):
    uuids = [
        f"'01234567-89ab-{version:x}def-{variant}123-456789abcd00'"
        for version in range(8)
        for variant in "08c"
    ]
    check_column(levada, any_server, database, "UUID", *uuids, "UUID()", f"'{'0' * 32}'")


@pytest.mark.parametrize("any_server", ["mariadb"], indirect=True)
@pytest.mark.parametrize("wrapped", ["ON", "OFF"])
def test_compressed_columns_are_uncompressed(levada, any_server, database, wrapped):
    any_server.execute(f"SET column_compression_zlib_wrap = {wrapped}")
    literals = [f"REPEAT('é', {count})" for count in (0, 1, 120, 30_000, 500_000)]
    check_column(levada, any_server, database, "MEDIUMTEXT COMPRESSED CHARSET latin1", *literals)


@pytest.mark.parametrize("any_server", ["5.7", "8.0", "8.4", "9"], indirect=True)
def test_large_and_deep_json_matches_select(levada, any_server, database):
    large = "JSON_OBJECT('s', REPEAT('x\"', 40000), 'i', -70000, 'a', JSON_ARRAY(REPEAT('y', 7e4), 70000))"
    deep = f"'{'[' * 99}1{']' * 99}'"
    check_column(levada, any_server, database, "JSON", large, deep, "'{}'", "'[1.0, -0.0, 1e15, 1e-7]'")


def test_a_minimal_image_leaves_out_what_it_lacks(levada, any_server, database):
    start = any_server.position()
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, a INT DEFAULT 7, b TEXT, c INT)",
        "INSERT INTO t VALUES (1, 1, 'x', NULL)",
        "SET binlog_row_image = MINIMAL",
        "INSERT INTO t (id, c) VALUES (2, NULL)",
        "UPDATE t SET b = NULL, c = 3 WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
        "SET binlog_row_image = FULL",
        "DELETE FROM t",
    )
    assert changes(levada, any_server, database, start) == [
        ("CREATE", {}, {"id": 1, "a": 1, "b": "x", "c": None}),
        ("CREATE", {}, {"id": 2, "c": None}),
        ("UPDATE", {"id": 1}, {"b": None, "c": 3}),
        ("DELETE", {"id": 2}, {}),
        ("DELETE", {"id": 1, "a": 1, "b": None, "c": 3}, {}),
    ]


def test_a_minimal_insert_that_sets_no_column_is_still_a_change(levada, mysql, database):
    start = mysql.position()
    mysql.execute(
        "CREATE TABLE t (a INT DEFAULT 7)", "SET binlog_row_image = MINIMAL", "INSERT INTO t VALUES ()"
    )
    assert changes(levada, mysql, database, start) == [("CREATE", {}, {})]


def test_a_noblob_image_leaves_out_unchanged_blobs(levada, any_server, database):
    start = any_server.position()
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, a INT, b TEXT)",
        "INSERT INTO t VALUES (1, 1, 'x')",
        "SET binlog_row_image = NOBLOB",
        "UPDATE t SET a = 2",
        "UPDATE t SET b = 'y'",
    )
    assert changes(levada, any_server, database, start)[1:] == [
        ("UPDATE", {"id": 1, "a": 1}, {"id": 1, "a": 2}),
        ("UPDATE", {"id": 1, "a": 2}, {"id": 1, "a": 2, "b": "y"}),
    ]


@pytest.mark.parametrize("any_server", ["8.0", "8.4", "9"], indirect=True)
def test_partial_json_updates_give_whole_documents(levada, any_server, database):
    random = Random(11)
    kinds = RandomColumns(random, any_server.flavour)
    legs = [".a", ".bb", '."k \\" \\n é"', ".é", '.""', "[0]", "[1]", "[7]", "[last]", "[last-1]", "[last-9]"]
    member = 'JSON_OBJECT("a", JSON_ARRAY(1, JSON_OBJECT("bb", 2), "x"), "é", JSON_ARRAY())'
    document = f"JSON_OBJECT('a', {member}, 'bb', JSON_ARRAY({member}, 5), 'padding', REPEAT('p', 2000))"

    def edited(column):
        for _ in range(random.randint(1, 3)):
            path = text_literal(
                "$" + random.choice(legs[:4]) + "".join(random.choices(legs, k=random.randint(0, 2)))
            )
            function = random.choice(["JSON_SET", "JSON_SET", "JSON_REPLACE", "JSON_REMOVE"])
            value = "" if function == "JSON_REMOVE" else f", {kinds.json_literal(depth=2)}"
            column = f"{function}({column}, {path}{value})"
        return column

    start = any_server.position()
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, i JSON, n INT, j JSON, k JSON)",
        f"INSERT INTO t VALUES (1, NULL, 0, {document}, {document}), (2, '1', 0, {document}, NULL)",
        "SET binlog_row_value_options = PARTIAL_JSON",
    )
    expected = []
    rows = select_texts(any_server, database, "t")
    for step in range(150):
        j = document if step % 10 == 9 else edited("j")
        any_server.execute(f"UPDATE t SET n = n + 1, j = {j}, k = {edited('k') if step % 2 else 'k'}")
        before, rows = rows, select_texts(any_server, database, "t")
        expected += [
            change_line(database, "t", "UPDATE", *images) for images in zip(before, rows, strict=True)
        ]

    file, offset = start.split(":")
    events = any_server.query(f"SHOW BINLOG EVENTS IN '{file}' FROM {offset}")
    assert sum(event[2] == "Update_rows_partial" for event in events) > 100
    assert_same_lines(levada.once(any_server.url(database, start=start)).lines[2:], expected)


def test_a_partial_json_update_with_no_document_stops_and_names_the_setting(levada, mysql, database):
    start = mysql.position()
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, j JSON)",
        "INSERT INTO t VALUES (1, JSON_OBJECT('a', 1, 'padding', REPEAT('p', 200)))",
        "SET binlog_row_value_options = PARTIAL_JSON, binlog_row_image = MINIMAL",
        "UPDATE t SET j = JSON_SET(j, '$.a', 2)",
    )
    outcome = levada.run("run", "--from", mysql.url(database, start=start), "--once")
    assert outcome.status == 1
    assert "column 'j'" in outcome.stderr
    assert "binlog_row_image=FULL" in outcome.stderr


@pytest.mark.parametrize("zone", ["+05:30", "-08:00", "Europe/Lisbon", "Australia/Lord_Howe"])
def test_time_zone_moves_timestamps_and_nothing_else(levada, mysql, database, zone):
    instants = [1, 1_711_846_799, 1_711_846_800, 1_729_990_799, 1_729_990_800, 2**31 - 1]
    start = mysql.position()
    mysql.execute(
        LENIENT,
        "CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP(1) NULL, dt DATETIME DEFAULT '2024-06-01')",
        "INSERT INTO t (id, ts) VALUES (0, 0), "
        + ", ".join(f"({at}, FROM_UNIXTIME({at}))" for at in instants),
    )
    rules = ZoneInfo(zone) if "/" in zone else datetime.strptime(zone, "%z").tzinfo
    shown = [f"{datetime.fromtimestamp(at, UTC).astimezone(rules):%F %T}.0" for at in instants]
    for source in (mysql.url(database), mysql.url(database, start=start)):
        rows = [record["after"] for record in levada.once(source, "--set", f"sink.time_zone={zone}").records]
        assert [row["ts"] for row in rows] == ["0000-00-00 00:00:00.0", *shown]
        assert {row["dt"] for row in rows} == {"2024-06-01 00:00:00"}


def test_an_unknown_time_zone_is_refused_before_any_data(levada, mysql, database):
    outcome = levada.run("run", "--from", mysql.url(database), "--set", "sink.time_zone=Mars/Olympus")
    assert outcome.status == 78
    assert "'Mars/Olympus' is not a time zone" in outcome.stderr
