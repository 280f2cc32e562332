"""Pipelines of several kinds run for long in one process, which must not grow."""

import os
import random
import re
import statistics
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import pytest

from chaos.run import SEED
from chaos.servers import Servers, Site
from chaos.trial import Pairing, wait_for
from chaos.writer import Writer
from harness.mysql_server import HOST, free_port
from harness.sanitizers import SANITIZER, memory_bound

# Only memory needs long to tell, and a sanitizer hides it.
MINUTES = float(os.environ.get("LEVADA_SOAK_MINUTES", "5" if SANITIZER else "30"))
SECONDS_PER_SAMPLE = 5

PAIRINGS = [
    ("mysql-log", "mor"),
    ("mysql-log", "canal"),
    ("postgres-trigger", "kafka"),
    ("kafka", "mysql"),
    ("tail", "files"),
    ("sqlite-diff", "postgres"),
    ("postgres-poll", "cow"),
]

# How much more the last sixth of the time may hold than the second, by their medians. Memory is in MiB.
# Descriptors rise by about eight and fall back every five minutes, which only a whole soak evens out.
ALLOWED_GROWTH = {"memory": memory_bound(6), "descriptors": 2 if MINUTES >= 30 else 10, "threads": 1}


def holdings(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {
        "memory": int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024,
        "descriptors": len(list(Path(f"/proc/{pid}/fd").iterdir())),
        "threads": int(re.search(r"Threads:\s*(\d+)", status)[1]),
    }


def scrape(address):
    for path in ("metrics", ""):
        with urllib.request.urlopen(f"http://{address}/{path}", timeout=60) as answer:
            assert answer.read()


@pytest.mark.slow
def test_memory_descriptors_and_threads_stay_flat(levada, tmp_path):
    """Schemas change, logs rotate and tables are compacted, and a connection is cut at each sample."""
    chance = random.Random(SEED)
    with Servers() as servers, ExitStack() as sites:
        pairings = []
        for names in PAIRINGS:
            name = "_".join(names)
            site = Site(name, servers, levada, tmp_path / name, chance, interval="1s")
            sites.enter_context(site.cleanup)
            pairings.append(Pairing(*names, site))
            pairings[-1].origin.is_bounded = True
        proxies = [end.proxy for it in pairings for end in (it.origin, it.destination) if end.proxy]
        file = tmp_path / "pipelines.yaml"
        file.write_text("\n---\n".join(pairing.document("1s") for pairing in pairings))
        address = f"{HOST}:{free_port()}"
        live = levada.start("run", file, "--state", tmp_path / "state", "--http", address, ready=None)

        samples = []
        with ExitStack() as writers:
            for pairing in pairings:
                writers.enter_context(Writer(pairing.origin, longest_pause=0.5))
            for pairing in pairings:
                wait_for(lambda it=pairing: not it.has_delivered(3) and f"nothing flows:\n{live.stderr}")
            end = time.monotonic() + 60 * MINUTES
            while time.monotonic() < end:
                time.sleep(SECONDS_PER_SAMPLE)
                assert "error:" not in live.stderr
                samples.append(holdings(live.process.pid))
                print(len(samples), samples[-1], flush=True)
                scrape(address)
                chance.choice(proxies).cut()
        for pairing in pairings:
            wait_for(pairing.difference)
        cuts = sum(proxy.connections_cut for proxy in proxies)
        print(f"{cuts} connections cut; levada took {live.process.cpu_seconds()} s of processor time")
        live.terminate().check()

    sixth = len(samples) // 6
    for what, allowed in ALLOWED_GROWTH.items():
        early, late = (
            statistics.median(sample[what] for sample in part)
            for part in (samples[sixth : 2 * sixth], samples[-sixth:])
        )
        print(f"{what}: {early:.1f} in the second sixth, {late:.1f} in the last")
        assert late - early <= allowed, what
