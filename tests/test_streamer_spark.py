"""`levada streamer` after Spark's own commits."""

import json
import os

import pytest

from harness import spark
from harness.streamer import Streamer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sql(tmp_path_factory):
    with spark.running("1.2.0", tmp_path_factory.mktemp("spark")) as session:
        yield session.sql


def create(sql, table, version, more):
    properties = {
        "primaryKey": "id",
        "hoodie.table.version": version,
        "hoodie.write.table.version": version,
        "hoodie.write.auto.upgrade": "false",
        "hoodie.metadata.enable": "false",
    }
    listed = ", ".join(f"'{key}'='{value}'" for key, value in (properties | more).items())
    sql(
        "DROP TABLE IF EXISTS t",
        f"CREATE TABLE t (id long, v string) USING hudi LOCATION '{table}' TBLPROPERTIES ({listed})",
    )


@pytest.mark.parametrize(
    ("version", "key"), [(6, "deltastreamer.checkpoint.key"), (9, "streamer.checkpoint.key.v2")]
)
def test_it_goes_on_from_the_checkpoint_in_sparks_commit(levada, tmp_path, sql, version, key):
    job = Streamer(levada, tmp_path / "t", "JsonDFSSource", "--op", "INSERT")
    root = job.conf[".source.dfs.root"] = tmp_path / "in"
    root.mkdir()
    for number in (1, 2):
        (root / str(number)).write_text(json.dumps({"id": number, "v": "file"}))
        os.utime(root / str(number), (number, number))
    create(sql, job.table, version, {"hoodie.datasource.write.commitmeta.key.prefix": key, key: 1000})
    sql("INSERT INTO t VALUES (1, 'spark')")
    job.run()
    rows = sql("REFRESH TABLE t", "SELECT id, v FROM t ORDER BY id")
    assert rows == [{"id": 1, "v": "spark"}, {"id": 2, "v": "file"}]
    assert key.encode() in max(job.table.glob(".hoodie/**/[0-9]*.commit")).read_bytes()


def test_sparks_compaction_and_clustering_of_the_source_repeat_no_row(levada, tmp_path, sql):
    job = Streamer(levada, tmp_path / "t", "HoodieIncrSource", "--op", "INSERT")
    first = job.conf[".source.hoodieincr.path"] = tmp_path / "first"
    create(sql, first, 9, {"type": "mor", "hoodie.parquet.small.file.limit": 0})
    sql("INSERT INTO t VALUES (1, 'a'), (2, 'a')")
    job.run()
    sql(
        "UPDATE t SET v = 'b' WHERE id = 1",
        "CALL run_compaction(op => 'scheduleandexecute', table => 't', "
        "options => 'hoodie.compact.inline.max.delta.commits=1')",
        "INSERT INTO t VALUES (3, 'a')",
        "CALL run_clustering(table => 't')",
        "UPDATE t SET v = 'b' WHERE id = 2",
    )
    assert {".commit", ".replacecommit"} <= {file.suffix for file in (first / ".hoodie/timeline").iterdir()}
    job.run()
    assert sorted(f"{row['id']}{row['v']}" for row in job.rows()) == ["1a", "1b", "2a", "2b", "3a"]
