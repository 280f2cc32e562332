"""The `schema_changes` policy, as docs/schema-changes.md describes it."""

import re

import pytest

from harness.installs import REPOSITORY

HISTORY = [
    "INSERT INTO t VALUES (2, 'b', 20)",
    "ALTER TABLE t ADD COLUMN added INT AFTER id",
    "INSERT INTO t VALUES (3, 7, 'c', 30)",
    "ALTER TABLE t DROP COLUMN name",
    "INSERT INTO t VALUES (4, 8, 40)",
    "ALTER TABLE t RENAME COLUMN n TO m",
    "INSERT INTO t VALUES (5, 9, 50)",
    "TRUNCATE t",
    "INSERT INTO t VALUES (6, 10, 60)",
]

# What each row of HISTORY becomes, and where the truncation falls.
SHOWN = {
    "follow": ["id=2 name=b n=20", "id=3 added=7 name=c n=30", "id=4 added=8 n=40", "id=5 added=9 m=50",
               "TRUNCATE", "id=6 added=10 m=60"],
    "lenient": ["id=2 name=b n=20", "id=3 name=c n=30 added=7", "id=4 name=None n=40 added=8",
                "id=5 name=None n=None added=9 m=50", "id=6 name=None n=None added=10 m=60"],
    "ignore": ["id=2 name=b n=20", "id=3 name=c n=30", "id=4 name=None n=40", "id=5 name=None n=None",
               "id=6 name=None n=None"],
    "ignore include_changes=rename_column,truncate": [
        "id=2 name=b n=20", "id=3 name=c n=30", "id=4 name=None n=40", "id=5 name=None m=50", "TRUNCATE",
        "id=6 name=None m=60"],
    "follow exclude_changes=add_column,truncate": [
        "id=2 name=b n=20", "id=3 name=c n=30", "id=4 n=40", "id=5 m=50", "id=6 m=60"],
}  # fmt: skip


def shown(outcome):
    """Each record's columns in their order, or its operation if it has no row."""
    return [" ".join(f"{k}={v}" for k, v in r["after"].items()) or r["op"] for r in outcome.records]


@pytest.fixture
def run(levada, mysql, database, tmp_path):
    """Runs a pipeline over a table of one row, going on from where it last ended."""
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9) NOT NULL, n INT)",
        "INSERT INTO t VALUES (1, 'a', 10)",
    )

    def run(policy, *more):
        settings = [f"--set={setting}" for setting in f"schema_changes={policy}".split()]
        source = mysql.url(database)
        return levada.run("run", "--from", source, "--once", "--state", tmp_path / "state", *settings, *more)

    return run


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("policy", SHOWN)
def test_rows_take_the_shape_of_the_policy_wherever_runs_end(mysql, run, policy, restarts):
    assert shown(run(policy).check()) == ["id=1 name=a n=10"]
    rows = []
    for statement in HISTORY:
        mysql.execute(statement)
        if restarts:
            rows += shown(run(policy).check())
    assert rows + shown(run(policy).check()) == SHOWN[policy]


def test_stop_waits_at_each_change_until_it_is_accepted_and_loses_nothing(mysql, run):
    run("stop").check()
    mysql.execute("ALTER TABLE t ADD INDEX (n)", *HISTORY)
    rows, changes, accept = [], [], []
    while (outcome := run("stop", *accept)).status != 0:
        rows += shown(outcome)
        again = run("stop", *accept)
        assert (outcome.status, again.status, again.lines) == (78, 78, [])
        stop = r"\.t changed at binlog\.\d+:\d+: (.*?);.*\n.*--set (accept_changes=\S+)"
        change, setting = re.search(stop, outcome.stderr).groups()
        assert re.search(stop, again.stderr).groups() == (change, setting)
        assert change not in changes
        changes.append(change)
        accept = ["--set", setting]
    assert changes == ["add_column added", "drop_column name", "rename_column n to m", "truncate"]
    assert rows + shown(outcome) == SHOWN["follow"]


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("ALTER TABLE t MODIFY n BIGINT", "change_type n to bigint"),
        ("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, name)", "change_key"),
        ("RENAME TABLE t TO u", "rename_table to "),
        ("DROP TABLE t", "drop_table"),
    ],
)
def test_stop_names_the_change_and_lets_included_kinds_and_new_tables_by(mysql, run, statement, named):
    policy = "stop include_changes=add_column"
    run(policy).check()
    mysql.execute(
        "CREATE TABLE v (id INT)", "ALTER TABLE v ADD x INT", "INSERT INTO v VALUES (1, 2)", statement
    )
    outcome = run(policy)
    assert (outcome.status, shown(outcome)) == (78, ["id=1 x=2"])
    assert named in outcome.stderr


def test_a_type_is_kept_only_while_it_holds_the_values(mysql, run):
    run("ignore").check()
    mysql.execute(
        "ALTER TABLE t MODIFY name VARCHAR(99)",
        "INSERT INTO t VALUES (2, NULL, 20)",
        "ALTER TABLE t MODIFY n BIGINT",
        "INSERT INTO t VALUES (3, 'c', 30000000000)",
    )
    outcome = run("ignore")
    assert (outcome.status, shown(outcome)) == (78, ["id=2 name=None n=20"])
    assert "column n is now bigint, whose values cannot stay int" in outcome.stderr
    assert shown(run("ignore include_changes=change_type").check()) == ["id=3 name=c n=30000000000"]


def test_a_key_that_needs_a_withheld_column_stops_the_run(mysql, run):
    run("ignore").check()
    mysql.execute("ALTER TABLE t RENAME COLUMN id TO code", "INSERT INTO t VALUES (2, 'b', 20)")
    outcome = run("ignore")
    assert (outcome.status, outcome.lines) == (78, [])
    assert "its key now has column code" in outcome.stderr
    assert shown(run("ignore include_changes=rename_column").check()) == ["code=2 name=b n=20"]


def test_lenient_keeps_columns_of_every_type_across_a_dropped_table(mysql, run):
    types = [
        "ENUM('a')",
        "DECIMAL(50, 2)",
        "JSON",
        "BLOB",
        "DATETIME(3)",
        "TIME",
        "BIT(3)",
        "SET('a')",
        "FLOAT",
    ]
    mysql.execute(f"CREATE TABLE v (id INT, {', '.join(f'c{i} {type}' for i, type in enumerate(types))})")
    mysql.execute("INSERT INTO v (id) VALUES (1)")
    run("lenient").check()
    mysql.execute("DROP TABLE v", "CREATE TABLE v (day DATE, id INT)")
    run("lenient").check()
    mysql.execute("SET sql_mode = ''", "INSERT INTO v VALUES ('0000-00-00', 2)")
    nulls = " ".join(f"c{i}=None" for i in range(len(types)))
    assert shown(run("lenient").check()) == [f"id=2 {nulls} day=0000-00-00"]


@pytest.mark.parametrize("policy", ["stop", "lenient", "ignore"])
def test_the_truncation_before_a_new_copy_always_goes_through(mysql, run, policy):
    run(policy).check()
    mysql.execute("SET binlog_format = STATEMENT", "UPDATE t SET n = 11")
    assert shown(run(f"{policy} source.on_gap=copy").check()) == ["TRUNCATE", "id=1 name=a n=11"]


def test_shapes_stay_in_order_when_many_batches_are_on_their_way(mysql, run):
    run("lenient").check()
    rounds, rows = 12, 4000
    mysql.execute(f"SET cte_max_recursion_depth = {rows}")
    for i in range(1, rounds + 1):
        numbers = f"WITH RECURSIVE s (v) AS (SELECT 1 UNION ALL SELECT v + 1 FROM s WHERE v < {rows})"
        mysql.execute(
            f"ALTER TABLE t ADD c{i} TEXT" + (f", DROP c{i - 1}" if i > 1 else ""),
            f"INSERT INTO t {numbers} SELECT {i * rows} + v, '', {i}, REPEAT('x', 200) FROM s",
        )
    images = [record["after"] for record in run("lenient").check().records]
    assert len(images) == rounds * rows
    for image in images:
        assert list(image.values())[3:] == [None] * (image["n"] - 1) + ["x" * 200]


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("schema_changes=evolve", "not one of: follow, stop, lenient, ignore"),
        ("include_changes=add.column", "the kinds are: add_column"),
        ("exclude_changes=change_key", "change_key cannot be withheld"),
    ],
)
def test_a_policy_that_cannot_be_is_refused(levada, setting, said):
    outcome = levada.run("run", "--from", "binlog:none", "--set", setting)
    assert outcome.status == 78
    assert said in outcome.stderr


def test_the_documented_pipeline_runs(levada, mysql, database, run, tmp_path):
    page = (REPOSITORY / "docs/schema-changes.md").read_text()
    file = tmp_path / "pipeline.yaml"
    file.write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    source = mysql.url(database, start=mysql.position())
    mysql.execute(*HISTORY)
    *before, last = SHOWN["lenient"]
    assert shown(levada.once(source, file)) == [*before, "TRUNCATE", last]
