"""Each format and each kind of transform over untuned shapes, beside the same run without it."""

import json
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import arrow_tools, peers, scaling
from bench.measure import Launcher
from bench.report import Report
from bench.scaled_shapes import loaded
from bench.scaling import LINES, Limit, Trial, after, run, shell
from bench.session import Session
from bench.shapes import DATABASE
from bench.workloads import folders

IMAGES = "grep -a -o -P '{}' | wc --lines"

# What counts the output, and whether it finds both images of an update.
FORMATS = {
    "debezium-json": (LINES, False),
    "canal-json": (IMAGES.format('"id":"[0-9]'), False),
    "maxwell-json": (LINES, False),
    "flink-debezium-json": (LINES, False),
    "flink-canal-json": (LINES, False),
    "canal-protobuf": (IMAGES.format(r"\x1a\x02id"), True),
    "csv": ("grep -c '^[0-9]'", True),
    "arrow": (shlex.join(arrow_tools.command("ipc")), True),
}
TEMPLATE = {"url": "-", "format": "template", "template": {"type": "{op}", "data": "{row}"}}

# Each passes every row on. NUMBER and TEXT stand for two of the shape's columns.
COLUMNS = {"many-tables": ("total", "name"), "wide": ("c2", "c1")}
TRANSFORMS: dict[str, object] = {
    "filter": {"filter": "NUMBER >= 0 AND TEXT IS NOT NULL"},
    "select": {"select": ["TEXT", "*"]},
    "mask": {"mask": {"columns": ["TEXT"], "method": "hash", "secret": "0123456789abcdef"}},
    "route": {"route": "lake.ods_{table}"},
    "compute in DuckDB": {"compute": {"columns": {"twice": "NUMBER * 2"}}},
    "sql": {"sql": "SELECT *, upper(TEXT) AS loud FROM input"},
    "spark_sql": {"spark_sql": "SELECT *, upper(TEXT) AS loud FROM <SRC>"},
}
LOG_LINES = 500_000

# The transforms whose work is to find the groups of a regular expression.
MATCHED = {
    "time": r"^(\S+ \S+)",
    "extract": r"INFO (?<client>\S+) (?<method>[A-Z]+) (?<path>\S+)",
    "replace": r"\b(\d+\.\d+)\.\d+\.\d+\b",
}
LINE_TRANSFORMS: dict[str, object] = {
    "validate": {"validate": {"shapes": {"request": "{text} INFO {text} ms"}}},
    "grep": {"grep": r"took \d+ ms"},
    "extract": {"extract": MATCHED["extract"]},
    "replace": {"replace": {"pattern": MATCHED["replace"], "with": "$1.x.x"}},
    "time": {"time": {"pattern": MATCHED["time"], "time_format": "%F %T"}},
    "stamp": {"stamp": {"columns": {"id": "{uuid()}", "origin": "{file}:{offset}"}}},
    "lookup": {"lookup": {"column": "file", "values": {"a": "b"}, "default": "logs", "into": "topic"}},
}


def outputs(session: Session) -> Report:
    """Each format and transform over 300 tables, 500 columns and log lines, beside the plain run."""
    scratch = Path(session.enter_context(tempfile.TemporaryDirectory()))
    pipeline = partial(scaling.pipeline, session, scratch)

    def to_files(source: str, kind: str) -> Launcher:
        # Uncompressed, as the JSON is.
        launch = run(session, source, f"file:{scratch}/out/{{table}}?format={kind}&compression=none")
        return after(lambda: shutil.rmtree(scratch / "out", ignore_errors=True), launch)

    def trials(size: float) -> Iterator[Trial]:
        for shape, (number, text) in COLUMNS.items():
            data = loaded(shape, size)
            source, images = data.binlog, data.changes + data.updates
            plain = Limit("json", run(session, source))
            for name, (count, both) in FORMATS.items():
                launch = run(session, source, f"-?format={name}")
                yield Trial(f"{shape}: {name}", launch, plain, images if both else data.changes, count)
            yield Trial(f"{shape}: template", pipeline(source, sink=TEMPLATE), plain, data.changes)
            with data.server() as server:
                # It only captures the changes, and transforms none.
                peer = scaling.peer(
                    "Flink CDC", partial(peers.flink_cdc, server, "stream", DATABASE, data.changes)
                )
                for name, step in TRANSFORMS.items():
                    steps = json.loads(json.dumps([step]).replace("NUMBER", number).replace("TEXT", text))
                    yield Trial(
                        f"{shape}: {name}", pipeline(source, transforms=steps), plain, data.changes, peer=peer
                    )
            files = Limit("json files", to_files(source, "json"))
            for name, rows in {"parquet": arrow_tools.parquet_rows, "avro": _avro_rows}.items():
                stored = partial(rows, scratch / "out")
                yield Trial(f"{shape}: {name}", to_files(source, name), files, images, stored)

        lines = int(LOG_LINES * size)
        log = folders.made(folders.lines, lines) / "app.log"
        plain = Limit("json", run(session, f"tail:{log}", "-?format=json"))
        for name, step in LINE_TRANSFORMS.items():
            # grep stops at the first match if it writes to /dev/null.
            limit = (
                shell("grep", f"LC_ALL=C grep -o -P '{MATCHED[name]}' {log} | cat")
                if name in MATCHED
                else plain
            )
            yield Trial(
                f"lines: {name}",
                pipeline(f"tail:{log}", transforms=[step], sink="-?format=json"),
                limit,
                lines,
            )

    return scaling.compare(session, "Formats and transforms of untuned shapes", trials)


def _avro_rows(folder: Path) -> int:
    from harness.avro_peers import fastavro  # Importing installs it.

    rows = 0
    for path in folder.rglob("*.avro"):
        with path.open("rb") as file:
            rows += sum(block.num_records for block in fastavro.block_reader(file))
    return rows
