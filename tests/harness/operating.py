"""Gives one pipeline's arguments to `run`, `validate`, `status` and `reset`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.databases import Database, Row
from harness.levada import Levada, LiveLevada, Outcome, Record
from harness.mysql_server import MySqlServer
from harness.processes import wait_until


class Operated:
    """The pipeline `name`, whose endpoints a test may change between commands."""

    def __init__(self, levada: Levada, source: str, sink: str = "-", name: str = "operated") -> None:
        self.levada, self.source, self.sink, self.name = levada, source, sink, name
        self.state = levada.state_home / "levada"

    def arguments(self) -> list[str | Path]:
        return ["--name", self.name, "--state", self.state, "--from", self.source, "--to", self.sink]

    def do(self, command: str, *flags: str) -> Outcome:
        return self.levada.run(command, *self.arguments(), *flags)

    def once(self) -> Outcome:
        return self.do("run", "--once").check()

    def start(self, ready: str | None) -> LiveLevada:
        return self.levada.start("run", *self.arguments(), ready=ready)

    def reset(self, *flags: str) -> str:
        """What a reset that must succeed says."""
        return self.do("reset", *flags).check().stdout

    def checks(self, status: int = 0) -> list[Record]:
        """Those of `validate`, which must end with `status`."""
        outcome = self.do("validate", "--json")
        assert outcome.status == status, outcome.stdout + outcome.stderr
        answer = json.loads(outcome.stdout)
        assert answer["ok"] == (status == 0)
        return list(answer["checks"])

    def failure(self, status: int) -> Record:
        """The one check that fails."""
        [failed] = [check for check in self.checks(status) if check["result"] == "failed"]
        return failed

    def parts(self, status: int = 0) -> list[Record]:
        """What `status` says of each part."""
        outcome = self.do("status", "--json")
        assert outcome.status == status, outcome.stdout + outcome.stderr
        return list(json.loads(outcome.stdout)["pipelines"])

    def status(self, status: int = 0) -> Record:
        [part] = self.parts(status)
        return part


def changes(records: Iterable[Record]) -> list[tuple[Any, ...]]:
    """The operation, table and id of each."""
    return [(one["op"], one["tableName"], (one["after"] or one["before"]).get("id")) for one in records]


def dump(database: Database) -> dict[str, list[Row]]:
    """Every row of every table, levada's own too."""
    return {table: database.rows(table) for table in database.tables()}


def tree(directory: Path) -> dict[Path, bytes | None]:
    """Every file and folder."""
    return {path: path.read_bytes() if path.is_file() else None for path in directory.rglob("*")}


def purge_binlogs(server: MySqlServer) -> None:
    """Leaves only a new file."""
    server.execute("FLUSH BINARY LOGS")
    newest = server.position().split(":")[0]

    def is_purged() -> bool:
        server.execute(f"PURGE BINARY LOGS TO '{newest}'")
        return bool(server.query("SHOW BINARY LOGS")[0][0] == newest)

    wait_until(is_purged, "the server to let go of its old binlogs")
