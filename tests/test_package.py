"""levada as it is installed, far from its checkout and its toolchain."""

import os
import re
import shutil
import ssl
import subprocess
import tarfile
from pathlib import Path

import pytest

from harness import installs, lake
from harness.installs import CACHE, REPOSITORY
from harness.kafka_server import ADMIN, PASSWORD
from harness.levada import parse_record
from harness.package import archive, package
from harness.processes import check_output
from harness.schema_registry import SchemaRegistry

pytestmark = pytest.mark.unsanitized(reason="the release binary is what is packaged")


class Installed:
    """Runs with an empty environment, and fails if the process so much as looks at where it was built."""

    def __init__(self, root, scratch):
        self.root, self.scratch = root, scratch
        self.trace = ""

    def run(self, *arguments, status=0, **variables):
        trace = self.scratch / "trace"
        tracer = [
            *installs.conda("strace", "strace").command("strace"),
            "-f",
            "-e",
            "trace=%file",
            "-o",
            trace,
        ]
        settings = (f"{name}={value}" for name, value in variables.items())
        command = [*tracer, "/usr/bin/env", "-i", *settings, self.root / "bin/levada", *arguments]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=self.scratch, timeout=120, check=False
        )
        assert done.returncode == status, done.stderr
        self.trace = trace.read_text()
        assert f"{self.root}/bin/../lib/levada/libarrow" in self.trace
        places = (f"{CACHE}/", f"{REPOSITORY}/", os.environ["LEVADA_TOOLCHAIN"])
        assert [line for line in self.trace.splitlines() if any(place in line for place in places)] == []
        return done

    def once(self, source, *arguments, **options):
        return self.run("run", "--from", source, "--once", "--state", "state", *arguments, **options)


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """The tree that DESTDIR and PREFIX lead to."""
    destdir = tmp_path_factory.mktemp("a destdir")
    package("install", "--prefix", "/opt/levada", "--destdir", destdir)
    return destdir / "opt/levada"


@pytest.fixture
def installed(staged, tmp_path):
    return Installed(staged, tmp_path)


@pytest.fixture
def source(mysql, database):
    """For an account that must use TLS, and whose method of logging in is a plugin of the client."""
    user = f"u{database}"[:32]
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP)",
        "INSERT INTO t VALUES (1, FROM_UNIXTIME(1782907200))",
        f"CREATE USER {user} IDENTIFIED WITH caching_sha2_password BY 'sesame' REQUIRE SSL",
        f"GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user}",
    )
    yield mysql.url(database, user, "sesame", tls="on")
    mysql.execute(f"DROP USER {user}")


def does_the_main_jobs(installed, mysql, source):
    def rows(*arguments):
        lines = installed.once(source, *arguments).stdout.splitlines()
        return [(record["op"], record["after"]) for record in map(parse_record, lines)]

    in_lisbon = ("--to", "-?time_zone=Europe/Lisbon")
    assert rows(*in_lisbon) == [("READ", {"id": 1, "at": "2026-07-01 13:00:00"})]
    assert "plugin/caching_sha2_password.so" in installed.trace
    mysql.execute("INSERT INTO t (id) VALUES (2)")
    assert rows(*in_lisbon) == [("CREATE", {"id": 2, "at": None})]

    file = installed.scratch / "p.yaml"
    file.write_text("name: lake\ntransforms:\n  - sql: SELECT id, md5(id::TEXT)[:4] AS hash FROM input\n")
    installed.once(source, file, "--to", "hudi:lake")
    hashes = {row["id"]: row["hash"] for row in lake.read(installed.scratch / "lake")}
    assert hashes == {1: "c4ca", 2: "c81e"}


def test_the_installed_tree_does_the_main_jobs(installed, mysql, source):
    does_the_main_jobs(installed, mysql, source)


def test_other_character_sets_and_a_foreign_library_path(installed, tmp_path):
    (tmp_path / "app.log").write_bytes("日本語\n".encode("shift_jis"))
    (tmp_path / "libstdc++.so.6").write_text("not a library")
    assert installed.once("tail:app.log?charset=shift_jis", LD_LIBRARY_PATH=tmp_path).stdout == "日本語\n"


def test_the_machines_authorities_are_the_ones_trusted(installed, tmp_path):
    certificate, key = tmp_path / "server.pem", tmp_path / "server.key"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=registry"]
    check_output([*request, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    (tmp_path / "rows.json").write_text('{"n":1}\n')
    with SchemaRegistry(tls=context) as registry:
        registry.register("s", '{"type":"record","name":"r","fields":[{"name":"n","type":"int"}]}')
        url = f"file:rows.json?schema={registry.url}/subjects/s/versions/latest"
        assert "certificate" in installed.once(url, status=78).stderr
        assert re.search(r'"/etc/(ssl|pki)/\S+\.(crt|pem)", O_RDONLY\) = \d', installed.trace)
        assert installed.once(url, SSL_CERT_FILE=certificate).stdout == '{"n":1}\n'


@pytest.mark.slow
def test_kafka_is_reached_with_tls_and_sasl(installed, kafka, tmp_path):
    (tmp_path / "app.log").write_text("line\n")
    sink = kafka.url("packaged", "SASL_SSL", f"{ADMIN}:{PASSWORD}", sasl="scram-sha-512", tls="true")
    installed.once("tail:app.log", "--to", sink, SSL_CERT_FILE=kafka.certificate)
    assert [message.value for message in kafka.messages("packaged")] == [b"line"]
    assert re.search(r'lib/levada/sasl2/libgssapiv2.so", \S+\) = \d', installed.trace)


def test_no_file_names_where_it_was_built(staged):
    for file in (file for file in staged.rglob("*") if file.is_file()):
        contents = file.read_bytes()
        assert os.fsencode(os.environ["LEVADA_TOOLCHAIN"]) not in contents, file
        assert file.stat().st_mode & 0o066 == 0o044, file


def test_the_tree_holds_licences_completions_and_the_spark_driver(staged):
    licences = staged / "share/doc/levada/third-party"
    listed = set(re.findall(r"^\| (\S+) \| \d", (licences / "README.md").read_text(), re.MULTILINE))
    assert listed >= {"libarrow", "libduckdb", "mariadb-connector-c", "openssl", "libstdcxx", "nlohmann_json"}
    # SQLite is in the public domain.
    assert {name for name in listed if not any((licences / name).rglob("*"))} <= {"libsqlite", "libgcc"}
    check_output(["bash", "-n", staged / "share/bash-completion/completions/levada"])
    driver = {path.relative_to(REPOSITORY) for path in REPOSITORY.glob("spark/**/*.py")}
    assert driver
    assert all((staged / "share/levada" / path).is_file() for path in driver)


def test_systemd_accepts_the_unit(staged, tmp_path):
    unit = (staged / "lib/systemd/system/levada.service").read_text()
    assert 'ExecStart="/opt/levada/bin/levada" run ' in unit
    (tmp_path / "levada.service").write_text(unit.replace("/opt/levada", str(staged)))
    systemd = installs.debian("systemd", "systemd", "libsystemd-shared")
    systemd.variables["LD_LIBRARY_PATH"] += f":{next(systemd.prefix.glob('lib/*/systemd'))}"
    units = {
        "SYSTEMD_UNIT_PATH": f"{systemd.prefix}/lib/systemd/system:{systemd.prefix.parent}/lib/systemd/system"
    }
    verify = [*systemd.command("systemd-analyze"), "verify", tmp_path / "levada.service"]
    done = subprocess.run(verify, capture_output=True, text=True, env=os.environ | units, check=False)
    assert (done.returncode, "levada" in done.stderr) == (0, False), done.stderr


def test_uninstall_removes_its_own_files_and_no_others(staged, tmp_path):
    prefix = shutil.copytree(staged, tmp_path / "usr", copy_function=os.link)
    (prefix / "bin/other").touch()
    check_output(["make", "-C", REPOSITORY, "uninstall", "PREFIX=/usr", f"DESTDIR={tmp_path}"])
    assert [path for path in prefix.rglob("*") if path.is_file()] == [prefix / "bin/other"]


def unpack(packed, folder):
    with tarfile.open(packed) as tar:
        tar.extractall(folder, filter="data")
    [top] = folder.iterdir()
    assert f"{top.name}.tar.gz" == packed.name
    return top.rename(folder / "moved")


@pytest.mark.slow
def test_the_archive_is_small_and_runs_wherever_it_is_unpacked(mysql, source, tmp_path):
    assert archive().stat().st_size < 90e6
    does_the_main_jobs(Installed(unpack(archive(), tmp_path / "unpacked"), tmp_path), mysql, source)


@pytest.mark.slow
def test_a_clone_installs_what_runs_after_the_clone_is_gone(mysql, source, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    check_output(["git", "clone", "--quiet", Path(REPOSITORY).as_uri(), clone])
    check_output(["make", "-C", clone, "install", f"PREFIX={prefix}"])
    shutil.rmtree(clone)
    does_the_main_jobs(Installed(prefix, tmp_path), mysql, source)
