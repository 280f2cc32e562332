"""The driver on a real standalone cluster, with two workers."""

import json
import subprocess

import pytest

from bench.workloads import trips
from harness import lake, package, spark
from harness.churn import NUMBERS
from harness.lake import bag, read
from harness.processes import wait_until
from harness.spark_cluster import SparkCluster, processes_of

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized(reason="test_steps.py runs the same steps")]

RECORDS = 200_000


@pytest.fixture(scope="module")
def cluster():
    with SparkCluster() as cluster:
        yield cluster


def test_the_table_is_that_of_one_process_though_a_worker_dies(cluster, levada, kafka, tmp_path):
    trips.write(tmp_path, RECORDS)
    lines = (tmp_path / "trips.jsonl").read_bytes().splitlines()
    kafka.create_topic("spark-trips", 2)

    def pipeline(name):
        source = {"url": kafka.url("spark-trips"), "format": "json", "schema": str(tmp_path / "trips.avsc")}
        sink = {"url": f"hudi:{tmp_path / name}", "key": "trip_id", "ordering": "ts", "partition": "city"}
        (tmp_path / f"{name}.yaml").write_text(json.dumps({"source": source, "sink": sink}))
        return tmp_path / f"{name}.yaml"

    def is_writing(worker):
        return any(command[-3:-1] == ["--do", "write"] for command in processes_of(worker).values())

    # The second job looks keys up, and loses the files of two shuffles with its worker.
    for part, kills in ((lines[: RECORDS // 4], False), (lines[RECORDS // 4 :], True)):
        for partition in range(2):
            kafka.produce("spark-trips", part[partition::2], partition=partition)
        conf = {"spark.speculation": not kills, "spark.speculation.multiplier": 1}
        with cluster.submit(pipeline("spread"), archive=package.archive(), conf=conf) as job:
            if kills:
                victim = cluster.workers[0]
                wait_until(lambda: is_writing(victim) or not job.process.running, "a task that writes", 300)  # noqa: B023
                cluster.kill_worker(victim)
            job.wait(600).check()
    ends = [task["Task End Reason"]["Reason"] for task in cluster.events("TaskEnd")]
    assert "ExecutorLostFailure" in ends
    cluster.add_worker()

    levada.run("run", pipeline("alone"), "--once").check()
    assert len(lake.instants(tmp_path / "spread")) == 2
    assert bag(read(tmp_path / "spread")) == bag(read(tmp_path / "alone"))
    with spark.running("1.2.0", tmp_path) as hudi:
        hudi.sql(
            *(f"CREATE TABLE {name} USING hudi LOCATION '{tmp_path / name}'" for name in ("alone", "spread"))
        )
        columns = ", ".join(field["name"] for field in trips.SCHEMA["fields"])
        differing = f"SELECT {columns} FROM spread EXCEPT ALL SELECT {columns} FROM alone"
        assert hudi.sql(f"SELECT count(*) AS n FROM ({differing})") == [{"n": 0}]
        assert hudi.sql("SELECT count(*) AS n FROM spread") == [{"n": RECORDS // 2}]


def test_a_database_is_backfilled_and_then_followed(cluster, levada, mysql, database, tmp_path):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT)", f"INSERT INTO t SELECT n, n FROM {NUMBERS}")
    ends = ["--from", mysql.url(database), "--to", lake.url(tmp_path / "{table}")]
    with cluster.submit(*ends) as job:
        job.wait_for_log("sample: ", 300)
        mysql.execute("UPDATE t SET n = 0 WHERE id % 9 = 0", "DELETE FROM t WHERE id % 10 = 0")
        job.wait(300).check()
    mysql.execute("INSERT INTO t VALUES (-1, -1)")
    assert "copying" not in levada.run("run", *ends, "--once").check().stderr
    assert bag(read(tmp_path / "t")) == bag(mysql.query_dicts("SELECT * FROM t"))


def test_a_task_that_fails_says_why_and_nothing_is_committed(cluster, levada, tmp_path):
    feed = lake.Feed(levada, tmp_path / "in", tmp_path / "t", key="id")
    feed.use_schema(id="long")
    feed.add([{"id": 1}, {"id": "x"}])
    job = cluster.spawn(*feed.command()[1:], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    said = job.stdout.read().decode()
    assert job.wait().status == 1
    assert "0001.json" in said.splitlines()[-2] + said.splitlines()[-3]
    assert said.endswith("nothing was committed\n")
    assert not lake.instants(tmp_path / "t")


@pytest.mark.parametrize(
    "source", ["mysql://cdc:hunter2@127.0.0.1/shop", "kafka://127.0.0.1/t?sasl.password=hunter2"]
)
def test_a_password_among_the_arguments_never_reaches_the_cluster(cluster, tmp_path, source):
    ends = ["--from", source, "--to", lake.url(tmp_path / "t")]
    job = cluster.spawn(*ends, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    said = job.stdout.read().decode()
    assert job.wait().status == 78
    assert "password_file" in said
    assert "hunter2" not in said
    assert not cluster.events("ApplicationStart")
