"""The estimators whose nearest rows vote: on a class, on real targets, or on tags."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_consistent_length

from . import _core
from ._index import NeighbourIndex
from ._names import as_list
from ._problem import Problem
from ._results import Table
from ._rows import Rows
from ._supervision import partitions_of
from ._threads import reads, writes

_VOTE_OPTIONS = ("vote", "k", "temperature", "smoothing", "balanced")


def _listed(
    rows: list[list[tuple[str, float]]],
    name: str,
    values_of: Callable[[list[str]], NDArray[Any]],
    number: str,
) -> Table:
    """A line for each named number of each query."""
    return Table(
        {
            "query": np.repeat(np.arange(len(rows)), list(map(len, rows))),
            name: values_of([text for row in rows for text, _ in row]),
            number: np.array([share for row in rows for _, share in row]),
        }
    )


def _by_target(values: NDArray[np.float64]) -> NDArray[np.float64]:
    if values.shape[1] > 1:
        return values
    return values.ravel() if values.size else np.full(len(values), np.nan)


class Voter(NeighbourIndex):
    """What the three share."""

    @reads
    def cases(self, X: Rows, k: int = 3, *, reasons: int = 3, partitions: Any = None) -> Table:
        """Each query's prediction, its `k` nearest voters, and why they are near.

        The columns are those of `search`, with prediction and, for classes, probability. Under
        agree and differ each row has up to `reasons` column names, the weightiest first. For those,
        `fit` must keep all inputs, as with keep_columns="*". A query with no value has no rows.
        """
        if k < 1:
            raise ValueError(f"k is {k}; it must be at least 1")
        answers = self._answers(X, partitions, neighbours=k, reasons=reasons)
        found = self._neighbours(answers["neighbours"])
        queries = found.pop("query")
        columns = {
            "query": queries,
            "prediction": Table({"": self._predictions(answers)})[""][queries],
        }
        if "label" in found:
            columns["probability"] = answers["probability"][queries]
        why = {name: answers[name] for name in ("agree", "differ") if reasons}
        return Table(columns | found | why)

    @writes
    def set_vote(self, **options: Any) -> Self:
        """Changes these parameters of the vote, such as `k`, at once and with no new fit.

        What is left automatic is chosen again. The others keep their values.
        """
        if unknown := options.keys() - (self.get_params(deep=False).keys() & set(_VOTE_OPTIONS)):
            raise TypeError(f"{type(self).__name__}'s vote has no option {min(unknown)!r}")
        self.__dict__.update(options)
        vote = {name: getattr(self, name, None) for name in _VOTE_OPTIONS}
        anew = not options or None in options.values()
        self._model = self._fitted().with_vote(anew=anew, **vote, **self._control())
        return self

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. A fitted or loaded estimator takes a new vote at once."""
        own = self.get_params(deep=False)
        vote = {name: params[name] for name in _VOTE_OPTIONS if name in params and name in own}
        if vote and self.__sklearn_is_fitted__():
            self.set_vote(**vote)
        super().set_params(**params)
        return self

    def _predictions(self, answers: dict[str, Any]) -> Any:
        """One item for each query."""
        raise NotImplementedError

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
        return self._fitted().predict(
            self._data(X), partitions=partitions_of(partitions), **options, **self._control()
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
        Giving one turns off the wide vote of a large table.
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

    @reads
    def predict(self, X: Rows, *, partitions: Any = None) -> NDArray[Any]:
        """The class of each row. It is None for one that is rejected: it has no value, is beyond
        the threshold, or may see no known row."""
        return self._predictions(self._answers(X, partitions))

    @reads
    def predict_proba(self, X: Rows, *, partitions: Any = None) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`. A rejected row has the prior's."""
        found: NDArray[np.float64] = self._answers(X, partitions, probabilities=True)[
            "probabilities"
        ]
        order = self._sorted_classes()[1]
        return found.reshape(len(found), len(order))[:, order]

    @reads
    def likeliest(self, X: Rows, count: int = 5, *, partitions: Any = None) -> Table:
        """Up to `count` classes for each row, the likeliest first: query, label and probability.

        Unlike `classes_`, they are only those of the query's own partition.
        """
        if count < 1:
            raise ValueError(f"count is {count}; it must be at least 1")
        rows = self._answers(X, partitions, classes=count)["classes"]
        return _listed(rows, "label", self._names["label"].values_of, "probability")

    def score(self, X: Rows, y: Any, sample_weight: Any = None, *, partitions: Any = None) -> float:
        """The share of the rows that get their class in `y`. A rejected row counts as wrong."""
        predicted, truth = self.predict(X, partitions=partitions), as_list(y, "y")
        check_consistent_length(predicted, truth, sample_weight)
        pairs = zip(as_list(predicted, "y"), truth, strict=True)
        are_right = [found is not None and bool(found == right) for found, right in pairs]
        return float(np.average(are_right, weights=sample_weight))

    @writes
    def calibrate_threshold(self, kept: float, X: Rows = None) -> float:
        """From now on rejects far queries, and returns the distance at which it does.

        That keeps the share `kept` of queries like the held-out rows `X`. Without those, the known
        rows are left out in turn with their groups, which keeps fewer if they were trained on.
        """
        self._model, distance = self._fitted().with_threshold(
            kept=kept, held_out=None if X is None else self._data(X), **self._control()
        )
        return float(distance or 0)

    @writes
    def set_threshold(self, distance: float | None) -> None:
        """From now on rejects a query whose nearest row is further than this. None rejects none."""
        self._model, _ = self._fitted().with_threshold(distance=distance)

    def _predictions(self, answers: dict[str, Any]) -> NDArray[Any]:
        return self._names["label"].values_of(answers["label"])

    @reads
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
        In the soft vote, a row at distance d weighs exp(-d / temperature). Giving one turns off
        the wide vote of a large table.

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

    @reads
    def predict(self, X: Rows, *, return_std: bool = False, partitions: Any = None) -> Any:
        """The targets of each row, and on request how much its neighbours disagree about them.

        That standard deviation is no error bar: see `predict_interval`. One target gives a flat
        array. A row that has no value, or may see no known row, gets NaN.
        """
        answers = self._answers(X, partitions)
        values, spreads = _by_target(answers["values"]), _by_target(answers["spreads"])
        return (values, spreads) if return_std else values

    @reads
    def predict_interval(
        self, X: Rows, coverage: float = 0.9, *, partitions: Any = None
    ) -> NDArray[np.float64]:
        """The lower and upper ends between which this share of the true targets lie, as rows x 2.

        Several targets give rows x targets x 2. The share holds on average, over new rows that are
        like the training ones.
        """
        ends: NDArray[np.float64] = self._answers(X, partitions, coverage=coverage)["intervals"]
        if ends.shape[1] > 2:
            return ends.reshape(len(ends), -1, 2)
        return ends if ends.size else np.full((len(ends), 2), np.nan)

    def score(self, X: Rows, y: Any, sample_weight: Any = None, *, partitions: Any = None) -> float:
        """R squared. A row that gets no prediction counts as if it had the mean of `y`."""
        predicted = self.predict(X, partitions=partitions)
        if np.isnan(predicted).any():
            predicted = np.where(np.isnan(predicted), np.asarray(y, float).mean(axis=0), predicted)
        return float(r2_score(y, predicted, sample_weight=sample_weight))

    def _predictions(self, answers: dict[str, Any]) -> Any:
        values = _by_target(answers["values"])
        return values if values.ndim == 1 else list(values)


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

    @reads
    def annotate(self, X: Rows, count: int | None = None, *, partitions: Any = None) -> Table:
        """Up to `count` tags for each row, the best first: query, tag, and share of the vote."""
        rows = self._answers(X, partitions, count=count)["tags"]
        return _listed(rows, "tag", self._tags, "share")

    @reads
    def predict(
        self, X: Rows, count: int | None = None, *, partitions: Any = None
    ) -> list[list[Any]]:
        """The same as a list of tags for each row."""
        return self._predictions(self._answers(X, partitions, count=count))

    def _predictions(self, answers: dict[str, Any]) -> list[list[Any]]:
        rows = answers["tags"]
        tags = iter(self._tags([tag for row in rows for tag, _ in row]).tolist())
        return [[next(tags) for _ in row] for row in rows]

    def _tags(self, texts: list[str]) -> NDArray[Any]:
        return self._names["tag"].settled_on(texts).values_of(texts)
