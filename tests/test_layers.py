"""The order of the folders in src, which docs/architecture.md gives."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePath

import pytest

from harness.installs import REPOSITORY

SOURCES = REPOSITORY / "src"
LAYERS = re.findall(r"^\| `src/(\w+)` \|", (REPOSITORY / "docs/architecture.md").read_text(), re.MULTILINE)
INCLUDES = [
    (file.relative_to(SOURCES), PurePath(header))
    for file in sorted(SOURCES.rglob("*"))
    if file.suffix in (".cc", ".h")
    for header in re.findall(r'^\s*#\s*include\s*"(.+)"', file.read_text(), re.MULTILINE)
]

# The folders of these know nothing of each other.
OF_PEERS = ("connectors", "compat")

# The one header of a peer that another may include: MySQL's other captures are the SQL connector's.
FRONT_DOORS = {("connectors/mysql/server_connector.cc", "connectors/sql/source_connector.h")}


def is_allowed(file: PurePath, header: PurePath) -> bool:
    if (str(file), str(header)) in FRONT_DOORS:
        return True
    if header.parts[0] not in LAYERS or ".." in header.parts:
        return False
    if file.parts[0] != header.parts[0]:
        return LAYERS.index(header.parts[0]) < LAYERS.index(file.parts[0])
    return file.parts[0] not in OF_PEERS or len(header.parts) == 2 or file.parts[1] == header.parts[1]


def circle_among(includes):
    """A folder's own files both join its subfolders and serve them, so they are part of no circle."""
    uses = defaultdict(set)
    for file, header in includes:
        if not file.is_relative_to(header.parent) and not header.is_relative_to(file.parent):
            uses[str(file.parent)].add(str(header.parent))
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as circle:
        return circle.args[1]
    return []


def test_the_page_lists_every_folder():
    assert sorted(LAYERS) == sorted(folder.name for folder in SOURCES.iterdir())


def test_each_folder_includes_only_those_above_it():
    assert len(INCLUDES) > 1000
    assert [f"{file} includes {header}" for file, header in INCLUDES if not is_allowed(file, header)] == []


def test_no_subfolders_include_each_other():
    assert circle_among(INCLUDES) == []


def test_the_check_knows_a_circle():
    includes = [("a/x/1.cc", "a/y/1.h"), ("a/y/2.cc", "a/x/2.h"), ("a/3.cc", "a/x/2.h")]
    assert set(circle_among([tuple(map(PurePath, pair)) for pair in includes])) == {"a/x", "a/y"}


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("model/cell.cc", "engine/sink.h"),
        ("connectors/kafka/routing.cc", "connectors/files/roll.h"),
        ("connectors/kafka/routing.cc", "../files/roll.h"),
        ("compat/section.cc", "compat/flume/agent.h"),
    ],
)
def test_the_check_knows_a_breach(file, header):
    assert not is_allowed(PurePath(file), PurePath(header))
