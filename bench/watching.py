"""What it costs to be watched."""

import statistics
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from bench import orders
from bench.measure import measure
from bench.report import Report, Target
from bench.session import Session
from harness.mysql_server import free_port
from harness.processes import Child, Exit
from harness.watching import Site, ask

# Four times as often as an open page asks, and sixty times as often as Prometheus usually does.
POLL_SECONDS = 0.25
IDLE_SECONDS = 10
PLAIN, WATCHED = "without --http", "scraped and polled"


def cost(session: Session) -> Report:
    """Binlog to JSON with and without --http being scraped and its page polled."""
    source = session.orders_server.url(orders.DATABASE, start="earliest")
    spawn = partial(session.levada.spawn, "run", "--from", source, "--once")
    answers: list[int] = []

    def watched(**streams: Any) -> Child:
        port = free_port()
        process = spawn("--http", str(port), **streams)
        threading.Thread(target=_poll, args=(process, port, answers), daemon=True).start()
        return process

    # One run differs from the next by more than the target, so there are many, and the order alternates.
    runs: dict[str, list[Exit]] = {PLAIN: [], WATCHED: []}
    for turn in range(8 * session.rounds):
        for name in reversed(runs) if turn % 2 else runs:
            runs[name].append(measure(name, watched if name == WATCHED else spawn))
    assert set(answers) == {200}, f"the answers were {set(answers)}"

    table = [["Median run", "Seconds", "CPU s", "Peak MB"]]
    for name, ends in runs.items():
        figures = ((end.seconds, end.cpu_seconds, end.peak_rss_mb) for end in ends)
        seconds, cpu, memory = map(statistics.median, zip(*figures, strict=True))
        table.append([name, f"{seconds:.3f}", f"{cpu:.3f}", f"{memory:.0f}"])
    ratio = statistics.median(b.seconds / a.seconds for a, b in zip(runs[PLAIN], runs[WATCHED], strict=True))
    targets = [
        Target("time added, as the median of the pairs", 100 * (ratio - 1), 2, "%"),
        Target("CPU when idle with --http", _idle_percent(session), 0.5, "% of a core"),
    ]
    checked = f"{len(runs[PLAIN])} pairs of runs ended well, and {len(answers)} requests were answered"
    return Report(f"Watching: {sum(orders.CHANGES.values()):,} changes", table, checked, targets)


def _poll(process: Child, port: int, answers: list[int]) -> None:
    while process.running:
        # The port is closed at the run's start and end.
        with suppress(ConnectionError):
            answers += [ask(port, path).status for path in ("/metrics", "/status.json")]
        time.sleep(POLL_SECONDS)


def _idle_percent(session: Session) -> float:
    site = Site.start(session.levada, "--from", session.orders_server.url(orders.DATABASE, start="latest"))
    site.wait_for(lambda status: status["ready"])
    before = site.live.process.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    used = site.live.process.cpu_seconds() - before
    site.live.terminate().check()
    return 100 * used / IDLE_SECONDS
