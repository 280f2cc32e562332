"""Canal's TCP protocol: who is let in, and what each request does."""

import struct
import time

import pytest

from canal_fixtures import SERVING, canal  # noqa: F401
from harness.canal_client import GET, HEARTBEAT, LOGIN, SUBSCRIBE, Refused, frame, ids, password_hash
from harness.processes import wait_until

# ruff: noqa: F811


def kinds(entries):
    return [entry.kind for entry in entries]


def assert_closed(client):
    with pytest.raises(ConnectionError):
        client.receive()


def test_the_fixed_packets_are_those_of_canal(canal):
    canal.start()
    client = canal.connect()
    assert client.handshake == bytes.fromhex("100118012a0a1208") + client.seed
    assert client.seed != canal.connect().seed
    client.send(LOGIN, {5: "example", 6: "1001"})  # This also subscribes.
    assert client.receive().hex() == "10011803"
    client.send(GET, {**client.names, 3: 1, 4: -1})
    assert client.receive().hex() == "100118072a0b08ffffffffffffffffff01"


@pytest.mark.parametrize(
    "secret", [{"password": "sesame"}, {"hashed_password": password_hash("sesame").hex().upper()}]
)
def test_only_the_right_user_and_password_get_in(canal, secret):
    live = canal.start(user="app", **secret)
    canal.insert(1)
    stolen = password_hash("sesame").hex()
    for user, password in (("app", "wrong"), ("other", "sesame"), ("app", ""), ("app", stolen)):
        for clear in (False, True):
            client = canal.connect()
            with pytest.raises(Refused, match=f"400 auth failed for user:{user}"):
                client.login(user, password, clear)
            assert_closed(client)
    for kind in (SUBSCRIBE, GET):
        client = canal.connect()
        client.send(kind, {1: "app", 2: "sesame"})
        assert_closed(client)

    canal.connect().login("app", "sesame", clear=True)
    assert ids(canal.connect().login("app", "sesame").subscribe().read_through(1)) == [1]
    assert "auth failed" in live.stderr
    assert "sesame" not in live.stderr + canal.cursor_file().read_text()


@pytest.mark.parametrize(
    ("sink", "message"),
    [
        ("canal://0.0.0.0:11111/example", "allow_anonymous=true"),
        ("canal://127.0.0.1:11111/example?user=app", "has no password"),
        ("canal://127.0.0.1:11111/example?hashed_password=sesame", "40 hexadecimal digits"),
        ("canal://127.0.0.1:11111", "one destination"),
        ("canal://127.0.0.1:11111/example?include_regex=(", "include_regex"),
    ],
)
def test_a_bad_sink_is_refused_before_anything_listens(levada, tmp_path, sink, message):
    outcome = levada.run("run", "--from", f"binlog:{tmp_path}/none", "--to", sink)
    assert (outcome.status, message in outcome.stderr) == (78, True), outcome.stderr


@pytest.mark.parametrize(
    "source",
    [
        "sqlite:{}/db?capture=trigger",
        "sqlite:{}/db?capture=diff",
        "tail:{}/*?finished=true&after=delete",
        "-",
        "exec:true?format=json",
    ],
)
def test_a_source_that_lets_go_of_unacknowledged_changes_is_refused(levada, tmp_path, source):
    outcome = levada.run("run", "--from", source.format(tmp_path), "--to", "canal://127.0.0.1:11111/example")
    assert (outcome.status, "keeps only one" in outcome.stderr) == (78, True), outcome.stderr


def test_frames_connections_clients_and_silence_are_capped(canal):
    live = canal.start(max_connections=3, max_clients=1, auth_timeout="1s", idle_timeout="2s")
    silent, idle, impatient = canal.connect(), canal.connect().login(), canal.connect().login(idle_ms=1500)
    with pytest.raises(ConnectionError):
        canal.connect()
    for client in (silent, idle, impatient):
        assert_closed(client)
    for reason in ("max_connections", "before authenticating: it was idle for 1 s", "for 2 s", "for 1.5 s"):
        live.wait_for_log(reason)

    for logs_in, sent in ((False, struct.pack(">I", 5000)), (True, b"\xff" * 4), (True, b"\0\0\0\1\xff")):
        client = canal.connect().login() if logs_in else canal.connect()
        client.socket.sendall(sent)
        assert_closed(client)
    for reason in ("5000 bytes, and the limit is 4096", "4294967295 bytes", "not protobuf"):
        live.wait_for_log(reason)

    canal.subscribe()
    with pytest.raises(Refused, match="max_clients"):
        canal.subscribe(client_id=2)


def test_a_request_may_come_a_byte_at_a_time(canal):
    canal.start()
    client = canal.connect()
    for byte in frame(LOGIN, {1: "app"}) + frame(SUBSCRIBE, client.names):
        client.socket.sendall(bytes([byte]))
    assert [client.receive().hex(), client.receive().hex()] == ["10011803"] * 2


def test_errors_are_worded_as_canals_and_replies_stay_paired(canal):
    canal.start(batch_mode="itemsize")
    canal.insert(1, 2, 3)
    for names, message in (
        (
            {"destination": "other"},
            "400 something goes wrong with channel:.*destination:other should start first",
        ),
        ({"destination": ""}, "401 destination or clientId is null"),
        ({"client_id": 40000}, "16-bit"),
        ({}, "should subscribe first"),
    ):
        with pytest.raises(Refused, match=message):
            canal.connect(**names).login().get()

    client = canal.subscribe()
    with pytest.raises(Refused, match="NOT supported"):
        client.ask(HEARTBEAT, {})
    assert [client.get(3, timeout=0)[0] for _ in range(2)] == [1, 2]
    for undo, batch_id, message in (
        (client.ack, 2, "batchId:2 is not the firstly:1"),
        (client.ack, 9, "ack error , clientId:1001 batchId:9 is not exist"),
        (client.ack, 0, "402"),
        (client.rollback, 2, "is not the firstly"),
    ):
        undo(batch_id)
        undo(batch_id)
        with pytest.raises(Refused, match=message):
            client.get()
    batch_id, entries = client.get(3, timeout=0)
    assert (batch_id, ids(entries)) == (3, [3])

    client.ack(-1)
    client.ack(1)
    client.rollback(2)
    client.ack(3)
    with pytest.raises(Refused, match="batchId:3 is not exist"):
        client.get()
    batch_id, entries = client.get(6, timeout=0)
    assert (batch_id, ids(entries)) == (4, [2, 3])


def test_a_get_waits_for_a_full_batch_as_long_as_it_is_told(canal):
    canal.start()
    client = canal.subscribe()
    for timeout, unit, seconds in ((-1, 3, 0), (300, 2, 0.3), (300_000, 1, 0.3), (1, 3, 1), (300, -1, 0.3)):
        began = time.monotonic()
        assert client.get(timeout=timeout, unit=unit) == (-1, [])
        assert time.monotonic() - began >= seconds

    canal.insert(*range(1, 9), pad=1000)
    for size in (1, 2, 3):
        sizes = [len(entry.raw) for entry in client.get(size, timeout=0)[1]]
        assert sum(sizes[:-1]) <= size * 1024 < sum(sizes) + 3 * len(sizes)


def test_a_batch_larger_than_the_window_and_a_row_larger_than_both_get_through(canal):
    canal.start(window="100kB")
    canal.insert(*range(1, 31), pad=20_000)
    canal.insert(31, pad=5_000_000)
    client = canal.subscribe()
    got = []
    while 31 not in got:
        batch_id, entries = client.get(1 << 30, timeout=0)
        got += ids(entries)
        client.ack(batch_id)
    assert got == list(range(1, 32))


def test_ddl_travels_alone_if_it_is_asked_to(canal):
    canal.start(ddl_isolation="true", batch_mode="itemsize")
    canal.insert(1)
    canal.server.execute("CREATE TABLE u LIKE t", "ALTER TABLE u ADD c INT")
    canal.insert(2, 3)
    client = canal.subscribe()
    batches = [kinds(client.get(4, timeout=0)[1]) for _ in range(4)]
    assert batches == [["BEGIN", "INSERT", "END"], ["CREATE"], ["ALTER"], ["BEGIN", "INSERT", "END", "BEGIN"]]


def test_a_subscriptions_filter_overrides_persists_and_is_logged(canal):
    canal.server.execute("CREATE TABLE u LIKE t", "CREATE TABLE hidden LIKE t")
    filters = {"include_regex": r".*\.t", "exclude_regex": r".*\.hidden"}
    live = canal.start(**filters)
    live.wait_for_log("from the configuration")

    def insert_everywhere(first):
        for offset, table in enumerate(("hidden", "t", "u")):
            canal.insert(first + offset, table=table)

    insert_everywhere(0)
    plain = canal.subscribe(client_id=2)
    assert ids(plain.read_through(1)) == [1]
    for broken in ("(", b"\xff", "a" * 70_000):
        with pytest.raises(Refused, match="the filter"):
            canal.subscribe(broken)
    assert ids(canal.subscribe(r".*\.U,.*\.hidden").read_through(2)) == [2]
    live.terminate().check()

    canal.start(**filters).wait_for_log("from its subscription")
    insert_everywhere(10)
    client = canal.subscribe()
    assert ids(client.read_through(12)) == [12]
    client.subscribe(r".*\..*")
    insert_everywhere(20)
    assert ids(client.read_through(22)) == [21, 22]
    assert ids(canal.subscribe(client_id=2).read_through(21)) == [11, 21]


def test_a_filter_that_backtracks_too_long_leaves_the_server_up_to_take_another(canal):
    table = "t" * 60
    canal.server.execute(f"CREATE TABLE {table} LIKE t")
    canal.start()
    canal.insert(1, table=table)
    with pytest.raises(Refused, match="trying the patterns"):
        canal.subscribe(r"(.*)*(.*)*[xy]").get(timeout=0)
    canal.live.terminate().check()
    canal.start().wait_for_log("trying the patterns")
    time.sleep(0.5)
    assert ids(canal.subscribe(".*").read_through(1)) == [1]


def test_unsubscribing_keeps_the_cursor(canal):
    canal.start()
    client = canal.subscribe()
    canal.insert(1)
    client.read_through(1)
    client.unsubscribe()
    canal.insert(2)
    with pytest.raises(Refused, match="should subscribe first"):
        client.get()
    assert ids(client.subscribe().read_through(2)) == [2]


def test_the_newest_connection_of_an_id_takes_it_over(canal):
    live = canal.start(batch_mode="itemsize")
    canal.insert(1, 2)
    old = canal.subscribe()
    old.ack(old.get(3, timeout=0)[0])
    old.get(3, timeout=0)
    old.send(GET, {**old.names, 3: 3, 4: 0})
    assert ids(canal.subscribe().read_through(2)) == [2]
    assert_closed(old)
    live.wait_for_log("client 1001 of example is now at")


def test_a_client_that_leaves_during_an_endless_get_frees_its_connection(canal):
    canal.start(max_connections=1)
    client = canal.subscribe()
    client.send(GET, {**client.names, 3: 1, 4: 0})
    client.close()

    def is_let_in():
        try:
            return canal.connect()
        except ConnectionError:
            return None

    wait_until(is_let_in, "the connection to be freed")


def test_destinations_share_a_port(canal, tmp_path):
    canal.server.execute("CREATE TABLE u LIKE t")
    file = tmp_path / "pipelines.yaml"
    documents = [
        f"source: {canal.source}&tables={table}\nsink: canal://127.0.0.1:{canal.port}/{table}"
        for table in "tu"
    ]
    file.write_text("\n---\n".join(documents))
    live = canal.levada.start("run", file, ready=None)
    live.wait_for_log(SERVING, times=2)
    canal.insert(1)
    canal.insert(2, table="u")
    assert ids(canal.subscribe(destination="t").read_through(1)) == [1]
    assert ids(canal.subscribe(destination="u").read_through(2)) == [2]

    taken = canal.levada.run(*canal.command())
    assert (taken.status, "Address already in use" in taken.stderr) == (1, True)
    assert "hint: stop what listens there" in taken.stderr
    live.terminate().check()
    file.write_text(file.read_text() + "?password=sesame")
    assert "with other settings" in canal.levada.run("run", file).stderr
