"""Mensura learns a distance from examples, so that the nearest rows are those that are alike.

classifier = mensura.KnnClassifier().fit(table, labels)
classifier.save("model.npz")  # C++ opens it with mensura::Model::load.
mensura.load("model.npz").predict(new_rows)
"""

from . import _core
from ._base import Estimator
from ._core import instruction_set
from ._functions import compare, load
from ._index import NeighbourIndex
from ._learners import (
    Adapter,
    AdaptiveRkml,
    Auto,
    Cdml,
    ColumnWeights,
    Itml,
    Kissme,
    Lfda,
    Lmnn,
    Lsml,
    Mlkr,
    Mmc,
    Nca,
    Network,
    Nystrom,
    Rca,
    Rkml,
    ScaledEuclidean,
    Scml,
    Sdml,
    Whitening,
)
from ._matcher import Matcher
from ._metric import Learner, Metric
from ._problem import FitArguments, RowArguments
from ._results import DataWarning, Explanation, RefinementReport, Report, RetrievalScores, Table
from ._votes import Annotator, KnnClassifier, KnnRegressor

__version__ = _core.version

__all__ = [
    "Adapter",
    "AdaptiveRkml",
    "Annotator",
    "Auto",
    "Cdml",
    "ColumnWeights",
    "DataWarning",
    "Estimator",
    "Explanation",
    "FitArguments",
    "Itml",
    "Kissme",
    "KnnClassifier",
    "KnnRegressor",
    "Learner",
    "Lfda",
    "Lmnn",
    "Lsml",
    "Matcher",
    "Metric",
    "Mlkr",
    "Mmc",
    "Nca",
    "Network",
    "NeighbourIndex",
    "Nystrom",
    "Rca",
    "RefinementReport",
    "Report",
    "RetrievalScores",
    "Rkml",
    "RowArguments",
    "ScaledEuclidean",
    "Scml",
    "Sdml",
    "Table",
    "Whitening",
    "compare",
    "instruction_set",
    "load",
]
