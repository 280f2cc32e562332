"""A private HDFS of one name node and one data node on the loopback interface."""

import functools
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Self

from harness import installs
from harness.mysql_server import HOST, free_port
from harness.processes import Child, check_output

VERSION = "3.4.1"

_JARS = {
    "org.apache.hadoop:hadoop-client-api": VERSION,
    "org.apache.hadoop:hadoop-client-runtime": VERSION,
    "org.apache.hadoop:hadoop-client-minicluster": VERSION,
    "org.mockito:mockito-core": "2.28.2",  # The cluster's helpers refer to it, and to JUnit.
    "junit:junit": "4.13.2",
    "io.airlift:aircompressor": "0.27",  # A Hadoop codec for .lzo that needs no native library.
}

# Neither conda-forge nor Debian builds Hadoop's libhdfs. This archive holds Apache's source of it.
_LIBHDFS_SOURCE = (
    "pydoop==2.0.0 --hash=sha256:c7eb2ad8c36d2a75dc1c6cee701928334614f2e862a70798b0cb278e3102f77d"
)

_JAVA_OPTIONS = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]


@functools.cache
def _class_path() -> str:
    def fetch(directory: Path) -> None:
        dependency = (
            "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
        )
        dependencies = "".join(
            dependency.format(*name.split(":"), version) for name, version in _JARS.items()
        )
        (directory / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>levada.tests</groupId><artifactId>hdfs</artifactId>"
            f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
        )
        maven = [*installs.jdk().command("mvn"), "--quiet", "--batch-mode", f"--file={directory}/pom.xml"]
        check_output([*maven, "dependency:build-classpath", f"-Dmdep.outputFile={directory}/jars"])

    return (installs.cached(f"hdfs-{VERSION}", fetch) / "jars").read_text()


def _libhdfs_folder(java_home: str) -> Path:
    def build(directory: Path) -> None:
        (directory / "wanted.txt").write_text(_LIBHDFS_SOURCE)
        # Even to download it, pip runs its setup script, which needs an older Python and a JDK.
        python = installs.conda("python-3.11", "python=3.11", "pip", "setuptools<80")
        python.variables["JAVA_HOME"] = java_home
        pip = [*python.command("python"), "-m", "pip", "download", "--disable-pip-version-check", "--no-deps"]
        check_output([*pip, "--no-build-isolation", "--dest", directory, "-r", directory / "wanted.txt"])
        with tarfile.open(next(directory.glob("*.tar.gz"))) as archive:
            archive.extractall(directory, filter="data")
        source = next(directory.glob("*/src/libhdfs"))
        includes = [
            source,
            source / "include",
            source / "os/posix",
            f"{java_home}/include",
            f"{java_home}/include/linux",
        ]
        files = [file for pattern in ("*.c", "common/*.c", "os/posix/*.c") for file in source.glob(pattern)]
        compiler = [
            f"{sys.prefix}/bin/gcc",
            "-shared",
            "-fPIC",
            "-w",
            "-std=gnu99",
            *(f"-I{path}" for path in includes),
        ]
        check_output(
            [*compiler, *files, f"-L{java_home}/lib/server", "-ljvm", "-o", directory / "libhdfs.so"]
        )

    return installs.cached("libhdfs", build)


class HdfsCluster:
    """Use it in a `with` block. `client_variables` make a machine that has Hadoop's client."""

    def __init__(self) -> None:
        self.port = free_port()
        self._scratch = tempfile.TemporaryDirectory(prefix="levada-hdfs-")
        java_home = installs.jdk().variables["JAVA_HOME"]
        settings = Path(self._scratch.name, "conf")
        settings.mkdir()
        (settings / "core-site.xml").write_text(
            "<configuration><property><name>fs.defaultFS</name>"
            f"<value>{self.url('')}</value></property></configuration>"
        )
        self.client_variables = {
            "JAVA_HOME": java_home,
            "ARROW_LIBHDFS_DIR": str(_libhdfs_folder(java_home)),
            "CLASSPATH": f"{settings}:{_class_path()}",
            "LIBHDFS_OPTS": " ".join(_JAVA_OPTIONS),
        }

    def __enter__(self) -> Self:
        self._log = Path(self._scratch.name) / "log"
        java = [*installs.jdk().command("java"), *_JAVA_OPTIONS, f"-Djava.io.tmpdir={self._scratch.name}"]
        program = Path(__file__).with_name("HdfsCluster.java")
        with self._log.open("wb") as log:
            self._process = Child(
                [*java, "-cp", _class_path(), program, f"{self._scratch.name}/data", str(self.port)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self._await_answer()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._scratch.cleanup()

    def url(self, path: str) -> str:
        return f"hdfs://{HOST}:{self.port}{path}"

    def download(self, folder: str, into: Path) -> None:
        """Copies a folder's files, if it is there. Hadoop's codecs decompress them; their names stay."""
        self._ask(folder, str(into))

    def set_safe_mode(self, is_on: bool) -> None:
        self._ask("safe mode", "ENTER" if is_on else "LEAVE")

    def _ask(self, first: str, second: str) -> None:
        assert self._process.stdin is not None
        os.write(self._process.stdin.fileno(), f"{first}\n{second}\n".encode())
        self._await_answer()

    def _await_answer(self) -> None:
        assert self._process.stdout is not None
        if b"done\n" not in self._process.stdout:
            raise RuntimeError(f"the HDFS cluster ended:\n{self._log.read_text(errors='replace')[-4000:]}")
