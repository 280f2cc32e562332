"""A pseudo-terminal, with pyte's emulator to say what a user would see on it."""

import fcntl
import functools
import importlib
import os
import pty
import select
import shlex
import struct
import subprocess
import sys
import termios
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from harness import installs
from harness.levada import levada_binary
from harness.processes import Child, check_output, wait_until

_PACKAGES = ("pyte==0.8.2", "wcwidth==0.2.13")


@functools.cache
def _pyte() -> Any:
    def fetch(directory: Path) -> None:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
        check_output([*pip, "--target", directory, *_PACKAGES])

    sys.path.append(str(installs.cached("-".join(_PACKAGES).replace("==", "-"), fetch)))
    return importlib.import_module("pyte")


def levada_command(*arguments: str | Path) -> str:
    return shlex.join(map(str, [levada_binary(), *arguments]))


class Terminal:
    """Use it in a `with` block. `received` holds every byte that was read from it so far."""

    def __init__(self, state_home: Path, columns: int = 100, rows: int = 24) -> None:
        self.received = b""
        self._state_home = state_home
        self._master, self._slave = pty.openpty()
        self._is_open = True
        self._screen = _pyte().HistoryScreen(columns, rows, history=100_000)
        self._stream = _pyte().ByteStream(self._screen)
        self._children: list[Child] = []
        self.resize(columns, rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            child.kill()
        self.hang_up()
        os.close(self._slave)

    def shell(self, script: str, holds_stdout: bool = False, **variables: str) -> Child:
        """Runs `script` in a session whose terminal this is. With `holds_stdout`, that is a pipe instead."""
        # The first terminal that the leader of a session opens becomes its own.
        attach = f"exec 0<>{os.ttyname(self._slave)} 2>&0 {'' if holds_stdout else '1>&0'}"
        usual = {"TERM": "xterm", "NO_COLOR": "", "XDG_STATE_HOME": str(self._state_home)}
        environment = os.environ | usual | variables
        child = Child(["bash", "-c", f"{attach}; {script}"], env=environment, stdout=subprocess.PIPE)
        self._children.append(child)
        return child

    def type(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def resize(self, columns: int, rows: int = 24) -> None:
        self._read()
        self._screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def hang_up(self) -> None:
        if self._is_open:
            os.close(self._master)
        self._is_open = False

    def lines(self) -> list[str]:
        """Those that are not empty, whether on the screen or scrolled off its top."""
        self._read()
        rows = [*self._screen.history.top, *(self._screen.buffer[y] for y in range(self._screen.lines))]
        texts = ("".join(row[x].data for x in range(self._screen.columns)).rstrip() for row in rows)
        return [text for text in texts if text]

    def wait_for(self, wanted: str | Callable[[list[str]], object]) -> list[str]:
        """Waits for a text in some line, or for a predicate to hold of the lines, and returns those."""
        seen: list[str] = []

        def holds() -> object:
            seen[:] = self.lines()
            return any(wanted in line for line in seen) if isinstance(wanted, str) else wanted(seen)

        with suppress(TimeoutError):
            wait_until(holds, "the terminal", timeout=30)
            return seen
        raise AssertionError(f"the terminal never showed {wanted!r}, but:\n" + "\n".join(seen))

    def _read(self) -> None:
        while select.select([self._master], [], [], 0.01)[0]:
            data = os.read(self._master, 1 << 16)
            self.received += data
            self._stream.feed(data)
