"""`levada streamer` on Kafka: JSON, Avro and Debezium."""

import io
import json
import time
import uuid

import pytest
from confluent_kafka import TopicPartition

from harness import lake
from harness.avro_peers import fastavro
from harness.processes import wait_until
from harness.schema_registry import SchemaRegistry
from harness.streamer import Streamer, record_schema

ROW = record_schema(id="long", v="string")


class Topic(Streamer):
    def __init__(self, levada, tmp_path, kafka, source_class="JsonKafkaSource", op="INSERT", partitions=2):
        super().__init__(levada, tmp_path / "t", source_class, "--op", op)
        self.kafka = kafka
        self.topic = f"streamer-{uuid.uuid4().hex[:8]}"
        kafka.create_topic(self.topic, partitions)
        self.conf |= {
            ".source.kafka.topic": self.topic,
            "bootstrap.servers": kafka.address,
            "auto.offset.reset": "earliest",
        }

    def send(self, ids, partition=0, **fields):
        values = [json.dumps({"id": number}).encode() for number in ids]
        self.kafka.produce(self.topic, values, partition=partition, **fields)

    def send_avro(self, registry, schema, rows):
        """A row of None is a tombstone."""
        start = b"\0" + registry.register(f"{self.topic}-value", json.dumps(schema)).to_bytes(4)

        def framed(row):
            fastavro.schemaless_writer(datum := io.BytesIO(), schema, row)
            return start + datum.getvalue()

        self.kafka.produce(self.topic, [row and framed(row) for row in rows], partition=0)

    def latest_in(self, registry):
        return f"{registry.url}/subjects/{self.topic}-value/versions/latest"


@pytest.fixture
def job(levada, tmp_path, kafka):
    return Topic(levada, tmp_path, kafka)


@pytest.fixture
def registry():
    with SchemaRegistry() as server:
        yield server


def test_json_is_read_once_through_kills_in_rounds_that_share_the_limit(job):
    job.provide_files(source=ROW).flags += ["--source-limit", "60", "--table-type", "MERGE_ON_READ"]
    job.send(range(100))
    job.send(range(100, 110), partition=1)
    job.run_through_kills(rounds=2)
    assert job.ids() == list(range(110))
    assert [commit["extraMetadata"]["deltastreamer.checkpoint.key"] for commit in job.commits()] == [
        f"{job.topic},0:50,1:10",
        f"{job.topic},0:100,1:10",
    ]


def test_in_continuous_rounds_each_commits_rows_are_its_offsets(job):
    job.conf[".kafka.source.maxEvents"] = 40
    job.send(range(100))
    live = job.start()
    wait_until(lambda: len(job.ids()) == 100, "the backlog")
    job.send(range(100, 130), partition=1)
    live.kill()
    live = job.start()
    wait_until(lambda: len(job.ids()) >= 130, "the rest")
    live.terminate().check()
    assert job.ids() == list(range(130))
    assert job.inserted() == [40, 40, 20, 30]
    assert job.checkpoint() == f"{job.topic},0:100,1:30"


def test_it_goes_on_from_hoodiestreamers_offsets(job):
    job.send([0])
    job.run()
    job.send([1, 2])
    job.send([3], partition=1)
    job.disown(f"{job.topic},0:2")  # It has not seen the second partition.
    job.run()
    assert (job.ids(), job.checkpoint()) == ([0, 2, 3], f"{job.topic},0:3,1:1")
    for wrong, reason in [("other,0:1", "of the topic other"), ("1700000000000", "not of the form")]:
        assert reason in job.attempt("--checkpoint", wrong).stderr


def test_a_new_table_starts_after_the_files_of_kafka_connect(job, tmp_path):
    job.send(range(5))
    for name in ("day=1/{}+0+0000000000+0000000001", "day=2/{}+0+0000000002+0000000002", "+tmp/{}+0+3+4"):
        file = tmp_path / "connect" / f"{name.format(job.topic)}.parquet"
        file.parent.mkdir(parents=True)
        file.touch()
    job.conf[".checkpoint.provider.path"] = tmp_path / "connect"
    for _ in range(2):
        job.run("--initial-checkpoint-provider", "a.KafkaConnectHdfsProvider")
        assert job.ids() == [3, 4]


def test_a_new_table_starts_at_the_end_unless_told_and_remembers_where(job):
    del job.conf["auto.offset.reset"]
    job.send([1])
    assert "starts at the topic's end" in job.run().stderr
    job.send([2])
    job.run()
    assert job.ids() == [2]


def test_a_checkpoint_may_be_a_time(job):
    job.conf[".source.kafka.checkpoint.type"] = "timestamp"
    late = int(time.time()) * 1000
    job.send([1], timestamp=late - 1)
    job.send([2], timestamp=late)
    job.send([3], partition=1, timestamp=late - 1)
    for _ in range(2):
        job.run("--checkpoint", late)
        assert (job.ids(), job.checkpoint()) == ([2], f"{job.topic},0:2,1:1")


def test_expired_offsets_stop_it_unless_it_may_skip_them_and_then_only_them(job):
    job.send([0])
    job.send([10], partition=1)
    job.run()
    job.send([1, 2, 3])
    for answer in job.kafka.admin.delete_records([TopicPartition(job.topic, 0, 3)]).values():
        answer.result()
    loss = f"the offsets 1 to 2 of {job.topic}/0 were deleted"
    outcome = job.attempt()
    assert (outcome.status != 0, loss in outcome.stderr, job.ids()) == (True, True, [0, 10])
    job.conf[".source.kafka.enable.failOnDataLoss"] = "false"
    assert loss in job.run().stderr
    assert job.ids() == [0, 3, 10]


def test_offsets_are_appended_past_tombstones_and_bad_records(job):
    job.provide_files(source=ROW, target=record_schema(id="long"))
    job.conf[".source.kafka.append.offsets"] = "true"
    late = int(time.time()) * 1000
    job.kafka.produce(job.topic, [b'{"id":1}', None, b'{"id":"x"}', b'{"id":2}'], partition=0, timestamp=late)
    job.send([3], partition=1, key=b"k", timestamp=late + 1)
    job.run("--commit-on-errors")
    names = ["id", *(f"_hoodie_kafka_source_{name}" for name in ("offset", "partition", "timestamp", "key"))]
    assert sorted(tuple(row[name] for name in names) for row in lake.read(job.table, meta=True)) == [
        (1, 0, 0, late, None),
        (2, 3, 0, late, None),
        (3, 0, 1, late + 1, "k"),
    ]


def test_avro_survives_kills_and_a_new_column_while_it_runs(levada, tmp_path, kafka, registry):
    job = Topic(levada, tmp_path, kafka, "AvroKafkaSource")
    job.provide("SchemaRegistryProvider", {"registry.url": job.latest_in(registry)})
    job.conf["schema.registry.url"] = registry.url
    job.send_avro(registry, ROW, [{"id": 1, "v": "a"}])
    job.run_through_kills()
    live = job.start("--min-sync-interval-seconds", 1)
    live.wait_for_log("reading 2 partitions")
    job.send_avro(registry, record_schema(id="long", tip="int", v="string"), [{"id": 2, "tip": 5, "v": "b"}])
    job.send_avro(registry, ROW, [{"id": 3, "v": "c"}])
    wait_until(lambda: len(job.ids()) >= 3, "the new rows")
    live.terminate().check()
    assert [(row["id"], row["v"], row["tip"]) for row in job.rows()] == [
        (1, "a", None),
        (2, "b", 5),
        (3, "c", None),
    ]


def envelope(**source):
    def record(name, /, **fields):
        return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields.items()]}

    return record(
        "Envelope",
        before=["null", record("Value", id="int", v=["null", "string"])],
        after=["null", "Value"],
        source=record("Source", version="string", name="string", ts_ms="long", **source),
        op="string",
        ts_ms=["null", "long"],
    )


def changes(place):
    """Row 1 is updated, and then an older change of it comes again. Row 2 is deleted."""

    def change(op, number, value, position):
        row = {"id": number, "v": value}
        images = {"before": row, "after": None} if op == "d" else {"before": None, "after": row}
        source = {"version": "2", "name": "shop", "ts_ms": position} | place(position)
        return images | {"source": source, "op": op, "ts_ms": position + 1}

    first = [change("r", 1, "a", 90), change("c", 2, "b", 95), change("u", 1, "new", 100)]
    return first, [change("d", 2, None, 110), None, change("u", 1, "old", 99)]


DEBEZIUM = {
    "Mysql": (
        envelope(file="string", pos="long", row="int"),
        lambda position: {"file": "mysql-bin.000003", "pos": position, "row": 0},
        {
            "_event_bin_file": "mysql-bin.000003",
            "_event_pos": 100,
            "_event_row": 0,
            "_event_seq": "000003.100",
        },
    ),
    "Postgres": (
        envelope(schema="string", txId=["null", "long"], lsn=["null", "long"], xmin=["null", "long"]),
        lambda position: {"schema": "public", "txId": 7, "lsn": position, "xmin": None},
        {"db_schema_source_partition": "public", "_event_tx_id": 7, "_event_lsn": 100, "_event_xmin": None},
    ),
}


@pytest.mark.parametrize(("engine", "is_json"), [("Mysql", False), ("Postgres", False), ("Postgres", True)])
def test_debeziums_changes_are_flattened_and_applied(levada, tmp_path, kafka, registry, engine, is_json):
    schema, place, columns = DEBEZIUM[engine]
    job = Topic(levada, tmp_path, kafka, f"debezium.{engine}DebeziumSource", "UPSERT", partitions=1)
    job.conf[".schemaprovider.registry.url"] = job.latest_in(registry)
    if is_json:
        job.conf[".source.kafka.value.deserializer.class"] = (
            "org.apache.kafka.common.serialization.StringDeserializer"
        )
        registry.register(f"{job.topic}-value", json.dumps(schema))
    for batch in changes(place):
        if is_json:
            kafka.produce(job.topic, [change and json.dumps(change).encode() for change in batch])
        else:
            job.send_avro(registry, schema, batch)
        job.run_through_kills()
    shared = {
        "_upstream_event_processed_ts_ms": 101,
        "db_shard_source_partition": "shop",
        "_event_origin_ts_ms": 100,
    }
    assert job.rows() == [{"id": 1, "v": "new", "_change_operation_type": "u"} | shared | columns]
