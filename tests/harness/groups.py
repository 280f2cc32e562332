"""Processes that share a topic as a group, and the sinks that they write."""

import json
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from confluent_kafka import ConsumerGroupState, KafkaException, Producer

from harness.kafka_server import KafkaServer
from harness.levada import Levada, LiveLevada, Outcome
from harness.processes import wait_until

SESSION_SECONDS = 2


@dataclass(frozen=True)
class Destination:
    """`numbers` reads the field `n` of all that has been committed to `url`."""

    url: str
    numbers: Callable[[], list[int]]


@dataclass
class Group:
    """A topic of JSON records, numbered from 0 in `n`, and a pipeline that reads it as a group."""

    levada: Levada
    kafka: KafkaServer
    destination: Destination
    partitions: int = 6
    name: str = field(default_factory=lambda: f"g{uuid.uuid4().hex[:8]}")
    """Of the topic, the group and the pipeline."""
    options: dict[str, object] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    produced: int = 0
    started: list[LiveLevada] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.kafka.create_topic(self.name, self.partitions)
        self.options = {
            "group": self.name,
            "format": "json",
            "session.timeout.ms": SESSION_SECONDS * 1000,
            "heartbeat.interval.ms": 200,
        } | self.options
        self.kafka.end_offsets(self.name)
        self._producer = Producer(self.kafka.client_properties() | {"enable.idempotence": True})

    def arguments(self, **options: object) -> list[str]:
        """Those of any command. An option that is None is left out."""
        chosen = {name: value for name, value in (self.options | options).items() if value is not None}
        source = self.kafka.url(self.name, "PLAINTEXT", "", **chosen)
        pace = ["--set", "commit_interval=50ms"]
        return ["--name", self.name, "--from", source, "--to", self.destination.url, *pace, *self.flags]

    def start(self, **options: object) -> LiveLevada:
        self.started.append(self.levada.start("run", *self.arguments(**options), ready=None))
        return self.started[-1]

    def once(self, **options: object) -> Outcome:
        return self.levada.run("run", "--once", *self.arguments(**options))

    def produce(self, count: int, **fields: object) -> None:
        """Record `n` goes to the partition `n % partitions`."""
        for number in range(self.produced, self.produced + count):
            self.send(json.dumps({"n": number} | fields), number % self.partitions)
        self.produced += count
        assert self._producer.flush(60) == 0

    def send(self, value: str, partition: int) -> None:
        self._producer.produce(self.name, value.encode(), key=str(partition).encode(), partition=partition)

    @contextmanager
    def fed(self, feed: Callable[[], None]) -> Iterator[None]:
        """Calls `feed` again and again, on another thread."""
        done = threading.Event()

        def repeat() -> None:
            while not done.wait(0.01):
                feed()

        thread = threading.Thread(target=repeat)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def shown_offsets(self) -> list[int]:
        """What a lag monitor sees, by partition."""
        shown = self.kafka.group_offsets(self.name, self.name)
        return [shown.get(partition, 0) for partition in range(self.partitions)]

    def shares(self) -> list[int]:
        """How many partitions each member has, fewest first. Empty during a rebalance."""
        try:
            group = self.kafka.admin.describe_consumer_groups([self.name])[self.name].result()
        except KafkaException:
            return []
        stable = group.state == ConsumerGroupState.STABLE
        return sorted(len(member.assignment.topic_partitions) for member in group.members if stable)

    def await_shares(self, *sizes: int) -> None:
        self._await(lambda: self.shares() == sorted(sizes), f"shares of {sizes}")

    def await_delivery(self) -> None:
        """Until the group shows all that the topic holds now as committed."""
        ends = self.kafka.end_offsets(self.name)
        self._await(lambda: all(map(int.__ge__, self.shown_offsets(), ends)), f"the offsets {ends}")

    def assert_delivered_once(self, wanted: Iterable[int] | None = None) -> None:
        """By default, all that was produced."""
        found = Counter(self.destination.numbers())
        expected = Counter(range(self.produced) if wanted is None else wanted)
        lost, doubled = sorted(expected - found), sorted(found - expected)
        assert (lost[:10], doubled[:10]) == ([], []), f"{len(lost)} lost, {len(doubled)} doubled{self.logs()}"

    def logs(self) -> str:
        return "".join(f"\n--- process {live.process.pid}\n{live.stderr}" for live in self.started)

    def _await(self, condition: Callable[[], bool], what: str) -> None:
        def holds() -> bool:
            time.sleep(0.05)
            return condition()

        try:
            wait_until(holds, what, timeout=90)
        except TimeoutError as error:
            raise TimeoutError(f"{error}{self.logs()}") from None


def numbers_in(files: Iterable[Path]) -> list[int]:
    return [json.loads(line)["n"] for file in files for line in file.read_text().splitlines()]
