"""Sinks, each with a reader that is not levada, a way to damage its position, and an operator's way out."""

import json
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyarrow.fs
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from chaos.damage import record_or_blob, spoil, spoiled, way_out
from chaos.ledger import Ledger, row_of
from chaos.origins import COLUMNS, TABLE
from chaos.servers import TIMEOUT, TIMEOUT_SECONDS
from harness import lake
from harness.canal_client import CanalClient, Refused, decode
from harness.databases import ERRORS
from harness.mysql_server import HOST, free_port


class Destination(ABC):
    server = None  # The name of the one that it needs.
    proxy = None  # Between levada and that server, or the client.
    output = None  # The file that standard output is added to.
    is_exact = True  # Whether exactly once is promised.
    writes_to_disk = True

    def __init__(self, site, origin):
        self.site = site
        self.origin = origin
        self.endpoint = {}

    @abstractmethod
    def rows(self):
        """All that a reader finds now, in order; None if it cannot read."""

    @abstractmethod
    def damage(self, chance):
        """Spoils the position of the pipeline, which is stopped."""

    @abstractmethod
    def start_afresh(self, hint):
        """Does what the hint says about that damage, and puts aside what was delivered before."""

    def reset(self, hint):
        way_out("`levada reset`", hint)
        self.site.levada.run("reset", self.site.pipeline, "--state", self.site.state).check()


class Stream(Destination):
    """Its reader gets changes, and keeps the rows."""

    def __init__(self, site, origin):
        super().__init__(site, origin)
        self.forget()

    def rows(self):
        self.read_on()
        return self.ledger.rows()

    def forget(self):
        self.ledger = Ledger(self.is_exact, self.origin.gives_every_change)

    @abstractmethod
    def read_on(self): ...


class KeptInState(Stream):
    """The position is in the state directory, apart from the data."""

    is_exact = False

    def damage(self, chance):
        record = chance.choice(sorted(self.site.state.rglob("checkpoint.json")))
        spoil(record_or_blob(record, record.parent.glob("blobs/*"), chance), chance)

    def start_afresh(self, hint):
        self.reset(hint)
        self.forget()


class StandardOutput(KeptInState):
    def __init__(self, site, origin):
        super().__init__(site, origin)
        self.endpoint = {"url": "-", "format": "json"}
        self.output = site.disk.path / "output.jsonl"
        self.output.touch()
        self._read_to = 0

    def read_on(self):
        with self.output.open("rb") as file:
            file.seek(self._read_to)
            lines = file.read().split(b"\n")[:-1]
        # A write that finds the disk full is taken back, with any whole lines in it.
        if self.site.disk.is_filling:
            return
        for line in lines:
            self._read_to += len(line) + 1
            if line.endswith(b"}"):  # A kill may cut a line short.
                self.ledger.take(json.loads(line))

    def start_afresh(self, hint):
        super().start_afresh(hint)
        self._read_to = self.output.stat().st_size


class Canal(KeptInState):
    """A client that stays connected, and acknowledges each batch that it has noted."""

    def __init__(self, site, origin):
        super().__init__(site, origin)
        port = free_port()
        self.endpoint = {"url": f"canal://{HOST}:{port}/example"}
        self.proxy = site.proxy_to(port)
        self._entries = []
        self._is_over = threading.Event()
        site.cleanup.callback(self._is_over.set)
        threading.Thread(target=self._consume, daemon=True).start()

    def read_on(self):
        while self._entries:
            entry = self._entries.pop(0)
            if entry.kind == "TRUNCATE":
                self.ledger.apply("TRUNCATE", None, None)
            if entry.rows:
                for change in map(decode, decode(decode(entry.raw)[3][0])[12]):
                    self.ledger.apply(entry.kind, self._row(change[1]), self._row(change[2]))

    def start_afresh(self, hint):
        super().start_afresh(hint)
        self._entries.clear()

    def _row(self, cells):
        values = [b"".join(decode(cell)[8]).decode() for cell in cells]
        return (int(values[0]), int(values[1]), values[2]) if values else None

    def _consume(self):
        while not self._is_over.wait(0.1):
            with suppress(OSError, Refused), CanalClient(self.proxy.port, timeout=TIMEOUT_SECONDS) as client:
                client.login().subscribe()
                while not self._is_over.is_set():
                    batch_id, entries = client.get(size=20, timeout=200)
                    self._entries += entries
                    if entries:
                        client.ack(batch_id)


class Topic(Stream):
    server = "kafka"
    writes_to_disk = False

    def __init__(self, site, origin):
        super().__init__(site, origin)
        self._kafka = site.servers["kafka"]
        self._topic, self._positions = f"{site.name}.out", f"{site.name}.positions"
        self._kafka.create_topic(self._topic)
        self.endpoint, self.proxy = site.topic(self._topic)
        self.endpoint |= {"format": "json", "checkpoint_topic": self._positions}
        self.endpoint |= {"transaction.timeout.ms": 2500 * TIMEOUT_SECONDS}
        properties = {"group.id": "unused", "enable.auto.commit": False, "isolation.level": "read_committed"}
        self._consumer = Consumer(self._kafka.client_properties() | properties)
        self._consumer.assign([TopicPartition(self._topic, 0, OFFSET_BEGINNING)])
        site.cleanup.callback(self._consumer.close)
        self._first_offset = 0

    def read_on(self):
        while (message := self._consumer.poll(0)) is not None:
            if not message.error() and message.offset() >= self._first_offset:
                self.ledger.take(json.loads(message.value()))

    def damage(self, chance):
        saved = self._kafka.messages(self._positions)
        last = [message for message in saved if message.key.endswith(b"/checkpoint")][-1]
        self._kafka.produce(self._positions, [spoiled(last.value, chance)], key=last.key)

    def start_afresh(self, hint):
        self.reset(hint)
        [self._first_offset] = self._kafka.end_offsets(self._topic)
        self.forget()


class Store:
    """A folder on the trial's disk or in MinIO."""

    def __init__(self, site, is_remote):
        self.proxy = None
        if is_remote:
            self._minio = site.servers["minio"]
            self.proxy = site.proxy_to(self._minio.port)
            self.files, self.path = self._minio.files, f"ready/{site.name}"
            self.url = self._minio.url(self.path, self.proxy.port, timeout=TIMEOUT)
        else:
            self.files, self.path = pyarrow.fs.LocalFileSystem(), str(site.disk.path / "out")
            self.url = self.path
        self._copy = site.folder / "copy"
        self._copied = {}

    def local_copy(self):
        if self.proxy is None:
            return Path(self.path)
        # Only what has changed is fetched, or the writer would clean faster than this copies.
        listed = self.files.get_file_info(pyarrow.fs.FileSelector(self.path, True, recursive=True))
        versions = {entry.path: (entry.size, entry.mtime_ns) for entry in listed if entry.is_file}
        for path in self._copied.keys() - versions.keys():
            self._copy_of(path).unlink()
            del self._copied[path]
        for path, version in versions.items() - self._copied.items():
            with suppress(FileNotFoundError), self.files.open_input_file(path) as source:
                contents = source.read()
                self._copy_of(path).parent.mkdir(parents=True, exist_ok=True)
                self._copy_of(path).write_bytes(contents)
                self._copied[path] = version
        return self._copy

    def damage(self, records, blobs, chance):
        """Spoils the last file that matches `records`, or one of its `blobs`."""
        root = self.local_copy()
        file = record_or_blob(max(root.rglob(records)), root.rglob(blobs), chance)
        contents = spoiled(file.read_bytes(), chance)
        with self.files.open_output_stream(f"{self.path}/{file.relative_to(root)}") as stream:
            stream.write(contents)

    def remove(self, journal):
        assert self.path in journal, f"{journal} is not where the position lies"
        self.files.delete_dir_contents(self.path)

    def _copy_of(self, path):
        return self._copy / Path(path).relative_to(self.path)


class Files(Stream):
    def __init__(self, is_remote, site, origin):
        super().__init__(site, origin)
        self._store = Store(site, is_remote)
        self.server, self.proxy = "minio" if is_remote else None, self._store.proxy
        self.endpoint = {"url": self._store.url if is_remote else f"file:{self._store.url}", "format": "json"}

    def forget(self):
        super().forget()
        self._read = set()

    def read_on(self):
        files = self._store.files
        with suppress(OSError):
            # A listing that files are added to meanwhile may have one and lack the one before.
            first, second = (self._names() for _ in range(2))
            for path in sorted(path for path in second - self._read if first and path <= max(first)):
                with files.open_input_stream(path) as stream:
                    lines = stream.read().splitlines()
                self._read.add(path)
                for line in lines:
                    self.ledger.take(json.loads(line))

    def damage(self, chance):
        self._store.damage("*.commit", "*.blob", chance)

    def start_afresh(self, hint):
        self.reset(hint)
        for path in self._names():
            self._store.files.delete_file(path)
        self.forget()

    def _names(self):
        entries = self._store.files.get_file_info(pyarrow.fs.FileSelector(self._store.path))
        return {entry.path for entry in entries if entry.is_file}


class Hudi(Destination):
    def __init__(self, table_type, is_remote, site, origin):
        super().__init__(site, origin)
        self._store = Store(site, is_remote)
        self.server, self.proxy = "minio" if is_remote else None, self._store.proxy
        self.writes_to_disk = not is_remote
        self.endpoint = {"url": f"hudi:{self._store.url}", "type": table_type}
        self.endpoint |= {"lease": TIMEOUT, "keep_commits": 3} if is_remote else {}

    def rows(self):
        try:
            return sorted(map(row_of, lake.read(self._store.local_copy())))
        except Exception:  # hudi-rs has no narrower kind for a table that is not there, or is being cleaned.
            return None

    def damage(self, chance):
        self._store.damage("intent.json", "blobs/*", chance)

    def start_afresh(self, hint):
        self._store.remove(way_out(r"remove the pipeline's tables and (\S+)", hint))


class Database(Destination):
    def __init__(self, engine, site, origin):
        super().__init__(site, origin)
        self.server = None if engine == "sqlite" else engine
        self.writes_to_disk = engine == "sqlite"
        self._db, self.endpoint, self.proxy = site.database(engine)
        self.endpoint["table"] = TABLE
        self._session = None

    def rows(self):
        try:
            self._session = self._session or self._db.another()
            return self._session.rows(TABLE, ", ".join(COLUMNS))
        except (*ERRORS, OSError):
            if self._session is not None:
                self._session.close()
            self._session = None
            return None

    def damage(self, chance):
        with self._db.another() as session:
            saved = session.scalar("SELECT checkpoint FROM levada_checkpoints").encode()
            text = spoiled(saved, chance).decode().replace("\0", " ")
            session.execute(f"UPDATE levada_checkpoints SET checkpoint = {session.literal(text)}")

    def start_afresh(self, hint):
        self.reset(hint)
        with self._db.another() as session:
            session.execute(f"DELETE FROM {TABLE}")


DESTINATIONS = {
    "stdout": StandardOutput,
    "files": partial(Files, False),
    "s3": partial(Files, True),
    "kafka": Topic,
    "canal": Canal,
    "cow": partial(Hudi, "cow", False),
    "mor": partial(Hudi, "mor", False),
    "mor-s3": partial(Hudi, "mor", True),
    **{engine: partial(Database, engine) for engine in ("mysql", "postgres", "sqlite")},
}
