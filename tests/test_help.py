"""Help for every command, and completion in the real shells."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest

from harness import installs
from harness.levada import levada_binary
from harness.processes import Child, check_output

TOOLS = ["flink-cdc", "canal", "flume", "kettle", "streamer"]


def all_help(levada, path=()):
    """The help of the command at `path` and of all below it, by path."""
    text = levada.run(*path, "--help").check().stdout
    listed = re.search(r"^Commands:\n(.*?)\n\n", text, re.DOTALL | re.MULTILINE)
    below = re.findall(r"^  (\S+)", listed[1], re.MULTILINE) if listed else TOOLS * ("|".join(TOOLS) in text)
    found = {path: text}
    for name in below:
        found |= all_help(levada, (*path, name))
    return found


def test_every_help_opens_with_examples_of_its_own_that_parse(levada, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    helps = all_help(levada)
    assert {("validate",), ("status", "canal"), ("hudi", "clean"), ("completion", "zsh")} <= set(helps)
    for path, text in helps.items():
        opening = re.match(r".+\.\n\nExamples:\n((  .*\n)+)\nUsage:", text)
        assert opening, path
        lines = opening[1].replace("\\\n", "").splitlines()
        examples = list(
            filter(None, (shlex.split(line.partition(" > ")[0].partition(" | ")[0], True) for line in lines))
        )
        assert examples, path
        for words in examples:
            assert words[: len(path) + 1] == ["levada", *path]
            # The parser names the first word that it does not know, and nothing is run.
            outcome = levada.run(*words[1:], "--last")
            assert (outcome.status, "unknown flag '--last'" in outcome.stderr) == (2, True), words


def test_help_is_also_a_word_and_a_short_flag(levada):
    wanted = levada.run("hudi", "clean", "--help").check().stdout
    assert (
        levada.run("help", "hudi", "clean").stdout == levada.run("hudi", "clean", "x", "-h").stdout == wanted
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["status"], "try `levada status --from"),
        (["status", "canal"], "CONF_DIR is required"),
        (["hudi"], "see `levada hudi --help`"),
        (["hudi", "claen", "x"], "did you mean 'clean'?"),
        (["hudi", "clean", "x", "--keep-commits", "0"], "at least 1"),
        (["completion", "csh"], "unknown command 'csh'"),
        (["reset", "p.yaml", "--dryrun"], "did you mean '--dry-run'?"),
        (["run", "p.yaml", "--set-env", "source.password=UNSET"], "names no variable"),
    ],
)
def test_bad_usage_points_to_the_way_out(levada, arguments, said):
    outcome = levada.run(*arguments)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert said in outcome.stderr


# What is typed before the Tab key, and what the line is after it.
COMPLETIONS = {
    "vali": "validate",
    "hudi sav": "hudi savepoint",
    "hudi clean x --ke": "hudi clean x --keep-commits",
    "reset --dr": "reset --dry-run",
    "status kett": "status kettle",
    "status kettle x --pa": "status kettle x --param",
    "status orders.yaml kett": "status orders.yaml kett",
    "streamer --target-b": "streamer --target-base-path",
    "run ord": "run orders.yaml",
    "validate ord": "validate orders.yaml",
    "flume -f ord": "flume -f orders.yaml",
    "run --name ord": "run --name ord",
    "run --dr": "run --dr",
    "completion f": "completion fish",
    "options ord": "options ord",
}


def shell(name):
    return ["bash"] if name == "bash" else installs.conda("shells", "zsh", "fish").command(name)


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "orders.yaml").touch()
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / ".home"))
    (tmp_path / ".home").mkdir()
    return tmp_path / ".home"


@pytest.mark.parametrize(
    ("name", "flags", "setup"),
    [
        ("bash", ["--norc", "--noprofile"], "source ~/_levada"),
        ("zsh", ["-f"], "autoload compinit; compinit -u -D; source ~/_levada"),
        ("zsh", ["-f"], "fpath=(~ $fpath); autoload compinit; compinit -u -D"),
    ],
)
def test_the_tab_key_completes_on_a_terminal(levada, home, name, flags, setup):
    (home / "_levada").write_text(levada.run("completion", name).check().stdout)
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.STDOUT}
    process = Child(
        [*shell(name), *flags, "-i"], env=os.environ | {"TERM": "dumb", "PS1": "ready:"}, **streams
    )

    def answer_to(typed, wanted):
        os.write(ours, typed.encode())
        screen = ""
        while not (found := re.search(wanted, screen, re.DOTALL)):
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096).decode(errors="replace")
        return found

    try:
        answer_to("", "ready:")
        answer_to(f'{setup}; levada() {{ echo "<""$*"">"; }}; levada\n', "<>.*ready:")
        completed = {typed: answer_to(f"levada {typed}\t\n", "<(.*)>.*ready:")[1] for typed in COMPLETIONS}
        assert completed == COMPLETIONS
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def test_fish_completes(levada, home):
    (home / "levada.fish").write_text(levada.run("completion", "fish").check().stdout)
    asks = "".join(f"complete -C 'levada {typed}'; echo ---;" for typed in COMPLETIONS)
    script = f"set PATH {levada_binary().parent} $PATH; source {home}/levada.fish; {asks}"
    answers = check_output([*shell("fish"), "--no-config", "-c", script]).split("---\n")
    for (typed, wanted), answer in zip(COMPLETIONS.items(), answers[:-1], strict=True):
        start = typed.split()[-1]
        # It also offers what only has those letters somewhere.
        offers = [line.split("\t")[0] for line in answer.splitlines() if line.startswith(start)]
        assert offers == ([] if typed == wanted else wanted.split()[-1:]), typed
