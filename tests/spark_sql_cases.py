"""Spark SQL, the rows that it is run over, and how to ask Spark and levada for its results.

Spark's answers are kept in data/spark_answers.jsonl. `python tests/spark_sql_cases.py` asks it again.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from bench.peers import hudi
from harness.levada import parse_record

DATA = Path(__file__).with_name("data")
ANSWERS = DATA / "spark_answers.jsonl"
ZONES = {"utc": "UTC", "zoned": "America/New_York", "queries": "UTC"}


def _record(name, **fields):
    listed = [{"name": field, "type": ["null", kind], "default": None} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


_MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 10, "scale": 2}
_INSTANT = {"type": "long", "logicalType": "timestamp-micros"}
SCHEMA = _record(
    "row",
    id="int",
    i="int",
    l="long",
    d="double",
    f="float",
    m=_MONEY,
    s="string",
    n="string",
    b="boolean",
    day={"type": "int", "logicalType": "date"},
    ts=_INSTANT,
    j="string",
    place=_record("place", city="string", geo=_record("geo", lat="double", fee=_MONEY, seen=_INSTANT)),
    tags={"type": "array", "items": ["null", "string"]},
    lines={"type": "array", "items": _record("line", sku="string", qty="int")},
    attrs={"type": "map", "values": ["null", "long"]},
)
_SPARK_SCHEMA = (
    "id int, i int, l bigint, d double, f float, m decimal(10,2), s string, n string, b boolean, day date, "
    "ts timestamp, j string, "
    "place struct<city:string,geo:struct<lat:double,fee:decimal(10,2),seen:timestamp>>, "
    "tags array<string>, lines array<struct<sku:string,qty:int>>, attrs map<string,bigint>"
)
ROWS = [
    {
        "id": 1,
        "i": 7,
        "l": 1709210096,
        "d": 2.5,
        "f": 1.1,
        "m": 12.35,
        "s": "Hello, big World",
        "n": "42",
        "b": True,
        "day": "2024-02-29",
        "ts": "2024-03-10T06:34:56.789012Z",
        "j": '{"a": {"b": [1, 2.50, {"c": "x\\ny"}]}, "k": "v", "z": null}',
        "place": {"city": "Porto", "geo": {"lat": 41.15, "fee": 0.05, "seen": "2020-01-01T00:00:00.5Z"}},
        "tags": ["b", "a", None, "b"],
        "lines": [{"sku": "x", "qty": 2}, {"sku": "y", "qty": None}],
        "attrs": {"p": 1, "q": None},
    },
    {
        "id": 2,
        "i": -2147483648,
        "l": -5,
        "d": -1.0e-5,
        "f": -3000.5,
        "m": -0.5,
        "s": " straße é😀 ",
        "n": " -7.9 ",
        "b": False,
        "day": "1969-12-31",
        "ts": "1969-12-31T23:59:59.5Z",
        "j": "not json",
        "place": {"city": "", "geo": None},
        "tags": [],
        "lines": [],
        "attrs": {},
    },
    {"id": 3},
    {"id": 4, "i": 7, "l": 0, "d": 0.0, "m": 99999999.99, "s": "", "n": "x", "ts": "2024-11-03T06:30:00Z"},
]


def cases():
    """By section of data/spark_cases.sql, its lines."""
    sections = {}
    for line in (DATA / "spark_cases.sql").read_text().splitlines():
        if line.startswith("-- "):
            section = sections.setdefault(line[3:].split(":")[0], [])
        elif line:
            section.append(line)
    return sections


def summary(rows):
    """Of the rows of `typeof(x) AS t, x AS v`."""
    return {"type": rows[0]["t"], "values": [row["v"] for row in rows]}


def ask_spark(scratch):
    """A line of JSON for each case, in their order."""
    documents = ", ".join(f"(r'{json.dumps(row, ensure_ascii=False)}')" for row in ROWS)
    rows = f"SELECT from_json(col1, '{_SPARK_SCHEMA}') r FROM VALUES {documents}"
    script = [(None, f"CREATE TEMPORARY VIEW src AS SELECT r.* FROM ({rows})")]
    for section, lines in cases().items():
        script.append((None, f"SET spark.sql.session.timeZone={ZONES[section]}"))
        for line in lines:
            if section == "queries":
                script.append((line, line.replace("<SRC>", "src")))
            else:
                script.append((line, f"SELECT typeof({line}) t, {line} v FROM src"))
    (scratch / "script.sql").write_text("".join(f"{statement}\n" for _, statement in script))
    with (scratch / "spark.log").open("w") as log:
        command = hudi.sql("1.2.0", scratch / "script.sql", scratch)
        output = subprocess.check_output(command, stderr=log, cwd=scratch, text=True)
    answers = zip(script, output.rstrip("\n").split("\n"), strict=True)
    return [f'{{"sql": {json.dumps(case)}, "rows": {answer}}}' for (case, _), answer in answers if case]


def recorded():
    """By section and case, Spark's rows."""
    answers = map(parse_record, ANSWERS.read_text().rstrip("\n").split("\n"))
    known = {}
    for section, lines in cases().items():
        for line in lines:
            answer = next(answers)
            assert answer["sql"] == line, "the cases have changed, so Spark must be asked again"
            known.setdefault(section, {})[line] = answer["rows"]
    return known


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        ANSWERS.write_text("".join(f"{line}\n" for line in ask_spark(Path(directory))))
