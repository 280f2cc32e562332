"""The harness judges levada, so it has to notice what it claims to notice."""

import socket
import subprocess
import sys
from pathlib import Path

import pymysql
import pytest

from harness.mysql_server import FLAVOURS, HOST
from harness.processes import Child
from harness.proxy import Proxy
from harness.replay import Replay


def change(op, before=None, after=None):
    return {"db": "d", "tableName": "t", "before": before or {}, "after": after or {}, "op": op}


ONE, ONE_CHANGED, TWO = {"id": 1, "v": "a"}, {"id": 1, "v": "b"}, {"id": 2, "v": "a"}


def test_replay_moves_a_row_whose_key_changes():
    records = [change("READ", after=ONE), change("UPDATE", ONE, TWO), change("CREATE", after=ONE_CHANGED)]
    replay = Replay(keys={"d.t": ["id"]}).apply(records)
    replay.assert_rows("d", "t", [TWO, ONE_CHANGED])
    replay.apply([change("TRUNCATE")]).assert_rows("d", "t", [])


@pytest.mark.parametrize(
    ("record", "complaint"),
    [
        (change("CREATE", after=ONE_CHANGED), "there already"),
        (change("UPDATE", ONE_CHANGED, ONE), "not the last `after`"),
        (change("DELETE", TWO), "not there"),
        (change("DELETE", ONE, ONE), "wrong images"),
    ],
)
def test_replay_refuses_a_record_that_does_not_follow(record, complaint):
    replay = Replay(keys={"d.t": ["id"]}).apply([change("READ", after=ONE)])
    with pytest.raises(AssertionError, match=complaint):
        replay.apply([record])


def test_replay_counts_the_copies_of_a_keyless_row():
    replay = Replay(keys={"d.t": []}).apply([change("READ", after=ONE)] * 3 + [change("DELETE", ONE)])
    replay.assert_rows("d", "t", [ONE, ONE])
    with pytest.raises(AssertionError, match="1 too many"):
        replay.assert_rows("d", "t", [ONE])


def test_replay_compares_with_the_server(mysql, database):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)", "INSERT INTO t VALUES (1, 'a')")
    replay = Replay(mysql).apply([change("READ", after=ONE) | {"db": database}])
    replay.assert_equals_select(database, "t")
    mysql.execute("UPDATE t SET v = 'b'")
    with pytest.raises(AssertionError, match="lacks 1 rows"):
        replay.assert_equals_select(database, "t")


def test_a_child_dies_with_a_parent_that_is_killed():
    # The grandchild speaks for itself, since it is tied to its parent only once it runs.
    grandchild = [sys.executable, "-uc", "import time; print('up'); time.sleep(30); print('outlived')"]
    script = f"from harness.processes import Child; Child({grandchild}).wait()"
    parent = Child([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=Path(__file__).parent)
    assert parent.stdout.readline() == b"up\n"
    parent.kill()
    # The grandchild holds the pipe open for as long as it lives.
    assert parent.stdout.read() == b""


def test_a_childs_peak_memory_is_its_own():
    ballast = b"x" * (200 << 20)
    ended = Child([sys.executable, "-c", "import time; b = b'x' * (50 << 20); time.sleep(0.5)"]).wait()
    assert 50 < ended.peak_rss_mb < 100 < len(ballast) >> 20


def test_every_server_logs_rows(any_server, database):
    before = any_server.position()
    any_server.run_script("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)", database)
    file, offset = before.split(":")
    events = any_server.query_dicts(f"SHOW BINLOG EVENTS IN '{file}' FROM {offset}")
    assert any(event["Event_type"].startswith("Write_rows") for event in events)
    assert (any_server.binlog_dir / file).is_file()


@pytest.mark.slow
@pytest.mark.parametrize("flavour", FLAVOURS)
def test_a_replica_follows_and_survives_a_restart(private_server, flavour):
    source, replica = private_server(flavour, gtid=True), private_server(flavour, gtid=True)
    replica.replicate_from(source)
    database = source.create_database()
    source.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (7)")
    replica.catch_up_with(source)
    replica.stop_replicating()
    replica.restart()
    assert replica.scalar(f"SELECT id FROM {database}.t") == 7
    assert replica.gtid_set() == source.gtid_set()


def test_the_proxy_stalls_and_cuts(mysql):
    def connect():
        return pymysql.connect(host=HOST, port=proxy.port, user="root", read_timeout=1)

    with Proxy(mysql.port) as proxy:
        for fault, complaint in ((proxy.stall, "timed out"), (proxy.cut, "Lost connection|gone away")):
            connection = connect()
            fault()
            with pytest.raises(pymysql.OperationalError, match=complaint):
                connection.query("SELECT 1")
        proxy.cut_after(10)
        with socket.create_connection((HOST, proxy.port)) as client:
            assert len(client.makefile("rb").read()) == 10
        connect().close()


def test_every_engine_quotes_alike_and_keeps_sessions_apart(db):
    table, rows = 'a "b', [(1, "it's \\ 100% :中", b"\x00\xff"), (2, None, None)]
    db.execute(f"CREATE TABLE {db.name(table)} (id {db.serial}, note text, raw {db.blob})")
    other = db.another()
    other.execute("BEGIN")
    other.insert(table, rows)
    assert db.rows(table) == []
    other.execute("COMMIT")
    assert (db.tables(), db.rows(table)) == ([table], rows)
