"""Child processes that are measured, and that never outlive this one."""

import os
import re
import resource
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

type Command = Sequence[str | Path]


def check_output(command: Command, stdin: bytes = b"") -> str:
    """Runs a command to its end and returns its output. A failure carries what the command said."""
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode != 0:
        said = (done.stdout + done.stderr).decode(errors="replace")[-4000:]
        raise RuntimeError(f"{' '.join(map(str, command))} ended with status {done.returncode}:\n{said}")
    return done.stdout.decode(errors="replace")


def wait_until(condition: Callable[[], object], what: str, timeout: float = 60) -> None:
    """Polls `condition` until it holds. `what` names it in the TimeoutError."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.02)


class Server(ABC):
    """In a `with` block it is running. It is closed at the block's end, or if it does not start."""

    @abstractmethod
    def start(self) -> Self: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True)
class Exit:
    """How a process ended, and what it cost. A negative status is a signal."""

    status: int
    seconds: float
    cpu_seconds: float
    peak_rss_mb: float


class Child:
    """A running program. It has a session of its own, so that a Ctrl-C reaches only its owner."""

    def __init__(self, command: Command, **popen_options: Any) -> None:
        started: Future[subprocess.Popen[bytes]] = Future()
        self._exit: Future[Exit] = Future()
        self._peak_rss_kb = 0
        self.started_at = time.perf_counter()
        threading.Thread(target=self._run, args=(command, popen_options, started), daemon=True).start()
        process = started.result()
        self.pid, self.stdin, self.stdout, self.stderr = (
            process.pid,
            process.stdin,
            process.stdout,
            process.stderr,
        )
        threading.Thread(target=self._watch_memory, daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._exit.done()

    def signal(self, number: signal.Signals) -> None:
        if self.running:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def wait(self, timeout: float | None = None) -> Exit:
        """Raises TimeoutError if the program is still running after `timeout` seconds."""
        return self._exit.result(timeout)

    def kill(self) -> Exit:
        self.signal(signal.SIGKILL)
        return self.wait()

    def peak_rss_mb(self) -> float:
        """The most memory that the program has held so far."""
        if not self.running:
            return self.wait().peak_rss_mb
        with suppress(OSError):
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text()):
                self._peak_rss_kb = int(found[1])
        return self._peak_rss_kb / 1024

    def cpu_seconds(self) -> float:
        """The processor time that the program has used so far."""
        if not self.running:
            return self.wait().cpu_seconds
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _run(
        self, command: Command, options: dict[str, Any], started: Future[subprocess.Popen[bytes]]
    ) -> None:
        # The kernel sends the death signal when the thread that forked ends, so that thread also waits.
        try:
            guarded = ["setpriv", "--pdeathsig", "KILL", *command]
            process = subprocess.Popen(guarded, start_new_session=True, **options)
        except Exception as error:
            started.set_exception(error)
            return
        inherited_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        started.set_result(process)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - self.started_at
        process.returncode = os.waitstatus_to_exitcode(status)
        # ru_maxrss is exact, but starts from the parent's peak. Below that, only the samples tell.
        peak_kb = usage.ru_maxrss if usage.ru_maxrss > inherited_kb else self._peak_rss_kb
        self._exit.set_result(
            Exit(process.returncode, seconds, usage.ru_utime + usage.ru_stime, peak_kb / 1024)
        )

    def _watch_memory(self) -> None:
        while self.running:
            self.peak_rss_mb()
            time.sleep(0.01 if time.perf_counter() - self.started_at < 2 else 0.1)


class Daemon(Child):
    """A server's process, which appends all that it says to `log`."""

    def __init__(self, name: str, command: Command, log: Path, **options: Any) -> None:
        self._name, self._log = name, log
        with log.open("ab") as file:
            super().__init__(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, **options)

    def await_start(self, is_ready: Callable[[], object]) -> None:
        wait_until(lambda: not self.running or is_ready(), f"{self._name} to start", timeout=300)
        if not self.running:
            raise RuntimeError(
                f"{self._name} did not start:\n{self._log.read_text(errors='replace')[-4000:]}"
            )
