"""A TCP proxy on the loopback interface, to play a network that fails or is slow."""

import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from harness.mysql_server import HOST, mysql_url


class _Link:
    """One client's connection through the proxy."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.sockets = (client, server)
        self.flowing = threading.Event()
        self.flowing.set()
        self.is_holding = False
        self.awaits_reply = False

    def await_flow(self) -> None:
        if not self.flowing.is_set():
            self.is_holding = True
            self.flowing.wait()
            self.is_holding = False

    def cut(self) -> None:
        for end in self.sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.flowing.set()


class Proxy:
    """Forwards each connection made to `port` to `target_port`, which may be changed at any time.

    `edit_reply` sees each piece that the server sends. While `is_mute`, new connections are stalled too.
    """

    def __init__(self, target_port: int) -> None:
        self.target_port = target_port
        self.edit_reply: Callable[[bytes], bytes] = bytes
        self.is_mute = False
        self.connections_accepted = 0
        self.connections_cut = 0
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._links: set[_Link] = set()
        self._bytes_until_fault: int | None = None
        self._fault_is_stall = False
        self._lock = threading.Lock()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def url(self, database: str = "", user: str = "root", password: str = "", **options: object) -> str:
        return mysql_url(self.port, database, user, password, **options)

    def switch_to(self, target_port: int) -> None:
        """Puts another server behind the same address, and cuts the connections to the old one."""
        self.target_port = target_port
        self.cut()

    def cut(self) -> None:
        """Closes the open connections. New ones are served."""
        for link in self._open_links():
            self.connections_cut += 1
            link.cut()

    def cut_after(self, byte_count: int) -> None:
        """Closes the connection that carries the last of the next `byte_count` bytes from the server."""
        with self._lock:
            self._bytes_until_fault, self._fault_is_stall = byte_count, False

    def stall(self) -> None:
        """Makes the open connections fall silent without closing, until resume(). New ones are served."""
        for link in self._open_links():
            link.flowing.clear()

    def stall_after(self, byte_count: int) -> None:
        """Stalls once the next `byte_count` bytes from the server have passed."""
        with self._lock:
            self._bytes_until_fault, self._fault_is_stall = byte_count, True

    @property
    def is_holding(self) -> bool:
        """Whether a stall keeps back bytes that were sent."""
        return any(link.is_holding for link in self._open_links())

    def resume(self) -> None:
        for link in self._open_links():
            link.flowing.set()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _open_links(self) -> list[_Link]:
        with self._lock:
            return list(self._links)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections_accepted += 1
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection((HOST, self.target_port)) as server:
            link = _Link(client, server)
            if self.is_mute:
                link.flowing.clear()
            for end in link.sockets:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                self._links.add(link)
            requests = threading.Thread(target=self._pump, args=(link, False), daemon=True)
            requests.start()
            self._pump(link, True)
            requests.join()
            with self._lock:
                self._links.remove(link)

    def _pump(self, link: _Link, from_server: bool) -> None:
        source, target = reversed(link.sockets) if from_server else link.sockets
        with suppress(OSError):
            while data := source.recv(1 << 16):
                link.await_flow()
                data = self.edit_reply(data) if from_server else data
                fault_at = self._fault_within(len(data)) if from_server else None
                target.sendall(data[:fault_at])
                if fault_at is not None and not self._fault_is_stall:
                    self.connections_cut += 1
                    break
                if fault_at is not None:
                    self.stall()
                    link.await_flow()
                    target.sendall(data[fault_at:])
        link.flowing.wait()  # A stalled network does not pass on a close either.
        link.cut()

    def _fault_within(self, size: int) -> int | None:
        with self._lock:
            left = self._bytes_until_fault
            if left is not None and left > size:
                self._bytes_until_fault = left - size
                return None
            self._bytes_until_fault = None
            return left


class SlowProxy(Proxy):
    """Holds each piece for half of `round_trip` seconds, and meanwhile takes in more. It plays no fault."""

    def __init__(self, target_port: int, round_trip: float) -> None:
        self.round_trip = round_trip
        self.round_trips = 0
        super().__init__(target_port)

    def _pump(self, link: _Link, from_server: bool) -> None:
        source, target = reversed(link.sockets) if from_server else link.sockets
        on_the_way: queue.Queue[tuple[float, bytes] | None] = queue.Queue(256)

        def deliver() -> None:
            for due, data in iter(on_the_way.get, None):
                if (early := due - time.monotonic()) > 0:
                    time.sleep(early)
                with suppress(OSError):
                    target.sendall(data)

        courier = threading.Thread(target=deliver, daemon=True)
        courier.start()
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.round_trips += from_server and link.awaits_reply
                link.awaits_reply = not from_server
                on_the_way.put((time.monotonic() + self.round_trip / 2, data))
        on_the_way.put(None)
        courier.join()
        link.cut()
