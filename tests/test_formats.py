"""The JSON formats, as docs/formats.md describes them."""

import json
import re
import time
from datetime import UTC, datetime, timedelta

import pytest

from format_examples import MANUAL, example, run_example
from harness.levada import parse_record

ORDERS = "CREATE TABLE orders (id INT PRIMARY KEY, status VARCHAR(9), note TEXT)"
NEW, PAID = ({"id": 1, "status": status, "note": None} for status in ("new", "paid"))
INSERT, UPDATE = "INSERT INTO orders VALUES (1, 'new', NULL)", "UPDATE orders SET status = 'paid'"


@pytest.fixture
def source(mysql, database):
    """The changes from here on."""
    return mysql.url(database, start=mysql.position())


@pytest.fixture
def run(levada, source):
    return lambda options: levada.once(source, "--to", f"-?{options}")


@pytest.fixture
def run_template(levada, source, tmp_path):
    def run_with(template, **options):
        sink = {"url": "-", "format": "template", "template": template, **options}
        file = tmp_path / "pipeline.yaml"
        file.write_text(json.dumps({"source": {"url": source}, "sink": sink}))
        return levada.run("run", file, "--once")

    return run_with


def test_the_table_of_values_holds_copied_and_streamed(levada, mysql, database, source):
    table = re.search(r"\| Column \| Stored \|.*?\n\n", MANUAL, re.DOTALL)[0]
    dialects, _, *rows = (re.findall("`(.*?)`", line) for line in table.strip().splitlines())
    mysql.execute(
        "SET sql_mode = '', time_zone = '+00:00'",
        f"CREATE TABLE t ({', '.join(f'c{i} {row[0]}' for i, row in enumerate(rows))})",
        f"INSERT INTO t VALUES ({', '.join(row[1] for row in rows)})",
    )
    for column, dialect in enumerate(dialects, 2):
        expected = ",".join(f'"c{i}":{row[column]}' for i, row in enumerate(rows))
        for url in (source, mysql.url(database)):
            outcome = levada.once(url, "--to", f"-?values={dialect}")
            assert f'"after":{{{expected}}}' in outcome.stdout
            assert outcome.stderr.count("0000-00-00") == (2 if dialect in ("debezium", "flink-sql") else 0)


@pytest.mark.parametrize(("heading", "line"), [("debezium-json", 0), ("canal-json", 2), ("maxwell-json", 1)])
def test_a_format_writes_its_example(run, mysql, database, heading, line):
    def pattern(text):
        varying = r'("(?:ts\w*|es|xid|pos|thread|server_id|file)"|"","id"):[^,]*'
        return re.sub(varying, r"\1", text.strip().replace(database, "shop"))

    mysql.execute(ORDERS, INSERT, UPDATE)
    assert pattern(run(f"format={heading}").lines[line]) == pattern(example(heading, "json"))


@pytest.mark.parametrize("heading", ["template", "Matching a Flink CDC deserializer"])
def test_a_template_writes_its_example(levada, mysql, database, source, tmp_path, heading):
    mysql.execute(ORDERS, INSERT, UPDATE)
    _, update = run_example(levada, heading, source, tmp_path).lines
    assert update.replace(database, "shop") == example(heading, "json").strip()


def test_json_is_a_template(run, run_template, mysql):
    mysql.execute(ORDERS, INSERT, UPDATE, "DELETE FROM orders", "TRUNCATE orders")
    five = {
        "db": "{database}",
        "tableName": "{table}",
        "before": "{before}",
        "after": "{after}",
        "op": "{op}",
    }
    assert run_template(five).check().lines == run("format=json").lines


def test_a_template_gives_each_view_of_the_rows(run_template, mysql):
    mysql.execute(ORDERS, INSERT, "UPDATE orders SET id = 2, status = NULL", "DELETE FROM orders")
    fields = "before after row key changed_before changed_after changed_names before.id after.id row.ID"
    outcome = run_template([f"{{{field}}}" for field in fields.split()], missing_image=None, omit_nulls=True)
    old, new = {"id": 1, "status": "new"}, {"id": 2}
    assert outcome.check().records == [
        [None, old, old, {"id": 1}, None, None, None, None, 1, 1],
        [old, new, new, new, old, {"id": 2, "status": None}, ["id", "status"], 1, 2, 2],
        [new, None, new, new, None, None, None, 2, None, 2],
    ]


def test_a_template_fills_a_partial_row_in_from_its_before_image(run_template, mysql):
    rekey = "UPDATE orders SET id = 2, status = 'sent', note = 'n'"
    mysql.execute(ORDERS, INSERT, "SET binlog_row_image = MINIMAL", UPDATE, rekey)
    outcome = run_template(["{op}", "{after}", "{row}", "{row.id}"], key_changes="split").check()
    whole = {"id": 2, "status": "sent", "note": "n"}
    assert outcome.records[1:] == [
        ["UPDATE", {"status": "paid"}, {"id": 1, "status": "paid"}, 1],
        ["DELETE", {}, {"id": 1}, 1],
        ["CREATE", whole, whole, 2],
    ]
    mysql.execute("UPDATE orders SET id = 3")
    assert "would lose 'status'" in run_template(["{op}"], key_changes="split").stderr


def test_a_template_gives_positions_and_times(run_template, mysql):
    mysql.execute(ORDERS)
    file, start = mysql.position().split(":")
    began = time.time()
    mysql.execute("SET timestamp = 1700000000", "INSERT INTO orders (id) VALUES (1), (2)")
    events = {event[2]: event for event in mysql.query(f"SHOW BINLOG EVENTS IN '{file}' FROM {start}")}
    fields = (
        "row_index server_id thread_id transaction_id gtid time time:s time:ms time:ns commit_time:us now:ms"
    )
    template = {"at": "{file}:{offset}"} | {field: f"{{{field}}}" for field in fields.split()}
    _, second = run_template(template, time_zone="+01:00").check().records
    assert began <= (second.pop("now:ms") + 1) / 1e3 <= time.time()
    assert second == {
        "at": f"{file}:{events['Write_rows'][1]}",
        "row_index": 1,
        "server_id": mysql.port,
        "thread_id": mysql.scalar("SELECT CONNECTION_ID()"),
        "transaction_id": int(re.search(r"xid=(\d+)", events["Xid"][5])[1]),
        "gtid": "",
        "time": f"{datetime.fromtimestamp(1700000000, UTC) + timedelta(hours=1):%F %T}",
        "time:s": 1700000000,
        "time:ms": 1700000000 * 10**3,
        "commit_time:us": 1700000000 * 10**6,
        "time:ns": 1700000000 * 10**9,
    }


def test_constants_keep_their_type(run_template, mysql):
    mysql.execute(ORDERS, INSERT)
    (line,) = run_template([2, 0.5, True, None, '"2"', "007", "", 'a"{{b}}', {}, {"\n": []}]).check().lines
    assert line == r'[2,0.5,true,null,"2","007","","a\"{b}",{},{"\n":[]}]'


@pytest.mark.parametrize(
    ("template", "options", "message"),
    [
        ({"a": {"b": "{tabel}"}}, {}, "did you mean {table}?"),
        ({"a": {"after": None}}, {}, "a: YAML takes {after} for a map"),
        ({"a": "x{row}"}, {}, "must be the whole value"),
        ({"a": "{op"}, {}, "a brace without its partner"),
        ({"a": "{time:days}"}, {}, "{time} takes no ':days'"),
        ({"a": "{row.total}"}, {}, "names the column 'total'"),
        (None, {}, "needs the option template"),
        ("{op}", {"op_labels": {"create": "I"}}, "at least read, create, update and delete"),
        ("{op}", {"op_labels": {"insert": "I"}}, "'insert' is not one of"),
        ("{op}", {"missing_image": "none"}, "is not one of: {}, null, omit"),
        ("{op}", {"format": "json"}, "the option template is only for"),
        ("{op}", {"with_schema": True}, "the option with_schema is only for debezium-json"),
    ],
)
def test_a_mistake_is_named(run_template, mysql, template, options, message):
    mysql.execute(ORDERS, INSERT)
    outcome = run_template(template, **options)
    assert (outcome.status, outcome.lines) == (78, [])
    assert message in outcome.stderr


@pytest.mark.parametrize(
    ("options", "written"),
    [
        ("format=json", True),
        ("format=debezium-json", True),
        ("format=canal-json&schema_events=false", True),
        ("format=template&template={op}", True),
        ("format=template&template={row}", False),
        ("format=debezium-json&truncates=false", False),
        ("format=debezium-json&values=flink-sql", False),
        ("format=canal-json&values=flink-sql", False),
        ("format=maxwell-json", False),
    ],
)
def test_a_truncation_is_written_or_warned_of(run, mysql, database, options, written):
    mysql.execute(ORDERS, "TRUNCATE orders")
    outcome = run(options)
    assert len(outcome.records) == written
    assert (f"{database}.orders was truncated or is copied again" in outcome.stderr) != written


def test_debezium_has_the_gtid_and_the_time_of_the_commit(levada, private_server):
    server = private_server(gtid=True)
    url = server.url(server.create_database(), start=server.position())
    began = time.time()
    server.execute(ORDERS, "SET timestamp = 1700000000", INSERT)
    (record,) = levada.once(url, "--to", "-?format=debezium-json").records
    assert record["source"]["gtid"] == re.sub(r":1-", ":", server.gtid_set())
    assert began <= record["source"]["ts_us"] / 1e6 <= record["ts_us"] / 1e6 <= time.time()


def test_canal_groups_the_rows_of_an_event_and_of_a_copy(levada, run, mysql, database):
    mysql.execute(ORDERS, f"INSERT INTO orders (id) VALUES {','.join(f'({id})' for id in range(250))}")
    ids = [str(id) for id in range(250)]
    _, event = run("format=canal-json").records
    assert [row["id"] for row in event["data"]] == ids
    copied = levada.once(mysql.url(database), "--to", "-?format=canal-json").records
    assert [row["id"] for record in copied for row in record["data"]] == ids
    assert max(len(record["data"]) for record in copied) == 100


def test_maxwell_marks_the_last_row_of_each_transaction(run, mysql):
    mysql.execute(ORDERS, "BEGIN", INSERT, UPDATE, "COMMIT", "UPDATE orders SET id = 2")
    records = run("format=maxwell-json&key_changes=split").records
    assert [(r["type"], r.get("commit"), r["data"], r.get("old")) for r in records] == [
        ("insert", None, NEW, None),
        ("update", True, PAID, {"status": "new"}),
        ("delete", None, PAID, None),
        ("insert", True, PAID | {"id": 2}, None),
    ]
    assert records[0]["xid"] == records[1]["xid"] != records[2]["xid"] == records[3]["xid"]


def test_maxwell_copies_rows_as_a_bootstrap(levada, mysql, database):
    mysql.execute(
        "CREATE TABLE t (s SET('x', 'y'), none SET('x'), j JSON, b BLOB, n DECIMAL(4, 2), d DOUBLE)",
        "INSERT INTO t VALUES ('x,y', '', '[1]', 'ab', 1.5, 1)",
    )
    (record,) = levada.once(mysql.url(database), "--to", "-?format=maxwell-json").records
    assert abs(record.pop("ts") - time.time()) < 120
    data = parse_record('{"s":["x","y"],"none":[],"j":[1],"b":"YWI=","n":1.50,"d":1.0}')
    assert repr(record) == repr(
        {"database": database, "table": "t", "type": "bootstrap-insert", "data": data}
    )
    (record,) = levada.once(mysql.url(database), "--to", "-?format=maxwell-json&values=flink-sql").records
    assert record["type"] == "insert"


def test_maxwell_describes_schema_changes(run, mysql, database):
    create = "/* first */ CREATE TABLE t (id INT UNSIGNED PRIMARY KEY)"
    alter = "ALTER TABLE t ADD e ENUM('a'), ADD at DATETIME(3)"
    mysql.execute("SET timestamp = 1700000000", create, alter, "DROP TABLE t")
    table = {"database": database, "table": "t"}
    old = table | {"columns": [{"type": "int", "name": "id", "signed": False}], "primary-key": ["id"]}
    added = [
        {"type": "enum", "name": "e", "enum-values": ["a"]},
        {"type": "datetime", "name": "at", "column-length": 3},
    ]
    event = table | {"ts": 1700000000000}
    assert run("format=maxwell-json&schema_events=true").records == [
        event | {"type": "table-create", "def": old, "sql": create},
        event
        | {"type": "table-alter", "old": old, "def": old | {"columns": old["columns"] + added}, "sql": alter},
        event | {"type": "table-drop", "sql": "DROP TABLE `t` /* generated by server */"},
    ]
