"""Times whole processes."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace

from harness.processes import Child, Command, Exit

# Starts a process with the given `stdout` and `stderr`.
type Launcher = Callable[..., Child]


def launcher(command: Command) -> Launcher:
    return lambda **streams: Child(command, stdin=subprocess.DEVNULL, **streams)


def measure(name: str, launch: Launcher) -> Exit:
    """Runs a process to its end, which must be a success, and discards its output."""
    with tempfile.TemporaryFile() as log:
        ended = launch(stdout=subprocess.DEVNULL, stderr=log).wait()
        if ended.status != 0:
            log.seek(0)
            said = log.read()[-4000:].decode(errors="replace")
            raise RuntimeError(f"{name} ended with status {ended.status}:\n{said}")
    print(f"  {name}: {ended.seconds:.2f} s", file=sys.stderr)
    return ended


def best_of(rounds: int, launchers: Mapping[str, Launcher]) -> dict[str, Exit]:
    """Each tool's fastest run, with the most memory that any of its runs took.

    The tools take turns, so that a noisy spell on the machine does not fall on one alone.
    """
    runs: dict[str, list[Exit]] = {name: [] for name in launchers}
    for _ in range(rounds):
        for name, launch in launchers.items():
            runs[name].append(measure(name, launch))
    return {
        name: replace(
            min(ends, key=lambda end: end.seconds), peak_rss_mb=max(end.peak_rss_mb for end in ends)
        )
        for name, ends in runs.items()
    }
