"""Folders of files: every format, files as people save them, and each file exactly once."""

import bz2
import datetime
import gzip
import io
import json
import os
from decimal import Decimal
from random import Random

import pyarrow
import pyarrow.orc
import pyarrow.parquet
import pytest

from harness.avro_peers import fastavro
from harness.hdfs_cluster import HdfsCluster
from harness.minio_server import MinioServer
from harness.processes import wait_until
from harness.published import files_in, text_in
from harness.random_avro import decimal, record

READY = "reading files in"
CSV = 'id,name,price,ok\n1,"Sá, ""Zé""",2.5,true\n2,,,false\n'
SEMICOLONS = 'id;name;price;ok\n1;"Sá, ""Zé""";2.5;TRUE\n2;;;FALSE\n'
ROWS = [
    {"id": 1, "name": 'Sá, "Zé"', "price": 2.5, "ok": True},
    {"id": 2, "name": None, "price": None, "ok": False},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def contents(extension, ids):
    """A file of rows that have only an id."""
    rows, out = [{"id": id} for id in ids], io.BytesIO()
    match extension:
        case "csv":
            return "".join(f"{id}\n" for id in ("id", *ids)).encode()
        case "json.gz":
            return gzip.compress("".join(f'{{"id":{id}}}\n' for id in ids).encode(), 1)
        case "avro":
            fastavro.writer(out, record("row", id=["null", "long"]), rows)
        case "parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), out, row_group_size=5000)
        case "orc":
            pyarrow.orc.write_table(pyarrow.Table.from_pylist(rows), out)
    return out.getvalue()


EXTENSIONS = ("csv", "json.gz", "avro", "parquet", "orc")


def ids_of(records):
    return [row["id"] for row in records]


SAVED_FORMS = {
    "plain.csv": CSV.encode(),
    "excel.csv": ("\ufeff" + CSV.replace("\n", "\r\n")).encode(),
    "mac.CSV": CSV.replace("\n", "\r").encode(),
    "unicode.csv": CSV.encode("utf-16"),
    "ragged.csv": ("\n" + CSV.replace("\n", ",\n\n").rstrip()).encode(),
    "semicolons.csv": ("sep=;\n" + SEMICOLONS).encode(),
    "spaced.csv": 'id, name, price, ok\n1, "Sá, ""Zé""", 2.5, true\n2, , , false \n'.encode(),
    "tabs.tsv": 'id\tname\tprice\tok\n1\tSá, "Zé"\t2.5\ttrue\n2\t\t\tfalse\n'.encode(),
    "empty-rows.csv": (",,,\n" + CSV.replace("\n", "\n,,,\n") + " , ,,\n").encode(),
    "empty-columns.csv": CSV.replace("\n", ",,\r\n,,,,,\r\n").encode(),
    "padded-title.csv": ("Orders,,,\n,,,\n" + CSV).encode(),
    "title.csv": ("Orders\n" + CSV).encode(),
    "titles.csv": ("Orders, by day\nExported today\n\n" + SEMICOLONS).encode(),
    "comments.csv": ("# Exported: 1 May, 2024, at 9, or so\n#\n#v2\n" + CSV).encode(),
    "packed.csv.zst": pyarrow.compress(CSV.encode(), "zstd", asbytes=True),
    "packed.json.lz4": pyarrow.compress(LINES.encode(), "lz4", asbytes=True),
    "packed.csv.bz2": bz2.compress(CSV.encode()),
    "lines.jsonl": ("\ufeff" + LINES.replace("\n", "\r\n\r\n").rstrip()).encode(),
    "array.json": json.dumps(ROWS, indent=2).encode(),
    "one-line.json": json.dumps(ROWS).encode("utf-16"),
    "pretty.json": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "members.json.gz": b"".join(gzip.compress(line.encode()) for line in LINES.splitlines(keepends=True)),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_a_file_as_people_save_it_gives_the_same_rows(levada, folder, name):
    (folder / name).write_bytes(SAVED_FORMS[name])
    assert levada.once(f"file:{folder}").lines == [
        json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in ROWS
    ]


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("a.csv", b"a,b\n1,2\n\n3\n", "a.csv, line 4: it has 1 cells, where the first row has 2"),
        ("a.csv", b"Sales,,\na,b,c\n", "line 2: it has 3 cells"),
        ("a.csv", b"Staff\nname;city\nAna;Porto\n", "either line 2 is the header"),
        ("a.csv", b"a,b\nx,y,z\n4,5,6\n", "line 2: it has 3 cells"),
        ("a.csv", b'a,b\n"x\ny",2\n"z,3\n', "line 4: cell 1 has no closing quote"),
        ("a.csv", b"a,a\n1,2\n", "two columns are called a"),
        ("a.csv", b"a\ncaf\xe9\n", "charset"),
        ("a.csv", b"caf\xe9,n\nx,y\nz,1\n", "line 1: not UTF-8"),
        ("a.json", b'[{"a":1},\n{"a":2}', "its JSON array is cut short"),
        ("a.json", b'{"a":1\n{"a":2}\n', "a.json, line 1: the JSON is cut short"),
        ("a.txt", b"x", "does not say what it holds"),
        *(
            (f"a.{extension}", contents(extension, [1])[:-5], f"a.{extension}: ")
            for extension in EXTENSIONS[1:]
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(levada, folder, name, data, complaint):
    (folder / name).write_bytes(data)
    outcome = levada.run("run", "--from", f"file:{folder}/{name}", "--once", timeout=30)
    assert outcome.status in (1, 78)
    assert complaint in outcome.stderr


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("#,name\n1,Ana\n", "header=true", [{"#": 1, "name": "Ana"}]),
        (",n\nx,1\ny,2\n", "header=true", [{"column1": "x", "n": 1}, {"column1": "y", "n": 2}]),
        ("tag\n#a\nb;c\nd\n", "header=true", [{"tag": "#a"}, {"tag": "b;c"}, {"tag": "d"}]),
        ("# Source: x\nid\n1\n", "header=true", [{"id": 1}]),
        ("to\na;b\nc;d\n", "skip_lines=0", [{"to": "a;b"}, {"to": "c;d"}]),
        ("to\na;b\nc;d\n", "skip_lines=1", [{"a": "c", "b": "d"}]),
        ("to\na;b\n", "skip_lines=1&header=false", [{"column1": "a", "column2": "b"}]),
        ("to\na", "skip_lines=9", []),
    ],
)
def test_only_what_is_plainly_a_title_or_is_named_is_passed_over(levada, folder, text, options, rows):
    (folder / "a.csv").write_text(text)
    assert levada.once(f"file:{folder}?{options}").records == rows


def test_a_damaged_file_is_one_dead_letter_and_the_rest_are_read(levada, folder, tmp_path):
    (folder / "a.parquet").write_bytes(b"PAR1 and no more")
    (folder / "b.csv").write_text("id,n\n1,1\n2\n3,3\n")
    arguments = ("--set", f"dead_letters=file:{tmp_path}/dead", "--state", tmp_path / "state")
    assert ids_of(levada.once(f"file:{folder}", *arguments).records) == [1, 3]
    assert levada.once(f"file:{folder}", *arguments).lines == []
    letters = map(json.loads, text_in(tmp_path / "dead").splitlines())
    assert [(letter["file"], letter["offset"]) for letter in letters] == [
        (f"{folder}/a.parquet", 1),
        (f"{folder}/b.csv", 3),
    ]


def test_types_are_inferred_from_a_whole_file_and_lose_nothing(levada, folder):
    rows = ["1,1,9007199254740993,1,"] * 30_000 + ['007,12e3,0.5,1.5,""']
    (folder / "a.csv").write_text("zip,code,big,real,empty\n" + "\n".join(rows))
    outcome = levada.once(f"file:{folder}")
    records = outcome.records
    assert "line 30002: this cell is unlike the numbers or booleans in column zip" in outcome.stderr
    assert records[0] == {"zip": "1", "code": "1", "big": 9007199254740993, "real": 1, "empty": None}
    assert records[-1] == {"zip": "007", "code": "12e3", "big": 0.5, "real": 1.5, "empty": None}


def test_a_point_that_may_part_thousands_is_not_taken_for_a_fraction(levada, folder):
    (folder / "a.csv").write_text("sum;rate\n1.500;0.500\n")
    assert levada.once(f"file:{folder}").lines == ['{"sum":"1.500","rate":0.5}']


def test_a_decimal_comma_is_pointed_out_and_read_if_asked(levada, folder, tmp_path):
    (folder / "a.csv").write_text("sum;note;code\n2,5;a,b.;1.5\n-1,250;c;2\n")
    assert "column sum is read as text; if its comma" in levada.once(f"file:{folder}").stderr
    (tmp_path / "s.avsc").write_text(json.dumps(record("r", sum=decimal(4, 3), note="string", code="string")))
    for schema in ("", f"&schema={tmp_path}/s.avsc"):
        assert levada.once(f"file:{folder}?decimal_comma=true{schema}").records == [
            {"sum": 2.5, "note": "a,b.", "code": "1.5"},
            {"sum": -1.25, "note": "c", "code": "2"},
        ]


@pytest.mark.parametrize(
    ("cells", "options", "read"),
    [
        (["1,234.50", "-2'000'000.5", "3"], "", [1234.5, -2000000.5, 3]),
        (["1.234,50", "2\u00a0000,5"], "", [1234.5, 2000.5]),
        (["1.234,50", "20,25", "1.500"], "?decimal_comma=true", [1234.5, 20.25, 1500]),
        (["1,234", "100,200,300"], "", ["1,234", "100,200,300"]),
        (["12,34.5", "1 234"], "", ["12,34.5", "1 234"]),
    ],
)
def test_marks_between_thousands_are_dropped_where_they_can_mean_nothing_else(
    levada, folder, cells, options, read
):
    (folder / "a.csv").write_text("id;sum\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
    assert [row["sum"] for row in levada.once(f"file:{folder}{options}").records] == read


@pytest.mark.parametrize(
    ("text", "option", "line"),
    [("1,a,2.5\n2,b,4\nTotal,,6.5\n", "totals", 4), (",,EUR\n1,a,2.5\n2,b,4\n", "units_row", 2)],
)
def test_a_row_of_totals_or_units_does_not_pass_for_a_record(levada, folder, text, option, line):
    (folder / "a.csv").write_text(f"id,name,sum\n{text}")
    refused = levada.run("run", "--once", "--from", f"file:{folder}")
    assert (refused.status, refused.lines) == (1, [])
    assert f"line {line} looks like" in refused.stderr
    assert f"set {option}=skip" in refused.stderr
    assert levada.once(f"file:{folder}?{option}=skip").records == [
        {"id": 1, "name": "a", "sum": 2.5},
        {"id": 2, "name": "b", "sum": 4},
    ]
    assert len(levada.once(f"file:{folder}?{option}=keep").records) == 3


def test_csv_takes_a_schema_a_charset_and_no_header(levada, folder, tmp_path):
    day, tags = {"type": "int", "logicalType": "date"}, {"type": "array", "items": "int"}
    (tmp_path / "s.avsc").write_text(
        json.dumps(record("r", name="string", n=decimal(4, 2), day=day, tags=tags))
    )
    (folder / "data").write_bytes('café|+.5|2024-02-29|"[1, 2]"\n'.encode("cp1252"))
    source = f"file:{folder}?format=csv&header=false&charset=windows-1252&schema={tmp_path}/s.avsc"
    assert levada.once(source).lines == ['{"name":"café","n":0.50,"day":"2024-02-29","tags":[1,2]}']


@pytest.mark.parametrize("module", [pyarrow.parquet, pyarrow.orc], ids=["parquet", "orc"])
def test_columnar_files_keep_their_types(levada, folder, module):
    moment = datetime.datetime(2024, 2, 29, 1, 2, 3, 4)
    columns = {
        "small": ([-1], pyarrow.int8()),
        "money": ([Decimal("-12345678901234567890.12")], pyarrow.decimal128(22, 2)),
        "day": ([moment.date()], pyarrow.date32()),
        "at": ([moment], pyarrow.timestamp("ns")),
        "blob": ([b"\xff"], pyarrow.binary()),
        "tags": ([[("a", [1, None])]], pyarrow.map_(pyarrow.string(), pyarrow.list_(pyarrow.int64()))),
        "codes": ([[(1, "x")]], pyarrow.map_(pyarrow.int32(), pyarrow.string())),
        "place": (
            [{"lat": 0.5, "ok": True}],
            pyarrow.struct({"lat": pyarrow.float32(), "ok": pyarrow.bool_()}),
        ),
    }
    table = pyarrow.table(
        {name: pyarrow.array([*values, None], kind) for name, (values, kind) in columns.items()}
    )
    module.write_table(table, folder / f"a.{module.__name__.split('.')[1]}")
    full, empty = levada.once(f"file:{folder}").lines
    assert full == (
        '{"small":-1,"money":-12345678901234567890.12,"day":"2024-02-29","at":"2024-02-29 01:02:03.000004",'
        '"blob":"/w==","tags":{"a":[1,null]},"codes":[{"key":1,"value":"x"}],"place":{"lat":0.5,"ok":true}}'
    )
    assert json.loads(empty) == dict.fromkeys(columns)


def test_parquet_is_fitted_to_a_schema_and_nanoseconds_are_not_cut(levada, folder, tmp_path):
    (tmp_path / "s.avsc").write_text(json.dumps(record("r", note=["null", "string"], id=decimal(3, 1))))
    (folder / "a.parquet").write_bytes(contents("parquet", [7]))
    assert levada.once(f"file:{folder}?schema={tmp_path}/s.avsc").lines == ['{"note":null,"id":7.0}']
    pyarrow.parquet.write_table(
        pyarrow.table({"at": pyarrow.array([1], "timestamp[ns]")}), folder / "b.parquet"
    )
    assert "record 1: field at: finer than" in levada.run("run", "--from", f"file:{folder}", "--once").stderr


def test_int96_timestamps_keep_far_dates_and_are_not_cut(levada, folder):
    def write(name, column):
        table = pyarrow.table({"at": column})
        pyarrow.parquet.write_table(
            table, folder / name, use_deprecated_int96_timestamps=True, store_schema=False
        )

    write("a.parquet", pyarrow.array([datetime.datetime(9999, 12, 31, 0, 0, 0, 1), None]))
    assert levada.once(f"file:{folder}").records == [{"at": "9999-12-31 00:00:00.000001"}, {"at": None}]
    write("b.parquet", pyarrow.array([[0, None]] * 3000 + [[1]], pyarrow.list_(pyarrow.timestamp("ns"))))
    outcome = levada.run("run", "--from", f"file:{folder}", "--once")
    assert outcome.status == 1
    assert "b.parquet: field at.list.element: a timestamp is finer than microseconds" in outcome.stderr


def test_hidden_unfinished_and_unmatched_files_are_passed_over(levada, folder):
    wanted = ["a.csv", "day=1/b.csv", "day=1/deep/c.csv"]
    others = [".d.csv", "_e.csv", "_temporary/f.csv", "g.csv.tmp", "h.csv._COPYING_", "~$i.csv", "notes.md"]
    for id, name in enumerate(wanted + others):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(contents("csv", [id]))
        os.utime(folder / name, (id, id))
    (folder / "loop").symlink_to(folder)
    outcome = levada.once(f"file:{folder}")
    assert ids_of(outcome.records) == [0, 1, 2]
    assert "notes.md does not say what it holds" in outcome.stderr
    assert ids_of(levada.once(f"file:{folder}/*/*.csv").records) == [1]
    assert ids_of(levada.once(f"file:{folder}/**/[ac].csv").records) == [0, 2]


def test_files_are_read_as_they_arrive_however_old_but_not_while_they_are_written(levada, folder):
    with levada.start("run", "--from", f"file:{folder}?rescan=20ms", ready=READY) as live:
        with (folder / "slow.csv").open("w") as slow:
            print("id\n1", end="", file=slow, flush=True)
            (folder / "a.csv").write_bytes(contents("csv", [2]))
            live.wait_for(1)
            (folder / ".late").write_bytes(contents("csv", [3]))
            os.utime(folder / ".late", (1, 1))
            (folder / ".late").rename(folder / "late.csv")
            live.wait_for(2)
            print("000", file=slow)
        assert ids_of(live.wait_for(3)) == [2, 3, 1000]
        assert live.terminate().status == 0


def test_a_file_that_changes_stops_the_pipeline_unless_it_was_gone_between(levada, folder, tmp_path):
    source, state = f"file:{folder}", ("--state", tmp_path / "state")
    (folder / "a.csv").write_bytes(contents("csv", [1]))
    levada.once(source, *state)
    (folder / "a.csv").write_bytes(contents("csv", [1, 2]))
    assert "a.csv changed after it was read" in levada.run("run", "--from", source, "--once", *state).stderr
    assert levada.once(f"{source}?changed=ignore", *state).lines == []
    assert ids_of(levada.once(f"{source}?changed=reread", *state).records) == [1, 2]

    (folder / "a.csv").rename(tmp_path / "away")
    levada.once(source, *state)
    (tmp_path / "away").rename(folder / "a.csv")
    assert levada.once(source, *state).lines == []
    (folder / "a.csv").unlink()
    levada.once(source, *state)
    (folder / "a.csv").write_bytes(contents("csv", [3]))
    assert ids_of(levada.once(source, *state).records) == [3]


def test_the_checkpoint_is_small_and_shrinks_when_files_go(levada, folder, tmp_path):
    def size_after_a_run(rows):
        assert len(levada.once(f"file:{folder}", "--state", tmp_path / "state").lines) == rows
        return sum(file.stat().st_size for file in (tmp_path / "state").rglob("*") if file.is_file())

    for id in range(3000):
        (folder / f"a-rather-long-name-as-some-programs-give-them-{id}.json").write_text(f'{{"id":{id}}}')
    assert size_after_a_run(3000) < 3000 * 20 + 2000
    for file in list(folder.iterdir())[1:]:
        file.unlink()
    size_after_a_run(0)
    assert size_after_a_run(0) < 2000


def test_each_record_of_each_format_arrives_once_through_kills(levada, folder, tmp_path):
    each, out, random = 60_000, tmp_path / "out", Random(1)
    sink = f"file:{out}?format=json&roll=5ms"
    for number, extension in enumerate(EXTENSIONS * 2):
        file = folder / f"{number}.{extension}"
        file.write_bytes(contents(extension, range(10**9 + number * each, 10**9 + (number + 1) * each)))
        os.utime(file, (random.randrange(10**9),) * 2)

    # The rows wait for a commit every so often, so that each kill falls within a file.
    arguments = ("run", "--from", f"file:{folder}", "--to", sink, "--set", "commit_rows=20000")
    kills = 0
    while (done := text_in(out).count(b"\n") if out.exists() else 0) < 10 * each:
        published = len(files_in(out)) if done else 0
        with levada.start(*arguments, ready=None):
            wait_until(lambda before=published: out.exists() and len(files_in(out)) > before, "a commit")
        kills += 1
    levada.once(f"file:{folder}", "--to", sink)
    assert kills > 2
    assert sorted(int(line[6:-1]) for line in text_in(out).splitlines()) == list(
        range(10**9, 10**9 + 10 * each)
    )


@pytest.mark.parametrize("scheme", ["kafka", "hudi"])
def test_a_sink_keeps_the_files_read_and_the_schema_inferred(levada, request, folder, tmp_path, scheme):
    sink = f"hudi:{tmp_path}/table?key=id"
    if scheme == "kafka":
        sink = request.getfixturevalue("kafka").url("from-a-folder")
    for id in range(100):
        (folder / f"{id}.json").write_text(f'{{"id":{id},"text":"a"}}')
    assert "100 rows" in levada.once(f"file:{folder}", "--to", sink).stderr
    (folder / "late.json").write_text('{"id":100}\n{"id":101,"text":1}')
    elsewhere = ("--state", tmp_path / "fresh", "--set", f"dead_letters=file:{tmp_path}/dead")
    summary = levada.once(f"file:{folder}", "--to", sink, *elsewhere).stderr.splitlines()[-1]
    assert "1 row " in summary and "1 rejected" in summary


def test_a_bucket_is_read_as_files_arrive_and_only_once(levada, tmp_path):
    with MinioServer() as minio:
        bucket = minio.create_bucket()

        def put(name, data):
            with minio.files.open_output_stream(f"{bucket}/{name}", compression=None) as stream:
                stream.write(data)

        source, state = minio.url(f"{bucket}/in", rescan="50ms"), ("--state", tmp_path / "state")
        with levada.start("run", "--from", source, *state, ready=READY) as live:
            put("in/_temporary/a.csv", contents("csv", [-1]))
            put("inner/a.csv", contents("csv", [-1]))
            for id, extension in enumerate(EXTENSIONS):
                put(f"in/day {id}/a.{extension}", contents(extension, [id]))
            live.wait_for(len(EXTENSIONS))
            assert sorted(ids_of(live.terminate().check().records)) == list(range(len(EXTENSIONS)))
        put("in/a.csv", contents("csv", [9]))
        assert ids_of(levada.once(source, *state).records) == [9]


@pytest.mark.slow
def test_hdfs_is_read_once(levada, folder, tmp_path):
    (folder / "a.csv").write_text(CSV)
    with HdfsCluster() as hdfs:

        def run(source, *arguments):
            return levada.run(
                "run", "--from", source, "--once", *arguments, env=hdfs.client_variables
            ).check()

        run(f"file:{folder}", "--to", hdfs.url("/data?format=parquet"))
        assert run(hdfs.url("/data"), "--state", tmp_path / "state").records == ROWS
        assert run(hdfs.url("/data"), "--state", tmp_path / "state").records == []


def test_a_compressed_tsv_is_split_at_its_tabs(levada, tmp_path):
    (tmp_path / "a.tsv.gz").write_bytes(gzip.compress(b"last, first, title\tn\nSa, Z, Dr\t1\n"))
    assert levada.once(f"file:{tmp_path}/a.tsv.gz").records == [{"last, first, title": "Sa, Z, Dr", "n": 1}]


def test_a_link_to_a_file_of_the_folder_is_not_read_as_another(levada, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    for number, path in enumerate([folder / "monday.csv", folder / "twin.csv", tmp_path / "outside.csv"]):
        path.write_text(f"id\n{number}\n")
        os.utime(path, (1e9, 1e9))
    for link, target in {"latest": "monday.csv", "one": "../outside.csv", "two": "../outside.csv"}.items():
        (folder / f"{link}.csv").symlink_to(target)
    assert sorted(record["id"] for record in levada.once(f"file:{folder}").records) == [0, 1, 2]


def test_a_chosen_host_name_says_whose_files_they_are(levada, tmp_path):
    (tmp_path / "a.csv").write_text("id\n1\n")
    command = ["run", "--once", "--from", f"file:{tmp_path}/a.csv", "--state", tmp_path / "state"]
    counts = [len(levada.run(*command, env={"LEVADA_HOST_NAME": host}).check().lines) for host in "aab"]
    assert counts == [1, 0, 1]
