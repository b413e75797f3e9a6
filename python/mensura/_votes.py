"""The estimators whose nearest rows vote: on a class, on real targets, or on tags."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin

from . import _core
from ._index import NeighbourIndex
from ._problem import Problem
from ._results import Table
from ._rows import Rows
from ._supervision import partitions_of

_VOTE_OPTIONS = ("vote", "k", "temperature", "smoothing", "balanced")


class Voter(NeighbourIndex):
    """What the three share."""

    def _check_supervision(self, problem: Problem) -> None:
        if problem.kind == self._kinds[0]:
            return
        if problem.kind is None and problem.rows.is_file and self._kinds != ("targets",):
            return  # A file says where its labels or tags are.
        raise ValueError(
            f"{type(self).__name__} requires y to be passed, but the target y is None; to learn "
            "from other supervision, fit a learner first, and give its metric_ as metric"
        )

    def _prepared(self, model: _core.Model) -> _core.Model:
        options = {name: getattr(self, name, None) for name in _VOTE_OPTIONS}
        is_changed = any(value is not None for value in options.values())
        return model.with_vote(**options) if is_changed else model

    def _answers(self, X: Rows, partitions: Any, **options: Any) -> dict[str, Any]:
        with self._running() as control:
            return self._fitted().predict(
                self._data(X), partitions=partitions_of(partitions), **options, **control
            )


@dataclass(repr=False, eq=False)
class KnnClassifier(ClassifierMixin, Voter):
    """Learns a distance, and gives each query the class that its nearest rows vote for.

    Parameters
    ----------
    metric : Learner, Metric or None
        A learner is fitted on the rows, and a `Metric` is taken as it is. None is `Auto()`.
    vote : "majority", "soft", "centroid" or None
        None is the vote that the learner found, or else a majority.
    k : int or None
        The count of neighbours that vote.
    temperature : float or None
        In the soft and the centroid vote, a row at distance d weighs exp(-d / temperature).
    smoothing : float or None
        The part of each probability that is spread over all classes alike.
    balanced : bool or None
        Whether a row's weight is divided by the size of its class.

    Attributes
    ----------
    report_ : Report
        What the learner did and chose.
    """

    _: KW_ONLY
    vote: Literal["majority", "soft", "centroid"] | None = None
    k: int | None = None
    temperature: float | None = None
    smoothing: float | None = None
    balanced: bool | None = None

    _kinds = ("labels",)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels of the known rows, sorted."""
        return self._sorted_classes()[0]

    def predict(self, X: Rows, *, partitions: Any = None) -> NDArray[Any]:
        """The class of each row. It is None for a row that is rejected, or may see no known row."""
        labels = self._answers(X, partitions)["label"]
        return self._names["label"].values_of(labels)

    def predict_proba(self, X: Rows, *, partitions: Any = None) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`."""
        found: NDArray[np.float64] = self._answers(X, partitions, probabilities=True)[
            "probabilities"
        ]
        order = self._sorted_classes()[1]
        return found.reshape(len(found), len(order))[:, order]

    def calibrate_threshold(self, kept: float, X: Rows = None) -> float:
        """From now on rejects far queries, and returns the distance at which it does.

        That keeps the share `kept` of queries like the held-out rows `X`. Without those, the known
        rows are left out in turn, which keeps fewer if they were trained on.
        """
        with self._running() as control:
            self._model, distance = self._fitted().with_threshold(
                kept=kept, held_out=None if X is None else self._data(X), **control
            )
        return float(distance or 0)

    def set_threshold(self, distance: float | None) -> None:
        """From now on rejects a query whose nearest row is further than this. None rejects none."""
        self._model, _ = self._fitted().with_threshold(distance=distance)

    def _sorted_classes(self) -> tuple[NDArray[Any], NDArray[np.intp]]:
        texts = self._fitted().classes
        classes = self._names["label"].values_of(texts)
        try:
            order = np.argsort(classes)
        except TypeError:  # Such values have no order of their own.
            order = np.argsort(texts)
        return classes[order], order


@dataclass(repr=False, eq=False)
class KnnRegressor(MultiOutputMixin, RegressorMixin, Voter):
    """Learns a distance, and gives each query the weighted mean of its nearest rows' targets.

    Parameters
    ----------
    metric : Learner, Metric or None
        A learner is fitted on the rows, and a `Metric` is taken as it is. None is `Auto()`.
    vote : "majority", "soft" or None
        A majority is the plain mean. None is the vote that the learner found, or else that.
    k : int or None
        The count of neighbours that vote.
    temperature : float or None
        In the soft vote, a row at distance d weighs exp(-d / temperature).

    Attributes
    ----------
    report_ : Report
        What the learner did and chose.
    """

    _: KW_ONLY
    vote: Literal["majority", "soft"] | None = None
    k: int | None = None
    temperature: float | None = None

    _kinds = ("targets",)

    def predict(self, X: Rows, *, return_std: bool = False, partitions: Any = None) -> Any:
        """The targets of each row, and on request the neighbours' standard deviation about them.

        One target gives a flat array. A row that may see no known row gets NaN.
        """
        answers = self._answers(X, partitions)
        values, spreads = (
            each if each.shape[1] > 1 else each.ravel() if each.size else np.full(len(each), np.nan)
            for each in (answers["values"], answers["spreads"])
        )
        return (values, spreads) if return_std else values


@dataclass(repr=False, eq=False)
class Annotator(Voter):
    """Learns a distance, and gives each query the tags of its nearest rows.

    Parameters
    ----------
    metric : Learner, Metric or None
        A learner is fitted on the rows, and a `Metric` is taken as it is. None is `Auto()`.
    k : int or None
        The count of neighbours that vote.

    Attributes
    ----------
    report_ : Report
        What the learner did and chose.
    """

    _: KW_ONLY
    k: int | None = None

    _kinds = ("tags",)

    def annotate(self, X: Rows, count: int | None = None, *, partitions: Any = None) -> Table:
        """Up to `count` tags for each row, the best first: query, tag, and share of the vote."""
        rows = self._answers(X, partitions, count=count)["tags"]
        return Table(
            {
                "query": np.repeat(np.arange(len(rows)), list(map(len, rows))),
                "tag": self._tags([tag for row in rows for tag, _ in row]),
                "share": np.array([share for row in rows for _, share in row]),
            }
        )

    def predict(
        self, X: Rows, count: int | None = None, *, partitions: Any = None
    ) -> list[list[Any]]:
        """The same as a list of tags for each row."""
        rows = self._answers(X, partitions, count=count)["tags"]
        tags = iter(self._tags([tag for row in rows for tag, _ in row]).tolist())
        return [[next(tags) for _ in row] for row in rows]

    def _tags(self, texts: list[str]) -> NDArray[Any]:
        return self._names["tag"].settled_on(texts).values_of(texts)
