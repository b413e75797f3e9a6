"""From arrays, sparse matrices, tables, records and paths to the library's rows.

An array goes in as it is, and so does one dict. Other tables go through Arrow.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from numbers import Real
from os import PathLike, fsdecode
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, feather, parquet
from scipy import sparse
from sklearn.utils import check_array

from . import _core
from ._names import as_list, is_gap

Rows: TypeAlias = Any
"""A NumPy array, a SciPy sparse matrix, a table of pandas, Polars, DuckDB or Arrow, a list of
dicts, one dict, a list of texts, or the path of a file."""

_READERS = {b"PAR1": parquet.read_table, b"ARRO": feather.read_table}
_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))
_NO_ARROW_TYPE = (pa.ArrowException, OverflowError, TypeError)


class Source(NamedTuple):
    """Rows that have been read. A stream can be read only once."""

    data: _core.Data
    columns: Mapping[str, Any] = {}
    """The cells by name, if this is a table with names that Python has read."""
    width: int | None = None
    """The count of columns, if they go by place."""
    is_file: bool = False


def is_path(value: Any) -> bool:
    """Whether this names a file."""
    return isinstance(value, str | PathLike)


def is_table(value: Any) -> bool:
    """Whether this is a table of pandas, or of any library that exports to Arrow."""
    is_column = (
        len(value.shape) == 1 if hasattr(value, "dtype") else isinstance(value, pa.ChunkedArray)
    )
    return not is_column and (hasattr(value, "iloc") or hasattr(value, "__arrow_c_stream__"))


def _is_plain(rows: Rows) -> bool:
    """Whether this is an array that needs no check, which would cost more than a search."""
    return type(rows) is np.ndarray and rows.ndim == 2 and rows.size > 0 and rows.dtype in _FLOATS


def as_numbers(rows: Rows, name: str = "X", least_rows: int = 1) -> Any:
    """An array or a CSR matrix of float32 or float64. One that is so already is not copied."""
    return check_array(
        np.ma.filled(rows.astype(float), np.nan) if np.ma.isMaskedArray(rows) else rows,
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


def _text_of(cell: Any) -> str | None:
    """As a file would have it."""
    if isinstance(cell, list | tuple | np.ndarray):
        return str(as_list(cell, "X"))
    if is_gap(cell):
        return None
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, timedelta | np.timedelta64):
        seconds = cell / np.timedelta64(1, "s")
        return f"{'-' * bool(seconds < 0)}PT{abs(seconds):f}S"
    has_text = any("__str__" in vars(each) for each in type(cell).__mro__[:-1])
    if not has_text and not isinstance(cell, Real):
        raise TypeError(
            f"X has a cell of type {type(cell).__name__}; "
            "the argument must be a table of strings, numbers, dates and gaps"
        )
    return str(cell)


def _is_number_type(kind: Any) -> bool:
    return isinstance(kind, np.dtype) and kind.kind in "iuf" and kind.isnative


def _arrow_column(cells: Any) -> Any:
    """In its own type if Arrow has that, and else as text. Arrow would bring objects such as dates
    and decimals to one zone and one scale, so those are text too."""
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        if "extension<pandas." not in str(cells.type):  # Periods and intervals.
            return cells
        if pa.types.is_dictionary(cells.type):
            return _arrow_column(
                pa.chunked_array(cells).combine_chunks().dictionary_decode()
            ).dictionary_encode()
        cells = cells.to_pandas()
    if _is_number_type(getattr(cells, "dtype", None)):
        return pa.array(getattr(cells, "values", cells))  # NaN is a gap as it is.
    dtype = str(getattr(cells, "dtype", "object"))
    with suppress(*_NO_ARROW_TYPE):
        column = pa.array(
            cells.to_numpy() if dtype.startswith("Sparse") else cells, from_pandas=True
        )
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        is_changed = dtype == "object" and (pa.types.is_temporal(kind) or pa.types.is_decimal(kind))
        if not is_changed and not isinstance(kind, pa.BaseExtensionType):
            return column
    texts = pa.array(map(_text_of, cells), pa.large_string())
    return texts.dictionary_encode() if dtype == "category" else texts


def _table(columns: Mapping[str, Any], model: _core.Model | None, **form: Any) -> Source:
    """`form` has the keywords of `Data.arrow`."""
    arrays = {name: _arrow_column(cells) for name, cells in columns.items()}
    for name, array in arrays.items():
        if getattr(array.type, "tz", None) and model and model.ignores_zone(name):
            arrays[name] = compute.local_timestamp(array)
    data = _core.Data.arrow(pa.table(arrays).__arrow_c_stream__(), **form)
    if not form.get("has_names", True):
        return Source(data, width=len(columns))
    return Source(data, columns, is_file="file" in form)


def _named(names: Sequence[Any], columns: Sequence[Any]) -> dict[str, Any]:
    named = dict(zip(map(str, names), columns, strict=True))
    if len(named) < len(names):
        twice = next(name for name in named if list(map(str, names)).count(name) > 1)
        raise ValueError(f'X: two columns are called "{twice}"')
    # Where pandas keeps an index that has no name.
    return {name: cells for name, cells in named.items() if not name.startswith("__index_level_")}


def _pandas_columns(frame: Any) -> list[Any]:
    """In a few wide rows, numbers are arrays: a series for each would take most of the time."""
    if frame.shape[1] <= 50 * len(frame):
        return [cells for _, cells in frame.items()]
    cells = frame.to_numpy(object).T
    return [
        cells[j].astype(kind) if _is_number_type(kind) else frame.iloc[:, j]
        for j, kind in enumerate(frame.dtypes.tolist())
    ]


def columns_of(table: Any) -> dict[str, Any]:
    """The columns of one for which `is_table` holds, by name."""
    if hasattr(table, "iloc"):
        return _named(table.columns, _pandas_columns(table))
    table = pa.RecordBatchReader.from_stream(table).read_all()
    return _named(table.column_names, table.columns)


def _file(path: Any, model: _core.Model | None) -> Source:
    with suppress(PermissionError):
        if Path(path).is_file():  # A pipe can be read only once.
            with Path(path).open("rb") as file:
                start = file.read(6)
            if start[:5] == b"PAR1\x15" or start == b"ARROW1":
                try:
                    table = _READERS[start[:4]](path)
                except pa.ArrowException as error:
                    raise OSError(f"{fsdecode(path)}: {error}") from None
                return _table(columns_of(table), model, file=fsdecode(path))
    return Source(_core.Data.file(path), is_file=True)


def _plain(cell: Any) -> Any:
    """As None, a text, a float, a bool or an int."""
    return (
        cell.item()
        if isinstance(cell, np.number | np.bool_) and cell.dtype.kind != "m"
        else _text_of(cell)
    )


def _record(row: Mapping[Any, Any], model: _core.Model | None) -> Source:
    if any(type(name) is not str or isinstance(cell, dict) for name, cell in row.items()):
        return _records([row], model)
    return Source(_core.Data.record(row, _plain), {name: [cell] for name, cell in row.items()})


def _records(rows: Sequence[Mapping[Any, Any]], model: _core.Model | None) -> Source:
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns = _named(names, [[row.get(name) for row in rows] for name in names])
    return _table(columns, model, are_records=True)


def _is_row_of_a_frame(value: Any, model: _core.Model | None) -> bool:
    """Whether it is a pandas series of named cells, as opposed to a column of texts."""
    if not hasattr(value, "iloc") or value.ndim != 1 or value.empty:
        return False
    if not all(isinstance(name, str) for name in value.index):
        return False
    if model and not set(value.index).isdisjoint(model.column_names):
        return True
    return not all(isinstance(cell, str) or is_gap(cell) for cell in value)


def _dense(numbers: NDArray[Any]) -> Source:
    is_usable = numbers.flags.aligned and min(numbers.strides) > 0
    return Source(_core.Data.dense(numbers if is_usable else numbers.copy()), {}, numbers.shape[1])


def _array(rows: Rows, least_rows: int) -> Source:
    numbers = as_numbers(rows, least_rows=least_rows)
    if isinstance(numbers, np.ndarray):
        return _dense(numbers)
    return Source(_core.Data.sparse(*csr_arrays(numbers)), width=numbers.shape[1])


def _by_place(rows: Rows, model: _core.Model | None) -> Source:
    """An array or a list. It gets the model's names, if it has as many columns."""
    array = np.asanyarray(rows, dtype=None if hasattr(rows, "__array__") else object)
    if array.ndim == 0:
        raise TypeError(f"X must be an array, a table or a path, not {type(rows).__name__}")
    are_numbers = array.dtype.kind not in "OUTMm" or (
        array.dtype == object and all(isinstance(cell, Real | None) for cell in array.flat)
    )
    names = model.column_names if model else []
    columns = [rows if hasattr(rows, "dtype") else array] if array.ndim == 1 else array.T
    if (
        model
        and array.ndim <= 2
        and 0 < len(columns) == len(names)
        and not (are_numbers and model.takes_arrays)
    ):
        return _table(_named(names, list(columns)), model)
    if are_numbers or array.ndim > 2:
        return _array(rows, least_rows=0 if model else 1)
    if (
        array.ndim == 1
        and not model
        and isinstance(name := getattr(rows, "name", None), str)
        and name
    ):
        return _table({name: rows}, model)
    return _table(
        {f"column {j + 1}": cells for j, cells in enumerate(columns)}, model, has_names=False
    )


def read(rows: Rows, model: _core.Model | None = None) -> Source:
    """The rows for a fit, or for this model."""
    if _is_plain(rows) and (not model or model.takes_arrays):
        return _dense(rows)
    if is_path(rows):
        return _file(rows, model)
    if sparse.issparse(rows):
        return _array(rows, least_rows=0 if model else 1)
    if isinstance(rows, Mapping) or _is_row_of_a_frame(rows, model):
        return _record(dict(rows.items()), model)
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        return _records(rows, model)
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        return _table({name: rows[name] for name in rows.dtype.names}, model)
    if not is_table(rows):
        return _by_place(rows, model)
    numbers = list(range(len(rows.columns))) if hasattr(rows, "iloc") else []
    if numbers and set(rows.columns) == set(numbers):  # As pandas numbers those of an array.
        goes_by_place = "0" not in model.column_names if model else list(rows.columns) == numbers
        if goes_by_place and all(dtype.kind in "biuf" for dtype in rows.dtypes):
            return _by_place(rows[numbers], model)
    return _table(columns_of(rows), model)
