"""Every character of every character set comes out as the server converts it, copied or streamed."""

import re

import pytest

ANY, HIGH, TAIL = (0x00, 0xFF), (0x80, 0xFF), (0x80, 0xBF)
LEAD, DIGIT, ZERO = (0x81, 0xFE), (0x30, 0x39), (0, 0)

# A form gives the values that each byte of a sequence may take.
SHORT_FORMS = {
    "ucs2": [(ANY, ANY)],
    "utf16": [(ANY, ANY)],
    "utf16le": [(ANY, ANY)],
    "utf32": [(ZERO, ZERO, ANY, ANY)],
}
UTF8_TRIPLES = ((0xE0, 0xEF), TAIL, TAIL)
EUC_TRIPLES = ((0x8F, 0x8F), HIGH, HIGH)
LONG_FORMS = {
    "utf8": [UTF8_TRIPLES],
    "utf8mb3": [UTF8_TRIPLES],
    "utf8mb4": [UTF8_TRIPLES, ((0xF0, 0xF4), TAIL, TAIL, TAIL)],
    "ujis": [EUC_TRIPLES],
    "eucjpms": [EUC_TRIPLES],
    "gb18030": [(LEAD, DIGIT, LEAD, DIGIT)],
    "utf16": [((0xD8, 0xDB), ANY, (0xDC, 0xDF), ANY)],
    "utf16le": [(ANY, (0xD8, 0xDB), ANY, (0xDC, 0xDF))],
    "utf32": [(ZERO, (1, 0x10), ANY, ANY)],
}


def fill(server, charset, form):
    """Stores each sequence of the form that the server takes as one character, many to a row."""
    sequence = f"CONCAT({', '.join(f'b{i}.byte' for i in range(len(form)))})"
    text = f"CONVERT({sequence} USING {charset})"
    tables = ", ".join(f"bytes b{i}" for i in range(len(form)))
    bounds = " AND ".join(f"b{i}.n BETWEEN {low} AND {high}" for i, (low, high) in enumerate(form))
    server.execute(
        f"INSERT INTO `in_{charset}` (v) SELECT GROUP_CONCAT({sequence} SEPARATOR '') FROM {tables}"
        f" WHERE {bounds} AND HEX({text}) = HEX({sequence}) AND CHAR_LENGTH({text}) = 1"
        f" GROUP BY b{len(form) - 1}.n"
    )


def converted_by(server, database, charset):
    """What a utf8mb4 client gets. Surrogates get through, which are not UTF-8; levada makes each a '?'."""
    with server.connect(database, use_unicode=False) as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT id, v FROM `in_{charset}`")
        rows = cursor.fetchall()
    return {id: re.sub("[\ud800-\udfff]", "?", text.decode(errors="surrogatepass")) for id, text in rows}


def check_every_charset(levada, server, database, *, long_forms):
    widths = dict(server.query("SELECT character_set_name, maxlen FROM information_schema.character_sets"))
    del widths["binary"]
    server.execute(
        "SET sql_mode = '', group_concat_max_len = 1 << 24",
        "CREATE TABLE bytes (n INT PRIMARY KEY, byte VARBINARY(1))",
        "INSERT INTO bytes VALUES " + ", ".join(f"({n}, x'{n:02x}')" for n in range(256)),
    )
    start = server.position()
    for charset, width in widths.items():
        server.execute(f"CREATE TABLE `in_{charset}` (id SERIAL, v LONGTEXT CHARACTER SET {charset})")
        forms = SHORT_FORMS.get(charset, [(ANY,), (HIGH, ANY)][:width])
        for form in forms + LONG_FORMS.get(charset, []) * long_forms:
            fill(server, charset, form)
    expected = {charset: converted_by(server, database, charset) for charset in widths}
    assert all(len(rows) >= 128 for rows in expected.values())

    for options in ({}, {"start": start}):
        found = {charset: {} for charset in widths}
        for record in levada.once(
            server.url(database, tables=f"{database}.in_*", **options), timeout=600
        ).records:
            found[record["tableName"].removeprefix("in_")][record["after"]["id"]] = record["after"]["v"]
        wrong = [
            (name, id) for name, rows in expected.items() for id in rows if found[name].get(id) != rows[id]
        ]
        assert wrong == [], options


def test_characters_of_one_and_two_bytes(levada, mysql, database):
    check_every_charset(levada, mysql, database, long_forms=False)


@pytest.mark.slow
def test_every_character_on_every_server(levada, any_server, database):
    check_every_charset(levada, any_server, database, long_forms=True)
