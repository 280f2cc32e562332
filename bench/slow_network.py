"""Sources and sinks across a network with a long round trip, beside the same run with none."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from bench import scaling
from bench.kafka import consumer
from bench.measure import Launcher, measure
from bench.report import Report
from bench.scaled_shapes import loaded, new_server
from bench.scaling import LINES, Limit, Trial, after, run
from bench.session import Session
from bench.shapes import DATABASE
from harness.kafka_server import KafkaServer
from harness.mysql_server import HOST, MySqlServer, free_port
from harness.postgres_server import SUPERUSER, PostgresServer
from harness.processes import Child, check_output
from harness.proxy import Proxy, _Link

ROUND_TRIP = 0.02
PARTITIONS = 48

# The tables of each shape that are copied, or go to a database. Each takes round trips of its own.
SYNCED = {"many-tables": [f"t{number}" for number in range(30)], "scattered": ["t"]}


class _SlowProxy(Proxy):
    """Holds each piece for half of `round_trip`, and meanwhile takes in more."""

    round_trip = 0.0

    def _pump(self, link: _Link, from_server: bool) -> None:
        source, target = reversed(link.sockets) if from_server else link.sockets
        on_the_way: queue.Queue[tuple[float, bytes] | None] = queue.Queue(256)

        def deliver() -> None:
            for due, data in iter(on_the_way.get, None):
                if (early := due - time.monotonic()) > 0:
                    time.sleep(early)
                with suppress(OSError):
                    target.sendall(data)

        courier = threading.Thread(target=deliver, daemon=True)
        courier.start()
        with suppress(OSError):
            while data := source.recv(1 << 16):
                on_the_way.put((time.monotonic() + self.round_trip / 2, data))
        on_the_way.put(None)
        courier.join()
        link.cut()

    def trial(self, name: str, launch: Launcher, rows: int, count: str | Callable[[], int] = LINES) -> Trial:
        near, far = (after(partial(setattr, self, "round_trip", delay), launch) for delay in (0, ROUND_TRIP))
        return Trial(name, far, Limit("no delay", near), rows, count, most_rounds=1)


class _FarKafka(KafkaServer):
    """Has one more listener, which sends its clients through `proxy`."""

    def __init__(self) -> None:
        super().__init__(optimised=True)
        self.ports["FAR"] = free_port()
        self.proxy = _SlowProxy(self.ports["FAR"])

    def close(self) -> None:
        self.proxy.close()
        super().close()

    def _settings(self) -> dict[str, object]:
        settings, ports = super()._settings(), self.ports | {"FAR": self.proxy.port}
        return settings | {
            "advertised.listeners": ",".join(f"{name}://{HOST}:{port}" for name, port in ports.items()),
            "listener.security.protocol.map": f"{settings['listener.security.protocol.map']},FAR:PLAINTEXT",
        }


def delayed(session: Session) -> Report:
    """MySQL, Kafka and PostgreSQL at the far end of a 20 ms round trip, beside the same run with none."""

    def trials(size: float) -> Iterator[Trial]:
        for shape, synced in SYNCED.items():
            data = loaded(shape, size)
            with data.server() as server, _SlowProxy(server.port) as proxy:
                binlog = run(session, proxy.url(DATABASE, start="earliest"))
                yield proxy.trial(f"{shape}: binlog", binlog, data.changes)
                rows = sum(server.scalar(f"SELECT COUNT(*) FROM {DATABASE}.{table}") for table in synced)
                tables = ",".join(synced)
                yield proxy.trial(f"{shape}: copy", run(session, proxy.url(DATABASE, tables=tables)), rows)
                source = server.url(DATABASE, start="earliest", tables=tables)
                yield from _databases(session, shape, source, rows, mysql, postgres)
            yield from _kafka(session, shape, data.binlog, data.changes, broker)

    with new_server() as mysql, PostgresServer() as postgres, _FarKafka() as broker:
        return scaling.compare(session, f"Across a round trip of {ROUND_TRIP * 1000:.0f} ms", trials)


def _databases(
    session: Session, shape: str, source: str, rows: int, mysql: MySqlServer, postgres: PostgresServer
) -> Iterator[Trial]:
    def counting(schema: str) -> str:
        return "SELECT " + " + ".join(f"(SELECT COUNT(*) FROM {schema}.{table})" for table in SYNCED[shape])

    def in_postgres() -> int:
        with postgres.connect() as connection:
            return int(connection.run(counting("public"))[0][0])

    with _SlowProxy(mysql.port) as proxy:
        empty = partial(mysql.execute, f"DROP DATABASE IF EXISTS {DATABASE}", "RESET MASTER")
        launch = after(empty, run(session, source, proxy.url(DATABASE)))
        yield proxy.trial(f"{shape}: to MySQL", launch, rows, partial(mysql.scalar, counting(DATABASE)))
    with _SlowProxy(postgres.port) as proxy:
        empty = partial(postgres.execute, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
        launch = after(empty, run(session, source, f"postgres://{SUPERUSER}@{HOST}:{proxy.port}/postgres"))
        yield proxy.trial(f"{shape}: to PostgreSQL", launch, rows, in_postgres)


def _kafka(session: Session, shape: str, source: str, changes: int, broker: _FarKafka) -> Iterator[Trial]:
    far = f"kafka://{HOST}:{broker.proxy.port}"
    topics: list[str] = []

    def write(**streams: Any) -> Child:
        topics.append(f"{shape}-{changes}-{len(topics)}")
        broker.create_topic(topics[-1], PARTITIONS)
        broker.end_offsets(topics[-1])  # Waits for the leaders.
        return run(session, source, f"{far}/{topics[-1]}")(**streams)

    def read(**streams: Any) -> Child:
        if not topics:
            measure("filling the topic", write)
        return run(session, f"{far}/{topics[-1]}")(**streams)

    def stored() -> int:
        return len(check_output([*consumer(broker, topics[-1]), "-f", "."]))

    yield broker.proxy.trial(f"{shape}: to Kafka", write, changes, stored)
    yield broker.proxy.trial(f"{shape}: from Kafka", read, changes)
