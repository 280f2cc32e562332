"""What the Kafka source reads, where it starts and ends, and what it will not skip."""

import json
import random
import signal
import time
import uuid

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from harness.kafka_server import GUEST, PASSWORD, KafkaServer
from harness.mysql_server import HOST, free_port
from harness.processes import wait_until
from harness.sanitizers import memory_bound

READING = "reading "


def numbered(first, last):
    return [str(number).encode() for number in range(first, last + 1)]


def flume_event(body, **headers):
    """Avro's encoding of a map of strings and then bytes, for lengths below 64."""

    def counted(data):
        return bytes([2 * len(data)]) + data

    pairs = b"".join(counted(name.encode()) + counted(value) for name, value in headers.items())
    return (bytes([2 * len(headers)]) + pairs if headers else b"") + b"\0" + counted(body)


class Reader:
    """A pipeline from a new topic of two partitions to standard output, which keeps its position."""

    def __init__(self, levada, kafka, state):
        self.levada, self.kafka, self.state = levada, kafka, state
        self.topic = self.name = self.path = f"in-{uuid.uuid4().hex[:8]}"
        self.options = {}
        kafka.create_topic(self.topic, partitions=2)

    def produce(self, values, partition=0, **fields):
        self.kafka.produce(self.topic, values, partition=partition, **fields)

    def arguments(self, *more):
        source = self.kafka.url(self.path, **self.options)
        return ["run", "--from", source, "--state", self.state, "--name", self.name, *more]

    def run(self, *more):
        return self.levada.run(*self.arguments("--once", *more))

    def numbers(self):
        return sorted(map(int, self.run().check().lines))

    def records(self, *more):
        return self.run("--set", "sink.format=json", *more).check().records

    def follow(self):
        self.options.setdefault("discovery_interval", "200ms")
        return self.levada.start(*self.arguments(), ready=READING)

    def transaction(self, *values):
        """A producer that has sent `values` to partition 0, and not yet ended its transaction."""
        producer = Producer(self.kafka.client_properties() | {"transactional.id": uuid.uuid4().hex})
        producer.list_topics(self.topic, 30)
        producer.init_transactions(60)
        producer.begin_transaction()
        for value in values:
            producer.produce(self.topic, value, partition=0)
        producer.flush()
        return producer

    def commit(self, group, offset):
        consumer = Consumer(self.kafka.client_properties() | {"group.id": group})
        consumer.commit(offsets=[TopicPartition(self.topic, 0, offset)], asynchronous=False)
        consumer.close()

    def group_offsets(self, ending=""):
        return self.kafka.group_offsets(self.topic + ending, self.topic)

    def expire(self, before):
        self.kafka.expire(self.topic, before)


@pytest.fixture
def reader(levada, kafka, tmp_path):
    return Reader(levada, kafka, tmp_path / "state")


def test_a_message_becomes_a_record_with_its_place_and_time(reader):
    reader.options["headers"] = "host,absent"
    reader.produce([b"two\nlines"], partition=1, key=b"k", timestamp=1767225600123, headers={"host": b"a"})
    reader.produce([b"", None], partition=1, timestamp=1)
    first, empty, tombstone = reader.records()
    assert first == {
        "line": "two\nlines",
        "key": "aw==",
        "topic": reader.topic,
        "partition": 1,
        "offset": 0,
        "timestamp": "2026-01-01 00:00:00.123",
        "host": "a",
        "absent": None,
    }
    assert (empty["line"], empty["key"], empty["offset"], empty["host"]) == ("", None, 1, None)
    assert (tombstone["line"], tombstone["offset"]) == (None, 2)


def test_each_run_goes_on_from_the_last_in_order(reader, kafka):
    assert reader.numbers() == []
    other = f"{reader.topic}.b"
    kafka.create_topic(other)
    reader.path += f",{other}"
    reader.produce(numbered(1, 30_000))
    kafka.produce(other, [b"0"])
    assert [line.encode() for line in reader.run().check().lines if line != "0"] == numbered(1, 30_000)
    reader.produce([b"1"], partition=1)
    kafka.produce(other, [b"2"])
    assert reader.numbers() == [1, 2]
    assert reader.numbers() == []


def test_latest_is_saved_before_any_message_comes(reader):
    reader.options["start"] = "latest"
    reader.produce([b"1"])
    assert reader.numbers() == []
    reader.produce([b"2"])
    assert reader.numbers() == [2]


@pytest.mark.parametrize(("fallback", "expected"), [("earliest", [3, 4, 11]), ("latest", [3, 4])])
def test_continues_from_a_group_and_keeps_it_up_to_date(reader, fallback, expected):
    reader.produce(numbered(1, 4))
    reader.produce([b"11"], partition=1)
    reader.commit(reader.topic, offset=2)
    reader.options |= {"offsets_group": reader.topic, "start": "group", "group_fallback": fallback}
    assert reader.numbers() == expected
    assert reader.group_offsets() == {0: 4, 1: 1}
    live = reader.follow()
    reader.produce([b"5"])
    wait_until(lambda: reader.group_offsets() == {0: 5, 1: 1}, "the group to follow")
    reader.produce([b"6"])
    live.wait_for(2)
    live.terminate().check()
    assert reader.group_offsets() == {0: 6, 1: 1}


def test_starts_from_one_group_and_shows_itself_in_another(reader):
    reader.produce(numbered(1, 3))
    reader.commit(f"{reader.topic}-old", offset=1)
    reader.options |= {"offsets_group": reader.topic, "start": "group", "start_group": f"{reader.topic}-old"}
    assert reader.numbers() == [2, 3]
    assert reader.group_offsets() == {0: 3, 1: 0}
    assert reader.group_offsets("-old") == {0: 1}


def test_a_group_with_members_is_left_alone(reader, kafka):
    reader.produce([b"1"])
    member = Consumer(kafka.client_properties() | {"group.id": reader.topic, "enable.auto.commit": False})
    member.subscribe([reader.topic])
    wait_until(lambda: member.poll(0.05) or member.assignment(), "the member to join")
    reader.options["offsets_group"] = reader.topic
    outcome = reader.run().check()
    assert outcome.lines == ["1"]
    assert f"the group {reader.topic} does not show" in outcome.stderr
    assert "the group has members" in outcome.stderr
    assert reader.group_offsets() == {}
    member.close()


def test_once_ends_behind_markers_and_aborted_messages(reader):
    reader.transaction(b"1").commit_transaction(60)
    reader.transaction(b"2").abort_transaction(60)
    assert reader.numbers() == [1]
    reader.expire(before=4)  # The position has passed what was never a record, so nothing is lost.
    reader.transaction(b"3").commit_transaction(60)
    assert reader.numbers() == [3]


def test_once_leaves_what_follows_an_open_transaction_for_the_next_run(reader):
    reader.produce([b"1"])
    producer = reader.transaction(b"2")
    reader.produce([b"3"])
    outcome = reader.run().check()
    assert outcome.lines == ["1"]
    assert f"a transaction is open in {reader.topic}/0" in outcome.stderr
    producer.commit_transaction(60)
    assert reader.numbers() == [2, 3]


def test_once_ends_when_the_last_offsets_are_compacted_away(reader, kafka):
    reader.topic = reader.path = f"{reader.topic}-compacted"
    eager = {"segment.ms": "1", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "0"}
    kafka.create_topic(reader.topic, config={"cleanup.policy": "compact"} | eager)
    reader.produce([b"1"], key=b"kept")
    reader.produce([b"2", None], key=b"deleted")

    def is_compacted():
        producer = reader.transaction()
        producer.produce(reader.topic, b"0", b"aborted")  # Closes the segment before it.
        producer.flush()
        producer.abort_transaction(60)
        return len(kafka.messages(reader.topic)) == 1

    wait_until(is_compacted, "compaction")
    assert reader.numbers() == [1]


def test_once_ends_under_a_writer_and_the_next_run_has_the_rest(reader, kafka):
    reader.produce(numbered(1, 1000))
    producer, last = Producer(kafka.client_properties() | {"enable.idempotence": True}), 1000
    live = reader.levada.start(*reader.arguments("--once"), ready=None)
    while live.process.running:
        last += 1
        producer.produce(reader.topic, str(last).encode(), partition=0)
        time.sleep(0.001)
    producer.flush()
    assert list(map(int, live.wait().check().lines)) + reader.numbers() == list(range(1, last + 1))


def test_new_partitions_and_topics_are_read_from_their_start(reader, kafka):
    reader.path = ""
    reader.options |= {"topics_regex": rf"{reader.topic}(\.\d)?", "start": "latest"}
    live = reader.follow()
    kafka.admin.create_partitions([NewPartitions(reader.topic, 3)])[reader.topic].result()
    wait_until(lambda: kafka.topics()[reader.topic] == 3, "the partition")
    reader.produce([b"1"], partition=2)
    for ending, value in ((".1x", b"0"), (".1", b"2")):
        kafka.create_topic(reader.topic + ending)
        kafka.produce(reader.topic + ending, [value])
    live.wait_for(2)
    kafka.delete_topic(f"{reader.topic}.1")
    live.wait_for_log(f"the topic {reader.topic}.1 is gone")
    reader.produce([b"3"])
    live.wait_for(3)
    assert sorted(live.terminate().check().lines) == ["1", "2", "3"]


def test_offsets_that_expired_between_runs_stop_the_pipeline(reader):
    reader.produce([b"1"])
    assert reader.numbers() == [1]
    reader.produce(numbered(2, 4))
    reader.expire(before=3)
    outcome = reader.run()
    assert (outcome.status, outcome.lines) == (1, [])
    assert f"the offsets 1 to 2 of {reader.topic}/0 were deleted" in outcome.stderr


def overtaken(reader):
    """A run that has lost the first two of three messages before it could fetch them."""
    live = reader.follow()
    live.process.signal(signal.SIGSTOP)
    time.sleep(0.5)  # The broker answers the fetch that it held.
    reader.produce(numbered(1, 3))
    reader.expire(before=2)
    live.process.signal(signal.SIGCONT)
    return live


def test_offsets_that_expire_during_a_run_can_be_skipped(reader):
    reader.produce([b"0"], partition=1)
    assert reader.numbers() == [0]
    reader.options["on_loss"] = "skip"
    live = overtaken(reader)
    live.wait_for(1)
    assert live.terminate().check().lines == ["3"]


def test_offsets_that_expire_during_a_run_stop_the_pipeline(reader):
    outcome = overtaken(reader).wait()
    assert (outcome.status, outcome.lines) == (1, [])
    assert reader.topic in outcome.stderr.splitlines()[-2]
    assert "to go on without what is lost" in outcome.stderr


@pytest.mark.parametrize("while_running", [False, True])
def test_a_topic_that_was_created_anew_stops_the_pipeline(reader, kafka, while_running):
    reader.produce([b"1"])
    live = reader.follow()
    live.wait_for(1)
    if while_running:
        live.process.signal(signal.SIGSTOP)
    else:
        live.terminate().check()
    kafka.delete_topic(reader.topic)
    kafka.create_topic(reader.topic, partitions=2)
    reader.produce(numbered(1, 3))  # So the old offset is one that the new topic has too.
    live.process.signal(signal.SIGCONT)
    outcome = live.wait() if while_running else reader.run()
    assert outcome.status == 1
    assert f"the topic {reader.topic} is not the one that was read before" in outcome.stderr


def test_flume_events_are_unwrapped_and_others_rejected(reader, tmp_path):
    reader.options["format"] = "flume-avro"
    stamped = flume_event(b"a", timestamp=b"1767225600000", topic=b"t", host=b"h", offset=b"7")
    reader.produce([stamped, b"bare", flume_event(b"b"), flume_event(b"c", host=b"\xff")], timestamp=1)
    first, second = reader.records("--set", f"dead_letters=file:{tmp_path}/rejected")
    place = {"key": None, "partition": 0}
    assert first == place | {
        "line": "a",
        "topic": "t",
        "offset": 0,
        "timestamp": "2026-01-01 00:00:00.000",
        "header_offset": "7",
        "host": "h",
    }
    assert second == place | {
        "line": "b",
        "topic": reader.topic,
        "offset": 2,
        "timestamp": "1970-01-01 00:00:00.001",
    }
    (letters,) = (tmp_path / "rejected").glob("*.jsonl")
    rejects = [json.loads(line) for line in letters.read_text().splitlines()]
    assert [(r["file"], r["offset"]) for r in rejects] == [(f"{reader.topic}/0", n) for n in (1, 3)]
    assert rejects[0]["line"] == "bare"

    reader.name += "-again"
    reader.options["headers"] = "host"
    records = reader.records("--set", f"dead_letters=file:{tmp_path}/rejected")
    assert [(r["host"], "header_offset" in r) for r in records] == [("h", True), (None, False)]


def test_reading_needs_no_group_and_a_missing_permission_is_explained(reader, levada, kafka):
    reader.produce([b"1"])
    source = kafka.url(reader.topic, "SASL_PLAINTEXT", f"{GUEST}:{PASSWORD}", sasl="plain")
    for permission in ("DESCRIBE", "READ"):
        outcome = levada.run("run", "--from", source, "--once")
        assert outcome.status == 78
        assert "needs Read on each topic" in outcome.stderr
        kafka.allow("TOPIC", reader.topic, permission)
    wait_until(lambda: levada.run("run", "--from", source, "--once").lines == ["1"], "the permission")


@pytest.mark.slow
def test_a_stop_is_clean_while_the_brokers_are_away(levada, tmp_path):
    with KafkaServer() as kafka:
        reader = Reader(levada, kafka, tmp_path)
        reader.produce([b"1"])
        live = reader.follow()
        live.wait_for(1)
        kafka.kill()
        time.sleep(1)  # It is now waiting to hear of the topics.
        live.terminate().check()


def test_a_topic_that_is_not_there_is_named(levada, kafka):
    outcome = levada.run("run", "--from", kafka.url("mistyped"))
    assert outcome.status == 78
    assert "has no topic mistyped" in outcome.stderr


def test_a_topic_can_be_waited_for(reader, kafka):
    reader.path += f",{reader.topic}-late"
    reader.options |= {"wait_for_topics": "true", "start": "latest"}
    live = reader.follow()
    assert f"there is no topic {reader.topic}-late yet" in live.stderr
    kafka.create_topic(f"{reader.topic}-late")
    kafka.produce(f"{reader.topic}-late", [b"1"])
    assert live.wait_for(1) == [1]


@pytest.mark.parametrize(
    ("ending", "complaint"),
    [
        ("", "no topic is given"),
        ("t?topics_regex=t", "topics are given twice"),
        ("?topics_regex=(", "topics_regex: missing )"),
        ("a/b", "cannot name a topic"),
        ("t?start=group", "needs the option group"),
        ("t?group.id=g", "the option `group` names the group"),
        ("t?auto.offset.reset=latest", "auto.offset.reset: cannot be set"),
        ("t?headers=offset", "already a column 'offset'"),
    ],
)
def test_a_wrong_option_is_named_before_any_broker_is_asked(levada, ending, complaint):
    outcome = levada.run("run", "--from", f"kafka://{HOST}:{free_port()}/{ending}")
    assert outcome.status == 78
    assert complaint in outcome.stderr


def test_a_backlog_waits_in_kafka_while_the_sink_is_stuck(reader, levada):
    reader.produce(b"%09d" % number * 1000 for number in range(20_000))  # 180 MB.
    process = levada.spawn(*reader.arguments("--once", "--quiet"), stdout=-1)
    assert process.stdout.readline().startswith(b"000000000")
    time.sleep(1)
    assert sum(1 for _ in process.stdout) == 19_999
    assert process.wait().status == 0
    assert process.peak_rss_mb() < memory_bound(120)
    reader.kafka.delete_topic(reader.topic)


@pytest.mark.parametrize(("seed", "kills"), [(0, 6), pytest.param(1, 30, marks=pytest.mark.slow)])
def test_kafka_to_kafka_is_exactly_once_through_kills(reader, levada, kafka, seed, kills):
    chance, copy, sent = random.Random(seed), f"{reader.topic}-copy", 0
    kafka.create_topic(copy, partitions=2)
    sink = kafka.url(copy, partition_column="partition", buffer="100kB", checkpoint_topic=f"{copy}-positions")
    arguments = ["run", "--from", kafka.url(reader.topic), "--to", sink, "--set", "commit_interval=20ms"]

    def has_cut_a_transaction():
        return len(kafka.messages(copy, committed=False)) > 2 * sent

    for kill in range(1, 4 * kills + 1):
        for partition in (0, 1):
            reader.produce(numbered(sent + 1, sent + 10_000), partition, key=b"k")
        sent += 10_000
        before = kafka.end_offsets(copy)
        live = levada.start(*arguments, "--set", "memory=1MB", ready=READING)
        wait_until(lambda before=before: kafka.end_offsets(copy) != before, "records")
        time.sleep(chance.uniform(0, 0.03))
        assert live.kill().status == -signal.SIGKILL
        if kill % kills == 0:
            levada.run(*arguments, "--once").check()
            if has_cut_a_transaction():
                break
    assert [m.value for m in kafka.messages(copy)] == numbered(1, sent) * 2
    assert has_cut_a_transaction(), "no kill fell within a transaction"


def test_offsets_that_expired_in_a_new_partition_stop_the_pipeline(reader, kafka):
    reader.produce([b"1"])
    assert reader.numbers() == [1]
    kafka.admin.create_partitions([NewPartitions(reader.topic, 3)])[reader.topic].result()
    wait_until(lambda: len(kafka.end_offsets(reader.topic)) == 3, "the new partition")
    reader.produce(numbered(2, 4), partition=2)
    for deleted in kafka.admin.delete_records([TopicPartition(reader.topic, 2, 2)]).values():
        deleted.result()
    outcome = reader.run()
    assert (outcome.status, f"the offsets 0 to 1 of {reader.topic}/2" in outcome.stderr) == (1, True)
