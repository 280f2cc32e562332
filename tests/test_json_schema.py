"""`levada schema`, judged by Python's jsonschema, and by what levada itself takes and refuses."""

import json

import pytest
from jsonschema import Draft7Validator

from harness.installs import REPOSITORY
from harness.levada import levada_binary
from harness.processes import check_output
from harness.yaml_files import yaml_documents

SHOP = "source: mysql://cdc@127.0.0.1:1/shop\n"
EXAMPLES = sorted(set(REPOSITORY.glob("examples/**/*.yaml")) - {REPOSITORY / "examples/flink-cdc.yaml"})


def judge_of(*flags):
    schema = json.loads(check_output([levada_binary(), "schema", *flags]))
    return Draft7Validator(schema)


@pytest.fixture(scope="module")
def pipelines():
    return judge_of()


def faults(judge, text):
    return [error.message for document in yaml_documents(text) for error in judge.iter_errors(document)]


def test_it_is_a_schema_that_carries_the_help(pipelines):
    Draft7Validator.check_schema(pipelines.schema)
    Draft7Validator.check_schema(judge_of("--tests").schema)
    assert pipelines.schema["properties"]["memory"]["description"].endswith("Default: 256MB")


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda path: path.name)
def test_every_example_is_valid(pipelines, file):
    judge = judge_of("--tests") if file.name.endswith(".test.yaml") else pipelines
    assert faults(judge, file.read_text()) == []


@pytest.mark.parametrize(
    "command",
    [
        "flink-cdc examples/flink-cdc.yaml",
        "canal examples/canal",
        "flume -f examples/flume/file-flume-kafka.conf",
        "flume -f examples/flume/kafka-flume-hdfs.conf",
        "kettle examples/students/students.ktr --param DB_PORT=1",
    ],
)
def test_what_the_translators_print_is_valid(pipelines, levada, monkeypatch, command):
    monkeypatch.chdir(REPOSITORY)
    assert faults(pipelines, levada.run(*command.split(), "--print").check().stdout) == []


@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        (SHOP + "memory: 1.5GiB\ncommit_interval: 0\ncommit_rows: '5'", True),
        (SHOP + "memory: ${MEMORY:-64MB}\nschema_changes: ${POLICY:-stop}", True),
        (SHOP + "sink: {format: canal-json}", True),
        (SHOP + "sink: {url: 'kafka://127.0.0.1:1/t', linger.ms: 5, acks: all, key: [a]}", True),
        (SHOP + "sink: {url: 'hudi:/x', table_version: 8, hive_style: yes}", True),
        (SHOP + "transforms: [select: [a], route: [{to: a.b}], filter: {where: a > 1}]", True),
        ("source: {url: 'mariadb://cdc@127.0.0.1:1', password: 1234, tls: off, tables: a.b}", True),
        ("sink: '-'", False),
        ("source: {tables: a.b}", False),
        ("source: oracle://127.0.0.1/shop", False),
        ("source: {url: 'canal://127.0.0.1:1/x'}", False),
        ("source: [tail:/a, tail:/b]", False),
        ("source: {url: 'tail:/a', tables: a.b}", False),
        ("source: {url: 'tail:/a', start: snapshot}", False),
        ("source: {url: 'tail:/a', recursive: maybe}", False),
        (SHOP + "snik: '-'", False),
        (SHOP + "memory: lots", False),
        (SHOP + "commit_interval: 5", False),
        (SHOP + "commit_rows: 1.5", False),
        (SHOP + "sink: {type: mor}", False),
        (SHOP + "sink: {url: 'hudi:/x', type: both}", False),
        (SHOP + "sink: {url: 'file:/x', linger.ms: 5}", False),
        (SHOP + "sink: {url: 'kafka://127.0.0.1:1/t', partitons: 5}", False),
        (SHOP + "transforms: {filter: a}", False),
        (SHOP + "transforms: [fliter: a]", False),
        (SHOP + "transforms: [{filter: a, select: b}]", False),
        (SHOP + "transforms: [filter: {when: a}]", False),
        (SHOP + "transforms: [filter: [a]]", False),
        (SHOP + "transforms: [rename: a]", False),
        (SHOP + "transforms: [route: [{too: a.b}]]", False),
        (SHOP + "transforms: [mask: {columns: [a], method: blur}]", False),
    ],
)
def test_it_takes_and_refuses_what_levada_does(pipelines, levada, tmp_path, text, is_right):
    (tmp_path / "p.yaml").write_text(text)
    outcome = levada.run("validate", tmp_path / "p.yaml", "--offline")
    assert outcome.status == (0 if is_right else 78), outcome.stderr
    assert (faults(pipelines, text) == []) == is_right


def test_a_slip_in_a_test_is_found():
    assert faults(judge_of("--tests"), "input: a\nouptut: a")
