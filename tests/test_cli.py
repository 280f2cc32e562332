"""The command line: usage, configuration, exit statuses, signals and state."""

import signal
import subprocess
from pathlib import Path

import pytest

from bench import chart
from harness.installs import REPOSITORY
from harness.levada import parse_record
from harness.mysql_server import free_port, mysql_url

SERVER = "mysql://cdc@127.0.0.1:1/shop"


@pytest.fixture
def source(mysql, database):
    """The URL of a database whose table `t` holds the ids 1 to 3."""
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, note LONGTEXT)", "INSERT INTO t (id) VALUES (1), (2), (3)"
    )
    return mysql.url(database)


def ids(records):
    return [record["after"]["id"] for record in records]


def test_version_and_help(levada):
    assert levada.run("--version").check().stdout.startswith("levada 0.")
    text = levada.run("run", "--help").check().stdout
    assert text.index("Examples:") < text.index("--from URL") < text.index("tables=LIST")


def test_the_options_page_is_current(levada):
    page = (REPOSITORY / "docs/options.md").read_text()
    made = levada.run("options", "--markdown").check().stdout
    assert page == made, "run `build/levada options --markdown > docs/options.md`"


def test_the_chart_is_current():
    made = chart.draw(chart.FIGURES.read_text())
    assert chart.CHART.read_text() == made, "run `scripts/toolchain python -m bench.chart`"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "a command is needed"),
        (["rnu"], "did you mean 'run'?"),
        (["run"], "a pipeline file or --from"),
        (["run", "--form", SERVER], "did you mean '--from'?"),
        (["run", "--from"], "--from"),
        (["run", SERVER], "put --from before it"),
        (["run", "--from", SERVER, "--set", "source.tables"], "KEY=VALUE"),
        (["run", "--from", SERVER, "--state", ""], "--state"),
        (["flume", "-n", "a1", "-c", "conf", "-f", "a1.conf"], "give only -n and -f"),
        (["kettle", "sync.ktr", "-param:A=1"], "--param NAME=VALUE"),
    ],
)
def test_bad_usage_ends_with_status_2(levada, arguments, cause):
    outcome = levada.run(*arguments)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert cause in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--from", "oracle://127.0.0.1/shop"], "the sources are: mysql, mariadb, postgres"),
        (["--from", SERVER, "--to", "out.json"], "--to: the URL does not start with a scheme"),
        (["--from", "mysql:shop"], "has the form mysql://"),
        (["--from", SERVER + "?tabels=a.b"], "did you mean 'tables'?"),
        (["--from", SERVER, "--to", "-?format=xml"], "--to: format: 'xml' is not one of"),
        (["--from", SERVER, "--set", "memory=lots"], "--set memory: memory: 'lots' is not a size"),
        (
            ["--from", SERVER + "?tables=shop.a", "--to", SERVER],
            "the sink would write the source's own tables",
        ),
        (["--from", "sqlite:a.db?capture=diff", "--to", "sqlite:./a.db"], "the source's own tables"),
        (["/no/such/pipeline.yaml"], "No such file"),
        (["sync.ktr"], "levada kettle FILE"),
        ([REPOSITORY / "examples/flink-cdc.yaml"], "levada flink-cdc FILE"),
        (["/dev/null"], "holds no pipeline"),
        (["/dev/zero"], "longer than the limit"),
    ],
)
def test_bad_configuration_ends_with_status_78(levada, arguments, cause):
    outcome = levada.run("run", *arguments)
    assert (outcome.status, outcome.stdout) == (78, "")
    assert cause in outcome.stderr


def test_every_fault_of_a_file_is_told_with_its_line(levada, tmp_path):
    file = tmp_path / "p.yaml"
    file.write_text(
        f"source:\n  url: {SERVER}\n  tabels: a.b\nmemory: lots\n---\nsource: {SERVER}\nsnik: x\n"
    )
    outcome = levada.run("run", file)
    assert outcome.status == 78
    for line in (3, 4, 7):
        assert f"{file}:{line}: " in outcome.stderr


def test_pipelines_that_would_share_a_position_are_refused(levada, tmp_path):
    file = tmp_path / "p.yaml"
    file.write_text(f"source: {SERVER}?tables=shop.a\n---\nsource: {SERVER}?tables=shop.b\n")
    outcome = levada.run("run", file)
    assert outcome.status == 78
    assert "give each a name" in outcome.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["mysql://cdc:hunter2@127.0.0.1:1/shop"],
        ["run", "mysql://cdc:hunter2@127.0.0.1:1/shop"],
        ["run", "cdc:hunter2@127.0.0.1:1/shop"],
        ["run", "-v", "--from", "mysql://cdc:hunter2@127.0.0.1:1/shop"],
        ["run", "--from", "mysql://cdc:1/hunter2@127.0.0.1:1/shop"],
        ["run", "--from", "mysql:/cdc:hunter2@127.0.0.1:1/shop"],
        ["run", "--from", "jdbc:mysql://cdc:hunter2@127.0.0.1:1/shop"],
        ["run", "--from", SERVER + "?password=a&hunter2=b"],
        ["run", "--from", SERVER, "--password", "hunter2"],
        ["run", "--from", SERVER, "--password=hunter2"],
        ["run", "--from", SERVER, "-phunter2"],
        ["run", "--from", SERVER, "--set", "password=hunter2"],
        ["run", "--from", SERVER, "--set", "source.password:hunter2"],
    ],
)
def test_a_misplaced_password_is_not_repeated(levada, arguments):
    outcome = levada.run(*arguments)
    assert outcome.status != 0
    assert "hunter2" not in outcome.stdout + outcome.stderr


def test_a_mistyped_port_fails_instead_of_hanging(levada):
    port = free_port()
    outcome = levada.run("run", "--from", mysql_url(port), timeout=10)
    assert outcome.status == 1
    assert str(port) in outcome.stderr


def test_a_file_and_flags_make_the_same_pipeline(levada, source, tmp_path):
    by_flags = levada.once(source)
    assert ids(by_flags.records) == [1, 2, 3]
    assert "3 rows in" in by_flags.stderr

    file = tmp_path / "p.yaml"
    file.write_text('source:\n  url: ${SOURCE}\nsink: "-"\n')
    by_file = levada.run("run", file, "--once", "-q", env={"SOURCE": source}).check()
    assert (by_file.lines, by_file.stderr) == (by_flags.lines, "")


def test_one_pipelines_failure_leaves_the_other_running(levada, mysql, source, tmp_path):
    file = tmp_path / "p.yaml"
    file.write_text(f"name: good\nsource: {source}\n---\nname: bad\nsource: {mysql_url(free_port())}\n")
    live = levada.start("run", file)
    live.wait_for_log("error: bad: ")
    mysql.execute("INSERT INTO t (id) VALUES (4)")
    assert ids(live.wait_for(4)) == [1, 2, 3, 4]
    assert live.terminate().status == 1


def test_without_state_nothing_is_kept(levada, source):
    assert levada.once(source).lines == levada.once(source).lines
    assert not [path for path in levada.state_home.rglob("*") if path.is_file()]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_position_and_ends_with_status_0(levada, mysql, source, tmp_path, stop):
    state = ("--state", tmp_path / "state")
    live = levada.follow(source, *state, "--set", "commit_interval=1h")
    live.wait_for(3)
    mysql.execute("INSERT INTO t (id) VALUES (4)")
    live.wait_for(4)
    live.process.signal(stop)
    live.wait().check()

    mysql.execute("INSERT INTO t (id) VALUES (5)")
    assert ids(levada.once(source, *state).records) == [5]


def test_a_second_signal_ends_a_run_whose_reader_is_stuck(levada, mysql, source):
    mysql.execute("INSERT INTO t VALUES (0, REPEAT('x', 3000000))")
    process = levada.spawn("run", "--from", source, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    with process.stdout, process.stderr:
        process.stdout.read(1000)
        process.signal(signal.SIGTERM)
        with pytest.raises(TimeoutError):
            process.wait(0.3)
        process.signal(signal.SIGINT)
        assert process.wait(5).status == 1
        assert b"signalled again" in process.stderr.read()


def test_two_signals_at_once_are_one_request(levada, source):
    process = levada.spawn("run", "--from", source, stdout=subprocess.PIPE)
    with process.stdout:
        process.stdout.readline()
        process.signal(signal.SIGTERM)
        process.signal(signal.SIGINT)
        assert process.wait(5).status == 0


def test_a_closed_pipe_ends_an_idle_run_quietly(levada, source):
    process = levada.spawn("run", "--from", source, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    with process.stdout:
        assert ids(parse_record(process.stdout.readline()) for _ in range(3)) == [1, 2, 3]
    assert process.wait(5).status == 0
    with process.stderr:
        assert all(line.startswith(b"info: ") for line in process.stderr)


def test_a_full_disk_is_an_error_and_loses_nothing(levada, source, tmp_path):
    state = ("--state", tmp_path / "state")
    with Path("/dev/full").open("wb") as full:
        process = levada.spawn("run", "--from", source, *state, stdout=full, stderr=subprocess.PIPE)
    assert process.wait(30).status == 1
    with process.stderr:
        assert b"No space left on device" in process.stderr.read()
    assert ids(levada.once(source, *state).records) == [1, 2, 3]


def test_a_second_process_on_one_pipeline_is_refused(levada, source, tmp_path):
    arguments = ("run", "--from", source, "--state", tmp_path / "state")
    levada.start(*arguments)
    second = levada.run(*arguments)
    assert (second.status, second.stdout) == (1, "")
    assert "another levada is running this pipeline" in second.stderr
    assert ids(levada.run(*arguments, "--name", "other", "--once").check().records) == [1, 2, 3]


def test_a_name_cannot_lead_out_of_the_state_directory(levada, source, tmp_path):
    levada.once(source, "--state", tmp_path / "a/state", "--name", "../escape")
    [saved] = tmp_path.rglob("checkpoint.json")
    assert saved.parent.parent == tmp_path / "a/state"


def test_damaged_state_is_an_error_with_a_way_out(levada, source, tmp_path):
    arguments = ("run", "--from", source, "--once", "--state", tmp_path / "state", "--name", "shop")
    levada.run(*arguments).check()
    saved = tmp_path / "state/shop/checkpoint.json"
    saved.write_bytes(saved.read_bytes()[:20])
    outcome = levada.run(*arguments)
    assert (outcome.status, outcome.stdout) == (1, "")
    assert f"restore {saved.parent} from a backup; or `levada reset`" in outcome.stderr
