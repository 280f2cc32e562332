"""Times paths at three sizes, each beside its limit."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.measure import Launcher, best_of, launcher
from bench.report import Report, Target
from bench.session import Session
from harness.processes import Command, Exit

SIZES = TINY, USUAL, TENFOLD = 0.001, 1.0, 10.0
MOST_TIMES_LIMIT = 3
LEAST_TIMES_PEER = 10
MOST_GROWTH = 1.2 * TENFOLD / USUAL
LINES = "wc --lines"


@dataclass(frozen=True)
class Limit:
    """Paths that share one have it timed once. With `slow_start`, its time on tiny input is taken off."""

    name: str
    launch: Launcher
    slow_start: bool = False


@dataclass(frozen=True)
class Trial:
    """A path at one size.

    `count` is a shell command that counts the rows on standard output, or a function that counts those
    which the last run stored. `peer` is timed only at the largest size, and if the limit is out of reach.
    """

    name: str
    launch: Launcher
    limit: Limit
    rows: int
    count: str | Callable[[], int] = LINES
    most_rounds: int = sys.maxsize
    peer: Limit | None = None


@dataclass(frozen=True)
class _Cost:
    levada: Exit
    limit: Limit
    limit_seconds: float
    peer: Limit | None
    peer_seconds: float


def once(session: Session, *arguments: str | Path) -> Launcher:
    return partial(session.levada.spawn, *arguments, "--once")


def run(session: Session, source: str, sink: str = "-", *more: str | Path) -> Launcher:
    return once(session, "run", "--from", source, "--to", sink, *more)


def pipeline(session: Session, folder: Path, source: str, **keys: object) -> Launcher:
    """Its file in `folder` lasts until the next call."""
    (folder / "pipeline.yaml").write_text(json.dumps({"source": source, **keys}))
    return once(session, "run", folder / "pipeline.yaml")


def after(prepare: Callable[[], object], launch: Launcher) -> Launcher:
    """The preparation is not timed."""
    return lambda **streams: (prepare(), launch(**streams))[1]


def shell(name: str, script: str) -> Limit:
    return Limit(name, launcher(["sh", "-c", script]))


def peer(name: str, command: Callable[[], Command]) -> Limit:
    """Making the command may install the peer, so that waits until it is needed."""
    return Limit(name, lambda **streams: launcher(command())(**streams))


def compare(session: Session, title: str, trials: Callable[[float], Iterable[Trial]]) -> Report:
    """`trials` gives the same paths for each size, and each has run before the next is asked for."""
    costs: dict[str, list[_Cost]] = defaultdict(list)
    for size in SIZES:
        print(f"  at size {size:g}", file=sys.stderr)
        limits: dict[Limit, float] = {}
        for trial in trials(size):
            if re.search(session.only, trial.name):
                costs[trial.name].append(_measure(session, trial, size, limits))

    table = [
        ["Path", "Tiny", "Usual", "Tenfold", "Growth", "Peak MB", "Limit", "Its seconds", "× limit", "Peer"]
    ]
    ratios = {name: _times_limit(tiny, tenfold) for name, (tiny, _, tenfold) in costs.items()}
    growths = {name: ten.levada.seconds / one.levada.seconds for name, (_, one, ten) in costs.items()}
    shares = {name: ten.levada.seconds / ten.peer_seconds for name, (*_, ten) in costs.items() if ten.peer}
    for name in sorted(costs, key=lambda name: -ratios[name]):
        seconds = [f"{cost.levada.seconds:.2f}" for cost in costs[name]]
        peaks = ", ".join(f"{cost.levada.peak_rss_mb:.0f}" for cost in costs[name])
        bounds = ", ".join(f"{cost.limit_seconds:.2f}" for cost in costs[name])
        last = costs[name][-1]
        peer = f"{last.peer.name}: {last.peer_seconds:.2f}" if last.peer else ""
        limit = [last.limit.name, bounds, f"{ratios[name]:.1f}"]
        table.append([name, *seconds, f"{growths[name]:.1f}", peaks, *limit, peer])
    peerless = {name: ratio for name, ratio in ratios.items() if name not in shares}
    targets = [
        Target(f"{what}, of {worst},", figures[worst], most, unit)
        for what, figures, most, unit in [
            ("the highest ratio", peerless, MOST_TIMES_LIMIT, "× the limit"),
            ("the smallest lead", shares, 1 / LEAST_TIMES_PEER, "× the peer's time"),
            ("the steepest growth", growths, MOST_GROWTH, "× the time"),
        ]
        for worst in sorted(figures, key=figures.__getitem__)[-1:]
    ]
    checked = "the count of rows: in a sink at each size, and on standard output at the two smaller"
    return Report(f"{title}, in seconds", table, checked, targets)


def _measure(session: Session, trial: Trial, size: float, limits: dict[Limit, float]) -> _Cost:
    # levada runs last, so that what it stored is there to be counted.
    launchers = {} if trial.limit in limits else {f"limit: {trial.limit.name}": trial.limit.launch}
    rounds = min(session.rounds, trial.most_rounds)
    *bounds, levada = best_of(rounds, launchers | {trial.name: trial.launch}).values()
    if bounds:
        limits[trial.limit] = bounds[0].seconds
    if callable(trial.count) or size != TENFOLD:
        found = trial.count() if callable(trial.count) else _count_output(trial.launch, trial.count)
        assert found == trial.rows, f"{trial.name} gave {found} rows, not {trial.rows}"
    misses = size == TENFOLD and levada.seconds > MOST_TIMES_LIMIT * limits[trial.limit]
    peer = trial.peer if misses and session.peer_rounds else None
    if peer and peer not in limits:
        limits[peer] = best_of(session.peer_rounds, {peer.name: peer.launch})[peer.name].seconds
    return _Cost(levada, trial.limit, limits[trial.limit], peer, limits[peer] if peer else 0)


def _count_output(launch: Launcher, counter: str) -> int:
    process = launch(stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdout is not None
    with process.stdout as output:
        found = int(subprocess.check_output(["sh", "-c", counter], stdin=output))
    assert process.wait().status == 0, "levada failed"
    return found


def _times_limit(tiny: _Cost, tenfold: _Cost) -> float:
    start = tiny.limit_seconds if tiny.limit.slow_start else 0
    return tenfold.levada.seconds / max(tenfold.limit_seconds - start, 0.001)
