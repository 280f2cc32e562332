"""levada verify, with --repair and --dry-run."""

import signal
from collections import Counter

import pytest

from harness import lake
from harness.databases import on
from harness.drift import Writers, fill
from harness.installs import REPOSITORY
from harness.processes import wait_until


def verify(levada, source, sink, *flags, settle="0"):
    return levada.run("verify", "--from", source, "--to", sink, "--set", f"source.settle={settle}", *flags)


def found(outcome):
    return [(record["difference"], *record["key"].values()) for record in outcome.records]


def assert_equal(outcome):
    assert (outcome.status, outcome.lines) == (0, []), outcome.stderr


def test_the_keys_that_differ_are_listed_and_only_a_repair_changes_anything(levada, db, new_db):
    target = new_db(db.engine)
    fill(db, 500)
    levada.once(db.url(capture="copy"), "--to", target.url())
    assert_equal(verify(levada, db.url(), target.url()))
    target.execute(
        "DELETE FROM items WHERE id = 1",
        "UPDATE items SET amount = NULL, name = 'ITEM 2' WHERE id = 2",
        "INSERT INTO items VALUES (-3, 'stray', 0)",
    )

    def everything():
        return {table: target.rows(table) for table in target.tables()}

    before = everything()
    plain = verify(levada, db.url(), target.url())
    head = {"db": db.home, "tableName": "items"}
    assert plain.status == 1
    assert plain.records == [
        {**head, "difference": "extra", "key": {"id": -3}},
        {**head, "difference": "changed", "key": {"id": 2}, "columns": ["name", "amount"]},
        {**head, "difference": "missing", "key": {"id": 1}},
    ]
    dry = verify(levada, db.url(), target.url(), "--repair", "--dry-run")
    assert (dry.status, [record["repair"] for record in dry.records]) == (1, ["delete", "update", "insert"])
    assert everything() == before

    assert found(verify(levada, db.url(), target.url(), "--repair").check()) == found(plain)
    assert everything() == {**before, "items": db.rows("items")}
    assert_equal(verify(levada, db.url(), target.url()))


@on("mysql", "postgres")
def test_null_differs_from_everything_and_values_cannot_trade_places(levada, db, new_db):
    target = new_db("sqlite")
    pairs = [
        ((None, "a"), (None, "b")),
        ((None, "a"), ("", "a")),
        ((None, "a"), ("NULL", "a")),
        ((None, "a"), ("a", None)),
        (("a", "bc"), ("ab", "c")),
        (("aa", "x"), ("bb", "x")),
        (("bb", "x"), ("aa", "x")),
        (("a", "x"), ("a ", "x")),
    ]
    for side, each in enumerate((db, target)):
        each.execute("CREATE TABLE t (id int PRIMARY KEY, a varchar(9), b varchar(9))")
        each.insert("t", [(-1, None, None), *((number, *pair[side]) for number, pair in enumerate(pairs))])
    assert found(verify(levada, db.url(), target.url())) == [("changed", n) for n in range(len(pairs))]


def test_it_finds_the_deletes_that_polling_cannot_see(levada, db, new_db):
    target = new_db("sqlite")
    fill(db, 40)
    source = db.url(capture="poll", cursor="id")
    levada.once(source, "--to", target.url())
    db.execute("DELETE FROM items WHERE id IN (5, 6)", "INSERT INTO items VALUES (41, 'new', 0)")
    levada.once(source, "--to", target.url())

    assert found(verify(levada, source, target.url())) == [("extra", 5), ("extra", 6)]
    verify(levada, source, target.url(), "--repair").check()
    db.execute("INSERT INTO items VALUES (42, 'newer', 0)")
    levada.once(source, "--to", target.url())
    assert target.rows("items") == db.rows("items")


@on("sqlite")
def test_rows_that_the_source_marks_as_deleted_are_not_missed(levada, db, new_db):
    target = new_db("sqlite")
    fill(db, 10)
    source = db.url(capture="poll", cursor="id", deleted="amount > 8")
    db.execute("UPDATE items SET amount = NULL WHERE id = 1")
    levada.once(source, "--to", target.url())
    assert len(target.rows("items")) == 8
    assert_equal(verify(levada, source, target.url()))


@pytest.mark.parametrize("sink", ["mysql", "mariadb", "postgres", "sqlite", "cow", "mor"])
def test_every_type_of_mysql_equals_what_another_store_keeps_of_it(levada, new_db, tmp_path, sink):
    db = new_db("mysql")
    script = (REPOSITORY / "tests/data/types.sql").read_text().split("CREATE TABLE changes")[0]
    db.server.run_script(
        script.replace("CREATE DATABASE probe CHARACTER SET utf8mb4;\nUSE probe;", ""), db.home
    )
    if sink in ("mysql", "mariadb"):  # A strict session cannot write ENUM's invalid value.
        db.execute("UPDATE types SET e = 'a' WHERE id = 4")
    if sink == "postgres":  # It has no NUL and no zero date.
        db.execute("DELETE FROM types WHERE id IN (2, 4)")
    url = lake.url(tmp_path / "lake", type=sink) if sink in ("cow", "mor") else new_db(sink).url()
    levada.once(db.url(), "--to", url)
    assert_equal(verify(levada, db.url(), url))

    db.execute(
        "UPDATE types SET u64 = 2, f = 1.1000001, dec10 = 1.5000000001, bit12 = 259, e = 'a', "
        "t6 = '01:02:03.000005', dtm6 = '2024-02-29 01:02:03.000005', vbin = x'00ff81', j = '[]' WHERE id = 1"
    )
    (record,) = verify(levada, db.url(), url, "--repair").check().records
    assert record["columns"] == ["u64", "f", "dec10", "bit12", "e", "t6", "dtm6", "vbin", "j"]
    assert_equal(verify(levada, db.url(), url))


@on("postgres")
def test_a_table_of_the_users_own_may_spell_values_its_way(levada, db, new_db):
    source = new_db("sqlite")
    source.execute(
        "CREATE TABLE t (id integer PRIMARY KEY, doc text, code text, day text, n integer, born text)"
    )
    source.insert("t", [(1, '{"b": 1.10,   "a": 1e2}', "x", "2024-02-29 01:02:03", 5, "first")])
    db.execute(
        "CREATE TABLE t (own serial PRIMARY KEY, id numeric(9, 2), doc jsonb, label char(5), day timestamp, "
        "n text, born text, loaded timestamptz)"
    )
    sink = db.url(columns="code:label", import_time="loaded", keep_on_update="born")
    levada.once(source.url(capture="diff"), "--to", sink)
    source.execute("UPDATE t SET born = 'second'")
    assert_equal(verify(levada, source.url(), sink))
    db.execute("UPDATE t SET n = 'five', label = 'y'")
    assert [record["columns"] for record in verify(levada, source.url(), sink).records] == [["code", "n"]]


@on("sqlite")
def test_rows_are_seen_as_the_transforms_leave_them_and_other_shards_are_left_alone(
    levada, db, new_db, tmp_path
):
    target = new_db("sqlite")
    for table in ("orders_1", "orders_2", "orders_3"):
        db.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, amount int, secret text)")
        db.insert(table, [(number, number, "s") for number in range(1, 21)])

    def pipeline(name, tables):
        (tmp_path / name).write_text(f"""
source: {{url: "{db.url(capture="diff", settle=0)}", tables: [{tables}]}}
transforms:
  - filter: amount > 5
  - select: [id, amount]
  - compute: {{columns: {{twice: amount * 2}}}}
  - route: {{tables: "orders_*", to: orders, merge: true, origin_column: shard, key: [shard, id]}}
sink: {{url: "{target.url()}"}}
""")
        return tmp_path / name

    whole, part = pipeline("whole", "orders_*"), pipeline("part", "orders_1, orders_2")
    levada.run("run", whole, "--once").check()
    assert len(target.rows("orders")) == 45
    assert_equal(levada.run("verify", part))

    target.execute("UPDATE orders SET twice = 0 WHERE id = 20")
    db.execute("UPDATE orders_2 SET amount = 0 WHERE id = 6")
    one, two = f"{db.home}.orders_1", f"{db.home}.orders_2"
    repaired = levada.run("verify", part, "--repair").check()
    assert found(repaired) == [("extra", two, 6), ("changed", one, 20), ("changed", two, 20)]
    assert found(levada.run("verify", whole)) == [("changed", f"{db.home}.orders_3", 20)]


@on("sqlite")
def test_a_shard_of_the_sink_keeps_to_its_own_rows(levada, db, new_db):
    other, target = new_db("sqlite"), new_db("sqlite")
    for each, rows, shard in ((db, 10, "east"), (other, 30, "west")):
        fill(each, rows)
        levada.once(each.url(capture="diff"), "--to", target.url(shard=f"region={shard}"))
    db.execute("DELETE FROM items WHERE id = 3")
    assert found(verify(levada, db.url(), target.url(shard="region=east"), "--repair").check()) == [
        ("extra", 3)
    ]
    assert_equal(verify(levada, other.url(), target.url(shard="region=west")))
    assert len(target.rows("items")) == 39


@pytest.mark.parametrize(
    ("source", "capture", "sink"),
    [
        ("mysql", "log", "postgres"),
        pytest.param("postgres", "trigger", "mysql", marks=pytest.mark.slow),
        pytest.param("sqlite", "diff", "sqlite", marks=pytest.mark.slow),
    ],
)
def test_beside_writers_and_a_running_pipeline_only_real_damage_is_found_and_mended(
    levada, new_db, source, capture, sink
):
    db, target = new_db(source), new_db(sink)
    fill(db, 300)
    url = db.url(capture=capture) if capture == "log" else db.url(capture=capture, interval="50ms")
    levada.once(url, "--to", target.url())
    pipeline = levada.start(
        "run", "--from", url, "--to", target.url(), "--set", "commit_interval=50ms", ready=None
    )
    with pipeline, Writers(db):
        assert_equal(verify(levada, url, target.url(), settle="3s"))
        if capture != "diff":  # Which would mend it by itself.
            target.execute("DELETE FROM items WHERE id = 200")
            assert found(verify(levada, url, target.url(), "--repair", settle="2s").check()) == [
                ("missing", 200)
            ]
        db.execute("INSERT INTO items VALUES (-1, 'last', 0)")
        wait_until(lambda: target.query("SELECT 1 FROM items WHERE id = -1"), "the pipeline to go on")
        pipeline.terminate().check()
    levada.once(url, "--to", target.url())
    assert target.rows("items") == db.rows("items")


@on("mysql")
def test_a_pipeline_that_lags_is_waited_for(levada, db, new_db):
    target = new_db("sqlite")
    fill(db, 10)
    levada.once(db.url(), "--to", target.url())
    db.execute("DELETE FROM items WHERE id = 1", "UPDATE items SET amount = 0")
    command = ["verify", "--from", db.url(), "--to", target.url(), "--set", "source.settle=8s"]
    with levada.start(*command, ready="looking again") as waiting:
        levada.once(db.url(), "--to", target.url())
        assert_equal(waiting.wait())


@on("sqlite")
def test_a_verify_that_is_stopped_does_not_say_equal(levada, db, new_db):
    fill(db, 10)
    command = ["verify", "--from", db.url(settle="1h"), "--to", new_db("sqlite").url()]
    with levada.start(*command, ready="looking again") as waiting:
        waiting.process.signal(signal.SIGINT)
        outcome = waiting.wait()
    assert (outcome.status, outcome.lines) == (1, [])


def test_rows_that_the_source_could_not_even_hold_are_extra(levada, db, new_db):
    source = new_db("sqlite")
    fill(source, 20)
    source.execute("CREATE TABLE bag (a int, b int)", "INSERT INTO bag VALUES (1, NULL)")
    db.execute(
        "CREATE TABLE items (id varchar(30), name varchar(40), amount int)",
        "CREATE TABLE bag (a varchar(9), b int)",
        "INSERT INTO bag VALUES ('1', NULL), ('x', NULL)",
    )
    strays = ["it's", "007", "9" * 25, None, None]
    db.insert("items", [(str(n), name, amount) for n, name, amount in source.rows("items")])
    clean = db.rows("items")
    db.insert("items", [(key, "item 7", 7) for key in strays])

    assert_equal(verify(levada, source.url(), db.url(on_delete="ignore")))
    outcome = verify(levada, source.url(), db.url(), "--repair").check()
    assert Counter(found(outcome)) == Counter([("extra", "x", None), *(("extra", key) for key in strays)])
    assert (db.rows("items"), db.rows("bag")) == (clean, [("1", None)])


@on("sqlite")
def test_a_repair_that_has_no_effect_fails(levada, db, new_db):
    target = new_db("sqlite")
    fill(db, 5)
    fill(target, 4)
    target.execute(
        "INSERT INTO items VALUES (9, 'stray', 0)",
        "CREATE TRIGGER keep BEFORE DELETE ON items BEGIN SELECT RAISE(IGNORE); END",
    )
    outcome = verify(levada, db.url(), target.url(), "--repair")
    assert (outcome.status, found(outcome)) == (1, [("extra", 9)])
    assert "the repair of 2 rows is committed, but left 1" in outcome.stderr


@on("mysql")
def test_a_running_pipeline_goes_on_in_a_table_that_a_repair_has_made(levada, db, new_db):
    target = new_db("postgres")
    fill(db, 3)
    with levada.follow(db.url(start="latest"), "--to", target.url()) as live:
        verify(levada, db.url(), target.url(), "--repair").check()
        db.insert("items", [(-1, "late", 0)])
        wait_until(lambda: len(target.rows("items")) == 4, "the new row")
        live.terminate().check()


@on("sqlite")
def test_a_repair_refuses_mass_deletion(levada, db, new_db):
    target = new_db("sqlite")
    fill(db, 4)
    levada.once(db.url(capture="copy"), "--to", target.url())
    db.execute("DELETE FROM items")
    for flags in (["--repair"], ["--repair", "--dry-run"]):
        refused = verify(levada, db.url(), target.url(), *flags)
        assert (refused.status, len(refused.lines), len(target.rows("items"))) == (1, 4, 4)
        assert "whose source is empty" in refused.stderr
    verify(levada, db.url(most_deleted="100%"), target.url(), "--repair").check()
    assert target.rows("items") == []


@on("mysql")
@pytest.mark.parametrize("sink", ["sqlite", "hudi"])
def test_a_repair_leaves_the_position_of_a_stopped_pipeline_or_the_lack_of_one(
    levada, db, new_db, tmp_path, sink
):
    fill(db, 10)
    url = lake.url(tmp_path / "lake") if sink == "hudi" else new_db(sink).url()
    assert len(verify(levada, db.url(), url, "--repair").check().lines) == 10
    assert "10 rows in" in levada.once(db.url(), "--to", url).stderr
    db.execute("UPDATE items SET amount = 0 WHERE id = 1", "INSERT INTO items VALUES (11, 'new', 0)")
    assert len(verify(levada, db.url(), url, "--repair").check().lines) == 2
    assert " 2 rows in" in " " + levada.once(db.url(), "--to", url).stderr
    assert_equal(verify(levada, db.url(), url))


@on("mysql")
def test_a_table_with_no_key_is_not_mended_ahead_of_its_log(levada, db, new_db):
    target = new_db("sqlite")
    db.execute("CREATE TABLE bag (a int)", "INSERT INTO bag VALUES (1)")
    levada.once(db.url(), "--to", target.url())
    db.execute("INSERT INTO bag VALUES (1)")
    refused = verify(levada, db.url(), target.url(), "--repair")
    assert (refused.status, found(refused)) == (1, [("missing", 1)])
    levada.once(db.url(), "--to", target.url())
    assert target.rows("bag") == [(1,), (1,)]


@on("mysql")
def test_a_hudi_table_is_verified_beside_its_writer_and_mended_only_without_it(levada, db, tmp_path):
    fill(db, 20)
    url = lake.url(tmp_path / "lake", type="mor")
    levada.once(db.url(), "--to", url)
    db.execute("SET sql_log_bin = 0", "DELETE FROM items WHERE id = 4", "SET sql_log_bin = 1")
    with levada.follow(db.url(), "--to", url) as pipeline:
        assert found(verify(levada, db.url(), url)) == [("extra", 4)]
        assert verify(levada, db.url(), url, "--repair").status == 1
        pipeline.terminate().check()
    verify(levada, db.url(), url, "--repair").check()
    assert sorted(row["id"] for row in lake.read(tmp_path / "lake")) == [row[0] for row in db.rows("items")]


@on("sqlite")
def test_endpoints_with_no_tables_are_refused(levada, db, tmp_path):
    fill(db, 1)
    for source, sink in (
        (db.url(), "-"),
        (db.url(), "canal://127.0.0.1:1/d"),
        (f"tail:{tmp_path}/x", db.url()),
    ):
        outcome = levada.run("verify", "--from", source, "--to", sink)
        assert (outcome.status, "tables to compare" in outcome.stderr) == (78, True), outcome.stderr


@on("sqlite")
def test_a_target_file_that_is_not_there_is_not_made(levada, db, tmp_path):
    fill(db, 1)
    assert verify(levada, db.url(), f"sqlite:{tmp_path}/mistyped.db").status != 0
    assert not (tmp_path / "mistyped.db").exists()
