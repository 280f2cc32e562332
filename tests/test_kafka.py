"""What the Kafka sink writes, where it writes it, and what it refuses."""

import json
import os
from collections import defaultdict

import pytest

from harness.certificates import issue_certificates
from harness.kafka_server import ADMIN, GUEST, PASSWORD
from harness.mysql_server import HOST, free_port
from harness.replay import Replay
from harness.token_server import token_server

OAUTH = {
    "security.protocol": "sasl_plaintext",
    "sasl.mechanism": "OAUTHBEARER",
    "sasl.oauthbearer.method": "oidc",
    "sasl.oauthbearer.client.id": "levada",
    "sasl.oauthbearer.client.secret": "correct-horse",
}


def java_partition(key, partitions):
    """Kafka's default partitioner, from the definition of MurmurHash2."""
    multiplier, mask = 0x5BD1E995, 0xFFFFFFFF
    whole = len(key) - len(key) % 4
    state = 0x9747B28C ^ len(key)
    for start in range(0, whole, 4):
        word = int.from_bytes(key[start : start + 4], "little") * multiplier & mask
        state = (state * multiplier ^ (word ^ word >> 24) * multiplier) & mask
    if whole < len(key):
        state = (state ^ int.from_bytes(key[whole:], "little")) * multiplier & mask
    state = (state ^ state >> 13) * multiplier & mask
    return ((state ^ state >> 15) & 0x7FFFFFFF) % partitions


def by_partition(messages):
    partitions = defaultdict(list)
    for message in messages:
        partitions[message.partition].append(message)
    return partitions


def operations(messages):
    return [message.value and message.record["op"] for message in messages]


def numbers(first, last):
    return ",".join(f"({number})" for number in range(first, last + 1))


@pytest.fixture
def run(levada, mysql, database):
    """Runs the database to a sink once. A second call resumes, whatever the sink's options."""

    def run_to(sink, *arguments):
        return levada.run("run", "--from", mysql.url(database), "--to", sink, "--once", *arguments)

    return run_to


@pytest.fixture
def items(mysql, database):
    """The default topic of a table with three rows."""
    mysql.execute(
        "CREATE TABLE items (id INT PRIMARY KEY, body LONGBLOB)",
        f"INSERT INTO items (id) VALUES {numbers(1, 3)}",
    )
    return f"{database}.items"


def test_each_table_gets_a_topic_with_what_standard_output_shows(run, levada, kafka, mysql, database, items):
    mysql.execute("CREATE TABLE users (name CHAR(9) PRIMARY KEY)", "INSERT INTO users VALUES ('Zoë')")
    run(kafka.url()).check()
    messages = kafka.messages(items) + kafka.messages(f"{database}.users")
    assert sorted(m.value.decode() for m in messages) == sorted(levada.once(mysql.url(database)).lines)
    assert [json.loads(m.key) for m in messages] == [{"id": 1}, {"id": 2}, {"id": 3}, {"name": "Zoë"}]


def test_keys_lie_where_java_would_put_them(run, kafka, mysql, database, items):
    mysql.execute(f"INSERT INTO items (id) VALUES {numbers(4, 1200)}")
    run(kafka.url(partitions=7, replication_factor=1, topic_config="retention.ms=86400000")).check()
    mysql.execute("UPDATE items SET id = id + 5000 WHERE id % 3 = 0", "UPDATE items SET body = 'b'")
    run(kafka.url()).check()

    messages = kafka.messages(items)
    assert len(by_partition(messages)) == 7
    assert all(m.partition == java_partition(m.key, 7) for m in messages)
    assert kafka.topic_config(items)["retention.ms"] == "86400000"
    Replay(mysql).apply(m.record for m in messages).assert_equals_select(database, "items")


def test_key_tombstones_and_headers_can_be_chosen(run, kafka, mysql, database):
    mysql.execute("CREATE TABLE t (id INT PRIMARY KEY, city CHAR(9))", "INSERT INTO t VALUES (1, 'São')")
    sink = kafka.url(database, key="city", tombstones="true", headers="from={database}/{table},row={id}")
    run(sink).check()
    mysql.execute("DELETE FROM t", "TRUNCATE t")
    run(sink).check()

    *rows, truncation = messages = kafka.messages(database)
    assert operations(messages) == ["READ", "DELETE", None, "TRUNCATE"]
    assert [json.loads(m.key) for m in rows] == [{"city": "São"}] * 3
    assert [m.headers for m in rows] == [{"from": f"{database}/t".encode(), "row": b"1"}] * 3
    assert truncation.headers == {"from": f"{database}/t".encode()}


def test_a_table_without_a_key_stays_in_order_on_one_partition(run, kafka, mysql, database):
    mysql.execute("CREATE TABLE log (n INT)")
    run(kafka.url(database, partitions=5)).check()
    mysql.execute(f"INSERT INTO log VALUES {numbers(1, 500)}")
    run(kafka.url(database, partitions=5)).check()
    (messages,) = by_partition(kafka.messages(database)).values()
    assert [(m.key, m.record["after"]["n"]) for m in messages] == [(None, n) for n in range(1, 501)]


@pytest.mark.parametrize("policy", ["delete", "compact"])
def test_a_truncation_is_in_order_in_every_partition(run, kafka, mysql, items, policy):
    run(kafka.url(partitions=3, topic_config=f"cleanup.policy={policy}")).check()
    mysql.execute(
        f"INSERT INTO items (id) VALUES {numbers(4, 50)}",
        "TRUNCATE items",
        f"INSERT INTO items (id) VALUES {numbers(1, 50)}",
    )
    run(kafka.url()).check()
    partitions = by_partition(kafka.messages(items))
    assert len(partitions) == 3
    for messages in partitions.values():
        middle = operations(messages).index("TRUNCATE")
        assert [m.key for m in messages[:middle]] == [m.key for m in messages[middle + 1 :]]


def test_a_cascade_reaches_every_partition_of_the_child(run, kafka, mysql, database, items):
    mysql.execute(
        "CREATE TABLE parts (id INT PRIMARY KEY, item INT, "
        "FOREIGN KEY (item) REFERENCES items (id) ON DELETE CASCADE)",
        "INSERT INTO parts VALUES (1, 2)",
    )
    run(kafka.url(partitions=3)).check()
    mysql.execute("DELETE FROM items WHERE id = 2")
    run(kafka.url()).check()
    last = [messages[-1].record for messages in by_partition(kafka.messages(f"{database}.parts")).values()]
    assert [(record["op"], record["before"]) for record in last] == [("CASCADE_DELETE", {"item": 2})] * 3


def test_columns_name_topics_and_a_later_truncation_finds_them_all(run, kafka, mysql, database):
    mysql.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, region ENUM('eu', 'us'), at DATETIME)",
        "INSERT INTO t VALUES (1, 'eu', '2026-01-31 23:59:59'), (2, 'us', '2026-02-01'), (3, NULL, NULL)",
    )
    sink = kafka.url("{database}.{region}.{at:%Y-%m}")
    run(sink).check()
    mysql.execute("TRUNCATE t")
    run(sink).check()
    for row, topic in enumerate(["eu.2026-01", "us.2026-02", "null.null"], start=1):
        records = kafka.records(f"{database}.{topic}")
        assert [(r["op"], r["after"].get("id")) for r in records] == [("READ", row), ("TRUNCATE", None)]


def test_a_column_that_a_table_lacks_is_named(run, kafka, items):
    outcome = run(kafka.url("by.{region}"))
    assert outcome.status == 78
    assert f"{items} has no column 'region'" in outcome.stderr


def test_names_that_kafka_forbids_are_spelled_out(run, kafka, mysql, database):
    spellings = {
        "订单": "_u8ba2_u5355",
        "用户": "_u7528_u6237",
        "a.b": "a_u002eb",
        "a_u002eb": "a_u005fu002eb",
    }
    for table in spellings:
        mysql.execute(f"CREATE TABLE `{table}` (id INT PRIMARY KEY) SELECT 1 id")
    run(kafka.url()).check()
    for table, spelling in spellings.items():
        assert [record["tableName"] for record in kafka.records(f"{database}.{spelling}")] == [table]


def test_a_template_that_confuses_two_tables_is_refused(levada, kafka, mysql, database):
    other = f"{database}_a"
    mysql.execute("CREATE TABLE a_b (id INT PRIMARY KEY) SELECT 1 id", f"CREATE DATABASE {other}")
    mysql.execute(f"CREATE TABLE {other}.b (id INT PRIMARY KEY) SELECT 1 id")
    source = mysql.url(tables=f"{database}.a_b,{other}.b")
    outcome = levada.run("run", "--from", source, "--to", kafka.url("{database}_{table}"), "--once")
    mysql.execute(f"DROP DATABASE {other}")
    assert outcome.status == 78
    assert f"would share the topic {database}_a_b" in outcome.stderr


@pytest.mark.parametrize(
    ("options", "codec"), [({}, 3), ({"compression": "zstd"}, 4), ({"compression.type": "none"}, 0)]
)
def test_records_are_compressed(run, kafka, mysql, items, options, codec):
    mysql.execute("UPDATE items SET body = REPEAT('a', 5000)")
    run(kafka.url(**options)).check()
    segment = next((kafka.directory / f"data/{items}-0").glob("*.log")).read_bytes()
    assert segment[22] & 7 == codec  # The attributes of the first batch.
    assert len(kafka.records(items)) == 3


def test_a_record_too_large_is_named_and_passes_once_the_limits_allow(run, kafka, mysql, database, items):
    run(kafka.url(topic_config="max.message.bytes=5000000")).check()
    mysql.query("INSERT INTO items VALUES (7, %s)", (os.urandom(1_500_000),))
    outcome = run(kafka.url())
    assert outcome.status == 1
    assert f'the record of {items} with the key {{"id":7}} at binlog.' in outcome.stderr
    assert "it takes 2000" in outcome.stderr
    assert "message.max.bytes is 1000000" in outcome.stderr

    run(kafka.url(**{"message.max.bytes": 3_000_000})).check()
    Replay(mysql).apply(kafka.records(items)).assert_equals_select(database, "items")


def test_a_new_topic_takes_records_as_large_as_the_sink_does(run, kafka, mysql, items):
    mysql.query("INSERT INTO items VALUES (7, %s)", (os.urandom(1_500_000),))
    run(kafka.url(**{"message.max.bytes": 3_000_000})).check()
    assert len(kafka.records(items)) == 4


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_record_that_its_topic_refuses_is_named(run, kafka, mysql, items, delivery):
    kafka.create_topic(items, config={"max.message.bytes": "50000"})
    mysql.query("INSERT INTO items VALUES (7, %s)", (os.urandom(90_000),))
    for _ in range(2):
        outcome = run(kafka.url(delivery=delivery))
        assert outcome.status == 1
        assert f'the record of {items} with the key {{"id":7}}' in outcome.stderr
        assert "the topic's max.message.bytes of 50000" in outcome.stderr


@pytest.mark.parametrize(
    ("ending", "complaint"),
    [
        ("t?lingre.ms=5", "unknown option 'lingre.ms'"),
        ("t?linger.ms=soon", "linger.ms: Invalid value"),
        ("t?acks=1", "acks: must be all"),
        ("t?topic.acks=1", "acks: must be all"),
        ("t?transactional.id=mine", "transactional.id: cannot be set"),
        ("t?partitioner=random", "partitioner: cannot be set"),
        ("t?enable.idempotence=false", "needs delivery=at-least-once"),
        ("t?max.in.flight=9", "max.in.flight: must be at most 5"),
        ("t?headers=plain", "takes NAME=VALUE"),
        ("t?user=alone", "user and password go together"),
        ("t?tls_ca=/no/such.pem", "/no/such.pem"),
        ("t?sasl.password=correct&horse=battery", "an unknown option follows sasl.password"),
        ("levada-checkpoints", "a topic of its own"),
        ("a/b", "cannot name a topic"),
        ("{at:%H:%M}", "cannot name a topic"),
        ("{table", "a brace without its partner"),
    ],
)
def test_a_wrong_option_is_named_before_any_server_is_asked(levada, ending, complaint):
    nowhere = f"{HOST}:{free_port()}"
    outcome = levada.run("run", "--from", f"mysql://root@{nowhere}", "--to", f"kafka://{nowhere}/{ending}")
    assert outcome.status == 78
    assert complaint in outcome.stderr
    assert "horse" not in outcome.stderr


def test_a_broker_that_is_not_there_is_named(run):
    nowhere = f"{HOST}:{free_port()}"
    outcome = run(f"kafka://{nowhere}?timeout=1s")
    assert outcome.status == 1
    assert f"connecting to Kafka at {nowhere}" in outcome.stderr
    assert "Connection refused" in outcome.stderr


def test_one_live_broker_in_the_list_is_enough(run, kafka, items):
    run(f"kafka://{HOST}:{free_port()},{kafka.address}").check()
    assert len(kafka.records(items)) == 3


def test_a_topic_that_cannot_be_made_is_explained(run, kafka, items):
    outcome = run(kafka.url(replication_factor=3))
    assert outcome.status == 78
    assert "creating the topic" in outcome.stderr
    assert "replication factor" in outcome.stderr


def test_a_checkpoint_topic_that_would_forget_is_refused(run, kafka, database):
    kafka.create_topic(f"{database}-positions")
    outcome = run(kafka.url(checkpoint_topic=f"{database}-positions"))
    assert outcome.status == 78
    assert "cleanup.policy=delete" in outcome.stderr


@pytest.mark.parametrize(
    ("listener", "mechanism"),
    [("SASL_PLAINTEXT", "plain"), ("SASL_PLAINTEXT", "scram-sha-256"), ("SASL_SSL", "scram-sha-512")],
)
def test_logs_in_without_showing_the_password(run, kafka, items, listener, mechanism):
    tls = {"tls_ca": kafka.certificate} if listener == "SASL_SSL" else {}
    sink = kafka.url("", listener, f"{ADMIN}:{PASSWORD}", sasl=mechanism, debug="conf,security", **tls)
    outcome = run(sink, "--verbose").check()
    assert len(kafka.records(items)) == 3
    assert PASSWORD not in outcome.stderr
    assert not [m for m in kafka.scan("levada-checkpoints") if PASSWORD.encode() in m.key + (m.value or b"")]


def test_logs_in_with_a_certificate(run, kafka, items):
    files = {"tls_ca": kafka.certificate, "tls_cert": kafka.certificate, "tls_key": kafka.private_key}
    run(kafka.url("", "SSL", **files)).check()
    assert len(kafka.records(items)) == 3


def test_a_wrong_password_is_reported_and_not_shown(run, kafka):
    outcome = run(kafka.url("", "SASL_PLAINTEXT", f"{ADMIN}:wrong-horse"))
    assert outcome.status == 78
    assert "Authentication failed" in outcome.stderr
    assert "horse" not in outcome.stderr


def test_a_broker_of_an_unknown_authority_is_not_trusted(run, kafka):
    outcome = run(kafka.url("", "SASL_SSL", f"{ADMIN}:{PASSWORD}", tls="true", timeout="2s"))
    assert outcome.status == 1
    assert "certificate verify failed" in outcome.stderr


def test_each_missing_permission_is_explained_in_turn(run, kafka, database, items):
    positions = f"{database}-positions"
    kafka.create_topic(positions, config={"cleanup.policy": "compact"})
    kafka.allow("TOPIC", positions, "READ", "WRITE")
    kafka.allow("TOPIC", items, "DESCRIBE")

    def run_as_guest(**options):
        login = f"{GUEST}:{PASSWORD}"
        return run(
            kafka.url("", "SASL_PLAINTEXT", login, sasl="plain", checkpoint_topic=positions, **options)
        )

    outcome = run_as_guest()
    assert outcome.status == 78
    assert "delivery=at-least-once" in outcome.stderr

    outcome = run_as_guest(delivery="at-least-once")
    assert outcome.status == 78
    assert f"creating the topic {items}" in outcome.stderr
    assert "Create on any that is missing" in outcome.stderr

    kafka.create_topic(items)
    kafka.allow("TRANSACTIONAL_ID", database, "WRITE")
    for options in ({"delivery": "at-least-once"}, {"transactional_id_prefix": database}):
        outcome = run_as_guest(**options)
        assert outcome.status == 78
        assert items in outcome.stderr
        assert "needs Write on each topic" in outcome.stderr

    kafka.allow("TOPIC", items, "WRITE")
    run_as_guest(transactional_id_prefix=database).check()
    assert len(kafka.records(items)) == 3


@pytest.mark.parametrize("authority", ["the machine's", "https.ca.location", "https.ca.pem"])
def test_an_oauth_token_is_fetched_from_a_server_that_is_trusted(levada, tmp_path, authority):
    issue_certificates(tmp_path, HOST)
    named = {"https.ca.location": tmp_path / "ca.pem", "https.ca.pem": (tmp_path / "ca.pem").read_text()}
    variables = {"SSL_CERT_FILE": str(tmp_path / ("stranger.pem" if authority in named else "ca.pem"))}
    with token_server({}, tmp_path / "server.pem", tmp_path / "server.key") as tokens:
        properties = (
            OAUTH
            | {
                "sasl.oauthbearer.token.endpoint.url": tokens.url,
            }
            | {name: value for name, value in named.items() if name == authority}
        )
        settings = [f"--set=source.{name}={value}" for name, value in properties.items()]
        source = f"kafka://{HOST}:{free_port()}/t?timeout=1s"
        outcome = levada.run("run", "--once", "--from", source, *settings, env=variables)
        assert tokens.requests > 0, outcome.stderr
        assert "correct-horse" not in outcome.stderr


def test_an_outage_of_the_token_server_is_no_fault_of_the_configuration(levada, kafka):
    properties = OAUTH | {"sasl.oauthbearer.token.endpoint.url": f"http://{HOST}:{free_port()}/token"}
    outcome = levada.run("run", "--once", "--from", kafka.url("t", timeout="1s", **properties))
    assert (outcome.status, "the server of the tokens" in outcome.stderr) == (1, True), outcome.stderr


def test_two_tables_with_like_keys_do_not_share_a_compacted_topic(run, kafka, mysql, database, items):
    mysql.execute("CREATE TABLE users (id INT PRIMARY KEY) SELECT 1 AS id")
    compacted = {"topic_config": "cleanup.policy=compact"}
    refused = run(kafka.url(database, **compacted))
    assert (refused.status, "would keep only one" in refused.stderr) == (78, True), refused.stderr
    run(kafka.url(f"{database}-named", format="maxwell-json", **compacted)).check()
    assert len({message.key for message in kafka.messages(f"{database}-named")}) == 4


def test_a_new_key_is_not_sent_without_the_columns_that_were_not_logged(run, kafka, mysql, items):
    run(kafka.url()).check()
    mysql.execute(
        "SET binlog_row_image = MINIMAL",
        "UPDATE items SET id = 9 WHERE id = 1",
        "SET binlog_row_image = FULL",
    )
    refused = run(kafka.url())
    assert (refused.status, "would lose 'body'" in refused.stderr) == (1, True), refused.stderr
    assert operations(kafka.messages(items)) == ["READ"] * 3
