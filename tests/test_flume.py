"""`levada flume`: what it runs, what it prints and what it refuses."""

import gzip
import re
import socket
import time
import uuid

import pytest
from confluent_kafka import Consumer, TopicPartition

from bench.peers import flume
from bench.workloads import app_logs
from flume_agents import (
    KAFKA_CHANNEL,
    KAFKA_SINK,
    KAFKA_SOURCE,
    Agent,
    dead_letters,
    interceptors,
    taildir,
    unwrap,
)
from harness.hdfs_cluster import HdfsCluster
from harness.installs import REPOSITORY
from harness.mysql_server import free_port
from harness.processes import wait_until
from harness.published import files_in, text_in

EXAMPLES = REPOSITORY / "examples"
NOWHERE = "kafka.bootstrap.servers = 127.0.0.1:1"  # For agents that are only printed.
TO_KAFKA = f"type = {KAFKA_SINK}; {NOWHERE}"
FROM_KAFKA = f"type = {KAFKA_SOURCE}; {NOWHERE}; kafka.topics = in; batchSize = 10"
TO_HDFS = "type = hdfs; hdfs.path = file:///logs; hdfs.fileType = DataStream"
FROM_FILES = taildir("/logs/app.+", "/positions.json")
USUAL_CLASSES = interceptors("type = a.LogETLInterceptor$Builder", "type = a.LogTypeInterceptor$Builder")


def one_flow(source, sink="type = logger", channel="type = memory"):
    agent = Agent().source("r1", "channels = c1", source)
    return agent.channel("c1", channel).sink("k1", "channel = c1", sink)


def fanned_out(source, *sinks):
    agent = Agent().source("r1", source, "channels = " + " ".join(f"c{n}" for n in range(len(sinks))))
    for n, sink in enumerate(sinks):
        agent.channel(f"c{n}", "type = memory").sink(f"k{n}", sink, f"channel = c{n}")
    return agent


def file_roll(folder):
    return f"type = file_roll; sink.directory = {folder}"


@pytest.fixture
def run(levada, tmp_path):
    def run_agent(agent, flag="--once", **options):
        conf = agent.write(tmp_path / "agent.conf") if isinstance(agent, Agent) else agent
        return levada.run("flume", "-n", "a1", "-f", conf, flag, **options)

    return run_agent


@pytest.fixture
def printed(run):
    """Finds the values of a key in what is printed."""
    return lambda agent, key: re.findall(
        rf"(?m)^ *{key}: ['\"]?(.*?)['\"]?$", run(agent, "--print").check().stdout
    )


@pytest.fixture
def logs(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    return folder


@pytest.fixture
def tailed(logs, tmp_path):
    return taildir(f"{logs}/app.+", tmp_path / "positions.json")


@pytest.fixture
def topic():
    return f"t{uuid.uuid4().hex[:8]}"


def values(kafka, topic):
    return [message.value for message in kafka.messages(topic)]


@pytest.fixture(params=["file", pytest.param("hdfs", marks=pytest.mark.slow)])
def hdfs(request):
    if request.param == "file":
        yield None
        return
    with HdfsCluster() as cluster:
        yield cluster


def test_the_two_usual_agents_carry_every_good_line_to_dated_files(
    run, levada, kafka, logs, tmp_path, topic, hdfs
):
    def here(name):
        text = (EXAMPLES / "flume" / name).read_text().replace("localhost:9092", kafka.address)
        text = text.replace("/var/log/app", str(logs)).replace("/var/lib", str(tmp_path))
        if not hdfs:
            text = text.replace("= /logs/", f"= file://{tmp_path}/hdfs/")
        (tmp_path / name).write_text(re.sub(r"(topics? = )topic_", rf"\1{topic}_", text))
        return tmp_path / name

    true = app_logs.write(logs, 10_000, files=2).true
    days = {time.strftime("%Y-%m-%d", time.gmtime())}
    for _ in range(2):  # The second runs find nothing new.
        first = run(here("file-flume-kafka.conf")).check()
        run(
            here("kafka-flume-hdfs.conf"), env={"TZ": "UTC"} | (hdfs.client_variables if hdfs else {})
        ).check()
    days.add(time.strftime("%Y-%m-%d", time.gmtime()))

    assert "in place of LogETLInterceptor" in first.stderr
    assert "in place of LogTypeInterceptor" in first.stderr
    assert len(dead_letters(levada.state_home)) == true["invalid"]
    written = {line for file in logs.iterdir() for line in file.read_bytes().split(b"\n")}
    for kind in ("start", "event"):
        sent, folder = values(kafka, f"{topic}_{kind}"), tmp_path / "hdfs" / f"topic_{kind}"
        assert len(sent) == true[kind]
        assert set(sent) <= written
        if hdfs:
            for day in days:
                (folder / day).mkdir(parents=True)
                hdfs.download(f"/logs/topic_{kind}/{day}", folder / day)
        text = b"".join(file.read_bytes() for file in files_in(folder)) if hdfs else text_in(folder)
        assert sorted(text.split(b"\n")[:-1]) == sorted(sent)
        for file in files_in(folder):
            assert file.parent.name in days
            assert re.fullmatch(rf"log{kind}-\.\d+.*\.lzo", file.name)


def test_the_example_pipeline_gives_the_true_counts(levada, kafka, logs, tmp_path, topic):
    true = app_logs.write(logs, 2000, files=2).true
    env = {"LOG_DIR": str(logs), "REJECTED_DIR": str(tmp_path / "rejected")}
    to = kafka.url(f"{topic}_{{shape}}")
    levada.run("run", EXAMPLES / "app-logs.yaml", "--once", "--name", topic, "--to", to, env=env).check()
    delivered = {kind: len(values(kafka, f"{topic}_{kind}")) for kind in ("start", "event")}
    assert delivered | {"invalid": len(dead_letters(tmp_path / "rejected"))} == true


def test_the_first_agent_is_one_pipeline(printed, tmp_path):
    usual = (EXAMPLES / "flume/file-flume-kafka.conf").read_text()
    for text in (
        usual,
        usual.replace("topic_", "topic-"),
        "\ufeff" + usual.replace(" = ", "=").replace("\n", " \r\n"),
    ):
        (tmp_path / "copy.conf").write_text(text)
        assert printed(tmp_path / "copy.conf", "url") == [
            "tail:/var/log/app",
            "kafka://localhost:9092/{topic}",
        ]
    tuned = flume.first_agent("localhost:9092", tmp_path, "x", tmp_path)
    assert len(printed(tuned, "name")) == 2


def test_the_agent_is_named_as_flume_names_it(levada):
    agent = EXAMPLES / "flume/kafka-flume-hdfs.conf"
    short, long = (
        levada.run("flume", flag, "a1", "-f", agent, "--print").check() for flag in ("-n", "--name")
    )
    assert short.lines == long.lines != []


def test_a_path_without_a_scheme_is_in_hadoops_default_filesystem(printed):
    urls = printed(EXAMPLES / "flume/kafka-flume-hdfs.conf", "url")[1::2]
    assert urls == [f"hdfs:///logs/topic_{kind}/{{timestamp:%Y-%m-%d}}" for kind in ("start", "event")]


def test_a_name_holds_while_flumes_position_would(printed):
    def name(source):
        return printed(one_flow(source), "name")

    assert name(FROM_FILES) == name(f"{FROM_FILES}; fileHeader = true; filegroups.f1 = /logs/.*")
    assert name(FROM_FILES) != name(f"{FROM_FILES}; positionFile = /other.json")
    assert name(FROM_KAFKA) != name(f"{FROM_KAFKA}; kafka.consumer.group.id = other")


def test_what_is_printed_runs_and_goes_on_from_the_same_position(run, levada, logs, tailed, tmp_path):
    steps = interceptors(
        r"type = search_replace; searchPattern = (?<n>\d+)$; replaceString = ${n}\$ #$1",
        "type = static; key = api_token; value = {null}",
    )
    to_hdfs = f"{TO_HDFS}; hdfs.path = file://{tmp_path}/100%%25?/%{{api_token}}"
    agent = fanned_out(f"{tailed}\n{steps}", file_roll(tmp_path / "out"), to_hdfs)
    (logs / "app1").write_text("a 1\n")
    assert "part of the value" in run(agent).check().stderr
    (logs / "app2").write_text("b 2\n")
    (tmp_path / "printed.yaml").write_text(run(agent, "--print").check().stdout)
    levada.run("run", tmp_path / "printed.yaml", "--once").check()
    assert text_in(tmp_path / "out") == text_in(tmp_path / "100%25?") == b"a 1$ #1\nb 2$ #2\n"


def test_paths_are_made_of_the_lines_time_and_headers(run, levada, logs, tmp_path):
    source = f"""
        type = TAILDIR; positionFile = {tmp_path}/p.json; filegroups = web all
        filegroups.web = {logs}/web.*; headers.web.app = web
        filegroups.all = {logs}/.*; headers.all.app = rest
        interceptors = i1; interceptors.i1.type = regex_extractor; interceptors.i1.regex = ^(\\d+)
        interceptors.i1.serializers = s; interceptors.i1.serializers.s.name = timestamp
    """
    sink = f"""
        type = hdfs; hdfs.path = file://{tmp_path}/out/%{{app}}/dt=%Y-%m-%d/%k%M/
        hdfs.filePrefix = %[localhost]
        hdfs.round = true; hdfs.roundValue = 15; hdfs.roundUnit = minute; hdfs.timeZone = GMT+8
        hdfs.fileType = CompressedStream; hdfs.codeC = GzipCodec; hdfs.rollCount = 2
    """
    (logs / "web.log").write_text("1767226700000 a\n" * 3 + "no time\n")
    (logs / "db.log").write_text("1767283200000 b\n")
    run(one_flow(source, sink)).check()
    found = [
        (str(file.parent.relative_to(tmp_path / "out")), gzip.decompress(file.read_bytes()).count(b"\n"))
        for file in files_in(tmp_path / "out")
        if file.name.startswith(socket.gethostname() + ".")
    ]
    assert sorted(found) == [("rest/dt=2026-01-02/000", 1), *(("web/dt=2026-01-01/815", n) for n in (1, 2))]
    assert [letter["line"] for letter in dead_letters(levada.state_home)] == ["no time"]


def test_a_selector_splits_a_source_among_pipelines(run, levada, logs, tailed, tmp_path):
    first_word = r"type = regex_extractor; regex = ^(\w+); serializers = s; serializers.s.name = state"
    selector = "selector.type = multiplexing; selector.header = state; selector.mapping.US = c0 c1"
    selector += "; selector.mapping.PT = c1; selector.mapping.XX = c2"
    source = f"{tailed}; {selector}\n{interceptors(first_word)}"
    (logs / "app1").write_text("US 1\nPT 2\nXX 3\nus 4\n")
    outcome = run(
        fanned_out(source, file_roll(tmp_path / "0"), file_roll(tmp_path / "1"), "type = null")
    ).check()
    assert (text_in(tmp_path / "0"), text_in(tmp_path / "1"), outcome.lines) == (
        b"US 1\n",
        b"US 1\nPT 2\n",
        [],
    )
    assert {letter["line"] for letter in dead_letters(levada.state_home)} == {"us 4"}


def test_load_balancing_delivers_each_event_once(run, logs, tailed, tmp_path):
    (logs / "app1").write_text("".join(f"{n}\n" for n in range(100)))
    run(
        fanned_out(f"{tailed}; selector.type = load_balancing", *(file_roll(tmp_path / n) for n in "01"))
    ).check()
    one, other = (text_in(tmp_path / n).split() for n in "01")
    assert sorted(map(int, one + other)) == list(range(100))
    assert 30 < len(one) < 70


@pytest.mark.parametrize(
    ("keys", "left"),
    [
        ("", ["a.log.COMPLETED"]),
        ("deletePolicy = immediate", []),
        ("trackingPolicy = tracker_dir", ["a.log"]),
    ],
)
def test_a_spooled_file_is_read_once(run, logs, tmp_path, keys, left):
    (logs / "a.log").write_bytes("好\nlast".encode("gbk"))
    (logs / "b.tmp").write_text("unfinished\n")
    source = f"type = spooldir; spoolDir = {logs}; ignorePattern = .*\\.tmp; inputCharset = GBK; {keys}"
    for _ in range(2):
        run(one_flow(source, file_roll(tmp_path / "out"))).check()
    assert text_in(tmp_path / "out").decode() == "好\nlast\n"
    assert sorted(file.name for file in logs.iterdir()) == [*left, "b.tmp"]


def test_a_spool_directory_that_two_pipelines_read_keeps_its_files(run, logs, tmp_path):
    (logs / "a.log").write_text("one\n")
    run(fanned_out(f"type = spooldir; spoolDir = {logs}", *(file_roll(tmp_path / n) for n in "01"))).check()
    assert text_in(tmp_path / "0") == text_in(tmp_path / "1") == (logs / "a.log").read_bytes()


def test_exec_has_a_shell_only_if_one_is_named(run):
    source = "type = exec; command = echo '${env:WORD}  ${env:UNSET:-b}' | rev"
    assert run(one_flow(source), env={"WORD": "a"}).check().lines == ["'a b' | rev"]
    assert run(one_flow(f"{source}; shell = /bin/sh -c"), env={"WORD": "a"}).check().lines == ["b  a"]


def test_netcat_acknowledges_each_line(levada, tmp_path):
    port = free_port()
    conf = one_flow(f"type = netcat; bind = 127.0.0.1; port = {port}").write(tmp_path / "agent.conf")
    with levada.start("flume", "-f", conf, ready="reading lines") as live:
        with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
            client.sendall(b"1\n2\n")
            assert client.makefile("rb").read(6) == b"OK\nOK\n"
        assert live.wait_for(2) == [1, 2]


def test_two_pipelines_go_on_from_the_groups_offsets(run, kafka, tmp_path, topic):
    kafka.create_topic(topic)
    kafka.produce(topic, [b"old", b"new\nin two lines"])
    consumer = Consumer(kafka.client_properties() | {"group.id": topic})
    consumer.commit(offsets=[TopicPartition(topic, 0, 1)], asynchronous=False)
    source = (
        f"{FROM_KAFKA}; kafka.bootstrap.servers = {kafka.address}; kafka.topics = {topic}; groupId = {topic}"
    )
    sink = (
        f"type = {KAFKA_SINK}; brokerList = {kafka.address}; topic = {topic}-copy; allowTopicOverride = false"
    )
    run(fanned_out(source, file_roll(tmp_path / "out"), sink)).check()
    assert text_in(tmp_path / "out") == b"new\nin two lines\n"
    assert values(kafka, f"{topic}-copy") == [b"new\nin two lines"]
    assert consumer.committed([TopicPartition(topic, 0)], 60)[0].offset == 1
    consumer.close()


def test_headers_pass_through_a_kafka_channel_to_its_sink(levada, kafka, logs, tailed, tmp_path, topic):
    steps = interceptors(
        "type = static; key = line; value = 7",
        r"type = regex_extractor; regex = ^to (\S+); serializers = s; serializers.s.name = topic",
    )
    servers = f"kafka.bootstrap.servers = {kafka.address}"
    agent = one_flow(
        f"{tailed}; fileHeader = true; fileHeaderKey = path\n{steps}",
        f"type = {KAFKA_SINK}; {servers}; kafka.topic = {topic}-rest; header.path = from",
        f"type = {KAFKA_CHANNEL}; {servers}; kafka.topic = {topic}; kafka.consumer.group.id = {topic}",
    )
    (logs / "app1").write_text(f"plain\nto {topic}.named\n")
    for name in (topic, f"{topic}-rest", f"{topic}.named"):
        kafka.create_topic(name)
    with levada.start("flume", "-f", agent.write(tmp_path / "agent.conf"), ready=None) as live:
        live.wait_for_log("reading lines")
        wait_until(lambda: values(kafka, f"{topic}.named"), "the last event")
    assert unwrap(values(kafka, topic)[0]) == ({"line": "7", "path": f"{logs}/app1"}, b"plain")
    [rest] = kafka.messages(f"{topic}-rest")
    assert (rest.value, rest.headers) == (b"plain", {"from": f"{logs}/app1".encode()})


def test_a_wrappers_topic_holds_where_the_source_sets_none(run, kafka, logs, tailed, topic):
    servers = f"kafka.bootstrap.servers = {kafka.address}"
    named = r"type = regex_extractor; regex = ^to (\S+); serializers = s; serializers.s.name = topic"
    (logs / "app1").write_text(f"plain\nto {topic}-named\n")
    channel = f"type = {KAFKA_CHANNEL}; {servers}; kafka.topic = {topic}"
    run(Agent().source("r1", tailed, "channels = c1", interceptors(named)).channel("c1", channel)).check()
    source = (
        f"{FROM_KAFKA}; {servers}; kafka.topics = {topic}; useFlumeEventFormat = true; setTopicHeader = false"
    )
    by_default = interceptors(f"type = static; key = topic; value = {topic}-rest")
    run(one_flow(f"{source}\n{by_default}", f"type = {KAFKA_SINK}; {servers}")).check()
    assert values(kafka, f"{topic}-rest") == [b"plain"]
    assert values(kafka, f"{topic}-named") == [f"to {topic}-named".encode()]


def test_a_failover_group_sends_all_to_its_first_choice(printed):
    agent = one_flow(FROM_FILES).sink("k2", "channel = c1", file_roll("/out"))
    agent.add("sinkgroups", "g1", "sinks = k1 k2; processor.type = failover; processor.priority.k2 = 10")
    assert printed(agent, "url") == ["tail:/logs", "file:/out"]


def test_a_login_is_translated_and_not_printed(run):
    jaas = 'sasl.jaas.config = a.PlainLoginModule required username="me" password="hunter2";'
    login = ["security.protocol = SASL_PLAINTEXT", "sasl.mechanism = PLAIN", jaas]
    outcome = run(
        one_flow(FROM_FILES, "\n".join([TO_KAFKA, *(f"kafka.producer.{key}" for key in login)])), "--print"
    )
    assert "user: me" in outcome.check().stdout
    assert "hunter2" not in outcome.stdout + outcome.stderr


MULTIPLEXED = f"{FROM_FILES}; selector.type = multiplexing; selector.header = topic"
REFUSED = {
    "`exec` transform": one_flow(f"{FROM_FILES}\n{interceptors('type = com.example.Mine$Builder')}"),
    "did you mean 'fileHeader'": one_flow(f"{FROM_FILES}; fileheader = true"),
    "must be a whole number": one_flow(f"{FROM_FILES}; batchSize = 10 # small"),
    "above the transactionCapacity of channel c1": one_flow(f"{FROM_FILES}; batchSize = 101"),
    "NOT_SET is not set": one_flow(f"{FROM_FILES}; positionFile = ${{env:NOT_SET}}"),
    "no source 'avro'": one_flow("type = avro; port = 4141"),
    "no sink 'hbase'": one_flow(FROM_FILES, "type = hbase"),
    "names with plain spaces": one_flow(FROM_FILES).sink("# note"),
    "no channel 'c9'": one_flow(f"{FROM_FILES}; channels = c1 c9"),
    "no sink takes from its channel c2": one_flow(f"{FROM_FILES}; channels = c2").channel(
        "c2", "type = memory"
    ),
    "has no port": one_flow("type = netcat; bind = 127.0.0.1"),
    "cannot be read twice": fanned_out("type = exec; command = date", "type = logger", file_roll("/out")),
    "back to the topic that it came from": one_flow(FROM_KAFKA, f"{TO_KAFKA}; kafka.topic = out"),
    "a topic that its events are read from": one_flow(
        f"{FROM_KAFKA}; setTopicHeader = false", f"{TO_KAFKA}; kafka.topic = in"
    ),
    "does not ask ZooKeeper": one_flow(f"type = {KAFKA_SOURCE}; topic = in; zookeeperConnect = zk:2181"),
    "all would be lost": one_flow(f"{MULTIPLEXED}; selector.mapping.a = c1"),
    "not the usual classes": one_flow(
        f"{MULTIPLEXED}; selector.mapping.q6 = c1; selector.default = c1\n{USUAL_CLASSES}"
    ),
    "needs the header 'day'": one_flow(f"{FROM_FILES}\n{USUAL_CLASSES}", f"{TO_HDFS}; hdfs.path = /%{{day}}"),
    "no event has the header `timestamp`": one_flow(FROM_FILES, f"{TO_HDFS}; hdfs.path = /logs/%Y"),
    "writes no SequenceFile": one_flow(FROM_FILES, "type = hdfs; hdfs.path = /logs"),
    "no codec 'snappy'": one_flow(
        FROM_FILES, f"{TO_HDFS}; hdfs.fileType = CompressedStream; hdfs.codeC = snappy"
    ),
    "missing closing parenthesis": one_flow(
        f"{FROM_FILES}\n{interceptors('type = regex_filter; regex = (')}"
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_honoured_is_refused_with_its_line(run, message):
    outcome = run(REFUSED[message], "--print")
    assert (outcome.status, outcome.lines) == (78, [])
    assert message in outcome.stderr
    assert re.search(r"error: \S*agent\.conf:\d+: ", outcome.stderr)


def test_a_missing_directory_or_agent_is_refused(run, levada, tmp_path):
    outcome = run(one_flow(taildir(f"{tmp_path}/missing/.*", tmp_path / "p.json")))
    assert (outcome.status, "is not a directory" in outcome.stderr) == (78, True)
    outcome = levada.run("flume", "-n", "a2", "-f", tmp_path / "agent.conf")
    assert (outcome.status, "give -n one of: a1" in outcome.stderr) == (78, True)


def test_what_flume_left_unfinished_is_refused(run, logs, tailed, tmp_path):
    (logs / "log-1").write_text("an event that no checkpoint counts")
    outcome = run(
        one_flow(tailed, channel=f"type = file; checkpointDir = {tmp_path}/none; dataDirs = {logs}")
    )
    assert (outcome.status, "did not stop cleanly" in outcome.stderr) == (78, True)
    (logs / ".flumespool").mkdir()
    (logs / ".flumespool/log-1.COMPLETED").touch()
    outcome = run(one_flow(f"type = spooldir; spoolDir = {logs}; trackingPolicy = tracker_dir"))
    assert (outcome.status, "levada would read again" in outcome.stderr) == (78, True)
