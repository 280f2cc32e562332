"""Which files `tail:` reads, and how it makes records of their bytes."""

import gzip
import json
import lzma
import os
import resource
import shutil
import subprocess
import time

import pytest

from harness.levada import levada_binary
from harness.logs import Logs, age, append, numbered, wait_for_lines
from harness.processes import wait_until
from harness.sanitizers import memory_bound

JSON = "--to=-?format=json"
TRACE = ["1 failed", "  at a", "", "  at b"]


@pytest.fixture
def logs(levada, tmp_path):
    return Logs(levada, tmp_path)


def bodies(lines):
    return [json.loads(line)["line"] for line in lines]


def test_lines_have_their_file_and_offset_and_come_once(logs):
    append(logs.app, ["one", "", "三"])
    append(logs / "other.txt", ["not asked for"])
    assert logs.run(JSON).check().records == [
        {"line": line, "file": str(logs.app), "offset": offset}
        for line, offset in [("one", 0), ("", 4), ("三", 5)]
    ]
    append(logs.app, ["four"])
    assert logs.once() == ["four"]
    assert logs.once() == []


def test_files_and_directories_that_appear_later_are_heard_of(logs):
    logs.pattern, logs.options["rescan"] = "later/*/**/*.log", "1h"
    live = logs.follow()
    for count, folder in enumerate(["later/a", "later/a/deep/er", "later/b"], start=1):
        (logs / folder).mkdir(parents=True)
        append(logs / folder / "x.log", [folder])
        assert wait_for_lines(live, count)[-1] == folder
    append(logs / "later/a/x.log", ["again"])
    assert wait_for_lines(live, 4)[-1] == "again"


def test_a_write_that_the_kernel_does_not_report_is_found_by_the_rescan(logs, tmp_path):
    append(logs.app, ["one"])
    os.link(logs.app, tmp_path / "elsewhere")
    logs.options["rescan"] = "50ms"
    live = logs.follow()
    wait_for_lines(live, 1)
    append(tmp_path / "elsewhere", ["two"])
    assert wait_for_lines(live, 2) == ["one", "two"]


def test_links_are_followed_and_a_file_of_two_names_is_read_once(logs, tmp_path):
    append(logs.app, ["near"])
    append(tmp_path / "far", ["far"])
    (logs / "current.log").symlink_to(logs.app)
    (logs / "far.log").symlink_to(tmp_path / "far")
    (logs / "dangling.log").symlink_to(tmp_path / "nothing")
    logs.options["rescan"] = "1h"
    live = logs.follow()
    wait_for_lines(live, 2)
    append(tmp_path / "far", ["further"])
    wait_for_lines(live, 3)
    assert sorted(live.terminate().check().lines) == ["far", "further", "near"]


def test_directories_with_a_regular_expression_and_more_paths(logs):
    for name in ["a[1]/app-1", "a[1]/app-2", "a[1]/xapp-1", "a[1]/sub/app-3", "b/app-4"]:
        (logs / name).parent.mkdir(exist_ok=True)
        append(logs / name, [name])
    logs.pattern = "a[1]"
    logs.options = {"include": r"(?!x).*-\d", "ignore": ".*2", "paths": logs / "b", "order": "name"}
    assert logs.once() == ["a[1]/app-1", "b/app-4"]
    logs.options["recursive"] = "true"
    assert logs.once() == ["a[1]/sub/app-3"]


def test_a_name_of_any_bytes_keeps_its_position(logs):
    append(logs / os.fsdecode(b"a b%41\n\xff.log"), ["one"])
    assert [record["file"] for record in logs.run(JSON).check().records] == [str(logs / "a b%41\n%FF.log")]
    assert logs.once() == []


def test_fifos_and_directories_that_match_are_left_alone(logs):
    os.mkfifo(logs / "pipe.log")
    (logs / "folder.log").mkdir()
    append(logs.app, ["one"])
    outcome = logs.run().check()
    assert outcome.lines == ["one"]
    assert "pipe.log is not a regular file" in outcome.stderr


def test_an_unreadable_file_is_named_holds_up_no_other_and_is_read_later(logs):
    append(logs.app, ["open"])
    append(logs / "secret.log", ["secret"])
    (logs / "secret.log").chmod(0)
    as_anyone = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []
    command = [*as_anyone, levada_binary(), *logs.arguments("--once")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "open\n")
    assert "secret.log: Permission denied" in done.stderr
    (logs / "secret.log").chmod(0o600)
    assert logs.once() == ["secret"]


def test_thousands_of_files_with_few_descriptors_and_a_small_checkpoint(logs):
    names = [f"{number}.log" for number in range(3000)]
    for name in names:
        append(logs / name, [name])
    live = logs.follow()
    wait_for_lines(live, len(names))
    live.terminate().check()
    for name in names:
        append(logs / name, [f"more {name}"])

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    command = [levada_binary(), *logs.arguments("--once")]
    lines = subprocess.check_output(command, preexec_fn=few_descriptors, text=True).splitlines()
    assert sorted(lines) == sorted(f"more {name}" for name in names)

    append(logs / "7.log", ["last"])
    before = logs.checkpoint()
    assert logs.once() == ["last"]
    assert len(json.dumps(logs.checkpoint())) < 32_000
    assert len(logs.checkpoint()["blobs"].items() - before["blobs"].items()) <= 3


def test_a_very_busy_file_starves_no_other(logs):
    append(logs.app, (b"x" * 999 + b"\n") * 20_000)
    age(logs.app)
    append(logs / "quiet.log", ["quiet"])
    assert wait_for_lines(logs.follow(), 20_001).index("quiet") < 1000


def test_an_append_within_the_same_instant_is_not_missed(logs):
    append(logs.app, ["one"])
    assert logs.once() == ["one"]
    before = logs.app.stat()
    append(logs.app, ["two"])
    os.utime(logs.app, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert logs.once() == ["two"]


def test_the_position_of_an_old_file_does_not_expire(logs):
    append(logs.app, ["old"])
    age(logs.app, seconds=10 * 365 * 86400)
    assert [logs.once() for _ in range(3)] == [["old"], [], []]


def test_a_restart_with_half_a_line_written_gives_the_whole_line(logs):
    append(logs.app, b"one\nhalf")
    age(logs.app)
    live = logs.follow()
    wait_for_lines(live, 1)
    assert live.terminate().check().lines == ["one"]
    assert logs.once() == []
    append(logs.app, b" and half\n")
    assert logs.once() == ["half and half"]


def test_a_line_over_the_limit_is_rejected_in_little_memory_and_reading_goes_on(logs):
    limit = 1 << 20
    append(logs.app, ["a" * limit, "b" * (limit + 1)])
    with logs.app.open("ab") as file:
        file.writelines([b"c" * limit] * 150)
    outcome = logs.run().check()
    assert outcome.lines == ["a" * limit]
    assert outcome.peak_rss_mb < memory_bound(80)
    append(logs.app, ["its end", "next"])
    assert logs.once() == ["next"]
    assert [(letter["file"], letter["offset"], letter["line"][0]) for letter in logs.dead_letters()] == [
        (str(logs.app), limit + 1, "b"),
        (str(logs.app), 2 * limit + 3, "c"),
    ]
    assert "max_line" in logs.dead_letters()[0]["reason"]


def test_multi_line_records_wait_for_the_next_or_for_the_timeout(logs):
    logs.options = {"multiline": r"^\d", "multiline_timeout": "1h"}
    append(logs.app, ["0 first", *TRACE[:2]])
    live = logs.follow(JSON)
    live.wait_for(1)
    assert bodies(live.terminate().check().lines) == ["0 first"]
    append(logs.app, [*TRACE[2:], "2 last", " of all"])
    logs.options["multiline_timeout"] = "100ms"
    live = logs.follow(JSON)
    live.wait_for(2)
    assert bodies(live.terminate().check().lines) == ["\n".join(TRACE), "2 last\n of all"]
    append(logs.app, TRACE)
    assert bodies(logs.once(JSON)) == ["\n".join(TRACE)]


@pytest.mark.parametrize(
    ("charset", "codec", "mark"),
    [
        ("", "utf-8", "\ufeff"),
        ("", "utf-16-le", "\ufeff"),
        ("utf-16", "utf-16-be", "\ufeff"),
        ("utf-16le", "utf-16-le", ""),
        ("gbk", "gbk", ""),
        ("gbk", "utf-8", "\ufeff"),
        ("gb18030", "gb18030", ""),
    ],
)
def test_charsets_marks_and_crlf_give_the_same_lines(logs, charset, codec, mark):
    lines = ["上午好", "", "一上一 newline bytes in UTF-16", *numbered("中", 50)]
    logs.options["charset"] = charset
    data = (mark + "\r\n".join(lines * 2) + "\r\n").encode(codec)
    append(logs.app, data[:-3])
    first = logs.once()
    append(logs.app, data[-3:])
    assert first + logs.once() == lines * 2


def test_undecodable_lines_are_rejected_and_dead_letters_can_be_read_again(logs, levada):
    logs.options = {"charset": "gbk", "max_line": 20}
    append(logs.app, "好\n".encode("gbk") + "好\n".encode() + b"x" * 21 + b"\nend\n")
    assert logs.once() == ["好", "end"]
    assert logs.dead_letters()[0]["reason"] == "not valid gbk"

    again = levada.once(f"tail:{logs.state}/*/dead-letters/*.jsonl?format=dead-letters", JSON)
    assert again.records == [{"line": "好", "file": str(logs.app), "offset": 3}]
    assert "1 rejected" in again.stderr  # The long line's letter holds only its start.


def test_gzip_files_are_unpacked_and_their_damage_is_reported(logs):
    logs.pattern, logs.options["order"] = "*", "name"
    whole = gzip.compress(b"one\n") + gzip.compress(b"two") + bytes(10)
    slow = gzip.compress("\n".join(numbered("slow", 30_000)).encode())
    (logs / "a.gz").write_bytes(whole)
    (logs / "b.gz").write_bytes(slow[: len(slow) // 2])
    (logs / "c.gz").write_bytes(whole[:10] + b"\xff" * 20)
    (logs / "d.xz").write_bytes(lzma.compress(b"never\n"))
    first = logs.once()
    append(logs / "b.gz", slow[len(slow) // 2 :])
    assert first + logs.once() == ["one", "two", *numbered("slow", 30_000)]
    damaged, foreign = (letter["reason"] for letter in logs.dead_letters())
    assert "damaged" in damaged and "xz" in foreign


def test_start_latest_skips_only_what_the_first_start_finds(logs):
    logs.options["start"] = "latest"
    append(logs.app, numbered("old", 100))
    append(logs.app, b"half")
    assert logs.once() == []
    append(logs.app, [" and half"])
    append(logs / "new.log", ["new"])
    assert sorted(logs.once()) == ["half and half", "new"]


def test_flumes_positions_are_imported_once_and_never_written(logs, tmp_path):
    for name in ("app.log", "replaced.log", "rotated.log"):
        append(logs / name, ["sent", name])
    entries = [{"inode": f.stat().st_ino, "pos": 5, "file": str(f)} for f in sorted(logs.directory.iterdir())]
    entries[1]["inode"] += 1_000_000
    positions = logs.options["import_positions"] = tmp_path / "taildir_position.json"
    positions.write_text(json.dumps(entries))
    (logs / "rotated.log").rename(logs / "rotated.log.1")
    assert sorted(logs.once()) == ["app.log", "replaced.log", "rotated.log", "sent"]
    assert json.loads(positions.read_text()) == entries
    positions.write_text("[{")
    assert logs.once() == []

    shutil.rmtree(logs.state)
    outcome = logs.run()
    assert outcome.status == 78 and "not a position file" in outcome.stderr
    positions.write_text("")
    assert len(logs.once()) == 4


@pytest.mark.parametrize(
    ("after", "left"),
    [("keep", ["a", "b", "empty"]), ("rename", ["a.done", "b.done", "empty.done"]), ("delete", [])],
)
def test_finished_files_are_read_whole_and_in_order_then_disposed_of(logs, after, left):
    logs.pattern, logs.options = "*", {"finished": "true", "after": after, "suffix": ".done"}
    files = {"empty": b"", "a": b"young", "b": b"old\nno newline", ".part": b"x\n", "z.done": b"x\n"}
    for hours, (name, data) in enumerate(files.items(), start=1):
        append(logs / name, data)
        age(logs / name, seconds=3600 * hours)
    assert logs.once() == ["old", "no newline", "young"]
    assert logs.once() == []
    assert sorted(file.name for file in logs.directory.iterdir()) == [".part", *left, "z.done"]


def test_a_finished_files_name_may_come_again(logs):
    logs.options = {"finished": "true", "after": "rename"}
    live = logs.follow()
    for _ in range(2):
        append(logs / "new", b"the same")
        age(logs / "new")
        (logs / "new").rename(logs.app)
        wait_until(lambda: not logs.app.exists(), "the rename")
    assert live.terminate().check().lines == ["the same"] * 2
    assert sorted(f.name for f in logs.directory.iterdir()) == ["app.log.1.COMPLETED", "app.log.COMPLETED"]


def test_a_finished_file_stays_until_its_commit_and_goes_after_a_crash(logs):
    logs.options = {"finished": "true", "after": "delete"}
    append(logs.app, ["one"])
    age(logs.app)
    live = logs.follow("--set=commit_interval=1h")
    wait_for_lines(live, 1)
    wait_until(lambda: list(logs.state.glob("*/checkpoint.json")), "the first start to be committed")
    time.sleep(0.2)
    live.kill()
    assert logs.app.exists()

    logs.options["after"] = "keep"  # This leaves what a crash between the commit and the deletion would.
    assert logs.once() == ["one"]
    logs.options["after"] = "delete"
    assert logs.once() == []
    assert not logs.app.exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("tail:", "names no local files"),
        ("tail:x?include=(", "include"),
        ("tail:/", "is a directory"),
        ("tail:x?charset=klingon", "'klingon' is not known"),
        ("tail:x?charset=utf-32", "ends lines neither"),
        ("tail:x?multiline=(", "multiline is not a regular expression"),
        ("tail:x?after=delete", "needs finished=true"),
        ("tail:x?max_line=1GB", "max_line must be"),
    ],
)
def test_bad_options_are_refused(levada, source, message):
    outcome = levada.run("run", "--from", source, "--once")
    assert outcome.status == 78 and message in outcome.stderr
