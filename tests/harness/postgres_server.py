"""A private PostgreSQL server on the loopback interface."""

import os
import shutil
import signal
import tempfile
from pathlib import Path
from typing import Self

import pg8000.native  # type: ignore[import-untyped]

from harness import installs
from harness.mysql_server import HOST, free_port
from harness.processes import Child, Daemon, Server, check_output

SUPERUSER = "postgres"

_NOBODY = 65534

# PostgreSQL will not run as root. The account that stands in must still read the programs in root's home.
_AS_NOBODY = [
    *("setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups", "--pdeathsig=KILL"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search", "--securebits=+no_setuid_fixup"),
]


class PostgresServer(Server):
    """A server with relaxed fsync and otherwise default settings, which trusts every local account.

    Use it in a `with` block, or call start() and close(). `settings` are NAME=VALUE, and win over the
    harness's own.
    """

    def __init__(self, *settings: str) -> None:
        self.settings = list(settings)
        self.install = installs.postgres()
        self.port = free_port()
        self._scratch = tempfile.TemporaryDirectory(prefix="levada-postgres-", dir="/tmp")
        self.directory = Path(self._scratch.name)
        self.data = self.directory / "data"
        self.log = self.directory / "log"
        self._process: Daemon | None = None
        template = installs.cached(f"data/empty-{self.install.prefix.name}", self._initialise)
        shutil.copytree(template / "data", self.data)
        _hand_over(self.directory)

    def __repr__(self) -> str:
        return f"<PostgresServer on port {self.port}>"

    def start(self) -> Self:
        """Returns once the server accepts queries. Every start uses the same port and data."""
        own = [f"listen_addresses={HOST}", f"port={self.port}", f"unix_socket_directories={self.directory}"]
        own += ["fsync=off", "jit=off", "max_prepared_transactions=10", "timezone=UTC"]
        command = [*self._command("postgres"), "-D", str(self.data)]
        command += [f"--{setting}" for setting in own + self.settings]
        process = self._process = Daemon(str(self), command, self.log)
        process.await_start(lambda: self._is_ready(process))
        return self

    def stop(self) -> None:
        """Shuts down cleanly, ending the sessions."""
        self._end(signal.SIGINT)

    def kill(self) -> None:
        """Ends every process at once, so that the next start recovers as from a crash."""
        self._end(signal.SIGQUIT)

    def close(self) -> None:
        """Ends the server and deletes its data."""
        self.kill()
        self._scratch.cleanup()

    def connect(self, database: str = "postgres", user: str = SUPERUSER) -> pg8000.native.Connection:
        """A new connection in autocommit mode, for the caller to close."""
        return pg8000.native.Connection(user, HOST, database, self.port, ssl_context=False)

    def execute(self, *statements: str) -> None:
        """Runs statements that concern the whole server."""
        with self.connect() as connection:
            for statement in statements:
                connection.run(statement)

    def _command(self, program: str) -> list[str]:
        return [*(_AS_NOBODY if os.geteuid() == 0 else []), *self.install.command(program)]

    def _initialise(self, template: Path) -> None:
        _hand_over(template)
        options = [f"--username={SUPERUSER}", "--auth=trust", "--encoding=UTF8", "--no-sync", "--locale=C"]
        # As on most real servers, text does not sort by its bytes.
        options += ["--locale-provider=icu", "--icu-locale=en-US"]
        check_output([*self._command("initdb"), *options, template / "data"])

    def _is_ready(self, process: Child) -> bool:
        try:
            lines = (self.data / "postmaster.pid").read_text().split("\n")
        except FileNotFoundError:
            return False
        return lines[0] == str(process.pid) and not {"ready", "standby"}.isdisjoint(map(str.strip, lines))

    def _end(self, how: signal.Signals) -> None:
        if self._process is not None:
            self._process.signal(how)
            self._process.wait(timeout=300)


def _hand_over(directory: Path) -> None:
    """Gives a tree to the account that the server runs as."""
    if os.geteuid() == 0:
        for path in (directory, *directory.rglob("*")):
            os.chown(path, _NOBODY, _NOBODY)
