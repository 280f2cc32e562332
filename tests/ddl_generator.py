"""Seeded DDL that tries every way of shaping a table. Some of it is invalid, and the server says which."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

type Table = Mapping[str, Any]
type Tables = Mapping[tuple[str, str], Table]

TABLES = ["t", "u", "orders", "select", "2024", "t_1"]
ODD_TABLES = ["T", "a b", "q`q", "é表"]
COLUMNS = [
    *"abcdef",
    *["a_2", "id", "Name", "key", "first", "after", "primary", "charset", "comment", "1e3", "9x", "x y"],
    *["q`q", "É", "表", "vector", "period", "serial", "text", "type"],
]
INDEXES = ["k1", "k2", "a", "b", "a_2", "index", "Ü"]
RESERVED = {"select", "key", "primary", "index", "2024", "1e3"}
CHARSETS = ["latin1", "utf8", "utf8mb4", "gbk", "ascii", "utf16", "ucs2", "binary", "sjis", "cp1251"]
COLLATIONS = ["latin1_bin", "utf8_general_ci", "utf8mb4_bin", "gbk_chinese_ci", "utf16_bin", "`binary`"]
LABELS = [
    "'a'",
    "'b c'",
    "'pad  '",
    "''",
    "'it''s'",
    r"'back\\slash'",
    r"'tab\tend'",
    "'/*'",
    "'--; )'",
    r"'5\%'",
]
INTEGERS = [
    "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "INTEGER", "BIGINT", "INT1", "INT2", "INT3", "INT4", "INT8",
    "MIDDLEINT",
]  # fmt: skip
PLAIN_TYPES = [
    "BOOL", "BOOLEAN", "FLOAT", "FLOAT(10)", "FLOAT(30)", "FLOAT(7,3)", "FLOAT4", "FLOAT8", "REAL",
    "REAL(9,2)", "DOUBLE", "DOUBLE PRECISION", "DOUBLE(12,4) UNSIGNED", "DECIMAL", "DEC(5)", "NUMERIC(20,6)",
    "FIXED(65,30)", "DECIMAL(8,2) ZEROFILL", "DECIMAL(0)", "BIT", "BIT(17)", "YEAR", "YEAR(4)", "DATE",
    "TIME", "TIME(3)", "DATETIME", "DATETIME(6)", "TIMESTAMP", "TIMESTAMP(2)", "BINARY", "BINARY(16)",
    "VARBINARY(40)", "TINYBLOB", "BLOB", "BLOB(100)", "BLOB(70000)", "MEDIUMBLOB", "LONGBLOB",
    "LONG VARBINARY", "JSON", "GEOMETRY", "POINT", "MULTIPOLYGON", "NCHAR", "NCHAR(5)", "NATIONAL CHAR(3)",
    "NATIONAL VARCHAR(9)", "NVARCHAR(12)", "NCHAR VARYING(4)", "NCHAR VARCHAR(6)",
    "NATIONAL CHARACTER VARYING(7)", "SERIAL",
]  # fmt: skip
TEXT_TYPES = [
    "CHAR", "CHAR(0)", "CHAR(10)", "CHARACTER(4)", "VARCHAR(3)", "VARCHAR(20)", "VARCHAR(20)", "VARCHAR(150)",
    "CHAR VARYING(8)", "CHARACTER VARYING(30)", "VARCHAR(900)", "VARCHAR(70000)", "TINYTEXT", "TEXT",
    "TEXT(60)", "TEXT(100)", "TEXT(30000)", "MEDIUMTEXT", "LONGTEXT", "LONG", "LONG VARCHAR",
]  # fmt: skip
OPTIONS = [
    "COMMENT 'charset latin1, like (this'",
    "ROW_FORMAT=DYNAMIC",
    "AUTO_INCREMENT = 7",
    "STATS_PERSISTENT=DEFAULT",
    "PACK_KEYS 1",
    "ENGINE=InnoDB",
    "MAX_ROWS=100 MIN_ROWS=1",
]
ACTIONS = ["CASCADE", "SET NULL", "RESTRICT", "NO ACTION"]
NOISE = [" /* , drop a */ ", " -- rename\n", " # x'\n", "\n\t", " /*!99999 nonsense */ ", " /*+ hint */ "]


@dataclass(frozen=True)
class Session:
    """The settings under which statements are written."""

    database: str = ""
    sql_modes: tuple[str, ...] = ()
    charset: str = "utf8mb4"
    explicit_defaults: bool = True
    foreign_key_checks: bool = True


class DdlGenerator:
    """Odd seeds make foreign keys.

    Servers lose foreign keys, or crash, when their tables are renamed and rebuilt at once, have names that
    differ only in case or must be escaped on disk, or are declared in Shift JIS. Only even seeds try those.
    """

    def __init__(self, seed: int, flavour: str, databases: Sequence[str]) -> None:
        self.with_foreign_keys = seed % 2 == 1
        self.table_names = TABLES if self.with_foreign_keys else TABLES + ODD_TABLES
        self.random = random.Random(seed)
        self.databases = databases
        self.mariadb = flavour == "mariadb"
        self.old = flavour == "5.7"
        self.flavour = flavour
        self.session = Session()
        self.tables: Tables = {}
        self.constraints = 0

    def new_session(self) -> Session:
        modes = [
            "ANSI_QUOTES",
            "NO_BACKSLASH_ESCAPES",
            "REAL_AS_FLOAT",
            *(["ORACLE"] if self.mariadb else []),
        ]
        self.session = Session(
            self.databases[0],
            tuple(mode for mode in modes if self.chance(0.15)),
            self.pick(["utf8mb4", "utf8mb4", "utf8mb4", "gbk", "gbk" if self.with_foreign_keys else "sjis"]),
            self.chance(0.7),
            self.chance(0.8) or self.old or self.mariadb,  # These lose keys that refer to nothing.
        )
        return self.session

    def statement(self, tables: Tables) -> str:
        """A statement that is likely to be valid, given the tables that there are."""
        self.tables = tables
        if len(tables) < 3:
            return self.create_table()
        makers: dict[Callable[[], str], int] = {
            # Without checks, ALTER TABLE leaves foreign keys that refer to nothing.
            self.alter_table: 60 * self.session.foreign_key_checks,
            self.create_table: 14,
            self.copy_table: 4,
            self.rename_tables: 0 if self.has_orphan_key() else 6,
            self.index_statement: 6,
            self.partition_statement: 2,
            self.database_statement: 2,
            self.drop_tables: len(tables),
            self.other_statement: 2,
        }
        statement = self.random.choices(list(makers), list(makers.values()))[0]()
        if self.mariadb and self.chance(0.05):
            return f"SET STATEMENT max_statement_time=(60), lock_wait_timeout=9 FOR {statement}"
        return self.maybe("/* from a tool */ ", 0.1) + statement

    # Choices

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick[T](self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def some[T](self, choices: Sequence[T], most: int) -> list[T]:
        return self.random.sample(choices, min(len(choices), self.random.randint(1, most)))

    def maybe(self, text: str, probability: float = 0.5) -> str:
        return text if self.chance(probability) else ""

    def if_mariadb(self, text: str) -> str:
        return self.maybe(text, 0.25) if self.mariadb else ""

    def gap(self) -> str:
        return self.pick(NOISE) if self.chance(0.08) else " "

    # Names

    def quote(self, name: str) -> str:
        if name.replace("_", "").isalnum() and name.lower() not in RESERVED and self.chance(0.6):
            return name
        mark = '"' if "ANSI_QUOTES" in self.session.sql_modes and self.chance(0.5) else "`"
        return mark + name.replace(mark, mark * 2) + mark

    def mention(self, name: str) -> str:
        """A column's or index's name, whose case does not matter."""
        return self.quote(name.swapcase() if self.chance(0.1) else name)

    def table_name(self, name: tuple[str, str]) -> str:
        if name[0] == self.databases[0] and self.chance(0.6):
            return self.quote(name[1])
        return f"{self.quote(name[0])}{self.pick(['.', '.', ' . '])}{self.quote(name[1])}"

    def existing(self) -> tuple[str, str]:
        return self.pick(sorted(self.tables))

    def unused(self) -> tuple[str, str]:
        names = [(database, table) for database in self.databases for table in self.table_names]
        return self.pick([name for name in names if name not in self.tables] or names)

    def unused_column(self, columns: Sequence[str]) -> str:
        taken = {column.lower() for column in columns}
        return self.pick([name for name in COLUMNS if name.lower() not in taken] or COLUMNS)

    # Definitions

    def charset_clause(self) -> str:
        charset = self.pick(CHARSETS)
        return self.pick(
            [
                f"CHARACTER SET {charset}",
                f"CHARSET '{charset}'",
                f"COLLATE {self.pick(COLLATIONS)}",
                "CHAR SET utf8mb4 COLLATE utf8mb4_unicode_ci",
            ]
        )

    def column_type(self) -> str:
        kind = self.random.random()
        if kind < 0.42:
            return "INT" if self.chance(0.7) else self.integer_type()
        if kind < 0.62:
            own = {"mariadb": ["UUID", "INET4", "INET6", "TEXT COMPRESSED"], "9": ["VECTOR", "VECTOR(3)"]}
            oracle = ["VARCHAR2(9)", "NUMBER", "NUMBER(6,2)", "RAW(4)", "CLOB", "mariadb_schema.date"]
            return self.pick(
                PLAIN_TYPES + own.get(self.flavour, []) + oracle * 4 * ("ORACLE" in self.session.sql_modes)
            )
        if kind < 0.9:
            shorthand = self.pick(["BINARY", "ASCII", "UNICODE", "BYTE", "BINARY ASCII"])
            return f"{self.pick(TEXT_TYPES)} {self.pick(['', '', shorthand, self.charset_clause()])}"
        charset = self.pick(["", "", "CHARACTER SET utf8mb4", "COLLATE gbk_bin", "CHARSET latin1"])
        # In Shift JIS the second byte of 表 is a backslash.
        labels = (
            LABELS
            + (["'表'"] if "gbk" in charset or "utf8" in charset else [])
            + (["0x6869", "b'1011010'"] if charset else [])
        )
        return f"{self.pick(['ENUM', 'SET'])}({', '.join(self.some(labels, 4))}) {charset}"

    def integer_type(self) -> str:
        sign = self.pick(["", " UNSIGNED", " SIGNED", " ZEROFILL", " UNSIGNED ZEROFILL"])
        return self.pick(INTEGERS) + self.maybe("(4)", 0.3) + sign

    def column(self, name: str) -> str:
        column_type = self.column_type()
        if column_type == "INT" and self.chance(0.06):
            return f"{self.quote(name)} INT {self.maybe('GENERATED ALWAYS')} AS (1 + (2)) " + self.pick(
                ["", "STORED"]
            )
        attributes = [self.pick(["", "", "NULL", "NOT NULL", "NOT NULL", "DEFAULT NULL"])]
        if column_type == "INT":
            extras = ["DEFAULT -1", "DEFAULT 1.5e1", "DEFAULT '7'", "DEFAULT 0x10", "AUTO_INCREMENT KEY"]
            extras += ["SERIAL DEFAULT VALUE", "CHECK (1 IN (1, 2))", "DEFAULT (1 + 1)", "DEFAULT TRUE"]
            attributes.append(self.maybe(self.pick(extras), 0.2))
            if self.with_foreign_keys and self.chance(0.05):
                return f"{self.quote(name)} INT {self.reference(1)}"
        elif column_type in ("TIMESTAMP", "DATETIME"):
            attributes.append(self.maybe("DEFAULT CURRENT_TIMESTAMP ON UPDATE NOW()"))
        elif column_type.startswith("VARCHAR(20)"):
            attributes.append(self.maybe("DEFAULT _latin1'not' ' null'", 0.3))
        attributes += [self.maybe("COMMENT 'primary key, first'", 0.1), self.maybe("UNIQUE", 0.08)]
        attributes += [self.maybe(self.pick(["PRIMARY KEY", "UNIQUE KEY"]), 0.04)]
        attributes += [self.maybe("/*!80023 INVISIBLE */", 0.05), self.maybe("/*M!100303 INVISIBLE */", 0.02)]
        self.random.shuffle(attributes)
        return self.gap().join([self.quote(name), column_type, *filter(None, attributes)])

    def key_parts(self, columns: Sequence[str]) -> str:
        parts = [
            self.mention(c)
            + self.maybe("(3)", 0.12)
            + self.maybe(" DESC", 0.1 * (not self.with_foreign_keys))
            for c in self.some(columns, 2)
        ]
        if not self.old and not self.mariadb and self.chance(0.06):
            parts.append(f"(({self.quote(self.pick(columns))} + 1))")
        return f"({', '.join(parts)})"

    def key(self, columns: Sequence[str]) -> str:
        options = self.pick(["", "", "", " USING BTREE", " COMMENT 'x' KEY_BLOCK_SIZE=8"])
        parts = self.key_parts(columns) + options
        name = self.if_mariadb("IF NOT EXISTS ") + self.maybe(self.quote(self.pick(INDEXES)), 0.4)
        constraint = self.maybe(f"CONSTRAINT {self.maybe(self.pick(['u1', 'u2']))} ", 0.2)
        return self.pick(
            [
                f"{constraint}PRIMARY KEY {parts}",
                f"{constraint}UNIQUE {self.pick(['', 'KEY', 'INDEX'])} {name} {parts}",
                f"{constraint}UNIQUE {name} {parts}",
                f"{self.pick(['KEY', 'INDEX'])} {name} {self.maybe('USING BTREE', 0.1)} {parts}",
                f"KEY {name} {parts}",
            ]
        )

    def reference(self, width: int) -> str:
        """Refers to a unique key of INT columns if there is one, and to a table that is not there if not."""
        keys = [
            (name, key["columns"])
            for name, table in sorted(self.tables.items())
            for key in table.get("keys", [])
            if len(key["columns"]) == width and set(key["columns"]) <= set(int_columns(table))
        ]
        parent, columns = self.pick(keys or [((self.databases[0], "missing"), ["a", "b"][:width])])
        rules = [f"ON {event} {self.pick(ACTIONS)}" for event in self.some(["DELETE", "UPDATE"], 2)]
        target = f"{self.quote(parent[0])}.{self.quote(parent[1])} ({', '.join(map(self.mention, columns))})"
        return f"REFERENCES {target} {self.maybe(' '.join(rules), 0.7)}"

    def foreign_key(self, candidates: Sequence[str]) -> str:
        columns = self.some(candidates, 1 if self.chance(0.8) else 2)
        self.constraints += 1
        constraint = self.pick(["", "", "CONSTRAINT ", f"CONSTRAINT fk{self.constraints} "])
        index = self.maybe(f"ix{self.constraints}", 0.2)
        return f"{constraint}FOREIGN KEY {index} ({', '.join(map(self.mention, columns))}) " + self.reference(
            len(columns)
        )

    def table_option(self) -> str:
        if self.chance(0.5):
            return self.pick(OPTIONS)
        clause = self.charset_clause()
        return self.maybe("DEFAULT ") + (clause.replace(" SET ", " SET = ") if self.chance(0.3) else clause)

    # Statements

    def create_table(self) -> str:
        names = self.some(COLUMNS, 6)
        definitions = [self.column(name) for name in names]
        integers = [name for name, text in zip(names, definitions, strict=True) if "INT" in text.split()]
        definitions += [self.key(names) for _ in range(self.pick([0, 1, 1, 2]))]
        definitions += [
            self.foreign_key(integers)
            for _ in range(self.pick([0, 1, 2]))
            if integers and self.with_foreign_keys
        ]
        if self.chance(0.2):
            self.random.shuffle(definitions)
        options = [self.table_option() for _ in range(self.pick([0, 1, 2]))] + [
            self.maybe("ENGINE MyISAM", 0.07)
        ]
        verb = self.pick(
            ["CREATE TABLE"] * 4
            + ["CREATE TABLE IF NOT EXISTS", f"CREATE {self.if_mariadb('OR REPLACE')} TABLE"]
        )
        name = (
            self.existing() if self.tables and verb != "CREATE TABLE" and self.chance(0.4) else self.unused()
        )
        return f"{verb} {self.table_name(name)} ({f',{self.gap()}'.join(definitions)}) {' '.join(options)}"

    def copy_table(self) -> str:
        source = self.table_name(self.existing())
        body = self.pick([f"LIKE {source}", f"(LIKE {source})", f"AS SELECT *, 1 AS one FROM {source}"])
        return f"CREATE TABLE {self.maybe('IF NOT EXISTS', 0.2)} {self.table_name(self.unused())} {body}"

    def alter_table(self) -> str:
        name = self.existing()
        table = self.tables[name]
        subjects = self.some([column["name"] for column in table["columns"]], self.pick([1, 2, 4]))
        clauses = [self.alter_clause(table, column) for column in subjects]
        if self.chance(0.05):
            clauses = self.convert(table)
        clauses = list(dict.fromkeys(clauses))
        clauses += filter(None, [self.maybe(self.pick(["ALGORITHM=COPY", "LOCK=SHARED", "FORCE"]), 0.15)])
        return f"ALTER TABLE {self.if_mariadb('IF EXISTS')} {self.table_name(name)} " + f",{self.gap()}".join(
            clauses
        )

    def alter_clause(self, table: Table, old: str) -> str:
        columns = [column["name"] for column in table["columns"]]
        indexes = [index["name"] for index in table.get("keys", []) + table.get("indexes", [])] or ["k1"]
        foreign_keys = [key["name"] for key in table.get("foreign_keys", [])] or ["fk0"]
        renamable = [
            i["name"] for i in table.get("keys", []) + table.get("indexes", []) if "" not in i["columns"]
        ]
        constraints = (
            [key["name"] for key in table.get("keys", [])] + ["c1"] + foreign_keys * (not self.mariadb)
        )
        other, new = self.pick(columns), self.unused_column(columns)
        word = self.maybe("COLUMN ")
        if_exists = self.if_mariadb("IF EXISTS ")
        target = self.mention(new if if_exists and self.chance(0.4) else old)
        place = self.pick(["", "", "FIRST", f"AFTER {self.mention(other)}"])
        integers = int_columns(table) or columns
        clauses: list[tuple[int, Callable[[], str]]] = [
            (14, lambda: f"ADD {word}{self.column(new)} {place}"),
            (
                2 * self.mariadb,
                lambda: f"ADD {word}IF NOT EXISTS {self.column(self.pick([old, new]))} {place}",
            ),
            (
                2,
                lambda: f"ADD {word}({self.column(new)}, {self.column(self.unused_column([*columns, new]))})",
            ),
            (8, lambda: f"DROP {word}{if_exists}{target}"),
            (2, lambda: f"DROP {self.mention(old)}, ADD {self.quote(old)} {self.integer_type()} {place}"),
            (8, lambda: f"MODIFY {word}{if_exists}{self.column(old)} {place}"),
            (5, lambda: f"CHANGE {word}{if_exists}{target} {self.column(new)} {place}"),
            (3, lambda: f"CHANGE {self.mention(self.pick(integers))} {self.quote(new)} INT"),
            (
                2,
                lambda: (
                    f"CHANGE {self.quote(old)} {self.column(other)},"
                    f" CHANGE {self.quote(other)} {self.column(old)} {place}"
                ),
            ),
            (4 * (not self.old), lambda: f"RENAME COLUMN {if_exists}{target} TO {self.quote(new)}"),
            (
                not self.old,
                lambda: (
                    f"RENAME COLUMN {self.quote(old)} TO {self.quote(other)},"
                    f" RENAME COLUMN {self.quote(other)} TO {self.quote(old)}"
                ),
            ),
            (2, lambda: f"ALTER {word}{self.mention(old)} {self.pick(['DROP DEFAULT', 'SET DEFAULT NULL'])}"),
            (14, lambda: f"ADD {self.key(columns)}"),
            (12 * self.with_foreign_keys, lambda: f"ADD {self.foreign_key(integers)}"),
            (6, lambda: f"DROP {self.pick(['KEY', 'INDEX'])} {if_exists}{self.mention(self.pick(indexes))}"),
            (2, lambda: "DROP PRIMARY KEY"),
            (
                5 * self.with_foreign_keys,
                lambda: f"DROP FOREIGN KEY {if_exists}{self.quote(self.pick(foreign_keys))}",
            ),
            (2, lambda: f"DROP CONSTRAINT {if_exists}{self.quote(self.pick(constraints))}"),
            (
                3,
                lambda: (
                    f"RENAME KEY {self.mention(self.pick(renamable or INDEXES))}"
                    f" TO {self.quote(self.pick(INDEXES))}"
                ),
            ),
            (1, lambda: f"ADD CHECK ({self.quote(old)} IS NULL OR 1)"),
            (4, self.table_option),
            (2 * (not self.with_foreign_keys and not self.mariadb), self.rename_clause),
            (1, lambda: self.pick(["DISABLE KEYS", f"ORDER BY {self.quote(old)}", "ENGINE = 'MyISAM'"])),
        ]
        return self.random.choices([make for _, make in clauses], [weight for weight, _ in clauses])[0]()

    def rename_clause(self) -> str:
        return f"RENAME {self.pick(['', 'TO', 'AS'])} {self.table_name(self.unused())}"

    def convert(self, table: Table) -> list[str]:
        """Servers garble labels that they convert, so only tables with none are."""
        if any("labels" in column for column in table["columns"]):
            return ["FORCE"]
        added = f"ADD converted {self.pick(TEXT_TYPES)} {self.maybe(self.charset_clause())}"
        clause = f"CONVERT TO CHARACTER SET {self.pick([*CHARSETS, 'utf8mb4 COLLATE utf8mb4_bin'])}"
        return [clause, added] if self.chance(0.3) else [clause]

    def index_statement(self) -> str:
        name = self.existing()
        table = self.tables[name]
        indexes = [index["name"] for index in table.get("keys", []) + table.get("indexes", [])]
        if indexes and self.chance(0.4):
            return (
                f"DROP INDEX {self.if_mariadb('IF EXISTS')} {self.quote(self.pick(indexes))}"
                f" ON {self.table_name(name)}"
            )
        verb = f"CREATE {self.if_mariadb('OR REPLACE')} {self.maybe('UNIQUE')} INDEX"
        parts = self.key_parts([column["name"] for column in table["columns"]])
        return (
            f"{verb} {self.quote(self.pick(INDEXES))} {self.maybe('USING BTREE', 0.2)}"
            f" ON {self.table_name(name)} {parts}"
        )

    def has_orphan_key(self) -> bool:
        """Whether a foreign key refers to no table. A rename can then part InnoDB from information_schema."""
        keys = (key for table in self.tables.values() for key in table.get("foreign_keys", []))
        return any((key["parent_database"], key["parent_table"]) not in self.tables for key in keys)

    def rename_tables(self) -> str:
        a, b, spare = (
            self.table_name(name) for name in (*self.random.sample(sorted(self.tables), 2), self.unused())
        )
        moves = self.pick(
            [f"{a} TO {spare}", f"{a} TO {spare}, {b} TO {a}", f"{a} TO {spare}, {b} TO {a}, {spare} TO {b}"]
        )
        return f"RENAME TABLE {moves}" if self.chance(0.75) else f"ALTER TABLE {a} {self.rename_clause()}"

    def partition_statement(self) -> str:
        name = self.existing()
        column = self.quote(self.pick(self.tables[name]["columns"])["name"])
        clauses = [f"PARTITION BY KEY ({column}) PARTITIONS 3"] * 2 + ["REMOVE PARTITIONING"] * 2
        clauses += ["TRUNCATE PARTITION p0, p1", "COALESCE PARTITION 1", "ADD PARTITION PARTITIONS 1"]
        return f"ALTER TABLE {self.table_name(name)} {self.pick(clauses)}"

    def drop_tables(self) -> str:
        names = self.some(sorted(self.tables), 2)
        if self.chance(0.3):
            return f"DROP TABLE IF EXISTS {', '.join(map(self.table_name, [*names, self.unused()]))}"
        return f"DROP TABLE {', '.join(map(self.table_name, names))}"

    def database_statement(self) -> str:
        spare = self.quote(self.databases[-1])
        return self.pick(
            [
                f"ALTER DATABASE {self.maybe(self.quote(self.pick(self.databases)))} {self.charset_clause()}",
                f"CREATE SCHEMA IF NOT EXISTS {spare} {self.maybe('DEFAULT ' + self.charset_clause())}",
                f"CREATE DATABASE {spare} {self.maybe(self.charset_clause())}",
                f"CREATE DATABASE IF NOT EXISTS {spare}",
                f"DROP DATABASE IF EXISTS {spare}",
            ]
        )

    def other_statement(self) -> str:
        table = self.table_name(self.existing())
        return self.pick(
            [
                f"TRUNCATE {self.maybe('TABLE')} {table}",
                f"ANALYZE TABLE {table}",
                f"CREATE OR REPLACE VIEW v AS SELECT 1 FROM {table}",
                "RENAME TABLE v TO w, w TO v",
                f"CREATE PROCEDURE p() DROP TABLE {table}",
                "DROP PROCEDURE IF EXISTS p",
            ]
        )


def int_columns(table: Table) -> list[str]:
    return [
        column["name"] for column in table["columns"] if column["type"] == "int" and "unsigned" not in column
    ]
