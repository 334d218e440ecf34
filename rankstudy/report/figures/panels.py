"""A grid of panels, placed by arithmetic: a layout engine would double the time to draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator, NullLocator

from rankstudy.data import Floats
from rankstudy.report.figures.cube import is_numeric
from rankstudy.report.style import WIDTH, new_figure
from rankstudy.report.text import plain, shortened

# In inches:
LINE = 0.14
NUMBER_WIDTH = 0.4  # of an axis' tick labels
EDGE = 0.06
GAP = 0.27
BAR = 0.75  # a colour bar with its labels


class NothingToDraw(Exception):
    """The results hold no value for the figure."""


@dataclass(frozen=True)
class Scale:
    """Where a grid variable's values, or any names, sit along an axis."""

    values: Sequence[Any]
    even: bool = False  # space numbers evenly, as text is

    @property
    def is_numeric(self) -> bool:
        return is_numeric(self.values) and not self.even

    @property
    def positions(self) -> Floats:
        return np.array(self.values if self.is_numeric else range(len(self.values)), dtype=float)

    @property
    def is_log(self) -> bool:
        """For values such as 100, 300, 1000, 3000."""
        if not self.is_numeric or len(self.values) < 3 or self.values[0] <= 0:
            return False
        steps = np.diff(self.positions)
        return bool(self.values[-1] >= 8 * self.values[0] and steps[-1] >= 3 * steps[0])

    @property
    def label_width(self) -> float:
        return max(text_width(shortened(value), 7) for value in self.values) + 0.1

    @property
    def label_height(self) -> float:
        """Text labels along a horizontal axis are slanted."""
        return LINE if is_numeric(self.values) else LINE + self.label_width / 2

    def mark(self, axis: Axis, most: int = 6) -> None:
        horizontal = axis is axis.axes.xaxis
        if self.is_log:
            (axis.axes.set_xscale if horizontal else axis.axes.set_yscale)("log")
            axis.set_minor_locator(NullLocator())
        elif self.is_numeric and (len(self.values) > most or self._is_crowded(most)):
            axis.set_major_locator(few_ticks(most - 1))
            return
        step = ceil(len(self.values) / (most if is_numeric(self.values) and horizontal else 30))
        slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
        options = slant if horizontal and not is_numeric(self.values) else {}
        axis.set_ticks(self.positions[::step], [*map(shortened, self.values[::step])], **options)

    def _is_crowded(self, most: int) -> bool:
        return bool(np.diff(self.positions).min() < np.ptp(self.positions) / (1.5 * most))


@dataclass(frozen=True)
class PanelLayout:
    """Sizes are in inches."""

    x_label: str = ""
    y_label: str = ""
    most_columns: int = 4
    aspect: float = 0.75  # a panel's height over its width
    height: float | None = None  # of a panel, in place of `aspect`
    widest: float = 4.2
    left: float = NUMBER_WIDTH  # room for tick labels
    below: float = LINE
    same_x: bool = True  # whether only the outer panels need tick labels
    same_y: bool = True
    colour_bar: bool = False
    groups: Sequence[int] = ()  # the lengths of runs of panels, each of which starts a row


Key = Sequence[tuple[Artist, str]]  # the entries of a legend


class Panels:
    def __init__(self, titles: Sequence[str], layout: PanelLayout, key: Key = ()) -> None:
        if not titles:
            raise NothingToDraw
        places = _places(layout.groups or [len(titles)], layout.most_columns)
        rows = places[-1][0] + 1
        self.columns = columns = max(column for _, column in places) + 1
        left = EDGE + layout.left + (LINE + 0.04) * bool(layout.y_label)
        right = 0.18 + BAR * layout.colour_bar
        across = GAP if layout.same_y else layout.left + 0.1
        self.width = min((WIDTH - left - right + across) / columns - across, layout.widest)
        height = layout.height or self.width * layout.aspect
        body = columns * (self.width + across) - across
        titles = [_wrapped(title, self.width + across / 2) for title in titles]
        above = 0.08 + LINE * max(len(title.splitlines()) for title in titles)
        down = above + (0.14 if layout.same_x else layout.below + 0.12)
        key_columns = _key_columns(key, left + body + right)
        key_height = 0.08 + 0.17 * ceil(len(key) / key_columns) if key else 0
        bottom = EDGE + key_height + layout.below + 0.08 + (LINE + 0.02) * bool(layout.x_label)
        top = bottom + rows * (height + down) - down

        self.figure: Figure = new_figure(top + above + EDGE, left + body + right)
        self.figure.set_layout_engine(None)
        self.axes = []
        for title, (row, column) in zip(titles, places, strict=True):
            x, y = left + column * (self.width + across), top - height - row * (height + down)
            axes = self._add_axes(x, y, self.width, height)
            axes.set_title(title, y=1)
            # Slanted labels are too tall to go between rows.
            is_lowest = row == rows - 1 if layout.below > LINE else (row + 1, column) not in places
            axes.tick_params(
                labelbottom=is_lowest or not layout.same_x,
                labelleft=column == 0 or not layout.same_y,
            )
            self.axes.append(axes)
        self._label(layout.x_label, left + body / 2, EDGE + key_height + LINE / 2)
        self._label(layout.y_label, EDGE + LINE / 2, (top + bottom) / 2, rotation=90)
        if layout.colour_bar:
            length = min(top - bottom, 2.6)
            self.bar = self._add_axes(left + body + 0.2, (top + bottom - length) / 2, 0.11, length)
        if key:
            handles, labels = zip(*key, strict=True)
            names = [shortened(label, 60) for label in labels]
            self.figure.legend(handles, names, loc="lower center", ncols=key_columns)

    def __iter__(self) -> Iterator[Axes]:
        return iter(self.axes)

    @property
    def ticks(self) -> int:
        """How many numbers fit along a panel."""
        return int(np.clip(self.width / 0.36, 3, 7))

    def space_ticks(self, axes: Axes) -> None:
        """Give a horizontal axis, once its limits are set, as many numbers as do not touch."""
        low, high = axes.get_xlim()
        ticks = [t for t in few_ticks(self.ticks + 1).tick_values(low, high) if low <= t <= high]
        if len(ticks) < 2:  # a range too narrow for floating point
            return
        needed = max(text_width(f"{tick:g}".replace("-", "−"), 7) for tick in ticks) + 0.06
        spacing = (ticks[1] - ticks[0]) / (high - low) * self.width
        axes.set_xticks(ticks[:: min(ceil(needed / spacing), len(ticks) - 1)])

    def _add_axes(self, x: float, y: float, width: float, height: float) -> Axes:
        across, up = self.figure.get_size_inches()
        axes = self.figure.add_axes((x / across, y / up, width / across, height / up))
        # Fixed places for its empty labels spare the axes from measuring every tick label.
        axes.xaxis.set_label_coords(0.5, 0)
        axes.yaxis.set_label_coords(0, 0.5)
        return axes

    def _label(self, text: str, x: float, y: float, rotation: float = 0) -> None:
        across, up = self.figure.get_size_inches()
        text = shortened(text, 70)
        self.figure.text(x / across, y / up, text, ha="center", va="center", rotation=rotation)


def few_ticks(most: int) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 2.5, 5, 10])


def text_width(text: str, size: float) -> float:
    font = FontProperties(size=size)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def _places(groups: Sequence[int], most_columns: int) -> list[tuple[int, int]]:
    """The row and column of each panel."""
    columns = ceil(max(groups) / ceil(max(groups) / most_columns))
    rows = [min(columns, size - start) for size in groups for start in range(0, size, columns)]
    return [(row, column) for row, length in enumerate(rows) for column in range(length)]


def _wrapped(title: str, width: float) -> str:
    characters = max(int(width * 14.5), 8)
    lines = (
        fill(plain(line), characters, max_lines=2, placeholder="…") for line in title.split("\n")
    )
    return "\n".join(lines).strip()


def _key_columns(key: Key, width: float) -> int:
    """The fewest rows of the legend that fit. Its entries run down the columns."""
    widths = np.array([text_width(shortened(label, 60), 8) + 0.6 for _, label in key])
    for rows in range(1, len(key)):
        columns = ceil(len(key) / rows)
        if sum(map(max, np.array_split(widths, columns))) <= width + 0.1:
            return columns
    return 1
