"""Where a report goes: to the terminal, or to a folder in which it overwrites nothing foreign."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console, Group
from rich.table import Table as RichTable
from rich.text import Text

from rankstudy.errors import InputError
from rankstudy.readers.reading import Account
from rankstudy.report.page import Block, Bullets, Page, on_terminal, write_page
from rankstudy.report.text import plain
from rankstudy.study.manifest import MANIFEST
from rankstudy.written import Output, writing, written_names

REMEDY = "Choose another folder with --out."


@dataclass(frozen=True)
class _Draft(Output):
    """Holds the files back until all of their names are known to be free."""

    contents: dict[str, str | bytes] = field(default_factory=dict)

    def write(self, name: str, content: str | bytes) -> None:
        self.names.add(name)
        self.contents[name] = content


def check_folder(folder: Path, names: Iterable[str] = ("report.html",)) -> None:
    """Refuse a folder in which writing these files would destroy something."""
    if folder.is_file():
        raise InputError(f"{folder}: this is a file, and the results need a folder. {REMEDY}")
    if (folder / MANIFEST).exists():
        raise InputError(
            f"{folder}: this folder holds the results of a study ({MANIFEST}). {REMEDY}"
        )
    ours = written_names(folder)
    for name in names:
        if name not in ours and (folder / name).exists():
            raise InputError(
                f"{folder / name}: rankstudy did not write this file, and will not overwrite it. "
                "Move it, or choose another folder with --out."
            )


def publish(folder: Path, command: str, files: Mapping[str, str | bytes], page: Page) -> None:
    draft = _Draft(folder, folder, set(files), dict(files))
    write_page(draft, page)
    check_folder(folder, draft.contents)
    with writing(folder, command) as output:
        for name, content in draft.contents.items():
            output.write(name, content)


def account_block(account: Account) -> Bullets:
    return Bullets([f"{topic}: {text}" for topic, text in account.lines()])


def print_report(account: Account, blocks: Iterable[Block], console: Console | None) -> None:
    grid = RichTable.grid(padding=(0, 2))
    grid.add_column(style="bold")
    grid.add_column(overflow="fold")
    for topic, text in account.lines():
        grid.add_row(Text(plain(topic)), Text(plain(text)))
    console = console or Console()
    console.print(grid, "")
    console.print(Group(*on_terminal(blocks)))
