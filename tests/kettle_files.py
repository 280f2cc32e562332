"""Writes transformations in the shapes that Kettle and Hop save."""

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from harness.databases import Database, MySqlDatabase, PostgresDatabase, SqliteDatabase
from harness.mysql_server import HOST
from harness.postgres_server import SUPERUSER

type Content = str | Mapping[str, Content] | list[Content]


def xml(tag: str, content: Content) -> str:
    """A list is that many elements of one name."""
    if isinstance(content, list):
        return "".join(xml(tag, item) for item in content)
    inside = (
        escape(content)
        if isinstance(content, str)
        else "\n" + "".join(itertools.starmap(xml, content.items()))
    )
    return f"<{tag}>{inside}</{tag}>\n" if content else f"<{tag}/>\n"


@dataclass
class Step:
    name: str
    type: str
    settings: dict[str, Content]

    def but(self, **settings: Content) -> "Step":
        return Step(self.name, self.type, self.settings | settings)


def table_input(name: str, sql: str, connection: str = "source", **more: Content) -> Step:
    usual = {"limit": "0", "execute_each_row": "N", "variables_active": "Y"}
    return Step(name, "TableInput", {"connection": connection, "sql": sql, **usual, **more})


def table_output(table: str, fields: Sequence[str] = (), **more: Content) -> Step:
    listed: list[Content] = [{"column_name": field, "stream_name": field} for field in fields]
    usual: dict[str, Content] = {
        "truncate": "N",
        "specify_fields": "Y" if fields else "N",
        "fields": {"field": listed},
    }
    return Step("Output", "TableOutput", {"connection": "target", "table": table, **usual, **more})


def writer(kind: str, table: str, key: str, values: str = "", name: str = "", **more: Content) -> Step:
    """A key or value is `COLUMN` or `COLUMN=FIELD`. A value after `!` is not updated."""

    def split(pair: str) -> tuple[str, str]:
        column, _, field = pair.lstrip("!").partition("=")
        return column, field or column

    lookup: dict[str, Content] = {
        "schema": "",
        "table": table,
        "key": [
            {"name": field, "field": column, "condition": "="} for column, field in map(split, key.split())
        ],
        "value": [
            {"name": split(pair)[0], "rename": split(pair)[1], "update": "N" if pair[0] == "!" else "Y"}
            for pair in values.split()
        ],
    }
    return Step(name or kind, kind, {"connection": "target", "commit": "100", "lookup": lookup, **more})


def synchronize(table: str, key: str, values: str) -> Step:
    flags = {"order_insert": "new", "order_update": "changed", "order_delete": "deleted"}
    return writer("SynchronizeAfterMerge", table, key, values).but(operation_order_field="flag", **flags)


def merge_rows(reference: str, compare: str, key: str, values: str) -> Step:
    sides: dict[str, Content] = {"reference": reference, "compare": compare, "flag_field": "flag"}
    return Step("Merge", "MergeRows", {"keys": {"key": key}, "values": {"value": [*values.split()]}, **sides})


def filter_rows(name: str, field: str, value: str, true: str = "", false: str = "") -> Step:
    condition: Content = {"negated": "N", "leftvalue": field, "function": "=", "value": {"text": value}}
    return Step(
        name,
        "FilterRows",
        {"send_true_to": true, "send_false_to": false, "compare": {"condition": condition}},
    )


def system_info(**fields: str) -> Step:
    return Step(
        "Info", "SystemInfo", {"fields": {"field": [{"name": a, "type": b} for a, b in fields.items()]}}
    )


def connection_to(db: Database) -> dict[str, Content]:
    if isinstance(db, SqliteDatabase):
        return {"type": "SQLITE", "database": str(db.path), "port": "-1", "password": "Encrypted "}
    assert isinstance(db, MySqlDatabase | PostgresDatabase)
    where: dict[str, Content] = {"server": HOST, "access": "Native", "port": str(db.server.port)}
    if isinstance(db, PostgresDatabase):
        return where | {"type": "POSTGRESQL", "database": db.database, "username": SUPERUSER}
    return where | {"type": db.engine.upper(), "database": db.home, "username": "root"}


def save(
    path: Path,
    chains: Sequence[Sequence[Step]],
    connections: Mapping[str, Mapping[str, Content]],
    disabled: Sequence[Sequence[Step]] = (),
    **more: Content,
) -> Path:
    """A .hpl's connections go to the metadata folder beside it."""
    is_hop = path.suffix == ".hpl"
    steps = {step.name: step for chain in [*chains, *disabled] for step in chain}
    hops: list[Content] = [
        {"from": a.name, "to": b.name, "enabled": enabled}
        for some, enabled in [(chains, "Y"), (disabled, "N")]
        for chain in some
        for a, b in itertools.pairwise(chain)
    ]
    usual: dict[str, Content] = {"distribute": "Y", "copies": "1", "partitioning": {"method": "none"}}
    document: dict[str, Content] = {
        "info": {"name": "Transformation 1"},
        "connection": [] if is_hop else [{"name": name, **parts} for name, parts in connections.items()],
        "order": {"hop": hops},
        "transform" if is_hop else "step": [
            {"name": step.name, "type": step.type, **usual, **step.settings} for step in steps.values()
        ],
    }
    declaration = '<?xml version="1.0" encoding="UTF-8"?>\n'
    path.write_text(declaration + xml("pipeline" if is_hop else "transformation", document | more))
    for name, parts in connections.items() if is_hop else ():
        names = {"server": "hostname", "database": "databaseName"}
        saved = {names.get(key, key): value for key, value in parts.items()}
        folder = path.parent / "metadata/rdbms"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.json").write_text(
            json.dumps({"rdbms": {str(parts["type"]): saved}, "name": name}, indent=2)
        )
    return path
