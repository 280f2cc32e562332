"""validate, status and reset, for the sources that read logs, files and streams."""

import json
import socket

import pytest

from harness.logs import age, append, compress, numbered
from harness.mysql_server import HOST, free_port


class Pipeline:
    """From a source to standard output, with a position."""

    def __init__(self, levada, folder):
        self.levada, self.folder = levada, folder / "in"
        self.folder.mkdir()
        self.state = folder / "state"
        self.source = ""

    def do(self, command, *flags):
        return self.levada.run(command, "--from", self.source, "--name", "p", "--state", self.state, *flags)

    def once(self):
        return self.do("run", "--once").check().lines

    def checks(self):
        """The source's, by subject."""
        found = json.loads(self.do("validate", "--json").stdout)["checks"]
        return {c["subject"]: (c["result"], c["message"]) for c in found if c["area"] == "source"}

    def status(self):
        [status] = json.loads(self.do("status", "--json").check().stdout)["pipelines"]
        return status

    def move(self, position):
        return self.do("reset", "--position", position)


@pytest.fixture
def pipeline(levada, tmp_path):
    return Pipeline(levada, tmp_path)


@pytest.fixture
def logs(pipeline):
    pipeline.source = f"tail:{pipeline.folder}/*.log"
    return pipeline


@pytest.fixture
def files(pipeline):
    pipeline.source = f"file:{pipeline.folder}"
    return pipeline


def test_logs_are_found_and_nothing_is_saved(logs):
    assert logs.checks()["files"][0] == "warning"
    append(logs.folder / "a.log", ["one"])
    assert logs.checks() == {"files": ("ok", "1 file can be read")}
    assert not logs.state.exists()
    assert logs.once() == ["one"]
    (logs.folder / "a.log").unlink()
    assert logs.checks()["position"] == ("warning", "1 file that it has read from cannot be found")


def test_finished_files_are_not_disposed_of_by_looking(logs):
    logs.source += "?finished=true&after=delete"
    append(logs.folder / "a.log", ["one"])
    assert logs.checks()["finished files"][0] == "ok"
    assert "does not apply" in logs.move("latest").stderr
    assert (logs.folder / "a.log").exists()


def test_the_backlog_of_logs_follows_a_rotation(logs):
    log = logs.folder / "a.log"
    append(log, ["one"])
    logs.once()
    status = logs.status()
    assert (status["position"], status["backlog"]["amount"], status["lag_seconds"]) == (
        {str(log): "byte 4"},
        0,
        0,
    )

    append(log, ["two"])
    log.rename(f"{log}.1")
    append(log, ["three"])
    status = logs.status()
    assert status["position"] == {str(log): "byte 0, 6 behind", f"{log}.1": "byte 4, 4 behind"}
    assert (status["backlog"], status["lag_seconds"]) == ({"amount": 10, "unit": "bytes"}, None)
    assert logs.once() == ["two", "three"]


def test_a_packed_log_waits_whole_until_it_is_read(logs):
    logs.source += "*"
    logs.once()
    append(logs.folder / "a.log", numbered("line", 100))
    compress(logs.folder / "a.log")
    assert logs.status()["backlog"]["amount"] == (logs.folder / "a.log.gz").stat().st_size
    logs.once()
    assert logs.status()["backlog"]["amount"] == 0


def test_many_logs_are_summed_up(logs):
    for number in range(300):
        append(logs.folder / f"{number}.log", ["one"])
    logs.once()
    append(logs.folder / "299.log", ["two"])
    position = logs.status()["position"]
    assert (position[f"{logs.folder}/299.log"], position["others"]) == ("byte 4, 4 behind", "280 files")


def test_logs_move_to_either_end(logs):
    log = logs.folder / "a.log"
    append(log, b"one\ntw")
    logs.move("latest").check()
    append(log, b"o\n")
    append(logs.folder / "b.log", ["new"])
    assert sorted(logs.once()) == ["new", "two"]
    logs.move("earliest").check()
    assert sorted(logs.once()) == ["new", "one", "two"]
    assert "use earliest or latest" in logs.move("yesterday").stderr
    assert logs.once() == []


def test_files_that_wait_give_the_lag(files):
    append(files.folder / "a.json", ['{"n":1}'])
    files.once()
    assert (files.status()["backlog"]["amount"], files.status()["lag_seconds"]) == (0, 0)
    for name in ("b.json", "c.json", "notes.unknown"):
        append(files.folder / name, ['{"n":2}'])
    age(files.folder / "b.json")
    status = files.status()
    assert (status["position"], status["backlog"]) == (
        {"files read": "1 of 4"},
        {"amount": 2, "unit": "files"},
    )
    assert status["lag_seconds"] >= 3600


def test_what_would_stop_a_folders_run_is_found(files):
    append(files.folder / "a.json", ['{"n":1}'])
    append(files.folder / "notes.unknown", ["x"])
    files.once()
    assert {subject: found[0] for subject, found in files.checks().items()} == {
        "files": "ok",
        "format": "warning",
        "position": "ok",
    }
    append(files.folder / "a.json", ['{"n":2}'])
    assert files.checks()["position"] == ("failed", f"{files.folder}/a.json changed after it was read")
    files.source += "/missing"
    assert files.checks()["files"] == ("failed", f"there is no file or folder {files.folder}/missing")


@pytest.mark.parametrize("query", ["", "?round_size=1MB"])
def test_files_move_to_either_end_but_not_past_one_being_written(files, query):
    files.source += query
    append(files.folder / "a.json", ['{"n":1}'])
    with (files.folder / "b.json").open("w") as unfinished:
        print('{"n":2}', file=unfinished, flush=True)
        files.move("latest").check()
    assert files.once() == ['{"n":2}']
    files.move("earliest").check()
    assert sorted(files.once()) == ['{"n":1}', '{"n":2}']


def test_a_program_is_found_and_not_run(pipeline):
    pipeline.source = f"exec:touch {pipeline.folder}/ran"
    assert pipeline.checks()["program"][1].endswith("/touch")
    assert not (pipeline.folder / "ran").exists()
    pipeline.source = "exec:no-such-program --password hunter2"
    outcome = pipeline.do("validate")
    assert outcome.status == 78
    assert "there is no program no-such-program" in outcome.stdout
    assert "hunter2" not in outcome.stdout + outcome.stderr


def test_a_port_is_free_or_taken(pipeline):
    port = free_port()
    pipeline.source = f"tcp://{HOST}:{port}"
    assert pipeline.checks()["port"][0] == "ok"
    with socket.create_server((HOST, port)):
        assert pipeline.checks()["port"][0] == "warning"


def test_a_stream_has_nowhere_to_move(pipeline):
    pipeline.source = "exec:echo one"
    pipeline.once()
    assert list(pipeline.status()["position"]) == ["stream"]
    assert "no position to move to" in pipeline.move("earliest").stderr


def test_standard_input_is_checked(pipeline):
    pipeline.source = "-"
    assert pipeline.checks() == {"standard input": ("ok", "open")}


def test_a_querys_inputs_are_checked(pipeline):
    secret = pipeline.folder / ".secret"
    secret.write_text("hunter2")
    pipeline.source = f"spark-sql:?query=SELECT n FROM json.`{pipeline.folder}/rows`&secret_key_file={secret}"
    subject = f"files of {pipeline.folder}/rows"
    assert pipeline.checks()[subject][0] == "failed"
    (pipeline.folder / "rows").mkdir()
    append(pipeline.folder / "rows/a.json", ['{"n":1}'])
    assert [pipeline.checks()[name][0] for name in ("DuckDB", subject)] == ["ok", "ok"]
    assert pipeline.once() == ['{"n":1}']
    assert pipeline.status()["position"]["result"].startswith("written")
