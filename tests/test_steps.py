"""A job in steps gives the table that one process does, and one process can go on from it."""

import json
import random
import shutil
import uuid

import pytest

from harness import lake
from harness.churn import NUMBERS, Churn
from harness.lake import Feed, bag, read
from harness.minio_server import MinioServer
from harness.steps import Steps
from harness.streamer import Streamer, record_schema

SMALL_FILES = {"file_size": "64KB"}


def trips(seed, count=3000, keys=2000, **more):
    draw = random.Random(seed)
    numbers = (draw.randrange(keys) for _ in range(count))
    return [
        {"id": n, "ts": draw.randrange(50), "city": "abc"[n % 3], "note": f"{draw.random()}", **more}
        for n in numbers
    ]


class Twins:
    """Two tables of one folder: `alone` by one process, and `spread` in steps."""

    def __init__(self, levada, root, **options):
        self.levada, self.root = levada, root
        self.alone, self.spread = (
            Feed(levada, root / "in", root / name, **SMALL_FILES | options) for name in ("alone", "spread")
        )

    def steps(self, **options):
        self.spread.source_options = self.alone.source_options
        return Steps(self.levada, *self.spread.command()[1:], **options)

    def check(self, *files, **options):
        for rows in files:
            self.alone.add(rows)
        self.alone.run().check()
        steps = self.steps(**options)
        steps.run().check()
        assert bag(self.rows("spread")) == bag(self.rows("alone"))
        return steps.tasks

    def rows(self, name):
        return read(self.root / name)


@pytest.mark.parametrize(
    "options",
    [
        {"type": "cow", "key": "id", "ordering": "ts", "partition": "city"},
        {"type": "mor", "key": "id", "ordering": "ts", "partition": "city"},
        {"type": "cow", "key": "id"},
        {"type": "mor", "key": "id", "ordering": "ts", "buckets": 3},
        {"key": "id", "ordering": "ts", "partition": "ts", "global_keys": "true"},
        {"operation": "insert"},
        {"operation": "overwrite", "key": "id", "partition": "city"},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_the_table_is_that_of_one_process(levada, tmp_path, options):
    twins = Twins(levada, tmp_path, **options)
    twins.alone.use_schema(id="long", ts="long", city="string", note="string")
    tasks = twins.check(*map(trips, range(4)))
    assert tasks["read"] > 1
    assert tasks["write"] > 1
    assert len(lake.instants(tmp_path / "spread")) == 1
    twins.check(trips(5, keys=3000), trips(6, count=10))


def test_one_process_and_steps_take_turns(levada, tmp_path):
    twins = Twins(levada, tmp_path, key="id", ordering="ts", partition="city", type="mor")
    twins.check(trips(1), trips(2))
    twins.alone.add(trips(3))
    assert "3000 rows" in twins.spread.run().check().stderr
    deletions = [row | {"ts": 99, "_hoodie_is_deleted": True} for row in trips(4, count=500)]
    assert twins.check(deletions, trips(5, count=500))["lookup"] > 0
    assert twins.check() == {}


def test_types_are_inferred_from_all_splits(levada, tmp_path):
    twins = Twins(levada, tmp_path, key="id")
    tasks = twins.check(
        [{"id": 1, "n": 1, "at": None, "tags": None}],
        [{"id": 2, "n": 2.5, "at": {"lat": 1}, "tags": ["x"]}],
        [{"id": 3, "at": {"lon": 2, "lat": 0.5}, "late": True}],
        [{"id": 4, "n": 3, "at": {"in": {"room": "a"}}, "tags": None}],
    )
    assert tasks["learn"] > 1
    twins.alone.add([{"id": 5, "n": 4}])
    for feed in (twins.alone, twins.spread):
        feed.run().check()
    assert bag(twins.rows("spread")) == bag(twins.rows("alone"))


def test_attempts_that_lose_leave_nothing(levada, tmp_path):
    twins = Twins(levada, tmp_path, key="id", ordering="ts", partition="city")
    for seed in (1, 3):
        twins.check(trips(seed), trips(seed + 1), attempts=2)
    commits = [json.loads(file.read_text()) for file in lake.timeline(tmp_path / "spread").glob("*.commit")]
    stats = [stat for commit in commits for each in commit["partitionToWriteStats"].values() for stat in each]
    files = {str(file.relative_to(tmp_path / "spread")) for file in (tmp_path / "spread").rglob("*.parquet")}
    assert files == {stat["path"] for stat in stats}
    assert not list((tmp_path / "spread/.hoodie/.temp").rglob("*"))


def test_tasks_that_spill_into_one_state_directory_keep_apart(levada, tmp_path):
    twins = Twins(levada, tmp_path, key="id", buckets=2, file_size="1GB")
    twins.spread.arguments = ["--state", tmp_path / "state", "--set", "memory=16MB"]
    rows = [{"id": n, "note": f"{n:08}" * 125} for n in range(60_000)]
    assert twins.check(rows[::2], rows[1::2], at_once=2)["write"] == 2
    assert list((tmp_path / "state").rglob("spill/hudi"))
    assert not list((tmp_path / "state").rglob("*.spill"))


@pytest.mark.parametrize("step", ["read", "route", "write"])
def test_a_job_whose_driver_dies_changes_nothing(levada, tmp_path, step):
    twins = Twins(levada, tmp_path, key="id", ordering="ts", partition="city")
    twins.check(trips(1))
    before = bag(twins.rows("spread"))
    for seed in (2, 3):
        twins.alone.add(trips(seed, keys=4000))

    def die(now, number):
        if (now, number) == (step, 1):
            levada.close()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        twins.steps(before=die).run()
    assert bag(twins.rows("spread")) == before
    twins.check()


def test_a_file_that_changes_during_the_job_fails_it(levada, tmp_path):
    twins = Twins(levada, tmp_path, key="id")
    twins.alone.add(trips(1))
    outcome = twins.steps(before=lambda *_: (tmp_path / "in/0001.json").write_text('{"id": 1}\n')).run()
    assert outcome.status == 1
    assert "changed or went after the job had listed it" in outcome.stderr


def test_dead_letters_are_kept_once(levada, tmp_path):
    twins = Twins(levada, tmp_path, key="id")
    twins.alone.use_schema(id="long")
    twins.spread.arguments = ["--set", f"dead_letters=file:{tmp_path}/letters"]
    for number in range(3):
        twins.alone.add([{"id": number}, {"id": "x"}])
    twins.steps(attempts=2).run().check()
    (letters,) = (tmp_path / "letters").glob("*.jsonl")
    assert len(letters.read_text().splitlines()) == len(twins.rows("spread")) == 3


def test_a_table_in_s3(levada, tmp_path):
    with MinioServer() as minio:
        bucket = minio.create_bucket()
        twins = Twins(levada, tmp_path, key="id", ordering="ts", partition="city")
        sink = "hudi:" + minio.url(f"{bucket}/t", **twins.alone.options)
        for seed in (1, 3):
            twins.alone.add(trips(seed))
            twins.alone.write(*trips(seed + 1))
            Steps(levada, "--from", f"file:{tmp_path}/in", "--to", sink, attempts=2).run().check()
            shutil.rmtree(tmp_path / "spread", ignore_errors=True)
            minio.download(f"{bucket}/t", tmp_path / "spread")
            assert bag(twins.rows("spread")) == bag(twins.rows("alone"))


def test_a_topic_is_handed_over_with_no_gap_and_no_repeat(levada, kafka, tmp_path):
    topic = f"steps-{uuid.uuid4().hex}"
    kafka.create_topic(topic, 3)
    sent = []

    def produce(count, partition):
        rows = [{"id": number} for number in range(len(sent), len(sent) + count)]
        kafka.produce(topic, [json.dumps(row).encode() for row in rows], partition=partition)
        sent.extend(rows)

    produce(4000, 0)
    produce(700, 2)
    ends = ["--from", kafka.url(topic, format="json"), "--to", lake.url(tmp_path / "t", operation="insert")]
    steps = Steps(levada, *ends, before=lambda step, number: number == 0 and produce(5, len(step) % 3))
    steps.run().check()
    assert steps.tasks["read"] == 4
    assert bag(read(tmp_path / "t")) == bag(sent[:4700])
    levada.run("run", *ends, "--once").check()
    assert bag(read(tmp_path / "t")) == bag(sent)


@pytest.mark.parametrize("on_loss", ["stop", "skip"])
def test_offsets_that_expire_during_the_job(levada, kafka, tmp_path, on_loss):
    topic = f"steps-{uuid.uuid4().hex}"
    kafka.create_topic(topic)
    kafka.produce(topic, [json.dumps({"id": n}).encode() for n in range(4000)])

    def expire(step, number):
        if (step, number) == ("read", 0):
            kafka.expire(topic, 1500)

    source = kafka.url(topic, format="json", on_loss=on_loss)
    outcome = Steps(levada, "--from", source, "--to", lake.url(tmp_path / "t", key="id"), before=expire).run()
    if on_loss == "stop":
        assert "no longer has the offset" in outcome.stderr
        assert (outcome.status, lake.instants(tmp_path / "t")) == (1, [])
    else:
        assert "to 1499 of" in outcome.check().stderr
        assert sorted(row["id"] for row in read(tmp_path / "t")) == list(range(1500, 4000))


def test_hoodie_streamers_flags_and_checkpoint(levada, kafka, tmp_path):
    topic = f"steps-{uuid.uuid4().hex}"
    kafka.create_topic(topic)
    kafka.produce(topic, [json.dumps({"id": n, "ts": 1}).encode() for n in range(3000)])
    job = Streamer(levada, tmp_path / "t", "JsonKafkaSource", "--source-limit", 2500)
    job.provide_files(source=record_schema(id="long", ts="long"))
    job.conf |= {"bootstrap.servers": kafka.address, "auto.offset.reset": "earliest"}
    job.conf[".source.kafka.topic"] = topic
    job.transform("SqlQueryBasedTransformer").conf[".transformer.sql"] = (
        "SELECT id, ts FROM <SRC> WHERE id > 9"
    )
    Steps(levada, *job.command()).run().check()
    assert (job.ids(), job.checkpoint()) == (list(range(10, 2500)), f"{topic},0:2500")
    job.run()
    assert job.ids() == list(range(10, 3000))


class Backfill:
    def __init__(self, levada, server, database, root):
        self.levada, self.server, self.root = levada, server, root
        self.ends = ["--from", server.url(database), "--to", lake.url(root / "{table}")]

    def copy(self, meanwhile=()):
        """Runs statements after the first task has read its rows, and before the others do."""
        steps = Steps(
            self.levada,
            *self.ends,
            before=lambda step, number: (step, number) == ("read", 1) and self.server.execute(*meanwhile),
        )
        return steps, steps.run().check().stderr

    def follow(self):
        log = self.levada.run("run", *self.ends, "--once").check().stderr
        for (name,) in self.server.query("SHOW TABLES"):
            assert bag(read(self.root / name)) == bag(self.server.query_dicts(f"SELECT * FROM {name}")), name
        return log


@pytest.fixture
def backfill(levada, mysql, database, tmp_path):
    return Backfill(levada, mysql, database, tmp_path / "lake")


@pytest.mark.parametrize(
    ("key", "value"),
    [("INT", "n - 3000"), ("BIGINT", "n * n * n"), ("VARCHAR(20)", "CONCAT(IF(n % 2, 'É', 'e'), n)")],
    ids=["dense", "sparse", "text"],
)
def test_a_database_is_copied_in_ranges_and_then_followed(backfill, key, value):
    backfill.server.execute(
        f"CREATE TABLE t (id {key} PRIMARY KEY, n INT)",
        "CREATE TABLE empty_one (id INT PRIMARY KEY)",
        "CREATE TABLE keyless (n INT)",
        f"INSERT INTO t SELECT {value}, n FROM {NUMBERS} WHERE n < 6000",
        "INSERT INTO keyless VALUES (1), (1)",
        "ANALYZE TABLE t",
    )
    steps, log = backfill.copy(
        [
            "UPDATE t SET n = -n WHERE n % 7 = 0",
            "DELETE FROM t WHERE n % 11 = 0",
            "UPDATE t SET id = 7777777 ORDER BY id LIMIT 1",
            "UPDATE t SET id = -9999 ORDER BY id DESC LIMIT 1",
        ]
    )
    assert steps.tasks["read"] > 1  # How many goes by the estimates of the server.
    assert "again" not in log
    assert "copying" not in backfill.follow()
    assert "Spark makes only its first copy" in backfill.copy()[1]


@pytest.mark.parametrize(
    ("meanwhile", "again"),
    [
        (["INSERT INTO z_keyless VALUES (1)"], ["z_keyless"]),
        (["ALTER TABLE z_parent ADD note INT DEFAULT 7"], ["z_parent"]),
        (["SET binlog_row_image = MINIMAL", "UPDATE a SET id = -id WHERE id > 3000"], ["a"]),
        (["DELETE FROM z_child"], []),
        (["DELETE FROM z_parent"], ["b_grandchild"]),
        (["UPDATE z_parent SET id = 2"], ["b_grandchild", "z_child"]),
    ],
    ids=["keyless", "ddl", "partial", "cascade", "chain", "moved"],
)
def test_what_the_binlog_cannot_mend_is_copied_again(backfill, database, meanwhile, again):
    child_of = (
        "(id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES {} (id) ON DELETE CASCADE ON UPDATE CASCADE)"
    )
    backfill.server.execute(
        "CREATE TABLE a (id INT PRIMARY KEY, n INT)",
        "CREATE TABLE z_keyless (n INT)",
        "CREATE TABLE z_parent (id INT PRIMARY KEY)",
        "CREATE TABLE z_child " + child_of.format("z_parent"),
        "CREATE TABLE b_grandchild " + child_of.format("z_child"),
        f"INSERT INTO a SELECT n + 1, n FROM {NUMBERS} WHERE n < 4000",
        "INSERT INTO z_keyless VALUES (1)",
        "INSERT INTO z_parent VALUES (1)",
        "INSERT INTO z_child VALUES (1, 1)",
        "INSERT INTO b_grandchild VALUES (1, 1)",
        "ANALYZE TABLE a",
    )
    _, log = backfill.copy(meanwhile)
    assert [name for (name,) in backfill.server.query("SHOW TABLES") if f"{database}.{name}" in log] == again
    backfill.follow()


def test_a_column_that_goes_before_it_is_read_ends_the_job(backfill):
    backfill.server.execute(
        "CREATE TABLE t (tenant INT, id INT, n INT, PRIMARY KEY (tenant, id))",
        f"INSERT INTO t SELECT IF(n < 20, n, 0), n, n FROM {NUMBERS} WHERE n < 6000",
        "ANALYZE TABLE t",
    )
    with pytest.raises(AssertionError, match="Unknown column"):
        backfill.copy(["ALTER TABLE t DROP n"])
    assert not lake.instants(backfill.root / "t")
    assert backfill.copy()[0].tasks["read"] >= 4
    assert "copying" not in backfill.follow()


def test_a_database_that_never_rests(levada, any_server, database, tmp_path):
    backfill = Backfill(levada, any_server, database, tmp_path / "lake")
    any_server.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, n INT)",
        f"INSERT INTO t SELECT n, n FROM {NUMBERS} WHERE n < 5000",
        "ANALYZE TABLE t",
    )

    def write(chance):
        one, other = chance.randrange(6000), chance.randrange(6000)
        return chance.choice(
            [
                f"REPLACE INTO t VALUES ({one}, {other})",
                f"UPDATE t SET id = {other} WHERE id = {one}",
                f"DELETE FROM t WHERE id = {one}",
            ]
        )

    with Churn(any_server, database, write):
        backfill.copy()
    assert "copying" not in backfill.follow()


@pytest.mark.parametrize(
    ("source", "sink", "said"),
    [
        ("file:in", "file:out/x.json", "levada writes only Hudi tables"),
        ("tail:*.log", "hudi:t", "this tail source cannot be split"),
    ],
)
def test_a_pipeline_that_cannot_be_spread_says_what_to_use(levada, source, sink, said):
    outcome = Steps(levada, "--from", source, "--to", sink).run()
    assert outcome.status == 78
    assert said in outcome.stderr
    assert "`levada run`" in outcome.stderr
