"""Reads Hudi tables with hudi-rs, and feeds levada the files that it writes them from."""

import functools
import importlib
import json
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from harness import installs, preload
from harness.levada import Levada, Outcome, Record
from harness.processes import check_output

_HUDI_RS = "0.5.0"


@functools.cache
def _hudi_rs() -> Any:
    def fetch(directory: Path) -> None:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
        check_output([*pip, "--target", directory, f"hudi=={_HUDI_RS}"])

    sys.path.append(str(installs.cached(f"hudi-rs-{_HUDI_RS}", fetch)))
    return importlib.import_module("hudi")


def batches(table: Path, as_of: str = "", since: str = "", base_only: bool = False) -> list[Any]:
    """Arrow's batches: of the table now or `as_of` an instant, or of what changed `since` one."""
    hudi = _hudi_rs()
    options = hudi.HudiReadOptions(
        hudi_options={"hoodie.read.use.read_optimized.mode": str(base_only).lower()}
    )
    if as_of:
        options = options.with_as_of_timestamp(as_of)
    if since:
        options = options.with_query_type(hudi.HudiQueryType.Incremental).with_start_timestamp(since)
    return list(hudi.HudiTableBuilder.from_base_uri(str(table)).build().read(options))


def read(table: Path, meta: bool = False, **query: Any) -> list[Record]:
    """The rows of batches(), with Hudi's own columns only if `meta`."""
    rows = [row for batch in batches(table, **query) for row in batch.to_pylist()]
    return rows if meta else [{k: v for k, v in row.items() if not k.startswith("_hoodie_")} for row in rows]


def bag(rows: Iterable[Mapping[str, Any]]) -> Counter[str]:
    """Rows in no order. A null is the same as a column that a file does not have."""
    return Counter(repr(sorted((k, v) for k, v in row.items() if v is not None)) for row in rows)


def instants(table: Path, *actions: str) -> list[str]:
    """The times of the completed instants of some actions, by default of all that write."""
    actions = actions or ("commit", "deltacommit", "replacecommit")
    files = [file for action in actions for file in timeline(table).glob(f"[0-9]*.{action}")]
    return sorted(file.stem.split("_")[0] for file in files)


def timeline(table: Path) -> Path:
    newer = table / ".hoodie/timeline"
    return newer if newer.is_dir() else newer.parent


def properties(table: Path) -> dict[str, str]:
    """Those of hoodie.properties, as they are written, less `hoodie.`."""
    lines = (table / ".hoodie/hoodie.properties").read_text().splitlines()
    return dict(line.removeprefix("hoodie.").split("=", 1) for line in lines if not line.startswith("#"))


def contents(table: Path) -> dict[Path, bytes | None]:
    """Every file and directory."""
    return {path: path.read_bytes() if path.is_file() else None for path in table.rglob("*")}


def data_files(table: Path, pattern: str = "*.parquet") -> list[Path]:
    return sorted(file for file in table.rglob(pattern) if ".hoodie" not in file.parts)


def log_files(table: Path) -> list[Path]:
    return data_files(table, ".*.log.*")


def url(path: Path | str, **options: object) -> str:
    return f"hudi:{path}?{urlencode(options, quote_via=quote)}" if options else f"hudi:{path}"


def crash_at(step: int, under: Path) -> dict[str, str]:
    """The variables with which levada is killed at its `step`th change to the files `under` a directory."""
    return {"LD_PRELOAD": preload.library("crash_at"), "CRASH_AT": str(step), "CRASH_UNDER": str(under)}


class Feed:
    """A folder of JSON files, and the pipeline from it to `sink`."""

    def __init__(self, levada: Levada, folder: Path, sink: Path | str, **options: object) -> None:
        self.levada = levada
        self.folder = folder
        self.sink = sink
        self.options = options
        self.source_options: dict[str, object] = {"format": "json"}
        self.arguments: list[str] = []
        self._files = 0
        folder.mkdir(exist_ok=True)

    def use_schema(self, **fields: object) -> None:
        """Gives the records Avro types, all nullable."""
        listed = [{"name": name, "type": ["null", kind], "default": None} for name, kind in fields.items()]
        path = self.folder.with_suffix(".avsc")
        path.write_text(json.dumps({"type": "record", "name": "row", "fields": listed}))
        self.source_options["schema"] = path

    def add(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self._files += 1
        (self.folder / f"{self._files:04}.json").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def command(self, **options: object) -> list[str]:
        source = f"file:{self.folder}?{urlencode(self.source_options)}"
        return ["run", "--from", source, "--to", url(self.sink, **self.options | options), *self.arguments]

    def run(self, env: Mapping[str, str] | None = None, **options: object) -> Outcome:
        """Runs the pipeline over what is there, whatever its status."""
        return self.levada.run(*self.command(**options), "--once", env=env)

    def write(self, *rows: Mapping[str, Any], **options: object) -> Outcome:
        """One more file, and a run that must succeed."""
        self.add(rows)
        return self.run(None, **options).check()
