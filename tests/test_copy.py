"""The first copy is exact while its tables are being written."""

import signal
import subprocess
import threading
import time
from collections import Counter

import pytest

from harness.changes import brief
from harness.churn import NUMBERS, Churn
from harness.levada import parse_record
from harness.processes import wait_until
from harness.replay import Replay
from harness.sanitizers import memory_bound
from harness.slow_run import SlowRun

ROWS = 20_000

# Each kind of key: its columns, and the values that they take for the number {n}.
KEYS = {
    "integer": ("k BIGINT", "k", ["{n} - 9000"]),
    "mostly one first column": (
        "a TINYINT UNSIGNED, k DECIMAL(30, 3)",
        "a, k",
        ["IF({n} % 100, 200, {n} % 7)", "({n} - 9000) / 8"],
    ),
    "text in mixed case": (
        "k VARCHAR(40) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci",
        "k",
        [
            "CONCAT(ELT(1 + {n} % 5, 'b', 'V', 'é', 'E', '_'), "
            "IF({n} % 2, HEX(CRC32({n})), LOWER(HEX(CRC32({n})))), {n})"
        ],
    ),
    "gbk and time": (
        "a CHAR(4) CHARACTER SET gbk, k TIME(1)",
        "a, k",
        ["ELT(1 + {n} % 4, '张', '李', 'a', 'B')", "SEC_TO_TIME(({n} - 9000) / 2)"],
    ),
    "dates and bytes": (
        "a DATETIME, k VARBINARY(9)",
        "a, k",
        [
            "IF({n} % 9, TIMESTAMP('1969-12-01') + INTERVAL {n} % 70 DAY, '0000-00-00')",
            "CHAR({n} % 3, 0, {n})",
        ],
    ),
    "enum": ("a ENUM('z', 'y', 'x'), k INT", "a, k", ["1 + {n} % 3", "{n}"]),
    "float": ("k DOUBLE", "k", ["{n} / 8e0"]),
    "none": ("k INT", None, ["{n} DIV 2"]),
}


def fill(server, kind, table="t"):
    """Creates and fills a table with that kind of key, and returns a maker of random writes to it."""
    columns, key, parts = KEYS[kind]
    names = (key or "k").split(", ")

    def values(n):
        return [part.format(n=n) for part in parts]

    def equal(n, joint):
        return joint.join(f"{name} = {value}" for name, value in zip(names, values(n), strict=True))

    index = f"PRIMARY KEY ({key})" if key else "KEY (k)"
    server.execute(
        "SET sql_mode = ''",
        f"CREATE TABLE {table} ({columns}, v INT, pad VARCHAR(400) DEFAULT 'default', {index})",
        f"INSERT INTO {table} SELECT {', '.join(values('(2 * n)'))}, 0, REPEAT('p', 300) FROM {NUMBERS} "
        f"WHERE n < {ROWS}",
    )

    def write(chance):
        n, other = (chance.randrange(-50, 2 * ROWS + 50) % (2 * ROWS + 50) for _ in range(2))
        hot = 2 * chance.randrange(20) * (ROWS // 20)
        return chance.choice(
            [
                f"INSERT INTO {table} ({', '.join(names)}, v) VALUES ({', '.join(values(n))}, 0)",
                f"UPDATE {table} SET v = v + 1 WHERE {equal(n, ' AND ')}",
                f"UPDATE {table} SET v = v + 1 WHERE {equal(hot, ' AND ')}",
                f"UPDATE {table} SET {equal(other, ', ')} WHERE {equal(n, ' AND ')}",
                f"DELETE FROM {table} WHERE {equal(n, ' AND ')}",
            ]
        )

    return write


def copy_under_writes(server, database, levada, state, write, restarts=0, setup="SET sql_mode = ''"):
    with Churn(server, database, write, setup=setup):
        run = SlowRun(levada, server.url(database), state)
        for _ in range(restarts):
            run.read(500)
            run.stop()
            run.start()
        run.read_copy()
    records = run.finish()
    last_read = max(i for i, each in enumerate(records) if each["op"] == "READ")
    return records, Counter(each["op"] for each in records[:last_read])


def test_a_copy_under_writes_is_exact_on_every_server(any_server, database, levada, tmp_path):
    records, during = copy_under_writes(any_server, database, levada, tmp_path, fill(any_server, "integer"))
    assert min(during[op] for op in ("CREATE", "UPDATE", "DELETE")) > 0
    assert during["TRUNCATE"] == 0
    Replay(any_server).apply(records).assert_equals_select(database, "t")


@pytest.mark.parametrize("flavour", ["5.7", "8.0"])
def test_a_copy_with_gtids_is_exact_across_restarts(private_server, levada, tmp_path, flavour):
    server = private_server(flavour, "--sync-binlog=1", gtid=True)
    database = server.create_database()
    records, during = copy_under_writes(
        server, database, levada, tmp_path, fill(server, "integer"), restarts=2
    )
    assert during["UPDATE"] > 0
    assert during["TRUNCATE"] == 0
    Replay(server).apply(records).assert_equals_select(database, "t")


@pytest.mark.parametrize("kind", [kind for kind in KEYS if kind != "integer"])
def test_every_kind_of_key_is_copied_exactly(mysql, database, levada, tmp_path, kind):
    records, _ = copy_under_writes(mysql, database, levada, tmp_path, fill(mysql, kind), restarts=1)
    Replay(mysql).apply(records).assert_equals_select(database, "t")


@pytest.mark.slow
@pytest.mark.parametrize("kind", KEYS)
def test_every_kind_of_key_is_copied_exactly_on_every_server(any_server, database, levada, tmp_path, kind):
    records, _ = copy_under_writes(any_server, database, levada, tmp_path, fill(any_server, kind), restarts=1)
    Replay(any_server).apply(records).assert_equals_select(database, "t")


@pytest.mark.parametrize("kind", ["text in mixed case", "mostly one first column"])
def test_chunks_stay_small_whatever_the_key(mysql, database, levada, kind):
    fill(mysql, kind)
    mysql.execute("SET GLOBAL log_output = 'TABLE'")
    mysql.execute("TRUNCATE mysql.slow_log", "SET GLOBAL long_query_time = 0, GLOBAL slow_query_log = ON")
    try:
        assert len(levada.once(mysql.url(database), "--set", "memory=4MB").lines) == ROWS
    finally:
        mysql.execute("SET GLOBAL slow_query_log = OFF, GLOBAL long_query_time = DEFAULT")
    sent, examined = mysql.query(
        "SELECT MAX(rows_sent), SUM(rows_examined) FROM mysql.slow_log "
        f"WHERE sql_text LIKE '%{database}`.`t`%'"
    )[0]
    assert 0 < sent < ROWS / 20
    assert examined < 3 * ROWS


def test_a_table_that_is_wrongly_expected_to_be_small_is_copied_whole(mysql, database, levada):
    sizes = [1] * 6 + [4096] + [2] * 6 + [4097] + [0] * 6 + [ROWS, 4095, 3]
    for number, size in enumerate(sizes):
        mysql.execute(
            f"CREATE TABLE t{number:02} (k INT PRIMARY KEY) SELECT n AS k FROM {NUMBERS} WHERE n < {size}"
        )
    copied = [(each["tableName"], each["after"]["k"]) for each in levada.once(mysql.url(database)).records]
    assert copied == [(f"t{number:02}", k) for number, size in enumerate(sizes) for k in range(size)]


def test_mariadb_writers_with_differing_server_ids_are_ordered_by_position(private_server, levada, tmp_path):
    server = private_server("mariadb")
    database = server.create_database()
    setup = "SET sql_mode = '', server_id = 100 - {session}, gtid_domain_id = {session} % 2"
    records, during = copy_under_writes(server, database, levada, tmp_path, fill(server, "integer"), 1, setup)
    assert during["UPDATE"] > 0
    Replay(server).apply(records).assert_equals_select(database, "t")


@pytest.mark.parametrize("kind", ["integer", "text in mixed case", "float"])
def test_minimal_images_during_a_copy_still_give_whole_rows(mysql, database, levada, tmp_path, kind):
    setup = "SET sql_mode = '', binlog_row_image = MINIMAL"
    records, during = copy_under_writes(mysql, database, levada, tmp_path, fill(mysql, kind), 1, setup)
    assert during["UPDATE"] > 0 or kind == "float"
    rows = {}
    for each in records:
        if each["op"] == "TRUNCATE":
            rows.clear()
            continue
        if each["op"] == "READ":
            assert list(each["after"]) == ["k", "v", "pad"]
        row = rows.pop(each["before"]["k"]) if each["before"] else {"pad": "default"}
        if each["after"]:
            row |= each["after"]
            assert rows.setdefault(row["k"], row) is row
    assert rows == {row["k"]: row for row in mysql.query_dicts("SELECT * FROM t")}


@pytest.mark.parametrize(
    ("ddl", "truncations"),
    [
        ("ALTER TABLE t ADD INDEX (v)", 0),
        ("ALTER TABLE t DROP pad", 0),
        ("ALTER TABLE t CHANGE pad filler TEXT FIRST", 0),
        ("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (v, k)", 1),
        ("ALTER TABLE t MODIFY k VARCHAR(20)", 1),
        ("TRUNCATE t", 1),
        ("RENAME TABLE t TO old, other TO t", 1),
        (
            "CREATE TABLE _t_new LIKE t; INSERT _t_new SELECT * FROM t; DROP TABLE t; "
            "RENAME TABLE _t_new TO t",
            1,
        ),
    ],
)
def test_ddl_during_a_copy(mysql, database, levada, tmp_path, ddl, truncations):
    fill(mysql, "integer")
    mysql.execute("CREATE TABLE other (k INT PRIMARY KEY, v INT)", "INSERT INTO other VALUES (1, 1)")
    run = SlowRun(levada, mysql.url(database, tables="t"), tmp_path)
    run.read(500)
    mysql.execute(
        "UPDATE t SET v = 1 WHERE k % 1000 = 0", *ddl.split("; "), "UPDATE t SET v = 2 WHERE k % 1500 = 0"
    )
    run.read(1)
    records = run.finish()
    assert sum(each["op"] == "TRUNCATE" for each in records) == truncations

    def narrowed(image):
        return {"k": int(image["k"]), "v": image["v"]} if image else {}

    replay = Replay(keys={f"{database}.t": ["k"]})
    replay.apply(
        each | {"before": narrowed(each["before"]), "after": narrowed(each["after"])} for each in records
    )
    replay.assert_rows(database, "t", map(narrowed, mysql.query_dicts("SELECT k, v FROM t")))


def test_a_new_collation_of_the_key_restarts_the_table(mysql, database, levada, tmp_path):
    fill(mysql, "text in mixed case")
    run = SlowRun(levada, mysql.url(database), tmp_path)
    run.read(500)
    mysql.execute("ALTER TABLE t MODIFY k VARCHAR(40) COLLATE utf8mb4_bin")
    records = run.finish()
    assert sum(each["op"] == "TRUNCATE" for each in records) == 1
    Replay(mysql).apply(records).assert_equals_select(database, "t")


def test_a_transaction_larger_than_memory_during_a_copy(mysql, database, levada, tmp_path):
    fill(mysql, "integer")
    run = SlowRun(levada, mysql.url(database), tmp_path)
    run.read(500)
    mysql.execute("BEGIN", "UPDATE t SET v = 7", "INSERT INTO t SELECT k + 100001, 8, pad FROM t", "COMMIT")
    run.read(2 * ROWS - 500)
    Replay(mysql).apply(run.finish()).assert_equals_select(database, "t")


def test_rows_that_suddenly_grow_do_not_swell_a_chunk(mysql, database, levada):
    mysql.execute(
        "CREATE TABLE t (k INT PRIMARY KEY, b LONGTEXT)",
        f"INSERT INTO t SELECT n, REPEAT('x', IF(n < 2000, 1, 500000)) FROM {NUMBERS} WHERE n < 2400",
    )
    outcome = levada.once(mysql.url(database))
    assert [each["after"]["k"] for each in outcome.records] == list(range(2400))
    assert outcome.peak_rss_mb < memory_bound(130)


def test_wide_rows_of_nulls_do_not_swell_a_batch(mysql, database, levada):
    start = mysql.position()
    mysql.execute(
        f"CREATE TABLE t (k INT PRIMARY KEY, {', '.join(f'column_{n} BIGINT' for n in range(500))})",
        f"INSERT INTO t (k) SELECT n FROM {NUMBERS} WHERE n < 50000",
    )
    for where in ("snapshot", start):
        live = levada.start("run", "--once", "--from", mysql.url(database, start=where), keep_output=False)
        assert live.wait().check().peak_rss_mb < memory_bound(130)
        assert live.line_count == 50000


def test_kill_9_during_a_copy_resumes_it(mysql, database, levada, tmp_path):
    fill(mysql, "integer")
    arguments = (
        "--from",
        mysql.url(database),
        "--state",
        tmp_path,
        "--set",
        "memory=4MB",
        "--set",
        "commit_rows=500",
    )
    process = levada.spawn("run", *arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    first = []
    for _ in range(ROWS // 2):
        first.append(parse_record(process.stdout.readline()))
        time.sleep(0.00002)
    process.kill()
    first += [parse_record(line) for line in process.stdout if line.endswith(b"\n")]
    second = levada.run("run", "--once", *arguments).check().records
    assert 0 < len(second) < ROWS
    assert {each["after"]["k"] for each in first + second} == {k for (k,) in mysql.query("SELECT k FROM t")}


def test_a_copy_resumes_after_a_crash_when_the_last_table_has_no_key(mysql, database, levada, tmp_path):
    """The output may have some of that table's rows, so it starts again, which drops the chunks before it."""
    fill(mysql, "integer")
    mysql.execute("CREATE TABLE unkeyed (n INT)", "INSERT INTO unkeyed VALUES (1), (1), (2)")
    arguments = ("--from", mysql.url(database), "--state", tmp_path, "--set", "memory=4MB")
    process = levada.spawn("run", *arguments, "--set", "commit_interval=1h", stdout=subprocess.PIPE)
    wait_until(lambda: list(tmp_path.glob("*/checkpoint.json")), "the start to be saved")
    process.kill()
    process.stdout.close()
    replay = Replay(mysql).apply(levada.run("run", "--once", *arguments).check().records)
    for table in ("t", "unkeyed"):
        replay.assert_equals_select(database, table)


@pytest.mark.parametrize("crashes", [True, False])
def test_a_delete_is_sent_if_the_output_may_have_its_row(mysql, database, levada, tmp_path, crashes):
    fill(mysql, "integer")
    arguments = ("--from", mysql.url(database), "--state", tmp_path, "--set", "memory=4MB")
    process = levada.spawn("run", *arguments, "--set", "commit_interval=1h", stdout=subprocess.PIPE)
    first = [parse_record(process.stdout.readline())]
    wait_until(lambda: list(tmp_path.glob("*/checkpoint.json")), "the start to be saved")
    process.signal(signal.SIGKILL if crashes else signal.SIGTERM)
    first += [parse_record(line) for line in process.stdout if line.endswith(b"\n")]
    process.wait()

    written, unwritten = first[0]["after"]["k"], mysql.scalar("SELECT MAX(k) FROM t")
    mysql.execute(f"DELETE FROM t WHERE k IN ({written}, {unwritten})")
    second = levada.run("run", "--once", *arguments).check().records
    deleted = {each["before"]["k"] for each in second if each["op"] == "DELETE"}
    if crashes:
        assert written in deleted
    else:
        Replay(mysql).apply(first + second).assert_equals_select(database, "t")


@pytest.mark.parametrize("gtid", [False, True])
def test_a_commit_that_is_logged_but_not_yet_visible_is_not_lost(private_server, levada, gtid):
    """Semi-synchronous replication with no replica holds a commit between the binlog and the engine."""
    server = private_server("8.0", "--plugin-load=semisync_source.so", gtid=gtid)
    database = server.create_database()
    server.execute("CREATE TABLE t (k INT PRIMARY KEY, v INT)", "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)")
    server.execute("CREATE USER cdc", "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO cdc")
    server.execute(
        "SET GLOBAL rpl_semi_sync_source_timeout = 600000, GLOBAL rpl_semi_sync_source_enabled = ON"
    )
    before = server.position()
    writes = """BEGIN; UPDATE t SET v = 1 WHERE k = 1; DELETE FROM t WHERE k = 2;
        INSERT INTO t VALUES (4, 1); COMMIT"""
    writer = threading.Thread(target=server.run_script, args=(writes, database))
    writer.start()
    try:
        wait_until(lambda: server.position() != before, "the commit to be logged")
        outcome = levada.once(server.url(database, user="cdc"))
        assert server.query("SELECT * FROM t") == [(1, 0), (2, 0), (3, 0)]
    finally:
        server.execute("SET GLOBAL rpl_semi_sync_source_enabled = OFF")
        writer.join()
    assert "commits are still under way" in outcome.stderr
    assert sorted(brief(outcome.records)) == [("t", "READ", 1, 1), ("t", "READ", 3, 0), ("t", "READ", 4, 1)]
    assert "commits are still under way" not in levada.once(server.url(database, user="cdc")).stderr


def test_a_server_that_reads_uncommitted_rows_by_default(private_server, levada):
    server = private_server("5.7", "--transaction-isolation=READ-UNCOMMITTED")
    database = server.create_database()
    server.execute("CREATE TABLE t (k INT PRIMARY KEY)", "BEGIN", "INSERT INTO t VALUES (1)")
    assert levada.once(server.url(database)).lines == []


def test_a_copy_takes_no_lock_and_needs_no_further_grant(any_server, database, levada):
    any_server.execute(
        "CREATE TABLE keyed (k INT PRIMARY KEY)",
        "CREATE TABLE keyless (k INT)",
        "INSERT INTO keyed VALUES (1)",
        "INSERT INTO keyless VALUES (1), (1)",
        f"CREATE USER {database}@localhost",
        f"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {database}@localhost",
        f"GRANT SELECT ON {database}.* TO {database}@localhost",
        "BEGIN",
        "UPDATE keyed SET k = 2",
        "UPDATE keyless SET k = 2",
    )
    records = levada.once(any_server.url(database, user=database), timeout=20).records
    assert brief(records) == [("keyed", "READ", 1), ("keyless", "READ", 1), ("keyless", "READ", 1)]
