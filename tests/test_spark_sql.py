"""Spark SQL as a transform and as a source, with Spark's own answers as the judge."""

import json
from collections import Counter
from decimal import Decimal
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import spark_sql_cases
from harness import lake
from harness.levada import parse_record
from harness.sanitizers import memory_bound
from spark_sql_cases import ROWS, SCHEMA, ZONES, summary


@pytest.fixture
def pipeline(tmp_path):
    """Writes a pipeline with some transforms over a folder of JSON files, each of which is a list of rows."""
    numbers = count()

    def write(transforms, *files, schema=SCHEMA, **settings):
        folder = tmp_path / "in"
        folder.mkdir(exist_ok=True)
        for rows in files:
            (folder / f"{next(numbers):04}.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
        source = {"url": f"file:{folder}", "rescan": "20ms"}
        if schema:
            source["schema"] = str(tmp_path / "schema.avsc")
            (tmp_path / "schema.avsc").write_text(json.dumps(schema))
        path = tmp_path / "pipeline.yaml"
        path.write_text(
            json.dumps({"source": source, "transforms": transforms, **settings}, ensure_ascii=False)
        )
        return path

    return write


@pytest.fixture
def run(levada, pipeline):
    return lambda *arguments, **settings: levada.run("run", pipeline(*arguments, **settings), "--once")


def sql(query, **options):
    return {"spark_sql": {"query": query, **options}}


@pytest.mark.parametrize("section", ["utc", "zoned"])
def test_expressions_have_sparks_values_and_types(run, section):
    expected = spark_sql_cases.recorded()[section]
    items = ", ".join(f"typeof({case}) t{n}, {case} v{n}" for n, case in enumerate(expected))
    rows = run([sql(f"SELECT {items} FROM <SRC>", time_zone=ZONES[section])], ROWS).check().records
    wrong = {}
    for n, (case, answer) in enumerate(expected.items()):
        ours = summary([{"t": row[f"t{n}"], "v": row[f"v{n}"]} for row in rows])
        if ours != summary(answer):
            wrong[case] = f"{ours}, and not {summary(answer)}"
    assert not wrong, "\n".join(f"{case}\n    {difference}" for case, difference in wrong.items())


@pytest.mark.parametrize("query", spark_sql_cases.cases()["queries"])
def test_queries_have_sparks_rows_and_column_names(run, query):
    expected = spark_sql_cases.recorded()["queries"][query]
    rows = run([sql(query)], ROWS[:1], ROWS[1:]).check().records
    assert [list(row.items()) for row in rows] == [list(row.items()) for row in expected]


@pytest.mark.slow
def test_the_recorded_answers_are_sparks(tmp_path):
    answers = [parse_record(line)["rows"] for line in spark_sql_cases.ask_spark(tmp_path)]
    assert answers == [rows for section in spark_sql_cases.recorded().values() for rows in section.values()]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("SELECT hash(d) h FROM <SRC>", "hash: levada does not run it on double"),
        ("SELECT percentile(id, 0.5) h FROM <SRC>", "the function percentile"),
        ("SELECT date_format(ts, 'YYYY-ww') w FROM <SRC>", "'YYYY' in the pattern"),
        ("SELECT get_json_object(j, '$.a[*]') v FROM <SRC>", "the JSON path '$.a[*]'"),
        ("SELECT day - day v FROM <SRC>", "date - date"),
        ("SELECT cast(tags AS string) v FROM <SRC>", "array<string> to string"),
        ("SELECT substr(s, 1) FROM <SRC>", "column 1 of the result needs a name"),
        ("SELECT i, count(*) FROM <SRC> GROUP BY ROLLUP(i)", "GROUP BY ROLLUP"),
        ("SELECT * FROM <SRC> DISTRIBUTE BY id", "the DISTRIBUTE clause"),
        ("SELECT * FROM <SRC> JOIN shop.rates USING (id)", "shop.rates is in Spark's catalog"),
        ("SET spark.sql.ansi.enabled=true; SELECT * FROM <SRC>", "SET spark.sql.ansi.enabled"),
        ("SELECT plase.city FROM <SRC>", "did you mean 'place'?"),
        ("SELECT id,\nFROM <SRC>", "line 2: expected an expression, not 'FROM'"),
        ("SELECT 'open FROM <SRC>", "is not closed"),
        pytest.param(f"SELECT {'(' * 5000}1{')' * 5000} v FROM <SRC>", "levels deep", id="deep"),
        pytest.param(f"SELECT {'nullif(' * 40}i{', 1)' * 40} v FROM <SRC>", "too large", id="doubling"),
    ],
)
def test_what_would_mean_something_else_is_refused_by_name(run, query, named):
    outcome = run([sql(query)], ROWS)
    assert (outcome.status, outcome.lines) == (78, [])
    assert named in outcome.stderr


def test_a_time_that_only_nearly_fits_stops_the_run_and_is_not_shown(run):
    outcome = run([sql("SELECT to_date(s, 'yyyy-MM-dd') v FROM <SRC>")], [{"s": "2024-01-02 secret"}])
    assert outcome.status == 1
    assert "only nearly fits" in outcome.stderr
    assert "secret" not in outcome.stderr


def test_a_files_last_statement_is_its_result(run, tmp_path):
    script = tmp_path / "steps.sql"
    lines = [
        "\ufeff-- Not the end; nor is this.",
        "SET spark.sql.shuffle.partitions = 4;",
        "CACHE TABLE kept AS SELECT id, concat(n, ';') n FROM <SRC> WHERE i = 7;",
        "CREATE OR REPLACE TEMP VIEW named (number, text) AS SELECT * FROM kept;",
        "SELECT * FROM named;",
    ]
    script.write_bytes("\r\n".join(lines).encode())
    rows = run([{"spark_sql": {"file": str(script)}}], ROWS).check().records
    assert rows == [{"number": 1, "text": "42;"}, {"number": 4, "text": "x;"}]


def test_a_chain_flattens_marks_and_queries_into_a_typed_table(run, tmp_path):
    chain = [
        sql("SELECT id, place, tags, named_struct('n', 1Y, 'on', day) made FROM <SRC> WHERE id < 3"),
        {"flatten_structs": {}},
        {"default_columns": {"columns": {"Op": "", "id": "unused"}}},
        sql("SELECT *, array(struct(place_geo_fee * 2 AS fee)) fees FROM <SRC> ORDER BY id"),
    ]
    run(chain, ROWS, sink=lake.url(tmp_path / "t", key="id")).check()
    [batch] = lake.batches(tmp_path / "t")
    names = "id place_city place_geo_lat place_geo_fee place_geo_seen tags made_n made_on Op fees"
    assert batch.schema.names[5:] == names.split()
    assert batch.schema.field("made_on").type == pa.date32()
    assert sorted((r["id"], r["place_city"], r["Op"], r["tags"], r["fees"]) for r in batch.to_pylist()) == [
        (1, "Porto", "", ["b", "a", None, "b"], [{"fee": Decimal("0.10")}]),
        (2, "", "", [], [{"fee": None}]),
    ]


def test_many_nested_rows_pass_through_whole(run):
    rows = [
        {"id": n, "lines": [{"sku": f"a long enough text {n}", "qty": k or None} for k in range(n % 7)]}
        for n in range(9000)
    ]
    out = run([sql("SELECT id, filter(lines, x -> true) lines FROM <SRC>")], rows).check().records
    assert out == rows


def test_a_round_joins_the_shapes_that_its_rows_had(run):
    files = (
        [{"k": 1, "v": None}],
        [{"k": 1, "v": 2, "p": {"a": 1}}],
        [{"k": 1, "v": 0.5, "p": {"b": "x", "a": 2}}],
    )
    query = "SELECT k, sum(v) v, sum(p.a) a, max(p.b) b FROM <SRC> GROUP BY k"
    assert run([sql(query)], *files, schema=None).check().records == [
        {"k": 1, "v": Decimal("2.5"), "a": 3, "b": "x"}
    ]


TALLY = "SELECT min(id) first, max(id) last, count(*) seen FROM <SRC>"


def files_of(first, last, size=10):
    return [[{"id": n} for n in range(start, start + size)] for start in range(first, last, size)]


def test_each_round_is_one_commit(run, tmp_path):
    table = tmp_path / "t"
    run([sql(TALLY)], *files_of(0, 70), commit_rows=30, sink=lake.url(table, key="first")).check()
    rows = sorted(lake.read(table, meta=True), key=lambda row: row["first"])
    assert [(row["first"], row["seen"]) for row in rows] == [(0, 30), (30, 30), (60, 10)]
    assert [row["_hoodie_commit_time"] for row in rows] == lake.instants(table)[:3]


def test_a_round_ends_on_time_though_the_source_is_quiet(levada, pipeline):
    path = pipeline([sql(TALLY)], *files_of(0, 10), commit_interval="200ms")
    with levada.start("run", path, ready=None) as live:
        live.wait_for(1)
        pipeline([], *files_of(10, 20))
        assert live.wait_for(2) == [
            {"first": 0, "last": 9, "seen": 10},
            {"first": 10, "last": 19, "seen": 10},
        ]
        live.terminate().check()


def test_every_record_is_in_one_round_wherever_a_crash_falls(levada, pipeline, tmp_path):
    table = tmp_path / "lake" / "t"
    path = pipeline([sql(TALLY)], *files_of(0, 200), commit_rows=20, sink=lake.url(table, operation="insert"))
    crashes = 0
    while levada.run("run", path, "--once", env=lake.crash_at(5 + 7 * crashes, table.parent)).status != 0:
        crashes += 1
        assert crashes < 40
    assert crashes >= 4
    assert sorted((row["first"], row["seen"]) for row in lake.read(table)) == [
        (n, 20) for n in range(0, 200, 20)
    ]


@pytest.mark.slow
def test_a_round_larger_than_memory_spills(run, levada):
    wide = "SELECT id * 1000 + pos AS id, repeat(md5(string(id * 1000 + pos)), 10) pad FROM <SRC>"
    wide += " LATERAL VIEW posexplode(split(space(999), ' ')) t"
    latest = "SELECT *, row_number() OVER (PARTITION BY id % 1000 ORDER BY pad) n FROM <SRC>"
    chain = [sql(wide), sql(f"SELECT count(*) kept, sum(length(pad)) bytes FROM ({latest}) WHERE n > 1")]
    outcome = run(chain, *files_of(0, 2000)).check()
    assert outcome.records == [{"kept": 1_999_000, "bytes": 1_999_000 * 320}]
    assert outcome.peak_rss_mb < memory_bound(400)
    assert not list(levada.state_home.rglob("query-*"))


def test_a_query_over_files_and_a_table_is_written_once(levada, tmp_path):
    cities = lake.Feed(levada, tmp_path / "cities-in", tmp_path / "cities", key="id")
    cities.write({"id": 0, "city": "Braga"}, {"id": 1, "city": "Faro"})
    trips = tmp_path / "trips"
    trips.mkdir()
    pq.write_table(pa.table({"city_id": [0, 1, 1], "km": [1.5, 2.0, 3.0]}), trips / "a.parquet")
    query = (
        f"SELECT city, sum(km) km FROM parquet.`{trips}` JOIN hudi.`{cities.sink}` ON id = city_id GROUP BY 1"
    )
    table = tmp_path / "lake" / "t"
    command = ["run", "--from", "spark-sql:totals", "--set", f"source.query={query}", "--once"]
    command += ["--to", lake.url(table, operation="insert")]

    for step in count(1, 4):
        if (status := levada.run(*command, env=lake.crash_at(step, table.parent)).status) >= 0:
            break
    assert (status, step > 1) == (0, True)
    assert "already written" in levada.run(*command).check().stderr
    assert Counter((row["city"], row["km"]) for row in lake.read(table)) == {
        ("Braga", 1.5): 1,
        ("Faro", 5): 1,
    }

    pq.write_table(pa.table({"city_id": [0], "km": [1.0]}), trips / "b.parquet")
    levada.run(*command).check()
    assert ("Braga", 2.5) in {(row["city"], row["km"]) for row in lake.read(table)}

    (trips / "day=1").mkdir()
    (trips / "b.parquet").rename(trips / "day=1" / "b.parquet")
    assert "named for partitions" in levada.run(*command).stderr
