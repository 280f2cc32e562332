"""The binlog: source, and what damage to a binlog does."""

import shutil
import struct
import zlib

import pytest

from harness.changes import brief
from harness.mysql_server import MySqlServer
from harness.processes import check_output

WRITE_ROWS = 30


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    """Three closed files with one insert each, the first with the CREATE too, and a dump of the schema."""
    directory = tmp_path_factory.mktemp("binlogs")
    with MySqlServer("8.0") as server:
        server.execute("CREATE DATABASE shop", "CREATE TABLE shop.t (id INT PRIMARY KEY, name VARCHAR(9))")
        for id_ in (1, 2, 3):
            server.execute(f"INSERT INTO shop.t VALUES ({id_}, 'name')", "FLUSH BINARY LOGS")
            shutil.copy(server.binlog_dir / f"binlog.00000{id_}", directory)
        shutil.copy(server.binlog_dir / "binlog.index", directory)
        (directory / "schema.sql").write_text(
            check_output([*server.client_command("mysqldump"), "--no-data", "--databases", "shop"])
        )
    return directory


@pytest.fixture
def files(logged, tmp_path):
    return shutil.copytree(logged, tmp_path / "files")


@pytest.fixture
def read(levada, files):
    return lambda *arguments, query="": levada.run(
        "run", "--once", "--from", f"binlog:{files}/binlog.*{query}", *arguments
    )


def ids(outcome):
    return [each["after"]["id"] for each in outcome.records]


def rows_event(log):
    """Where the file's rows event starts and ends."""
    start = 4
    while log[start + 4] != WRITE_ROWS:
        start += struct.unpack_from("<I", log, start + 9)[0]
    return start, start + struct.unpack_from("<I", log, start + 9)[0]


def test_files_are_read_in_order_and_resumed(read, files, tmp_path):
    third = shutil.move(files / "binlog.000003", tmp_path)
    assert ids(read("--state", tmp_path / "state").check()) == [1, 2]
    assert ids(read("--state", tmp_path / "state").check()) == []
    shutil.move(third, files)
    (files / "binlog.000001").unlink()
    assert ids(read("--state", tmp_path / "state").check()) == [3]


def test_a_servers_own_files_are_followed_as_they_grow(any_server, database, levada):
    any_server.execute(
        "FLUSH BINARY LOGS",
        f"CREATE DATABASE {database}_f CHARACTER SET latin1",
        f"CREATE TABLE {database}_f.t (id INT)",
    )
    first = int(any_server.position().split(":")[0].split(".")[1])
    directory = levada.state_home.parent / "links"
    directory.mkdir()

    def link(number):
        (directory / f"binlog.{number:06}").symlink_to(any_server.binlog_dir / f"binlog.{number:06}")

    link(first)
    live = levada.follow(f"binlog:{directory}/*")
    any_server.execute(
        f"INSERT INTO {database}_f.t VALUES (1)",
        "FLUSH BINARY LOGS",
        f"INSERT INTO {database}_f.t VALUES (2)",
    )
    live.wait_for(1)
    link(first + 1)
    assert brief(live.wait_for(2)) == [("t", "CREATE", 1), ("t", "CREATE", 2)]
    live.terminate().check()


def test_a_table_older_than_the_files_needs_its_schema(read, files):
    (files / "binlog.000001").unlink()
    outcome = read()
    assert (outcome.status, outcome.lines) == (1, [])
    assert "the columns of shop.t are not known" in outcome.stderr
    assert "schema" in outcome.stderr
    assert ids(read(query=f"?schema={files}/schema.sql").check()) == [2, 3]
    assert read(query="?exclude=shop.t").check().lines == []


def test_a_missing_file_is_named(read, files):
    (files / "binlog.000002").unlink()
    outcome = read()
    assert (outcome.status, ids(outcome)) == (1, [1])
    assert "number 2 is missing" in outcome.stderr


def test_a_flipped_bit_is_caught_by_the_checksum(read, files):
    log = bytearray((files / "binlog.000002").read_bytes())
    start, _ = rows_event(log)
    log[log.rindex(b"name")] ^= 1
    (files / "binlog.000002").write_bytes(log)
    outcome = read()
    assert (outcome.status, ids(outcome)) == (1, [1])
    assert f"binlog.000002:{start}" in outcome.stderr
    assert "checksum" in outcome.stderr


def test_an_unknown_event_is_never_skipped(read, files):
    log = bytearray((files / "binlog.000002").read_bytes())
    start, end = rows_event(log)
    log[start + 4] = 99
    log[end - 4 : end] = struct.pack("<I", zlib.crc32(log[start : end - 4]))
    (files / "binlog.000002").write_bytes(log)
    outcome = read()
    assert (outcome.status, ids(outcome)) == (1, [1])
    assert "unknown type 99" in outcome.stderr


@pytest.mark.parametrize("name", ["binlog.000002", "binlog.000003"])
@pytest.mark.parametrize("short_of_the_event", [0, 5])
def test_a_closed_file_that_is_cut_short_is_an_error(read, files, name, short_of_the_event):
    log = (files / name).read_bytes()
    (files / name).write_bytes(log[: rows_event(log)[1] - short_of_the_event])
    outcome = read()
    assert (outcome.status, ids(outcome)) == (1, list(range(1, int(name[-1]))))
    assert name in outcome.stderr


def test_an_unfinished_transaction_in_an_open_file_waits_for_the_next_run(read, files, tmp_path):
    log = bytearray((files / "binlog.000003").read_bytes())
    log[4 + 17] |= 1
    (files / "binlog.000003").write_bytes(log[: rows_event(log)[1] + 3])
    assert ids(read("--state", tmp_path / "state").check()) == [1, 2]
    (files / "binlog.000003").write_bytes(log)
    assert ids(read("--state", tmp_path / "state").check()) == [3]


def test_what_is_not_a_binlog_is_refused(levada, files):
    assert "is not a binlog" in levada.run("run", "--once", "--from", f"binlog:{files}/schema.sql").stderr
    outcome = levada.run("run", "--once", "--from", f"binlog:{files}/nothing*")
    assert outcome.status == 78
    assert "no file matches" in outcome.stderr
