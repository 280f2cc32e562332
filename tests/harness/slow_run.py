"""Holds a copy open, so that a test can write to its tables meanwhile."""

import signal
import subprocess
import time
from pathlib import Path

from harness.levada import COPY_FINISHED, Levada, Record, parse_record


class SlowRun:
    """A run whose output is read only as the test asks, so that the copy lasts as long as the test needs."""

    def __init__(self, levada: Levada, url: str, state: Path) -> None:
        self.arguments: tuple[str | Path, ...] = ("--from", url, "--state", state, "--set", "memory=4MB")
        self.levada = levada
        self.log = state / "log"
        self.lines: list[bytes] = []
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = self.levada.spawn("run", *self.arguments, stdout=subprocess.PIPE, stderr=log)
        assert self.process.stdout is not None
        self.output = self.process.stdout

    def read(self, count: int) -> None:
        for _ in range(count):
            self.lines.append(self.output.readline())
            assert self.lines[-1], self.log.read_text()
            if len(self.lines) % 50 == 0:
                time.sleep(0.002)

    def stop(self) -> None:
        self.process.signal(signal.SIGTERM)
        self.lines += self.output.readlines()
        assert self.process.wait(60).status == 0, self.log.read_text()

    def read_copy(self) -> None:
        while COPY_FINISHED not in self.log.read_text():
            self.read(100)

    def finish(self) -> list[Record]:
        """All records up to the end of the binlog."""
        self.stop()
        return [
            *map(parse_record, self.lines),
            *self.levada.run("run", "--once", *self.arguments).check().records,
        ]
