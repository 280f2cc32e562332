"""What foreign keys do to child rows, which the binlog omits, becomes explicit events."""

import pytest

from harness.churn import NUMBERS, Churn
from harness.slow_run import SlowRun

SCHEMA = """
CREATE TABLE users (id INT PRIMARY KEY, code VARCHAR(9) UNIQUE);
CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, pad TEXT,
  FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE items (id INT PRIMARY KEY, order_id INT, pad TEXT,
  FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
CREATE TABLE notes (id INT PRIMARY KEY, user_code VARCHAR(9),
  FOREIGN KEY (user_code) REFERENCES users (code) ON DELETE SET NULL ON UPDATE SET NULL);
"""
ROWS = """
INSERT INTO users VALUES (1, 'a'), (2, NULL), (3, 'c');
INSERT INTO orders VALUES (10, 1, ''), (20, 2, ''), (30, 3, '');
INSERT INTO items VALUES (100, 10, ''), (200, 20, ''), (300, 30, '');
INSERT INTO notes VALUES (1000, 'a'), (3000, 'c');
"""


class Mirror:
    """A consumer that applies cascades to its own rows, through every level, as the manual says to."""

    def __init__(self, tables, children):
        self.tables = {name: {} for name in tables}
        self.children = children

    def apply(self, records):
        for each in records:
            rows, op, before, after = (
                self.tables[each["tableName"]],
                each["op"],
                each["before"],
                each["after"],
            )
            if op == "TRUNCATE":
                rows.clear()
            elif op.startswith("CASCADE"):
                self.cascade(each["tableName"], before, after)
            else:
                assert not before or rows.pop(before["id"]) == before
                assert not after or rows.setdefault(after["id"], after) is after
        return self

    def cascade(self, table, match, change):
        ((column, value),) = match.items()
        for row in [row for row in self.tables[table].values() if row[column] == value]:
            if change:
                row.update(change)
                continue
            self.tables[table].pop(row["id"], None)
            for child, reference in self.children.get(table, ()):
                self.cascade(child, {reference: row["id"]}, {})

    def assert_equals(self, server):
        for name, rows in self.tables.items():
            assert rows == {row["id"]: row for row in server.query_dicts(f"SELECT * FROM {name}")}, name


def shop_mirror():
    return Mirror(["users", "orders", "items", "notes"], {"orders": [("items", "order_id")]})


def shapes(records):
    return [(each["tableName"], each["op"], each["before"], each["after"]) for each in records]


def test_each_action_follows_the_change_that_set_it_off(mysql, database, levada):
    mysql.run_script(SCHEMA + ROWS, database)
    start = mysql.position()
    mysql.execute("UPDATE users SET id = 4, code = 'd' WHERE id = 3", "DELETE FROM users WHERE id < 3")
    mysql.execute("UPDATE orders SET pad = 'x'", "SET foreign_key_checks = 0", "DELETE FROM users")
    assert shapes(levada.once(mysql.url(database, start=start)).records) == [
        ("users", "UPDATE", {"id": 3, "code": "c"}, {"id": 4, "code": "d"}),
        ("notes", "CASCADE_SET_NULL", {"user_code": "c"}, {"user_code": None}),
        ("orders", "CASCADE_UPDATE", {"user_id": 3}, {"user_id": 4}),
        ("users", "DELETE", {"id": 1, "code": "a"}, {}),
        ("notes", "CASCADE_SET_NULL", {"user_code": "a"}, {"user_code": None}),
        ("orders", "CASCADE_DELETE", {"user_id": 1}, {}),
        ("users", "DELETE", {"id": 2, "code": None}, {}),
        ("orders", "CASCADE_DELETE", {"user_id": 2}, {}),
        ("orders", "UPDATE", {"id": 30, "user_id": 4, "pad": ""}, {"id": 30, "user_id": 4, "pad": "x"}),
        ("users", "DELETE", {"id": 4, "code": "d"}, {}),
    ]


@pytest.mark.parametrize("known_from", ["the server", "the binlog"])
def test_an_ordinary_schema_mirrors_on_every_server(any_server, database, levada, tmp_path, known_from):
    """MySQL 9.6 logs the child rows itself, so it gets no cascade events."""
    arguments = (any_server.url(database), "--state", tmp_path)
    if known_from == "the binlog":
        levada.once(*arguments)
    any_server.run_script(SCHEMA + ROWS, database)
    mirror = shop_mirror().apply(levada.once(*arguments).records)
    any_server.execute("UPDATE users SET id = 4, code = 'd' WHERE id = 3", "DELETE FROM users WHERE id = 1")
    records = levada.once(*arguments).records
    assert any("CASCADE" in each["op"] for each in records) == (any_server.flavour != "9")
    mirror.apply(records).assert_equals(any_server)


def test_a_format_that_cannot_say_cascades_names_their_tables_at_the_start(mysql, database, levada):
    mysql.run_script(SCHEMA, database)
    url = mysql.url(database, exclude="notes")
    warned = levada.once(url, "--set", "sink.format=debezium-json").stderr
    assert f"cascade to {database}.items, {database}.orders, and this format cannot" in warned
    assert "cascade" not in levada.once(url).stderr


def test_a_key_to_a_missing_table_follows_one_that_passes_through_its_name(mysql, database, levada):
    """InnoDB does so, though information_schema goes on showing the missing name."""
    live = levada.follow(mysql.url(database))
    mysql.run_script(
        """SET foreign_key_checks = 0; CREATE TABLE a (id INT PRIMARY KEY); INSERT INTO a VALUES (1);
        CREATE TABLE child (a INT, FOREIGN KEY (a) REFERENCES missing (id) ON DELETE CASCADE);
        INSERT INTO child VALUES (1); RENAME TABLE a TO missing, missing TO b;
        SET foreign_key_checks = 1; DELETE FROM b; CREATE TABLE last SELECT 1 AS id""",
        database,
    )
    records = live.wait_for(lambda records: records and records[-1]["tableName"] == "last")
    assert mysql.query("SELECT * FROM child") == []
    assert ("child", "CASCADE_DELETE", {"a": 1}, {}) in shapes(records)


def test_a_parent_that_is_not_captured_still_cascades(mysql, database, levada):
    mysql.run_script(SCHEMA + ROWS, database)
    start = mysql.position()
    mysql.execute("DELETE FROM users WHERE id = 1")
    records = levada.once(mysql.url(database, tables="orders", start=start)).records
    assert shapes(records) == [("orders", "CASCADE_DELETE", {"user_id": 1}, {})]

    outcome = levada.run("run", "--once", "--from", mysql.url(database, tables="items", start=start))
    assert outcome.status != 0
    assert f"add {database}.orders to tables" in outcome.stderr


def test_a_minimal_image_that_lacks_the_referenced_column_is_a_gap(mysql, database, levada):
    mysql.run_script(SCHEMA + ROWS, database)
    start = mysql.position()
    mysql.execute("SET binlog_row_image = MINIMAL", "DELETE FROM users WHERE id = 1")
    outcome = levada.run("run", "--once", "--from", mysql.url(database, start=start))
    assert outcome.status == 1
    assert "lacks the column code" in outcome.stderr
    assert len(levada.once(mysql.url(database, start=start, exclude="notes")).lines) == 2


def test_cascades_during_a_copy_leave_the_mirror_exact(mysql, database, levada, tmp_path):
    mysql.run_script(
        f"""{SCHEMA} INSERT INTO users SELECT n, n FROM {NUMBERS} WHERE n < 3000;
        INSERT INTO orders SELECT n, n % 3000, REPEAT('o', 500) FROM {NUMBERS} WHERE n < 6000;
        INSERT INTO items SELECT n, n % 6000, REPEAT('i', 500) FROM {NUMBERS} WHERE n < 9000;""",
        database,
    )

    def write(chance):
        n = chance.randrange(3000)
        return chance.choice([
            f"DELETE FROM users WHERE id = {n}", f"UPDATE users SET id = id + 3000 WHERE id = {n}",
            f"UPDATE items SET pad = 'new' WHERE id = {3 * n}",
            f"INSERT INTO items VALUES ({9000 + n}, {n}, '')",
        ])  # fmt: skip

    with Churn(mysql, database, write, sessions=2, pause=0.01):
        run = SlowRun(levada, mysql.url(database), tmp_path)
        run.read_copy()
    records = run.finish()
    assert any(each["op"] == "CASCADE_DELETE" for each in records)
    assert not any(each["op"] == "TRUNCATE" for each in records)
    shop_mirror().apply(records).assert_equals(mysql)


def test_a_table_that_cascades_to_itself_during_its_copy(mysql, database, levada, tmp_path):
    mysql.execute(
        "CREATE TABLE tree (id INT PRIMARY KEY, parent INT, pad TEXT, "
        "FOREIGN KEY (parent) REFERENCES tree (id) ON DELETE CASCADE)",
        f"INSERT INTO tree SELECT n, IF(n < 18000, n + 1000, NULL), REPEAT('t', 400) FROM {NUMBERS} "
        "WHERE n < 19000 ORDER BY n DESC",
    )
    run = SlowRun(levada, mysql.url(database), tmp_path)
    run.read(500)
    mysql.execute("DELETE FROM tree WHERE id = 14000")
    Mirror(["tree"], {"tree": [("tree", "parent")]}).apply(run.finish()).assert_equals(mysql)
