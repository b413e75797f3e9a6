"""Known rows under a learned distance, and the search among them."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._base import Estimator, check_keywords
from ._learners import Auto
from ._metric import Learner, Metric
from ._names import Names, text_of, texts_of
from ._problem import FitArguments, Problem, RowArguments
from ._results import Table
from ._rows import Rows
from ._supervision import KINDS, partitions_of

_ROLES = ("label", "tag", "id")


class KnownRows(Estimator):
    """What the estimators share that keep their rows.

    Any number of threads may ask one at once, also while one thread changes it.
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

        The columns are query, rank, row, id, distance and, if any has one, label. Without `X`, each
        known row is a query, and does not find itself. `partitions` has the queries' partition, or
        one for each, in place of their column. `expand` is query expansion by so many rows, and
        `rerank` is k-reciprocal re-ranking.
        """
        with self._running() as control:
            found = self._fitted().search(
                queries=None if X is None else self._data(X),
                k=k,
                partitions=partitions_of(partitions),
                expand=expand,
                rerank=rerank,
                **control,
            )
        found["id"] = self._names["id"].values_of(found["id"])
        if any(labels := found.pop("label")):
            found["label"] = self._names["label"].values_of(labels)
        return Table(found)

    def add(self, X: Rows, y: Any = None, **arguments: Unpack[RowArguments]) -> Self:
        """Makes more rows known, with no training. Columns keep their roles from `fit`."""
        check_keywords(arguments, RowArguments)
        model = self._fitted()
        problem = Problem(X, y, self._kinds, arguments, model)
        with self._running() as control:
            self._add(model, problem, self._names, control)
        return self

    def remove(self, ids: Iterable[Any]) -> Self:
        """Forgets the rows with these ids, or with these numbers if they have no ids."""
        self._keep(self._fitted().without_ids(texts_of(ids, "ids")), self._names)
        return self

    def remove_partition(self, name: Any) -> Self:
        """Forgets all rows of a partition."""
        self._keep(self._fitted().without_partition(text_of(name)), self._names)
        return self

    def within(self, ids: Iterable[Any]) -> Self:
        """A copy that knows only the rows with these ids. Keep it for as long as the list holds."""
        some = copy(self)
        with self._running() as control:
            some._keep(self._fitted().within(texts_of(ids, "ids"), **control), self._names)
        return some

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
        model = model.with_rows(problem.rows.data, **options, **control)
        names = problem.names(model, names)
        for role, each in names.items():
            if each.dtype and each.dtype != model.notes.get(f"{role} type"):
                model = model.with_note(f"{role} type", each.dtype)
        self._keep(model, names)

    def _keep(self, model: _core.Model, names: Mapping[str, Names]) -> None:
        notes = model.notes
        known = {role: names.get(role, Names(notes.get(f"{role} type"))) for role in _ROLES}
        if model.id_type != "text":
            known["id"] = Names("uint64" if model.id_type == "uint64" else "int64")
        elif "id type" not in notes:
            known["id"] = Names(None, known["id"].objects)
        if classes := model.classes:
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
        with self._running(metric) as control:
            if isinstance(metric, Metric):
                model, report = metric.model, None
            else:
                model, report = metric._learn(problem, control, self._kinds == ("labels",))
            model = self._prepared(_with_column_of(model, problem))
            self._add(model, problem, {}, control)
        self.report_ = report
        self._note_inputs(problem.rows)
        return self

    def kneighbors(
        self, X: Rows = None, n_neighbors: int | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The distances and the row numbers of `search`, as two arrays of queries x neighbours."""
        if "partition column" in self._fitted().notes:
            raise ValueError("with partitions, queries differ in their count of rows; use search")
        found = self.search(X, n_neighbors)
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
