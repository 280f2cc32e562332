"""Through any rotation, seen or slept through, `tail:` gives every line once."""

import lzma
import os
import random
import shutil
import signal
import subprocess
import threading
import time
import uuid
from collections import Counter
from pathlib import Path

import pytest

from harness import installs
from harness.levada import levada_binary
from harness.logs import READY, Logs, age, append, compress, numbered, wait_for_lines
from harness.processes import check_output, wait_until

BANNER = numbered("the same banner", 60)


@pytest.fixture
def logs(levada, tmp_path):
    return Logs(levada, tmp_path)


def copy_truncate(path, copy):
    shutil.copyfile(path, copy)
    os.truncate(path, 0)


def open_files(live):
    return [str(link.resolve()) for link in Path(f"/proc/{live.process.pid}/fd").iterdir()]


def rotate(logs, how, olddir="."):
    """Shifts the numbers as logrotate does."""
    into = logs / olddir
    into.mkdir(exist_ok=True)
    for old in sorted(into.glob("app.log.*"), key=lambda f: -int(f.name.split(".")[2])):
        _, _, number, *ending = old.name.split(".")
        old.rename(into / ".".join(["app.log", str(int(number) + 1), *ending]))
    if "delay" in how and (into / "app.log.2").exists():
        compress(into / "app.log.2")
    if "copy" in how:
        copy_truncate(logs.app, into / "app.log.1")
    else:
        logs.app.rename(into / "app.log.1")
        logs.app.touch()
    if "gzip" in how:
        compress(into / "app.log.1")


WAYS = ["rename", "rename gzip", "rename delay", "copy", "copy gzip", "copy delay"]


@pytest.mark.parametrize(
    ("pattern", "olddir"), [("app.log", "."), ("app.log*", "."), ("app.log", "kept"), ("*.log", "../archive")]
)
@pytest.mark.parametrize("how", WAYS)
def test_any_number_of_rotations_between_runs(logs, how, pattern, olddir):
    logs.pattern = pattern
    chance = random.Random(f"{how} {pattern}")
    append(logs.app, [])
    assert logs.once() == []
    for run in range(8):
        written = []
        for step in range(chance.randrange(1, 5)):
            time.sleep(0.012)  # The order of generations is that of the files' times, which are coarse.
            if step > 0:
                rotate(logs, how, olddir)
                time.sleep(0.012)
            banner = BANNER if logs.app.stat().st_size == 0 and chance.random() < 0.5 else []
            lines = banner + numbered(f"{run}.{step}", chance.choice([1, 3, 100]))
            append(logs.app, lines)
            written += lines
        assert logs.once() == written, f"run {run}"


@pytest.mark.parametrize("olddir", ["kept", "../archive"])
@pytest.mark.parametrize("how", WAYS)
def test_a_log_that_was_empty_is_found_in_a_directory_not_yet_known(logs, how, olddir):
    append(logs.app, [])
    assert logs.once() == []
    written = []
    for generation in range(3):
        time.sleep(0.012)
        written += (lines := numbered(str(generation), 3))
        append(logs.app, lines)
        rotate(logs, how, olddir)
    assert logs.once() == written
    assert logs.once() == []


@pytest.mark.parametrize("pattern", ["app.log", "**/app.log"])
def test_the_rotations_of_another_directorys_log_are_not_taken_for_this_ones(logs, pattern):
    logs.pattern = pattern
    (logs / "worker").mkdir()
    append(logs.app, ["starting"])
    append(logs / "worker/app.log", [])
    assert logs.once() == ["starting"]
    time.sleep(0.012)
    append(logs / "worker/app.log.1", ["starting", "the worker's"])
    logs.app.write_text("anew\n")
    assert sorted(logs.once()) == (["anew"] if pattern == "app.log" else ["anew", "starting", "the worker's"])


@pytest.mark.parametrize("other", ["app-error.log", "app-2026-01-01.log"])
def test_thousands_of_directories_with_logs_that_look_alike_are_each_read(logs, other):
    logs.pattern = "*/*.log"
    for number in range(2000):
        (logs / str(number)).mkdir()
        append(logs / f"{number}/app.log", ["starting"])
        append(logs / f"{number}/{other}", ["starting", str(number)])
    assert Counter(logs.once()) == Counter(["starting"] * 4000 + [str(number) for number in range(2000)])


@pytest.mark.parametrize("name", ["app.log.1", "app-1.log", "app.log.old", "unrelated"])
def test_a_rename_carries_the_position_and_its_writer_is_still_followed(logs, name):
    append(logs.app, ["one"])
    assert logs.once() == ["one"]
    append(logs.app, ["two"])
    logs.app.rename(logs / name)
    live = logs.follow()
    wait_for_lines(live, 1)
    append(logs / name, ["three"])
    wait_for_lines(live, 2)
    assert live.terminate().check().lines == ["two", "three"]


@pytest.mark.parametrize("form", ["app-2026-01-0{}.log", "app.{}.log", "app.log.2026-01-0{}T00"])
def test_unseen_generations_are_known_by_the_names_that_logging_libraries_give(logs, form):
    logs.pattern = "app.log"
    append(logs.app, ["read"])
    logs.once()
    for day in range(3):
        time.sleep(0.012)
        append(logs.app, [str(day)])
        logs.app.rename(logs / form.format(day))
    compress(logs / form.format(0))
    append(logs / "app-2.log", ["another worker's"])
    assert logs.once() == ["0", "1", "2"]
    compress((logs / form.format(2)).rename(logs / form.format(3)))
    assert logs.once() == []


def test_a_rename_within_the_pattern_resends_nothing_and_leaks_no_descriptor(logs):
    logs.pattern = "app.log*"
    live = logs.follow()
    for number in range(5):
        append(logs.app, [str(number)])
        wait_for_lines(live, number + 1)
        logs.app.rename(logs / f"app.log.{number}")
    assert len([name for name in open_files(live) if "app.log" in name]) <= 5
    assert live.terminate().check().lines == list("01234")


@pytest.mark.parametrize("how", WAYS)
def test_rotation_at_any_moment_of_a_check_restarts_no_file(logs, how):
    logs.pattern = "app.log*"
    logs.app.touch()
    live = logs.follow()
    chance = random.Random(how)
    written = []
    for generation in range(40):
        for part in range(2):
            written += (lines := numbered(f"{generation}.{part}", chance.choice([1, 50])))
            append(logs.app, lines)
            time.sleep(chance.choice([0, 0.001, 0.005]))
        rotate(logs, how)
    wait_for_lines(live, len(written))
    assert sorted(live.terminate().check().lines + logs.once()) == sorted(written)


@pytest.mark.parametrize("same_inode", [False, True])
def test_a_new_file_with_the_old_ones_inode_or_name_is_read_from_its_start(logs, same_inode):
    append(logs.app, numbered("old", 100))
    logs.once()
    if not same_inode:
        logs.app.unlink()
    logs.app.write_text("".join(f"{line}\n" for line in numbered("new", 200)))
    assert logs.once() == numbered("new", 200)


def test_a_rotated_file_that_starts_with_the_same_bytes_loses_no_head(logs):
    append(logs.app, BANNER + numbered("old", 10))
    logs.once()
    os.truncate(logs.app, 0)
    append(logs.app, BANNER + numbered("new", 100))
    assert logs.once() == BANNER + numbered("new", 100)


def test_equal_files_are_each_read(logs):
    for name in ("app.log", "app-2.log", "web.log"):
        append(logs / name, BANNER)
    age(*logs.directory.iterdir())
    assert logs.once() == BANNER * 3
    logs.app.rename(logs / "app.log.1")
    append(logs.app, BANNER)
    assert logs.once() == BANNER


def test_a_gzip_file_is_known_by_what_it_unpacks_to(logs):
    logs.pattern = "app.log*"
    append(logs.app, numbered("read", 20_000))
    logs.once()
    append(logs.app, numbered("unread", 20_000))
    compress(logs.app)
    append(logs.app, ["next"])
    assert sorted(logs.once()) == ["next", *numbered("unread", 20_000)]
    check_output(["gunzip", "--name", (logs / "app.log.gz").rename(logs / "app.log.1.gz")])
    assert logs.once() == []


@pytest.mark.parametrize("count", [2, 100])
def test_a_copy_waits_for_the_truncation_and_may_lack_lines_that_were_read(logs, count):
    logs.pattern = "app.log*"
    append(logs.app, numbered("early", count))
    logs.once()
    shutil.copyfile(logs.app, logs / "app.log.1")
    append(logs.app, ["after the copy"])
    assert logs.once() == ["after the copy"]
    os.truncate(logs.app, 0)
    append(logs.app, ["next"])
    assert logs.once() == ["next"]


def test_the_hole_that_a_writer_leaves_after_truncation_is_no_line(logs):
    with logs.app.open("wb", buffering=0) as writer:
        for generation in range(3):
            lines = numbered(str(generation), 10_000)
            writer.write("".join(f"{line}\n" for line in lines[:-1]).encode())
            seen = logs.once()
            writer.write(f"{lines[-1]}\n".encode())
            rotate(logs, "copy")
            assert seen + logs.once() == lines


def test_rotations_from_before_the_first_start_are_left_alone(logs):
    append(logs / "app.log.1", ["history"])
    age(logs / "app.log.1")
    append(logs.app, ["now"])
    assert logs.once() == ["now"]
    rotate(logs, "rename delay")
    assert logs.once() == []


def test_thousands_of_generations_that_start_alike_are_each_read(logs):
    logs.pattern = "app.log.*"
    for number in range(2000):
        append(logs / f"app.log.{number}", ["header", str(number)])
    assert Counter(logs.once()) == {"header": 2000} | {str(number): 1 for number in range(2000)}


def test_a_file_replaced_by_a_longer_copy_of_itself_goes_on(logs, tmp_path):
    append(logs.app, numbered("old", 100))
    logs.once()
    append(tmp_path / "copy", [*numbered("old", 100), "new"])
    (tmp_path / "copy").rename(logs.app)
    assert logs.once() == ["new"]


def test_a_last_line_with_no_newline_leaves_once_the_writer_has_moved_on(logs):
    append(logs.app, b"one\nlast")
    assert logs.once() == ["one"]
    age(logs.app)
    rotate(logs, "rename")
    assert logs.once() == []
    append(logs.app, ["next"])
    assert logs.once() == ["last", "next"]


@pytest.mark.slow
def test_a_deleted_file_is_read_to_its_end_and_then_let_go(logs):
    logs.options["rescan"] = "100ms"
    append(logs / "other.log", [])
    with logs.app.open("wb", buffering=0) as writer:
        writer.write(b"one\n")
        live = logs.follow()
        wait_for_lines(live, 1)
        logs.app.unlink()
        writer.write(b"two\nlast")
    wait_until(lambda: not any("app.log" in name for name in open_files(live)), "the descriptor to close")
    assert live.terminate().check().lines == ["one", "two", "last"]
    assert "app.log" not in str(logs.checkpoint())


class Writer(threading.Thread):
    """Appends numbered lines, and like a daemon opens its log anew when told to."""

    def __init__(self, path, signal_file):
        super().__init__(daemon=True)
        self.path, self.signal_file = path, signal_file
        self.count = 0
        self.stopping = threading.Event()

    def run(self):
        while not self.stopping.is_set():
            with self.path.open("ab", buffering=0) as log:
                self.signal_file.unlink(missing_ok=True)
                while not self.signal_file.exists() and not self.stopping.wait(0.001):
                    log.write("".join(f"{line}\n" for line in numbered("line", 3, self.count)).encode())
                    self.count += 3


MODES = {
    "create": ["create"],
    "copytruncate": ["copytruncate"],
    "compress": ["create", "compress"],
    "delaycompress": ["create", "compress", "delaycompress"],
    "dateext": ["create", "compress", "dateext", "dateformat -%Y%m%d-%s"],
    "copytruncate and compress": ["copytruncate", "compress"],
    "olddir": ["create", "compress", "delaycompress", "olddir old"],
    "copytruncate and olddir": ["copytruncate", "compress", "olddir old"],
}


@pytest.mark.parametrize(
    ("mode", "pattern"),
    [
        pytest.param(mode, pattern, marks=[pytest.mark.slow] * ((index + parity) % 2))
        for index, mode in enumerate(MODES)
        for parity, pattern in enumerate(["app.log", "app.log*"])
    ],
)
def test_logrotate_under_a_live_writer_with_crashes(logs, kafka, tmp_path, mode, pattern):
    topic, reopen, config = f"rotated-{uuid.uuid4().hex}", tmp_path / "reopen", tmp_path / "logrotate.conf"
    postrotate = f"postrotate\ntouch {reopen}; while [ -e {reopen} ]; do sleep 0.01; done\nendscript"
    config.write_text("\n".join([f"{logs.app} {{", "rotate 1000", *MODES[mode], postrotate, "}\n"]))
    config.chmod(0o600)
    logs.directory.chmod(0o700)
    (logs / "old").mkdir()
    logrotate = [*installs.debian("logrotate", "logrotate").command("logrotate"), "--force"]
    logrotate += ["--state", tmp_path / "logrotate.state", config]
    logs.pattern = pattern
    sink = f"--to={kafka.url(topic, checkpoint_topic=f'{topic}-positions')}"
    first = ["first"] if "olddir" in mode else []
    append(logs.app, first)
    logs.once(sink)

    chance = random.Random(f"{mode} {pattern}")
    writer = Writer(logs.app, reopen)
    writer.start()
    live = None
    for rotation in range(4 if mode == "dateext" else 12):
        if live is None and chance.random() < 0.7:
            live = logs.levada.start(*logs.arguments(sink), ready=READY)
        killer = threading.Timer(
            chance.uniform(0, 0.25), live.process.signal if live else id, [signal.SIGKILL]
        )
        if kills := (rotation % 4 == 1 or chance.random() < 0.3):
            killer.start()
        time.sleep(1 if mode == "dateext" else chance.uniform(0.02, 0.2))  # Its names count seconds.
        check_output(logrotate)
        if kills and live:
            assert live.wait().status == -signal.SIGKILL
            live = None
    writer.stopping.set()
    writer.join()
    if live:
        live.kill()
    logs.once(sink)

    delivered = Counter(message.value.decode() for message in kafka.scan(topic))
    assert [line for line, times in delivered.items() if times > 1] == []
    written = {*first, *numbered("line", writer.count)}
    kept = set(check_output(["zcat", "--force", *logs.directory.rglob("app.log*")]).splitlines())
    assert kept == written or "copytruncate" in mode
    assert kept & written <= delivered.keys()
    # A copy may end inside a line.
    assert delivered.keys() <= written | kept


def test_many_dated_logs_go_on_in_their_own_copies_and_oldest_first(logs):
    paths = [logs / f"app-2026{day:04}.log" for day in range(60)]
    for day, path in enumerate(paths[:40]):
        append(path, numbered(f"day {day}", 50))
    assert len(logs.once()) == 40 * 50

    written = []
    for day, path in enumerate(paths):
        if day < 10:
            path.unlink()
            continue
        lines = numbered(f"day {day}", 2, first=50)
        append(path, lines)
        written += lines
        os.utime(path, (time.time() + day,) * 2)
        if day < 30:
            compress(path)
    assert logs.once() == written


def test_a_copy_is_known_among_many_dated_directories(logs):
    logs.pattern = "*/app*"
    written = []
    for day in range(200):
        (logs / str(day)).mkdir()
        written += (lines := ["header", str(day)])
        append(logs / f"{day}/app-2026{day:04}.log", lines)
    live, copy = logs / "7/app.log", logs / "7/app.log.1"
    append(live, ["header", "live"])
    shutil.copyfile(live, copy)
    assert Counter(logs.once()) == Counter([*written, "header", "live"])
    live.write_text("next\n")
    assert logs.once() == ["next"]


def test_many_logs_that_are_gzipped_at_once_each_go_on_in_their_own_copy(logs):
    paths = [logs / f"app-2026{day:04}.log" for day in range(200)]
    for day, path in enumerate(paths):
        append(path, [*(["header"] if day % 2 else []), f"day {day}"])
    assert len(logs.once()) == 300
    for day, path in enumerate(paths):
        append(path, [f"more {day}"])
        compress(path)
    assert sorted(logs.once()) == sorted(f"more {day}" for day in range(200))
    assert logs.once() == []


def test_one_log_of_many_leads_to_the_unseen_generations_in_an_olddir(logs):
    paths = [logs / f"app-2026{day:04}.log" for day in range(200)]
    for day, path in enumerate(paths):
        append(path, [f"day {day}"])
    assert len(logs.once()) == 200
    time.sleep(0.012)
    (logs / "old").mkdir()
    paths[-1].rename(logs / "old" / paths[-1].name)
    for day in range(200):
        append(logs / f"old/app-2027{day:04}.log", [f"unseen {day}"])
    assert sorted(logs.once()) == sorted(f"unseen {day}" for day in range(200))
    assert logs.once() == []


@pytest.mark.parametrize("is_made_anew", [True, False])
def test_a_file_behind_a_link_is_followed_through_a_rename(logs, tmp_path, is_made_anew):
    (tmp_path / "pod").mkdir()
    target = tmp_path / "pod/0.log"
    append(target, ["one"])
    (logs / "app.log").symlink_to(target)
    assert logs.once() == ["one"]
    append(target, ["two"])
    target.rename(tmp_path / "pod/0.log.20270101-120000")
    if is_made_anew:
        append(target, ["three"])
    assert logs.once() == ["two", "three"][: 1 + is_made_anew]
    append(target, ["four"])
    assert logs.once() == ["four"]


def test_a_single_run_warns_of_a_rotated_file_that_it_cannot_find(levada, logs):
    append(logs / "app.log", ["one"])
    assert logs.once() == ["one"]
    append(logs / "app.log", ["two"])
    (logs / "app.log.1.xz").write_bytes(lzma.compress((logs / "app.log").read_bytes()))
    (logs / "app.log").write_text("three\n")
    outcome = levada.run(*logs.arguments("--once"))
    assert (outcome.lines, "no file was found with what it held" in outcome.stderr) == (["three"], True)


@pytest.mark.slow
def test_a_copy_that_cannot_be_read_for_a_while_is_not_read_from_its_start(logs):
    as_anyone = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []
    command = [*as_anyone, levada_binary(), *logs.arguments("--once")]

    def printed():
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()

    append(logs / "app.log", ["one"])
    assert printed() == ["one"]
    append(logs / "app.log", ["two"])
    copy_truncate(logs / "app.log", logs / "app.log.1")
    (logs / "app.log.1").chmod(0)
    append(logs / "app.log", ["three"])
    assert printed() == ["three"]
    time.sleep(11)
    assert printed() == []
    (logs / "app.log.1").chmod(0o600)
    assert printed() == ["two"]
