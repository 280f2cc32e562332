"""Builds the libraries that tests preload into levada, and drives the one that fills a disk."""

import hashlib
import mmap
from pathlib import Path

from harness import installs
from harness.processes import check_output

_PLENTY = -1


def library(name: str) -> str:
    """The path of what NAME.cc, in this folder, compiles to."""
    source = Path(__file__).with_name(f"{name}.cc")

    def build(directory: Path) -> None:
        check_output(["g++", "-std=c++20", "-shared", "-fPIC", "-o", directory / "library.so", source])

    digest = hashlib.sha256(source.read_bytes() + source.with_name("preload.h").read_bytes()).hexdigest()
    return str(installs.cached(f"{name}-{digest[:8]}", build) / "library.so")


class Disk:
    """A new directory that can be full, for the processes that are started with `variables`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(parents=True)
        self._gauge_path = path.with_name(f"{path.name}.gauge")
        self._gauge_path.write_bytes(bytes(16))
        with self._gauge_path.open("r+b") as file:
            self._gauge = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        self.make_room()

    @property
    def variables(self) -> dict[str, str]:
        return {
            "LD_PRELOAD": library("full_disk"),
            "DISK_PATH": f"{self.path}/",
            "DISK_GAUGE": str(self._gauge_path),
        }

    @property
    def refusals(self) -> int:
        """How many calls have failed with ENOSPC."""
        return self._gauge[1]

    @property
    def is_filling(self) -> bool:
        return self._gauge[0] != _PLENTY

    def fill_after(self, calls: int) -> None:
        """Lets so many more calls take room. If the last is a write, it writes half of its bytes."""
        self._gauge[0] = calls

    def make_room(self) -> None:
        self._gauge[0] = _PLENTY
