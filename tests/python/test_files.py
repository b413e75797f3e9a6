"""Python and the C++ program open each other's files, and give the same answers."""

import zipfile
from pathlib import Path

import mensura
import numpy as np
import pandas as pd
import pytest


def assert_same_answers(classifier, queries, program):
    queries.to_csv("new.csv", index=False)
    program("classify index.npz new.csv -o answers.csv")
    answers = pd.read_csv("answers.csv")
    assert np.array_equal(answers["label"], classifier.predict(queries))
    confidence = classifier.predict_proba(queries).max(axis=1)
    assert answers["probability"].to_numpy() == pytest.approx(confidence, abs=1e-6)


def test_the_program_serves_what_python_fitted(mixed, program):
    table, y = mixed
    classifier = mensura.KnnClassifier().fit(table[:180], y[:180])
    classifier.save("index.npz")
    assert_same_answers(classifier, table[180:], program)
    assert all(name.endswith(".npy") for name in zipfile.ZipFile("index.npz").namelist())
    with np.load("index.npz", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays)


def test_python_serves_what_the_program_fitted(mixed, program):
    table, y = mixed
    table.assign(grade=y)[:180].to_csv("known.csv", index=False)
    program("fit known.csv --label grade -o model.npz")
    program("index model.npz known.csv -o index.npz")
    served = mensura.load("index.npz")
    assert_same_answers(served, table[180:], program)

    expected = served.predict_proba(table[180:])
    for fitted in (
        mensura.KnnClassifier(mensura.load("model.npz")).fit(table[:180], y[:180]),
        mensura.KnnClassifier().fit("known.csv", "grade"),
        mensura.KnnClassifier().fit(table[:180], y[:180]),
    ):
        assert fitted.predict_proba(table[180:]) == pytest.approx(expected, abs=1e-6)


def test_a_file_opens_as_the_estimator_that_saved_it(iris, tmp_path):
    x, y = iris
    metric = mensura.Lfda().fit(x, y).metric_
    for fitted in (
        mensura.KnnRegressor(metric).fit(x, x[:, :2]),
        mensura.Annotator(metric).fit(x, [[each, "flower"] for each in y]),
        mensura.NeighbourIndex(metric).fit(x, ids=np.arange(150) + 1000),
    ):
        fitted.save(tmp_path / "saved.npz")
        loaded = mensura.load(tmp_path / "saved.npz")
        assert type(loaded) is type(fitted)
        assert loaded.search(x).to_pandas().equals(fitted.search(x).to_pandas())
        if hasattr(fitted, "predict"):
            assert list(map(list, loaded.predict(x))) == list(map(list, fitted.predict(x)))


def test_every_stored_model_and_index_opens():
    store = Path(__file__).parents[1] / "store"
    assert {type(mensura.load(path)) for path in store.glob("format-*/*.npz")} == {mensura.Metric}
    assert min(mensura.load(path).n_samples_fit_ for path in store.glob("index-*/*.npz")) > 0


def test_errors_keep_their_messages(iris, tmp_path):
    with pytest.raises(OSError, match="absent.npz: .*No such file"):
        mensura.load(tmp_path / "absent.npz")
    with pytest.raises(OSError, match=r"caf\\xe9"):
        mensura.load(tmp_path / "caf\udce9")
    learner = mensura.Lfda().fit(*iris)
    with pytest.raises(OSError, match="folder"):
        learner.save(tmp_path / "folder" / "model.npz")
    with pytest.raises(ValueError, match="^dimensions is 0; it must be at least 1$"):
        mensura.Lfda(dimensions=0).fit(*iris)
    with pytest.raises(TypeError, match="the k option cannot be 'five'"):
        mensura.KnnClassifier(learner, k="five").fit(*iris)
