"""What every kind of figure knows: the results, its settings, and the words for both."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from matplotlib.lines import Line2D

from rankstudy.report.chart import Chart
from rankstudy.report.figures.panels import Panels
from rankstudy.report.performance import TITLES, Performance
from rankstudy.report.style import GUIDE, render, series_style
from rankstudy.settings.report import FigureSettings

GUIDE_LINE: dict[str, Any] = {"color": GUIDE, "linewidth": 0.7, "linestyle": (0, (3, 2))}


@dataclass(frozen=True)
class Drawing:
    performance: Performance
    settings: FigureSettings

    @property
    def measure_title(self) -> str:
        return TITLES[self.settings.shown]

    @property
    def ideal(self) -> float | None:
        """The value that the measure would have if all were well."""
        measure = self.settings.shown
        if measure.endswith("coverage"):
            return self.performance.settings.level
        return 0 if measure in ("bias", "relative_bias", "model_se_error") else None

    def label(self, name: str) -> str:
        return self.performance.label(name)

    def look(self, model: str) -> dict[str, Any]:
        return series_style(self.performance.results.models.index(model))

    def key_entry(self, model: str, **changes: Any) -> tuple[Line2D, str]:
        return Line2D([], [], **self.look(model) | changes), self.label(model)

    def title(self, fixed: Mapping[str, Any]) -> str:
        """A panel's parameter and model, then its grid values."""
        names = [self.label(fixed[key]) for key in ("parameter", "model") if key in fixed]
        values = {k: v for k, v in fixed.items() if k in self.performance.results.grid}
        return f"{': '.join(names)}\n{self.performance.describe(values)}".strip()

    def finish(self, panels: Panels, caption: str, at: Mapping[str, Any] | None = None) -> Chart:
        settings = self.settings
        if at := at or settings.at:
            caption += f" At {self.performance.describe(at)}."
        if settings.shown == "mean_rmse" and self.performance.coefficients_differ:
            caption += " The models estimate different sets of coefficients."
        if self.performance.results.missing:
            caption += " The run is partial."
        if self.performance.failed:
            caption += " Failed fits are left out, and counted in the tables."
        measure = settings.shown if settings.is_over_grid or settings.kind == "lollipop" else ""
        parameters = settings.parameters if len(settings.parameters or ()) == 1 else None
        return render(
            panels.figure, " ".join([settings.kind, measure, *(parameters or ())]), caption
        )
