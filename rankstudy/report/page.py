"""A report as sections of blocks, for a self-contained page, separate files or a terminal."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.text import Text

from rankstudy.report.chart import Chart
from rankstudy.report.table import Table
from rankstudy.report.text import file_name, plain
from rankstudy.written import Output

# Such as `rest` or `depth: 2`. A backtick that a user typed as an apostrophe does not match.
CONFIG_KEY = re.compile(r"(?<![\w`])`([a-z][\w.]*(?:: [^`]+)?)`(?![\w`])")


@dataclass(frozen=True)
class Notice:
    """A paragraph that must not be missed."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


Block = str | Notice | Bullets | Code | Table | Chart  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """All text is raw: the template escapes it. Sections without blocks are left out."""

    title: str
    subtitle: str
    sections: Sequence[Section]

    def to_html(self) -> str:
        environment = Environment(
            loader=PackageLoader("rankstudy.report", "templates"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["kind"] = lambda block: type(block).__name__
        environment.filters["base64"] = lambda content: b64encode(content).decode()
        environment.filters["split_at_keys"] = CONFIG_KEY.split
        return environment.get_template("page.html").render(page=self)


def yaml_block(settings: Mapping[str, Any] | str) -> Code:
    if isinstance(settings, str):  # a grid variable that stands for the whole section
        return Code(settings)
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 96}
    return Code(yaml.safe_dump(dict(settings), default_flow_style=None, **options).rstrip())


def provenance(config: Mapping[str, Any], versions: Mapping[str, str]) -> Section:
    """The section that ends every report."""
    packages = ", ".join(f"{package} {version}" for package, version in versions.items())
    return Section("Config and versions", [yaml_block(config), packages])


def on_terminal(blocks: Iterable[Block], notice_style: str = "bold") -> Iterator[Table | Text]:
    """For a rich console. Code and charts are for the page alone."""
    for block in blocks:
        if isinstance(block, Table):
            yield block
        elif isinstance(block, Bullets):
            yield Text("".join(f"- {plain(item)}\n" for item in block.items))
        elif isinstance(block, Notice):
            yield Text(f"{plain(block.text)}\n", style=notice_style)
        elif isinstance(block, str):
            yield Text(f"{plain(block)}\n")


def write_page(output: Output, page: Page) -> None:
    """Write `report.html`, and the page's tables and figures under `tables/` and `figures/`."""
    blocks = [block for section in page.sections for block in section.blocks]
    write_blocks(output, blocks)
    output.write("report.html", page.to_html())


def write_blocks(output: Output, blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Table):
            stem = _free_stem(output, "tables/{}.md", block.name)
            output.write(f"tables/{stem}.md", block.to_markdown())
            output.write(f"tables/{stem}.tex", block.to_latex(label=stem))
        elif isinstance(block, Chart):
            stem = _free_stem(output, "figures/{}.png", block.name)
            output.write(f"figures/{stem}.png", block.png)
            output.write(f"figures/{stem}.pdf", block.pdf)


def _free_stem(output: Output, pattern: str, name: str) -> str:
    stems = (file_name(name) + (f"-{copy}" if copy > 1 else "") for copy in count(1))
    return next(stem for stem in stems if pattern.format(stem) not in output.names)
