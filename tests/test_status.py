"""`levada status` shows where a pipeline stands, and what waits."""

import time

from harness.databases import on
from harness.operating import Operated
from harness.proxy import Proxy

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, n INT)"
HOUR = 3600


def offset(position):
    return int(position.split(":")[1])


@on("mysql", "mariadb")
def test_the_backlog_and_lag_of_a_binlog(levada, db):
    db.execute(TABLE, "CREATE TABLE other (id INT)")
    pipeline = Operated(levada, db.url(tables="t"))
    assert pipeline.status()["position"] is None
    pipeline.once()
    saved = db.server.position()

    db.execute(f"SET timestamp = {int(time.time()) - 9 * HOUR}", "INSERT INTO other VALUES (1)")
    status = pipeline.status()
    assert (status["position"]["binlog"], status["backlog"]["amount"], status["lag_seconds"]) == (saved, 0, 0)

    db.execute(f"SET timestamp = {int(time.time()) - 2 * HOUR}", "INSERT INTO t VALUES (1, 1)")
    status = pipeline.status()
    assert status["backlog"] == {"amount": offset(db.server.position()) - offset(saved), "unit": "bytes"}
    assert 2 * HOUR <= status["lag_seconds"] < 3 * HOUR
    assert "  lag           2 h " in pipeline.do("status").stdout

    files = Operated(levada, f"binlog:{db.server.binlog_dir}/binlog.*?tables={db.home}.t", name="files")
    files.reset("--position", saved)
    assert files.status()["backlog"] == status["backlog"]
    assert 2 * HOUR <= files.status()["lag_seconds"] < 3 * HOUR

    pipeline.once()
    assert pipeline.status()["lag_seconds"] == 0


@on("mysql")
def test_the_backlog_spans_files_and_compressed_transactions(levada, db):
    db.execute(TABLE)
    pipeline = Operated(levada, db.url())
    pipeline.once()
    db.execute("FLUSH BINARY LOGS")
    assert pipeline.status()["backlog"]["amount"] == 0
    db.execute("SET binlog_transaction_compression = ON", "INSERT INTO t VALUES (1, 1)", "FLUSH BINARY LOGS")
    assert pipeline.status()["backlog"]["amount"] > offset(db.server.position())


@on("mysql")
def test_the_position_is_shown_while_the_source_is_down(levada, db):
    db.execute(TABLE)
    for capture, options, label in (
        ("log", {}, "binlog"),
        ("poll", {"cursor": "id"}, f"{db.home}.t"),
        ("trigger", {}, f"{db.home}.t"),
    ):
        with Proxy(db.server.port) as proxy:
            pipeline = Operated(levada, proxy.url(db.home, capture=capture, **options), name=capture)
            pipeline.once()
            position = pipeline.status()["position"]
        status = pipeline.status()
        assert (status["position"], status["lag_seconds"]) == (position, None)
        assert str(proxy.port) in status["error"]["message"]
        assert position[label] in pipeline.do("status").check().stdout


def test_the_backlog_and_lag_of_polling(levada, db):
    def insert(id_, hours_ago):
        db.insert("t", [(id_, int(time.time()) - hours_ago * HOUR)])

    db.execute(TABLE)
    insert(1, 9)
    pipeline = Operated(levada, db.url(capture="poll", cursor="n", cursor_unit="s"))
    pipeline.once()
    status = pipeline.status()
    assert status["position"] == {f"{db.home}.t": f"n up to {db.scalar('SELECT n FROM t')}"}
    assert (status["backlog"]["amount"], status["lag_seconds"]) == (0, 0)

    insert(2, 2)
    insert(3, 1)
    status = pipeline.status()
    assert status["backlog"] == {"amount": 2, "unit": "records"}
    assert 2 * HOUR <= status["lag_seconds"] < 3 * HOUR


def test_the_backlog_of_triggers(levada, db):
    db.execute(TABLE)
    pipeline = Operated(levada, db.url(capture="trigger"))
    pipeline.once()
    db.execute("INSERT INTO t VALUES (1, 1), (2, 2)", "UPDATE t SET n = 5 WHERE id = 1")
    [log] = set(db.tables()) - {"t"}
    db.execute(f"UPDATE {log} SET levada_time = levada_time - {2 * HOUR * 10**6} WHERE levada_id > 0")
    status = pipeline.status()
    assert status["backlog"] == {"amount": 3, "unit": "records"}
    assert 2 * HOUR <= status["lag_seconds"] < 3 * HOUR
    pipeline.once()
    assert pipeline.status()["backlog"]["amount"] == 0


@on("sqlite")
def test_standard_output_says_why_it_has_no_position(levada, db):
    source = db.url(capture="copy")
    assert "only with --state" in levada.run("status", "--from", source).check().stdout
    refused = levada.run("reset", "--from", source)
    assert refused.status == 78
    assert "--state" in refused.stderr
