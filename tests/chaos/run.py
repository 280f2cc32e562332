"""Plans the trials, and takes a group of them through their faults."""

import os
import random
import threading
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from chaos.destinations import DESTINATIONS
from chaos.faults import damaged_position, faults_of
from chaos.origins import ORIGINS
from chaos.servers import Site
from chaos.trial import Trial

# It decides the writes, the faults, their order and their moments, but not how threads are scheduled.
SEED = int(os.environ.get("LEVADA_SEED", "1"))

# Trials mostly wait, for timeouts among other things.
_SIDE_BY_SIDE = 10

# Canal's clients expect a binlog. Hudi in S3 is the dearest sink, and takes one source of each sort.
_ONLY_FROM = {"canal": ("mysql-log", "binlog-files"), "mor-s3": ("mysql-log", "postgres-trigger", "kafka")}

PAIRINGS = [
    (origin, destination) for destination in DESTINATIONS for origin in _ONLY_FROM.get(destination, ORIGINS)
]


class Run(ExitStack):
    """A trial that fails drops out, and the others go on. `failures` says why, by pairing."""

    def __init__(self, servers, levada, folder):
        super().__init__()
        self._servers, self._levada, self._folder = servers, levada, folder
        self.trials = {}
        self.failures = {}
        print(f"to replay: LEVADA_SEED={SEED}")

    def strike_each(self, pairings, least):
        """Each pairing meets every fault that can strike it alone, and at `least` so many."""
        with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
            list(pool.map(lambda pairing: self._try(pairing, self._strike, least), pairings))

    def restart(self, name):
        """Ends a server under all the trials that use it, and starts it again."""
        users = [key for key, trial in self.trials.items() if name in trial.servers]
        users = [key for key in users if key not in self.failures]
        if not users:
            return
        server = self._servers[name]
        is_crash = name == "minio" or random.Random(f"{SEED} {name} {users}").random() < 0.6
        flowing, back = threading.Semaphore(0), threading.Event()

        def sit_through(pairing):
            trial = self.trials[pairing]
            with ExitStack() as running:
                try:
                    running.enter_context(trial.running())
                finally:
                    flowing.release()
                back.wait()
                trial.await_flow()
            trial.struck["restart"] += 1

        with ThreadPoolExecutor(len(users)) as pool:
            for pairing in users:
                pool.submit(self._try, pairing, sit_through)
            try:
                for _ in users:
                    flowing.acquire()
                for pairing in users:
                    self.trials[pairing].note(f"{name} {'crashes' if is_crash else 'stops'}")
                    self.trials[pairing].writer.hurry()
                server.kill() if is_crash else server.stop()
                server.start()
            finally:
                back.set()

    def tally(self):
        """The faults that were come through, by pairing and by kind."""
        lines = [f"{' > '.join(key)}: {_listed(trial.struck)}" for key, trial in sorted(self.trials.items())]
        return "\n".join([*lines, f"all {len(self.trials)} pairings: {_listed(self.struck())}"])

    def struck(self):
        return sum((trial.struck for trial in self.trials.values()), Counter())

    def _strike(self, pairing, least):
        name = "_".join(pairing)
        chance = random.Random(f"{SEED} {name}")
        site = Site(name, self._servers, self._levada, self._folder / name, chance)
        self.enter_context(site.cleanup)
        trial = self.trials[pairing] = Trial(*pairing, site)
        faults = faults_of(trial)
        kinds = [*faults]
        cheap = [kind for kind in kinds if not kind.startswith("stall")]
        kinds += chance.choices(["kill", *cheap], k=max(0, least - 1 - len(kinds)))
        chance.shuffle(kinds)
        with trial.running():
            for kind, fault in [("damaged position", damaged_position), *((it, faults[it]) for it in kinds)]:
                trial.note(kind)
                fault(trial)
        trial.struck.update(["damaged position", *kinds])

    def _try(self, pairing, step, *arguments):
        try:
            step(pairing, *arguments)
        except Exception:
            trial = self.trials.get(pairing)
            self.failures[pairing] = traceback.format_exc(-3) + (trial.story() if trial else "")
            print(f"{' > '.join(pairing)} failed: {self.failures[pairing]}", flush=True)
            if trial and trial.process:
                trial.process.kill()


def _listed(struck):
    return f"{struck.total()} faults (" + ", ".join(f"{kind} {n}" for kind, n in sorted(struck.items())) + ")"
