"""Databases at the far end of a slow link, where levada chooses other statements and sends many at once."""

import pytest

from harness.databases import on
from harness.processes import wait_until
from harness.proxy import SlowProxy
from sql_targets import assert_mirrors

ROUND_TRIP = 0.004
TABLES = [f"t{number}" for number in range(30)]


@pytest.fixture
def link(db):
    with SlowProxy(db.server.port, ROUND_TRIP) as proxy:
        yield proxy


def across(link, db, **options):
    return db.url(**options).replace(f":{db.server.port}/", f":{link.port}/")


def make_tables(db, tables=TABLES):
    for table in tables:
        db.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, name varchar(200), amount int)")
        db.insert(table, [(number, f"it's; {number} \\", 0) for number in range(50)])


@on("mysql", "mariadb", "postgres")
def test_a_commit_to_many_tables_takes_few_round_trips(levada, new_db, db, link):
    source = new_db("mysql")
    make_tables(source)
    with levada.start("run", "--from", source.url(), "--to", across(link, db)) as live:

        def change_all(amount):
            updates = [f"UPDATE {table} SET amount = {amount}" for table in TABLES]
            deletes = [f"DELETE FROM {table} WHERE id = {amount}" for table in TABLES]
            source.execute("BEGIN", *updates, *deletes, "COMMIT")
            arrived = f"SELECT count(*) FROM t0 WHERE amount = {amount}"
            wait_until(lambda: TABLES[-1] in db.tables() and db.scalar(arrived), "the changes")

        live.wait_for_log("copy finished")
        wait_until(lambda: set(TABLES) <= set(db.tables()), "the tables")
        change_all(1)
        before = link.round_trips
        change_all(2)
        assert link.round_trips - before < len(TABLES) / 2
        live.terminate().check()
    assert_mirrors(source, db)


@on("mysql", "mariadb", "postgres")
def test_more_rows_than_one_round_trip_carries_arrive_whole(levada, new_db, db, link):
    source = new_db("mysql")
    make_tables(source, ["t"])
    source.insert("t", ((number, f"{number}'" * 25, 0) for number in range(50, 25_000)))
    levada.once(source.url(), "--to", across(link, db))
    source.execute("UPDATE t SET amount = id % 7", "DELETE FROM t WHERE id % 3 = 0")
    levada.once(source.url(), "--to", across(link, db))
    assert_mirrors(source, db)


@on("mysql", "mariadb", "postgres")
def test_a_statement_that_fails_among_others_is_named_and_none_is_committed(levada, new_db, db, link):
    source = new_db("mysql")
    make_tables(source, TABLES[:5])
    command = ["run", "--once", "--from", source.url(), "--to", across(link, db)]
    levada.run(*command).check()
    db.execute("ALTER TABLE t2 ADD CONSTRAINT small CHECK (amount < 5)")
    source.execute("BEGIN", *(f"UPDATE {table} SET amount = 9" for table in TABLES[:5]), "COMMIT")

    refused = levada.run(*command)
    assert (refused.status, f"writing {db.home}.t2: " in refused.stderr) == (1, True), refused.stderr
    assert [db.scalar(f"SELECT max(amount) FROM {table}") for table in TABLES[:5]] == [0] * 5
    db.execute("ALTER TABLE t2 DROP CONSTRAINT small")
    levada.run(*command).check()
    assert_mirrors(source, db)


@on("postgres")
def test_postgres_describes_all_tables_at_once(levada, db, link):
    make_tables(db)
    records = levada.once(across(link, db, capture="diff")).records
    assert len(records) == 50 * len(TABLES)
    assert link.round_trips < 2 * len(TABLES)
