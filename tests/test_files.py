"""The file: sink: what its files hold, where they go, and when they end."""

import io
import json
import os
import random
import re
import stat
from urllib.parse import unquote_to_bytes

import pyarrow.parquet as pq
import pytest

from harness.levada import parse_record
from harness.processes import wait_until
from harness.published import contents_of, files_in, parquet_rows_in, text_in
from harness.sanitizers import memory_bound

LINES = [
    b'%d|{"mid":"%d","note":"%s"}\n' % (1767225600000 + n, n * 7919 % 1000, b"x" * (n % 90))
    for n in range(60_000)
]
TEXT = b"".join(LINES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def land(levada, tmp_path, out):
    """Appends to a log, and runs it into `out`. `where` goes on from there, with the options."""

    def run(where, text=TEXT):
        with (tmp_path / "app.log").open("ab") as log:
            log.write(text)
        return levada.once(f"tail:{tmp_path}/app.log", "--to", f"file:{out}{where}")

    return run


@pytest.mark.parametrize(
    ("codec", "ending"), [("none", ""), ("gzip", ".gz"), ("zstd", ".zst"), ("lzo", ".lzo")]
)
def test_each_compression_is_read_by_its_own_program(land, out, codec, ending):
    land(f"?compression={codec}")
    assert text_in(out) == TEXT
    for file in files_in(out):
        assert re.fullmatch(rf"part-\d{{13}}-[0-9a-f]{{12}}\.log{ending}", file.name)
    assert codec == "none" or sum(file.stat().st_size for file in files_in(out)) < len(TEXT) / 3


@pytest.mark.parametrize("seed", range(3))
def test_lzop_reads_back_copies_and_literals_of_every_length_and_distance(land, out, seed):
    choose = random.Random(seed)
    edges = [1, 3, 4, 8, 9, 18, 19, 33, 34, 238, 239, 273, 288, 0x800, 0x4000, 0x8000, 0xBFFF, 0xFFFF]

    def size():
        return max(
            1,
            choose.choice(
                [choose.choice(edges) + choose.randint(-2, 2), choose.randint(1, 600), choose.randint(1, 12)]
            ),
        )

    def line(length):
        text = bytearray()
        while len(text) < length:
            distance, count = size(), min(size(), choose.choice([12, 600, 70_000]))
            if distance > len(text) or choose.random() < 0.3:
                text += choose.randbytes(min(count, 3000)).translate(bytes.maketrans(b"\r\n", b"rn"))
            else:
                text += (text[-distance:][:count] * (count // distance + 1))[:count]
        return b"." + text[:length] + b"\n"

    lines = [
        line(length)
        for length in [0, 1, 2, 3, 20, 240, *[choose.randint(0, 3000) for _ in range(10)], 900_000, 900_000]
    ]
    land("?compression=lzo&roll=1", b"".join(lines))
    assert [contents_of(file) for file in files_in(out)] == lines


@pytest.mark.parametrize("codec", ["auto", "none", "zstd", "gzip", "lz4", "brotli"])
def test_parquet_holds_each_line_as_text(land, out, codec):
    land(f"?format=parquet&compression={codec}", b"".join(LINES[:3000]))
    assert [row["line"] for row in parquet_rows_in(out)] == [line.decode()[:-1] for line in LINES[:3000]]
    used = pq.read_metadata(files_in(out)[0]).row_group(0).column(0).compression
    assert used == {"auto": "SNAPPY", "none": "UNCOMPRESSED"}.get(codec, codec.upper())


def test_files_end_at_a_number_of_records(land, out):
    land("?roll=7000&compression=gzip")
    counts = [contents_of(file).count(b"\n") for file in files_in(out)]
    # The first commit comes at once, and ends a file too.
    assert max(counts) == 7000 and sum(count != 7000 for count in counts) <= 2
    assert text_in(out) == TEXT


def test_files_end_at_a_size_and_each_csv_has_one_header(land, out):
    land("?roll=300kB&format=csv")
    sizes = [file.stat().st_size for file in files_in(out)]
    assert max(sizes) < 310_000 and sum(size < 300_000 for size in sizes) <= 2
    tables = [file.read_bytes().splitlines() for file in files_in(out)]
    assert {rows[0] for rows in tables} == {b"line,file,offset"}
    assert sum(len(rows) - 1 for rows in tables) == len(LINES)


def test_a_file_appears_in_time_with_ordinary_permissions_while_the_source_is_quiet(levada, tmp_path, out):
    log = tmp_path / "app.log"
    log.write_bytes(b"one\n")
    with levada.start(
        "run",
        "--from",
        f"tail:{log}",
        "--to",
        f"file:{out}/{{table}}?roll=200ms&prefix=a.&suffix=",
        ready=None,
    ):
        wait_until(lambda: text_in(out) == b"one\n", "the first file")
        with log.open("ab") as more:
            more.write(b"two\n")
        wait_until(lambda: text_in(out) == b"one\ntwo\n", "the second file")
    os.umask(mask := os.umask(0))
    file = files_in(out)[0]
    assert re.fullmatch(r"a\.\d+-\w+", file.name)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent, out)] == [
        0o666 & ~mask,
        0o777 & ~mask,
        0o777 & ~mask,
    ]
    assert stat.S_IMODE(next((out / ".levada").iterdir()).stat().st_mode) == 0o700


def test_no_value_leads_out_of_the_folder_hides_a_file_or_is_too_long(land, tmp_path, out):
    values = [
        b"..",
        b".",
        b"../../up",
        b"/etc",
        b"a/b",
        b"nul\0",
        b"_SUCCESS",
        b".levada",
        b"\xff\xfe",
        b"%2F",
        b"a:b*",
        "张".encode(),
        b"web-1.example.com",
    ]
    long = [b"y" * 5000 + b"1", b"y" * 5000 + b"2", "张".encode() * 300]
    land("/{line}?prefix={line}", b"".join(value + b"\n" for value in [*values, *long, b""]))
    folders = {file.read_bytes()[:-1]: file.parent for file in files_in(out)}
    assert len(set(folders.values())) == len(values) + len(long) + 1
    assert {folder.parent for folder in folders.values()} == {out}
    assert [unquote_to_bytes(folders[value].name) for value in values] == values
    assert (folders[b"web-1.example.com"].name, folders[b""].name) == ("web-1.example.com", "empty")
    assert {path.name for path in tmp_path.iterdir()} <= {"app.log", "out", "state-home"}


def test_more_partitions_than_open_files_lose_nothing(land, out):
    values = [b"%d\n" % (n // 50 % 20) for n in range(3000)]
    outcome = land("/{line}?max_open_files=3&compression=zstd", b"".join(values))
    assert outcome.stderr.count("more than 3 files at once") == 1
    for number in range(20):
        assert text_in(out / str(number)) == b"%d\n" % number * 150


def test_hundreds_of_interleaved_partitions_do_not_make_tiny_files(land, out):
    land("/{line}", b"".join(b"%d\n" % (n % 300) for n in range(300_000)))
    assert 300 <= len(files_in(out)) <= 2 * 300, "a pipeline's first commit may come early"


def test_interleaved_partitions_do_not_make_tiny_row_groups(levada, tmp_path, out):
    header = ",".join(["k", *(f"c{n}" for n in range(24))])
    rows = [",".join([str(n * 7 % 1000), *[str(n)] * 24]) for n in range(40_000)]
    (tmp_path / "in.csv").write_text("\n".join([header, *rows, ""]))
    levada.once(f"file:{tmp_path}/in.csv", "--to", f"file:{out}/{{k}}?format=parquet")
    assert sum(pq.ParquetFile(path).num_row_groups for path in files_in(out)) <= 2 * 1000
    for first in range(1000):
        rows = parquet_rows_in(out / str(first * 7 % 1000))
        assert [row["c23"] for row in rows] == list(range(first, 40_000, 1000))


def test_memory_is_bounded_with_many_parquet_files_open(levada, tmp_path, out):
    noise = random.Random(1)
    for number in range(60):
        (tmp_path / f"{number}.log").write_text(
            "".join(noise.randbytes(5000).hex() + "\n" for _ in range(300))
        )
    pipeline = tmp_path / "pipeline.yaml"
    source, sink = {"url": f"tail:{tmp_path}/*.log"}, {"url": f"file:{out}/{{file}}", "format": "parquet"}
    pipeline.write_text(json.dumps({"memory": "32MB", "source": source, "sink": sink}))
    assert levada.run("run", pipeline, "--once").check().peak_rss_mb < memory_bound(130)
    assert sum(pq.read_metadata(file).num_rows for file in files_in(out)) == 60 * 300


def test_changes_go_to_folders_by_table_and_time(levada, mysql, database, out):
    start = mysql.position()
    mysql.execute(
        "SET time_zone = '+00:00'",
        "CREATE TABLE `a/b` (id INT PRIMARY KEY, at TIMESTAMP NULL)",
        "INSERT INTO `a/b` VALUES (1, '2026-01-01 15:59:59'), (2, '2026-01-01 16:14:59'), (3, NULL)",
        "UPDATE `a/b` SET at = '2026-01-01 16:15:00' WHERE id = 1",
        "TRUNCATE `a/b`",
    )
    sink = f"file:{out}/{{table}}/{{at:%Y-%m-%d/%H%M|15m}}?time_zone=Asia/Shanghai"
    levada.once(mysql.url(database, start=start), "--to", sink)
    found = {
        str(folder.relative_to(out)): [
            (change["op"], change["after"].get("id"))
            for change in map(parse_record, io.BytesIO(text_in(folder)))
        ]
        for folder in {file.parent for file in files_in(out)}
    }
    assert found == {
        "a%2Fb/2026-01-01/2345": [("CREATE", 1)],
        "a%2Fb/2026-01-02/0000": [("CREATE", 2)],
        "a%2Fb/2026-01-02/0015": [("UPDATE", 1)],
        "a%2Fb/null": [("CREATE", 3), ("TRUNCATE", None)],
    }
    assert {file.suffix for file in files_in(out)} == {".json"}


@pytest.mark.parametrize(
    ("sink", "complaint"),
    [
        ("file:", "has no path"),
        ("file:OUT/{line}/../x", "called . or .."),
        ("file:OUT?prefix=../x", "called . or .."),
        ("file:OUT?suffix=/x", "no slash"),
        ("file:OUT/{line", "brace without its partner"),
        ("file:OUT/{nothing}", "has no column 'nothing'"),
        ("file:OUT?roll=soon", "'soon' is not a time"),
        ("file:OUT?roll=1s,2s", "more than one time"),
        ("file:OUT?roll=0s", "more than 0"),
        ("file:OUT?compression=snappy", "only Parquet"),
        ("file:OUT?compression=lzo&format=parquet", "does not compress Parquet"),
        ("file:OUT?compression=gzip&compression_level=12", "gzip (1 to 9)"),
        ("file:OUT?format=flume-avro", "only for sinks that send messages"),
        ("file:OUT?format=parquet&omit_nulls=true", "only for the JSON formats"),
        ("file:LOG/x", "is not a folder"),
        ("s3://127.0.0.1:9/bucket", "s3://bucket/PATH"),
        ("s3://bucket?access_key=a&endpoint=http://127.0.0.1:9", "given together"),
        ("s3://bucket?roll=5GiB&endpoint=http://127.0.0.1:9", "at most 4GiB"),
        ("hdfs://127.0.0.1:9/x", "Hadoop"),
        ("hdfs://127.0.0.1:9/{at:%T}", "no colon"),
    ],
)
def test_a_mistake_is_named(levada, tmp_path, out, sink, complaint):
    log = tmp_path / "app.log"
    log.write_text("one\n")
    sink = sink.replace("OUT", str(out)).replace("LOG", str(log))
    outcome = levada.run("run", "--once", "--from", f"tail:{log}", "--to", sink, env={"CLASSPATH": ""})
    assert (outcome.status, files_in(out)) == (78, []) and complaint in outcome.stderr, outcome.stderr
