"""Workloads that nothing was tuned for, through each kind of sink, at two sizes."""

import hashlib
import itertools
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import orders, peers, sync
from bench.measure import Launcher, best_of, launcher
from bench.report import Report, Target
from bench.scaling import LEAST_TIMES_PEER, MOST_GROWTH, MOST_TIMES_LIMIT
from bench.session import Session
from bench.throughput import limit_program
from bench.workloads import shapes
from harness import lake
from harness.installs import cached
from harness.kafka_server import KafkaServer
from harness.mysql_server import HOST, MySqlServer
from harness.postgres_server import SUPERUSER, PostgresServer
from harness.processes import Child, Exit

DATABASE = "shape"
SMALL, USUAL = 0.1, 1.0
DIGEST = hashlib.sha256(Path(shapes.__file__).read_bytes()).hexdigest()[:8]


def load(server: MySqlServer, name: str, size: float) -> None:
    statements = [f"CREATE DATABASE {DATABASE}", f"USE {DATABASE}", *shapes.SHAPES[name](size)]
    server.run_script(";\n".join(statements))


@contextmanager
def _loaded(name: str, size: float) -> Iterator[MySqlServer]:
    def load_and_save(template: Path) -> None:
        with orders.new_server() as server:
            load(server, name, size)
            server.save_data(template)

    print(f"  {name} at size {size}", file=sys.stderr)
    with orders.new_server(cached(f"data/shape-{name}-{size}-{DIGEST}", load_and_save)) as server:
        yield server


def _tables(server: MySqlServer) -> list[str]:
    return [f"{DATABASE}.{row[0]}" for row in server.query(f"SHOW TABLES FROM {DATABASE}")]


def _run(session: Session, source: str, sink: Callable[[], str] = lambda: "-") -> Launcher:
    return lambda **streams: session.levada.spawn(
        "run", "--once", "--from", source, "--to", sink(), **streams
    )


def capture(session: Session) -> Report:
    """Each untuned shape to JSON, from the binlog and by a copy, beside the limit and Debezium."""
    table = [["Shape", "Seconds", "CPU s", "Peak MB", "Limit", "× limit", "Debezium", "× levada"]]
    targets = []
    for name in shapes.SHAPES:
        with _loaded(name, USUAL) as server:
            for way in ("binlog", "copy"):
                levada, limit, peer = _race(session, server, way)
                path, ratio = f"{name}, {way}", levada.seconds / limit.seconds
                beside_peer = (
                    [f"{peer.seconds:.2f}", f"{peer.seconds / levada.seconds:.0f}"] if peer else ["", ""]
                )
                table.append([path, *_figures(levada), f"{limit.seconds:.2f}", f"{ratio:.1f}", *beside_peer])
                if peer and ratio > MOST_TIMES_LIMIT:
                    targets.append(
                        Target(path, levada.seconds / peer.seconds, 1 / LEAST_TIMES_PEER, "× Debezium")
                    )
                else:
                    targets.append(Target(path, ratio, MOST_TIMES_LIMIT, "× the limit"))
    table[1:] = sorted(table[1:], key=lambda row: -float(row[5]))
    checked = "each copy has a line for each row, and Debezium finds as many changes"
    return Report("Untuned shapes to JSON", table, checked, targets)


def _race(session: Session, server: MySqlServer, way: str) -> tuple[Exit, Exit, Exit | None]:
    """The costs of levada, of the limit and of the peer."""
    copies = way == "copy"
    run = _run(session, server.url(DATABASE) if copies else server.url(DATABASE, start="earliest"))
    arguments = ["scan", *_tables(server)] if copies else ["dump", orders.FIRST_BINLOG]
    bound = launcher([str(limit_program()), str(server.port), *arguments])
    levada, limit = best_of(session.rounds, {"levada": run, "limit": bound}).values()
    lines = _lines(run(stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
    if copies:
        rows = sum(server.scalar(f"SELECT COUNT(*) FROM {each}") for each in _tables(server))
        assert lines == rows, "the copy lacks rows"
    if not session.peer_rounds:
        return levada, limit, None
    debezium = launcher(peers.debezium(server, "snapshot" if copies else "stream", DATABASE, lines))
    return levada, limit, best_of(session.peer_rounds, {"Debezium": debezium})["Debezium"]


def delivery(session: Session) -> Report:
    """The binlog of each untuned shape to each kind of sink, and a tenth of it, beside a MySQL replica."""
    runs: dict[tuple[str, str, float], Exit] = {}
    replicas: dict[str, float] = {}
    with _sinks() as sinks:
        for name, size in itertools.product(shapes.SHAPES, (SMALL, USUAL)):
            with _loaded(name, size) as server:
                for kind, sink in sinks.items():
                    launch = _run(session, server.url(DATABASE, start="earliest"), sink.renewed)
                    runs[name, kind, size] = best_of(min(session.rounds, 2), {kind: launch})[kind]
                    if sink.keeps_tables:
                        session.levada.run("verify", "--from", server.url(DATABASE), "--to", sink.url).check()
                if session.peer_rounds and size == USUAL:
                    with sync.replica_of(server) as (_, seconds):
                        replicas[name] = seconds

    table = [["Shape", *sinks, "MySQL replica"]]
    for name in shapes.SHAPES:
        cells = [f"{runs[name, kind, USUAL].seconds:.2f}" for kind in sinks]
        table.append([name, *cells, f"{replicas[name]:.2f}" if replicas else ""])
    peaks = [max(runs[name, kind, USUAL].peak_rss_mb for name in shapes.SHAPES) for kind in sinks]
    table.append(["most MB", *(f"{peak:.0f}" for peak in peaks), ""])
    growths = {
        f"{name} to {kind}": runs[name, kind, USUAL].seconds / runs[name, kind, SMALL].seconds
        for name, kind in itertools.product(shapes.SHAPES, sinks)
    }
    steepest = max(growths, key=growths.__getitem__)
    target = Target(f"the steepest growth, of {steepest},", growths[steepest], MOST_GROWTH, "× the time")
    checked = "`levada verify` finds each database and lake equal to its source"
    return Report("Untuned shapes to each sink, in seconds", table, checked, [target])


class _Sink:
    """A destination that can be made empty."""

    def __init__(self, renew: Callable[[], str], keeps_tables: bool = True) -> None:
        self._renew = renew
        self.keeps_tables = keeps_tables
        self.url = ""

    def renewed(self) -> str:
        self.url = self._renew()
        return self.url


@contextmanager
def _sinks() -> Iterator[dict[str, _Sink]]:
    with (
        orders.new_server() as mysql,
        PostgresServer() as postgres,
        KafkaServer(optimised=True) as kafka,
        tempfile.TemporaryDirectory() as scratch,
    ):
        topics = (f"shape-{number}" for number in itertools.count())

        def folder() -> Path:
            shutil.rmtree(scratch)
            Path(scratch).mkdir()
            return Path(scratch)

        def in_mysql() -> str:
            mysql.execute(f"DROP DATABASE IF EXISTS {DATABASE}", "RESET MASTER")
            return mysql.url(DATABASE)

        def in_postgres() -> str:
            postgres.execute("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
            return f"postgres://{SUPERUSER}@{HOST}:{postgres.port}/postgres"

        yield {
            "Kafka": _Sink(lambda: kafka.url(next(topics)), keeps_tables=False),
            "Parquet": _Sink(lambda: f"file:{folder()}/{{table}}?format=parquet", keeps_tables=False),
            "Hudi cow": _Sink(lambda: lake.url(folder() / "{table}", type="cow")),
            "Hudi mor": _Sink(lambda: lake.url(folder() / "{table}", type="mor")),
            "SQLite": _Sink(lambda: f"sqlite:{folder()}/copy.db"),
            "PostgreSQL": _Sink(in_postgres),
            "MySQL": _Sink(in_mysql),
        }


def _figures(run: Exit) -> list[str]:
    return [f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}", f"{run.peak_rss_mb:.0f}"]


def _lines(process: Child) -> int:
    assert process.stdout is not None
    count = sum(1 for _ in process.stdout)
    assert process.wait().status == 0, "levada failed"
    return count
