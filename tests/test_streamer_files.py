"""`levada streamer` on folders of files: its sources, schemas and transformers, and bootstrap."""

import datetime
import io
import json
import os
from decimal import Decimal

import pyarrow
import pyarrow.fs
import pyarrow.orc
import pyarrow.parquet
import pytest

from harness import lake, minio_server
from harness.avro_peers import fastavro
from harness.processes import wait_until
from harness.streamer import Streamer, record_schema

ROW = record_schema(id="long", city="string")
KINDS = ("Json", "Csv", "Avro", "Parquet", "ORC")
SQL = "org.apache.hudi.utilities.transform.SqlQueryBasedTransformer"


def rows_of(ids):
    return [{"id": number, "city": f"c{number % 2}"} for number in ids]


def encoded(kind, rows):
    file = io.BytesIO()
    if kind == "Json":
        file.write("".join(json.dumps(row) + "\n" for row in rows).encode())
    elif kind == "Csv":
        file.write("".join(f"{row['id']},{row['city']}\n" for row in rows).encode())
    elif kind == "Avro":
        fastavro.writer(file, ROW, rows)
    else:
        (pyarrow.parquet if kind == "Parquet" else pyarrow.orc).write_table(
            pyarrow.Table.from_pylist(rows), file
        )
    return file.getvalue()


class Files(Streamer):
    def __init__(self, levada, tmp_path, kind="Json", op="INSERT"):
        super().__init__(levada, tmp_path / "t", f"{kind}DFSSource", "--op", op)
        self.kind = kind
        self.root = self.conf[".source.dfs.root"] = tmp_path / "in"
        self.root.mkdir()

    def put(self, name, data, ms=None):
        """`data` is bytes, or rows. The file appears whole."""
        draft, file = self.root / ".draft", self.root / name
        draft.write_bytes(data if isinstance(data, bytes) else encoded(self.kind, data))
        if ms is not None:
            os.utime(draft, ns=(ms * 10**6, ms * 10**6 + 999))
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(file)


@pytest.fixture
def job(levada, tmp_path):
    return Files(levada, tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_file_is_read_once_through_kills(levada, tmp_path, kind):
    job = Files(levada, tmp_path, kind).provide_files(source=ROW)
    job.flags += ["--source-limit", "1"]
    for part in range(2):
        job.put(f"day{part}/part-0000", rows_of(range(50 * part, 50 * part + 50)), ms=1000 + part)
    job.run_through_kills(rounds=2)
    assert job.rows() == rows_of(range(100))
    assert job.inserted() == [50, 50]
    assert job.checkpoint() == "1001"


def test_each_kind_of_file_is_read_from_s3_as_are_properties_and_schemas_and_a_table_goes_there(
    levada, tmp_path
):
    with minio_server.MinioServer() as minio:
        bucket = minio.create_bucket()

        def put(name, data):
            with minio.files.open_output_stream(f"{bucket}/{name}") as file:
                file.write(data)

        put("conf/row.avsc", json.dumps(ROW).encode())
        put("conf/job.properties", b"include=base.properties\n")
        put("conf/base.properties", b"hoodie.datasource.write.partitionpath.field=city\n")
        endpoint = f"http://127.0.0.1:{minio.port}"
        keys = {
            "AWS_ACCESS_KEY_ID": minio_server.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": minio_server.SECRET_KEY,
        }
        for kind in KINDS:
            put(f"{kind}/part-0", encoded(kind, rows_of(range(5))))
            job = Streamer(levada, tmp_path / kind, f"{kind}DFSSource")
            job.provide("FilebasedSchemaProvider", {"source.schema.file": f"s3a://{bucket}/conf/row.avsc"})
            job.conf[".source.dfs.root"] = f"s3a://{bucket}/{kind}/"
            if kind == "Json":
                props = ("--props", f"s3a://{bucket}/conf/job.properties")
                job.attempt(*props, env=keys | {"AWS_ENDPOINT_URL": endpoint}).check()
                assert (job.table / "c1").is_dir()
            else:
                job.conf["fs.s3a.endpoint"] = endpoint
                job.conf |= {
                    "fs.s3a.access.key": minio_server.ACCESS_KEY,
                    "fs.s3a.secret.key": minio_server.SECRET_KEY,
                }
                job.run_through_kills() if kind == "Parquet" else job.run()
            assert job.rows() == rows_of(range(5))

        query = Streamer(levada, tmp_path / "query", "SqlSource", "--op", "INSERT")
        query.conf |= {key: value for key, value in job.conf.items() if key.startswith("fs.")}
        query.conf[".source.sql.sql.query"] = " UNION ALL ".join(
            f"SELECT id FROM {kind}.`s3a://{bucket}/{kind}` WHERE id = 1" for kind in ("Avro", "ORC")
        )
        query.run()
        assert query.ids() == [1, 1]

        command = job.command()
        command[command.index("--target-base-path") + 1] = f"s3a://{bucket}/lake/t"
        levada.run(*command).check()
        pyarrow.fs.copy_files(f"{bucket}/lake/t", str(tmp_path / "copy"), source_filesystem=minio.files)
        assert lake.bag(lake.read(tmp_path / "copy")) == lake.bag(rows_of(range(5)))


def test_it_goes_on_from_hoodiestreamers_time_and_then_misses_no_late_file(job):
    job.put("a", rows_of([1]), ms=1000)
    job.run()
    job.disown("2000")
    job.put("read by spark", rows_of([2]), ms=2000)
    job.put("c", rows_of([3]), ms=2001)
    job.run()
    assert (job.ids(), job.checkpoint()) == ([1, 3], "2001")
    job.put("late", rows_of([4]), ms=500)
    job.put("tied", rows_of([5]), ms=2001)
    job.run()
    assert (job.ids(), job.checkpoint()) == ([1, 3, 4, 5], "2001")


def test_a_job_goes_on_from_what_it_wrote_meanwhile_under_another_name(job):
    """Another host is another name too."""
    for number, name in enumerate(("here", "there", "here")):
        job.put(str(number), rows_of([number]), ms=number + 1)
        job.run("--set", f"name={name}")
    assert job.ids() == [0, 1, 2]


def test_another_tables_checkpoint_is_only_the_first(job, tmp_path):
    (tmp_path / "other").mkdir()
    other = Files(job.levada, tmp_path / "other")
    job.conf[".checkpoint.provider.path"] = other.table
    provider = ("--initial-checkpoint-provider", "a.InitialCheckpointFromAnotherHoodieTimelineProvider")
    assert "nothing in" in job.attempt(*provider).stderr
    for number in (1, 2, 3):
        job.put(str(number), rows_of([number]), ms=number)
        other.put(str(number), rows_of([number]), ms=number)
        other.run()
        job.run(*provider)
    assert job.ids() == [2, 3]


def test_a_round_is_bounded_and_its_checkpoint_covers_no_file_that_waits(job):
    for number, ms in enumerate([1000, 2000, 2000, 3000]):
        job.put(str(number), rows_of([number]), ms=ms)
    limit = 2 * (job.root / "0").stat().st_size
    assert "more files wait" in job.run("--source-limit", limit).stderr
    assert (job.ids(), job.checkpoint()) == ([0, 1], "1000")
    job.run("--source-limit", limit)
    assert (job.ids(), job.checkpoint()) == ([0, 1, 2, 3], "3000")
    job.run()
    assert len(job.commits()) == 2


@pytest.mark.slow
def test_more_than_ten_thousand_files_do_not_stall_it(job):
    for number in range(10_050):
        (job.root / str(number)).write_text(f'{{"id":{number}}}')
    strategy = "org.apache.hudi.utilities.deltastreamer.NoNewDataTerminationStrategy"
    job.conf["max.rounds.without.new.data.to.shutdown"] = 1
    job.flags += ["--continuous", "--min-sync-interval-seconds", "1"]
    job.run("--source-limit", 60_000, "--post-write-termination-strategy-class", strategy)
    assert job.ids() == list(range(10_050))
    assert len(job.inserted()) == 2


def test_a_replay_commits_and_happens_once(job):
    job.put("a", rows_of([1]), ms=1000)
    job.put("b", rows_of([2]), ms=2000)
    job.run()
    for _ in range(2):
        job.run("--checkpoint", 1000)
        assert (job.ids(), job.checkpoint()) == ([1, 2, 2], "2000")
    for _ in range(2):
        job.run("--ignore-checkpoint", "again")
        assert job.ids() == [1, 1, 2, 2, 2]


def test_a_table_with_no_checkpoint_or_another_sources_is_refused(job):
    job.put("a", rows_of([1]), ms=1000)
    job.run()
    for checkpoint in ("trips,0:5", None):
        (job.table / ".hoodie/.levada").mkdir(exist_ok=True)
        job.disown(checkpoint)
        outcome = job.attempt()
        assert (outcome.status, "checkpoint" in outcome.stderr, job.ids()) == (78, True, [1])
    job.run("--checkpoint", 1000)
    assert job.ids() == [1]


def test_a_bad_record_undoes_its_round_unless_errors_are_committed(job):
    job.provide_files(source=ROW)
    job.put("a", rows_of([1]), ms=1)
    job.put("b", [{"id": 2}, {"id": "three"}], ms=2)
    assert "line 2: field id" in job.attempt().stderr
    assert job.ids() == []
    job.run("--commit-on-errors")
    assert job.ids() == [1, 2]
    letters = [file.read_text() for file in job.levada.state_home.rglob("dead-letters/*/*") if file.is_file()]
    assert "three" in "".join(letters)


@pytest.mark.parametrize("late", ["source", "target"])
def test_continuous_rounds_follow_a_schema_that_grows(job, late):
    grown = record_schema(id="long", city="string", tip="int")
    job.provide_files(**{"source": grown, "target": grown, late: ROW}).put("a", [{"id": 1, "tip": 1}])
    live = job.start("--min-sync-interval-seconds", 1)
    wait_until(job.ids, "the first round")
    job.table.with_name(f"{late}.avsc").write_text(json.dumps(grown))
    job.put("b", [{"id": 2, "tip": 7}])
    wait_until(lambda: len(job.ids()) == 2, "the second round")
    live.terminate().check()
    assert [row.get("tip") for row in job.rows()] == [None, 7]


@pytest.mark.parametrize("has_schemas", [False, True])
def test_names_are_masked_as_hudi_does_before_a_query_sees_them(job, has_schemas):
    job.conf[".source.sanitize.invalid.schema.field.names"] = "true"
    if has_schemas:
        item = record_schema("item", **{"né-e": "long"})
        schema = record_schema(id="long", **{"1st tag": "string", "a.b": {"type": "array", "items": item}})
        job.provide_files(source=schema, target=schema)
    job.transform(SQL).conf[".transformer.sql"] = "SELECT * FROM <SRC> WHERE __st__tag = 'x'"
    job.put("a", [{"id": 1, "1st tag": "x", "a.b": [{"né-e": 2}]}, {"id": 2, "1st tag": "x"}, {"id": 3}])
    job.run()
    assert job.rows() == [
        {"id": 1, "__st__tag": "x", "a__b": [{"n____e": 2}]},
        {"id": 2, "__st__tag": "x", "a__b": None},
    ]


def test_a_hive_pull_takes_one_folder_a_round(levada, tmp_path):
    job = Files(levada, tmp_path, "Avro")
    job.flags[1] = "org.apache.hudi.utilities.sources.HiveIncrPullSource"
    job.conf[".source.incrpull.root"] = job.conf.pop(".source.dfs.root")
    for day in (1, 2, 3, 4):
        for part in (0, 1):
            job.put(f"2024010{day}/00000{part}_0", rows_of([10 * day + part]), ms=9000 - day)
    job.run()
    assert (job.ids(), job.checkpoint()) == ([10, 11], "20240101")
    job.disown("20240102")
    job.run_through_kills(rounds=2)
    assert (job.ids(), job.checkpoint()) == ([10, 11, 30, 31, 40, 41], "20240104")


def test_sqoops_text_imports(levada, tmp_path):
    job = Files(levada, tmp_path, "Csv").provide_files(source=ROW)
    job.conf |= {".csv.sep": "\\t", ".csv.nullValue": "\\N"}
    job.put("orders/part-m-00000", b'1\t\\N\n2\t"\\N"\n')
    job.put("orders/_temporary/0/part-m-00001", b"3\tnot yet\n")
    job.put("orders/.part-m-00000.crc", b"crc")
    job.put("orders/_SUCCESS", b"")
    job.run_through_kills()
    assert job.rows() == [{"id": 1, "city": None}, {"id": 2, "city": "\\N"}]


def test_a_csv_header_need_not_have_the_schemas_names_but_may_give_another_order(levada, tmp_path):
    job = Files(levada, tmp_path, "Csv").provide_files(source=ROW)
    job.conf[".csv.header"] = "true"
    job.put("a", b"Trip No.,CITY\n1,c1\n")
    job.put("b", b"city,id\nc0,2\n")
    job.run()
    assert job.rows() == rows_of([1, 2])


@pytest.mark.parametrize(
    ("escape", "cell", "city"),
    [(None, rb'"a \"b\", c\\ \d"', r'a "b", c\ \d'), ('"', rb'"a ""b"", c\"', 'a "b", c\\')],
)
def test_csv_is_escaped_as_spark_has_it(levada, tmp_path, escape, cell, city):
    job = Files(levada, tmp_path, "Csv").provide_files(source=ROW)
    if escape:
        job.conf[".csv.escape"] = escape
    job.put("a", b"1," + cell + b'\n2,5" \\\\\n')
    job.run()
    assert [row["city"] for row in job.rows()] == [city, '5" \\\\']


def test_csv_columns_with_no_names_have_sparks(levada, tmp_path):
    job = Files(levada, tmp_path, "Csv").transform(SQL)
    job.conf[".transformer.sql"] = "SELECT _c0 AS id, _c1 AS city FROM <SRC>"
    job.put("a", rows_of([1, 2]))
    job.run()
    assert job.rows() == rows_of([1, 2])


def test_a_chain_of_transformers_sees_the_whole_round(job, tmp_path):
    flattening = "org.apache.hudi.utilities.transform.FlatteningTransformer"
    job.transform(f"1:{flattening}", f"2:{SQL}", "3:a.SqlFileBasedTransformer", "4:a.AWSDmsTransformer")
    job.conf[".transformer.sql.2"] = "SELECT at_shop AS id, n FROM <SRC> WHERE n > 0"
    job.conf[".transformer.sql.file.3"] = tmp_path / "sum.sql"
    (tmp_path / "sum.sql").write_text("-- By shop.\nSELECT id, sum(n) AS total FROM <SRC> GROUP BY id;\n")
    for n in (-1, 2, 3):
        job.put(str(n), [{"at": {"shop": shop}, "n": n * shop} for shop in (1, 2)])
    job.run()
    assert job.rows() == [{"id": 1, "total": 5, "Op": ""}, {"id": 2, "total": 10, "Op": ""}]


def test_the_target_schema_decides_the_tables_columns(job):
    money = {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 1}
    target = record_schema(FARE=money | {"precision": 9, "scale": 2}, id="long")
    target["fields"].append({"name": "origin", "type": "string", "default": "app"})
    job.provide_files(source=record_schema(id="int", fare=money, private="string"), target=target)
    job.put("a", [{"id": 1, "fare": 2.5, "private": "x"}, {"id": 2}])
    job.run()
    assert [list(row.items()) for row in job.rows()] == [
        [("FARE", Decimal("2.50")), ("id", 1), ("origin", "app")],
        [("FARE", None), ("id", 2), ("origin", "app")],
    ]


def test_a_target_that_cannot_hold_a_column_stops_the_run(job):
    job.provide_files(source=ROW, target=record_schema(id="int")).put("a", rows_of([2**40]))
    assert "int does not hold the column's long" in job.attempt().stderr
    assert job.ids() == []


def bootstrap_of(job, folders, partition):
    """The command that makes `job`'s table of one Parquet file in each folder."""
    base = job.table.with_name("old")
    for number, folder in enumerate(folders):
        (base / folder).mkdir(parents=True)
        (base / folder / "part-0.snappy.parquet").write_bytes(encoded("Parquet", [{"id": number}]))
    (base / "_SUCCESS").touch()
    job.conf["hoodie.datasource.write.partitionpath.field"] = partition
    bootstrap = Streamer(job.levada, job.table, "JsonDFSSource", "--run-bootstrap")
    bootstrap.conf = job.conf | {"hoodie.bootstrap.base.path": base}
    return bootstrap


def test_bootstrap_makes_columns_of_hives_folders(job):
    job.conf["hoodie.datasource.write.hive_style_partitioning"] = "true"
    folders = ["year=2024/day=2024-02-29/zip=007", "year=2025/day=__HIVE_DEFAULT_PARTITION__/zip=a%2Fb"]
    bootstrap = bootstrap_of(job, folders, "year")
    bootstrap.run_through_kills()
    bootstrap.run()
    assert job.rows() == [
        {"id": 0, "year": 2024, "day": datetime.date(2024, 2, 29), "zip": "007"},
        {"id": 1, "year": 2025, "day": None, "zip": "a/b"},
    ]
    assert len(job.commits()) == 1
    assert (job.table / "year=2025").is_dir()


def test_streaming_follows_a_bootstrap_of_plain_folders(levada, tmp_path):
    job = Files(levada, tmp_path, op="UPSERT")
    bootstrap = bootstrap_of(job, ["2024/01/31", "2024/02/01"], "day")
    bootstrap.run("--checkpoint", 1000)
    job.put("in the data set already", [{"id": 9, "day": "2024/01/31"}], ms=1000)
    job.put("new", [{"id": 1, "day": "2024/02/01", "n": 5}], ms=1001)
    job.run()
    assert job.rows() == [{"id": 0, "day": "2024/01/31", "n": None}, {"id": 1, "day": "2024/02/01", "n": 5}]
    assert lake.data_files(job.table / "2024/02/01")


def test_bootstrap_replaces_a_tables_rows_only_when_told_to(job):
    bootstrap = bootstrap_of(job, ["a"], "city")
    job.put("a", rows_of([5]))
    job.run()
    assert bootstrap.attempt().status == 78
    assert job.ids() == [5]
    for _ in range(2):
        bootstrap.run("--bootstrap-overwrite")
        assert job.rows() == [{"id": 0, "city": "a"}]
