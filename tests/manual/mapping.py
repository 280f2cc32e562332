"""Turns an example's hosts into servers on the loopback interface, and its paths into a test's own."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from harness.kafka_server import ADMIN
from harness.mysql_server import HOST, free_port
from manual.samples import PASSWORD
from manual.servers import Servers

CLOSED_PORT = 1

_URL = re.compile(
    r"(?P<scheme>\w[\w+]*)://(?:(?P<user>\w+)(?::[^@/\s]*)?@)?"
    r"(?P<hosts>\w(?:(?!,\w+://)[\w.,:-])*)(?:/(?P<database>\w+))?"
)
_PATH = re.compile(
    r"(?:(?<=\bfile:)|(?<=\btail:)|(?<=\bhudi:)|(?<=\bbinlog:)|(?<=\bsqlite:))/(?!/)"
    r"|(?<![\w./~*}])/(?=(?:backup|data|etc|home|lake|logs|mnt|opt|out|run|srv|tmp|usr|var)\b)"
)
_SHELL_PATH = re.compile(r"(?<=[\s=>])/(?!dev/)(?=\w)")


class Mapping:
    """For one example. Each server is emptied when the example first names it.

    With no `servers`, every address is a port that the example may not use.
    """

    def __init__(self, root: Path, servers: Servers | None) -> None:
        self.root = root
        self.servers = servers
        self.used: set[str] = set()
        self.ports: set[int] = set()
        self._own_ports: dict[str, int] = defaultdict(free_port)
        self._buckets: dict[str, str] = {}
        self._done: set[object] = set()

    def apply(self, text: str, is_shell: bool = False) -> str:
        text = _PATH.sub("\0/", text)
        if is_shell:
            text = _SHELL_PATH.sub("\0/", text)
        text = _URL.sub(self._url, text)
        text = re.sub(r"\b[\w.]+:9092\b", lambda _: self._address("kafka"), text)
        text = re.sub(r"\b3306\b", lambda _: str(self._usual_mysql()), text)
        text = re.sub(r"(?<=--http )\S*?(\d+)\b(?![.:])", lambda port: self._own_address(port[1]), text)
        text = re.sub(r"\blocalhost:(\d+)", lambda port: self._own_address(port[1]), text)
        text = re.sub(r"\b11111\b", lambda port: self._own_address(port[0]).split(":")[1], text)
        text = re.sub(r"(?<==)db1\b", HOST, text)
        return text.replace("change-me", PASSWORD).replace("\0", str(self.root))

    def once(self, key: object, prepare: Callable[[Servers], object]) -> None:
        if self.servers is not None and key not in self._done:
            self._done.add(key)
            prepare(self.servers)

    def _url(self, found: re.Match[str]) -> str:
        scheme, user, hosts, database = found.group("scheme", "user", "hosts", "database")
        roles = re.findall(r"--from|--to|\bsource\b|\bsink\b", found.string[: found.start()])
        is_read = not roles or roles[-1] in ("--from", "source")
        login = f"{user}:{PASSWORD}@" if user else ""
        match scheme, hosts.partition(":")[0]:
            case "mysql" | "mariadb", _:
                address = f"{HOST}:{self._mysql('mysql' if is_read else 'mysql_target', database, user)}"
            case "postgres" | "postgresql", host:
                database = f"{host}_{database}"
                self.once(database, lambda servers: servers.renew_postgres(database, user, is_read))
                address = self._address("postgres")
            case "kafka" | "PLAINTEXT", _:
                login = f"{ADMIN}@" if user else ""
                address = self._address("kafka", "SASL_SSL" if user else "PLAINTEXT")
            case "s3" | "s3a", bucket:
                self._address("minio")
                self.once(
                    found[3], lambda servers: self._buckets.update({bucket: servers.minio.create_bucket()})
                )
                address = self._buckets.get(bucket, bucket)
            case "hdfs", _:
                address = f"{self._address('hdfs')}{self.root}"
            case "thrift", _:
                address = self._address("metastore")
            case "http" | "https", "registry" | "minio" as name:
                scheme, address = "http", self._address(name)
            case "http" | "canal" | "tcp", _:
                address = self._own_address(hosts.rpartition(":")[2])
            case _ if self.servers is None:
                return found[0]
            case _:
                raise AssertionError(f"no server stands for {found[0]}")
        return f"{scheme}://{login}{address}" + (f"/{database}" if database else "")

    def _mysql(self, name: str, database: str | None, user: str | None) -> int:
        database = database or "shop"
        self.once((name, database), lambda servers: servers.renew_mysql(getattr(servers, name), database))
        self.once(
            (name, "@", user), lambda servers: servers.admit_to_mysql(getattr(servers, name), user or "cdc")
        )
        return self._port(name)

    def _usual_mysql(self) -> int:
        """The server of the files in examples/."""
        for database, user in (("shop", "canal"), ("shop_1", "cdc"), ("student_cdc", "cdc")):
            self._mysql("mysql", database, user)
        return self._port("mysql")

    def _port(self, name: str, listener: str = "PLAINTEXT") -> int:
        self.used.add(name)
        if self.servers is None:
            return CLOSED_PORT + (name == "mysql_target")
        server = getattr(self.servers, name)
        if name == "kafka":
            self.once(name, lambda servers: servers.delete_topics(lambda _: True))
            port = server.ports[listener]
        else:
            port = server.url.rpartition(":")[2] if name == "registry" else server.port
        self.ports.add(int(port))
        return int(port)

    def _address(self, name: str, listener: str = "PLAINTEXT") -> str:
        return f"{HOST}:{self._port(name, listener)}"

    def _own_address(self, port: str) -> str:
        """For a port on which levada listens."""
        self.ports.add(self._own_ports[port])
        return f"{HOST}:{self._own_ports[port]}"
