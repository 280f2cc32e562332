"""One way to use a MySQL, MariaDB, PostgreSQL or SQLite database, for tests that run on each of them."""

import itertools
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import pg8000.native  # type: ignore[import-untyped]
import pymysql
import pytest

from harness.mysql_server import HOST, MySqlServer, url_query
from harness.postgres_server import SUPERUSER, PostgresServer

ENGINES = ("mysql", "mariadb", "postgres", "sqlite")

# What a statement that a database refuses may raise.
ERRORS = (pymysql.Error, pg8000.native.Error, sqlite3.Error)

type Row = tuple[Any, ...]

_numbers = itertools.count(1)


def on(*engines: str) -> pytest.MarkDecorator:
    """Runs a test that takes the fixture `db` on these engines only."""
    return pytest.mark.parametrize("db", engines, indirect=True)


class Database(ABC):
    """A database and one session with it, which commits each statement unless told BEGIN.

    On every engine "name" is a name and 'text' is text, in which a backslash is a plain character.
    A thread takes a session of its own from another().
    """

    engine: str
    home: str
    """The `db` of levada's records, and the first half of its tables' names."""
    serial: str
    """The type and constraint of a primary key that counts by itself."""
    timestamp: str
    """The type of a column that holds `now`."""
    now: str
    """The server's time, as finely as it has it."""
    blob: str

    def __init__(self) -> None:
        self._others: list[Database] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def url(self, **options: object) -> str:
        """A levada endpoint."""

    @abstractmethod
    def query(self, statement: str) -> list[Row]: ...

    @abstractmethod
    def tables(self) -> list[str]:
        """Their names, in order."""

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self.query(statement)

    def scalar(self, statement: str) -> Any:
        return self.query(statement)[0][0]

    def rows(self, table: str, columns: str = "*") -> list[Row]:
        """All of them, in an order that is the same on every engine: by value, with NULL first."""
        rows = self.query(f"SELECT {columns} FROM {self.name(table)}")
        return sorted(rows, key=lambda row: [(value is not None, value) for value in row])

    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        for some in itertools.batched(rows, 1000, strict=False):
            values = ", ".join(f"({', '.join(map(self.literal, row))})" for row in some)
            self.execute(f"INSERT INTO {self.name(table)} VALUES {values}")

    def name(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def literal(self, value: object) -> str:
        if value is None:
            return "NULL"
        if isinstance(value, int | float):
            return repr(value)
        if isinstance(value, bytes):
            return f"'\\x{value.hex()}'" if self.engine == "postgres" else f"x'{value.hex()}'"
        return "'" + str(value).replace("'", "''") + "'"

    def another(self) -> Self:
        """The same database in a new session, which ends with this one at the latest."""
        other = self._reopen()
        self._others.append(other)
        return other

    def close(self) -> None:
        """Ends the session, which undoes its open transaction."""
        for other in self._others:
            other.close()
        with suppress(*ERRORS):
            self._disconnect()

    def drop(self) -> None:
        self.close()

    @abstractmethod
    def _reopen(self) -> Self: ...

    @abstractmethod
    def _disconnect(self) -> None: ...


class MySqlDatabase(Database):
    serial = "bigint AUTO_INCREMENT PRIMARY KEY"
    timestamp = "datetime(6)"
    now = "now(6)"
    blob = "longblob"

    def __init__(self, server: MySqlServer, database: str) -> None:
        super().__init__()
        self.engine = "mariadb" if server.is_mariadb else "mysql"
        self.server = server
        self.home = database
        self._connection = server.connect(database)
        self.execute("SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT')")

    @classmethod
    def create(cls, server: MySqlServer) -> Self:
        database = f"db_{next(_numbers)}"
        server.execute(f"CREATE DATABASE {database} CHARACTER SET utf8mb4")
        return cls(server, database)

    def url(self, **options: object) -> str:
        return self.server.url(self.home, **options)  # type: ignore[arg-type]

    def query(self, statement: str) -> list[Row]:
        with self._connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall())

    def tables(self) -> list[str]:
        return sorted(name for (name,) in self.query("SHOW TABLES"))

    def drop(self) -> None:
        self.close()
        with self.server.connect() as connection:
            connection.query("SET lock_wait_timeout = 10")
            connection.query(f"DROP DATABASE IF EXISTS {self.home}")

    def _reopen(self) -> Self:
        return type(self)(self.server, self.home)

    def _disconnect(self) -> None:
        self._connection.close()


class PostgresDatabase(Database):
    engine = "postgres"
    home = "public"
    serial = "bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"
    timestamp = "timestamptz"
    now = "now()"
    blob = "bytea"

    def __init__(self, server: PostgresServer, database: str) -> None:
        super().__init__()
        self.server = server
        self.database = database
        self._connection = server.connect(database)

    @classmethod
    def create(cls, server: PostgresServer) -> Self:
        database = f"db_{next(_numbers)}"
        server.execute(f"CREATE DATABASE {database}")
        return cls(server, database)

    def url(self, **options: object) -> str:
        user = options.pop("user", SUPERUSER)
        return f"postgres://{user}@{HOST}:{self.server.port}/{self.database}{url_query(options)}"

    def query(self, statement: str) -> list[Row]:
        return [tuple(row) for row in self._connection.run(statement) or ()]

    def tables(self) -> list[str]:
        return sorted(
            row[0] for row in self.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        )

    def drop(self) -> None:
        self.close()
        self.server.execute(f"DROP DATABASE {self.database} WITH (FORCE)")

    def _reopen(self) -> Self:
        return type(self)(self.server, self.database)

    def _disconnect(self) -> None:
        self._connection.close()


class SqliteDatabase(Database):
    """In WAL mode, so that readers and the one writer do not wait for each other."""

    engine = "sqlite"
    serial = "integer PRIMARY KEY AUTOINCREMENT"
    timestamp = "datetime"
    now = "strftime('%Y-%m-%d %H:%M:%f', 'now')"
    blob = "blob"

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.home = path.stem
        self._connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self.execute("PRAGMA synchronous = OFF", "PRAGMA foreign_keys = ON")

    @classmethod
    def create(cls, directory: Path) -> Self:
        database = cls(directory / f"db_{next(_numbers)}.sqlite")
        database.execute("PRAGMA journal_mode = WAL")
        return database

    def url(self, **options: object) -> str:
        return f"sqlite:{quote(str(self.path))}{url_query(options)}"

    def query(self, statement: str) -> list[Row]:
        return self._connection.execute(statement).fetchall()

    def tables(self) -> list[str]:
        rows = self.query("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'")
        return sorted(name for (name,) in rows)

    def _reopen(self) -> Self:
        return type(self)(self.path)

    def _disconnect(self) -> None:
        self._connection.close()
