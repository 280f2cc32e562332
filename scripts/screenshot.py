"""Makes docs/status-page.png from real pipelines: scripts/toolchain python scripts/screenshot.py"""

import argparse
import json
import math
import random
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from harness.browser import Browser
from harness.installs import REPOSITORY
from harness.levada import Levada
from harness.mysql_server import MySqlServer, free_port
from harness.proxy import Proxy
from harness.watching import HOST, Site

SECONDS = 45
TICK = 0.1
TABLES = {"customers": 12_000, "products": 3_400, "orders": 60_000}
SHOP = """
CREATE DATABASE shop; CREATE DATABASE reports; USE shop; SET cte_max_recursion_depth = 100000;
""" + "".join(
    f"""CREATE TABLE {table} (id INT PRIMARY KEY AUTO_INCREMENT, email VARCHAR(40), total INT);
    INSERT INTO {table} WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
    SELECT i, CONCAT(i, '@example.com'), i % 90 FROM n;"""
    for table, rows in TABLES.items()
)


def pipelines(server: MySqlServer, reports: Proxy, log_port: int) -> str:
    shop = {
        "name": "shop-to-reports",
        "source": server.url("shop"),
        "transforms": [{"filter": "total > 0"}, {"mask": "email"}],
        "sink": reports.url("reports"),
    }
    logs = {
        "name": "app-logs",
        "source": f"tcp://{HOST}:{log_port}",
        "transforms": [{"validate": {"shapes": {"event": "{json}"}}}],
        "sink": "-",
    }
    return "\n---\n".join(map(json.dumps, (shop, logs)))


def trade(server: MySqlServer, reports: Proxy, log: socket.socket) -> None:
    """Keeps both pipelines busy, with a stalled sink, a schema change and a torn line on the way."""
    chance = random.Random(1)
    events: dict[int, Callable[[], object]] = {
        150: reports.stall,
        200: reports.resume,
        300: lambda: server.execute("ALTER TABLE shop.orders ADD COLUMN coupon VARCHAR(20)"),
        340: lambda: log.sendall(b'{"event":"checkout","cart":{"items":[{"sku":"BM-2\n'),
    }
    for tick in range(int(SECONDS / TICK)):
        pace = 1.3 + 0.5 * math.sin(tick / 35) + 0.3 * chance.random()
        first = chance.randrange(50_000)
        server.execute(
            "INSERT INTO shop.orders (email, total) SELECT email, total FROM shop.customers "
            f"LIMIT {int(300 * pace)}",
            f"UPDATE shop.orders SET total = total + 1 WHERE id >= {first} LIMIT {int(200 * pace)}",
            f"DELETE FROM shop.orders WHERE id = {first}",
        )
        log.sendall(b'{"event":"view"}\n' * int(900 * (2 + math.sin(tick / 50 + 2) + chance.random())))
        events.get(tick, lambda: None)()
        time.sleep(TICK)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=REPOSITORY / "docs/status-page.png")
    parser.add_argument("--scheme", choices=["light", "dark"], default="light")
    args = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        browser = stack.enter_context(Browser())
        server = stack.enter_context(MySqlServer("8.4"))
        server.run_script(SHOP)
        reports, log_port = stack.enter_context(Proxy(server.port)), free_port()
        (folder / "pipelines.yaml").write_text(pipelines(server, reports, log_port))
        site = Site.start(stack.enter_context(Levada(folder)), folder / "pipelines.yaml")
        site.wait_for(lambda status: status["ready"], "app-logs")
        browser.open(site.url, scheme=args.scheme)
        trade(server, reports, stack.enter_context(socket.create_connection((HOST, log_port))))
        args.file.write_bytes(browser.screenshot())
        assert not browser.faults, browser.faults


if __name__ == "__main__":
    main()
