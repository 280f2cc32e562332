"""Command lines for the tools that levada replaces: baselines for the benchmarks, and judges for the tests.

Each peer is fetched and compiled on first use. It writes JSON lines to standard output and ends with
status 0 once it has written `rows` rows. Flink CDC and Canal need MySQL 8.0 or older.
"""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from harness import installs
from harness.mysql_server import MySqlServer
from harness.postgres_server import SUPERUSER, PostgresServer
from harness.processes import check_output

# From the start of the binlog, or the rows that the tables hold now.
type Mode = Literal["stream", "snapshot"]

_HERE = Path(__file__).parent
_JVM_OPTIONS = [
    "-Xms2g",
    "-Xmx3g",
    "-XX:+UseParallelGC",
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "--add-opens=java.base/java.util=ALL-UNNAMED",
]


def flink_cdc(
    server: MySqlServer, mode: Mode, database: str, rows: int, settings: Mapping[str, str] | None = None
) -> list[str]:
    """Flink CDC with a deserializer that writes the five fields. `settings` are its embedded Debezium's."""
    # Flink leaves files behind when it is halted, so they go where the server's end removes them.
    java = _java("flink-cdc", {"rows": rows, "java.io.tmpdir": server.directory})
    return [*java, "FlinkPeer", mode, str(server.port), database, *_assignments(settings)]


def debezium(
    server: MySqlServer,
    mode: Mode,
    database: str,
    rows: int,
    settings: Mapping[str, str] | None = None,
    keys: bool = False,
) -> list[str]:
    """Debezium's envelopes, without schemas. With `keys`, a line is topic, key, headers and value."""
    java = _java("debezium", {"rows": rows, "keys": keys})
    return [*java, "DebeziumPeer", mode, str(server.port), database, *_assignments(settings)]


def debezium_copying(server: PostgresServer, tables: str, rows: int) -> list[str]:
    """Debezium's snapshot of those tables of PostgreSQL's first database that match a regular expression."""
    settings = {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "database.user": SUPERUSER,
        "database.dbname": "postgres",
        "plugin.name": "pgoutput",
        "table.include.list": f"public[.]{tables}",
    }
    java = _java("debezium", {"rows": rows})
    return [*java, "DebeziumPeer", "snapshot", str(server.port), "", *_assignments(settings)]


def canal(
    server: MySqlServer,
    rows: int,
    start: str = "binlog.000001:4",
    properties: Mapping[str, object] | None = None,
) -> list[str]:
    """The flat JSON of Canal's Kafka mode, for every table, from `start` on.

    CanalPeer.java lists the `properties`. With a port added to the command, it serves TCP instead.
    """
    # Canal cannot log in without a password, so it gets an account, made outside the binlog.
    server.run_script(
        "SET sql_log_bin = 0;"
        "CREATE USER IF NOT EXISTS canal@localhost IDENTIFIED WITH mysql_native_password BY 'canal';"
        "GRANT SELECT, SHOW VIEW, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO canal@localhost"
    )
    return [*_java("canal", {"rows": rows, **(properties or {})}), "CanalPeer", str(server.port), start]


def canal_client(version: str, *arguments: object, **properties: object) -> list[str]:
    """Canal's Java client, "1.1.2" or "1.1.8". Client.java describes the arguments and the properties."""
    return [*_java(f"canal-client/{version}", properties), "Client", *map(str, arguments)]


def flink_sql(statements: Sequence[str], scratch: Path) -> list[str]:
    """Runs bounded Flink SQL. It writes each query's changelog, as FlinkSqlPeer.java says, not JSON."""
    return [*_java("flink-sql", {"java.io.tmpdir": scratch}), "FlinkSqlPeer", *statements]


def _assignments(values: Mapping[str, object] | None, prefix: str = "") -> list[str]:
    return [f"{prefix}{name}={value}" for name, value in (values or {}).items()]


def _java(peer: str, properties: Mapping[str, object]) -> list[str]:
    """A java command line, up to the name of the main class."""
    jdk = installs.jdk()
    pom = _HERE / peer / "pom.xml"
    sources = sorted([*(_HERE / peer).glob("*.java"), *(_HERE / "common").glob("*.java")])

    def compile_into(build: Path) -> None:
        jars = build / "jars"
        maven = [*jdk.command("mvn"), "--quiet", "--batch-mode", "--file", shutil.copy(pom, build)]
        check_output([*maven, "dependency:build-classpath", f"-Dmdep.outputFile={jars}"])
        javac = [*jdk.command("javac"), "-proc:none", "-encoding", "UTF-8"]
        check_output([*javac, "-cp", jars.read_text(), "-d", build, *sources])

    digest = hashlib.sha256(b"".join(file.read_bytes() for file in (pom, *sources))).hexdigest()[:8]
    build = installs.cached(f"peers/{peer}-{digest}", compile_into)
    class_path = f"{build}:{(build / 'jars').read_text()}"
    return [*jdk.command("java"), *_JVM_OPTIONS, *_assignments(properties, "-D"), "-cp", class_path]
