"""What the jobs of one run share."""

import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from bench import orders
from harness.levada import Levada
from harness.mysql_server import MySqlServer


class Session(ExitStack):
    """The run's settings, and servers that start when a job first asks for them."""

    def __init__(self, rounds: int, peer_rounds: int, reload: bool, only: str = "") -> None:
        super().__init__()
        self.rounds = rounds
        self.peer_rounds = peer_rounds
        self.only = only
        self._reload = reload

    @cached_property
    def levada(self) -> Levada:
        return self.enter_context(Levada(Path(self.enter_context(tempfile.TemporaryDirectory()))))

    @cached_property
    def orders_server(self) -> MySqlServer:
        """Holds workloads/orders.sql. Jobs only read it."""
        return self.enter_context(orders.loaded_server(self._reload))
