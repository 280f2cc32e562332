"""capture=trigger on a hand-built log that has one row for each key, and a flag."""

import random
import time
from pathlib import Path

import pytest

from harness.databases import Database, on
from harness.levada import Levada
from trigger_fixtures import AGAIN, COSTLY, Capture, NewDatabase, changes, logs, replay, writers

ADOPT = {
    "tables": "student",
    "log_table": "log",
    "log_operation": "操作",
    "log_flag": "处理标志",
    "log_pending": "未处理",
    "log_done": "已处理",
}


def build(db: Database, key_type: str = "int") -> None:
    db.execute(
        f"CREATE TABLE student (学号 {key_type} NOT NULL PRIMARY KEY, 成绩 int)",
        "INSERT INTO student VALUES ('1', 10), ('2', 20)",
        f"CREATE TABLE log (id {db.serial}, 学号 {key_type}, 操作 char(1),"
        " 处理标志 varchar(3) DEFAULT '未处理')",
    )
    for event, row in [("INSERT", "NEW"), ("UPDATE", "NEW"), ("DELETE", "OLD")]:
        reuse = f"UPDATE log SET 操作 = '{event[0]}', 处理标志 = '未处理' WHERE 学号 = {row}.学号;"
        add = f"INSERT INTO log (学号, 操作) SELECT {row}.学号, '{event[0]}'"
        exists = f"EXISTS (SELECT 1 FROM log WHERE 学号 = {row}.学号)"
        trigger = f"CREATE TRIGGER on_{event} AFTER {event} ON student FOR EACH ROW"
        body = f"IF {exists} THEN {reuse} ELSE {add}; END IF;"
        if db.engine == "sqlite":
            db.execute(f"{trigger} BEGIN {reuse} {add} WHERE NOT {exists}; END")
        elif db.engine == "postgres":
            db.execute(
                f"CREATE FUNCTION on_{event}() RETURNS trigger LANGUAGE plpgsql"
                f" AS $$BEGIN {body} RETURN NULL; END$$",
                f"{trigger} EXECUTE FUNCTION on_{event}()",
            )
        else:
            db.execute(f"{trigger} BEGIN {body} END")


def pending(db: Database) -> list[int]:
    return sorted(key for (key,) in db.query("SELECT 学号 FROM log WHERE 处理标志 <> '已处理'"))


@pytest.fixture
def target(db: Database, new_db: NewDatabase) -> Database:
    """Its table has a key of its own, and no index on the source's."""
    build(db)
    target = new_db(db.engine)
    target.execute(f"CREATE TABLE student (id {target.serial}, 学号 int, 成绩 int)")
    return target


SEQUENCES = {
    "insert, then update": [
        "INSERT INTO student VALUES (7, 70)",
        "UPDATE student SET 成绩 = 71 WHERE 学号 = 7",
    ],
    "insert, then delete": ["INSERT INTO student VALUES (9, 90)", "DELETE FROM student WHERE 学号 = 9"],
    "delete, then insert": ["DELETE FROM student WHERE 学号 = 2", "INSERT INTO student VALUES (2, 21)"],
    "a new key": ["UPDATE student SET 学号 = 8 WHERE 学号 = 7"],
    "the old key again": ["UPDATE student SET 学号 = 7 WHERE 学号 = 8", "INSERT INTO student VALUES (8, 80)"],
    "a delete": ["DELETE FROM student WHERE 学号 = 8"],
}


@COSTLY
def test_each_sequence_between_two_runs_comes_out_right(
    levada: Levada, db: Database, target: Database
) -> None:
    capture = Capture(levada, db, target, **ADOPT)
    capture.once()
    own_id = target.scalar("SELECT id FROM student WHERE 学号 = 1")
    for name, statements in SEQUENCES.items():
        db.execute(*statements)
        assert AGAIN not in capture.once().stderr
        assert target.rows("student", "学号, 成绩") == db.rows("student"), name
        assert pending(db) == [], name
    assert target.scalar("SELECT id FROM student WHERE 学号 = 1") == own_id


@COSTLY
def test_what_was_pending_before_levada_came_is_applied(
    levada: Levada, db: Database, target: Database
) -> None:
    target.execute("INSERT INTO student (学号, 成绩) VALUES (1, 10), (2, 20)")
    db.execute("DELETE FROM student WHERE 学号 = 1", "UPDATE student SET 成绩 = 0")
    Capture(levada, db, target, triggers="none", **ADOPT).once()
    assert target.rows("student", "学号, 成绩") == [(2, 0)]
    assert (pending(db), logs(db)) == ([], [])


def test_a_row_that_changes_between_the_read_and_the_mark_stays_pending(levada: Levada, db: Database) -> None:
    build(db)
    db.execute("INSERT INTO student VALUES (7, 70), (8, 80)")
    capture = Capture(levada, db, **ADOPT)
    # The copy is committed at once, and the one round's changes only when it stops.
    live = capture.start("--set", "source.interval=1h", "--set", "commit_interval=1h")
    assert changes(live.wait_for(6))[4:] == [("CREATE", (), (7, 70)), ("CREATE", (), (8, 80))]
    assert pending(db) == [7, 8]
    db.execute("UPDATE student SET 成绩 = 71 WHERE 学号 = 7")
    live.terminate().check()
    assert pending(db) == [7]
    assert changes(capture.once().records) == [("UPDATE", (7,), (7, 71))]
    assert pending(db) == []


@on("mysql", "mariadb", "postgres")
def test_a_row_that_could_not_be_marked_is_not_repeated(levada: Levada, db: Database) -> None:
    build(db)
    capture = Capture(levada, db, **ADOPT)
    capture.once()
    db.execute("DELETE FROM student WHERE 学号 = 1")
    writer = db.another()
    writer.execute("BEGIN", "INSERT INTO student VALUES (1, 11)")
    assert changes(capture.once().records) == [("DELETE", (1,), ())]
    assert pending(db) == [1]
    writer.execute("ROLLBACK")
    assert capture.once().records == []
    assert pending(db) == []


def test_a_key_that_left_and_came_back_before_the_commit_is_there(levada: Levada, db: Database) -> None:
    build(db)
    live = Capture(levada, db, **ADOPT).start("--set", "commit_interval=1h", "--set", "source.interval=10ms")
    insert = "INSERT INTO student VALUES (7, 70)"
    for statement in [insert, "UPDATE student SET 学号 = 8 WHERE 学号 = 7", insert]:
        db.execute(statement)
        rows = db.rows("student")
        live.wait_for(lambda records, rows=rows: replay(records, "student", "学号") == rows)


@on("mysql", "sqlite")
def test_a_change_of_case_removes_the_old_key(levada: Levada, db: Database) -> None:
    build(db, "varchar(9) COLLATE NOCASE" if db.engine == "sqlite" else "varchar(9)")
    db.execute("INSERT INTO student VALUES ('abc', 0)")
    capture = Capture(levada, db, **ADOPT)
    first = capture.once().records
    db.execute("UPDATE student SET 学号 = 'ABC' WHERE 学号 = 'abc'")
    assert replay(first + capture.once().records, "student", "学号") == db.rows("student")


@on("mysql", "postgres")
def test_a_truncate_is_noticed(levada: Levada, db: Database, target: Database) -> None:
    capture = Capture(levada, db, target, **ADOPT)
    capture.once()
    db.execute("TRUNCATE student", "INSERT INTO student VALUES (3, 30)")
    capture.once()
    assert target.rows("student", "学号, 成绩") == [(3, 30)]


@pytest.mark.slow
def test_runs_that_overlap_or_are_killed_under_writers_end_equal(
    levada: Levada, db: Database, target: Database
) -> None:
    capture = Capture(levada, db, target, **ADOPT)
    capture.once()
    fast = ["--set", "commit_interval=30ms", "--set", "source.interval=10ms"]
    rng = random.Random(2)
    with writers(db, "student", "学号", "成绩"):
        for overlaps in [False, False, True]:
            running = [capture.start(*fast), *([capture.start(*fast, ready=None)] if overlaps else [])]
            time.sleep(rng.uniform(0.3, 0.5))
            for live in running:
                live.kill()
    capture.once()
    assert target.rows("student", "学号, 成绩") == db.rows("student")
    assert db.scalar("SELECT count(*) FROM log") > 0
    assert pending(db) == []


@on("sqlite")
@pytest.mark.slow
def test_a_backlog_larger_than_may_be_in_flight_is_worked_off(levada: Levada, db: Database) -> None:
    db.execute(
        "CREATE TABLE student (学号 integer PRIMARY KEY)",
        "CREATE TABLE log (id integer PRIMARY KEY, number int, done int)",
    )
    db.insert("log", ((i, i, 0) for i in range(21_000)))
    options = {"log_table": "log", "log_key": "number", "log_flag": "done", "log_pending": 0, "log_done": 1}
    assert len(Capture(levada, db, **options).once().lines) == 21_000
    assert db.scalar("SELECT min(done) FROM log") == 1


@on("sqlite")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log_table": "none"}, "there is no log table"),
        ({"log_flag": "flag"}, "has no column 'flag'"),
        ({"log_key": "id,学号"}, "log_key has 2 columns"),
        ({"tables": "student,other"}, "can be the log of only one"),
    ],
)
def test_a_log_that_does_not_fit_is_refused(
    levada: Levada, db: Database, options: dict[str, str], message: str
) -> None:
    build(db)
    db.execute("CREATE TABLE other (id integer PRIMARY KEY)")
    refused = levada.run("run", *Capture(levada, db, **(ADOPT | options)).arguments)
    assert (refused.status, logs(db)) == (78, [])
    assert message in refused.stderr


@on("sqlite")
@pytest.mark.parametrize("is_adopted", [False, True])
def test_formats_and_hudi_take_the_changes(
    levada: Levada, db: Database, tmp_path: Path, is_adopted: bool
) -> None:
    build(db)
    options = ADOPT | {"triggers": "none"} if is_adopted else {"tables": "student"}
    for number, sink in enumerate(["debezium-json", "canal-json", "maxwell-json", "hudi"], 11):
        capture = Capture(levada, db, name=sink, **options)
        capture.arguments += ["--to", f"hudi:{tmp_path}/lake" if sink == "hudi" else f"-?format={sink}"]
        db.execute("INSERT INTO student VALUES (7, 0)")
        capture.once()
        db.execute(f"UPDATE student SET 成绩 = {number} WHERE 学号 = 1", "DELETE FROM student WHERE 学号 = 7")
        lines = capture.once().lines
        if sink == "hudi":
            levada.run("verify", *capture.arguments).check()
        else:
            assert sorted(f'"成绩":{number}' in line.replace(':"', ":") for line in lines) == [False, True]


@on("sqlite")
def test_verify_leaves_the_log_out(levada: Levada, db: Database, target: Database) -> None:
    capture = Capture(levada, db, target, **(ADOPT | {"tables": "*"}))
    capture.once()
    levada.run("verify", *capture.arguments).check()
