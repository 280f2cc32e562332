"""A machine on which an example works: its files, its messages, and a shell that stays on loopback."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from harness import installs, minio_server
from harness.installs import REPOSITORY
from harness.levada import levada_binary
from harness.mysql_server import HOST
from harness.processes import Child, check_output
from manual import samples
from manual.blocks import Block
from manual.mapping import CLOSED_PORT, Mapping
from manual.servers import Servers

# All that an example may call, besides levada and the shell's own commands.
PROGRAMS = ("bash", "cat", "chmod", "curl", "echo", "grep", "head", "mkdir", "openssl", "python3", "tail")


def guard_variables(log: Path, ports: set[int] | None) -> dict[str, str]:
    """Those with which a program stays on loopback, and on `ports` if they are given."""
    source = Path(__file__).with_name("stay_local.cc")

    def build(directory: Path) -> None:
        check_output(["g++", "-std=c++23", "-shared", "-fPIC", "-o", directory / "guard.so", source])

    built = installs.cached(f"stay-local-{hashlib.sha256(source.read_bytes()).hexdigest()[:8]}", build)
    allowed = "any" if ports is None else "".join(f",{port}," for port in ports)
    return {"LD_PRELOAD": str(built / "guard.so"), "STRAY_LOG": str(log), "LOCAL_PORTS": allowed}


class Stage:
    """For one example of a page, whose blocks are `page`. With no `servers`, it is only checked."""

    def __init__(self, root: Path, servers: Servers | None, page: list[Block]) -> None:
        self.root = root
        self.servers = servers
        self.mapping = Mapping(root, servers)
        self.said = ""
        self._page = page
        self._settings = ""
        self._background: list[Child] = []
        self._laid: set[Path] = set()
        self._lay_programs()
        self._lay_inputs()

    def close(self) -> None:
        for process in self._background:
            process.kill()

    def add_program(self, name: str, script: str) -> None:
        self._write(f"bin/{name}", f"#!/bin/bash\n{script}\n").chmod(0o755)

    def save(self, name: str, text: str) -> None:
        """Writes a file in the working directory, with its hosts and paths mapped."""
        self._laid.add(self._write(f"work/{name}", self.mapping.apply(text)))

    def run(self, command: str) -> None:
        """Fails unless the command succeeds."""
        mapped = self.mapping.apply(command, is_shell=True)
        self._lay_named_files(command)
        named = [self.root / "work" / name for name in re.findall(r"[\w./-]+\.(?:yaml|conf)\b", command)]
        if self.servers is not None:
            self._fill_sources("\n".join([mapped, *(file.read_text() for file in named if file.is_file())]))
        if re.match(r"(export|cd) ", command):
            self._settings += f"{mapped}\n"
            mapped = ""
        if self.servers is not None and (stays := re.fullmatch(r"(.*[^&])& *(#.*)?", mapped)):
            self._background.append(self._start(f"IN_BACKGROUND= exec {stays[1]}", "background"))
        else:
            self._finish(mapped.removesuffix("&"))

    def _finish(self, script: str) -> str:
        process = self._start(script, "foreground")
        try:
            status = process.wait(180).status
        except TimeoutError:
            status = process.kill().status
        said = (self.root / "foreground.log").read_text(errors="replace")
        assert not (self.root / "strays").exists(), (self.root / "strays").read_text()
        assert status == 0, f"{script}\nended with status {status}:\n{said[-3000:]}"
        self.said += said
        return said

    def _start(self, script: str, log_name: str) -> Child:
        command = [shutil.which("bash") or "bash", "-euo", "pipefail", "-c", self._settings + script]
        with (self.root / f"{log_name}.log").open("wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return Child(
                ["env", f"PATH={self.root}/bin", *command],
                env=self._variables(),
                cwd=self.root / "work",
                **streams,
            )

    def _variables(self) -> dict[str, str]:
        used = self.mapping.used if self.servers is not None else set()
        s3_port = self.servers.minio.port if "minio" in used else CLOSED_PORT
        variables = {
            name: value for name, value in os.environ.items() if not re.match(r"(?i)xdg_|aws_|.*_proxy", name)
        }
        variables |= dict.fromkeys(("CDC_PASSWORD", "MYSQL_PASSWORD", "MASK_SECRET"), samples.PASSWORD)
        variables |= {
            "LEVADA": str(levada_binary()),
            "HOME": str(self.root / "home"),
            "OFFLINE": "" if self.servers is not None else "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL_S3": f"http://{HOST}:{s3_port}",
            "AWS_ACCESS_KEY_ID": minio_server.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": minio_server.SECRET_KEY,
            "AWS_REGION": "us-east-1",
        }
        if "kafka" in used:
            variables["SSL_CERT_FILE"] = str(self.servers.kafka.certificate)
        if "hdfs" in used:
            variables |= self.servers.hdfs.client_variables
        # A data node chooses its own port.
        return variables | guard_variables(
            self.root / "strays", None if "hdfs" in used else self.mapping.ports
        )

    def _write(self, path: str, text: str) -> Path:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def _lay_programs(self) -> None:
        for folder in ("bin", "work/build"):
            (self.root / folder).mkdir(parents=True)
            (self.root / folder / "levada").symlink_to(Path(__file__).with_name("levada"))
        for name in PROGRAMS:
            self.add_program(name, f'exec {sys.executable if name == "python3" else shutil.which(name)} "$@"')
        self.add_program("journalctl", f"cat {self.root}/var/log/app/app-1.log")

    def _lay_inputs(self) -> None:
        self._write("var/log/app/app-1.log", samples.log_lines())
        self._write("var/log/app/levels.json", '{"level":"ERROR"}\n')
        self._write("data/orders/1.json", json.dumps(samples.ORDER) + "\n")
        self._write("data/rides/1.json", json.dumps(samples.NESTED_TRIP) + "\n")
        for name in ("cdc", "kafka", "token"):
            self._write(f"run/secrets/{name}", samples.PASSWORD)
        for name in ("trip.avsc", "trips.avsc"):
            self._write(f"work/{name}", samples.TRIP_SCHEMA)
        for folder in (
            "var/lib/flume",
            "home/.config/fish/completions",
            "home/.local/share/bash-completion/completions",
        ):
            (self.root / folder).mkdir(parents=True)

    def _lay_named_files(self, command: str) -> None:
        """Gives the command each configuration file that it reads."""
        examples = REPOSITORY / "examples"
        for word in re.findall(r"(?<!> )(?<![\w./-])[\w./-]+", command.partition(" #")[0]):
            name = Path(word).name
            if self.root / "work" / word in self._laid:
                continue
            if word == "/opt/canal/conf":
                self._copy(examples / "canal", self.root / "opt/canal/conf")
            elif word.startswith("examples/"):
                origin = REPOSITORY / word
                for part in [origin.parent] if "streamer" in word else origin.parent.glob(f"{origin.stem}*"):
                    self._copy(part, self.root / "work" / part.relative_to(REPOSITORY))
            elif name.endswith(".yaml") and not name.endswith(".test.yaml"):
                self.save(word, self._pipeline_called(name, command))
            elif name.endswith(".conf"):
                self._copy(examples / "flume/file-flume-kafka.conf", self.root / "work" / word)
            elif name.endswith(".ktr"):
                self._copy(examples / "students/students.ktr", self.root / "work" / word)
            elif name == "trips.properties":
                self._copy(examples / "streamer", self.root / "work/examples/streamer")
                self.save(word, "include=examples/streamer/trips.properties\n")
        for block in self._page:
            if block.is_test and block.file_name:
                self._write(f"work/{block.file_name}", block.text)
        if self._page and "add_domain.py" in "".join(block.text for block in self._page):
            self._copy(examples / "add_domain.py", self.root / "work/examples/add_domain.py")

    def _pipeline_called(self, name: str, command: str) -> str:
        if " flink-cdc " in command:
            return samples.FLINK_PIPELINE
        for block in self._page:
            if block.file_name == name or f"name: {name.removesuffix('.yaml')}\n" in block.text:
                return block.text
        return samples.TRIPS_PIPELINE if name == "trips.yaml" else samples.ORDERS_PIPELINE

    def _copy(self, origin: Path, target: Path) -> None:
        for file in [origin] if origin.is_file() else filter(Path.is_file, origin.rglob("*")):
            copy = target / file.relative_to(origin)
            self._laid.add(self._write(str(copy), self.mapping.apply(file.read_text())))

    def _fill_sources(self, text: str) -> None:
        """Makes what `text`, a command and the files that it names, is about to read."""
        for topics, options in re.findall(
            r"(?:--from|source:\s*(?:url:)?) *'?kafka://[^/?\s]+/?([\w.,-]*)(\S*)", text
        ):
            group = re.search(r"^ +format: .*", text.partition("sink:")[0], re.MULTILINE)
            for topic in (topics or "logs-web").split(","):
                self._fill_topic(topic, options + (group[0] if group else ""))
        if "/raw/trips" in text:
            columns = {"trip_id": "string", "ts": "bigint", "city": "string", "fare": "double"}
            self.servers.metastore.create_table("raw", "trips", self.root / "raw", columns, {})
        if re.search(r"--from '?sqlite:app.db", text):
            with closing(sqlite3.connect(self.root / "work/app.db", autocommit=True)) as database:
                database.executescript(";".join(samples.shop("sqlite")))
        if "binlog:" in text:
            self._back_up_binlog()
        if "parquet.`" in text:
            (self.root / "data/trips").mkdir()
            pa.parquet.write_table(
                pa.table({"city_id": [1], "km": [2.5]}), self.root / "data/trips/1.parquet"
            )
        for table in re.findall(r"(?:--from '?hudi:|hudi\.`|levada hudi \w+ )(/[\w/-]+)", text):
            self.mapping.once(table, lambda _, table=table: self._fill_hudi_table(table))

    def _fill_topic(self, topic: str, options: str) -> None:
        if "format=avro" in options:
            number = self.servers.registry.register(f"{topic}-value", samples.TRIP_SCHEMA)
            messages = [b"\0" + number.to_bytes(4) + samples.TRIP_IN_AVRO]
        elif "json" in options:
            messages = [
                json.dumps(samples.DEBEZIUM_CHANGE if "debezium" in options else samples.TRIP).encode()
            ]
        else:
            messages = samples.log_lines().encode().splitlines()
        self.servers.delete_topics(lambda name: name == topic)
        self.servers.kafka.create_topic(topic)
        self.servers.kafka.produce(topic, messages)

    def _back_up_binlog(self) -> None:
        server = self.servers.mysql
        server.execute("FLUSH BINARY LOGS")
        self.servers.renew_mysql(server, "shop")
        log = server.position().split(":")[0]
        server.execute("FLUSH BINARY LOGS")
        self._write("backup/schema.sql", f"USE shop; {samples.shop('mysql')[0]};")
        shutil.copy(server.binlog_dir / log, self.root / "backup")

    def _fill_hudi_table(self, table: str) -> None:
        """With several commits, so that one can be rolled back."""
        for number in range(1, 4):
            row = json.dumps(samples.TRIP | {"city_id": 1, "ts": number})
            command = f"levada run --from '-?format=json' --to 'hudi:{table}?key=trip_id&type=mor'"
            self.said = self.said.removesuffix(self._finish(f"echo '{row}' | {command}"))
