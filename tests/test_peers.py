"""The peers serve as baselines and as judges, so their launchers must deliver every row and then end."""

import pytest

from bench import peers
from harness.levada import parse_record
from harness.mysql_server import MySqlServer
from harness.processes import check_output

pytestmark = pytest.mark.slow

ROWS = [{"id": 1, "name": "a"}, {"id": 2, "name": "é"}]


@pytest.fixture(scope="module")
def shop():
    with MySqlServer("8.0", "--default-time-zone=+00:00") as server:
        server.execute(
            "CREATE DATABASE shop",
            "CREATE TABLE shop.t (id INT PRIMARY KEY, name VARCHAR(9))",
            "INSERT INTO shop.t VALUES (1, 'a'), (2, 'é')",
        )
        yield server


def records_of(command):
    return [parse_record(line) for line in check_output(command).splitlines()]


@pytest.mark.parametrize("mode", ["stream", "snapshot"])
@pytest.mark.parametrize("peer", [peers.debezium, peers.flink_cdc])
def test_an_envelope_for_each_row(shop, peer, mode):
    rows = [record["after"] for record in records_of(peer(shop, mode, "shop", len(ROWS)))]
    assert sorted(rows, key=lambda row: row["id"]) == ROWS


def test_canal_writes_flat_json(shop):
    *_, inserts = records_of(peers.canal(shop, len(ROWS)))
    assert inserts["data"] == [{"id": "1", "name": "a"}, {"id": "2", "name": "é"}]
