"""A private MySQL or MariaDB server on the loopback interface."""

import fcntl
import getpass
import hashlib
import itertools
import os
import shutil
import signal
import socket
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode

import pymysql

from harness import installs
from harness.processes import Daemon, Server, check_output

FLAVOURS = ("5.7", "8.0", "8.4", "9", "mariadb")
HOST = "127.0.0.1"

# Options that are fixed when a data directory is initialised.
_INITIAL_OPTIONS = ("--lower-case-table-names", "--innodb-page-size")

_PORTS = range(20_000, 32_000)

_database_numbers = itertools.count(1)

type Connection = pymysql.Connection[pymysql.cursors.Cursor]


def free_port() -> int:
    """One that stays free: the kernel gives none of these to a connection, and all test runs take turns."""
    installs.CACHE.mkdir(parents=True, exist_ok=True)
    with (installs.CACHE / "next-port").open("a+") as counter:
        fcntl.flock(counter, fcntl.LOCK_EX)
        counter.seek(0)
        for turn in itertools.count(int(counter.read() or 0)):
            port = _PORTS[turn % len(_PORTS)]
            with suppress(OSError), socket.create_server((HOST, port)):
                break
        counter.truncate(0)
        counter.write(str(turn + 1))
    return port


def url_query(options: Mapping[str, object]) -> str:
    """The end of an endpoint that sets `options`."""
    values = {
        name: str(value).lower() if isinstance(value, bool) else value for name, value in options.items()
    }
    return f"?{urlencode(values, quote_via=quote, safe='*,:/')}" if options else ""


def mysql_url(
    port: int, database: str = "", user: str = "root", password: str = "", **options: object
) -> str:
    """A levada endpoint for the server or proxy on `port`."""
    login = quote(user, safe="") + (f":{quote(password, safe='')}" if password else "")
    path = f"/{quote(database, safe='')}" if database else ""
    return f"mysql://{login}@{HOST}:{port}{path}{url_query(options)}"


class MySqlServer(Server):
    """A server with a row binlog, relaxed fsync and otherwise default settings. root has no password.

    Use it in a `with` block, or call start() and close(). `options` are mysqld's, and win over the
    harness's own. MariaDB always writes GTIDs, whatever `gtid` says. The server works on a copy of
    `template`, a data directory saved by save_data(); by default that is a newly initialised one.
    `zone` is its host's.
    """

    def __init__(
        self,
        flavour: str = "8.4",
        *options: str,
        gtid: bool = False,
        template: Path | None = None,
        zone: str = "UTC",
    ) -> None:
        self.flavour = flavour
        self.gtid = gtid
        self.zone = zone
        self.options = list(options)
        self.install = installs.server(flavour)
        self.port = free_port()
        template = template or self._initialised_template()
        # Not under TMPDIR, whose length is unknown: a socket's path must fit in 107 bytes.
        self._scratch = tempfile.TemporaryDirectory(prefix="levada-mysql-", dir="/tmp")
        self.directory = Path(self._scratch.name)
        self.binlog_dir = self.directory / "data"
        self.socket = self.directory / "socket"
        self.log = self.directory / "log"
        self._process: Daemon | None = None
        self._session: Connection | None = None
        self._session_lock = threading.RLock()
        _copy_data(template, self.binlog_dir)

    def __repr__(self) -> str:
        return f"<MySqlServer {self.flavour} on port {self.port}>"

    @property
    def is_mariadb(self) -> bool:
        return self.flavour == "mariadb"

    # Life cycle

    def start(self) -> Self:
        """Returns once the server accepts queries. Every start uses the same port and data."""
        self._process = Daemon(
            str(self), self._server_command(), self.log, env={**os.environ, "TZ": self.zone}
        )
        self._process.await_start(self._answers)
        return self

    def stop(self) -> None:
        """Shuts down cleanly."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """Crashes the server."""
        self._end(signal.SIGKILL)

    def restart(self, *more_options: str) -> None:
        self.stop()
        self.options += more_options
        self.start()

    def close(self) -> None:
        """Ends the server and deletes its data."""
        self.kill()
        self._scratch.cleanup()

    def save_data(self, template: Path) -> None:
        """Stops the server and copies its tables and binlogs to `template`."""
        self.stop()
        _copy_data(self.binlog_dir, template)

    # SQL

    def connect(self, database: str | None = None, **options: Any) -> Connection:
        """A new connection in autocommit mode, for the caller to close. `options` are PyMySQL's."""
        options = {"user": "root", "autocommit": True, "max_allowed_packet": 1 << 30, **options}
        connection: Connection = pymysql.connect(host=HOST, port=self.port, database=database, **options)
        return connection

    def query(self, statement: str, parameters: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        """Runs a statement in this object's one session, where USE, SET and BEGIN last from call to call."""
        return self._run(statement, parameters)[1]

    def query_dicts(self, statement: str, parameters: Sequence[object] | None = None) -> list[dict[str, Any]]:
        columns, rows = self._run(statement, parameters)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def scalar(self, statement: str, parameters: Sequence[object] | None = None) -> Any:
        return self.query(statement, parameters)[0][0]

    def execute(self, *statements: str) -> None:
        """Runs statements one after another, in the same session as query()."""
        for statement in statements:
            self.query(statement)

    def reset_session(self) -> None:
        """Gives query() and execute() a new session."""
        with self._session_lock:
            if self._session is not None:
                with suppress(pymysql.Error):
                    self._session.close()
                self._session = None

    def run_script(self, script: str | bytes | Path, database: str | None = None) -> str:
        """Runs SQL through the command-line client, which knows DELIMITER. Returns tab-separated rows."""
        if isinstance(script, Path):
            script = script.read_bytes()
        command = [*self.client_command(), "--default-character-set=utf8mb4", "--binary-mode", "--comments"]
        command += ["--batch", "--skip-column-names", *([database] if database else [])]
        return check_output(command, script.encode() if isinstance(script, str) else script)

    def client_command(self, program: str = "mysql") -> list[str]:
        """The start of a command line for one of the server's own clients, logged in as root."""
        return [*self.install.command(program), "--no-defaults", f"-h{HOST}", f"-P{self.port}", "-uroot"]

    def create_database(self) -> str:
        """Creates an empty utf8mb4 database with a new name, and makes it the session's default."""
        name = f"test_{next(_database_numbers):04}"
        self.execute(f"CREATE DATABASE {name} CHARACTER SET utf8mb4", f"USE {name}")
        return name

    def url(self, database: str = "", user: str = "root", password: str = "", **options: object) -> str:
        return mysql_url(self.port, database, user, password, **options)

    # Replication

    def position(self) -> str:
        """The end of the binlog, as FILE:POS."""
        file, offset, *_ = self.query(f"SHOW {'BINARY LOG' if self._says_source else 'MASTER'} STATUS")[0]
        return f"{file}:{offset}"

    def gtid_set(self) -> str:
        """Every GTID that the server has executed."""
        variable = "gtid_binlog_pos" if self.is_mariadb else "gtid_executed"
        return str(self.scalar(f"SELECT @@GLOBAL.{variable}")).replace("\n", "")

    def replicate_from(self, source: "MySqlServer") -> None:
        """Follows `source` from the start of its binlog, by GTID where it has them."""
        word = "SOURCE" if self._says_source else "MASTER"
        settings = [f"{word}_HOST='{HOST}'", f"{word}_PORT={source.port}", f"{word}_USER='root'"]
        if self.is_mariadb:
            settings.append("MASTER_USE_GTID=slave_pos")
        elif source.gtid:
            settings.append(f"{word}_AUTO_POSITION=1")
        target = "REPLICATION SOURCE" if self._says_source else "MASTER"
        self.execute(f"CHANGE {target} TO {', '.join(settings)}", f"START {self._replica_word}")

    def catch_up_with(self, source: "MySqlServer", timeout: int = 60) -> None:
        """Returns once this replica has applied all that `source` has written."""
        function = "SOURCE_POS_WAIT" if self._says_source else "MASTER_POS_WAIT"
        file, offset = source.position().split(":")
        if self.scalar(f"SELECT {function}(%s, %s, %s)", (file, int(offset), timeout)) in (None, -1):
            status = self.query_dicts(f"SHOW {self._replica_word} STATUS")
            raise TimeoutError(f"{self} did not catch up with {source}: {status}")

    def stop_replicating(self) -> None:
        self.execute(f"STOP {self._replica_word}", f"RESET {self._replica_word} ALL")

    @property
    def _says_source(self) -> bool:
        """Whether the statements that say MASTER and SLAVE are gone."""
        return self.flavour in ("8.4", "9")

    @property
    def _replica_word(self) -> str:
        return "REPLICA" if self._says_source else "SLAVE"

    def _run(
        self, statement: str, parameters: Sequence[object] | None
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        with self._session_lock:
            self._session = self._session or self.connect()
            with self._session.cursor() as cursor:
                cursor.execute(statement, parameters)
                return [column[0] for column in cursor.description or ()], list(cursor.fetchall())

    def _answers(self) -> bool:
        # The socket is this server's for certain, where another process may have taken the port.
        try:
            pymysql.connect(unix_socket=str(self.socket), user="root").close()
        except pymysql.OperationalError:
            return False
        return True

    def _end(self, how: signal.Signals) -> None:
        if self._process is not None:
            self._process.signal(how)
            self._process.wait(timeout=300)
        self.reset_session()

    def _common_options(self, data: Path) -> list[str]:
        return [
            "--no-defaults",
            f"--basedir={self.install.prefix}",
            f"--datadir={data}",
            f"--user={getpass.getuser()}",
            "--innodb-buffer-pool-size=64M",
            "--innodb-flush-log-at-trx-commit=0",
        ]

    def _server_command(self) -> list[str]:
        command = [*self.install.command("mysqld"), *self._common_options(self.binlog_dir)]
        command += [f"--bind-address={HOST}", f"--port={self.port}", f"--socket={self.socket}"]
        command += [f"--tmpdir={self.directory}", f"--server-id={self.port}", "--sync-binlog=0"]
        if self.flavour == "5.7":
            command += [
                f"--lc-messages-dir={self.install.prefix}/share/mysql"
            ]  # Else its errors have no text.
        if self.flavour in ("5.7", "mariadb"):
            command += ["--log-bin=binlog", "--binlog-format=ROW", "--log-slave-updates"]
        else:
            command += ["--mysqlx=OFF"]  # It would listen on every interface, on a fixed port.
        if self.gtid and not self.is_mariadb:
            command += ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
        return command + self.options

    def _initialised_template(self) -> Path:
        fixed = [option for option in self.options if option.replace("_", "-").startswith(_INITIAL_OPTIONS)]

        def initialise(data: Path) -> None:
            if self.is_mariadb:
                program = "mariadb-install-db"
                mode = ["--auth-root-authentication-method=normal", "--skip-test-db", "--force"]
            else:
                program, mode = "mysqld", ["--initialize-insecure"]
            check_output([*self.install.command(program), *self._common_options(data), *mode, *fixed])

        digest = hashlib.sha256(repr((str(self.install.prefix), fixed)).encode()).hexdigest()[:8]
        return installs.cached(f"data/empty-{self.flavour}-{digest}", initialise)


def _copy_data(source: Path, target: Path) -> None:
    # auto.cnf holds the server's UUID, which each copy must make anew.
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("auto.cnf"), dirs_exist_ok=True)
