"""From the arguments of `fit` and `add` to the library's supervision and options."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from . import _core
from ._names import Names, as_list, is_gap, texts_of
from ._rows import Rows, as_data, as_numbers, columns_of, csr_arrays, is_frame, is_path


class RowArguments(TypedDict, total=False):
    """What `fit` and `add` may be told about the rows. A text is the name of a column of `X`."""

    labels: ArrayLike | str | None
    """The class of each row. A row whose label is None or NaN has none."""
    targets: ArrayLike | str | None
    """One or more real numbers for each row."""
    tags: Any
    """A list of tags for each row, or a matrix of rows x tags."""
    id: str | None
    """The column that names the rows."""
    ids: ArrayLike | None
    """The same in place of a column."""
    partition: str | None
    """The column that says whose a row is. A query then sees only the rows with its own value."""
    partitions: Any
    """The same in place of a column: a name for each row, or one for all."""


class FitArguments(RowArguments, total=False):
    """What `fit` may be told. Lists name rows by id if the rows have ids, and else by position."""

    pairs: Any
    """Rows of (first, second), which are similar; or with a third entry, 1 or 0, and a weight."""
    triplets: Any
    """Rows of (anchor, positive, negative), and perhaps a weight."""
    quadruplets: Any
    """Rows of (near_first, near_second, far_first, far_second), and perhaps a weight."""
    queries: Rows
    """Rows that should find their documents, which are `X`."""
    matches: Any
    """Rows of (query, document), and perhaps a grade. Without them query i matches document i."""
    time: str | None
    """The column that says when a row was taken. The latest rows are held out."""
    ignore: Collection[str] | None
    """Columns that are no inputs."""
    unlabelled: Collection[Any] | None
    """Labels that stand for no class, such as -1."""


# For each kind of list: the columns that name rows, and then those that are 1 if left out.
_LISTS = {
    "pairs": (("first", "second"), ("similar", "weight")),
    "triplets": (("anchor", "positive", "negative"), ("weight",)),
    "quadruplets": (("near_first", "near_second", "far_first", "far_second"), ("weight",)),
    "matches": (("query", "document"), ("grade",)),
}
KINDS = ("labels", "targets", "tags", *_LISTS)
_ANSWERS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0, "": np.nan}


def _is_lists(y: Any) -> bool:
    if hasattr(y, "to_list") or (isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype == object):
        y = list(y[:] if isinstance(y, np.ndarray) else y.to_list())
    is_listed = isinstance(y, list | tuple) and len(y) > 0
    return is_listed and all(isinstance(row, list | tuple | set | frozenset) for row in y)


def _kind_of(y: Any, rows: Rows, kinds: Collection[str]) -> str:
    """Whether `y` holds labels, targets or tags, for a learner that takes these `kinds`."""
    kinds = [kind for kind in KINDS[:3] if kind in kinds]
    if len(kinds) == 1:
        return kinds[0]
    if isinstance(y, str):
        columns = columns_of(rows)
        return _kind_of(columns[y], None, kinds) if columns and y in columns else "labels"
    is_listed = _is_lists(y) and any(isinstance(tag, str) for row in y for tag in row)
    if is_listed or sparse.issparse(y) or (_is_lists(y) and len(set(map(len, y))) > 1):
        return "tags"
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] > 1:
        return "tags" if np.isin(values, (0, 1)).all() else "targets"
    if values.dtype.kind not in "iuf":
        return "labels"
    values = values[values == values]
    texts = texts_of(values, "y")
    if values.dtype.kind == "f":
        return "labels" if (values % 1 == 0).all() and _core.holds_classes(texts) else "targets"
    if _core.looks_like_measurement(texts):
        raise ValueError(
            f"y has {len(set(texts))} values in {len(texts)} rows, so it may hold classes or real "
            "numbers; give it as labels=y or as targets=y, or convert it to float for targets"
        )
    return "labels"


def with_y(rows: Rows, y: Any, kinds: Collection[str], given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` arguments, and `y` among them under the name of what it holds."""
    if y is None:
        return dict(given)
    if others := [kind for kind in KINDS if given.get(kind) is not None]:
        raise ValueError(f"y and {others[0]} exclude each other")
    return {**given, _kind_of(y, rows, kinds): y}


def _labels(values: Any) -> _core.Supervision:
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


def _targets(values: Any) -> _core.Supervision:
    numbers = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    numbers = as_numbers(numbers[:, None] if numbers.ndim == 1 else numbers, "y")
    return _core.Supervision.targets(np.ascontiguousarray(numbers, np.float64))


def _tags(values: Any) -> _core.Supervision:
    if _is_lists(values):
        # A set has no order, and the fit should not depend on Python's hashes.
        rows = [(sorted(r, key=str) if isinstance(r, set | frozenset) else r) for r in list(values)]
        return _core.Supervision.named_tags([[str(tag) for tag in row] for row in rows])
    names = list(map(str, values.columns)) if is_frame(values) else []
    matrix = sparse.csr_array(as_numbers(values, "tags"), dtype=np.float64)
    return _core.Supervision.tags(*csr_arrays(matrix), names)


def _list_columns(kind: str, items: Any) -> list[list[Any]]:
    """The columns of `_LISTS`. Those of a frame go by name if it has their names."""
    rows, others = _LISTS[kind]
    named = items if isinstance(items, Mapping) else columns_of(items) if is_frame(items) else None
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
    texts = texts_of(cells, kind)  # A column of weights may have turned whole numbers into floats.
    texts = [text if text in places else text.removesuffix(".0") for text in texts]
    if unknown := [text for text in texts if text not in places]:
        raise ValueError(f'{kind}: no row has the id "{unknown[0]}"')
    return [places[text] for text in texts]


def _answer(kind: str, cell: Any) -> float:
    text = "" if is_gap(cell) else str(cell).strip().lower()
    try:
        return _ANSWERS[text] if text in _ANSWERS else float(text)
    except ValueError:
        raise ValueError(f"{kind}: {cell!r} is not a number, yes or no") from None


def as_listed(kind: str, items: Any, *ids: list[str] | None) -> _core.Supervision:
    """Pairs, triplets, quadruplets or matches. Column j names rows by `ids[j]`, or by the last."""
    columns = _list_columns(kind, items)
    count = len(_LISTS[kind][0])
    table: NDArray[np.float64] = np.array(
        [_positions(kind, columns[j], ids[min(j, len(ids) - 1)]) for j in range(count)]
        + [[_answer(kind, cell) for cell in column] for column in columns[count:]],
        dtype=np.float64,
    ).T
    if kind in ("pairs", "matches"):  # A sheet may have questions that nobody has answered.
        table = table[~np.isnan(table[:, count])]
    if kind == "pairs" and not np.isin(table[:, count], (-1, 0, 1)).all():
        raise ValueError("pairs: the third column must be 1 for similar, and 0 or -1 for not")
    supervision: _core.Supervision = getattr(_core.Supervision, kind)(table)
    return supervision


def ids_of(rows: Rows, column: str | None, ids: Any = None) -> list[str] | None:
    """What a list calls these rows, or None if it goes by their positions."""
    if ids is not None:
        return texts_of(ids, "ids")
    if column is not None and is_path(rows):
        raise ValueError("the rows of a file with ids are named in a file; give the list as a path")
    columns = columns_of(rows) if column is not None else None
    return texts_of(columns[column], column) if column and columns and column in columns else None


def partitions_of(partitions: Any) -> list[str] | None:
    """One name for all rows, or one for each."""
    if partitions is None:
        return None
    is_one = isinstance(partitions, str) or not hasattr(partitions, "__iter__")
    return texts_of([partitions] if is_one else partitions, "partitions")


class Problem:
    """The rows of one call, with its arguments as the options of `Model.fit` and `Model.add`."""

    def __init__(
        self, rows: Rows, arguments: Mapping[str, Any], notes: Mapping[str, str] | None = None
    ) -> None:
        """`notes` are those of the model that the rows are for."""
        self.rows = rows
        self.given = given = {name: value for name, value in arguments.items() if value is not None}
        kinds = [kind for kind in KINDS if kind in given]
        if len(kinds) > 1:
            raise ValueError(f"{' and '.join(kinds)} exclude each other")
        self.kind = kinds[0] if kinds else None
        self.options: dict[str, Any] = {
            name: given.get(name) for name in ("id", "time", "partition")
        }
        self.options["partitions"] = partitions_of(given.get("partitions"))
        for name in ("ids", "ignore", "unlabelled"):
            if name in given:
                is_one = isinstance(given[name], str | int) and name != "ids"
                self.options[name] = texts_of([given[name]] if is_one else given[name], name)
        if isinstance(given.get("groups"), str):
            self.options["groups"] = given["groups"]
        elif "groups" in given:
            self.options["group_of_row"] = texts_of(given["groups"], "groups")
        if self.kind:
            self._take_supervision(self.kind, given[self.kind])

        self._roles = {
            role: self.options.get(role) or (notes or {}).get(f"{role} column")
            for role in ("label", "id", "partition")
        }
        if notes and "target column" in notes:
            self._roles["label"] = self.options.get("label")
        self.data = as_data(rows, self._roles.values(), least_rows=0 if notes else 1)
        if "queries" in given:
            self.options["queries"] = as_data(given["queries"], self._roles.values(), least_rows=1)

    def names(self, known: Mapping[str, Names]) -> dict[str, Names]:
        """The types of the labels, the tags and the ids, once these rows have joined `known`."""
        columns = columns_of(self.rows) or {}
        labels = self.given.get("labels")
        tags = self.given.get("tags", ())
        sources = {
            "label": columns.get(self._roles["label"] or "")
            if labels is None or isinstance(labels, str)
            else labels,
            "tag": [tag for row in tags for tag in row] if _is_lists(tags) else None,
            "id": self.given.get("ids", columns.get(self._roles["id"] or "")),
        }
        names = dict(known)
        for role, values in sources.items():
            if values is not None:
                names[role] = names.get(role, Names()).including(values, f"the {role}s")
        return names

    def _take_supervision(self, kind: str, values: Any) -> None:
        if kind in ("labels", "targets") and isinstance(values, str):
            self.options[kind.removesuffix("s")] = values
        elif kind in ("pairs", "matches") and is_path(values):
            self.options["matches"] = values
        elif kind in _LISTS:
            ids = [ids_of(self.rows, self.given.get("id"), self.given.get("ids"))]
            if kind == "matches":
                ids.insert(0, ids_of(self.given.get("queries"), self.given.get("id")))
            self.options["supervision"] = as_listed(kind, values, *ids)
        else:
            if isinstance(values, str):
                columns = columns_of(self.rows) or {}
                if values not in columns:
                    raise ValueError(f'tags: X is no data frame with a column "{values}"')
                self.options["ignore"] = [*self.options.get("ignore", []), values]
                self.given["tags"] = values = columns[values]
            if hasattr(values, "to_list") and kind == "tags":
                self.given["tags"] = values = [
                    [] if r is None else list(r) for r in values.to_list()
                ]
            convert = {"labels": _labels, "targets": _targets, "tags": _tags}[kind]
            self.options["supervision"] = convert(values)
