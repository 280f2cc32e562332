"""Spark with Hudi, kept running so that it and levada can take turns at a table."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.peers import hudi
from harness.levada import Record


class Spark:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def sql(self, *statements: str) -> list[Record]:
        """Runs each statement, which must succeed, and gives the rows of the last."""
        assert self._process.stdin
        assert self._process.stdout
        rows: list[Record] | str = []
        for statement in statements:
            print(" ".join(statement.splitlines()), file=self._process.stdin, flush=True)
            rows = json.loads(self._process.stdout.readline())
            assert not isinstance(rows, str), f"{statement}\n{rows}"
        assert not isinstance(rows, str)
        return rows


@contextmanager
def running(version: str, scratch: Path) -> Iterator[Spark]:
    """One session with that release of Hudi. Its log is spark.log in `scratch`."""
    command = hudi.sql(version, Path("/dev/stdin"), scratch)
    pipe = subprocess.PIPE
    with (
        (scratch / "spark.log").open("w") as log,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, cwd=scratch, encoding="utf-8"
        ) as process,
    ):
        try:
            yield Spark(process)
        finally:
            process.kill()
