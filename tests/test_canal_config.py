"""`levada canal`: Canal's own configuration, and its meta.dat."""

import json
import shutil

import pytest

from canal_fixtures import SERVING, Canal, canal  # noqa: F401
from harness.canal_client import Refused, ids, password_hash
from harness.installs import REPOSITORY
from harness.proxy import Proxy

# ruff: noqa: F811

# Keys of the files that Canal 1.1.2 to 1.1.8 ship.
USUAL_SERVER = {
    "canal.id": 1,
    "canal.ip": "127.0.0.1",
    "canal.register.ip": "",
    "canal.metrics.pull.port": 11112,
    "canal.admin.port": 11110,
    "canal.admin.passwd": "",
    "canal.zkServers": "",
    "canal.zookeeper.flush.period": 1000,
    "canal.withoutNetty": "false",
    "canal.serverMode": "tcp",
    "canal.conf.dir": "../conf",
    "canal.file.data.dir": "${canal.conf.dir}",
    "canal.destinations": "example",
    "canal.auto.scan": "true",
    "canal.instance.memory.batch.mode": "MEMSIZE",
    "canal.instance.memory.buffer.memunit": 1024,
    "canal.instance.detecting.sql": "select 1",
    "canal.instance.filter.rows": "false",
    "canal.instance.tsdb.dir": "${canal.file.data.dir:../conf}/${canal.instance.destination:}",
    "canal.instance.global.mode": "spring",
    "canal.instance.global.manager.address": "${canal.admin.manager}",
    "canal.instance.global.spring.xml": "classpath:spring/file-instance.xml",
    "kafka.bootstrap.servers": "127.0.0.1:9092",
    "kafka.acks": "all",
    "kafka.kerberos.enable": "false",
    "rocketmq.producer.group": "test",
}
USUAL_INSTANCE = {
    "canal.instance.master.address": "127.0.0.1:3306",
    "canal.instance.master.position": "",
    "canal.instance.dbUsername": "root",
    "canal.instance.connectionCharset": "UTF-8",
    "canal.instance.filter.regex": r".*\\..*",
    "canal.mq.topic": "example",
    "canal.mq.partition": 0,
}


@pytest.fixture
def conf(tmp_path):
    return tmp_path / "canal-conf"


def write(conf, server=None, instance=None, destination="example"):
    (conf / destination).mkdir(parents=True, exist_ok=True)
    for file, keys in (
        ("canal.properties", USUAL_SERVER | (server or {})),
        (f"{destination}/instance.properties", USUAL_INSTANCE | (instance or {})),
    ):
        (conf / file).write_text("".join(f"{key} = {value}\n" for key, value in keys.items()))


def write_for(canal, conf, server=None, instance=None):
    source = {"canal.instance.master.address": f"127.0.0.1:{canal.server.port}"}
    write(conf, {"canal.port": canal.port} | (server or {}), source | (instance or {}))


def write_meta(conf, cursors, filters=None):
    """`cursors` maps client ids to positions, or to None."""
    clients = []
    for client_id, position in cursors.items():
        regex = (filters or {}).get(client_id, "")
        clients.append({"clientIdentity": {"clientId": client_id, "destination": "example", "filter": regex}})
        if position:
            source = {"slaveId": -1, "sourceAddress": {"address": "localhost", "port": 3306}}
            clients[-1]["cursor"] = {"identity": source, "postion": position}
    file = conf / "example/meta.dat"
    file.write_text(json.dumps({"clientDatas": clients, "destination": "example"}))
    return file


def history(canal):
    """The entries of the inserts 1, 2 and 3, with a DDL after the first."""
    canal.start(gtid_headers="true")
    canal.insert(1)
    canal.server.execute("CREATE TABLE u LIKE t")
    canal.insert(2, 3)
    entries = canal.subscribe().read_through(3)
    canal.live.terminate().check()
    return entries


def printed(levada, conf, *arguments, env=None):
    return levada.run("canal", conf, "--print", *arguments, env={"TZ": "UTC", **(env or {})}).check()


def test_a_folder_serves_with_its_password_filters_and_the_machines_zone(canal, conf):
    canal.server.execute("CREATE TABLE u (id INT PRIMARY KEY, at TIMESTAMP, secret INT)")
    write_for(
        canal,
        conf,
        {"canal.user": "app", "canal.passwd": password_hash("sesame").hex()},
        {
            "canal.instance.filter.regex": r".*\\.t",
            "canal.instance.filter.black.field": f"{canal.database}.u:secret",
        },
    )
    live = canal.levada.start("canal", conf, env={"TZ": "Asia/Shanghai"}, ready=SERVING)
    assert "TIMESTAMP values are shown in Asia/Shanghai" in live.stderr
    assert "canal.metrics.pull.port" in live.stderr
    canal.server.execute("INSERT INTO u VALUES (1, '2026-01-01 00:00:00', 5)")
    with pytest.raises(Refused):
        canal.connect().login("app", "wrong")
    wider = canal.connect().login("app", "sesame").subscribe(r".*\..*")
    assert wider.read_through(1)[1].rows == [["1", "2026-01-01 08:00:00"]]


def test_the_example_runs_and_so_does_what_it_prints(canal, conf, tmp_path):
    shutil.copytree(REPOSITORY / "examples/canal", conf)
    env = {
        "MYSQL_ADDRESS": f"127.0.0.1:{canal.server.port}",
        "MYSQL_USER": "root",
        "canal.port": str(canal.port),
    }
    canal.levada.run("canal", conf, "--once", env=env).check()
    canal.insert(1)
    file = tmp_path / "printed.yaml"
    file.write_text(printed(canal.levada, conf, env=env).stdout)
    canal.levada.start("run", file, ready=SERVING)
    assert ids(canal.subscribe(".*").read_through(1)) == [1]


@pytest.mark.parametrize(("last", "left"), [(0, [1, 2, 3]), (2, [2, 3]), (3, [2, 3]), (4, [2, 3]), (6, [3])])
def test_it_goes_on_from_a_begin_an_end_or_a_ddl_in_meta_dat(canal, conf, last, left):
    entries = history(canal)
    write_for(canal, conf)
    file = write_meta(conf, {1001: entries[last].cursor})
    before = file.read_bytes()
    live = canal.levada.start("canal", conf, ready=SERVING)
    got = canal.subscribe().read_through(3)
    assert (ids(got), "CREATE" in [entry.kind for entry in got]) == (left, last < 3)
    assert "from levada's own" not in live.terminate().check().stderr

    live = canal.levada.start("canal", conf, ready=SERVING)
    canal.insert(4)
    assert ids(canal.subscribe().read_through(4)) == [4]
    assert live.terminate().check().stderr.count("from levada's own") == 1
    assert file.read_bytes() == before


def test_each_client_keeps_its_cursor_and_its_filter(canal, conf):
    entries = history(canal)
    write_for(canal, conf)
    write_meta(conf, {1001: entries[6].cursor, 2: entries[2].cursor, 3: None}, filters={3: r".*\.u"})
    canal.levada.start("canal", conf, ready=SERVING)
    canal.insert(4, table="u")
    got = {client_id: ids(canal.subscribe(client_id=client_id).read_through(4)) for client_id in (1001, 2, 3)}
    assert got == {1001: [3, 4], 2: [2, 3, 4], 3: [4]}


def test_gtids_compressed_transactions_and_cursors_of_another_server(levada, private_server, conf):
    server = private_server("8.4", "--binlog-transaction-compression=ON", gtid=True)
    with Canal(levada, server, server.create_database()) as canal:
        cursor = history(canal)[6].cursor
        for name, by_gtid, position, left in (
            ("gtid", "true", cursor | {"journalName": "elsewhere.000009"}, [3]),
            ("compressed", "false", cursor, [2, 3]),
            ("foreign", "false", cursor | {"position": cursor["position"] + 1}, [1, 2, 3]),
            ("truncated", "false", cursor | {"position": 10**8}, [1, 2, 3]),
        ):
            write_for(canal, conf, instance={"canal.instance.gtidon": by_gtid})
            write_meta(conf, {1001: position})
            live = levada.start("canal", conf, "--name", name, ready=SERVING)
            assert ids(canal.subscribe().read_through(3)) == left
            assert ("starting by time" in live.terminate().stderr) == (1 in left)

        server.execute("FLUSH BINARY LOGS")
        server.restart()
        server.execute("PURGE BINARY LOGS TO 'binlog.000002'")
        outcome = levada.run("canal", conf)
        assert (outcome.status, "binlog.000001 was purged" in outcome.stderr) == (1, True)
        write_for(canal, conf, instance={"canal.instance.gtidon": "true"})
        outcome = levada.run("canal", conf)
        assert (outcome.status, "purged" in outcome.stderr) == (1, True), outcome.stderr
        assert cursor["gtid"].split(":")[0] in outcome.stderr


def test_kafka_mode_goes_on_from_meta_dat(canal, conf, kafka):
    entries = history(canal)
    canal.insert(4, table="u")
    topic = f"canal_{canal.database}"
    write_for(
        canal,
        conf,
        {"canal.serverMode": "kafka", "canal.mq.servers": kafka.address},
        {"canal.mq.topic": topic, "canal.mq.partition": 1},
    )
    write_meta(conf, {1001: entries[3].cursor}, filters={1001: r".*\.t"})
    for has_own in (False, True):
        said = canal.levada.run("canal", conf, "--once", "--name", topic).check().stderr
        assert said.count("from levada's own") == has_own
    messages = kafka.messages(topic)
    assert [(each.partition, each.key, each.record["data"][0]["id"]) for each in messages] == [
        (1, None, "2"),
        (1, None, "3"),
    ]


def harm_other_tables(canal):
    """Makes changes that cannot be read, or not as rows, to every table but `t`."""
    canal.server.execute(
        "INSERT INTO hidden VALUES (1, '')",
        "SET SESSION binlog_format = STATEMENT",
        "INSERT INTO checksums VALUES (1, '')",
        "INSERT INTO black VALUES (1, '')",
        "SET SESSION binlog_format = ROW",
        "ALTER TABLE logs TRUNCATE PARTITION p0",
    )


@pytest.mark.parametrize("mode", ["tcp", "kafka"])
def test_tables_that_are_not_sent_or_not_logged_stop_nothing(levada, private_server, conf, mode, request):
    server = private_server("8.4", "--binlog-do-db=shop", "--binlog-ignore-db=scratch")
    server.execute("CREATE DATABASE shop", "USE shop")
    with Canal(levada, server, "shop") as canal:
        server.execute(
            "SET SESSION sql_log_bin = 0",
            *(f"CREATE TABLE {name} LIKE t" for name in ("hidden", "checksums", "black")),
            "CREATE TABLE logs (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2",
            "CREATE USER canal",
            "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO canal",
            "GRANT SELECT ON shop.t TO canal",
            "SET SESSION sql_log_bin = 1",
        )
        file, position = server.position().split(":")
        harm_other_tables(canal)
        canal.insert(2)
        kafka = request.getfixturevalue("kafka") if mode == "kafka" else None
        topic = f"canal_{canal.port}"
        write_for(
            canal,
            conf,
            {"canal.serverMode": mode} | ({"canal.mq.servers": kafka.address} if kafka else {}),
            {
                "canal.instance.dbUsername": "canal",
                "canal.instance.master.journal.name": file,
                "canal.instance.master.position": position,
                "canal.instance.filter.regex": r"shop\\.t,shop\\.black",
                "canal.instance.filter.black.regex": r".*\\.black",
                "canal.mq.topic": topic,
            },
        )
        if kafka:
            levada.run("canal", conf, "--once", "--name", topic).check()
            assert [each.record["data"][0]["id"] for each in kafka.messages(topic)] == ["2"]
            wider = ("--name", f"{topic}_wider", "--set", "sink.include_regex=.*")
            assert "shop.hidden are not known" in levada.run("canal", conf, "--once", *wider).stderr
            return
        levada.start("canal", conf, ready=SERVING)
        assert ids(canal.subscribe().read_through(2)) == [2]
        with pytest.raises(Refused, match=r"shop\.checksums was logged as a statement"):
            canal.subscribe(r"shop\.checksums", client_id=2).get(timeout=0)


@pytest.mark.parametrize("log_only", [True, False])
def test_ddl_that_replaces_rows_comes_alone_as_from_canal(canal, conf, log_only):
    canal.server.execute(
        "ALTER TABLE t PARTITION BY RANGE (id) "
        "(PARTITION a VALUES LESS THAN (2), PARTITION b VALUES LESS THAN (9))",
        "CREATE TABLE u (id INT PRIMARY KEY, pad TEXT)",
        "CREATE TABLE v LIKE u",
    )
    canal.insert(1, 2)
    canal.insert(3, table="v")
    write_for(canal, conf)
    flags = () if log_only else ("--set", "source.log_only=false")
    canal.levada.start("canal", conf, *flags, ready=SERVING)
    client = canal.subscribe()
    canal.server.execute("ALTER TABLE t DROP PARTITION a", "RENAME TABLE u TO w, v TO u")
    if not log_only:
        client.read_until(lambda got: {2, 3} <= set(ids(got)))
        return
    canal.insert(4)
    assert [entry.kind for entry in client.read_through(4)] == ["ALTER", "RENAME", "BEGIN", "INSERT", "END"]


def test_a_wider_subscription_is_followed_through_a_lost_connection(canal, conf):
    canal.server.execute("CREATE TABLE u LIKE t")
    with Proxy(canal.server.port) as proxy:
        source = {"canal.instance.master.address": f"127.0.0.1:{proxy.port}"}
        write_for(canal, conf, instance=source | {"canal.instance.filter.regex": r".*\\.t"})
        canal.levada.start("canal", conf, ready=SERVING)
        canal.insert(1, table="u")
        client = canal.subscribe(r".*\.u")
        assert ids(client.read_through(1)) == [1]
        proxy.cut()
        canal.insert(2, table="u")
        assert ids(client.read_through(2)) == [2]


def test_destinations_are_listed_counted_or_found(levada, conf):
    def names(**env):
        return [line.split()[1] for line in printed(levada, conf, env=env).lines if line.startswith("name:")]

    for destination in ("example", "shop1", "shop2", "spring"):
        write(conf, destination=destination)
    (conf / "metrics").mkdir()
    assert names() == ["canal-example", "canal-shop1", "canal-shop2"]
    assert names(**{"canal.auto.scan": "false"}) == ["canal-example"]
    assert names(**{"canal.auto.scan": "false", "canal.destinations.expr": "shop{1-2}"}) == [
        "canal-shop1",
        "canal-shop2",
    ]


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({}, "start: latest"),
        ({"master.journal.name": "binlog.000007"}, "start: binlog.000007"),
        ({"master.journal.name": "binlog.000007", "master.position": 99}, "start: binlog.000007:99"),
        ({"master.journal.name": "binlog.000007", "master.timestamp": 1700000000000}, "start: 1700000000000"),
        ({"master.gtid": "0-1-5", "gtidon": "true", "master.timestamp": 1700000000000}, "start: 0-1-5"),
        (
            {"standby.address": "db2:1", "detecting.heartbeatHaEnable": "true"},
            "url: mysql://127.0.0.1:3306,db2:1",
        ),
        ({"master.sslMode": "REQUIRED"}, "tls: on"),
        ({"mysql.slaveId": "${absent:${canal.id}}2"}, "server_id: 12"),
        ({"dbPassword": "sesame"}, "password: ${SOURCE_PASSWORD}"),
        ({"filter.rows": "true", "filter.query.dcl": "TRUE"}, "omit_entries: [dcl, rows]"),
        ({"memory.batch.mode": "ITEMSIZE"}, "batch_mode: itemsize"),
        ({"get.ddl.isolation": "true"}, "ddl_isolation: true"),
    ],
)
def test_keys_become_options(levada, conf, keys, line):
    write(conf, instance={f"canal.instance.{key}": value for key, value in keys.items()})
    assert line in map(str.strip, printed(levada, conf).lines)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("canal.zkServers", "zk1:2181"),
        ("canal.admin.manager", "admin:8089"),
        ("canal.serverMode", "rocketMQ"),
        ("canal.port", "many"),
        ("canal.instance.global.spring.xml", "classpath:spring/default-instance.xml"),
        ("canal.instance.example.spring.xml", "classpath:spring/group-instance.xml"),
        ("canal.instance.enableDruid", "true"),
        ("canal.instance.rds.instanceId", "rm-1"),
        ("canal.auto.reset.latest.pos.mode", "true"),
        ("canal.instance.master.sslMode", "VERIFY_CA"),
        ("canal.instance.filter.regexp", "shop"),
        ("canal.instance.dbPassword", "${sesame}"),
        ("canal.user", "${canal.user}"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(levada, conf, key, value):
    write(conf, {key: value})
    outcome = levada.run("canal", conf, "--print")
    assert (outcome.status, key in outcome.stderr, "canal.properties:" in outcome.stderr) == (78, True, True)
    assert "sesame" not in outcome.stderr


@pytest.mark.parametrize("wrong", ["absent", "canal.properties", "example"])
def test_a_wrong_path_is_told_which_folder_to_name(levada, conf, wrong):
    write(conf)
    outcome = levada.run("canal", conf / wrong, "--print")
    assert (outcome.status, "hint: name Canal's conf folder" in outcome.stderr) == (78, True)


def test_every_interface_needs_a_password_or_the_option(levada, conf):
    write(conf, {"canal.ip": ""})
    outcome = levada.run("canal", conf, "--print")
    assert (outcome.status, "--set sink.allow_anonymous=true" in outcome.stderr) == (78, True)
    printed(levada, conf, "--set", "sink.allow_anonymous=true")


@pytest.mark.parametrize(
    "text", ["", '{"clientDatas":[{"clientIdentity":{"clientId":1001},"cursor":{"po', "[]"]
)
def test_a_damaged_meta_dat_is_not_taken_for_none(levada, conf, text):
    write(conf)
    (conf / "example/meta.dat").write_text(text)
    outcome = levada.run("canal", conf, "--print")
    assert (outcome.status, "meta.dat: it is damaged" in outcome.stderr) == (78, True)
    printed(levada, conf, env={"canal.instance.global.spring.xml": "classpath:spring/memory-instance.xml"})


def test_files_saved_on_windows_mean_the_same(levada, conf):
    write(conf)
    position = {"journalName": "binlog.000007", "position": 99, "timestamp": 1700000000000, "gtid": None}
    write_meta(conf, {1001: position})
    clean = printed(levada, conf).lines
    assert "  start: after:binlog.000007:99@1700000000000" in clean
    for file in conf.rglob("*.*"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b" \r\n").rstrip())
    assert printed(levada, conf).lines == clean
