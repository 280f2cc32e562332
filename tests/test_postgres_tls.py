"""TLS to PostgreSQL, with the options that docs/mysql.md gives."""

import shutil

import pytest

from harness.certificates import issue_certificates
from harness.databases import PostgresDatabase, on
from harness.mysql_server import HOST
from harness.postgres_server import PostgresServer

RULES = f"""
hostssl all tls {HOST}/32 trust
hostssl all client {HOST}/32 cert
host all postgres {HOST}/32 trust
"""


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    directory = tmp_path_factory.mktemp("keys")
    issue_certificates(directory, "localhost")
    return directory


@pytest.fixture(scope="module")
def secured(keys):
    server = PostgresServer("ssl=on", "ssl_ca_file=ca.pem", "ssl_cert_file=server.pem")
    owner = server.data.stat()
    for name in ("ca.pem", "server.pem", "server.key"):
        shutil.chown(shutil.copy(keys / name, server.data), owner.st_uid, owner.st_gid)
    (server.data / "pg_hba.conf").write_text(RULES)
    with server, PostgresDatabase.create(server) as db:
        db.execute("CREATE USER tls SUPERUSER", "CREATE USER client SUPERUSER")
        yield db


def named(db, **options):
    """By the name that the server's certificate has."""
    return db.url(**options).replace(HOST, "localhost")


def is_encrypted(levada, url):
    query = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    (record,) = levada.once(url, "--set", "source.capture=copy", "--set", f"source.query={query}").records
    return record["after"]["ssl"]


def refusal(levada, url):
    outcome = levada.run("run", "--once", "--from", url, "--set", "source.capture=copy")
    assert (outcome.status, outcome.lines) == (78, []), outcome.stderr
    assert "the tls options" in outcome.stderr
    return outcome.stderr


def test_tls_is_used_unless_it_is_switched_off(levada, secured):
    assert is_encrypted(levada, secured.url())
    assert is_encrypted(levada, secured.url(user="tls", tls="on"))
    assert not is_encrypted(levada, secured.url(tls="off"))
    assert "no encryption" in refusal(levada, secured.url(user="tls", tls="off"))


def test_a_certificate_must_be_from_the_authority_and_name_the_host(levada, secured, keys):
    assert is_encrypted(levada, named(secured, tls_ca=keys / "ca.pem"))
    assert "does not match host name" in refusal(levada, secured.url(tls_ca=keys / "ca.pem"))
    assert is_encrypted(levada, secured.url(tls_ca=keys / "ca.pem", tls="verify-ca"))
    for mode in ("auto", "on", "verify-ca"):
        stranger = named(secured, tls=mode, tls_ca=keys / "stranger.pem")
        assert "certificate verify failed" in refusal(levada, stranger)


def test_a_client_logs_in_by_its_certificate(levada, secured, keys):
    def showing(name):
        return secured.url(user="client", tls_cert=keys / f"{name}.pem", tls_key=keys / f"{name}.key")

    assert is_encrypted(levada, showing("client"))
    assert "client certificate" in refusal(levada, secured.url(user="client", tls="on"))
    assert "unknown ca" in refusal(levada, showing("stranger"))
    (keys / "stranger.key").chmod(0o644)
    assert "group or world access" in refusal(levada, showing("stranger"))


@on("postgres")
def test_tls_that_is_asked_for_is_never_done_without(levada, db, keys):
    assert not is_encrypted(levada, db.url())
    assert "does not support SSL" in refusal(levada, db.url(tls="on"))
    assert "does not support SSL" in refusal(levada, db.url(tls_ca=keys / "ca.pem"))


def test_rows_of_every_size_go_out_and_come_back(levada, new_db, secured):
    """Some are near the size of a TLS record, and some far larger than a socket's buffer."""
    source = new_db("sqlite")
    source.execute("CREATE TABLE wide (id integer PRIMARY KEY, body text)")
    sizes = [*range(16_200, 16_500, 7), *(2**power for power in range(23))]
    source.insert("wide", [(number, "x" * size) for number, size in enumerate(sizes)])
    levada.once(source.url(capture="copy"), "--to", secured.url(user="tls"))
    records = levada.once(secured.url(user="tls", capture="copy", tables="wide")).records
    assert [len(record["after"]["body"]) for record in records] == sizes
