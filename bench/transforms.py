"""What transforms add to the cost of the orders workload."""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from bench import orders
from bench.measure import Launcher, best_of
from bench.report import Report, Target
from bench.session import Session

MOST_TIMES_PLAIN = 1.1

# Most pass everything on, so that writing less cannot hide what they cost.
SIMPLE = {
    "filter, all rows": {"filter": "amount >= 0 AND status IN ('new', 'paid') AND user_id IS NOT NULL"},
    "filter, every third row": {"filter": "discount IS NULL"},
    "select, all columns": {"select": ["status", "*"]},
}
IN_DUCKDB = {
    "filter in DuckDB, all rows": {"filter": "amount * quantity >= 0"},
    "compute in DuckDB": {"compute": {"columns": {"total": "amount * quantity"}}},
}


def cost(session: Session) -> Report:
    """The binlog job with a filter, a projection or an expression, against the same job without."""
    source = session.orders_server.url(orders.DATABASE, start="earliest")
    directory = Path(session.enter_context(tempfile.TemporaryDirectory()))
    pipelines: dict[str, list[object]] = {"none": []}
    pipelines |= {name: [step] for name, step in [*SIMPLE.items(), *IN_DUCKDB.items()]}
    launchers: dict[str, Launcher] = {}
    for number, (name, transforms) in enumerate(pipelines.items()):
        path = directory / f"{number}.yaml"
        path.write_text(json.dumps({"source": source, "transforms": transforms}))
        launchers[name] = partial(session.levada.spawn, "run", "--quiet", "--once", path)

    costs = best_of(session.rounds, launchers)
    table = [["Transform", "Seconds", "CPU s", "Peak MB", "× none's CPU"]]
    times = {name: end.cpu_seconds / costs["none"].cpu_seconds for name, end in costs.items()}
    for name, end in costs.items():
        figures = [f"{end.seconds:.2f}", f"{end.cpu_seconds:.2f}", f"{end.peak_rss_mb:.0f}"]
        table.append([name, *figures, f"{times[name]:.2f}"])
        if "every third" not in name:
            assert _count_lines(launchers[name]) == sum(orders.CHANGES.values()), f"{name} lost changes"
    targets = [Target(name, times[name], MOST_TIMES_PLAIN, "× the CPU without") for name in SIMPLE]
    return Report("Transforms", table, "each that passes all rows wrote a line for every change", targets)


def _count_lines(launch: Launcher) -> int:
    process = launch(stdout=subprocess.PIPE)
    assert process.stdout is not None
    lines = sum(block.count(b"\n") for block in iter(partial(process.stdout.read, 1 << 20), b""))
    assert process.wait().status == 0, "levada failed"
    return lines
