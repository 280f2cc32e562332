"""The `exec` transform, with programs that behave and programs that do not."""

import json
import sys
import textwrap

import pytest

from harness.installs import REPOSITORY
from harness.replay import Replay


@pytest.fixture
def run(tmp_path, mysql, database, levada):
    """Runs the example program with `body` in place of its `transform(rows)`."""

    def run_with(body, *arguments, source=None, **options):
        program = tmp_path / "program.py"
        program.write_text(
            "import os, time\nimport pyarrow as pa\nimport add_domain\n"
            f"def transform(rows):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
            "add_domain.transform = transform\nadd_domain.main()\n"
        )
        step = {"exec": {"command": [sys.executable, "-B", str(program)], **options}}
        path = tmp_path / "pipeline.yaml"
        path.write_text(json.dumps({"source": source or mysql.url(database), "transforms": [step]}))
        return levada.run("run", path, "--once", *arguments, env={"PYTHONPATH": str(REPOSITORY / "examples")})

    return run_with


def test_a_program_that_changes_nothing_changes_nothing(mysql, database, levada, run):
    source = mysql.url(database, start=mysql.position())
    mysql.execute(
        "SET sql_mode = '', cte_max_recursion_depth = 5000",
        "CREATE TABLE t (id INT PRIMARY KEY, day DATE, at DATETIME(3), span TIME, state ENUM('a','b'), "
        "amount DECIMAL(12,2), wide DECIMAL(65,5), document JSON, body TEXT)",
        "INSERT INTO t WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3000) "
        "SELECT i, ELT(1 + i % 3, '0000-00-00', '2024-02-00', '2024-02-29'), NOW(3), '-100:00:00', "
        "1 + i % 2, i / 7, -i / 3, JSON_ARRAY(i), IF(i % 2, REPEAT('é', 1000), NULL) FROM n",
        "UPDATE t SET state = 'a' WHERE id < 100",
        "DELETE FROM t WHERE id > 2900",
    )
    assert run("return rows", source=source).check().lines == levada.once(source).lines


def test_a_program_may_filter_reorder_and_compute(mysql, database, run):
    source = mysql.url(database, start=mysql.position())
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, n INT)",
        "INSERT INTO t VALUES (1, 1), (2, -2), (3, 3), (4, -4)",
        "UPDATE t SET n = n * IF(id < 3, -1, 2)",
    )
    body = """
        kept = [row for row in reversed(rows.to_pylist()) if row["n"] > 0]
        schema = pa.schema([("__row__", pa.int64()), ("id", pa.int32()), ("even", pa.bool_())])
        return pa.Table.from_pylist([row | {"even": row["n"] % 2 == 0} for row in kept], schema)
    """
    replay = Replay(mysql).apply(run(body, source=source).check().records)
    replay.assert_rows(database, "t", mysql.query_dicts("SELECT id, n % 2 = 0 AS even FROM t WHERE n > 0"))


FAULTS = {
    "os._exit(3)": "the program exited with status 3",
    "os.write(1, b'hello, world')": "not a valid Arrow IPC stream",
    "time.sleep(60)": "did not answer within 3s",
    "rows = rows.drop_columns('__row__')": "lacks the int64 column __row__",
    "rows = rows.set_column(2, '__row__', pa.array([7] * len(rows)))": "that it was not sent",
    "rows = rows.append_column('late', rows['id'])": "other columns or types",
    "rows = rows.set_column(1, 'document', pa.array(['{'] * len(rows)))": "document is not JSON",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_program_stops_the_run_and_loses_nothing(mysql, database, run, tmp_path, fault):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, document JSON)", "INSERT INTO t VALUES (1, '1')")
    state = ("--state", tmp_path / "state")
    first = run("return rows", *state).check()
    mysql.execute("INSERT INTO t VALUES (2, '2')")

    failed = run(f"if len(rows): {fault}\nreturn rows", *state, timeout="3s")
    assert (failed.status, failed.lines) == (1, []), failed.stderr
    assert FAULTS[fault] in failed.stderr

    mended = run("return rows", *state).check()
    Replay(mysql).apply(first.records + mended.records).assert_equals_select(database, "t")
