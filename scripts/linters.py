"""Checks the C++ with clang-format and clang-tidy, and the Python with ruff and mypy."""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from harness.installs import CACHE, REPOSITORY

SOURCE_FOLDERS = ("bench", "scripts", "spark", "src", "tests")
TYPED_FOLDERS = ("bench", "scripts", "spark", "tests/harness")
TIDY_PASSES = CACHE / "clang-tidy"


def sources_under(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file():
                yield file.resolve()


def is_python(file: Path) -> bool:
    return file.suffix == ".py" or (
        not file.suffix and file.read_bytes().startswith(b"#!/usr/bin/env python")
    )


def passes(command: str, files: Sequence[Path]) -> bool:
    return not files or subprocess.call([*command.split(), *files], cwd=REPOSITORY) == 0


@cache
def with_our_headers(file: Path) -> frozenset[Path]:
    """`file` and the project's headers that it includes, directly or not."""
    found, unread = {file}, [file]
    while unread:
        for name in re.findall(r'^#include "(.+?)"', unread.pop().read_text(), re.MULTILINE):
            header = REPOSITORY / "src" / name
            if header.exists() and header not in found:
                found.add(header)
                unread.append(header)
    return frozenset(found)


class ClangTidy:
    """Runs clang-tidy, and remembers each pass by a hash of everything that decided it."""

    def __init__(self) -> None:
        configure = ["cmake", "--preset", "lint", "--log-level=WARNING"]
        subprocess.run(configure, cwd=REPOSITORY, stdout=subprocess.DEVNULL, check=True)
        self._build = REPOSITORY / "build/lint"
        entries = json.loads((self._build / "compile_commands.json").read_text())
        self._commands: dict[Path, str] = {Path(entry["file"]): entry["command"] for entry in entries}
        self._precompiled = self._build / "common.pch"
        # The toolchain's GCC searches this folder unasked, so the compile commands do not name it. And every
        # source must have the options of the precompiled headers.
        self._options = [f"-idirafter{os.environ['LEVADA_TOOLCHAIN']}/include", "-O2", "-pthread"]

    def passes(self, files: Sequence[Path], jobs: int) -> bool:
        """Headers are checked through the sources that include them."""
        TIDY_PASSES.mkdir(parents=True, exist_ok=True)
        unchecked = [file for file in files if not self._receipt(file).exists()]
        if unchecked:
            print(f"clang-tidy: {len(unchecked)} files to check", flush=True)
            self._precompile()
        with ThreadPoolExecutor(jobs) as pool:
            return all(list(pool.map(self._check, unchecked)))

    def _precompile(self) -> None:
        flags = self._flags(REPOSITORY / "src/base/result.cc").split()[1:]
        compiler = ["clang-22", "--driver-mode=g++", *flags, *self._options, "-fpch-instantiate-templates"]
        header = ["-x", "c++-header", str(REPOSITORY / "cmake/common.h")]
        subprocess.run([*compiler, *header, "-o", str(self._precompiled)], check=True)

    def _flags(self, file: Path) -> str:
        return self._commands.get(file, "").partition(" -o ")[0]

    def _check(self, file: Path) -> bool:
        if file not in self._commands:
            print(f"{file}: not part of any module", flush=True)
            return False
        receipt = self._receipt(file)
        options = [*self._options, "-include-pch", str(self._precompiled)]
        command = ["clang-tidy", "--quiet", "--experimental-custom-checks", "-p", str(self._build), str(file)]
        command += [f"--extra-arg={option}" for option in options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            receipt.touch()
        else:
            print(done.stdout or done.stderr, end="", flush=True)
        return done.returncode == 0

    def _receipt(self, file: Path) -> Path:
        # environment.yml stands for clang-tidy itself and the libraries' headers.
        digest = hashlib.sha256(self._flags(file).replace(str(REPOSITORY), "").encode())
        for part in (
            REPOSITORY / ".clang-tidy",
            REPOSITORY / "environment.yml",
            *sorted(with_our_headers(file)),
        ):
            digest.update(bytes(part.relative_to(REPOSITORY)) + b"\0" + part.read_bytes() + b"\0")
        return TIDY_PASSES / digest.hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders (default: the whole project)")
    parser.add_argument("--format", action="store_true", help="rewrite the files' layout and check nothing")
    parser.add_argument("--jobs", type=int, default=os.process_cpu_count(), help="clang-tidy runs at a time")
    args = parser.parse_args()

    files = list(sources_under(args.paths or [REPOSITORY / folder for folder in SOURCE_FOLDERS]))
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    built = [file for file in cpp if file.suffix == ".cc" and file.is_relative_to(REPOSITORY / "src")]
    python = [file for file in files if is_python(file)]
    typed = [file for file in python if any(file.is_relative_to(REPOSITORY / f) for f in TYPED_FOLDERS)]

    if args.format:
        results = [
            passes("clang-format -i", cpp),
            passes("ruff check --quiet --select I --fix", python),
            passes("ruff format --quiet", python),
        ]
    else:
        results = [
            passes("clang-format --dry-run --Werror", cpp),
            passes("ruff format --quiet --check", python),
            passes("ruff check --quiet", python),
            passes("mypy --no-error-summary", typed),
            not built or ClangTidy().passes(built, args.jobs),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
