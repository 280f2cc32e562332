"""The examples of docs/formats.md."""

from pathlib import Path

from harness.installs import REPOSITORY
from harness.levada import Levada, Outcome

MANUAL = (REPOSITORY / "docs/formats.md").read_text()


def example(heading: str, language: str) -> str:
    """The first block of that language under the heading."""
    section = MANUAL[MANUAL.index(f"# {heading}\n") :]
    return section.split(f"```{language}\n")[1].split("```")[0]


def run_example(levada: Levada, heading: str, source: str, directory: Path) -> Outcome:
    """Runs the pipeline file under the heading once, on another source."""
    file = directory / "example.yaml"
    file.write_text(example(heading, "yaml").replace("mysql://cdc@db1/shop", source))
    return levada.run("run", file, "--once").check()
