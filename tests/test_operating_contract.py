"""What `validate`, `status` and `reset` promise of every source and every sink."""

import itertools
import json
import re
from functools import cached_property
from urllib.parse import quote

import pytest

from harness.hdfs_cluster import HdfsCluster
from harness.mysql_server import HOST, free_port
from harness.operating import Operated, dump, tree
from harness.processes import wait_until

ROWS = [{"id": 1, "n": 10}, {"id": 2, "n": 20}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)

ENGINES = ("mysql", "postgres", "sqlite")
SOURCES = [
    "mysql log",
    *(f"{engine} {capture}" for engine in ENGINES for capture in ("poll", "trigger", "diff", "copy")),
    *("binlog", "kafka", "tail", "file", "s3", "hdfs", "hudi"),
]
SOURCES_WITH_NO_POSITION = ["-", "exec", "tcp", "spark-sql"]
SINKS = ["-", "kafka", "file", "s3", "hdfs", "hudi", *ENGINES]

_numbers = itertools.count()


def cases(kinds):
    return [pytest.param(kind, marks=[pytest.mark.slow] if kind == "hdfs" else []) for kind in kinds]


@pytest.fixture(scope="module")
def hdfs():
    with HdfsCluster() as cluster:
        yield cluster


class World:
    """Makes endpoints, and can tell whether anything in them has changed."""

    def __init__(self, request, tmp_path):
        self.use = request.getfixturevalue
        self.folder = tmp_path / "data"
        self.folder.mkdir()
        self.name = f"operated_{next(_numbers)}_{free_port()}"
        self._views = [lambda: tree(self.folder), lambda: tree(self.use("levada").state_home)]

    def view(self):
        return [look() for look in self._views]

    def pipeline(self, source, sink="-"):
        return Operated(self.use("levada"), source, sink, self.name)

    def database(self, engine, filled=True):
        db = self.use("new_db")(engine)
        if filled:
            db.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
            db.insert("t", [row.values() for row in ROWS])
        self._views.append(lambda: dump(db))
        return db

    @cached_property
    def lines_file(self):
        path = self.folder / "rows.json"
        path.write_text(LINES)
        return path

    def source(self, kind):
        """One that holds ROWS."""
        match kind.split():
            case [engine, capture]:
                return self.database(engine).url(
                    capture=capture, **{"cursor": "id"} if capture == "poll" else {}
                )
            case ["binlog"]:
                db = self.database("mysql")
                return f"binlog:{db.server.binlog_dir}/binlog.*?tables={db.home}.t"
            case ["kafka"]:
                self.use("kafka").create_topic(self.name)
                self.use("kafka").produce(self.name, LINES.encode().splitlines())
                return self.sink("kafka")
            case ["tail" | "file"]:
                return f"{kind}:{self.lines_file}"
            case ["s3" | "hdfs" | "hudi"]:
                place = self.sink(kind)
                self.use("levada").once(self.source("sqlite copy"), "--to", place, "--name", "filler")
                return place
            case ["exec"]:
                return f"exec:touch {self.folder}/ran"
            case ["tcp"]:
                return f"tcp://{HOST}:{free_port()}"
            case ["spark-sql"]:
                return "spark-sql:t?query=" + quote(f"SELECT * FROM json.`{self.lines_file}`")
        return kind

    def sink(self, kind):
        match kind:
            case "kafka":
                kafka = self.use("kafka")
                self._views.append(lambda: self.name in kafka.topics() and kafka.messages(self.name))
                self._views.append(lambda: {topic for topic in kafka.topics() if not topic.startswith("__")})
                return kafka.url(self.name)
            case "file" | "hudi":
                return f"{kind}:{self.folder}/out"
            case "s3":
                minio = self.use("minio")
                bucket = minio.create_bucket()
                self._views.append(lambda: self._downloaded(minio, bucket))
                return minio.url(f"{bucket}/out")
            case "hdfs":
                hdfs = self.use("hdfs")
                for variable, value in hdfs.client_variables.items():
                    self.use("monkeypatch").setenv(variable, value)
                self._views.append(lambda: self._downloaded(hdfs, f"/{self.name}"))
                return hdfs.url(f"/{self.name}/out")
        return kind if kind == "-" else self.database(kind, filled=False).url()

    def _downloaded(self, store, path):
        into = self.use("tmp_path_factory").mktemp("view")
        store.download(path, into)
        return {file.relative_to(into): content for file, content in tree(into).items()}


@pytest.fixture
def world(request, tmp_path):
    return World(request, tmp_path)


def look(pipeline, world):
    """The status, after all that must change nothing has been seen to."""
    before = world.view()
    pipeline.checks()
    pipeline.reset("--dry-run")
    status = pipeline.status()
    assert world.view() == before
    assert status["error"] is None
    return status


def test_no_connector_is_left_out(levada):
    def schemes(*flags):
        listed = re.search(r"s are: (.*)", levada.run("validate", *flags).stderr)[1]
        return set(listed.split(", ")) - {"mariadb", "postgresql"}

    assert schemes("--from", "x:") == {kind.split()[0] for kind in SOURCES + SOURCES_WITH_NO_POSITION}
    # The Canal server has tests of its own, in test_reset.py.
    assert schemes("--from", "-", "--to", "x:") - {"canal"} == set(SINKS)


@pytest.mark.parametrize("kind", cases(SOURCES))
def test_a_source_is_shown_and_read_again_after_a_reset(world, kind):
    pipeline = world.pipeline(world.source(kind))
    assert look(pipeline, world)["position"] is None
    assert len(pipeline.once().lines) == len(ROWS)

    status = look(pipeline, world)
    assert status["position"]
    assert not status["lag_seconds"]
    assert status["backlog"] is None or status["backlog"]["amount"] == 0
    assert len(pipeline.once().lines) == (len(ROWS) if kind.endswith("copy") else 0)

    pipeline.reset()
    assert pipeline.status()["position"] is None
    assert len(pipeline.once().lines) == len(ROWS)


@pytest.mark.parametrize("kind", SOURCES_WITH_NO_POSITION)
def test_a_source_with_no_position_is_not_started_and_cannot_be_moved(world, kind):
    pipeline = world.pipeline(world.source(kind))
    assert look(pipeline, world)["position"] is None
    for flag in ("--position", "--table"):
        assert pipeline.do("reset", flag, "t").status == 78


@pytest.mark.parametrize("kind", cases(SINKS))
def test_a_sink_shows_moves_and_forgets_its_position(world, kind):
    db = world.database("sqlite")
    pipeline = world.pipeline(db.url(capture="poll", cursor="id"), world.sink(kind))

    def delivered():
        return int(re.search(r"(\d+) rows? in ", pipeline.once().stderr)[1])

    assert look(pipeline, world)["position"] is None
    assert delivered() == 2
    assert look(pipeline, world)["position"] == {f"{db.home}.t": "id up to 2"}

    pipeline.reset("--position", "1")
    assert pipeline.status()["backlog"]["amount"] == 1
    assert delivered() == 1
    pipeline.reset("--table", "t")
    assert delivered() == 2
    pipeline.reset()
    assert pipeline.status()["position"] is None
    assert delivered() == 2


@pytest.mark.parametrize("kind", cases(SINKS))
def test_a_running_pipeline_is_left_alone_by_a_look_and_never_undoes_a_reset(world, kind):
    db = world.database("sqlite")
    pipeline = world.pipeline(db.url(capture="poll", cursor="id", interval="20ms"), world.sink(kind))
    live = world.use("levada").start(
        "run", *pipeline.arguments(), "--set=commit_interval=50ms", ready="polling by"
    )

    def await_row(id_):
        db.insert("t", [(id_, 0)])
        wanted = {f"{db.home}.t": f"id up to {id_}"}
        wait_until(lambda: pipeline.status()["position"] == wanted or not live.process.running, "the commit")

    await_row(3)
    pipeline.checks()
    pipeline.reset("--dry-run")
    await_row(4)
    assert live.process.running, live.stderr

    reset = pipeline.do("reset", "--position", "1")
    await_row(5)
    if reset.status == 0:
        assert live.wait().status == 1
        assert pipeline.status()["position"] == {f"{db.home}.t": "id up to 1"}
    else:
        live.terminate().check()
