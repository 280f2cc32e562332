"""capture=poll, a round at a time: each run is --once, and resumes from the one before."""

import json
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from harness import lake
from harness.databases import MySqlDatabase, on
from harness.processes import wait_until

SERVERS = on("mysql", "mariadb", "postgres")


class Rounds:
    def __init__(self, levada, db, state):
        self.levada, self.db, self.state = levada, db, state
        self.options = {"capture": "poll", "tables": "t", "cursor": "at", "overlap": "0s"}

    def run(self, **options):
        self.options |= options
        source = self.db.url(**{name: value for name, value in self.options.items() if value is not None})
        return self.levada.run("run", "--from", source, "--once", "--state", self.state)

    def __call__(self, **options):
        """The operation and the id of each change."""
        return [(r["op"], (r["after"] or r["before"])["id"]) for r in self.run(**options).check().records]

    def ids(self, **options):
        return [key for _, key in self(**options)]

    @property
    def splits(self):
        return json.loads(next(self.state.glob("*/checkpoint.json")).read_text())["splits"]

    @property
    def progress(self):
        return json.loads(self.splits[f'table:"{self.db.home}"."t"'])

    def settle(self):
        """Runs rounds, which must give nothing, until the floor has passed all that was seen."""

        def has_settled():
            assert self() == []
            return not self.progress["sightings"]

        wait_until(has_settled, "the floor to rise")


@pytest.fixture
def rounds(levada, db, tmp_path):
    return Rounds(levada, db, tmp_path / "state")


def create(db, cursor_type=None):
    db.execute(f"CREATE TABLE t (id {db.serial}, v int, at {cursor_type or db.timestamp})")


def write(db, key, at=None):
    db.execute(f"INSERT INTO t VALUES ({key}, 0, {db.literal(at) if at else db.now})")


def utc(**shift):
    return f"{datetime.now(UTC) + timedelta(**shift):%Y-%m-%d %H:%M:%S.%f}"


def test_rows_come_once_and_then_as_they_change(db, rounds):
    create(db)
    assert rounds() == []
    write(db, 1)
    write(db, 2)
    assert rounds.ids() == [1, 2]
    assert rounds() == []
    db.execute(f"UPDATE t SET v = 1, at = {db.now} WHERE id = 1")
    assert rounds() == [("CREATE", 1)]
    rounds.settle()


@SERVERS
def test_an_earlier_timestamp_that_commits_later_is_read(db, rounds):
    create(db)
    slow = db.another()
    slow.execute("BEGIN")
    write(slow, 1)
    write(db, 2)
    assert rounds() == [("READ", 2)]
    time.sleep(1.1)
    write(db, 3)
    assert (rounds.ids(), rounds.ids()) == ([3], [])
    slow.execute("COMMIT")
    assert rounds.ids() == [1]
    rounds.settle()


@SERVERS
def test_a_lower_id_that_commits_later_is_read_and_a_hole_is_given_up(db, rounds):
    create(db)
    slow, undone = db.another(), db.another()
    insert = "INSERT INTO t (v) VALUES (0)"
    db.execute(insert)
    slow.execute("BEGIN", insert)
    undone.execute("BEGIN", insert)
    db.execute(insert, insert)
    assert (rounds.ids(cursor="id"), rounds.ids()) == ([1, 4, 5], [])
    assert rounds.progress["sent"] == "1:1 4:5"
    slow.execute("COMMIT")
    assert rounds.ids() == [2]
    undone.execute("ROLLBACK")
    rounds.settle()
    assert (rounds.progress["floor"]["value"], rounds.progress["sent"]) == ("5", "")


@on("mysql", "mariadb")
def test_a_statement_that_waits_before_its_transaction_begins_holds_the_floor(db, rounds):
    create(db)
    slow = db.another()
    db.execute("SELECT GET_LOCK('gate', 0)")
    slow.execute("BEGIN")
    insert = threading.Thread(
        target=slow.execute, args=["INSERT INTO t VALUES (1, GET_LOCK('gate', 60), now(6))"]
    )
    insert.start()
    wait_until(
        lambda: any("User lock" in row for row in db.query("SHOW PROCESSLIST")), "the statement to wait"
    )
    write(db, 2)
    assert rounds.ids() == [2]
    time.sleep(1.1)
    db.execute("SELECT RELEASE_LOCK('gate')")
    insert.join()
    assert (rounds.ids(), rounds.ids()) == ([], [])
    slow.execute("COMMIT")
    assert rounds.ids() == [1]
    rounds.settle()
    assert "writers" not in rounds.splits


@on("mysql")
def test_a_tie_is_read_while_any_transaction_is_open(db, rounds):
    """It may have been drawn by a statement that began and waited between two rounds."""
    create(db)
    write(db, 1, "2024-01-02 03:04:05")
    assert rounds.ids() == [1]
    time.sleep(2.1)
    slow = db.another()
    slow.execute("BEGIN")
    write(slow, 2, "2024-01-02 03:04:05")
    rounds.settle()
    slow.execute("COMMIT")
    assert rounds.ids() == [2]


@pytest.mark.slow
@pytest.mark.parametrize(("flavour", "zone"), [("8.4", "CST-8"), ("mariadb", "EST5")])
def test_a_host_that_is_not_in_utc_holds_the_floor_and_lets_it_go(
    levada, private_server, tmp_path, flavour, zone
):
    with MySqlDatabase.create(private_server(flavour, zone=zone)) as db:
        rounds = Rounds(levada, db, tmp_path / "state")
        test_an_earlier_timestamp_that_commits_later_is_read(db, rounds)
        slow = db.another()
        write(db, 4)
        assert rounds.ids() == [4]
        time.sleep(1.1)
        slow.execute("BEGIN")
        write(slow, 5)
        rounds.settle()


@pytest.mark.slow
@pytest.mark.parametrize("flavour", ["8.4", "mariadb"])
def test_a_replica_that_is_not_read_only_is_noticed(levada, private_server, tmp_path, flavour):
    primary, replica = private_server(flavour), private_server(flavour)
    replica.replicate_from(primary)
    with MySqlDatabase.create(primary) as db:
        create(db)
        write(db, 1)
    replica.catch_up_with(primary)
    with MySqlDatabase(replica, db.home) as copy:
        rounds = Rounds(levada, copy, tmp_path / "state")
        assert "is a replica" in rounds.run(overlap=None).stderr
        assert rounds.ids(overlap="1m") == [1]
        assert "is a replica" in levada.run("run", "--from", copy.url(capture="trigger"), "--once").stderr


@SERVERS
def test_a_prepared_transaction_holds_the_floor(db, rounds):
    create(db)
    is_postgres = db.engine == "postgres"
    with db.another() as slow:
        slow.execute("BEGIN" if is_postgres else "XA START 'late'")
        write(slow, 1)
        slow.execute(
            *(["PREPARE TRANSACTION 'late'"] if is_postgres else ["XA END 'late'", "XA PREPARE 'late'"])
        )
    try:
        write(db, 2)
        assert (rounds.ids(), rounds.ids()) == ([2], [])
    finally:
        db.execute("COMMIT PREPARED 'late'" if is_postgres else "XA COMMIT 'late'")
    assert rounds.ids() == [1]


@on("mysql", "postgres", "sqlite")
@pytest.mark.parametrize("hours", [-8, 8])
def test_a_column_in_another_zone_is_neither_late_nor_skipped(db, rounds, hours):
    create(db, "timestamp" if db.engine == "postgres" else None)
    for key in (1, 2):
        write(db, key, utc(hours=hours))
        assert (rounds.ids(), rounds.ids()) == ([key], [])
    assert rounds.splits["hoodie_streamer"] < utc()


@on("mysql", "postgres")
def test_a_time_with_no_zone_is_taken_to_be_in_the_servers(db, rounds):
    create(db, "timestamp" if db.engine == "postgres" else None)
    write(db, 1, utc(hours=8))
    change = (
        f"ALTER DATABASE {db.database} SET timezone" if db.engine == "postgres" else "SET GLOBAL time_zone"
    )
    db.execute(f"{change} = '{'Asia/Shanghai' if db.engine == 'postgres' else '+08:00'}'")
    try:
        assert rounds.ids() == [1]
    finally:
        db.execute(f"{change} = DEFAULT")
    assert rounds.splits["hoodie_streamer"] > utc(hours=7)


@on("mysql", "postgres")
def test_a_query_reads_the_clock_in_the_servers_zone(db, rounds):
    is_postgres = db.engine == "postgres"
    local, instant = ("timestamp", "timestamptz") if is_postgres else ("datetime", "timestamp NULL")
    db.execute(f"CREATE TABLE t (id int, local {local}, at {instant})")
    db.insert("t", [(1, utc(hours=-5), utc(seconds=-9)), (2, utc(hours=-7), utc(seconds=-9))])
    query = "SELECT id, {} FROM t WHERE local > now() - INTERVAL '1' HOUR"
    change = f"ALTER DATABASE {db.database} SET timezone" if is_postgres else "SET GLOBAL time_zone"
    db.execute(f"{change} = '{'Etc/GMT+5' if is_postgres else '-05:00'}'")
    try:
        rounds.options |= {"tables": None, "table": "t", "query": query.format("at")}
        if not is_postgres:
            assert "TIMESTAMP 'at' cannot be read" in rounds.run().stderr
            rounds.options["query"] = query.format("CAST(at AS DATETIME) AS at")
        assert rounds.ids() == [1]
        rounds.settle()
        db.insert("t", [(3, utc(hours=-5), utc(seconds=-2))])
        assert rounds.ids() == [3]
    finally:
        db.execute(f"{change} = DEFAULT")


@pytest.mark.parametrize(
    ("db", "declared"),
    [
        ("mysql", "timestamp(6) NULL"),
        ("mysql", "datetime(1)"),
        ("mariadb", "datetime"),
        ("postgres", "timestamptz"),
        ("postgres", "timestamp(2)"),
        ("sqlite", "datetime"),
    ],
    indirect=["db"],
)
def test_the_cursor_is_kept_exactly_so_no_row_comes_again(db, rounds, declared):
    create(db, declared)
    write(db, 1, "2024-01-02 03:04:05.123456")
    assert rounds.ids() == [1]
    rounds.settle()
    write(db, 2, "2024-01-02 03:04:06.123457")
    assert (rounds.ids(), rounds.ids()) == ([2], [])


@on("mysql", "postgres", "sqlite")
def test_a_date_in_text_shows_every_change_of_its_day(db, rounds):
    create(db, "varchar(20)")
    write(db, 1, "2024/05/01")
    write(db, 2, "2024/05/02")
    assert rounds.ids() == [1, 2]
    rounds.settle()
    for value in (1, 0):
        db.execute(f"UPDATE t SET v = {value} WHERE id = 2")
        assert (rounds.ids(), rounds.ids()) == ([2], [])
    write(db, -1, "2024/05/02")
    assert rounds.ids() == [-1]


@on("sqlite")
@pytest.mark.parametrize("text", ["05/01/2024", "2024-5-1", "1700000000"])
def test_text_that_does_not_sort_by_time_is_refused(db, rounds, text):
    create(db, "text")
    write(db, 1, text)
    outcome = rounds.run()
    assert (outcome.status, outcome.lines) == (78, [])
    assert "do not sort by time" in outcome.stderr


@on("mysql", "postgres", "sqlite")
def test_a_row_of_the_future_does_not_drag_the_cursor(db, rounds):
    create(db)
    write(db, 1, "2037-01-01 00:00:00")
    write(db, 2)
    assert rounds.ids() == [2, 1]
    rounds.settle()
    write(db, 3)
    assert rounds.ids() == [3]


@on("sqlite")
def test_a_count_since_1970_is_a_time(db, rounds):
    create(db)
    now = time.time_ns() // 10**6
    db.insert("t", [(1, 0, now - 5000), (2, 0, now * 2)])
    assert rounds.ids(cursor_unit="ms") == [1, 2]
    db.insert("t", [(3, 0, now)])
    assert rounds.ids() == [3]


@on("mysql", "postgres", "sqlite")
def test_rows_with_no_cursor_are_watched(db, rounds):
    create(db)
    db.insert("t", [(1, 0, None)])
    write(db, 2)
    assert sorted(rounds.ids()) == [1, 2]
    db.insert("t", [(3, 0, None)])
    assert (rounds.ids(), rounds.ids()) == ([3], [])


@on("postgres")
def test_so_they_are_once_the_column_allows_them(db, rounds):
    create(db, "date NOT NULL")
    assert rounds.ids() == []
    db.execute("ALTER TABLE t ALTER at DROP NOT NULL", "INSERT INTO t VALUES (1)")
    assert rounds.ids() == [1]


@on("postgres")
def test_the_hour_that_summer_time_repeats_is_read_again(db, rounds):
    create(db, "timestamp")
    write(db, 1, utc(hours=-4, minutes=-20))
    assert rounds.ids(cursor_zone="-04:00") == [1]
    rounds.settle()
    write(db, 2, utc(hours=-5))
    assert 2 in rounds.ids(cursor_zone="-05:00")


@on("mysql")
def test_a_clock_that_is_set_back_rewinds_the_cursor(db, rounds):
    create(db)
    # A session's clock can be set, and init_connect does that for each new one of an account without SUPER.
    db.execute(f"CREATE USER {db.home}", f"GRANT SELECT, PROCESS ON *.* TO {db.home}")
    write(db, 1)
    assert rounds.ids(user=db.home) == [1]
    rounds.settle()
    write(db, 2, utc(minutes=-10))
    db.execute("SET GLOBAL init_connect = 'SET timestamp = UNIX_TIMESTAMP() - 590'")
    try:
        outcome = rounds.run().check()
    finally:
        db.execute("SET GLOBAL init_connect = ''", f"DROP USER {db.home}")
    assert "went back" in outcome.stderr
    assert 2 in [record["after"]["id"] for record in outcome.records]


@on("sqlite")
def test_an_id_that_is_given_out_again_is_read(db, rounds):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
    assert rounds.ids(cursor="id") == [1, 2]
    db.execute("DELETE FROM t WHERE id = 2")
    assert rounds.ids() == []
    db.execute("INSERT INTO t VALUES (NULL)")
    assert rounds.ids() == [2]


@on("mysql", "postgres", "sqlite")
def test_soft_deletes_are_deletes(db, rounds):
    create(db)
    for key in (1, 2, 3):
        write(db, key)
    db.execute("UPDATE t SET v = -1 WHERE id = 1", "UPDATE t SET v = NULL WHERE id = 2")
    assert [change for change in rounds(deleted="v < 0") if change[0] == "READ"] == [("READ", 2), ("READ", 3)]
    for value, op in ((-1, "DELETE"), (1, "CREATE")):
        db.execute(f"UPDATE t SET v = {value}, at = {db.now} WHERE id = 3")
        assert (rounds(), rounds()) == ([(op, 3)], [])


@on("mysql", "mariadb")
def test_large_values_are_sorted(db, rounds):
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v json, at datetime)",
        "INSERT INTO t VALUES (1, JSON_ARRAY(REPEAT('x', 3000000)), '2024-01-02'), (2, '1', '2024-01-01')",
    )
    assert rounds.ids() == [2, 1]


@on("mysql", "postgres", "sqlite")
def test_equal_rows_of_a_query_with_no_key_each_count(db, rounds):
    create(db)
    query = {"tables": None, "table": "t", "query": "SELECT v AS id, at FROM t"}
    write(db, 1, "2024-01-02")
    write(db, 2, "2024-01-02")
    assert rounds.ids(**query) == [0, 0]
    write(db, 3, "2024-01-02")
    assert (rounds.ids(), rounds.ids()) == ([0], [])


@on("mysql", "postgres", "sqlite")
def test_a_limited_round_ends_with_a_whole_tie(db, rounds):
    create(db)
    for key, second in enumerate([1, 2, 2, 3, 4, 5, 6], 1):
        write(db, key, f"2024-01-02 03:04:0{second}.250")
    assert rounds.ids(round_size=2, overlap="1s") == [1, 2, 3]
    assert rounds.splits["hoodie_streamer"].rstrip("0") == "2024-01-02 03:04:02.25"
    assert [rounds.ids() for _ in range(3)] == [[4, 5], [6, 7], []]


@on("mysql", "postgres")
def test_a_start_or_the_checkpoint_of_hoodie_streamer_leaves_out_the_rows_up_to_it(
    levada, db, rounds, tmp_path
):
    create(db)
    for key in (1, 2, 3):
        write(db, key, f"2024-01-02 03:04:0{key}")
    assert rounds.ids(cursor_start="2024-01-02T03:04:02") == [3]

    source = db.url(capture="poll", cursor="at", cursor_zone="+08:00", records=True)
    hour = 11 if db.engine == "postgres" else 3  # Only its column holds instants.
    table = tmp_path / "lake"
    levada.once(source, "--to", lake.url(table, key="id", checkpoint=f"2024-01-02 {hour:02}:04:01.0"))
    assert sorted(row["id"] for row in lake.read(table)) == [2, 3]
    commit = json.loads((table / f".hoodie/{lake.instants(table)[-1]}.commit").read_text())
    assert commit["extraMetadata"]["deltastreamer.checkpoint.key"] == f"2024-01-02 {hour:02}:04:03"


@on("mysql", "postgres")
def test_an_account_that_cannot_see_transactions_must_choose_an_overlap(db, rounds):
    create(db)
    write(db, 1)
    user = f"blind_{db.engine}"
    db.execute(f"CREATE USER {user}", f"GRANT SELECT ON t TO {user}")
    outcome = rounds.run(user=user, overlap=None)
    assert (outcome.status, outcome.lines) == (78, [])
    assert ("pg_read_all_stats" if db.engine == "postgres" else "PROCESS") in outcome.stderr
    assert rounds.ids(overlap="1m") == [1]


@on("mysql")
def test_the_position_of_another_way_to_capture_is_refused(levada, db, tmp_path):
    create(db)
    sources = [db.url(), db.url(capture="poll", cursor="id")]
    for name, (first, second) in enumerate([sources, sources[::-1]]):
        state = ("--state", tmp_path / str(name))
        levada.once(first, *state)
        outcome = levada.run("run", "--from", second, "--once", *state)
        assert outcome.status == 78
        assert "saved position" in outcome.stderr


@on("postgres", "sqlite")
@pytest.mark.parametrize("cursor", ["id", "at"])
def test_many_rows_leave_a_small_checkpoint_and_none_comes_twice(db, rounds, cursor):
    create(db)
    db.execute("CREATE INDEX by_time ON t (at)")
    for start in (0, 20_000):
        db.insert(
            "t", [(2 * key, 0, f"2024-01-02 03:04:05.{start + 1:06}") for key in range(start, start + 20_000)]
        )
        assert len(rounds.run(cursor=cursor, overlap="100ms").check().lines) == 20_000
        assert sum(path.stat().st_size for path in rounds.state.rglob("*") if path.is_file()) < 2000
    assert rounds() == []
