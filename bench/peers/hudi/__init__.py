"""Apache Hudi on Spark 3.5 in local mode: the judge of levada's tables, and the baseline for writing them.

Spark and Hudi's bundles are fetched on first use.
"""

import os
from pathlib import Path
from typing import Literal

from bench.peers import _assignments, _java
from harness import installs
from harness.processes import check_output

VERSIONS = ("0.15.0", "1.2.0")

_HERE = Path(__file__).parent
_OPENED = [
    *(f"java.{name}" for name in ("io", "lang.invoke", "lang.reflect", "net", "nio", "util.concurrent")),
    "java.util.concurrent.atomic",
    *(f"sun.{name}" for name in ("nio.ch", "nio.cs", "security.action", "util.calendar")),
]


def sql(version: str, script: Path, scratch: Path) -> list[str]:
    """Runs a file of Spark SQL, one statement a line. Sql.java says what it writes."""
    return [*_spark(version, scratch, "-Xms512m", "-XX:TieredStopAtLevel=1"), "Sql", str(script)]


def trips_writer(
    kind: Literal["cow", "mor"], broker: str, topic: str, table: Path, scratch: Path
) -> list[str]:
    """Upserts a topic of workloads/trips.py into a new table in four commits, with Hudi 1.2.0.

    This is Hudi's Spark datasource writer, not HoodieStreamer, though they share the write client. It is
    tuned for speed: the bucket index, Spark's rows in place of Avro's, Snappy, no Bloom filter, and no
    metadata table.
    """
    options = {
        "table.name": "trips",
        "datasource.write.table.type": {"cow": "COPY_ON_WRITE", "mor": "MERGE_ON_READ"}[kind],
        "datasource.write.operation": "upsert",
        "datasource.write.recordkey.field": "trip_id",
        "datasource.write.partitionpath.field": "city",
        "datasource.write.precombine.field": "ts",
        "datasource.write.payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload",
        "write.record.merge.custom.implementation.classes": "org.apache.hudi.DefaultSparkRecordMerger",
        "index.type": "BUCKET",
        "bucket.index.num.buckets": 1,
        "upsert.shuffle.parallelism": os.process_cpu_count(),
        "parquet.compression.codec": "snappy",
        "parquet.bloom.filter.enabled": "false",
        "logfile.data.block.format": "parquet",
        "metadata.enable": "false",
    }
    tuning = ["-Xms6g", "-Xmx6g", "-Dspark.shuffle.compress=false", "-Dspark.shuffle.spill.compress=false"]
    spark = _spark("1.2.0", scratch, *tuning)
    return [*spark, "Bench", broker, topic, str(table), *_assignments(options, "hoodie.")]


def _bundle(version: str) -> Path:
    def fetch(directory: Path) -> None:
        artifact = f"-Dartifact=org.apache.hudi:hudi-spark3.5-bundle_2.12:{version}"
        maven = [*installs.jdk().command("mvn"), "--quiet", "--batch-mode"]
        check_output([*maven, "dependency:copy", artifact, f"-DoutputDirectory={directory}"])

    return next(installs.cached(f"peers/hudi-bundle-{version}", fetch).glob("*.jar"))


def _spark(version: str, scratch: Path, *tuning: str) -> list[str]:
    """A java command line, up to the name of the main class."""
    properties = {
        "java.io.tmpdir": scratch,
        "log4j2.configurationFile": _HERE / "log4j2.properties",
        # Hudi measures objects with JOL, which is slow to start without these.
        "jdk.attach.allowAttachSelf": "true",
        "jol.skipHotspotSAAttach": "true",
        "spark.master": "local[*]",
        "spark.app.name": "hudi",
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.kryo.registrator": "org.apache.spark.HoodieSparkKryoRegistrar",
        "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
        "spark.sql.shuffle.partitions": os.process_cpu_count(),
        "spark.sql.warehouse.dir": scratch / "warehouse",
    }
    *java, class_path = _java("hudi", properties)
    variables = {"HUDI_CONF_DIR": _HERE, "SPARK_LOCAL_HOSTNAME": "127.0.0.1", "LC_ALL": "C.UTF-8"}
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED]
    # JOL would else ask for the listener with SIGQUIT, which may put a thread dump on standard output.
    flags = [*opens, "-XX:+StartAttachListener", *tuning]
    return ["env", *_assignments(variables), *java, f"{class_path}:{_bundle(version)}", *flags]
