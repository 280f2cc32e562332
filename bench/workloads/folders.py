"""Folders of files in shapes that nothing was tuned for. Each is deterministic.

A shape is a function that writes so many records into a folder.
"""

import gzip
import hashlib
import itertools
import json
import multiprocessing
import random
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from harness.installs import cached

type Shape = Callable[[Path, int], None]

DISTINCT = 1000  # Where rows are costly to make, so many are repeated.
PER_SMALL_FILE = 10


def made(shape: Shape, records: int) -> Path:
    """The cached folder. Another process fills it, since this one's memory counts in its children's."""

    def fill(folder: Path) -> None:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(shape, (folder, records))

    digest = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    return cached(f"data/folders-{digest}/{shape.__name__}-{records}", fill)


def _line(n: int) -> str:
    when = f"2026-01-01 10:{n // 60 % 60:02}:{n % 60:02}"
    return f"{when} INFO 10.0.{n % 251}.{n % 241} GET /orders/{n * 7919}?page={n % 9} took {n % 997} ms\n"


def _order(n: int) -> str:
    return f'{{"id":"{n * 2654435761 % 2**32:08x}","shop":"s{n % 200}","ts":{n},"total":{n % 9973}.25}}\n'


def _wide_row(n: int) -> dict[str, object]:
    kinds = [n, f"v{n % 97}", n + 0.25, f"2026-01-{n % 28 + 1:02}", None if n % 3 else n / 8]
    return {f"c{i}": n * i if i % 5 == 0 else kinds[i % 5] for i in range(500)}


def _json(row: Iterable[tuple[str, object]]) -> str:
    return json.dumps(dict(row), separators=(",", ":")) + "\n"


def _repeated(make: Callable[[int], str], records: int, charset: str = "utf-8") -> Iterator[bytes]:
    distinct = [make(n).encode(charset) for n in range(min(records, DISTINCT))]
    return itertools.islice(itertools.cycle(distinct), records)


def _write(path: Path, parts: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        file.writelines(parts)


def _scatter(folder: Path, name: Callable[[int], str], make: Callable[[int], str], records: int) -> None:
    for number, batch in enumerate(itertools.batched(range(records), PER_SMALL_FILE, strict=False)):
        path = folder / name(number)
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(map(make, batch)))


def _wide_table(records: int) -> Any:
    import pyarrow  # type: ignore[import-untyped]

    distinct = pyarrow.Table.from_pylist([_wide_row(n) for n in range(DISTINCT)])
    return pyarrow.concat_tables([distinct] * (records // DISTINCT + 1)).slice(0, records)


def lines(folder: Path, records: int) -> None:
    _write(folder / "app.log", _repeated(_line, records))


def small_logs(folder: Path, records: int) -> None:
    _scatter(folder, lambda n: f"{hashlib.sha1(b'%d' % n).hexdigest()[:12]}.log", _line, records)


def dated_logs(folder: Path, records: int) -> None:
    """Their names are those of one log's rotations."""
    start = datetime(2020, 1, 1)
    _scatter(folder, lambda n: f"app-{start + timedelta(hours=n):%Y-%m-%d-%H}.log", _line, records)


def dated_directories(folder: Path, records: int) -> None:
    """Each holds one log, whose name has the date too."""

    def name(n: int) -> str:
        hour = f"{datetime(2020, 1, 1) + timedelta(hours=n):%Y-%m-%d-%H}"
        return f"{hour}/app-{hour}.log"

    _scatter(folder, name, _line, records)


def long_lines(folder: Path, records: int) -> None:
    """Of about 500 kB."""
    _write(folder / "app.log", (f"{_line(n).strip() * 7500}\n".encode() for n in range(records)))


def gbk_lines(folder: Path, records: int) -> None:
    text = "北京市昌平区宏福科技园，第{0}号订单已经发货。" * 4 + "\n"
    _write(folder / "app.log", _repeated(text.format, records, "gbk"))


def gzip_lines(folder: Path, records: int) -> None:
    (folder / "app.log.gz").write_bytes(gzip.compress(b"".join(_repeated(_line, records)), 1))


def stack_traces(folder: Path, records: int) -> None:
    trace = "".join(f"\tat com.example.shop.Orders.step{i}(Orders.java:{i * 37})\n" for i in range(12))
    _write(folder / "app.log", _repeated(lambda n: _line(n) + trace, records))


def orders(folder: Path, records: int) -> None:
    """With distinct text keys, in 200 shops."""
    _write(folder / "orders.json", (_order(n).encode() for n in range(records)))


def small_json(folder: Path, records: int) -> None:
    _scatter(folder, lambda n: f"part-{n}.json", _order, records)


def wide_json(folder: Path, records: int) -> None:
    _write(folder / "wide.json", _repeated(lambda n: _json(_wide_row(n).items()), records))


def sparse_json(folder: Path, records: int) -> None:
    """Each record lacks another half of the 500 members."""
    chance = random.Random(1)

    def record(n: int) -> str:
        return _json(member for member in _wide_row(n).items() if chance.random() < 0.5)

    _write(folder / "wide.json", _repeated(record, records))


def shuffled_json(folder: Path, records: int) -> None:
    """Each record has the 500 members in another order."""
    shuffled = random.Random(1).sample
    _write(folder / "wide.json", _repeated(lambda n: _json(shuffled([*_wide_row(n).items()], 500)), records))


def wide_csv(folder: Path, records: int) -> None:
    def record(n: int) -> str:
        return ",".join("" if value is None else str(value) for value in _wide_row(n).values()) + "\n"

    _write(folder / "wide.csv", [f"{','.join(_wide_row(0))}\n".encode(), *_repeated(record, records)])


def wide_parquet(folder: Path, records: int) -> None:
    import pyarrow.parquet  # type: ignore[import-untyped]

    pyarrow.parquet.write_table(_wide_table(records), folder / "wide.parquet", row_group_size=20_000)


def wide_orc(folder: Path, records: int) -> None:
    import pyarrow.orc  # type: ignore[import-untyped]

    pyarrow.orc.write_table(_wide_table(records), folder / "wide.orc")
