"""The fenced examples of the pages, and the commands in them."""

import re
import shlex
import subprocess
import textwrap
from dataclasses import dataclass

from harness.installs import REPOSITORY

# Output, and languages that other tests judge. A block in any other fails the test of the manual.
NOT_RUN = ("", "text", "json", "sql", "python", "ini", "console", "promql")


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"

    @property
    def file_name(self) -> str | None:
        """That which a first line such as `# orders.yaml` gives it."""
        named = re.match(r"# ([\w./-]+\.yaml)\b", self.text)
        return named[1] if named else None

    @property
    def is_alert_rules(self) -> bool:
        """Which test_monitoring.py holds against the metrics."""
        return self.text.startswith("groups:")

    @property
    def is_test(self) -> bool:
        return bool(re.search(r"^input:", self.text, re.MULTILINE))


def all_blocks() -> list[Block]:
    blocks = []
    for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]:
        text = page.read_text()
        for found in re.finditer(r"^ *```(.*?)\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE):
            line = text.count("\n", 0, found.start()) + 1
            blocks.append(Block(str(page.relative_to(REPOSITORY)), line, found[1], textwrap.dedent(found[2])))
    return [block for block in blocks if block.language not in NOT_RUN and not block.is_alert_rules]


def commands_of(script: str) -> list[str]:
    """Each whole command, however many lines it takes."""
    commands, pending = [], ""
    for line in script.replace("\\\n", " ").splitlines():
        pending += f"{line}\n"
        check = subprocess.run(["bash", "-n"], input=pending, text=True, capture_output=True, check=False)
        if check.returncode == 0 and not check.stderr:
            commands += [pending.strip()] if shlex.split(pending, comments=True) else []
            pending = ""
    assert not pending, f"Bash cannot parse: {pending}"
    return commands
