"""Seeded random columns of every type that a server has, and values for them that favour the edges."""

import json
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

_ALPHABETS = (
    "abc xyz019",
    "a \"\\/'%_,\0\b\f\n\r\t\x1f\x7f",
    "aéüßñ€",
    "aжЯω",
    "a张三日本語한",
    "a😀𝄞\u2028",
)
_CHARSETS = (
    "utf8mb4",
    "utf8mb4",
    "utf8",
    "latin1",
    "ascii",
    "gbk",
    "sjis",
    "koi8r",
    "ucs2",
    "utf16",
    "utf32",
)
_SHAPES = ("POINT(1 2)", "LINESTRING(0 0,1.5 1)", "POLYGON((0 0,1 0,1 1,0 0))", "MULTIPOINT(1 1,2 2)")


@dataclass(frozen=True)
class RandomColumn:
    """`literal` gives SQL for a new value each time. Some fit only when sql_mode is ALLOW_INVALID_DATES."""

    definition: str
    literal: Callable[[], str]


def text_literal(text: str) -> str:
    return f"_utf8mb4 x'{text.encode().hex()}'"


class RandomColumns:
    def __init__(self, random: Random, flavour: str) -> None:
        self._random = random
        self._kinds = [self.integer, self.real, self.decimal, self.bit, self.temporal, self.temporal]
        self._kinds += [self.text, self.text, self.binary, self.labelled, self.geometry]
        self._kinds += [self.address, self.compressed] if flavour == "mariadb" else [self.json]
        self._kinds += [self.vector] if flavour == "9" else []

    def any(self) -> RandomColumn:
        return self._random.choice(self._kinds)()

    def integer(self) -> RandomColumn:
        sizes = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64}
        name, bits = self._random.choice(list(sizes.items()))
        sign = self._random.choice(["", "", " UNSIGNED", " ZEROFILL"])
        least = 0 if sign else -(1 << (bits - 1))
        return RandomColumn(name + sign, lambda: str(self._between(least, least + (1 << bits) - 1)))

    def real(self) -> RandomColumn:
        scale = self._between(0, 30)
        size = self._random.choice(["", "", f"({scale + self._between(1, 30)}, {scale})"])
        return RandomColumn(self._random.choice(["FLOAT", "DOUBLE"]) + size, lambda: f"{self._double():.17e}")

    def decimal(self) -> RandomColumn:
        precision = self._between(1, 65)
        scale = self._between(0, min(precision, 30))

        def literal() -> str:
            digits = f"{self._between(0, 10**precision - 1):0{precision}}"
            sign = self._random.choice("+-") if digits.strip("0") else ""
            return f"'{sign}0{digits[: precision - scale]}.{digits[precision - scale :]}'"

        return RandomColumn(
            f"DECIMAL({precision}, {scale}){self._random.choice(['', '', ' ZEROFILL'])}", literal
        )

    def bit(self) -> RandomColumn:
        bits = self._between(1, 64)
        return RandomColumn(f"BIT({bits})", lambda: str(self._between(0, (1 << bits) - 1)))

    def temporal(self) -> RandomColumn:
        scale = self._random.randint(0, 6)

        def instant() -> str:
            return f"FROM_UNIXTIME({self._between(1, 2**31 - 2)}.{self._between(0, 999999):06})"

        return self._random.choice(
            [
                RandomColumn("YEAR", lambda: str(self._between(1900, 2155))),
                RandomColumn("DATE", lambda: f"'{self._date()}'"),
                RandomColumn(
                    f"TIME({scale})", lambda: f"'{self._random.choice(['', '-'])}{self._clock(837)}'"
                ),
                RandomColumn(f"DATETIME({scale})", lambda: f"'{self._date()} {self._clock(23)}'"),
                RandomColumn(
                    f"TIMESTAMP({scale})", lambda: instant() if self._random.random() < 0.9 else "0"
                ),
            ]
        )

    def text(self) -> RandomColumn:
        length = self._between(0, 255)
        name = self._random.choice([f"CHAR({length})", f"VARCHAR({length})", self._large("TEXT")])
        charset = self._random.choice(_CHARSETS)
        if name == "TINYTEXT":
            length //= 4  # MySQL 5.7 would cut a longer value inside a character.
        # Converted first, since servers differ in what they make of a character that a column lacks.
        return RandomColumn(
            f"{name} CHARACTER SET {charset}",
            lambda: f"CONVERT({text_literal(self._text(length))} USING {charset})",
        )

    def binary(self) -> RandomColumn:
        length = self._between(0, 255)
        name = self._random.choice([f"BINARY({length})", f"VARBINARY({length + 9})", self._large("BLOB")])
        return RandomColumn(name, lambda: f"x'{self._bytes(self._between(0, length)).hex()}'")

    def labelled(self) -> RandomColumn:
        is_set = self._random.random() < 0.5
        count = self._between(1, 64 if is_set else 300)
        endings = ["", "é", '"', " b", "''", "\\\\"]
        labels = ", ".join(f"'m{i}{self._random.choice(endings)}'" for i in range(count))
        charset = self._random.choice(["utf8mb4", "latin1"])
        most = (1 << count) - 1 if is_set else count
        return RandomColumn(
            f"{'SET' if is_set else 'ENUM'}({labels}) CHARACTER SET {charset}",
            lambda: str(self._between(0, most)),
        )

    def geometry(self) -> RandomColumn:
        return RandomColumn("GEOMETRY", lambda: f"ST_GeomFromText('{self._random.choice(_SHAPES)}')")

    def json(self) -> RandomColumn:
        return RandomColumn("JSON", self.json_literal)

    def vector(self) -> RandomColumn:
        length = self._between(1, 20)

        def literal() -> str:
            values = [math.fmod(self._double(), 1e38) for _ in range(self._between(1, length))]
            return f"x'{struct.pack(f'<{len(values)}f', *values).hex()}'"

        return RandomColumn(f"VECTOR({length})", literal)

    def address(self) -> RandomColumn:
        def inet6() -> str:
            words = (self._random.choice([0, 0, 0, 0xFFFF, self._between(0, 0xFFFF)]) for _ in range(8))
            return "'" + ":".join(f"{word:x}" for word in words) + "'"

        return self._random.choice(
            [
                RandomColumn("UUID", lambda: f"'{self._bytes(16).hex()}'"),
                RandomColumn("INET4", lambda: "'" + ".".join(map(str, self._bytes(4))) + "'"),
                RandomColumn("INET6", inet6),
            ]
        )

    def compressed(self) -> RandomColumn:
        name = self._random.choice(["VARCHAR(255)", "VARBINARY(254)", "VARBINARY(255)", "TEXT", "LONGBLOB"])
        return RandomColumn(
            f"{name} COMPRESSED", lambda: f"REPEAT({text_literal(self._text(5))}, {self._between(0, 300)})"
        )

    def json_literal(self, depth: int = 0) -> str:
        """SQL for a JSON document of MySQL's, with values of the SQL types that it can embed."""
        if depth < 3 and self._random.random() < 0.6:
            members = [self.json_literal(depth + 1) for _ in range(self._random.randint(0, 4))]
            if self._random.random() < 0.5:
                return f"JSON_ARRAY({', '.join(members)})"
            return (
                f"JSON_OBJECT({', '.join(f'{text_literal(self._text(6))}, {member}' for member in members)})"
            )
        bits = self._random.choice([15, 16, 31, 32, 63])
        day = f"{self._between(1000, 9999)}-{self._between(1, 12)}-{self._between(1, 28)}"
        scalars = [
            self._random.choice(["'null'", "'true'", "'false'"]),
            str(self._between(-(1 << bits), (1 << bits) - 1)),
            f"CAST({self._between(0, (2 << bits) - 1)} AS UNSIGNED)",
            f"{self._double():.17e}",
            f"{self._between(-(10**30), 10**30)}.{self._between(0, 10**20)}",
            text_literal(json.dumps(self._text(200))),
            f"DATE '{day}'",
            f"TIME '{self._random.choice(['', '-'])}{self._clock(837)}'",
            f"TIMESTAMP '{day} {self._clock(23)}'",
            f"x'{self._bytes(self._between(0, 130)).hex()}'",
        ]
        return f"CAST({self._random.choice(scalars)} AS JSON)"

    def _between(self, least: int, most: int) -> int:
        """Either end, something short, or anything."""
        short = self._random.choice([1, -1]) * self._random.getrandbits(
            self._random.randint(0, most.bit_length())
        )
        anything = self._random.randint(least, most)
        return self._random.choice(
            [least, most, short if least <= short <= most else anything, anything, anything]
        )

    def _double(self) -> float:
        anything: float = struct.unpack("d", self._random.randbytes(8))[0]
        typed: float = self._between(-(10**12), 10**12) / 10 ** self._random.randint(0, 8)
        scaled = float(f"{self._between(-(10**17), 10**17)}e{self._random.randint(-35, 5)}")
        power = float(f"1e{self._random.randint(-20, 25)}")
        return self._random.choice([anything if math.isfinite(anything) else 0.0, typed, scaled, power])

    def _date(self) -> str:
        return f"{self._between(0, 9999):04}-{self._between(0, 12):02}-{self._between(0, 31):02}"

    def _clock(self, hours: int) -> str:
        whole = ":".join(f"{self._between(0, most):02}" for most in (hours, 59, 59))
        return f"{whole}.{self._between(0, 999999):06}"

    def _text(self, longest: int) -> str:
        return "".join(self._random.choices(self._random.choice(_ALPHABETS), k=self._between(0, longest)))

    def _bytes(self, count: int) -> bytes:
        """Often with zeros or spaces at the end, which is where the binlog trims."""
        head = self._random.randbytes(self._between(0, count))
        return head.ljust(count, self._random.choice([b"\0", b"\0", b" "]))

    def _large(self, kind: str) -> str:
        return self._random.choice(["TINY", "", "MEDIUM", "LONG"]) + kind
