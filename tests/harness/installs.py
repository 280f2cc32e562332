"""Installs servers and tools on first use, under the user's cache. Nothing here needs root."""

import fcntl
import functools
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "levada"

MYSQL_VERSIONS = {"5.7": "5.7.20", "8.0": "8.0.33", "8.4": "8.4.2", "9": "9.6.0"}

_SYSTEM_TRUST_STORE = Path("/etc/ssl/certs/java/cacerts")


@dataclass(frozen=True)
class Install:
    """A tree of programs, and the variables that they need to run from there."""

    prefix: Path
    variables: dict[str, str] = field(default_factory=dict)

    def command(self, program: str) -> list[str]:
        """The start of a command line that runs `program`."""
        path = shutil.which(program, path=f"{self.prefix}/bin:{self.prefix}/sbin")
        if path is None:
            raise FileNotFoundError(f"{self.prefix} has no program called {program}")
        return ["env", *(f"{name}={value}" for name, value in self.variables.items()), path]


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """Returns the cache's directory `name`, which `fill` populates if it is not there yet.

    `fill` works under another name, so that an interrupted attempt is never taken for a finished one.
    """
    directory = CACHE / name
    directory.parent.mkdir(parents=True, exist_ok=True)
    with directory.with_name(f".{directory.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            print(f"preparing {directory}", file=sys.stderr)
            unfinished = directory.with_name(f".{directory.name}.unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            fill(unfinished)
            unfinished.rename(directory)
    return directory


@functools.cache
def _provide(*arguments: str) -> Path:
    command = [sys.executable, str(REPOSITORY / "scripts/provide"), *arguments]
    return Path(subprocess.check_output(command, text=True).strip())


def conda(name: str, *packages: str) -> Install:
    """An environment of conda-forge packages."""
    return Install(_provide("conda", name, *packages))


def debian(name: str, *packages: str) -> Install:
    """Debian packages, unpacked but not installed."""
    root = _provide("debian", name, *packages)
    triplet = sysconfig.get_config_var("MULTIARCH")
    libraries = [root / "usr/lib" / triplet, root / "lib" / triplet]
    perl_modules = [root / "usr/share/perl5", *libraries[0].glob("perl5/*")]
    search_paths = {"LD_LIBRARY_PATH": libraries, "PERL5LIB": perl_modules}
    return Install(root / "usr", {name: ":".join(map(str, paths)) for name, paths in search_paths.items()})


def server(flavour: str) -> Install:
    """The server and command-line clients of "5.7", "8.0", "8.4", "9" or "mariadb"."""
    if flavour == "mariadb":
        return debian(
            "mariadb", "mariadb-server", "mariadb-server-core", "mariadb-client", "mariadb-client-core"
        )
    version = MYSQL_VERSIONS[flavour]
    packages = ["mysql"] if flavour == "5.7" else ["mysql-server", "mysql-client"]
    return conda(f"mysql-{version}", *(f"{package}={version}" for package in packages))


def postgres() -> Install:
    return conda("postgresql-18", "postgresql=18")


def jdk() -> Install:
    """Java and Maven."""
    prefix = conda("java", "openjdk=17", "maven=3.9").prefix
    variables = {"JAVA_HOME": f"{prefix}/lib/jvm"}
    if _SYSTEM_TRUST_STORE.exists() and "MAVEN_OPTS" not in os.environ:
        # This JDK has its own list of authorities, which lacks any that the machine's owner added.
        variables["MAVEN_OPTS"] = f"-Djavax.net.ssl.trustStore={_SYSTEM_TRUST_STORE}"
    return Install(prefix, variables)


def percona(tool: str) -> list[str]:
    """The start of a command line. The tool is told not to look for newer versions of itself."""
    toolkit = debian("percona-toolkit", "percona-toolkit", "libmariadb3")
    toolkit.variables["MARIADB_PLUGIN_DIR"] = str(next(toolkit.prefix.glob("lib/*/libmariadb3/plugin")))
    return [*toolkit.command(tool), "--no-version-check"]
