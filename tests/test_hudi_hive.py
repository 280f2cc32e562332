"""Tables in a Hive metastore. The quick tests have a stand-in, and the slow ones the same tests and Hive."""

import json
import subprocess

import pytest

from bench.peers import hudi
from harness import lake
from harness.lake import Feed, bag, read
from harness.metastore import HiveMetastore, StandInMetastore
from harness.mysql_server import free_port
from harness.processes import wait_until
from harness.proxy import Proxy
from harness.streamer import Streamer

META = ["commit_time", "commit_seqno", "record_key", "partition_path", "file_name"]
BASE, MERGED = "HoodieParquetInputFormat", "HoodieParquetRealtimeInputFormat"
MOMENT = {"type": "long", "logicalType": "timestamp-micros"}


@pytest.fixture(scope="module")
def hive():
    with HiveMetastore() as server:
        yield server


@pytest.fixture(scope="module", params=["stand-in", pytest.param("hive", marks=pytest.mark.slow)])
def metastore(request):
    if request.param == "hive":
        yield request.getfixturevalue("hive")
    else:
        with StandInMetastore() as server:
            yield server


class Synced(Feed):
    """A pipeline to a table that is registered in a database of its own."""

    def __init__(self, levada, tmp_path, metastore, name="trips", **options):
        self.metastore = metastore
        self.database = metastore.unused_database()
        self.path = tmp_path / self.database / name
        sync = {"metastore": metastore.url(), "metastore_database": self.database}
        super().__init__(levada, tmp_path / f"{self.database}-in", self.path, **sync | options)

    def table(self, name="trips"):
        return self.metastore.table(self.database, name)

    def columns(self):
        return {name: kind for name, kind in self.table().columns.items() if not name.startswith("_hoodie_")}

    def values(self):
        table = self.table()
        return set(table.partitions) if table else set()


@pytest.fixture
def synced(levada, tmp_path, metastore):
    return lambda **options: Synced(levada, tmp_path, metastore, **options)


def record(**fields):
    return {"type": "record", "name": "inner", "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def test_a_table_is_registered_with_its_types_and_partitions(synced):
    trips = synced(key="id", partition="city")
    trips.use_schema(
        id="long",
        city="string",
        startedAt=MOMENT,
        day={"type": "int", "logicalType": "date"},
        fare={"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2},
        stops={"type": "array", "items": record(Lat="double", ok="boolean")},
        tags={"type": "map", "values": "int"},
    )
    trips.write({"id": 1, "city": "Porto"}, {"id": 2, "city": "São/Paulo: 50%"}, {"id": 3})
    table = trips.table()
    assert list(table.columns)[:5] == [f"_hoodie_{name}" for name in META]
    assert trips.columns() == {
        "id": "bigint",
        "startedat": "timestamp",
        "day": "date",
        "fare": "decimal(10,2)",
        "stops": "array<struct<Lat:double,ok:boolean>>",
        "tags": "map<string,int>",
    }
    assert (table.location, table.input_format, table.keys) == (
        f"file:{trips.path}",
        BASE,
        {"city": "string"},
    )
    assert table.partitions == {
        ("Porto",): f"file:{trips.path}/Porto",
        ("São/Paulo: 50%",): f"file:{trips.path}/São%2FPaulo%3A 50%25",
        ("__HIVE_DEFAULT_PARTITION__",): f"file:{trips.path}/__HIVE_DEFAULT_PARTITION__",
    }
    assert table.parameters["last_commit_time_sync"] == lake.instants(trips.path)[-1]
    assert table.parameters["EXTERNAL"] == "TRUE"

    trips.run(metastore_timestamps="bigint").check()
    assert (trips.columns()["startedat"], trips.table().partitions) == ("bigint", table.partitions)


@pytest.mark.parametrize(
    ("options", "formats"),
    [
        ({}, (MERGED, BASE, MERGED)),
        ({"metastore_ro_suffix": "false"}, (BASE, None, MERGED)),
        ({"metastore_views": "ro"}, (BASE, None, None)),
        ({"metastore_views": "rt"}, (MERGED, None, None)),
    ],
)
def test_merge_on_read_has_views(synced, options, formats):
    trips = synced(type="mor", key="id", **options)
    trips.write({"id": 1})
    views = [trips.table(f"trips{suffix}") for suffix in ("", "_ro", "_rt")]
    assert tuple(view and view.input_format for view in views) == formats


@pytest.mark.parametrize(
    ("options", "keys", "values"),
    [
        ({"partition": "at:yyyy/MM/dd", "metastore_partition": "day"}, {"day": "string"}, ("2026-01-31",)),
        (
            {"partition": "at:yyyy/MM", "metastore_partition": "y,m"},
            {"y": "string", "m": "string"},
            ("2026", "01"),
        ),
        (
            {"partition": "zone,at:yyyy/MM", "hive_style": "true"},
            {"zone": "bigint", "at__year": "string", "at__month": "string"},
            ("7", "2026", "01"),
        ),
        (
            {"partition": "zone,at:yyyy/MM", "hive_style": "true", "key_generator": "custom"},
            {"zone": "bigint", "at": "string"},
            ("7", "2026-01"),
        ),
    ],
)
def test_directories_become_the_values_of_keys(synced, options, keys, values):
    trips = synced(**options)
    trips.write({"id": 1, "zone": 7, "at": "2026-01-31T10:00:00Z"})
    assert (trips.table().keys, trips.values()) == (keys, {values})


def test_schema_changes_and_dropped_partitions_follow(synced):
    trips = synced(key="id", partition="zone")
    trips.use_schema(id="int", zone="int", at=record(x="int"))
    trips.write({"id": 1, "zone": 1}, {"id": 2, "zone": 2})
    trips.use_schema(id="long", zone="int", at=record(x="int", y="string"), note="string")
    trips.write({"id": 3, "zone": 3})
    assert trips.columns() == {"id": "bigint", "at": "struct<x:int,y:string>", "note": "string"}
    assert trips.values() == {("1",), ("2",), ("3",)}

    trips.use_schema(id="long", zone="long")
    trips.write({"id": 4, "zone": 2**40})
    assert (trips.table().keys, len(trips.values())) == ({"zone": "bigint"}, 4)
    trips.write({"id": 5, "zone": 2}, operation="overwrite_table")
    assert trips.values() == {("2",)}
    assert lake.data_files(trips.path / "1"), "the files are the cleaner's to remove"


def test_a_table_that_another_registered_keeps_what_it_was_given(synced):
    trips = synced(partition="zone")
    trips.metastore.create_table(trips.database, "trips", trips.path, {"id": "bigint"}, {"zone": "string"})
    for zone in (1, 2):
        trips.write({"id": 1, "zone": zone, "note": "new"})
    table = trips.table()
    assert (table.keys, table.parameters["team"], len(table.partitions)) == ({"zone": "string"}, "trips", 2)
    assert "about id" in str(trips.metastore.call("get_table", trips.database, "trips"))


def test_what_cannot_be_registered_is_refused_before_the_first_commit(synced, tmp_path):
    def refused(trips, message, status=78):
        trips.add([{"id": 1, "city": "a", "at": 0}])
        outcome = trips.run()
        assert (outcome.status, message in outcome.stderr) == (status, True), outcome.stderr
        assert not lake.instants(trips.path)

    taken = synced()
    taken.metastore.create_table(taken.database, "trips", tmp_path / "elsewhere", {"id": "int"}, {})
    refused(taken, "is another table")
    mismatched = synced(partition="city")
    mismatched.metastore.create_table(
        mismatched.database, "trips", mismatched.path, {"id": "int"}, {"day": "date"}
    )
    refused(mismatched, "has the partition keys (day), not (city)")
    refused(synced(partition="at:yyyy/MM/dd", metastore_partition="y,m"), "do not fit a partition of 3")
    refused(synced(metastore_create_database="false"), "has no database")
    refused(synced(metastore_table="a-b"), "only letters, digits and underscores")
    mistyped = synced()
    mistyped.options["metastore"] = mistyped.metastore.url(free_port())
    refused(mistyped, "reaching the metastore", status=1)


def test_tables_of_one_name_need_databases_of_their_own(synced):
    shops = synced(name="{database}/{table}")
    shops.source_options["format"] = "maxwell-json"
    change = {"table": "Order-Items", "type": "insert", "ts": 1, "data": {"id": 1}}
    shops.add(change | {"database": name} for name in ("east", "west"))
    outcome = shops.run()
    assert (outcome.status, "would be" in outcome.stderr) == (78, True), outcome.stderr
    shops.run(metastore_database=f"{shops.database}_{{database}}").check()
    for name in ("east", "west"):
        assert shops.metastore.table(f"{shops.database}_{name}", "order_items").location.endswith(
            f"{name}/Order-Items"
        )


def test_an_outage_holds_up_no_commit_and_is_made_up_for(levada, synced, metastore):
    trips = synced(partition="city")
    trips.source_options["rescan"] = "20ms"
    trips.add([{"city": "a"}])
    with Proxy(metastore.port) as proxy:
        trips.options["metastore"] = f"{metastore.url(free_port())},{metastore.url(proxy.port)}"
        with levada.start(*trips.command(), "-v", "--set", "commit_interval=20ms", ready=None) as running:
            wait_until(trips.values, "the first partition")
            proxy.switch_to(free_port())
            trips.add([{"city": "b", "note": "new"}])
            running.wait_for_log("commits go on")
            wait_until(lambda: len(read(trips.path)) == 2, "the second commit")
            proxy.switch_to(metastore.port)
            running.wait_for_log("the metastore has caught up")
            assert (trips.values(), "note" in trips.columns()) == ({("a",), ("b",)}, True)

            proxy.switch_to(free_port())
            trips.add([{"city": "c"}])
            running.wait_for_log("committed ", times=3)
            running.kill()

        trips.add([{"city": "d"}])
        outcome = trips.run()
        assert (outcome.status, "committed, but the metastore is behind" in outcome.stderr) == (1, True)
        assert (len(read(trips.path)), len(trips.values())) == (4, 2)
        proxy.switch_to(metastore.port)
        trips.run().check()
    assert (len(read(trips.path)), len(trips.values())) == (4, 4)


def test_a_table_that_was_dropped_there_comes_back(synced):
    trips = synced(partition="city")
    trips.write({"city": "a", "n": 1})
    trips.metastore.call("drop_table", trips.database, "trips", False)
    trips.write({"city": "b", "n": 2})
    assert trips.values() == {("a",), ("b",)}


@pytest.mark.parametrize("metastore", ["stand-in"], indirect=True)
def test_a_partition_that_the_metastore_refuses_keeps_out_no_other(synced):
    """Hive refuses it too, but only after trying for a minute."""
    trips = synced(partition="a,b", metastore_partition="both")
    trips.add([{"a": "a" * 200, "b": "b" * 200}, {"a": "x", "b": "y"}])
    outcome = trips.run()
    assert (outcome.status, "a" * 200 in outcome.stderr) == (1, True), outcome.stderr
    assert (trips.values(), len(read(trips.path))) == ({("x-y",)}, 2)


def test_a_source_takes_its_schema_from_the_metastore(levada, tmp_path, metastore):
    database = metastore.unused_database()
    columns = {
        "id": "tinyint",
        "fare": "decimal(6,2)",
        "to": "struct<at:array<varchar(3)>,by:map<int,double>>",
    }
    metastore.create_table(database, "trips", tmp_path / "none", columns, {"day": "date"})
    (tmp_path / "a.json").write_text(
        '{"id":1,"fare":2.5,"to":{"at":["x"],"by":{"1":0.5}},"day":"2026-01-31"}\n{}\n'
    )

    def source(table):
        return f"file:{tmp_path}/a.json?schema={metastore.url()}/{database}/{table}"

    assert levada.once(source("Trips")).lines == [
        '{"id":1,"fare":2.50,"to":{"at":["x"],"by":{"1":0.5}},"day":"2026-01-31"}',
        '{"id":null,"fare":null,"to":null,"day":null}',
    ]
    missing = levada.run("run", "--from", source("nothing"), "--once")
    assert (missing.status, f"has no table {database}.nothing" in missing.stderr) == (78, True), (
        missing.stderr
    )


def test_the_streamers_flags_take_a_schema_and_register_the_table(levada, tmp_path, metastore):
    database = metastore.unused_database()
    metastore.create_table(
        database, "raw", tmp_path / "none", {"id": "int", "ts": "bigint"}, {"city": "string"}
    )
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_text('{"id":1,"ts":2,"city":"Porto"}\n')
    job = Streamer(levada, tmp_path / "trips", "JsonDFSSource", "--enable-sync")
    job.provide(
        "HiveSchemaProvider", {"source.schema.hive.database": database, "source.schema.hive.table": "raw"}
    )
    job.conf |= {
        ".source.dfs.root": tmp_path / "in",
        "hoodie.datasource.write.partitionpath.field": "city",
        "hoodie.datasource.hive_sync.mode": "hms",
        "hoodie.datasource.hive_sync.metastore.uris": metastore.url(),
        "hoodie.datasource.hive_sync.database": database,
    }
    job.run()
    table = metastore.table(database, "trips")
    assert (table.columns["id"], set(table.partitions), job.ids()) == ("int", {("Porto",)}, [1])


@pytest.mark.slow
def test_spark_finds_and_queries_the_tables_through_the_metastore(levada, tmp_path, hive):
    first = [{"id": n, "City": city, "at": f"2026-01-31T0{n}:00:00Z"} for n, city in enumerate(["a", "b/c"])]
    wide = {f"column_with_a_long_name_{n}": "int" for n in range(80)}  # Spark's schema then has parts.
    options = {
        "cow": {"partition": "City"},
        "mor": {"type": "mor", "partition": "City", "hive_style": "true"},
        "dated": {"partition": "at:yyyy/MM/dd", "metastore_partition": "day"},
    }
    feeds = {name: Synced(levada, tmp_path, hive, key="id", **each) for name, each in options.items()}
    for feed in feeds.values():
        feed.use_schema(id="int", City="string", at=MOMENT)
        feed.write(*first)
        feed.use_schema(id="int", City="string", at=MOMENT, note="string", **wide)
        feed.write(first[0] | {"note": "changed"})

    cow, mor, dated = (f"{feed.database}.trips" for feed in feeds.values())
    base = [{"id": 0, "City": "a", "note": None}, {"id": 1, "City": "b/c", "note": None}]
    merged = [base[0] | {"note": "changed"}, base[1]]
    answers = {
        f"SELECT id, City, note FROM {dated}": merged,  # Before a merge turns off the vectorized reader.
        f"SELECT id, City, note FROM {cow}": merged,
        f"SELECT id, at FROM {cow} WHERE City = 'b/c'": [{"id": 1, "at": "2026-01-31 01:00:00.000000"}],
        f"SELECT id, City, note FROM {mor}": merged,
        f"SELECT id, City, note FROM {mor}_rt": merged,
        f"SELECT id, City, note FROM {mor}_ro": base,
        f"CREATE TABLE {cow}_json (tripId bigint, Stops array<struct<Lat: decimal(4,1)>>) USING json": [],
    }
    script = tmp_path / "script.sql"
    script.write_text("".join(f"{statement}\n" for statement in answers))
    catalog = f"-Dspark.sql.catalogImplementation=hive -Dspark.hadoop.hive.metastore.uris={hive.url()}"
    command = ["env", f"JAVA_TOOL_OPTIONS={catalog}", *hudi.sql("1.2.0", script, tmp_path)]
    lines = subprocess.run(
        command, capture_output=True, text=True, cwd=tmp_path, check=True
    ).stdout.splitlines()
    for (statement, rows), line in zip(answers.items(), lines, strict=True):
        assert line.startswith("["), f"{statement}\n{line}"
        assert bag(json.loads(line)) == bag(rows), statement

    # Hive knows only one made-up column of that table, and Spark's own schema has the names' case.
    row = '{"tripId":1,"Stops":[{"Lat":1.5}]}'
    (tmp_path / "a.json").write_text(row + "\n")
    schema = f"{hive.url()}/{feeds['cow'].database}/trips_json"
    assert levada.once(f"file:{tmp_path}/a.json?schema={schema}").lines == [row]
