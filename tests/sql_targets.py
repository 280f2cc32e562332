"""What the tests of the SQL sink share."""

import json
from pathlib import Path

from harness.databases import Database, Row
from harness.levada import Levada, Outcome

OWN_TABLES = ["levada_blobs", "levada_checkpoints", "levada_tables"]


def sync(levada: Levada, source: Database, target: Database, **options: object) -> Outcome:
    """Brings `target` up to date with a MySQL `source`. The options are the sink's."""
    return attempt(levada, source, target, **options).check()


def attempt(levada: Levada, source: Database, target: Database, **options: object) -> Outcome:
    return levada.run("run", "--once", "--from", source.url(), "--to", target.url(**options))


def user_tables(database: Database) -> list[str]:
    return [table for table in database.tables() if table not in OWN_TABLES]


def columns_of(database: Database, table: str) -> list[str]:
    if database.engine == "sqlite":
        listed = f"SELECT name FROM pragma_table_info({database.literal(table)})"
    else:
        listed = (
            f"SELECT column_name FROM information_schema.columns WHERE table_schema = '{database.home}' "
            f"AND table_name = {database.literal(table)} ORDER BY ordinal_position"
        )
    return [name for (name,) in database.query(listed)]


def texts(database: Database, table: str, columns: list[str]) -> list[Row]:
    """The rows as text, which for integers, decimals and text is the same on every engine."""
    rows = database.query(f"SELECT {', '.join(map(database.name, columns))} FROM {database.name(table)}")
    return sorted((tuple(None if value is None else str(value) for value in row) for row in rows), key=repr)


def assert_mirrors(source: Database, target: Database) -> None:
    """Each table of the source has the same rows in the target, which may have more columns and tables."""
    for table in source.tables():
        columns = columns_of(source, table)
        assert set(columns) <= set(columns_of(target, table)), table
        assert texts(target, table, columns) == texts(source, table, columns), table


def write_pipeline(directory: Path, **members: object) -> Path:
    path = directory / "pipeline.yaml"
    path.write_text(json.dumps(members, ensure_ascii=False))
    return path
