"""A table to compare, and sessions that keep changing it."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Self

from harness.databases import ERRORS, Database

ITEMS = "CREATE TABLE items (id int PRIMARY KEY, name varchar(40), amount int)"

# Writers touch only the ids from 1 to this.
HOT_ROWS = 50


def fill(db: Database, rows: int) -> None:
    db.execute(ITEMS)
    db.insert("items", ((number, f"item {number}", number) for number in range(1, rows + 1)))


class Writers:
    """Insert, update and delete the same few items until the block ends."""

    def __init__(self, db: Database, count: int = 2) -> None:
        self._ended = threading.Event()
        self._pool = ThreadPoolExecutor(count)
        self._writes = [self._pool.submit(self._write, db.another(), seed) for seed in range(count)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._pool.shutdown()
        assert all(writes.result() > 0 for writes in self._writes), "a writer wrote nothing"

    def _write(self, db: Database, seed: int) -> int:
        draw = random.Random(seed)
        writes = 0
        while not self._ended.wait(0.005):
            number, amount = draw.randint(1, HOT_ROWS), draw.randrange(10**9)
            statements = [
                f"INSERT INTO items VALUES ({number}, 'again', {amount})",
                f"UPDATE items SET amount = {amount} WHERE id = {number}",
                f"DELETE FROM items WHERE id = {number}",
            ]
            with suppress(*ERRORS):  # The key is taken, or the other writer holds it.
                db.execute(draw.choice(statements))
                writes += 1
        return writes
