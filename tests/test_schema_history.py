"""Rows are decoded under the definition of their own time, and a name is never guessed."""

import subprocess

import pytest

from harness import installs
from harness.churn import Churn
from harness.levada import COPY_FINISHED
from harness.replay import Replay


def afters(outcome):
    return [each["after"] for each in outcome.check().records]


def purge(server):
    server.restart()
    server.execute(f"PURGE BINARY LOGS TO '{server.position().split(':')[0]}'")
    assert len(server.query("SHOW BINARY LOGS")) == 1


def test_an_old_start_takes_todays_definition_if_nothing_reshaped_the_table_since(
    any_server, database, levada
):
    any_server.execute(
        "SET sql_log_bin = 0", "CREATE TABLE t (id INT PRIMARY KEY, a INT)", "SET sql_log_bin = 1"
    )
    start = any_server.position()
    any_server.execute(
        "ALTER TABLE t CHANGE a b INT",
        "INSERT INTO t VALUES (1, 2)",
        "CREATE INDEX i ON t (b)",
        "ALTER TABLE t COMMENT 'x'",
    )
    assert afters(levada.once(any_server.url(database, start=start))) == [{"id": 1, "b": 2}]


def test_an_old_start_replays_earlier_ddl_when_later_ddl_hides_the_definition(any_server, database, levada):
    any_server.execute("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9), b VARCHAR(9))", "FLUSH BINARY LOGS")
    start = any_server.position()
    any_server.execute(
        "INSERT INTO t VALUES (1, 'à', 'b')",
        "ALTER TABLE t CHANGE a b VARCHAR(9), CHANGE b a VARCHAR(9)",
        "INSERT INTO t VALUES (2, 'b', 'a')",
    )
    assert afters(levada.once(any_server.url(database, start=start))) == [
        {"id": 1, "a": "à", "b": "b"},
        {"id": 2, "b": "b", "a": "a"},
    ]


def test_a_table_made_in_a_database_older_than_the_log_gets_its_character_set(private_server, levada):
    server = private_server("5.7")
    server.execute("CREATE DATABASE old CHARACTER SET gbk")
    purge(server)
    server.execute("CREATE TABLE old.t (a VARCHAR(9))", "INSERT INTO old.t VALUES ('张')", "DROP TABLE old.t")
    assert afters(levada.once(server.url("old", start="earliest"))) == [{"a": "张"}]


@pytest.mark.parametrize("metadata", ["MINIMAL", "FULL"])
def test_names_that_nothing_proves_are_not_guessed(private_server, levada, metadata):
    server = private_server("8.0", f"--binlog-row-metadata={metadata}")
    database = server.create_database()
    server.execute("CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    purge(server)
    server.execute(
        f"USE {database}",
        "INSERT INTO t VALUES (1, 1)",
        "ALTER TABLE t RENAME COLUMN a TO b",
        "INSERT INTO t VALUES (2, 2)",
    )
    outcome = levada.run("run", "--once", "--from", server.url(database, start="earliest"))
    if metadata == "FULL":
        assert afters(outcome) == [{"id": 1, "a": 1}, {"id": 2, "b": 2}]
        return
    assert (outcome.status, outcome.lines) == (1, [])
    for fact in (f"{database}.t", "binlog.000002:", "RENAME COLUMN a TO b"):
        assert fact in outcome.stderr
    records = levada.once(server.url(database, start="earliest", on_gap="copy")).records
    Replay(server).apply(records).assert_equals_select(database, "t")


def test_ddl_that_was_kept_out_of_the_binlog_is_noticed(any_server, database, levada):
    any_server.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    live = levada.follow(any_server.url(database, start="latest"))
    any_server.execute("INSERT INTO t VALUES (1)")
    live.wait_for(1)
    any_server.execute(
        "SET sql_log_bin = 0",
        "ALTER TABLE t ADD a INT FIRST",
        "CREATE TABLE u (b INT)",
        "SET sql_log_bin = 1",
    )
    any_server.execute("INSERT INTO t VALUES (7, 2)", "INSERT INTO u VALUES (3)")
    assert [each["after"] for each in live.wait_for(3)] == [{"id": 1}, {"a": 7, "id": 2}, {"b": 3}]


def test_statements_and_tables_that_do_not_shape_captured_rows_never_stop_the_stream(
    any_server, database, levada
):
    any_server.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    live = levada.follow(any_server.url(database, tables="t,copied", start="latest"))
    any_server.execute(
        f"CREATE USER {database} IDENTIFIED BY 'hush'",
        f"GRANT SELECT ON t TO {database}",
        f"DROP USER {database}",
        "CREATE PROCEDURE p() BEGIN DROP TABLE t; END",
        "CREATE EVENT e ON SCHEDULE AT '2037-01-01' DO TRUNCATE t",
        "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET @a = 1",
        "ANALYZE TABLE t",
        "OPTIMIZE TABLE t",
        "FLUSH PRIVILEGES",
        "SET sql_log_bin = 0",
        "CREATE TABLE hidden (a INT)",
        "SET sql_log_bin = 1",
        "INSERT INTO hidden VALUES (1)",
        "ALTER TABLE hidden ADD b INT",
        "CREATE TABLE copied LIKE hidden",
        "INSERT INTO copied VALUES (1, 2)",
        "INSERT INTO t VALUES (1)",
    )
    assert [each["after"] for each in live.wait_for(2)] == [{"a": 1, "b": 2}, {"id": 1}]
    assert "hush" not in live.terminate().check().stderr


def test_a_sequence_older_than_the_start_is_not_taken_for_a_table(private_server, levada):
    server = private_server("mariadb")
    database = server.create_database()
    server.execute("CREATE SEQUENCE q NOCACHE", "CREATE TABLE t (id INT)")
    start = server.position()
    server.execute("INSERT INTO t VALUES (NEXTVAL(q))")
    assert afters(levada.once(server.url(database, start=start))) == [{"id": 1}]


def assert_one_schema_change(outcome, server, database):
    assert outcome.stderr.count("schema change") == 1, outcome.stderr
    assert {each["tableName"] for each in outcome.records} == {"t"}
    assert "TRUNCATE" not in {each["op"] for each in outcome.records}
    assert list(outcome.records[-1]["after"]) == ["id", "v", "added"]

    def widened(image):
        return {"added": None} | image if image else {}

    records = (
        each | {"before": widened(each["before"]), "after": widened(each["after"])}
        for each in outcome.records
    )
    Replay(server).apply(records).assert_equals_select(database, "t")


def follow_small_table(server, database, levada):
    server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
        "INSERT INTO t VALUES " + ",".join(f"({n}, 0)" for n in range(500)),
    )
    live = levada.follow(server.url(database))
    live.wait_for_log(COPY_FINISHED)
    return live


def finish(live, server):
    server.execute("INSERT INTO t (id) VALUES (-1)")
    live.wait_for(lambda records: records[-1]["after"].get("id") == -1)
    return live.terminate().check()


def test_pt_online_schema_change_comes_through_as_one_schema_change(private_server, levada):
    server = private_server("8.0")
    database = server.create_database()
    live = follow_small_table(server, database, levada)
    with Churn(
        server,
        database,
        lambda chance: f"UPDATE t SET v = v + 1 WHERE id = {chance.randrange(500)}",
        sessions=1,
    ):
        where = f"h=127.0.0.1,P={server.port},u=root,D={database},t=t"
        options = ["--alter", "ADD added INT", "--execute", "--chunk-size=50", "--recursion-method=none"]
        subprocess.run(
            [*installs.percona("pt-online-schema-change"), *options, where], check=True, capture_output=True
        )
    assert_one_schema_change(finish(live, server), server, database)


@pytest.mark.parametrize(
    "cut_over",
    [
        [
            "CREATE TABLE _t_del (id INT) COMMENT 'sentry'",
            "DROP TABLE IF EXISTS _t_del",
            "RENAME /* gh-ost */ TABLE t TO _t_del, _t_gho TO t",
        ],
        [
            "ALTER /* gh-ost */ TABLE t RENAME _t_20260101120000_del",
            "ALTER /* gh-ost */ TABLE _t_gho RENAME t",
        ],
    ],
    ids=["atomic", "two steps"],
)
def test_the_steps_of_gh_ost_come_through_as_one_schema_change(mysql, database, levada, cut_over):
    live = follow_small_table(mysql, database, levada)
    begin = [
        "CREATE /* gh-ost */ TABLE _t_ghc (id BIGINT AUTO_INCREMENT PRIMARY KEY, hint VARCHAR(64))",
        "CREATE /* gh-ost */ TABLE _t_gho LIKE t",
        "ALTER /* gh-ost */ TABLE _t_gho ADD added INT",
        "INSERT INTO _t_ghc (hint) VALUES ('heartbeat')",
        "INSERT IGNORE INTO _t_gho (id, v) SELECT id, v FROM t",
    ]
    mysql.execute(*begin, "DROP TABLE _t_ghc, _t_gho")  # An aborted run.
    mysql.execute(
        *begin,
        "UPDATE t SET v = 1 WHERE id = 1",
        "UPDATE _t_gho SET v = 1 WHERE id = 1",
        *cut_over,
        "DROP TABLE _t_ghc",
    )
    assert_one_schema_change(finish(live, mysql), mysql, database)


def test_a_table_that_only_looks_like_a_shadow_is_captured(mysql, database, levada):
    mysql.execute("CREATE TABLE _brand_new (id INT)", "INSERT INTO _brand_new VALUES (1)")
    assert afters(levada.once(mysql.url(database))) == [{"id": 1}]
