"""Asks a running levada what `--http` serves."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from prometheus_client.parser import text_string_to_metric_families

from harness.levada import Levada, LiveLevada
from harness.processes import wait_until

HOST = "127.0.0.1"
LISTENING = "status page at"

type Status = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Message
    text: str


def ask(port: int, path: str, headers: Mapping[str, str] | None = None, method: str = "GET") -> Answer:
    with closing(HTTPConnection(HOST, port, timeout=60)) as connection:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read().decode())


class Site:
    """What one process serves."""

    def __init__(self, live: LiveLevada) -> None:
        self.live = live
        live.wait_for_log(LISTENING)
        found = re.search(rf"{LISTENING} (http://{HOST}:(\d+)/)", live.stderr)
        assert found, live.stderr
        self.url, self.port = found[1], int(found[2])

    @classmethod
    def start(cls, levada: Levada, *arguments: str | Path, env: Mapping[str, str] | None = None) -> Self:
        """Starts `levada run --http 0 ARGUMENTS`."""
        return cls(levada.start("run", "--http", "0", *arguments, env=env, ready=None, keep_output=False))

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Answer:
        return ask(self.port, path, headers)

    def pipelines(self, headers: Mapping[str, str] | None = None) -> list[Status]:
        return list(json.loads(self.get("/status.json", headers).text)["pipelines"])

    def wait_for(self, condition: Callable[[Status], object], name: str | None = None) -> Status:
        """Returns the status of the pipeline `name`, or of any, as it was when `condition` first held."""
        seen: list[Status] = []

        def holds() -> bool:
            seen[:] = [one for one in self.pipelines() if name in (None, one["name"])]
            return any(map(condition, seen))

        try:
            wait_until(holds, "the wanted status")
        except TimeoutError as error:
            raise AssertionError(f"{error}. The last was {seen}. Log:\n{self.live.stderr}") from None
        return next(filter(condition, seen))

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples that have `labels`, of which there must be one at least."""
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        values = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
        assert values, f"no {name} has {labels}"
        return sum(values)
