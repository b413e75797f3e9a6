"""What all estimators share: how a call is run, and what any fitted model can do."""

import sys
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from traceback import walk_stack
from typing import Any, Self, cast

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._names import text_of, texts_of
from ._problem import FitArguments
from ._results import DataWarning, Explanation, RetrievalScores, Table
from ._rows import Rows, Source, read
from ._supervision import as_listed, ids_of
from ._threads import reads, snapshot

_BAR_WIDTH = 25


def _draw(stage: str, done: int, total: int) -> None:
    bar = ("#" * (_BAR_WIDTH * done // max(total, 1))).ljust(_BAR_WIDTH, ".")
    print(f"\r[{bar}] {stage:<40}", end="", file=sys.stderr, flush=True)


def warn_of(messages: Collection[str]) -> None:
    """Passes the library's warnings on to the caller of a public function."""
    callers = (frame.f_globals.get("__package__") for frame, _ in walk_stack(sys._getframe()))
    level = 1 + sum(1 for _ in takewhile(lambda name: name == __package__, callers))
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=level)


def check_keywords(given: Mapping[str, Any], known: type = FitArguments) -> None:
    """Raises TypeError for a keyword that is not in this TypedDict."""
    for name in given.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(BaseEstimator):
    """The base of Mensura's estimators. An option that is None keeps the default of the library.

    Parameters
    ----------
    random_state : int, RandomState or None
        The seed. None is a fixed seed too, so a fit always repeats itself.
    n_jobs : int or None
        The count of threads, which changes no result. None is all that the process may use.
    verbose : bool
        Whether long calls show their progress on the standard error.
    """

    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: bool = False

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the file that `mensura.load`, the program and C++'s `Model::load` read."""
        self._fitted().save(path)

    @reads
    def explain(self, X: Rows, other: Rows = None, *, id: Any = None) -> Explanation:
        """Each column's share in the distances among `X`, or between two single rows.

        The second is `other`, or the known row with this `id`, if its inputs were kept.
        """
        if other is not None and id is not None:
            raise ValueError("other and id exclude each other")
        rows, second = self._data(X), None if other is None else self._data(other)
        known = None if id is None else text_of(id)
        found = self._fitted().explain(rows, other=second, id=known, **self._control())
        return Explanation(found["distance"], Table(found["shares"]), Table(found["words"]))

    @reads
    def check(self, X: Rows) -> list[str]:
        """What may be amiss in these rows, such as new categories, or numbers in another unit."""
        return self._fitted().check(self._data(X), **self._control())

    @reads
    def evaluate_retrieval(
        self,
        X: Rows,
        y: ArrayLike | None = None,
        *,
        queries: Rows = None,
        query_labels: ArrayLike | None = None,
        matches: Any = None,
        id: str | None = None,
        ks: Collection[int] | None = None,
        cameras: ArrayLike | None = None,
        query_cameras: ArrayLike | None = None,
        junk: Collection[Any] | None = None,
        rerank: bool | None = None,
    ) -> RetrievalScores:
        """Ranks the rows of `X` for each query, and measures where the right ones stand.

        Those are the rows whose label in `y` is the query's, or else its `matches`, which name rows
        by the column `id` or by position. Without `queries`, each row of `X` is one. `ks` are the
        ranks for recall, mAP and nDCG. Rows from the query's own camera, and those with a label in
        `junk`, are left out. `rerank` applies k-reciprocal re-ranking.
        """
        if (y is None) == (matches is None) or (queries is None and matches is not None):
            raise ValueError("retrieval is judged either by y, or by queries with their matches")
        texts = {
            name: texts_of(values, name)
            for name, values in {
                "labels": y,
                "query_labels": query_labels,
                "cameras": cameras,
                "query_cameras": query_cameras,
                "junk": junk,
            }.items()
            if values is not None
        }
        rows, asking = self._read(X), None if queries is None else self._read(queries)
        if matches is not None and asking is not None:
            matches = as_listed("matches", matches, ids_of(asking, id), ids_of(rows, id))
        scores = self._fitted().evaluate(
            rows.data,
            queries=asking and asking.data,
            matches=matches,
            ks=None if ks is None else list(ks),
            rerank=rerank,
            **texts,
            **self._control(),
        )
        return cast(RetrievalScores, scores)

    def __copy__(self) -> Self:
        return snapshot(self)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fitted(self) -> _core.Model:
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        return cast(_core.Model, self._model)

    def _control(self, fallback: "Estimator | None" = None) -> dict[str, Any]:
        """The keywords that say how a call is run. What is not set here comes from `fallback`."""
        other = fallback or self
        seed = other.random_state if self.random_state is None else self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(np.iinfo(np.int32).max)
        threads = other.n_jobs if self.n_jobs is None else self.n_jobs
        if threads is not None and threads < 0:
            threads = max(joblib.cpu_count() + 1 + threads, 1)
        is_verbose = self.verbose or other.verbose
        return {"seed": seed, "threads": threads, "progress": _draw if is_verbose else None}

    def _note_inputs(self, rows: Source) -> None:
        """Sets the attributes by which scikit-learn knows the training columns."""
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if rows.columns:
            self.feature_names_in_ = np.array(list(rows.columns), dtype=object)
        if width := rows.width or len(rows.columns):
            self.n_features_in_ = width

    def _read(self, X: Rows) -> Source:
        """Rows for the fitted model."""
        rows = read(X, self._fitted())
        width = getattr(self, "n_features_in_", rows.width)
        if rows.width not in (None, width) and not hasattr(self, "feature_names_in_"):
            raise ValueError(
                f"X has {rows.width} features, but {type(self).__name__} is expecting "
                f"{width} features as input"
            )
        return rows

    def _data(self, X: Rows) -> _core.Data:
        return self._read(X).data
