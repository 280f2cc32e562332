"""Builds levada with sanitizers into build/SANITIZER, and runs the unit and end-to-end tests on that.

`address` also looks for leaks and undefined behaviour. A report from any process fails the run, also from one
that a test kills or expects to fail. Reports stay in build/SANITIZER/reports until the next run.
"""

import argparse
import os
import shutil
import subprocess
import sys

from harness import sanitizers
from harness.installs import REPOSITORY


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--jobs", default=str(os.process_cpu_count()), help="compilers or unit tests at a time"
    )
    parser.add_argument("--no-unit-tests", action="store_true")
    parser.add_argument("sanitizer", choices=["address", "thread"])
    parser.add_argument("pytest", nargs=argparse.REMAINDER, help="pytest's arguments (default: every test)")
    args = parser.parse_args()

    reports = sanitizers.reports_folder(args.sanitizer)
    build = reports.parent
    targets = ["levada", *([] if args.no_unit_tests else ["test_programs"])]
    for command in (
        ["cmake", "--preset", args.sanitizer, "--log-level=WARNING"],
        ["cmake", "--build", str(build), "--parallel", args.jobs, "--target", *targets],
    ):
        if status := subprocess.call(command, cwd=REPOSITORY):
            return status

    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir()
    os.environ.update(
        sanitizers.variables(reports), LEVADA=str(build / "levada"), LEVADA_SANITIZER=args.sanitizer
    )
    unit_tests = ["ctest", "--test-dir", str(build), "--parallel", args.jobs, "--output-on-failure"]
    statuses = [
        0 if args.no_unit_tests else subprocess.call(unit_tests),
        subprocess.call(["pytest", *args.pytest]),
    ]
    if found := sanitizers.reports_in(reports):
        print(f"{found}\nThe {args.sanitizer} sanitizer found faults; its reports are in {reports}")
        return 1
    return max(map(abs, statuses))


if __name__ == "__main__":
    sys.exit(main())
