"""The hudi: source, with hudi-rs as the judge of what a table holds, and Spark as the writer of some."""

import json
import random
from itertools import count
from urllib.parse import urlencode

import pytest

from harness import lake, spark
from harness.lake import Feed, bag
from harness.minio_server import ACCESS_KEY, SECRET_KEY, MinioServer

KINDS = pytest.mark.parametrize("kind", ["cow", "mor"])


@pytest.fixture
def feed(levada, tmp_path):
    made = Feed(levada, tmp_path / "in", tmp_path / "t", key="id", ordering="ts")
    made.use_schema(id="long", ts="long", city="string", _hoodie_is_deleted="boolean")
    return made


@pytest.fixture
def follow(levada, tmp_path):
    """Runs the source over a table from where it last stopped."""

    def run(table=tmp_path / "t", name="reader", **options):
        source = lake.url(table, **options)
        return levada.run("run", "--from", source, "--once", "--state", tmp_path / "state", "--name", name)

    return run


def trip(number, ts, city="a"):
    return {"id": number, "ts": ts, "city": city}


def gone(number, ts, city="a"):
    return {**trip(number, ts, city), "_hoodie_is_deleted": True}


def changes(outcome):
    rows = [(record["op"], record["after"] or record["before"]) for record in outcome.check().records]
    return sorted((op, row["id"], row["ts"]) for op, row in rows)


@KINDS
def test_a_snapshot_and_then_what_each_commit_changed(feed, follow, kind):
    feed.options |= {"type": kind, "compact_after": 2}
    feed.write(trip(1, 1), trip(2, 1), trip(3, 5))
    feed.write(trip(1, 2), gone(2, 2))
    assert changes(follow()) == [("READ", 1, 2), ("READ", 3, 5)]
    assert changes(follow()) == []

    feed.write(trip(3, 4), trip(4, 1), gone(1, 3))
    feed.write(trip(4, 2))
    before = sorted(feed.sink.rglob("*"))
    assert changes(follow()) == [("DELETE", 1, 2), ("READ", 4, 1), ("READ", 4, 2)]
    assert sorted(feed.sink.rglob("*")) == before

    feed.write(trip(9, 9), operation="overwrite_table")
    assert changes(follow()) == [("DELETE", 3, 5), ("DELETE", 4, 2), ("READ", 9, 9)]


def test_types_and_meta_columns_are_the_tables(levada, tmp_path, follow):
    feed = Feed(levada, tmp_path / "in", tmp_path / "t", key="id", partition="on")
    money = {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}
    point = {"type": "record", "name": "point", "fields": [{"name": "fee", "type": money}]}
    instant = {"type": "long", "logicalType": "timestamp-micros"}
    feed.use_schema(id="int", on="boolean", fee=money, at=instant, path={"type": "array", "items": point})
    row = {"id": 1, "on": True, "fee": 1.25, "at": "2024-02-29 01:02:03.000004", "path": [{"fee": 0.75}]}
    feed.write(row)
    assert follow(deletes="ignore").check().records == [row]

    [record] = follow(name="meta", deletes="ignore", meta_columns="true").check().records
    [stored] = lake.read(feed.sink, meta=True)
    assert list(record.items())[:5] == list(stored.items())[:5]


def test_where_a_new_pipeline_starts(feed, follow):
    for number in range(3):
        feed.write(trip(number, 0))
    first = lake.instants(feed.sink)[0]
    starts = {
        "latest": [],
        "latest_commit": [2],
        first: [1, 2],
        f"resumeFromInstantRequestTime:{first}": [1, 2],
    }
    for n, (start, ids) in enumerate((starts | {"000": [0, 1, 2]}).items()):
        assert [id_ for _, id_, _ in changes(follow(name=f"r{n}", start=start))] == ids
    feed.write(trip(3, 0))
    assert changes(follow(name="r0", start="latest")) == [("READ", 3, 0)]
    assert follow(start="yesterday").status == 78


def test_a_commit_that_completes_out_of_order_is_not_skipped(feed, follow, tmp_path):
    feed.options["partition"] = "city"
    for number, city in enumerate("abc"):
        feed.write(trip(number, 0, city))
    slow = feed.sink / ".hoodie" / f"{lake.instants(feed.sink)[1]}.commit"
    slow.rename(tmp_path / "held")
    assert changes(follow()) == [("READ", 0, 0), ("READ", 2, 0)]
    (tmp_path / "held").rename(slow)
    assert changes(follow()) == [("READ", 1, 0)]
    assert changes(follow()) == []


@pytest.mark.parametrize(("commits", "cause"), [(4, "cleaned away"), (45, "archived")])
def test_it_stops_if_what_comes_next_is_gone(feed, follow, commits, cause):
    feed.options["keep_commits"] = 1
    feed.write(trip(0, 0))
    follow().check()
    for ts in range(commits):
        feed.add([trip(0, ts + 1)])
    feed.arguments = ["--set", "commit_rows=1"]
    feed.run().check()
    outcome = follow()
    assert (outcome.status, outcome.lines) == (1, [])
    assert cause in outcome.stderr


def test_it_stops_if_a_commit_that_it_read_is_undone(levada, feed, follow):
    feed.write(trip(0, 0))
    feed.write(trip(1, 0))
    follow().check()
    levada.run("hudi", "rollback", feed.sink, lake.instants(feed.sink)[-1]).check()
    assert "has since been rolled back" in follow().stderr


def test_a_path_with_no_table_is_an_error(follow, tmp_path):
    outcome = follow(tmp_path / "typo")
    assert outcome.status == 78
    assert "no Hudi table" in outcome.stderr
    assert not (tmp_path / "typo").exists()


def test_it_follows_a_writer_as_it_works(levada, feed):
    feed.write(trip(0, 0))
    with levada.start("run", "--from", lake.url(feed.sink, interval="10ms"), ready="following") as live:
        for number in range(1, 8):
            feed.add([trip(number, 0)])
        feed.arguments = ["--set", "commit_rows=1"]
        feed.run().check()
        live.wait_for(8)
        assert changes(live.terminate()) == [("READ", number, 0) for number in range(8)]


@KINDS
def test_a_chain_of_tables_stays_equal_wherever_a_crash_falls(levada, feed, tmp_path, kind):
    chance = random.Random(7)
    feed.options |= {"type": kind, "partition": "city", "compact_after": 3, "keep_commits": 50}
    copy, log = tmp_path / "lake" / "copy", tmp_path / "lake" / "log"
    sinks = {"follow": lake.url(copy, partition="city"), "ignore": lake.url(log, operation="insert")}
    steps = count(3, 5)
    clock = count()
    for _ in range(3):
        for _ in range(2):
            made = [chance.choice([trip, trip, gone]) for _ in range(12)]
            feed.add(make(chance.randrange(10), next(clock), chance.choice("abc")) for make in made)
        feed.run().check()
        for deletes, sink in sinks.items():
            command = ["run", "--from", lake.url(feed.sink, deletes=deletes), "--to", sink, "--once"]
            command += ["--set", "commit_rows=1"]
            assert levada.run(*command, env=lake.crash_at(next(steps) % 17 + 1, copy.parent)).status == -9
            levada.run(*command).check()
        assert bag(lake.read(copy)) == bag(lake.read(feed.sink))
    assert max(bag(lake.read(log)).values()) == 1
    assert bag(lake.read(feed.sink)) <= bag(lake.read(log))


def streamer_checkpoint(table):
    newest = table / ".hoodie" / f"{lake.instants(table)[-1]}.commit"
    return json.loads(newest.read_text())["extraMetadata"]["deltastreamer.checkpoint.key"]


def test_its_checkpoint_is_that_of_hoodie_incr_source(levada, feed, tmp_path):
    feed.write(trip(0, 0))
    feed.write(trip(1, 0))
    copy = tmp_path / "copy"
    levada.once(lake.url(feed.sink), "--to", lake.url(copy))
    assert streamer_checkpoint(copy) == lake.instants(feed.sink)[-1]

    # HoodieStreamer has its turn, and passes one commit.
    feed.write(trip(2, 0))
    feed.write(trip(3, 0))
    extra = {"deltastreamer.checkpoint.key": lake.instants(feed.sink)[-2]}
    theirs = copy / ".hoodie" / f"{lake.instants(feed.sink)[-1]}.commit"
    theirs.write_text(
        json.dumps({"partitionToWriteStats": {}, "operationType": "UPSERT", "extraMetadata": extra})
    )
    levada.once(lake.url(feed.sink), "--to", lake.url(copy))
    assert sorted(row["id"] for row in lake.read(copy)) == [0, 1, 3]


def test_deletes_pass_a_query_over_rows_and_stop_one_over_rounds(levada, feed, tmp_path):
    feed.write(trip(0, 0), trip(1, 1))
    feed.write(gone(1, 2))

    def run(query):
        source = lake.url(feed.sink, start=lake.instants(feed.sink)[0])
        (tmp_path / "p.yaml").write_text(json.dumps({"source": source, "transforms": [{"spark_sql": query}]}))
        return levada.run("run", tmp_path / "p.yaml", "--once")

    assert changes(run("SELECT id, ts + 10 AS ts FROM <SRC>")) == [("DELETE", 1, 11)]
    assert "the key's column id is not passed on" in run("SELECT id + 1 AS id FROM <SRC>").stderr
    assert "cannot take updates and deletes" in run("SELECT DISTINCT id FROM <SRC>").stderr


def test_a_table_in_s3_is_followed_and_queried(levada, feed, follow):
    with MinioServer() as minio:
        endpoint = f"http://127.0.0.1:{minio.port}"
        account = {"endpoint": endpoint, "access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        feed.sink = f"s3://{minio.create_bucket()}/t"
        feed.options |= account | {"type": "mor"}
        feed.write(trip(0, 0), trip(1, 0))
        assert changes(follow(feed.sink, **account)) == [("READ", 0, 0), ("READ", 1, 0)]
        feed.write(gone(0, 1))
        assert changes(follow(feed.sink, **account)) == [("DELETE", 0, 0)]

        source = "spark-sql:t?" + urlencode({"endpoint": endpoint})
        query = f"source.query=SELECT id FROM hudi.`{feed.sink}`"
        keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
        assert levada.run("run", "--from", source, "--set", query, env=keys).check().records == [{"id": 1}]


@pytest.mark.slow
def test_sparks_tables_of_every_version(follow, tmp_path):
    tables = {f"{kind}{version}": (kind, version) for kind in ("cow", "mor") for version in (6, 8, 9)}
    answers = []
    with spark.running("1.2.0", tmp_path) as session:
        for name, (kind, version) in tables.items():
            properties = f"type = '{kind}', primaryKey = 'id', preCombineField = 'ts'"
            properties += f", hoodie.write.table.version = {version}, hoodie.write.auto.upgrade = false"
            properties += ", hoodie.metadata.enable = false, hoodie.record.merge.mode = 'EVENT_TIME_ORDERING'"
            rows = session.sql(
                "SET hoodie.spark.sql.insert.into.operation=upsert",
                f"CREATE TABLE {name} (id int, ts bigint, city string) USING hudi PARTITIONED BY (city) "
                f"TBLPROPERTIES ({properties}) LOCATION '{tmp_path / name}'",
                f"INSERT INTO {name} VALUES (1, 1, 'a'), (2, 1, 'a'), (3, 5, 'a')",
                f"INSERT INTO {name} VALUES (1, 2, 'a'), (3, 4, 'a'), (4, 1, 'b')",
                f"DELETE FROM {name} WHERE id = 2",
                f"SELECT id, ts FROM {name}",
            )
            answers.append(rows)

    first_rows = {("READ", 1, 1), ("READ", 3, 5)}
    for (name, (_, version)), rows in zip(tables.items(), answers, strict=True):
        table = tmp_path / name
        assert f"hoodie.table.version={version}" in (table / ".hoodie/hoodie.properties").read_text()
        now = sorted(("READ", row["id"], row["ts"]) for row in rows)
        assert changes(follow(table, name)) == now, name
        first = min(file.stem for file in (table / ".hoodie").rglob("[0-9]*commit"))
        for time in first.split("_"):
            since = changes(follow(table, f"{name}-{time}", start=time))
            assert since == [("DELETE", 2, 1), *(row for row in now if row not in first_rows)], name
