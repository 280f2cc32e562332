"""What --http says of a pipeline: metrics, health and the JSON status."""

import json
import re
import socket
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness.installs import REPOSITORY
from harness.mysql_server import free_port
from harness.processes import wait_until
from harness.proxy import Proxy
from harness.watching import HOST, Site, ask

TOKEN = "5f0c2a9d7b1e4c68"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
VALIDATE = {"validate": {"shapes": {"event": "{json}"}}}


def tail(tmp_path, lines, name="logs", transforms=(VALIDATE,)):
    """A pipeline file for a log that holds `lines`."""
    (tmp_path / "app.log").write_bytes(b"".join(line + b"\n" for line in lines))
    pipeline = {"name": name, "source": f"tail:{tmp_path}/app.log", "transforms": transforms, "sink": "-"}
    (tmp_path / "pipeline.yaml").write_text(json.dumps(pipeline))
    return tmp_path / "pipeline.yaml"


@pytest.fixture
def site(levada, tmp_path):
    """Has rejected one line."""
    site = Site.start(levada, tail(tmp_path, [b"{}", b"card 4111"]))
    site.wait_for(lambda status: status["rows"]["read"] == 2 and status["position"])
    return site


def test_follows_a_copy_and_then_changes(levada, mysql, database):
    mysql.execute(
        "CREATE TABLE orders (id INT PRIMARY KEY, total INT)",
        "CREATE TABLE unused (id INT PRIMARY KEY)",
        "INSERT INTO orders VALUES (1, 1), (2, 2), (3, 3)",
    )
    site = Site.start(levada, "--from", mysql.url(database), "--name", "shop")
    status = site.wait_for(lambda status: status["copy"]["tables_copied"] == 2)
    copied = {copy["table"]: copy["rows"] for copy in status["copy"]["tables"]}
    assert copied == {f"{database}.orders": 3, f"{database}.unused": 0}

    mysql.execute(
        "INSERT INTO orders VALUES (4, 4)",
        "ALTER TABLE orders ADD note TEXT, DROP total",
        "UPDATE orders SET note = 'x' WHERE id < 3",
        "DELETE FROM orders WHERE id = 1",
    )
    file, offset = mysql.position().split(":")

    def is_settled(status):
        saved = json.loads(status["position"][0]["position"]) if status["position"] else {}
        return (saved.get("file"), saved.get("offset")) == (file, int(offset)) and status["lag_seconds"] == 0

    status = site.wait_for(is_settled)
    assert [change["summary"] for change in status["recent_schema_changes"]] == ["added note; dropped total"]
    for operation, rows in {"read": 3, "create": 1, "update": 2, "delete": 1}.items():
        assert site.metric("levada_source_events_total", pipeline="shop", operation=operation) == rows
    assert site.metric("levada_sink_events_total") == 7
    assert (
        site.metric("levada_pipeline_phase", phase="streaming") == site.metric("levada_pipeline_phase") == 1
    )
    assert site.metric("levada_queue_bytes") == 0
    assert site.get("/readyz").text == "shop: streaming\n"
    site.live.terminate().check()
    assert site.live.line_count == 7


def test_is_alive_but_not_ready_while_the_source_is_away(levada, mysql, database):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    with Proxy(mysql.port) as proxy:
        site = Site.start(levada, "--from", proxy.url(database))
        site.wait_for(lambda status: status["rows"]["delivered"] == 1 and status["phase"] == "streaming")
        proxy.switch_to(free_port())
        proxy.cut()
        status = site.wait_for(lambda status: status["retries"] >= 2 and status["lag_seconds"] > 0.5)
        assert (status["phase"], status["source_connected"], status["sink_connected"]) == (
            "retrying",
            False,
            True,
        )
        assert status["last_error"]["message"]
        assert (site.get("/readyz").status, site.get("/livez").status) == (503, 200)

        proxy.switch_to(mysql.port)
        assert site.wait_for(lambda status: status["ready"] and status["lag_seconds"] == 0)["last_error"]
        assert site.get("/readyz").status == 200


def test_lag_grows_while_the_sink_is_stuck(levada, tmp_path):
    port = free_port()
    pipeline = tail(tmp_path, [b'{"a":"%s"}' % (b"x" * 1000)] * 3000)  # More than the pipe holds.
    process = levada.spawn(
        "run", pipeline, "--http", str(port), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    with process.stdout, process.stderr:
        assert str(port).encode() in process.stderr.readline()

        def status():
            return json.loads(ask(port, "/status.json").text)["pipelines"][0]

        wait_until(lambda: (status()["lag_seconds"] or 0) > 2.5, "the lag to grow")
        assert status()["queue_bytes"] > 0
        assert max(lag for _, _, lag in status()["history"] if lag is not None) > 0
        for _ in range(3000):
            process.stdout.readline()
        wait_until(lambda: status()["lag_seconds"] == 0 == status()["queue_bytes"], "the lag to end")


def test_one_of_several_waits_for_its_sink_and_a_failed_one_stays_in_view(levada, mysql, database, tmp_path):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    with Proxy(free_port()) as proxy:
        sink = proxy.url(database, table="copy")
        waits = {"name": "waits", "source": mysql.url(database, tables=f"{database}.t"), "sink": sink}
        fails = {"name": "fails", "source": mysql.url(database, "root", "hunter2hunter2"), "sink": "-"}
        (tmp_path / "both.yaml").write_text(f"{json.dumps(waits)}\n---\n{json.dumps(fails)}")
        site = Site.start(levada, tmp_path / "both.yaml")
        assert not site.wait_for(lambda status: status["phase"] == "retrying", "waits")["sink_connected"]
        proxy.switch_to(mysql.port)
        site.wait_for(lambda status: status["ready"] and status["rows"]["delivered"] == 1, "waits")
        error = site.wait_for(lambda status: status["phase"] == "failed", "fails")["last_error"]
        assert "denied" in error["message"] and error["hint"]
        assert site.get("/readyz").status == 503
        assert not any("hunter2" in site.get(path).text for path in ("/status.json", "/metrics", "/readyz"))
        site.live.kill()


def test_a_service_with_no_reader_is_ready(levada, mysql, database):
    site = Site.start(levada, "--from", mysql.url(database), "--to", f"canal://{HOST}:{free_port()}/example")
    assert site.wait_for(lambda status: status["ready"] and status["runs"] == 1)["last_error"] is None


def test_every_row_is_delivered_filtered_or_rejected(levada, tmp_path):
    lines = [b'{"keep":1}', b'{"drop":1}', b'{"drop":2}', b"torn \xff"] * 100
    site = Site.start(levada, tail(tmp_path, lines, transforms=[VALIDATE, {"grep": "keep"}]))
    status = site.wait_for(lambda status: status["rows"]["read"] == 400)
    fates = [site.metric(f"levada_{fate}_events_total") for fate in ("sink", "filtered", "rejected", "added")]
    assert fates == [100, 200, 100, 0]
    assert status["transforms"] == ["validate", "grep"]
    assert [letter["record"] for letter in status["recent_dead_letters"]] == ["torn \ufffd"] * 20


def test_a_pipeline_that_masks_shows_no_record(levada, tmp_path):
    site = Site.start(levada, tail(tmp_path, [b"card 4111"], transforms=[VALIDATE, {"mask": "line"}]))
    [letter] = site.wait_for(lambda status: status["recent_dead_letters"])["recent_dead_letters"]
    assert letter["masked"] and "card" not in site.get("/status.json").text


def test_a_label_holds_any_name_and_the_docs_list_every_metric(levada, tmp_path):
    name = 'a"b\\c\n} 1 é'
    site = Site.start(levada, tail(tmp_path, [b"{}"], name))
    site.wait_for(lambda status: status["commits"])
    families = list(text_string_to_metric_families(site.get("/metrics").text))
    samples = [sample for family in families for sample in family.samples]
    [label] = {sample.labels["pipeline"] for sample in samples if "pipeline" in sample.labels}
    assert label.startswith(name)
    assert all(family.documentation and family.type in ("counter", "gauge") for family in families)
    documented = set(re.findall(r"\b(?:levada|process)_\w+", (REPOSITORY / "docs/monitoring.md").read_text()))
    assert {sample.name for sample in samples} == documented


@pytest.mark.parametrize("headers", [{"Host": "rebound.example:9464"}, {"X-Forwarded-For": "192.0.2.7"}])
def test_rows_are_withheld_from_what_is_not_local(site, headers):
    assert "card 4111" in site.get("/status.json").text
    assert "card 4111" not in site.get("/status.json", headers).text
    [status] = site.pipelines(headers)
    assert status["rows"]["rejected"] == 1
    assert {split["position"] for split in status["position"]} == {None}


@pytest.mark.parametrize("from_file", [False, True])
def test_a_token_is_asked_even_on_loopback_and_never_shown(levada, tmp_path, from_file):
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    flags = ["--http-token-file", tmp_path / "token"] if from_file else []
    variables = {"LEVADA_HTTP_TOKEN": "another-token-that-the-file-beats" if from_file else TOKEN}
    site = Site.start(levada, tail(tmp_path, [b"card 4111"]), "-v", *flags, env=variables)
    site.wait_for(lambda status: status["recent_dead_letters"])
    assert "card 4111" not in site.get("/status.json").text
    assert "card 4111" in site.get("/status.json", {**BEARER, "Host": "levada.example"}).text
    assert site.get("/status.json", {"Authorization": f"Bearer {TOKEN[::-1]}"}).status == 401
    assert site.get("/metrics").status == 200
    assert TOKEN not in site.get("/status.json", BEARER).text + site.live.terminate().check().stderr


def test_bad_settings_are_refused_before_anything_runs(levada, site, tmp_path):
    def refusal(*flags, **variables):
        outcome = levada.run("run", "--from", f"tail:{tmp_path}/app.log", *flags, env=variables)
        assert "hint:" in outcome.stderr and not outcome.lines
        return outcome

    assert refusal("--http", "70000").status == 78
    short = refusal("--http", "0", LEVADA_HTTP_TOKEN="hunter2")
    assert short.status == 78 and "hunter2" not in short.stderr
    taken = refusal("--http", str(site.port))
    assert taken.status == 1 and f"listening on {HOST}:{site.port}" in taken.stderr


def test_only_reads_and_outlasts_bad_requests(site):
    assert ask(site.port, "/status.json", method="POST").status == 405
    assert (ask(site.port, "/", method="HEAD").status, site.get("/../etc/passwd").status) == (200, 404)
    assert site.get("/status.json?since=soon").status == 400
    assert json.loads(site.get(f"/status.json?since={2**63 - 1}").text)["pipelines"][0]["history"] == []
    assert site.get("/" + "a" * 10_000).status == 414
    assert site.get("/livez", {"Range": "bytes=0-1,0-2,0-3"}).text == "alive\n"
    assert "default-src 'none'" in site.get("/").headers["Content-Security-Policy"]


def test_a_slow_client_is_dropped_and_holds_up_no_other(site):
    with (
        socket.create_connection((HOST, site.port)) as silent,
        socket.create_connection((HOST, site.port)) as slow,
    ):
        slow.sendall(b"GET / HTTP/1.1\r\nX: ")
        assert site.get("/livez").status == 200
        slow.settimeout(0.2)

        def is_dropped():
            try:
                slow.sendall(b"x")
                return not slow.recv(4096).startswith(b"HTTP/1.1 200")
            except TimeoutError:
                return False
            except ConnectionError:
                return True

        wait_until(is_dropped, "the slow client to be dropped")
        silent.settimeout(60)
        assert silent.recv(1) == b""
    site.live.terminate().check()
