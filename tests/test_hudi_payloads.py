"""How records merge, and the options that HoodieStreamer's settings need."""

import json

import pyarrow.parquet as pq
import pytest

from harness import lake
from harness.lake import Feed, bag, read
from harness.payloads import PAYLOADS, PayloadModel
from harness.processes import wait_until


@pytest.fixture
def table(tmp_path):
    return tmp_path / "trips"


@pytest.fixture
def feed(levada, tmp_path, table):
    return Feed(levada, tmp_path / "in", table)


def trip(number, ts=1, city="a", **more):
    return {"id": number, "ts": ts, "city": city, **more}


def newest_base_rows(table):
    """For the tables that hudi-rs does not read."""
    by_group = {
        file.name.split("_")[0]: file for file in sorted(lake.data_files(table), key=lambda f: f.name[-25:])
    }
    rows = [row for file in by_group.values() for row in pq.read_table(file).to_pylist()]
    return [{name: value for name, value in row.items() if not name.startswith("_hoodie_")} for row in rows]


@pytest.mark.parametrize("payload", PAYLOADS)
@pytest.mark.parametrize(("kind", "version"), [("cow", 6), ("mor", 6), ("mor", 9)])
def test_random_records_match_a_model(levada, feed, table, payload, kind, version):
    feed.options = {"type": kind, "table_version": version, "compact_after": 0}
    model = PayloadModel(feed, payload)
    for count in (20, 3, 3, 20, 3):
        model.write(count)
    levada.run("hudi", "compact", table).check()
    assert bag(newest_base_rows(table)) == bag(model.rows.values())


def test_partial_records_merge_across_spills(feed, table):
    feed.arguments = ["--set", "memory=1MB"]
    model = PayloadModel(feed, "non_defaults", keys=2000)
    for _ in range(2):
        model.write(12000)
    assert bag(newest_base_rows(table)) == bag(model.rows.values())


def test_overwrite_orders_only_within_a_commit(feed, table):
    feed.write(trip(1, 5), trip(1, 4), trip(2, 5), key="id", ordering="ts", payload="overwrite")
    feed.write(trip(2, 3))
    assert bag(read(table)) == bag([trip(1, 5), trip(2, 3)])


def test_several_columns_order_in_turn(feed, table):
    feed.options = {"key": "id", "ordering": "city,ts", "table_version": 9}
    feed.write(trip(1, 1, "ab"), trip(2, 5, "a"))
    feed.write(trip(1, 9, "a"), trip(2, 6, "a"), trip(2, 4, "a"))
    assert bag(newest_base_rows(table)) == bag([trip(1, 1, "ab"), trip(2, 6, "a")])


def test_a_field_of_a_struct_can_be_key_ordering_and_partition(feed, table):
    feed.options = {"key": "trip.id", "ordering": "trip.ts", "partition": "trip.city"}
    feed.write({"trip": trip(1, 5)}, {"trip": trip(2, 5)})
    feed.write({"trip": trip(1, 4)}, {"trip": trip(2, 6)})
    assert bag(row["trip"] for row in newest_base_rows(table)) == bag([trip(1, 5), trip(2, 6)])
    assert lake.properties(table)["table.recordkey.fields"] == "trip.id"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"operation": "insert", "combine_inserts": "true"},
            [trip(1), trip(2, city="b"), trip(1, 3), trip(3, 3)],
        ),
        ({"operation": "insert", "drop_duplicates": "true"}, [trip(1), trip(2, city="b"), trip(3, 3)]),
        ({"operation": "delete_partition"}, [trip(2, city="b")]),
    ],
)
def test_operations(feed, table, options, expected):
    feed.write(trip(1), trip(2, city="b"), key="id", ordering="ts", partition="city")
    feed.write(trip(1, 3), trip(1, 2), trip(3, 2), trip(3, 3), trip(3, 1), **options)
    assert bag(read(table)) == bag(expected)


def test_each_commit_can_be_a_load(levada, feed, table):
    feed.arguments = ["--set", "commit_interval=10ms"]
    with levada.start(*feed.command(operation="overwrite_table", load="commit"), ready=None):
        for number in (1, 2):
            feed.add([trip(number)])
            wait_until(lambda count=number: len(lake.instants(table)) == count, "a commit")
    assert read(table) == [trip(2)]


def test_dropped_partition_columns_outlive_a_rewrite(feed, table):
    feed.write(trip(1, city="a:b"), key="id", partition="city", drop_partition_columns="true")
    feed.write(trip(2, 1.5))
    files = [(file.parent.name, pq.read_table(file)) for file in lake.data_files(table)]
    assert {(place, rows["id"][0].as_py()) for place, rows in files} == {("a%3Ab", 1), ("a", 2)}
    assert all("city" not in rows.column_names for _, rows in files)


@pytest.mark.parametrize("city", ["../up", "a//b", ".hoodie"])
def test_a_directory_that_is_not_escaped_stays_in_sight(feed, city):
    feed.add([trip(1, city=city)])
    outcome = feed.run(None, partition="city", url_encode="false")
    assert outcome.status == 1
    assert "cannot name a directory" in outcome.stderr


def test_a_databases_changes_can_be_records(feed, table):
    feed.source_options["format"] = "maxwell-json"
    changes = [("insert", trip(1, 5)), ("insert", trip(2, 5)), ("update", trip(1, 4)), ("delete", trip(2, 5))]
    records = [
        {"database": "d", "table": "t", "ts": 1, "type": op, "data": row, "old": {}} for op, row in changes
    ]
    feed.write(*records, key="id", ordering="ts", mirror="false")
    assert read(table) == [trip(1, 5)]


@pytest.mark.parametrize(("version", "kind"), [(8, "cow"), (9, "mor")])
def test_the_newer_versions_keep_a_history_and_go_back(levada, feed, table, version, kind):
    feed.options = {
        "key": "id",
        "type": kind,
        "table_version": version,
        "table_name": "rides",
        "database_name": "fleet",
    }
    for ts in range(32):
        feed.write(trip(1, ts), trip(2 + ts % 3, ts))
    levada.run("hudi", "savepoint", table).check()
    saved = read(table)
    feed.write(trip(1, 99))
    assert trip(1, 99) in read(table)
    levada.run("hudi", "restore", table).check()
    assert bag(read(table)) == bag(saved) == bag([trip(1, 31), trip(2, 30), trip(3, 31), trip(4, 29)])

    stated = lake.properties(table)
    assert [stated["table.version"], stated["table.name"], stated["database.name"]] == [
        str(version),
        "rides",
        "fleet",
    ]
    history = table / ".hoodie/timeline/history"
    manifest = json.loads((history / f"manifest_{(history / '_version_').read_text()}").read_text())
    archived = [
        row for file in manifest["files"] for row in pq.read_table(history / file["fileName"]).to_pylist()
    ]
    commits = [row["instantTime"] for row in archived if row["action"].endswith("commit")]
    assert len(commits) >= 10
    assert max(commits) < lake.instants(table)[0]


@pytest.mark.slow
def test_ten_files_of_a_history_become_one(feed, table):
    for ts in range(135):
        feed.write(trip(1, ts), key="id", table_version=9)
    history = table / ".hoodie/timeline/history"
    manifest = json.loads((history / f"manifest_{(history / '_version_').read_text()}").read_text())
    names = [file["fileName"] for file in manifest["files"]]
    actions = [action for name in names for action in pq.read_table(history / name)["action"].to_pylist()]
    assert names[0].endswith("_1.parquet")
    assert actions.count("commit") + len(lake.instants(table)) == 135
    assert len(list(history.glob("manifest_*"))) == 3
