"""The one style of all figures. Build and `render` a figure inside `with styled():`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from rankstudy.report.chart import Chart

WIDTH = 6.5  # inches: a journal's text block
DPI = 170

# Okabe and Ito's colours, which stay apart under colour blindness. Markers and dashes tell the
# same series apart in greyscale.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#222222", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<")
DASHES = ("-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1.5)))
GUIDE = "#555555"  # for reference lines
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"

_STYLE = {
    "text.parse_math": False,  # users' dollar signs are text
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlepad": 4,
    "figure.titlesize": 9,
    "figure.labelsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}


@contextmanager
def styled() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def series_style(index: int) -> dict[str, Any]:
    """Keywords for `Axes.plot`. A model keeps its index, and so its look, in every figure."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
    }


def new_figure(height: float, width: float = WIDTH) -> Figure:
    figure = Figure(figsize=(width, height), dpi=DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def render(figure: Figure, name: str, caption: str) -> Chart:
    """The same figure always gives the same bytes."""
    # Laid out once here: left on, the engine would run and draw again for each format.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    png, pdf = BytesIO(), BytesIO()
    figure.savefig(png, format="png", metadata={"Software": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": None})
    return Chart(name, caption, png.getvalue(), pdf.getvalue(), figure.get_figwidth())
