"""Sources, each with a way to write to it and to say what it holds.

A row is (id, version, note). Writing goes in steps, and each stamps its rows with the next version, so the
highest version in a destination says how far a pipeline has come.
"""

import json
import random
from abc import ABC, abstractmethod
from functools import partial

from confluent_kafka import Producer

from harness import lake, logs
from harness.databases import ERRORS
from harness.processes import wait_until

TABLE = "items"
COLUMNS = ("id", "version", "note")
ROWS_KEPT, ROTATIONS_KEPT = 300, 5


def note(version):
    return f"ação {version}" + "." * (version % 40)


class Origin(ABC):
    server = None  # The name of the one that it needs.
    proxy = None  # Between levada and that server.
    gives_every_change = False  # Each with its before image, and not only their net effect.
    steps_per_upheaval = 25
    is_bounded = False  # Whether old rows and logs make room for new ones. Then levada must keep up.

    def __init__(self, site):
        self.site = site
        self.chance = random.Random(site.chance.random())
        self.endpoint = {}
        self.version = 0  # Of the last step that is sure to be stored.
        self.junk = []  # Lines that must become dead letters.

    @abstractmethod
    def write(self):
        """Takes a step, unless the server is down."""

    @abstractmethod
    def rows(self):
        """All that it holds now, in order."""


class Table(Origin):
    """Every step updates row 0, so no transaction can go missing unseen."""

    def __init__(self, engine, capture, site):
        super().__init__(site)
        self.server = None if engine == "sqlite" else engine
        self.capture = capture
        self.gives_every_change = capture in ("log", "trigger")
        self.db, self.endpoint, self.proxy = site.database(engine)
        self.endpoint |= {"capture": capture, "tables": TABLE}
        self.endpoint |= {} if capture == "log" else {"interval": site.interval}
        self.endpoint |= {"cursor": "version"} if capture == "poll" else {}
        self.db.execute(
            f"CREATE TABLE {TABLE} (id bigint PRIMARY KEY, version bigint NOT NULL, note varchar(80))",
            f"CREATE INDEX by_version ON {TABLE} (version)",
        )
        self.db.insert(TABLE, [(key, 0, note(0)) for key in range(-30, 1)])
        self._session = None

    def write(self):
        try:
            if self._session is None:
                self._session = self.db.another()
                # A crash may have taken the answer to a commit.
                self.version = self._session.scalar(f"SELECT version FROM {TABLE} WHERE id = 0")
            self._step(self._session, self.version + 1)
        except (*ERRORS, OSError):
            if self.server is None:
                raise
            if self._session is not None:
                self._session.close()
            self._session = None

    def rows(self):
        with self.db.another() as session:
            return session.rows(TABLE, ", ".join(COLUMNS))

    def _step(self, session, version):
        def row_of(step):
            return 1 + (step - 1) % ROWS_KEPT if self.is_bounded and step > 0 else step

        def older_row():
            return row_of(self.chance.randrange(self.chance.choice((-30, version - 4)), version) or -1)

        key = row_of(version)
        statements = [f"DELETE FROM {TABLE} WHERE id = {key}"] if key < version else []
        statements += [
            f"INSERT INTO {TABLE} (id, version, note) VALUES ({key}, {version}, '{note(version)}')",
            f"UPDATE {TABLE} SET version = {version}, note = '{note(version)}' "
            f"WHERE id IN (0, {older_row()})",
        ]
        if self.capture != "poll" and self.chance.random() < 0.4:
            statements.append(f"DELETE FROM {TABLE} WHERE id = {older_row()}")
        session.execute("BEGIN", *statements, "COMMIT")
        self.version = version
        if self.capture == "log" and version % self.steps_per_upheaval == 0:
            has_extra = len(session.query(f"SELECT * FROM {TABLE} WHERE id = 0")[0]) > len(COLUMNS)
            session.execute(f"ALTER TABLE {TABLE} {'DROP extra' if has_extra else 'ADD extra int'}")
            if has_extra:
                session.execute("FLUSH BINARY LOGS")


class BinlogFiles(Table):
    def __init__(self, site):
        super().__init__("mysql", "log", site)
        self.proxy = None
        files = self.db.server.binlog_dir / "binlog.[0-9]*"
        self.endpoint = {"url": f"binlog:{files}", "tables": f"{self.db.home}.{TABLE}"}


class HudiTable(Table):
    """Another levada, which no fault strikes, keeps it equal to a table in SQLite."""

    def __init__(self, site):
        super().__init__("sqlite", "trigger", site)
        self.gives_every_change = False
        path = site.folder / "upstream"
        sink = lake.url(path, type=self.chance.choice(("cow", "mor")), keep_for="1h")
        source = self.db.url(capture="trigger", interval=site.interval)
        arguments = ["run", "--from", source, "--to", sink, "--set", f"commit_interval={site.interval}"]
        feeder = site.cleanup.enter_context(site.levada.start(*arguments, ready=None))
        wait_until(lambda: lake.instants(path) or not feeder.process.running, "the first commit")
        assert feeder.process.running, feeder.stderr
        self.endpoint = {"url": lake.url(path), "table": TABLE, "interval": site.interval}


class Records(Origin):
    """Lines of JSON that are only ever added, with some junk among them."""

    def __init__(self, site):
        super().__init__(site)
        self.folder = site.folder / TABLE
        self.folder.mkdir()

    def write(self):
        version = self.version + 1
        junk = [f"junk {version}"] if version % 3 == 0 else []
        self._add(version, [json.dumps(dict(zip(COLUMNS, self._row(version), strict=True))), *junk])
        self.junk += junk
        self.version = version

    def rows(self):
        return [self._row(version) for version in range(1, self.version + 1)]

    def _row(self, version):
        return (version, version, note(version))

    @abstractmethod
    def _add(self, version, lines): ...


class Topic(Records):
    server = "kafka"

    def __init__(self, site):
        super().__init__(site)
        kafka = site.servers["kafka"]
        self._topic = f"{site.name}.in"
        kafka.create_topic(self._topic, partitions=2)
        kafka.end_offsets(self._topic)  # Waits for the leaders.
        self.endpoint, self.proxy = site.topic(self._topic)
        self.endpoint["format"] = "json"
        self._producer = Producer(kafka.client_properties() | {"enable.idempotence": True})
        site.cleanup.callback(delattr, self, "_producer")

    def _add(self, version, lines):
        for line in lines:
            self._producer.produce(self._topic, line.encode(), partition=version % 2)
        assert self._producer.flush(300) == 0


class Log(Records):
    def __init__(self, site):
        super().__init__(site)
        self.endpoint = {"url": f"tail:{self.folder}/app.log*", "format": "json"}

    def _add(self, version, lines):
        live = self.folder / "app.log"
        logs.append(live, lines)
        if version % self.steps_per_upheaval == 0:
            rotated = live.rename(self.folder / f"app.log-{version:08}")
            live.touch()
            if self.chance.random() < 0.5:
                logs.compress(rotated)
            if self.is_bounded:
                for old in sorted(self.folder.glob("app.log-*"))[:-ROTATIONS_KEPT]:
                    old.unlink()


class Folder(Records):
    def __init__(self, site):
        super().__init__(site)
        self.endpoint = {"url": f"file:{self.folder}", "format": "json", "rescan": site.interval}

    def _add(self, version, lines):
        logs.append(self.folder / ".draft", lines)
        (self.folder / ".draft").rename(self.folder / f"{version:08}.json")


ORIGINS = {
    "mysql-log": partial(Table, "mysql", "log"),
    "binlog-files": BinlogFiles,
    **{
        f"{engine}-{capture}": partial(Table, engine, capture)
        for capture in ("poll", "trigger", "diff")
        for engine in ("mysql", "postgres", "sqlite")
    },
    "kafka": Topic,
    "tail": Log,
    "folder": Folder,
    "hudi": HudiTable,
}
