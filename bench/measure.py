"""Times whole processes."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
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


def best(runs: Sequence[Exit]) -> Exit:
    """The fastest, with the most memory that any took."""
    return replace(min(runs, key=lambda run: run.seconds), peak_rss_mb=max(run.peak_rss_mb for run in runs))


def best_of(rounds: int, launchers: Mapping[str, Launcher]) -> dict[str, Exit]:
    """The tools take turns, so that a noisy spell on the machine does not fall on one alone."""
    runs: dict[str, list[Exit]] = {name: [] for name in launchers}
    for _ in range(rounds):
        for name, launch in launchers.items():
            runs[name].append(measure(name, launch))
    return {name: best(ends) for name, ends in runs.items()}
