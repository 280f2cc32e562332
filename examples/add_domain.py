"""An `exec` transform that adds the domain of each row's `email` as a column of its own.

To write another, change `transform`. docs/transforms.md describes the protocol.
"""

import os
import sys

import pyarrow as pa


def transform(rows: pa.Table) -> pa.Table:
    """May add, change or drop any column but `__row__`, and leave out or repeat rows."""
    domains = [email and email.rpartition("@")[2].lower() for email in rows["email"].to_pylist()]
    # The first request has no rows to infer a type from.
    return rows.append_column("domain", pa.array(domains, pa.string()))


def main() -> None:
    with os.fdopen(sys.stdin.fileno(), "rb") as requests, os.fdopen(sys.stdout.fileno(), "wb") as answers:
        sys.stdout = sys.stderr  # A stray print would corrupt the answers.
        while requests.peek(1):
            answer = transform(pa.ipc.open_stream(requests).read_all())
            with pa.ipc.new_stream(answers, answer.schema) as stream:
                stream.write_table(answer)
            answers.flush()


if __name__ == "__main__":
    main()
