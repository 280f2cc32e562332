"""Spark with Hudi is the authority on levada's tables. One run answers all that a version is asked."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from bench.peers import hudi
from harness import lake
from harness.lake import Feed, bag, read
from harness.levada import Levada

pytestmark = pytest.mark.slow

PLACE = {
    "type": "record",
    "name": "place",
    "fields": [{"name": "lat", "type": "double"}, {"name": "zip", "type": "int"}],
}
MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}


def trip(number, ts, **more):
    return {"id": number, "ts": ts, "city": "ab"[number % 2], **more}


@dataclass
class Exam:
    """Statements for Spark, each with the rows that it must give, and the tables that they read."""

    levada: Levada
    root: Path
    questions: list[tuple[str, str, list[dict]]] = field(default_factory=list)

    def feed(self, name, **options):
        return Feed(self.levada, self.root / f"{name}-in", self.root / name, **options)

    def tell(self, topic, *statements):
        self.questions += [(topic, statement, []) for statement in statements]

    def ask(self, topic, statement, rows):
        self.questions.append((topic, statement, list(rows)))

    def attach(self, name):
        self.tell(name, f"CREATE TABLE {name} USING hudi LOCATION '{self.root / name}'")

    def ask_every_way(self, name, now, base, instant, then, since):
        columns = "SELECT id, ts, city FROM"
        self.attach(name)
        self.ask(name, f"{columns} {name}", now)
        self.ask(name, f"{columns} hudi_query('{name}', 'read_optimized')", base)
        self.ask(name, f"{columns} {name} TIMESTAMP AS OF '{instant}'", then)
        self.ask(name, f"{columns} hudi_table_changes('{name}', 'latest_state', '{instant}')", since)


def young_table(exam, kind):
    """Before any service has run, and with a write that a crash left unfinished."""
    name = f"young_{kind}"
    feed = exam.feed(name, type=kind, key="id", ordering="ts", partition="city")
    first = [trip(number, 5) for number in range(4)]
    feed.write(*first)
    (instant,) = lake.instants(exam.root / name)
    feed.write(trip(0, 6), trip(1, 4), trip(2, 7, _hoodie_is_deleted=True))
    now = [trip(0, 6), trip(1, 5), trip(3, 5)]

    feed.add([trip(0, 99)])
    files = len(lake.data_files(exam.root / name) + lake.log_files(exam.root / name))
    for step in range(1, 99):
        feed.run(lake.crash_at(step, exam.root / name))
        if len(lake.data_files(exam.root / name) + lake.log_files(exam.root / name)) > files:
            break
    exam.ask_every_way(name, now, now if kind == "cow" else first, instant, first, [trip(0, 6)])


def old_table(exam, kind):
    """After an overwrite, every service, a savepoint and a restore. Spark then writes to it."""
    name = f"old_{kind}"
    table = exam.root / name
    feed = exam.feed(name, type=kind, key="id", ordering="ts", partition="city", compact_after=3)
    feed.use_schema(
        id="long", ts="long", city="string", at=PLACE, fare=MONEY, tags={"type": "array", "items": "string"}
    )
    rich = {"at": {"lat": 1.5, "zip": 9000}, "fare": 2.25, "tags": ["x"]}
    feed.write(trip(8, 0), trip(9, 0))
    feed.write(*(trip(number, 0, **rich) for number in range(4)), operation="overwrite_table")
    for ts in range(1, 34):
        feed.write(trip(0, ts))
    instant = lake.instants(table)[-1]
    feed.write(trip(1, 40, **rich))
    exam.levada.run("hudi", "savepoint", table).check()
    feed.write(trip(1, 41), trip(6, 41))
    exam.levada.run("hudi", "restore", table).check()
    exam.levada.run("hudi", "compact", table).check()
    assert list((table / ".hoodie/archived").iterdir())

    then = [trip(0, 33), trip(1, 0), trip(2, 0), trip(3, 0)]
    now = [trip(0, 33), trip(1, 40), trip(2, 0), trip(3, 0)]
    exam.ask_every_way(name, now, now, instant, then, [trip(1, 40)])
    exam.tell(
        name,
        f"INSERT INTO {name} (id, ts, at, fare, tags, city) VALUES "
        "(2, 50, NULL, NULL, NULL, 'a'), (4, 50, NULL, NULL, NULL, 'a')",
    )
    rows = [trip(0, 33), trip(1, 40, **rich), trip(2, 50), trip(3, 0, **rich), trip(4, 50)]
    exam.ask(name, f"SELECT id, ts, city, at, fare, tags FROM {name}", rows)


def bucket_table(exam):
    feed = exam.feed("buckets", type="mor", key="id,city", ordering="ts", buckets=4)
    feed.write(*(trip(number, 1) for number in range(12)))
    feed.write(trip(20, 1))
    exam.attach("buckets")
    exam.tell("buckets", "SET hoodie.index.type=BUCKET", "SET hoodie.bucket.index.num.buckets=4")
    exam.tell("buckets", "INSERT INTO buckets (id, ts, city) VALUES (20, 2, 'a'), (3, 2, 'b'), (4, 2, 'a')")
    rows = [trip(number, 2 if number in (3, 4, 20) else 1) for number in (*range(12), 20)]
    exam.ask("buckets", "SELECT id, ts, city FROM buckets", rows)


def dated_table(exam, name, leap_day, **options):
    feed = exam.feed(name, key="id", **options)
    feed.use_schema(id="long", city="string", at={"type": "long", "logicalType": "timestamp-micros"})
    times = ["2024-02-29 01:02:03.000004", "2024-02-29 02:00:00.000000", "1000-01-01 00:00:00.000000"]
    rows = [{"id": number, "city": "a/b", "at": time} for number, time in enumerate(times)]
    feed.write(*rows)
    exam.attach(name)
    query = f"SELECT id, city, at FROM {name}"
    exam.ask(name, query, rows)
    exam.ask(name, f"{query} WHERE at > TIMESTAMP '2024-02-29 01:30:00Z'", rows[1:2])
    exam.ask(name, f"{query} WHERE {leap_day}", rows[:2])


def mirror_table(exam):
    """It has no key, and gains a column after its base file was written."""
    feed = exam.feed("mirror", type="mor")
    feed.source_options["format"] = "maxwell-json"
    change = {"database": "shop", "table": "visits", "ts": 1}
    feed.write(*[change | {"type": "insert", "data": {"n": 1}}] * 3)
    feed.write(change | {"type": "delete", "data": {"n": 1, "more": None}})
    feed.write(change | {"type": "delete", "data": {"n": 7, "more": "x"}})
    exam.attach("mirror")
    exam.ask("mirror", "SELECT n, more FROM mirror", [{"n": 1}] * 2)


@pytest.fixture(scope="module", params=hudi.VERSIONS)
def marked(request, tmp_path_factory):
    """The exam, and Spark's answers."""
    root = tmp_path_factory.mktemp("exam")
    with Levada(root / "state") as levada:
        exam = Exam(levada, root)
        settings = [
            "spark.sql.insert.into.operation=upsert",
            "write.auto.upgrade=false",
            "write.table.version=6",
        ]
        exam.tell("settings", *(f"SET hoodie.{setting}" for setting in settings))
        # Before a merge turns off the vectorized reader.
        dated_table(exam, "dated", "at__day = '2024/02/29'", partition="at:yyyy/MM/dd")
        dated_table(exam, "placed", "city = 'a/b' AND at__month = '02'", partition="city,at:yyyy/MM/dd")
        for kind in ("cow", "mor"):
            young_table(exam, kind)
            old_table(exam, kind)
        for prepare in (mirror_table, bucket_table):
            prepare(exam)

        script = root / "exam.sql"
        script.write_text("".join(f"{statement}\n" for _, statement, _ in exam.questions))
        with (root / "spark.log").open("w") as log:
            output = subprocess.check_output(hudi.sql(request.param, script, root), stderr=log, cwd=root)
        yield exam, [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    "topic", ["young_cow", "young_mor", "old_cow", "old_mor", "buckets", "dated", "placed", "mirror"]
)
def test_spark_gives_the_right_rows(marked, topic):
    exam, answers = marked
    asked = [pair for pair in zip(exam.questions, answers, strict=True) if pair[0][0] == topic]
    assert asked
    for (_, statement, rows), answer in asked:
        assert not isinstance(answer, str), f"{statement}\n{answer}"
        assert bag(answer) == bag(rows), statement


def test_levada_goes_on_after_spark_has_written(marked):
    exam, _ = marked
    table = exam.root / "old_cow"
    feed = exam.feed("old_cow")
    feed.source_options["schema"] = exam.root / "old_cow-in.avsc"
    (feed.folder / "last.json").write_text(
        "".join(json.dumps(row) + "\n" for row in (trip(2, 49), trip(4, 51)))
    )
    feed.run().check()

    # The restore rewound the source, so the file after the savepoint is read again.
    assert {row["id"]: row["ts"] for row in read(table)} == {0: 33, 1: 41, 2: 50, 3: 0, 4: 51, 6: 41}
    assert not (table / ".hoodie/metadata").exists()


def test_levada_compacts_logs_that_spark_wrote(marked):
    exam, _ = marked
    exam.levada.run("hudi", "compact", exam.root / "buckets").check()
    rows = [trip(number, 2 if number in (3, 4, 20) else 1) for number in (*range(12), 20)]
    assert bag(read(exam.root / "buckets", base_only=True)) == bag(rows)
