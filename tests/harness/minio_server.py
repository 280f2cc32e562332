"""A private MinIO on the loopback interface, which stands for S3."""

import itertools
import os
import tempfile
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

import pyarrow.fs  # type: ignore[import-untyped]

from harness import installs
from harness.mysql_server import HOST, free_port
from harness.processes import Daemon, Server

VERSION = "2025.01.20.14.49.07"
ACCESS_KEY, SECRET_KEY = "levada", "correct-horse"


class MinioServer(Server):
    """Use it in a `with` block. `files` is pyarrow's view of it."""

    def __init__(self) -> None:
        self.port = free_port()
        self._buckets = (f"bucket-{number}" for number in itertools.count())
        self._scratch = tempfile.TemporaryDirectory(prefix="levada-minio-")
        self._process: Daemon | None = None
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        self.files: Any = pyarrow.fs.S3FileSystem(
            access_key=ACCESS_KEY,
            secret_key=SECRET_KEY,
            endpoint_override=f"http://{HOST}:{self.port}",
            region="us-east-1",
            allow_bucket_creation=True,
        )

    def start(self) -> Self:
        """Every start uses the same port and data."""
        directory = Path(self._scratch.name)
        command = installs.conda("minio", f"minio-server={VERSION}").command("minio")
        command += ["server", "--address", f"{HOST}:{self.port}", "--certs-dir", f"{directory}/certs"]
        variables = {
            "MINIO_ROOT_USER": ACCESS_KEY,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_CI_CD": "on",  # Otherwise it sets aside gigabytes of buffers.
        }
        self._process = Daemon(
            "MinIO", [*command, directory / "data"], directory / "log", env=os.environ | variables
        )
        self._process.await_start(self._answers)
        return self

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()

    def close(self) -> None:
        self.kill()
        self._scratch.cleanup()

    def create_bucket(self) -> str:
        name = next(self._buckets)
        self.files.create_dir(name)
        return name

    def url(self, path: str, port: int | None = None, **options: object) -> str:
        """`path` starts with the bucket. `port` is that of a proxy."""
        account = {
            "endpoint": f"http://{HOST}:{port or self.port}",
            "access_key": ACCESS_KEY,
            "secret_key": SECRET_KEY,
        }
        return f"s3://{path}?{urlencode(account | options)}"

    def download(self, path: str, into: Path) -> None:
        """Copies the objects below `path`, which starts with the bucket, if there are any."""
        for entry in self.files.get_file_info(
            pyarrow.fs.FileSelector(path, allow_not_found=True, recursive=True)
        ):
            if entry.is_file:
                copy = into / Path(entry.path).relative_to(path)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with self.files.open_input_file(entry.path) as source:
                    copy.write_bytes(source.read())

    def _answers(self) -> bool:
        try:
            self.files.create_dir("ready")
        except OSError:
            return False
        return True
