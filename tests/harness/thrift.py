"""Thrift's binary protocol. A struct is a dict by field number, and a map is a dict of strings."""

import struct
from typing import IO, Any

CALL, REPLY, EXCEPTION = 1, 2, 3

type Struct = dict[int, Any]

_BOOL, _I32, _STRING, _STRUCT, _MAP, _LIST = 2, 8, 11, 12, 13, 15
_NUMBERS = {_BOOL: "?", 3: "b", 4: "d", 6: "h", _I32: "i", 10: "q"}
_VERSION = 0x80010000


def _kind(value: object) -> int:
    if isinstance(value, dict):
        return _STRUCT if any(isinstance(key, int) for key in value) else _MAP
    return {bool: _BOOL, int: _I32, str: _STRING, list: _LIST}[type(value)]


def _fields(fields: Struct) -> bytes:
    return b"".join(struct.pack("!bh", _kind(v), n) + _encode(v) for n, v in fields.items()) + b"\0"


def _encode(value: Any) -> bytes:
    kind = _kind(value)
    if kind == _STRUCT:
        return _fields(value)
    if kind == _STRING:
        return struct.pack("!i", len(value.encode())) + bytes(value.encode())
    if kind == _MAP:
        head = struct.pack("!bbi", _STRING, _STRING, len(value))
        return head + b"".join(_encode(key) + _encode(item) for key, item in value.items())
    if kind == _LIST:
        head = struct.pack("!bi", _kind(value[0]) if value else _STRING, len(value))
        return head + b"".join(map(_encode, value))
    return struct.pack(f"!{_NUMBERS[kind]}", value)


def _take(stream: IO[bytes], form: str) -> Any:
    size = struct.calcsize(f"!{form}")
    if len(data := stream.read(size)) < size:
        raise EOFError
    return struct.unpack(f"!{form}", data)[0]


def _decode(stream: IO[bytes], kind: int) -> Any:
    if kind == _STRUCT:
        fields = {}
        while inner := _take(stream, "b"):
            number = _take(stream, "h")
            fields[number] = _decode(stream, inner)
        return fields
    if kind == _STRING:
        return stream.read(_take(stream, "i")).decode()
    if kind == _MAP:
        keys, items = _take(stream, "b"), _take(stream, "b")
        return {_decode(stream, keys): _decode(stream, items) for _ in range(_take(stream, "i"))}
    if kind == _LIST:
        items = _take(stream, "b")
        return [_decode(stream, items) for _ in range(_take(stream, "i"))]
    return _take(stream, _NUMBERS[kind])


def message(kind: int, method: str, fields: Struct) -> bytes:
    return struct.pack("!I", _VERSION | kind) + _encode(method) + bytes(4) + _fields(fields)


def read_message(stream: IO[bytes]) -> tuple[str, Struct]:
    """The method's name and the fields. Raises EOFError at the end."""
    _take(stream, "I")
    method = _decode(stream, _STRING)
    _take(stream, "i")
    return method, _decode(stream, _STRUCT)
