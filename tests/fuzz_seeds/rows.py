"""Seeds for rows_fuzz: what real servers log for small random tables."""

import struct
import sys
from pathlib import Path
from random import Random

from harness.logged_rows import logged_rows
from harness.mysql_server import MySqlServer
from harness.random_tables import RandomColumns

KINDS = ("insert", "update", "delete", "partial update")
MARIADB = 4


def write_rows(server: MySqlServer) -> None:
    random = Random(1)
    kinds = RandomColumns(random, server.flavour)
    server.create_database()
    server.execute("SET sql_mode = 'ALLOW_INVALID_DATES'")
    for _ in range(60):
        columns = [kinds.any() for _ in range(random.randint(1, 4))]
        definitions = ", ".join(f"c{i} {column.definition}" for i, column in enumerate(columns))
        if server.is_mariadb:
            server.execute(f"SET GLOBAL mysql56_temporal_format = {random.choice(['ON', 'OFF'])}")
        server.execute(
            f"SET GLOBAL binlog_row_metadata = {random.choice(['FULL', 'FULL', 'MINIMAL'])}",
            f"SET binlog_row_image = {random.choice(['FULL', 'MINIMAL'])}",
            f"CREATE TABLE t (id INT PRIMARY KEY, {definitions})",
            f"INSERT IGNORE INTO t VALUES (1, {', '.join(column.literal() for column in columns)})",
            random.choice(["UPDATE t SET id = 2", "DELETE FROM t"]),
            "DROP TABLE t",
        )
    if not server.is_mariadb:
        server.execute(
            "SET binlog_row_image = FULL, binlog_row_value_options = PARTIAL_JSON",
            "CREATE TABLE t (j JSON, k JSON)",
            "INSERT INTO t VALUES (JSON_OBJECT('a', 1, 'b', REPEAT('x', 40)), '[1]')",
            "UPDATE t SET j = JSON_SET(j, '$.a', 2)",
        )


def main(directory: Path) -> None:
    for flavour in ("9", "mariadb"):
        with MySqlServer(flavour) as server:
            start = server.position()
            write_rows(server)
            for number, event in enumerate(logged_rows(server, start)):
                choices = KINDS.index(event.kind) | (MARIADB if server.is_mariadb else 0)
                seed = struct.pack("<BH", choices, len(event.table_map)) + event.table_map + event.rows
                (directory / f"{flavour}-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
