"""`levada test`, as docs/testing.md describes it."""

import json
import re
import shlex
import socket
import sys
from textwrap import dedent

import pytest

from harness.installs import REPOSITORY

LOGS = "source: tail:/nowhere/*.log\n"
SHOP = "source: mysql://cdc@127.0.0.1:1/shop\n"
ORDERS = "tables: CREATE TABLE orders (id INT PRIMARY KEY, city VARCHAR(20), n TINYINT)\n"
INSERT = """input: ['{"op":"CREATE","after":{"id":1,"city":"São Paulo"}}']\n"""


@pytest.fixture
def attempt(levada, tmp_path):
    def run(pipeline, cases, *flags):
        (tmp_path / "p.yaml").write_text(dedent(pipeline))
        (tmp_path / "p.test.yaml").write_text(dedent(cases))
        return levada.run("test", tmp_path / "p.yaml", *flags)

    return run


def block(key, lines):
    return f"{key}: |\n" + "".join(f"  {line}\n" for line in lines)


@pytest.mark.parametrize(
    "cases", sorted(REPOSITORY.glob("examples/**/*.test.yaml")), ids=lambda path: path.name
)
def test_the_examples_pass_their_own_tests(levada, monkeypatch, cases):
    monkeypatch.chdir(REPOSITORY)
    command = re.match(r"(#.*\n)+", cases.read_text())[0].replace("#", "").replace("\\\n", " ")
    said = levada.run(*shlex.split(command)[1:]).check().stdout
    assert f"ok     {cases.relative_to(REPOSITORY)}:" in said


def test_a_difference_shows_the_lines_and_the_member(attempt, tmp_path):
    rows = [f'{{"id":{number},"m":{{"x":1.50}}}}' for number in range(9)]
    expected = [*rows[:4], '{"m": {"x": 1.5}, "id": 4}', *rows[5:]]
    outcome = attempt(LOGS, "name: digits\n" + block("input", rows) + block("output", expected))
    assert outcome.status == 1
    assert outcome.lines == [
        f"FAILED {tmp_path}/p.test.yaml:1: digits",
        "    output (- expected, + found):",
        "      ...",
        f"      {rows[2]}",
        f"      {rows[3]}",
        f"    - {expected[4]}",
        f"    + {rows[4]}",
        f"      {rows[5]}",
        f"      {rows[6]}",
        "      ...",
        "    in line 5, m.x: expected 1.5, found 1.50",
        "0 passed, 1 failed",
    ]


@pytest.mark.parametrize(
    ("expectation", "told"),
    [
        ("output: [a1]\nrejects: [line 2]", "+ a3"),
        ("output: [a1, a3, a4]\nrejects: [line 2]", "- a4"),
        ("output: [a3, a1]\nrejects: [line 2]", "+ a1"),
        ("output: [a1, a3]", "+ line 2: "),
        ("rejects: [line 1]", "- line 1"),
        ("routes: [t1, t1]\nrejects: [line 2]", "+ t3"),
        ("stops: boom\nrejects: [line 2]", "did not stop"),
    ],
)
def test_each_unmet_expectation_fails(attempt, expectation, told):
    pipeline = LOGS + "transforms: [extract: 'a(?<n>.)']\nsink: kafka://127.0.0.1:1/t{n}"
    cases = f"input: [a1, b2, a3]\n{expectation}\n---\ninput: [a1]\noutput: [a1]\nroutes: [t1]\n"
    outcome = attempt(pipeline, cases)
    assert (outcome.status, outcome.lines[-1]) == (1, "1 passed, 1 failed")
    assert told in outcome.stdout


def test_it_agrees_with_a_real_run_on_every_kind_of_column(mysql, database, levada, attempt, tmp_path):
    table = (
        "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, a TINYINT, b SMALLINT UNSIGNED, c INT UNSIGNED, "
        "d DECIMAL(30,4), e DOUBLE, f FLOAT, g BIT(5), h YEAR, i DATE, j TIME(3), k DATETIME(6), "
        "l TIMESTAMP(2) NULL, m ENUM('x','y'), n SET('p','q'), o TEXT, p JSON, q VARBINARY(9), r DATE)"
    )
    mysql.execute("SET sql_mode = ''", table)
    start = mysql.position()
    mysql.execute(
        "INSERT INTO t VALUES (18446744073709551615, -5, 65535, 4294967295, -1234567890123456789012.5, "
        "0.1, 2.5, 17, 2024, '2024-02-29', '10:11:12.5', '2024-02-29 01:02:03.000004', "
        "'2024-02-29 01:02:03.45', 'y', 'p,q', "
        "'é\\n\"', '{\"k\": [1, null]}', x'00ff', '0000-00-00')",
        "INSERT INTO t (id) VALUES (1)",
        "UPDATE t SET a = 7",
        "DELETE FROM t WHERE id = 1",
        "TRUNCATE t",
    )
    source = mysql.url(database, start=start)
    changes = levada.once(source).lines
    pipeline = (
        f"source: {source}\ntransforms:\n  - filter: a > 0\n"
        '  - compute: {columns: {z: "concat(d * 2, m, l, typeof(id), typeof(b), typeof(k))"}}\n'
        "sink: '-?format=maxwell-json&time_zone=+08:00'\n"
    )
    (tmp_path / "real.yaml").write_text(pipeline)
    real = levada.run("run", tmp_path / "real.yaml", "--once").check().lines
    assert len(real) == 3
    cases = block("tables", [table]) + block("input", changes) + block("output", real)
    outcome = attempt(pipeline, cases + "ignore: [ts, xid, xoffset, commit]")
    assert outcome.status == 0, outcome.stdout + outcome.stderr


@pytest.mark.parametrize(
    ("sink", "route"),
    [
        ("'-'", "shop.orders"),
        ("kafka://127.0.0.1:1", "shop.orders"),
        ("kafka://127.0.0.1:1/in_{city}", "in_S_u00e3o_u0020Paulo"),
        ("kafka://127.0.0.1:1/x?format=canal-json&dynamic_topic=.*", "shop"),
        ("file:/out/{table}/{city}?format=parquet", "/out/orders/São Paulo"),
        ("hudi:/lake/{database}/{table}", "/lake/shop/orders"),
        ("postgres://etl@127.0.0.1:1/dw?table=ods_{table}", "ods_orders"),
    ],
)
def test_routes_are_named_as_the_sink_names_them(attempt, sink, route):
    outcome = attempt(f"{SHOP}sink: {sink}", f"{ORDERS}{INSERT}routes: [{route}]")
    assert outcome.status == 0, outcome.stdout + outcome.stderr


@pytest.mark.parametrize(
    ("pipeline", "cases"),
    [
        (
            "source: {url: 'tail:/x', multiline: '^\\S'}\ntransforms: [grep: cause]",
            "input: [a, b, ' cause', c]\noutput: [b, ' cause']",
        ),
        (
            LOGS + "transforms: [extract: '(?<n>\\d)', stamp: {columns: {id: '{uuid()}'}}]",
            """input: [a1]\nformat: json\nignore: [id, file]\noutput: ['{"line":"a1","offset":0,"n":"1"}']""",
        ),
        (
            "source: kafka://127.0.0.1:1/app\nsink: file:/out/{topic}/{timestamp:%Y}",
            "input: [a]\noutput: [a]\nroutes: [/out/app/2026]",
        ),
        (
            "source: kafka://127.0.0.1:1/t?format=json\ndead_letters: file:/nowhere",
            """input: ['{"a":1}', '{"a":']\noutput: ['{"a":1}']\nrejects: [line 2]""",
        ),
        ("source: kafka://127.0.0.1:1/t?format=json", """input: ['{"a":']\nstops: JSON"""),
        (
            "source: file:/data/trips?format=csv\ntransforms: [spark_sql: SELECT sum(km) AS km FROM <SRC>]",
            """input: ['{"km":1}', '{"km":2}']\noutput: ['{"km":3}']""",
        ),
        (
            f"name: a\n{LOGS}---\nname: b\n{LOGS}transforms: [grep: y]",
            "pipeline: b\ninput: [x, y]\noutput: [y]",
        ),
        (LOGS, "input: ['${HOME}']\noutput: ['${HOME}']"),
    ],
)
def test_input_is_read_as_the_source_would_read_it(attempt, pipeline, cases):
    outcome = attempt(pipeline, cases)
    assert outcome.status == 0, outcome.stdout + outcome.stderr


def test_a_program_of_ones_own_is_run(attempt):
    command = json.dumps([sys.executable, str(REPOSITORY / "examples/add_domain.py")])
    cases = """input: ['{"email":"a@B.org"}']\noutput: ['{"email":"a@B.org","domain":"b.org"}']"""
    attempt(f"source: file:/x\ntransforms: [exec: {command}]", cases).check()


def test_it_needs_no_secret_reaches_nothing_and_writes_nothing(attempt, levada, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        pipeline = f"""
            source: {{url: "mysql://cdc:${{UNSET}}@{address}/shop", password_file: /nowhere}}
            sink:
              url: kafka://{address}/t?format=avro&registry=http://{address}
              password: ${{UNSET}}
            dead_letters: file:{tmp_path}/rejected
            """
        attempt(pipeline, f"{ORDERS}{INSERT}routes: [t]").check()
        for fetching in (
            f"source: kafka://{address}/t?format=json&schema=http://{address}/s",
            f"source: file:/x\ntransforms: [conform: 'http://{address}/s']",
        ):
            outcome = attempt(fetching, "input: ['{}']\noutput: []")
            assert (outcome.status, "cannot fetch this schema" in outcome.stderr) == (78, True)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p.test.yaml", "p.yaml"]


def test_control_characters_are_shown_and_not_sent(attempt):
    assert "    + a\\x1b[2J" in attempt(LOGS, 'input: ["a\\e[2J"]\noutput: []').lines


@pytest.mark.parametrize(
    ("pipeline", "cases", "cause"),
    [
        (LOGS, "", "holds no test"),
        (LOGS, "- input: [a]", "a test is a map"),
        (LOGS, "input: [a]", "expects nothing"),
        (LOGS, "input: [a]\nouptut: [a]", "p.test.yaml:2: unknown option 'ouptut'"),
        (LOGS, 'input: [{"a": 1}]\noutput: []', "write `input: |`"),
        (LOGS, "input: [a]\noutput: []\nformat: arrow", "is not text"),
        (LOGS + "transforms: [grpe: a]", "input: [a]\noutput: []", "did you mean 'grep'"),
        (f"name: a\n{LOGS}---\nname: b\n{LOGS}", "input: [a]\noutput: []", "one of their names: a, b"),
        (SHOP, INSERT + "output: []", "must declare its tables"),
        (SHOP, f"tables: CREATE TABLE t (a NOTYPE)\n{INSERT}output: []", "tables: line 1"),
        (SHOP, ORDERS + INSERT.replace("city", "town") + "output: []", "shop.orders has no column 'town'"),
        (SHOP, ORDERS + INSERT.replace('"id":1', '"id":1,"n":200') + "output: []", "does not fit tinyint"),
        (SHOP, ORDERS + INSERT.replace('"id":1,', "") + "output: []", "id: it needs a value"),
        (SHOP, ORDERS + INSERT.replace("CREATE", "INSERT") + "output: []", "line 1 of the input: its op"),
        (SHOP, ORDERS + INSERT.replace("CREATE", "UPDATE") + "output: []", "needs the member before"),
    ],
)
def test_a_faulty_test_ends_with_status_78(attempt, pipeline, cases, cause):
    outcome = attempt(pipeline, cases)
    assert outcome.status == 78
    assert cause in outcome.stderr
