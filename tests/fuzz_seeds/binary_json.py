"""Seeds for binary_json_fuzz: random documents as MySQL stores them, and changes that it logs for them."""

import struct
import sys
from pathlib import Path
from random import Random

from harness.logged_rows import logged_rows
from harness.mysql_server import MySqlServer
from harness.random_tables import RandomColumns

EDITS = (
    "JSON_SET(j, '$.a[last]', 2.5, '$.\"k \\\\n\"', 'x')",
    "JSON_REMOVE(j, '$.a[0]', '$.b')",
    "JSON_SET(j, '$.a[7]', JSON_OBJECT('c', 1), '$.a[last].c', NULL)",
)


def main(directory: Path) -> None:
    random = Random(1)
    kinds = RandomColumns(random, "8.4")
    with MySqlServer("8.4") as server:
        server.create_database()
        server.execute("CREATE TABLE t (j JSON)", "SET binlog_row_value_options = PARTIAL_JSON")
        start = server.position()
        for _ in range(60):
            members = f"'a', JSON_ARRAY(1, {kinds.json_literal(1)}), 'b', REPEAT('x', 60)"
            server.execute(f"INSERT INTO t VALUES (JSON_OBJECT({members}))")
            server.execute(f"UPDATE t SET j = {random.choice(EDITS)}", "TRUNCATE TABLE t")

        updates = [event.rows for event in logged_rows(server, start) if event.kind == "partial update"]
    for number, rows in enumerate(updates):
        # The count of columns and three bitmaps, the document, then options, two bitmaps, a length, changes.
        (size,) = struct.unpack_from("<4xI", rows)
        (directory / str(number)).write_bytes(
            struct.pack("<H", size) + rows[8 : 8 + size] + rows[15 + size :]
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
