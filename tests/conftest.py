"""Fixtures. Servers start on first use; one that cannot be installed or started fails the test."""

import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("harness")

from harness import sanitizers  # noqa: E402
from harness.databases import (  # noqa: E402
    ENGINES,
    Database,
    MySqlDatabase,
    PostgresDatabase,
    SqliteDatabase,
)
from harness.kafka_server import KafkaServer  # noqa: E402
from harness.levada import Levada  # noqa: E402
from harness.minio_server import MinioServer  # noqa: E402
from harness.mysql_server import FLAVOURS, MySqlServer  # noqa: E402
from harness.postgres_server import PostgresServer  # noqa: E402


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    def is_left_out(item: pytest.Item) -> bool:
        marks = item.iter_markers("unsanitized")
        return any(sanitizers.SANITIZER in (mark.args or ("address", "thread")) for mark in marks)

    config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
    items[:] = [item for item in items if not is_left_out(item)]


@pytest.fixture(autouse=sanitizers.SANITIZER is not None)
def no_sanitizer_reports(request: pytest.FixtureRequest) -> Iterator[None]:
    """Fails a test if any process that it started left a report."""
    name = re.sub(r"\W+", "-", request.node.nodeid, flags=re.ASCII)[:200]
    folder = sanitizers.reports_folder(str(sanitizers.SANITIZER)) / f"{name}-{uuid.uuid4().hex[:8]}"
    folder.mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        for variable, value in sanitizers.variables(folder).items():
            patch.setenv(variable, value)
        yield
    if found := sanitizers.reports_in(folder):
        pytest.fail(found, pytrace=False)


@pytest.fixture(scope="session")
def mysql() -> Iterator[MySqlServer]:
    """MySQL 8.4 without GTIDs. It is shared, so a test that changes or stops a server takes a private one."""
    with MySqlServer("8.4") as server:
        yield server


@pytest.fixture(scope="session")
def mariadb() -> Iterator[MySqlServer]:
    """Shared, as `mysql` is."""
    with MySqlServer("mariadb") as server:
        yield server


@pytest.fixture(scope="session")
def postgres() -> Iterator[PostgresServer]:
    """Shared, as `mysql` is."""
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session", params=FLAVOURS)
def any_server(request: pytest.FixtureRequest) -> Iterator[MySqlServer]:
    """Each flavour in turn, shared. pytest groups the tests by flavour, so each starts once."""
    if shared := {"8.4": "mysql", "mariadb": "mariadb"}.get(request.param):
        yield request.getfixturevalue(shared)
    else:
        with MySqlServer(request.param) as server:
            yield server


@pytest.fixture(scope="session")
def kafka() -> Iterator[KafkaServer]:
    """A broker. It is shared, so a test uses topics of its own, and leaves it running."""
    with KafkaServer() as server:
        yield server


@pytest.fixture(scope="module")
def minio() -> Iterator[MinioServer]:
    """An S3 store for one file of tests, each of which makes its own bucket."""
    with MinioServer() as server:
        yield server


@pytest.fixture
def private_server() -> Iterator[Callable[..., MySqlServer]]:
    """Starts servers for this test alone. Takes MySqlServer's arguments."""
    with ExitStack() as servers:

        def start(*arguments: Any, **options: Any) -> MySqlServer:
            return servers.enter_context(MySqlServer(*arguments, **options))

        yield start


@pytest.fixture
def database(request: pytest.FixtureRequest) -> Iterator[str]:
    """The name of an empty database on `any_server` if the test takes that, else on `mysql`.

    It is the default database of the server's execute() and query().
    """
    server = request.getfixturevalue("any_server" if "any_server" in request.fixturenames else "mysql")
    server.reset_session()
    name = server.create_database()
    yield name
    server.reset_session()
    # A transaction that a failed test left open would otherwise hold up the drop for a year.
    server.execute("SET lock_wait_timeout = 10", f"DROP DATABASE IF EXISTS {name}")
    server.reset_session()


@pytest.fixture
def new_db(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Callable[[str], Database]]:
    """Makes an empty database of one of ENGINES, on the shared server, and drops it after the test."""
    with ExitStack() as databases:

        def make(engine: str) -> Database:
            database: Database
            if engine == "sqlite":
                database = SqliteDatabase.create(tmp_path)
            elif engine == "postgres":
                database = PostgresDatabase.create(request.getfixturevalue(engine))
            else:
                database = MySqlDatabase.create(request.getfixturevalue(engine))
            databases.callback(database.drop)
            return database

        yield make


@pytest.fixture(params=ENGINES)
def db(request: pytest.FixtureRequest, new_db: Callable[[str], Database]) -> Database:
    """An empty database of each engine in turn, or of those that the mark `on(...)` names."""
    return new_db(request.param)


@pytest.fixture
def levada(tmp_path: Path) -> Iterator[Levada]:
    """Runs the binary with a state home of its own, and kills what the test leaves running."""
    with Levada(tmp_path / "state-home") as runner:
        yield runner
