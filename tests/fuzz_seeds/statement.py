"""Writes first inputs for statement_fuzz.cc: generated DDL, statement-format DML, and a stored catalog."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from ddl_generator import DdlGenerator

# In the order of the fuzzer's versions.
FLAVOURS = ("5.7", "8.4", "9", "mariadb")
SET_UP = (
    "CREATE DATABASE d CHARSET utf8mb4",
    *(
        f"CREATE TABLE d.{name} (a INT UNIQUE, b TEXT, FOREIGN KEY (a) REFERENCES t (a))"
        for name in ("t", "u", "orders")
    ),
)
WRITES = (
    "UPDATE (t a, u) JOIN (SELECT 1) q ON x SET a.b = 'x', b = 2",
    "WITH w AS (SELECT 1) DELETE a.* FROM t a JOIN w USING (a)",
    "LOAD DATA INFILE 'f' INTO TABLE t",
)
TABLE = {
    "table": "t",
    "presence": "present",
    "charset": "gbk",
    "engine": "innodb",
    "columns": [{"name": "a", "type": "int"}, {"name": "b", "type": "enum", "labels": ["x"], "scale": 1}],
    "keys": [{"name": "a", "columns": ["a"], "prefix": False, "lengths": []}],
}
STORED = (
    {"catalog": 1, "complete": True, "folds_names": False},
    {"database": "d", "presence": "present", "complete": True},
    TABLE,
    {"temporary": "t", "in": "d", "session": 1},
)


def main() -> None:
    directory = Path(sys.argv[1])
    tables = {("d", name): TABLE for name in ("t", "u", "orders")}
    for seed in range(200):
        version = seed // 2 % len(FLAVOURS)
        generator = DdlGenerator(seed, FLAVOURS[version], ("d", "e"))
        statements = [*SET_UP, *(generator.statement(tables) for _ in range(3)), WRITES[seed % len(WRITES)]]
        separator = ";\n" if seed % 10 == 0 else "\0"
        (directory / str(seed)).write_bytes(bytes([version, 0, 45]) + separator.join(statements).encode())
    (directory / "stored").write_text("".join(json.dumps(line) + "\n" for line in STORED))


if __name__ == "__main__":
    main()
