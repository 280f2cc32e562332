"""A whole database to the lake: each table ends equal to its source."""

import datetime
import json
import random
import shutil
from contextlib import suppress
from decimal import Decimal

import pymysql
import pytest

from harness import lake
from harness.installs import REPOSITORY
from harness.lake import bag, read

both_types = pytest.mark.parametrize("kind", ["cow", "mor"])


class Mirror:
    def __init__(self, levada, mysql, database, root):
        self.levada, self.mysql, self.database, self.root = levada, mysql, database, root
        self.options = {}

    def sync(self, *statements):
        self.mysql.execute(*statements)
        sink = lake.url(self.root / "{table}", **self.options)
        return self.levada.once(self.mysql.url(self.database), "--to", sink)

    def check(self, *statements, dropped=()):
        """Runs the statements and the pipeline, and compares every table, less its `dropped` columns."""
        self.sync(*statements)
        for (name,) in self.mysql.query("SHOW TABLES"):
            rows = read(self.root / name)
            kept = ({column: value for column, value in row.items() if column not in dropped} for row in rows)
            assert bag(kept) == bag(self.mysql.query_dicts(f"SELECT * FROM {name}")), name


@pytest.fixture
def mirror(levada, mysql, database, tmp_path):
    return Mirror(levada, mysql, database, tmp_path / "lake")


@both_types
def test_rows_are_copied_and_then_followed(mirror, kind):
    mirror.options = {"type": kind, "partition": "city"}
    mirror.check(
        "CREATE TABLE orders (id INT PRIMARY KEY, city VARCHAR(9), n INT)",
        "CREATE TABLE visits (page VARCHAR(9), n INT)",
        "INSERT INTO orders VALUES (1, 'a', 1), (2, 'a', 2), (3, 'b', 3)",
        "INSERT INTO visits VALUES ('x', 1), ('x', 1), ('x', 1), (NULL, NULL), ('', 2)",
    )
    mirror.check(
        "UPDATE orders SET city = 'b' WHERE id = 1",
        "UPDATE orders SET id = 4 WHERE id = 2",
        "DELETE FROM orders WHERE id = 3",
        "DELETE FROM visits WHERE page = 'x' LIMIT 1",
        "UPDATE visits SET n = 9 WHERE page = 'x' LIMIT 1",
        "CREATE TABLE later (a VARCHAR(9), b INT, PRIMARY KEY (a, b))",
        "INSERT INTO later VALUES ('', 1)",
    )
    partitions = {row["id"]: row["_hoodie_partition_path"] for row in read(mirror.root / "orders", meta=True)}
    assert partitions == {1: "b", 4: "a"}
    mirror.check(
        "INSERT INTO orders VALUES (5, NULL, 5)", "TRUNCATE orders", "INSERT INTO orders VALUES (1, 'c', 0)"
    )
    mirror.check("TRUNCATE visits")


def test_a_time_that_names_directories_may_change_and_be_renamed(mirror):
    mirror.options = {"type": "mor", "partition": "born:yyyy/MM"}
    mirror.sync("CREATE TABLE t (id INT PRIMARY KEY, born DATE)", "INSERT INTO t VALUES (1, '2024-02-29')")
    mirror.sync("ALTER TABLE t RENAME COLUMN born TO day", "UPDATE t SET day = '2025-03-01'")
    assert read(mirror.root / "t") == [{"id": 1, "day": datetime.date(2025, 3, 1), "born__month": "2025/03"}]


def test_a_column_may_narrow_before_the_row_that_did_not_fit_is_seen_to_go(levada, mysql, database, tmp_path):
    for statements in (
        ["CREATE TABLE t (id BIGINT PRIMARY KEY)", "INSERT INTO t VALUES (1), (99999999999)"],
        ["DELETE FROM t WHERE id > 1", "ALTER TABLE t MODIFY id INT", "INSERT INTO t VALUES (2)"],
    ):
        mysql.execute(*statements)
        levada.once(mysql.url(database, capture="diff"), "--to", lake.url(tmp_path / "{table}"))
    assert bag(read(tmp_path / "t")) == bag([{"id": 1}, {"id": 2}])


def test_a_shard_that_is_truncated_leaves_the_merged_table(levada, mysql, database, tmp_path):
    route = {"tables": "t*", "to": "t", "merge": True, "origin_column": "shard", "key": ["shard", "id"]}
    ends = {"source": {"url": mysql.url(database)}, "sink": {"url": lake.url(tmp_path / "t")}}
    pipeline = tmp_path / "shards.yaml"
    pipeline.write_text(json.dumps(ends | {"transforms": [{"route": route}]}))
    for shard in ("t_1", "t1"):
        mysql.execute(f"CREATE TABLE {shard} (id INT PRIMARY KEY)", f"INSERT INTO {shard} VALUES (1)")
    levada.run("run", pipeline, "--once").check()
    mysql.execute("TRUNCATE t1", "INSERT INTO t1 VALUES (2)")
    levada.run("run", pipeline, "--once").check()
    rows = [{"id": 1, "shard": f"{database}.t_1"}, {"id": 2, "shard": f"{database}.t1"}]
    assert bag(read(tmp_path / "t")) == bag(rows)


@both_types
def test_schema_changes_are_followed(mirror, kind):
    mirror.options = {"type": kind}
    mirror.check(
        "CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(9))",
        "CREATE TABLE keyless (a INT, b INT)",
        "INSERT INTO t VALUES (1, 10, 'long text'), (2, 20, 'y')",
        "INSERT INTO keyless VALUES (1, 1), (1, 2), (1, 2)",
    )
    mirror.check("ALTER TABLE t ADD c INT", "UPDATE t SET c = 1 WHERE id = 1")
    mirror.check("ALTER TABLE t ADD d INT DEFAULT 7")
    mirror.check("ALTER TABLE t MODIFY a BIGINT", "UPDATE t SET a = 1 << 40 WHERE id = 2")
    mirror.check("SET sql_mode = ''", "ALTER TABLE t MODIFY b VARCHAR(2)")
    mirror.check("ALTER TABLE t RENAME COLUMN id TO k, RENAME COLUMN c TO e", "DELETE FROM t WHERE k = 2")
    mirror.check("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (k, a)", "UPDATE t SET b = 'z'")
    mirror.check("ALTER TABLE t MODIFY d VARCHAR(5)", "INSERT INTO t (k, a, d) VALUES (3, 3, 'text')")
    mirror.check("ALTER TABLE t DROP e", "ALTER TABLE t ADD e INT")
    mirror.check(
        "ALTER TABLE keyless RENAME COLUMN b TO gone", "ALTER TABLE keyless DROP gone", dropped=["gone"]
    )
    mirror.check("DELETE FROM keyless LIMIT 2", dropped=["gone"])
    assert [row["gone"] is not None for row in read(mirror.root / "keyless")] == [True]
    mirror.check("ALTER TABLE keyless ADD id INT AUTO_INCREMENT PRIMARY KEY", dropped=["gone"])

    mirror.check("RENAME TABLE t TO u", "DROP TABLE keyless")
    assert len(read(mirror.root / "keyless")) == 1
    mirror.check("CREATE TABLE keyless (a VARCHAR(3))", "CREATE TABLE t (x INT)", "INSERT INTO t VALUES (1)")


@pytest.mark.parametrize("format", ["debezium-json", "canal-json", "maxwell-json"])
def test_changes_that_come_through_kafka_as_json_are_followed(mirror, kafka, format):
    topic, source = f"{mirror.database}-{format}", mirror.mysql.url(mirror.database)
    sink = lake.url(mirror.root / "{table}", type="mor", partition="shop")
    for statements in (
        [
            "CREATE TABLE orders (id INT PRIMARY KEY, shop INT, note TEXT)",
            "CREATE TABLE visits (shop INT, page TEXT)",
            "INSERT INTO orders VALUES (1, NULL, NULL), (2, 5, 'b'), (3, 5, 'c')",
            "INSERT INTO visits VALUES (NULL, 'x'), (1, 'x'), (1, 'x'), (2, NULL)",
        ],
        [
            "UPDATE orders SET shop = 6, note = NULL WHERE id = 2",
            "UPDATE orders SET id = 4 WHERE id = 3",
            "ALTER TABLE orders ADD n BIGINT",
            "UPDATE orders SET n = 9 WHERE id = 1",
            "DELETE FROM visits WHERE shop = 1 LIMIT 1",
            "UPDATE visits SET page = 'y' WHERE shop = 2",
        ],
        ["DELETE FROM orders WHERE id = 2", "DELETE FROM visits WHERE shop IS NULL"],
    ):
        mirror.mysql.execute(*statements)
        mirror.levada.once(source, "--to", kafka.url(topic, format=format))
        mirror.levada.once(kafka.url(topic, format=format), "--to", sink)
        for name in ("orders", "visits"):
            assert bag(read(mirror.root / name)) == bag(mirror.mysql.query_dicts(f"SELECT * FROM {name}"))


def test_a_dropped_table_may_be_removed_but_is_then_past_restoring(levada, mirror):
    mirror.check(
        "CREATE TABLE old (id INT PRIMARY KEY)",
        "INSERT INTO old VALUES (1)",
        "CREATE TABLE t AS SELECT 1 AS n",
    )
    levada.run("hudi", "savepoint", mirror.root / "t").check()
    mirror.check("RENAME TABLE old TO new")
    shutil.rmtree(mirror.root / "old")
    mirror.check("INSERT INTO new VALUES (2)")
    assert "has been removed since" in levada.run("hudi", "restore", mirror.root / "t").stderr
    levada.run("hudi", "rollback", mirror.root / "new").check()
    mirror.check("CREATE TABLE old (n INT)", "INSERT INTO old VALUES (3)")


def test_partial_images_are_completed_from_the_table(mirror):
    mirror.options = {"type": "mor", "partition": "city"}
    mirror.check(
        "CREATE TABLE t (id INT PRIMARY KEY, city VARCHAR(9), a INT, b TEXT)",
        "INSERT INTO t VALUES (1, 'x', 1, 'one'), (2, 'x', 2, 'two'), (3, 'y', 3, NULL)",
    )
    mirror.check(
        "SET binlog_row_image = MINIMAL",
        "UPDATE t SET a = a + 10",
        "UPDATE t SET city = 'z' WHERE id = 1",
        "UPDATE t SET id = 4 WHERE id = 1",
        "UPDATE t SET b = NULL WHERE id = 2",
        "DELETE FROM t WHERE id = 3",
    )


FAMILY = [
    "CREATE TABLE users (id INT PRIMARY KEY, code VARCHAR(9) UNIQUE)",
    """CREATE TABLE orders (id INT PRIMARY KEY, user_id INT,
       FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE)""",
    """CREATE TABLE items (id INT PRIMARY KEY, order_id INT,
       FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE SET NULL)""",
    """CREATE TABLE notes (id INT PRIMARY KEY, code VARCHAR(9),
       FOREIGN KEY (code) REFERENCES users (code) ON DELETE SET NULL ON UPDATE CASCADE)""",
    """CREATE TABLE tags (user_id INT, id INT, PRIMARY KEY (user_id, id),
       FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE)""",
    """CREATE TABLE clicks (order_id INT, id INT,
       FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE)""",
    """CREATE TABLE tree (id INT PRIMARY KEY, parent INT,
       FOREIGN KEY (parent) REFERENCES tree (id) ON DELETE CASCADE)""",
]


@pytest.mark.parametrize(("kind", "seed"), [("cow", 1), ("mor", 2)])
def test_random_changes_cascade_through_every_level(mirror, mysql, kind, seed):
    draw = random.Random(seed)

    def statement():
        a, b, code = draw.randrange(8), draw.randrange(8), draw.choice("abcdefABCDEF")
        inserts = [f"users VALUES ({a}, '{code}')", f"notes VALUES ({a}, '{code}')"]
        inserts += [f"{table} VALUES ({a}, {b})" for table in ("orders", "items", "tags", "clicks", "tree")]
        others = [f"DELETE FROM {table} WHERE id = {a}" for table in ("users", "orders", "tree")]
        others += [f"UPDATE {table} SET id = {b} WHERE id = {a}" for table in ("users", "orders")]
        others += [
            f"UPDATE users SET code = '{code}' WHERE id = {a}",
            f"UPDATE orders SET user_id = {b} WHERE id = {a}",
            f"INSERT INTO tree VALUES ({a}, NULL)",
        ]
        return f"INSERT INTO {draw.choice(inserts)}" if draw.random() < 0.7 else draw.choice(others)

    mirror.options = {"type": kind}
    mirror.sync(*FAMILY)
    for _ in range(8):
        mysql.execute("BEGIN")
        for _ in range(200):
            with suppress(pymysql.IntegrityError, pymysql.OperationalError):
                mysql.execute(statement())
        mirror.check("COMMIT")


def words(collation):
    word = f"VARCHAR(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_{collation}"
    return [
        f"CREATE TABLE words (word {word} PRIMARY KEY)",
        f"CREATE TABLE uses (id INT PRIMARY KEY, word {word}, "
        "FOREIGN KEY (word) REFERENCES words (word) ON DELETE CASCADE)",
    ]


@pytest.mark.parametrize("collation", ["0900_ai_ci", "bin"])
def test_cascades_match_text_as_the_collation_does(mirror, collation):
    spellings = ["été", "ete", "ÉTÉ", "жук", "ЖУК", "other"]
    mirror.check(
        *words(collation),
        *(f"INSERT IGNORE INTO words VALUES ('{word}')" for word in spellings),
        *(f"INSERT INTO uses VALUES ({id}, '{word}')" for id, word in enumerate(spellings)),
    )
    mirror.check("DELETE FROM words WHERE word IN ('été', 'жук')")


def respellings(mysql, collation):
    """Pairs of texts that the server takes for equal."""
    letters = [*range(0x20, 0x180), *range(0x391, 0x3CA), *range(0x410, 0x492), *range(0x3041, 0x30F7)]
    texts = ["", *map(chr, letters), "aa", "ae", "oe", "ss", "th", "ue", "\x01", "\u200b", "😀", "🙂"]
    charset = collation.partition("_")[0]
    rows = mysql.query(
        f"SELECT t, WEIGHT_STRING(CONVERT(t USING {charset}) COLLATE {collation}) "
        "FROM JSON_TABLE(%s, '$[*]' COLUMNS (t VARCHAR(9) CHARACTER SET utf8mb4 PATH '$')) AS texts "
        f"WHERE CONVERT(CONVERT(t USING {charset}) USING utf8mb4) = t COLLATE utf8mb4_bin",
        (json.dumps([f"<{text}>" for text in texts]),),
    )
    first = {}
    return [(first[weight], text) for text, weight in rows if first.setdefault(weight, text) != text]


def test_a_cascade_reaches_a_child_under_any_rule_of_its_collation(mirror, mysql):
    collations = [
        "latin1_swedish_ci",
        "latin1_german2_ci",
        *(f"utf8mb4_{name}_ci" for name in ["general", "unicode", "0900_ai", "de_pb_0900_ai", "danish"]),
    ]
    for name in collations:
        word = f"VARCHAR(20) COLLATE {name}"
        mysql.execute(
            f"CREATE TABLE {name} (word {word} PRIMARY KEY)",
            f"CREATE TABLE {name}_uses (id INT PRIMARY KEY, word {word}, "
            f"FOREIGN KEY (word) REFERENCES {name} (word) ON DELETE CASCADE)",
            "BEGIN",
        )
        for number, (parent, child) in enumerate(respellings(mysql, name)):
            mysql.query(f"INSERT INTO {name} VALUES (%s)", (f"{number}{parent}",))
            mysql.query(f"INSERT INTO {name}_uses VALUES (%s, %s)", (number, f"{number}{child}"))
        mysql.execute("COMMIT")
    mirror.check()
    mirror.check(*(f"DELETE FROM {name} WHERE word NOT LIKE '7%'" for name in collations))


def test_codes_that_some_other_collation_takes_for_equal_keep_their_own_children(mirror):
    create_words, create_uses = words("0900_ai_ci")
    mirror.check(
        create_words,
        create_uses.replace("ON DELETE", "ON UPDATE CASCADE ON DELETE"),
        "INSERT INTO words VALUES ('AU'), ('AW'), ('AI'), ('AY')",
        "INSERT INTO uses VALUES (1, 'AU'), (2, 'AW'), (3, 'ai'), (4, 'AY')",
    )
    mirror.check(
        "UPDATE words SET word = 'NZ' WHERE word = 'AU'", "DELETE FROM words WHERE word IN ('AW', 'AY')"
    )


@pytest.mark.parametrize(
    ("collation", "parents", "child"),
    [("0900_as_ci", ["e", "é"], "É"), ("german2_ci", ["o", "oe"], "ö"), ("roman_ci", ["iulius"], "julius")],
)
def test_a_cascade_that_only_the_collation_can_decide_stops_the_run(
    mirror, levada, mysql, database, collation, parents, child
):
    inserts = [f"INSERT INTO words VALUES ('{parent}')" for parent in parents]
    mirror.check(*words(collation), *inserts, f"INSERT INTO uses VALUES (1, '{child}')")
    mysql.execute(f"DELETE FROM words WHERE word = '{parents[0]}'")
    outcome = levada.run(
        "run", "--once", "--from", mysql.url(database), "--to", lake.url(mirror.root / "{table}")
    )
    assert outcome.status == 1
    assert "only the collation can tell" in outcome.stderr
    assert len(read(mirror.root / "uses")) == 1


def test_cascades_follow_a_renamed_parent(mirror):
    rows = ["users VALUES (1, 'a'), (2, 'b')", "orders VALUES (1, 1), (2, 2)", "items VALUES (1, 1), (2, 2)"]
    mirror.check(*FAMILY[:3], *(f"INSERT INTO {each}" for each in rows))
    mirror.check("RENAME TABLE orders TO sales", "ALTER TABLE sales RENAME COLUMN id TO number")
    mirror.check("DELETE FROM users WHERE id = 1")


def stored(value, kind):
    """What PyMySQL gives for a value of a MySQL type, as the manual says that a table holds it."""
    if value is None:
        return None
    if kind == "bit":
        return int.from_bytes(value)
    if isinstance(value, datetime.timedelta):
        return value // datetime.timedelta(microseconds=1)
    return value.replace(tzinfo=datetime.UTC) if isinstance(value, datetime.datetime) else value


@both_types
def test_every_type_arrives_without_loss(mirror, mysql, database, kind):
    mirror.options = {"type": kind}
    script = (REPOSITORY / "tests/data/types.sql").read_text()
    mysql.run_script(
        "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '';"
        + script[script.index("CREATE TABLE types") : script.index("CREATE TABLE changes")]
        + "ALTER TABLE types ADD wide DECIMAL(65, 30); UPDATE types SET wide = 1e-30 * id - 1e-30;",
        database,
    )
    mirror.sync()
    mirror.sync("SET time_zone = '+00:00', sql_mode = ''", "UPDATE types SET dflt = 9 WHERE id IN (1, 4)")

    query = "SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = %s"
    kinds = dict(mysql.query(query, (database,)))
    rows = {row["id"]: row for row in read(mirror.root / "types")}
    source = mysql.query_dicts("SELECT *, f * 1e0 AS exact_f, CAST(dmd AS DOUBLE) AS exact_dmd FROM types")
    assert len(rows) == len(source) == 5
    for expected in source:
        row = rows[expected["id"]]
        for rounded in ("f", "dmd"):  # SELECT shows fewer digits than these hold.
            expected[rounded] = expected.pop(f"exact_{rounded}")
        for name, value in expected.items():
            if kinds[name] in ("date", "datetime", "timestamp") and isinstance(value, str):
                assert (row[name], row[f"{name}__invalid"]) == (None, value)
            elif name == "wide":
                assert "E" not in row[name]
                assert Decimal(row[name]) == value
            elif name == "j" and value is not None:
                assert json.loads(row[name]) == json.loads(value, strict=False)
            else:
                assert row[name] == stored(value, kinds[name]), name


def test_two_tables_may_not_share_a_path(levada, mysql, database, tmp_path):
    for name in "ab":
        mysql.execute(f"CREATE TABLE {name} (id INT PRIMARY KEY)", f"INSERT INTO {name} VALUES (1)")
    outcome = levada.run("run", "--from", mysql.url(database), "--to", lake.url(tmp_path / "all"), "--once")
    assert outcome.status == 78
    assert "would be written to it" in outcome.stderr
