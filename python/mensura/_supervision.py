"""From labels, targets, tags and lists of rows to the library's supervision."""

from collections.abc import Collection, Mapping, Set
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core
from ._names import as_list, is_gap, text_of, texts_of
from ._rows import Source, as_numbers, columns_of, csr_arrays, is_table

# For each kind of list: the columns that name rows, and then those that are 1 if left out.
LISTS = {
    "pairs": (("first", "second"), ("similar", "weight")),
    "triplets": (("anchor", "positive", "negative"), ("weight",)),
    "quadruplets": (("near_first", "near_second", "far_first", "far_second"), ("weight",)),
    "matches": (("query", "document"), ("grade",)),
}
KINDS = ("labels", "targets", "tags", *LISTS)
_COLLECTIONS = (list, tuple, np.ndarray, Set)
_ANSWERS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0, "": np.nan}


def tag_lists(y: Any, are_expected: bool = False) -> list[list[Any]] | None:
    """Each row's tags, if `y` has a list or a gap for each row. None for a matrix of 0 and 1,
    unless lists `are_expected` and it could be those."""
    if not isinstance(y, list | tuple) and not _is_column(y):
        return None
    rows = as_list(y, "y")
    if not any(issubclass(kind, _COLLECTIONS) for kind in set(map(type, rows))):
        return None
    lists: list[list[Any]] = []
    for row in rows:
        if isinstance(row, Set):  # It has no order, and a fit should not depend on Python's hashes.
            lists.append(sorted(row, key=str))
        elif isinstance(row, _COLLECTIONS):
            lists.append(as_list(row, "tags"))
        elif is_gap(row):
            lists.append([])
        else:
            raise ValueError(f"tags: each row must have a list of them, and not {row!r}")
    is_matrix = _is_rectangular(rows) and all(
        not is_gap(tag) and tag in (0, 1) for row in lists for tag in row
    )
    if is_matrix and are_expected:
        is_matrix = any(len(set(row)) < len(row) for row in lists)
    return None if is_matrix else [[tag for tag in row if not is_gap(tag)] for row in lists]


def _is_column(y: Any) -> bool:
    return len(y.shape) == 1 if hasattr(y, "shape") else hasattr(y, "to_pylist")


def _is_rectangular(rows: Any) -> bool:
    """Whether these are lists of one length, of at least 2."""
    lengths = {len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in rows}
    return len(lengths) == 1 and min(lengths) > 1


def _unpacked(y: Any) -> Any:
    """A column of any library as a list, which keeps its integers, and any gap as NaN. NumPy takes
    one of lists for a matrix."""
    if isinstance(y, np.ndarray) and y.dtype != object and not np.ma.isMaskedArray(y):
        return y
    if not isinstance(y, list | tuple) and not _is_column(y):
        return y
    items = as_list(y, "y")
    return [
        each if isinstance(each, _COLLECTIONS) or not is_gap(each) else np.nan for each in items
    ]


def _kind_of(y: Any, rows: Source, kinds: Collection[str]) -> str:
    """Whether `y` holds labels, targets or tags, for a learner that takes these `kinds`."""
    kinds = [kind for kind in KINDS[:3] if kind in kinds]
    if len(kinds) == 1:
        return kinds[0]
    if isinstance(y, str):
        if rows.is_file and not rows.columns:
            raise ValueError(f'a file\'s column is named as labels="{y}" or as targets="{y}"')
        return _kind_of(rows.columns[y], rows, kinds) if y in rows.columns else "labels"
    lists = tag_lists(y)
    if lists is not None:  # Rows of as many floats are targets.
        are_floats = all(isinstance(each, float) for row in lists for each in row)
        return "targets" if are_floats and len(set(map(len, as_list(y, "y")))) == 1 else "tags"
    if sparse.issparse(y):
        return "tags"
    if (matrix := np.asarray(_unpacked(y))).ndim == 2 and matrix.shape[1] > 1:
        return "tags" if np.isin(matrix, (0, 1)).all() else "targets"
    values = [each for each in as_list(y, "y") if not is_gap(each)]
    types = set(map(type, values))
    is_declared = str(getattr(y, "dtype", getattr(y, "type", ""))).startswith(
        ("categ", "dictionary")
    )
    if is_declared or bool in types or not all(issubclass(each, Real | Decimal) for each in types):
        return "labels"
    texts = texts_of(values, "y")
    if not all(issubclass(each, Integral) for each in types):
        are_whole = all(each % 1 == 0 for each in values)
        return "labels" if are_whole and _core.holds_classes(texts) else "targets"
    if _core.looks_like_measurement(texts):
        raise ValueError(
            f"y has {len(set(texts))} values in {len(texts)} rows, so it may hold classes or real "
            "numbers; give it as labels=y or as targets=y, or convert it to float for targets"
        )
    return "labels"


def with_y(
    rows: Source, y: Any, kinds: Collection[str], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The `given` arguments, and `y` among them under the name of what it holds."""
    if y is None:
        return dict(given)
    if others := [kind for kind in KINDS if given.get(kind) is not None]:
        raise ValueError(f"y and {others[0]} exclude each other")
    return {**given, _kind_of(y, rows, kinds): y}


def as_labels(values: Any) -> _core.Supervision:
    texts = texts_of(values, "y")
    numbers = np.asarray(values) if hasattr(values, "__array__") else np.asarray(values, object)
    if numbers.dtype == object and all(isinstance(each, float) for each in numbers.flat):
        numbers = numbers.astype(float)
    if numbers.dtype.kind == "f" and (np.isinf(numbers).any() or (numbers % 1 > 0).any()):
        raise ValueError(
            "Unknown label type: continuous. Classes that are numbers must be whole and finite; "
            "real numbers are targets, as for KnnRegressor"
        )
    return _core.Supervision.labels(texts)


def as_targets(values: Any) -> _core.Supervision:
    numbers = np.asanyarray(values.toarray() if hasattr(values, "toarray") else _unpacked(values))
    if numbers.dtype.kind in "OUT" and not all(
        isinstance(each, Real | Decimal | None) for each in numbers.flat
    ):
        raise ValueError("y: targets must be numbers; for amounts or durations, name a column of X")
    numbers = as_numbers(numbers[:, None] if numbers.ndim == 1 else numbers, "y")
    return _core.Supervision.targets(np.ascontiguousarray(numbers, np.float64))


def as_tags(values: Any, are_lists_expected: bool) -> _core.Supervision:
    if (lists := tag_lists(values, are_lists_expected)) is not None:
        return _core.Supervision.named_tags([list(map(text_of, row)) for row in lists])
    columns = columns_of(values) if is_table(values) else {}
    if columns:
        values = np.column_stack(list(map(_unpacked, columns.values())))
    names = [] if list(columns) == list(map(str, range(len(columns)))) else list(columns)
    matrix = sparse.csr_array(as_numbers(_unpacked(values), "tags"), dtype=np.float64)
    return _core.Supervision.tags(*csr_arrays(matrix), names)


def _list_columns(kind: str, items: Any) -> list[list[Any]]:
    """The columns of `LISTS`. Those of a frame go by name if it has their names."""
    rows, others = LISTS[kind]
    named = items if isinstance(items, Mapping) else columns_of(items) if is_table(items) else None
    if named is None:
        array = np.asarray(items, dtype=None if hasattr(items, "__array__") else object)
        if array.ndim != 2:
            raise ValueError(f"{kind} must have a row of {', '.join(rows)} for each")
        named = dict(enumerate(array.T))
    named = {str(name).removesuffix("_row"): column for name, column in named.items()}
    if all(name in named for name in rows):
        given = [named.get(name) for name in rows + others]
    elif len(rows) <= len(named) <= len(rows + others):
        given = [*named.values(), *[None] * (len(rows + others) - len(named))]
    else:
        raise ValueError(f"{kind} has {len(named)} columns; it takes {', '.join(rows + others)}")
    count = len(as_list(given[0], kind))
    return [[1] * count if column is None else as_list(column, kind) for column in given]


def _positions(kind: str, cells: list[Any], ids: list[str] | None) -> list[float]:
    if ids is None:
        for cell in cells:
            if (
                not isinstance(cell, Real)
                or not float(cell).is_integer()
                or abs(float(cell)) > 2**53
            ):
                raise ValueError(
                    f"{kind}: {cell!r} is no position of a row; to name rows by id, give id or ids"
                )
        return cells
    places = {text: place for place, text in enumerate(ids)}
    if len(places) < len(ids):
        raise ValueError(f"{kind}: the ids repeat, so they cannot name rows")
    texts = texts_of(cells, kind)
    if unknown := [text for text in texts if text not in places]:
        raise ValueError(f'{kind}: no row has the id "{unknown[0]}"')
    return [places[text] for text in texts]


def _answer(kind: str, cell: Any) -> float:
    text = "" if is_gap(cell) else str(cell).strip().lower()
    try:
        return _ANSWERS[text] if text in _ANSWERS else float(text)
    except ValueError:
        raise ValueError(f"{kind}: {cell!r} is not a number, yes or no") from None


def _check_grades(queries: list[Any], documents: list[Any], grades: NDArray[np.float64]) -> None:
    earlier: dict[tuple[Any, Any], float] = {}
    for query, document, grade in zip(queries, documents, grades, strict=True):
        if not np.isnan(grade) and earlier.setdefault((query, document), grade) != grade:
            raise ValueError(
                f'the answers contradict each other: query "{query}" and document "{document}" '
                "have two different grades"
            )


def as_listed(kind: str, items: Any, *ids: list[str] | None) -> _core.Supervision:
    """Pairs, triplets, quadruplets or matches. Column j names rows by `ids[j]`, or by the last."""
    columns = _list_columns(kind, items)
    count = len(LISTS[kind][0])
    table: NDArray[np.float64] = np.array(
        [_positions(kind, columns[j], ids[min(j, len(ids) - 1)]) for j in range(count)]
        + [[_answer(kind, cell) for cell in column] for column in columns[count:]],
        dtype=np.float64,
    ).T
    if kind == "matches":
        _check_grades(columns[0], columns[1], table[:, count])
    if kind in ("pairs", "matches"):  # A sheet may have questions that nobody has answered.
        table = table[~np.isnan(table[:, count])]
        if len(table) == 0 < len(columns[0]):
            raise ValueError(f"{kind}: none is answered; write 1 for a match, and 0 for none")
    if kind == "pairs" and not np.isin(table[:, count], (-1, 0, 1)).all():
        raise ValueError("pairs: the third column must be 1 for similar, and 0 or -1 for not")
    supervision: _core.Supervision = getattr(_core.Supervision, kind)(table)
    return supervision


def ids_of(rows: Source, column: str | None, ids: Any = None) -> list[str] | None:
    """What a list calls these rows, or None if it goes by their positions."""
    if ids is not None:
        return texts_of(ids, "ids")
    if column is not None and rows.is_file and not rows.columns:
        raise ValueError("the rows of a file with ids are named in a file; give the list as a path")
    return texts_of(rows.columns[column], column) if column and column in rows.columns else None


def partitions_of(partitions: Any) -> list[str] | None:
    """One name for all rows, or one for each."""
    if partitions is None:
        return None
    is_one = isinstance(partitions, str) or not hasattr(partitions, "__iter__")
    return texts_of([partitions] if is_one else partitions, "partitions")
