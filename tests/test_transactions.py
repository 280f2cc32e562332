"""Only what committed is delivered, however the server logged it."""

import pytest

from harness.changes import brief
from harness.processes import wait_until
from harness.replay import Replay
from harness.sanitizers import memory_bound

CANNOT_BE_UNDONE = "INSERT INTO plain VALUES (0); CREATE TEMPORARY TABLE s (a INT); DROP TEMPORARY TABLE s"


@pytest.fixture
def changes(any_server, database, levada):
    """Creates a table, and returns a function that gives the changes since."""
    any_server.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    url = any_server.url(database, start=any_server.position())
    return lambda *arguments: brief(levada.once(url, *arguments).records)


def created(*ids):
    return [("t", "CREATE", id_) for id_ in ids]


def prepare(server, xid, *statements):
    """Leaves a prepared XA transaction that any session may finish."""
    server.run_script(
        ";".join([f"XA START {xid}", *statements, f"XA END {xid}", f"XA PREPARE {xid}"]),
        server.scalar("SELECT DATABASE()"),
    )
    # Its session must be gone before another can finish it.
    held = (
        "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
    )
    wait_until(lambda: server.scalar(held) == 0, "the session to end")


def test_nothing_of_an_xa_transaction_comes_before_its_commit(any_server, changes):
    prepare(any_server, "'undone'", "INSERT INTO t VALUES (1)")
    prepare(any_server, "'late', 'branch', 7", "INSERT INTO t VALUES (2)")
    any_server.execute(
        "INSERT INTO t VALUES (3)",
        "XA START 'one'",
        "INSERT INTO t VALUES (4)",
        "XA END 'one'",
        "XA COMMIT 'one' ONE PHASE",
    )
    pending = changes()
    any_server.execute("XA ROLLBACK 'undone'", "XA COMMIT 'late', 'branch', 7")
    assert pending == created(3, 4)
    assert changes() == created(3, 4, 2)


def test_an_xa_transaction_prepared_before_the_start_is_found_in_older_files(
    any_server, database, levada, tmp_path
):
    any_server.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    prepare(any_server, "'early'", "INSERT INTO t VALUES (1)")
    any_server.execute("FLUSH BINARY LOGS", "FLUSH BINARY LOGS")
    try:
        copied = levada.once(any_server.url(database), "--state", tmp_path).lines
    finally:
        any_server.execute("XA COMMIT 'early'")
    assert copied == []
    assert brief(levada.once(any_server.url(database), "--state", tmp_path).records) == created(1)


def test_a_prepared_transaction_outlives_a_restart_and_its_file(private_server, levada, tmp_path):
    server = private_server("8.0")
    database = server.create_database()
    server.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    arguments = (server.url(database), "--state", tmp_path)
    levada.once(*arguments)
    prepare(server, "'kept'", "INSERT INTO t VALUES (1)")
    server.restart()
    assert levada.once(*arguments).lines == []
    start = server.position()
    server.execute(f"PURGE BINARY LOGS TO '{start.split(':')[0]}'", "XA COMMIT 'kept'")
    assert brief(levada.once(*arguments).records) == created(1)
    unseen = levada.run("run", "--once", "--from", server.url(database, start=start))
    assert unseen.status == 1
    assert "the file with its rows is gone" in unseen.stderr


@pytest.mark.parametrize("flavour", ["5.7", "mariadb"])
def test_rows_that_a_logged_rollback_undoes_are_dropped(private_server, levada, flavour):
    """What cannot be undone makes these servers log rows, and then that they were rolled back."""
    server = private_server(flavour)
    database = server.create_database()
    server.run_script(
        f"""CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE plain (id INT) ENGINE = MyISAM;
        BEGIN; INSERT INTO t VALUES (1); SAVEPOINT `One`; INSERT INTO t VALUES (2); SAVEPOINT two;
        INSERT INTO t VALUES (3); {CANNOT_BE_UNDONE}; ROLLBACK TO two;
        INSERT INTO t VALUES (4); ROLLBACK TO one; INSERT INTO t VALUES (5); COMMIT;
        BEGIN; INSERT INTO t VALUES (6); {CANNOT_BE_UNDONE}; ROLLBACK;
        BEGIN; SAVEPOINT first; INSERT INTO t VALUES (7); {CANNOT_BE_UNDONE}; ROLLBACK TO first;
        INSERT INTO t VALUES (8); COMMIT;""",
        database,
    )
    assert any("ROLLBACK TO" in event[-1] for event in server.query("SHOW BINLOG EVENTS"))
    seen = brief(levada.once(server.url(database, start="earliest")).records)
    assert [each for each in seen if each[0] == "t"] == created(1, 5, 8)
    assert [each for each in seen if each[0] == "plain"] == [("plain", "CREATE", 0)] * 3


def test_create_table_as_select_gives_the_table_and_its_rows(any_server, changes):
    any_server.execute("INSERT INTO t VALUES (1), (2)", "CREATE TABLE u AS SELECT id, id + 1 AS next FROM t")
    assert changes() == [*created(1, 2), ("u", "CREATE", 1, 2), ("u", "CREATE", 2, 3)]


@pytest.mark.parametrize(
    ("flavour", "options"),
    [
        ("8.0", ["--binlog-transaction-compression=ON", "--binlog-rows-query-log-events=ON"]),
        ("9", ["--binlog-transaction-compression=ON", "--binlog-checksum=NONE"]),
        (
            "mariadb",
            ["--log-bin-compress=ON", "--log-bin-compress-min-len=10", "--binlog-alter-two-phase=ON"],
        ),
        ("5.7", ["--log-bin-use-v1-row-events=ON", "--binlog-checksum=NONE"]),
    ],
)
def test_compressed_and_other_forms_of_events(private_server, levada, flavour, options):
    server = private_server(flavour, *options)
    database = server.create_database()
    server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, a MEDIUMTEXT, b INT)",
        "ALTER TABLE t CHANGE a c INT, CHANGE b a MEDIUMTEXT, CHANGE id b INT",
        "ALTER TABLE t CHANGE b id INT",
        "INSERT INTO t VALUES (1, 1, 'short'), (2, 1, REPEAT('over 250 bytes ', 30)), (3, 1, REPEAT('张', "
        "1000000))",
    )
    with pytest.raises(Exception, match="Duplicate"):
        server.execute("ALTER TABLE t DROP a, ADD UNIQUE (c)")
    server.execute("BEGIN", "UPDATE t SET a = CONCAT(a, id)", "DELETE FROM t WHERE id = 2", "COMMIT")
    streamed = levada.once(server.url(database, start="earliest"))
    assert len(streamed.lines) == 7
    Replay(server).apply(streamed.records).assert_equals_select(database, "t")
    assert levada.once(f"binlog:{server.binlog_dir}/binlog.*").lines == streamed.lines


def test_rows_over_16_mb_whatever_the_packet_boundary(private_server, levada):
    server = private_server("5.7", "--max-allowed-packet=256M")
    database = server.create_database()
    server.execute("CREATE TABLE t (id INT PRIMARY KEY, b LONGTEXT CHARACTER SET ascii)")
    # A full packet has 0xFFFFFF bytes. These make an event, and then a result row, just that long.
    sizes = [0xFFFFFF - 45, 0xFFFFFF - 44, 0xFFFFFF - 43, 0xFFFFFF - 10, 40_000_000]
    for size in sizes:
        server.execute(f"INSERT INTO t VALUES ({size}, REPEAT('x', {size}))")
    events = server.query("SHOW BINLOG EVENTS")
    assert 0xFFFFFF - 1 in [end - start for _, start, _, _, end, _ in events]
    for start in ("snapshot", "earliest"):
        records = levada.once(server.url(database, start=start)).records
        assert [each["after"]["b"].count("x") for each in records] == sizes


def test_a_transaction_larger_than_memory_spills_and_keeps_its_savepoints(private_server, levada):
    server = private_server("mariadb")
    database = server.create_database()
    rows = "INSERT INTO t SELECT seq, REPEAT('x', 100000) FROM seq_{}_to_{}".format
    server.run_script(
        f"""CREATE TABLE t (id INT PRIMARY KEY, b LONGTEXT); CREATE TABLE plain (a INT) ENGINE = MyISAM;
        BEGIN; {rows(0, 499)}; SAVEPOINT s; {rows(500, 999)}; {CANNOT_BE_UNDONE}; ROLLBACK TO s;
        {rows(1000, 1499)}; COMMIT""",
        database,
    )
    assert (server.binlog_dir / "binlog.000001").stat().st_size > 150e6
    outcome = levada.once(server.url(database, start="earliest", tables="t"), "--set", "memory=16MB")
    assert [each["after"]["id"] for each in outcome.records] == [*range(500), *range(1000, 1500)]
    assert outcome.peak_rss_mb < memory_bound(80)
