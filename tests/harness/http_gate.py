"""An HTTP proxy on the loopback interface that lets a test decide the fate of each request."""

import http.client
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from harness.mysql_server import HOST
from harness.processes import Server


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict[str, str]
    body: bytes
    cut_after_lines: int | None = None  # Then the connection closes, with only so many of its headers sent.


@dataclass
class Request:
    """It has arrived whole, so it can be sent on long after its client has died."""

    method: str
    path: str
    headers: dict[str, str]
    body: bytes
    target_port: int

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    def send(self) -> Answer:
        with closing(http.client.HTTPConnection(HOST, self.target_port)) as connection:
            connection.request(self.method, self.path, self.body, self.headers)
            response = connection.getresponse()
            return Answer(response.status, dict(response.getheaders()), response.read())


class HttpGate(Server):
    """`rule` answers each request, on a thread of its own. If it gives None, the connection is cut."""

    def __init__(self, target_port: int, rule: Callable[[Request], Answer | None] = Request.send) -> None:
        self.rule = rule
        gate = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def relay(self) -> None:
                size = int(self.headers.get("Content-Length", 0))
                request = Request(
                    self.command, self.path, dict(self.headers), self.rfile.read(size), target_port
                )
                if len(request.body) < size or not (answer := gate.rule(request)):
                    self.close_connection = True
                    return
                self.send_response_only(answer.status)
                length = {} if self.command == "HEAD" else {"Content-Length": str(len(answer.body))}
                for name, value in [*(answer.headers | length).items()][: answer.cut_after_lines]:
                    if name != "Transfer-Encoding":
                        self.send_header(name, value)
                if answer.cut_after_lines is not None:
                    self.flush_headers()
                    self.close_connection = True
                    return
                self.end_headers()
                self.wfile.write(answer.body)

            def handle(self) -> None:
                with suppress(ConnectionError):
                    super().handle()

            do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

        class Listener(ThreadingHTTPServer):
            request_queue_size = 64

        self._server = Listener((HOST, 0), Handler)
        self.port = self._server.server_address[1]

    def start(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
