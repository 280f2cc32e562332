"""What the tests need to know when the binary is built with sanitizers, as by scripts/sanitize.py."""

import math
import os
from pathlib import Path

from harness.installs import REPOSITORY

# "address", "thread", or None for the ordinary build.
SANITIZER = os.environ.get("LEVADA_SANITIZER")

SUPPRESSIONS = Path(__file__).with_name("suppressions")

# With handle_abort, a failed assertion leaves a report too.
OPTIONS = {
    "ASAN_OPTIONS": "handle_abort=1:detect_stack_use_after_return=1:strict_init_order=1",
    "LSAN_OPTIONS": f"suppressions='{SUPPRESSIONS}/leaks.txt':print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": f"handle_abort=1:second_deadlock_stack=1:suppressions='{SUPPRESSIONS}/races.txt'",
}


def reports_folder(sanitizer: str) -> Path:
    return REPOSITORY / "build" / sanitizer / "reports"


def variables(folder: Path) -> dict[str, str]:
    """With these, each process writes its reports into `folder`, whatever becomes of its output."""
    return {
        **{name: f"{options}:log_path='{folder}/report'" for name, options in OPTIONS.items()},
        # The sanitizers cannot see into Arrow's own allocator.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }


def reports_in(folder: Path) -> str:
    files = sorted(folder.rglob("report.*"))
    return "\n".join(f"{file}:\n{file.read_text(errors='replace')}" for file in files)


def memory_bound(megabytes: float) -> float:
    """A limit on levada's memory. None applies under a sanitizer, whose own memory is most of it."""
    return math.inf if SANITIZER else megabytes
