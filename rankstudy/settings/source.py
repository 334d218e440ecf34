"""The `data` section of an analysis: where the answers are, and how they are laid out."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rankstudy.settings.base import Label, SettingError, Settings, Whole

Layout = Literal["long", "ranks", "ordering", "list", "preflib"]
Unranked = Literal["last", "middle", "absent"]


def is_address(path: str) -> bool:
    return path.lower().startswith(("http://", "https://"))


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    names = _as_list(value)
    if any(isinstance(name, dict | list) for name in names):
        raise ValueError("write a list of columns, or {column: its reference level}")
    return dict.fromkeys(names)


def _distinct(labels: tuple[str, ...]) -> tuple[str, ...]:
    seen = set()
    for label in labels:
        if label.casefold() in seen:
            raise ValueError(f"'{label}' is listed twice. List each once")
        seen.add(label.casefold())
    return labels


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError(f"unknown encoding '{name}'. Try utf-8, cp1252 or shift_jis") from None
    return name


Labels = Annotated[
    tuple[Label, ...], BeforeValidator(_as_list, json_schema_input_type=list[Label] | Label)
]
OrderedLabels = Annotated[tuple[Label, ...], Field(min_length=2), AfterValidator(_distinct)]
References = dict[Label, Label | None]
RowNumber = Annotated[Whole, Field(ge=1)]


class Exclusions(Settings):
    rows: tuple[RowNumber, ...] = ()
    """Data rows, counted from 1 below the header, without empty rows."""
    ids: Labels = ()
    """Values of the id column."""
    where: dict[Label, Labels] = Field(default_factory=dict)
    """Rows in which a column holds one of some values: `{Finished: [0]}`."""


class DataSource(Settings):
    path: Label | None = None
    """A file, relative to the config, or an http(s) address. `--data` overrides it."""
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """The checksum of the file at `path`. An address needs one."""

    layout: Layout | None = None
    """Default: preflib for .soc, .soi, .toc and .toi files, else long."""
    id: Label | None = None
    """The column that names the person. Default: `id` (long), else each row is a person."""
    task: Label | None = None
    """The column that tells a person's rankings apart. Default: `task`, if there is one (long)."""
    alternative: Label | None = None
    """The column that names the alternative (long). Default: `alt` or `alternative`."""
    rank: Annotated[Labels, Field(min_length=1), AfterValidator(_distinct)] = ()
    """Where the answers are: a column, a list of columns, or the prefix that they share."""
    alternatives: OrderedLabels | None = None
    """All alternatives, in the order to report them. Default: those in the file."""
    unranked: Unranked | None = None
    """Items without a rank are last (top-k), in the middle (best-worst) or absent (not offered)."""
    missing: Labels = ()
    """Codes or value labels that mean no rank, no outcome, or no value of a term."""

    outcome: Label | None = None
    """The column of an ordered outcome."""
    levels: OrderedLabels | None = None
    """The outcome's levels, lowest first. Text levels need it."""

    weight: Label | None = None
    """A column of whole numbers: a weight of 3 equals three copies of the respondent."""
    sampling_weight: Label | None = None
    """A column of survey weights, which are rescaled to the sample size."""
    cluster: Label | None = None
    """The column by which standard errors are clustered."""
    categorical: Annotated[
        References, BeforeValidator(_as_keys, json_schema_input_type=References | list[Label])
    ] = Field(default_factory=dict)
    """Terms to read as categories: `[segment]`, or with a reference level, `{region: North}`."""
    numeric: Labels = ()
    """Columns to read as numbers despite value labels, or values that look like missing codes."""
    exclude: Exclusions = Field(default_factory=Exclusions)
    """Rows to leave out."""

    sheet: Label | None = None
    """The sheet of a workbook. Default: the one that holds the data."""
    header_row: RowNumber | None = None
    """The row of the file that holds the column names. Default: found."""
    separator: Annotated[str, Field(pattern=r"^[\t !#-~]$")] | None = None
    """The character between cells. Default: found among comma, semicolon, tab and bar."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: found."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """Default: found among UTF-8, Windows-1252, and UTF-16 or 32 with a byte order mark."""

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.path and is_address(self.path) and not self.sha256:
            raise SettingError("an address needs the file's checksum. Add `sha256`", "path")
        if self.weight and self.sampling_weight:
            raise SettingError("give `weight` or `sampling_weight`, not both", "sampling_weight")
        if self.levels and not self.outcome:
            raise SettingError("`levels` belong to an ordered outcome. Add `outcome`", "levels")
        for key in ("layout", "task", "alternative", "rank", "alternatives", "unranked"):
            if self.outcome and getattr(self, key):
                raise SettingError(f"`{key}` is for rankings. Remove it, or `outcome`", key)
        if self.alternative and self.layout not in (None, "long"):
            raise SettingError("only the long layout has this column. Remove it", "alternative")
        if len(self.rank) > 1 and self.layout not in ("ranks", "ordering"):
            raise SettingError("name one column, or set `layout` to ranks or ordering", "rank")
        if both := set(self.numeric) & set(self.categorical):
            raise SettingError(f"'{min(both)}' is also categorical. Choose one", "numeric")
        return self
