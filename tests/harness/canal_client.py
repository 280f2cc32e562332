"""A client of Canal's TCP protocol that can also send what no real one would."""

import hashlib
import socket
import struct
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from harness.mysql_server import HOST

LOGIN, ACK, SUBSCRIBE, UNSUBSCRIBE, GET, MESSAGES, CLIENT_ACK, HEARTBEAT, ROLLBACK = (
    2,
    3,
    4,
    5,
    6,
    7,
    8,
    11,
    12,
)
MILLISECONDS = 2

_ENTRY_TYPES = {1: "BEGIN", 3: "END"}
_EVENT_TYPES = ["", "INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "ERASE", "QUERY", "TRUNCATE", "RENAME"]
_EVENT_TYPES += ["CINDEX", "DINDEX", "GTID", "XACOMMIT", "XAROLLBACK", "MHEARTBEAT"]


def _varint(number: int) -> bytes:
    number &= (1 << 64) - 1
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def encode(fields: dict[int, int | str | bytes]) -> bytes:
    """A protobuf message."""
    message = b""
    for number, value in fields.items():
        if isinstance(value, int):
            message += _varint(number << 3) + _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            message += _varint(number << 3 | 2) + _varint(len(data)) + data
    return message


def decode(message: bytes) -> defaultdict[int, list[Any]]:
    """The values of each field of a protobuf message."""
    at = 0

    def varint() -> int:
        nonlocal at
        number = shift = 0
        while message[at] & 0x80:
            number, shift, at = number | (message[at] & 0x7F) << shift, shift + 7, at + 1
        number, at = number | message[at] << shift, at + 1
        return number - (1 << 64) if number >> 63 else number

    fields = defaultdict[int, list[Any]](list)
    while at < len(message):
        tag, value = varint(), varint()
        fields[tag >> 3].append(message[at : at + value] if tag & 7 else value)
        at += value if tag & 7 else 0
    return fields


def frame(kind: int, body: dict[int, int | str | bytes]) -> bytes:
    packet = encode({3: kind, 5: encode(body)})
    return struct.pack(">I", len(packet)) + packet


def password_hash(password: str) -> bytes:
    return hashlib.sha1(hashlib.sha1(password.encode()).digest()).digest()


def scramble(password: str, seed: bytes) -> str:
    mask = hashlib.sha1(seed + password_hash(password)).digest()
    return bytes(a ^ b for a, b in zip(hashlib.sha1(password.encode()).digest(), mask, strict=True)).hex()


class Refused(Exception):
    """The server answered with an error. The text starts with its code."""


@dataclass(frozen=True)
class Entry:
    raw: bytes

    @cached_property
    def header(self) -> defaultdict[int, list[Any]]:
        return decode(decode(self.raw)[1][0])

    @property
    def kind(self) -> str:
        """BEGIN, END, or the name of its event type."""
        return _ENTRY_TYPES.get(decode(self.raw)[2][0]) or _EVENT_TYPES[self.header[11][0]]

    @property
    def table(self) -> str:
        return b"".join(self.header[9]).decode()

    @property
    def cursor(self) -> dict[str, Any]:
        """The position that Canal saves once this entry is the last that is acknowledged."""
        return {
            "gtid": b"".join(self.header[13]).decode(),
            "included": False,
            "journalName": self.header[2][0].decode(),
            "position": self.header[3][0],
            "serverId": self.header[4][0],
            "timestamp": self.header[6][0],
        }

    @cached_property
    def rows(self) -> list[list[str]]:
        """The values of each change: those after it, or for a delete those before."""
        if self.kind not in ("INSERT", "UPDATE", "DELETE"):
            return []
        changes = map(decode, decode(decode(self.raw)[3][0])[12])
        return [[b"".join(decode(cell)[8]).decode() for cell in row[2] or row[1]] for row in changes]


def ids(entries: list[Entry]) -> list[int]:
    """The first column of every change."""
    return [int(row[0]) for entry in entries for row in entry.rows]


class CanalClient:
    """A connection that has had its handshake. A call raises ConnectionError if the server has closed it."""

    def __init__(
        self, port: int, destination: str = "example", client_id: int | str = 1001, timeout: float = 60
    ) -> None:
        self.names: dict[int, int | str | bytes] = {1: destination, 2: str(client_id)}
        self.socket = socket.create_connection((HOST, port), timeout=timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._input = self.socket.makefile("rb")
        try:
            self.handshake = self.receive()
        except OSError:
            self.close()
            raise
        self.seed: bytes = decode(decode(self.handshake)[5][0])[2][0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def send(self, kind: int, body: dict[int, int | str | bytes]) -> None:
        self.socket.sendall(frame(kind, body))

    def receive(self) -> bytes:
        """The next packet."""
        return self._read(struct.unpack(">I", self._read(4))[0])

    def ask(self, kind: int, body: dict[int, int | str | bytes]) -> defaultdict[int, list[Any]]:
        """Sends a request and returns the body of its reply."""
        self.send(kind, body)
        packet = decode(self.receive())
        reply = decode(b"".join(packet[5]))
        if packet[3] == [ACK] and reply[1]:
            raise Refused(f"{reply[1][0]} {reply[2][0].decode(errors='replace')}")
        assert packet[3] == [MESSAGES if kind == GET else ACK]
        return reply

    def login(self, user: str = "", password: str = "", clear: bool = False, idle_ms: int = 0) -> Self:
        self.ask(LOGIN, {1: user, 2: password if clear else scramble(password, self.seed), 3: idle_ms})
        return self

    def subscribe(self, regex: str = "") -> Self:
        """Rolls back first, as the real clients do."""
        self.rollback()
        self.ask(SUBSCRIBE, {**self.names, 7: regex})
        return self

    def unsubscribe(self) -> None:
        self.ask(UNSUBSCRIBE, self.names)

    def get(self, size: int = 1000, timeout: int = 50, unit: int = MILLISECONDS) -> tuple[int, list[Entry]]:
        reply = self.ask(GET, {**self.names, 3: size, 4: timeout, 5: unit})
        return reply[1][0], [Entry(raw) for raw in reply[2]]

    def ack(self, batch_id: int) -> None:
        self.send(CLIENT_ACK, {**self.names, 3: batch_id})

    def rollback(self, batch_id: int = 0) -> None:
        self.send(ROLLBACK, {**self.names, 3: batch_id})

    def read_until(self, done: Callable[[list[Entry]], object], size: int = 1000) -> list[Entry]:
        """Gets and acknowledges batches until `done` holds of all their entries."""
        entries: list[Entry] = []
        deadline = time.monotonic() + 90
        while not done(entries):
            assert time.monotonic() < deadline, f"gave up after {len(entries)} entries"
            batch_id, batch = self.get(size)
            entries += batch
            self.ack(batch_id)
        return entries

    def read_through(self, last_id: int, size: int = 1000) -> list[Entry]:
        """Reads until the last change is of that id, and its transaction has ended."""
        return self.read_until(lambda got: ids(got[-2:])[-1:] == [last_id] and got[-1].kind == "END", size)

    def _read(self, size: int) -> bytes:
        data = self._input.read(size)
        if len(data) < size:
            raise ConnectionError("the server closed the connection")
        return data
