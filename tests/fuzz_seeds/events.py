"""Seeds for events_fuzz: small binlogs of real servers, without checksums so that damage gets past them."""

import sys
from pathlib import Path

from harness.mysql_server import MySqlServer

TABLES = """
DROP DATABASE IF EXISTS d; CREATE DATABASE d; USE d;
CREATE TABLE p (id INT PRIMARY KEY, j JSON, t TEXT);
CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE ON UPDATE SET NULL);
"""
SCRIPTS = (
    "INSERT INTO p VALUES (1, '{\"a\": [1]}', REPEAT('x', 3000)); UPDATE p SET id = 2; DELETE FROM p",
    "XA START 'x'; INSERT INTO p (id) VALUES (1); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'",
    "BEGIN; INSERT INTO p (id) VALUES (1); SAVEPOINT s; INSERT INTO c VALUES (1); COMMIT; TRUNCATE c",
    "ALTER TABLE p ADD b INT FIRST; RENAME TABLE c TO e; SET binlog_format = STATEMENT; DELETE FROM p",
    "SET binlog_row_image = MINIMAL; INSERT INTO p (id) VALUES (1); UPDATE p SET t = 'a'; DELETE FROM p",
)
SERVERS = (
    ("5.7",),
    ("9", "--binlog-row-metadata=FULL"),
    ("8.4", "--binlog-transaction-compression=ON"),
    ("mariadb", "--log-bin-compress=ON", "--log-bin-compress-min-len=10", "--binlog-alter-two-phase=ON"),
)


def main(directory: Path) -> None:
    for flavour, *options in SERVERS:
        with MySqlServer(flavour, "--binlog-checksum=NONE", *options, gtid=True) as server:
            tag = "SET gtid_next = 'AUTOMATIC:tag';" if flavour == "9" else ""
            for number, script in enumerate(SCRIPTS):
                file = server.binlog_dir / server.position().split(":")[0]
                server.run_script(f"{tag} {TABLES} {script}; FLUSH BINARY LOGS")
                (directory / f"{flavour}-{number}").write_bytes(file.read_bytes()[4:])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
