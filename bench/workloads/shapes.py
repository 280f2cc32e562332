"""Tables and changes in shapes that are unlike the orders workload. Each is deterministic.

A shape is a function from a size, where 1 is the usual, to the statements that make it.
"""

import random
from collections.abc import Callable, Iterator

type Shape = Callable[[float], Iterator[str]]

ROWS_PER_STATEMENT = 1000


def _numbers(first: int, count: int) -> str:
    """A table whose column `n` counts from `first`."""
    counting = f"SELECT {first} UNION ALL SELECT n + 1 FROM c WHERE n < {first + count - 1}"
    return f"(WITH RECURSIVE c(n) AS ({counting}) SELECT n FROM c) numbers"


def _fill(table: str, values: str, rows: float, at_once: int = ROWS_PER_STATEMENT) -> Iterator[str]:
    for first in range(0, int(rows), at_once):
        yield f"INSERT INTO {table} SELECT {values} FROM {_numbers(first, min(at_once, int(rows) - first))}"


def many_tables(size: float) -> Iterator[str]:
    """One-row transactions over 300 tables."""
    chance, tables = random.Random(1), 300
    for table in range(tables):
        yield f"CREATE TABLE t{table} (id INT PRIMARY KEY, name CHAR(40), total DECIMAL(10,2), at DATETIME)"
    for n in range(int(50_000 * size)):
        table = chance.randrange(tables)
        yield f"INSERT INTO t{table} VALUES ({n}, 'name {n}', {n}/100, '2026-01-01' + INTERVAL {n} SECOND)"
        yield f"UPDATE t{table} SET total = total + 1 WHERE id = {n}"


def wide(size: float) -> Iterator[str]:
    """Rows of 500 columns, of which an update changes one."""
    kinds = [
        ("INT", "n * {0}"),
        ("VARCHAR(12)", "CONCAT('v', n % {0})"),
        ("DECIMAL(12,2)", "n * {0} / 100"),
        ("DATETIME", "TIMESTAMP('2026-01-01') + INTERVAL n + {0} SECOND"),
        ("DOUBLE", "IF(n % 3, NULL, n / {0}e0)"),
    ]
    columns = [(f"c{i} {kinds[i % 5][0]}", kinds[i % 5][1].format(i)) for i in range(1, 500)]
    rows = int(20_000 * size)
    yield f"CREATE TABLE t (id INT PRIMARY KEY, {', '.join(column for column, _ in columns)})"
    yield from _fill("t", ", ".join(["n", *(value for _, value in columns)]), rows, 100)
    for first in range(0, rows, 100):
        yield f"UPDATE t SET c5 = c5 + 1 WHERE id BETWEEN {first} AND {first + 99}"


def blobs(size: float) -> Iterator[str]:
    """Binary values of 500 kB."""
    yield "CREATE TABLE t (id INT PRIMARY KEY, body MEDIUMBLOB)"
    yield "SET block_encryption_mode = 'aes-128-cbc'"  # So that they do not compress.
    yield from _fill("t", "n, AES_ENCRYPT(REPEAT(SHA1(n), 12500), 'key', MD5(n))", 400 * size, 2)


def documents(size: float) -> Iterator[str]:
    """JSON documents of 50 kB."""
    item = "JSON_OBJECT('sku', MD5(n), 'price', n / 8e0, 'n', n, 'tags', JSON_ARRAY('a \"b\"', '新', TRUE))"
    yield "CREATE TABLE t (id INT PRIMARY KEY, body JSON)"
    yield f"SET @items = (SELECT JSON_ARRAYAGG({item}) FROM {_numbers(0, 450)})"
    yield from _fill("t", "n, JSON_OBJECT('n', n, 'items', CAST(@items AS JSON))", 3000 * size, 10)


def gbk(size: float) -> Iterator[str]:
    """Chinese text in GBK."""
    yield "CREATE TABLE t (id INT PRIMARY KEY, title VARCHAR(80), body TEXT) CHARACTER SET gbk"
    body = "REPEAT(CONCAT('北京市昌平区宏福科技园，第', n, '号订单已经发货。'), 12)"
    yield from _fill("t", f"n, CONCAT('订单 ', n), {body}", 300_000 * size)


def _keyed_by_text(size: float, pick: Callable[[random.Random, int], int]) -> Iterator[str]:
    chance, rows = random.Random(1), int(300_000 * size)
    yield "CREATE TABLE t (id VARCHAR(40) PRIMARY KEY, owner VARCHAR(40), hits INT, at DATETIME(3))"
    yield from _fill("t", "SHA1(n), CONCAT('user', n), 0, TIMESTAMP('2026-01-01') + INTERVAL n SECOND", rows)
    for _ in range(rows // 100):
        keys = ",".join(f"SHA1({pick(chance, rows)})" for _ in range(100))
        yield f"UPDATE t SET hits = hits + 1 WHERE id IN ({keys})"


def scattered(size: float) -> Iterator[str]:
    """Random text keys, updated evenly."""
    return _keyed_by_text(size, lambda chance, rows: chance.randrange(rows))


def skewed(size: float) -> Iterator[str]:
    """Random text keys, of which a thousandth take half of the updates."""
    return _keyed_by_text(size, lambda chance, rows: int(rows * chance.random() ** 10))


SHAPES: dict[str, Shape] = {
    shape.__name__.replace("_", "-"): shape
    for shape in (many_tables, wide, blobs, documents, gbk, scattered, skewed)
}
