"""Jobs that move all of the orders workload, side by side with the limit and the peers."""

import hashlib
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from bench import orders, peers
from bench.measure import best_of, launcher
from bench.report import Report, Target, cost_table
from bench.session import Session
from harness.installs import cached
from harness.processes import Command, check_output

MOST_MEMORY_MB = 130


def binlog(session: Session) -> Report:
    """The 2,000,000 changes of the orders workload, from the binlog to JSON."""
    server, changes = session.orders_server, sum(orders.CHANGES.values())
    return _race(
        session,
        f"Binlog to JSON: {changes:,} changes",
        source=server.url(orders.DATABASE, start="earliest"),
        operations=orders.CHANGES,
        limit=("limit: raw dump", [limit_program(), str(server.port), "dump", orders.FIRST_BINLOG]),
        most_times_limit=3,
        rivals={
            "Flink CDC": partial(peers.flink_cdc, server, "stream", orders.DATABASE, changes),
            "Debezium": partial(peers.debezium, server, "stream", orders.DATABASE, changes),
            "Canal": partial(peers.canal, server, changes),
        },
    )


def copy(session: Session) -> Report:
    """The 700,000 rows that the orders workload leaves, from the table to JSON."""
    server, table = session.orders_server, f"{orders.DATABASE}.{orders.TABLE}"
    return _race(
        session,
        f"Table copy to JSON: {orders.ROWS:,} rows",
        source=server.url(orders.DATABASE),
        operations={"READ": orders.ROWS},
        limit=("limit: bare SELECT", [limit_program(), str(server.port), "scan", table]),
        most_times_limit=1.5,
        rivals={
            "Debezium": partial(peers.debezium, server, "snapshot", orders.DATABASE, orders.ROWS),
            "Flink CDC": partial(peers.flink_cdc, server, "snapshot", orders.DATABASE, orders.ROWS),
        },
    )


def limit_program() -> Path:
    """limit.cc, built with the compiler and the client library that levada itself uses."""
    source, toolchain = Path(__file__).with_name("limit.cc"), os.environ["LEVADA_TOOLCHAIN"]

    def build(directory: Path) -> None:
        library = [f"-I{toolchain}/include/mariadb", f"-L{toolchain}/lib/mariadb", "-lmariadb"]
        search_path = f"-Wl,-rpath,{toolchain}/lib/mariadb"
        check_output(
            [f"{toolchain}/bin/g++", "-O2", source, "-o", directory / "limit", *library, search_path]
        )

    return cached(f"limit-{hashlib.sha256(source.read_bytes()).hexdigest()[:8]}", build) / "limit"


def _race(
    session: Session,
    title: str,
    *,
    source: str,
    operations: Mapping[str, int],
    limit: tuple[str, Command],
    most_times_limit: float,
    rivals: Mapping[str, Callable[[], Command]],
) -> Report:
    """A rival's command is made only if it is to run, since making it installs the rival."""
    limit_name, limit_command = limit
    run_levada = partial(session.levada.spawn, "run", "--from", source, "--once")
    costs = best_of(session.rounds, {limit_name: launcher(limit_command), "levada": run_levada})
    checked = orders.check(session.orders_server, source, operations)
    if session.peer_rounds:
        costs |= best_of(session.peer_rounds, {name: launcher(make()) for name, make in rivals.items()})
        checked += "; each peer wrote as many rows"

    bound, levada = costs[limit_name], costs["levada"]
    targets = [
        Target("time", levada.seconds / bound.seconds, most_times_limit, "× the limit"),
        Target("peak memory", levada.peak_rss_mb, MOST_MEMORY_MB, " MB"),
    ]
    return Report(title, cost_table(costs, bound, levada), checked, targets)
