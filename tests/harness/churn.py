"""Sessions that write to a server at random while a test goes on."""

import random
import threading
from collections.abc import Callable
from typing import Self

import pymysql
from pymysql.constants import ER

from harness.mysql_server import MySqlServer

type Write = Callable[[random.Random], str]

# What random statements run into, and applications retry. 1761 is a duplicate key made by a cascade.
_CLASHES = (ER.DUP_ENTRY, ER.LOCK_DEADLOCK, ER.NO_REFERENCED_ROW_2, 1761)

_DIGITS = "(SELECT 0 d" + "".join(f" UNION SELECT {digit}" for digit in range(1, 10)) + ")"

# A table of the numbers `n` below 100,000, for any server.
NUMBERS = (
    "(SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d n "
    f"FROM {_DIGITS} a, {_DIGITS} b, {_DIGITS} c, {_DIGITS} e, {_DIGITS} f) numbers"
)


class Churn:
    """Runs the statements that `write` makes, singly or a few to a transaction, during a `with` block."""

    def __init__(
        self,
        server: MySqlServer,
        database: str,
        write: Write,
        *,
        sessions: int = 3,
        pause: float = 0.001,
        setup: str = "DO 0",
    ) -> None:
        self._server = server
        self._database = database
        self._write = write
        self._pause = pause
        self._setup = setup
        self._stop = threading.Event()
        self._failures: list[BaseException] = []
        self._threads = [threading.Thread(target=self._run, args=(seed,)) for seed in range(sessions)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
        if self._failures:
            raise self._failures[0]

    def _run(self, seed: int) -> None:
        chance = random.Random(seed)
        try:
            with self._server.connect(self._database) as session, session.cursor() as cursor:
                cursor.execute(self._setup.format(session=seed))
                while not self._stop.wait(self._pause):
                    statements = [self._write(chance) for _ in range(chance.choice((1, 1, 3)))]
                    if len(statements) > 1:
                        statements = ["BEGIN", *statements, chance.choice(("COMMIT", "COMMIT", "ROLLBACK"))]
                    for statement in statements:
                        try:
                            cursor.execute(statement)
                        except pymysql.MySQLError as error:
                            if error.args[0] not in _CLASHES:
                                raise
        except Exception as error:
            self._failures.append(error)
