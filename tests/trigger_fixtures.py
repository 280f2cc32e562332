"""What the tests of capture by triggers share."""

import random
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest

from harness.databases import ERRORS, Database, Row, on
from harness.levada import Levada, LiveLevada, Outcome, Record

type NewDatabase = Callable[[str], Database]

SERVERS = on("mysql", "mariadb", "postgres")

READING = "reading the log of triggers"
AGAIN = "will be copied again"

# For tests that run levada many times.
COSTLY = pytest.mark.parametrize(
    "db",
    [
        "mysql",
        "sqlite",
        *(pytest.param(engine, marks=pytest.mark.slow) for engine in ["mariadb", "postgres"]),
    ],
    indirect=True,
)

FAMILY = [
    "CREATE TABLE top (id int NOT NULL PRIMARY KEY)",
    """CREATE TABLE middle (id int NOT NULL PRIMARY KEY, top int,
       FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE)""",
    """CREATE TABLE low (id int NOT NULL PRIMARY KEY, middle int, top int,
       FOREIGN KEY (middle) REFERENCES middle (id) ON DELETE CASCADE,
       FOREIGN KEY (top) REFERENCES top (id) ON DELETE SET NULL ON UPDATE CASCADE)""",
    "INSERT INTO top VALUES (1), (2), (3)",
    "INSERT INTO middle VALUES (10, 1), (20, 2), (30, 3)",
    "INSERT INTO low VALUES (100, 10, 3), (200, 20, 1), (300, 30, 2)",
]


class Capture:
    """A pipeline from the triggers of `db`: to `target`, or else to standard output, keeping its position."""

    def __init__(
        self,
        levada: Levada,
        db: Database,
        target: Database | None = None,
        name: str = "test",
        **options: object,
    ) -> None:
        self.levada = levada
        state = Path(levada.state_home) / "state"
        sink = ["--to", target.url()] if target else ["--state", str(state)]
        self.arguments = ["--from", db.url(capture="trigger", **options), "--name", name, *sink]

    def once(self, *more: str) -> Outcome:
        return self.levada.run("run", *self.arguments, "--once", *more).check()

    def start(self, *more: str, ready: str | None = READING) -> LiveLevada:
        return self.levada.start("run", *self.arguments, *more, ready=ready)

    def triggers(self, verb: str) -> Outcome:
        return self.levada.run("triggers", verb, *self.arguments)


def logs(db: Database) -> list[str]:
    return [table for table in db.tables() if table.startswith("levada_") and len(table) == 24]


def entries(db: Database) -> int:
    return sum(db.scalar(f"SELECT count(*) FROM {log} WHERE levada_id > 0") for log in logs(db))


def changes(records: Iterable[Record]) -> list[tuple[str, Row, Row]]:
    return [(each["op"], tuple(each["before"].values()), tuple(each["after"].values())) for each in records]


def replay(records: Iterable[Record], table: str, key: str = "id") -> list[Row]:
    """The rows of a consumer that keeps one for each key."""
    rows: dict[Any, Row] = {}
    for record in records:
        if record["tableName"] != table:
            continue
        if record["op"] == "TRUNCATE":
            rows.clear()
        if record["before"]:
            rows.pop(record["before"][key], None)
        if record["after"]:
            rows[record["after"][key]] = tuple(record["after"].values())
    return sorted(rows.values())


@contextmanager
def writers(db: Database, table: str, key: str, value: str, count: int = 3) -> Iterator[None]:
    """Inserts, updates, renumbers and deletes rows with keys below 60, in short and long transactions."""
    done = threading.Event()

    def write(session: Database, rng: random.Random) -> None:
        while not done.wait(0.01):
            try:
                session.execute("BEGIN IMMEDIATE" if db.engine == "sqlite" else "BEGIN")
                for _ in range(rng.randint(1, 3)):
                    one, other, number = rng.randrange(1, 60), rng.randrange(1, 60), rng.randrange(10**9)
                    session.execute(
                        rng.choice(
                            [
                                f"INSERT INTO {table} ({key}, {value}) VALUES ({one}, {number})",
                                f"INSERT INTO {table} ({key}, {value}) VALUES ({other}, {number})",
                                f"UPDATE {table} SET {value} = {number} WHERE {key} = {one}",
                                f"UPDATE {table} SET {key} = {other} WHERE {key} = {one}",
                                f"DELETE FROM {table} WHERE {key} = {one}",
                            ]
                        )
                    )
                done.wait(0.4 if rng.random() < 0.03 else 0)
                session.execute("ROLLBACK" if rng.random() < 0.1 else "COMMIT")
            except ERRORS:
                # A key that is taken, or a deadlock among the writers.
                with suppress(*ERRORS):
                    session.execute("ROLLBACK")

    threads = [
        threading.Thread(target=write, args=(db.another(), random.Random(seed))) for seed in range(count)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()
