"""Known rows under a learned distance, and the search among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._base import Estimator, check_keywords
from ._learners import Auto
from ._metric import Learner, Metric
from ._names import Names, text_of, texts_of
from ._problem import ROUTED, FitArguments, Problem, RowArguments, with_keywords
from ._results import Table, as_column
from ._rows import Rows
from ._supervision import KINDS, partitions_of
from ._threads import reads, snapshot, writes

_ROLES = ("label", "tag", "id")


class KnownRows(Estimator):
    """What the estimators share that keep their rows.

    Any number of threads may ask and change one at once. Each call sees one state of it, and
    changes take turns.
    """

    _kinds: ClassVar[tuple[str, ...]] = KINDS[:3]
    """What `y` may hold."""

    @property
    def metric_(self) -> Metric:
        """The distance alone. Its file holds none of the rows."""
        return Metric(self._fitted().without_rows())

    @property
    def n_samples_fit_(self) -> int:
        """The count of known rows."""
        return self._fitted().size

    @reads
    def search(
        self,
        X: Rows = None,
        k: int | None = None,
        *,
        partitions: Any = None,
        expand: int | None = None,
        rerank: bool | None = None,
    ) -> Table:
        """The `k` nearest known rows of each query. The search is exact.

        The columns are query, rank, row, id and distance; then label or target, if the rows have
        those; and then the columns that `fit` kept. Without `X`, each known row is a query, and
        does not find itself. `partitions` has the queries' partition, or one for each, in place of
        their column. `expand` is query expansion by so many rows, and `rerank` is k-reciprocal
        re-ranking.
        """
        found = self._fitted().search(
            queries=None if X is None else self._data(X),
            k=k,
            partitions=partitions_of(partitions),
            expand=expand,
            rerank=rerank,
            **self._control(),
        )
        return Table(self._neighbours(found))

    def known_rows(self, ids: Iterable[Any]) -> Table:
        """The cells that the rows with these ids have kept, by the `keep_columns` of `fit`."""
        columns = self._fitted().known_rows(texts_of(ids, "ids"))
        return Table({name: as_column(cells) for name, cells in columns.items()})

    @with_keywords(RowArguments)
    @writes
    def add(
        self,
        X: Rows,
        y: Any = None,
        *,
        groups: ArrayLike | None = None,
        **arguments: Unpack[RowArguments],
    ) -> Self:
        """Makes more rows known, with no training. Columns keep their roles from `fit`.

        `groups` has the group of each row, if no column does.
        """
        return self._add_more(X, y, groups, arguments, replace=False)

    @with_keywords(RowArguments)
    @writes
    def replace(
        self,
        X: Rows,
        y: Any = None,
        *,
        groups: ArrayLike | None = None,
        **arguments: Unpack[RowArguments],
    ) -> Self:
        """The same as `add`, but first forgets any known row with the id of a new one."""
        return self._add_more(X, y, groups, arguments, replace=True)

    @writes
    def remove(self, ids: Iterable[Any]) -> Self:
        """Forgets the rows with these ids, or with these numbers if they have no ids."""
        self._model = self._fitted().without_ids(texts_of(ids, "ids"))
        return self

    @writes
    def remove_partition(self, name: Any) -> Self:
        """Forgets all rows of a partition, and the warnings of `report_`, which may quote them."""
        self._model = self._fitted().without_partition(text_of(name))
        self._drop_warnings()
        return self

    @reads
    def within(self, ids: Iterable[Any]) -> Self:
        """A copy that knows only the rows with these ids. Keep it for as long as the list holds."""
        self._model = self._fitted().within(texts_of(ids, "ids"), **self._control())
        self._drop_warnings()
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Without the ids, labels and tags of rows that have gone."""
        state: dict[str, Any] = super(KnownRows, snapshot(self)).__getstate__()
        if model := state.get("_model"):
            in_use = {"label": "classes", "tag": "tags", "id": "ids"}
            state["_names"] = {
                role: each.only(getattr(model, in_use[role])) if each.objects else each
                for role, each in state["_names"].items()
            }
            if isinstance(state.get("metric"), Metric) and "partition column" in model.notes:
                state["metric"] = Metric(model.without_rows())  # Its categories are hidden.
        return state

    def _drop_warnings(self) -> None:
        if report := getattr(self, "report_", None):
            self.report_ = report.without_warnings()

    def _neighbours(self, found: dict[str, Any]) -> dict[str, Any]:
        """The columns of `search`, from those of the bindings."""
        cells = found.pop("cells")
        found["id"] = self._names["id"].values_of(found["id"])
        if "label" in found:
            found["label"] = self._names["label"].values_of(found["label"])
        if (targets := found.get("target")) is not None:
            found["target"] = targets[:, 0] if targets.shape[1] == 1 else list(targets)
        for name, each in cells.items():
            found[name] = as_column(each)
        return found

    def _add_more(
        self, X: Rows, y: Any, groups: Any, arguments: Mapping[str, Any], replace: bool
    ) -> Self:
        check_keywords(arguments, RowArguments)
        model = self._fitted()
        problem = Problem(X, y, self._kinds, {**arguments, "groups": groups}, model)
        self._add(model, problem, self._names, self._control() | {"replace": replace})
        return self

    def _add(
        self,
        model: _core.Model,
        problem: Problem,
        names: Mapping[str, Names],
        control: dict[str, Any],
    ) -> None:
        options = dict(problem.options)
        if problem.kind not in KINDS[:3]:  # Pairs and their like say nothing of one row.
            options.pop("supervision", None)
        if "queries" in options:  # The groups are theirs.
            options.pop("group_of_row", None)
        model = model.with_rows(problem.rows.data, **options, **control)
        label_type = problem.names(model, {}).get("label", Names()).dtype if names else None
        names = problem.names(model, names)
        for role, each in names.items():
            if each.dtype and each.dtype != model.notes.get(f"{role} type"):
                model = model.with_note(f"{role} type", each.dtype)
        self._keep(model, names, label_type)

    def _keep(
        self, model: _core.Model, names: Mapping[str, Names], label_type: str | None = None
    ) -> None:
        """`label_type` is that of all classes that `names` has not been settled on, if known."""
        notes = model.notes
        known = {role: names.get(role, Names(notes.get(f"{role} type"))) for role in _ROLES}
        if model.id_type != "text":
            known["id"] = Names("uint64" if model.id_type == "uint64" else "int64")
        elif "id type" not in notes:
            known["id"] = Names(None, known["id"].objects)
        is_settled = label_type is not None and label_type == known["label"].dtype
        if not is_settled and (classes := model.classes):
            known["label"] = known["label"].settled_on(classes)
        self._names, self._model = known, model


@dataclass(repr=False, eq=False)
class NeighbourIndex(KnownRows):
    """Learns a distance, and then finds the nearest of its rows.

    Parameters
    ----------
    metric : Learner, Metric or None
        A learner is fitted on the rows, and a `Metric` is taken as it is. None is `Auto()`.

    Attributes
    ----------
    report_ : Report
        What the learner did and chose.
    """

    metric: Learner | Metric | None = None

    __metadata_request__fit = ROUTED | {"groups": True}

    @with_keywords(RowArguments, FitArguments)
    @writes
    def fit(
        self,
        X: Rows,
        y: Any = None,
        *,
        groups: ArrayLike | str | None = None,
        **arguments: Unpack[FitArguments],
    ) -> Self:
        """Learns the distance, as `Learner.fit` does, and makes the rows known."""
        check_keywords(arguments)
        metric = Auto() if self.metric is None else self.metric
        if not isinstance(metric, Learner | Metric):
            raise TypeError(f"metric must be a learner of Mensura's or a Metric, not {metric!r}")
        fitted = metric.model if isinstance(metric, Metric) else None
        problem = Problem(X, y, self._kinds, {**arguments, "groups": groups}, fitted)
        self._check_supervision(problem)
        control = self._control(metric)
        if isinstance(metric, Metric):
            model, report = metric.model, None
        else:
            model, report = metric._learn(problem, control, self._kinds == ("labels",))
        model = self._prepared(_with_column_of(model, problem))
        self._add(model, problem, {}, control)
        self.report_ = report
        self._note_inputs(problem.rows)
        return self

    @reads
    def kneighbors(
        self, X: Rows = None, n_neighbors: int | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The distances and the row numbers of `search`, as two arrays of queries x neighbours.

        Their count is by default the `k` of the vote, if that is set, and else that of `search`.
        """
        if "partition column" in self._fitted().notes:
            raise ValueError("with partitions, queries differ in their count of rows; use search")
        found = self.search(X, self._fitted().voters if n_neighbors is None else n_neighbors)
        shape = (-1, int(found["rank"].max(initial=1)))
        return found["distance"].reshape(shape), found["row"].reshape(shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        metric = Auto() if self.metric is None else self.metric
        tags.input_tags.allow_nan = getattr(metric, "_takes_gaps", False)
        tags.target_tags.required = len(self._kinds) == 1 or bool(getattr(metric, "_kinds", ()))
        return tags

    def _check_supervision(self, problem: Problem) -> None:
        pass

    def _prepared(self, model: _core.Model) -> _core.Model:
        """The model just before it gets its rows."""
        return model


def _with_column_of(model: _core.Model, problem: Problem) -> _core.Model:
    """If `y` is a named series, a file of more rows will have it in the column of that name."""
    name = getattr(problem.given.get(problem.kind or ""), "name", None)
    if problem.kind not in ("labels", "targets") or not isinstance(name, str) or not name:
        return model
    return model.with_answer_column(name, problem.kind == "targets")
