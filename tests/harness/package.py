"""levada as it is installed."""

import functools
import sys
import tempfile
from pathlib import Path

from harness.installs import REPOSITORY
from harness.levada import levada_binary
from harness.processes import check_output


def package(*arguments: str | Path) -> str:
    """Runs scripts/package.py on the binary under test."""
    script = REPOSITORY / "scripts/package.py"
    return check_output([sys.executable, script, "--binary", levada_binary(), *arguments]).strip()


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="levada-package-")


@functools.cache
def archive() -> Path:
    """What `make package` makes. It is made once, and goes with this process."""
    return Path(package("archive", _scratch().name))
