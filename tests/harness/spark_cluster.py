"""A Spark standalone cluster on loopback, and levada's driver submitted to it."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from harness import installs
from harness.levada import LiveLevada, levada_binary
from harness.mysql_server import free_port
from harness.processes import Child, Server, wait_until

HOST = "127.0.0.1"
DRIVER = installs.REPOSITORY / "spark/levada_spark.py"
_QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
_QUIET_LOG = """
rootLogger.level = error
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
logger.deploy.name = org.apache.spark.deploy
logger.deploy.level = info
"""


class SparkCluster(Server):
    """Each worker has one core. Spark's own record of the last job is in `events()`."""

    def __init__(self, workers: int = 2) -> None:
        prefix = installs.conda("pyspark-3.5", "python=3.11", "pyspark=3.5.5").prefix
        self._home = next(prefix.glob("lib/python3.11/site-packages/pyspark"))
        self._scratch = Path(tempfile.mkdtemp(prefix="levada-spark-"))
        self._port = free_port()
        self._size = workers
        self._master: Child | None = None
        self.workers: list[Child] = []
        self._variables = {
            "JAVA_HOME": installs.jdk().variables["JAVA_HOME"],
            "SPARK_HOME": str(self._home),
            "SPARK_CONF_DIR": str(self._scratch),
            "SPARK_LOCAL_IP": HOST,
            "SPARK_LOCAL_HOSTNAME": HOST,
            "SPARK_LOCAL_DIRS": str(self._scratch),
            "SPARK_DAEMON_JAVA_OPTS": f"{_QUICK_JVM} -Dspark.master.rest.enabled=false",
            "PYSPARK_PYTHON": str(prefix / "bin/python"),
            "PYTHONPATH": "",
            "XDG_STATE_HOME": str(self._scratch / "state"),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        (self._scratch / "log4j2.properties").write_text(_QUIET_LOG)

    @property
    def url(self) -> str:
        return f"spark://{HOST}:{self._port}"

    def start(self) -> Self:
        self._master = self._daemon("master.Master", "--port", str(self._port))
        self._await_log("Starting Spark master", 1)
        for _ in range(self._size):
            self._launch_worker()
        self._await_log("Registering worker", self._size)
        return self

    def add_worker(self) -> None:
        registered = self._log().count("Registering worker")
        self._launch_worker()
        self._await_log("Registering worker", registered + 1)

    def kill_worker(self, worker: Child) -> None:
        """As if its machine had died: with its executor, their tasks, and the shuffle's files."""
        self.workers.remove(worker)
        _kill_session(worker)

    def close(self) -> None:
        for daemon in [*self.workers, *filter(None, [self._master])]:
            _kill_session(daemon)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def spawn(
        self,
        *arguments: str | Path,
        archive: Path | None = None,
        conf: Mapping[str, object] | None = None,
        **streams: Any,
    ) -> Child:
        """Submits the driver. With no `archive`, the executors run the binary under test where it is."""
        events = self._scratch / "events"
        shutil.rmtree(events, ignore_errors=True)
        events.mkdir()
        settings = {
            "spark.ui.enabled": "false",
            "spark.driver.host": HOST,
            "spark.driver.extraJavaOptions": _QUICK_JVM,
            "spark.executor.extraJavaOptions": _QUICK_JVM,
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": events,
            "spark.cores.max": len(self.workers),
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.shuffle.io.maxRetries": 0,
            **(conf or {}),
        }
        command: list[str | Path] = [self._home / "bin/spark-submit", "--master", self.url]
        for key, value in settings.items():
            command += ["--conf", f"{key}={value}"]
        if archive:
            command += ["--archives", f"{archive}#levada", DRIVER]
        else:
            command += [DRIVER, "--levada", levada_binary()]
        return Child(
            [*command, *arguments], env=os.environ | self._variables, stdin=subprocess.DEVNULL, **streams
        )

    def submit(self, *arguments: str | Path, **options: Any) -> LiveLevada:
        """The driver writes to spark-submit's standard output, so here the log has both streams."""
        read, write = os.pipe()
        process = self.spawn(*arguments, stdout=write, stderr=write, **options)
        os.close(write)
        process.stdout, process.stderr = Path(os.devnull).open("rb"), os.fdopen(read, "rb")  # noqa: SIM115
        return LiveLevada(process, keep_output=False)

    def events(self, kind: str) -> list[dict[str, Any]]:
        """Such as "TaskEnd"."""
        lines = (
            line for file in self._scratch.glob("events/app-*") for line in file.read_text().splitlines()
        )
        return [json.loads(line) for line in lines if line.startswith(f'{{"Event":"SparkListener{kind}"')]

    def _launch_worker(self) -> None:
        work = tempfile.mkdtemp(prefix="worker-", dir=self._scratch)
        options = ["--cores", "1", "--memory", "2g", "--work-dir", work, self.url]
        self.workers.append(self._daemon("worker.Worker", *options))

    def _daemon(self, name: str, *arguments: str) -> Child:
        command: list[str | Path] = [self._home / "bin/spark-class", f"org.apache.spark.deploy.{name}"]
        with (self._scratch / "daemons.log").open("ab") as log:
            return Child(
                [*command, "--host", HOST, "--webui-port", "0", *arguments],
                env=os.environ | self._variables,
                stdout=log,
                stderr=log,
            )

    def _log(self) -> str:
        return (self._scratch / "daemons.log").read_text()

    def _await_log(self, text: str, times: int) -> None:
        wait_until(lambda: self._log().count(text) >= times, f"{text!r} in Spark's log", 120)


def processes_of(daemon: Child) -> dict[int, list[str]]:
    """The command lines of all that it has started, and its own. They share its session."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(folder.name)) == daemon.pid:
                found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")
    return found


def _kill_session(daemon: Child) -> None:
    for process in processes_of(daemon):
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    daemon.wait()
