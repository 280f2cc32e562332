"""Three members of a group deliver each record once, however they are killed and paused."""

import itertools
import json
import random
import signal
import time

import pytest

from groups.conftest import into
from harness import lake
from harness.groups import SESSION_SECONDS


class Ordeal:
    """Feeds the topic, with a new field now and then and some records that are no JSON, and hurts members."""

    def __init__(self, group, seed, letters):
        self.group, self.random, self.letters = group, random.Random(seed), letters
        self.fields = {}
        self.rejects = []
        group.flags += ["--set", f"dead_letters=file:{letters}"]
        self.members = [group.start() for _ in range(3)]

    def feed(self):
        self.rejects.append(f"broken {len(self.rejects)}")
        self.group.send(self.rejects[-1], len(self.rejects) % self.group.partitions)
        self.group.produce(20, **self.fields)

    def kill(self, index):
        self.members[index].kill()
        if self.random.random() < 0.5:
            self.group.await_delivery()  # By the other two.
        self.members[index] = self.group.start()

    def stop(self, index):
        self.members[index].wait_for_log("joining the group")
        self.members[index].terminate().check()
        self.members[index] = self.group.start()

    def pause(self, index):
        """Until the others have taken its share. In SQLite they cannot if it holds the one lock."""
        self.members[index].process.signal(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS + 0.5)
        if not self.group.destination.url.startswith("sqlite:"):
            self.group.await_delivery()
        self.members[index].process.signal(signal.SIGCONT)

    def stumble(self, index):
        """A pause that ends about when the group gives up on the member."""
        self.members[index].process.signal(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS * self.random.uniform(0.7, 1.3))
        self.members[index].process.signal(signal.SIGCONT)

    def run(self, faults):
        with self.group.fed(self.feed):
            self.group.await_shares(2, 2, 2)
            self.group.await_delivery()
            for number, fault in enumerate(faults):
                self.fields = self.fields | {f"field{number}": number}
                time.sleep(self.random.uniform(0, 1.5))
                fault(self, self.random.randrange(3))
                assert all(member.process.running for member in self.members), self.group.logs()
        self.group.await_delivery()
        for member in self.members:
            member.wait_for_log("joining the group")
            member.terminate().check()
        self.group.assert_delivered_once()
        letters = [line for file in self.letters.glob("*.jsonl") for line in file.read_text().splitlines()]
        assert sorted(json.loads(letter)["line"] for letter in letters) == sorted(self.rejects)


@into("kafka", "postgres", "disk")
def test_a_pause_and_a_kill_lose_and_double_nothing(group, tmp_path):
    Ordeal(group, 1, tmp_path / "letters").run([Ordeal.pause, Ordeal.kill])


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
@into("kafka", "mysql", "postgres", "sqlite", "disk", "s3")
def test_random_kills_and_pauses_lose_and_double_nothing(group, seed, tmp_path):
    kinds = [Ordeal.kill, Ordeal.pause, Ordeal.stumble, Ordeal.stop]
    faults = random.Random(seed).choices(kinds, weights=[3, 3, 2, 1], k=15)
    Ordeal(group, seed, tmp_path / "letters").run(faults)
    if group.destination.url.startswith("kafka:"):
        numbers = group.destination.numbers()
        for partition in range(group.partitions):
            of_partition = [n for n in numbers if n % group.partitions == partition]
            assert of_partition == sorted(of_partition)


def test_dead_letters_outlast_a_member_that_dies_on_a_machine_of_its_own(group, tmp_path):
    def run_on(machine, env=None):
        letters = ["--set", f"dead_letters=file:{tmp_path / machine}"]
        return group.levada.run("run", "--once", *group.arguments(), *letters, env=env)

    group.options["session.timeout.ms"] = 1000
    (tmp_path / "one").mkdir()
    for step in itertools.count(1):
        group.send(f"broken {step}", 0)
        group.produce(1)
        first = run_on("one", lake.crash_at(step, tmp_path / "one"))
        run_on("two").check()
        if first.status == 0:
            break
    assert step > 3
    letters = [line for file in tmp_path.glob("*/*.jsonl") for line in file.read_text().splitlines()]
    rejected = sorted(json.loads(letter)["line"] for letter in letters if "broken" in letter)
    assert rejected == sorted(f"broken {number + 1}" for number in range(step))


@pytest.mark.slow
@into("mysql")
def test_a_member_that_is_paused_in_a_transaction_does_not_hold_up_a_new_column(group):
    group.flags += ["--set", "commit_interval=1s"]
    members = [group.start() for _ in range(2)]
    fields = {}
    with group.fed(lambda: group.produce(20, **fields)):
        group.await_shares(3, 3)
        for number, member in enumerate(members):
            group.await_delivery()
            time.sleep(0.3)
            member.process.signal(signal.SIGSTOP)
            fields[f"late{number}"] = 1
            group.await_shares(6)
            group.await_delivery()
            member.process.signal(signal.SIGCONT)
            group.await_shares(3, 3)
    group.await_delivery()
    group.assert_delivered_once()
