"""Runs `levada streamer` as a team would have run HoodieStreamer."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from harness import lake
from harness.levada import Levada, LiveLevada, Outcome, Record

SOURCES = "org.apache.hudi.utilities.sources."
CHECKPOINT_KEY = "deltastreamer.checkpoint.key"


def record_schema(name: str = "row", **fields: object) -> dict[str, Any]:
    """An Avro record whose fields all allow null."""
    listed = [{"name": field, "type": ["null", kind], "default": None} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


class Streamer:
    """One command line. In `conf`, a key that starts with a dot follows `hoodie.deltastreamer`."""

    def __init__(self, levada: Levada, table: Path, source_class: str, *flags: object) -> None:
        self.levada = levada
        self.table = table
        self.flags = ["--source-class", SOURCES + source_class, *map(str, flags)]
        self.conf: dict[str, object] = {"hoodie.datasource.write.recordkey.field": "id"}

    def provide(self, provider: str, conf: Mapping[str, object]) -> Self:
        self.flags += ["--schemaprovider-class", f"org.apache.hudi.utilities.schema.{provider}"]
        self.conf |= {f".schemaprovider.{key}": value for key, value in conf.items()}
        return self

    def provide_files(self, **sides: Mapping[str, Any]) -> Self:
        """Takes the schemas `source` and `target`."""
        files = {side: self.table.with_name(f"{side}.avsc") for side in sides}
        for side, file in files.items():
            file.write_text(json.dumps(sides[side]))
        return self.provide(
            "FilebasedSchemaProvider", {f"{side}.schema.file": f for side, f in files.items()}
        )

    def transform(self, *classes: str) -> Self:
        self.flags += ["--transformer-class", ",".join(classes)]
        return self

    def command(self, *more: object) -> list[str]:
        words = ["streamer", "--target-base-path", str(self.table), "--target-table", self.table.name]
        words += [*self.flags, *map(str, more)]
        if "--table-type" not in words:
            words += ["--table-type", "COPY_ON_WRITE"]
        for key, value in self.conf.items():
            words += ["--hoodie-conf", f"{'hoodie.deltastreamer' if key[0] == '.' else ''}{key}={value}"]
        return words

    def attempt(self, *more: object, env: Mapping[str, str] | None = None) -> Outcome:
        return self.levada.run(*self.command(*more), env=env)

    def run(self, *more: object) -> Outcome:
        return self.attempt(*more).check()

    def start(self, *more: object) -> LiveLevada:
        return self.levada.start(*self.command("--continuous", *more), ready=None)

    def run_through_kills(self, rounds: int = 1) -> None:
        """Kills each run later than the last, in its commit, until one ends; and that for so many rounds."""
        for number in range(rounds):
            step = 2 + number
            while (outcome := self.attempt(env=lake.crash_at(step, self.table))).status != 0:
                assert outcome.status == -9, outcome.stderr
                step += 7
            assert number > 0 or step > 2, "no run was killed"

    def rows(self) -> list[Record]:
        rows = lake.read(self.table) if lake.instants(self.table) else []
        return sorted(rows, key=lambda row: row["id"])

    def ids(self) -> list[int]:
        return [row["id"] for row in self.rows()]

    def commits(self) -> list[dict[str, Any]]:
        return [json.loads(file.read_text()) for file in self._commit_files()]

    def inserted(self) -> list[int]:
        """The rows that each commit added, if any."""
        counts = [
            sum(file["numInserts"] for files in commit["partitionToWriteStats"].values() for file in files)
            for commit in self.commits()
        ]
        return [count for count in counts if count]

    def checkpoint(self) -> str:
        text: str = self.commits()[-1]["extraMetadata"][CHECKPOINT_KEY]
        return text

    def disown(self, checkpoint: str | None) -> None:
        """Makes the table as HoodieStreamer leaves it: with that checkpoint, and nothing of levada's."""
        shutil.rmtree(self.table / ".hoodie/.levada")
        for file in self._commit_files():
            commit = json.loads(file.read_text())
            kept = {"schema": commit["extraMetadata"]["schema"]}
            commit["extraMetadata"] = kept | ({} if checkpoint is None else {CHECKPOINT_KEY: checkpoint})
            file.write_text(json.dumps(commit))

    def _commit_files(self) -> list[Path]:
        return sorted((self.table / ".hoodie").glob("[0-9]*.*commit"))
