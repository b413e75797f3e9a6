"""What the estimators return."""

from dataclasses import dataclass, fields, replace
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

_ROWS_SHOWN = 10


class DataWarning(UserWarning):
    """Something about the input that you may not know, such as a column that was left out."""


class Table(dict[str, NDArray[Any]]):
    """Results as a dict of equally long columns, each a NumPy array."""

    def __init__(self, columns: Any = ()) -> None:
        super().__init__(columns)
        for name, cells in self.items():
            if not isinstance(cells, np.ndarray):
                self[name] = np.fromiter(cells, object)

    def to_pandas(self) -> Any:
        """The same as a pandas frame."""
        import pandas

        return pandas.DataFrame(self).infer_objects()

    def to_polars(self) -> Any:
        """The same as a Polars frame."""
        import polars

        return polars.DataFrame(
            {name: list(cells) if cells.dtype == object else cells for name, cells in self.items()}
        )

    def __repr__(self) -> str:
        shown = [
            [name, *(f"{c:.4g}" if isinstance(c, float) else str(c) for c in cells[:_ROWS_SHOWN])]
            for name, cells in self.items()
        ]
        padded = [[cell.ljust(max(map(len, cells))) for cell in cells] for cells in shown]
        lines = ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]
        count = max(map(len, self.values()), default=0)
        return "\n".join([*lines, f"... {count} rows"] if count > _ROWS_SHOWN else lines)


def as_column(cells: list[Any]) -> NDArray[Any]:
    """Numbers as an array of them, with NaN for None; anything else as objects."""
    types = set(map(type, cells))
    if types <= {int, float, type(None)} and types & {int, float}:
        return np.array(cells, dtype=np.int64 if types == {int} else np.float64)
    return np.fromiter(cells, object)


class HeldOutScore(TypedDict):
    """How a model did on rows that it was not trained on. Lower is better."""

    measure: str
    count: int
    learned: float
    untrained: float


@dataclass(frozen=True, repr=False)
class Report:
    """What a fit did. It prints as a few lines for people to read."""

    text: str
    rows: int
    """The count of rows that were learned from."""
    stop_reason: str
    steps: int
    first_loss: float | None
    last_loss: float | None
    rank: int
    eigengap: float | None
    chosen: dict[str, float]
    """The value of each option that was left automatic, if that is a number,"""
    choices: dict[str, str]
    """and if it is a name."""
    notes: list[str]
    warnings: list[str]
    held_out: HeldOutScore | None
    """These rows also chose the model, so the score is a little optimistic."""
    columns: Table
    """The type of each column, and the count of numbers that the encoder makes of it."""
    schema: Table
    """How the table was read: each column with its role, type and unit, and the reason."""

    def __repr__(self) -> str:
        return self.text.rstrip()

    def without_warnings(self) -> "Report":
        """The same but for the warnings, which may quote a row's cells or labels."""
        return replace(self, text=self.text.partition("\nwarning: ")[0], warnings=[])


def report_from(described: dict[str, Any]) -> Report:
    """The report that the bindings describe so."""
    described = described | {name: Table(described[name]) for name in ("columns", "schema")}
    return Report(**{field.name: described[field.name] for field in fields(Report)})


@dataclass(frozen=True)
class RefinementReport:
    """What `refine` did."""

    rule: str
    strength: float
    """0 if the unchanged metric was the best."""
    clipped_eigenvalues: int
    trials: Table
    """Each candidate with its MAP@R, if there were held-out classes."""


@dataclass(frozen=True)
class Explanation:
    """Each column's share in a squared distance."""

    distance: float
    """Between the two rows, or the root mean square over pairs of many."""
    shares: Table
    """Column and share, the largest first. They sum to 1."""
    words: Table
    """Column, word and share, for the words of a text that count most."""


class RetrievalScores(TypedDict):
    """Means over the queries, from 0 to 1. Each dict has a value for each rank k."""

    precision_at_1: float
    r_precision: float
    map_at_r: float
    map: float
    mean_reciprocal_rank: float
    recall_at: dict[int, float]
    map_at: dict[int, float]
    matches_found_at: dict[int, float]
    map_over_r_at: dict[int, float]
    ndcg_at: dict[int, float]
    queries: int
    queries_without_match: int
