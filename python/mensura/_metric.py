"""A fitted distance, and the base of the learners that find one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin

from . import _core
from ._base import Estimator, check_keywords, warn_of
from ._names import texts_of
from ._problem import ROUTED, FitArguments, Problem, RowArguments, with_keywords
from ._results import RefinementReport, Report, Table, report_from
from ._rows import Rows, as_numbers, is_path
from ._threads import reads, writes

ColumnType = Literal["number", "category", "boolean", "date", "time", "id", "text"]


class Transformer(TransformerMixin, Estimator):
    """What a `Metric` and a fitted learner share."""

    @reads
    def transform(self, X: Rows) -> NDArray[np.float32]:
        """Rows whose Euclidean distance is the learned one."""
        return self._fitted().embed(self._data(X), False, **self._control())

    @reads
    def transform_queries(self, X: Rows) -> NDArray[np.float32]:
        """The same for queries. It differs only where they have a map of their own."""
        return self._fitted().embed(self._data(X), True, **self._control())

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Names for the columns that `transform` gives."""
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{j}" for j in range(self._fitted().output_dimension)], object)

    @property
    def components_(self) -> NDArray[np.floating[Any]]:
        """L, outputs x inputs, of a linear metric on plain numbers. The distance is |Lx - Ly|; but
        where it compares by cosine, as an `Adapter` does, Lx and Ly are first brought to length 1.
        """
        factor = self._fitted().factor
        if factor is None:
            raise AttributeError("only a linear metric with no encoder has components and a matrix")
        return factor

    @property
    def matrix_(self) -> NDArray[np.floating[Any]]:
        """M = L'L, for the L of `components_`. Without a cosine, it is the Mahalanobis matrix."""
        factor = self.components_
        return factor.T @ factor

    @reads
    def refine(
        self,
        X: Rows = None,
        y: ArrayLike | None = None,
        *,
        rule: Literal["identity", "random", "diagonal"] | None = None,
        strength: float | None = None,
        cosine: bool | None = None,
        keep_semidefinite: bool | None = None,
        flip: bool | None = None,
    ) -> "Metric":
        """This metric after posterior refinement, for classes that it never saw.

        With rows `X` of held-out classes `y`, it chooses the rule and the strength that you leave
        open, and may leave the metric unchanged. Without them it needs a `rule`, and the strength
        is 0.5. With `cosine`, the result compares by cosine. Negative eigenvalues change sign if
        `flip`, as they do by default under the diagonal rule, and else become 0.
        `keep_semidefinite` limits the diagonal rule so that there are none.
        """
        model, described = self._fitted().refine(
            rows=None if X is None else self._data(X),
            labels=None if y is None else texts_of(y, "y"),
            rule=rule,
            strength=strength,
            cosine=cosine,
            keep_semidefinite=keep_semidefinite,
            flip=flip,
            **self._control(),
        )
        refined = Metric(model)
        described["trials"] = Table(described["trials"] if y is not None else {})
        refined.report_ = RefinementReport(**described)
        return refined

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class Metric(Transformer):
    """A distance that is already learned: `fit` and `clone` leave it as it is.

    You get one from `mensura.load`, from an estimator's `metric_`, from `refine`, or from a matrix.
    Give it as `metric` to a classifier or an index, which then trains nothing.
    """

    report_: RefinementReport

    __metadata_request__fit = {"groups": True}

    def __init__(self, model: _core.Model) -> None:
        self.model = self._model = model

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Self:
        """The distance sqrt((x - y)' M (x - y)), for a symmetric, positive semi-definite M."""
        return cls._linear(as_numbers(matrix, "matrix"), is_factor=False)

    @classmethod
    def from_factor(cls, factor: ArrayLike) -> Self:
        """The distance |Lx - Ly|, for an L of outputs x inputs, such as a layer's weights."""
        return cls._linear(as_numbers(factor, "factor"), is_factor=True)

    def fit(self, X: Rows = None, y: Any = None, groups: Any = None) -> Self:
        """Does nothing."""
        return self

    def __sklearn_clone__(self) -> Self:
        return self

    @classmethod
    def _linear(cls, values: NDArray[Any], is_factor: bool) -> Self:
        in_double = values.dtype == np.float64
        return cls(_core.Model.linear(np.ascontiguousarray(values, float), is_factor, in_double))


def _setting(name: str, value: Any) -> Any:
    """A learner's option as a text, a matrix or a model."""
    if isinstance(value, Transformer):
        return value._fitted()
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if is_path(value) or np.isscalar(value):
        return str(value)
    return np.ascontiguousarray(as_numbers(np.atleast_2d(value), name), np.float64)


@dataclass(kw_only=True, repr=False, eq=False)
class Learner(Transformer):
    """The base of the learners. Each also has the options of `Estimator`, and these.

    Parameters
    ----------
    precision : "float32", "float64" or None
        None is float32, unless that would blur a column.
    types : dict or None
        The types of some columns, by name. Those of the others are found from their cells.
    missing : list or None
        What else stands for a gap, such as "unknown" or -9999.
    day_first : bool or None
        Whether the text 03/04/2026 is in April. None is as the column's other dates show.
    decimal : ".", "," or None
        The decimal mark of numbers that are written as text. None is as the cells show.

    Attributes
    ----------
    report_ : Report
        What the fit did and chose.
    """

    precision: Literal["float32", "float64"] | None = None
    types: Mapping[str, ColumnType] | None = None
    missing: Collection[Any] | None = None
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None

    _method: ClassVar[str]
    _kinds: ClassVar[tuple[str, ...]]
    """The supervision that it learns from."""
    _takes_gaps: ClassVar[bool] = False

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
        """Learns the distance among the rows `X`.

        `y` holds their labels, targets or tags, or names such a column of `X`. Rows with one value
        in `groups` stay on one side of every hold-out.
        """
        problem = self._problem(X, y, groups, arguments)
        self._model, self.report_ = self._learn(problem, self._control(), intervals=False)
        self._note_inputs(problem.rows)
        return self

    @property
    def metric_(self) -> Metric:
        """The learned distance, which `clone` keeps."""
        return Metric(self._fitted())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self._kinds)
        tags.input_tags.allow_nan = self._takes_gaps
        return tags

    def _problem(self, X: Rows, y: Any, groups: Any, arguments: Mapping[str, Any]) -> Problem:
        check_keywords(arguments)
        if not self._kinds and not isinstance(y, str):  # A column of labels is still no input.
            y = None
        return Problem(X, y, self._kinds or ["labels"], {**arguments, "groups": groups})

    def _options(self) -> dict[str, Any]:
        passed_over = {field.name for field in fields(Learner)}
        if (start := getattr(self, "warm_start", None)) is True:
            raise ValueError("warm_start takes the Metric to go on from, and not True")
        if start is False:  # As scikit-learn spells None there.
            passed_over.add("warm_start")
        return {
            "method": self._method,
            "settings": {
                name.removesuffix("_"): _setting(name, value)
                for name, value in self.get_params(deep=False).items()
                if name not in passed_over and value is not None
            },
            "precision": self.precision,
            "types": None if self.types is None else dict(self.types),
            "missing": None if self.missing is None else texts_of(self.missing, "missing"),
            "day_first": self.day_first,
            "decimal": self.decimal,
        }

    def _learn(
        self, problem: Problem, control: dict[str, Any], labelled: bool = False, **more: Any
    ) -> tuple[_core.Model, Report]:
        is_supervised = problem.kind or "queries" in problem.given or problem.rows.is_file
        if self._kinds and not is_supervised:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; "
                f"it learns from {', '.join(self._kinds)}"
            )
        model, described = _core.Model.fit(
            problem.rows.data,
            labelled=labelled,
            **self._options(),
            **problem.options,
            **control,
            **more,
        )
        warn_of(described["warnings"])
        return model, report_from(described)
