"""`make demo` is the first thing that a new user runs."""

import re
import signal
import socket
import subprocess
import sys

import pytest

from harness.installs import REPOSITORY
from harness.levada import LiveLevada
from harness.mysql_server import HOST
from harness.processes import Child


@pytest.fixture
def demo():
    command = [REPOSITORY / "scripts/toolchain", sys.executable, REPOSITORY / "scripts/demo.py"]
    with LiveLevada(Child(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE), keep_output=True) as live:
        yield live


def assert_server_is_gone(narration):
    port = int(re.search(r"--from mysql://root@[\d.]+:(\d+)/shop", narration)[1])
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((HOST, port))


def test_the_demo_shows_rows_then_changes_and_ends(demo):
    outcome = demo.wait(timeout=300).check()

    changes = ["CREATE", "UPDATE", "UPDATE", "UPDATE", "CREATE", "DELETE"]
    assert [record["op"] for record in outcome.records] == ["READ"] * 4 + changes
    assert outcome.lines[-2] == (
        '{"db":"shop","tableName":"orders","before":{},'
        '"after":{"id":3,"product":3,"status":"new","day":"2026-01-03","extras":{"gift": true}},'
        '"op":"CREATE"}'
    )
    assert_server_is_gone(outcome.stderr)


def test_ctrl_c_ends_the_demo_quietly(demo):
    demo.wait_for_log("$ levada run", timeout=300)
    demo.process.signal(signal.SIGINT)
    outcome = demo.wait()

    assert outcome.status == 130
    assert "Traceback" not in outcome.stderr
    assert_server_is_gone(outcome.stderr)
