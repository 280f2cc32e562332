"""Records to Hudi tables, as hudi-rs reads them."""

import datetime
import json
import random
import subprocess
from decimal import Decimal

import pytest
from confluent_kafka import Producer

from harness import lake
from harness.lake import Feed, bag, read
from harness.levada import levada_binary
from harness.processes import wait_until

both_types = pytest.mark.parametrize("kind", ["cow", "mor"])


@pytest.fixture
def table(tmp_path):
    return tmp_path / "lake" / "trips"


@pytest.fixture
def feed(levada, tmp_path, table):
    return Feed(levada, tmp_path / "in", table)


def trip(number, ts=1, city="lisbon", **more):
    return {"id": number, "ts": ts, "city": city, **more}


def keys_of(table):
    return sorted(
        (row["_hoodie_partition_path"], row["_hoodie_record_key"]) for row in read(table, meta=True)
    )


class Model:
    """What a table with an ordering column should hold."""

    def __init__(self, global_keys):
        self.global_keys = global_keys
        self.rows = {}

    def apply(self, row):
        key = (row["id"], self.global_keys or row["city"])
        if key in self.rows and row["ts"] < self.rows[key]["ts"]:
            return
        if row["_hoodie_is_deleted"]:
            self.rows.pop(key, None)
        else:
            self.rows[key] = {name: value for name, value in row.items() if name != "_hoodie_is_deleted"}


@both_types
@pytest.mark.parametrize(
    "options",
    [{}, {"buckets": 3}, {"global_keys": "true"}, {"file_size": "16KB", "memory": "1MB"}],
    ids=["plain", "buckets", "global", "spilling"],
)
def test_random_operations_match_a_model(feed, table, kind, options):
    options = dict(options)
    keys, most = 150, 60
    if memory := options.pop("memory", None):
        feed.arguments = ["--set", f"memory={memory}"]
        keys, most = 6000, 9000
    feed.options = {"type": kind, "key": "id", "ordering": "ts", "partition": "city", **options}
    feed.options |= {"compact_after": 2, "keep_commits": 3}
    draw = random.Random(7)
    model = Model("global_keys" in options)

    def drawn():
        row = trip(
            draw.randrange(keys), draw.randrange(20), draw.choice("abc"), note=draw.randbytes(12).hex()
        )
        return row | {"_hoodie_is_deleted": draw.random() < 0.2}

    for _ in range(10):
        rows = [drawn() for _ in range(draw.randrange(1, most))]
        if model.rows and draw.random() < 0.5:  # With no new key, a merge-on-read table gets only logs.
            known = draw.choices(list(model.rows.values()), k=len(rows))
            rows = [
                row | {"id": old["id"], "city": old["city"]} for row, old in zip(rows, known, strict=True)
            ]
        for row in rows:
            model.apply(row)
        feed.write(*rows)
        assert bag(read(table)) == bag(model.rows.values())


@both_types
def test_one_run_keeps_its_index_through_compaction_clustering_cleaning_and_archival(
    levada, feed, table, kind
):
    feed.options = {"type": kind, "key": "id", "ordering": "ts", "file_size": "1MB", "compact_after": 2}
    feed.source_options["rescan"] = "10ms"
    feed.arguments = ["-v", "--set", "commit_interval=1ms"]
    draw = random.Random(3)
    model = {}
    with levada.start(*feed.command(), ready=None) as live:
        for round_ in range(1, 41):
            new = range(len(model), len(model) + (1500 if round_ % 3 == 1 else 0))
            numbers = [*draw.sample(range(len(model)), min(len(model), 20)), *new]
            rows = [trip(number, round_, note=draw.randbytes(40).hex()) for number in numbers]
            model |= {row["id"]: row for row in rows}
            feed.add(rows)
            live.wait_for_log("committed ", times=round_)
        live.terminate().check()
    feed.run().check()

    assert bag(read(table)) == bag(model.values())
    assert len(lake.instants(table)) <= 31
    assert list((table / ".hoodie/archived").iterdir())
    assert lake.instants(table, "clean")
    assert len({row["_hoodie_file_name"].split("_")[0] for row in read(table, meta=True)}) < 12


@both_types
def test_time_travel_and_incremental_queries(feed, table, kind):
    feed.options = {"type": kind, "key": "id", "ordering": "ts"}
    feed.write(trip(1), trip(2, 5), trip(3))
    first = lake.instants(table)[-1]
    feed.write(trip(1, 2), trip(2, 4))

    assert bag(read(table)) == bag([trip(1, 2), trip(2, 5), trip(3)])
    assert bag(read(table, as_of=first)) == bag([trip(1), trip(2, 5), trip(3)])
    assert read(table, since=first) == [trip(1, 2)]


def test_updates_go_to_logs_until_they_are_compacted(levada, feed, table):
    feed.options = {"type": "mor", "key": "id"}
    feed.write(trip(1), trip(2))
    feed.write(trip(1, 2))
    assert len(lake.log_files(table)) == 1
    assert bag(read(table, base_only=True)) == bag([trip(1), trip(2)])
    times = {row["id"]: row["_hoodie_commit_time"] for row in read(table, meta=True)}

    assert levada.run("hudi", "compact", table).check().lines == ["compacted 1 file group"]
    assert bag(read(table, base_only=True)) == bag([trip(1, 2), trip(2)])
    assert {row["id"]: row["_hoodie_commit_time"] for row in read(table, meta=True)} == times

    assert levada.run("hudi", "clean", table, "--keep-commits", "1").check().lines == ["removed 2 files"]
    assert bag(read(table)) == bag([trip(1, 2), trip(2)])
    actions = [line.split()[1] for line in levada.run("hudi", "timeline", f"hudi:{table}").check().lines]
    assert actions == ["deltacommit", "deltacommit", "commit", "clean"]


@both_types
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"operation": "insert"},
            [(1, 1, "a"), (2, 1, "a"), (3, 1, "b"), (1, 2, "a"), (4, 2, "a"), (4, 3, "a")],
        ),
        (
            {"operation": "bulk_insert"},
            [(1, 1, "a"), (2, 1, "a"), (3, 1, "b"), (1, 2, "a"), (4, 2, "a"), (4, 3, "a")],
        ),
        (
            {"operation": "insert", "drop_duplicates": "true"},
            [(1, 1, "a"), (2, 1, "a"), (3, 1, "b"), (4, 2, "a")],
        ),
        ({"operation": "delete"}, [(2, 1, "a"), (3, 1, "b")]),
        ({"operation": "overwrite"}, [(3, 1, "b"), (1, 2, "a"), (4, 3, "a")]),
        ({"operation": "overwrite_table"}, [(1, 2, "a"), (4, 3, "a")]),
    ],
    ids=lambda value: "-".join(value.values()) if isinstance(value, dict) else "",
)
def test_operations(feed, table, kind, options, expected):
    feed.options = {"type": kind, "key": "id", "partition": "city"}
    feed.write(trip(1, 1, "a"), trip(2, 1, "a"), trip(3, 1, "b"))
    feed.write(trip(1, 2, "a"), trip(4, 2, "a"), trip(4, 3, "a"), **options)
    assert bag(read(table)) == bag(trip(*row) for row in expected)


def test_an_overwrite_spans_a_restart_and_ends_with_its_load(levada, feed, table):
    feed.options = {"operation": "overwrite_table"}
    feed.write(trip(1))
    feed.add([trip(2)])
    with levada.start(*feed.command(), "-v", ready="committed ") as live:
        live.kill()
    feed.write(trip(3))
    assert bag(read(table)) == bag([trip(2), trip(3)])
    feed.write(trip(4))
    assert read(table) == [trip(4)]


def test_records_with_no_key_are_all_kept(feed, table):
    feed.write(trip(1), trip(1))
    feed.write(trip(1))
    assert read(table) == [trip(1)] * 3
    assert len(set(keys_of(table))) == 3


@pytest.mark.parametrize(
    ("options", "partition", "key"),
    [
        ({"key": "id"}, "", "7"),
        ({"key": "id,city", "partition": "city,id"}, "a%2Fb/7", "id:7,city:a/b"),
        (
            {"key": "fare,gone", "partition": "gone"},
            "__HIVE_DEFAULT_PARTITION__",
            "fare:1.0E10,gone:__null__",
        ),
        ({"key": "id", "partition": "id", "hive_style": "true"}, "id=7", "7"),
        ({"key": "id", "partition": "ts:yyyy/MM/dd"}, "2025/01/02", "7"),
        ({"key": "id", "partition": "{at:%Y-%m-%d}"}, "2024-02-29", "7"),
        ({"key": "id", "partition": "dots"}, "%2E.", "7"),
        ({"key": "id", "partition": "dots", "hive_style": "true"}, "dots=..", "7"),
        ({"key": "id", "partition": "never:yyyyMMdd", "time_unit": "days"}, "19700101", "7"),
        (
            {"key": "id", "partition": "never:yyyyMMdd", "time_unit": "days", "key_generator": "timestamp"},
            "19700102",
            "7",
        ),
        ({"key": "id", "partition": "city", "url_encode": "false"}, "a/b", "7"),
        ({"key": "id", "partition": "city", "key_generator": "complex"}, "a%2Fb", "id:7"),
        ({"key": "id", "partition": "ts:'day='yy-MM-dd/HH", "time_zone": "GMT-8:00"}, "day=25-01-01/16", "7"),
        ({"key": "id", "partition": "at:yyyy/MMM/dd", "time_zone": "input"}, "2024/Mar/01", "7"),
        ({"key": "id", "partition": "at:yyyyMMddHH", "time_zone": "Asia/Tokyo"}, "2024030108", "7"),
        ({"key": "id", "partition": "id:yyyy-MM-dd", "time_unit": "days"}, "1970-01-08", "7"),
        (
            {
                "key": "id",
                "partition": "local:yyyy-MM-dd-HH",
                "time_formats": "yyyyMMdd,dd/MM/yyyy hh:mm a",
                "time_input_zone": "America/New_York",
            },
            "2024-07-05-03",
            "7",
        ),
    ],
)
def test_keys_and_partitions_are_spelled_as_hudi_does(feed, table, options, partition, key):
    feed.use_schema(
        id="long",
        ts="long",
        city="string",
        fare="double",
        gone="string",
        at="string",
        dots="string",
        never="long",
        local="string",
    )
    feed.write(
        trip(
            7,
            1_735_776_000_000,
            "a/b",
            fare=1e10,
            at="2024-03-01T01:00:00+02:00",
            dots="..",
            local="04/07/2024 11:30 PM",
        ),
        **options,
    )
    (file,) = lake.data_files(table)
    assert file.parent == table / partition
    assert key.encode() in file.read_bytes()


def test_a_pattern_gives_columns_of_text_that_follow_the_row(feed, table):
    feed.options = {"key": "id", "global_keys": "true", "partition": "city,at:yyyy/MM"}
    feed.write(trip(1, 1, "a", at="2024-02-29"), trip(2, 1, "a", at="2024-02-01"))
    feed.write(trip(1, 0.5, "a", at="2025-03-01"))  # The wider `ts` rewrites the table.
    found = {row["id"]: (row["at"], row["at__year"], row["at__month"]) for row in read(table)}
    assert found == {1: ("2025-03-01", "2025", "03"), 2: ("2024-02-01", "2024", "02")}
    assert lake.properties(table)["table.partition.fields"] == "city,at__year,at__month"
    feed.add([trip(3, 1, "a", at="2024-02-01", at__year="mine")])
    assert "rename or drop it" in feed.run().stderr


@pytest.mark.parametrize("kind", ["cow", "mor"])
def test_a_key_that_was_inserted_several_times_is_upserted_and_deleted_everywhere(feed, table, kind):
    feed.options = {"type": kind, "key": "id", "ordering": "ts"}
    for ts in (5, 9, 7):
        feed.write(*(trip(number, ts, "a") for number in range(3)), operation="bulk_insert")
    feed.write(trip(0, 8, "a"), trip(1, 10, "a"), trip(2, 10, "a", _hoodie_is_deleted=True))
    assert sorted((row["id"], row["ts"]) for row in read(table)) == [(0, 5), (0, 7), (0, 9), (1, 10)]


def test_keys_that_hudi_would_spell_alike_stay_apart(feed, table):
    pairs = [("x,b:y", "z"), ("x", "y,b:z"), ("", "z"), ("__empty__", "z"), (None, "z"), ("__null__", "z")]
    rows = [{"a": a, "b": b} for a, b in pairs]
    feed.write(*rows, key="a,b")
    assert bag(read(table)) == bag(rows)


def test_a_key_goes_to_the_bucket_that_hudi_gives_it(feed, table):
    feed.write({"id": "TXN-001"}, key="id", buckets=256)
    assert [file.name[:8] for file in lake.data_files(table)] == ["00000077"]


def test_files_grow_to_their_size_and_no_further(feed, table):
    draw = random.Random(1)
    for start in range(0, 30_000, 10_000):
        rows = [trip(number, note=draw.randbytes(50).hex()) for number in range(start, start + 10_000)]
        feed.write(*rows, key="id", file_size="500KB")
    sizes = sorted(file.stat().st_size for file in lake.data_files(table))
    assert sizes[-1] < 650_000
    assert sizes[len(sizes) // 2] > 250_000


@both_types
def test_nested_values_become_real_structs_lists_and_maps(feed, table, kind):
    money = {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}
    fields = [{"name": "lat", "type": "double"}, {"name": "toll", "type": money}]
    feed.use_schema(
        id="int",
        shared="boolean",
        day={"type": "int", "logicalType": "date"},
        stops={"type": "array", "items": ["null", {"type": "record", "name": "stop", "fields": fields}]},
        tags={"type": "map", "values": "long"},
    )
    feed.options = {"type": kind, "key": "id"}
    feed.write({"id": 1}, {"id": 2, "stops": []})
    stops = [{"lat": 1.5, "toll": 2.25}, None]
    feed.write({"id": 1, "shared": True, "day": "2024-02-29", "stops": stops, "tags": {"a": 1}})

    stops = [{"lat": 1.5, "toll": Decimal("2.25")}, None]
    first = {"id": 1, "shared": True, "day": datetime.date(2024, 2, 29), "stops": stops, "tags": [("a", 1)]}
    assert bag(read(table)) == bag([first, {"id": 2, "stops": []}])


@both_types
def test_columns_are_added_and_types_widen(feed, table, kind):
    feed.options = {"type": kind, "key": "id"}
    feed.write({"id": 1, "n": 1, "at": {"x": 1}}, {"id": 2, "n": 2})
    feed.write({"id": 2, "n": 3, "unit price": "x"})
    second = {"id": 2, "n": 3, "unit_x20price": "x"}
    assert bag(read(table)) == bag([{"id": 1, "n": 1, "at": {"x": 1}}, second])

    feed.write({"id": 3, "n": 0.5, "at": {"y": "new"}})
    rows = [{"id": 1, "n": 1.0, "at": {"x": 1, "y": None}}, second | {"n": 3.0}]
    assert bag(read(table)) == bag([*rows, {"id": 3, "n": 0.5, "at": {"x": None, "y": "new"}}])


def test_a_type_that_does_not_widen_stops_the_run(feed, table):
    feed.use_schema(id="long", n="long")
    feed.write({"id": 1, "n": 1})
    feed.use_schema(id="long", n="string")
    feed.add([{"id": 2, "n": "one"}])
    outcome = feed.run()
    assert outcome.status == 1
    assert "'n' is int64 in the table and string in the source" in outcome.stderr
    assert read(table) == [{"id": 1, "n": 1}]


@both_types
def test_a_partition_or_part_of_a_key_may_be_null_before_its_type_is_known(feed, table, kind):
    feed.options = {"type": kind, "key": "id,line", "partition": "shop"}
    rows = [{"id": 1, "line": None, "shop": None}, {"id": 1, "line": 2, "shop": 7}]
    feed.write(rows[0])
    assert read(table) == rows[:1]
    feed.write(rows[1], rows[0])
    assert bag(read(table)) == bag(rows)


def test_a_key_that_holds_text_does_not_become_a_number(feed, table):
    feed.use_schema(id="string")
    feed.write({"id": "007"}, key="id")
    feed.use_schema(id="long")
    feed.add([{"id": 7}])
    assert "'id' is string in the table and int64 in the source" in feed.run().stderr
    assert read(table) == [{"id": "007"}]


@both_types
def test_nested_fields_may_have_any_name(feed, table, kind):
    feed.options = {"type": kind, "key": "id"}
    feed.write({"id": 1, "sent": {"user-agent": "a"}}, {"id": 2})
    feed.write({"id": 2, "sent": {"user-agent": "b", "hops": [{"1st": 1}]}})
    assert sorted(read(table), key=lambda row: row["id"]) == [
        {"id": 1, "sent": {"user_x2Dagent": "a", "hops": None}},
        {"id": 2, "sent": {"user_x2Dagent": "b", "hops": [{"_1st": 1}]}},
    ]


def test_nested_fields_that_differ_only_in_case_are_not_mixed_up(feed):
    feed.add([{"trades": [{"p": "price", "P": "percent"}]}])
    outcome = feed.run()
    assert outcome.status != 0
    assert "two fields called 'trades.element.P'" in outcome.stderr


def test_an_integer_among_fractions_keeps_its_digits(feed, table):
    feed.write({"n": 0.5})
    feed.write({"n": 2**63})
    assert sorted(row["n"] for row in read(table)) == [Decimal("0.5"), Decimal(2**63)]


def test_a_delete_that_matches_no_row_of_a_keyless_table_is_not_silent(feed):
    feed.source_options = {"format": "debezium-json"}
    outcome = feed.write({"op": "c", "after": {"id": 1, "n": 1}}, {"op": "d", "before": {"id": 1, "n": None}})
    assert "has no key, and no row equal" in outcome.stderr


def test_there_may_be_more_tables_than_the_soft_limit_of_open_files(levada, tmp_path):
    feed = Feed(levada, tmp_path / "in", tmp_path / "lake/{table}")
    feed.source_options = {"format": "maxwell-json"}
    feed.add({"database": "d", "table": f"t{n}", "type": "insert", "data": {"n": n}} for n in range(80))
    limited = ["sh", "-c", 'ulimit -Sn 64 && exec "$@"', "sh", levada_binary()]
    command = [*limited, *feed.command(), "--once", "--state", tmp_path / "state"]
    subprocess.run(command, check=True, timeout=60)
    assert read(tmp_path / "lake/t79") == [{"n": 79}]


def test_a_record_with_no_key_stops_the_run_or_becomes_a_dead_letter(feed, table, tmp_path):
    feed.options = {"key": "id", "ordering": "ts"}
    feed.add([trip(1), trip(None), trip(3, None)])
    stopped = feed.run()
    assert stopped.status == 1
    assert "it has no 'id' for a key" in stopped.stderr

    feed.arguments = ["--set", f"dead_letters=file:{tmp_path}/dead"]
    feed.run().check()
    assert read(table) == [trip(1)]
    letters = "".join(file.read_text() for file in (tmp_path / "dead").rglob("*.json*"))
    assert "no 'id'" in letters
    assert "no 'ts'" in letters


@pytest.mark.parametrize("option", [{"type": "mor"}, {"key": "ts"}, {"partition": "city"}, {"buckets": 2}])
def test_options_may_not_contradict_the_table(feed, option):
    feed.write(trip(1), key="id")
    feed.add([trip(2)])
    outcome = feed.run(None, **option)
    assert outcome.status == 78
    assert f"another `{next(iter(option))}`" in outcome.stderr


@pytest.mark.parametrize(
    ("sink", "message"),
    [
        ("hudi:lake/{city}", "only {database} and {table}"),
        ("hudi:lake?partition=ts:ww", "a time pattern is"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(levada, sink, message):
    outcome = levada.run("run", "--from", "-", "--to", sink, "--once")
    assert outcome.status == 78
    assert message in outcome.stderr


def test_a_table_has_one_writer(levada, feed, table):
    feed.add([trip(1)])
    with levada.start(*feed.command(), ready=None):
        wait_until(lambda: lake.instants(table), "the first commit")
        others = [
            feed.run(),
            levada.run(*feed.command(), "--name", "x"),
            levada.run("hudi", "compact", table),
        ]
        for outcome in others:
            assert outcome.status == 1
            assert "another levada is writing" in outcome.stderr
        levada.run("hudi", "timeline", table).check()


def test_kafka_offsets_are_in_each_commit_as_hoodiestreamer_keeps_them(levada, kafka, table):
    kafka.create_topic("hudi-trips", partitions=2)
    producer = Producer(kafka.client_properties())
    for numbers in (range(5), range(5, 8)):
        for number in numbers:
            producer.produce("hudi-trips", json.dumps(trip(number)), partition=number % 2)
        assert producer.flush(60) == 0
        levada.once(kafka.url("hudi-trips", format="json"), "--to", lake.url(table))

    assert bag(read(table)) == bag(map(trip, range(8)))
    commit = json.loads((table / f".hoodie/{lake.instants(table)[-1]}.commit").read_text())
    assert commit["extraMetadata"]["deltastreamer.checkpoint.key"] == "hudi-trips,0:4,1:4"
