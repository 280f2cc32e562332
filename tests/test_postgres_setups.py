"""PostgreSQL as it is set up in production: policies, default grants, cascades, inheritance and standbys."""

import pytest

from harness.mysql_server import HOST
from harness.postgres_server import PostgresServer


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


@pytest.mark.parametrize(
    "key",
    [
        "ALTER TABLE orders ADD CONSTRAINT k FOREIGN KEY (buyer) REFERENCES customers ON DELETE CASCADE",
        "ALTER TABLE orders ADD CONSTRAINT k FOREIGN KEY (buyer) REFERENCES customers_all ON DELETE SET NULL",
        "ALTER TABLE orders_all ADD CONSTRAINT k FOREIGN KEY (buyer) REFERENCES customers ON DELETE CASCADE",
    ],
    ids=["whole", "to a partition", "from a partition"],
)
def test_a_new_copy_of_a_parent_never_reaches_its_children(levada, source, target, key):
    for table, columns in {
        "customers": "id int PRIMARY KEY",
        "orders": "id int PRIMARY KEY, buyer int",
    }.items():
        source.execute(f"CREATE TABLE {table} ({columns})")
        target.execute(
            f"CREATE TABLE {table} ({columns}) PARTITION BY RANGE (id)",
            f"CREATE TABLE {table}_all PARTITION OF {table} DEFAULT",
        )
    source.execute("INSERT INTO customers VALUES (1)")
    source.execute("INSERT INTO orders VALUES (2, 1)")
    ends = source.url(capture="trigger"), target.url()
    sync(levada, *ends)
    target.execute(key)
    source.execute("ALTER TABLE customers ADD note text")
    assert "a foreign key" in sync(levada, *ends, status=78)
    assert target.rows("orders") == [(2, 1)]
    target.execute(key.split(" ADD ")[0] + " DROP CONSTRAINT k")
    sync(levada, *ends)
    assert (target.rows("customers"), target.rows("orders")) == ([(1, None)], [(2, 1)])


@pytest.mark.parametrize("has_stranger", [False, True])
def test_a_family_may_be_truncated_together(levada, source, target, has_stranger):
    for db in (source, target):
        db.execute("CREATE TABLE a (id int PRIMARY KEY)", "CREATE TABLE b (id int PRIMARY KEY)")
    source.execute("INSERT INTO a VALUES (1)", "INSERT INTO b VALUES (1)")
    ends = source.url(capture="trigger"), target.url()
    sync(levada, *ends)
    target.execute(
        "ALTER TABLE b ADD FOREIGN KEY (id) REFERENCES a ON DELETE CASCADE",
        "CREATE TABLE stranger (id int REFERENCES b ON DELETE CASCADE)",
        *["INSERT INTO stranger VALUES (1)"] * has_stranger,
    )
    source.execute("TRUNCATE a, b")
    errors = sync(levada, *ends, status=78 if has_stranger else 0)
    assert ("rows of public.stranger" in errors) == has_stranger
    assert target.rows("a") == target.rows("b") == target.rows("stranger") == [(1,)] * has_stranger


def test_a_full_server_is_an_outage_whatever_the_role_is_called(levada, source):
    role = f"certificates_{source.database}"
    source.execute(f"CREATE USER {role} CONNECTION LIMIT 0")
    outcome = levada.run("validate", "--from", source.url(user=role, capture="copy"))
    assert outcome.status == 1
    assert "too many connections" in outcome.stdout + outcome.stderr


def test_a_rule_that_keeps_rows_does_not_have_them_doubled(levada, source, target):
    for db in (source, target):
        db.execute("CREATE TABLE t (v text)")
    target.execute("CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING")
    source.execute("INSERT INTO t VALUES ('x')")
    ends = source.url(capture="trigger"), target.url()
    sync(levada, *ends)
    source.execute("ALTER TABLE t ALTER v TYPE varchar(9)")
    assert "rows are left" in sync(levada, *ends, status=78)
    assert target.rows("t") == [("x",)]


def test_what_is_committed_outlasts_a_crash_of_a_target_that_commits_in_memory(levada, tmp_path):
    (tmp_path / "rows.csv").write_text("id\n1\n")
    with PostgresServer("synchronous_commit=off", "wal_writer_delay=10000") as server:
        sync(
            levada, f"file:{tmp_path}/rows.csv", f"postgres://postgres@{HOST}:{server.port}/postgres?table=t"
        )
        server.kill()
        with server.start().connect() as connection:
            assert connection.run("SELECT id FROM t") == [[1]]


def test_a_trigger_does_not_log_for_an_account_what_a_policy_hides_from_it(levada, source, account):
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY)",
        f"GRANT CREATE ON SCHEMA public TO {account}",
        f"ALTER TABLE t OWNER TO {account}, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
    )
    url = source.url(user=account, capture="trigger", row_security="true")
    assert "a trigger logs every row" in sync(levada, url, "-", status=78)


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


def test_a_row_that_lies_in_an_heir_of_the_target_is_updated_there(levada, source, target):
    for db in (source, target):
        db.execute("CREATE TABLE m (id int PRIMARY KEY, v text)")
    target.execute("CREATE TABLE m1 () INHERITS (m)", "INSERT INTO m1 VALUES (1, 'old')")
    source.execute("INSERT INTO m VALUES (1, 'new')")
    sync(levada, source.url(capture="copy"), target.url())
    assert target.rows("m") == target.rows("m1") == [(1, "new")]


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
