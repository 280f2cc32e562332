"""Tables that another writer made, and HoodieStreamer's checkpoints in them."""

import itertools
import json
import os
import shutil

import pytest

from harness import lake
from harness.foreign_table import ForeignTable
from harness.lake import Feed, bag, read

V1, V2 = "deltastreamer.checkpoint.key", "streamer.checkpoint.key.v2"
COMPLEX = {"table.keygenerator.class": "org.apache.hudi.keygen.ComplexKeyGenerator"}


@pytest.fixture
def table(tmp_path):
    return tmp_path / "trips"


@pytest.fixture
def feed(levada, tmp_path, table):
    return Feed(levada, tmp_path / "in", table, ignore_checkpoint="once")


def trip(number, ts=1, **more):
    return {"id": number, "ts": ts, "city": "a", **more}


def with_one_trip(table, properties=None, extra=None):
    theirs = ForeignTable(table, properties=properties)
    theirs.write_base(trip(1))
    theirs.commit(extra)
    return theirs


def newest_extra(table):
    commit = table / f".hoodie/{lake.instants(table)[-1]}.commit"
    return json.loads(commit.read_text())["extraMetadata"]


def assert_refused_untouched(feed, table, message, **options):
    before = lake.contents(table)
    feed.add([trip(9)])
    outcome = feed.run(None, **options)
    assert outcome.status == 78, outcome.stderr
    assert message in outcome.stderr
    assert lake.contents(table) == before


def with_troubled_logs(table):
    """Gives the rows that count."""
    theirs = ForeignTable(table, "mor")
    theirs.write_base(*(trip(number, 5) for number in range(6)))
    theirs.commit()
    theirs.append(theirs.records(trip(0, 7), trip(1, 4), trip(2, 7), trip(3, 7)))
    theirs.append(theirs.records(trip(7, 1)), group="group-1")
    theirs.commit()
    undone = theirs.time
    theirs.append(theirs.records(trip(0, 50)))
    theirs.skip()
    theirs.append(theirs.rollback(undone) + theirs.records(trip(0, 60))[:-20])
    theirs.skip()
    theirs.append(theirs.records(trip(0, 6)) + theirs.deletions([(2, 6), (3, 8), (4, None)]))
    theirs.commit()
    theirs.append(theirs.records(trip(5, 70)))
    theirs.write_base(trip(8), group="group-2")
    theirs.leave("deltacommit")
    return [trip(0, 7), trip(1, 5), trip(2, 7), trip(5, 5), trip(7, 1)]


def test_logs_merge_by_their_ordering_and_dead_blocks_stay_dead_past_archival(levada, feed, table):
    rows = with_troubled_logs(table)
    feed.options["compact_after"] = 0
    for number in range(31):
        feed.write(trip(10, number), trip(0, 6))
    assert lake.instants(table)[0] > "2025"
    levada.run("hudi", "compact", table).check()
    assert bag(read(table, base_only=True)) == bag([*rows, trip(10, 30)])


@pytest.mark.slow
def test_a_kill_at_any_step_of_a_takeover_loses_and_doubles_nothing(levada, feed, table, tmp_path):
    rows = with_troubled_logs(table)
    shutil.copytree(table, tmp_path / "saved")
    feed.options["operation"] = "insert"
    feed.add([trip(10)])
    for step in itertools.count(1):
        shutil.rmtree(table)
        shutil.copytree(tmp_path / "saved", table)
        was_killed = feed.run(lake.crash_at(step, table)).status != 0
        feed.run().check()
        levada.run("hudi", "compact", table).check()
        assert bag(read(table, base_only=True)) == bag([*rows, trip(10)]), step
        if not was_killed:
            break
    assert step > 20


def test_logs_of_the_java_client_are_not_taken_for_levadas(levada, table):
    theirs = ForeignTable(table, "mor")
    theirs.write_base(trip(1, 5))
    theirs.commit()
    theirs.append(theirs.records(trip(1, 4)))
    theirs.commit()
    (log,) = lake.log_files(table)
    log.rename(log.with_name(log.name.replace("0-3-4", "0-0-0")))
    levada.run("hudi", "compact", table).check()
    assert bag(read(table, base_only=True)) == bag([trip(1, 5)])


def test_a_table_can_be_compacted_without_a_takeover(levada, table):
    rows = with_troubled_logs(table)
    assert "deltacommit" in levada.run("hudi", "timeline", table).check().stdout
    levada.run("hudi", "compact", table).check()
    assert bag(read(table, base_only=True)) == bag(rows)


@pytest.mark.slow
def test_logs_too_large_for_one_pass_merge_alike(levada, table):
    theirs = ForeignTable(table, "mor")
    theirs.write_base(*(trip(number, 5) for number in range(100)))
    theirs.commit()
    theirs.append(
        theirs.records(*(trip(number, 4 + number % 2, note="n" * 2**20) for number in range(30, 110)))
    )
    theirs.commit()
    levada.run("hudi", "compact", table).check()
    found = sorted((row["id"], row["note"] is not None) for row in read(table, base_only=True))
    assert found == [(number, number >= 100 or (number >= 30 and number % 2 == 1)) for number in range(110)]


def test_an_unfinished_clustering_and_rollback_go(feed, table):
    theirs = with_one_trip(table)
    theirs.write_base(trip(1), group="group-1")
    theirs.leave("replacecommit")
    theirs.leave("rollback")
    feed.write(trip(2))
    assert not list(theirs.meta.glob("2024*[12].r*"))
    assert not list(table.glob("a/group-1*"))
    assert bag(read(table)) == bag([trip(1), trip(2)])


def test_a_service_that_ran_beside_the_writer_has_an_old_schema_and_checkpoint(feed, table):
    theirs = ForeignTable(table)
    theirs.write_base(trip(1, note="kept"))
    theirs.commit({V1: "2000"})
    del theirs.types["note"]
    theirs.commit({V1: "1000"}, operation="CLUSTER")
    feed.write(trip(2))
    assert bag(read(table)) == bag([trip(1, note="kept"), trip(2)])
    assert newest_extra(table)[V1] == "2000"


def test_what_only_its_job_was_told_is_asked_for_and_can_be_put_right(feed, table):
    with_one_trip(table, {"compaction.payload.class": ""})
    assert_refused_untouched(feed, table, "set payload=event_time")
    feed.run(payload="overwrite").check()
    late, gone, moved = trip(1, 0), trip(9, 2, note="gone"), trip(1, 2, city="b")
    feed.write(late, gone, payload="event_time", delete_marker="note=gone")
    assert bag(read(table)) == bag([trip(1)])
    feed.write(moved, global_keys="true")
    assert bag(read(table)) == bag([moved])


def test_going_back_undoes_no_commit_of_anothers_unless_told_to(levada, feed, table):
    theirs = with_one_trip(table)
    feed.write(trip(2))
    theirs.skip()
    theirs.write_base(trip(3), group="group-1")
    theirs.commit()
    feed.write(trip(4))
    _, ours, sparks, _ = lake.instants(table)
    for verb, *instant in (["rollback"], ["restore", sparks], ["savepoint", sparks]):
        assert f"another writer made the commit {sparks}" in levada.run("hudi", verb, table, *instant).stderr
    assert len(read(table)) == 4
    levada.run("hudi", "restore", table, ours).check()
    assert bag(read(table)) == bag([trip(1), trip(2)])


def test_create_only_leaves_it_alone(feed, table):
    with_one_trip(table)
    assert_refused_untouched(feed, table, "already", create_only="true")


def test_its_properties_and_the_names_in_its_schema_stay(feed, table):
    theirs = ForeignTable(table, properties={"unknown": "kept"})
    theirs.types["note"] = {"type": "enum", "name": "Note", "symbols": ["CASH"]}
    theirs.write_base(trip(1, note="CASH"))
    theirs.commit()
    before = lake.properties(table)
    feed.write(trip(2, note="CARD", tip=3))

    assert lake.properties(table) == before
    schema = json.loads(newest_extra(table)["schema"])
    assert "Trip" in schema["name"]
    assert [field["name"] for field in schema["fields"]] == ["id", "ts", "city", "note", "tip"]
    assert schema["fields"][3]["type"][1]["symbols"] == ["CASH", "CARD"]


def test_instants_are_in_the_machines_zone_and_never_go_back(feed, table):
    theirs = with_one_trip(table)
    feed.add([trip(2)])
    feed.run({"TZ": "WEST12"}).check()
    feed.add([trip(3)])
    feed.run({"TZ": "EAST-12"}).check()
    _, west, east = lake.instants(table)
    assert west[:8] < east[:8]

    theirs.time = "29990101000000000"
    theirs.commit()
    feed.write(trip(4))
    assert lake.instants(table)[-1] == "29990101000000001"


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"table.version": "5"}, "table version 5"),
        ({"table.version": "10"}, "table version 10"),
        ({"populate.meta.fields": "false"}, "meta fields"),
        ({"table.cdc.enabled": "true"}, "change data capture"),
        ({"bootstrap.base.path": "/old"}, "bootstrap"),
        ({"table.base.file.format": "ORC"}, "ORC"),
        ({"compaction.payload.class": "com.example.Mine"}, "com.example.Mine"),
        ({"compaction.record.merger.strategy": "1234"}, "record merger"),
        ({"table.keygenerator.class": "com.example.Keys"}, "key generator"),
        ({"table.metadata.partitions": "files,record_index"}, "drop_indexes=true"),
        ({"table.recordkey.fields": "city"}, "a row's key is '1'"),
        ({"datasource.write.hive_style_partitioning": "true"}, "would put it in 'city=a'"),
    ],
)
def test_a_feature_that_levada_cannot_honour_is_refused(feed, table, properties, message):
    with_one_trip(table, properties)
    assert_refused_untouched(feed, table, message)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (".schema/20240101000000000.schemacommit", "schema-on-read"),
        (".bucket_index/consistent_hashing_metadata/a/0.hashing_meta", "consistent hashing"),
        ("20240102000000000.restore.inflight", "unfinished restore"),
    ],
)
def test_so_is_one_that_only_its_files_show(feed, table, file, message):
    path = with_one_trip(table).meta / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    assert_refused_untouched(feed, table, message)


def test_so_is_a_changelog_whose_deletions_are_records(levada, feed, table):
    theirs = ForeignTable(table, "mor")
    theirs.write_base(trip(1))
    theirs.commit()
    theirs.append(theirs.records(trip(1, 2, _hoodie_operation="D")))
    theirs.commit()
    before = lake.contents(table)
    feed.add([trip(9)])
    for outcome in (feed.run(), levada.run("run", "--once", "--from", lake.url(table))):
        assert outcome.status == 78
        assert "it keeps a changelog" in outcome.stderr
    assert {
        path: held for path, held in lake.contents(table).items() if ".levada" not in path.parts
    } == before


def test_so_is_an_option_that_contradicts_it(feed, table):
    with_one_trip(table)
    assert_refused_untouched(feed, table, "another `type`", type="mor")


def test_the_metadata_table_goes_each_time_it_comes_back(feed, table):
    meta = with_one_trip(table).meta
    for number, indexes in enumerate(["files,column_stats", "files,secondary_index_note"]):
        with (meta / "hoodie.properties").open("a") as properties:
            properties.write(f"hoodie.table.metadata.partitions={indexes}\n")
        (meta / ".hoodie.properties.crc").write_text("stale")
        (meta / "metadata/files").mkdir(parents=True)
        if "secondary" in indexes:
            assert_refused_untouched(feed, table, "secondary_index_note would be lost")
        feed.write(trip(2 + number), drop_indexes=str("secondary" in indexes).lower())
        assert lake.properties(table)["table.metadata.partitions"] == ""
        assert not (meta / "metadata").exists()
        assert not (meta / ".hoodie.properties.crc").exists()


@pytest.mark.parametrize("spelling", ["{}", "id:{}"])
def test_the_spelling_of_a_complex_key_is_learnt_from_the_rows(feed, table, spelling):
    theirs = ForeignTable(table, properties=COMPLEX)
    theirs.key_format = spelling
    theirs.write_base(trip(1))
    theirs.commit()
    feed.write(trip(1, 2), trip(2))
    keys = {row["_hoodie_record_key"]: row["ts"] for row in read(table, meta=True)}
    assert keys == {spelling.format(1): 2, spelling.format(2): 1}


def test_a_mix_of_spellings_is_refused(feed, table):
    theirs = with_one_trip(table, COMPLEX)
    theirs.key_format = "id:{}"
    theirs.write_base(trip(2), group="group-1")
    theirs.commit()
    assert_refused_untouched(feed, table, "in different ways")


def test_buckets_must_be_as_many_as_the_rows_show(feed, table):
    theirs = ForeignTable(table)
    theirs.write_base(trip(2), group="00000001-0")  # The hash of the key is 31 + 50.
    theirs.commit()
    assert_refused_untouched(feed, table, "how many buckets")
    assert_refused_untouched(feed, table, "not in the bucket", buckets=3)
    feed.write(trip(6), buckets=4)
    assert {row["id"]: row["_hoodie_file_name"][:8] for row in read(table, meta=True)} == {
        2: "00000001",
        6: "00000001",
        9: "00000000",
    }


class TestCheckpoints:
    """The checkpoint of a folder is the newest time of change that has been read, in milliseconds."""

    @pytest.fixture
    def feed(self, levada, tmp_path, table):
        feed = Feed(levada, tmp_path / "in", table, operation="insert")
        feed.source_options["round_size"] = "1GB"
        return feed

    @staticmethod
    def add(feed, *numbers):
        for number in numbers:
            feed.add([trip(number)])
            os.utime(max(feed.folder.iterdir()), (number, number))

    @staticmethod
    def ids(table):
        return sorted(row["id"] for row in read(table))

    @pytest.mark.parametrize("key", [V1, V2])
    def test_levada_and_the_streamer_each_go_on_from_the_other(self, feed, table, key):
        theirs = with_one_trip(table, extra={key: "1000"})
        theirs.commit()  # A backfill, which has none.
        self.add(feed, 1, 2)
        feed.run().check()
        assert {name: text for name, text in newest_extra(table).items() if name in (V1, V2)} == {key: "2000"}

        self.add(feed, 3, 4)
        theirs.skip()
        theirs.write_base(trip(3), group="group-1")
        theirs.commit({key: "3000"})
        feed.run().check()
        assert self.ids(table) == [1, 2, 3, 4]
        assert newest_extra(table)[key] == "4000"

    def test_rows_with_no_checkpoint_need_the_user_to_say_where_to_start(self, feed, table):
        with_one_trip(table)
        self.add(feed, 1, 2)
        assert_refused_untouched(feed, table, "no checkpoint")
        feed.run(None, checkpoint="1000").check()
        assert self.ids(table) == [1, 2, 9]

    @pytest.mark.parametrize(
        ("option", "key", "again"),
        [("checkpoint", "reset_key", [2]), ("ignore_checkpoint", "ignore_key", [1, 2])],
    )
    def test_a_replay_acts_once(self, feed, table, option, key, again):
        self.add(feed, 1, 2)
        feed.run().check()
        for _ in range(2):
            feed.run(None, **{option: "1000"}).check()
            assert self.ids(table) == sorted([1, 2, *again])
        assert newest_extra(table)[f"deltastreamer.checkpoint.{key}"] == "1000"

    def test_a_flag_that_the_streamer_has_acted_on_does_not_act_again(self, feed, table):
        with_one_trip(table, extra={V1: "2000", "deltastreamer.checkpoint.reset_key": "0"})
        self.add(feed, 2, 3)
        feed.run(None, checkpoint="0").check()
        assert self.ids(table) == [1, 3]

    def test_a_pipeline_that_has_none_carries_it_on(self, levada, table):
        with_one_trip(table, extra={V1: "1000"})
        command = f"exec:echo '{json.dumps(trip(2))}'?format=json"
        levada.once(command, "--to", lake.url(table, ignore_checkpoint="once")).check()
        assert self.ids(table) == [1, 2]
        assert newest_extra(table)[V1] == "1000"

    def test_it_moves_even_if_no_row_does(self, feed, table):
        with_one_trip(table, extra={V1: "0"})
        self.add(feed, 1)
        feed.run(None, drop_duplicates="true").check()
        assert self.ids(table) == [1]
        assert newest_extra(table)[V1] == "1000"
