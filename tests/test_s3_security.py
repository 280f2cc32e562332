"""HTTPS, credentials and rights, for both of the clients that reach S3: that of files, and Hudi's."""

import pytest

from harness.http_gate import Answer, HttpGate
from harness.minio_server import MinioServer
from harness.mysql_server import HOST, free_port
from harness.token_server import token_server

ROWS = [{"id": 1, "city": "Porto"}, {"id": 2, "city": "Faro"}]


@pytest.fixture(scope="module")
def minio():
    with MinioServer(tls=True) as server:
        yield server


@pytest.fixture
def source(tmp_path):
    (tmp_path / "rows.csv").write_text("id,city\n" + "".join(f"{row['id']},{row['city']}\n" for row in ROWS))
    return f"file:{tmp_path}/rows.csv"


@pytest.fixture(params=["files", "hudi"])
def place(request, minio):
    """Gives the URL of one new place, with any options."""
    path = f"{minio.create_bucket()}/out"
    if request.param == "hudi":
        return lambda **options: "hudi:" + minio.url(path, **options)
    return lambda **options: minio.url(path, format="json", **options)


def stored(levada, url, **variables):
    records = levada.run("run", "--once", "--from", url, env=variables).check().records
    rows = [record.get("after", record) for record in records]
    return sorted(({name: row[name] for name in ROWS[0]} for row in rows), key=lambda row: row["id"])


def refusal(levada, source, sink, **variables):
    outcome = levada.run("run", "--once", "--from", source, "--to", sink, env=variables)
    assert outcome.status == 78, outcome.stderr
    return outcome.stderr


def test_a_store_is_trusted_by_the_authorities_that_are_named(levada, minio, source, place):
    assert "SSL_CERT_FILE" in refusal(levada, source, place())
    trusting = {"SSL_CERT_FILE": str(minio.authority)}
    levada.run("run", "--once", "--from", source, "--to", place(), env=trusting).check()
    assert stored(levada, place(), **trusting) == ROWS


def test_temporary_credentials_work_with_their_token_which_is_never_shown(levada, minio, source, place):
    trusting = {"SSL_CERT_FILE": str(minio.authority)}
    account = minio.temporary_account()
    token = account["session_token"]
    for wrong in ("", token + "x"):
        assert token not in refusal(levada, source, place(**account | {"session_token": wrong}), **trusting)
    written = levada.run("run", "--once", "-v", "--from", source, "--to", place(**account), env=trusting)
    assert token not in written.check().stderr
    assert stored(levada, place(**account), **trusting) == ROWS


def test_credentials_are_fetched_under_the_same_authorities(levada, minio, source, place):
    account = minio.temporary_account()
    names = {"AccessKeyId": "access_key", "SecretAccessKey": "secret_key", "Token": "session_token"}
    answer = {name: account[option] for name, option in names.items()} | {
        "Expiration": "2100-01-01T00:00:00Z"
    }
    with token_server(answer, minio.certificate, minio.private_key) as tokens:
        variables = {"SSL_CERT_FILE": str(minio.authority), "AWS_CONTAINER_CREDENTIALS_FULL_URI": tokens.url}
        anonymous = place(access_key="", secret_key="")
        levada.run("run", "--once", "--from", source, "--to", anonymous, env=variables).check()
        assert stored(levada, anonymous, **variables) == ROWS
        assert tokens.requests > 0


def test_an_outage_of_the_credentials_server_is_named_and_may_pass(levada, minio, source, place):
    trusting = {"SSL_CERT_FILE": str(minio.authority)}
    anonymous = place(access_key="", secret_key="")
    variables = trusting | {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://{HOST}:{free_port()}/"}
    outcome = levada.run("run", "--once", "--from", source, "--to", anonymous, env=variables)
    assert (outcome.status, "no AWS credentials" in outcome.stderr) == (1, True), outcome.stderr
    assert "denied" in refusal(levada, source, anonymous + "&anonymous=true", **variables).lower()


def test_rights_below_the_path_are_enough(levada, minio, source, place):
    trusting = {"SSL_CERT_FILE": str(minio.authority)}
    bucket = "arn:aws:s3:::" + place().split("//")[1].split("/")[0]
    account = minio.temporary_account(
        {"Action": "s3:ListBucket", "Resource": bucket, "Condition": {"StringLike": {"s3:prefix": "out/*"}}},
        {"Action": "s3:ListBucketMultipartUploads", "Resource": bucket},
        {
            "Action": ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"],
            "Resource": f"{bucket}/out/*",
        },
    )
    url = place(**account)
    for command in (["validate"], ["run", "--once"], ["run", "--once"]):
        levada.run(*command, "--from", source, "--to", url, env=trusting).check()
    endings = [""] if url.startswith("hudi:") else ["", "/", "/*.json*"]
    for ending in endings:
        assert stored(levada, url.replace("/out?", f"/out{ending}?"), **trusting) == ROWS
    if not url.startswith("hudi:"):
        assert "there is no file or folder" in refusal(
            levada, url.replace("/out?", "/out/typo/?"), "-", **trusting
        )


@pytest.mark.parametrize("scheme", ["", "hudi:"])
def test_no_newer_checksum_is_sent_and_a_bucket_elsewhere_is_named(levada, source, scheme):
    headers = set()

    def note(request):
        headers.update(name.lower() for name in request.headers)
        return request.send()

    def redirect(_):
        return Answer(301, {}, b"<Error><Code>PermanentRedirect</Code><Message>Elsewhere.</Message></Error>")

    with MinioServer() as plain:
        path = f"{plain.create_bucket()}/out"
        with HttpGate(plain.port, note) as gate:
            levada.once(source, "--to", scheme + plain.url(path, gate.port))
        assert "authorization" in headers
        assert [name for name in headers if "checksum" in name or "trailer" in name] == []
        with HttpGate(plain.port, redirect) as gate:
            assert "set `region`" in refusal(levada, source, scheme + plain.url(path, gate.port))
