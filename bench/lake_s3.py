"""The trips workload from Kafka to Hudi tables in MinIO, beside the same on the local disk."""

import itertools
import json
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from bench.lake import COMMITS, KINDS, MOST_MEMORY_MB, RECORDS, check, fill_topic, workload
from bench.measure import best_of
from bench.report import Report, Target, cost_table
from bench.session import Session
from harness import lake
from harness.kafka_server import KafkaServer
from harness.minio_server import MinioServer
from harness.processes import Child

MOST_TIMES_DISK = 1.5


def to_minio(session: Session) -> Report:
    """2,000,000 upserts from Kafka in four commits, to each type of table in MinIO and on the disk."""
    data = workload()
    runs = itertools.count()
    newest: dict[str, str] = {}
    with (
        KafkaServer(optimised=True) as broker,
        MinioServer() as minio,
        tempfile.TemporaryDirectory() as scratch,
    ):
        fill_topic(broker, data)

        def levada(kind: str, place: str, **streams: Any) -> Child:
            layout = {"type": kind, "key": "trip_id", "ordering": "ts", "partition": "city"}
            if place == "MinIO":
                newest[kind] = f"{minio.create_bucket()}/trips"
                sink = f"hudi:{minio.url(newest[kind], None, **layout)}"
            else:
                sink = lake.url(Path(scratch, str(next(runs)), "trips"), **layout)
            source = broker.url("trips", format="json", schema=data / "trips.avsc")
            commits = f"commit_rows={RECORDS // COMMITS}"
            return session.levada.spawn(
                "run", "--from", source, "--to", sink, "--once", "--set", commits, **streams
            )

        ways = itertools.product(KINDS, ("disk", "MinIO"))
        costs = best_of(
            session.rounds, {f"{place}, {kind}": partial(levada, kind, place) for kind, place in ways}
        )
        for name, path in newest.items():
            minio.download(path, Path(scratch, name))
            check(Path(scratch, name), json.loads((data / "totals.json").read_text()))

    targets = []
    for kind in KINDS:
        cost, disk = costs[f"MinIO, {kind}"], costs[f"disk, {kind}"]
        targets.append(Target(f"time, {kind},", cost.seconds / disk.seconds, MOST_TIMES_DISK, "× the disk's"))
        targets.append(Target(f"peak memory, {kind},", cost.peak_rss_mb, MOST_MEMORY_MB, " MB"))
    return Report(
        f"Kafka to Hudi in MinIO, which shares the machine: {RECORDS:,} upserts",
        cost_table(costs, costs["disk, cow"], costs["MinIO, cow"]),
        f"each table has at least {COMMITS} commits, and hudi-rs finds every key once, with its highest ts",
        targets,
    )
