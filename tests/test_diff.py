"""capture=diff: against the target when that is a table, and against a snapshot otherwise."""

import itertools
import random
import re
import shutil
import time
import uuid

import pytest

from harness import lake
from harness.databases import on
from harness.drift import ITEMS, Writers, fill
from harness.levada import parse_record
from harness.processes import wait_until
from harness.proxy import Proxy
from harness.replay import Replay
from harness.sanitizers import memory_bound


def changes(outcome):
    return [(record["op"], record["before"], record["after"]) for record in outcome.records]


def delivered(outcome):
    return int(re.search(r"(\d+) rows? in ", outcome.stderr)[1])


def item(number, name, amount):
    return {"id": number, "name": name, "amount": amount}


def test_a_snapshot_gives_the_changes_that_a_log_would(levada, db, tmp_path):
    db.execute(ITEMS)
    db.insert("items", [(1, "a", 1), (2, "", 2), (3, None, 3), (4, "d", 4)])

    def run():
        return changes(levada.once(db.url(capture="diff"), "--state", tmp_path / "state"))

    assert sorted(after["id"] for op, _, after in run() if op == "READ") == [1, 2, 3, 4]
    assert run() == []
    db.execute(
        "DELETE FROM items WHERE id = 1",
        "UPDATE items SET name = NULL WHERE id = 2",
        "UPDATE items SET name = '' WHERE id = 3",
        "INSERT INTO items VALUES (5, 'e', NULL)",
    )
    assert run() == [
        ("DELETE", item(1, "a", 1), {}),
        ("UPDATE", item(2, "", 2), item(2, None, 2)),
        ("UPDATE", item(3, None, 3), item(3, "", 3)),
        ("CREATE", {}, item(5, "e", None)),
    ]
    assert run() == []
    assert len(list((tmp_path / "state").glob("*/snapshots/*"))) == 1


@on("sqlite")
@pytest.mark.parametrize("mishap", ["lost", "cut short", "spoiled"])
def test_without_its_snapshot_a_table_is_truncated_and_copied_again(levada, db, tmp_path, mishap):
    fill(db, 300)
    command = [db.url(capture="diff"), "--state", tmp_path / "state"]
    levada.once(*command)
    (snapshot,) = (tmp_path / "state").glob("*/snapshots/*")
    content = snapshot.read_bytes()
    if mishap == "lost":
        shutil.rmtree(snapshot.parent)
    else:
        snapshot.write_bytes(content[:-9] + (b"" if mishap == "cut short" else bytes(9)))
    db.execute("DELETE FROM items WHERE id = 7")

    assert [op for op, _, _ in changes(levada.once(*command))] == ["TRUNCATE"] + ["READ"] * 299
    assert levada.once(*command).lines == []


@on("sqlite")
def test_a_lost_snapshot_does_not_open_the_way_to_mass_deletion(levada, db, tmp_path):
    fill(db, 30)
    command = ["run", "--once", "--from", db.url(capture="diff"), "--state", tmp_path / "state"]
    levada.run(*command).check()
    shutil.rmtree(next((tmp_path / "state").glob("*/snapshots")))
    db.execute("DELETE FROM items")
    refused = levada.run(*command)
    assert (refused.status, refused.lines) == (1, [])
    assert "refusing to delete 30 of the 30 rows" in refused.stderr


@on("sqlite")
def test_standard_output_with_no_state_follows_changes_and_leaves_no_row_on_disk(levada, db):
    fill(db, 3)
    with levada.start("run", "--from", db.url(capture="diff", interval="20ms"), ready=None) as live:
        live.wait_for(3)
        db.execute("ALTER TABLE items ADD note text", "UPDATE items SET note = 'n' WHERE id = 2")
        update = live.wait_for(4)[3]
        assert (update["before"]["note"], update["after"]["note"]) == (None, "n")
        assert len(live.terminate().check().lines) == 4
    assert [path for path in levada.state_home.rglob("*") if path.is_file()] == []


@on("sqlite")
@pytest.mark.parametrize("name", ["debezium-json", "canal-json", "maxwell-json", "csv"])
def test_other_formats_take_the_changes(levada, db, tmp_path, name):
    fill(db, 20)
    command = [db.url(capture="diff"), "--state", tmp_path / "state", "--set", f"sink.format={name}"]
    assert "item 19" in levada.once(*command).stdout
    db.execute("DELETE FROM items WHERE id = 1", "UPDATE items SET name = 'fresh' WHERE id = 2")
    output = levada.once(*command).stdout
    assert "item 1" in output
    assert "fresh" in output
    assert "item 19" not in output


@pytest.mark.slow
@on("sqlite")
def test_files_get_each_change_once_wherever_a_crash_falls(levada, db, tmp_path):
    fill(db, 20)
    root = tmp_path / "work"
    command = ["run", "--once", "--from", db.url(capture="diff"), "--to", f"file:{root}/out?format=json"]
    command += ["--state", root / "state"]
    levada.run(*command).check()
    for step in itertools.count(1):
        db.execute(
            f"UPDATE items SET amount = {-step} WHERE id = 3", f"INSERT INTO items VALUES ({-step}, 'n', 0)"
        )
        if levada.run(*command, env=lake.crash_at(step, root)).status == 0:
            break
        db.execute(f"DELETE FROM items WHERE id = {-step}")
        levada.run(*command).check()
    assert step > 4

    files = [
        path for path in (root / "out").rglob("*.json*") if not any(p[0] in "._" for p in path.parts[-2:])
    ]
    lines = [
        line
        for path in sorted(files, key=lambda p: p.stat().st_mtime_ns)
        for line in path.read_text().splitlines()
    ]
    records = [parse_record(line) for line in lines]
    assert "TRUNCATE" not in {record["op"] for record in records}
    Replay(keys={f"{db.home}.items": ["id"]}).apply(records).assert_rows(
        db.home, "items", [item(*row) for row in db.rows("items")]
    )


def rows_after(records):
    """What a reader holds that takes a repeated change in its stride."""
    rows = {}
    for record in records:
        if record["op"] == "TRUNCATE":
            rows.clear()
        rows.pop(record["before"].get("id"), None)
        if record["after"]:
            rows[record["after"]["id"]] = record["after"]
    return [rows[key] for key in sorted(rows)]


@on("sqlite")
def test_standard_output_hears_of_a_change_that_is_undone_after_a_crash(levada, db, tmp_path):
    fill(db, 5)
    command = ["run", "--once", "--from", db.url(capture="diff"), "--state", tmp_path / "state"]
    records = levada.run(*command).check().records
    rows = rows_after(records)
    crashes_after_output = 0
    for step in itertools.count(1):
        db.execute(
            "UPDATE items SET id = -id WHERE id = 3", "UPDATE items SET amount = amount + 1 WHERE id = 2"
        )
        crashed = levada.run(*command, env=lake.crash_at(step, tmp_path / "state"))
        db.execute(
            "UPDATE items SET id = -id WHERE id = -3", "UPDATE items SET amount = amount - 1 WHERE id = 2"
        )
        records += crashed.records + levada.run(*command).check().records
        assert rows_after(records) == rows, step
        if crashed.status == 0:
            break
        crashes_after_output += bool(crashed.lines)
    assert crashes_after_output > 1
    assert "TRUNCATE" not in {record["op"] for record in records}


@on("sqlite")
def test_kafka_without_transactions_hears_of_a_row_that_is_deleted_after_a_kill(levada, db, kafka):
    fill(db, 5)
    topic = f"diff-{uuid.uuid4().hex}"
    kafka.create_topic(topic)
    source = db.url(capture="diff", interval="20ms")
    command = ["run", "--from", source, "--to", kafka.url(topic), "--set", "sink.delivery=at-least-once"]
    levada.run(*command, "--once").check()
    rows = rows_after(kafka.records(topic))
    db.execute("INSERT INTO items VALUES (-1, 'passing', 0)")
    with levada.start(*command, "--set", "commit_interval=1h", ready=None) as live:
        wait_until(lambda: sum(kafka.end_offsets(topic)) > len(rows), "the new row")
        live.kill()
    db.execute("DELETE FROM items WHERE id = -1")
    levada.run(*command, "--once", "--set", "commit_interval=10ms").check()
    assert rows_after(kafka.records(topic)) == rows


@on("sqlite")
def test_a_reset_drops_a_waiting_round_that_the_sink_refuses(levada, db, kafka):
    fill(db, 3)
    topic = f"diff-{uuid.uuid4().hex}"
    kafka.create_topic(topic)
    pipeline = ["--from", db.url(capture="diff"), "--to", kafka.url(topic, delivery="at-least-once")]
    levada.run("run", "--once", *pipeline).check()
    rows = rows_after(kafka.records(topic))
    db.insert("items", [(-1, "x" * 5_000_000, 0)])
    assert levada.run("run", "--once", *pipeline).status == 1
    db.execute("DELETE FROM items WHERE id = -1")

    levada.run("reset", *pipeline, "--table", "items").check()
    levada.run("run", "--once", *pipeline).check()
    assert rows_after(kafka.records(topic)) == rows


def fill_large(db):
    """More than a round sends in one commit, in two tables."""
    for table in ("one", "two"):
        db.execute(f"CREATE TABLE {table} (body text, id int PRIMARY KEY)")
        db.insert(table, ((table * 4000, number) for number in range(800)))


def rows_of(records):
    return [(record["tableName"], record["after"]["id"]) for record in records if record["op"] == "READ"]


LARGE_ROWS = [(table, number) for table in ("one", "two") for number in range(800)]


@on("sqlite")
@pytest.mark.parametrize("mishap", ["none", "lost", "cut short"])
def test_a_large_round_goes_on_where_it_was_stopped(levada, db, tmp_path, mishap):
    fill_large(db)
    command = ["run", "--once", "--from", db.url(capture="diff"), "--state", tmp_path / "state"]
    first = [parse_record(line) for line in levada.stopped_midway(*command)]
    assert 0 < len(first) < len(LARGE_ROWS)
    db.execute("UPDATE one SET body = 'later' WHERE id = 0")
    backlog = max((tmp_path / "state").glob("*/snapshots/*"), key=lambda path: path.stat().st_size)
    if mishap == "lost":
        backlog.unlink()
    elif mishap == "cut short":
        backlog.write_bytes(backlog.read_bytes()[:-9])

    rest = levada.run(*command).check().records
    ops = [record["op"] for record in rest]
    if mishap == "none":
        assert (rows_of(first + rest), ops[-1]) == (LARGE_ROWS, "UPDATE")
    else:
        assert (ops.count("TRUNCATE"), rows_of(rest[ops.index("TRUNCATE") :])) == (2, LARGE_ROWS)
    assert levada.run(*command).check().lines == []
    assert len(list((tmp_path / "state").glob("*/snapshots/*"))) == 2


@on("sqlite")
def test_kafka_gets_a_large_round_once_and_in_several_transactions(levada, db, kafka):
    fill_large(db)
    topic = f"diff-{uuid.uuid4().hex}"
    kafka.create_topic(topic)
    command = ["run", "--from", db.url(capture="diff"), "--to", kafka.url(topic)]
    with levada.start(*command, ready=None) as live:
        wait_until(lambda: sum(kafka.end_offsets(topic, committed=True)) > 0, "a commit")
        live.kill()
    db.execute("DELETE FROM two WHERE id = 5")
    levada.run(*command, "--once").check()
    records = kafka.records(topic)
    assert (rows_of(records), records[-1]["op"]) == (LARGE_ROWS, "DELETE")
    markers = sum(kafka.end_offsets(topic)) - len(kafka.messages(topic, committed=False))
    assert markers > 2


def test_the_target_itself_is_compared_and_mended(levada, db, new_db):
    target = new_db(db.engine)
    fill(db, 3000)
    db.execute("CREATE TABLE bag (a int, b varchar(9))", "CREATE TABLE empty_one (id int PRIMARY KEY)")
    db.insert("bag", [(1, "x"), (1, "x"), (1, "x"), (None, ""), (None, None), (2, "X")])
    command = [db.url(capture="diff"), "--to", target.url()]
    levada.once(*command)
    assert "empty_one" in target.tables()
    target.execute(
        "DELETE FROM items WHERE id % 100 = 1",
        "UPDATE items SET name = NULL WHERE id % 100 = 2",
        "INSERT INTO items VALUES (-1, 'stray', 0)",
        "INSERT INTO bag VALUES (1, 'x'), (NULL, ''), (3, 'y')",
        "DELETE FROM bag WHERE a = 2",
    )
    shutil.rmtree(levada.state_home, ignore_errors=True)

    assert delivered(levada.once(*command)) == 65
    for table in ("items", "bag"):
        assert target.rows(table) == db.rows(table)
    assert delivered(levada.once(*command)) == 0


@pytest.mark.parametrize(
    ("source", "sink"), [("mysql", "postgres"), ("postgres", "sqlite"), ("sqlite", "mysql")]
)
def test_text_keys_match_whatever_order_each_database_gives_them(levada, new_db, source, sink):
    """Punctuation, hyphens and case are what collations disagree on."""
    db, target = new_db(source), new_db(sink)
    keys = [
        "a-b",
        "ab",
        "a_b",
        "a b",
        "a.b",
        "-a",
        "B",
        "c",
        "Z-1",
        "z0",
        "é",
        "f",
        "张",
        "10",
        "9",
        "",
        "a-",
        "a",
    ]
    for each, order in ((db, keys), (target, keys[::-1])):
        each.execute("CREATE TABLE t (k varchar(9) PRIMARY KEY, v int)")
        each.insert("t", [(key, len(key)) for key in order])
    command = [db.url(capture="diff"), "--to", target.url()]
    assert delivered(levada.once(*command)) == 0

    # Where case does not count, the old key must go before the new one comes.
    db.execute("UPDATE t SET k = 'C' WHERE k = 'c'", "UPDATE t SET v = 7 WHERE k = 'a-b'")
    assert delivered(levada.once(*command)) == 3
    assert target.rows("t") == db.rows("t")


def test_a_target_with_no_unique_index_loses_its_repeated_rows_and_no_others(levada, db, new_db):
    source = new_db("sqlite")
    fill(source, 5)
    db.execute("CREATE TABLE items (id bigint, name varchar(40), amount bigint)")
    db.insert("items", [*source.rows("items"), source.rows("items")[0], (2, "older", 0)])
    levada.once(source.url(capture="diff"), "--to", db.url())
    assert db.rows("items") == source.rows("items")


@on("postgres")
def test_changes_come_in_an_order_that_the_targets_foreign_keys_allow(levada, db, new_db):
    source = new_db("sqlite")
    for each in (source, db):
        each.execute(
            "CREATE TABLE c_top (id int PRIMARY KEY)",
            "CREATE TABLE b_middle (id int PRIMARY KEY, up int REFERENCES c_top ON DELETE CASCADE)",
            "CREATE TABLE a_low (id int PRIMARY KEY, up int REFERENCES b_middle ON DELETE CASCADE)",
        )
    for statements in (
        [
            "INSERT INTO c_top VALUES (1)",
            "INSERT INTO b_middle VALUES (1, 1)",
            "INSERT INTO a_low VALUES (1, 1)",
        ],
        ["INSERT INTO c_top VALUES (2)", "UPDATE b_middle SET up = 2", "DELETE FROM c_top WHERE id = 1"],
    ):
        source.execute(*statements)
        levada.once(source.url(capture="diff"), "--to", db.url())
        for table in source.tables():
            assert db.rows(table) == source.rows(table)


@on("postgres")
def test_a_table_that_is_truncated_and_refilled_during_a_round_does_not_look_empty(levada, db, new_db):
    target = new_db("sqlite")
    fill(db, 20)
    db.execute("CREATE TABLE first (id int PRIMARY KEY)")
    command = ["run", "--once", "--from", db.url(capture="diff"), "--to", target.url()]
    levada.run(*command).check()
    with db.another() as loader:
        loader.execute("BEGIN", "TRUNCATE items", "INSERT INTO items SELECT generate_series(1, 20), 'new'")
        with levada.start(*command, ready=None) as live:
            waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'items'::regclass"
            wait_until(lambda: db.query(waiting), "the round to wait")
            loader.execute("COMMIT")
            live.wait().check()
    assert target.rows("items") == db.rows("items")


@on("sqlite")
def test_a_key_that_is_not_unique_is_named(levada, db):
    fill(db, 5)
    db.execute("UPDATE items SET name = 'twin' WHERE id > 3")
    outcome = levada.run("run", "--once", "--from", db.url(capture="diff", key="name"))
    assert (outcome.status, outcome.lines) == (1, [])
    assert '2 rows of the source have the key name="twin"' in outcome.stderr


@on("sqlite")
@pytest.mark.parametrize("survivors", [0, 40])
def test_mass_deletion_is_refused_before_anything_is_applied(levada, db, new_db, survivors):
    target = new_db("sqlite")
    fill(db, 100)
    db.execute("CREATE TABLE earlier (id int PRIMARY KEY)")
    levada.once(db.url(capture="diff"), "--to", target.url())
    db.execute(f"DELETE FROM items WHERE id > {survivors}", "INSERT INTO earlier VALUES (1)")

    refused = levada.run("run", "--once", "--from", db.url(capture="diff"), "--to", target.url())
    assert refused.status == 1
    assert f"refusing to delete {100 - survivors} of the 100 rows" in refused.stderr
    assert (len(target.rows("items")), target.rows("earlier")) == (100, [])

    levada.once(db.url(capture="diff", most_deleted=100 - survivors), "--to", target.url())
    assert (target.rows("items"), target.rows("earlier")) == (db.rows("items"), [(1,)])


@on("mysql")
def test_a_scan_that_is_cut_off_deletes_nothing(levada, db, tmp_path):
    fill(db, 30_000)
    with Proxy(db.server.port) as proxy:
        command = [proxy.url(db.home, capture="diff", most_deleted="100%"), "--state", tmp_path / "state"]
        levada.once(*command)
        db.execute("UPDATE items SET amount = -1 WHERE id = 1")
        proxy.cut_after(500_000)
        outcome = levada.once(*command)
    assert "retrying" in outcome.stderr
    assert [op for op, _, _ in changes(outcome)] == ["UPDATE"]


def test_the_target_ends_equal_under_writers_a_long_transaction_and_kills(levada, db, new_db):
    target = new_db(db.engine)
    fill(db, 2000)
    draw = random.Random(1)
    command = ["run", "--from", db.url(capture="diff", interval="10ms"), "--to", target.url()]
    slow = db.another()
    if db.engine != "sqlite":  # Which has one writer at a time.
        slow.execute("BEGIN", "INSERT INTO items VALUES (-1, 'late', 0)")
    with Writers(db):
        for _ in range(5):
            with levada.start(*command, "-v", ready="differ"):
                time.sleep(draw.uniform(0, 0.15))
    with levada.start(*command, ready=None):
        if db.engine != "sqlite":
            slow.execute("COMMIT")
        expected = db.rows("items")
        wait_until(lambda: "items" in target.tables() and target.rows("items") == expected, "an equal target")


@on("sqlite")
@pytest.mark.parametrize("kind", ["cow", "mor"])
def test_a_hudi_table_is_compared_with_no_state_at_all(levada, db, tmp_path, kind):
    fill(db, 50)
    command = [db.url(capture="diff"), "--to", lake.url(tmp_path / "lake/{table}", type=kind)]
    levada.once(*command)
    db.execute("DELETE FROM items WHERE id = 1", "UPDATE items SET name = NULL WHERE id = 2")
    shutil.rmtree(levada.state_home, ignore_errors=True)
    assert delivered(levada.once(*command)) == 2
    assert delivered(levada.once(*command)) == 0
    assert lake.bag(lake.read(tmp_path / "lake/items")) == lake.bag(item(*row) for row in db.rows("items"))


@pytest.mark.slow
@on("sqlite")
def test_memory_stays_bounded_when_the_target_has_its_rows_in_another_order(levada, db, new_db):
    target = new_db("sqlite")
    rows = 7_000_000
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})"
    for each, order, key in ((db, "ASC", "i"), (target, "DESC", f"{rows + 1} - i")):
        each.execute(
            "PRAGMA journal_mode = OFF",
            f"CREATE TABLE t (id int, v text, PRIMARY KEY (id {order})) WITHOUT ROWID",
            f"{numbers} INSERT INTO t SELECT {key}, 'the same' FROM n",
        )
    target.execute("UPDATE t SET v = 'drifted' WHERE id % 100 = 0")
    outcome = levada.once(db.url(capture="diff"), "--to", target.url(), timeout=900)
    assert delivered(outcome) == rows // 100
    assert outcome.peak_rss_mb < memory_bound(200)
    assert target.query("SELECT v, count(*) FROM t GROUP BY v") == [("the same", rows)]


@on("mysql")
def test_a_table_that_is_altered_during_a_round_is_read_again(levada, db):
    fill(db, 10)
    db.execute("CREATE TABLE first (id int PRIMARY KEY)")
    with levada.start("run", "--from", db.url(capture="diff", interval="10ms"), ready=None) as live:
        live.wait_for(10)
        with db.another() as blocker:
            blocker.execute("LOCK TABLES first WRITE")
            waiting = (
                "SELECT 1 FROM information_schema.processlist WHERE db = database() AND state LIKE 'Waiting%'"
            )
            wait_until(lambda: db.query(waiting), "a round to wait")
            db.execute("ALTER TABLE items DROP amount", "UPDATE items SET name = 'new' WHERE id = 1")
        assert live.wait_for(11)[10]["after"] == {"id": 1, "name": "new"}
        live.terminate().check()
