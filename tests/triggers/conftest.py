"""The pipeline that most tests of capture by triggers start from."""

import pytest

from harness.databases import Database
from harness.levada import Levada
from trigger_fixtures import Capture


@pytest.fixture
def capture(levada: Levada, db: Database) -> Capture:
    """Of a table t with two rows."""
    db.execute("CREATE TABLE t (id int NOT NULL PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 10), (2, 20)")
    return Capture(levada, db)
