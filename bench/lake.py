"""The trips workload from Kafka to Hudi tables, beside Hudi's Spark writer; and small commits."""

import itertools
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from bench.measure import Launcher, best_of
from bench.peers import hudi
from bench.report import Report, Target, cost_table
from bench.session import Session
from bench.workloads import trips
from harness import installs, lake
from harness.kafka_server import KafkaServer
from harness.processes import Child
from harness.streamer import Streamer

LIMIT = "limit: kcat reading"
KINDS: tuple[Literal["cow", "mor"], ...] = ("cow", "mor")
RECORDS = 2_000_000
COMMITS = 4
LEAST_TIMES_SPARK = 10
MOST_MEMORY_MB = 700

# The ways to run `levada streamer`, and the query of each.
STREAMERS = {
    "levada streamer": "",
    "levada streamer with SQL": "SELECT *, upper(status) AS state, round(distance_km * 0.621, 2) AS miles, "
    "from_unixtime(ts DIV 1000, 'yyyy-MM-dd') AS day FROM <SRC> WHERE passengers >= 0",
}

BIG_TABLE_ROWS = 20_000_000
SMALL_COMMIT_ROWS = 1000
MOST_COMMIT_MS = 200


def workload(records: int = RECORDS) -> Path:
    """A directory with trips.jsonl, trips.avsc, and in totals.json what a right table holds."""

    def write(directory: Path) -> None:
        (directory / "totals.json").write_text(json.dumps(trips.write(directory, records)))

    return installs.cached(f"data/trips-{records}", write)


def _kcat(broker: KafkaServer) -> list[str]:
    kcat = installs.conda("kcat", "kafkacat=1.7.1").command("kcat")
    return [*kcat, "-q", "-b", broker.address, "-t", "trips", "-X", "enable.metrics.push=false"]


def fill_topic(broker: KafkaServer, data: Path) -> None:
    """Makes the topic `trips`, of a workload."""
    broker.create_topic("trips")
    subprocess.run([*_kcat(broker), "-P", "-l", data / "trips.jsonl"], check=True)


def to_hudi(session: Session) -> Report:
    """2,000,000 upserts from Kafka in four commits, to each type of table, also through `levada streamer`."""
    data = workload()
    with KafkaServer(optimised=True) as broker, tempfile.TemporaryDirectory() as scratch:
        fill_topic(broker, data)

        def fresh(name: str) -> Path:
            shutil.rmtree(Path(scratch, name), ignore_errors=True)
            return Path(scratch, name)

        def run_kcat(**streams: Any) -> Child:
            return Child([*_kcat(broker), "-C", "-e", "-X", "fetch.queue.backoff.ms=10"], **streams)

        def levada(kind: str, **streams: Any) -> Child:
            source = broker.url("trips", format="json", schema=data / "trips.avsc")
            sink = lake.url(fresh(kind), type=kind, key="trip_id", ordering="ts", partition="city")
            commits = f"commit_rows={RECORDS // COMMITS}"
            return session.levada.spawn(
                "run", "--from", source, "--to", sink, "--once", "--set", commits, **streams
            )

        def streamer(kind: str, query: str, table: str, **streams: Any) -> Child:
            job = Streamer(session.levada, fresh(table), "JsonKafkaSource", "--source-ordering-field", "ts")
            job.provide("FilebasedSchemaProvider", {"source.schema.file": data / "trips.avsc"})
            job.flags += ["--table-type", "COPY_ON_WRITE" if kind == "cow" else "MERGE_ON_READ"]
            job.flags += ["--continuous", "--source-limit", str(RECORDS // COMMITS)]
            job.flags += ["--post-write-termination-strategy-class", "NoNewDataTerminationStrategy"]
            job.conf |= {
                "bootstrap.servers": broker.address,
                "auto.offset.reset": "earliest",
                "max.rounds.without.new.data.to.shutdown": 1,
                ".source.kafka.topic": "trips",
                "hoodie.datasource.write.recordkey.field": "trip_id",
                "hoodie.datasource.write.partitionpath.field": "city",
            }
            if query:
                job.transform("SqlQueryBasedTransformer").conf[".transformer.sql"] = query
            # The last, empty round would otherwise wait its 5 seconds.
            return session.levada.spawn(*job.command("--set", "source.round_interval=1ms"), **streams)

        def spark(kind: Literal["cow", "mor"], **streams: Any) -> Child:
            return Child(
                hudi.trips_writer(kind, broker.address, "trips", fresh("spark"), Path(scratch)), **streams
            )

        ours: dict[str, Launcher] = {f"levada, {kind}": partial(levada, kind) for kind in KINDS}
        tables: list[str] = list(KINDS)
        for (way, query), kind in itertools.product(STREAMERS.items(), KINDS):
            tables.append(f"{kind}_{len(tables)}")
            ours[f"{way}, {kind}"] = partial(streamer, kind, query, tables[-1])
        costs = best_of(session.rounds, {LIMIT: run_kcat, **ours})
        for table in tables:
            check(Path(scratch, table), json.loads((data / "totals.json").read_text()))
        if session.peer_rounds:
            costs |= best_of(session.peer_rounds, {f"Spark, {kind}": partial(spark, kind) for kind in KINDS})

    targets = []
    for way, kind in itertools.product(["levada", *STREAMERS], KINDS):
        cost = costs[f"{way}, {kind}"]
        targets.append(Target(f"peak memory, {way}, {kind},", cost.peak_rss_mb, MOST_MEMORY_MB, " MB"))
        if peer := costs.get(f"Spark, {kind}"):
            targets.append(
                Target(
                    f"time, {way}, {kind},", cost.seconds / peer.seconds, 1 / LEAST_TIMES_SPARK, "× Spark's"
                )
            )
    return Report(
        f"Kafka to Hudi: {RECORDS:,} upserts",
        cost_table(costs, costs[LIMIT], costs["levada, cow"]),
        f"each table has at least {COMMITS} commits, and hudi-rs finds every key once, with its highest ts",
        targets,
    )


def check(table: Path, totals: dict[str, int], commits: int = COMMITS) -> None:
    assert len(lake.instants(table)) >= commits, f"{table} has too few commits"
    times = [ts for batch in lake.batches(table) for ts in batch["ts"].to_pylist()]
    assert {"keys": len(times), "sum_ts": sum(times)} == totals, f"{table} has the wrong rows"


def small_commits(session: Session, rows: int = BIG_TABLE_ROWS, commits: int = 21) -> Report:
    """From the arrival of 1,000 rows, a tenth of them new, to their commit in a merge-on-read table."""

    def lines(numbers: Iterable[int], ts: int) -> Iterable[str]:
        yield "id,ts,city,note\n"
        for number in numbers:
            yield f"trip-{number},{ts},{trips.CITIES[number % len(trips.CITIES)]},{number * 2654435761:x}\n"

    draw = random.Random(1)
    waits = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, table, draft = Path(scratch, "in"), Path(scratch, "table"), Path(scratch, "draft")
        folder.mkdir()
        with (folder / "all.csv").open("w") as file:
            file.writelines(lines(range(rows), 0))
        sink = lake.url(table, type="mor", key="id", ordering="ts", partition="city")
        session.levada.once(f"file:{folder}", "--to", sink, timeout=1800)

        live = [
            "run",
            "-v",
            "--from",
            f"file:{folder}?rescan=10ms",
            "--to",
            sink,
            "--set",
            "commit_interval=1ms",
        ]
        with session.levada.start(*live, ready=None) as running:
            for commit in range(1, commits + 1):
                new = SMALL_COMMIT_ROWS // 10
                numbers = [*draw.sample(range(rows), SMALL_COMMIT_ROWS - new), *range(rows, rows + new)]
                rows += new
                draft.write_text("".join(lines(numbers, commit)))
                start = time.perf_counter()
                draft.rename(folder / f"{commit:03}.csv")
                running.wait_for_log("committed ", timeout=600, times=commit)
                waits.append(1000 * (time.perf_counter() - start))
                time.sleep(0.5)
            peak = running.terminate().check().peak_rss_mb
        assert sum(batch.num_rows for batch in lake.batches(table)) == rows, "the table has the wrong rows"

    first, *rest = waits
    median = statistics.median(rest)
    figures = [f"{figure:.0f}" for figure in (median, max(rest), first, peak)]
    return Report(
        f"Commits of {SMALL_COMMIT_ROWS:,} rows to a merge-on-read table of {rows:,}",
        [["Tool", "Median ms", "Slowest ms", "First after a start, ms", "Peak MB"], ["levada", *figures]],
        "hudi-rs finds as many rows as there are keys",
        [Target("median commit", median, MOST_COMMIT_MS, " ms")],
    )
