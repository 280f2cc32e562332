"""Hive's metastore on the loopback interface, and a stand-in for it that starts at once."""

import itertools
import socket
import socketserver
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from bench.peers import metastore
from harness import thrift
from harness.mysql_server import HOST, free_port
from harness.processes import Daemon, Server
from harness.thrift import Struct


@dataclass(frozen=True)
class Registered:
    """What a metastore says of a table. `partitions` gives the location of each."""

    location: str
    input_format: str
    columns: dict[str, str]
    keys: dict[str, str]
    parameters: dict[str, str]
    partitions: dict[tuple[str, ...], str]


class Metastore(Server):
    """The tests' client of either server."""

    port: int

    def __init__(self) -> None:
        self._databases = (f"db{number}" for number in itertools.count())

    def url(self, port: int | None = None) -> str:
        """`port` is that of a proxy."""
        return f"thrift://{HOST}:{port or self.port}"

    def unused_database(self) -> str:
        return next(self._databases)

    def call(self, method: str, *arguments: object) -> Struct:
        """Field 0 of the answer is what the method returned, and any other an exception."""
        with socket.create_connection((HOST, self.port)) as link, link.makefile("rb") as answers:
            link.sendall(thrift.message(thrift.CALL, method, dict(enumerate(arguments, 1))))
            return thrift.read_message(answers)[1]

    def create_table(
        self, database: str, name: str, location: Path, columns: dict[str, str], keys: dict[str, str]
    ) -> None:
        def listed(types: dict[str, str]) -> list[Struct]:
            return [{1: column, 2: kind, 3: f"about {column}"} for column, kind in types.items()]

        storage = {1: listed(columns), 2: f"file:{location}", 7: {1: name}}
        parameters = {"EXTERNAL": "TRUE", "team": "trips"}
        table = {1: name, 2: database, 7: storage, 8: listed(keys), 9: parameters, 12: "EXTERNAL_TABLE"}
        self.call("create_database", {1: database})
        assert self.call("create_table", table) == {}

    def table(self, database: str, name: str) -> Registered | None:
        if not (table := self.call("get_table", database, name).get(0)):
            return None
        partitions = self.call("get_partitions", database, name).get(0, [])
        return Registered(
            location=table[7][2],
            input_format=table[7].get(3, "").rpartition(".")[2],
            columns={column[1]: column[2] for column in table[7][1]},
            keys={key[1]: key[2] for key in table[8]},
            parameters=table[9],
            partitions={tuple(partition[1]): partition[6][2] for partition in partitions},
        )


class HiveMetastore(Metastore):
    def start(self) -> Self:
        self.port = free_port()
        self._scratch = tempfile.TemporaryDirectory(prefix="levada-metastore-")
        log = Path(self._scratch.name, "log")
        self._process = Daemon("the metastore", metastore.server(self.port, log.parent), log, cwd=log.parent)
        self._process.await_start(self._answers)
        return self

    def close(self) -> None:
        self._process.kill()
        self._scratch.cleanup()

    def _answers(self) -> bool:
        with suppress(OSError):
            return 0 in self.call("get_database", "default")
        return False


class _Catalog:
    """The few methods that levada and the tests call, as Hive had them before 2.3."""

    def __init__(self) -> None:
        self.databases = {"default"}
        self.tables: dict[tuple[str, str], Struct] = {}
        self.partitions: dict[tuple[str, str], dict[tuple[str, ...], Struct]] = {}

    def set_ugi(self, *_: object) -> Struct:
        return {0: []}

    def get_database(self, name: str) -> Struct:
        return {0 if name in self.databases else 1: {1: name}}

    def create_database(self, database: Struct) -> Struct:
        self.databases.add(database[1])
        return {}

    def get_table(self, *name: Any) -> Struct:
        return {0: self.tables[name]} if name in self.tables else {2: {1: "table not found"}}

    def create_table(self, table: Struct) -> Struct:
        if table[2] not in self.databases or (table[2], table[1]) in self.tables:
            return {2: {1: "invalid table"}}
        self.tables[table[2], table[1]], self.partitions[table[2], table[1]] = table, {}
        return {}

    def alter_table_with_environment_context(self, database: str, name: str, table: Struct, _: Any) -> Struct:
        old = self.tables[database, name]
        if table[8] != old[8]:
            return {1: {1: "partition keys can not be changed."}}
        if any(was[2] != now[2] for was, now in zip(old[7][1], table[7][1], strict=False)):
            return {1: {1: "columns have types incompatible with the existing columns"}}
        self.tables[database, name] = table
        return {}

    def drop_table(self, database: str, name: str, _: bool) -> Struct:
        del self.tables[database, name], self.partitions[database, name]
        return {}

    def get_partitions(self, *name: Any) -> Struct:
        return {0: list(self.partitions[name].values())}

    def get_partition_names(self, database: str, name: str, _: int) -> Struct:
        names = (map(quote, values, itertools.repeat("")) for values in self.partitions[database, name])
        return {0: ["/".join(f"key={value}" for value in values) for values in names]}

    def add_partitions_req(self, request: Struct) -> Struct:
        if any(len(value) > 256 for partition in request[3] for value in partition[1]):
            return {3: {1: "a value is too long"}}
        for partition in request[3]:
            self.partitions[request[1], request[2]].setdefault(tuple(partition[1]), partition)
        return {0: {1: []}}

    def drop_partition(self, database: str, name: str, values: list[str], _: bool) -> Struct:
        del self.partitions[database, name][tuple(values)]
        return {0: True}


class StandInMetastore(Metastore):
    def start(self) -> Self:
        catalog = _Catalog()

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                with suppress(EOFError, OSError):
                    while True:
                        method, fields = thrift.read_message(self.rfile)  # type: ignore[arg-type]
                        if serve := getattr(catalog, method, None):
                            answer = serve(*(fields[number] for number in sorted(fields)))
                            self.wfile.write(thrift.message(thrift.REPLY, method, answer))
                        else:
                            self.wfile.write(thrift.message(thrift.EXCEPTION, method, {1: "unknown", 2: 1}))

        self._server = socketserver.ThreadingTCPServer((HOST, 0), Handler)
        self._server.daemon_threads = True
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
