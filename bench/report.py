"""What a job found, as Markdown that reads well on a terminal too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.processes import Exit


@dataclass(frozen=True)
class Target:
    """A figure that levada promises to keep at or below `most`."""

    what: str
    measured: float
    most: float
    unit: str

    @property
    def holds(self) -> bool:
        return self.measured <= self.most

    def __str__(self) -> str:
        verdict = "holds" if self.holds else "MISSED"
        return f"- {verdict}: {self.what} {self.measured:.2f}{self.unit}, at most {self.most:g}{self.unit}"


@dataclass(frozen=True)
class Report:
    """`table` begins with its headings. `checked` says how the output was found to be right."""

    title: str
    table: Sequence[Sequence[str]]
    checked: str
    targets: Sequence[Target]

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        lines = [f"### {self.title}", ""]
        for name, *figures in (self.table[0], rule, *self.table[1:]):
            cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
            lines.append(f"| {' | '.join(cells)} |")
        return "\n".join([*lines, "", f"- checked: {self.checked}", *map(str, self.targets), ""])


def cost_table(costs: Mapping[str, Exit], limit: Exit, levada: Exit) -> list[list[str]]:
    """A row for each tool, with its time as a multiple of the limit's and of levada's."""
    table = [["Tool", "Seconds", "CPU s", "Peak MB", "× limit", "× levada"]]
    for name, cost in costs.items():
        # Memory is sampled while a process is smaller than this one, and a short life can escape that.
        memory = f"{cost.peak_rss_mb:.0f}" if cost.peak_rss_mb else "?"
        ratios = [f"{cost.seconds / other.seconds:.2f}" for other in (limit, levada)]
        table.append([name, f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", memory, *ratios])
    return table
