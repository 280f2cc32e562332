"""SQLite, PostgreSQL and Hudi as sources, in shapes that nothing was tuned for."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import peers, scaling
from bench.measure import launcher, measure
from bench.report import Report
from bench.scaling import Limit, Trial, after, run
from bench.session import Session
from bench.shapes_files import ARROW, ARROW_ROWS, pyarrow_reading
from bench.workloads import folders
from harness import installs, lake
from harness.mysql_server import HOST, url_query
from harness.postgres_server import SUPERUSER, PostgresServer
from harness.processes import check_output

ROWS, WIDE_ROWS, FOLLOWED_ROWS, TABLES = 60_000, 2000, 15_000, 300
LAKE_ROWS = 100_000


def sources(session: Session) -> Report:
    """SQLite and PostgreSQL by each way of capture, and Hudi, beside their own clients and pyarrow."""

    def trials(size: float) -> Iterator[Trial]:
        with tempfile.TemporaryDirectory() as scratch, PostgresServer() as postgres:
            file, state = Path(scratch, "shape.db"), Path(scratch, "state")
            sqlite = [*installs.conda("sqlite", "sqlite").command("sqlite3"), str(file)]
            yield from _queries(session, size, "sqlite3", sqlite, f"sqlite:{file}", state)
            url = f"postgres://{SUPERUSER}@{HOST}:{postgres.port}/postgres"
            psql = [*postgres.install.command("psql"), "-XqAt", "-vON_ERROR_STOP=1", url, "-c"]
            for trial in _queries(session, size, "psql", psql, url, state):
                has_peer = trial.name.endswith(f"{TABLES} tables")
                copying = partial(peers.debezium_copying, postgres, "t[0-9]+", trial.rows)
                yield replace(trial, peer=scaling.peer("Debezium", copying)) if has_peer else trial
        yield from _lakes(session, size)

    return scaling.compare(session, "Untuned tables by queries, and from Hudi", trials)


def _table(name: str, rows: int, columns: dict[str, str]) -> str:
    """In SQL that both engines take. `columns` are definitions, with their values for each `n`."""
    numbers = f"WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {rows})"
    filling = f"{numbers} INSERT INTO {name} SELECT {', '.join(columns.values())} FROM c"
    return f"CREATE TABLE {name} ({', '.join(columns)}); {filling}"


def _queries(
    session: Session, size: float, tool: str, client: list[str], url: str, state: Path
) -> Iterator[Trial]:
    def execute(script: str) -> None:
        check_output([*client, script])

    def printing(*queries: str) -> Limit:
        copied = [f"COPY ({query}) TO STDOUT" if tool == "psql" else query for query in queries]
        return Limit(tool, launcher([*client, ";".join(copied)]))

    def trial(name: str, limit: Limit, rows: int, **options: str) -> Trial:
        return Trial(f"{engine}: {name}", run(session, url + url_query(options)), limit, rows)

    engine = url.partition(":")[0]
    rows, wide, followed = (int(usual * size) for usual in (ROWS, WIDE_ROWS, FOLLOWED_ROWS))
    each, small = max(1, rows // TABLES), [f"t{number}" for number in range(TABLES)]
    plain = {"id INT PRIMARY KEY": "n", "owner TEXT": "'user' || n", "hits INT": "n"}
    keyed = {
        "id TEXT PRIMARY KEY": "'k' || (n * 2654435761 % 4294967311)",
        "owner TEXT": "'user' || n",
        "hits INT": "n",
    }
    kinds = [("INT", "n + {}"), ("TEXT", "'v' || (n % {})"), ("DOUBLE PRECISION", "n / 8.0 + {}")]
    columns = {f"c{i} {kinds[i % 3][0]}": kinds[i % 3][1].format(i) for i in range(3, 500)}
    execute(f"{_table('keyed', rows, keyed)}; CREATE INDEX by_hits ON keyed (hits)")
    execute(f"{_table('wide', wide, plain | columns)}; {_table('followed', followed, plain)}")
    execute(f"BEGIN; {';'.join(_table(name, each, plain) for name in small)}; COMMIT; ANALYZE")

    # To be resumed, a copy must go by the key. A first poll would only wait for as long as its overlap.
    whole, in_order = printing("SELECT * FROM keyed"), printing("SELECT * FROM keyed ORDER BY id")
    many = printing(*(f"SELECT * FROM {name}" for name in small))
    for way, options in {"copy": {}, "diff": {}, "poll": {"cursor": "hits", "overlap": "0s"}}.items():
        one = whole if way == "diff" else in_order
        yield trial(f"{way}, text keys", one, rows, capture=way, tables="keyed", **options)
        yield trial(f"{way}, {TABLES} tables", many, each * TABLES, capture=way, tables="t*", **options)
    yield trial("copy, 500 columns", printing("SELECT * FROM wide"), wide, capture="copy", tables="wide")
    query = "SELECT id, owner FROM keyed WHERE hits > 0"
    yield trial("query", printing(query), rows, capture="copy", query=query)

    source = f"{url}?capture=trigger&tables=followed"

    def update_all() -> None:
        if not state.exists():
            measure("the first copy", run(session, source, "-", "--state", state))
        execute("UPDATE followed SET hits = hits + 1")

    shutil.rmtree(state, ignore_errors=True)
    launch = after(update_all, run(session, source, "-", "--state", state))
    # The two images of each update, under the index that keeps them in order.
    log = "DROP TABLE IF EXISTS log;"
    log += "CREATE TABLE log (id INT, owner TEXT, hits INT, op TEXT, PRIMARY KEY (id, op));"
    log += "INSERT INTO log SELECT * FROM followed, (SELECT 'B' UNION SELECT 'U') ops ORDER BY 1, 4"
    draining = after(partial(execute, log), printing("DELETE FROM log RETURNING *").launch)
    yield Trial(f"{engine}: trigger, updates", launch, Limit(f"{tool}, deleting", draining), followed)


def _lakes(session: Session, size: float) -> Iterator[Trial]:
    rows = int(LAKE_ROWS * size)
    orders = folders.made(folders.orders, rows)

    def write(kind: str, commits: int, table: Path) -> None:
        for commit in range(commits):
            sink = lake.url(table, type=kind, key="id", partition="shop", ignore_checkpoint=f"run{commit}")
            session.levada.once(f"file:{orders}", "--to", sink)

    # In the merge-on-read table, the logs replace every row.
    tables = {
        kind: installs.cached(f"data/{orders.parent.name}/{kind}-{rows}", partial(write, kind, commits))
        for kind, commits in {"cow": 1, "mor": 2}.items()
    }
    limit = pyarrow_reading("parquet", tables["cow"])
    for kind, table in tables.items():
        yield Trial(
            f"hudi: {kind}, 200 partitions", run(session, lake.url(table), ARROW), limit, rows, ARROW_ROWS
        )
