"""`levada streamer` on databases, other Hudi tables and Spark SQL queries."""

import json
from decimal import Decimal
from urllib.parse import unquote, urlsplit

import pyarrow
import pyarrow.parquet

from harness import lake
from harness.databases import on
from harness.streamer import Streamer

ENGINES = ("mysql", "postgres", "sqlite")


def jdbc_login(db, url_key, user_key, password_key):
    url = urlsplit(db.url())
    if db.engine == "sqlite":
        return {url_key: f"jdbc:sqlite:{unquote(url.path)}"}
    driver = "postgresql" if db.engine == "postgres" else "mysql"
    return {
        url_key: f"jdbc:{driver}://{url.hostname}:{url.port}{url.path}?tcpKeepAlive=true",
        user_key: unquote(url.username),
        password_key: unquote(url.password or ""),
    }


def jdbc_job(levada, tmp_path, db, *flags):
    db.execute("CREATE TABLE orders (id INT PRIMARY KEY, version INT NOT NULL)")
    job = Streamer(levada, tmp_path / "t", "JdbcSource", *flags)
    job.conf |= jdbc_login(db, ".jdbc.url", ".jdbc.user", ".jdbc.password")
    job.conf |= {".jdbc.table.name": "orders", ".jdbc.driver.class": "any.Driver"}
    return job


@on(*ENGINES)
def test_an_incremental_pull_loses_no_tie_at_its_limit_nor_to_a_kill(levada, tmp_path, db):
    job = jdbc_job(levada, tmp_path, db, "--op", "INSERT", "--source-limit", 4)
    job.conf |= {".jdbc.incr.pull": "true", ".jdbc.table.incr.column.name": "version"}
    db.insert("orders", [(number, number // 3) for number in range(9)])
    job.run()
    assert (job.ids(), job.checkpoint()) == (list(range(6)), "1")
    job.run_through_kills()
    assert (job.ids(), job.checkpoint()) == (list(range(9)), "2")

    job.disown("3")
    db.insert("orders", [(20, 3), (21, 4)])
    job.run()
    assert (job.ids(), job.checkpoint()) == ([*range(9), 21], "4")


@on(*ENGINES)
def test_a_full_pull_reads_all_again_each_round_and_deletes_nothing(levada, tmp_path, db):
    job = jdbc_job(levada, tmp_path, db, "--source-ordering-field", "version")
    job.conf[".jdbc.table.name"] = "(SELECT * FROM orders WHERE id < 9) some_orders"
    db.insert("orders", [(1, 1), (2, 1), (9, 1)])
    job.run_through_kills()
    db.execute("UPDATE orders SET version = 2 WHERE id = 1", "DELETE FROM orders WHERE id = 2")
    job.run()
    assert job.rows() == [{"id": 1, "version": 2}, {"id": 2, "version": 1}]


@on("mysql", "postgres")
def test_a_databases_table_gives_files_their_schema(levada, tmp_path, db):
    db.execute("CREATE TABLE shape (id INT PRIMARY KEY, zip VARCHAR(9), fare DECIMAL(6, 2))")
    (tmp_path / "a.csv").write_text("1,1000,2.5\n")
    job = Streamer(levada, tmp_path / "t", "CsvDFSSource")
    login = jdbc_login(db, "connection.url", "username", "password") | {
        "dbtable": "shape",
        "nullable": "true",
    }
    job.provide(
        "JdbcbasedSchemaProvider", {f"source.schema.jdbc.{key}": value for key, value in login.items()}
    )
    job.conf[".source.dfs.root"] = tmp_path / "a.csv"
    job.run()
    assert job.rows() == [{"id": 1, "zip": "1000", "fare": Decimal("2.50")}]


def test_another_tables_commits_are_read_once(levada, tmp_path):
    first = lake.Feed(levada, tmp_path / "in", tmp_path / "first", key="id")
    job = Streamer(levada, tmp_path / "t", "HoodieIncrSource", "--op", "INSERT")
    job.conf[".source.hoodieincr.path"] = first.sink
    job.conf[".source.hoodieincr.missing.checkpoint.strategy"] = "READ_UPTO_LATEST_COMMIT"
    for ids in ([1, 2], [3]):
        first.write(*({"id": number} for number in ids))
        job.run_through_kills()
    assert (job.ids(), job.checkpoint()) == ([1, 2, 3], lake.instants(first.sink)[-1])

    first.write({"id": 4})
    job.disown(lake.instants(first.sink)[-1])
    first.write({"id": 5})
    job.run()
    assert job.ids() == [1, 2, 3, 5]


def test_another_tables_snapshot_is_one_round_and_then_so_many_commits_are(levada, tmp_path):
    first = lake.Feed(levada, tmp_path / "in", tmp_path / "first", key="id", partition="id", table_version=9)
    job = Streamer(levada, tmp_path / "t", "HoodieIncrSource", "--op", "INSERT_OVERWRITE_TABLE")
    job.conf |= {".source.hoodieincr.path": first.sink, ".source.hoodieincr.num_instants": 2}
    job.conf["max.rounds.without.new.data.to.shutdown"] = 1
    first.write({"id": 1}, {"id": 2}, {"id": 3})
    strategy = ("--post-write-termination-strategy-class", "NoNewDataTerminationStrategy")
    job.run("--continuous", "--min-sync-interval-seconds", 1, *strategy)
    assert job.ids() == [1, 2, 3]
    for number in (4, 5, 6):
        first.write({"id": number})
    job.run()
    assert job.ids() == [4, 5]
    job.disown(job.checkpoint())  # A completion time.
    job.run()
    assert job.ids() == [6]


def test_a_query_is_written_once(levada, tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"n": [1, 2, 3]}), tmp_path / "old.parquet")
    (tmp_path / "more.json").write_text(json.dumps({"id": 7}))
    job = Streamer(levada, tmp_path / "t", "SqlSource", "--op", "BULK_INSERT")
    job.conf[".source.sql.sql.query"] = (
        f"SELECT n * 2 AS id FROM parquet.`{tmp_path}/old.parquet` WHERE n > 1"
    )
    job.run_through_kills()
    assert job.ids() == [4, 6]

    (tmp_path / "query.sql").write_text(f"SELECT id FROM json.`{tmp_path}/more.json`;\n")
    job = Streamer(levada, job.table, "SqlFileBasedSource", "--op", "BULK_INSERT")
    job.conf[".source.sql.file"] = tmp_path / "query.sql"
    job.run_through_kills()
    assert job.ids() == [4, 6, 7]


@on("sqlite")
def test_a_backfill_leaves_the_checkpoint_of_the_stream(levada, tmp_path, db):
    (tmp_path / "in").mkdir()
    stream = Streamer(levada, tmp_path / "t", "JsonDFSSource", "--op", "INSERT")
    stream.conf[".source.dfs.root"] = tmp_path / "in"
    query = Streamer(levada, stream.table, "SqlSource", "--op", "INSERT")
    query.conf[".source.sql.sql.query"] = "SELECT CAST(11 AS BIGINT) AS id"
    pull = jdbc_job(levada, tmp_path, db, "--op", "INSERT")
    db.insert("orders", [(12, 1)])

    for number, backfill in enumerate([query, pull, None]):
        (tmp_path / f"in/{number}.json").write_text(json.dumps({"id": number}))
        stream.run()
        if backfill:
            reached = stream.checkpoint()
            backfill.run()
            assert stream.checkpoint() == reached
    assert stream.ids() == [0, 1, 2, 11, 12]
