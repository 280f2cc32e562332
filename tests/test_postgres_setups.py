"""PostgreSQL as it is set up in production: policies, default grants, cascades, inheritance and standbys."""

import pytest

from harness.mysql_server import HOST
from harness.postgres_server import PostgresServer

FAMILY = [
    "CREATE TABLE a_top (id int PRIMARY KEY)",
    "CREATE TABLE b_middle (id int PRIMARY KEY, top int REFERENCES a_top ON DELETE {} DEFERRABLE)",
    "CREATE TABLE c_low (id int PRIMARY KEY, middle int REFERENCES b_middle ON DELETE CASCADE DEFERRABLE)",
]


@pytest.fixture
def source(new_db):
    return new_db("postgres")


@pytest.fixture
def target(new_db):
    return new_db("postgres")


@pytest.fixture
def account(source):
    """One that is no superuser."""
    name = f"plain_{source.database}"
    source.execute(f"CREATE USER {name}")
    return name


def sync(levada, source, sink, status=0):
    outcome = levada.run("run", "--once", "--name", "p", "--from", source, "--to", sink)
    assert outcome.status == status, outcome.stderr
    return outcome.stderr


def make_family(source, target, action):
    for db in (source, target):
        db.execute(*(statement.format(action) for statement in FAMILY))
    source.execute(
        "INSERT INTO a_top VALUES (1)",
        "INSERT INTO b_middle VALUES (2, 1)",
        "INSERT INTO c_low VALUES (3, 2)",
    )


def test_rows_that_a_policy_hides_are_not_taken_for_deleted(levada, source, target, account):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY)",
        "INSERT INTO t VALUES (1), (2)",
        f"GRANT SELECT ON t TO {account}",
    )
    url = source.url(user=account, capture="diff")
    sync(levada, url, target.url())
    source.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY p ON t USING (id = 1)")
    assert "BYPASSRLS" in sync(levada, url, target.url(), status=78)
    assert levada.run("verify", "--name", "p", "--from", url, "--to", target.url()).status == 78
    assert target.rows("t") == [(1,), (2,)]
    sync(levada, url + "&row_security=true", target.url())
    assert target.rows("t") == [(1,)]
    source.execute(f"ALTER USER {account} BYPASSRLS")
    sync(levada, url, target.url())
    assert target.rows("t") == [(1,), (2,)]


def test_a_policy_of_the_target_does_not_swallow_a_deletion(levada, source, target, account):
    for db in (source, target):
        db.execute("CREATE TABLE t (id int PRIMARY KEY)")
    source.execute("INSERT INTO t VALUES (1), (2)")
    target.execute(f"GRANT CREATE ON SCHEMA public TO {account}", f"GRANT ALL ON t TO {account}")
    ends = source.url(capture="trigger"), target.url(user=account)
    sync(levada, *ends)
    target.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY p ON t FOR SELECT USING (true)")
    source.execute("DELETE FROM t WHERE id = 1")
    assert "BYPASSRLS" in sync(levada, *ends, status=78)
    target.execute(f"ALTER USER {account} BYPASSRLS")
    sync(levada, *ends)
    assert target.rows("t") == [(2,)]


def test_a_trigger_log_gets_no_default_privileges(levada, source, target, account):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY)",
        f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {account}, PUBLIC",
        f"ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO {account}",
        f"GRANT INSERT ON t TO {account}",
    )
    sync(levada, source.url(capture="trigger"), target.url())
    (log,) = set(source.tables()) - {"t"}
    rights = [
        f"has_table_privilege('{account}', '{log}', 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')",
        f"has_function_privilege('{account}', '{log}()', 'EXECUTE')",
    ]
    assert source.query(f"SELECT {', '.join(rights)}") == [(False, False)]
    source.execute(f"SET ROLE {account}", "INSERT INTO t VALUES (1)", "RESET ROLE")
    sync(levada, source.url(capture="trigger"), target.url())
    assert target.rows("t") == [(1,)]


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_a_new_copy_of_a_parent_never_reaches_its_children(levada, source, target, action):
    make_family(source, target, action)
    ends = source.url(capture="trigger"), target.url()
    sync(levada, *ends)
    source.execute("ALTER TABLE a_top ADD note text")
    assert "would then delete or change rows of public.b_middle" in sync(levada, *ends, status=78)
    assert (target.rows("b_middle"), target.rows("c_low")) == ([(2, 1)], [(3, 2)])
    target.execute("ALTER TABLE b_middle DROP CONSTRAINT b_middle_top_fkey")
    sync(levada, *ends)
    assert [target.rows(table) for table in source.tables()[:3]] == [[(1, None)], [(2, 1)], [(3, 2)]]


def test_a_family_may_be_truncated_together_but_not_without_its_grandchildren(levada, source, target):
    make_family(source, target, "CASCADE")
    ends = source.url(capture="trigger"), target.url()
    sync(levada, *ends)
    source.execute("TRUNCATE a_top CASCADE")
    sync(levada, *ends)
    assert [target.rows(table) for table in source.tables()[:3]] == [[], [], []]

    source.execute(
        "INSERT INTO a_top VALUES (1)",
        "INSERT INTO b_middle VALUES (2, 1)",
        "INSERT INTO c_low VALUES (3, 2)",
    )
    sync(levada, *ends)
    source.execute("ALTER TABLE c_low DROP CONSTRAINT c_low_middle_fkey", "TRUNCATE a_top CASCADE")
    assert "rows of public.c_low" in sync(levada, *ends, status=78)
    assert target.rows("c_low") == [(3, 2)]


def test_a_round_of_diff_satisfies_a_deferrable_foreign_key(levada, source, target):
    for db in (source, target):
        db.execute(
            "CREATE TABLE users (id int PRIMARY KEY)",
            "CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES users DEFERRABLE)",
        )
    source.execute("INSERT INTO users VALUES (1)", "INSERT INTO orders SELECT generate_series(1, 50000), 1")
    sync(levada, source.url(capture="diff"), target.url())
    assert target.scalar("SELECT count(*) FROM orders") == 50000


def test_a_table_and_its_heir_are_not_both_written(levada, source, target):
    for db in (source, target):
        db.execute("CREATE TABLE m (id int PRIMARY KEY)", "CREATE TABLE m1 (PRIMARY KEY (id)) INHERITS (m)")
    source.execute("INSERT INTO m VALUES (1)", "INSERT INTO m1 VALUES (2)")
    assert "would be doubled" in sync(levada, source.url(capture="diff"), target.url(), status=78)
    sync(levada, source.url(capture="diff", exclude="m1"), target.url())
    assert target.rows("m") == [(1,), (2,)]


@pytest.mark.parametrize(
    "making",
    [
        ["CREATE UNLOGGED TABLE t (id int PRIMARY KEY)"],
        [
            "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id)",
            "CREATE UNLOGGED TABLE part PARTITION OF t DEFAULT",
        ],
    ],
    ids=["whole", "partition"],
)
def test_a_table_that_a_crash_empties_is_neither_written_nor_given_triggers(levada, source, target, making):
    for db in (source, target):
        db.execute(*making)
    source.execute("INSERT INTO t VALUES (1)")
    assert "fires no trigger" in sync(levada, source.url(capture="trigger"), "-", status=78)
    assert "would lose its rows" in sync(levada, source.url(capture="diff"), target.url(), status=78)


def test_of_several_hosts_the_primary_is_read(levada, postgres):
    def reads_standby(*servers):
        hosts = ",".join(f"{HOST}:{server.port}" for server in servers)
        query = "source.query=SELECT pg_is_in_recovery() AS standby"
        (record,) = levada.once(f"postgres://postgres@{hosts}/postgres?capture=copy", "--set", query).records
        return record["after"]["standby"]

    standby = PostgresServer()
    (standby.data / "standby.signal").touch()
    with standby:
        assert (reads_standby(standby), reads_standby(standby, postgres)) == (True, False)
