"""Spoils what a pipeline has stored, as a bad disk or a careless hand would."""

import re


def spoiled(contents, chance):
    """`contents` emptied, cut short, zeroed or with a bit flipped. Text stays ASCII."""
    how = chance.choice(("emptied", "cut", "zeroed", "flipped", "flipped"))
    if how == "flipped":
        # Another version would be no damage that levada could tell from a newer format.
        versions = {found.end() for found in re.finditer(rb'"version\\*":', contents)}
        at = chance.choice([at for at, byte in enumerate(contents) if at not in versions and byte >= 0x30])
        return contents[:at] + bytes([contents[at] ^ 1]) + contents[at + 1 :]
    return {"emptied": b"", "cut": contents[: len(contents) // 2], "zeroed": bytes(len(contents))}[how]


def record_or_blob(record, beside, chance):
    """The file `record`, or one of the files `beside` it whose hash it names."""
    named = re.findall(r"[0-9a-f]{32}", record.read_text())
    blobs = sorted(file for file in beside if file.stat().st_size and any(it in file.name for it in named))
    return chance.choice([record, chance.choice(blobs or [record])])


def spoil(file, chance):
    file.write_bytes(spoiled(file.read_bytes(), chance))


def way_out(pattern, hint):
    """What `pattern` captures of a hint, which must have that advice."""
    found = re.search(pattern, hint)
    assert found, f"the hint {hint!r} does not say {pattern!r}"
    return found[found.lastindex or 0]
