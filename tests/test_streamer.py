"""`levada streamer`: its flags and properties, and what they translate to."""

import json
import re
import shlex

import pytest

from harness import lake
from harness.installs import REPOSITORY
from harness.streamer import Streamer

SECRET = "hunter2"


@pytest.fixture
def job(levada, tmp_path):
    job = Streamer(levada, tmp_path / "t", "JsonDFSSource")
    job.conf[".source.dfs.root"] = tmp_path / "in"
    (tmp_path / "in").mkdir()
    return job


def refusal(job, *flags, status=78):
    outcome = job.attempt(*flags, "--print", env={"AWS_ENDPOINT_URL_S3": "http://127.0.0.1:9"})
    assert outcome.status == status, outcome.stderr
    assert SECRET not in outcome.stderr
    return outcome.stderr


def test_the_documented_example_runs_and_so_does_what_it_prints(levada, tmp_path, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    text = re.search(r"```sh\nlevada (.*?)```", (REPOSITORY / "docs/streamer.md").read_text(), re.DOTALL)[1]

    def command(name):
        return shlex.split(text.replace("\\\n", " ").replace("/tmp/lake", str(tmp_path / name)))

    said = levada.run(*command("direct")).check().stderr
    assert "ignored, as levada has no need of them: hoodie.embed.timeline.server, hoodie.insert" in said
    (tmp_path / "printed.yaml").write_text(levada.run(*command("printed"), "--print").check().stdout)
    assert not (tmp_path / "printed").exists()
    levada.run("run", tmp_path / "printed.yaml", "--once").check()

    for table in (tmp_path / "direct/trips", tmp_path / "printed/trips"):
        assert sorted(lake.read(table), key=str) == [
            {"trip_id": "a", "ts": 3, "city": "funchal", "fare": 9.25},
            {"trip_id": "b", "ts": 2, "city": "lisbon", "fare": 12.0},
        ]
        assert (table / "city=lisbon").is_dir()


def test_flags_that_only_tune_spark_are_noted_and_change_nothing(job):
    needless = job.levada.run("streamer", "--help").check().stdout.split("NOTED AND IGNORED:\n")[1]
    flags = [line.split() for line in needless.splitlines()]
    words = [word for name, *value in flags for word in (name.split(",")[-1], *["1"] * len(value))]
    outcome = job.run(*words, "--print")
    assert outcome.stdout == job.run("--print").stdout
    assert len(flags) == 20
    assert all(name.split(",")[0] in outcome.stderr for name, *_ in flags)


def test_includes_stand_in_their_places_and_the_last_spelling_wins(job, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.properties").write_text(
        "hoodie.streamer.source.dfs.root=/from-a\ninclude = ../b.properties\nhoodie.database.name=a\n"
    )
    (tmp_path / "b.properties").write_text("hoodie.database.name=b\nhoodie.parquet.max.file.size 1000000\n")
    (tmp_path / "main.properties").write_text(
        "hoodie.parquet.max.file.size=5\ninclude=more/a.properties\n"
        "hoodie.deltastreamer.source.dfs.root=file:///from\\main\n"
    )
    del job.conf[".source.dfs.root"]
    job.flags += ["--props", f"file://{tmp_path}/main.properties"]
    printed = job.run("--print").stdout
    assert all(text in printed for text in ("file:/from\\main", "database_name: a", "file_size: 1000000"))
    assert "file:/last" in job.run("--hoodie-conf", "hoodie.streamer.source.dfs.root=/last", "--print").stdout

    (tmp_path / "b.properties").write_text("\ninclude=main.properties\n")
    assert f"b.properties:2: include: {tmp_path}/main.properties includes itself" in refusal(job)


def test_properties_as_people_save_them_give_the_same_pipeline(job, tmp_path):
    file = tmp_path / "job.properties"
    clean = "# keys\nhoodie.datasource.write.partitionpath.field=café\n"
    clean += "hoodie.streamer.transformer.sql=SELECT a, b FROM <SRC>\n"
    job.transform("SqlQueryBasedTransformer").flags += ["--props", file]

    def printed(data):
        file.write_bytes(data)
        return job.run("--print").stdout

    wanted = printed(clean.encode())
    assert (
        printed(("\ufeff" + clean.replace("=", " = ").replace("\n", " \t\r\n\r\n").strip()).encode())
        == wanted
    )
    assert printed(clean.replace(", b", ", \\\n    b").encode()) == wanted
    for encoding in ("utf-16", "latin-1"):
        file.write_bytes(clean.encode(encoding))
        assert "not UTF-8" in refusal(job)


@pytest.mark.parametrize(
    "setting",
    [
        "hoodie.clustering.inline=true",
        "hoodie.clustering.async.enabled=TRUE",
        "hoodie.write.concurrency.mode=optimistic_concurrency_control",
        "hoodie.populate.meta.fields=false",
        "levada.drop_index_tables=true",
        "hoodie.datasource.write.keygenerator.class=com.example.Keys",
        "hoodie.datasource.write.partitionpath.fields=id",
        "hoodie.index.type=HBASE",
        "spark.sql.ansi.enabled=true",
        "--base-file-format ORC",
        "--payload-class com.example.Payload",
        "--merge-impl-classes com.example.Merger",
        "--transformer-class com.example.Transformer",
        "--schemaprovider-class com.example.Provider",
        "--source-limit 0",
        "--op MERGE",
        "--filter-dupes",
        "--enable-sync",
    ],
)
def test_what_would_change_the_result_is_refused_by_name(job, setting):
    flags = setting.split() if setting.startswith("--") else ["--hoodie-conf", setting]
    assert re.split("[= ]", setting)[0] in refusal(job, *flags)


def test_a_feature_that_is_switched_off_or_not_in_use_is_only_noted(job):
    unused = {
        "hoodie.clustering.inline": "false",
        ".source.kafka.topic": "t",
        "bootstrap.servers": "127.0.0.1:9",
    }
    job.conf |= unused
    said = job.run("--print").stderr
    assert all(key in said for key in unused)


def test_a_key_whose_class_is_not_given_is_not_called_needless(job):
    job.conf |= {".transformer.sql": "SELECT 1", ".schemaprovider.source.schema.file": "/row.avsc"}
    said = job.run("--print").stderr
    for part in ("transformer", "schemaprovider"):
        key = f"hoodie.deltastreamer.{part}."
        assert (f"no --{part}-class reads it: {key}" in said, said.count(key)) == (True, 1)


def test_what_teams_have_beside_the_settings_that_matter_is_only_noted(job):
    job.flags[1] = "org.apache.hudi.utilities.sources.JsonKafkaSource"
    job.conf |= {".source.kafka.topic": "t", "bootstrap.servers": "127.0.0.1:9"}
    plain = job.run("--print").stdout
    harmless = {
        "hoodie.write.concurrency.mode": "optimistic_concurrency_control",
        "hoodie.write.lock.provider": "org.apache.hudi.client.transaction.lock.InProcessLockProvider",
        "hoodie.parquet.compression.codec": "lz4",
        "hoodie.datasource.write.storage.type": "COPY_ON_WRITE",
        "hoodie.meta_sync.spark.version": "3.3.0",
        "hoodie.onetable.target.metadata.retention.hr": 168,
        ".source.kafka.group.id": "lake",
        "interceptor.classes": "io.confluent.monitoring.clients.interceptor.MonitoringConsumerInterceptor",
    }
    job.conf |= harmless
    outcome = job.run("--print")
    assert outcome.stdout == plain
    assert all(key in outcome.stderr for key in harmless)


def test_a_clusters_own_files_say_where_bare_paths_and_the_metastore_are(job, tmp_path):
    sites = {
        "core": ("fs.defaultFS", "hdfs://127.0.0.1:9/"),
        "hive": ("hive.metastore.uris", "thrift://127.0.0.1:9"),
    }
    for name, (key, value) in sites.items():
        (tmp_path / f"{name}-site.xml").write_text(
            f"<configuration><property><name>{key}</name><value> {value} </value></property></configuration>"
        )
    job.conf[".source.dfs.root"] = "file:///in"
    job.conf["hoodie.datasource.hive_sync.jdbcurl"] = "jdbc:hive2://127.0.0.1:9"
    printed = job.attempt("--enable-sync", "--print", env={"HADOOP_CONF_DIR": str(tmp_path)}).check().stdout
    wanted = (f"hudi:hdfs://127.0.0.1:9{job.table}", "url: file:/in", "metastore: thrift://127.0.0.1:9")
    assert all(text in printed for text in wanted), printed


def test_no_secret_is_repeated(job, levada, tmp_path):
    for flags in (
        [f"--hoodie-cnf=password={SECRET}"],
        ["--hoodie-cnf", f"password={SECRET}"],
        ["--hoodie-conf", "password", SECRET],
        [f"--continuous={SECRET}"],
        ["--checkpoint", SECRET, "--checkpoint", "other"],
    ):
        refusal(job, *flags, status=2)
    assert "did you mean '--hoodie-conf'" in refusal(job, "--hoodie-cnf", "a=b", status=2)
    refusal(job, "--hoodie-conf", SECRET)
    refusal(job, "--hoodie-conf", f"hoodie.deltastreamer.source.dfs.rot={SECRET}", "--op", "x")
    refusal(job, "--props", f"s3a://key:{SECRET}@bucket/job.properties")

    jdbc = Streamer(levada, tmp_path / "t", "JdbcSource")
    jdbc.conf |= {".jdbc.url": f"jdbc:oracle:thin:scott/{SECRET}@127.0.0.1", ".jdbc.table.name": "t"}
    refusal(jdbc)
    jdbc.conf[".jdbc.url"] = f"jdbc:mysql://127.0.0.1:9/shop?user=etl&password={SECRET}&useUnicode=true"
    kafka = Streamer(levada, tmp_path / "t", "AvroKafkaSource")
    kafka.provide(
        "SchemaRegistryProvider",
        {"registry.url": f"http://me:{SECRET}@127.0.0.1:9/subjects/t/versions/latest"},
    )
    kafka.conf |= {
        "bootstrap.servers": "127.0.0.1:9",
        ".source.kafka.topic": "t",
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "PLAIN",
        "sasl.jaas.config": f'PlainLoginModule required username="me" password="{SECRET}";',
    }
    store = Streamer(levada, tmp_path / "t", "ParquetDFSSource")
    store.provide("FilebasedSchemaProvider", {"source.schema.file": "s3a://bucket/row.avsc"})
    store.conf |= {
        ".source.dfs.root": "s3a://bucket/in",
        "fs.s3a.endpoint": "http://127.0.0.1:9",
        "fs.s3a.access.key": "me",
        "fs.s3a.secret.key": SECRET,
    }
    for accepted in (jdbc, kafka, store):
        outcome = accepted.run("--print")
        assert "_PASSWORD}" in outcome.stdout
        assert SECRET not in outcome.stdout + outcome.stderr


def test_hives_settings_become_the_sinks_and_the_schemas(job):
    job.provide("HiveSchemaProvider", {"source.schema.hive.database": "raw", "source.schema.hive.table": "a"})
    sync = {"metastore.uris": "thrift://127.0.0.1:9", "database": "lake", "skip_ro_suffix": "true"}
    job.conf |= {f"hoodie.datasource.hive_sync.{key}": value for key, value in sync.items()}
    assert "metastore:" not in job.run("--print").stdout
    printed = job.run("--enable-hive-sync", "--print").stdout.splitlines()
    assert {
        "  schema: thrift://127.0.0.1:9/raw/a",
        "  metastore: thrift://127.0.0.1:9",
        "  metastore_database: lake",
        "  metastore_ro_suffix: false",
    } <= set(printed)


@pytest.mark.parametrize("text", ['{"id":', '{"id":1}\n{"id":null}', '{"id":1,"v":1}\n{"id":2,"v":[1]}'])
def test_the_hint_for_a_bad_record_names_the_streamers_own_flag(job, tmp_path, text):
    (tmp_path / "in/a.json").write_text(text + "\n")
    said = job.attempt().stderr
    assert ("add --commit-on-errors" in said, "dead_letters" in said) == (True, False), said
    job.run("--commit-on-errors")


def test_another_type_than_the_tables_is_refused_though_nothing_is_new(job, tmp_path):
    (tmp_path / "in/a.json").write_text('{"id":1}')
    job.run()
    outcome = job.attempt("--table-type", "MERGE_ON_READ")
    assert outcome.status == 78
    assert f"--table-type: the table at {job.table} is COPY_ON_WRITE" in outcome.stderr
    job.run("--table-type", "copy_on_write")


def test_each_required_flag_is_named(levada):
    said = levada.run("streamer").stderr
    assert all(flag in said for flag in ("--target-base-path", "--target-table", "--table-type"))


def test_keys_and_partitions_are_those_of_the_key_generator(job, tmp_path):
    job.conf |= {
        "hoodie.datasource.write.keygenerator.class": "org.apache.hudi.keygen.CustomKeyGenerator",
        "hoodie.datasource.write.recordkey.field": "id,city",
        "hoodie.datasource.write.partitionpath.field": "city:SIMPLE,at:TIMESTAMP",
        ".keygen.timebased.timestamp.type": "DATE_STRING",
        ".keygen.timebased.input.dateformat": "dd.MM.yyyy HH:mm,yyyyMMdd",
        "hoodie.keygen.timebased.output.dateformat": "yyyy/MM",
        "hoodie.keygen.timebased.timezone": "UTC",
    }
    rows = [{"id": 1, "city": "a", "at": "31.01.2024 23:30"}, {"id": 2, "city": "b", "at": "20240229"}]
    (tmp_path / "in/a.json").write_text(json.dumps(rows))
    job.run()
    places = {
        (row["_hoodie_record_key"], row["_hoodie_partition_path"]) for row in lake.read(job.table, True)
    }
    assert places == {("id:1,city:a", "a/2024/01"), ("id:2,city:b", "b/2024/02")}


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ("--source-ordering-field ts", [(1, 5, "a"), (2, 1, "b"), (3, 1, "c")]),
        (
            "--source-ordering-field ts --merge-mode COMMIT_TIME_ORDERING",
            [(1, 1, None), (2, 1, "b"), (3, 1, "c")],
        ),
        (
            "--payload-class a.OverwriteNonDefaultsWithLatestAvroPayload",
            [(1, 1, "a"), (2, 1, "b"), (3, 1, "c")],
        ),
        ("--op INSERT --filter-dupes", [(1, 5, "a"), (2, 1, "b"), (3, 1, "c")]),
        ("--op INSERT_OVERWRITE_TABLE", [(1, 1, None), (3, 1, "c")]),
    ],
)
def test_a_second_round_meets_the_stored_rows_as_the_flags_say(job, tmp_path, flags, rows):
    for number, records in enumerate([[(1, 5, "a"), (2, 1, "b")], [(1, 1, None), (3, 1, "c")]]):
        named = [dict(zip(("id", "ts", "v"), record, strict=True)) for record in records]
        (tmp_path / f"in/{number}.json").write_text(json.dumps(named))
        job.run(*flags.split())
    assert [tuple(row.values()) for row in job.rows()] == rows


@pytest.mark.parametrize(("version", "winner"), [(6, 5), (9, 1)])
def test_ts_orders_a_round_as_it_does_in_the_releases_of_that_version(job, tmp_path, version, winner):
    job.conf["hoodie.write.table.version"] = version
    (tmp_path / "in/a.json").write_text(json.dumps([{"id": 1, "ts": 5}, {"id": 1, "ts": 1}]))
    job.run()
    assert lake.read(job.table) == [{"id": 1, "ts": winner}]


def test_several_tables_each_have_a_file_over_the_common_one(levada, tmp_path):
    for name in ("orders", "users"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.json").write_text(json.dumps({"id": 1, "of": {"table": name}}))
    (tmp_path / "common.properties").write_text(
        "hoodie.deltastreamer.ingestion.tablesToBeIngested=shop.orders,users\n"
        f"hoodie.streamer.ingestion.default.users.configFile={tmp_path}/people.properties\n"
        "hoodie.datasource.write.recordkey.field=id\n"
        f"hoodie.streamer.source.dfs.root={tmp_path}/orders\n"
    )
    (tmp_path / "shop_orders_config.properties").write_text("# Nothing of its own.\n")
    (tmp_path / "people.properties").write_text(
        f"hoodie.deltastreamer.source.dfs.root={tmp_path}/users\n"
        f"hoodie.streamer.ingestion.targetBasePath={tmp_path}/people\n"
        "hoodie.streamer.transformer.class=org.apache.hudi.utilities.transform.FlatteningTransformer\n"
    )
    flags = ["--table-type", "MERGE_ON_READ", "--props", tmp_path / "common.properties"]
    levada.run(
        "streamer", *flags, "--config-folder", tmp_path, "--base-path-prefix", tmp_path / "lake"
    ).check()
    assert lake.read(tmp_path / "lake/shop/orders") == [{"id": 1, "of": {"table": "orders"}}]
    assert lake.read(tmp_path / "people") == [{"id": 1, "of_table": "users"}]
