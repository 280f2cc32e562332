"""What the Kafka sink promises about crashes, outages and rivals."""

import json
import random
import shutil
import signal
import socket
import time

import pytest
from confluent_kafka import Producer

from harness.churn import NUMBERS, Churn
from harness.kafka_server import KafkaServer
from harness.levada import COPY_FINISHED
from harness.logs import Logs, append
from harness.mysql_server import HOST
from harness.processes import wait_until
from harness.replay import Replay


class Pipeline:
    """From a table `t` of counters to a topic, both named after the database, with checkpoints of its own."""

    def __init__(self, levada, mysql, kafka, database):
        self.levada, self.mysql, self.kafka, self.name = levada, mysql, kafka, database
        self.positions = f"{database}-positions"
        self.options = {"partitions": 3, "checkpoint_topic": self.positions}
        mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT DEFAULT 0, body TEXT)")
        self.insert(1)

    def insert(self, *ids):
        self.mysql.execute(*(f"INSERT INTO t (id) VALUES ({id})" for id in ids))

    def arguments(self, *more):
        sink = self.kafka.url(self.name, **self.options)
        return ["run", "--from", self.mysql.url(self.name), "--to", sink, "--name", self.name, *more]

    def start(self, *more, **options):
        return self.levada.start(*self.arguments(*more), **options)

    def once(self):
        return self.levada.run(*self.arguments("--once")).check()

    def ids(self, committed=True):
        if self.name not in self.kafka.topics():
            return []
        return sorted(m.record["after"]["id"] for m in self.kafka.scan(self.name, committed))

    def wait_for_ids(self, *ids, committed=True):
        wait_until(lambda: self.ids(committed) == list(ids), f"the rows {ids}")

    def saved(self):
        """What compaction would leave of the checkpoint topic."""
        latest = {m.key.decode(): m.value for m in self.kafka.scan(self.positions)}
        return {key: value for key, value in latest.items() if value is not None}

    def assert_each_change_came_once(self):
        Replay(self.mysql).apply(self.kafka.records(self.name)).assert_equals_select(self.name, "t")


@pytest.fixture
def pipeline(levada, mysql, kafka, database):
    return Pipeline(levada, mysql, kafka, database)


@pytest.mark.parametrize(
    "options",
    [{}, {"delivery": "at-least-once"}, {"delivery": "at-least-once", "enable.idempotence": "false"}],
)
def test_resumes_with_no_state_directory(pipeline, levada, options):
    pipeline.options |= options
    pipeline.once()
    shutil.rmtree(levada.state_home, ignore_errors=True)
    pipeline.insert(2)
    pipeline.once()
    pipeline.once()
    assert [record["op"] for record in pipeline.kafka.records(pipeline.name)].count("READ") == 1
    assert pipeline.ids() == [1, 2]


def test_what_a_kill_leaves_uncommitted_is_never_seen(pipeline):
    pipeline.once()
    live = pipeline.start("--set", "commit_interval=10m")
    pipeline.insert(2)
    pipeline.wait_for_ids(1, 2, committed=False)
    pipeline.insert(3)
    pipeline.wait_for_ids(1, 2, 3, committed=False)
    live.kill()
    pipeline.once()
    assert pipeline.ids(committed=False).count(3) == 2
    assert pipeline.ids() == [1, 2, 3]


def test_blobs_are_split_stored_once_and_removed(pipeline, mysql, kafka):
    pipeline.options["message.max.bytes"] = 2000
    columns = ", ".join(f"column_number_{n} INT" for n in range(200))
    mysql.execute(f"CREATE TABLE wide (id INT PRIMARY KEY, {columns})")
    pipeline.once()
    pipeline.insert(2)
    pipeline.once()
    mysql.execute("ALTER TABLE wide ADD more INT")
    pipeline.insert(3)
    pipeline.once()

    written = [m.key for m in kafka.scan(pipeline.positions) if b"/blob/" in m.key and m.value is not None]
    saved = pipeline.saved()
    pieces = [key for key in saved if "/blob/" in key]
    needed = json.loads(saved[f"{pipeline.name}/checkpoint"])["blobs"].values()
    assert len(set(written)) == len(written) > len(pieces) > len(needed)
    assert {key.split("/")[2] for key in pieces} == set(needed)
    assert pipeline.ids() == [1, 2, 3]


def test_resumes_from_a_compacted_topic(pipeline, kafka):
    eager = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    kafka.create_topic(pipeline.positions, config=eager)
    for row in (2, 3, 4):
        pipeline.insert(row)
        pipeline.once()
    wait_until(lambda: kafka.messages(pipeline.positions)[0].offset > 0, "compaction")
    pipeline.insert(5)
    pipeline.once()
    assert pipeline.ids() == [1, 2, 3, 4, 5]


def test_a_damaged_checkpoint_stops_the_run(pipeline, kafka, levada):
    pipeline.once()
    vandal = Producer(kafka.client_properties())
    vandal.produce(pipeline.positions, b"?", next(key for key in pipeline.saved() if "/blob/" in key))
    vandal.flush()
    outcome = levada.run(*pipeline.arguments("--once"))
    assert outcome.status == 1
    assert "does not match its hash" in outcome.stderr


def test_finds_its_checkpoint_behind_an_open_transaction_of_another(pipeline, kafka):
    pipeline.options["timeout"] = "3s"
    other = Producer(kafka.client_properties() | {"transactional.id": f"other-{pipeline.name}"})
    other.init_transactions(30)
    with pipeline.start() as live:
        pipeline.wait_for_ids(1)
        other.begin_transaction()
        other.produce(pipeline.positions, b"{}", b"other/checkpoint")
        other.flush()
        pipeline.insert(2)
        pipeline.wait_for_ids(1, 2)
        live.terminate().check()

    pipeline.insert(3)
    live = pipeline.start("--once", ready="waiting for another pipeline's transaction")
    other.abort_transaction(30)
    live.wait().check()
    assert pipeline.ids() == [1, 2, 3]


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_second_process_fences_the_first(pipeline, delivery):
    pipeline.options["delivery"] = delivery
    first = pipeline.start()
    pipeline.wait_for_ids(1)
    second = pipeline.start()
    pipeline.insert(2)
    outcome = first.wait()
    assert outcome.status == 1
    assert f"fenced: another levada (process {second.process.pid} on" in outcome.stderr

    pipeline.insert(3)
    wait_until(lambda: 3 in pipeline.ids(), "the last row")
    assert "retrying" not in second.terminate().check().stderr
    assert (pipeline.ids() if delivery == "exactly-once" else sorted(set(pipeline.ids()))) == [1, 2, 3]


def test_a_transaction_that_timed_out_is_retried(pipeline, kafka):
    pipeline.options["transaction.timeout.ms"] = 3000
    live = pipeline.start("--set", "commit_interval=2s")
    pipeline.wait_for_ids(1)

    def ends(committed):
        return kafka.end_offsets(pipeline.name, committed)

    rows = [1]
    while True:
        rows.append(len(rows) + 1)
        pipeline.insert(rows[-1])
        pipeline.wait_for_ids(*rows, committed=False)
        live.process.signal(signal.SIGSTOP)
        time.sleep(0.3)  # A commit that was on its way ends.
        if ends(committed=True) != ends(committed=False):
            break
        live.process.signal(signal.SIGCONT)
    wait_until(lambda: ends(committed=True) == ends(committed=False), "the broker to abort")
    live.process.signal(signal.SIGCONT)

    live.wait_for_log("retrying")
    pipeline.wait_for_ids(*rows)
    live.terminate().check()


def test_a_commit_interval_that_no_transaction_could_last_is_refused(pipeline, levada):
    """The broker's longest timeout is 15 minutes."""
    outcome = levada.run(*pipeline.arguments("--set", "commit_interval=15m"))
    assert outcome.status == 78
    assert "shorten commit_interval" in outcome.stderr

    pipeline.options["transaction.timeout.ms"] = 3000
    outcome = levada.run(*pipeline.arguments("--set", "commit_interval=3s"))
    assert outcome.status == 78
    assert "commit_interval must be shorter than transaction.timeout.ms" in outcome.stderr


def test_a_first_request_that_a_new_topic_turns_down_is_not_lost(levada, mysql, kafka, database):
    """A broker shows a topic a moment before it leads it, which may fall between two requests in flight."""
    tables = [f"t{number}" for number in range(10)]
    sink = kafka.url(**{"message.max.bytes": 3_000_000})
    for table in tables:
        mysql.execute(f"CREATE TABLE {table} (id INT PRIMARY KEY, body LONGBLOB)")
        mysql.query(f"INSERT INTO {table} VALUES (1, NULL), (2, %s)", (random.randbytes(1_500_000),))
        levada.once(
            mysql.url(database, tables=f"{database}.{table}"), "--to", sink, "--name", database + table
        )
        assert [record["after"]["id"] for record in kafka.records(f"{database}.{table}")] == [1, 2]


def test_an_idle_source_makes_no_transactions(pipeline, kafka):
    with pipeline.start():
        pipeline.wait_for_ids(1)
        time.sleep(1)
        before = kafka.end_offsets(pipeline.positions)
        time.sleep(2)
        assert kafka.end_offsets(pipeline.positions) == before


ROWS = 100_000


def random_write(chance):
    row = chance.randrange(ROWS) if chance.random() < 0.5 else chance.randrange(20)
    return chance.choice(
        [
            f"UPDATE t SET n = n + 1 WHERE id BETWEEN {row} AND {row + 3}",
            f"INSERT INTO t (id) VALUES ({row})",
            f"DELETE FROM t WHERE id = {row}",
            f"UPDATE t SET id = {chance.randrange(2 * ROWS)} WHERE id = {row}",
        ]
    )


def run_through_faults(pipeline, seed, kills, broker_restarts):
    """Each fault strikes at a random moment of a run, under writes. The first find it copying."""
    chance, kafka = random.Random(seed), pipeline.kafka
    pipeline.mysql.execute(f"INSERT INTO t SELECT n, 0, REPEAT(MD5(n), 6) FROM {NUMBERS} WHERE n > 1")
    kafka.create_topic(pipeline.name, partitions=3)
    pipeline.options["buffer"] = "100kB"  # Draws the copy out.
    arguments = ["--set", "commit_interval=20ms", "--set", "memory=2MB"]
    restarts = set(chance.sample(range(kills), broker_restarts))
    kills_while_copying, copied = 0, False

    def wait_for_records(live):
        before = kafka.end_offsets(pipeline.name)
        wait_until(lambda: kafka.end_offsets(pipeline.name) != before or not live.process.running, "records")

    with Churn(pipeline.mysql, pipeline.name, random_write, sessions=2, pause=0.01):
        for kill in range(kills):
            live = pipeline.start(*arguments, ready=None)
            if kill % 4 == 3:
                time.sleep(chance.uniform(0, 0.5))  # While it recovers.
            else:
                live.wait_for_log("reading the binlog")
                wait_for_records(live)
                time.sleep(chance.uniform(0, 0.05))
            if kill in restarts:
                live.wait_for_log("reading the binlog")
                chance.choice((kafka.kill, kafka.stop))()
                kafka.start()
                wait_for_records(live)
                time.sleep(chance.uniform(0, 1))
            outcome = live.kill()
            assert outcome.status == -signal.SIGKILL, outcome.stderr
            copied = copied or COPY_FINISHED in outcome.stderr
            kills_while_copying += not copied
            shutil.rmtree(pipeline.levada.state_home, ignore_errors=True)
    pipeline.once()
    assert kills_while_copying > 0
    pipeline.assert_each_change_came_once()


def test_kills_and_a_broker_restart_neither_lose_nor_repeat_a_change(pipeline):
    run_through_faults(pipeline, seed=0, kills=5, broker_restarts=1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_dozens_of_faults_neither_lose_nor_repeat_a_change(pipeline, seed):
    run_through_faults(pipeline, seed, kills=24, broker_restarts=3)


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_stop_is_clean_while_the_broker_is_dead(levada, tmp_path, delivery):
    logs = Logs(levada, tmp_path)
    with KafkaServer() as kafka:
        kafka.create_topic("lines")
        sink = f"--to={kafka.url('lines', delivery=delivery)}"
        append(logs.app, ["one"])
        logs.once(sink)
        live = logs.follow(sink)
        kafka.kill()
        append(logs.app, ["two"])
        time.sleep(1)  # It is now waiting for the broker.
        live.terminate().check()
        kafka.start()
        logs.once(sink)
        assert [message.value for message in kafka.messages("lines")] == [b"one", b"two"]


def test_a_stop_is_clean_while_the_broker_is_mute(levada, tmp_path):
    logs = Logs(levada, tmp_path)
    with socket.create_server((HOST, 0)) as broker:
        broker.settimeout(60)
        sink = f"--to=kafka://{HOST}:{broker.getsockname()[1]}/lines?timeout=10m"
        live = levada.start(*logs.arguments(sink), ready=None)
        with broker.accept()[0]:
            assert "no broker answers" in live.terminate().check().stderr


@pytest.mark.slow
def test_a_run_outlives_its_checkpoint_topic(pipeline, kafka):
    pipeline.options["transaction.timeout.ms"] = 4000
    live = pipeline.start()
    pipeline.wait_for_ids(1)
    kafka.delete_topic(pipeline.positions)
    pipeline.insert(2)
    live.wait_for_log("the position is gone", timeout=120)
    pipeline.wait_for_ids(1, 2)
    live.terminate().check()
    pipeline.insert(3)
    pipeline.once()
    pipeline.assert_each_change_came_once()
