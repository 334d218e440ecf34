"""One table of text, for the terminal, Markdown and LaTeX. `report.page` shows it in HTML."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from rankstudy.report.text import latex, markdown, plain

# What fits a text block 6.5 inches wide at \footnotesize. On a narrower one, a wide table
# reaches equally into both margins.
LATEX_CHARACTERS = 118
LATEX_ROWS = 42
COLUMN_GAP = 3


@dataclass(frozen=True)
class Table:
    """All text is raw: each format escapes it. Show it with a rich console's `print`."""

    name: str  # of its files, before it is made safe
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    label_columns: int = 1  # the leading columns that name a row; the others are right-aligned
    rules: Collection[int] = ()  # the rows that have a rule above them

    def to_markdown(self) -> str:
        cells = [[markdown(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(3, width) for width in _widths(cells)]
        is_label = [column < self.label_columns for column in range(len(widths))]
        columns = list(zip(widths, is_label, strict=True))
        cells.insert(1, [":".ljust(w, "-") if left else ":".rjust(w, "-") for w, left in columns])
        lines = [
            " | ".join(
                cell.ljust(width) if left else cell.rjust(width)
                for cell, (width, left) in zip(row, columns, strict=True)
            )
            for row in cells
        ]
        body = "\n".join(f"| {line} |" for line in lines)
        parts = [f"### {markdown(self.title)}", body, markdown(self.note)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def to_latex(self, label: str | None = None) -> str:
        """Needs only booktabs. What would overflow a page continues in further floats."""
        parts = [page for panel in self._panels(LATEX_CHARACTERS) for page in panel._pages()]
        lines = [r"% Needs \usepackage{booktabs}"]
        for index, part in enumerate(parts):
            lines += [r"\begin{table}[htbp]", r"\centering\footnotesize\tabcolsep=4pt"]
            if index:
                lines.append(r"Table~\thetable{} (continued)\par\smallskip")
            else:
                lines.append(rf"\caption{{{latex(self.title)}}}")
                lines += [rf"\label{{tab:{label}}}"] if label else []
            lines += [r"\smallskip\makebox[\linewidth]{%", *part._tabular(), "}"]
            if self.note and part is parts[-1]:
                lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{{latex(self.note)}}}")
            lines.append(r"\end{table}")
        return "\n".join(lines) + "\n"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(plain(self.title), style="bold")
        for panel in self._panels(options.max_width):
            yield panel._rich_table()
            yield Text()
        if self.note:
            yield Text(plain(self.note) + "\n", style="dim")

    def _rich_table(self) -> RichTable:
        columns = [
            Column(
                Text(plain(heading)),
                justify="left" if index < self.label_columns else "right",
                overflow="fold",
            )
            for index, heading in enumerate(self.header)
        ]
        table = RichTable(*columns, box=box.HORIZONTALS, show_edge=False, pad_edge=False)
        for index, row in enumerate(self.rows):
            table.add_row(*(Text(plain(cell)) for cell in row), end_section=index + 1 in self.rules)
        return table

    def _tabular(self) -> Iterator[str]:
        widths = _widths([self.header, *self.rows])
        kinds = ("l" * self.label_columns).ljust(len(widths), "r")
        layout = "".join(
            r"p{0.45\linewidth}" if width > LATEX_CHARACTERS * 0.45 else kind
            for kind, width in zip(kinds, widths, strict=True)
        )
        yield from (rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\toprule")
        for index, row in enumerate([self.header, *self.rows], start=-1):
            if index == 0 or index in self.rules:
                yield r"\midrule{}" if row[0].startswith("(") else r"\midrule"
            yield " & ".join(map(latex, row)) + r" \\"
        yield from (r"\bottomrule", r"\end{tabular}%")

    def _panels(self, characters: int) -> list["Table"]:
        """Narrower tables that repeat the label columns, so that no number is wrapped or cut."""
        widths = [width + COLUMN_GAP for width in _widths([self.header, *self.rows])]
        labels = list(range(self.label_columns))
        groups = [labels.copy()]
        for column in range(self.label_columns, len(widths)):
            needed = sum(widths[index] for index in [*groups[-1], column]) - COLUMN_GAP
            if needed > characters and groups[-1] != labels:
                groups.append(labels.copy())
            groups[-1].append(column)
        return [
            replace(
                self,
                header=[self.header[index] for index in group],
                rows=[[row[index] for index in group] for row in self.rows],
            )
            for group in groups
        ]

    def _pages(self) -> Iterator["Table"]:
        for start in range(0, max(len(self.rows), 1), LATEX_ROWS):
            rules = {row - start for row in self.rules if row > start}
            yield replace(self, rows=self.rows[start : start + LATEX_ROWS], rules=rules)


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
