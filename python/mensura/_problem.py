"""The arguments of `fit` and `add`, and the library's options that they become."""

from collections.abc import Callable, Collection, Mapping
from inspect import cleandoc
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from . import _core
from ._names import Names, texts_of
from ._rows import Rows, is_path, read
from ._supervision import (
    KINDS,
    LISTS,
    as_labels,
    as_listed,
    as_tags,
    as_targets,
    ids_of,
    partitions_of,
    tag_lists,
    with_y,
)
from ._threads import Method


class RowArguments(TypedDict, total=False):
    """What `fit` and `add` may be told about the rows. A text is the name of a column of `X`.

    Other Parameters
    ----------------
    labels
        The class of each row. A row whose label is None or NaN has none.
    targets
        One or more real numbers for each row.
    tags
        A list of tags for each row, or a matrix of rows x tags.
    id, ids
        The column that names the rows; or in its place, a name for each.
    partition, partitions
        The column that says whose a row is; or in its place, a name for each row, or one for all.
        A query then sees only the rows with its own value.
    ignore
        Columns that are no inputs.
    """

    labels: ArrayLike | str | None
    targets: ArrayLike | str | None
    tags: Any
    id: str | None
    ids: ArrayLike | None
    partition: str | None
    partitions: Any
    ignore: Collection[str] | None


class FitArguments(RowArguments, total=False):
    """What `fit` may be told too. Lists name rows by id if the rows have ids, and else by position.

    Other Parameters
    ----------------
    pairs
        Rows of (first, second), which are similar; or with a third entry, 1 or 0, and a weight.
    triplets
        Rows of (anchor, positive, negative), and perhaps a weight.
    quadruplets
        Rows of (near_first, near_second, far_first, far_second), and perhaps a weight.
    queries
        Rows that should find their documents, which are `X`.
    matches
        Rows of (query, document), and perhaps a grade. Without them query i matches document i.
    time
        The column that says when a row was taken. The latest rows are held out.
    unlabelled
        Labels that stand for no class, such as -1.
    keep_columns
        The columns whose cells the known rows keep, and give with each neighbour. "*" stands for
        all inputs.
    """

    pairs: Any
    triplets: Any
    quadruplets: Any
    queries: Rows
    matches: Any
    time: str | None
    unlabelled: Collection[Any] | None
    keep_columns: Collection[str] | None


ROUTED = dict.fromkeys(FitArguments.__annotations__)
"""The keywords of `fit` that scikit-learn's metadata routing may pass, once they are requested."""


def with_keywords(*kinds: type) -> Callable[[Method], Method]:
    """Lists the keywords of these TypedDicts at the end of a method's help."""

    def document(method: Method) -> Method:
        lists = (cleandoc(kind.__doc__ or "").partition("--\n")[2] for kind in kinds)
        heading = "\nOther Parameters\n----------------"
        method.__doc__ = "\n".join([cleandoc(method.__doc__ or ""), heading, *lists])
        return method

    return document


class Problem:
    """The rows of one call, with its arguments as the options of `Model.fit` and `Model.add`."""

    def __init__(
        self,
        X: Rows,
        y: Any,
        takes: Collection[str],
        arguments: Mapping[str, Any],
        model: _core.Model | None = None,
    ) -> None:
        """`y` holds one of the kinds that the estimator `takes`. The rows may be for a `model`."""
        self.rows = rows = read(X, model)
        self._has_listed_tags = model is not None and "tag type" in model.notes
        arguments = with_y(rows, y, takes, arguments)
        self.given = given = {name: value for name, value in arguments.items() if value is not None}
        kinds = [kind for kind in KINDS if kind in given]
        if len(kinds) > 1:
            raise ValueError(f"{' and '.join(kinds)} exclude each other")
        self.kind = kinds[0] if kinds else None
        self.options: dict[str, Any] = {
            name: given.get(name) for name in ("id", "time", "partition")
        }
        partitions = given.get("partitions")
        if isinstance(partitions, str) and partitions in rows.columns:
            raise ValueError(f'a column of partitions is named as partition="{partitions}"')
        self.options["partitions"] = partitions_of(partitions)
        for name in ("ids", "ignore", "unlabelled", "keep_columns"):
            if name in given:
                is_one = isinstance(given[name], str | int) and name != "ids"
                self.options[name] = texts_of([given[name]] if is_one else given[name], name)
        if isinstance(given.get("groups"), str):
            self.options["groups"] = given["groups"]
        elif "groups" in given:
            self.options["group_of_row"] = texts_of(given["groups"], "groups")
        self._queries = read(given["queries"], model) if "queries" in given else rows
        if "queries" in given:
            self.options["queries"] = self._queries.data
        if self.kind:
            self._take_supervision(self.kind, given[self.kind])

    def names(self, model: _core.Model, known: Mapping[str, Names]) -> dict[str, Names]:
        """The types of the labels, the tags and the ids, once these rows have joined `known`."""

        def column(role: str) -> Any:
            return self.rows.columns.get(self.options.get(role) or model.column_for(role) or "")

        labels = self.given.get("labels")
        tags = tag_lists(self.given.get("tags"), self._has_listed_tags)
        sources = {
            "label": column("label") if labels is None or isinstance(labels, str) else labels,
            "tag": [tag for row in tags for tag in row] if tags else None,
            "id": self.given.get("ids", column("id")),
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
        elif kind in LISTS:
            ids = [ids_of(self.rows, self.given.get("id"), self.given.get("ids"))]
            if kind == "matches":
                ids.insert(0, ids_of(self._queries, self.given.get("id")))
            self.options["supervision"] = as_listed(kind, values, *ids)
        elif kind == "tags":
            if isinstance(values, str):
                if values not in self.rows.columns:
                    raise ValueError(f'tags: X is no table with a column "{values}"')
                self.options["ignore"] = [*self.options.get("ignore", []), values]
                self.given["tags"] = values = self.rows.columns[values]
            self.options["supervision"] = as_tags(values, self._has_listed_tags)
        else:
            self.options["supervision"] = (as_labels if kind == "labels" else as_targets)(values)
