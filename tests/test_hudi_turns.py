"""Spark and levada take turns at one table. One session of each release of Hudi serves all of its tests."""

import datetime
import itertools
import shutil
from contextlib import ExitStack
from decimal import Decimal

import pytest

from harness import lake, spark
from harness.lake import Feed, bag, read
from harness.payloads import PAYLOADS, PayloadModel

pytestmark = pytest.mark.slow

RELEASES = {6: "0.15.0", 8: "1.2.0", 9: "1.2.0"}
EVENT_TIME = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    started = {}

    def session(release):
        if release not in started:
            started[release] = stack.enter_context(spark.running(release, tmp_path_factory.mktemp("spark")))
            started[release].sql("SET hoodie.spark.sql.insert.into.operation=upsert")
        return started[release]

    with ExitStack() as stack:
        yield session


class Turns:
    """A table that Spark calls `t`, and a pipeline to it."""

    def __init__(self, levada, tmp_path, session, version):
        self.version = version
        self.table = tmp_path / "t"
        self.feed = Feed(levada, tmp_path / "in", self.table, ignore_checkpoint="once")
        self.sql = session.sql
        self.sql("DROP TABLE IF EXISTS t")
        self.set({"write.auto.upgrade": "false", "write.table.version": version, "metadata.enable": "false"})

    def set(self, settings):
        self.sql(*(f"SET hoodie.{key}={value}" for key, value in settings.items()))

    def create(self, columns, partition="city", hoodie=(), **properties):
        properties = {"primaryKey": "id", "preCombineField": "ts", "payloadClass": EVENT_TIME} | properties
        properties |= {f"hoodie.{key}": value for key, value in dict(hoodie).items()}
        if self.version > 6:
            properties["hoodie.table.version"] = properties["hoodie.write.table.version"] = self.version
        listed = ", ".join(f"'{key}'='{value}'" for key, value in properties.items())
        self.sql(
            f"CREATE TABLE t ({columns}) USING hudi PARTITIONED BY ({partition}) "
            f"LOCATION '{self.table}' TBLPROPERTIES ({listed})"
        )

    def attach(self):
        self.sql(f"CREATE TABLE t USING hudi LOCATION '{self.table}'")

    def select(self, columns):
        return bag(self.sql("REFRESH TABLE t", f"SELECT {columns} FROM t"))


@pytest.fixture
def turns(levada, tmp_path, sessions, version):
    return Turns(levada, tmp_path, sessions(RELEASES[version]), version)


def trip(number, ts, **more):
    return {"id": number, "ts": ts, "city": "ab"[number % 2], **more}


def values(*trips):
    return ", ".join(f"({row['id']}, {row['ts']}, '{row['city']}')" for row in trips)


def rich(number, ts):
    return trip(
        number,
        ts,
        fare=ts + 0.25,
        at=f"2024-02-29 01:02:{ts:02}.000004",
        tags=["x", str(ts)],
        place={"zip": ts, "name": "p"},
    )


def rich_values(*trips):
    return ", ".join(
        f"({row['id']}, {row['ts']}, {row['fare']}, TIMESTAMP '{row['at']}Z', array('x', '{row['ts']}'), "
        f"named_struct('zip', {row['ts']}, 'name', 'p'), '{row['city']}')"
        for row in trips
    )


@pytest.mark.parametrize("kind", ["cow", "mor"])
@pytest.mark.parametrize("version", RELEASES)
def test_each_goes_on_from_the_other(levada, turns, version, kind):
    place = {
        "type": "record",
        "name": "p",
        "fields": [{"name": "zip", "type": "int"}, {"name": "name", "type": "string"}],
    }
    turns.feed.use_schema(
        id="long",
        ts="long",
        city="string",
        place=place,
        fare={"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2},
        at={"type": "long", "logicalType": "timestamp-micros"},
        tags={"type": "array", "items": "string"},
    )
    columns = "id, ts, fare, at, tags, place, city"
    turns.create(
        "id long NOT NULL, ts long, fare decimal(10,2), at timestamp, tags array<string>, "
        "place struct<zip: int, name: string>, city string",
        type=kind,
        hoodie={"logfile.data.block.format": "parquet" if version == 8 else "avro"},
    )
    turns.feed.options["payload"] = "event_time"  # Hudi 0.15 does not store it in a copy-on-write table.
    turns.set({"metadata.enable": str(kind == "cow" and version != 8).lower()})
    turns.sql(f"INSERT INTO t VALUES {rich_values(*(rich(number, 5) for number in range(6)))}")
    model = {number: rich(number, 5) for number in range(6)}
    if kind == "mor":
        turns.sql(f"INSERT INTO t VALUES {rich_values(rich(0, 7), rich(1, 7), rich(5, 4))}")
        turns.sql(
            "CALL run_compaction(op => 'schedule', table => 't', "
            "options => 'hoodie.compact.inline.max.delta.commits=1')"
        )
        assert list(lake.timeline(turns.table).glob("*.compaction.requested"))
        turns.sql("DELETE FROM t WHERE id = 2")
        model |= {0: rich(0, 7), 1: rich(1, 7)}
        del model[2]

    turns.feed.write(rich(0, 4), rich(1, 8), rich(6, 1))
    model |= {1: rich(1, 8), 6: rich(6, 1)}
    assert not (turns.table / ".hoodie/metadata").exists()
    assert turns.select(columns) == bag(model.values())

    turns.sql(f"INSERT INTO t VALUES {rich_values(rich(1, 9), rich(6, 9), rich(7, 9))}")
    turns.feed.write(rich(1, 8), rich(6, 10), rich(7, 10))
    turns.feed.write(rich(3, 5), operation="delete")
    model |= {1: rich(1, 9), 6: rich(6, 10), 7: rich(7, 10)}
    del model[3]
    assert turns.select(columns) == bag(model.values())

    levada.run("hudi", "compact", turns.table).check()
    assert lake.properties(turns.table)["table.version"] == str(version)
    typed = [
        row | {"fare": Decimal(f"{row['fare']:.2f}"), "at": datetime.datetime.fromisoformat(row["at"] + "Z")}
        for row in model.values()
    ]
    assert sorted(read(turns.table, base_only=True), key=lambda row: row["id"]) == sorted(
        typed, key=lambda row: row["id"]
    )


@pytest.mark.parametrize("payload", PAYLOADS)
@pytest.mark.parametrize("version", RELEASES)
def test_spark_merges_the_logs_of_each_payload(turns, version, payload):
    turns.feed.options = {"type": "mor", "table_version": version, "compact_after": 0}
    model = PayloadModel(turns.feed, payload)
    for count in (30, 2, 2, 2, 2):
        model.write(count)
    assert lake.log_files(turns.table)
    # Spark cannot attach a table that has two ordering columns.
    turns.sql(f"CREATE OR REPLACE TEMPORARY VIEW v USING hudi OPTIONS (path '{turns.table}')")
    found = turns.sql("SELECT id, ts, a, b FROM v")
    assert bag(found) == bag(
        {name: row[name] for name in ("id", "ts", "a", "b")} for row in model.rows.values()
    )


@pytest.mark.parametrize("version", [9])
def test_both_add_to_the_history_and_a_merge_may_set_some_columns(levada, turns):
    turns.feed.options = {
        "type": "mor",
        "table_version": 9,
        "key": "id",
        "ordering": "ts",
        "partition": "city",
    }
    turns.feed.write(*(trip(number, 0, a="a", b="b") for number in range(3)))
    for ts in range(1, 32):
        turns.feed.write(trip(0, ts))
    history = turns.table / ".hoodie/timeline/history/_version_"
    ours = int(history.read_text())

    turns.attach()
    turns.set({"keep.min.commits": 12, "keep.max.commits": 13})
    turns.sql(
        "MERGE INTO t USING (SELECT 1L AS id, 7L AS ts, 'b' AS city, 'new' AS a) s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET t.ts = s.ts, t.a = s.a"
    )
    turns.sql("RESET hoodie.keep.min.commits", "RESET hoodie.keep.max.commits")
    theirs = int(history.read_text())
    for ts in range(32, 52):
        turns.feed.write(trip(0, ts))
    levada.run("hudi", "compact", turns.table).check()
    assert ours < theirs < int(history.read_text())
    assert turns.select("id, ts, city, a, b") == bag(
        [trip(0, 51), trip(1, 7, a="new", b="b"), trip(2, 0, a="a", b="b")]
    )


@pytest.mark.parametrize("version", [9])
def test_levada_follows_an_upgrade_of_its_table(turns):
    turns.feed.write(trip(0, 5), trip(1, 5), type="mor", key="id", ordering="ts", partition="city")
    turns.feed.write(trip(0, 6))
    turns.attach()
    turns.set({"write.auto.upgrade": "true"})
    turns.sql(f"INSERT INTO t (id, ts, city) VALUES {values(trip(1, 7))}")
    assert lake.properties(turns.table)["table.version"] == "9"
    turns.feed.write(trip(0, 8), trip(1, 6))
    assert turns.select("id, ts, city") == bag([trip(0, 8), trip(1, 7)])


@pytest.mark.parametrize("version", [9])
def test_an_upgrade_that_spells_keys_another_way_is_noticed(turns):
    turns.feed.write(trip(0, 5, zone="z"), key="id", ordering="ts", partition="city,zone")
    turns.attach()
    keygen = {"write.complex.keygen.new.encoding": "true", "write.complex.keygen.validation.enable": "false"}
    turns.set({"write.auto.upgrade": "true"} | keygen)
    turns.sql("INSERT INTO t (id, ts, city, zone) VALUES (0, 7, 'a', 'z')")
    turns.sql(*(f"RESET hoodie.{key}" for key in keygen))
    assert turns.select("ts") == bag([{"ts": 5}, {"ts": 7}])
    turns.feed.add([trip(0, 8, zone="z")])
    refused = turns.feed.run()
    assert refused.status == 78
    assert "some of its keys start with 'id:'" in refused.stderr


@pytest.mark.parametrize("version", RELEASES)
def test_spark_reads_and_writes_after_a_kill_in_a_clustering(turns, version, tmp_path):
    turns.feed.options = {"table_version": version, "key": "id", "ordering": "ts", "partition": "city"}
    saved, trips = tmp_path / "saved", []

    def replacements(state):
        return list(lake.timeline(turns.table).glob(f"*.replacecommit{state}"))

    turns.table.mkdir()
    while not replacements(""):
        shutil.copytree(turns.table, saved, dirs_exist_ok=True)
        trips.append(trip(2 * len(trips), 1))
        turns.feed.write(trips[-1], operation="bulk_insert")
    for step in itertools.count(1):
        shutil.rmtree(turns.table)
        shutil.copytree(saved, turns.table)
        assert turns.feed.run(lake.crash_at(step, turns.table), operation="bulk_insert").status == -9
        if replacements(".inflight") and len(lake.data_files(turns.table)) > len(trips):
            break
    assert not replacements("")

    turns.attach()
    assert turns.select("id, ts, city") == bag(trips)
    turns.sql(f"INSERT INTO t (id, ts, city) VALUES {values(trip(0, 2))}")
    turns.feed.write(trip(1, 1))
    assert turns.select("id, ts, city") == bag([trip(0, 2), *trips[1:], trip(1, 1)])


@pytest.mark.parametrize("version", [6])
def test_spark_archives_levadas_cleans(turns):
    for ts in range(20):
        turns.feed.write(trip(0, ts), key="id", ordering="ts", partition="city", keep_commits=1)
    oldest = lake.instants(turns.table, "clean")[0]
    turns.attach()
    turns.set({"keep.min.commits": 12, "keep.max.commits": 13})
    turns.sql(f"INSERT INTO t (id, ts, city) VALUES {values(trip(0, 20))}")
    turns.sql("RESET hoodie.keep.min.commits", "RESET hoodie.keep.max.commits")
    assert oldest not in lake.instants(turns.table, "clean")


@pytest.mark.parametrize("version", [9])
def test_a_late_deletion_does_not_bring_back_a_deleted_row(levada, turns):
    turns.create("id long, ts long, _hoodie_is_deleted boolean, city string", type="mor")
    turns.sql("INSERT INTO t VALUES (0, 10, false, 'a'), (2, 10, false, 'a')")
    turns.feed.write(trip(0, 10), operation="delete")
    turns.sql("INSERT INTO t VALUES (0, 5, true, 'a')")
    assert turns.select("id") == bag([{"id": 2}])
    levada.run("hudi", "compact", turns.table).check()
    assert turns.select("id") == bag([{"id": 2}])


@pytest.mark.parametrize("version", [6, 9])
def test_a_partition_may_start_with_a_dot(levada, turns):
    turns.create(
        "id long, ts long, city string", hoodie={"datasource.write.hive_style_partitioning": "false"}
    )
    turns.sql("INSERT INTO t VALUES (0, 1, '.NET'), (1, 1, '.NET')")
    turns.feed.write(trip(0, 2, city=".NET"), payload="event_time")
    assert {file.parent.name for file in lake.data_files(turns.table)} == {".NET"}
    assert turns.select("id, ts") == bag([{"id": 0, "ts": 2}, {"id": 1, "ts": 1}])
    assert len(levada.run("run", "--once", "--from", lake.url(turns.table)).check().stdout.splitlines()) == 2


KEYGEN = "org.apache.hudi.keygen"
BORN = "14.11.2023 22:13"
TIMES = {
    "timestamp.type": "DATE_STRING",
    "input.dateformat": "dd.MM.yyyy HH:mm",
    "input.timezone": "UTC",
    "output.dateformat": "yyyy/MM/dd/HH",
    "output.timezone": "GMT+8:00",
}


@pytest.mark.parametrize(
    ("version", "partition", "hoodie", "options"),
    [
        (6, "city", {"datasource.write.drop.partition.columns": "true"}, {"payload": "event_time"}),
        (9, "city", {"datasource.write.drop.partition.columns": "true"}, {}),
        (
            6,
            "city",
            {"index.type": "BUCKET", "bucket.index.num.buckets": 3},
            {"buckets": 3, "payload": "event_time"},
        ),
        (
            9,
            "city",
            {
                "table.keygenerator.class": f"{KEYGEN}.ComplexKeyGenerator",
                "index.type": "BUCKET",
                "bucket.index.num.buckets": 3,
            },
            {"buckets": 3},
        ),
        (
            9,
            "born",
            {"table.keygenerator.class": f"{KEYGEN}.TimestampBasedKeyGenerator"}
            | {f"keygen.timebased.{key}": value for key, value in TIMES.items()},
            {},
        ),
    ],
    ids=["dropped-6", "dropped-9", "buckets-6", "complex-buckets-9", "timestamps-9"],
)
def test_levada_finds_sparks_rows_and_spark_finds_levadas(turns, partition, hoodie, options):
    def insert(*trips):
        last = f"'{BORN}', city" if partition == "city" else f"city, '{BORN}'"
        turns.sql(f"INSERT INTO t SELECT id, ts, {last} FROM VALUES {values(*trips)} AS v (id, ts, city)")

    turns.create("id long, ts long, city string, born string", partition, hoodie)
    insert(*(trip(number, 1) for number in range(4)))
    turns.feed.write(*(trip(number, 2, born=BORN) for number in range(2, 6)), **options)
    insert(trip(5, 3))
    assert turns.select("id, ts, city") == bag(
        trip(number, ts) for number, ts in enumerate([1, 1, 2, 2, 2, 3])
    )


@pytest.mark.parametrize("as_text", ["false", "true"])
@pytest.mark.parametrize("version", [6])
def test_a_timestamp_in_a_key_is_spelled_as_sparks_rows_have_it(turns, as_text):
    spelling = {"datasource.write.keygenerator.consistent.logical.timestamp.enabled": as_text}
    turns.create("id long, ts long, at timestamp, city string", hoodie=spelling, primaryKey="id,at")
    at = "2024-02-29 01:02:03.120"
    turns.sql(f"INSERT INTO t VALUES (0, 1, TIMESTAMP '{at}Z', 'a')")
    turns.feed.use_schema(
        id="long", ts="long", city="string", at={"type": "long", "logicalType": "timestamp-micros"}
    )
    turns.feed.write(trip(0, 2, at=at), payload="event_time")
    assert turns.select("id, ts, city") == bag([trip(0, 2)])


@pytest.mark.parametrize("version", [6])
def test_logs_that_spark_compacted_into_one_merge_alike(levada, turns):
    turns.create("id long, ts long, city string", type="mor")
    turns.sql(f"INSERT INTO t VALUES {values(trip(0, 1), trip(2, 1))}")
    turns.set({"log.compaction.inline": "true", "log.compaction.blocks.threshold": 2})
    turns.sql(*(f"INSERT INTO t VALUES {values(row)}" for row in (trip(0, 3), trip(2, 3))))
    turns.set({"log.compaction.inline": "false"})
    assert list(lake.timeline(turns.table).glob("*.logcompaction.requested"))
    turns.feed.write(trip(0, 2), trip(2, 4))
    levada.run("hudi", "compact", turns.table).check()
    assert turns.select("id, ts, city") == bag([trip(0, 3), trip(2, 4)])
