"""Runs `levada step` as the Spark driver does, so that a test can act between any two."""

import struct
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from harness.levada import Levada, Outcome

_HEADER = struct.Struct("=iI")
_MESSAGE = -1
_END = -2


def _framed(messages: Iterable[bytes]) -> bytes:
    return b"".join(_HEADER.pack(_MESSAGE, len(each)) + each for each in messages) + _HEADER.pack(_END, 0)


def _frames(pipe: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    while header := pipe.read(_HEADER.size):
        tag, size = _HEADER.unpack(header)
        if tag == _END:
            return
        yield tag, pipe.read(size)


class _TaskFailedError(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Steps:
    """One job. `before` is called with the step and the number of each task. Each runs `attempts` times.

    Tasks run in turn, unless more may run `at_once`.
    """

    def __init__(
        self,
        levada: Levada,
        *arguments: str | Path,
        before: Callable[[str, int], object] = lambda step, number: None,
        attempts: int = 1,
        at_once: int = 1,
    ) -> None:
        self._levada = levada
        self._arguments = arguments
        self._before = before
        self._attempts = attempts
        self._at_once = at_once
        self._dealt: dict[int, list[bytes]] = {}
        self.tasks: dict[str, int] = {}

    def run(self, slots: int = 2) -> Outcome:
        with tempfile.TemporaryFile("ab+") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            command = ["step", *self._arguments, "--do", "coordinate", "--slots", str(slots)]
            coordinator = self._levada.spawn(*command, env=None, **pipes)
            assert coordinator.stdin
            assert coordinator.stdout
            try:
                with coordinator.stdin as answers, coordinator.stdout as orders:
                    while frames := [frame for _, frame in _frames(orders)]:
                        answers.write(_framed(self._stage(frames[0].decode().split()[0], frames[1:], log)))
                        answers.flush()
                status = coordinator.wait(60).status
            except _TaskFailedError as failure:
                status = failure.status
            finally:
                ended = coordinator.wait(60)
            log.seek(0)
            return Outcome(status, [], log.read().decode(), ended.peak_rss_mb)

    def _stage(self, step: str, orders: list[bytes], log: IO[bytes]) -> list[bytes]:
        brief, *tasks = orders
        self.tasks[step] = len(tasks)

        def run(number: int) -> list[tuple[int, bytes]]:
            self._before(step, number)
            blocks = self._dealt.get(number, []) if step in ("route", "write") else []
            attempts = [self._task(step, [brief, tasks[number], *blocks], log) for _ in range(self._attempts)]
            return attempts[number % self._attempts]

        made: dict[int, list[bytes]] = defaultdict(list)
        with ThreadPoolExecutor(self._at_once) as pool:
            for frames in (pool.map if self._at_once > 1 else map)(run, range(len(tasks))):
                for tag, frame in frames:
                    made[tag].append(frame)
        reports = made.pop(_MESSAGE, [])
        if step == "lookup":
            made = {
                shard: made.get(shard, []) + self._dealt.get(shard, []) for shard in {*made, *self._dealt}
            }
        self._dealt = made
        return reports

    def _task(self, step: str, messages: list[bytes], log: IO[bytes]) -> list[tuple[int, bytes]]:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as made:
            given.write(_framed(messages))
            given.seek(0)
            command = ["step", *self._arguments, "--do", step]
            if status := self._levada.spawn(*command, stdin=given, stdout=made, stderr=log).wait(300).status:
                raise _TaskFailedError(status)
            made.seek(0)
            return list(_frames(made))
