"""Jobs that ask how soon levada answers, and how little it costs to wait."""

import statistics
import subprocess
import threading
import time
from collections.abc import Sequence

from bench import orders
from bench.report import Report, Target
from bench.session import Session
from harness.levada import parse_record

LAUNCHES = 11
TRANSACTIONS_PER_SECOND = 1000
LOAD_SECONDS = 10
IDLE_SECONDS = 10


def first_row(session: Session) -> Report:
    """The time from launch to the first whole line, for a copy and for a stream."""

    def milliseconds(source: str, operation: str) -> float:
        process = session.levada.spawn("run", "--quiet", "--from", source, stdout=subprocess.PIPE)
        assert process.stdout is not None
        with process.stdout:
            line = process.stdout.readline()
            elapsed = time.perf_counter() - process.started_at
            process.kill()
        assert line and parse_record(line)["op"] == operation, f"{source} began with {line!r}"
        return elapsed * 1000

    table, targets = [["Start", "Median ms", "Slowest ms"]], []
    for name, start, operation in (("copy", "snapshot", "READ"), ("stream", "earliest", "CREATE")):
        source = session.orders_server.url(orders.DATABASE, start=start)
        times = [milliseconds(source, operation) for _ in range(LAUNCHES)]
        table.append([name, f"{statistics.median(times):.1f}", f"{max(times):.1f}"])
        targets.append(Target(f"first row of a {name}", statistics.median(times), 150, " ms"))
    checked = "each launch began with a record of the expected operation"
    return Report(f"Launch to first row: {LAUNCHES} launches", table, checked, targets)


def latency(session: Session) -> Report:
    """The time from a commit to its line of output, at 1,000 transactions a second."""
    count = TRANSACTIONS_PER_SECOND * LOAD_SECONDS
    sent: list[float] = []
    acknowledged: list[float] = []
    arrivals: list[tuple[float, bytes]] = []

    with orders.new_server() as server:
        database = server.create_database()
        server.execute("CREATE TABLE events (id INT PRIMARY KEY, note VARCHAR(100))")
        source = server.url(database, start=server.position())
        server.execute("INSERT INTO events VALUES (-1, 'once this comes out, levada is ready')")
        process = session.levada.spawn("run", "--quiet", "--from", source, stdout=subprocess.PIPE)
        output = process.stdout
        assert output is not None and output.readline(), "levada did not start"

        def read() -> None:
            while len(arrivals) < count and (line := output.readline()):
                arrivals.append((time.perf_counter(), line))

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        began = time.perf_counter()
        for number in range(count):
            time.sleep(max(0, began + number / TRANSACTIONS_PER_SECOND - time.perf_counter()))
            sent.append(time.perf_counter())
            server.execute(f"INSERT INTO events VALUES ({number}, REPEAT('x', 100))")
            acknowledged.append(time.perf_counter())
        reader.join(timeout=30)
        process.kill()

    ids = [parse_record(line)["after"]["id"] for _, line in arrivals]
    assert ids == list(range(count)), f"{len(ids)} of {count} rows came, or not in order"
    rate = count / (acknowledged[-1] - began)
    assert rate > 0.95 * TRANSACTIONS_PER_SECOND, f"the machine managed only {rate:.0f} transactions a second"

    def percentiles(ends: Sequence[float]) -> list[float]:
        delays = [(end - start) * 1000 for start, end in zip(sent, ends, strict=True)]
        cuts = statistics.quantiles(delays, n=100)
        return [cuts[49], cuts[98], max(delays)]

    limit, levada = percentiles(acknowledged), percentiles([when for when, _ in arrivals])
    table = [
        ["From sending the INSERT to", "p50 ms", "p99 ms", "Slowest ms"],
        ["limit: the server's OK", *(f"{delay:.2f}" for delay in limit)],
        ["levada's line", *(f"{delay:.2f}" for delay in levada)],
    ]
    title = f"Commit to output: {rate:,.0f} transactions a second"
    return Report(title, table, f"all {count:,} rows came, in order", [Target("p99", levada[1], 5, " ms")])


def idle(session: Session) -> Report:
    """The processor time of following a server that nobody writes to."""
    with session.levada.follow(session.orders_server.url(orders.DATABASE, start="latest")) as live:
        time.sleep(1)
        before = live.process.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        used = live.process.cpu_seconds() - before
        assert live.process.running, f"levada ended:\n{live.stderr}"
        outcome = live.terminate().check()
    assert not outcome.lines, f"an idle server yielded {outcome.lines[0]}"

    table = [["Tool", "CPU s", "Peak MB"], ["levada", f"{used:.2f}", f"{outcome.peak_rss_mb:.0f}"]]
    target = Target("CPU", 100 * used / IDLE_SECONDS, 0.5, "% of a core")
    return Report(f"Idle: {IDLE_SECONDS} seconds", table, "it wrote nothing and stopped cleanly", [target])
