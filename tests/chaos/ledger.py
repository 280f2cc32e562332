"""What a consumer of a stream of changes holds, and what it may fairly complain of."""

from chaos.origins import COLUMNS


def row_of(image):
    return tuple(image[column] for column in COLUMNS) if image else None


class Ledger:
    """Applies changes as they come, and fails on the first that shows a loss, or a repeat if `is_exact`."""

    def __init__(self, is_exact, gets_every_change):
        self._is_exact = is_exact
        self._gets_every_change = gets_every_change
        self._rows = {}
        self._seen = set()
        self._newest = {}  # The rows as they would be had nothing come twice.

    def rows(self):
        return sorted(self._rows.values())

    def take(self, record):
        """A five-field change, or a bare record."""
        if "op" in record:
            self.apply(record["op"], row_of(record["before"]), row_of(record["after"]))
        else:
            self.apply("CREATE", None, row_of(record))

    def apply(self, op, before, after):
        if op == "TRUNCATE":
            assert not (self._gets_every_change and self._rows), "a new copy stands in for lost changes"
            for kept in (self._rows, self._seen, self._newest):
                kept.clear()
            return
        change = (after is None, after or before)
        if change in self._seen:
            assert not self._is_exact, f"doubled: {op} {before} {after}"
        else:
            self._check_follows(op, before, after)
            self._seen.add(change)
            _put(self._newest, before, after)
        _put(self._rows, before, after)

    def _check_follows(self, op, before, after):
        last = self._newest.get((after or before)[0])
        if self._gets_every_change or (before and self._is_exact):
            assert before == last, f"lost: {op} {before} {after} does not follow {last}"
        elif self._is_exact and last:
            assert after[1] > last[1], f"out of order: {op} {after} follows {last}"


def _put(rows, before, after):
    if after:
        rows[after[0]] = after
    else:
        rows.pop(before[0], None)
