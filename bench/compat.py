"""The commands that run other tools' configurations, each beside the `levada run` that does the same."""

import itertools
import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

import kettle_files
from bench import arrow_tools, orders, scaling
from bench.measure import Launcher
from bench.report import Report
from bench.scaled_shapes import Loaded, loaded
from bench.scaling import Limit, Trial, after, once, pipeline, run
from bench.session import Session
from bench.shapes import DATABASE
from bench.workloads import folders
from harness import lake
from harness.kafka_server import KafkaServer
from harness.mysql_server import HOST, MySqlServer
from harness.processes import check_output
from harness.streamer import Streamer

RECORDS, LINES = 50_000, 500_000


def commands(session: Session) -> Report:
    """flink-cdc, canal, kettle, streamer and flume, each beside the equal `levada run`."""
    scratch = Path(session.enter_context(tempfile.TemporaryDirectory()))

    def trials(size: float) -> Iterator[Trial]:
        data = loaded("many-tables", size)
        with data.server() as server:
            yield from _flink_cdc(session, scratch, server, data)
            yield _canal(session, scratch, server, data, broker)
        data = loaded("scattered", size)
        with data.server() as server:
            yield _kettle(session, scratch, server, data)
        yield _streamer(session, scratch, int(RECORDS * size))
        yield _flume(session, scratch, int(LINES * size))

    with KafkaServer(optimised=True) as broker:
        return scaling.compare(session, "Other tools' configurations", trials)


def _equal(launch: Launcher) -> Limit:
    return Limit("levada run", launch)


def _properties(path: Path, keys: Mapping[str, object], prefix: str = "") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{prefix}{key} = {value}\n" for key, value in keys.items()))
    return path


def _into_empty(folder: Path, launch: Launcher) -> Launcher:
    return after(partial(shutil.rmtree, folder, ignore_errors=True), launch)


def _flink_cdc(session: Session, scratch: Path, server: MySqlServer, data: Loaded) -> Iterator[Trial]:
    tables, theirs = rf"{DATABASE}.\.*", scratch / "flink.yaml"
    source = {"type": "mysql", "hostname": HOST, "port": server.port, "username": "root", "password": ""}
    source |= {"tables": tables, "scan.startup.mode": "earliest-offset"}
    rule = {"source-table": tables, "projection": r"\*, UPPER(name) AS loud", "filter": "total >= 0"}
    steps = [{"filter": "total >= 0"}, {"compute": {"columns": {"loud": "upper(name)"}}}]
    for name, (rules, transforms) in {"": ({}, []), ", transformed": ({"transform": [rule]}, steps)}.items():
        theirs.write_text(json.dumps({"source": source, "sink": {"type": "values"}, **rules}))
        limit = _equal(
            pipeline(session, scratch, server.url(DATABASE, start="earliest"), transforms=transforms)
        )
        yield Trial(f"flink-cdc: 300 tables{name}", once(session, "flink-cdc", theirs), limit, data.changes)


def _canal(session: Session, scratch: Path, server: MySqlServer, data: Loaded, broker: KafkaServer) -> Trial:
    topics = (f"canal-{server.port}-{number}" for number in itertools.count())
    topic = ""
    conf = _properties(
        scratch / "canal/canal.properties",
        {
            "serverMode": "kafka",
            "destinations": "example",
            "mq.servers": broker.address,
            "mq.flatMessage": "true",
        },
        "canal.",
    ).parent
    instance = {
        "instance.master.address": f"{HOST}:{server.port}",
        "instance.master.journal.name": orders.FIRST_BINLOG,
        "instance.master.position": 4,
        "instance.dbUsername": "root",
        "instance.filter.query.ddl": "true",
    }

    def renew() -> str:
        nonlocal topic
        broker.create_topic(topic := next(topics))
        _properties(conf / "example/instance.properties", instance | {"mq.topic": topic}, "canal.")
        return topic

    source = server.url(DATABASE, start="earliest")
    return Trial(
        "canal: 300 tables to Kafka",
        lambda **streams: once(session, "canal", conf, "--name", renew())(**streams),
        _equal(lambda **streams: run(session, source, broker.url(renew(), format="canal-json"))(**streams)),
        data.changes,
        lambda: sum(len(json.loads(each.value or "")["data"] or ()) for each in broker.scan(topic)),
    )


def _kettle(session: Session, scratch: Path, server: MySqlServer, data: Loaded) -> Trial:
    file, query = scratch / "kettle.db", "SELECT id, owner, hits FROM t"

    def execute(script: str) -> list[tuple[int]]:
        with closing(sqlite3.connect(file, autocommit=True)) as connection:
            return connection.execute(script).fetchall()

    def renew() -> None:
        file.unlink(missing_ok=True)
        execute("CREATE TABLE t (id TEXT PRIMARY KEY, owner TEXT, hits INTEGER)")

    mysql = {
        "type": "MYSQL",
        "server": HOST,
        "port": str(server.port),
        "database": DATABASE,
        "username": "root",
    }
    steps = [
        kettle_files.table_input("Input", query),
        kettle_files.writer("InsertUpdate", "t", "id", "id owner hits"),
    ]
    ends = {"source": mysql, "target": {"type": "SQLITE", "database": str(file)}}
    saved = kettle_files.save(scratch / "sync.ktr", [steps], ends)
    equal = run(
        session, server.url(DATABASE, capture="copy", query=query, table="t", key="id"), f"sqlite:{file}"
    )
    launch, limit = after(renew, once(session, "kettle", saved)), _equal(after(renew, equal))
    return Trial(
        "kettle: text keys to SQLite",
        launch,
        limit,
        data.inserts,
        lambda: execute("SELECT COUNT(*) FROM t")[0][0],
    )


def _streamer(session: Session, scratch: Path, records: int) -> Trial:
    folder, table = folders.made(folders.orders, records), scratch / "orders"
    streamer = Streamer(session.levada, table, "JsonDFSSource", "--source-ordering-field", "ts")
    streamer.conf |= {".source.dfs.root": folder, "hoodie.datasource.write.partitionpath.field": "shop"}
    launch = _into_empty(table, partial(session.levada.spawn, *streamer.command()))
    equal = run(session, f"file:{folder}", lake.url(table, key="id", partition="shop", ordering="ts"))
    stored = partial(arrow_tools.parquet_rows, table)
    return Trial("streamer: 200 partitions", launch, _equal(_into_empty(table, equal)), records, stored)


def _flume(session: Session, scratch: Path, lines: int) -> Trial:
    log, out = folders.made(folders.lines, lines) / "app.log", scratch / "flume"
    source = {"type": "TAILDIR", "channels": "c", "filegroups": "f", "filegroups.f": log}
    source |= {
        "positionFile": scratch / "positions.json",
        "interceptors": "t i",
        "interceptors.t.type": "timestamp",
    }
    source |= {"interceptors.i.type": "regex_filter", "interceptors.i.regex": "INFO"}
    agent = {"sources": "r", "channels": "c", "sinks": "k", "channels.c.type": "memory"}
    sink = {"sinks.k.type": "file_roll", "sinks.k.channel": "c", "sinks.k.sink.directory": out}
    keys = {**agent, **sink, **{f"sources.r.{key}": value for key, value in source.items()}}
    launch = once(session, "flume", "-f", _properties(scratch / "agent.conf", keys, "a."))
    steps = [{"stamp": {"columns": {"timestamp": "{now()}"}}}, {"grep": "INFO"}]
    equal = pipeline(session, scratch, f"tail:{log}", transforms=steps, sink=f"file:{out}")

    def stored() -> int:
        return int(check_output(["sh", "-c", f"cat {out}/* | wc --lines"]))

    return Trial(
        "flume: Taildir to files", _into_empty(out, launch), _equal(_into_empty(out, equal)), lines, stored
    )
