"""Runs the levada binary as a user would."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

from harness.installs import REPOSITORY
from harness.processes import Child

READY = "reading the binlog"
COPY_FINISHED = "copy finished"

type Record = dict[str, Any]


def levada_binary() -> Path:
    path = Path(os.environ.get("LEVADA") or REPOSITORY / "build/levada").absolute()
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not there: run `make build`, or name the binary in LEVADA")
    return path


def parse_record(line: str | bytes) -> Record:
    """Parses a line of JSON. A number with a fraction or an exponent becomes a Decimal, with every digit."""
    record: Record = json.loads(line, parse_float=Decimal)
    return record


@dataclass(frozen=True)
class Outcome:
    """What a finished run left. `lines` are without their line ends; a negative status is a signal."""

    status: int
    lines: list[str]
    stderr: str
    peak_rss_mb: float

    @cached_property
    def records(self) -> list[Record]:
        return [parse_record(line) for line in self.lines]

    @property
    def stdout(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    def check(self) -> Self:
        """Asserts that the run succeeded."""
        assert self.status == 0, f"levada ended with status {self.status}:\n{self.stderr}"
        return self


class LiveLevada:
    """A running levada whose output is gathered as it comes.

    A wait that times out, or that the process can no longer satisfy, fails with the process's log.
    Only whole lines count: one that a kill cut short is dropped.
    """

    def __init__(self, process: Child, keep_output: bool) -> None:
        self.process = process
        self.line_count = 0
        self._keep_output = keep_output
        self._lines: list[bytes] = []
        self._records: list[Record] = []
        self._log: list[bytes] = []
        self._changed = threading.Condition()
        self._open_streams = 2
        for stream, take in ((process.stdout, self._take_line), (process.stderr, self._log.append)):
            threading.Thread(target=self._read, args=(stream, take), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()

    @property
    def lines(self) -> list[str]:
        with self._changed:
            return [line.decode() for line in self._lines]

    @property
    def records(self) -> list[Record]:
        with self._changed:
            self._records += map(parse_record, self._lines[len(self._records) :])
            return list(self._records)

    @property
    def stderr(self) -> str:
        with self._changed:
            return b"".join(self._log).decode(errors="replace")

    def peak_rss_mb(self) -> float:
        return self.process.peak_rss_mb()

    def wait_for(self, wanted: int | Callable[[list[Record]], object], timeout: float = 60) -> list[Record]:
        """Waits for a number of records in all, or for a predicate to hold of them. Returns all so far."""
        if isinstance(wanted, int):
            self._wait(lambda: self.line_count >= wanted, f"{wanted} records", timeout)
        else:
            self._wait(lambda: wanted(self.records), "the wanted records", timeout)
        return self.records

    def wait_for_log(self, text: str, timeout: float = 60, times: int = 1) -> None:
        self._wait(lambda: self.stderr.count(text) >= times, f"{text!r} in the log", timeout)

    def wait(self, timeout: float = 60) -> Outcome:
        """Waits for the process to end by itself."""
        self._wait(lambda: self._open_streams == 0, "the end", timeout)
        ended = self.process.wait(timeout)
        return Outcome(ended.status, self.lines, self.stderr, ended.peak_rss_mb)

    def terminate(self, timeout: float = 60) -> Outcome:
        self.process.signal(signal.SIGTERM)
        return self.wait(timeout)

    def kill(self) -> Outcome:
        self.process.kill()
        return self.wait()

    def _wait(self, condition: Callable[[], object], what: str, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: condition() or self._open_streams == 0, timeout)
            if not condition():
                why = f"{timeout} s passed" if self._open_streams else "levada ended"
                raise AssertionError(
                    f"{why} before {what}, after {self.line_count} lines. Log:\n{self.stderr}"
                )

    def _take_line(self, line: bytes) -> None:
        if line.endswith(b"\n"):
            self.line_count += 1
            if self._keep_output:
                self._lines.append(line[:-1])

    def _read(self, stream: IO[bytes], take: Callable[[bytes], None]) -> None:
        with stream:
            for line in stream:
                with self._changed:
                    take(line)
                    self._changed.notify_all()
        with self._changed:
            self._open_streams -= 1
            self._changed.notify_all()


class Levada:
    """Starts levada with `state_home` as its XDG_STATE_HOME. close() kills what is still running."""

    def __init__(self, state_home: Path) -> None:
        self.state_home = state_home
        self._started: list[Child] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(
        self, *arguments: str | Path, env: Mapping[str, str] | None = None, timeout: float = 120
    ) -> Outcome:
        """Runs `levada ARGUMENTS` to its end, whatever its status."""
        with self.start(*arguments, env=env, ready=None) as live:
            return live.wait(timeout)

    def once(self, source: str, *arguments: str | Path, timeout: float = 120) -> Outcome:
        """Runs `levada run --from SOURCE --once ARGUMENTS`, which must succeed."""
        return self.run("run", "--from", source, "--once", *arguments, timeout=timeout).check()

    def start(
        self,
        *arguments: str | Path,
        env: Mapping[str, str] | None = None,
        ready: str | None = READY,
        keep_output: bool = True,
    ) -> LiveLevada:
        """Starts `levada ARGUMENTS` and waits for `ready` in its log.

        Without `keep_output`, lines are only counted, which suits outputs larger than memory.
        """
        process = self.spawn(*arguments, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        live = LiveLevada(process, keep_output)
        if ready is not None:
            live.wait_for_log(ready)
        return live

    def follow(self, source: str, *arguments: str | Path) -> LiveLevada:
        """Starts `levada run --from SOURCE ARGUMENTS` and waits until it reads the binlog."""
        return self.start("run", "--from", source, *arguments)

    def stopped_midway(self, *arguments: str | Path) -> list[str]:
        """The lines of a run that is asked to stop while its output is unread, and so holds it back."""
        process = self.spawn(*arguments, stdout=subprocess.PIPE)
        assert process.stdout is not None
        with process.stdout as output:
            first = output.readline()
            process.signal(signal.SIGTERM)
            lines = (first + output.read()).decode().splitlines()
        assert process.wait(60).status == 0
        return lines

    def spawn(self, *arguments: str | Path, env: Mapping[str, str] | None = None, **streams: Any) -> Child:
        """Starts `levada ARGUMENTS` and leaves its `stdout` and `stderr` to the caller."""
        variables = {"XDG_STATE_HOME": str(self.state_home), "AWS_EC2_METADATA_DISABLED": "true"}
        streams.setdefault("stdin", subprocess.DEVNULL)
        process = Child(
            [levada_binary(), *arguments], env={**os.environ, **variables, **(env or {})}, **streams
        )
        self._started.append(process)
        return process

    def close(self) -> None:
        for process in self._started:
            process.kill()
