"""`levada flink-cdc`: what a Flink CDC pipeline becomes, and what it then delivers."""

import json
import re
import time
from decimal import Decimal

import pytest

from harness import lake
from harness.installs import REPOSITORY
from harness.processes import wait_until

EXAMPLE = REPOSITORY / "examples/flink-cdc.yaml"
OFFLINE = {"type": "mysql", "hostname": "127.0.0.1", "username": "cdc", "tables": "shop.t"}
KAFKA = {"type": "kafka", "properties.bootstrap.servers": "127.0.0.1:9"}


@pytest.fixture
def write(tmp_path):
    """Writes a Flink CDC file. `source` adds to a source that is never reached."""

    def write(source=None, sink=None, **parts):
        file = tmp_path / "flink.yaml"
        pipeline = {"source": OFFLINE | (source or {}), "sink": sink or {"type": "values"}, **parts}
        file.write_text(json.dumps(pipeline, indent=1, ensure_ascii=False))
        return file

    return write


@pytest.fixture
def flink(levada, mysql, database, write):
    """Runs a Flink CDC pipeline over the test's database, to its end."""

    def flink(source=None, *flags, **parts):
        server = {"port": mysql.port, "username": "root", "password": "", "tables": rf"{database}.\.*"}
        return levada.run("flink-cdc", write(server | (source or {}), **parts), "--once", *flags).check()

    return flink


@pytest.fixture
def orders(mysql, database):
    mysql.execute(
        "CREATE TABLE orders (id INT PRIMARY KEY, n INT, s VARCHAR(20), d DECIMAL(8, 2),"
        " at DATETIME, ts TIMESTAMP)",
        "SET time_zone = '+00:00'",
        "INSERT INTO orders VALUES (1, 7, ' héllo ', 12.75, '2024-01-02 03:04:05', '2024-01-02 20:00:00')",
    )
    return f"{database}.orders"


def tables_of(outcome):
    return sorted(f"{record['db']}.{record['tableName']}" for record in outcome.records)


def rows_of(outcome):
    return [record["after"] for record in outcome.records]


# The source


def test_patterns_part_at_bare_dots_and_match_in_any_case(mysql, database, flink):
    for name in ("a1", "a22", "A3", "ab", "b", "bb", "c"):
        mysql.execute(f"CREATE TABLE {name} (id INT)", f"INSERT INTO {name} VALUES (1)")
    source = {"tables": rf"{database}.a[0-9]{{1\,2}}, {database}.^b$|c", "tables.exclude": r"\.*.a2\."}
    assert tables_of(flink(source)) == [f"{database}.{name}" for name in ("A3", "a1", "b", "c")]


def test_each_startup_mode_starts_where_it_says(mysql, orders, flink):
    file, position = mysql.position().split(":")
    mysql.execute("INSERT INTO orders (id) VALUES (2)")
    later = int(time.time()) + 1
    wait_until(lambda: time.time() >= later, "the next second")
    mysql.execute("INSERT INTO orders (id) VALUES (3)")

    def seen(mode, **options):
        source = {f"scan.startup.{key}": value for key, value in {"mode": mode, **options}.items()}
        return [(record["op"], record["after"]["id"]) for record in flink(source).records]

    assert seen("initial") == seen("snapshot") == [("READ", 1), ("READ", 2), ("READ", 3)]
    assert seen("earliest-offset") == [("CREATE", 1), ("CREATE", 2), ("CREATE", 3)]
    assert seen("latest-offset") == []
    offset = {"specific-offset.file": file, "specific-offset.pos": position}
    assert seen("specific-offset", **offset) == [("CREATE", 2), ("CREATE", 3)]
    assert seen("timestamp", **{"timestamp-millis": later * 1000}) == [("CREATE", 3)]


def test_a_password_is_taken_as_written_and_never_shown(levada, mysql, database, orders, flink, tmp_path):
    password = "p$$w${HOME}@/#"
    mysql.execute(f"CREATE USER {database} IDENTIFIED BY '{password}'", f"GRANT ALL ON *.* TO {database}")
    login = {"username": database, "password": password}
    rules = {
        "transform": [{"source-table": orders, "projection": "id, '$${x}' || s AS t", "filter": "n > 1"}]
    }
    direct, printed = flink(login, **rules), flink(login, "--print", **rules)
    assert rows_of(direct) == [{"id": 1, "t": "$${x} héllo "}]
    assert "p$" not in printed.stdout + printed.stderr + direct.stderr

    (tmp_path / "levada.yaml").write_text(printed.stdout)
    again = levada.run("run", tmp_path / "levada.yaml", "--once", env={"SOURCE_PASSWORD": password})
    mysql.execute(f"DROP USER {database}")
    assert again.check().lines == direct.lines


def test_two_files_of_one_name_do_not_share_a_position_in_silence(levada, mysql, database, write, tmp_path):
    mysql.execute("CREATE TABLE a (id INT PRIMARY KEY)", "CREATE TABLE b LIKE a", "INSERT INTO a VALUES (1)")

    def run(file, table):
        source = {"port": mysql.port, "username": "root", "tables": f"{database}.{table}"}
        path = write(source, pipeline={"name": "copied"}).rename(tmp_path / file)
        return levada.run("flink-cdc", path, "--once", "--state", tmp_path / "state")

    assert rows_of(run("a.yaml", "a").check()) == [{"id": 1}]
    mysql.execute("INSERT INTO a VALUES (2)")
    other = run("b.yaml", "b")
    assert (other.status, "another pipeline, that of a.yaml" in other.stderr) == (78, True)

    renamed = run("c.yaml", "a").check()
    assert (rows_of(renamed), "pipeline.name" in renamed.stderr) == ([{"id": 2}], False)
    assert "a c.yaml that said something else" in run("c.yaml", "b").check().stderr
    assert "pipeline.name" not in run("c.yaml", "b").check().stderr


# Transforms and routes

EXPRESSIONS = {
    "n / 2": 3,
    "-n / 2 + n % 4 * 2": 3,
    "d / 2": Decimal("6.375"),
    "ROUND(d, 1)": Decimal("12.8"),
    "CEIL(d) + FLOOR(d) + ABS(-1)": 26,
    "CAST(d AS INT)": 12,
    "CAST(s AS INT)": None,
    "CAST(n AS STRING)": "7",
    "CAST('1.25' AS DECIMAL(5, 1))": Decimal("1.3"),
    "UPPER(TRIM(s)) || '''' || LOWER('B')": "HÉLLO'b",
    "CONCAT('a', SUBSTR(s, 2, 2), SUBSTRING(s FROM 4 FOR 1))": "ahél",
    "CHAR_LENGTH(s)": 7,
    "CHAR_LENGTH(UUID())": 36,
    r"REGEXP_REPLACE(s, '[lo]', '\1')": r" hé\1\1\1 ",
    "COALESCE(NULL, n)": 7,
    "IF(n BETWEEN 1 AND 7 AND n NOT IN (1, 2), 'y', 'n')": "y",
    "IF(s LIKE 'l+o' AND s NOT LIKE '^h', 'y', 'n')": "y",
    "CASE n WHEN 1 THEN 'one' WHEN 7 THEN 'seven' END": "seven",
    "CASE WHEN n IS NULL OR NOT n > 1 THEN 1 ELSE 2 END": 2,
    "DATE_FORMAT(`at`, 'yyyy-MM-dd''T''HH:mm%')": "2024-01-02T03:04%",
    "DATE_FORMAT(ts, 'yyyyMMdd HH')": "20240103 04",
    "TO_DATE('02/01/2024', 'dd/MM/yyyy')": "2024-01-02",
    "TIMESTAMPDIFF(DAY, TO_TIMESTAMP('2023-12-30 04:00:00'), `at`)": 2,
    "DATE_FORMAT(TIMESTAMPADD(MONTH, n, `at`), 'yyyy-MM')": "2024-08",
    "FROM_UNIXTIME(44)": "1970-01-01 08:00:44",
    "UNIX_TIMESTAMP('1970-01-01 08:00:44')": 44,
    "IF(UNIX_TIMESTAMP() > 0 AND NOW() > ts, 'y', 'n')": "y",
    "IF(LOCALTIMESTAMP > `at` AND CURRENT_DATE > `at`, 'y', 'n')": "y",
    "IF(LOCALTIME = CURRENT_TIME AND CURRENT_TIMESTAMP = NOW(), 'y', 'n')": "y",
    "__namespace_name__ || '.' || __table_name__ || __data_event_type__": ".orders+I",
    "op_ts": 0,
}


def test_expressions_mean_what_they_do_in_flink(orders, flink):
    projection = ", ".join(["id", *(f"{expression} AS c{i}" for i, expression in enumerate(EXPRESSIONS))])
    outcome = flink(
        {"metadata.list": "op_ts"},
        transform=[{"source-table": orders, "projection": projection}],
        pipeline={"local-time-zone": "Asia/Shanghai"},
    )
    [row] = rows_of(outcome)
    assert dict(zip(EXPRESSIONS, list(row.values())[1:], strict=True)) == EXPRESSIONS


@pytest.mark.parametrize(
    ("projection", "expected"),
    [
        ("n, `id`", {"n": 7, "id": 1}),
        ("id AS code, n twice", {"code": 1, "twice": 7}),
        (r"\*, n + 1 AS n, n * 2 AS m", {"id": 1, "n": 8, "m": 14}),
        ("__table_name__, *", {"__table_name__": "t", "id": 1, "n": 7}),
    ],
)
def test_a_projection_reads_the_tables_own_columns(mysql, database, flink, projection, expected):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 7)")
    [row] = rows_of(flink(transform=[{"source-table": f"{database}.t", "projection": projection}]))
    assert list(row.items()) == list(expected.items())


@pytest.mark.parametrize(
    ("condition", "ids"), [("n <> 7", [2, 3]), ("NOT n > 5", [2, 3]), ("n <= 5", [3]), ("twice = 14", [1])]
)
def test_a_filter_takes_null_as_flink_does_and_sees_computed_columns(mysql, orders, flink, condition, ids):
    mysql.execute("INSERT INTO orders (id, n) VALUES (2, NULL), (3, 5)")
    rule = {"source-table": orders, "projection": "id, n * 2 AS twice", "filter": condition}
    assert [row["id"] for row in rows_of(flink(transform=[rule]))] == ids


def test_a_table_takes_the_first_transform_rule_that_matches(mysql, database, orders, flink):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (2, 3)")
    rules = [
        {"source-table": orders, "projection": "id"},
        {"source-table": rf"{database}.\.*", "projection": "id, n + 1 AS m"},
    ]
    assert sorted(rows_of(flink(transform=rules)), key=len) == [{"id": 1}, {"id": 2, "m": 4}]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("ALL_MATCH", ["lake.all", "lake.all", "ods.t_s1", "ods.t_s2", "ods.t_u", "x.n2"]),
        ("FIRST_MATCH", ["lake.all", "ods.t_u", "x.n2"]),
    ],
)
def test_routes_rename_copy_and_merge(mysql, database, flink, mode, expected):
    for name in ("s1", "s2", "u"):
        mysql.execute(f"CREATE TABLE {name} (id INT PRIMARY KEY)", f"INSERT INTO {name} VALUES (1)")
    routes = [
        {"source-table": f"{database}.s(2)", "sink-table": "x.n$1"},
        {"source-table": f"{database}.s[0-9]", "sink-table": "lake.all", "description": "shards"},
        {"source-table": rf"{database}.\.*", "sink-table": "ods.t_<>", "replace-symbol": "<>"},
    ]
    assert tables_of(flink(route=routes, pipeline={"route-mode": mode})) == expected


def test_merged_shards_keep_every_column_by_default(mysql, database, flink):
    start = dict(zip(("file", "pos"), mysql.position().split(":"), strict=True))
    mysql.execute(
        "CREATE TABLE s1 (id INT PRIMARY KEY, a INT)", "CREATE TABLE s2 (id INT PRIMARY KEY, b INT)"
    )
    mysql.execute(
        "INSERT INTO s1 VALUES (1, 1)", "INSERT INTO s2 VALUES (2, 2)", "INSERT INTO s1 VALUES (3, 3)"
    )
    source = {f"scan.startup.specific-offset.{key}": value for key, value in start.items()}
    route = [{"source-table": rf"{database}.s\.", "sink-table": "lake.s"}]
    rows = rows_of(flink(source | {"scan.startup.mode": "specific-offset"}, route=route))
    assert rows[1:] == [{"id": 2, "a": None, "b": 2}, {"id": 3, "a": 3, "b": None}]


# What is printed


@pytest.mark.parametrize(
    ("behavior", "lists", "expected"),
    [
        (None, {}, ["schema_changes: lenient"]),
        ("LENIENT", {"exclude": ["drop"]}, ["schema_changes: lenient", "include_changes: [truncate]"]),
        ("try_evolve", {}, ["schema_changes: follow"]),
        ("evolve", {"include": ["column", "create.table"], "exclude": ["rename.column"]},
         ["schema_changes: follow", "exclude_changes: [drop_table, rename_column, truncate]"]),
        ("exception", {"exclude": ["alter"]}, ["schema_changes: stop", "exclude_changes: [change_type]"]),
        ("ignore", {"include": ["add"]}, ["schema_changes: ignore"]),
    ],
)  # fmt: skip
def test_behaviours_become_policies(levada, write, behavior, lists, expected):
    sink = {"type": "values"} | {f"{key}.schema.changes": kinds for key, kinds in lists.items()}
    file = write(sink=sink, pipeline={"schema.change.behavior": behavior})
    lines = levada.run("flink-cdc", file, "--print").check().lines
    assert [line for line in lines if "_changes:" in line] == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"server-id": "5400-5404"}, "server_id: 5400"),
        ({"hostname": "::1", "port": 3307}, "mysql://[::1]:3307"),
        ({"jdbc.properties.useSSL": False}, "tls: off"),
        ({"jdbc.properties.useSSL": False, "debezium.database.ssl.mode": "required"}, "tls: on"),
        (
            {"scan.startup.mode": "specific-offset", "scan.startup.specific-offset.gtid-set": "0-1-7"},
            "start: 0-1-7",
        ),
    ],
)
def test_source_keys_become_options(levada, write, source, expected):
    assert expected in levada.run("flink-cdc", write(source), "--print").check().stdout


def test_secrets_of_the_sink_and_of_flags_are_masked(levada, write):
    jaas = 'a.ScramLoginModule required username="app" password="hunter \\"2";'
    security = {"security.protocol": "SASL_SSL", "sasl.mechanism": "SCRAM-SHA-256", "sasl.jaas.config": jaas}
    file = write(sink=KAFKA | {f"properties.{key}": value for key, value in security.items()})
    flags = ["--set", "source.url=mysql://u:hunter@127.0.0.1", "--set", "sink.ssl.key.password=hunter"]
    outcome = levada.run("flink-cdc", file, "--print", *flags).check()
    assert "hunter" not in outcome.stdout + outcome.stderr
    for expected in ("user: app", "sasl: SCRAM-SHA-256", "tls: true", "${SINK_PASSWORD}", "${SOURCE_URL}"):
        assert expected in outcome.stdout


def test_what_looks_like_a_variable_is_warned_of_and_not_shown(levada, write):
    def said(source, *flags):
        return levada.run("flink-cdc", write(source), "--print", *flags).stderr

    warned = said({"password": "${SESAME}"})
    assert "password: ${...} is not expanded" in warned
    assert "SESAME" not in warned
    assert "hostname: ${...} is not expanded" in said({"hostname": "${HOST}"})
    assert "not expanded" not in said({"password": "${SESAME}"}, "--set", "source.password=other")
    assert "not expanded" not in said({"password": "pa$$word"})


def test_tuning_keys_are_noted_once(levada, write):
    file = write({"connect.timeout": "9s", "scan.snapshot.fetch.size": 9}, pipeline={"parallelism": 4})
    notes = levada.run("flink-cdc", file, "--print").check().stderr
    assert notes.count("no need of") == 1
    assert "connect.timeout, parallelism, scan.snapshot.fetch.size" in notes


# What is refused


def test_all_that_cannot_be_honoured_is_refused_at_once_with_its_line(levada, write):
    rules = [
        {"source-table": "a.b", "filter": "MY_UDF(n) > 1", "converter-after-transform": "SOFT_DELETE"},
        {"source-table": r"a.\.*", "projection": "n + 1"},
    ]
    file = write(
        {"scan.startup.mode": "snapshot", "tables.exclude": "a.(?!x)", "server-idd": 1,
         "jdbc.properties.sslMode": "VERIFY_IDENTITY", "debezium.database.ssl.keystore": "a.jks"},
        KAFKA | {"key.format": "csv", "sink.tableId-to-topic.mapping": "a.b:c",
                 "properties.interceptor.classes": "A", "exclude.schema.changes": ["table"]},
        transform=rules,
        route=[{"source-table": "orders", "sink-table": "topic"}],
        pipeline={"user-defined-function": [{"name": "f"}], "execution.runtime-mode": "BATCH"},
    )  # fmt: skip
    outcome = levada.run("flink-cdc", file)
    assert outcome.status == 78
    lines = file.read_text().splitlines()
    errors = re.findall(rf"error: {re.escape(str(file))}:(\d+): (.*)", outcome.stderr)
    refused = [(lines[int(line) - 1].split('"')[1], message) for line, message in errors]
    assert all(key in message for key, message in refused)
    assert sorted(key for key, _ in refused) == sorted(
        ["scan.startup.mode", "tables.exclude", "server-idd", "jdbc.properties.sslMode",
         "debezium.database.ssl.keystore", "key.format", "sink.tableId-to-topic.mapping",
         "properties.interceptor.classes", "exclude.schema.changes", "filter", "converter-after-transform",
         "source-table", "projection", "source-table", "sink-table", "user-defined-function",
         "execution.runtime-mode"]
    )  # fmt: skip
    assert "did you mean 'server-id'?" in outcome.stderr


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("s LIKE 'a%'", "regular expression"),
        ("DATE_FORMAT(t, 'EEE') = 'x'", "no 'EEE' in a time format"),
        ("UPPER(a, b) = 'x'", "UPPER does not take 2 arguments"),
        ('s = "x"', "single quotes"),
        ("n >", "it ends where a value should be"),
        ("(" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_expression_is_explained(levada, write, condition, said):
    outcome = levada.run("flink-cdc", write(transform=[{"source-table": "a.b", "filter": condition}]))
    assert outcome.status == 78
    assert said in outcome.stderr


def test_other_connectors_are_refused_by_name(levada, write):
    outcome = levada.run("flink-cdc", write({"type": "oracle"}, {"type": "doris", "fenodes": "x"}))
    assert outcome.status == 78
    assert re.findall("levada has no (.*)", outcome.stderr) == ["'oracle' source", "'doris' sink"]


def test_the_example_translates(levada):
    assert "to: lake.orders" in levada.run("flink-cdc", EXAMPLE, "--print").check().stdout


def test_the_documented_template_runs(levada, mysql, database, tmp_path):
    mysql.execute("CREATE TABLE t (id INT, day DATE, n INT)", "INSERT INTO t VALUES (1, '1970-01-03', NULL)")
    page = (REPOSITORY / "docs/flink-cdc.md").read_text()
    (tmp_path / "levada.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    assert levada.once(mysql.url(database), tmp_path / "levada.yaml").records == [
        {"database": database, "tableName": "t", "data": {"id": 1, "day": 2}, "type": "insert"}
    ]


# Kafka


@pytest.fixture
def deliver(mysql, database, kafka, flink):
    """Runs a copy and then some changes into a topic of three partitions, and returns its messages."""

    def deliver(**options):
        kafka.create_topic(database, 3)
        sink = KAFKA | {"properties.bootstrap.servers": f"PLAINTEXT://{kafka.address}", "topic": database}
        mysql.execute("CREATE TABLE k (id INT PRIMARY KEY, s TEXT)", "INSERT INTO k VALUES (1, 'é')")
        flink(sink=sink | options)
        mysql.execute("UPDATE k SET s = NULL", "UPDATE k SET id = 2", "TRUNCATE k")
        mysql.execute("ALTER TABLE k DROP s, ADD z INT FIRST", "INSERT INTO k VALUES (9, 3)")
        flink(sink=sink | options)
        return kafka.messages(database)

    return deliver


@pytest.mark.slow
def test_debezium_json_has_the_shape_of_flink_cdcs_and_goes_to_the_first_partition(database, deliver):
    messages = deliver(**{"sink.add-tableId-to-header-enabled": True, "sink.custom-header": "a:{1}; b:2"})
    source = f'"source":{{"db":"{database}","table":"k"}}}}'
    assert [message.value.decode() for message in messages] == [
        '{"before":null,"after":{"id":1,"s":"é"},"op":"c",' + source,
        '{"before":{"id":1,"s":"é"},"after":{"id":1,"s":null},"op":"u",' + source,
        '{"before":{"id":1,"s":null},"after":null,"op":"d",' + source,
        '{"before":null,"after":{"id":2,"s":null},"op":"c",' + source,
        '{"before":null,"after":{"id":3,"s":null,"z":9},"op":"c",' + source,
    ]
    keys = [f'{{"TableId":"{database}.k","id":{id}}}'.encode() for id in (1, 1, 1, 2, 3)]
    assert [(message.partition, message.key) for message in messages] == [(0, key) for key in keys]
    table = {"namespace": b"", "schemaName": database.encode(), "tableName": b"k"}
    assert all(message.headers == table | {"a": b"{1}", "b": b"2"} for message in messages)


@pytest.mark.slow
def test_canal_json_has_the_shape_of_flink_cdcs(database, deliver):
    messages = deliver(**{"value.format": "canal-json", "partition.strategy": "hash-by-key"})
    table = f'"database":"{database}","table":"k","pkNames":["id"]}}'
    assert [message.value.decode() for message in messages if message.key.endswith(b":1}")] == [
        '{"old":null,"data":[{"id":1,"s":"é"}],"type":"INSERT",' + table,
        '{"old":[{"id":1,"s":"é"}],"data":[{"id":1,"s":null}],"type":"UPDATE",' + table,
        '{"old":null,"data":[{"id":1,"s":null}],"type":"DELETE",' + table,
    ]


# A column's type, what is stored, and what Flink CDC 3.5 writes.
VALUES = [
    ("TINYINT", "-3", "-3"),
    ("BIGINT UNSIGNED", "18446744073709551610", "1.844674407370955161E+19"),
    ("DECIMAL(12, 2)", "10.5", "10.5"),
    ("DECIMAL(12, 2)", "-100", "-1E+2"),
    ("DECIMAL(12, 2)", "101", "101"),
    ("DECIMAL(12, 2)", "0", "0"),
    ("DECIMAL(30, 10)", "0.000001", "0.000001"),
    ("DECIMAL(30, 10)", "-0.00000015", "-1.5E-7"),
    ("DECIMAL(50, 10)", "1.5", '"1.5000000000"'),
    ("DOUBLE", "1e20", "1.0E20"),
    ("BIT(9)", "257", '"AQE="'),
    ("DATETIME", "'2024-02-03 04:05:00'", '"2024-02-03 04:05:00"'),
    ("DATETIME(6)", "'2024-02-03 04:05:06.12'", '"2024-02-03 04:05:06.12"'),
    ("TIMESTAMP(3)", "'2024-02-03 04:05:06.1'", '"2024-02-03 04:05:06.1Z"'),
]


@pytest.mark.slow
def test_values_are_spelled_as_flink_cdc_spells_them(mysql, database, kafka, flink):
    mysql.execute(f"CREATE TABLE t ({', '.join(f'c{i} {value[0]}' for i, value in enumerate(VALUES))})")
    mysql.execute(
        "SET time_zone = '+00:00'", f"INSERT INTO t VALUES ({', '.join(value[1] for value in VALUES)})"
    )
    flink(sink=KAFKA | {"properties.bootstrap.servers": kafka.address})
    [message] = kafka.messages(f"{database}.t")
    row = ",".join(f'"c{i}":{value[2]}' for i, value in enumerate(VALUES))
    assert f'"after":{{{row}}}' in message.value.decode()
    assert json.loads(message.key) == {"TableId": f"{database}.t"}


def test_the_hudi_sink_keeps_a_table_for_each_of_the_sources(mysql, database, orders, flink, tmp_path):
    sink = {"type": "hudi", "path": f"file://{tmp_path}/lake/", "hoodie.table.type": "MERGE_ON_READ"}
    flink({"treat-tinyint1-as-boolean.enabled": False}, sink=sink)
    mysql.execute("UPDATE orders SET n = 8", "INSERT INTO orders (id, n) VALUES (2, 9)")
    flink(sink=sink)
    rows = lake.read(tmp_path / "lake" / database / "orders")
    assert sorted((row["id"], row["n"]) for row in rows) == [(1, 8), (2, 9)]


def test_what_the_hudi_sink_cannot_honour_is_refused(levada, write):
    sink = {"type": "hudi", "path": "hdfs://127.0.0.1:9/lake", "table.properties.compaction.delta_commits": 2}
    file = write(sink=sink, transform=[{"source-table": "shop.t", "partition-keys": "day"}])
    outcome = levada.run("flink-cdc", file, "--print")
    assert outcome.status == 78
    for key in ("path", "partition-keys", "table.properties.compaction.delta_commits"):
        assert key in outcome.stderr


@pytest.mark.parametrize(("enabled", "written"), [(True, [False, True, 2]), (False, [0, 1, 2])])
def test_tinyint_1_is_a_boolean_unless_the_source_says_not(mysql, database, flink, kafka, enabled, written):
    mysql.execute("CREATE TABLE t (b BOOLEAN PRIMARY KEY)", "INSERT INTO t VALUES (0), (1), (2)")
    sink = {"type": "kafka", "properties.bootstrap.servers": kafka.address}
    flink({"treat-tinyint1-as-boolean.enabled": enabled}, sink=sink)
    values = [json.loads(message.value)["after"]["b"] for message in kafka.messages(f"{database}.t")]
    assert repr(values) == repr(written)
