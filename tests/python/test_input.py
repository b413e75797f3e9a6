"""Each form of rows and of supervision gives what the plain one does."""

import enum
import tracemalloc
import uuid

import mensura
import numpy as np
import pandas as pd
import polars as pl
import pytest
from mensura import KnnClassifier, Lfda
from scipy import sparse


def test_arrays_of_any_layout(iris):
    x, y = iris
    learner = Lfda().fit(x, y)
    wide = np.zeros((150, 8))
    wide[:, ::2] = x
    forms = [np.asfortranarray(x), wide[:, ::2], x[::-1].copy()[::-1], x.astype(">f8"), x.tolist()]
    for form in [*forms, x.astype(object), pd.DataFrame(x), sparse.coo_array(x)]:
        assert np.array_equal(Lfda().fit(form, y).transform(form), learner.transform(x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_an_array_is_not_copied(dtype, order):
    x = np.asarray(np.random.default_rng(0).normal(size=(20_000, 32)), dtype, order)
    tracemalloc.start()  # It sees NumPy's memory.
    mensura.Whitening(dimensions=2).fit(x).transform(x[:, :])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_wide_sparse_rows_stay_sparse():
    random = np.random.default_rng(0)
    y = np.arange(300) % 3
    columns = np.column_stack([y, random.integers(3, 2_000_000, (300, 4))]).ravel()
    x = sparse.csr_array((np.ones(1500), columns, np.arange(0, 1501, 5)), (300, 2_000_000))
    assert KnnClassifier(mensura.Rkml()).fit(x[:200], y[:200]).score(x[200:], y[200:]) == 1


def test_frames_of_pandas_and_polars_and_records_agree(mixed):
    table, y = mixed
    classifier = KnnClassifier().fit(table[:180], y[:180])
    types = dict(zip(*list(classifier.report_.columns.values())[:2], strict=True))
    assert [types[name] for name in ("visits", "plan", "paid", "joined", "seen", "note")] == [
        *("number", "category", "boolean", "date", "date", "text")
    ]
    assert types["vector[2]"] == "number"
    assert classifier.score(table[180:], y[180:]) > 0.65

    expected = classifier.predict_proba(table[180:])
    records = table[180:].to_dict("records")
    polars = pl.DataFrame(table.astype(object).where(table.notna(), None).to_dict("list"))
    polars = polars.with_columns(pl.col("plan").cast(pl.Categorical))
    for form in (table[180:][table.columns[::-1]], records, polars[180:]):
        assert np.array_equal(classifier.predict_proba(form), expected)
    assert np.array_equal(classifier.predict_proba(records[3]), expected[3:4])
    assert np.array_equal(classifier.predict_proba(table.iloc[183]), expected[3:4])
    assert np.array_equal(classifier.predict_proba(table[180:].to_numpy()), expected)
    again = KnnClassifier().fit(polars[:180], pl.Series(y[:180].to_numpy()))
    assert np.array_equal(again.predict_proba(table[180:]), expected)


def test_a_list_of_texts(mixed):
    notes = mixed[0]["note"].dropna().tolist()
    topics = [note.split()[0] for note in notes]
    for form in (notes, pd.Series(notes, name="note")):
        classifier = KnnClassifier(Lfda(), balanced=np.True_).fit(form, topics)
        assert classifier.predict(["refund for a broken coat"]) == ["refund"]


def test_whole_numbers_too_long_for_a_double_stay_apart():
    codes = pd.array([2**60 + i % 2 for i in range(40)] + [None], dtype="Int64")
    table, y = pd.DataFrame({"code": codes}), np.arange(41) % 2
    classifier = KnnClassifier(mensura.ScaledEuclidean(types={"code": "category"})).fit(table, y)
    assert classifier.score(table[:40], y[:40]) == 1


class Colour(enum.Enum):
    RED, GREEN, BLUE = 1, 2, 3


SAVED = [
    np.array([10, -1, 2], np.int8),
    np.array([2.0, 0.0, 1.0], np.float32),
    np.array([True, False, True]),
    np.array(["007", "7", "1.10"]),
    np.array(["NA", "?", " b"], object),
    np.array([2**63 + 1, 2**63 + 2, 5], np.uint64),
]
UNSAVED = [np.array(list(Colour)), np.array([uuid.UUID(int=i) for i in range(3)])]


@pytest.mark.filterwarnings("ignore::mensura.DataWarning")
@pytest.mark.parametrize("classes", SAVED + UNSAVED, ids=str)
def test_labels_come_back_in_their_type(classes, iris, tmp_path):
    x, y = iris[0], classes[np.unique(iris[1], return_inverse=True)[1]]
    classifier = KnnClassifier(Lfda(), k=1).fit(x, y)
    classifier.save(tmp_path / "model.npz")
    is_saved = any(classes is each for each in SAVED)
    for each in [classifier, mensura.load(tmp_path / "model.npz")][: 1 + is_saved]:
        assert each.predict(x).dtype == y.dtype
        assert np.array_equal(each.predict(x), y)
        assert np.array_equal(each.classes_[each.predict_proba(x).argmax(axis=1)], y)
        assert np.array_equal(each.search(x, 1)["label"], y)


@pytest.mark.filterwarnings("ignore::mensura.DataWarning")
def test_labels_in_a_column_and_with_gaps(iris):
    table = pd.DataFrame(iris[0], columns=list("abcd"))
    codes = np.unique(iris[1], return_inverse=True)[1]
    for y in (pd.array(codes, "Int64"), pd.Categorical(codes), pd.array(codes == 1, "boolean")):
        y[::7] = None
        classifier = KnnClassifier(Lfda()).fit(table.assign(kind=y), "kind")
        assert classifier.report_.rows == 128
        assert classifier.predict(table).dtype.kind == np.asarray(y[1:7]).dtype.kind
        assert np.array_equal(
            classifier.predict(table), KnnClassifier(Lfda()).fit(table, y).predict(table)
        )


def test_y_is_taken_for_what_it_holds(iris):
    x, y = iris
    codes = np.unique(y, return_inverse=True)[1]

    def learned(*y, **named):
        return mensura.Rkml(landmarks=20).fit_transform(x, *y, **named)

    assert np.array_equal(learned(codes * 1.0), learned(labels=y))
    assert np.array_equal(learned(x[:, 0]), learned(targets=x[:, 0]))
    assert np.array_equal(learned(np.eye(3)[codes]), learned([{each} for each in y]))
    assert np.array_equal(
        learned(sparse.csr_array(np.eye(3)[codes])), learned(tags=np.eye(3)[codes])
    )
    indicators = np.eye(3, dtype=int)[codes].tolist()
    for form in (indicators, pd.Series(indicators), pd.Series([np.array([each]) for each in y])):
        assert np.array_equal(learned(form), learned(tags=np.eye(3)[codes]))
    assert np.array_equal(learned(x[:, :2].tolist()), learned(targets=x[:, :2]))
    with pytest.raises(ValueError, match="labels=y or as targets=y"):
        learned(np.arange(150) * 3)
    with pytest.raises(ValueError, match="continuous"):
        KnnClassifier().fit(x, x[:, 0])


def test_lists_name_rows_by_position_or_by_id(iris):
    x, y = iris
    first, second = np.random.default_rng(0).integers(0, 150, (2, 300))
    similar = y[first] == y[second]
    expected = mensura.Kissme().fit(x, pairs=np.column_stack([first, second, similar])).matrix_
    ids = np.array([f"r{i}" for i in range(150)])
    named = {"similar": np.where(similar, "yes", "no"), "first": ids[first], "second": ids[second]}
    for pairs in (pd.DataFrame(named), pl.DataFrame(named)):
        assert np.array_equal(mensura.Kissme().fit(x, pairs=pairs, ids=ids).matrix_, expected)

    triplets = [(i, i + 1, (i + 50) % 150) for i in range(0, 150, 2)]
    points = mensura.Scml().fit_transform(x, triplets=triplets)
    near, far = (
        np.linalg.norm(points[::2] - points[each], axis=1) for each in np.array(triplets).T[1:]
    )
    assert np.mean(near < far) > 0.95
    assert (
        mensura.Lsml().fit(x, quadruplets=[(a, b, a, c) for a, b, c in triplets]).report_.steps > 0
    )


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"pairs": [(0, 150, 1)]}, ValueError, "150"),
        ({"pairs": [(0, 1.5, 1)]}, ValueError, "1.5 is no position"),
        ({"pairs": [(0, 1, 2)]}, ValueError, "third column"),
        ({"pairs": [(0, 1, "maybe")]}, ValueError, "maybe"),
        ({"pairs": [("a", "b")], "ids": range(150)}, ValueError, 'no row has the id "a"'),
        ({"pairs": [(0, 1)], "labels": range(150)}, ValueError, "exclude each other"),
        ({"triplets": [(0, 1)]}, ValueError, "anchor, positive, negative"),
        ({"tags": pd.Series(["sky sea"] * 150)}, ValueError, "sky sea"),
        ({"tags": [["sky"], "sea"] * 75}, ValueError, "not 'sea'"),
        ({"labels": [0, 1]}, ValueError, "150"),
        ({"labels": [1, "1"] * 75}, ValueError, "same text"),
        ({"lables": [0, 1] * 75}, TypeError, "lables"),
    ],
)
def test_bad_supervision_is_refused(arguments, error, message, iris):
    with pytest.raises(error, match=message):
        mensura.NeighbourIndex(mensura.Kissme()).fit(iris[0], **arguments)


def test_a_column_that_is_left_out_gets_a_warning(customers):
    with pytest.warns(mensura.DataWarning, match="customer") as caught:
        Lfda().fit(customers, "churned")
    assert caught[0].filename == __file__


def test_one_row_of_a_wide_frame_is_read_as_in_a_batch():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(80, 60))).add_prefix("c").astype({"c0": np.float32})
    frame["count"] = random.integers(20, size=80)
    frame["plan"] = pd.Categorical(random.choice(["basic", "plus"], 80))
    frame["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        random.integers(900, size=80), "D"
    )
    frame["rooms"] = pd.array([None, *random.integers(9, size=79)], dtype="Int64")
    frame.loc[0, "c1"] = np.nan
    metric = mensura.ScaledEuclidean().fit(frame)
    alone = np.concatenate([metric.transform(frame[i : i + 1]) for i in range(3)])
    np.testing.assert_array_equal(alone, metric.transform(frame)[:3])
