"""A TCP proxy on the loopback interface, to play a network that fails."""

import socket
import threading
from contextlib import suppress
from typing import Self

from harness.mysql_server import HOST, mysql_url


class _Link:
    """One client's connection through the proxy."""

    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.sockets = (client, server)
        self.flowing = threading.Event()
        self.flowing.set()

    def cut(self) -> None:
        for end in self.sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.flowing.set()


class Proxy:
    """Forwards each connection made to `port` to `target_port`, which may be changed at any time."""

    def __init__(self, target_port: int) -> None:
        self.target_port = target_port
        self.connections_accepted = 0
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._links: set[_Link] = set()
        self._bytes_until_cut: int | None = None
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
            link.cut()

    def cut_after(self, byte_count: int) -> None:
        """Closes the connection that carries the last of the next `byte_count` bytes from the server."""
        with self._lock:
            self._bytes_until_cut = byte_count

    def stall(self) -> None:
        """Makes the open connections fall silent without closing, until resume(). New ones are served."""
        for link in self._open_links():
            link.flowing.clear()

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
                link.flowing.wait()
                cut_at = self._cut_within(len(data)) if from_server else None
                target.sendall(data[:cut_at])
                if cut_at is not None:
                    break
        link.flowing.wait()  # A stalled network does not pass on a close either.
        link.cut()

    def _cut_within(self, size: int) -> int | None:
        with self._lock:
            left = self._bytes_until_cut
            if left is not None and left > size:
                self._bytes_until_cut = left - size
                return None
            self._bytes_until_cut = None
            return left
