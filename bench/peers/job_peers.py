"""The peers of jobs.py. Each learns when it is made, and has a method for each job that it does."""

from importlib import import_module
from typing import Any

import numpy as np
import splink_peer
from job_inputs import Input, pd

faiss, lightgbm, mlpack = (import_module(name) for name in ("faiss", "lightgbm", "mlpack"))


def sklearn(path: str, **options: Any) -> Any:
    module, name = path.rsplit(".", 1)
    return getattr(import_module(f"sklearn.{module}"), name)(**options)


class Trees:
    """LightGBM at its defaults. Its explanations are SHAP values."""

    name = "LightGBM"

    def __init__(self, data: Input) -> None:
        kind = lightgbm.LGBMRegressor if data.y.dtype.kind == "f" else lightgbm.LGBMClassifier
        self.model = kind(verbose=-1).fit(data.known, data.y)

    def predict(self, rows: Any) -> Any:
        return self.model.booster_.predict(rows)

    def explain(self, rows: Any) -> Any:
        return self.model.booster_.predict(rows, pred_contrib=True)

    def compare(self, data: Input) -> Any:
        validate = import_module("sklearn.model_selection").cross_val_score
        return validate(self.model, data.known, data.y)

    predict_one = intervals = predict
    reasons = explain_pair = explain


class Steps:
    """A pipeline of scikit-learn."""

    def __init__(self, steps: list[Any], data: Input) -> None:
        self.name = " + ".join(type(step).__name__ for step in steps)
        self.model = import_module("sklearn.pipeline").make_pipeline(*steps)
        is_ridge = self.name.endswith("Ridge") and data.y.ndim == 1
        y = np.eye(data.y.max() + 1, dtype=np.float32)[data.y] if is_ridge else data.y
        self.model.fit(self.cells(data.known), y)

    @staticmethod
    def cells(rows: Any) -> Any:
        return rows.text if isinstance(rows, pd.DataFrame) else rows

    def predict(self, rows: Any) -> Any:
        return self.model.predict(self.cells(rows))

    def embed(self, rows: Any) -> Any:
        return (
            self.model.transform(rows) if hasattr(self.model, "transform") else self.predict(rows)
        )

    def evaluate(self, data: Input) -> Any:
        """Only the search, by FAISS, for as many rows as MAP@R needs."""
        points = np.ascontiguousarray(self.embed(data.known), np.float32)
        return faiss.knn(points, points, int(np.bincount(data.y).max()))

    def cluster(self, data: Input) -> Any:
        return sklearn("cluster.KMeans", n_init=10, max_iter=100).fit(self.embed(data.known))

    predict_one = predict
    embed_one = embed


class LargeMargin:
    name = "mlpack LMNN"

    def __init__(self, data: Input) -> None:
        best = {"optimizer": "lbfgs", "max_iterations": 50}
        mlpack.lmnn(input_=data.known.astype(float), labels=data.y, k=3, seed=1, **best)


class Flat:
    name = "FAISS flat"

    def __init__(self, data: Input) -> None:
        self.index = faiss.IndexFlatIP(data.known.shape[1])  # The rows have length 1.
        self.index.add(data.known)

    def search(self, rows: Any) -> Any:
        return self.index.search(rows, 10)[1]

    def add(self, row: Any) -> None:
        self.index.add(row)

    def remove(self, _: Any) -> None:
        self.index.remove_ids(np.array([self.index.ntotal - 1]))

    search_one = search


class Panorama:
    """FAISS's fastest exact index for one query. It needs all rows on their principal axes."""

    def __init__(self, levels: int, batch: int, data: Input) -> None:
        self.name = f"FAISS Panorama, {levels} × {batch}"
        self.mean = data.known.mean(axis=0)
        self.axes = np.linalg.eigh(np.cov(data.known[::10].T))[1][:, ::-1].astype(np.float32)
        self.index = faiss.IndexFlatL2Panorama(len(self.mean), levels, batch)
        self.index.add(self.prepared(data.known))

    def prepared(self, rows: Any) -> Any:
        """For the queries, this is not timed."""
        return (rows - self.mean) @ self.axes

    def search_one(self, row: Any) -> Any:
        return self.index.search(row, 10)[1]


class Splink:
    """With no labels."""

    name = "Splink"

    def __init__(self, data: Input) -> None:
        linker = splink_peer.trained_without_labels(data.known, "people")
        self.known, self.settings = data.known, linker.misc.save_model_to_json()

    def duplicates(self, data: Input) -> Any:
        linker = splink_peer.linker_for([data.known], "people", self.settings)[0]
        return splink_peer.components(splink_peer.scored_pairs(linker), len(data.known), 0)

    def link(self, rows: Any) -> Any:
        settings = self.settings | {"link_type": "link_only"}
        linker = splink_peer.linker_for([rows, self.known], "people", settings)[0]
        return splink_peer.scored_pairs(linker)
