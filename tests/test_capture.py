"""The main job: a server's rows and then its changes, from every kind of start, across restarts."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from harness.changes import brief
from harness.churn import Churn
from harness.levada import COPY_FINISHED
from harness.processes import wait_until
from harness.replay import Replay

TYPES = Path(__file__).parent / "data/types.sql"


def saved_position(state):
    """The binlog split of the one checkpoint under `state`, or None."""
    for path in state.glob("*/checkpoint.json"):
        return json.loads(json.loads(path.read_text())["splits"]["binlog"])
    return None


def test_rows_come_first_and_then_every_change_live(any_server, database, levada):
    any_server.execute("CREATE TABLE t (id INT PRIMARY KEY, a INT)", "INSERT INTO t VALUES (1, 10)")
    live = levada.follow(any_server.url(database))
    live.wait_for_log(COPY_FINISHED)
    any_server.execute(
        "INSERT INTO t VALUES (2, NULL)",
        "UPDATE t SET id = 3 WHERE id = 2",
        "DELETE FROM t WHERE id = 1",
        "TRUNCATE t",
    )
    live.wait_for(5)
    start = f'{{"db":"{database}","tableName":"t",'
    assert live.terminate().check().lines == [
        start + '"before":{},"after":{"id":1,"a":10},"op":"READ"}',
        start + '"before":{},"after":{"id":2,"a":null},"op":"CREATE"}',
        start + '"before":{"id":2,"a":null},"after":{"id":3,"a":null},"op":"UPDATE"}',
        start + '"before":{"id":1,"a":10},"after":{},"op":"DELETE"}',
        start + '"before":{},"after":{},"op":"TRUNCATE"}',
    ]


def test_everyday_ddl_is_followed_on_default_settings(any_server, database, levada):
    live = levada.follow(any_server.url(database))
    any_server.run_script(
        """CREATE TABLE t (id INT PRIMARY KEY, a INT); INSERT INTO t VALUES (1, 1);
        ALTER TABLE t ADD b VARCHAR(5) FIRST, CHANGE a z INT UNSIGNED;
        INSERT INTO t VALUES ('b', 2, 4000000000);
        RENAME TABLE t TO u; ALTER TABLE u DROP b; DELETE FROM u WHERE id = 1;
        CREATE USER nobody; DROP USER nobody; CREATE VIEW v AS SELECT 1;
        DROP TABLE u; CREATE TABLE u (e ENUM('x', 'y')); INSERT INTO u VALUES ('y');""",
        database,
    )
    assert [(each["tableName"], each["after"] or each["before"]) for each in live.wait_for(4)] == [
        ("t", {"id": 1, "a": 1}),
        ("t", {"b": "b", "id": 2, "z": 4000000000}),
        ("u", {"id": 1, "z": 1}),
        ("u", {"e": "y"}),
    ]
    assert len(live.terminate().check().lines) == 4


@pytest.mark.parametrize(
    ("path", "options", "expected"),
    [
        ("", {"tables": "f_a.*,f_b.user"}, ["f_a.log", "f_a.user", "f_b.user"]),
        ("", {"tables": "f_?.*", "exclude": "*.log"}, ["f_a.user", "f_b.user", "f_b.x.y"]),
        ("f_b", {"tables": "user,`x.y`"}, ["f_b.user", "f_b.x.y"]),
        ("f_a", {"exclude": "log"}, ["f_a.user"]),
        (
            "",
            {"tables": r"/f_[ab]\.(log|user)/", "exclude": r"/.*a\.l.*/"},
            ["f_a.user", "f_b.log", "f_b.user"],
        ),
    ],
)
def test_tables_and_exclude_choose_for_the_copy_and_the_stream(mysql, levada, path, options, expected):
    tables = ["f_a.log", "f_a.user", "f_b.log", "f_b.user", "f_b.`x.y`"]
    mysql.execute("DROP DATABASE IF EXISTS f_a", "DROP DATABASE IF EXISTS f_b")
    start = mysql.position()
    mysql.execute("CREATE DATABASE f_a", "CREATE DATABASE f_b")
    for table in tables:
        mysql.execute(f"CREATE TABLE {table} (id INT PRIMARY KEY)", f"INSERT INTO {table} VALUES (1)")
    for where in ("snapshot", start):
        records = levada.once(mysql.url(path, start=where, **options)).records
        assert [f"{each['db']}.{each['tableName']}" for each in records] == expected


def test_a_whole_server_is_captured_but_for_its_own_databases(private_server, levada):
    server = private_server("5.7")
    server.run_script("""CREATE DATABASE `a``b`; CREATE TABLE `a``b`.`张 '三"` (`x``y` INT PRIMARY KEY);
        INSERT INTO `a``b`.`张 '三"` VALUES (1);
        CREATE DATABASE c; CREATE TABLE c.t (a INT); INSERT INTO c.t VALUES (2);
        UPDATE mysql.user SET max_questions = 1 WHERE user = 'mysql.sys'""")
    for start in ("snapshot", "earliest"):
        records = levada.once(server.url(start=start)).records
        assert [(each["db"], each["tableName"], each["after"]) for each in records] == [
            ("a`b", "张 '三\"", {"x`y": 1}),
            ("c", "t", {"a": 2}),
        ]


def test_names_fold_as_the_server_folds_them(private_server, levada):
    server = private_server("5.7", "--lower-case-table-names=1")
    server.run_script(
        "CREATE DATABASE Shop; CREATE TABLE SHOP.Items (Id INT PRIMARY KEY); "
        "INSERT INTO shop.ITEMS VALUES (1)"
    )
    sources = [server.url("ShoP", tables="iTems", start=start) for start in ("snapshot", "earliest")]
    for source in [*sources, f"binlog:{server.binlog_dir}/binlog.*?lower_case_table_names=true"]:
        (record,) = levada.once(source).records
        assert (record["db"], record["tableName"], record["after"]) == ("shop", "items", {"Id": 1})


@pytest.mark.parametrize("flavour", ["5.7", "8.4", "mariadb"])
def test_every_kind_of_start(private_server, levada, flavour):
    server = private_server(flavour, gtid=True)
    database = server.create_database()
    server.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)", "FLUSH BINARY LOGS")
    server.execute("INSERT INTO t VALUES (2)")
    position, gtids = server.position(), server.gtid_set()
    time.sleep(1.01 - time.time() % 1)
    now = datetime.now(UTC).replace(microsecond=0)
    server.execute("INSERT INTO t VALUES (3)", "FLUSH BINARY LOGS", "INSERT INTO t VALUES (4)")

    def ids(start):
        return [each["after"]["id"] for each in levada.once(server.url(database, start=start)).records]

    file, offset = position.split(":")
    assert ids("earliest") == ids("2001-01-01") == [1, 2, 3, 4]
    assert ids(file) == [2, 3, 4]
    assert ids(position) == ids(f"{file}:{int(offset) + 70}") == ids(gtids) == [3, 4]
    assert ids(f"{now:%FT%TZ}") == ids(f"{now:%F %T}") == ids(int(now.timestamp() * 1000)) == [3, 4]
    assert ids(datetime.fromtimestamp(now.timestamp() + 8 * 3600, UTC).strftime("%FT%T+08:00")) == [3, 4]
    assert ids("latest") == ids(server.gtid_set()) == ids(server.position()) == []

    live = levada.follow(server.url(database, start="latest"))
    server.execute("INSERT INTO t VALUES (5)")
    assert brief(live.wait_for(1)) == [("t", "CREATE", 5)]


@pytest.mark.parametrize(
    ("start", "status", "message"),
    [
        ("yesterday", 78, "is not snapshot, earliest, latest"),
        ("2999-01-01", 78, "future"),
        ("binlog.999999:4", 1, "has no binlog binlog.999999"),
        ("binlog.000001:999999999999", 1, "past the end"),
        ("3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5", 78, "gtid_mode is OFF"),
    ],
)
def test_a_start_that_cannot_be_had_is_named(mysql, database, levada, start, status, message):
    outcome = levada.run("run", "--once", "--from", mysql.url(database, start=start))
    assert (outcome.status, outcome.lines) == (status, [])
    assert message in outcome.stderr


def test_a_run_resumes_where_the_last_stopped_with_the_schema_of_that_time(
    any_server, database, levada, tmp_path
):
    def run():
        return [each["after"] for each in levada.once(any_server.url(database), "--state", tmp_path).records]

    any_server.execute("CREATE TABLE t (id INT PRIMARY KEY, a INT)", "INSERT INTO t VALUES (1, 1)")
    assert run() == [{"id": 1, "a": 1}]
    assert run() == []
    any_server.execute(
        "INSERT INTO t VALUES (2, 2)",
        "FLUSH BINARY LOGS",
        "ALTER TABLE t CHANGE a b INT",
        "INSERT INTO t VALUES (3, 3)",
    )
    assert run() == [{"id": 2, "a": 2}, {"id": 3, "b": 3}]
    assert run() == []


def test_latest_is_kept_from_the_first_run(mysql, database, levada, tmp_path):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    url = mysql.url(database, start="latest")
    assert levada.once(url, "--state", tmp_path).lines == []
    mysql.execute("INSERT INTO t VALUES (2)")
    assert brief(levada.once(url, "--state", tmp_path).records) == [("t", "CREATE", 2)]


def test_tables_added_later_are_copied_while_the_rest_stream(mysql, database, levada, tmp_path):
    for table in "abc":
        mysql.execute(f"CREATE TABLE {table} (id INT PRIMARY KEY)", f"INSERT INTO {table} VALUES (1)")
    assert brief(levada.once(mysql.url(database, tables="a"), "--state", tmp_path).records) == [
        ("a", "READ", 1)
    ]
    mysql.execute(
        "INSERT INTO a VALUES (2)",
        "INSERT INTO b VALUES (2)",
        "CREATE TABLE d (id INT)",
        "INSERT INTO d VALUES (1)",
    )
    assert brief(levada.once(mysql.url(database, exclude="c"), "--state", tmp_path).records) == [
        ("a", "CREATE", 2),
        ("d", "CREATE", 1),
        ("b", "READ", 1),
        ("b", "READ", 2),
    ]


def test_a_table_that_returns_to_the_configuration_is_truncated_first(mysql, database, levada, tmp_path):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    levada.once(mysql.url(database), "--state", tmp_path)
    mysql.execute("DELETE FROM t WHERE id = 1")
    assert levada.once(mysql.url(database, exclude="t"), "--state", tmp_path).lines == []
    records = levada.once(mysql.url(database), "--state", tmp_path).records
    assert brief(records) == [("t", "TRUNCATE"), ("t", "READ", 2)]


def test_a_table_restored_outside_the_binlog_is_copied_when_added(mysql, database, levada, tmp_path):
    levada.once(mysql.url(database, tables="other"), "--state", tmp_path)
    mysql.execute("SET sql_log_bin = 0", "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    assert brief(levada.once(mysql.url(database), "--state", tmp_path).records) == [("t", "READ", 1)]


def test_kill_9_loses_nothing_and_repeats_only_what_followed_the_checkpoint(
    mysql, database, levada, tmp_path
):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)")
    arguments = (mysql.url(database), "--state", tmp_path, "--set", "commit_interval=20ms")
    levada.once(*arguments)
    runs = []
    with Churn(mysql, database, lambda _: "INSERT INTO t VALUES (), (), ()", sessions=1):
        for lines in (30, 300, 100, 500, 10):
            live = levada.follow(*arguments)
            live.wait_for(lines)
            saved = saved_position(tmp_path)
            wait_until(lambda saved=saved: saved_position(tmp_path) != saved, "a checkpoint")
            runs.append(live.kill().records)
    runs.append(levada.once(*arguments).records)

    written = [id_ for (id_,) in mysql.query("SELECT id FROM t ORDER BY id")]
    delivered, first = 0, -1
    for ids in ([each["after"]["id"] for each in run] for run in runs if run):
        assert first < written.index(ids[0]) <= delivered
        first = written.index(ids[0])
        assert ids == written[first : first + len(ids)]
        delivered = max(delivered, first + len(ids))
    assert delivered == len(written)


def test_a_stop_inside_a_large_transaction_resumes_at_the_next_row(mysql, database, levada, tmp_path):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, pad TEXT)")
    arguments = ("--from", mysql.url(database), "--state", tmp_path, "--set", "memory=16MB")
    levada.run("run", "--once", *arguments).check()
    mysql.execute(
        "SET cte_max_recursion_depth = 100000",
        "INSERT INTO t WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 100000) "
        "SELECT i, REPEAT('x', 500) FROM n",
    )
    live = levada.start("run", *arguments)
    live.wait_for(1)
    first = live.terminate().check().records
    assert "partial" in saved_position(tmp_path)
    Replay(mysql).apply(first).apply(
        levada.run("run", "--once", *arguments).check().records
    ).assert_equals_select(database, "t")


def test_the_position_advances_while_captured_tables_are_idle(private_server, levada, tmp_path):
    server = private_server("5.7")
    database = server.create_database()
    server.execute("CREATE TABLE quiet (id INT PRIMARY KEY)", "CREATE TABLE busy (id INT)")
    arguments = (server.url(database, tables="quiet"), "--state", tmp_path, "--set", "commit_interval=20ms")
    live = levada.follow(*arguments)
    for statement in ("INSERT INTO busy VALUES (1)", "FLUSH BINARY LOGS"):
        server.execute(statement)
        wait_until(
            lambda: (
                "{file}:{offset}".format(**saved_position(tmp_path) or {"file": "", "offset": 0})
                == server.position()
            ),
            "the position",
        )
    live.kill()
    server.execute(
        f"PURGE BINARY LOGS TO '{server.position().split(':')[0]}'", "INSERT INTO quiet VALUES (1)"
    )
    assert brief(levada.once(*arguments).records) == [("quiet", "CREATE", 1)]


def test_the_all_types_script_gives_each_of_its_changes(private_server, levada):
    server = private_server("8.0")
    server.run_script(TYPES)
    streamed = levada.once(server.url("probe", start="earliest"))
    assert [each["op"] for each in streamed.records] == (
        ["CREATE"] * 8 + ["UPDATE"] * 4 + ["DELETE", "TRUNCATE", "CREATE"]
    )
    assert levada.once(f"binlog:{server.binlog_dir}/binlog.*").lines == streamed.lines
    assert len(levada.once(server.url("probe")).lines) == 6
