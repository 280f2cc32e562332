"""Draws the README's chart from the tables of docs/benchmarks.md."""

import re
from dataclasses import dataclass
from html import escape

from harness.installs import REPOSITORY

FIGURES = REPOSITORY / "docs/benchmarks.md"
CHART = REPOSITORY / "docs/speed.svg"


@dataclass(frozen=True)
class Headline:
    """`table` is how its heading starts; `ours` and `theirs` are rows of it."""

    title: str
    table: str
    theirs: str
    ours: str = "levada"


HEADLINES = [
    Headline("2,000,000 changes to JSON", "Binlog to JSON", "Flink CDC"),
    Headline("A copy of 700,000 rows", "Table copy to JSON", "Debezium"),
    Headline("2,000,000 changes to Canal's client", "Binlog to a Canal client", "Canal 1.1.7"),
    Headline("1,000,000 log lines to Kafka", "Logs to Kafka", "tuned Flume"),
    Headline("2,000,000 upserts to Hudi", "Kafka to Hudi:", "Spark, cow", ours="levada, cow"),
    Headline("Mending 1% drift in 700,000 rows", "Mending 1% drift", "pt-table-sync"),
]

# Each panel's left edge, column and unit. The longer bar of each pair is LONGEST_BAR wide.
PANELS = [(130, "Seconds", "s"), (470, "Peak MB", "MB")]
LONGEST_BAR = 240
PAIR_HEIGHT = 72
OUR_COLOUR, THEIR_COLOUR = "#0b7a75", "#b4bcc4"


def table_under(heading: str, page: str) -> dict[str, dict[str, str]]:
    """The cells, by the first cell of their row and by their column."""
    (section,) = (part for part in page.split("\n### ") if part.startswith(heading))
    rows = [
        [cell.strip() for cell in row.split("|")] for row in re.findall(r"^\|(.*)\|$", section, re.MULTILINE)
    ]
    return {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[2:]}


def text(x: float, y: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" font-weight="{weight}">{escape(words)}</text>'


def draw_pair(headline: Headline, page: str, top: int) -> list[str]:
    table = table_under(headline.table, page)
    shapes = [text(16, top, headline.title, "bold")]
    for y, name, colour in ((top + 9, headline.ours, OUR_COLOUR), (top + 28, headline.theirs, THEIR_COLOUR)):
        shapes.append(text(16, y + 12, name.partition(",")[0]))
        for left, column, unit in PANELS:
            most = max(float(table[row][column]) for row in (headline.ours, headline.theirs))
            width = LONGEST_BAR * float(table[name][column]) / most
            shapes.append(f'<rect x="{left}" y="{y}" width="{width:.1f}" height="15" fill="{colour}"/>')
            shapes.append(text(left + width + 6, y + 12, f"{table[name][column]} {unit}"))
    return shapes


def draw(page: str) -> str:
    height = 40 + PAIR_HEIGHT * len(HEADLINES)
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{height}" font-family="sans-serif" '
        'font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(PANELS[0][0], 22, "Time"),
        text(PANELS[1][0], 22, "Peak memory"),
    ]
    for number, headline in enumerate(HEADLINES):
        shapes += draw_pair(headline, page, 50 + PAIR_HEIGHT * number)
    return "\n".join([*shapes, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(draw(FIGURES.read_text()))
