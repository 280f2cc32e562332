"""Sources and sinks across a network with a long round trip, beside plain clients across the same."""

import shlex
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bench import peers, scaling
from bench.kafka import consumer, kcat
from bench.measure import Launcher, launcher, measure
from bench.orders import FIRST_BINLOG
from bench.report import Report
from bench.scaled_shapes import loaded, new_server
from bench.scaling import Limit, Trial, after, run
from bench.session import Session
from bench.shapes import DATABASE
from bench.throughput import limit_program
from harness.kafka_server import KafkaServer
from harness.mysql_server import HOST, MySqlServer, free_port
from harness.postgres_server import SUPERUSER, PostgresServer
from harness.processes import Child, check_output
from harness.proxy import SlowProxy

ROUND_TRIP = 0.02
PARTITIONS = 48

# The tables of each shape that are copied, or go to a database. Each takes round trips of its own.
SYNCED = {"many-tables": [f"t{number}" for number in range(30)], "scattered": ["t"]}


class _FarKafka(KafkaServer):
    """Has one more listener, which sends its clients through `proxy`."""

    def __init__(self) -> None:
        super().__init__(optimised=True)
        self.ports["FAR"] = free_port()
        self.proxy = SlowProxy(self.ports["FAR"], ROUND_TRIP)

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
    """MySQL, Kafka and PostgreSQL at the far end of a 20 ms round trip, beside their own clients."""
    scratch = Path(session.enter_context(tempfile.TemporaryDirectory()))

    def trials(size: float) -> Iterator[Trial]:
        for shape, synced in SYNCED.items():
            data = loaded(shape, size)
            with data.server() as server:
                rows = sum(server.scalar(f"SELECT COUNT(*) FROM {DATABASE}.{table}") for table in synced)
                yield from _capture(session, shape, server, data.changes, rows)
                yield from _databases(session, shape, server, rows, mysql, postgres, scratch / "dump.sql")
            yield from _kafka(session, shape, data.binlog, data.changes, broker, scratch / "records")

    with new_server() as mysql, PostgresServer() as postgres, _FarKafka() as broker:
        title = f"Across a round trip of {ROUND_TRIP * 1000:.0f} ms"
        return scaling.compare(session, title, lambda size: (replace(t, most_rounds=1) for t in trials(size)))


def _capture(session: Session, shape: str, server: MySqlServer, changes: int, rows: int) -> Iterator[Trial]:
    tables = [f"{DATABASE}.{table}" for table in SYNCED[shape]]
    with SlowProxy(server.port, ROUND_TRIP) as proxy:

        def limit(name: str, *arguments: str) -> Limit:
            return Limit(name, launcher([str(limit_program()), str(proxy.port), *arguments]))

        def debezium(mode: peers.Mode, count: int, settings: dict[str, str]) -> Limit:
            far = settings | {"database.port": str(proxy.port)}
            return scaling.peer("Debezium", partial(peers.debezium, server, mode, DATABASE, count, far))

        launch = run(session, proxy.url(DATABASE, start="earliest"))
        peer = debezium("stream", changes, {})
        yield Trial(f"{shape}: binlog", launch, limit("raw dump", "dump", FIRST_BINLOG), changes, peer=peer)
        launch = run(session, proxy.url(DATABASE, tables=",".join(tables)))
        peer = debezium("snapshot", rows, {"table.include.list": ",".join(tables)})
        yield Trial(f"{shape}: copy", launch, limit("bare SELECT", "scan", *tables), rows, peer=peer)


def _databases(
    session: Session,
    shape: str,
    server: MySqlServer,
    rows: int,
    mysql: MySqlServer,
    postgres: PostgresServer,
    dump: Path,
) -> Iterator[Trial]:
    """A dump has no updates, so it is the limit only where round trips count for more than rows."""
    tables = SYNCED[shape]
    source = server.url(DATABASE, start="earliest", tables=",".join(tables))

    def counting(schema: str) -> str:
        return "SELECT " + " + ".join(f"(SELECT COUNT(*) FROM {schema}.{table})" for table in tables)

    def in_postgres() -> int:
        with postgres.connect() as connection:
            return int(connection.run(counting("public"))[0][0])

    def postgres_at(port: int) -> str:
        return f"postgres://{SUPERUSER}@{HOST}:{port}/postgres"

    def trial(
        engine: str, sink: str, empty: Callable[[], object], load: list[str], count: Callable[[], int]
    ) -> Trial:
        def across(round_trip: float, launch: Launcher) -> Launcher:
            return after(empty, after(partial(setattr, proxy, "round_trip", round_trip), launch))

        launch = run(session, source, sink)
        restoring = launcher(["sh", "-c", f"{shlex.join(load)} < {dump}"])
        if len(tables) > 1:
            limit = Limit("a dump", across(ROUND_TRIP, restoring))
        else:
            limit = Limit("no delay", across(0, launch))
        return Trial(f"{shape}: to {engine}", across(ROUND_TRIP, launch), limit, rows, count)

    with SlowProxy(mysql.port, ROUND_TRIP) as proxy:
        dump.write_text(check_output([*server.client_command("mysqldump"), "--compact", DATABASE, *tables]))
        afresh = [f"DROP DATABASE IF EXISTS {DATABASE}", f"CREATE DATABASE {DATABASE}", "RESET MASTER"]
        load = [*mysql.client_command(), f"-P{proxy.port}", "--ssl-mode=DISABLED", DATABASE]
        count = partial(mysql.scalar, counting(DATABASE))
        yield trial("MySQL", proxy.url(DATABASE), partial(mysql.execute, *afresh), load, count)
    with SlowProxy(postgres.port, ROUND_TRIP) as proxy:
        empty = partial(postgres.execute, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
        measure("the tables to dump", after(empty, run(session, source, postgres_at(postgres.port))))
        dumping = [
            *postgres.install.command("pg_dump"),
            "--no-owner",
            "--table=t*",
            postgres_at(postgres.port),
        ]
        dump.write_text(check_output(dumping))
        load = [*postgres.install.command("psql"), "-Xq", "-vON_ERROR_STOP=1", postgres_at(proxy.port)]
        yield trial("PostgreSQL", postgres_at(proxy.port), empty, load, in_postgres)


def _kafka(
    session: Session, shape: str, source: str, changes: int, broker: _FarKafka, records: Path
) -> Iterator[Trial]:
    far = f"{HOST}:{broker.proxy.port}"
    topics: list[str] = []

    def new_topic() -> str:
        topics.append(f"{shape}-{changes}-{len(topics)}")
        broker.create_topic(topics[-1], PARTITIONS)
        broker.end_offsets(topics[-1])  # Waits for the leaders.
        return topics[-1]

    def write(**streams: Any) -> Child:
        return run(session, source, f"kafka://{far}/{new_topic()}")(**streams)

    def write_by_kcat(**streams: Any) -> Child:
        options = ["-K", "\t", "-z", "lz4", "-X", "enable.idempotence=true", "-l", str(records)]
        return launcher([*kcat(broker), "-b", far, "-P", "-t", new_topic(), *options])(**streams)

    def stored() -> int:
        return len(check_output([*consumer(broker, topics[-1]), "-f", "."]))

    filled = new_topic()
    measure("filling the topic", run(session, source, broker.url(filled)))
    records.write_text(check_output([*consumer(broker, filled), "-K", "\t"]))
    yield Trial(f"{shape}: to Kafka", write, Limit("kcat", write_by_kcat), changes, stored)
    limit = Limit("kcat", launcher([*consumer(broker, filled), "-b", far]))
    yield Trial(f"{shape}: from Kafka", run(session, f"kafka://{far}/{filled}"), limit, changes)
