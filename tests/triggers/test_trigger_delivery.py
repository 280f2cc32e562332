"""capture=trigger: each entry comes once, through late commits, crashes and kills."""

import random
import time
from collections import Counter
from pathlib import Path

from harness.databases import Database
from harness.levada import Levada, parse_record
from harness.processes import wait_until
from trigger_fixtures import (
    AGAIN,
    COSTLY,
    READING,
    SERVERS,
    Capture,
    NewDatabase,
    changes,
    entries,
    logs,
    replay,
    writers,
)


@SERVERS
def test_an_entry_that_commits_late_is_not_passed_over(capture: Capture, db: Database) -> None:
    capture.once()
    slow = db.another()
    db.execute("INSERT INTO t VALUES (3, 0)")
    slow.execute("BEGIN", "INSERT INTO t VALUES (4, 0)")
    db.execute("INSERT INTO t VALUES (5, 0)")
    assert [each["after"]["id"] for each in capture.once().records] == [3, 5]
    assert entries(db) == 0
    slow.execute("COMMIT")
    assert [each["after"]["id"] for each in capture.once().records] == [4]


@COSTLY
def test_a_statement_larger_than_a_batch_comes_whole(capture: Capture, db: Database) -> None:
    db.insert("t", ((i, 0) for i in range(3, 1500)))
    first = capture.once().records
    db.execute("UPDATE t SET v = v + 1")
    second = capture.once("--set", "memory=1MB").records
    assert Counter(each["op"] for each in second) == {"UPDATE": 1499}
    assert replay(first + second, "t") == db.rows("t")


KEEP_ENTRIES = {
    "mysql": ["CREATE TRIGGER keep BEFORE DELETE ON {} FOR EACH ROW SIGNAL SQLSTATE '45000'"],
    "mariadb": ["CREATE TRIGGER keep BEFORE DELETE ON {} FOR EACH ROW SIGNAL SQLSTATE '45000'"],
    "postgres": [
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END'",
        "CREATE TRIGGER keep BEFORE DELETE ON {} FOR EACH ROW EXECUTE FUNCTION refuse()",
    ],
    "sqlite": ["CREATE TRIGGER keep BEFORE DELETE ON {} BEGIN SELECT RAISE(ABORT, 'no'); END"],
}


def test_a_crash_between_the_commit_and_the_acknowledgement_repeats_nothing(
    capture: Capture, db: Database
) -> None:
    capture.once()
    (log,) = logs(db)
    db.execute(*(statement.format(log) for statement in KEEP_ENTRIES[db.engine]))
    live = capture.start()
    db.execute("INSERT INTO t VALUES (3, 0)")
    live.wait_for_log("stay in the log")
    assert changes(live.kill().records) == [("CREATE", (), (3, 0))]
    db.execute(
        "DROP TRIGGER keep" + (f" ON {log}" if db.engine == "postgres" else ""), "INSERT INTO t VALUES (4, 0)"
    )
    assert entries(db) == 2
    assert changes(capture.once().records) == [("CREATE", (), (4, 0))]
    assert entries(db) == 0


def test_nothing_is_acknowledged_before_the_commit(
    levada: Levada, capture: Capture, db: Database, new_db: NewDatabase
) -> None:
    target = new_db("sqlite")
    capture = Capture(levada, db, target)
    live = capture.start("--set", "commit_interval=1h")
    wait_until(lambda: "t" in target.tables() and target.rows("t") == db.rows("t"), "the first commit")
    db.execute("DELETE FROM t WHERE id = 1")
    claimed = f"SELECT count(*) FROM {logs(db)[0]} WHERE levada_id > 0 AND levada_batch > 0"
    wait_until(lambda: db.scalar(claimed), "the entry to be read")
    live.kill()
    assert len(target.rows("t")) == 2
    assert AGAIN not in capture.once().stderr
    assert target.rows("t") == [(2, 20)]


@COSTLY
def test_two_pipelines_under_writers_and_kills_end_equal(
    levada: Levada, capture: Capture, db: Database, new_db: NewDatabase, tmp_path: Path
) -> None:
    target = new_db(db.engine)
    to_table = Capture(levada, db, target, name="table")
    to_files = Capture(levada, db, name="files")
    to_files.arguments += ["--to", f"file:{tmp_path}/out/?format=json"]
    pipelines = [to_table, to_files]
    for pipeline in pipelines:
        pipeline.triggers("install").check()
    rng = random.Random(1)
    with writers(db, "t", "id", "v"):
        for pipeline in pipelines:
            pipeline.once()
        for _ in range(4):
            running = [
                pipeline.start("--set", "commit_interval=30ms", "--set", "source.interval=10ms", ready=None)
                for pipeline in pipelines
            ]
            for live in running:
                live.wait_for_log(READING)
            time.sleep(rng.uniform(0.1, 0.3))
            for live in running:
                assert AGAIN not in live.kill().stderr
    for pipeline in pipelines:
        pipeline.once()
    assert target.rows("t") == db.rows("t")
    assert entries(db) == 0

    # Each change must fit the row that the ones before it left, so none is lost, repeated or out of turn.
    files = sorted(path for path in (tmp_path / "out").rglob("*.json*") if not path.name.startswith("."))
    records = [parse_record(line) for path in files for line in path.read_text().splitlines()]
    rows: dict[int, int] = {}
    for _, before, after in changes(records):
        if before:
            assert rows.pop(before[0]) == before[1]
        if after:
            assert after[0] not in rows
            rows[after[0]] = after[1]
    assert sorted(rows.items()) == db.rows("t")
    assert len(records) > 10
