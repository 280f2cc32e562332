"""pyarrow as a limit and as a counter, in a process of its own so that its memory counts for no other.

python -m bench.arrow_tools json|csv|parquet|orc FOLDER   decodes the files below it, and counts their rows
python -m bench.arrow_tools footers FOLDER                counts the rows of Parquet files
python -m bench.arrow_tools ipc                           counts those of Arrow streams on standard input
"""

import importlib
import sys
from io import BufferedReader
from pathlib import Path
from typing import cast

from harness.processes import check_output

BLOCK = 8 << 20  # The default holds few wide rows, which is slower.
READERS = {"json": "read_json", "csv": "read_csv", "parquet": "ParquetFile", "orc": "read_table"}


def command(*arguments: str | Path) -> list[str]:
    return [sys.executable, "-m", __name__, *map(str, arguments)]


def parquet_rows(folder: Path) -> int:
    return int(check_output(command("footers", folder)))


def main(what: str, folder: str = "") -> int:
    kind = "parquet" if what == "footers" else what
    module = importlib.import_module(f"pyarrow.{kind}")
    if what == "ipc":
        rows, streams = 0, cast(BufferedReader, sys.stdin.buffer)
        while streams.peek(1):
            rows += sum(batch.num_rows for batch in module.open_stream(streams))
        return rows
    options = {"read_options": module.ReadOptions(block_size=BLOCK)} if kind in ("json", "csv") else {}
    opened = (
        getattr(module, READERS[kind])(str(file), **options) for file in Path(folder).rglob(f"*.{kind}")
    )
    if what == "footers":
        return sum(file.metadata.num_rows for file in opened)
    return sum((file.read() if kind == "parquet" else file).num_rows for file in opened)


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
