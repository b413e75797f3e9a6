"""The functions that belong to no estimator."""

from collections.abc import Collection
from os import PathLike
from typing import Any, Literal, Unpack

from numpy.typing import ArrayLike

from . import _core
from ._base import warn_of
from ._index import KnownRows, NeighbourIndex
from ._learners import Auto
from ._matcher import Matcher
from ._metric import Metric
from ._problem import FitArguments
from ._results import Table
from ._rows import Rows
from ._votes import Annotator, KnnClassifier, KnnRegressor

_ESTIMATORS: dict[str, type[KnownRows]] = {
    "labels": KnnClassifier,
    "targets": KnnRegressor,
    "tags": Annotator,
    "rows": NeighbourIndex,
    "records": Matcher,
}


def load(path: str | PathLike[str]) -> Any:
    """Opens a file that Python, the program or C++ saved. It runs no code from the file.

    A file without known rows gives a `Metric`. One with them gives a fitted `KnnClassifier`,
    `KnnRegressor`, `Annotator` or `NeighbourIndex`, by what they have. Records give a `Matcher`.
    """
    model = _core.Model.load(path)
    if not (kind := model.kind):
        return Metric(model)
    estimator = _ESTIMATORS[kind]()
    estimator._keep(model, {})
    return estimator


def compare(
    X: Rows,
    y: Any = None,
    *,
    methods: Collection[str] = (),
    goal: Literal["known-classes", "new-classes"] | None = None,
    folds: int | None = None,
    groups: ArrayLike | str | None = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    **arguments: Unpack[FitArguments],
) -> Table:
    """Cross-validates some methods beside no learning, with the arguments of `Learner.fit`.

    `methods` are names in lower case, such as "nca" or "adaptive-rkml". The columns are the method,
    its score under the name of the measure, the spread over the folds, and the time of a fit.
    Where a column names groups, the score is on new ones, and known_groups has that on the others.
    """
    learner = Auto(goal=goal, random_state=random_state, n_jobs=n_jobs, verbose=verbose)
    problem = learner._problem(X, y, groups, arguments)
    names = methods if isinstance(methods, str) else ",".join(methods)
    report = _core.Model.compare(
        problem.rows.data,
        **learner._options() | {"method": names},
        **problem.options,
        folds=folds,
        **learner._control(),
    )
    warn_of(report["warnings"])
    if None in report["methods"]["known_groups"]:
        del report["methods"]["known_groups"]
    columns = report["methods"].items()
    return Table({report["measure"] if name == "score" else name: cells for name, cells in columns})
