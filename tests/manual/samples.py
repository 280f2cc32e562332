"""The tables, files and messages that the examples speak of."""

import json
import time

from harness.installs import REPOSITORY

PASSWORD = "correct-horse"


def shop(engine: str) -> list[str]:
    """The statements that fill a database which is read."""
    moment, attributes = ("DATETIME", "JSON") if engine == "mysql" else ("TIMESTAMP", "TEXT")
    return [
        "CREATE TABLE orders (id INT PRIMARY KEY, status VARCHAR(10), quantity INT, amount DECIMAL(12,2), "
        f"email VARCHAR(40), region VARCHAR(10), attributes {attributes}, updated_at {moment} NOT NULL)",
        "INSERT INTO orders VALUES "
        """(1, 'paid', 3, 40.10, 'ana@example.org', 'south', '{"channel": "web"}', '2024-02-29 10:00:00'), """
        "(2, 'new', 1, 0.37, NULL, 'north', NULL, '2024-03-01 10:00:00')",
    ]


def students() -> str:
    folder = REPOSITORY / "examples/students"
    return (folder / "tables.sql").read_text() + (folder / "hand_built_log.sql").read_text()


TRIP = {"trip_id": "a", "ts": 1, "city": "Funchal", "fare": 7.5}
NESTED_TRIP = TRIP | {"rider": {"name": "Ana"}, "tags": ["night"], "status": "done"}
TRIP_SCHEMA = (REPOSITORY / "examples/streamer/trip.avsc").read_text()
TRIP_IN_AVRO = b"\x02a\x02\x0eFunchal\x00\x00\x00\x00\x00\x00\x1e@"
ORDER = {"id": 1, "status": "paid", "amount": 40.1}
DEBEZIUM_CHANGE = {"before": None, "after": ORDER, "op": "c", "source": {"db": "shop", "table": "orders"}}


def log_lines() -> str:
    now = int(time.time() * 1000)
    return (
        json.dumps({"en": "start", "t": now, "mid": "7"})
        + f'\n{now}|{{"cm":{{"mid":"7"}},"et":[]}}\n'
        + time.strftime(
            'ERROR - - [%d/%b/%Y:%T +0000] "GET /pay?card=4000123412341234 HTTP/1.1"\n', time.gmtime()
        )
    )


# What a fragment of YAML lacks, by the first pattern that it holds.
SOURCES_OF_FRAGMENTS = {
    r"- lookup:": "tail:/var/log/app/levels.json?format=json",
    r"- (validate|grep|extract|replace|time|stamp):|dead_letters": "tail:/var/log/app/*.log",
    r"- spark_sql:": "file:/data/rides",
    r"": "mysql://cdc@db1/shop",
}

# For a pipeline file that a command names, and its page does not show.
ORDERS_PIPELINE = "name: orders\nsource: mysql://cdc@db1/shop\nsink: postgres://etl@dw/mart\n"
TRIPS_PIPELINE = "name: trips\nsource: file:/data/orders\nsink: hudi:/lake/trips?key=id\n"
FLINK_PIPELINE = """\
source: {type: mysql, hostname: 127.0.0.1, port: 3306, username: cdc, password: change-me, tables: shop.\\.*}
sink: {type: values}
"""
