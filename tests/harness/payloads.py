"""A model of Hudi's payload classes, and random records for each."""

import random
from typing import Any

from harness.lake import Feed

Row = dict[str, Any]

PAYLOADS = (
    "overwrite",
    "event_time",
    "partial_update",
    "non_defaults",
    "debezium_mysql",
    "debezium_postgres",
    "dms",
)
UNAVAILABLE = "__debezium_unavailable_value"


class PayloadModel:
    """What a table should hold after the commits that `write` makes."""

    def __init__(self, feed: Feed, payload: str, keys: int = 12) -> None:
        self.rows: dict[int, Row] = {}
        self._feed = feed
        self._payload = payload
        self._keys = keys
        self._draw = random.Random(payload)
        self._is_ordered = payload not in ("overwrite", "non_defaults", "dms")
        self._marker = {
            "dms": "Op",
            "debezium_mysql": "_change_operation_type",
            "debezium_postgres": "_change_operation_type",
        }.get(payload, "gone")
        self._deleted = "D" if payload == "dms" else "d"
        feed.options |= {"key": "id", "payload": payload, "ordering": "ts"}
        if self._marker == "gone":
            feed.options["delete_marker"] = "gone=d"
        numbers = dict.fromkeys(["id", "ts", "_event_lsn", "_event_pos"], "long")
        feed.use_schema(
            **numbers, **dict.fromkeys(["a", "b", "_event_bin_file", "_event_seq", self._marker], "string")
        )

    def write(self, count: int) -> None:
        """One commit of so many records."""
        records = [self._drawn() for _ in range(count)]
        if not self._is_ordered:
            # Within a commit their ordering counts, and so they come in its order.
            records.sort(key=lambda record: record["ts"])
        self._feed.write(*records)
        combined: dict[int, Row] = {}
        for record in records:
            self._apply(record, combined)
        for key, record in combined.items():
            self.rows[key] = self._merged(self.rows.get(key), record)

    def _drawn(self) -> Row:
        ts = self._draw.randrange(40)
        gap = UNAVAILABLE if self._payload == "debezium_postgres" else None
        file, position = ts // 20, ts % 20
        return {
            "id": self._draw.randrange(self._keys),
            "ts": ts,
            "_event_lsn": ts,
            "_event_bin_file": f"bin.{file:06}",
            "_event_pos": position,
            "_event_seq": f"{file:06}.{position}",
            self._marker: self._deleted if self._draw.random() < 0.15 else "u",
        } | {name: self._draw.choice([gap, f"{name}{self._draw.randrange(999)}"]) for name in "ab"}

    def _apply(self, record: Row, combined: dict[int, Row]) -> None:
        key = record["id"]
        newest = max((rows[key]["ts"] for rows in (self.rows, combined) if key in rows), default=0)
        is_late = self._is_ordered and record["ts"] < newest
        if record[self._marker] == self._deleted:
            if not is_late:
                self.rows.pop(key, None)
                combined.pop(key, None)
        elif not is_late or self._payload == "partial_update":
            combined[key] = self._merged(combined.get(key), record)

    def _merged(self, old: Row | None, new: Row) -> Row:
        if old is None:
            return new
        leader, other = (old, new) if self._is_ordered and new["ts"] < old["ts"] else (new, old)
        if self._payload not in ("partial_update", "non_defaults", "debezium_postgres"):
            return leader
        return {
            name: other[name] if value in (None, UNAVAILABLE) else value for name, value in leader.items()
        }
