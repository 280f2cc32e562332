"""A private Kafka broker or cluster on the loopback interface, and a consumer's view of it."""

# confluent_kafka.admin neither exports nor annotates most of its public names.
# mypy: disable-error-code="attr-defined, no-untyped-call"

import functools
import logging
import signal
import socket
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaException,
    Producer,
    TopicPartition,
    admin,
)

from harness import installs
from harness.levada import Record, parse_record
from harness.mysql_server import HOST, free_port
from harness.processes import Daemon, Server, check_output, wait_until

VERSION = "4.1.2"
LISTENERS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")

# ADMIN, anonymous clients and the holder of the certificate may do anything; GUEST only what allow() grants.
ADMIN, GUEST, PASSWORD = "admin", "guest", "correct-horse"

_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>levada.tests</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
  </dependency></dependencies>
</project>
"""


@functools.cache
def _class_path() -> str:
    def fetch(directory: Path) -> None:
        (directory / "pom.xml").write_text(_POM)
        maven = [*installs.jdk().command("mvn"), "--quiet", "--batch-mode", f"--file={directory}/pom.xml"]
        check_output([*maven, "dependency:build-classpath", f"-Dmdep.outputFile={directory}/jars"])

    return (installs.cached(f"kafka-{VERSION}", fetch) / "jars").read_text()


@dataclass(frozen=True)
class Message:
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    headers: dict[str, bytes]
    milliseconds: int

    @property
    def record(self) -> Record:
        assert self.value is not None, "a tombstone holds no record"
        return parse_record(self.value)


class KafkaServer(Server):
    """A broker with a port for each of LISTENERS, that creates no topic unasked. Use it in a `with` block.

    `certificate` and `private_key` serve as its own, as the authority's and as a client's. Unless
    `optimised`, Java compiles with little effort, which suits a broker that lives briefly and does little.
    """

    def __init__(self, optimised: bool = False) -> None:
        self.ports = {listener: free_port() for listener in (*LISTENERS, "CONTROLLER")}
        self.address = f"{HOST}:{self.ports['PLAINTEXT']}"
        self._scratch = tempfile.TemporaryDirectory(prefix="levada-kafka-")
        self.directory = Path(self._scratch.name)
        self.certificate = self.directory / "certificate.pem"
        self.private_key = self.directory / "key.pem"
        self.log = self.directory / "log"
        self._properties = self.directory / "server.properties"
        self._java = [*installs.jdk().command("java"), "-cp", _class_path()]
        self._java += ["-Xmx1g"] if optimised else ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        self._process: Daemon | None = None
        self.nodes = [self]  # Of its cluster. A node's id is its index here.

    # Life cycle

    def start(self) -> Self:
        """Returns once the broker serves clients. Every start uses the same ports and data."""
        self.launch()
        return self.await_start()

    def launch(self) -> None:
        if not self._properties.exists():
            self._format()
        self._process = Daemon("Kafka", [*self._java, "kafka.Kafka", str(self._properties)], self.log)

    def await_start(self) -> Self:
        assert self._process is not None
        self.admin = admin.AdminClient(self.client_properties())
        self._process.await_start(self._answers)
        return self

    def stop(self) -> None:
        """Shuts down cleanly."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """Crashes the broker."""
        self._end(signal.SIGKILL)

    def close(self) -> None:
        """Ends the broker and deletes its data."""
        self.kill()
        self._scratch.cleanup()

    # Clients

    def url(self, topic: str = "", listener: str = "PLAINTEXT", login: str = "", **options: object) -> str:
        """A levada endpoint. `login` is USER or USER:PASSWORD."""
        query = f"?{urlencode(options, quote_via=quote)}" if options else ""
        return f"kafka://{login}{'@' if login else ''}{HOST}:{self.ports[listener]}/{topic}{query}"

    def client_properties(self) -> dict[str, Any]:
        return {
            "bootstrap.servers": self.address,
            "enable.metrics.push": False,
            "reconnect.backoff.max.ms": 200,
            "logger": logging.getLogger("kafka"),
        }

    def topics(self) -> dict[str, int]:
        """Each topic's number of partitions."""
        return {name: len(t.partitions) for name, t in self.admin.list_topics(timeout=30).topics.items()}

    def create_topic(self, name: str, partitions: int = 1, config: Mapping[str, str] | None = None) -> None:
        wanted = admin.NewTopic(name, partitions, config=dict(config or {}))
        self.admin.create_topics([wanted])[name].result()
        wait_until(lambda: name in self.topics(), f"the topic {name}")

    def delete_topic(self, name: str) -> None:
        self.admin.delete_topics([name])[name].result()
        wait_until(lambda: name not in self.topics(), f"the end of the topic {name}")

    def expire(self, topic: str, before: int) -> None:
        """Deletes the first messages of partition 0, as retention would."""
        for answer in self.admin.delete_records([TopicPartition(topic, 0, before)]).values():
            answer.result()

    def produce(self, topic: str, values: Iterable[bytes | None], **fields: Any) -> None:
        """Appends messages, which share such `fields` as `key` and `partition`."""
        self.end_offsets(topic)  # Waits for the leaders.
        producer = Producer(
            self.client_properties() | {"max.in.flight": 1, "queue.buffering.max.messages": 0}
        )
        producer.list_topics(topic, 30)
        failures: list[Any] = []
        for value in values:
            producer.produce(
                topic, value, on_delivery=lambda error, _: failures.extend([error] if error else []), **fields
            )
        assert producer.flush(60) == 0
        assert not failures, failures[0]

    def topic_config(self, name: str) -> dict[str, str]:
        resource = admin.ConfigResource(admin.ResourceType.TOPIC, name)
        entries = self.admin.describe_configs([resource])[resource].result()
        return {key: entry.value for key, entry in entries.items()}

    def allow(self, resource_type: str, prefix: str, *operations: str) -> None:
        """Lets GUEST do such `operations` as "WRITE" on each "TOPIC" or "TRANSACTIONAL_ID" with `prefix`."""
        prefixed, allow = admin.ResourcePatternType.PREFIXED, admin.AclPermissionType.ALLOW
        rules = [
            admin.AclBinding(resource_type, prefix, prefixed, f"User:{GUEST}", "*", operation, allow)
            for operation in operations
        ]
        for created in self.admin.create_acls(rules).values():
            created.result()

    def end_offsets(self, topic: str, committed: bool = False) -> list[int]:
        """Where each partition ends; if `committed`, where its first open transaction starts."""
        isolation = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        partitions = [TopicPartition(topic, number) for number in range(self.topics()[topic])]
        latest: dict[TopicPartition, Any] = dict.fromkeys(partitions, admin.OffsetSpec.latest())
        answers: dict[TopicPartition, Any] = {}

        def all_answer() -> bool:
            answers.update(self.admin.list_offsets(latest, isolation_level=isolation, request_timeout=3))
            return not any(answer.exception() for answer in answers.values())

        wait_until(all_answer, f"the leaders of {topic}")  # A new topic or broker has none at first.
        return [answers[partition].result().offset for partition in partitions]

    def group_offsets(self, group: str, topic: str) -> dict[int, int]:
        """By partition, those that the group has committed. Waits for its coordinator, as `admin` cannot."""
        partitions = [TopicPartition(topic, number) for number in range(self.topics()[topic])]
        properties = {"group.id": group, "enable.auto.commit": False, "isolation.level": "read_uncommitted"}
        with closing(Consumer(self.client_properties() | properties)) as consumer:
            answers = consumer.committed(partitions, 60)
        return {answer.partition: answer.offset for answer in answers if answer.offset >= 0}

    def scan(self, topic: str, committed: bool = True, timeout: float = 60) -> Iterator[Message]:
        """All that the topic holds now, each partition in order. Waits for open transactions to end."""
        unread = {partition: end for partition, end in enumerate(self.end_offsets(topic)) if end > 0}
        properties = {
            "group.id": "unused",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "isolation.level": "read_committed" if committed else "read_uncommitted",
            "fetch.wait.max.ms": 10,
            "fetch.queue.backoff.ms": 10,
        }
        consumer = Consumer(self.client_properties() | properties)
        try:
            consumer.list_topics(topic, timeout)  # Spares the assignment a wait for the next refresh.
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unread])
            deadline = time.monotonic() + timeout
            while unread:
                found: Any = consumer.poll(max(0, deadline - time.monotonic()))
                assert found is not None, f"{topic} was not read to its end in {timeout} s"
                partition, offset, error = found.partition(), found.offset(), found.error()
                if error is None:
                    yield Message(
                        partition,
                        offset,
                        found.key(),
                        found.value(),
                        dict(found.headers() or []),
                        found.timestamp()[1],
                    )
                elif error.name() != "_PARTITION_EOF":
                    raise KafkaException(error)
                if offset >= unread.get(partition, 0):
                    unread.pop(partition, None)
        finally:
            consumer.close()

    def messages(self, topic: str, committed: bool = True) -> list[Message]:
        """What scan() finds, one partition after another."""
        return sorted(self.scan(topic, committed), key=lambda message: message.partition)

    def records(self, topic: str) -> list[Record]:
        """The committed JSON records, one partition after another."""
        return [message.record for message in self.messages(topic) if message.value is not None]

    def _end(self, how: signal.Signals) -> None:
        if self._process is not None:
            self._process.signal(how)
            self._process.wait(timeout=120)

    def _answers(self) -> bool:
        try:
            socket.create_connection((HOST, self.ports["PLAINTEXT"])).close()
            return bool(self.admin.list_topics(timeout=1).brokers)
        except (OSError, KafkaException):
            return False

    def _format(self) -> None:
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", f"/CN={ADMIN}"]
        request += ["-addext", f"subjectAltName=IP:{HOST}"]
        check_output([*request, "-keyout", self.private_key, "-out", self.certificate])
        (self.directory / "keystore.pem").write_text(
            self.private_key.read_text() + self.certificate.read_text()
        )
        self._properties.write_text("".join(f"{name}={value}\n" for name, value in self._settings().items()))
        command = [*self._java, "kafka.tools.StorageTool", "format", "--config", str(self._properties)]
        for mechanism in ("SCRAM-SHA-256", "SCRAM-SHA-512"):
            command += ["--add-scram", f"{mechanism}=[name={ADMIN},password={PASSWORD}]"]
        check_output([*command, "--cluster-id", "levada-test-cluster-0A"])

    def _settings(self) -> dict[str, object]:
        majority = len(self.nodes) // 2 + 1
        modules = "org.apache.kafka.common.security"
        logins = {
            "plain": f'{modules}.plain.PlainLoginModule required user_{ADMIN}="{PASSWORD}" '
            f'user_{GUEST}="{PASSWORD}";',
            "scram-sha-256": f"{modules}.scram.ScramLoginModule required;",
            "scram-sha-512": f"{modules}.scram.ScramLoginModule required;",
        }
        return {
            "process.roles": "broker,controller",
            "node.id": self.nodes.index(self),
            "controller.quorum.voters": ",".join(
                f"{i}@{HOST}:{node.ports['CONTROLLER']}" for i, node in enumerate(self.nodes)
            ),
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(f"{name}://{HOST}:{port}" for name, port in self.ports.items()),
            "listener.security.protocol.map": ",".join(f"{name}:{name}" for name in LISTENERS)
            + ",CONTROLLER:PLAINTEXT",
            "log.dirs": self.directory / "data",
            "auto.create.topics.enable": "false",
            "default.replication.factor": len(self.nodes),
            "min.insync.replicas": majority,
            "offsets.topic.replication.factor": len(self.nodes),
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": len(self.nodes),
            "transaction.state.log.min.isr": majority,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            # These have the broker notice soon what a test would otherwise wait for.
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 3000,
            "log.cleaner.backoff.ms": 500,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{ADMIN};User:CN={ADMIN}",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.directory / "keystore.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
            "ssl.client.auth": "required",  # Of the SSL listener alone.
            "sasl.enabled.mechanisms": ",".join(logins).upper(),
        } | {
            f"listener.name.{listener}.{mechanism}.sasl.jaas.config": login
            for listener in ("sasl_plaintext", "sasl_ssl")
            for mechanism, login in logins.items()
        }


class KafkaCluster(Server):
    """Three `nodes` that each hold every partition, and go on while two are up."""

    def __init__(self) -> None:
        self.nodes = [KafkaServer() for _ in range(3)]
        for node in self.nodes:
            node.nodes = self.nodes
        self.addresses = ",".join(node.address for node in self.nodes)

    def start(self) -> Self:
        for node in self.nodes:
            node.launch()
        for node in self.nodes:
            node.await_start()
        wait_until(lambda: len(self.nodes[0].admin.list_topics(timeout=30).brokers) == 3, "all brokers")
        return self

    def close(self) -> None:
        for node in self.nodes:
            node.close()
