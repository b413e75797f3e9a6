"""Search, matching, tagging, explaining, refining and measuring, beside plain NumPy."""

import mensura
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 5)) + RANDOM.normal(size=(6, 5))[np.arange(120) % 6]
Y = np.arange(120) % 6
FACTOR = RANDOM.normal(size=(3, 5))
METRIC = mensura.Metric.from_factor(FACTOR)
DISTANCES = cdist(X @ FACTOR.T, X @ FACTOR.T)


def test_a_query_sees_only_its_partition():
    ids, tenants = np.arange(120) * 10, np.where(np.arange(120) < 50, "acme", "zenith")
    index = mensura.KnnClassifier(METRIC).fit(X, Y, ids=ids, partitions=tenants)
    found = index.search(X[:9], 4, partitions="zenith")
    nearest = 50 + np.argsort(DISTANCES[:9, 50:])[:, :4]
    assert np.array_equal(found["id"], ids[nearest].ravel())
    assert found["distance"] == pytest.approx(np.sort(DISTANCES[:9, 50:])[:, :4].ravel())
    assert found.to_polars()["label"].to_list() == found.to_pandas()["label"].to_list()
    assert list(index.predict(X[:2], partitions=["acme", "nobody"]))[1] is None
    with pytest.raises(ValueError, match="partition"):
        index.search(X)

    assert set(index.within([0, 10, 600]).search(X, partitions="acme")["id"]) == {0, 10}
    index.remove_partition("zenith").remove([0]).add(X[:1], [9], ids=[7], partitions="acme")
    assert index.n_samples_fit_ == 50
    assert index.search(X[:1], 1, partitions="acme")["id"] == [7]
    assert index.classes_[-1] == 9
    assert mensura.NeighbourIndex(index.metric_).fit(X).kneighbors(None, 3)[1].shape == (120, 3)


def test_a_partition_column_keeps_its_spelling(customers):
    table = customers.assign(shop=np.where(np.arange(len(customers)) % 2, "1.10", "1.1"))
    index = mensura.KnnClassifier().fit(table, "churned", id="customer", partition="shop")
    with pytest.raises(ValueError, match='partition="shop"'):
        index.add(table, partitions="shop")
    found = index.search(table[1:2].drop(columns="churned"), 20)
    assert found["id"][0] == "C1001"
    assert (found["row"] % 2 == 1).all()


def test_far_queries_are_rejected():
    classifier = mensura.KnnClassifier(METRIC).fit(X[:80], Y[:80])
    threshold = classifier.calibrate_threshold(0.9, X[80:])
    is_far = DISTANCES[80:, :80].min(axis=1) > threshold * (1 + 1e-9)
    assert [label is None for label in classifier.predict(X[80:])] == list(is_far)
    classifier.set_threshold(None)
    assert classifier.predict(X + 100).dtype == Y.dtype


def test_tags_come_back_as_they_were_given():
    annotator = mensura.Annotator(METRIC, k=1).fit(X, [[int(label), 100] for label in Y])
    assert [set(row) for row in annotator.predict(X)] == [{label, 100} for label in Y]
    plain = mensura.Annotator(mensura.Whitening(), k=1).fit(X, np.eye(6)[Y])
    assert plain.predict(X) == [[label] for label in Y]
    assert annotator.annotate(X, 1).to_pandas().shape == (120, 3)
    table = pl.DataFrame(X, schema=list("abcde")).with_columns(
        topics=pl.Series([[f"t{y}"] for y in Y])
    )
    assert mensura.Annotator(mensura.Rkml(), k=1).fit(table, "topics").predict(table[:1]) == [
        ["t0"]
    ]


def test_shares_are_those_of_the_matrix():
    found = METRIC.explain(X[:1], X[1:2])
    step = X[0] - X[1]
    assert found.distance == pytest.approx(DISTANCES[0, 1])
    expected = step * (FACTOR.T @ FACTOR @ step) / DISTANCES[0, 1] ** 2
    assert found.shares["share"] == pytest.approx(np.sort(expected)[::-1], abs=1e-6)


def test_refining_a_given_matrix():
    matrix = FACTOR.T @ FACTOR
    refined = mensura.Metric.from_matrix(matrix).refine(rule="identity", strength=0.25)
    assert refined.matrix_ == pytest.approx(0.75 * matrix + 0.25 * np.trace(matrix) / 5 * np.eye(5))
    chosen = METRIC.refine(X, Y)
    best = chosen.report_.trials["map_at_r"].max()
    assert chosen.evaluate_retrieval(X, Y)["map_at_r"] == pytest.approx(best)
    assert best > METRIC.evaluate_retrieval(X, Y)["map_at_r"]


def test_retrieval_measures():
    scores = METRIC.evaluate_retrieval(X[20:], Y[20:], queries=X[:20], query_labels=Y[:20], ks=[3])
    each = [average_precision_score(Y[20:] == Y[i], -DISTANCES[i, 20:]) for i in range(20)]
    assert scores["map"] == pytest.approx(np.mean(each))
    matches = np.argwhere(Y[:20, None] == Y[20:])
    assert METRIC.evaluate_retrieval(X[20:], queries=X[:20], matches=matches, ks=[3]) == scores


def test_an_adapter_learns_from_matches():
    documents = RANDOM.normal(size=(400, 16))
    queries = documents + 2 * np.roll(documents, 1, axis=1)
    adapter = mensura.Adapter(query_only=True).fit(documents[:300], queries=queries[:300])
    nearest = cdist(adapter.transform_queries(queries[300:]), adapter.transform(documents[300:]))
    assert np.mean(nearest.argmin(axis=1) == np.arange(100)) > 0.9


def test_comparing_methods(iris):
    table = mensura.compare(*iris, methods=["lfda"])
    assert list(table["method"]) == ["euclidean", "lfda"]
    assert table["error"][1] < table["error"][0] < 0.1


def test_links_from_frames_are_those_from_files(data):
    files = [data / f"{name}.csv" for name in ("members", "orders", "order_members")]
    members, orders, matches = map(pd.read_csv, files)
    matcher = mensura.Matcher().fit(members, queries=orders, matches=matches, id="id")
    links = matcher.link(orders).to_pandas()
    from_files = mensura.Matcher().fit(files[0], queries=files[1], matches=files[2], id="id")
    pd.testing.assert_frame_equal(links, from_files.link(files[1]).to_pandas())
    right = set(zip(matches["query"], matches["document"], strict=True))
    assert len(right & set(zip(links["query_id"], links["id"], strict=True))) > 0.97 * len(right)

    first = matcher.link(
        orders[:1].assign(town="Passe"), members, reasons=True
    )  # It has no answer.
    odds = np.exp(sum(reason["log_odds"] for reason in first["reasons"][0]))
    assert odds / (1 + odds) == pytest.approx(first["probability"][0])

    sheet = matcher.ask_about_links(orders, 30).to_pandas()
    sheet.loc[:19, "grade"] = [
        float(pair in right)
        for pair in zip(sheet["query"][:20], sheet["document"][:20], strict=True)
    ]
    assert (
        len(
            mensura.Matcher()
            .fit(members, queries=orders, matches=sheet, id="id")
            .link(orders)["id"]
        )
        > 250
    )


def test_duplicates_without_labels(data):
    people = pd.read_csv(data / "members.csv").drop(columns="id")
    people = people.drop_duplicates("address")[:200]
    table = pd.concat([people, people[:40].assign(last_name=people["last_name"][:40] + "e")])
    matcher = mensura.Matcher().fit(table)
    groups = matcher.duplicates(table)["group"]
    assert np.array_equal(groups[200:], groups[:40])
    assert len(set(groups)) > 190
    sheet = matcher.ask_about_duplicates(table, 40)
    sheet["similar"] = groups[sheet["first_row"]] == groups[sheet["second_row"]]
    again = mensura.Matcher().fit(table, pairs=sheet).duplicates(table)["group"]
    assert np.array_equal(again[200:], again[:40])
