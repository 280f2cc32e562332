"""`levada reset` forgets or moves a position, or has a table copied again."""

import json

import pytest

from canal_fixtures import canal  # noqa: F401
from harness.canal_client import ids
from harness.churn import Churn
from harness.databases import on
from harness.levada import COPY_FINISHED, READY
from harness.operating import Operated, changes, dump, purge_binlogs, tree
from harness.processes import wait_until

# ruff: noqa: F811

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, n INT)"
CAPTURES = {"log": {}, "poll": {"cursor": "id"}, "trigger": {}, "diff": {}, "copy": {}}


def insert(db, *ids, table="t"):
    db.execute(*(f"INSERT INTO {table} VALUES ({id_}, {id_})" for id_ in ids))


def created(*ids):
    return [("CREATE", "t", id_) for id_ in ids]


@on("mysql", "mariadb")
def test_moving_repeats_or_skips_and_says_so(levada, db):
    db.execute(TABLE)
    pipeline = Operated(levada, db.url())
    pipeline.once()
    insert(db, 1)
    middle = db.server.position()
    insert(db, 2, 3)
    assert changes(pipeline.once().records) == created(1, 2, 3)

    before = tree(pipeline.state)
    assert "repeats about" in pipeline.reset("--position", middle, "--dry-run")
    assert tree(pipeline.state) == before
    assert f"binlog: {middle}" in pipeline.reset("--position", middle)
    assert changes(pipeline.once().records) == created(2, 3)

    insert(db, 4)
    assert "skips about" in pipeline.reset("--position", "latest")
    # It is the end as of the reset, with the definitions of that time.
    insert(db, 5)
    db.execute("ALTER TABLE t DROP COLUMN n")
    assert [record["after"] for record in pipeline.once().records] == [{"id": 5, "n": 5}]


@on("mariadb")
def test_moving_to_a_gtid(levada, db):
    db.execute(TABLE)
    insert(db, 1)
    gtids = db.server.gtid_set()
    insert(db, 2)
    pipeline = Operated(levada, db.url())
    pipeline.reset("--position", gtids)
    assert pipeline.status()["backlog"]["amount"] > 0
    assert changes(pipeline.once().records) == created(2)


@on("mysql")
def test_moving_within_binlog_files(levada, db):
    db.execute(TABLE)
    insert(db, 1)
    middle = db.server.position()
    insert(db, 2)
    pipeline = Operated(levada, f"binlog:{db.server.binlog_dir}/binlog.*?tables={db.home}.t")
    assert changes(pipeline.once().records) == created(1, 2)
    pipeline.reset("--position", middle)
    assert changes(pipeline.once().records) == created(2)
    pipeline.reset("--position", "earliest")
    assert changes(pipeline.once().records) == created(1, 2)

    file, offset = middle.split(":")
    for wrong in (f"{file}:{int(offset) - 1}", "binlog.999999", "soon"):
        assert pipeline.do("reset", "--position", wrong).status == 78


def test_moving_a_cursor(levada, db):
    db.execute(TABLE)
    insert(db, 1, 2, 3)
    pipeline = Operated(levada, db.url(capture="poll", cursor="id"))
    pipeline.once()
    assert "repeats about 2 records" in pipeline.reset("--position", "1")
    assert changes(pipeline.once().records) == created(2, 3)
    insert(db, 4)
    assert "skips about 1 record" in pipeline.reset("--position", "latest")
    insert(db, 5)
    assert changes(pipeline.once().records) == created(5)
    assert pipeline.do("reset", "--position", "1; DROP TABLE t").status == 78


@on("sqlite")
def test_a_row_from_the_future_hides_no_change_after_latest(levada, db):
    db.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, at DATETIME)", "INSERT INTO t VALUES (1, '2999-01-01 00:00:00')"
    )
    pipeline = Operated(levada, db.url(capture="poll", cursor="at"))
    pipeline.reset("--position", "latest")
    db.execute("INSERT INTO t VALUES (2, datetime('now', '+1 day'))")
    assert ("CREATE", "t", 2) in changes(pipeline.once().records)


@on("sqlite")
@pytest.mark.parametrize(
    ("source", "sink", "cause"),
    [({"cursor_start": 1}, {}, "cursor_start"), ({}, {"exclusive": "false"}, "exclusive")],
)
def test_a_table_that_could_not_be_filled_again_is_not_emptied(levada, db, new_db, source, sink, cause):
    db.execute(TABLE)
    insert(db, 1, 2, 3)
    target = new_db("sqlite")
    pipeline = Operated(levada, db.url(capture="poll", cursor="id", **source), target.url(**sink))
    pipeline.once()
    before = dump(target)
    refused = pipeline.do("reset", "--table", "t")
    assert (refused.status, cause in refused.stderr) == (78, True)
    assert dump(target) == before


@on("mysql")
@pytest.mark.parametrize("capture", CAPTURES)
def test_one_table_is_truncated_and_copied_again(levada, db, capture):
    db.execute(TABLE, TABLE.replace(" t ", " other "))
    insert(db, 1, 2)
    insert(db, 7, table="other")
    pipeline = Operated(levada, db.url(capture=capture, **CAPTURES[capture]))
    pipeline.once()
    assert "truncates and copies again: t" in pipeline.reset("--table", "t")
    pipeline.checks()
    insert(db, 3)
    insert(db, 8, table="other")

    copied = changes(pipeline.once().records)
    own = [(op, id_) for op, table, id_ in copied if table == "t"]
    assert own == [("TRUNCATE", None), ("READ", 1), ("READ", 2), ("READ", 3)]
    assert [id_ for _, table, id_ in copied if table == "other"] == ([7, 8] if capture == "copy" else [8])
    assert "TRUNCATE" not in pipeline.once().stdout


@pytest.mark.parametrize("capture", ["log", "poll", "trigger", "diff"])
def test_a_sink_of_tables_ends_equal(levada, new_db, db, capture):
    source = new_db("mysql" if capture == "log" else "sqlite")
    source.execute(TABLE, "CREATE TABLE u (id INT PRIMARY KEY, n INT)")
    insert(source, 1, 2, 3)
    insert(source, 1, 2, table="u")
    pipeline = Operated(levada, source.url(capture=capture, **CAPTURES[capture]), db.url())
    pipeline.once()

    db.execute("DELETE FROM t WHERE id = 1", "UPDATE t SET n = 0", "INSERT INTO t VALUES (9, 9)")
    db.execute("INSERT INTO u VALUES (9, 9)")
    pipeline.reset("--table", f"{source.home}.t")
    pipeline.once()
    assert db.rows("t") == source.rows("t")
    assert (db.rows("u") == source.rows("u")) == (capture == "diff")

    if capture != "diff":
        db.execute("DROP TABLE t")
        pipeline.reset("--position", "snapshot")
        pipeline.once()
        assert (db.rows("t"), db.rows("u")) == (source.rows("t"), source.rows("u"))


@on("mysql")
def test_a_parent_and_a_table_with_no_key_are_copied_again_beside_changes(levada, db, new_db):
    db.execute(TABLE, "CREATE TABLE keyless (id INT, n INT)")
    db.execute(
        "CREATE TABLE child (id INT PRIMARY KEY, n INT, FOREIGN KEY (n) REFERENCES t (id) ON DELETE CASCADE)"
    )
    for table in ("t", "child", "keyless"):
        insert(db, 1, 2, 3, table=table)
    target = new_db("sqlite")
    pipeline = Operated(levada, db.url(), target.url())
    pipeline.once()
    db.execute("DELETE FROM t WHERE id = 1", "INSERT INTO keyless VALUES (3, 3)")
    pipeline.reset("--table", "t", "--table", "keyless")
    db.execute("DELETE FROM t WHERE id = 2")
    pipeline.once()
    assert {table: target.rows(table) for table in db.tables()} == dump(db)


@on("mysql")
def test_a_copy_that_is_reset_and_killed_under_writes_ends_equal(levada, db, new_db):
    db.execute("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, pad TEXT)")
    db.insert("t", [(id_, "x" * 200) for id_ in range(1, 20_001)])
    target = new_db("sqlite")
    pipeline = Operated(levada, db.url(), target.url())
    pipeline.once()

    def write(chance):
        row = f"id = {chance.randrange(20_000)}"
        return chance.choice([f"UPDATE t SET pad = 'new' WHERE {row}", f"DELETE FROM t WHERE {row}"])

    with Churn(db.server, db.home, write):
        for moment in (READY, "copying 1 table", COPY_FINISHED):
            target.execute("UPDATE t SET pad = 'spoiled'")
            pipeline.reset("--table", "t")
            pipeline.start(moment).kill()
    pipeline.once()
    assert target.rows("t") == db.rows("t")


def test_a_lost_position_is_left_behind_by_a_snapshot(levada, private_server, new_db):
    server = private_server()
    target = new_db("sqlite")
    pipeline = Operated(levada, server.url(server.create_database(), start="latest"), target.url())
    server.execute(TABLE)
    pipeline.once()
    insert(server, 1, 2)
    pipeline.once()
    lost = server.position()
    server.execute("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3, 3)")
    purge_binlogs(server)

    assert "levada reset --position snapshot" in pipeline.do("run", "--once").stderr
    assert "was purged" in pipeline.do("reset", "--position", lost).stderr
    pipeline.reset("--position", "snapshot")
    pipeline.once()
    assert target.rows("t") == [(2, 2), (3, 3)]


@on("sqlite")
def test_forgetting_lets_another_source_or_target_table_take_over(levada, db, new_db):
    db.execute(TABLE)
    insert(db, 1)
    target = new_db("sqlite")
    pipeline = Operated(levada, db.url(capture="poll", cursor="id"), target.url())
    pipeline.once()

    pipeline.source, pipeline.sink = db.url(capture="trigger"), target.url(table="new_{table}")
    assert "levada reset" in pipeline.do("run", "--once").stderr
    assert "deleted ones stay" in pipeline.reset()
    pipeline.once()
    assert target.rows("new_t") == [(1, 1)]

    target.execute("DROP TABLE new_t")
    pipeline.reset()
    pipeline.once()
    assert target.rows("new_t") == [(1, 1)]


@on("mysql")
def test_a_mistake_changes_nothing_and_fences_no_one(levada, db, new_db):
    db.execute("CREATE TABLE orders (id INT PRIMARY KEY, n INT)")
    target = new_db("postgres")
    pipeline = Operated(levada, db.url(), target.url())
    live = pipeline.start(COPY_FINISHED)
    wait_until(lambda: pipeline.status()["position"], "the first commit")
    for flags, hint in (
        (["--table", "order"], "did you mean 'orders'?"),
        (["--position", "yesterday"], "is not snapshot, earliest, latest"),
        (["--part", "7"], "the parts are: operated"),
    ):
        refused = pipeline.do("reset", *flags)
        assert refused.status == 78
        assert hint in refused.stderr
    insert(db, 1, table="orders")
    wait_until(lambda: "orders" in target.tables() and target.rows("orders"), "the row")
    live.terminate().check()


@on("mysql")
def test_the_owner_of_a_state_directory_refuses(levada, db):
    db.execute(TABLE)
    pipeline = Operated(levada, db.url())
    pipeline.once()
    live = pipeline.start(READY)
    refused = pipeline.do("reset")
    assert refused.status == 1
    assert "another levada is running this pipeline" in refused.stderr
    live.terminate().check()
    assert pipeline.status()["position"]


def test_the_owner_of_a_database_is_fenced(levada, db, new_db):
    source = new_db("mysql")
    source.execute(TABLE)
    pipeline = Operated(levada, source.url(), db.url())
    pipeline.once()
    live = pipeline.start(READY)
    pipeline.reset()
    insert(source, 1)
    ended = live.wait()
    assert ended.status == 1
    assert "another process has taken over" in ended.stderr
    assert (pipeline.status()["position"], db.rows("t")) == (None, [])


@on("mysql")
@pytest.mark.parametrize("harm", ["cut", "blob changed", "blob removed"])
def test_a_damaged_state_file_is_no_obstacle(levada, db, harm):
    db.execute(TABLE)
    insert(db, 1)
    pipeline = Operated(levada, db.url())
    pipeline.once()
    [blob] = pipeline.state.glob("*/blobs/*")
    if harm == "blob removed":
        blob.unlink()
    else:
        (pipeline.state / "operated/checkpoint.json" if harm == "cut" else blob).write_text('{"ver')

    assert "levada reset" in pipeline.failure(1)["hint"]
    assert "damaged" in pipeline.status(1)["error"]["message"]
    assert pipeline.do("reset", "--table", "t").status == 1
    assert "damaged" in pipeline.reset(*(["--position", "latest"] if harm == "cut" else []))
    assert changes(pipeline.once().records) == ([] if harm == "cut" else [("READ", "t", 1)])


def test_a_damaged_row_of_a_database_is_no_obstacle(levada, db, new_db):
    source = new_db("sqlite")
    source.execute(TABLE)
    insert(source, 1)
    pipeline = Operated(levada, source.url(capture="poll", cursor="id"), db.url())
    pipeline.once()
    db.execute("UPDATE levada_checkpoints SET checkpoint = 'nonsense'", "DELETE FROM t")
    assert "levada reset" in pipeline.do("run", "--once").stderr
    pipeline.reset()
    pipeline.once()
    assert db.rows("t") == [(1, 1)]


@pytest.mark.parametrize("damaged", [False, True])
def test_dead_letters_are_kept_also_those_that_a_crash_left_waiting(levada, tmp_path, damaged):
    (tmp_path / "app.log").write_text('{"a": 1}\nnonsense\n')
    file = tmp_path / "logs.yaml"
    file.write_text(
        f"source: tail:{tmp_path}/app.log\ntransforms: [validate: {{shapes: {{all: '{{json}}'}}}}]"
    )
    arguments = (file, "--state", tmp_path / "state")
    levada.run("run", *arguments, "--once").check()
    [letters] = tmp_path.glob("state/*/dead-letters/*.jsonl")
    [saved] = tmp_path.glob("state/*/checkpoint.json")
    text = letters.read_text()

    # As a crash between the commit and their publishing leaves them.
    token = json.loads(saved.read_text())["dead_letters"].split()[0]
    letters.rename(letters.with_name(f".{letters.stem}.waiting-{token}"))
    if damaged:
        saved.write_text("")
    levada.run("reset", *arguments).check()

    assert letters.read_text() == text
    assert f"dead letters  1 in {letters}" in levada.run("status", *arguments).check().stdout
    assert levada.run("run", *arguments, "--once").check().lines == ['{"a": 1}']


@on("sqlite")
def test_one_pipeline_of_a_file(levada, db, tmp_path):
    db.execute(TABLE)
    insert(db, 1)
    file = tmp_path / "both.yaml"
    file.write_text("\n---\n".join(f"name: {name}\nsource: {db.url(capture='diff')}" for name in "ab"))
    arguments = (file, "--state", tmp_path / "state")
    levada.run("run", *arguments, "--once").check()
    levada.run("reset", *arguments, "--part", "b").check()
    parts = json.loads(levada.run("status", *arguments, "--json").check().stdout)["pipelines"]
    assert [part["position"] is None for part in parts] == [False, True]


def test_each_canal_client_is_a_part(levada, canal):
    def do(command, *flags):
        return levada.run(command, *canal.command()[1:], *flags)

    def parts():
        return {part["part"]: part for part in json.loads(do("status", "--json").check().stdout)["pipelines"]}

    assert "is free" in do("validate").check().stdout
    assert parts()["start"]["position"] is None
    live = canal.start()
    first, second = canal.subscribe(rf"{canal.database}\.t"), canal.subscribe(client_id=7)
    canal.insert(1)
    middle = canal.server.position()
    canal.insert(2)
    assert ids(first.read_through(2)) == ids(second.read_through(2)) == [1, 2]
    wait_until(lambda: [part["backlog"]["amount"] for part in parts().values()] == [0, 0], "the cursors")
    assert "position of 7" in do("validate").check().stdout
    assert do("reset", "--part", "7").status == 1
    live.terminate().check()

    do("reset", "--part", "1001", "--position", middle).check()
    assert json.loads(canal.cursor_file().read_text())["splits"]["filter"] == rf"{canal.database}\.t"
    canal.cursor_file(7).write_text("damaged")
    do("reset", "--part", "7").check()
    assert list(parts()) == ["1001"]
    live = canal.start()
    assert ids(canal.subscribe().read_through(2)) == [2]
    assert ids(canal.subscribe(client_id=7).read_through(2)) == [1, 2]
    live.terminate().check()

    do("reset").check()
    assert parts()["start"]["position"] is None
