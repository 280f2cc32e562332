"""Writes a Hudi table of version 6 by hand, as another writer would, in states that Spark seldom leaves."""

import json
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

Row = Mapping[str, Any]

_META = [
    f"_hoodie_{name}" for name in ("commit_time", "commit_seqno", "record_key", "partition_path", "file_name")
]
_TYPES = {"id": "long", "ts": "long", "city": "string", "note": "string"}


def _long(value: int) -> bytes:
    bits, out = (value << 1) ^ (value >> 63), bytearray()
    while bits >= 0x80:
        out.append(bits & 0x7F | 0x80)
        bits >>= 7
    return bytes([*out, bits])


def _nullable(value: int | str | None) -> bytes:
    if isinstance(value, str):
        return _long(1) + _long(len(value.encode())) + value.encode()
    return _long(0) if value is None else _long(1) + _long(value)


def _schema(types: Mapping[str, Any]) -> str:
    fields = [{"name": name, "type": ["null", kind], "default": None} for name, kind in types.items()]
    return json.dumps({"type": "record", "name": "Trip", "namespace": "com.example", "fields": fields})


def _block(kind: int, headers: Mapping[int, str], content: bytes) -> bytes:
    body = struct.pack(">iii", 1, kind, len(headers))
    body += b"".join(struct.pack(">ii", key, len(text)) + text.encode() for key, text in headers.items())
    body += struct.pack(">q", len(content)) + content + struct.pack(">i", 0)
    return b"#HUDI#" + struct.pack(">q", len(body) + 8) + body + struct.pack(">q", len(body) + 14)


class ForeignTable:
    """Its key is `id`, and it has one partition, `a`, by `city`. Each step belongs to the instant `time`."""

    def __init__(self, path: Path, kind: str = "cow", properties: Mapping[str, str] | None = None) -> None:
        self.path = path
        self.meta = path / ".hoodie"
        self.time = "20240101000000000"
        self.types: dict[str, Any] = dict(_TYPES)
        self.key_format = "{}"
        self._action = {"cow": "commit", "mor": "deltacommit"}[kind]
        self._base_times: dict[str, str] = {}
        stated = {
            "table.name": "trips",
            "table.type": {"cow": "COPY_ON_WRITE", "mor": "MERGE_ON_READ"}[kind],
            "table.version": "6",
            "timeline.layout.version": "1",
            "table.recordkey.fields": "id",
            "table.partition.fields": "city",
            "table.precombine.field": "ts",
            "table.keygenerator.class": "org.apache.hudi.keygen.SimpleKeyGenerator",
            "compaction.payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload",
        } | dict(properties or {})
        self.meta.mkdir(parents=True)
        (self.meta / "hoodie.properties").write_text(
            "".join(f"hoodie.{key}={value}\n" for key, value in stated.items())
        )
        (path / "a").mkdir()
        (path / "a/.hoodie_partition_metadata").write_text(f"commitTime={self.time}\npartitionDepth=1\n")

    def _stamped(self, row: Row) -> dict[str, Any]:
        stamps = [self.time, f"{self.time}_0_{row['id']}", self.key_format.format(row["id"]), "a", "file"]
        return dict(zip(_META, stamps, strict=True)) | {name: row.get(name) for name in _TYPES}

    def _all_types(self) -> dict[str, str]:
        return dict.fromkeys(_META, "string") | _TYPES

    def write_base(self, *rows: Row, group: str = "group-0") -> None:
        types = {
            name: pa.int64() if kind == "long" else pa.string() for name, kind in self._all_types().items()
        }
        stamped = pa.Table.from_pylist([self._stamped(row) for row in rows], pa.schema(types))
        pq.write_table(stamped, self.path / f"a/{group}_0-1-2_{self.time}.parquet")
        self._base_times[group] = self.time

    def append(self, blocks: bytes, group: str = "group-0") -> None:
        """To the group's one log, as on HDFS."""
        base_time = self._base_times.setdefault(group, self.time)
        with (self.path / f"a/.{group}_{base_time}.log.1_0-3-4").open("ab") as log:
            log.write(blocks)

    def records(self, *rows: Row) -> bytes:
        """A column of the first row that the table lacks is text, which only this block's schema names."""
        types = self._all_types() | {name: "string" for name in rows[0] if name not in _TYPES}
        stamped = [self._stamped(row) | dict(row) for row in rows]
        datums = [b"".join(_nullable(row[name]) for name in types) for row in stamped]
        content = struct.pack(">ii", 3, len(rows)) + b"".join(
            struct.pack(">i", len(each)) + each for each in datums
        )
        return _block(3, {0: self.time, 2: _schema(types)}, content)

    def deletions(self, orderings: Sequence[tuple[int, int | None]]) -> bytes:
        """Each is an id, and the `ts` of its deletion if it has one."""
        items = b"".join(
            _nullable(str(key))
            + _nullable("a")
            + (_long(2) + _long(0) if ts is None else _long(3) + _long(ts))
            for key, ts in orderings
        )
        datum = _long(len(orderings)) + items + _long(0)
        return _block(1, {0: self.time}, struct.pack(">ii", 3, len(datum)) + datum)

    def rollback(self, undone: str) -> bytes:
        return _block(0, {0: self.time, 1: undone, 3: "0"}, b"")

    def commit(self, extra: Mapping[str, str] | None = None, operation: str = "UPSERT") -> None:
        metadata = {
            "operationType": operation,
            "partitionToWriteStats": {},
            "extraMetadata": {"schema": _schema(self.types), **(extra or {})},
        }
        (self.meta / f"{self.time}.{self._action}").write_text(json.dumps(metadata))
        self.leave(self._action)

    def leave(self, action: str) -> None:
        """Leaves the instant as it is, pending unless it was committed."""
        (self.meta / f"{self.time}.{action}.requested").touch()
        self.skip()

    def skip(self) -> None:
        """Moves on to a time after every instant."""
        self.time = str(max([int(self.time), *(int(file.name[:17]) for file in self.meta.glob("2*"))]) + 1)
