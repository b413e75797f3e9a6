"""Records that stand for the same thing: links between two tables, and duplicates in one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, Unpack

import numpy as np

from . import _core
from ._base import check_keywords, warn_of
from ._index import KnownRows
from ._metric import ColumnType
from ._names import Names
from ._problem import ROUTED, FitArguments, Problem, RowArguments, with_keywords
from ._results import Table, report_from
from ._rows import Rows, Source
from ._supervision import partitions_of
from ._threads import reads, writes


@dataclass(kw_only=True, repr=False, eq=False)
class Matcher(KnownRows):
    """Learns which records are the same thing, from a few labels or none.

    Parameters
    ----------
    types : dict or None
        The types of some columns, by name. One of type "id" is left out.

    Attributes
    ----------
    report_ : Report
        What the fit did, and how it paired the columns of two tables.
    """

    types: Mapping[str, ColumnType] | None = None

    _kinds = ("labels",)

    __metadata_request__fit = ROUTED

    @with_keywords(RowArguments, FitArguments)
    @writes
    def fit(self, X: Rows, y: Any = None, **arguments: Unpack[FitArguments]) -> Self:
        """Learns from the records `X`, and makes them known.

        For two tables, give the other as `queries`, and any `matches`. For one table, give the
        entity of each record as `y`, or some `pairs`, or nothing.
        """
        check_keywords(arguments)
        problem = Problem(X, y, self._kinds, arguments)
        types = None if self.types is None else dict(self.types)
        control = self._control()
        model, described = _core.Model.fit(
            problem.rows.data, method="tokens", types=types, **problem.options, **control
        )
        self._add(model, problem, {}, control)
        self.report_ = report_from(described)
        warn_of(described["warnings"])
        return self

    @reads
    def link(
        self,
        queries: Rows,
        documents: Rows = None,
        *,
        threshold: float | None = None,
        one_to_one: bool = False,
        reasons: bool = False,
        id: str | None = None,
        partitions: Any = None,
    ) -> Table:
        """The known records, or else the `documents`, that are the same things as the queries.

        The columns are query, row, query_id, id, probability and, on request, reasons. `threshold`
        is the least probability. With `one_to_one`, no query and no record gets two links. Queries
        that compete for one record lower each other's probability, so give them all in one call.
        """
        asking, asked = self._read(queries), self._documents(documents)
        found = self._ask(
            "link",
            asking,
            asked,
            id,
            partitions,
            threshold=threshold,
            one_to_one=one_to_one,
            reasons=reasons,
        )
        known = self._names["id"] if asked is None else self._id_names(asked, id)
        found["query_id"] = self._id_names(asking, id).values_of(found["query_id"])
        found["id"] = known.values_of(found["id"])
        return Table({name: cells for name, cells in found.items() if reasons or name != "reasons"})

    @reads
    def duplicates(
        self,
        X: Rows,
        *,
        threshold: float | None = None,
        reasons: bool = False,
        partitions: Any = None,
    ) -> Table:
        """The group of duplicates of each record, in the order of `X`.

        The columns are row; group, which is the id of the group's first row, or else its number;
        the probability that the row is rightly placed, which for a row alone is that it has no
        duplicate; the row that is its likeliest match, or -1; and on request the reasons for that.
        """
        rows = self._read(X)
        found = self._ask(
            "duplicates", rows, None, None, partitions, threshold=threshold, reasons=reasons
        )
        found["group"] = self._id_names(rows, None).values_of(found["group"])
        found = {"row": np.arange(len(found["group"])), **found}
        return Table({name: cells for name, cells in found.items() if reasons or name != "reasons"})

    @reads
    def ask_about_links(
        self, queries: Rows, count: int, documents: Rows = None, *, partitions: Any = None
    ) -> Table:
        """The pairs whose labels would teach most, side by side.

        Write 1 or 0 into the column grade, and give the table to `fit` as `matches`.
        """
        return self._sheet(
            self._ask(
                "ask_about_links",
                self._read(queries),
                self._documents(documents),
                None,
                partitions,
                count=count,
            )
        )

    @reads
    def ask_about_duplicates(self, X: Rows, count: int, *, partitions: Any = None) -> Table:
        """The same within one table. Fill the column similar, and give it to `fit` as `pairs`."""
        return self._sheet(
            self._ask("ask_about_duplicates", self._read(X), None, None, partitions, count=count)
        )

    def _documents(self, rows: Rows) -> Source | None:
        return None if rows is None else self._read(rows)

    def _ask(
        self,
        method: str,
        rows: Source,
        documents: Source | None,
        id: str | None,
        partitions: Any,
        **options: Any,
    ) -> dict[str, Any]:
        found: dict[str, Any] = getattr(self._fitted(), method)(
            rows.data,
            documents=documents and documents.data,
            id=id,
            partitions=partitions_of(partitions),
            **options,
            **self._control(),
        )
        return found

    def _id_names(self, rows: Source, id: str | None) -> Names:
        column = id or self._fitted().column_for("id") or ""
        if not (columns := rows.columns):  # A file.
            return Names(None if column else "int64")
        return Names().including(columns[column], "ids") if column in columns else Names("int64")

    @staticmethod
    def _sheet(columns: dict[str, Any]) -> Table:
        first, second, answer, *_ = columns
        for name in (first, second):
            if name.endswith("_row"):
                columns[name] = np.array(columns[name], dtype=np.int64)
        return Table(columns | {answer: np.full(len(columns[answer]), np.nan)})
