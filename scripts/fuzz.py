"""Runs the fuzzers that `make fuzz` built, one for each src/**/NAME_fuzz.cc.

NAME_fuzz.dict beside the source is its dictionary. tests/fuzz_seeds/NAME.py, given a directory as its
argument, fills that with first inputs. What a fuzzer learns stays in build/fuzz/corpus for the next run.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.installs import REPOSITORY, cached

BUILD = REPOSITORY / "build/fuzz"

# An input that hangs or exhausts memory is as much a fault as one that crashes.
LIMITS = ["-timeout=10", "-rss_limit_mb=2048", "-malloc_limit_mb=1024"]


def seeds(name: str) -> list[Path]:
    generator = REPOSITORY / f"tests/fuzz_seeds/{name}.py"
    if not generator.exists():
        return []
    scripts = b"".join(script.read_bytes() for script in sorted(generator.parent.glob("*.py")))
    directory = f"fuzz-seeds/{name}-{hashlib.sha256(scripts).hexdigest()[:8]}"
    return [cached(directory, lambda empty: subprocess.check_call([sys.executable, generator, empty]))]


def survives(name: str, source: Path, seconds: int) -> bool:
    program = BUILD / "fuzzers" / source.stem
    corpus, faults = BUILD / "corpus" / name, BUILD / "faults"
    for directory in (corpus, faults):
        directory.mkdir(parents=True, exist_ok=True)
    options = [*LIMITS, f"-max_total_time={seconds}", f"-artifact_prefix={faults}/{name}-"]
    if (dictionary := source.with_suffix(".dict")).exists():
        options.append(f"-dict={dictionary}")

    done = subprocess.run(
        [program, *options, corpus, *seeds(name)],
        env={"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    progress = list(re.finditer(r"^#(\d+)\s+\w+\s+cov: (\d+).*\n", done.stdout, re.MULTILINE))
    if done.returncode == 0:
        runs, edges = map(int, progress[-1].groups())
        print(f"{name}: no fault in {runs:,} inputs, which reached {edges:,} edges", flush=True)
    else:
        report = done.stdout[progress[-1].end() if progress else 0 :]
        print(f"{report}{name}: FAILED. To repeat it, give {program} the file named above", flush=True)
    return done.returncode == 0


def main() -> int:
    sources = {file.stem.removesuffix("_fuzz"): file for file in (REPOSITORY / "src").rglob("*_fuzz.cc")}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", choices=sorted(sources), help="default: all")
    parser.add_argument("--seconds", type=int, default=60, help="for each fuzzer")
    args = parser.parse_args()

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        names = args.names or sorted(sources)
        results = list(pool.map(lambda name: survives(name, sources[name], args.seconds), names))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
