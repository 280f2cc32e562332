"""capture=trigger: who installs and owns the triggers, and what is refused."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness.databases import Database, MySqlDatabase, on
from harness.levada import Levada
from trigger_fixtures import COSTLY, READING, SERVERS, Capture, changes, entries, logs, replay


@COSTLY
def test_a_second_process_ends_the_first(levada: Levada, capture: Capture, db: Database) -> None:
    arguments = ["run", "--from", db.url(capture="trigger")]
    first = levada.start(*arguments, ready=READING)
    second = levada.start(*arguments, ready=READING)
    db.execute("INSERT INTO t VALUES (3, 0)")
    ended = first.wait()
    assert ended.status == 1
    assert "another process has taken over" in ended.stderr
    assert replay(second.wait_for(3), "t") == db.rows("t")


@SERVERS
@pytest.mark.slow
def test_installing_waits_for_a_long_transaction_and_lets_others_by(capture: Capture, db: Database) -> None:
    slow = db.another()
    slow.execute("BEGIN", "INSERT INTO t VALUES (3, 0)")
    live = capture.start(ready="waiting")
    db.execute("INSERT INTO t VALUES (4, 0)")
    assert live.records == []
    slow.execute("COMMIT")
    assert replay(live.wait_for(4), "t") == db.rows("t")


def test_the_commands_install_check_and_remove(capture: Capture, db: Database) -> None:
    missing = capture.triggers("check")
    assert (missing.status, "missing" in missing.stderr, logs(db)) == (1, True, [])
    assert ".t: installed" in capture.triggers("install").check().stdout
    db.execute("UPDATE t SET v = 0")
    assert "already installed" in capture.triggers("install").check().stdout
    assert "2 entries waiting" in capture.triggers("check").check().stdout
    capture.triggers("remove").check()
    assert db.tables() == ["t"]
    catalog = {
        "sqlite": "sqlite_master WHERE type = 'trigger'",
        "postgres": "pg_proc WHERE proname LIKE 'levada%'",
    }.get(db.engine, "information_schema.triggers WHERE trigger_schema = database()")
    assert db.scalar(f"SELECT count(*) FROM {catalog}") == 0


def test_an_administrator_may_install_what_is_printed(levada: Levada, capture: Capture, db: Database) -> None:
    account: dict[str, object] = {}
    if isinstance(db, MySqlDatabase):
        account = {"user": f"u{db.home}"}
        user = f"'u{db.home}'@'127.0.0.1'"
        db.execute(f"CREATE USER {user}", f"GRANT SELECT, TRIGGER ON {db.home}.t TO {user}")
        refused = levada.run("run", *Capture(levada, db, **account).arguments)
        assert (refused.status, "GRANT PROCESS" in refused.stderr) == (78, True)
        db.execute(f"GRANT PROCESS ON *.* TO {user}")
    elif db.engine == "postgres":
        account = {"user": f"u{db.database}"}
        db.execute(f"CREATE ROLE {account['user']} LOGIN", f"GRANT SELECT ON t TO {account['user']}")
    if account:
        refused = levada.run("run", *Capture(levada, db, **account).arguments)
        assert (refused.status, "levada triggers print" in refused.stderr) == (78, True), refused.stderr

    capture = Capture(levada, db, triggers="external", **account)
    assert levada.run("run", *capture.arguments).status == 78
    script = capture.triggers("print").check().stdout
    assert logs(db) == []
    if isinstance(db, MySqlDatabase):
        db.server.run_script(script)
    elif db.engine == "postgres":
        db.execute(script)
    else:
        with closing(sqlite3.connect(db.path)) as file:
            file.executescript(script)
    assert len(capture.once().records) == 2
    db.execute("DELETE FROM t WHERE id = 1")
    assert changes(capture.once().records) == [("DELETE", (1, 10), ())]
    assert entries(db) == 0


@on("mysql")
def test_a_table_that_cannot_roll_back_is_refused(levada: Levada, db: Database) -> None:
    db.execute("CREATE TABLE t (id int PRIMARY KEY) ENGINE = MyISAM")
    refused = levada.run("run", *Capture(levada, db).arguments)
    assert (refused.status, "not an InnoDB table" in refused.stderr) == (78, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("query=SELECT 1&table=t", "a query can have no triggers"),
        ("log_flag=done", "to adopt a log"),
        ("log_table=l&log_flag=f&log_pending=0&log_done=0", "two values"),
        ("triggers=none", "there must be a log to adopt"),
        (f"log_table={'x' * 41}", "40 bytes"),
    ],
)
def test_options_that_make_no_sense_are_refused(levada: Levada, options: str, message: str) -> None:
    refused = levada.run("run", "--from", f"sqlite:none.db?capture=trigger&{options}")
    assert refused.status == 78
    assert message in refused.stderr


@on("mariadb")
def test_a_table_with_columns_for_its_period_is_refused(levada: Levada, db: Database) -> None:
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, since timestamp(6) AS ROW START, till timestamp(6) AS ROW END,"
        " PERIOD FOR SYSTEM_TIME (since, till)) WITH SYSTEM VERSIONING"
    )
    outcome = levada.run("run", "--once", "--from", db.url(capture="trigger"))
    assert (outcome.status, "system-versioned" in outcome.stderr) == (78, True), outcome.stderr


@on("mysql")
def test_a_server_that_chains_its_transactions_is_read(levada: Levada, db: Database, tmp_path: Path) -> None:
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE u LIKE t", "SET GLOBAL completion_type = CHAIN"
    )
    try:
        levada.once(db.url(capture="trigger"), "--state", tmp_path, timeout=20)
        db.execute("INSERT INTO t VALUES (1)")
        assert len(levada.once(db.url(capture="trigger"), "--state", tmp_path, timeout=20).records) == 1
    finally:
        db.execute("SET GLOBAL completion_type = DEFAULT")
