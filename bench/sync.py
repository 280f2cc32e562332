"""Keeping a second MySQL equal to the first."""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pymysql

from bench import orders, ready_inserts
from bench.measure import Launcher, best, best_of, launcher, measure
from bench.report import Report, Target, cost_table
from bench.session import Session
from harness.mysql_server import HOST, MySqlServer
from harness.processes import Child

MOST_TIMES_LOAD_DATA = 1.25
MOST_MEGABYTES = 200
TABLE = f"{orders.DATABASE}.{orders.TABLE}"
CHECKED = "after each of levada's runs, the rows have the source's count and checksum"


def first_load(session: Session) -> Report:
    """shop.orders into an empty table of a second MySQL, against LOAD DATA from a ready file."""
    source = session.orders_server
    definition = source.query(f"SHOW CREATE TABLE {TABLE}")[0][1]
    with orders.new_server() as target, tempfile.TemporaryDirectory() as directory:
        dump = Path(directory) / "orders.tsv"
        with dump.open("wb") as file:
            select = ["--batch", "--skip-column-names", "--quick", "-e", f"SELECT * FROM {TABLE}"]
            subprocess.run([*source.client_command(), *select], stdout=file, check=True)
        # The dump spells NULL as a word, which LOAD DATA takes only if fields may be enclosed.
        load = f"LOAD DATA LOCAL INFILE '{dump}' INTO TABLE {TABLE} CHARACTER SET utf8mb4"
        load += " FIELDS ENCLOSED BY 0x01"
        inserts = Path(directory) / "inserts"
        with multiprocessing.get_context("spawn").Pool(1) as pool:  # Its memory must not count as a child's.
            pool.apply(_write_inserts, (source.port, orders.columns(source), inserts))
        send = launcher([sys.executable, "-m", ready_inserts.__name__, str(target.port), inserts])

        def into_empty_table(launch: Launcher, local_infile: bool) -> Launcher:
            def prepared(**streams: object) -> Child:
                _check_last_run(source, target)
                _empty(target)
                target.execute(
                    f"USE {orders.DATABASE}", definition, f"SET GLOBAL local_infile = {local_infile}"
                )
                return launch(**streams)

            return prepared

        limit = launcher([*target.client_command(), "--local-infile", "-e", load])
        costs = best_of(
            session.rounds,
            {
                "LOAD DATA": into_empty_table(limit, local_infile=True),
                "ready INSERTs": into_empty_table(send, local_infile=False),
                "levada": into_empty_table(_levada(session, source, target), local_infile=False),
            },
        )
        _check_last_run(source, target)
    levada = costs["levada"]
    targets = [
        Target("time", levada.seconds / costs["LOAD DATA"].seconds, MOST_TIMES_LOAD_DATA, "× LOAD DATA's"),
        Target("memory", levada.peak_rss_mb, MOST_MEGABYTES, " MB"),
    ]
    return Report("First load into MySQL", cost_table(costs, costs["LOAD DATA"], levada), CHECKED, targets)


def _write_inserts(port: int, columns: list[str], path: Path) -> None:
    with pymysql.connect(host=HOST, port=port, user="root") as connection:
        cursor = connection.cursor(pymysql.cursors.SSCursor)
        cursor.execute(f"SELECT * FROM {TABLE}")
        ready_inserts.write(path, TABLE, columns, cursor)


def memory(session: Session, times: int = 10) -> Report:
    """The first load into a second MySQL at ten times the rows."""
    with orders.loaded_server(reload=False) as source, orders.new_server() as target:
        orders.multiply(source, times)
        _empty(target)
        cost = measure("levada", _levada(session, source, target))
        _check_last_run(source, target)
    table = [
        ["Tool", "Seconds", "CPU s", "Peak MB"],
        ["levada", f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.peak_rss_mb:.0f}"],
    ]
    targets = [Target("memory", cost.peak_rss_mb, MOST_MEGABYTES, " MB")]
    return Report(f"First load of {times * orders.ROWS:,} rows into MySQL", table, CHECKED, targets)


def replication(session: Session) -> Report:
    """The binlog of orders.sql applied to a second MySQL, against MySQL's own replication of it."""
    source = session.orders_server
    with orders.new_server() as target:
        launch = _levada(session, source, target, start="earliest")

        def prepared(**streams: object) -> Child:
            _check_last_run(source, target)
            _empty(target)
            return launch(**streams)

        runs, replicas = [], []
        for turn in range(min(session.rounds, 3)):
            runs.append(measure("levada", prepared))
            if turn < session.peer_rounds:
                replicas.append(_replicate(source))
        _check_last_run(source, target)
    levada = best(runs)
    table = [["Tool", "Seconds", "Peak MB"], ["levada", f"{levada.seconds:.2f}", f"{levada.peak_rss_mb:.0f}"]]
    targets = [Target("memory", levada.peak_rss_mb, MOST_MEGABYTES, " MB")]
    if replicas:
        replica = min(replicas)
        table.append(["MySQL replica", f"{replica:.2f}", "?"])
        targets.append(Target("time", levada.seconds / replica, 1, "× the replica's"))
    return Report("The binlog into MySQL", table, CHECKED, targets)


def _levada(
    session: Session, source: MySqlServer, target: MySqlServer, **options: str
) -> Callable[..., Child]:
    ends = ["--from", source.url(orders.DATABASE, **options), "--to", target.url(orders.DATABASE)]
    return lambda **streams: session.levada.spawn("run", "--quiet", "--once", *ends, **streams)


@contextmanager
def replica_of(source: MySqlServer) -> Iterator[tuple[MySqlServer, float]]:
    """A new replica that has caught up, and the seconds that took."""
    with orders.new_server() as replica:
        start = time.monotonic()
        replica.replicate_from(source)
        replica.catch_up_with(source, timeout=1800)
        yield replica, time.monotonic() - start


def _replicate(source: MySqlServer) -> float:
    with replica_of(source) as (replica, seconds):
        assert _digest(replica) == _digest(source), "the replica differs"
    print(f"  MySQL replica: {seconds:.2f} s", file=sys.stderr)
    return seconds


def _empty(target: MySqlServer) -> None:
    target.execute(
        f"DROP DATABASE IF EXISTS {orders.DATABASE}", f"CREATE DATABASE {orders.DATABASE}", "RESET MASTER"
    )


def _check_last_run(source: MySqlServer, target: MySqlServer) -> None:
    if target.query("SHOW DATABASES LIKE %s", (orders.DATABASE,)):
        assert _digest(target) == _digest(source), "the target differs from the source"


def _digest(server: MySqlServer) -> tuple[object, ...]:
    """Of the values as SELECT shows them, whatever the types that store them."""
    columns = ", ".join(orders.columns(server))
    return server.query(f"SELECT COUNT(*), SUM(CRC32(JSON_ARRAY({columns}))) FROM {TABLE}")[0]
