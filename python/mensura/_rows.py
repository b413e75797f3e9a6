"""From arrays, sparse matrices, data frames, records and paths to the library's rows."""

from collections.abc import Collection, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from . import _core
from ._names import is_gap, texts_of

Rows: TypeAlias = Any
"""A NumPy array, a SciPy sparse matrix, a pandas or Polars frame, a list of dicts, one dict, a list
of texts, or the path of a file."""

_EXACT_IN_DOUBLE = 2**53


class Columns(dict[str, Any]):
    """The cells of each column of a table, by name."""


def is_path(value: Any) -> bool:
    """Whether this names a file."""
    return isinstance(value, str | PathLike)


def is_frame(value: Any) -> bool:
    """Whether this is a data frame of pandas or Polars."""
    return hasattr(value, "to_numpy") and hasattr(value, "columns")


def _has_text(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "U" or (
        array.dtype == object and any(isinstance(cell, str) for cell in array.flat)
    )


def _is_row_of_a_frame(value: Any) -> bool:
    """Whether it is a pandas series of named cells, as opposed to a column of texts."""
    names = getattr(value, "index", None) if hasattr(value, "iloc") and value.ndim == 1 else None
    is_named = names is not None and all(isinstance(name, str) for name in names)
    return is_named and not all(isinstance(cell, str) or is_gap(cell) for cell in value)


def with_names(rows: Rows, names: Collection[str]) -> Rows:
    """An array or a list gets these column names, if it has as many columns. Else `rows`."""
    is_listed = isinstance(rows, list) and rows and not isinstance(rows[0], Mapping)
    if not is_listed and not isinstance(rows, np.ndarray):
        return rows
    array = np.asarray(rows, dtype=object if is_listed else None)
    array = array[:, None] if array.ndim == 1 else array
    is_as_wide = array.ndim == 2 and array.shape[1] == len(names)
    return Columns(zip(names, array.T, strict=True)) if is_as_wide else rows


def columns_of(rows: Rows) -> dict[str, Any] | None:
    """The columns of a table, by name. None for a path, or numbers whose columns go by place."""
    if is_path(rows) or sparse.issparse(rows):
        return None
    if isinstance(rows, Columns):
        return rows
    if isinstance(rows, Mapping) or _is_row_of_a_frame(rows):
        return {str(name): [cell] for name, cell in rows.items()}
    if is_frame(rows):
        names = list(rows.columns)
        if names == list(range(len(names))) and rows.to_numpy().dtype.kind in "biuf":
            return None
        if len(set(map(str, names))) < len(names):
            twice = next(name for name in names if list(map(str, names)).count(str(name)) > 1)
            raise ValueError(f'X: two columns are called "{twice}"')
        return {str(name): rows[name] for name in names}
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return {str(name): [row.get(name) for row in rows] for name in names}
    array = np.asarray(rows, dtype=None if hasattr(rows, "__array__") else object)
    if array.ndim == 0:
        raise TypeError(f"X must be an array, a data frame or a path, not {type(rows).__name__}")
    if array.ndim > 2 or not _has_text(array):
        return None
    if array.ndim == 1 and isinstance(name := getattr(rows, "name", None), str) and name:
        return {name: array}
    return {f"column {j + 1}": cells for j, cells in enumerate(array.reshape(len(array), -1).T)}


def _simplified(cell: Any) -> Any:
    """A cell as None, a bool, a number or a text."""
    if isinstance(cell, list | tuple | np.ndarray):
        return str(list(cell))
    if is_gap(cell):
        return None
    if isinstance(cell, timedelta | np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, np.datetime64 | Decimal | UUID | Enum) or hasattr(cell, "to_timestamp"):
        return str(cell)
    if isinstance(cell, np.floating | np.integer | np.bool_):
        return float(cell) if isinstance(cell, np.floating) else cell.item()
    if type(cell).__name__ == "Interval":  # From pandas.cut.
        return str(cell)
    raise TypeError(
        f"X has a cell of type {type(cell).__name__}; "
        "the argument must be a table of strings, numbers, dates and gaps"
    )


def _plain_numbers(column: Any) -> NDArray[np.float64] | None:
    """The column as doubles, if it has a type of numbers, and they lose nothing."""
    name = str(getattr(column, "dtype", "")).lower()
    if not name.startswith(("float", "int", "uint")) or name.startswith("interval"):
        return None
    numbers = np.asarray(column)
    if numbers.dtype == object:
        return None
    numbers = np.ascontiguousarray(numbers, dtype=np.float64)
    is_exact = name.startswith("float") or not (np.abs(numbers) >= _EXACT_IN_DOUBLE).any()
    return numbers if is_exact else None


def _vectors(cells: list[Any]) -> NDArray[np.float64] | None:
    """A row for each cell, if all but the gaps are lists of so many numbers."""
    lists = (list, tuple, np.ndarray)
    first = next((cell for cell in cells if isinstance(cell, lists) or not is_gap(cell)), None)
    if not isinstance(first, lists) or len(first) == 0:
        return None
    gap = [np.nan] * len(first)
    try:
        vectors = np.array([cell if isinstance(cell, lists) else gap for cell in cells], np.float64)
    except (TypeError, ValueError):
        return None
    return vectors if vectors.ndim == 2 else None


def _frame(columns: dict[str, Any], verbatim: Collection[str | None]) -> _core.Frame:
    frame = _core.Frame()
    for name, column in columns.items():
        if name in verbatim:
            frame.add_texts(name, texts_of(column, name))
        elif (numbers := _plain_numbers(column)) is not None:
            frame.add_numbers(name, numbers)
        else:
            cells = column.to_list() if hasattr(column, "to_list") else list(column)
            is_nominal = str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum"))
            if (vectors := _vectors(cells)) is None:
                frame.add_cells(name, cells, is_nominal, _simplified)
                continue
            for j, numbers in enumerate(vectors.T.copy()):  # The names that they have in a file.
                frame.add_numbers(f"{name}[{j}]", numbers)
    return frame


def as_numbers(rows: Rows, name: str = "X", least_rows: int = 1) -> Any:
    """An array or a CSR matrix of float32 or float64. One that is so already is not copied."""
    return check_array(
        rows,
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
        ensure_min_samples=least_rows,
        input_name=name,
    )


def csr_arrays(matrix: Any) -> tuple[Any, NDArray[np.int32], NDArray[np.int32], int]:
    """The values, their columns, where each row starts, and the width."""
    if max(matrix.nnz, *matrix.shape) > np.iinfo(np.int32).max:
        raise ValueError("a sparse matrix may have 2^31 - 1 rows, columns and entries")
    matrix.check_format(full_check=True)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    columns, starts = (np.ascontiguousarray(a, np.int32) for a in (matrix.indices, matrix.indptr))
    return np.ascontiguousarray(matrix.data), columns, starts, matrix.shape[1]


def as_data(rows: Rows, verbatim: Collection[str | None] = (), least_rows: int = 0) -> _core.Data:
    """The `verbatim` columns hold names, such as labels, so NA is no gap and 1.10 is not 1.1."""
    if is_path(rows):
        return _core.Data.file(rows)
    if (columns := columns_of(rows)) is not None:
        return _core.Data.frame(_frame(columns, verbatim))
    numbers = as_numbers(rows, least_rows=least_rows)
    if sparse.issparse(numbers):
        return _core.Data.sparse(*csr_arrays(numbers))
    is_usable = numbers.flags.aligned and min(numbers.strides) > 0
    return _core.Data.dense(numbers if is_usable else numbers.copy())
