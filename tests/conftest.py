"""Fixtures. Servers start on first use; one that cannot be installed or started fails the test."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("harness")

from harness.kafka_server import KafkaServer  # noqa: E402
from harness.levada import Levada  # noqa: E402
from harness.mysql_server import FLAVOURS, MySqlServer  # noqa: E402


@pytest.fixture(scope="session")
def mysql() -> Iterator[MySqlServer]:
    """MySQL 8.4 without GTIDs. It is shared, so a test that changes or stops a server takes a private one."""
    with MySqlServer("8.4") as server:
        yield server


@pytest.fixture(scope="session", params=FLAVOURS)
def any_server(request: pytest.FixtureRequest) -> Iterator[MySqlServer]:
    """Each flavour in turn, shared. pytest groups the tests by flavour, so each starts once."""
    if request.param == "8.4":
        yield request.getfixturevalue("mysql")
    else:
        with MySqlServer(request.param) as server:
            yield server


@pytest.fixture(scope="session")
def kafka() -> Iterator[KafkaServer]:
    """A broker. It is shared, so a test uses topics of its own, and leaves it running."""
    with KafkaServer() as server:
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
def levada(tmp_path: Path) -> Iterator[Levada]:
    """Runs the binary with a state home of its own, and kills what the test leaves running."""
    with Levada(tmp_path / "state-home") as runner:
        yield runner
