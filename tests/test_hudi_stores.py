"""Hudi tables in S3 and HDFS: writers that die, stall or compete, and a store that fails."""

import itertools
import json
import random
import re
import shutil
import signal
import threading
import time

import pytest

from harness import lake
from harness.foreign_table import ForeignTable
from harness.hdfs_cluster import HdfsCluster
from harness.http_gate import Answer, HttpGate, Request
from harness.lake import Feed, bag, read
from harness.minio_server import ACCESS_KEY, SECRET_KEY
from harness.processes import wait_until
from harness.streamer import Streamer

CITIES = ["Porto", "a+b c", "São/Paulo?", "50%&<x>"]
TABLE_LOCK = ".hoodie/.locks/table_lock.json"


class Trips:
    """A pipeline to a table in some store, and the rows that it should hold."""

    variables = None

    def __init__(self, levada, folder, address, **options):
        folder.mkdir(exist_ok=True)
        self.levada = levada
        self.copy = folder / "copy"
        self.feed = Feed(levada, folder / "in", address, key="id", partition="city", lease="200ms", **options)
        self.rows = {}
        self.rounds = 0

    def add_round(self, cities=CITIES[:2]):
        """Changes a row in the first city, which merge-on-read writes as a log, and adds one in another."""
        self.rounds += 1
        others = cities[1:] or cities
        places = {0: cities[0], self.rounds: others[self.rounds % len(others)]}
        rows = [{"id": n, "city": city, "round": self.rounds} for n, city in places.items()]
        self.rows |= {row["id"]: row for row in rows}
        self.feed.add(rows)

    def play(self, rounds=1, **options):
        for _ in range(rounds):
            self.add_round()
            self.feed.run(self.variables, **options).check()

    def start(self, *arguments, **options):
        command = [*self.feed.command(**options), "-v", *arguments]
        return self.levada.start(*command, env=self.variables, ready=None)

    def follow(self, **options):
        self.feed.source_options["rescan"] = "20ms"
        return self.start("--set", "commit_interval=20ms", **options)

    def download(self):
        shutil.rmtree(self.copy, ignore_errors=True)
        self.fetch()
        return self.copy

    def state(self):
        return bag(read(self.copy) if lake.instants(self.download()) else [])

    def check(self):
        assert self.state() == bag(self.rows.values())
        # A file that no commit names would come to life once archival has passed its time.
        commits = [file.read_text() for file in (self.copy / ".hoodie").glob("[0-9]*.*commit")]
        for file in lake.data_files(self.copy) + lake.log_files(self.copy):
            assert any(file.name in commit for commit in commits) or (self.copy / ".hoodie/archived").exists()


class S3Trips(Trips):
    def __init__(self, levada, folder, minio, scheme="s3", **options):
        self.minio = minio
        self.path = f"{minio.create_bucket()}/lake/trips"
        self.account = {**at(minio), "access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        super().__init__(levada, folder, f"{scheme}://{self.path}", **self.account | options)

    def fetch(self):
        self.minio.download(self.path, self.copy)

    def hudi(self, verb, *arguments):
        return self.levada.run("hudi", verb, lake.url(f"s3://{self.path}", **self.account), *arguments)


def at(server):
    return {"endpoint": f"http://127.0.0.1:{server.port}"}


def refusal(status, code):
    return Answer(status, {}, f"<Error><Code>{code}</Code><Message>not now</Message></Error>".encode())


def is_lock(request):
    return request.path.endswith(("/lock", "table_lock.json"))


@pytest.mark.parametrize(
    ("kind", "scheme"), [pytest.param("cow", "s3", marks=pytest.mark.slow), ("mor", "s3a")]
)
def test_a_table_in_s3_is_written_compacted_cleaned_and_archived(levada, tmp_path, minio, kind, scheme):
    trips = S3Trips(levada, tmp_path, minio, scheme, type=kind, keep_commits=2)
    with trips.follow() as running:
        for commits in range(1, 34):
            trips.add_round(CITIES)
            running.wait_for_log("committed ", times=commits)
        running.terminate().check()
    trips.check()
    assert list(trips.copy.glob(".hoodie/archived/*"))
    assert len(lake.data_files(trips.copy)) <= 3 * len(CITIES)
    plan = max(trips.copy.glob(".hoodie/*.clean.requested")).read_bytes()
    assert f"{scheme}://{trips.path}/".encode() in plan
    assert json.loads((trips.copy / TABLE_LOCK).read_text())["expired"]

    shutil.rmtree(levada.state_home, ignore_errors=True)
    trips.add_round(CITIES)
    trips.feed.run().check()
    trips.check()


def test_files_of_several_parts_are_spilled_locally_uploaded_and_merged(levada, tmp_path, minio):
    trips = S3Trips(levada, tmp_path, minio, compression="none")
    trips.feed.arguments = ["--set", "memory=16MB"]
    draw = random.Random(1)
    trips.rows = {n: {"id": n, "city": "Porto", "note": draw.randbytes(1000).hex()} for n in range(6000)}
    trips.feed.add(trips.rows.values())
    paths = []
    with HttpGate(minio.port, lambda request: paths.append(request.path) or request.send()) as gate:
        trips.feed.run(**at(gate)).check()
    assert any("partNumber=3" in path for path in paths)
    assert not any("spill" in path for path in paths)
    trips.add_round(["Porto"])
    trips.feed.run().check()
    trips.check()
    assert not list(levada.state_home.rglob("*.spill"))


def test_a_commit_takes_few_requests_and_its_decisive_ones_are_conditional(levada, tmp_path, minio):
    trips = S3Trips(levada, tmp_path, minio, type="mor")
    trips.play(2)
    seen = []
    with (
        HttpGate(minio.port, lambda request: seen.append(request) or request.send()) as gate,
        trips.follow(lease="1h", **at(gate)) as running,
    ):
        ends = []
        for commits in (1, 2):
            trips.add_round(["Porto"])
            running.wait_for_log("committed ", times=commits)
            ends.append(len(seen))
        running.terminate().check()
    second = [str(request) for request in seen[slice(*ends)]]
    assert len(second) <= 20, second
    decisive = [r for r in seen if r.method == "PUT" and re.search(r"(lock|\.json|\.deltacommit)$", r.path)]
    assert len(decisive) >= 8
    for request in decisive:
        assert {"if-match", "if-none-match"} & {name.lower() for name in request.headers}, str(request)


def test_the_commands_work_in_s3(levada, tmp_path, minio):
    trips = S3Trips(levada, tmp_path, minio, type="mor")
    trips.play(2)
    saved = trips.state()
    assert "saved 1 table" in trips.hudi("savepoint").check().stdout
    trips.play(2)
    assert trips.hudi("timeline").check().stdout.count("deltacommit") == 4
    assert "compacted 1 file group" in trips.hudi("compact").check().stdout
    assert bag(read(trips.download(), base_only=True)) == bag(trips.rows.values())
    trips.hudi("clean", "--keep-commits", "1").check()
    trips.hudi("restore").check()
    assert trips.state() == saved
    trips.feed.run().check()
    trips.check()


def test_another_writers_table_in_s3_is_taken_over(levada, tmp_path, minio):
    trips = S3Trips(levada, tmp_path, minio, ignore_checkpoint="once")
    theirs = ForeignTable(tmp_path / "theirs", "mor", {"table.metadata.partitions": "files"})
    rows = [{"id": n, "ts": 5, "city": "a"} for n in range(3)]
    theirs.write_base(*rows)
    theirs.commit()
    theirs.append(theirs.records(rows[0] | {"ts": 7}))
    theirs.commit()
    theirs.append(theirs.records(rows[1] | {"ts": 9}))
    theirs.leave("deltacommit")
    (theirs.meta / "metadata").mkdir()
    (theirs.meta / "metadata/files").touch()
    for file, data in lake.contents(theirs.path).items():
        if data is not None:
            with minio.files.open_output_stream(f"{trips.path}/{file.relative_to(theirs.path)}") as out:
                out.write(data)

    trips.feed.write(rows[0] | {"ts": 6}, rows[1] | {"ts": 6})
    trips.hudi("compact").check()
    assert {row["id"]: row["ts"] for row in read(trips.download(), base_only=True)} == {0: 7, 1: 6, 2: 5}
    assert not (trips.copy / ".hoodie/metadata").exists()


class Stall:
    """Lets `count` of a writer's changes through, and holds all the rest, as a paused machine would."""

    def __init__(self, count):
        self.left = count
        self.held = []
        self.over = threading.Event()
        self._answers = {}
        self._lock = threading.Lock()

    def __call__(self, request):
        with self._lock:
            if request.method != "GET" and not (is_lock(request) and self.left > 0):
                self.left -= 1
            holds = self.left < 0 and request.method != "GET" and not self.over.is_set()
            if holds:
                self.held.append(request)
        if not holds:
            return request.send()
        self.over.wait()
        return self._answers.get(id(request)) or request.send()

    def deliver(self):
        """What is held reaches the store, though its answers do not reach the writer yet."""
        with self._lock:
            for request in self.held:
                if id(request) not in self._answers:
                    self._answers[id(request)] = request.send()


def stall_at(step, trips, fate, draw):
    """One writer stalls at that step of a commit, and another goes on. False if it has no such step."""
    trips.play(2)
    before = trips.state()
    trips.add_round()
    stall = Stall(step)
    with HttpGate(trips.minio.port, stall) as gate, trips.start("--once", **at(gate)) as first:
        wait_until(lambda: stall.held or not first.process.running, "the writer to stall")
        if not stall.held:
            first.wait().check()
            return False
        if fate == "killed":
            first.kill()
        assert trips.state() in (before, bag(trips.rows.values()))

        # The requests that were held arrive in the midst of the next writer's, or after them.
        countdown = itertools.count(draw.randrange(60), -1)

        def overtaken(request):
            if next(countdown) == 0:
                stall.deliver()
            return request.send()

        trips.add_round()
        with HttpGate(trips.minio.port, overtaken) as other:
            outcome = trips.feed.run(**at(other))
        if outcome.status != 0:  # A late request can foil a start, but not two.
            assert re.search("another (writer|levada)", outcome.stderr), outcome.stderr
            trips.feed.run().check()
        trips.check()
        stall.deliver()
        stall.over.set()
        first.wait()
    trips.check()
    trips.play()
    trips.check()
    assert not list(trips.copy.glob(".hoodie/.temp/**/*.marker.*"))
    return True


@pytest.mark.parametrize(
    ("kind", "fate", "first", "stride"),
    [
        ("mor", "paused", 9, 7),
        pytest.param("mor", "paused", 0, 1, marks=pytest.mark.slow),
        pytest.param("cow", "killed", 1, 3, marks=pytest.mark.slow),
    ],
)
def test_a_writer_that_stops_at_any_step_harms_nothing(levada, tmp_path, minio, kind, fate, first, stride):
    """The commit is followed by a compaction or a clean."""
    services = {"compact_after": 2} if kind == "mor" else {"keep_commits": 1}
    for step in itertools.count(first, stride):
        trips = S3Trips(levada, tmp_path / str(step), minio, type=kind, **services)
        print("step", step)
        if not stall_at(step, trips, fate, random.Random(step)):
            break
    assert step > 20


def test_a_commit_that_both_owners_publish_keeps_one_name(levada, tmp_path, minio):
    trips = S3Trips(levada, tmp_path, minio, table_version=9)
    trips.play()
    trips.add_round()
    late = []

    def publishes(request):
        return request.method == "PUT" and request.path.endswith(".commit")

    def loses(request):
        return late.append(request) if publishes(request) else request.send()

    def overtaken(request):
        if publishes(request):
            assert late[0].send().status == 200
        return request.send()

    with HttpGate(minio.port, loses) as gate:
        with trips.start("--once", **at(gate)):
            wait_until(lambda: late, "the commit")
        gate.rule = overtaken
        trips.feed.run(**at(gate)).check()
    assert len(list(trips.download().glob(".hoodie/timeline/*.commit"))) == 2
    assert bag(read(trips.copy)) == bag(trips.rows.values())


def test_a_second_writer_is_refused_while_the_first_lives_and_takes_over_once_it_stalls(
    levada, tmp_path, minio
):
    trips = S3Trips(levada, tmp_path, minio)
    trips.add_round()
    with trips.follow(lease="2s") as first:
        first.wait_for_log("committed ")
        for arguments in ([], ["--name", "other"]):
            refused = levada.run(*trips.feed.command(), "--once", *arguments)
            assert (refused.status, "another" in refused.stderr) == (1, True), refused.stderr

        first.process.signal(signal.SIGSTOP)
        trips.add_round()
        with trips.follow(lease="2s") as second:
            second.wait_for_log("committed ")
            first.process.signal(signal.SIGCONT)
            woken = first.wait()
            assert (woken.status, "another levada is writing" in woken.stderr) == (1, True), woken.stderr
            trips.add_round()
            second.wait_for_log("committed ", times=2)
            second.terminate().check()
    trips.check()


def test_hudis_own_lock_is_honoured_until_it_runs_out(levada, tmp_path, minio):
    trips = S3Trips(levada, tmp_path, minio)
    trips.play()
    trips.add_round()
    for seconds, status in ((3600, 1), (-1, 0)):
        lock = {"expired": False, "validUntil": int(time.time() + seconds) * 1000, "owner": "8a1c-spark"}
        with minio.files.open_output_stream(f"{trips.path}/{TABLE_LOCK}") as file:
            file.write(json.dumps(lock).encode())
        assert trips.feed.run().status == status
    trips.check()
    assert set(json.loads((trips.copy / TABLE_LOCK).read_text())) == set(lock)


@pytest.mark.parametrize("rounds", [4, pytest.param(12, marks=pytest.mark.slow)])
def test_faults_and_lost_answers_are_outlasted(levada, tmp_path, minio, rounds):
    """Each kind of request fails once, in a way that the AWS SDK leaves to levada."""
    trips = S3Trips(levada, tmp_path, minio, compact_after=2, keep_commits=1, type="mor")
    draw = random.Random(rounds)
    failed = set()

    def unreliable(request):
        kind = request.method + re.sub(r"=[^&]*|[0-9a-f-]{8,}[^.?]*", "", request.path.rpartition("/")[2])
        if kind in failed or len(failed) >= 2 * trips.rounds:
            return request.send()
        failed.add(kind)
        if draw.random() < 0.5:
            request.send()
        return None if draw.random() < 0.3 else refusal(499, "ClientDisconnected")

    trips.add_round()
    with HttpGate(minio.port) as gate, trips.follow(lease="20s", **at(gate)) as running:
        running.wait_for_log("committed ")
        gate.rule = unreliable
        for _ in range(rounds):
            trips.add_round()
            wait_until(lambda: not running.process.running or settled(trips), "the rows")
            assert running.process.running, running.stderr
        gate.rule = Request.send
        running.terminate()
    assert len(failed) >= min(2 * rounds, 20)
    trips.feed.run().check()
    trips.check()


def settled(trips):
    """Whether the rows are there. Files may come and go while they are being fetched."""
    try:
        return trips.state() == bag(trips.rows.values())
    except Exception:
        return False


def test_a_store_that_ignores_conditions_is_refused(levada, tmp_path, minio):
    def careless(request):
        answer = request.send()
        return Answer(200, {"ETag": '"0"'}, b"") if answer.status == 412 else answer

    trips = S3Trips(levada, tmp_path, minio)
    trips.add_round()
    with HttpGate(minio.port, careless) as gate:
        outcome = trips.feed.run(**at(gate))
    assert (outcome.status, "ignores conditional writes" in outcome.stderr) == (78, True), outcome.stderr


def test_mistakes_in_reaching_a_store_are_named(levada, tmp_path, minio):
    trips = S3Trips(levada, tmp_path, minio)
    trips.add_round()
    for sink, options, message in [
        (trips.feed.sink, {"secret_key": "wrong-horse"}, "SignatureDoesNotMatch"),
        ("s3://nowhere/trips", {}, "NoSuchBucket"),
        ("s3://{table}/trips", {}, "cannot name the bucket"),
        (tmp_path / "local", {}, "options of a table in S3"),
        (trips.feed.sink, {"lease": "1ms"}, "lease is from"),
    ]:
        outcome = Feed(levada, trips.feed.folder, sink, **trips.feed.options | options).run()
        assert (outcome.status, message in outcome.stderr) == (78, True), outcome.stderr
        assert "-horse" not in outcome.stderr


class HdfsTrips(Trips):
    def __init__(self, levada, folder, hdfs):
        self.hdfs = hdfs
        self.variables = hdfs.client_variables
        super().__init__(levada, folder, hdfs.url("/lake/trips"), type="mor", compact_after=2, keep_commits=2)

    def fetch(self):
        self.hdfs.download("/lake/trips", self.copy)


@pytest.mark.slow
def test_a_table_in_hdfs_outlasts_a_kill_and_a_stalled_writer(levada, tmp_path):
    def busy(writer):
        """Leaves it somewhere in its fourth commit."""
        for commits in range(1, 4):
            writer.wait_for_log("committed ", times=commits, timeout=180)
            trips.add_round(CITIES)
        time.sleep(0.1)

    with HdfsCluster() as hdfs:
        trips = HdfsTrips(levada, tmp_path, hdfs)
        trips.add_round(CITIES)
        with trips.follow(lease="2s") as killed:
            busy(killed)
        trips.add_round(CITIES)
        with trips.follow(lease="2s") as stalled:
            busy(stalled)
            stalled.process.signal(signal.SIGSTOP)
            trips.add_round(CITIES)
            with trips.follow(lease="2s") as last:
                busy(last)
                stalled.process.signal(signal.SIGCONT)
                woken = stalled.wait(180)
                assert (woken.status, "another levada is writing" in woken.stderr) == (1, True), woken.stderr
                last.wait_for_log("committed ", times=4)
                last.terminate().check()
        levada.run("hudi", "compact", "hdfs:///lake/trips", env=trips.variables).check()
        trips.check()
        assert bag(read(trips.copy, base_only=True)) == bag(trips.rows.values())
        assert len(list(trips.copy.glob(".hoodie/.levada/pipelines/*/intent.json.*"))) == 1

        job = Streamer(levada, tmp_path / "streamed", "JsonDFSSource", "--source-ordering-field", "round")
        job.conf[".source.dfs.root"] = trips.feed.folder
        command = [hdfs.url("/streamed") if word == str(job.table) else word for word in job.command()]
        levada.run(*command, env=trips.variables).check()
        hdfs.download("/streamed", job.table)
        assert bag(job.rows()) == bag(trips.rows.values())
