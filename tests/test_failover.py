"""Lost connections, restarts, other servers, and the GTIDs that make them safe."""

import pytest

from harness.changes import brief
from harness.churn import Churn
from harness.levada import COPY_FINISHED, READY
from harness.proxy import Proxy
from harness.replay import Replay

UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562"


def ids(records):
    return [each["after"]["id"] for each in records]


def with_table(server):
    database = server.create_database()
    server.execute("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, pad TEXT)")
    return database


def insert(server, id_, gtid=None):
    statement = f"INSERT INTO t (id) VALUES ({id_})"
    server.execute(
        *([f"SET gtid_next = '{gtid}'", statement, "SET gtid_next = AUTOMATIC"] if gtid else [statement])
    )


def wait_for_end(live, server):
    insert(server, 10**9)
    return live.wait_for(lambda records: records and records[-1]["after"].get("id") == 10**9)


def test_cut_connections_lose_and_repeat_nothing(any_server, database, levada):
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, pad TEXT)",
        "INSERT INTO t (pad) VALUES (REPEAT('x', 900))",
    )
    for _ in range(12):
        any_server.execute("INSERT INTO t (pad) SELECT pad FROM t")
    with Proxy(any_server.port) as proxy:
        proxy.cut_after(1_500_000)
        with Churn(
            any_server,
            database,
            lambda chance: (
                f"UPDATE t SET pad = REPEAT('y', {chance.randrange(9000)}) "
                f"WHERE id = {chance.randrange(5000)}"
            ),
        ):
            live = levada.follow(proxy.url(database))
            live.wait_for_log(COPY_FINISHED)
            for size in (100, 5000, 20000, 100000):
                connections = live.stderr.count(READY)
                proxy.cut_after(size)
                live.wait_for_log(READY, times=connections + 1)
        Replay(any_server).apply(wait_for_end(live, any_server)).assert_equals_select(database, "t")


def test_a_silent_connection_is_given_up(mysql, database, levada):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    with Proxy(mysql.port) as proxy:
        live = levada.follow(proxy.url(database, timeout="1s", start="latest"))
        proxy.stall()
        insert(mysql, 1)
        assert ids(live.wait_for(1)) == [1]
        assert "silent" in live.stderr


@pytest.mark.parametrize("flavour", ["8.0", "mariadb"])
def test_the_server_restarts_and_crashes(private_server, levada, flavour):
    server = private_server(flavour, "--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1")
    database = with_table(server)
    live = levada.follow(server.url(database, start="latest"))
    for id_, end in enumerate((server.stop, server.kill), 1):
        insert(server, id_)
        end()
        server.start().execute(f"USE {database}")
    assert ids(wait_for_end(live, server)) == [1, 2, 10**9]


@pytest.mark.parametrize(
    ("flavour", "by"), [("5.7", "list"), ("8.4", "address"), ("mariadb", "list"), ("mariadb", "address")]
)
def test_failover_to_a_replica(private_server, levada, tmp_path, flavour, by):
    """MariaDB's replica goes on in the same domain under another server id."""
    primary, replica = private_server(flavour, gtid=True), private_server(flavour, gtid=True)
    replica.execute("FLUSH BINARY LOGS")
    replica.replicate_from(primary)
    database = with_table(primary)
    insert(primary, 1)
    with Proxy(primary.port) as proxy:
        url = (
            proxy.url(database)
            if by == "address"
            else f"mysql://root@127.0.0.1:{proxy.port},127.0.0.1:{replica.port}/{database}"
        )
        live = levada.follow(url, "--state", tmp_path)
        live.wait_for_log(COPY_FINISHED)
        insert(primary, 2)
        live.wait_for(2)
        proxy.stall()
        primary.execute("ALTER TABLE t ADD added INT DEFAULT 5")
        insert(primary, 3)
        replica.catch_up_with(primary)
        primary.kill()
        proxy.switch_to(replica.port if by == "address" else primary.port)
        proxy.resume()
        replica.stop_replicating()
        replica.execute(f"USE {database}")
        insert(replica, 4)
        live.wait_for(4)
        assert brief(live.terminate().check().records) == [
            ("t", "READ", 1, None),
            ("t", "CREATE", 2, None),
            ("t", "CREATE", 3, None, 5),
            ("t", "CREATE", 4, None, 5),
        ]
        assert levada.once(url, "--state", tmp_path).lines == []
        insert(replica, 5)
        assert ids(levada.once(url, "--state", tmp_path).records) == [5]


def test_a_replica_that_lacks_delivered_transactions_is_waited_for(private_server, levada, tmp_path):
    primary, replica = private_server("5.7", gtid=True), private_server("5.7", gtid=True)
    replica.replicate_from(primary)
    database = with_table(primary)
    replica.catch_up_with(primary)
    replica.execute("STOP SLAVE")
    insert(primary, 1)
    state = ("--name", "shop", "--state", tmp_path)
    assert ids(levada.once(primary.url(database), *state).records) == [1]
    insert(primary, 2)
    live = levada.start("run", "--from", replica.url(database), *state, ready="lacks transactions")
    replica.execute("START SLAVE")
    assert ids(live.wait_for(1)) == [2]


@pytest.mark.parametrize(("flavour", "gtid"), [("5.7", False), ("5.7", True), ("mariadb", True)])
def test_a_checkpoint_from_another_server_is_refused(private_server, levada, tmp_path, flavour, gtid):
    state = ("--once", "--name", "shop", "--state", tmp_path)
    outcomes = []
    for server in (private_server(flavour, gtid=gtid), private_server(flavour, gtid=gtid)):
        with_table(server)
        insert(server, 1)
        outcomes.append(levada.run("run", "--from", server.url(), *state))
    assert outcomes[0].status == 0
    assert outcomes[1].status == 78
    assert outcomes[1].lines == []


def test_gaps_and_tags_in_a_gtid_set_are_kept_exactly(private_server, levada, tmp_path):
    server = private_server("8.4", gtid=True)
    database = with_table(server)
    start = f"{server.gtid_set()},{UUID}:1:5:Blue:300"
    for id_, gtid in enumerate(["1", "5", "blue:300", "3", "blue:1", "green_2:70000"]):
        insert(server, id_ + 1, f"{UUID}:{gtid}")
    arguments = (server.url(database, start=start), "--state", tmp_path)
    assert ids(levada.once(*arguments).records) == [4, 5, 6]
    server.execute("FLUSH BINARY LOGS")
    for id_, gtid in enumerate(["2", "4", "blue:2"]):
        insert(server, id_ + 7, f"{UUID}:{gtid}")
    assert ids(levada.once(*arguments).records) == [7, 8, 9]
    assert levada.once(*arguments).lines == []


@pytest.mark.parametrize("flavour", ["8.4", "mariadb"])
def test_a_start_at_a_position_remembers_all_earlier_gtids(private_server, levada, tmp_path, flavour):
    server = private_server(flavour, gtid=True)
    database = with_table(server)
    insert(server, 1, None if server.is_mariadb else f"{UUID}:tagged:1")
    server.execute("FLUSH BINARY LOGS")
    insert(server, 2)
    arguments = (server.url(database, start=server.position()), "--state", tmp_path)
    insert(server, 3)
    assert ids(levada.once(*arguments).records) == [3]
    # With the saved file gone, only a full set of GTIDs can show that nothing was missed.
    server.restart()
    server.execute(f"USE {database}", f"PURGE BINARY LOGS TO '{server.position().split(':')[0]}'")
    assert len(server.query("SHOW BINARY LOGS")) == 1
    insert(server, 4)
    assert ids(levada.once(*arguments).records) == [4]
