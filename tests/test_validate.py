"""`levada validate` names what a run would stumble over, and changes nothing."""

import json
import re
import socket

import pytest

from harness.databases import on
from harness.levada import READY
from harness.mysql_server import HOST, free_port, mysql_url
from harness.operating import Operated, dump, purge_binlogs, tree
from harness.processes import wait_until

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, n INT)"


def results(checks):
    return {f"{check['area']} {check['subject']}": check["result"] for check in checks}


@pytest.fixture
def account(db):
    """A user with no privileges, as GRANT and as a URL name it."""
    name = f"validated_{free_port()}"
    db.execute(f"CREATE USER {name}")
    yield name
    db.execute(*([f"DROP OWNED BY {name}"] if db.engine == "postgres" else []), f"DROP USER {name}")


@on("mysql", "mariadb")
def test_a_line_for_each_check_and_nothing_is_made(levada, db, tmp_path):
    db.execute(TABLE)
    pipeline = Operated(levada, db.url(), db.server.url("not_made_yet"))
    before = db.server.position(), db.query("SHOW DATABASES")

    outcome = pipeline.do("validate").check()

    assert all(re.match(r"  ok +(pipeline|sink|source) [a-z ]+: \S", line) for line in outcome.lines[1:])
    assert f"source position: a run would begin at {before[0]}" in outcome.stdout
    assert "source tables: 1 captured" in outcome.stdout
    assert outcome.stderr == ""
    assert (db.server.position(), db.query("SHOW DATABASES")) == before
    assert not levada.state_home.exists()


def test_offline_reaches_no_endpoint_and_an_absent_one_is_status_1(levada):
    with socket.create_server((HOST, 0)) as listener:
        url = mysql_url(listener.getsockname()[1], "shop", "cdc", "hunter2")
        pipeline = Operated(levada, url, url.replace("shop", "copy"))
        pipeline.do("validate", "--offline").check()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

    outcome = pipeline.do("validate")
    assert outcome.status == 1
    assert [line.split(":")[0].split() for line in outcome.lines if line.startswith("  failed")] == [
        ["failed", "sink", "connection"],
        ["failed", "source", "connection"],
    ]
    assert "hunter2" not in outcome.stdout + outcome.stderr


def test_faults_of_the_file_are_status_78_also_as_json(levada):
    outcome = levada.run("validate", "--from", "mysql://cdc@127.0.0.1/shop?tabels=t&tls=maybe", "--json")
    answer = json.loads(outcome.stdout)
    assert (outcome.status, answer["ok"]) == (78, False)
    assert [check["result"] for check in answer["checks"]] == ["failed", "failed"]


@on("mysql", "mariadb")
def test_its_hints_lead_to_an_account_that_can_capture(levada, db, account):
    db.execute(TABLE, "INSERT INTO t VALUES (1, 1)")
    pipeline = Operated(levada, db.url(user=account))
    grants = [check["hint"] for check in pipeline.checks(78) if check["result"] == "failed"]
    assert len(grants) == 2
    db.execute(*(grant.split(", or ")[0] for grant in grants))
    pipeline.checks()

    db.execute(f"REVOKE REPLICATION SLAVE ON *.* FROM {account}")
    assert "GRANT REPLICATION SLAVE" in pipeline.failure(78)["hint"]
    db.execute(f"GRANT REPLICATION SLAVE ON *.* TO {account}")
    assert len(pipeline.once().records) == 1


def test_a_wrong_setting_and_a_purged_position_are_named(levada, private_server):
    server = private_server()
    pipeline = Operated(levada, server.url(server.create_database()))
    server.execute(TABLE)
    pipeline.once()
    assert f"goes on from {server.position()}" in pipeline.checks()[-1]["message"]

    server.execute("SET GLOBAL binlog_format = STATEMENT")
    assert "SET PERSIST binlog_format" in pipeline.failure(78)["hint"]
    server.execute("SET GLOBAL binlog_format = ROW", "SET GLOBAL binlog_expire_logs_seconds = 600")
    assert results(pipeline.checks())["source binlog retention"] == "warning"

    server.execute("INSERT INTO t VALUES (1, 1)")
    purge_binlogs(server)
    failure = pipeline.failure(1)
    assert "was purged" in failure["message"]
    assert "levada reset --position snapshot" in failure["hint"]
    assert "was purged" in pipeline.status(1)["error"]["message"]

    pipeline.source += "?on_gap=copy"
    assert results(pipeline.checks())["source position"] == "warning"


@on("mysql", "mariadb", "postgres")
def test_its_hints_lead_to_an_account_that_can_write(levada, db, account, new_db):
    source = new_db("sqlite")
    source.execute(TABLE, "INSERT INTO t VALUES (1, 1)")
    if db.engine != "postgres":
        db.execute(f"GRANT SHOW VIEW ON {db.home}.* TO {account}")
    pipeline = Operated(levada, source.url(capture="copy"), db.url(user=account))
    db.execute(pipeline.failure(78)["hint"])
    if db.engine != "postgres":
        assert "lacks SELECT, INSERT, UPDATE on" in pipeline.failure(78)["message"]
        db.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {db.home}.* TO {account}")
    assert set(results(pipeline.checks()).values()) == {"ok"}
    assert db.tables() == []
    pipeline.once()

    db.execute(f"REVOKE DELETE ON {'t' if db.engine == 'postgres' else db.home + '.*'} FROM {account}")
    assert "lacks DELETE on" in pipeline.failure(78)["message"]


@on("sqlite")
def test_an_sqlite_file_is_not_made_and_its_folder_must_be_there(levada, db, tmp_path):
    db.execute(TABLE)
    pipeline = Operated(levada, db.url(capture="diff"), f"sqlite:{tmp_path}/new.sqlite")
    pipeline.checks()
    assert pipeline.status()["position"] is None
    pipeline.reset()
    assert not list(tmp_path.glob("new*"))

    pipeline.sink = f"sqlite:{tmp_path}/absent/new.sqlite"
    assert pipeline.failure(78)["subject"] == "file"


def test_triggers_are_checked_and_not_installed(levada, db):
    db.execute(TABLE)
    pipeline = Operated(levada, db.url(capture="trigger"))
    assert "a run would install them" in pipeline.do("validate").check().stdout
    assert db.tables() == ["t"]

    pipeline.source = db.url(capture="trigger", triggers="external")
    assert "levada triggers print" in pipeline.failure(78)["hint"]

    pipeline.source = db.url(capture="trigger")
    pipeline.once()
    db.execute("INSERT INTO t VALUES (1, 1)")
    before = dump(db), tree(pipeline.state)
    assert set(results(pipeline.checks()).values()) == {"ok"}
    assert (dump(db), tree(pipeline.state)) == before

    levada.run("triggers", "remove", *pipeline.arguments()).check()
    assert "so a run copies it again" in pipeline.do("validate").check().stdout


@on("sqlite")
def test_polling_needs_its_cursor_and_the_position_must_be_its_own(levada, db):
    db.execute(TABLE)
    pipeline = Operated(levada, db.url(capture="poll", cursor="absent"))
    assert "no column 'absent'" in pipeline.failure(78)["message"]
    pipeline.source = db.url(capture="poll", cursor="n")
    assert results(pipeline.checks())["source cursor"] == "warning"
    pipeline.once()
    pipeline.source = db.url(capture="trigger")
    assert "levada reset" in pipeline.failure(78)["hint"]


@on("sqlite")
def test_a_name_cannot_command_the_terminal(levada, db):
    db.execute('CREATE TABLE "t\x1b[2J\n\u009b" (id INT)')
    pipeline = Operated(levada, db.url(capture="trigger"))
    pipeline.once()
    for command in ("validate", "status", "reset"):
        shown = pipeline.do(command).check().stdout
        assert "[2J" in shown
        assert not re.search("[\x1b\u009b]", shown)


def test_looking_does_not_disturb_the_running_pipeline(levada, new_db, db):
    source = new_db("mysql")
    source.execute(TABLE, "INSERT INTO t VALUES (0, 0)")
    pipeline = Operated(levada, source.url(server_id=4242), db.url())
    live = pipeline.start(READY)
    for id_, look in enumerate((["validate"], ["status"], ["reset", "--dry-run", "--position=latest"]), 1):
        pipeline.do(*look).check()
        source.execute(f"INSERT INTO t VALUES ({id_}, 0)")
    wait_until(lambda: "t" in db.tables() and db.rows("t") == source.rows("t"), "the sink to catch up")
    assert "warning" not in live.terminate().check().stderr
