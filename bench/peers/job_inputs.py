"""The inputs of jobs.py. All but the last two are made up, and no default was tuned to them."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import people
from compare import fashion_mnist

pd, sparse = import_module("pandas"), import_module("scipy.sparse")
QUERIES = 1000


@dataclass
class Input:
    known: Any  # A frame, an array, or a sparse matrix.
    queries: Any
    y: Any = None


def split(rows: Any, y: Any) -> Input:
    return Input(rows[QUERIES:], rows[:QUERIES], y[QUERIES:])


def scores(count: int, width: int, outputs: int) -> tuple[Any, Any]:
    """Correlated columns, and noisy outputs that are a small random network of a few of them."""
    random = np.random.default_rng([count, width])
    hidden = random.normal(size=(count + QUERIES, 8))
    rows = hidden @ random.normal(size=(8, width)) + random.normal(size=(len(hidden), width))
    found = np.tanh(hidden @ random.normal(size=(8, 16)) / 2) @ random.normal(size=(16, outputs))
    return rows.astype(np.float32), found + random.normal(size=found.shape) / 2


def numbers(count: int, width: int) -> Input:
    rows, found = scores(count, width, 10)
    return split(rows, found.argmax(axis=1))


def embeddings(count: int) -> Input:
    rows, found = scores(count, 384, 30)
    return split(rows / np.linalg.norm(rows, axis=1, keepdims=True), found.argmax(axis=1))


def tagged(count: int) -> Input:
    rows, found = scores(count, 64, 40)
    return split(rows, (found > np.quantile(found, 0.9)).astype(np.float32))


def table(count: int, width: int, classes: int = 2) -> Input:
    """With three columns of categories and one with gaps. With one class, a real target."""
    rows, found = scores(count, width, classes)
    frame = pd.DataFrame(rows.astype(float).round(3)).add_prefix("c")
    for name in "c0", "c1", "c2":
        frame[name] = pd.qcut(frame[name], 6, labels=list("uvwxyz"))
    frame.loc[::7, "c3"] = np.nan
    return split(frame, found.argmax(axis=1) if classes > 1 else found[:, 0])


def texts(count: int) -> Input:
    """Of 30 words with Zipf's frequencies. Each class has its own form of a fifth of them."""
    random = np.random.default_rng(count)
    y = random.integers(5, size=count + QUERIES)
    ranks = random.zipf(1.2, size=(len(y), 30)) % 5000
    ranks += 5000 * y[:, None] * (random.random(ranks.shape) < 0.2) * (ranks > 20)
    words = np.array(["".join(each) for each in random.choice(list("aeioudlmnrst"), (25_000, 6))])
    return split(pd.DataFrame({"text": [" ".join(row) for row in words[ranks]]}), y)


def word_counts(count: int) -> Input:
    made = texts(count)
    counter = import_module("sklearn.feature_extraction.text").CountVectorizer(dtype=np.float32)
    return Input(
        counter.fit_transform(made.known.text), counter.transform(made.queries.text), made.y
    )


def records(count: int) -> Input:
    frame = pd.DataFrame(people.made_up_records(count + QUERIES, 7), columns=people.COLUMNS)
    return split(frame.drop(columns="entity"), frame.entity.to_numpy(int))


def vectors(path: Path, count: int) -> Input:
    """Each is a real embedding, moved by half the difference of two others. Queries are real."""
    random = np.random.default_rng(0)
    real = random.permutation(np.load(path).astype(np.float32))
    a, b, c = real[random.integers(QUERIES, len(real), size=(3, count))]
    rows = np.concatenate([real[:QUERIES], a + (b - c) / 2])
    return split(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.arange(len(rows)) % 2)


def pictures() -> Input:
    x, y, queries, _ = next(fashion_mnist())
    return Input(x.astype(np.float32), queries[:QUERIES].astype(np.float32), y.astype(int))
