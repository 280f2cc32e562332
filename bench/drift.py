"""Mending a copy of the orders table that is 1% off, beside pt-table-sync."""

import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bench import orders
from bench.measure import Launcher, best_of, measure
from bench.report import Report, Target, cost_table
from bench.session import Session
from harness import installs
from harness.mysql_server import HOST, MySqlServer
from harness.processes import Child, Exit

DRIFT = Path(__file__).parent / "workloads/orders_drift.sql"
LIMIT = "limit: mysql reading one side"
PEER = "pt-table-sync"
LEAST_TIMES_PEER = 8
MOST_MEMORY_MB = 200


class _TableSync(Child):
    """Has succeeded if its status is 2, which says that rows differed."""

    def wait(self, timeout: float | None = None) -> Exit:
        ended = super().wait(timeout)
        return replace(ended, status=int(ended.status != 2))


def mend(session: Session) -> Report:
    """capture=diff between two servers, where 7,000 of 700,000 rows differ."""
    source = session.orders_server
    with orders.loaded_server(reload=False) as target:
        _make_copy(target)

        def drifted(launch: Launcher, **streams: Any) -> Child:
            _check(target)
            target.run_script(DRIFT)
            os.sync()
            return launch(**streams)

        def select(**streams: Any) -> Child:
            query = ["--batch", "--quick", "--execute", "SELECT * FROM shop.orders"]
            return Child([*source.client_command(), *query], **streams)

        def peer(**streams: Any) -> Child:
            tables = [
                f"h={HOST},P={server.port},u=root,D={database},t=orders"
                for server, database in ((source, "shop"), (target, "shop_copy"))
            ]
            sync = [*installs.percona("pt-table-sync"), "--execute", "--no-check-slave", "--charset=utf8mb4"]
            return _TableSync([*sync, *tables], **streams)

        ours = partial(_diff, session, source, "--to", target.url("shop_copy"))
        costs = best_of(session.rounds, {LIMIT: select, "levada": partial(drifted, ours)})
        if session.peer_rounds:
            costs |= best_of(session.peer_rounds, {PEER: partial(drifted, peer)})
        _check(target)

    cost = costs["levada"]
    targets = [Target("peak memory", cost.peak_rss_mb, MOST_MEMORY_MB, " MB")]
    if PEER in costs:
        targets.append(
            Target("time", cost.seconds / costs[PEER].seconds, 1 / LEAST_TIMES_PEER, f"× {PEER}'s")
        )
    return Report(
        f"Mending 1% drift in {orders.ROWS:,} rows",
        cost_table(costs, costs[LIMIT], cost),
        "after every run the server finds the two tables equal in every column",
        targets,
    )


def memory(session: Session, times: int = 10) -> Report:
    """capture=diff at ten times the rows: against a table, and against a snapshot."""
    with orders.loaded_server(reload=False) as server, tempfile.TemporaryDirectory() as state:
        orders.multiply(server, times)
        _make_copy(server)
        to_output = partial(_diff, session, server, "--state", state, "--name", "drift", database="shop_copy")

        costs = {"the first snapshot": measure("the first snapshot", to_output)}
        server.run_script(DRIFT)
        for name, launch in (
            ("against the snapshot", to_output),
            ("against the table", partial(_diff, session, server, "--to", server.url("shop_copy"))),
        ):
            costs[name] = measure(name, launch)
        _check(server)

    table = [["levada", "Seconds", "CPU s", "Peak MB"]]
    for name, cost in costs.items():
        table.append([name, f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.peak_rss_mb:.0f}"])
    return Report(
        f"Finding 1% drift in {times * orders.ROWS:,} rows",
        table,
        "the server finds the two tables equal in every column",
        [Target("peak memory", max(cost.peak_rss_mb for cost in costs.values()), MOST_MEMORY_MB, " MB")],
    )


def _diff(
    session: Session, source: MySqlServer, *arguments: str, database: str = "shop", **streams: Any
) -> Child:
    url = source.url(database, capture="diff", tables="orders")
    return session.levada.spawn("run", "--from", url, "--once", *arguments, **streams)


def _make_copy(server: MySqlServer) -> None:
    server.execute(
        "SET sql_log_bin = 0",
        "CREATE DATABASE shop_copy",
        "CREATE TABLE shop_copy.orders LIKE shop.orders",
        "INSERT INTO shop_copy.orders SELECT * FROM shop.orders",
    )


def _check(server: MySqlServer) -> None:
    """The server holds the original too, so it can judge the copy by itself."""
    same = " AND ".join(f"a.{name} <=> b.{name}" for name in orders.columns(server))
    equal = server.scalar(
        f"SELECT count(*) FROM shop.orders a JOIN shop_copy.orders b USING (id) WHERE {same}"
    )
    for table in ("shop.orders", "shop_copy.orders"):
        assert server.scalar(f"SELECT count(*) FROM {table}") == equal, (
            f"{table} has rows that the other lacks"
        )
