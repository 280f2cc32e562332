"""JSON into rows, by a schema or by inference, and other tools' JSON back into changes."""

import json
import socket
import subprocess
from itertools import count

import pytest

from bench import peers
from harness.installs import REPOSITORY
from harness.levada import parse_record
from harness.logs import READY
from harness.mysql_server import HOST, MySqlServer, free_port
from harness.processes import check_output
from harness.published import files_in
from harness.random_avro import decimal, record

TRIP = record(
    "trip", id="long", fare=decimal(5, 2), at=record("place", lat="double"), note=["null", "string"]
)
GOOD = '{"id":1,"fare":2.50,"at":{"lat":0.5},"note":null}'

topic_numbers = count()


@pytest.fixture
def topic(kafka):
    name = f"decoding-{next(topic_numbers)}"
    kafka.create_topic(name)
    return name


@pytest.fixture
def avsc(tmp_path):
    path = tmp_path / "trip.avsc"
    path.write_text("\ufeff" + json.dumps(TRIP, indent=2))
    return path


@pytest.fixture
def log(tmp_path):
    """Appends lines to a log, and gives the URL that decodes it."""

    def append(*lines, **options):
        with (tmp_path / "in.log").open("a") as file:
            file.writelines(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        query = "&".join(f"{name}={value}" for name, value in ({"format": "json"} | options).items())
        return f"tail:{tmp_path}/in.log?{query}"

    return append


def test_members_may_be_in_any_order_or_left_out(levada, log, avsc):
    source = log(GOOD, "", ' { "at" : {"lat":5e-1}, "fare":"2.5", "\\u0069d":1.0 } ', schema=avsc)
    assert levada.once(source).lines == [GOOD, GOOD]


MISFITS = {
    GOOD.replace("2.50", "2.505"): "field fare: more digits after the point than fit decimal(5,2)",
    GOOD.replace("2.50", "1000"): "field fare: too large for decimal(5,2)",
    GOOD.replace(":1,", ':"1",'): "field id: expected long, not a string",
    GOOD.replace(":1,", ":1.5,"): "field id: more digits after the point than fit long",
    GOOD.replace(":1,", ":9223372036854775808,"): "field id: too large for long",
    GOOD.replace("0.5", "null"): "field at: field lat: expected double, not null",
    GOOD.replace("0.5", '0.5,"lon":1'): "field at: field lon is not in the schema",
    GOOD.replace('"id":1,', ""): "field id is missing, and has no default",
    GOOD.replace("null", 'null,"id":2'): "field id is there twice",
    GOOD[:-1]: "the JSON is cut short",
    GOOD + "x": "not valid JSON at its byte 50",
    "[]": "expected record, not an array",
}


def test_a_record_that_does_not_fit_stops_the_pipeline_with_its_place(levada, log, avsc):
    outcome = levada.run("run", "--from", log(GOOD, next(iter(MISFITS)), schema=avsc), "--once")
    assert outcome.status == 1
    assert f"in.log, offset {len(GOOD) + 1}: field fare: more digits" in outcome.stderr


def test_records_that_do_not_fit_are_dead_letters_if_those_are_asked_for(levada, log, avsc, tmp_path):
    source = log(*(line for misfit in MISFITS for line in (misfit, GOOD)), schema=avsc)
    outcome = levada.once(source, "--set", f"dead_letters=file:{tmp_path}/dead")
    assert outcome.lines == [GOOD] * len(MISFITS)
    letters = map(json.loads, files_in(tmp_path / "dead")[0].read_text().splitlines())
    assert {letter["line"]: letter["reason"] for letter in letters} == MISFITS


GROWING = [
    '{"a":1,"b":null}',
    '{"a":2.5,"c":{"d":[]}}',
    '{"b":"x","c":{"d":[1],"e":true}}',
    '{"a":9007199254740993,"f":123456789012345678901234567890}',
    '{"a":0.1,"c":{"d":[0.12345678901234567890123]}}',
]


def test_an_inferred_schema_grows_and_keeps_every_digit(levada, log):
    records = levada.once(log(*GROWING)).records
    assert [list(row) for row in records] == [list(names) for names in ("ab", "abc", "abc", "abcf", "abcf")]

    def less_nulls(value):
        if not isinstance(value, dict):
            return value
        return {name: less_nulls(part) for name, part in value.items() if part is not None}

    assert [less_nulls(row) for row in records] == [less_nulls(parse_record(line)) for line in GROWING]


def test_inference_does_not_depend_on_batches_or_restarts(levada, log, tmp_path):
    one_by_one = [levada.once(log(line), "--state", tmp_path / "state").lines for line in GROWING]
    assert one_by_one == [[line] for line in levada.once(log()).lines]


def test_a_field_that_changes_its_kind_is_named(levada, log):
    outcome = levada.run("run", "--from", log('{"a":{"b":1}}', '{"a":{"b":"x"}}'), "--once")
    assert outcome.status == 1
    assert "field a: field b: is a string, which does not fit the long inferred so far" in outcome.stderr


def test_standard_input_is_decoded(levada, avsc):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = levada.spawn("run", "--from", f"-?format=json&schema={avsc}", **streams)
    process.stdin.write(GOOD.replace("2.50", "2.5").encode())
    process.stdin.close()
    assert process.stdout.read().decode() == f"{GOOD}\n"
    assert process.wait().status == 0


def test_a_programs_output_is_decoded(levada, tmp_path):
    (tmp_path / "rows").write_text('{"id": 1}\n\n{"id": 2, "n": 0.5}\n')
    outcome = levada.once(f"exec:cat {tmp_path}/rows", "--set", "source.format=json")
    assert outcome.lines == ['{"id":1}', '{"id":2,"n":0.5}']


def test_a_sockets_lines_are_decoded(levada, avsc):
    port = free_port()
    live = levada.start("run", "--from", f"tcp://{HOST}:{port}?format=json&schema={avsc}", ready=READY)
    with socket.create_connection((HOST, port), timeout=60) as client:
        client.sendall(f"{GOOD.replace('2.50', '2.5')}\r\n".encode())
        live.wait_for(1)
    assert live.terminate().check().lines == [GOOD]


def test_kafkas_messages_are_decoded_and_a_tombstone_is_not_passed_in_silence(levada, kafka, topic, avsc):
    kafka.produce(topic, [GOOD.encode()] * 5000 + [None])
    source = kafka.url(topic, format="json", schema=avsc)
    assert "offset 5000: a tombstone" in levada.run("run", "--from", source, "--once").stderr
    assert levada.once(f"{source}&skip_tombstones=true").lines == [GOOD] * 5000


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"schema": "/no/such.avsc"}, "/no/such.avsc"),
        ({"format": "lines", "schema": "http://127.0.0.1:9/x"}, "needs a format that decodes"),
        ({"format": "avro"}, "is not one of"),
        ({"key": "id"}, "only for debezium-json"),
    ],
)
def test_options_that_do_not_suit_are_refused(levada, log, options, complaint):
    outcome = levada.run("run", "--from", log(GOOD, **options), "--once")
    assert outcome.status == 78
    assert complaint in outcome.stderr


@pytest.fixture(scope="module")
def probe():
    with MySqlServer("8.0", "--default-time-zone=+00:00") as server:
        server.run_script(REPOSITORY / "tests/data/types.sql")
        yield server


def images_of(records, left_out=()):
    return [
        (change["tableName"], change["op"], side, name, value)
        for change in records
        for side in ("before", "after")
        for name, value in change[side].items()
        if name not in left_out
    ]


def through(levada, probe, tmp_path, format, **options):
    """The probe's changes as they are, and after they were written in a format and read back."""
    source = probe.url("probe", start="earliest")
    query = "".join(f"&{name}={value}" for name, value in options.items())
    (tmp_path / "changes.json").write_text(levada.once(source, "--to", f"-?format={format}{query}").stdout)
    return levada.once(source).records, levada.once(f"file:{tmp_path}/changes.json?format={format}").records


def test_canals_json_comes_back_as_the_same_changes(levada, probe, tmp_path):
    direct, decoded = through(levada, probe, tmp_path, "canal-json")
    assert [change["op"] for change in decoded] == [change["op"] for change in direct]
    assert images_of(decoded) == images_of(direct)


def test_maxwells_json_comes_back_as_the_same_changes(levada, probe, tmp_path):
    direct, decoded = through(levada, probe, tmp_path, "maxwell-json", values="select")
    assert decoded == [change for change in direct if change["op"] != "TRUNCATE"]


# Debezium has its own forms for these, and times come back with three digits of a second or six.
DEBEZIUMS_OWN = ("bit1", "bit12", "bit64", "g", "pt", "t", "t1", "dtm", "ts")


def has_valid_dates(image):
    return not any(part in str(image[-1])[:11] for part in ("-00", "-02-31")) or image[3] not in (
        "dt",
        "dtm3",
        "dtm6",
        "ts6",
    )


def test_debeziums_json_comes_back_by_its_schema(levada, probe, tmp_path):
    options = {"with_schema": "true", "precise_unsigned": "true", "key_changes": "update"}
    direct, decoded = through(levada, probe, tmp_path, "debezium-json", **options)
    assert [change["op"] for change in decoded] == [change["op"] for change in direct]
    pairs = zip(images_of(decoded, DEBEZIUMS_OWN), images_of(direct, DEBEZIUMS_OWN), strict=True)
    assert [(ours, true) for ours, true in pairs if ours != true and has_valid_dates(true)] == []


@pytest.mark.parametrize("format", ["debezium-json", "canal-json", "maxwell-json"])
def test_keys_and_deletes_come_back_through_kafka(levada, kafka, topic, mysql, database, format):
    start = mysql.position()
    mysql.execute(
        "CREATE TABLE t (n INT, Id INT PRIMARY KEY)",
        "INSERT INTO t VALUES (1, 7)",
        "UPDATE t SET n = NULL",
        "DELETE FROM t",
    )
    levada.once(mysql.url(database, start=start), "--to", kafka.url(topic, format=format))
    outcome = levada.once(kafka.url(topic, format=format), "--to", "-?format=canal-json")
    found = [(row["type"], row["table"], row["pkNames"], row["data"], row["old"]) for row in outcome.records]
    assert found == [
        ("INSERT", "t", ["Id"], [{"n": "1", "Id": "7"}], None),
        ("UPDATE", "t", ["Id"], [{"n": None, "Id": "7"}], [{"n": "1"}]),
        ("DELETE", "t", ["Id"], [{"n": None, "Id": "7"}], None),
    ]


def test_old_values_in_another_order_are_found_soon_however_many(levada, tmp_path):
    (tmp_path / "row.avsc").write_text(json.dumps(record("row", a="long", b="long", c="long")))
    extra = [f"x{number}" for number in range(300_000)]
    data = {"a": 1, "b": 2} | dict.fromkeys(extra, 0)
    old = dict.fromkeys(reversed(extra), 1) | {"c": 30, "a": 10}
    (tmp_path / "in.json").write_text(json.dumps({"table": "t", "type": "update", "data": data, "old": old}))
    source = f"file:{tmp_path}/in.json?format=maxwell-json&schema={tmp_path}/row.avsc&extra_fields=drop"
    (update,) = levada.once(source, timeout=30).records
    assert (update["before"], update["after"]) == ({"a": 10, "b": 2, "c": 30}, {"a": 1, "b": 2})


def test_what_postgresql_did_not_log_is_absent_and_not_null(levada, log):
    source = {"db": "shop", "schema": "public", "table": "t"}
    after = {"id": 1, "n": 2, "big": "__debezium_unavailable_value"}
    lines = [{"op": "c", "after": after | {"big": "x"}}, {"op": "u", "before": None, "after": after}]
    url = log(*(line | {"source": source} for line in lines), {"ts_ms": 1}, format="debezium-json")
    assert "no key says which row" in levada.run("run", "--from", url, "--once").stderr
    update = levada.once(f"{url}&key=id").records[1]
    assert (update["db"], update["before"], update["after"]) == ("shop.public", {"id": 1}, {"id": 1, "n": 2})


@pytest.mark.parametrize("format", ["debezium-json", "canal-json", "maxwell-json"])
def test_other_json_is_not_taken_for_changes(levada, log, format):
    outcome = levada.run("run", "--from", log(GOOD, format=format), "--once")
    assert outcome.status == 1
    assert f"not {format.split('-')[0].title()}'s" in outcome.stderr


def plain_columns(changes):
    """What the peers and levada write alike, which docs/formats.md lists the exceptions to."""
    names = ("id", "a", "b", "i32", "u32", "dec2", "dec10", "dec0", "e", "s", "t6", "vc", "vbin")
    return [image for image in images_of(changes) if image[3] in names]


@pytest.mark.slow
def test_debeziums_own_messages_are_decoded(levada, probe, tmp_path):
    settings = {
        "converter.schemas.enable": "true",
        "tombstones.on.delete": "true",
        "skipped.operations": "none",
        "include.schema.changes": "true",
    }
    lines = check_output(peers.debezium(probe, "stream", "probe", 27, settings, keys=True))
    (tmp_path / "in.json").write_text("".join(line.split("\t")[3] + "\n" for line in lines.split("\n")[:-1]))
    decoded = levada.once(f"file:{tmp_path}/in.json?format=debezium-json").records
    direct = levada.once(probe.url("probe", start="earliest"), "--to", "-?key_changes=split").records
    assert plain_columns(decoded) == plain_columns(direct)


@pytest.mark.slow
def test_canals_own_messages_are_decoded(levada, probe, tmp_path):
    # One of its documents is not valid JSON.
    lines = check_output(peers.canal(probe, 14)).replace('"j":"JSON"', '"j":"TEXT"')
    (tmp_path / "in.json").write_text(lines)
    decoded = levada.once(f"file:{tmp_path}/in.json?format=canal-json").records
    assert plain_columns(decoded) == plain_columns(levada.once(probe.url("probe", start="earliest")).records)
