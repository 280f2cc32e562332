"""The orders workload to a Kafka broker and back, side by side with a client that has nothing to decode."""

import itertools
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench import orders
from bench.measure import best_of, launcher
from bench.report import Report, Target, cost_table
from bench.session import Session
from harness import installs
from harness.kafka_server import KafkaServer
from harness.processes import Child, Exit

LIMIT = "limit: kcat"
MOST_TIMES_LIMIT = 1.3
MOST_MEMORY_MB = 250
MANY_PARTITIONS = 48


def to_kafka(session: Session) -> Report:
    """The 2,000,000 changes of the orders workload, from the binlog to Kafka exactly once."""
    source = session.orders_server.url(orders.DATABASE, start="earliest")
    changes = sum(orders.CHANGES.values())
    with KafkaServer(optimised=True) as broker, tempfile.TemporaryDirectory() as scratch:
        keyed = [*kcat(broker), "-K", "\t"]
        records = Path(scratch, "records")
        topics = _new_topics(broker, "orders")
        wide_topics = _new_topics(broker, "wide", MANY_PARTITIONS)

        def run_levada(topic: str = "", **streams: Any) -> Child:
            sink = broker.url(topic or next(topics))
            return session.levada.spawn("run", "--from", source, "--to", sink, "--once", **streams)

        def run_kcat(**streams: Any) -> Child:
            produce = ["-P", "-t", next(topics), "-z", "lz4", "-X", "acks=all", "-l", str(records)]
            return Child([*keyed, *produce], stdin=subprocess.DEVNULL, **streams)

        # This run warms the broker, is checked, and gives kcat its input.
        first = next(topics)
        assert run_levada(first, stderr=subprocess.DEVNULL).wait().status == 0, "levada failed"
        with records.open("wb") as file:
            consume = ["-C", "-e", "-t", first, "-X", "fetch.queue.backoff.ms=10"]
            subprocess.run([*keyed, *consume], stdout=file, check=True)
        costs = best_of(
            session.rounds,
            {
                LIMIT: run_kcat,
                "levada": run_levada,
                f"levada, {MANY_PARTITIONS} partitions": lambda **streams: run_levada(
                    next(wide_topics), **streams
                ),
            },
        )
        _check(session, source, records, changes)

    return _report(
        f"Binlog to Kafka: {changes:,} changes",
        costs,
        "a read_committed consumer gets, in order, the very lines that levada writes to standard output",
    )


def from_kafka(session: Session) -> Report:
    """Those changes as messages in four partitions, from Kafka to standard output."""
    changes = sum(orders.CHANGES.values())
    with KafkaServer(optimised=True) as broker:
        binlog = session.orders_server.url(orders.DATABASE, start="earliest")
        session.levada.once(binlog, "--to", broker.url("orders", partitions=4), timeout=600)

        def run_levada(**streams: Any) -> Child:
            return session.levada.spawn("run", "--from", broker.url("orders"), "--once", **streams)

        consume = consumer(broker, "orders")
        found = _tally(run_levada(stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        assert found == _tally(launcher(consume)(stdout=subprocess.PIPE)), "kcat read other messages"
        assert found[0] == changes, f"expected {changes} messages, found {found[0]}"
        costs = best_of(session.rounds, {LIMIT: launcher(consume), "levada": run_levada})

    return _report(
        f"Kafka to standard output: {changes:,} messages", costs, "levada and kcat print the same lines"
    )


def _report(title: str, costs: dict[str, Exit], checked: str) -> Report:
    limit, levada = costs[LIMIT], costs["levada"]
    targets = [
        Target("time", levada.seconds / limit.seconds, MOST_TIMES_LIMIT, "× the limit"),
        Target("peak memory", levada.peak_rss_mb, MOST_MEMORY_MB, " MB"),
    ]
    return Report(title, cost_table(costs, limit, levada), checked, targets)


def kcat(broker: KafkaServer) -> list[str]:
    command = installs.conda("kcat", "kafkacat=1.7.1").command("kcat")
    return [*command, "-q", "-b", broker.address, "-X", "enable.metrics.push=false"]


def consumer(broker: KafkaServer, topic: str) -> list[str]:
    """kcat printing all that a topic holds."""
    waits = ["-X", "fetch.queue.backoff.ms=5", "-X", "fetch.wait.max.ms=20"]
    return [*kcat(broker), "-C", "-e", "-t", topic, *waits]


def _tally(printer: Child) -> tuple[int, int]:
    """The number of its lines, and a checksum that does not depend on their order."""
    assert printer.stdout is not None
    checksums = [zlib.crc32(line) for line in printer.stdout]
    assert printer.wait().status == 0, "a reader failed"
    return len(checksums), sum(checksums)


def _new_topics(broker: KafkaServer, prefix: str, partitions: int = 1) -> Iterator[str]:
    """Each is deleted when the next is made, which keeps the disk from filling."""
    for number in itertools.count():
        name = f"{prefix}-{number}"
        broker.create_topic(name, partitions, config={"file.delete.delay.ms": "0"})
        yield name
        broker.delete_topic(name)


def _check(session: Session, source: str, records: Path, changes: int) -> None:
    printer = session.levada.spawn("run", "--quiet", "--from", source, "--once", stdout=subprocess.PIPE)
    assert printer.stdout is not None
    count = 0
    with records.open("rb") as consumed:
        for count, (record, line) in enumerate(zip(consumed, printer.stdout, strict=True), start=1):
            assert record.partition(b"\t")[2] == line, f"record {count} differs: {record!r}"
    assert count == changes, f"expected {changes} records, found {count}"
