"""Pipeline files and the five tools' files, as editors, Windows and web pages leave them."""

import shutil

import pytest

from harness.installs import REPOSITORY

STREAMER = (
    "streamer --table-type COPY_ON_WRITE --target-base-path /nowhere --target-table trips "
    "--props examples/streamer/trips.properties"
)
PIPELINE = """\
source: {url: "file:examples/streamer/trips", format: json}
transforms:
  - sql: |
      SELECT trip_id, 'São Paulo' AS city
      FROM input WHERE fare > 10
"""

# A file, the command that reads it, and a value that must come of it.
READERS = {
    "levada": ("p.yaml", "run p.yaml --once", '{"trip_id":"b","city":"São Paulo"}\n'),
    "flink": (
        "examples/flink-cdc.yaml",
        "flink-cdc examples/flink-cdc.yaml --print",
        "name: Shops to Kafka\n",
    ),
    "canal": ("examples/canal/example/instance.properties", "canal examples/canal --print", "user: canal\n"),
    "flume": (
        "examples/flume/kafka-flume-hdfs.conf",
        "flume -f examples/flume/kafka-flume-hdfs.conf --print",
        "url: kafka://localhost:9092/topic_start\n",
    ),
    "streamer": ("examples/streamer/trips.properties", f"{STREAMER} --print", "partition: [city]\n"),
    "kettle": (
        "examples/students/students.ktr",
        "kettle examples/students/students.ktr --print",
        "log_done: 已处理\n",
    ),
}


@pytest.fixture
def read(levada, tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    (tmp_path / "p.yaml").write_text(PIPELINE)
    monkeypatch.chdir(tmp_path)

    def run(reader, resave):
        file, command, _ = READERS[reader]
        (tmp_path / file).write_bytes(resave((tmp_path / file).read_text()).encode())
        return levada.run(*command.split())

    return run


@pytest.mark.parametrize("reader", READERS)
def test_a_file_from_windows_with_stray_blanks_means_the_same(read, reader):
    plain = read(reader, str).check().stdout
    assert READERS[reader][2] in plain
    assert read(reader, lambda text: "\ufeff" + text.rstrip().replace("\n", " \r\n")).check().stdout == plain


@pytest.mark.parametrize(
    ("reader", "blank"),
    [
        ("levada", "source: "),
        ("flink", "hostname: "),
        ("canal", "dbUsername = "),
        ("canal", "dbUsername "),
        ("flume", "topics = "),
        ("streamer", "recordkey.field="),
        ("kettle", "SELECT "),
    ],
)
def test_a_non_breaking_space_is_named(read, reader, blank):
    outcome = read(reader, lambda text: text.replace(blank, blank.rstrip() + "\u00a0"))
    assert outcome.status == 78
    assert "non-breaking space" in outcome.stderr


def test_a_keyword_may_be_in_capitals(read):
    outcome = read("levada", lambda text: text.replace("format: json", "format: JSON"))
    assert outcome.check().stdout == READERS["levada"][2]
