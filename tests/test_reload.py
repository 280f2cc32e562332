"""Several pipelines in one process, and what HUP does to them."""

import os
import signal
import socket
import subprocess
from urllib.request import urlopen

import pytest

from canal_fixtures import SERVING
from harness.canal_client import CanalClient, Refused, ids
from harness.logs import append, numbered
from harness.minio_server import MinioServer
from harness.mysql_server import HOST, free_port
from harness.processes import wait_until

READING = "reading lines"


class Host:
    """A process whose pipelines each bring one log to standard output."""

    def __init__(self, levada, folder):
        self.levada, self.folder = levada, folder
        self.file = folder / "pipelines.yaml"

    def tail(self, name, more=""):
        (self.folder / f"{name}.log").touch()
        return f"name: {name}\nsource: tail:{self.folder}/{name}.log\n{more}"

    def write(self, *pipelines):
        self.file.write_text("\n---\n".join(pipelines))

    def start(self, *pipelines, flags=(), **options):
        self.write(*pipelines)
        state = ("--state", self.folder / "state")
        self.live = self.levada.start("run", self.file, *state, *flags, **{"ready": READING, **options})
        return self.live

    def reload(self, *pipelines):
        if pipelines:
            self.write(*pipelines)
        return reload(self.live)

    def passes(self, name, line):
        append(self.folder / f"{name}.log", [line])
        wait_until(lambda: line in self.live.lines, f"{line} to come out")


@pytest.fixture
def host(levada, tmp_path):
    return Host(levada, tmp_path)


def reload(live):
    """Returns the last words on it."""
    before = live.stderr.count("reloaded")
    live.process.signal(signal.SIGHUP)
    live.wait_for_log("reloaded", times=before + 1)
    return [line for line in live.stderr.splitlines() if "reloaded" in line][-1].partition(": ")[2]


def changes(started=0, restarted=0, stopped=0, unchanged=0):
    return f"reloaded: {started} started, {restarted} restarted, {stopped} stopped, {unchanged} unchanged"


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def test_only_what_changed_is_touched(host):
    live = host.start(host.tail("same"), host.tail("changed"), host.tail("removed"))
    for name in ("same", "changed", "removed"):
        host.passes(name, f"{name} 1")
    assert host.reload(
        host.tail("added"), host.tail("changed", "memory: 99MB"), "# A comment.\n\n" + host.tail("same")
    ) == changes(started=1, restarted=1, stopped=1, unchanged=1)
    live.wait_for_log("removed: 1 row in")
    append(host.folder / "removed.log", ["removed 2"])
    for name in ("same", "changed", "added"):
        host.passes(name, f"{name} 2")
    outcome = live.terminate().check()
    assert sorted(outcome.lines) == ["added 2", "changed 1", "changed 2", "removed 1", "same 1", "same 2"]
    assert [outcome.stderr.count(f"{name}: {READING}") for name in ("same", "changed")] == [1, 2]


def test_reloads_under_load_lose_and_double_nothing(host):
    live = host.start(host.tail("a"))
    for round_ in range(25):
        append(host.folder / "a.log", numbered("line", 2000, first=2000 * round_))
        host.write(host.tail("a", f"memory: {100 + round_}MB"))
        live.process.signal(signal.SIGHUP)
        reload(live)
    host.passes("a", "last")
    assert live.terminate().check().lines == [*numbered("line", 50_000), "last"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source: [", "pipelines.yaml:"),
        ("source: tail:x\nsnik: x", "did you mean 'sink'"),
        ("", "no pipeline"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_is_reported_and_changes_nothing(host, text, cause):
    live = host.start(host.tail("a"))
    host.file.unlink() if text is None else host.write(text)
    assert host.reload().startswith("not reloaded")
    assert cause in live.stderr
    host.passes("a", "still here")
    assert host.reload(host.tail("a")) == changes(unchanged=1)
    live.terminate().check()


def test_a_failed_pipeline_is_tried_again_and_then_no_longer_counts(host):
    program = host.folder / "program"
    live = host.start(host.tail("a"), f"name: b\nsource: exec:{program}", "name: c\nsource: exec:echo once")
    live.wait_for_log("error: b: ")
    live.wait_for_log("c: 1 row in")
    program.write_text("#!/bin/sh\necho mended\nexec sleep 600\n")
    program.chmod(0o700)
    assert host.reload() == changes(restarted=1, unchanged=2)
    wait_until(lambda: "mended" in live.lines, "the mended pipeline")
    assert live.terminate().check().lines == ["once", "mended"]


def test_a_new_password_file_restarts_even_a_one_liner(levada, mysql, database, tmp_path):
    secret = tmp_path / "password"
    secret.write_text("first-secret\n")
    user = f"u{database}"[:32]
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY)",
        "INSERT INTO t VALUES (1)",
        f"CREATE USER {user} IDENTIFIED BY 'first-secret'",
        f"GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user}",
    )
    live = levada.follow(mysql.url(database, user, password_file=secret), "--state", tmp_path / "state")
    live.wait_for_log("copy finished")
    secret.write_text("first-secret\n")
    assert reload(live) == changes(unchanged=1)

    mysql.execute(f"ALTER USER {user} IDENTIFIED BY 'second-secret'")
    secret.write_text("second-secret\n")
    assert reload(live) == changes(restarted=1)
    live.wait_for_log("reading the binlog", times=2)
    mysql.execute("INSERT INTO t VALUES (2)")
    live.wait_for(2)
    outcome = live.terminate().check()
    assert [record["after"]["id"] for record in outcome.records] == [1, 2]
    assert "-secret" not in outcome.stderr
    mysql.execute(f"DROP USER {user}")


def test_a_file_of_sql_is_part_of_its_pipeline(levada, host):
    query = host.folder / "query.sql"
    query.write_text("SELECT n + 1 AS n FROM <SRC>")
    log = host.folder / "a.log"
    append(log, ['{"n":1}'])
    live = host.start(f"source: tail:{log}?format=json\ntransforms:\n  - spark_sql: {{file: {query}}}")
    live.wait_for(1)
    query.write_text("SELECT n + 10 AS n FROM <SRC>")
    assert host.reload() == changes(restarted=1)
    live.wait_for_log(READING, times=2)
    append(log, ['{"n":1}'])
    assert live.wait_for(2) == [{"n": 2}, {"n": 11}]


def test_a_restart_without_a_position_is_warned_of(levada, host):
    host.write(host.tail("a"))
    host.live = levada.start("run", host.file, ready=READING)
    host.reload(host.tail("a", "memory: 99MB"))
    assert "starts afresh, since without --state" in host.live.stderr


def test_a_port_passes_from_a_removed_pipeline_to_a_new_one(host):
    port = free_port()
    live = host.start(f"name: old\nsource: tcp://{HOST}:{port}")
    assert host.reload(f"name: new\nsource: tcp://{HOST}:{port}") == changes(started=1, stopped=1)
    live.wait_for_log(READING, times=2)
    with socket.create_connection((HOST, port)) as client:
        client.sendall(b"hello\n")
    wait_until(lambda: live.lines == ["hello"], "the line")
    live.terminate().check()


def test_canal_destinations_come_and_go_on_one_port(host, mysql, database):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    port = free_port()

    def destination(name, query=""):
        return f"name: {name}\nsource: {mysql.url(database, start='latest')}\nsink: canal://{HOST}:{port}/{name}{query}"

    live = host.start(destination("a"), ready=SERVING)
    with CanalClient(port, "a") as first:
        first.login().subscribe()
        assert host.reload(destination("a"), destination("b")) == changes(started=1, unchanged=1)
        live.wait_for_log(SERVING, times=2)
        with CanalClient(port, "b") as second:
            second.login().subscribe()
            mysql.execute("INSERT INTO t VALUES (1)")
            assert ids(first.read_through(1)) == ids(second.read_through(1)) == [1]

    assert host.reload(destination("a", "?password=new"), destination("b")).startswith("not reloaded")
    assert host.reload(destination("a", "?password=new"), destination("b", "?password=new")) == changes(
        restarted=2
    )
    live.wait_for_log(SERVING, times=4)
    with CanalClient(port, "a") as client, pytest.raises(Refused):
        client.login("any", "old")
    mysql.execute("INSERT INTO t VALUES (2)")
    with CanalClient(port, "a") as client:
        assert ids(client.login("any", "new").subscribe().read_through(2))[-1] == 2
    live.terminate().check()


def test_another_tools_file_is_read_again(levada, tmp_path):
    file = tmp_path / "flume.conf"

    def listen_on(port):
        file.write_text(
            "a.sources = r\na.channels = c\na.sinks = k\na.channels.c.type = memory\n"
            f"a.sources.r.type = netcat\na.sources.r.bind = {HOST}\na.sources.r.port = {port}\n"
            "a.sources.r.channels = c\na.sinks.k.type = logger\na.sinks.k.channel = c\n"
        )
        return port

    first = listen_on(free_port())
    live = levada.start("flume", "-n", "a", "-f", file, ready=READING)
    assert reload(live) == changes(unchanged=1)
    second = listen_on(free_port())
    reload(live)
    live.wait_for_log(READING, times=2)
    assert (listens(first), listens(second)) == (False, True)
    live.terminate().check()


def test_s3_can_come_back_after_a_reload_took_it_away(host):
    with MinioServer() as minio:
        bucket = minio.create_bucket()
        to_s3 = host.tail("b", f"sink: {minio.url(bucket, roll='100ms')}")
        live = host.start(host.tail("a"), to_s3)
        live.wait_for_log(f"b: {READING}")
        assert host.reload(host.tail("a")) == changes(stopped=1, unchanged=1)
        live.wait_for_log("b: 0 rows in")
        assert host.reload(host.tail("a"), to_s3) == changes(started=1, unchanged=1)
        live.wait_for_log(f"b: {READING}", times=2)
        live.terminate().check()


def test_the_status_page_follows_a_reload(host):
    port = free_port()
    host.start(host.tail("before"), flags=("--http", str(port)))
    host.reload(host.tail("after"))
    with urlopen(f"http://{HOST}:{port}/metrics") as reply:
        metrics = reply.read().decode()
    assert 'pipeline="after' in metrics
    assert 'pipeline="before' not in metrics


def test_a_run_with_once_does_not_reload(levada):
    process = levada.spawn("run", "--from", "-", "--once", stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    with process.stderr:
        assert READING in process.stderr.readline().decode()
        process.signal(signal.SIGHUP)
        assert b"does not reload" in process.stderr.readline()
        process.stdin.close()
        assert process.wait(30).status == 0


def test_a_file_that_is_slow_to_come_holds_up_no_signal(host):
    live = host.start(host.tail("a"))
    host.file.unlink()
    os.mkfifo(host.file)
    live.process.signal(signal.SIGHUP)
    with host.file.open("w") as slow:
        live.process.signal(signal.SIGHUP)
        live.wait_for_log("will be read once more")
        host.passes("a", "meanwhile")
        slow.write(host.tail("a"))
    live.wait_for_log(changes(unchanged=1))
    with host.file.open("w"):
        assert live.terminate().check().lines == ["meanwhile"]


@pytest.mark.slow
def test_a_pipeline_that_will_not_stop_holds_up_only_itself(levada, host):
    stuck, out = host.tail("stuck"), host.folder / "out"
    append(host.folder / "stuck.log", numbered("line", 500_000))
    host.write(stuck)
    messages = host.folder / "messages"
    with messages.open("wb") as log:
        process = levada.spawn(
            "run", host.file, "--state", host.folder / "state", stdout=subprocess.PIPE, stderr=log
        )
    with process.stdout:
        lines = [process.stdout.readline()]
        host.write(stuck + "memory: 99MB", host.tail("added", f"sink: file:{out}"))
        process.signal(signal.SIGHUP)
        wait_until(lambda: f"added: {READING}" in messages.read_text(), "the other pipeline")
        assert "has not stopped after 10 s" in messages.read_text()
        assert f"stuck: {READING}" not in messages.read_text()
        lines += (process.stdout.readline() for _ in range(499_999))
        assert b"".join(lines).decode().splitlines() == numbered("line", 500_000)
        process.signal(signal.SIGTERM)
        assert process.stdout.read() == b""
    assert process.wait(30).status == 0


@pytest.mark.parametrize("is_abstract", [False, True])
def test_systemd_is_told_of_each_stage(host, is_abstract):
    name = f"levada-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        path = str(host.folder / "n")
        manager.bind(f"\0{name}" if is_abstract else path)
        manager.settimeout(30)
        live = host.start(host.tail("a"), env={"NOTIFY_SOCKET": f"@{name}" if is_abstract else path})
        host.reload("bad")
        live.terminate().check()
        assert [manager.recv(99) for _ in range(4)] == [b"READY=1", b"RELOADING=1", b"READY=1", b"STOPPING=1"]
