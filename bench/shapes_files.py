"""Files, logs and topics in shapes that nothing was tuned for."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from bench import arrow_tools, scaling
from bench.kafka import consumer, kcat
from bench.measure import launcher
from bench.report import Report
from bench.scaling import Limit, Trial, run, shell
from bench.session import Session
from bench.workloads import folders
from harness.installs import cached
from harness.kafka_server import KafkaServer
from harness.processes import check_output

ARROW, ARROW_ROWS = "-?format=arrow", shlex.join(arrow_tools.command("ipc"))
WIDE_ROWS, SMALL_FILE_ROWS, LOG_LINES = 8000, 10_000, 500_000
MESSAGES, PARTITIONS = 200_000, 200

# The shape, its usual records, the source's options, and the limit, which is given the files.
LOGS = {
    "small files": (folders.small_logs, SMALL_FILE_ROWS, "", "cat"),
    "small files, dated names": (folders.dated_logs, SMALL_FILE_ROWS, "", "cat"),
    "small files, dated directories": (folders.dated_directories, SMALL_FILE_ROWS, "", "cat"),
    "500 kB lines": (folders.long_lines, 100, "", "wc --lines"),
    "GBK": (folders.gbk_lines, 150_000, "?charset=gbk", "iconv -f gbk -t utf-8"),
    "gzip": (folders.gzip_lines, LOG_LINES, "", "gzip -dc"),
    "multi-line": (folders.stack_traces, 50_000, "?multiline=^2026-", "grep -c ^2026-"),
}

# The shape, its usual records, and the format in which pyarrow reads it.
FILES = {
    "500-column JSON": (folders.wide_json, WIDE_ROWS // 2, "json"),
    "JSON, members dropped": (folders.sparse_json, WIDE_ROWS // 8, "json"),
    "JSON, members reordered": (folders.shuffled_json, WIDE_ROWS // 8, "json"),
    "500-column CSV": (folders.wide_csv, WIDE_ROWS, "csv"),
    "500-column Parquet": (folders.wide_parquet, WIDE_ROWS, "parquet"),
    "500-column ORC": (folders.wide_orc, WIDE_ROWS, "orc"),
}


def sources(session: Session) -> Report:
    """Logs, files and topics in untuned shapes, beside the quickest tool that reads them."""

    def trials(size: float) -> Iterator[Trial]:
        yield from _logs(session, size)
        yield from _files(session, size)
        yield from _topics(session, broker, size)

    with KafkaServer(optimised=True) as broker:
        return scaling.compare(session, "Untuned files, logs and topics", trials)


def pyarrow_reading(kind: str, folder: Path) -> Limit:
    return Limit(f"pyarrow, {kind}", launcher(arrow_tools.command(kind, folder)), slow_start=True)


def _logs(session: Session, size: float) -> Iterator[Trial]:
    for name, (shape, usual, options, tool) in LOGS.items():
        records = max(1, int(usual * size))
        folder = folders.made(shape, records)
        files = "*/*" if shape is folders.dated_directories else "*"
        # grep stops at the first match if it writes to /dev/null.
        limit = shell(tool.split()[0], f"cd {folder} && {tool} {files}{' | cat' if 'grep' in tool else ''}")
        count = "grep -c ^2026-" if "multiline" in options else scaling.LINES
        yield Trial(f"tail: {name}", run(session, f"tail:{folder}/{files}{options}"), limit, records, count)

    records = int(LOG_LINES * size)
    log = folders.made(folders.lines, records) / "app.log"
    piped = shell("cat into wc", f"cat {log} | wc --lines")
    yield Trial("exec: lines", run(session, f"exec:cat {log}"), piped, records)


def _files(session: Session, size: float) -> Iterator[Trial]:
    for name, (shape, usual, kind) in FILES.items():
        records = int(usual * size)
        folder = folders.made(shape, records)
        launch = run(session, f"file:{folder}", ARROW)
        yield Trial(f"file: {name}", launch, pyarrow_reading(kind, folder), records, ARROW_ROWS)

    records = int(SMALL_FILE_ROWS * size)
    folder = folders.made(folders.small_json, records)
    launch, limit = run(session, f"file:{folder}", ARROW), shell("cat", f"cd {folder} && cat *")
    yield Trial("file: small JSON files", launch, limit, records, ARROW_ROWS)

    # pyarrow reads no Avro, so the same rows in CSV stand in.
    records = int(WIDE_ROWS * size)
    csv = folders.made(folders.wide_csv, records)
    avro = cached(
        f"data/{csv.parent.name}/wide_avro-{records}",
        lambda folder: session.levada.once(f"file:{csv}", "--to", f"file:{folder}?format=avro"),
    )
    launch = run(session, f"file:{avro}", ARROW)
    yield Trial("file: 500-column Avro", launch, pyarrow_reading("csv", csv), records, ARROW_ROWS)


def _topics(session: Session, broker: KafkaServer, size: float) -> Iterator[Trial]:
    records = int(MESSAGES * size)
    topic, file = f"orders-{records}", folders.made(folders.orders, records) / "orders.json"
    broker.create_topic(topic, PARTITIONS)
    broker.end_offsets(topic)  # Waits for the leaders.
    check_output([*kcat(broker), "-P", "-t", topic, "-X", "sticky.partitioning.linger.ms=0", "-l", file])
    limit = Limit("kcat", launcher(consumer(broker, topic)))
    name = f"kafka: {PARTITIONS} partitions"
    yield Trial(name, run(session, broker.url(topic)), limit, records)
    yield Trial(
        f"{name}, JSON", run(session, broker.url(topic, format="json"), ARROW), limit, records, ARROW_ROWS
    )
