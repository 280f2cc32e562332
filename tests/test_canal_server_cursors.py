"""What a Canal client gets after a restart, a crash, a purge or a failover."""

import json
import random
import time

import pytest

from canal_fixtures import Canal, canal  # noqa: F401
from harness.canal_client import Refused, ids
from harness.churn import NUMBERS, Churn
from harness.processes import wait_until
from harness.proxy import Proxy
from harness.sanitizers import memory_bound

# ruff: noqa: F811

LAST = 10**9


def saved_file(canal, client_id=1001):
    return json.loads(json.loads(canal.cursor_file(client_id).read_text())["splits"]["binlog"])["file"]


def rotate(server):
    server.execute("FLUSH BINARY LOGS")
    return server.position().split(":")[0]


def purge_up_to(server, file):
    def is_purged():
        server.execute(f"PURGE BINARY LOGS TO '{file}'")
        return server.query("SHOW BINARY LOGS")[0][0] == file

    wait_until(is_purged, "the server to let go of its old binlogs")


def apply(entries, table):
    """Treats changes as a consumer must that may get them twice."""
    for entry in entries:
        for id_, pad in entry.rows:
            if entry.kind == "DELETE":
                table.pop(int(id_), None)
            else:
                table[int(id_)] = pad
    return table


def test_the_start_is_pinned_before_any_client_comes(canal):
    canal.insert(1)
    canal.start().kill()
    canal.insert(2)
    canal.start()
    canal.insert(3)
    assert ids(canal.subscribe(client_id=7).read_through(3)) == [2, 3]
    assert ids(canal.subscribe().read_through(3)) == [2, 3]


@pytest.mark.parametrize("acknowledged", [1, 3, 4, 5, 7, 8])
def test_a_restart_repeats_only_the_transaction_that_was_partly_acknowledged(canal, acknowledged):
    canal.source = canal.server.url(canal.database, start=canal.server.position())
    canal.insert(1)
    canal.server.execute("CREATE TABLE u LIKE t")
    canal.insert(2, 3, 4)
    canal.start(batch_mode="itemsize")
    client = canal.subscribe()
    everything = client.get(13, timeout=0)[1]
    client.rollback()
    client.ack(client.get(acknowledged, timeout=0)[0])
    client.get(2, timeout=0)
    canal.live.terminate().check()

    canal.start().terminate().check()
    canal.start()
    whole = max(count for count in (0, 3, 4, 7) if count <= acknowledged)
    assert canal.subscribe().read_through(4) == everything[whole:]


def test_an_acknowledgement_survives_a_kill_on_every_server(levada, any_server, database):
    with Canal(levada, any_server, database) as canal:
        canal.source = any_server.url(database, start=any_server.position())
        canal.insert(1, 2, 3)
        canal.start(batch_mode="itemsize")
        canal.subscribe().read_through(1, size=1)
        wait_until(lambda: "delivered" in canal.cursor_file().read_text(), "the cursor to be saved")
        canal.live.kill()
        canal.start()
        assert ids(canal.subscribe().read_through(3)) == [2, 3]


def test_the_last_entry_of_an_xa_transaction_is_not_lost_with_its_end(canal):
    canal.source = canal.server.url(canal.database, start=canal.server.position())
    canal.server.execute(
        "XA START 'a'", "INSERT INTO t VALUES (1, '')", "XA END 'a'", "XA PREPARE 'a'", "XA COMMIT 'a'"
    )
    canal.start(batch_mode="itemsize")
    client = canal.subscribe()
    client.read_through(1, size=1)
    last = client.get(1, timeout=0)[1]
    canal.live.terminate().check()
    canal.start(batch_mode="itemsize")
    assert canal.subscribe().get(4, timeout=0)[1][-1:] == last


@pytest.mark.parametrize("omitted", ["dcl", "transactions"])
def test_a_transaction_larger_than_the_window_comes_again_whole(canal, omitted):
    options = {"window": "1MB", "omit_entries": omitted}
    canal.start(**options)
    canal.server.execute(
        f"INSERT INTO t SELECT n, REPEAT('x', 4000) FROM {NUMBERS} WHERE n < 4000 ORDER BY n"
    )
    first = canal.subscribe().read_until(lambda got: ids(got[-1:]) > [2500])
    canal.live.terminate().check()
    canal.start(**options)
    again = canal.subscribe().read_until(lambda got: 3999 in ids(got[-2:]))
    assert set(ids(first) + ids(again)) == set(range(4000))
    if omitted != "transactions":
        assert (again[0].kind, ids(again)) == ("BEGIN", list(range(4000)))


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3, 4))])
def test_killing_either_side_loses_nothing(canal, seed):
    chance = random.Random(seed)
    numbers = iter(range(LAST))
    options = {"window": "300kB", "batch_mode": "itemsize"}
    canal.start(**options)
    acknowledged = []
    with Churn(
        canal.server, canal.database, lambda _: f"INSERT INTO t VALUES ({next(numbers)}, 'x')", pause=0.01
    ):
        for _ in range(14):
            with canal.subscribe() as client:
                for _ in range(chance.randrange(12)):
                    batch_id, entries = client.get(chance.choice((1, 2, 7, 40)), timeout=20)
                    acknowledged += ids(entries)
                    client.ack(batch_id)
                client.get(5, timeout=-1)
                time.sleep(chance.choice((0, 0, 0.25)))
                if chance.random() < 0.6:
                    canal.live.kill()
                    canal.start(**options)
    canal.insert(LAST)
    acknowledged += ids(canal.subscribe().read_through(LAST))
    assert set(acknowledged) == {id_ for (id_,) in canal.server.query("SELECT id FROM t")}


def test_a_snapshot_comes_first_and_a_restart_inside_it_loses_no_delete(canal):
    canal.server.execute(f"INSERT INTO t SELECT n, REPEAT('x', 300) FROM {NUMBERS} WHERE n < 9000")
    canal.source = canal.server.url(canal.database)
    canal.start(batch_mode="itemsize")
    first = canal.subscribe().read_until(ids, size=1)
    assert (first[-1].kind, ids(first)[0]) == ("INSERT", 0)
    canal.live.kill()

    canal.server.execute("DELETE FROM t WHERE id = 0", "UPDATE t SET pad = 'y' WHERE id = 1")
    canal.start().wait_for_log("copy finished")
    canal.insert(LAST)
    table = apply(first + canal.subscribe().read_through(LAST), {})
    assert table == dict(canal.server.query("SELECT * FROM t"))

    latecomer = canal.subscribe(client_id=2).read_until(lambda got: LAST in ids(got))
    assert sorted(ids(latecomer)) == sorted(table)


def test_once_ends_when_all_is_acknowledged_and_lets_the_client_finish(canal):
    canal.source = canal.server.url(canal.database, start=canal.server.position())
    canal.insert(1, 2)
    live = canal.start("--once")
    with canal.subscribe() as client:
        batch_id, entries = client.get(timeout=0)
        assert ids(entries) == [1, 2]
        time.sleep(0.5)
        assert live.process.running
        client.ack(batch_id)
        assert client.get(timeout=0) == (-1, [])
        client.unsubscribe()
    live.wait().check()
    canal.levada.run(*canal.command(), "--once").check()


def test_faults_of_the_source_show_with_no_client(canal):
    good = canal.source
    for _ in ("on the first start", "and on a later one"):
        canal.source = canal.server.url(canal.database, password="wrong")
        outcome = canal.levada.run(*canal.command())
        assert (outcome.status, "Access denied" in outcome.stderr) == (78, True), outcome.stderr
        canal.source = good
        canal.start().terminate().check()


def test_a_stalled_client_blocks_no_other_and_takes_little_memory(levada, private_server):
    server = private_server("8.4", "--net-write-timeout=1")
    with Canal(levada, server, server.create_database()) as canal:
        canal.source += "&server_id=77"
        live = canal.start(window="4MB")
        stalled, eager = canal.subscribe(), canal.subscribe(client_id=2)
        canal.insert(*range(200), pad=1_000_000)
        assert ids(eager.read_through(199)) == list(range(200))
        time.sleep(2)
        assert live.peak_rss_mb() < memory_bound(150)
        assert ids(stalled.read_through(199)) == list(range(200))
        assert "warning" not in live.stderr


def test_a_purge_stops_only_the_client_that_needed_the_file(levada, private_server):
    server = private_server()
    with Canal(levada, server, server.create_database()) as canal:
        canal.start()
        canal.subscribe(client_id=2)
        canal.insert(1)
        canal.subscribe().read_through(1)
        newest = rotate(server)
        wait_until(lambda: saved_file(canal) == newest, "the idle client's cursor to move")
        canal.live.terminate().check()
        purge_up_to(server, newest)

        live = canal.start()
        live.wait_for_log(
            f"client 2 of example: binlog.000001 was purged; the oldest binlog left is {newest}"
        )
        with pytest.raises(Refused, match="was purged"):
            canal.subscribe(client_id=2).get(timeout=0)
        latecomer = canal.subscribe(client_id=3)
        live.wait_for_log("reading the binlog", times=2)
        canal.insert(2)
        assert ids(canal.subscribe().read_through(2)) == ids(latecomer.read_through(2)) == [2]
        live.terminate().check()

        canal.insert(3)
        purge_up_to(server, rotate(server))
        outcome = levada.run(*canal.command())
        assert (outcome.status, "was purged" in outcome.stderr) == (1, True)


def test_a_failover_behind_one_address_loses_nothing(levada, private_server):
    primary, replica = private_server(gtid=True), private_server(gtid=True)
    replica.replicate_from(primary)
    with Canal(levada, primary, primary.create_database()) as canal, Proxy(primary.port) as proxy:
        canal.source = proxy.url(canal.database, start=primary.gtid_set())
        canal.insert(*range(1, 21))
        canal.start(batch_mode="itemsize")
        first = canal.subscribe().read_through(10, size=1)
        canal.live.terminate().check()
        replica.catch_up_with(primary)
        primary.kill()

        proxy.switch_to(replica.port)
        canal.start().wait_for_log("going on by GTID")
        client = canal.subscribe()
        assert set(ids(first + client.read_through(20))) == set(range(1, 21))
        proxy.cut()
        replica.execute(f"INSERT INTO {canal.database}.t VALUES (21, '')")
        assert ids(client.read_through(21)) == [21]
