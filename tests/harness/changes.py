"""Short forms of five-field records, for tests that spell out what they expect."""

from collections.abc import Iterable

from harness.levada import Record


def brief(records: Iterable[Record]) -> list[tuple[object, ...]]:
    """Each record as its table, its operation, and the values of its after image, else its before."""
    return [(each["tableName"], each["op"], *(each["after"] or each["before"]).values()) for each in records]
