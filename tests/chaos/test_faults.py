"""Every pairing of source and sink comes through every fault. With -s, each test prints its count."""

import os
import re

import pytest

from chaos.run import PAIRINGS, Run
from chaos.servers import Servers

PARTS = 8
LEAST_IN_ALL = 1000


def strike(levada, folder, pairings, least, restarted):
    with Servers() as servers, Run(servers, levada, folder) as run:
        run.strike_each(pairings, least)
        for server in restarted:
            run.restart(server)
        print(run.tally())
    assert not run.failures, "\n".join(f"{pairing}: {why}" for pairing, why in run.failures.items())
    return run.struck()


def test_a_few_pairings_come_through_each_kind_of_fault(levada, tmp_path):
    pairings = [
        ("mysql-log", "mor"),
        ("postgres-trigger", "files"),
        ("sqlite-diff", "stdout"),
        ("tail", "postgres"),
    ]
    struck = strike(levada, tmp_path, pairings, 0, ["postgres"])
    assert len(struck) == 9, struck


@pytest.mark.slow
@pytest.mark.parametrize("part", range(PARTS))
def test_every_pairing_comes_through_every_fault(levada, tmp_path, part):
    """LEVADA_PAIRINGS, a regular expression such as `tail > kafka`, narrows it."""
    wanted = os.environ.get("LEVADA_PAIRINGS", "")
    pairings = [pairing for pairing in PAIRINGS[part::PARTS] if re.search(wanted, " > ".join(pairing))]
    struck = strike(levada, tmp_path, pairings, 7, ["mysql", "postgres", "kafka", "minio"])
    assert struck.total() >= LEAST_IN_ALL * len(pairings) / len(PAIRINGS)
