"""Runs one levada pipeline on a Spark cluster, over what its source holds now.

    spark-submit --archives levada.tar.gz#levada levada_spark.py trips.yaml
    spark-submit --archives levada.tar.gz#levada levada_spark.py streamer --props trips.properties ...

The arguments are those of `levada step`. One levada, beside this driver, plans the job and commits it. It
orders each stage, whose tasks are levada processes too. Spark schedules them, shuffles their blocks, and
retries them. Nothing here looks inside a block.
"""

from __future__ import annotations  # Clusters may have Python 3.8.

import argparse
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Tuple

from py4j.protocol import Py4JError
from pyspark import RDD, Broadcast, SparkConf, SparkContext, SparkFiles

# A frame is a tag, a length and that many bytes. The tag of a block is its shard.
HEADER = "=iI"
HEADER_BYTES = struct.calcsize(HEADER)
MESSAGE = -1
END = -2

BAD_CONFIG = 78
FAILURE_MARK = "levada failed: "

SECRET = re.compile(
    r"://[^/?]*:[^/?]*@"
    r"|(pass(word|phrase)|secret([._]key)?|token|authorization|jaas\.config|user\.info|\.pem)=",
    re.IGNORECASE,
)
SECRET_REFUSAL = """a secret among the arguments would show in Spark's pages, and on every executor
  hint: put it in the pipeline's file or that of --props, or use an option such as password_file"""

# A block under its shard, the task that made it, and its place among that task's. So keys sort in the
# source's order.
Keyed = Tuple[Tuple[int, int, int], bytes]


def send(pipe: IO[bytes], messages: Iterable[bytes]) -> None:
    """Writes a list of frames."""
    for message in messages:
        pipe.write(struct.pack(HEADER, MESSAGE, len(message)))
        pipe.write(message)
    pipe.write(struct.pack(HEADER, END, 0))
    pipe.flush()


def receive(pipe: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The frames up to the end of a list, or of the output."""
    while len(header := pipe.read(HEADER_BYTES)) == HEADER_BYTES:
        tag, size = struct.unpack(HEADER, header)
        if tag == END or len(frame := pipe.read(size)) < size:
            return
        yield tag, frame


@dataclass(frozen=True)
class Levada:
    """How to start a step, on any machine."""

    installed: str | None
    arguments: Sequence[str]
    shipped: Mapping[str, Path]  # By argument, the files that Spark has copied.

    def program(self) -> str:
        if self.installed:
            return self.installed
        # YARN unpacks archives into the working directory.
        for folder in (SparkFiles.get("levada"), "levada"):
            for found in Path(folder).glob("*/bin/levada"):
                return str(found.absolute())
        raise FileNotFoundError("give spark-submit --archives ARCHIVE#levada, or the driver --levada PATH")

    def task_command(self, step: str) -> list[str]:
        arguments = [SparkFiles.get(self.shipped[a].name) if a in self.shipped else a for a in self.arguments]
        return [self.program(), "step", *arguments, "--do", step]


@dataclass(frozen=True)
class Stage:
    levada: Levada
    step: str
    shards: int
    orders: Broadcast[Sequence[bytes]]  # The brief, and then each task's own message.

    def run(self, number: int, blocks: Iterable[Keyed]) -> Iterator[Keyed]:
        """One task. Its report is a block too, for a shard after the last."""
        brief, *tasks = self.orders.value
        if number >= len(tasks):
            return
        with tempfile.TemporaryDirectory(dir=SparkFiles.getRootDirectory()) as scratch:
            log = Path(scratch, "log")
            inputs = chain([brief, tasks[number]], (block for _, block in blocks))
            with log.open("wb") as stderr, ThreadPoolExecutor(1) as feeder:
                with subprocess.Popen(
                    self.levada.task_command(self.step),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stderr,
                    env={**os.environ, "XDG_STATE_HOME": scratch},
                ) as process:
                    assert process.stdin and process.stdout
                    fed = feeder.submit(feed, os.fdopen(os.dup(process.stdin.fileno()), "wb"), inputs)
                    process.stdin.close()
                    for place, (tag, frame) in enumerate(receive(process.stdout)):
                        yield (self.shards if tag == MESSAGE else tag, number, place), frame
                fed.result()
            said = log.read_text(errors="replace")
        if process.returncode != 0:
            raise RuntimeError(FAILURE_MARK + json.dumps([process.returncode, said[-4000:]]))
        sys.stderr.write(said)


def feed(pipe: IO[bytes], messages: Iterable[bytes]) -> None:
    """A step that ends early says why. One whose input breaks off sees no end of the list, and fails."""
    with suppress(BrokenPipeError), pipe:
        send(pipe, messages)


def shard_of(key: tuple[int, int, int]) -> int:
    return key[0]


class Job:
    """Runs the stages that the coordinator orders."""

    def __init__(self, spark: SparkContext, levada: Levada) -> None:
        self._spark = spark
        self._levada = levada
        self._dealt: RDD[Keyed] | None = None  # By shard, for the next stage that takes blocks.

    def run(self, step: str, shards: int, orders: Sequence[bytes]) -> list[bytes]:
        """Gives a report for each task."""
        self._spark.setJobDescription(step)
        count = len(orders) - 1
        takes_blocks = step in ("route", "write")
        inputs = self._dealt if takes_blocks else self._spark.parallelize([], count)
        assert inputs is not None
        stage = Stage(self._levada, step, shards, self._spark.broadcast(orders))
        outputs = inputs.mapPartitionsWithIndex(stage.run)
        if shards == 0:
            return [report for _, report in self._spark.runJob(outputs, iter, range(count))]

        # Spark keeps the shuffle's files, so fetching the reports runs the tasks for the next stage too.
        dealt = outputs.repartitionAndSortWithinPartitions(shards + 1, shard_of)
        reports = [report for _, report in self._spark.runJob(dealt, iter, [shards])]
        # Both have one partitioner, so each shard gets the keys that were looked up, and then its rows.
        self._dealt = dealt.union(self._dealt) if step == "lookup" else dealt
        assert self._dealt.getNumPartitions() == shards + 1
        return reports


def coordinate(job: Job, command: Sequence[str]) -> int:
    """Gives the exit status. The coordinator commits only after the last stage's reports."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as coordinator:
        assert coordinator.stdin and coordinator.stdout
        try:
            while frames := [frame for _, frame in receive(coordinator.stdout)]:
                step, shards = frames[0].decode().split()
                send(coordinator.stdin, job.run(step, int(shards), frames[1:]))
        except Py4JError as error:
            coordinator.kill()
            return explain(str(error))
    return coordinator.returncode


def explain(failure: str) -> int:
    """Prints what a task's levada said, or else all that Spark did."""
    found = re.search(re.escape(FAILURE_MARK) + r"(\[.*\])", failure)
    status, said = json.loads(found[1]) if found else (1, failure)
    print(said.rstrip(), "error: a task failed, so nothing was committed", sep="\n", file=sys.stderr)
    return BAD_CONFIG if status == BAD_CONFIG else 1


def configuration_files(arguments: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """The pipeline's file, or HoodieStreamer's properties. Any other file that is named may be data."""
    for before, argument in zip(["", *arguments], arguments):
        file = Path(re.sub("^file:(//)?", "", argument) if before == "--props" else argument)
        if (before in ("", "--props") or file.suffix in (".yaml", ".yml")) and file.is_file():
            yield argument, file


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--levada", metavar="PATH", help="the program, if every machine has it there")
    parser.add_argument(
        "--slots", type=int, metavar="N", help="tasks at once (default: the executors' cores)"
    )
    parser.add_argument("--props", help=argparse.SUPPRESS)
    own, arguments = parser.parse_known_args()
    arguments += ["--props", own.props] if own.props else []
    if any(map(SECRET.search, arguments)):
        print(f"error: {SECRET_REFUSAL}", file=sys.stderr)
        return BAD_CONFIG

    with SparkContext(conf=SparkConf().setIfMissing("spark.app.name", "levada")) as spark:
        shipped = dict(configuration_files(arguments))
        for file in shipped.values():
            spark.addFile(str(file.absolute()))
        levada = Levada(own.levada, arguments, shipped)
        try:
            program = levada.program()
        except FileNotFoundError as error:
            parser.error(str(error))
        # Executors that are still starting do not count in the default.
        slots = own.slots or max(spark.defaultParallelism, int(spark.getConf().get("spark.cores.max", "0")))
        command = [program, "step", *arguments, "--do", "coordinate", "--slots", str(slots)]
        return coordinate(Job(spark, levada), command)


if __name__ == "__main__":
    sys.exit(main())
