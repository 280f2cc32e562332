#!/usr/bin/env python3
"""Derives the tables under src/databases/mysql/text/generated from real servers.

It starts every server that the tests know and asks each what every character becomes in utf8mb4, which
character set every collation number belongs to, and how names are folded. Servers that disagree are an error.
Run it when the tests gain a server: `python scripts/generate_charsets.py`.
"""

import itertools
import struct
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

from harness.mysql_server import FLAVOURS, MySqlServer  # noqa: E402

OUTPUT = REPOSITORY / "src/databases/mysql/text/generated"
BANNER = "// Written by scripts/generate_charsets.py."

# The character sets that need no table, with their Charset::Encoding.
UNICODE = {
    "binary": "kUtf8",
    "utf8mb4": "kUtf8",
    "utf8mb3": "kUtf8Bmp",
    "ucs2": "kUcs2",
    "utf16": "kUtf16",
    "utf16le": "kUtf16Le",
    "utf32": "kUtf32",
}

# The values that each byte of a sequence may take. code_page.cc lays its tables out in the same way.
type Form = tuple[range, ...]
LEAD, DIGIT, EUC = range(0x81, 0xFF), range(0x30, 0x3A), range(0xA1, 0xFF)
ONE: Form = (range(0x100),)
TWO: Form = (LEAD, range(0x40, 0xFF))
THREE: Form = (range(0x8F, 0x90), EUC, EUC)
FOUR: Form = (LEAD, DIGIT, LEAD, DIGIT)
FORMS = {1: [ONE], 2: [ONE, TWO], 3: [ONE, TWO, THREE], 4: [ONE, TWO, FOUR]}

NOT_A_CHARACTER = 0xFFFFFFFF


@dataclass
class Facts:
    widths: dict[str, int] = field(default_factory=dict)
    code_points: dict[str, list[int]] = field(default_factory=dict)
    mysql_collations: dict[int, str] = field(default_factory=dict)
    mariadb_collations: dict[int, str] = field(default_factory=dict)
    lower_case: dict[int, int] = field(default_factory=dict)


def agree[K, V](known: dict[K, V], found: Iterable[tuple[K, V]], server: MySqlServer) -> None:
    for key, value in found:
        if known.setdefault(key, value) != value:
            sys.exit(f"{server.flavour} disagrees with an earlier server about {key}")


def canonical(charset: str) -> str:
    return "utf8mb3" if charset == "utf8" else charset


def read_form(server: MySqlServer, charset: str, form: Form) -> list[int]:
    """The code point of each sequence of the form, in order."""
    raw = f"CONCAT({', '.join(f'b{i}.byte' for i in range(len(form)))})"
    text = f"CONVERT({raw} USING {charset})"
    tables = ", ".join(f"bytes b{i}" for i in range(len(form)))
    bounds = " AND ".join(f"b{i}.n BETWEEN {r.start} AND {r.stop - 1}" for i, r in enumerate(form))
    found = dict(
        server.query(
            f"SELECT {raw}, ORD(CONVERT(CONVERT({text} USING utf8mb4) USING utf32)) FROM {tables}"
            f" WHERE {bounds} AND HEX({text}) = HEX({raw}) AND CHAR_LENGTH({text}) = 1"
        )
    )
    if form == ONE:
        # Servers differ on whether a stray byte is a character, but none makes it more than a question mark.
        return [0, *(found.get(bytes([byte])) or ord("?") for byte in range(1, 0x100))]
    return [found.get(bytes(sequence), NOT_A_CHARACTER) for sequence in itertools.product(*form)]


def read_lower_case(server: MySqlServer) -> Iterator[tuple[int, int]]:
    letter = "CONVERT(CONVERT(CONCAT(high.byte, low.byte) USING ucs2) USING utf8)"
    yield from server.query(
        f"SELECT high.n * 256 + low.n, ORD(CONVERT(LOWER({letter}) USING utf32)) FROM bytes high, bytes low"
        " WHERE high.n NOT BETWEEN 0xD8 AND 0xDF"
    )


def learn(server: MySqlServer, facts: Facts) -> None:
    server.create_database()
    server.execute(
        "SET sql_mode = ''",
        "CREATE TABLE bytes (n INT PRIMARY KEY, byte VARBINARY(1))",
        "INSERT INTO bytes VALUES " + ", ".join(f"({n}, x'{n:02x}')" for n in range(256)),
    )
    rows = server.query("SELECT character_set_name, maxlen FROM information_schema.character_sets")
    widths = {canonical(charset): width for charset, width in rows}
    agree(facts.widths, widths.items(), server)
    for charset in widths.keys() - UNICODE.keys():
        table = [point for form in FORMS[widths[charset]] for point in read_form(server, charset, form)]
        agree(facts.code_points, [(charset, table)], server)

    # MariaDB lists the collations that several character sets share only in the longer-named table.
    view = "collation_character_set_applicability" if server.is_mariadb else "collations"
    rows = server.query(f"SELECT id, character_set_name FROM information_schema.{view}")
    collations = facts.mariadb_collations if server.is_mariadb else facts.mysql_collations
    agree(collations, ((number, canonical(charset)) for number, charset in rows), server)
    agree(facts.lower_case, read_lower_case(server), server)


def pack(code_points: list[int]) -> bytes:
    """A zstd frame of the steps between code points, 32 bits each: every lowest byte first, and so on."""
    steps = [(b - a) & 0xFFFFFFFF for a, b in itertools.pairwise([0, *code_points])]
    words = struct.pack(f"<{len(steps)}I", *steps)
    planes = b"".join(words[i::4] for i in range(4))
    command = ["zstd", "-19", "--quiet", f"--stream-size={len(planes)}"]
    return subprocess.run(command, input=planes, stdout=subprocess.PIPE, check=True).stdout


def collation_lines(collations: dict[int, str]) -> Iterator[str]:
    """Runs of consecutive numbers that have one character set."""
    numbered = enumerate(sorted(collations))
    for (_, charset), run in itertools.groupby(numbered, lambda n: (n[1] - n[0], collations[n[1]])):
        numbers = [number for _, number in run]
        yield f'{{{numbers[0]}, {numbers[-1]}, "{charset}"}},'


def lower_case_lines(lower_case: dict[int, int]) -> Iterator[str]:
    """Runs of evenly spaced capitals whose small letters are the same distance away."""
    runs: list[tuple[list[int], int]] = []
    for capital, small in sorted(lower_case.items()):
        if capital == small:
            continue
        run, shift = runs[-1] if runs else ([], 0)
        if shift == small - capital and capital - run[-1] in ((run[1] - run[0],) if run[1:] else (1, 2)):
            run.append(capital)
        else:
            runs.append(([capital], small - capital))
    for run, shift in runs:
        yield f"{{{run[0]:#06x}, {run[-1]:#06x}, {run[1] - run[0] if run[1:] else 1}, {shift}}},"


def write_lines(name: str, lines: Iterable[str]) -> None:
    (OUTPUT / name).write_text("\n".join([BANNER, *lines, ""]))


def write(facts: Facts) -> None:
    OUTPUT.mkdir(exist_ok=True)
    frames = b""
    lines = []
    for charset, width in sorted(facts.widths.items()):
        frame = b"" if charset in UNICODE else pack(facts.code_points[charset])
        place = f", {len(frames)}, {len(frame)}" if frame else ""
        lines.append(f'{{"{charset}", {width}, Encoding::{UNICODE.get(charset, "kCodePage")}{place}}},')
        frames += frame
    (OUTPUT / "code_pages.zst").write_bytes(frames)
    write_lines("charsets.inc", lines)
    write_lines("mysql_collations.inc", collation_lines(facts.mysql_collations))
    write_lines("mariadb_collations.inc", collation_lines(facts.mariadb_collations))
    write_lines("lower_case.inc", lower_case_lines(facts.lower_case))


def main() -> None:
    facts = Facts()
    for flavour in FLAVOURS:
        print(f"asking {flavour}", file=sys.stderr)
        with MySqlServer(flavour) as server:
            learn(server, facts)
    write(facts)


if __name__ == "__main__":
    main()
