"""Five times the trips workload, from Kafka to Hudi on a Spark cluster, beside Hudi's own writer."""

import json
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from bench import lake as trips
from bench.measure import best_of
from bench.peers import hudi
from bench.report import Report, Target
from bench.session import Session
from harness import lake, package
from harness.kafka_server import KafkaServer
from harness.processes import Child
from harness.spark_cluster import SparkCluster

RECORDS = 5 * trips.RECORDS
LEAST_TIMES_HUDI = 4
PEER = "Hudi's writer, in one JVM"
ALONE = "levada, in one process"


def _shares(cluster: SparkCluster) -> str:
    """Of the time in the last job's tasks, by executor."""
    spent: Counter[str] = Counter()
    for task in (event["Task Info"] for event in cluster.events("TaskEnd")):
        spent[task["Executor ID"]] += task["Finish Time"] - task["Launch Time"]
    return " + ".join(f"{milliseconds / 1000:.1f}" for milliseconds in spent.values())


def on_cluster(session: Session) -> Report:
    """10,000,000 upserts from Kafka to a new table, on one Spark worker and on two, each with one core."""
    data = trips.workload(RECORDS)
    totals = json.loads((data / "totals.json").read_text())
    with KafkaServer(optimised=True) as broker, tempfile.TemporaryDirectory() as scratch:
        trips.fill_topic(broker, data)
        table, log = Path(scratch, "table"), Path(scratch, "driver.log")

        def fresh_ends() -> list[str]:
            shutil.rmtree(table, ignore_errors=True)
            source = broker.url("trips", format="json", schema=data / "trips.avsc")
            return ["--from", source, "--to", lake.url(table, key="trip_id", ordering="ts", partition="city")]

        def alone(**streams: Any) -> Child:
            return session.levada.spawn("run", "--once", *fresh_ends(), **streams)

        def peer(**streams: Any) -> Child:
            shutil.rmtree(table)
            return Child(hudi.trips_writer("cow", broker.address, "trips", table, Path(scratch)), **streams)

        seconds = {ALONE: best_of(session.rounds, {ALONE: alone})[ALONE].seconds}
        details: dict[str, list[str]] = {}
        with SparkCluster(workers=1) as cluster:

            def submit(stderr: Any, **_: Any) -> Child:
                with log.open("wb") as said:
                    return cluster.spawn(*fresh_ends(), archive=package.archive(), stdout=said, stderr=stderr)

            for name in ("levada, one worker", "levada, two workers"):
                if details:
                    cluster.add_worker()
                seconds[name] = best_of(session.rounds, {name: submit})[name].seconds
                trips.check(table, totals, commits=1)
                times = re.search(
                    r"rows in ([\d.]+) s, ([\d.]+) s of it without the cluster", log.read_text()
                )
                assert times, log.read_text()
                details[name] = [times[1], times[2], _shares(cluster)]
        if session.peer_rounds:
            seconds[PEER] = best_of(session.peer_rounds, {PEER: peer})[PEER].seconds

    heading = ["Tool", "Seconds", "Less Spark's start", "Driver alone", "In each worker's tasks"]
    rows = [[name, f"{took:.1f}", *details.get(name, [""] * 3)] for name, took in seconds.items()]
    share = seconds["levada, two workers"] / seconds[PEER] if PEER in seconds else None
    return Report(
        f"Kafka to Hudi on Spark: {RECORDS:,} upserts",
        [heading, *rows],
        "hudi-rs finds every key once, with its highest ts",
        [Target("time, two workers,", share, 1 / LEAST_TIMES_HUDI, "× Hudi's")] if share else [],
    )
