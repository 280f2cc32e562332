"""The SQL sink writes each change exactly once, through kills, restarts of its server, and rivals."""

import shutil
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from random import Random

import pytest

from harness.databases import ERRORS, Database, MySqlDatabase, PostgresDatabase, on
from harness.levada import Levada, LiveLevada
from harness.mysql_server import HOST, MySqlServer
from harness.postgres_server import PostgresServer
from harness.processes import wait_until
from sql_targets import assert_mirrors, attempt, sync

NewDb = Callable[[str], Database]

TABLES = (
    "CREATE TABLE t (id int PRIMARY KEY, a int, b int)",
    "CREATE TABLE bag (n int)",
    "CREATE TABLE child (id int AUTO_INCREMENT PRIMARY KEY, up int, "
    "FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE ON UPDATE CASCADE)",
)


def workload(random: Random) -> Iterator[str]:
    """Statements of which many would give other rows if their changes were applied twice."""
    bag, extras = "bag", 0
    while True:
        n = random.randrange(40)
        yield random.choice(
            [
                f"INSERT IGNORE INTO t (id, a, b) VALUES ({n}, {n}, {-n}), ({n + 1}, 1, 2)",
                f"INSERT INTO child (up) SELECT id FROM t WHERE id % 9 = {n % 9}",
                f"INSERT INTO {bag} VALUES ({n % 5}), ({n % 3})",
                f"DELETE FROM {bag} WHERE n = {n % 5} LIMIT 1",
                f"UPDATE t SET a = a + 1 WHERE id % 3 = {n % 3}",
                f"UPDATE IGNORE t SET id = {random.randrange(40)} WHERE id = {n}",
                f"DELETE FROM t WHERE id = {n}",
            ]
        )
        if n == 0:
            yield "ALTER TABLE t CHANGE a b int, CHANGE b a int"
        elif n == 1:
            extras += 1
            yield f"ALTER TABLE t ADD x{extras} int" + (f", DROP x{extras - 1}" if extras > 1 else "")
            yield f"UPDATE t SET x{extras} = a"
        elif n == 2:
            old, bag = bag, f"bag{random.randrange(10**9)}"
            yield f"RENAME TABLE {old} TO {bag}"


def follow(levada: Levada, source: Database, target: Database) -> LiveLevada:
    return levada.follow(source.url(), "--to", target.url())


def has_row(target: Database, query: str) -> bool:
    try:
        return bool(target.query(query))
    except ERRORS:
        return False


def await_marker(source: Database, target: Database, marker: int) -> None:
    source.execute(f"INSERT INTO t (id) VALUES ({marker})")
    wait_until(lambda: has_row(target, f"SELECT 1 FROM t WHERE id = {marker}"), "the marker")


@pytest.mark.parametrize("kills", [3, pytest.param(25, marks=pytest.mark.slow)])
def test_kills_lose_and_repeat_nothing(levada: Levada, new_db: NewDb, db: Database, kills: int) -> None:
    random = Random(kills)
    statements = workload(random)
    source = new_db("mysql")
    source.execute(*TABLES)
    for _ in range(kills):
        live = follow(levada, source, db)
        for _ in range(random.randrange(10, 60)):
            source.execute(next(statements))
        assert live.kill().status == -signal.SIGKILL, live.stderr
        shutil.rmtree(levada.state_home, ignore_errors=True)
    sync(levada, source, db)
    assert_mirrors(source, db)
    assert db.scalar("SELECT count(DISTINCT name) FROM levada_blobs") <= 2


@on("mysql", "mariadb")
@pytest.mark.parametrize("after_alter", [False, True])
def test_a_kill_on_either_side_of_an_alter_is_safe(
    levada: Levada, new_db: NewDb, db: Database, after_alter: bool
) -> None:
    source = new_db("mysql")
    source.execute(*TABLES, "INSERT INTO t VALUES (1, 10, 20)")
    sync(levada, source, db)
    source.execute(
        "INSERT INTO bag VALUES (1)",
        "ALTER TABLE t CHANGE a b int, CHANGE b a int",
        "INSERT INTO bag VALUES (2)",
        "INSERT INTO t (id, a) VALUES (2, 30)",
    )

    def is_running(start: str) -> bool:
        return has_row(db, f"SELECT 1 FROM information_schema.processlist WHERE info LIKE '{start}%'")

    reader, locker = db.another(), db.another()
    reader.execute("BEGIN", "SELECT * FROM t")
    live = follow(levada, source, db)
    wait_until(lambda: is_running("ALTER TABLE"), "the ALTER to wait for the reader")
    if after_alter:
        locker.execute("BEGIN", "SELECT * FROM levada_checkpoints FOR UPDATE")
        reader.close()
        wait_until(lambda: is_running("SELECT epoch"), "the transaction after the ALTER")
    live.kill()
    reader.close()
    locker.close()
    sync(levada, source, db)
    assert_mirrors(source, db)


def test_a_second_process_fences_the_first(levada: Levada, new_db: NewDb, db: Database) -> None:
    source = new_db("mysql")
    source.execute(*TABLES)
    first = follow(levada, source, db)
    await_marker(source, db, 1)
    first.process.signal(signal.SIGSTOP)
    if db.engine == "sqlite":  # A stopped process may hold the file, and then nothing can take it.
        first.process.signal(signal.SIGCONT)
    source.execute("INSERT INTO bag VALUES (1)")
    follow(levada, source, db)
    await_marker(source, db, 2)
    first.process.signal(signal.SIGCONT)
    source.execute("INSERT INTO bag VALUES (2)")
    fenced = first.wait()
    assert fenced.status == 1 and "taken over" in fenced.stderr
    await_marker(source, db, 3)
    assert_mirrors(source, db)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["mariadb", "postgres"])
def test_the_target_may_crash(levada: Levada, new_db: NewDb, engine: str) -> None:
    statements = workload(Random(1))
    source = new_db("mysql")
    source.execute(*TABLES)
    with ExitStack() as stack:
        server: MySqlServer | PostgresServer
        target: Database
        if engine == "postgres":
            server = stack.enter_context(PostgresServer())
            target = PostgresDatabase.create(server)
        else:
            server = stack.enter_context(MySqlServer(engine, "--innodb-flush-log-at-trx-commit=2"))
            target = MySqlDatabase.create(server)
        live = follow(levada, source, target)
        await_marker(source, target, 100)
        for _ in range(2):
            source.execute(*(next(statements) for _ in range(150)))
            server.kill()
            source.execute(*(next(statements) for _ in range(50)))
            server.start()
        target = stack.enter_context(target.another())
        await_marker(source, target, 101)
        assert_mirrors(source, target)
        live.terminate().check()


def test_it_follows_a_switchover_of_the_target(levada: Levada, new_db: NewDb) -> None:
    source = new_db("mysql")
    source.execute(*TABLES)
    with MySqlServer("8.4") as first, MySqlServer("8.4") as second:
        second.replicate_from(first)
        target = MySqlDatabase.create(first)
        both = target.url().replace(f":{first.port}", f":{first.port},{HOST}:{second.port}")
        live = levada.follow(source.url(), "--to", both)
        await_marker(source, target, 1)
        first.execute("SET GLOBAL super_read_only = ON")
        second.catch_up_with(first)
        second.stop_replicating()
        source.execute("INSERT INTO bag VALUES (1)")
        arrived = f"SELECT * FROM {target.home}.bag"
        wait_until(lambda: second.query(arrived) or not live.process.running, "the row")
        live.terminate().check()
        assert (first.query(arrived), second.query(arrived)) == ([], [(1,)])


@on("sqlite")
def test_damaged_or_newer_state_is_refused(levada: Levada, new_db: NewDb, db: Database) -> None:
    source = new_db("mysql")
    source.execute(*TABLES)
    sync(levada, source, db)
    db.execute("UPDATE levada_checkpoints SET checkpoint = replace(checkpoint, 'binlog.', 'binlog-')")
    damaged = attempt(levada, source, db)
    assert damaged.status == 1 and "levada_checkpoints" in damaged.stderr
    db.execute("UPDATE levada_checkpoints SET version = 2")
    newer = attempt(levada, source, db)
    assert newer.status == 78 and "newer levada" in newer.stderr
