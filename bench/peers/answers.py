"""Prediction intervals beside LightGBM's, and small vectors."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import mensura
import numpy as np

pd = import_module("pandas")
COVERAGE = 0.9


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def read(path: Path) -> tuple[Any, Any, Any]:
    """The inputs, the last column, and which rows are test rows."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return table.iloc[:, :-1], table.iloc[:, -1], np.arange(len(table)) % 5 == 0


def tree_intervals(x: Any, y: Any, is_test: Any) -> Any:
    """Plain split conformal. A tenth of the training rows stop the fit, and a tenth calibrate."""
    lightgbm = import_module("lightgbm")
    x = x.astype({name: "category" for name in x.select_dtypes(exclude=["number", "bool"])})
    x.columns = [f"c{j}" for j in range(x.shape[1])]
    part = np.where(is_test, -1, np.random.default_rng(0).integers(0, 10, len(x)))
    model = lightgbm.LGBMRegressor(n_estimators=3000, learning_rate=0.05, verbose=-1)
    stop = [lightgbm.early_stopping(50, verbose=False)]
    model.fit(x[part > 1], y[part > 1], eval_set=[(x[part == 1], y[part == 1])], callbacks=stop)
    errors = np.sort(abs(model.predict(x[part == 0]) - y[part == 0]))
    half = errors[int(np.ceil((len(errors) + 1) * COVERAGE)) - 1]
    return model.predict(x[is_test])[:, None] + [-half, half]


def intervals(data: Path) -> None:
    print_header("table", "covered, %", "width", "LightGBM: covered, %", "width")
    for path in sorted(data.glob("large/*.csv")):
        x, y, is_test = read(path)
        if y.name != "target":
            continue
        model = mensura.KnnRegressor().fit(x[~is_test], y[~is_test])
        cells = []
        for ends in model.predict_interval(x[is_test], COVERAGE), tree_intervals(x, y, is_test):
            covered = np.mean((ends[:, 0] <= y[is_test]) & (y[is_test] <= ends[:, 1]))
            cells += [f"{100 * covered:.1f}", f"{np.diff(ends).mean() / y.std():.3f}"]
        print_row(path.stem, *cells)


def quantised(vectors: Any, training: Any, factory: str) -> tuple[Any, int]:
    """What FAISS makes of the vectors after it has coded them, and the bytes of each code."""
    coder = import_module("faiss").index_factory(vectors.shape[1], factory)
    coder.train(training)
    return coder.sa_decode(coder.sa_encode(vectors)), coder.sa_code_size()


def places_of_matches(queries: Any, documents: Any, is_match: Any, is_self: bool) -> Any:
    """For each query, whether each document matches, the nearest first."""
    distances = (documents**2).sum(axis=1) - 2 * queries @ documents.T
    if is_self:
        np.fill_diagonal(distances, -np.inf)
    return np.take_along_axis(is_match, distances.argsort(axis=1), axis=1)[:, int(is_self) :]


def on_photos(data: Path, learner: Any) -> Callable[[str], tuple[float, int]]:
    """MAP@R among the products whose number is a multiple of 3, which training does not have."""
    x, y = (np.load(data / f"embeddings/grocery{part}.npy") for part in ("", ".labels"))
    x, is_new = x.astype(np.float32), y % 3 == 0
    points = learner(goal="new-classes").fit(x[~is_new], y[~is_new]).transform(x)

    def score(factory: str) -> tuple[float, int]:
        stored, size = quantised(points[is_new], points[~is_new], factory)
        hits = places_of_matches(points[is_new], stored, y[is_new] == y[is_new, None], True)
        ranks, mates = np.arange(1, hits.shape[1] + 1), hits.sum(axis=1, keepdims=True)
        return (hits * hits.cumsum(axis=1) / ranks * (ranks <= mates) / mates).sum(1).mean(), size

    return score


def on_questions(data: Path, learner: Any) -> Callable[[str], tuple[float, int]]:
    """The reciprocal rank among every third topic, which training does not have."""
    names = "queries", "documents", "groups"
    queries, documents, topics = (np.load(data / f"embeddings/medquad.{n}.npy") for n in names)
    is_new = np.isin(topics, np.unique(topics)[::3])
    fitted = learner().fit(documents[~is_new], queries=queries[~is_new], groups=topics[~is_new])
    points, asking = fitted.transform(documents), fitted.transform_queries(queries[is_new])

    def score(factory: str) -> tuple[float, int]:
        stored, size = quantised(points[is_new], points[~is_new], factory)
        hits = places_of_matches(asking, stored, np.eye(len(asking), dtype=bool), False)
        return (1 / (1 + hits.argmax(axis=1))).mean(), size

    return score


def small_vectors(data: Path) -> None:
    print_header("metric", "FAISS", "bytes", "grocery, MAP@R", "MedQuAD, reciprocal rank")
    for name, learner, factories in [
        ("cosine", partial(mensura.Adapter, steps=0), ["Flat", "PQ32x4"]),
        ("`Adapter`", mensura.Adapter, ["Flat"]),
        (
            "`Adapter(dimensions=64)`",
            partial(mensura.Adapter, dimensions=64),
            ["Flat", "SQ8", "SQ4", "PQ32x4"],
        ),
        ("`Auto(dimensions=64)`", partial(mensura.Auto, dimensions=64), ["Flat"]),
    ]:
        tasks = on_photos(data, learner), on_questions(data, learner)
        for factory in factories:
            (photos, size), (questions, _) = (task(factory) for task in tasks)
            print_row(name, factory, size, f"{100 * photos:.1f}", f"{100 * questions:.1f}")


def main() -> None:
    parts = {part.__name__: part for part in (intervals, small_vectors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in args.parts:
        parts[name](args.data)


if __name__ == "__main__":
    main()
