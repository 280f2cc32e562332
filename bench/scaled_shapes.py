"""The untuned MySQL shapes at each size of `scaling`."""

from dataclasses import dataclass
from pathlib import Path

from bench import orders
from bench.shapes import DATABASE, DIGEST, load
from harness.installs import cached
from harness.mysql_server import MySqlServer

# Of each shape's own usual size. Most paths are slower than the one that it was sized for.
SHARES = {"many-tables": 0.3, "wide": 0.3, "scattered": 0.1}


@dataclass(frozen=True)
class Loaded:
    """A cached data directory, and what its binlog holds."""

    data: Path
    inserts: int
    updates: int

    @property
    def changes(self) -> int:
        return self.inserts + self.updates

    @property
    def binlog(self) -> str:
        """The source that needs no server."""
        return f"binlog:{self.data / orders.FIRST_BINLOG}"

    def server(self) -> MySqlServer:
        return new_server(self.data)


def new_server(template: Path | None = None) -> MySqlServer:
    """With the default redo log, which keeps the cache small."""
    options = [option for option in orders.SERVER_OPTIONS if "redo" not in option]
    return MySqlServer(orders.FLAVOUR, *options, template=template)


def loaded(name: str, size: float) -> Loaded:
    size *= SHARES[name]

    def load_and_save(folder: Path) -> None:
        with new_server() as server:
            load(server, name, size)
            sums = "SELECT SUM(COUNT_INSERT), SUM(COUNT_UPDATE)"
            where = (
                f"FROM performance_schema.table_io_waits_summary_by_table WHERE OBJECT_SCHEMA = '{DATABASE}'"
            )
            (folder / "counts").write_text(server.run_script(f"{sums} {where}"))
            server.save_data(folder / "data")

    folder = cached(f"data/scaled-{name}-{size:g}-{DIGEST}", load_and_save)
    return Loaded(folder / "data", *map(int, (folder / "counts").read_text().split()))
