"""Logging in, TLS, and what is checked before any data flows."""

import pytest

from harness.certificates import issue_certificates
from harness.changes import brief
from harness.churn import NUMBERS
from harness.mysql_server import free_port, mysql_url

PASSWORD = "s3cr:t/@ #pw"
GRANTS = "SELECT, REPLICATION SLAVE, REPLICATION CLIENT"
ROW = [("t", "READ", 1)]


def refused(levada, url, status=78):
    outcome = levada.run("run", "--once", "--from", url)
    assert (outcome.status, outcome.lines) == (status, []), outcome.stderr
    assert "s3cr" not in outcome.stderr
    return outcome.stderr


def one_row(server):
    server.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")


def test_every_way_of_logging_in(any_server, database, levada):
    one_row(any_server)
    methods = {
        "5.7": ["mysql_native_password"],
        "8.0": ["mysql_native_password", "caching_sha2_password", "sha256_password"],
        "8.4": ["caching_sha2_password", "sha256_password"],
        "9": ["caching_sha2_password", "sha256_password"],
        "mariadb": ["mysql_native_password", "ed25519"],
    }[any_server.flavour]
    if any_server.is_mariadb:
        any_server.execute("INSTALL PLUGIN IF NOT EXISTS ed25519 SONAME 'auth_ed25519'")
    for number, method in enumerate(methods):
        user = f"{database}_{number}"
        secret = f"USING PASSWORD('{PASSWORD}')" if any_server.is_mariadb else f"BY '{PASSWORD}'"
        any_server.execute(
            f"CREATE USER {user}@localhost IDENTIFIED WITH {method} {secret}",
            f"GRANT {GRANTS} ON *.* TO {user}@localhost",
        )
        # The server's cache of passwords is cold the first time, and warm after.
        for options in ({}, {}, {"socket": any_server.socket}):
            assert brief(levada.once(any_server.url(database, user, PASSWORD, **options)).records) == ROW
        assert "Access denied" in refused(levada, any_server.url(database, user, PASSWORD + "x"))


def test_a_password_can_stay_out_of_the_url_and_never_reaches_the_state(mysql, database, levada, tmp_path):
    one_row(mysql)
    mysql.execute(
        f"CREATE USER {database} IDENTIFIED BY '{PASSWORD}'", f"GRANT {GRANTS} ON *.* TO {database}"
    )
    (tmp_path / "password").write_text(PASSWORD + "\n")
    url = mysql.url(database, database, password_file=tmp_path / "password")
    assert brief(levada.once(url, "--state", tmp_path / "state").records) == ROW
    mysql.execute(f"ALTER USER {database} IDENTIFIED BY '{PASSWORD}' RETAIN CURRENT PASSWORD")
    outcome = levada.once(mysql.url(database, database, PASSWORD), "--state", tmp_path / "state", "-v")
    assert outcome.lines == []
    saved = b"".join(path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file())
    assert b"s3cr" not in saved + outcome.stderr.encode()


def test_each_missing_grant_is_named_with_the_statement_that_mends_it(any_server, database, levada):
    one_row(any_server)
    account = f"{database}@localhost"
    any_server.execute(f"CREATE USER {account}")
    url = any_server.url(database, database)

    def mend():
        hint = refused(levada, url).split("hint: ")[1].split(", or ")[0]
        any_server.execute(hint)
        return hint

    assert "REPLICATION CLIENT" in mend()
    assert "GRANT SELECT" in mend()
    any_server.execute(f"REVOKE REPLICATION SLAVE ON *.* FROM {account}")
    assert "REPLICATION SLAVE" in mend()
    any_server.execute(
        "ALTER TABLE t ADD hidden INT",
        f"REVOKE SELECT ON {database}.* FROM {account}",
        f"GRANT SELECT (id) ON t TO {account}",
    )
    assert "cannot read every table" in refused(levada, url)
    url += "?tables=t"
    assert "`t`" in mend()
    assert brief(levada.once(url).records) == [("t", "READ", 1, None)]


def test_a_copy_makes_do_with_the_connections_that_it_is_allowed(mysql, database, levada):
    mysql.execute(
        f"CREATE USER {database} WITH MAX_USER_CONNECTIONS 3",
        f"GRANT {GRANTS} ON *.* TO {database}",
        f"CREATE TABLE t (n INT PRIMARY KEY) SELECT n FROM {NUMBERS}",
    )
    outcome = levada.once(mysql.url(database, database, copy_connections=6))
    assert len(outcome.lines) == 100_000
    assert outcome.stderr.count("reading the binlog") == 1


@pytest.mark.parametrize(
    ("flavour", "option", "message"),
    [
        ("8.0", "--skip-log-bin", "log_bin is OFF"),
        ("mariadb", "--binlog-format=MIXED", "SET GLOBAL binlog_format = 'ROW'"),
        ("5.7", "--binlog-ignore-db=shop", "binlog-ignore-db"),
        ("5.7", "--binlog-do-db=other", "add binlog-do-db = shop"),
    ],
)
def test_a_wrong_server_setting_is_named(private_server, levada, flavour, option, message):
    server = private_server(flavour, option)
    server.execute("CREATE DATABASE shop", "USE shop")
    one_row(server)
    assert message in refused(levada, server.url("shop"))
    assert "log" in refused(levada, server.url())


def test_a_replica_that_does_not_log_what_it_replicates_is_refused(private_server, levada):
    replica = private_server("5.7", "--skip-log-slave-updates")
    replica.replicate_from(private_server("5.7"))
    assert "log_slave_updates is OFF" in refused(levada, replica.url())


def test_mistakes_in_the_url_are_named(mysql, levada):
    assert "check the host and the port" in refused(
        levada, mysql_url(free_port(), password=PASSWORD), status=1
    )
    assert "Unknown database 'shpo'" in refused(levada, mysql.url("shpo"))
    assert "tables" in refused(levada, mysql.url(tabels="a.b"))
    assert "DATABASE.TABLE" in refused(levada, mysql.url(tables="orders"))
    assert "no account" in refused(levada, f"mysql://127.0.0.1:{mysql.port}")


def start_with_tls(private_server, flavour, directory):
    issue_certificates(directory, "db.example")
    server = private_server(
        flavour,
        f"--ssl-ca={directory}/ca.pem",
        f"--ssl-cert={directory}/server.pem",
        f"--ssl-key={directory}/server.key",
    )
    database = server.create_database()
    one_row(server)
    for user, need in (("anyone", "NONE"), ("tls", "SSL"), ("certified", "X509")):
        server.execute(
            f"CREATE USER {user}@localhost REQUIRE {need}", f"GRANT {GRANTS} ON *.* TO {user}@localhost"
        )
    return server, database


@pytest.mark.parametrize("flavour", ["8.4", "mariadb"])
def test_tls(private_server, levada, tmp_path, flavour):
    server, database = start_with_tls(private_server, flavour, tmp_path)
    ca = tmp_path / "ca.pem"
    assert brief(levada.once(server.url(database, "tls")).records) == ROW
    assert "Access denied" in refused(levada, server.url(database, "tls", tls="off"))
    for mode in ("auto", "verify-ca"):
        assert brief(levada.once(server.url(database, "tls", tls=mode, tls_ca=ca)).records) == ROW
        assert "tls_ca" in refused(
            levada, server.url(database, "anyone", tls=mode, tls_ca=tmp_path / "stranger.pem")
        )
    assert "Access denied" in refused(levada, server.url(database, "certified", tls_ca=ca))

    client = {"tls_cert": tmp_path / "client.pem", "tls_key": tmp_path / "client.key"}
    live = levada.follow(server.url(database, "certified", tls_ca=ca, start="latest", **client))
    server.execute("CREATE TABLE wide (b LONGTEXT)")
    # At some sizes a read ends inside a TLS record, whose rest must not wait for more traffic.
    for count, size in enumerate((10, 2000, 4000, 16300, 16400, 33000, 100000), 1):
        server.execute(f"INSERT INTO wide VALUES (REPEAT('x', {size}))")
        assert len(live.wait_for(count, timeout=3)[-1]["after"]["b"]) == size


def test_a_server_elsewhere_gets_tls_unasked_and_must_be_the_host_named(private_server, levada, tmp_path):
    """0x7f.1 reaches the loopback interface, but is not spelled as a local address is."""
    server, database = start_with_tls(private_server, "8.0", tmp_path)

    def elsewhere(**options):
        return server.url(database, "anyone", **options).replace("127.0.0.1", "0x7f.1")

    def encrypted_sessions(url):
        before = int(server.query("SHOW GLOBAL STATUS LIKE 'Ssl_finished_accepts'")[0][1])
        assert brief(levada.once(url).records) == ROW
        return int(server.query("SHOW GLOBAL STATUS LIKE 'Ssl_finished_accepts'")[0][1]) - before

    assert encrypted_sessions(server.url(database, "anyone")) == 0
    assert encrypted_sessions(elsewhere()) >= 3
    assert "must name the host" in refused(levada, elsewhere(tls_ca=tmp_path / "ca.pem"))
    assert encrypted_sessions(elsewhere(tls_ca=tmp_path / "ca.pem", tls="verify-ca")) >= 3


def test_a_server_with_only_obsolete_tls_is_not_read_in_the_clear_unasked(private_server, levada, tmp_path):
    server, database = start_with_tls(private_server, "5.7", tmp_path)
    url = server.url(database, "anyone").replace("127.0.0.1", "0x7f.1")
    assert "set tls=off" in refused(levada, url)
    assert brief(levada.once(url + "?tls=off").records) == ROW


def test_tls_that_is_asked_for_is_never_done_without(private_server, levada):
    server = private_server("mariadb")
    database = server.create_database()
    one_row(server)
    assert "does not support it" in refused(levada, server.url(database, tls="on"))
    assert brief(levada.once(server.url(database).replace("127.0.0.1", "0x7f.1")).records) == ROW


@pytest.mark.parametrize("flavour", ["8.0", "mariadb"])
def test_an_encrypted_binlog_is_resumed_and_measured(private_server, levada, tmp_path, flavour):
    (tmp_path / "keys").write_text(f"1;{'ab' * 32}\n")
    options = {
        "8.0": [
            "--early-plugin-load=keyring_file.so",
            f"--keyring-file-data={tmp_path}/ring",
            "--binlog-encryption",
        ],
        "mariadb": [
            "--plugin-load-add=file_key_management",
            f"--file-key-management-filename={tmp_path}/keys",
            "--encrypt-binlog",
        ],
    }
    server = private_server(flavour, *options[flavour])
    pipeline = ["--from", server.url(server.create_database()), "--state", tmp_path / "state"]
    one_row(server)
    assert brief(levada.run("run", "--once", *pipeline).check().records) == ROW
    assert levada.run("run", "--once", *pipeline, timeout=20).check().lines == []
    levada.run("status", *pipeline, timeout=20).check()
    server.execute("INSERT INTO t VALUES (2)")
    assert brief(levada.run("run", "--once", *pipeline, timeout=20).check().records) == [("t", "CREATE", 2)]


def test_a_table_that_cascades_come_from_must_be_seen_and_logged(private_server, levada):
    server = private_server("8.4", "--binlog-ignore-db=scratch")
    server.execute("CREATE DATABASE scratch", "CREATE TABLE scratch.top (id INT PRIMARY KEY)")
    database = server.create_database()
    server.execute(
        "CREATE TABLE middle (id INT KEY, FOREIGN KEY (id) REFERENCES scratch.top (id) ON DELETE CASCADE)",
        "CREATE TABLE t (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES middle (id) ON DELETE CASCADE)",
        "CREATE USER narrow",
        "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO narrow",
        "GRANT SELECT ON t TO narrow",
    )
    url = server.url(database, "narrow", tables="t")
    server.execute(refused(levada, url).split("hint: ")[1].strip())
    assert "does not log the changes of scratch.top" in refused(levada, url)
    levada.once(url, "--to=-?format=debezium-json")


def test_a_database_that_is_partly_revoked_is_not_passed_over_in_silence(private_server, levada):
    server = private_server("8.4", "--partial-revokes")
    server.execute("CREATE DATABASE hr", "CREATE USER most", f"GRANT {GRANTS} ON *.* TO most")
    assert "cannot see" not in levada.once(server.url(user="most")).stderr
    server.execute("REVOKE SELECT ON hr.* FROM most")
    assert "cannot see" in levada.once(server.url(user="most")).stderr
