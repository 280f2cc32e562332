"""One pipeline, with its source, its destination, and the operator who looks after it."""

import json
import re
import signal
import time
from collections import Counter
from contextlib import contextmanager

from chaos.destinations import DESTINATIONS
from chaos.origins import ORIGINS, Records
from chaos.writer import Writer

_PATIENCE_SECONDS = 40
_LAST_WORDS = re.compile(r"error: (.*)\n\s*hint: (.*)")


class Pairing:
    """A source and a sink, and the judge of what passes between them."""

    def __init__(self, origin, destination, site):
        self.site = site
        self.origin = ORIGINS[origin](site)
        self.destination = DESTINATIONS[destination](site, self.origin)
        self.letters = site.disk.path / "rejected" if isinstance(self.origin, Records) else None

    def document(self, commit_interval):
        """The pipeline, as a line of YAML."""
        pipeline = {"name": self.site.name, "source": self.origin.endpoint, "sink": self.destination.endpoint}
        pipeline |= {"dead_letters": f"file:{self.letters}"} if self.letters else {}
        return json.dumps(pipeline | {"commit_interval": commit_interval})

    def has_delivered(self, version):
        return any(row[1] >= version for row in self.destination.rows() or ())

    def difference(self):
        """Nothing if the destination equals the source, and each line of junk is one dead letter."""
        files = self.letters.glob("*.jsonl") if self.letters else ()
        letters = [json.loads(line)["line"] for file in files for line in file.read_bytes().split(b"\n")[:-1]]
        held = Counter([*(self.destination.rows() or ()), *letters])
        wanted = Counter([*self.origin.rows(), *self.origin.junk])
        if held == wanted:
            return None
        return f"the destination lacks {list(wanted - held)[:9]}, and has too many {list(held - wanted)[:9]}"


def wait_for(complaint):
    """Asks, ever less often, until there is no more `complaint`."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    pause = 0.02
    while found := complaint():
        assert time.monotonic() < deadline, f"after {_PATIENCE_SECONDS} s, {found}"
        time.sleep(pause := min(1.5 * pause, 0.5))


class Trial(Pairing):
    """It has a process of its own. Any stop that the fault in hand does not account for fails it."""

    def __init__(self, origin, destination, site):
        super().__init__(origin, destination, site)
        self.struck = Counter()  # The faults that it has come through, by kind.
        self.process = None
        self.writer = None
        site.pipeline.write_text(self.document("30ms"))
        self._log = site.folder / "log"
        self._log.touch()
        self._log_start = 0

    @property
    def servers(self):
        return {self.origin.server, self.destination.server} - {None}

    @contextmanager
    def running(self):
        """Data flows in the block. After it, the destination must equal the source."""
        with Writer(self.origin) as self.writer:
            self.start()
            for _ in range(2):
                self.await_flow()
            yield
        self.origin.write()  # Settles whether the last step was stored.
        self.wait_while_running(self.difference)
        self.process.signal(signal.SIGTERM)
        assert self.process.wait(_PATIENCE_SECONDS).status == 0, "it did not stop cleanly"
        wait_for(self.difference)

    def start(self):
        output = self.destination.output or self._log
        self.note("start")
        with self._log.open("ab") as log, output.open("ab") as out:
            arguments = ["run", self.site.pipeline, "--state", self.site.state, "--verbose"]
            self.process = self.site.levada.spawn(
                *arguments, env=self.site.disk.variables, stdout=out, stderr=log
            )

    def kill(self):
        assert self.process.kill().status == -signal.SIGKILL, "it had ended by itself"

    def await_flow(self):
        """Returns once a step that is yet to be written has arrived."""
        wanted = self.origin.version + 2
        self.writer.hurry()
        self.wait_while_running(
            lambda: not self.has_delivered(wanted) and f"version {wanted} has not arrived"
        )

    def wait_while_running(self, complaint):
        def checked():
            assert self.process.running, f"it ended with status {self.process.wait().status}"
            return complaint()

        wait_for(checked)

    def hint_after_stop(self, cause):
        """Waits for the process to stop by itself, naming that cause, and gives the way out that it names."""
        wait_for(lambda: self.process.running and "it has not stopped")
        status = self.process.wait().status
        assert status in (1, 78), f"it ended with status {status}"
        said = _LAST_WORDS.search(self.log_since_note())
        assert said, "it gave no way out"
        assert re.search(cause, said[1]), f"it did not name the cause, {cause!r}"
        return said[2]

    def note(self, text):
        with self._log.open("a") as log:
            log.write(f"==== {text}, at version {self.origin.version}\n")
            self._log_start = log.tell()

    def log_since_note(self):
        return self._log.read_bytes()[self._log_start :].decode(errors="replace")

    def story(self):
        lines = self._log.read_text(errors="replace").splitlines()
        return "\n".join([f"{self._log} ends:", *(line[:300] for line in lines[-15:])])
