"""Avro in and out, judged by fastavro and by Confluent's serializers."""

import datetime
import io
import json
import ssl
from decimal import Decimal
from itertools import count

import pytest

from harness.avro_peers import confluent, fastavro
from harness.certificates import issue_certificates
from harness.mysql_server import HOST
from harness.published import files_in
from harness.random_avro import RandomAvro, decimal, record
from harness.schema_registry import SchemaRegistry

ORDER = record("order", id="int", total=decimal(10, 2))
LATER_ORDER = record("order", note=["null", "string"], total=decimal(12, 3), id="long")

topic_numbers = count()


@pytest.fixture
def topic(kafka):
    name = f"avro-{next(topic_numbers)}"
    kafka.create_topic(name)
    return name


@pytest.fixture
def registry():
    with SchemaRegistry() as server:
        yield server


def write(path, schema, rows, **options):
    with path.open("wb") as file:
        fastavro.writer(file, schema, rows, **options)
    return f"file:{path}"


def rows_in(folder):
    return [row for file in files_in(folder) for row in fastavro.reader(io.BytesIO(file.read_bytes()))]


def datum(schema, row):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, row)
    return out.getvalue()


def saved(path, schema):
    path.write_text(json.dumps(schema))
    return path


def serializer(registry, topic, schema):
    client = confluent("schema_registry").SchemaRegistryClient({"url": registry.url})
    serialize = confluent("schema_registry.avro").AvroSerializer(client, json.dumps(schema))
    return lambda row: serialize(row, confluent("serialization").SerializationContext(topic, "value"))


@pytest.mark.parametrize(
    ("seed", "codec", "compression"),
    [
        (1, "null", "none"),
        (2, "deflate", "gzip"),
        (3, "snappy", "snappy"),
        (4, "zstandard", "zstd"),
        (5, "bzip2", "auto"),
    ],
)
def test_random_schemas_agree_with_fastavro_both_ways(levada, tmp_path, seed, codec, compression):
    random = RandomAvro(seed)
    schema = random.record(60)
    rows, printed = map(list, zip(*(random.value(schema) for _ in range(60)), strict=True))
    source = write(tmp_path / "in.avro", schema, rows, codec=codec)
    avsc = saved(tmp_path / "in.avsc", schema)

    outcome = levada.once(source)
    assert outcome.records == printed

    levada.once(source, "--to", f"file:{tmp_path}/own?format=avro&compression={compression}")
    assert rows_in(tmp_path / "own") == rows

    (tmp_path / "in.json").write_text(outcome.stdout)
    levada.once(
        f"file:{tmp_path}/in.json?schema={avsc}", "--to", f"file:{tmp_path}/given?format=avro&schema={avsc}"
    )
    assert rows_in(tmp_path / "given") == rows


def test_a_file_is_resolved_to_the_given_schema_and_loses_no_field_in_silence(levada, tmp_path):
    old = write(tmp_path / "old.avro", ORDER, [{"id": 1, "total": Decimal("1.50")}])
    later = saved(tmp_path / "later.avsc", LATER_ORDER)
    assert levada.once(f"{old}?schema={later}").lines == ['{"note":null,"total":1.500,"id":1}']

    narrow = f"{old}?schema={saved(tmp_path / 'narrow.avsc', record('order', id='int'))}"
    refused = levada.run("run", "--from", narrow, "--once")
    assert refused.status == 1
    assert "old.avro: field total is not in the schema" in refused.stderr
    assert levada.once(f"{narrow}&extra_fields=drop").lines == ['{"id":1}']


def test_a_record_that_does_not_fit_costs_no_other_of_its_block(levada, tmp_path):
    schema = record("row", id=["null", "int"], text="string")
    source = write(tmp_path / "in.avro", schema, [{"id": id, "text": "x"} for id in (1, None, 3)])
    strict = saved(tmp_path / "strict.avsc", record("row", id="int", text="string"))
    outcome = levada.once(f"{source}?schema={strict}", "--set", f"dead_letters=file:{tmp_path}/dead")
    assert [row["id"] for row in outcome.records] == [1, 3]
    (letter,) = (json.loads(file.read_text()) for file in files_in(tmp_path / "dead"))
    assert (letter["offset"], letter["reason"]) == (2, "field id: expected int, not null")


def test_changes_are_written_as_a_row_for_each_image(levada, tmp_path):
    change = {
        "database": "shop",
        "table": "orders",
        "type": "update",
        "data": {"id": 1, "n": 3},
        "old": {"n": 2},
    }
    (tmp_path / "in.json").write_text(json.dumps(change))
    levada.once(f"file:{tmp_path}/in.json?format=maxwell-json", "--to", f"file:{tmp_path}/out?format=avro")
    found = [(row["__op"], row["__table"], row["n"]) for row in rows_in(tmp_path / "out")]
    assert found == [("UPDATE_BEFORE", "orders", 2), ("UPDATE_AFTER", "orders", 3)]


def test_a_databases_types_are_written_as_fastavro_reads_them(levada, mysql, database, tmp_path):
    mysql.run_script(
        f"USE {database}; SET sql_mode = '', time_zone = '+00:00';"
        "CREATE TABLE t (u BIGINT UNSIGNED PRIMARY KEY, e ENUM('a b'), t TIME, day DATE NOT NULL,"
        " at TIMESTAMP(3) NULL, j JSON, b BIT(64), tiny TINYINT);"
        "INSERT INTO t VALUES (18446744073709551615, 'a b', '-838:59:59', '0000-00-00',"
        " '2024-02-29 01:02:03.12', '[1]', 18446744073709551615, -1)"
    )
    levada.once(mysql.url(database), "--to", f"file:{tmp_path}/out?format=avro")
    (row,) = rows_in(tmp_path / "out")
    at = datetime.datetime(2024, 2, 29, 1, 2, 3, 120_000, datetime.UTC)
    assert list(row.values())[:8] == [2**64 - 1, "a b", -3_020_399_000_000, None, at, "[1]", 2**64 - 1, -1]
    assert "0000-00-00" in row["__notes"]


def test_plain_messages_both_ways(levada, kafka, topic, tmp_path):
    rows = [{"id": id, "total": Decimal("-0.01") * id} for id in range(100)]
    avsc = saved(tmp_path / "order.avsc", ORDER)
    kafka.produce(topic, [datum(ORDER, row) for row in rows])
    source = kafka.url(topic, format="avro", schema=avsc)
    assert levada.once(source).records == rows

    levada.once(source, "--to", kafka.url(f"{topic}-copy", format="avro", schema=avsc, key="id"))
    copied = sorted(kafka.messages(f"{topic}-copy"), key=lambda message: int(message.key))
    assert [message.value for message in copied] == [datum(ORDER, row) for row in rows]


def test_confluents_messages_are_read_each_by_its_own_schema(levada, kafka, topic, registry):
    old, new = serializer(registry, topic, ORDER), serializer(registry, topic, LATER_ORDER)
    rows = [{"id": 1, "total": Decimal("1.5")}, {"note": "é", "total": Decimal("2.125"), "id": 2**40}]
    kafka.produce(topic, [old(rows[0]), new(rows[1]), old(rows[0])])

    for fault in ("failures", "cuts"):
        setattr(registry, fault, 1)
        assert levada.once(kafka.url(topic, format="avro", registry=registry.url)).records == [*rows, rows[0]]
        assert getattr(registry, fault) == 0

    latest = f"{registry.url}/subjects/{topic}-value/versions/latest"
    resolved = levada.once(kafka.url(topic, format="avro", registry=registry.url, schema=latest))
    assert resolved.lines[0] == '{"note":null,"total":1.500,"id":1}'

    kafka.produce(topic, [b"\0\0\0\0\x63"])
    unknown = levada.run("run", "--from", kafka.url(topic, format="avro", registry=registry.url), "--once")
    assert unknown.status == 1
    assert "offset 3" in unknown.stderr and "Schema not found" in unknown.stderr


def test_confluents_deserializer_reads_our_messages(levada, kafka, topic, registry, tmp_path):
    rows = [{"id": id, "place": {"tags": ["a"] * id}} for id in (1, 2)]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    sink = kafka.url(topic, format="avro", registry=registry.url, subject=f"{topic}-value")
    levada.once(f"file:{tmp_path}/in.json", "--to", sink)

    client = confluent("schema_registry").SchemaRegistryClient({"url": registry.url})
    deserialize = confluent("schema_registry.avro").AvroDeserializer(client)
    context = confluent("serialization").SerializationContext(topic, "value")
    assert [deserialize(message.value, context) for message in kafka.messages(topic)] == rows
    assert list(registry.subjects) == [f"{topic}-value"]


def test_a_registry_is_trusted_by_the_authority_that_is_named(levada, tmp_path):
    issue_certificates(tmp_path, HOST)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")
    (tmp_path / "in.json").write_text('{"id":1,"total":2}')
    with SchemaRegistry(tls=context) as registry:
        registry.register("orders", json.dumps(ORDER))
        source = f"file:{tmp_path}/in.json?schema={registry.url}/subjects/orders/versions/latest&registry_ca="
        assert levada.once(f"{source}{tmp_path}/ca.pem").lines == ['{"id":1,"total":2.00}']
        refused = levada.run("run", "--from", f"{source}{tmp_path}/stranger.pem", "--once")
        assert (refused.status, "certificate" in refused.stderr) == (78, True)


def test_a_registrys_password_is_used_and_never_shown(levada, tmp_path):
    (tmp_path / "in.json").write_text('{"id":1,"total":2}')
    with SchemaRegistry("ana:correct-horse") as registry:
        registry.register("orders", json.dumps(ORDER))
        url = f"{registry.url}/subjects/orders/versions/latest"
        source = f"file:{tmp_path}/in.json?schema={url}&registry_user=ana&registry_password="
        assert levada.once(f"{source}correct-horse").lines == ['{"id":1,"total":2.00}']
        in_url = f"file:{tmp_path}/in.json?schema={url.replace('//', '//ana:wrong-horse%40')}"
        for refused in (f"{source}wrong-horse", in_url):
            outcome = levada.run("run", "--from", refused, "--once", "--verbose")
            assert outcome.status == 78
            assert "registry_password" in outcome.stderr and "wrong-horse" not in outcome.stderr
