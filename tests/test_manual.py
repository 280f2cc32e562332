"""Every sh and yaml block of README.md and docs/ runs, with its hosts and paths mapped to the test's own.

For a new example to pass, tests/manual must know its programs (stage.py), its kinds of URL (mapping.py) and
the data that it reads (samples.py). One that cannot run here is listed in ONLY_CHECKED.
"""

import functools
import json
import os
import re
import socket
import subprocess
from contextlib import closing

import pytest
from jsonschema import Draft7Validator

from harness.installs import REPOSITORY
from harness.levada import levada_binary
from harness.processes import check_output
from harness.yaml_files import yaml_documents
from manual.blocks import all_blocks, commands_of
from manual.samples import SOURCES_OF_FRAGMENTS
from manual.servers import Servers
from manual.stage import Stage, guard_variables

BLOCKS = all_blocks()

# By a text that the block holds, with the reason. Its shell is parsed, and its pipelines are checked offline.
ONLY_CHECKED = {
    "make demo": "it builds the project and runs these tests; test_demo.py runs the demo",
    "make bench": "it measures for an hour",
    "hadoop classpath": "it describes a machine that has Hadoop's own scripts",
    "spark-submit": "it needs a cluster, which the tests of the Spark driver start",
}

# What stands for the programs of those.
CHECKERS = {
    "make": f'grep -q "^$1:" {REPOSITORY}/Makefile',
    "hadoop": "true",
    "spark-submit": "true",
}

# Servers that take many seconds to start. `make test` only checks the examples that need them.
NEEDS_HEAVY_SERVER = re.compile(
    r"kafka://|s3a?://|hdfs://|flume .*\.conf|examples/(app-logs|orders|flink-cdc)"
)


def is_only_checked(block):
    return any(text in block.text for text in ONLY_CHECKED)


def is_heavy(block):
    files = [
        other.text for other in BLOCKS if other.page == block.page and (other.file_name or "\0") in block.text
    ]
    return bool(NEEDS_HEAVY_SERVER.search("".join([block.text, *files])))


@functools.cache
def judge(*flags):
    return Draft7Validator(json.loads(check_output([levada_binary(), "schema", *flags])))


@pytest.fixture(scope="module")
def servers():
    with Servers() as started:
        yield started


def play(block, root, servers):
    """Returns what the block's commands said."""
    with closing(Stage(root, servers, [other for other in BLOCKS if other.page == block.page])) as stage:
        if servers is None:
            for name, script in CHECKERS.items():
                stage.add_program(name, script)
            (root / "work/bench").symlink_to(root / "bin")
            stage.add_program("run", f"[[ -x {REPOSITORY}/bench/run ]]")
        for command in commands_for(block, stage):
            stage.run(command)
        return stage.said


def commands_for(block, stage):
    if block.language == "sh":
        return commands_of(block.text)
    assert block.language == "yaml", f"no test runs a block of {block.language}"
    text, documents = block.text, yaml_documents(block.text)
    if block.is_test:
        for document in documents:
            judge("--tests").validate(document)
        assert block.file_name, "start it with its file's name, such as `# orders.test.yaml`"
        return [f"levada test {block.file_name.replace('.test', '')}"]
    if "source" not in documents[0]:
        source = next(url for pattern, url in SOURCES_OF_FRAGMENTS.items() if re.search(pattern, text))
        text = f"source: {source}\n{text}"
    for document in yaml_documents(text):
        judge().validate(document)
    stage.save("example.yaml", text)
    return ["levada run example.yaml"]


@pytest.mark.parametrize(
    "block",
    [
        pytest.param(block, id=str(block), marks=[pytest.mark.slow] * is_heavy(block))
        for block in BLOCKS
        if not is_only_checked(block)
    ],
)
def test_the_example_runs(block, tmp_path, servers):
    counts = re.findall(r"\b([\d,]+) (?:rows?|records?) in ", play(block, tmp_path, servers))
    assert set(counts) != {"0"}, "it moved no row"


@pytest.mark.parametrize(
    "block", [block for block in BLOCKS if is_only_checked(block) or is_heavy(block)], ids=str
)
def test_the_example_passes_offline_checks(block, tmp_path):
    play(block, tmp_path, None)


def test_each_exception_is_still_needed():
    assert [text for text in ONLY_CHECKED if not any(text in block.text for block in BLOCKS)] == []


def test_an_example_cannot_reach_a_port_that_is_not_its_own(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        command = [levada_binary(), "run", "--from", f"mysql://cdc@{address}/shop"]
        variables = (
            os.environ | guard_variables(tmp_path / "strays", set()) | {"XDG_STATE_HOME": str(tmp_path)}
        )
        assert subprocess.run(command, env=variables, capture_output=True, check=False).returncode == 1
        assert f"used {address}" in (tmp_path / "strays").read_text()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
