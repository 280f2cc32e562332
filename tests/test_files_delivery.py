"""Files appear whole and exactly once, on a disk, in S3 and in HDFS."""

import json
import random
import shutil
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pyarrow.fs
import pyarrow.parquet as pq
import pytest

from harness.hdfs_cluster import HdfsCluster
from harness.minio_server import ACCESS_KEY, SECRET_KEY, MinioServer
from harness.mysql_server import free_port
from harness.processes import wait_until
from harness.proxy import Proxy
from harness.published import files_in, text_in

READY = "reading lines"


class Log:
    """A log of numbered lines."""

    def __init__(self, path):
        self.path, self.source, self.text = path, f"tail:{path}", b""
        self._count = 0
        path.touch()

    def grow(self, lines):
        added = b"".join(
            b"line %d of %s\n" % (self._count + n, self.path.name.encode()) for n in range(lines)
        )
        with self.path.open("ab") as file:
            file.write(added)
        self._count += lines
        self.text += added


@dataclass
class Folder:
    """Where a sink writes: in a bucket of `minio`, or else on the disk."""

    path: str
    scratch: Path
    minio: MinioServer | None = None

    def url(self, **options):
        if self.minio:
            return self.minio.url(self.path, **options)
        return f"file:{self.path}?{urlencode(options)}".removesuffix("?")

    def paths(self):
        """Of all files, from the folder."""
        files = self.minio.files if self.minio else pyarrow.fs.LocalFileSystem()
        entries = files.get_file_info(
            pyarrow.fs.FileSelector(self.path, allow_not_found=True, recursive=True)
        )
        return sorted(entry.path[len(self.path) + 1 :] for entry in entries if entry.is_file)

    def text(self):
        if not self.minio:
            return text_in(Path(self.path))
        with tempfile.TemporaryDirectory(dir=self.scratch) as copy:
            for path in self.paths():
                if not path.startswith("."):
                    Path(copy, path).write_bytes(
                        self.minio.files.open_input_file(f"{self.path}/{path}").read()
                    )
            return text_in(Path(copy))


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "app.log")


@pytest.fixture
def disk(tmp_path):
    return Folder(str(tmp_path / "out"), tmp_path)


@pytest.fixture
def bucket(tmp_path, minio):
    return Folder(f"{minio.create_bucket()}/out", tmp_path, minio)


@pytest.fixture(params=["disk", "bucket"])
def folder(request):
    return request.getfixturevalue(request.param)


def test_kills_at_random_with_no_state_kept_lose_and_repeat_nothing(levada, log, folder):
    choose = random.Random(1)
    sink = folder.url(roll="20ms,1500", compression="gzip")
    for _ in range(10):
        log.grow(choose.randint(1, 4000))
        with levada.start("run", "--from", log.source, "--to", sink, ready=READY):
            for _ in range(choose.randint(1, 6)):
                log.grow(choose.randint(1, 500))
                time.sleep(choose.random() / 30)
        shutil.rmtree(levada.state_home, ignore_errors=True)
        # Whatever can be seen is whole, and is there once.
        seen = folder.text().splitlines()
        assert len(set(seen)) == len(seen) and set(seen) <= set(log.text.splitlines())
    levada.once(log.source, "--to", sink)
    assert folder.text() == log.text
    assert not [path for path in folder.paths() if "/drafts/" in path]


def test_pipelines_share_a_folder(levada, tmp_path, folder):
    logs = [Log(tmp_path / name) for name in ("a.log", "b.log", "c.log")]
    for _ in range(2):
        for log in logs:
            log.grow(1000)
        runs = [
            levada.start("run", "--once", "--from", log.source, "--to", folder.url(roll=400), ready=None)
            for log in logs
        ]
        for run in runs:
            run.wait().check()
    assert sorted(folder.text().splitlines()) == sorted(b"".join(log.text for log in logs).splitlines())


def test_a_commit_that_was_recorded_is_published_by_the_next_run(levada, log, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "lines").write_text("in the way of the folder")
    log.grow(10)
    arguments = ("run", "--once", "--from", log.source, "--to", f"file:{out}/{{table}}?roll=3")
    assert "is not a folder" in levada.run(*arguments).stderr
    (out / "lines").unlink()
    log.path.unlink()
    levada.run(*arguments).check()
    assert text_in(out) == log.text


def test_files_that_a_reader_took_away_are_not_written_again(levada, log, disk):
    log.grow(10)
    levada.once(log.source, "--to", disk.url())
    for file in files_in(Path(disk.path)):
        file.unlink()
    taken = log.text
    log.grow(5)
    levada.once(log.source, "--to", disk.url())
    assert taken + disk.text() == log.text


@pytest.mark.parametrize(
    ("change", "complaint"), [({"last_stamp": 1}, "is damaged"), ({"version": 2}, "has format 2")]
)
def test_a_record_that_cannot_be_trusted_stops_the_run(levada, log, disk, change, complaint):
    log.grow(10)
    levada.once(log.source, "--to", disk.url())
    (record,) = Path(disk.path).glob(".levada/*/*.commit")
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    outcome = levada.run("run", "--once", "--from", log.source, "--to", disk.url())
    assert outcome.status != 0 and complaint in outcome.stderr and record.name in outcome.stderr
    assert disk.text() == log.text


def test_on_a_disk_a_second_process_is_refused(levada, log, disk):
    arguments = ("run", "--from", log.source, "--to", disk.url(roll="50ms"))
    with levada.start(*arguments, ready=READY):
        second = levada.run(*arguments, env={"XDG_STATE_HOME": str(disk.scratch / "elsewhere")})
        assert second.status == 1 and "another process is running this pipeline" in second.stderr
        log.grow(3)
        wait_until(lambda: disk.text() == log.text, "the first to go on")


def test_in_s3_a_second_process_fences_the_first(levada, log, bucket):
    arguments = ("run", "--from", log.source, "--to", bucket.url(roll="50ms"))
    log.grow(100)
    with levada.start(*arguments, ready=READY) as first:
        wait_until(lambda: bucket.text() == log.text, "the first file")
        first.process.signal(signal.SIGSTOP)
        log.grow(100)
        levada.run(*arguments, "--once", env={"XDG_STATE_HOME": str(bucket.scratch / "elsewhere")}).check()
        first.process.signal(signal.SIGCONT)
        outcome = first.wait()
    assert outcome.status == 1 and "another process has taken over" in outcome.stderr
    assert bucket.text() == log.text


def test_an_outage_of_s3_is_outlasted(levada, log, bucket, minio):
    with Proxy(minio.port) as proxy:
        live = levada.start(
            "run", "--from", log.source, "--to", bucket.url(roll="50ms", port=proxy.port), ready=READY
        )
        log.grow(100)
        wait_until(lambda: bucket.text() == log.text, "the first file")
        proxy.switch_to(free_port())
        log.grow(100)
        live.wait_for_log("NETWORK_CONNECTION")
        proxy.switch_to(minio.port)
        wait_until(lambda: bucket.text() == log.text, "the rest")
        live.terminate().check()
    assert bucket.text() == log.text


def test_s3_takes_large_files_odd_names_and_credentials_from_the_environment(levada, tmp_path, minio):
    noise = random.Random(1)
    lines = [noise.randbytes(50_000).hex() for _ in range(250)]
    log = tmp_path / "é +&.log"
    log.write_text("".join(line + "\n" for line in lines))
    name = minio.create_bucket()
    variables = {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{minio.port}",
    }
    levada.run(
        "run",
        "--once",
        "--from",
        f"tail:{log}",
        "--to",
        f"s3://{name}/{{file}}?format=parquet",
        env=variables,
    ).check()
    files = [
        entry
        for entry in minio.files.get_file_info(pyarrow.fs.FileSelector(name, recursive=True))
        if entry.extension == "parquet"
    ]
    assert max(file.size for file in files) > 10 << 20
    tables = [
        pq.ParquetFile(file.path, filesystem=minio.files).read()
        for file in sorted(files, key=lambda file: file.path)
    ]
    assert [line for table in tables for line in table["line"].to_pylist()] == lines


def test_s3_names_a_wrong_secret_or_bucket_and_shows_no_secret(levada, log, minio):
    for sink, complaint in [
        (minio.url(minio.create_bucket(), secret_key="wrong-horse"), "SIGNATURE_DOES_NOT_MATCH"),
        (minio.url("absent"), "NO_SUCH_BUCKET"),
    ]:
        outcome = levada.run("run", "--once", "--from", log.source, "--to", sink)
        assert outcome.status == 78 and complaint in outcome.stderr and "horse" not in outcome.stderr, (
            outcome.stderr
        )


@pytest.mark.slow
def test_hdfs_gets_each_line_once_through_a_kill_a_takeover_and_safe_mode(levada, log, tmp_path):
    with HdfsCluster() as hdfs:
        sink = hdfs.url("/logs/{table}?compression=lzo&roll=100ms,20000")

        def start(state):
            variables = hdfs.client_variables | {"XDG_STATE_HOME": str(tmp_path / state)}
            live = levada.start("run", "--from", log.source, "--to", sink, env=variables, ready=None)
            live.wait_for_log(READY, timeout=90)
            return live

        def text():
            copy = Path(tempfile.mkdtemp(dir=tmp_path))
            hdfs.download("/logs/lines", copy)
            return b"".join(file.read_bytes() for file in files_in(copy))

        log.grow(100_000)
        with start("killed"):
            wait_until(text, "the first file")
            log.grow(50_000)
        first, second = start("first"), start("second")
        log.grow(1000)
        assert "another process has taken over" in first.wait().stderr
        hdfs.set_safe_mode(True)
        log.grow(1000)
        second.wait_for_log("HDFS is in safe mode")
        hdfs.set_safe_mode(False)
        wait_until(lambda: len(text()) >= len(log.text), "the rest")
        second.terminate().check()
        assert text() == log.text


@pytest.mark.slow
def test_an_hdfs_that_is_away_is_not_taken_for_an_empty_one(levada):
    away = HdfsCluster()
    outcome = levada.run("run", "--once", "--from", away.url("/in"), env=away.client_variables, timeout=300)
    assert outcome.status == 1
    assert "listing /in" in outcome.stderr


def test_long_values_in_many_levels_still_make_a_key_that_s3_takes(levada, tmp_path, minio):
    log = tmp_path / "app.log"
    log.write_text("x" * 180 + "\n")
    name = minio.create_bucket()
    levada.once(f"tail:{log}", "--to", minio.url(name + "/{line}" * 8))
    (path,) = [path for path in Folder(name, tmp_path, minio).paths() if not path.startswith(".")]
    assert path.count("/") == 8 and len(path) <= 1024
