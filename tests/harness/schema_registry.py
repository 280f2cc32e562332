"""As much of Confluent's schema registry as its serializers use, on the loopback interface."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from harness.mysql_server import HOST


class SchemaRegistry:
    """Use it in a `with` block.

    It answers 503 to the next `failures` requests, and breaks off amid its headers for the next `cuts`.
    """

    def __init__(self, login: str = "", tls: ssl.SSLContext | None = None) -> None:
        self.schemas: list[str] = []
        self.subjects: dict[str, list[int]] = {}
        self.failures = 0
        self.cuts = 0
        self._login = login
        self._lock = threading.Lock()
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                path = [unquote(part) for part in urlsplit(self.path).path.strip("/").split("/")]
                with registry._lock:
                    status, reply = registry._answer(path, body, self.headers.get("Authorization"))
                data = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
                if registry.cuts > 0:
                    registry.cuts -= 1
                    self.flush_headers()
                    return
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            def do_POST(self) -> None:
                self.do_GET()

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def register(self, subject: str, schema: str) -> int:
        if schema not in self.schemas:
            self.schemas.append(schema)
        number = self.schemas.index(schema) + 1
        if number not in self.subjects.setdefault(subject, []):
            self.subjects[subject].append(number)
        return number

    def _answer(self, path: list[str], body: bytes, authorization: str | None) -> tuple[int, dict[str, Any]]:
        if self.failures > 0:
            self.failures -= 1
            return 503, {"error_code": 50003, "message": "Error while forwarding the request"}
        if self._login and authorization != "Basic " + base64.b64encode(self._login.encode()).decode():
            return 401, {"error_code": 401, "message": "Unauthorized"}
        match path:
            case ["subjects", subject, "versions"] if body:
                return 200, {"id": self.register(subject, json.loads(body)["schema"])}
            case ["subjects", subject, "versions", "latest"] if subject in self.subjects:
                numbers = self.subjects[subject]
                found = {"subject": subject, "version": len(numbers), "id": numbers[-1]}
                return 200, found | {"schema": self.schemas[numbers[-1] - 1]}
            case ["schemas", "ids", number] if 0 < int(number) <= len(self.schemas):
                return 200, {"schema": self.schemas[int(number) - 1]}
            case ["schemas", "ids", _]:
                return 404, {"error_code": 40403, "message": "Schema not found"}
        return 404, {"error_code": 40401, "message": "Subject not found."}
