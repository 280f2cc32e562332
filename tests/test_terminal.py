"""Progress on a terminal, and messages in a log."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from datetime import datetime

import pytest

from harness.logs import append, numbered
from harness.processes import wait_until
from harness.terminal import Terminal, levada_command

SUMMARY = r"info: {} rows in [\d.]+ s, \d+ a second"
ERASE = b"\x1b[J"


@pytest.fixture
def terminal(levada):
    with Terminal(levada.state_home) as opened:
        yield opened


@pytest.fixture
def log(tmp_path):
    append(tmp_path / "app.log", numbered("line", 3))
    return tmp_path / "app.log"


def tailing(log, *more):
    return levada_command("run", "--from", f"tail:{log}", *more)


def fill(mysql, table, rows):
    mysql.execute(
        f"CREATE TABLE `{table}` (id INT PRIMARY KEY, pad TEXT)",
        f"SET cte_max_recursion_depth = {rows}",
        f"INSERT INTO `{table}` WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
        f"WHERE i < {rows}) SELECT i, REPEAT('x', 500) FROM n",
        f"ANALYZE TABLE `{table}`",
    )


def read_lines(child, count):
    for _ in range(count):
        assert child.stdout.readline()


def are_messages(lines):
    return all(line.startswith(("info: ", "warning: ")) for line in lines)


def test_a_copy_has_a_bar_then_a_rate_and_leaves_only_messages(mysql, database, terminal):
    fill(mysql, "注文\x1b[2J\x07", 60_000)
    child = terminal.shell("exec " + levada_command("run", "--from", mysql.url(database)), holds_stdout=True)
    read_lines(child, 20_000)
    *messages, headline, bar = terminal.wait_for(lambda lines: lines and re.search(r"\[=+> +\]", lines[-1]))
    assert are_messages(messages)
    assert headline.startswith("copying  ")
    assert re.fullmatch(r"  \S*注文\\x1b\[2J\\x07  \[=+> +\] +\d+%  [\d.]+k rows  [\d.]+k?/s  \w+ left", bar)

    terminal.resize(44)
    narrow = terminal.wait_for(lambda lines: re.search(r"\.\..*\[=*> *\] +\d+%", lines[-1]))
    assert len(narrow) == len(messages) + 2
    terminal.resize(100)

    read_lines(child, 40_000)
    terminal.wait_for(lambda lines: re.match(r"streaming  60.0k rows .* lag 0ms", lines[-1]))
    terminal.type("\x03")
    assert child.wait(30).status == 0
    lines = terminal.lines()
    assert are_messages(lines)
    assert re.fullmatch(SUMMARY.format(60_000), lines[-1])
    assert b"\x07" not in terminal.received


def test_messages_scroll_above_the_progress(terminal, tmp_path):
    file = tmp_path / "p.yaml"
    file.write_text("name: a\nsource: exec:sleep 600\n---\nname: b\nsource: exec:sleep 601\n")
    child = terminal.shell("exec " + levada_command("run", file) + " >/dev/null")
    terminal.wait_for(lambda lines: sum("streaming" in line for line in lines) == 2)
    for count in range(1, 31):
        child.signal(signal.SIGHUP)
        lines = terminal.wait_for(lambda lines, n=count: sum("reloaded" in line for line in lines) == n)
    assert len(lines) == 2 + 30 + 2
    assert are_messages(lines[:-2])
    assert [line[0] for line in lines[-2:]] == ["a", "b"]
    child.signal(signal.SIGTERM)
    assert child.wait(30).status == 0


def test_an_idle_pipeline_draws_nothing_more(terminal, log):
    terminal.shell(f"exec {tailing(log)} >/dev/null")
    terminal.wait_for(lambda lines: lines[-1:] == ["streaming  3 rows  lag 0ms"])
    before = terminal.received
    time.sleep(1.5)
    terminal.lines()
    assert terminal.received == before


@pytest.mark.parametrize("route", ["", "| cat"])
def test_records_on_the_terminal_are_not_drawn_over(terminal, log, route):
    terminal.shell(f"{tailing(log)} {route}")
    terminal.wait_for(numbered("line", 3)[-1])
    time.sleep(0.5)
    append(log, numbered("more", 100))
    lines = terminal.wait_for(numbered("more", 100)[-1])
    assert [line for line in lines if not are_messages([line])] == numbered("line", 3) + numbered("more", 100)
    assert ERASE not in terminal.received


def test_records_that_are_piped_elsewhere_leave_room_for_progress(terminal, log):
    terminal.shell(f"{tailing(log)} | cat >/dev/null")
    terminal.wait_for("streaming  3 rows")
    assert re.search(rb"\x1b\[[\d;]+mstreaming", terminal.received)


def test_no_color_keeps_the_progress_and_drops_the_colours(terminal, log):
    terminal.shell(f"exec {tailing(log)} >/dev/null", NO_COLOR="1")
    terminal.wait_for("streaming  3 rows")
    assert not re.search(rb"\x1b\[[\d;]*m", terminal.received)


@pytest.mark.parametrize(
    ("flag", "term", "says"), [("-v", "dumb", True), ("--log-json", "xterm", True), ("-q", "xterm", False)]
)
def test_these_draw_nothing(terminal, log, flag, term, says):
    child = terminal.shell(f"exec {tailing(log, flag)}", holds_stdout=True, TERM=term)
    read_lines(child, 3)
    time.sleep(0.5)
    child.signal(signal.SIGTERM)
    assert child.wait(30).status == 0
    assert bool(terminal.lines()) == says
    assert b"\x1b" not in terminal.received


def test_a_job_in_the_background_draws_nothing(terminal, log):
    terminal.shell(f"set -m; {tailing(log)} >/dev/null & read; kill %1; wait")
    terminal.wait_for("reading lines")
    time.sleep(0.5)
    terminal.type("\n")
    terminal.wait_for("3 rows in")
    assert ERASE not in terminal.received


@pytest.mark.parametrize("start", ["exec {}", "set -m; {} & trap 'kill -HUP $!; wait $!; exit $?' HUP; wait"])
def test_a_terminal_that_closes_stops_the_run_cleanly(levada, terminal, log, tmp_path, start):
    """The second form passes the signal on, as an interactive shell does to its jobs."""
    flags = ("--state", tmp_path / "state", "--set", "commit_interval=1h")
    child = terminal.shell(start.format(tailing(log, *flags)), holds_stdout=True)
    read_lines(child, 3)
    terminal.hang_up()
    assert child.wait(30).status == 0
    assert levada.once(f"tail:{log}", *flags).lines == []


@pytest.mark.parametrize("start", ["exec nohup {} 2>{}", "set -m; {} 2>{} & echo $! >&2; disown; read"])
def test_a_run_that_was_let_go_outlives_its_terminal_and_still_reloads(terminal, log, tmp_path, start):
    messages = tmp_path / "messages"
    child = terminal.shell(start.format(tailing(log), messages), holds_stdout=True)
    read_lines(child, 3)
    pid = child.pid if "nohup" in start else int(terminal.wait_for(lambda lines: lines)[0])
    try:
        terminal.hang_up()
        time.sleep(2)
        append(log, ["later"])
        assert child.stdout.readline() == b"later\n"
        os.kill(pid, signal.SIGHUP)
        wait_until(lambda: "1 unchanged" in messages.read_text(), "the reload")
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def test_a_log_gets_a_line_now_and_then_for_each_pipeline_that_moves(levada, log, tmp_path):
    file = tmp_path / "p.yaml"
    file.write_text(f"name: idle\nsource: exec:sleep 600\n---\nname: busy\nsource: tail:{log}\n")
    live = levada.start("run", file, ready="progress: ")
    said = live.terminate().check().stderr
    assert re.search(r"^info: busy.*: progress: streaming, 3 rows, \S+/s, lag 0ms$", said, re.MULTILINE)
    assert said.count("progress") == 1
    assert not set(said) & set("\r\x1b")


def test_json_messages_keep_their_parts_apart(levada, log, tmp_path):
    file = tmp_path / "p.yaml"
    file.write_text(f'name: "a\\n\\"é"\nsource: exec:false\n---\nname: b\nsource: tail:{log}\n')
    outcome = levada.run("run", file, "--once", "--log-json")
    messages = [json.loads(line) for line in outcome.stderr.splitlines()]
    assert all(datetime.fromisoformat(message.pop("time")).tzinfo for message in messages)
    assert {
        "level": "error",
        "pipeline": 'a\n"é',
        "message": "false exited with status 1",
        "hint": "with restart=true it is started again",
    } in messages

    refused = levada.run("run", "--log-json", "--from", "tail:x?colour=red")
    assert (refused.status, json.loads(refused.stderr)["level"]) == (78, "error")


def test_a_name_cannot_steer_the_terminal_or_forge_a_message(levada, tmp_path):
    process = levada.spawn(
        "run", "--once", "--from", f"tail:{tmp_path}/%1b%5d0;x%07%ff%0aerror: forged", stderr=subprocess.PIPE
    )
    with process.stderr:
        said = process.stderr.read().decode()
    assert "\\x1b]0;x\\x07\\xff\n error: forged" in said


def test_a_repeated_warning_is_counted(levada):
    live = levada.start("run", "--from", "exec:echo a?restart=true&restart_delay=1ms", ready=None)
    wait_until(lambda: live.line_count >= 40, "restarts")
    outcome = live.terminate().check()
    *whole, counted = (line for line in outcome.stderr.splitlines() if "starting it again" in line)
    assert len(whole) == 5
    assert len(outcome.lines) - 5 - int(re.search(r"\((\d+) more times\)$", counted)[1]) in (-1, 0, 1)
