"""Whatever would lose changes is never silent."""

import pytest

from harness.changes import brief
from harness.replay import Replay


@pytest.fixture
def run(levada, tmp_path):
    return lambda url: levada.run("run", "--once", "--from", url, "--state", tmp_path)


@pytest.mark.parametrize("gtid", [False, True])
def test_a_purged_binlog_stops_the_pipeline_until_it_may_copy_again(private_server, run, gtid):
    server = private_server("5.7", gtid=gtid)
    database = server.create_database()
    server.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    replay = Replay(server).apply(run(server.url(database)).check().records)
    server.execute("UPDATE t SET id = 2")
    server.restart()
    server.execute(f"PURGE BINARY LOGS TO '{server.position().split(':')[0]}'")
    stopped = run(server.url(database))
    assert (stopped.status, stopped.lines) == (1, [])
    assert "purged" in stopped.stderr
    assert "on_gap=copy" in stopped.stderr
    replay.apply(run(server.url(database, on_gap="copy")).check().records).assert_equals_select(database, "t")


@pytest.mark.parametrize("by_gtid", [False, True])
def test_a_binlog_that_was_reset_is_not_mistaken_for_the_old_one(private_server, run, by_gtid):
    server = private_server("5.7", gtid=by_gtid)
    database = server.create_database()
    server.execute("CREATE TABLE t (id INT)")
    run(server.url(database, start=server.gtid_set() if by_gtid else "snapshot")).check()
    server.execute("DO SLEEP(1.1)", "RESET MASTER")
    assert "past the end" in run(server.url(database)).stderr
    server.execute(*["INSERT INTO t VALUES (1)"] * 10)
    outcome = run(server.url(database))
    assert (outcome.status, outcome.lines) == (1, [])


@pytest.mark.parametrize("policy", ["copy", "skip"])
def test_a_write_logged_as_a_statement_names_its_table(any_server, database, run, policy):
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, a TEXT)",
        "CREATE TABLE calm (id INT)",
        "INSERT INTO calm VALUES (1)",
    )
    run(any_server.url(database)).check()
    any_server.execute(
        "INSERT INTO t VALUES (1, '')", "SET binlog_format = STATEMENT", "UPDATE t SET a = 'private'"
    )
    any_server.execute("SET binlog_format = ROW", "INSERT INTO calm VALUES (2)")
    for expected in ([("t", "CREATE", 1, "")], []):
        stopped = run(any_server.url(database))
        assert (stopped.status, brief(stopped.records)) == (1, expected)
        assert f"a write to {database}.t was logged as a statement" in stopped.stderr
        assert "private" not in stopped.stderr

    outcome = run(any_server.url(database, on_gap=policy)).check()
    assert "logged as a statement" in outcome.stderr
    again = [("t", "TRUNCATE"), ("calm", "CREATE", 2), ("t", "READ", 1, "private")]
    assert brief(outcome.records) == (again if policy == "copy" else [("calm", "CREATE", 2)])


@pytest.mark.parametrize(
    ("statement", "stops"),
    [
        ("REPLACE INTO other SELECT MAX(id) FROM t", False),
        ("INSERT INTO triggered VALUES (1)", True),
        ("INSERT INTO seen VALUES (1)", True),
        ("DO writes()", True),
        ("UPDATE other, t SET t.id = 9", True),
        ("LOAD DATA INFILE '{file}' INTO TABLE t", True),
    ],
)
def test_a_statement_stops_the_pipeline_only_if_it_may_reach_a_captured_table(
    private_server, run, tmp_path, statement, stops
):
    server = private_server("5.7", "--secure-file-priv=")
    database = server.create_database()
    (tmp_path / "rows").write_text("5\n")
    server.execute(
        "CREATE TABLE t (id INT)",
        "CREATE TABLE other (id INT)",
        "CREATE TABLE triggered (id INT)",
        "INSERT INTO t VALUES (0)",
        "INSERT INTO other VALUES (0)",
        "CREATE VIEW seen AS SELECT * FROM t",
        "CREATE TRIGGER copies AFTER INSERT ON triggered FOR EACH ROW INSERT INTO t VALUES (NEW.id)",
        "CREATE FUNCTION writes() RETURNS INT DETERMINISTIC BEGIN INSERT INTO t VALUES (1); RETURN 1; END",
    )
    run(server.url(database, tables="t")).check()
    server.execute("SET binlog_format = STATEMENT", statement.format(file=tmp_path / "rows"))
    outcome = run(server.url(database, tables="t"))
    assert outcome.status == int(stops), outcome.stderr
    assert "statement" in outcome.stderr


def test_an_incident_stops_the_pipeline(private_server, run):
    """The server logs one when a write to MyISAM, which it cannot undo, outgrows the binlog's cache."""
    server = private_server("5.7", "--max-binlog-stmt-cache-size=4096", "--binlog-stmt-cache-size=4096")
    database = server.create_database()
    server.execute("CREATE TABLE t (b TEXT) ENGINE = MyISAM")
    run(server.url(database)).check()
    with pytest.raises(Exception, match="max_binlog_stmt_cache_size"):
        server.execute("INSERT INTO t VALUES (REPEAT('x', 30000)), (REPEAT('y', 30000))")
    outcome = run(server.url(database))
    assert outcome.status == 1
    assert "incident" in outcome.stderr
    Replay(server).apply(run(server.url(database, on_gap="copy")).check().records).assert_equals_select(
        database, "t"
    )


@pytest.mark.parametrize(
    "ddl",
    [
        "ALTER TABLE t DROP PARTITION low",
        "ALTER TABLE t TRUNCATE PARTITION low",
        "ALTER TABLE t EXCHANGE PARTITION low WITH TABLE other",
        "RENAME TABLE t TO old, other TO t",
        "DROP TABLE t; ALTER TABLE other RENAME t",
    ],
)
def test_ddl_that_changes_rows_has_the_table_copied_again(any_server, database, run, ddl):
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN "
        "(10), PARTITION high VALUES LESS THAN MAXVALUE)",
        "CREATE TABLE other (id INT PRIMARY KEY)",
        "INSERT INTO t VALUES (1), (11)",
        "INSERT INTO other VALUES (2)",
    )
    url = any_server.url(database, tables="t")
    replay = Replay(any_server).apply(run(url).check().records)
    any_server.run_script(ddl + "; INSERT INTO t VALUES (3)", database)
    replay.apply(run(url).check().records).assert_equals_select(database, "t")


def test_tables_that_swap_names_in_steps_are_copied_again(mysql, database, run):
    for value, table in enumerate("ab"):
        mysql.execute(f"CREATE TABLE {table} (id INT PRIMARY KEY)", f"INSERT INTO {table} VALUES ({value})")
    replay = Replay(keys={f"{database}.{table}": ["id"] for table in "ab"})
    for rename in ("a TO spare", "b TO a", "spare TO b"):
        replay.apply(run(mysql.url(database)).check().records)
        mysql.execute(f"RENAME TABLE {rename}")
    replay.apply(run(mysql.url(database)).check().records)
    assert (replay.rows(database, "a"), replay.rows(database, "b")) == ([{"id": 1}], [{"id": 0}])


def test_json_edits_without_their_documents_are_a_gap(mysql, database, run):
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, j JSON)",
        "INSERT INTO t VALUES (1, JSON_ARRAY(REPEAT('x', 99), 1))",
    )
    replay = Replay(mysql).apply(run(mysql.url(database)).check().records)
    mysql.execute(
        "SET binlog_row_image = MINIMAL, binlog_row_value_options = PARTIAL_JSON",
        "UPDATE t SET j = JSON_SET(j, '$[1]', 2)",
    )
    assert run(mysql.url(database)).status == 1
    replay.apply(run(mysql.url(database, on_gap="copy")).check().records).assert_equals_select(database, "t")


def test_rows_that_a_narrower_list_of_a_partition_deletes_are_not_kept(mysql, database, run):
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY LIST (id) (PARTITION a VALUES IN (1, 2))",
        "INSERT INTO t VALUES (1), (2)",
    )
    replay = Replay(mysql).apply(run(mysql.url(database)).check().records)
    mysql.execute("ALTER TABLE t REORGANIZE PARTITION a INTO (PARTITION a VALUES IN (1))")
    assert mysql.scalar("SELECT COUNT(*) FROM t") == 1
    replay.apply(run(mysql.url(database)).check().records).assert_equals_select(database, "t")
