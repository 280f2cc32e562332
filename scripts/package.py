"""Makes a tree that runs levada on any Linux machine: the program and the libraries that it needs."""

from __future__ import annotations  # `make uninstall` uses the machine's Python, which may be 3.9.

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[1]

# In the toolchain's lib/: what no file names as a dependency, since it is loaded on first use.
LOADED_LATER = (
    "libduckdb.so",
    "mariadb/plugin/auth_gssapi_client.so",
    "mariadb/plugin/caching_sha2_password.so",
    "mariadb/plugin/client_ed25519.so",
    "mariadb/plugin/dialog.so",
    "mariadb/plugin/mysql_clear_password.so",
    "mariadb/plugin/parsec.so",
    "mariadb/plugin/sha256_password.so",
    "sasl2/libgssapiv2.so",
)

# Packages that are compiled into the program.
HEADER_ONLY = ("asio", "cli11", "cpp-httplib", "fast_float", "libboost-headers", "nlohmann_json")

# The libraries hold paths into the toolchain, from which they would take settings and code. These replace
# them, in this order. Only root can write to /etc, and the loader expands $ORIGIN.
NEW_PATHS = {
    "/lib/mariadb/plugin": "$ORIGIN/plugin",
    "/ssl/cacert.pem": "/etc/ssl/certs/ca-certificates.crt",
    "": "/etc/levada",
}

COMPLETIONS = {
    "bash": "share/bash-completion/completions/levada",
    "fish": "share/fish/vendor_completions.d/levada.fish",
    "zsh": "share/zsh/site-functions/_levada",
}
UNIT = "lib/systemd/system/levada.service"
ACCOUNT = "lib/sysusers.d/levada.conf"
DEFAULT_PREFIX = "/usr/local"

# All that a tree holds. Its folders are levada's alone.
OWNED = ("bin/levada", "lib/levada", "share/levada", "share/doc/levada", UNIT, ACCOUNT, *COMPLETIONS.values())


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def make_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def copy(source: Path, target: Path) -> None:
    """Without the source's modes, which follow its owner's umask."""
    for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
        if not file.is_dir() and "__pycache__" not in file.parts:
            shutil.copyfile(file, make_parent(target / file.relative_to(source)))


class Toolchain:
    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.lib = (prefix / "lib").resolve()
        records = (json.loads(file.read_text()) for file in sorted(prefix.glob("conda-meta/*.json")))
        self._packages: list[dict[str, Any]] = list(records)

    def libraries_of(self, binary: Path) -> list[Path]:
        """Under the names that they are loaded by. The C library is the machine's own."""
        later = [self.lib / name for name in LOADED_LATER]
        listing = output_of("ldd", binary, *later)
        if missing := re.findall(r"(\S+) => not found", listing):
            sys.exit(f"error: {binary} needs {', '.join(missing)}, which cannot be found")
        named = map(Path, re.findall(r"=> (.+) \(0x", listing))
        found = {path.parent.resolve() / path.name for path in named}
        return sorted({*later, *(path for path in found if path.is_relative_to(self.lib))})

    def relocated(self, library: bytes) -> bytes:
        """Changes C strings in place, as conda did when it installed them."""
        prefix = os.fsencode(self.prefix)

        def replace(string: re.Match[bytes]) -> bytes:
            text = string[0]
            for old, new in NEW_PATHS.items():
                text = text.replace(prefix + old.encode(), new.encode())
            if len(text) > len(string[0]):
                sys.exit(f"error: the path {self.prefix} is too short to be replaced; move XDG_CACHE_HOME")
            return text.ljust(len(string[0]), b"\0")

        return re.sub(re.escape(prefix) + rb"[^\0]*", replace, library)

    def copy_licences(self, libraries: Iterable[Path], target: Path) -> None:
        files = {f"lib/{library.resolve().relative_to(self.lib)}" for library in libraries}
        index = [(REPOSITORY / "packaging/third-party.md").read_text()]
        for package in self._packages:
            name = package["name"]
            if name not in HEADER_ONLY and files.isdisjoint(package["files"]):
                continue
            index.append(f"| {name} | {package['version']} {package['build']} | {package['license']} |\n")
            info = Path(package["extracted_package_dir"], "info")
            if not info.is_dir():
                sys.exit(
                    f"error: {info}, with the licence of {name}, is gone; delete {self.prefix} and try again"
                )
            if (info / "licenses").is_dir():
                copy(info / "licenses", target / name)
            for file in package["files"]:
                if file.startswith("share/licenses/"):
                    copy(self.prefix / file, target / name / Path(file).name)
        make_parent(target / "README.md").write_text("".join(index))


def uninstall(root: Path) -> None:
    for path in (root / name for name in OWNED):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def fill(root: Path, binary: Path, prefix: str) -> None:
    """Makes the tree in `root`. Only its systemd unit knows that it will lie in `prefix`."""
    toolchain = Toolchain(Path(os.environ["LEVADA_TOOLCHAIN"]))
    program = make_parent(root / "bin/levada")
    output_of("strip", "-o", program, binary)
    program.chmod(0o755)
    # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which Spark and Hadoop set.
    output_of(
        "patchelf",
        "--force-rpath",
        "--set-rpath",
        "$ORIGIN/../lib/levada:$ORIGIN/../lib/levada/mariadb",
        program,
    )
    program.write_bytes(toolchain.relocated(program.read_bytes()))  # Assertions name their headers.

    libraries = toolchain.libraries_of(binary)
    for library in libraries:
        target = make_parent(root / "lib/levada" / library.relative_to(toolchain.lib))
        output_of("strip", "--strip-unneeded", "-o", target, library)
        target.write_bytes(toolchain.relocated(target.read_bytes()))
        target.chmod(0o644)

    for shell, path in COMPLETIONS.items():
        make_parent(root / path).write_text(output_of(program, "completion", shell))
    unit = (REPOSITORY / "packaging/levada.service").read_text()
    make_parent(root / UNIT).write_text(
        unit.replace(f"{DEFAULT_PREFIX}/bin/levada", f'"{prefix}/bin/levada"')
    )
    copy(REPOSITORY / "packaging/sysusers.conf", root / ACCOUNT)
    copy(REPOSITORY / "spark", root / "share/levada/spark")
    for name in ("README.md", "LICENSE", "docs", "examples"):
        copy(REPOSITORY / name, root / "share/doc/levada" / name)
    toolchain.copy_licences(libraries, root / "share/doc/levada/third-party")


def install(binary: Path, root: Path, prefix: str) -> None:
    """Replaces an earlier tree only once the new one is whole. A running levada keeps its open files."""
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".levada-", dir=root) as draft:
        fill(Path(draft), binary, prefix)
        uninstall(root)
        for name in OWNED:
            if Path(draft, name).exists():
                shutil.move(Path(draft, name), make_parent(root / name))


def archive(binary: Path, folder: Path) -> Path:
    """As gzip, which Spark can unpack on its executors."""

    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(uid=0, gid=0, uname="root", gname="root", deep=False)

    name = f"levada-{output_of(binary, '--version').split()[1]}-linux-{platform.machine()}"
    path = make_parent(folder / f"{name}.tar.gz")
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        tree, packed = Path(draft, name), Path(draft, path.name)
        fill(tree, binary, DEFAULT_PREFIX)
        with tarfile.open(packed, "w:gz", compresslevel=6, format=tarfile.GNU_FORMAT) as tar:
            tar.add(tree, name, filter=owned_by_root)
        return packed.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=REPOSITORY / "build/levada")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("archive", help="pack it, and print the archive's path").add_argument(
        "folder", type=Path
    )
    for name in ("install", "uninstall"):
        command = commands.add_parser(name)
        command.add_argument("--prefix", default=DEFAULT_PREFIX)
        command.add_argument("--destdir", default="", help="is put before the prefix")
    args = parser.parse_args()

    os.umask(0o022)
    try:
        if args.command == "archive":
            print(archive(args.binary.absolute(), args.folder))
            return
        prefix = str(Path(args.prefix or "/").expanduser().absolute())
        if args.command == "install":
            install(args.binary.absolute(), Path(args.destdir + prefix), prefix)
        else:
            uninstall(Path(args.destdir + prefix))
    except PermissionError as error:
        sys.exit(f"error: {error}\n hint: choose a PREFIX of your own, such as ~/.local; see docs/install.md")


if __name__ == "__main__":
    main()
