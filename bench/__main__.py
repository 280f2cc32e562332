"""Runs jobs through levada, their limits and their peers. Ends with status 1 if a target is missed."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from bench import (
    canal,
    compat,
    decoding,
    drift,
    files,
    formats,
    kafka,
    lake,
    lake_s3,
    lake_spark,
    logs,
    responsiveness,
    shapes,
    shapes_files,
    shapes_formats,
    shapes_tables,
    slow_network,
    sync,
    throughput,
    transforms,
    watching,
)
from bench.report import Report
from bench.session import Session

# A job is a function from the session to a report. Its docstring is its help.
JOBS: dict[str, Callable[[Session], Report]] = {
    "binlog": throughput.binlog,
    "copy": throughput.copy,
    "formats": formats.formats,
    "kafka": kafka.to_kafka,
    "from-kafka": kafka.from_kafka,
    "canal": canal.serve,
    "logs-kafka": logs.to_kafka,
    "logs-stdout": logs.to_stdout,
    "logs-files": files.files,
    "logs-quiet": logs.quiet,
    "logs-latency": logs.latency,
    "decoding": decoding.decoding,
    "hudi": lake.to_hudi,
    "hudi-small": lake.small_commits,
    "hudi-s3": lake_s3.to_minio,
    "hudi-spark": lake_spark.on_cluster,
    "first-load": sync.first_load,
    "load-memory": sync.memory,
    "apply": sync.replication,
    "drift": drift.mend,
    "drift-memory": drift.memory,
    "shapes": shapes.capture,
    "shapes-sinks": shapes.delivery,
    "shapes-files": shapes_files.sources,
    "shapes-tables": shapes_tables.sources,
    "shapes-formats": shapes_formats.outputs,
    "compat": compat.commands,
    "slow-network": slow_network.delayed,
    "transforms": transforms.cost,
    "watching": watching.cost,
    "first-row": responsiveness.first_row,
    "latency": responsiveness.latency,
    "idle": responsiveness.idle,
}


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else os.uname().machine
    return (
        f"{os.process_cpu_count()} cores of {processor}; load average {os.getloadavg()[0]:.1f} at the start"
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog="jobs:\n" + "\n".join(f"  {name:<16}{job.__doc__}" for name, job in JOBS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("jobs", nargs="*", choices=JOBS, metavar="JOB", help="default: all")
    parser.add_argument("--rounds", type=int, default=5, help="runs of levada and of the limit (default: 5)")
    parser.add_argument("--peer-rounds", type=int, default=2, help="runs of each peer (default: 2)")
    parser.add_argument(
        "--no-peers", action="store_const", const=0, dest="peer_rounds", help="leave them out"
    )
    parser.add_argument(
        "--reload", action="store_true", help="run the workload anew instead of using the cache"
    )
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="of jobs at three sizes, the paths to time"
    )
    args = parser.parse_args()

    print(describe_machine(), end="\n\n", flush=True)
    missed = False
    with Session(args.rounds, args.peer_rounds, args.reload, args.only) as session:
        for name in args.jobs or JOBS:
            print(f"running {name}", file=sys.stderr)
            report = JOBS[name](session)
            print(report, flush=True)
            missed |= not all(target.holds for target in report.targets)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
