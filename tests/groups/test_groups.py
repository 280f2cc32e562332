"""How a group shares a topic, what it refuses, and how a pipeline passes between a group and one process."""

import dataclasses
import json

import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import NewPartitions

from groups.conftest import into
from harness.groups import Destination, Group
from harness.kafka_server import KafkaServer
from harness.processes import wait_until

ALONE = {"group": None}


def test_members_share_the_partitions_as_they_join_and_leave(group):
    with group.fed(lambda: group.produce(10)):
        members = [group.start(), group.start()]
        group.await_shares(3, 3)
        members.append(group.start())
        group.await_shares(2, 2, 2)
        for member in members:
            member.wait_for_log("reading 2 partitions")
        members.pop(0).terminate().check()
        group.await_shares(3, 3)
    group.await_delivery()
    for member in members:
        member.terminate().check()
    group.assert_delivered_once()
    assert group.shown_offsets() == group.kafka.end_offsets(group.name)


def test_a_member_with_no_partition_stands_by_and_then_takes_a_new_one(levada, kafka, destination):
    group = Group(levada, kafka, destination, partitions=1, options={"discovery_interval": "200ms"})
    group.produce(5)
    group.start(), group.start()
    group.await_shares(0, 1)
    kafka.admin.create_partitions([NewPartitions(group.name, 2)])[group.name].result()
    group.await_shares(1, 1)
    kafka.produce(group.name, [b'{"n":5}'], partition=1)
    group.partitions = 2
    group.await_delivery()
    group.assert_delivered_once(range(6))


def test_members_that_run_once_deliver_all_between_them(group):
    group.produce(3000)
    for member in [group.levada.start("run", "--once", *group.arguments(), ready=None) for _ in range(3)]:
        member.wait().check()
    group.assert_delivered_once()


def test_start_latest_is_fixed_for_all_partitions_when_the_group_begins(group):
    group.produce(60)
    group.once(start="latest").check()
    group.produce(60)
    group.once(start="latest").check()
    group.assert_delivered_once(range(60, 120))


@into("kafka", "mysql", "sqlite", "disk")
def test_a_pipeline_goes_on_from_its_position_as_it_gains_and_drops_a_group(group):
    for options in (ALONE, {}, ALONE, {}):
        group.produce(60)
        assert "60 rows" in group.once(**options).check().stderr
    group.assert_delivered_once()


@into("kafka", "postgres", "disk")
def test_a_group_and_a_process_without_it_fence_each_other(group):
    with group.fed(lambda: group.produce(10)):
        alone = group.start(**ALONE)
        alone.wait_for_log("reading 6 partitions")
        member = group.start()
        assert (ended := alone.wait()).status == 1
        assert "taken over" in ended.stderr
        member.wait_for_log("reading 6 partitions")
        alone = group.start(**ALONE)
        assert (ended := member.wait()).status == 1
        assert "taken over" in ended.stderr
    alone.wait_for_log("reading 6 partitions")
    alone.terminate().check()
    group.once(**ALONE).check()
    group.assert_delivered_once()


def test_a_group_begins_at_the_offsets_of_other_consumers(group):
    group.produce(60)
    consumer = Consumer(group.kafka.client_properties() | {"group.id": group.name})
    consumer.commit(offsets=[TopicPartition(group.name, p, 5) for p in range(6)], asynchronous=False)
    consumer.close()
    group.once(start="group").check()
    group.assert_delivered_once(range(30, 60))


@pytest.mark.slow
def test_a_member_with_another_sink_is_refused_and_disturbs_no_one(group, tmp_path):
    group.produce(60)
    member = group.start()
    group.await_delivery()
    ours, group.destination = group.destination, Destination(f"file:{tmp_path}/elsewhere", list)
    refused = group.once()
    assert refused.status == 1
    assert "is not this pipeline with this sink" in refused.stderr
    assert not (tmp_path / "elsewhere").exists()
    assert member.terminate().check().stderr.count("reading 6 partitions") == 1
    group.destination = ours
    group.assert_delivered_once()


def test_pipelines_of_other_topics_may_have_the_same_group(group, tmp_path):
    elsewhere = dataclasses.replace(group.destination, url=f"file:{tmp_path}/other")
    other = Group(group.levada, group.kafka, elsewhere, partitions=2, options={"group": group.name})
    other.start()
    group.await_shares(2)
    group.produce(60)
    group.once().check()
    group.assert_delivered_once()


@into("kafka", "sqlite", "disk")
def test_status_and_reset_see_a_group_as_one_pipeline(group):
    group.produce(60)
    members = [group.start(), group.start()]
    group.await_shares(3, 3)
    group.await_delivery()
    # Two that found a group at once may fence each other in doing so.
    fenced = [member.stderr.count("another") for member in members]
    shown = group.levada.run("status", *group.arguments()).check().stdout
    assert shown.count("offset 10") == 6
    group.produce(6)
    group.await_delivery()
    assert [member.stderr.count("another") for member in members] == fenced
    for member in members:
        member.terminate().check()

    group.levada.run("reset", *group.arguments(), "--position", f"{group.name}/1:8").check()
    group.once().check()
    group.assert_delivered_once([*range(66), 49, 55, 61])
    group.levada.run("reset", *group.arguments()).check()
    assert "66 rows" in group.once().check().stderr


def test_a_damaged_seat_stops_the_group_until_a_reset(group, tmp_path):
    group.produce(6)
    group.once().check()
    (record,) = (tmp_path / "out/.levada").glob("*/seats/*/*.commit")
    record.write_text("{}")
    stopped = group.once()
    assert stopped.status == 1
    assert "damaged" in stopped.stderr
    assert "levada reset" in stopped.stderr
    group.levada.run("reset", *group.arguments()).check()
    assert "6 rows" in group.once().check().stderr


def test_flume_agents_of_one_group_share_its_topic(group, tmp_path):
    group.produce(600)
    for name in ("a", "b"):
        settings = {
            "channels": "c",
            "sinks": "k",
            "channels.c.type": "org.apache.flume.channel.kafka.KafkaChannel",
            "channels.c.kafka.bootstrap.servers": group.kafka.address,
            "channels.c.kafka.topic": group.name,
            "channels.c.kafka.consumer.group.id": group.name,
            "channels.c.parseAsFlumeEvent": "false",
            "sinks.k.type": "file_roll",
            "sinks.k.channel": "c",
            "sinks.k.sink.directory": tmp_path / "out",
            "sinks.k.sink.rollInterval": 1,
        }
        (tmp_path / name).write_text("".join(f"{name}.{key} = {value}\n" for key, value in settings.items()))
        group.started.append(group.levada.start("flume", "-n", name, "-f", tmp_path / name, ready=None))
    group.await_shares(3, 3)
    group.produce(600)
    group.await_delivery()
    group.assert_delivered_once()


@pytest.mark.parametrize(
    ("source", "rest", "said"),
    [
        ({}, {"sink": "-"}, "cannot share standard output"),
        ({}, {"sink": "hudi:lake?key=n"}, "runs on Spark"),
        ({}, {"sink": "canal://127.0.0.1:1/example"}, "cannot share a canal sink"),
        ({"round_size": 10}, {}, "a round takes all partitions"),
        ({"offsets_group": "other"}, {}, "cannot both be set"),
        ({"group.protocol": "consumer"}, {}, "classic protocol"),
        ({}, {"transforms": [{"spark_sql": "SELECT count(*) AS n FROM <SRC>"}]}, "whole rounds"),
    ],
)
def test_what_cannot_be_shared_is_refused(levada, tmp_path, source, rest, said):
    source = {"url": "kafka://127.0.0.1:1/t", "group": "g", "format": "json"} | source
    (tmp_path / "p.yaml").write_text(json.dumps({"source": source, "sink": f"file:{tmp_path}/out"} | rest))
    refused = levada.run("run", tmp_path / "p.yaml")
    assert refused.status == 78
    assert said in refused.stderr


@pytest.mark.slow
def test_members_outlast_a_broker_restart(levada, destination):
    with KafkaServer() as kafka:
        group = Group(levada, kafka, destination)
        members = [group.start(), group.start()]
        group.await_shares(3, 3)
        # Only a member that has taken up its share can lose it.
        wait_until(lambda: all("reading 3 " in member.stderr for member in members), "both to read")
        group.produce(600)
        kafka.kill()
        wait_until(lambda: all("silent" in member.stderr for member in members), "the sessions to end")
        members.pop().terminate().check()
        kafka.start()
        group.produce(600)
        group.await_delivery()
        group.assert_delivered_once()
