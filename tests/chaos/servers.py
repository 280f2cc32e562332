"""The servers that a run's trials share, and each trial's own place among them."""

import random
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from harness.databases import MySqlDatabase, PostgresDatabase, SqliteDatabase
from harness.kafka_server import KafkaServer
from harness.levada import Levada
from harness.minio_server import MinioServer
from harness.mysql_server import HOST, MySqlServer
from harness.postgres_server import PostgresServer
from harness.preload import Disk
from harness.proxy import Proxy

# How long levada bears a silent server here.
TIMEOUT_SECONDS = 2
TIMEOUT = f"{TIMEOUT_SECONDS}s"

_MAKERS = {
    # What MySQL has logged must outlive its own crash, or the table would differ from the binlog.
    "mysql": lambda: MySqlServer("8.4", "--innodb-flush-log-at-trx-commit=2", "--max-connections=500"),
    "postgres": lambda: PostgresServer("max_connections=300"),
    "kafka": KafkaServer,
    "minio": MinioServer,
}


class Servers(ExitStack):
    """By name. Each starts on first use."""

    def __init__(self):
        super().__init__()
        self._running = {}
        self._locks = {name: threading.Lock() for name in _MAKERS}

    def __getitem__(self, name):
        with self._locks[name]:
            if name not in self._running:
                self._running[name] = self.enter_context(_MAKERS[name]())
            return self._running[name]


@dataclass
class Site:
    """What one trial has to itself. All that levada writes on this machine is on `disk`."""

    name: str
    servers: Servers
    levada: Levada
    folder: Path
    chance: random.Random
    interval: str = "200ms"  # Between the looks of a source that must ask for changes.
    cleanup: ExitStack = field(default_factory=ExitStack)

    def __post_init__(self):
        self.disk = Disk(self.folder / "disk")
        self.state = self.disk.path / "state"
        self.pipeline = self.folder / "pipeline.yaml"

    def proxy_to(self, port):
        return self.cleanup.enter_context(Proxy(port))

    def database(self, engine):
        """A new one, its endpoint, and the proxy that this leads through, if it has a server."""
        if engine == "sqlite":
            database = self.cleanup.enter_context(SqliteDatabase.create(self.disk.path))
            return database, {"url": database.url()}, None
        server = self.servers[engine]
        database = (MySqlDatabase if engine == "mysql" else PostgresDatabase).create(server)
        self.cleanup.enter_context(database)
        proxy = self.proxy_to(server.port)
        url = database.url().replace(f":{server.port}/", f":{proxy.port}/")
        return database, {"url": url, "timeout": TIMEOUT}, proxy

    def topic(self, name):
        """The endpoint of a topic, and the proxy that this leads through."""
        port = self.servers["kafka"].ports["PLAINTEXT"]
        proxy = self.proxy_to(port)
        # A client goes on to the address that the broker gives for itself.
        own, proxied = (HOST.encode() + number.to_bytes(4) for number in (port, proxy.port))
        proxy.edit_reply = lambda reply: reply.replace(own, proxied)
        endpoint = {"url": f"kafka://{HOST}:{proxy.port}/{name}", "timeout": f"{5 * TIMEOUT_SECONDS}s"}
        return endpoint | {"socket.timeout.ms": 1000 * TIMEOUT_SECONDS}, proxy
