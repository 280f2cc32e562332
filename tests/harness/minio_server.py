"""A private MinIO on the loopback interface, which stands for S3."""

import itertools
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode
from xml.etree import ElementTree

import pyarrow.fs  # type: ignore[import-untyped]

from harness import installs
from harness.certificates import issue_certificates
from harness.mysql_server import HOST, free_port
from harness.processes import Daemon, Server, check_output

VERSION = "2025.01.20.14.49.07"
ACCESS_KEY, SECRET_KEY = "levada", "correct-horse"


class MinioServer(Server):
    """Use it in a `with` block. `files` is pyarrow's view of it.

    With `tls` it speaks only HTTPS, and `authority` has signed its certificate.
    """

    def __init__(self, *, tls: bool = False) -> None:
        self.port = free_port()
        self._scheme = "https" if tls else "http"
        self._buckets = (f"bucket-{number}" for number in itertools.count())
        self._scratch = tempfile.TemporaryDirectory(prefix="levada-minio-")
        self._process: Daemon | None = None
        certificates = Path(self._scratch.name, "certs")
        self.authority = certificates / "ca.pem"
        self.certificate, self.private_key = certificates / "public.crt", certificates / "private.key"
        if tls:
            certificates.mkdir()
            issue_certificates(certificates, HOST)
            (certificates / "server.pem").rename(self.certificate)
            (certificates / "server.key").rename(self.private_key)
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        self.files: Any = pyarrow.fs.S3FileSystem(
            access_key=ACCESS_KEY,
            secret_key=SECRET_KEY,
            endpoint_override=self.endpoint(),
            tls_ca_file_path=str(self.authority) if tls else None,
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

    def endpoint(self, port: int | None = None) -> str:
        return f"{self._scheme}://{HOST}:{port or self.port}"

    def temporary_account(self, *allowed: Mapping[str, object]) -> dict[str, str]:
        """As levada's options. It may do all, or what the statements of a policy have `allowed`."""
        request = [
            "curl",
            "--silent",
            "--fail",
            "--cacert",
            str(self.authority),
            "--aws-sigv4",
            "aws:amz:us-east-1:sts",
        ]
        request += ["--user", f"{ACCESS_KEY}:{SECRET_KEY}", "--data", "Action=AssumeRole&Version=2011-06-15"]
        if allowed:
            policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **each} for each in allowed]}
            request += ["--data-urlencode", f"Policy={json.dumps(policy)}"]
        answer = ElementTree.fromstring(check_output([*request, self.endpoint()]))
        tags = {"access_key": "AccessKeyId", "secret_key": "SecretAccessKey", "session_token": "SessionToken"}
        return {option: answer.findtext(f".//{{*}}{tag}", "") for option, tag in tags.items()}

    def url(self, path: str, port: int | None = None, **options: object) -> str:
        """`path` starts with the bucket. `port` is that of a proxy."""
        account = {
            "endpoint": self.endpoint(port),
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
