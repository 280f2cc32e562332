"""The job that writes the orders workload in each format, beside the peers whose formats they are."""

import json
import multiprocessing
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import cast

from bench import orders, peers
from bench.measure import best_of, launcher
from bench.report import Report, Target
from bench.session import Session
from harness.levada import Levada

FORMATS = ("json", "debezium-json", "canal-json", "maxwell-json", "arrow")
LEAST_TIMES_FASTER = 10


def formats(session: Session) -> Report:
    """The 2,000,000 changes of the orders workload, from the binlog to each format."""
    server, changes = session.orders_server, sum(orders.CHANGES.values())
    source = server.url(orders.DATABASE, start="earliest")
    runs = {
        name: ["run", "--quiet", "--from", source, "--to", f"-?format={name}", "--once"] for name in FORMATS
    }
    costs = best_of(session.rounds, {name: partial(session.levada.spawn, *run) for name, run in runs.items()})

    # The kernel counts a parent's peak memory in that of its later children.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        sizes = {name: pool.apply(_checked_size, (name, run, changes)) for name, run in runs.items()}

    # Reading the binlog costs the same whatever is written, so less output earns no less time.
    targets = [
        Target(
            f"CPU time of {name}",
            costs[name].cpu_seconds / costs["json"].cpu_seconds,
            round(max(1, sizes[name] / sizes["json"]), 2),
            "× that of json",
        )
        for name in FORMATS[1:]
    ]
    if session.peer_rounds:
        rivals = {
            "Debezium": launcher(peers.debezium(server, "stream", orders.DATABASE, changes)),
            "Canal": launcher(peers.canal(server, changes)),
        }
        costs |= best_of(session.peer_rounds, rivals)
        for rival in rivals:
            name = f"{rival.lower()}-json"
            share = costs[name].seconds / costs[rival].seconds
            targets.append(Target(f"time of {name}", share, 1 / LEAST_TIMES_FASTER, f"× that of {rival}"))

    table = [["Format or tool", "Seconds", "CPU s", "Peak MB", "Output MB"]]
    for name, cost in costs.items():
        size = f"{sizes[name] / 1e6:.0f}" if name in sizes else ""
        table.append(
            [name, f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", f"{cost.peak_rss_mb:.0f}", size]
        )
    return Report(
        f"Binlog to each format: {changes:,} changes", table, "each parses, and holds every change", targets
    )


def _checked_size(name: str, arguments: list[str], changes: int) -> int:
    """The bytes that a run writes, which must hold so many changes."""
    with tempfile.TemporaryDirectory() as state, Levada(Path(state)) as levada:
        process = levada.spawn(*arguments, stdout=subprocess.PIPE)
        read = _arrow_records if name == "arrow" else _json_records
        found = size = 0
        for record_changes, record_size in read(cast(BufferedReader, process.stdout)):
            found += record_changes
            size += record_size
        assert process.wait().status == 0, "levada failed"
    assert found == changes, f"{name} holds {found} changes"
    return size


def _json_records(output: BufferedReader) -> Iterator[tuple[int, int]]:
    """The changes and the bytes in each line."""
    for line in output:
        rows = json.loads(line).get("data", {})
        # Canal has a list of rows, and null for a statement.
        yield (1 if isinstance(rows, dict) else len(rows or [])), len(line)


def _arrow_records(output: BufferedReader) -> Iterator[tuple[int, int]]:
    """The changes in each stream, and the bytes of its columns."""
    # Only the checking process can afford its memory.
    import pyarrow  # type: ignore[import-untyped]

    while output.peek(1):
        stream = pyarrow.ipc.open_stream(output).read_all()
        yield stream.num_rows - stream["__op"].to_pylist().count("UPDATE_BEFORE"), stream.nbytes
