"""What a service relies on: threads, pickles, limits, intervals and cases."""

import copy
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import uuid

import mensura
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import cross_val_score

pytestmark = pytest.mark.filterwarnings("ignore::mensura.DataWarning")
PLAIN = mensura.Metric.from_factor(np.eye(3))


@pytest.fixture
def random():
    return np.random.default_rng(0)


def numbers(random, count, names="abc"):
    return pd.DataFrame(random.normal(size=(count, len(names))).round(3), columns=list(names))


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


def in_threads(*calls):
    errors = []

    def run(call):
        try:
            call()
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=run, args=(call,)) for call in calls]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert not errors


def test_readers_see_one_state_and_writers_lose_no_row(random):
    X = random.normal(size=(60, 3))
    model = mensura.KnnClassifier(PLAIN, k=3, n_jobs=1).fit(X, list("mno") * 20, ids=range(60))

    def churn():
        for _ in range(150):
            model.add(X[:1], ["a"], ids=[999]).remove([999])

    def ask():
        for _ in range(300):
            assert model.predict_proba(X[:3]).sum() == pytest.approx(3)

    def grow():
        for i in range(150):
            model.add(X[:1], ["m"], ids=[100 + i])

    in_threads(churn, ask, grow)
    assert model.n_samples_fit_ == 210


def test_the_program_ends_cleanly_beside_daemon_threads():
    done = run_python("""
import threading, time, mensura, numpy as np
X = np.random.default_rng(0).normal(size=(3000, 8))
m = mensura.KnnClassifier(mensura.Lfda()).fit(X, X[:, 0] > 0)
calls = [lambda: m.predict(X[:300]), lambda: m.search(X[:1])]
for call in [*calls, lambda: mensura.Auto().fit(X, X[:, 0])]:
    threading.Thread(target=lambda c=call: [c() for _ in range(10**6)], daemon=True).start()
time.sleep(0.3)""")
    assert (done.returncode, done.stderr) == (0, "")


def test_ctrl_c_ends_the_encoding_of_text_before_any_learning(random, capfd):
    words = np.array([f"w{i}x" for i in range(20000)])
    table = pd.DataFrame({"text": map(" ".join, random.choice(words, (20000, 100)).tolist())})
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        mensura.KnnClassifier(n_jobs=1, verbose=True).fit(table, random.integers(0, 5, 20000))
        time.sleep(10)
    assert capfd.readouterr().err == ""  # Learning would have shown its progress.


def test_a_pickle_has_nothing_of_a_removed_tenant(random):
    ids = [uuid.UUID(bytes=random.bytes(16)) for _ in range(120)]
    tenants = np.array(["own", "zqx"] * 60)
    table = numbers(random, 120).assign(kind=[f"{t}-kind{i % 3}" for i, t in enumerate(tenants)])
    labels = [f"{t}-class{i % 3 if i > 1 else 9}" for i, t in enumerate(tenants)]
    model = mensura.KnnClassifier(mensura.Lfda())
    model.fit(table, labels, ids=ids, partitions=tenants, keep_columns="*")
    assert all(
        each.startswith("own") for each in model.likeliest(table, 9, partitions="own")["label"]
    )
    for each in (model.within(ids[::2]), model.remove_partition("zqx"), model.metric_):
        saved = pickle.dumps(each).replace(b"\0", b"")
        assert b"zqx" not in saved
        assert not any(str(gone).encode() in saved for gone in ids[1::2])
    assert pickle.loads(pickle.dumps(model)).search(table[:1], 1, partitions="own")["id"] == ids[:1]


def test_a_loaded_metric_has_no_partitions(random, tmp_path):
    X = random.normal(size=(60, 3))
    model = mensura.KnnClassifier(mensura.Lfda()).fit(X, X[:, 0] > 0, partitions=["A", "B"] * 30)
    model.save(tmp_path / "m.npz")
    again = mensura.KnnClassifier(mensura.load(tmp_path / "m.npz").metric_).fit(X, X[:, 0] > 0)
    assert again.score(X, X[:, 0] > 0) > 0.8


@pytest.mark.parametrize("as_column", [True, False])
def test_a_threshold_leaves_out_whole_groups_after_any_change(random, tmp_path, as_column):
    centres = numbers(random, 1150, "abcdef")
    patients = random.permutation(np.repeat(np.arange(150), 6))
    known = centres.iloc[patients] + 0.05 * random.normal(size=(900, 6))
    labels = known["a"] + random.normal(size=150)[patients] > 0
    model = mensura.KnnClassifier(mensura.Lfda())
    if as_column:
        model.fit(known.assign(patient=patients), labels, groups="patient")
    else:
        model.fit(known, labels, groups=patients)
    model.save(tmp_path / "m.npz")
    forms = [mensura.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model))]
    for each in [*forms, copy.copy(model).add(centres[150:151], [True]), model]:
        each.calibrate_threshold(0.95)
        assert np.mean([label is not None for label in each.predict(centres[151:])]) > 0.87
    without_groups = mensura.KnnClassifier(model.metric_).fit(known, labels)
    with pytest.raises(ValueError, match="known rows lack theirs"):
        without_groups.calibrate_threshold(0.95)


def test_huge_answers_are_refused_at_once():
    done = run_python("""
import resource, mensura, numpy as np
X = np.random.default_rng(0).normal(size=(100_000, 3))
model = mensura.KnnClassifier(mensura.Metric.from_factor(np.eye(3)), n_jobs=1)
model.fit(X, np.arange(len(X)) // 2)
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 2**29
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
searches = [lambda: model.search(X[:3000], 100_000), lambda: model.search(k=5000)]
for call in [lambda: model.predict_proba(X[:20_000]), *searches]:
    try:
        call()
    except ValueError as error:
        print(error)
print(len(model.likeliest(X[:2000], 2)["label"]))""")
    assert done.stdout.count("GiB of memory") == 3, done.stderr
    assert done.stdout.split()[-1] == "4000"


def test_tenants_with_their_own_tags_keep_them_in_a_file(random, tmp_path):
    rows = np.arange(5000)
    X = random.normal(size=(5000, 3))
    model = mensura.Annotator(PLAIN, k=1).fit(X, [[f"t{i}"] for i in rows], partitions=rows // 5)
    model.remove([0]).save(tmp_path / "m.npz")
    found = mensura.load(tmp_path / "m.npz").predict(X[1:], partitions=rows[1:] // 5)
    assert found == [[f"t{i}"] for i in rows[1:]]


def test_classes_come_and_go_as_in_a_plain_list(random):
    X = random.normal(size=(400, 3))
    labels = dict(enumerate(random.integers(0, 30, 40)))
    model = mensura.KnnClassifier(PLAIN, k=1).fit(X[:40], list(labels.values()), ids=list(labels))
    for first in range(40, 400, 8):
        gone = random.choice(list(labels), 8, replace=False)
        more = dict(enumerate(random.integers(0, 60, 8), first))
        model.remove(gone).add(X[list(more)], list(more.values()), ids=list(more))
        labels = {row: label for row, label in labels.items() if row not in gone} | more
        assert list(model.classes_) == sorted(set(labels.values()))
        assert list(model.predict(X[list(labels)])) == list(labels.values())


def test_one_wild_target_does_not_spoil_the_metric(random):
    table = numbers(random, 1200, "abcdef")
    truth = 10 + 2 * table["a"] + table["b"]
    clean = (truth + 0.3 * random.normal(size=1200))[:700]

    def error(learner, targets):
        fitted = mensura.KnnRegressor(learner).fit(table[:700], targets)
        return np.median(abs(fitted.predict(table[700:]) - truth[700:]))

    for learner in (None, mensura.Mlkr(), mensura.ColumnWeights()):
        with pytest.warns(mensura.DataWarning, match="far beyond all others"):
            wild = error(learner, clean.where(clean.index != 7, clean * 1000))
        assert wild < 1.5 * error(learner, clean)


@pytest.mark.parametrize("learner", [mensura.ColumnWeights(), mensura.Lfda()])
@pytest.mark.parametrize("as_array", [False, True])
def test_check_names_a_column_in_another_unit(random, learner, as_array):
    table = numbers(random, 600, "ab").assign(price=random.lognormal(4, 0.4, 600).round(2))
    form = pd.DataFrame.to_numpy if as_array else pd.DataFrame.copy
    model = mensura.KnnClassifier(learner).fit(form(table[:400]), table["price"][:400] > 55)
    later = table[400:]
    assert model.check(form(later)) == []
    for moved in (later["price"] * 100, later["price"] / 100):
        (message,) = model.check(form(later.assign(price=moved)))
        assert ("column 3" if as_array else "price") in message


def test_scikit_learns_contract(random, tmp_path):
    X, y = random.normal(size=(400, 3)), random.integers(0, 3, 400)
    model = mensura.KnnClassifier(PLAIN, k=2).fit(X[:200], y[:200])
    assert (model.predict(X) == model.classes_[model.predict_proba(X).argmax(axis=1)]).all()
    assert model.kneighbors(X)[0].shape == (400, 2)
    model.calibrate_threshold(0.8)
    assert model.score(X[200:], y[200:]) == np.mean(model.predict(X[200:]) == y[200:])

    model.save(tmp_path / "m.npz")
    loaded = mensura.load(tmp_path / "m.npz").set_params(k=7)
    loaded.set_threshold(None)
    fresh = mensura.KnnClassifier(PLAIN, k=7).fit(X[:200], y[:200])
    assert (loaded.predict_proba(X) == fresh.predict_proba(X)).all()
    assert loaded.set_vote(k=1).score(X[:200], y[:200]) == 1
    with pytest.raises(FileNotFoundError, match="none.npz"):
        mensura.load(tmp_path / "none.npz")
    assert "keep_columns" in mensura.KnnRegressor.fit.__doc__

    tenants = y % 2
    with sklearn.config_context(enable_metadata_routing=True):
        routed = mensura.KnnClassifier(PLAIN).set_fit_request(partitions=True, ids=True)
        routed.set_score_request(partitions=True)
        scores = cross_val_score(
            routed, X, tenants, params={"partitions": tenants, "ids": np.arange(400)}
        )
        assert (
            mensura.Itml().set_fit_request(pairs=True).get_metadata_routing().fit.requests["pairs"]
        )
        assert "groups" not in mensura.Matcher().get_metadata_routing().fit.requests
    assert (scores == 1).all()


@pytest.mark.parametrize("options", [{}, {"dimensions": 5}, {"rank": 3}, {"steps": 0}])
def test_an_adapter_is_its_components_and_then_length_one(random, options):
    y = np.arange(400) % 8
    X = random.normal(size=(8, 16))[y] + random.normal(size=(400, 16)) * np.linspace(0.2, 3, 16) + 1
    adapter = mensura.Adapter(**{"steps": 20} | options).fit(X, y)
    mapped = X @ adapter.components_.T
    assert np.allclose(
        adapter.transform(X), mapped / np.linalg.norm(mapped, axis=1, keepdims=True), atol=1e-5
    )


def test_intervals_and_cases_are_the_same_from_python_and_the_command(random, program):
    table = numbers(random, 2000, "ab").assign(size=random.uniform(0.1, 1, 2000).round(3))
    table["price"] = (np.sin(table["a"]) + table["size"] * (5 + random.standard_t(5, 2000))).round(
        3
    )
    table["rank"] = [f"{i:05}" for i in range(2000)]
    known, later = table[:1000], table[1000:]
    known.to_csv("known.csv", index=False)
    later.to_csv("later.csv", index=False)
    program("fit known.csv --target price --ignore rank --keep-columns *,rank -o m.npz")
    program("index m.npz known.csv -o i.npz")
    answer = program("predict i.npz later.csv --coverage 0.9 --neighbours 2 --reasons 3")
    lines = pd.DataFrame(answer["predictions"])
    assert 87 <= answer["covered_percent"] <= 94

    model = mensura.KnnRegressor().fit(known, "price", ignore="rank", keep_columns=["*", "rank"])
    ends = model.predict_interval(later)
    assert np.allclose(ends, lines[["low", "high"]], atol=1e-4)
    widths = ends[:, 1] - ends[:, 0]
    assert widths[later["size"] > 0.55].mean() > 1.3 * widths[later["size"] <= 0.55].mean()

    cases = model.cases(later, 2).to_pandas()
    first = cases[cases["rank"] == 1]
    assert np.allclose(first["prediction"], lines["value"], atol=1e-4)
    for ours, theirs in (("kept_rank", "rank"), ("size", "size"), ("target", "price")):
        assert (
            list(first[ours])
            == list(known[theirs][first["row"]])
            == list(lines[f"neighbour_1_{ours}"])
        )
    assert list(map(", ".join, first["differ"])) == list(lines["neighbour_1_differ"])

    nearest = first.iloc[0]
    explained = program(f"explain i.npz later.csv 0 --known {nearest['row']}")
    assert explained["distance"] == pytest.approx(nearest["distance"], rel=1e-3)
    assert model.explain(later[:1], id=nearest["row"]).distance == pytest.approx(
        explained["distance"]
    )
    assert (
        program("search i.npz later.csv -k 1")["neighbours"][0]["kept_rank"] == nearest["kept_rank"]
    )


def test_a_request_with_no_value_gets_no_answer(random):
    table = numbers(random, 300, "ab")
    empty = {"a": None, "b": None}
    classifier = mensura.KnnClassifier().fit(table, table["a"].abs() > 0.67)
    assert classifier.predict(empty)[0] is None
    assert classifier.predict_proba(empty)[0, 1] == pytest.approx(np.mean(table["a"].abs() > 0.67))
    regressor = mensura.KnnRegressor().fit(table, table["a"] ** 2)
    assert np.isnan(regressor.predict_interval([empty, {"a": 1, "b": 0}])).tolist() == [
        [True] * 2,
        [False] * 2,
    ]


def test_replace_keeps_to_its_partition(random):
    X = random.normal(size=(4, 3))
    model = mensura.KnnClassifier(PLAIN, k=1).fit(
        X, list("aabb"), ids=range(4), partitions=list("ppqq")
    )
    model.replace(X[:2], ["c", "c"], ids=[0, 9], partitions="p")
    assert (model.n_samples_fit_, model.predict(X[:1], partitions="p")[0]) == (5, "c")
    with pytest.raises(ValueError, match="another partition"):
        model.replace(X[:1], ["c"], ids=[3], partitions="p")


def test_compare_also_gives_the_error_without_a_column_that_gives_the_label_away(random):
    table = numbers(random, 400, "ab").assign(refund=random.lognormal(size=400).round(2), town="x")
    scores = (
        mensura.compare(table, table["refund"] > 1, methods=["lfda"])
        .to_pandas()
        .set_index("method")
    )
    assert scores["error"]["lfda"] < 0.1
    assert scores["error"]["lfda without refund"] > 0.35


def noisy_line(random, rows):
    x = random.normal(size=(rows, 3))
    return x, 2 * x[:, 0] + 0.3 * random.normal(size=rows)


def covered(model, x, y):
    low, high = model.predict_interval(x).T
    return np.mean((low <= y) & (y <= high))


def test_a_wild_target_spoils_no_prediction_and_is_shown_as_it_is(random):
    (x, y), (new, truth) = noisy_line(random, 700), noisy_line(random, 1000)
    y[0] = 1e6
    model = pickle.loads(pickle.dumps(mensura.KnnRegressor().fit(x, y)))
    assert np.abs(model.predict(new) - truth).max() < 4
    assert covered(model, new, truth) == pytest.approx(0.9, abs=0.05)
    assert model.search(x[:1], 1)["target"] == [1e6]


@pytest.mark.parametrize("scale", [1, 1000])
def test_intervals_hold_when_a_metric_serves_other_targets(random, scale):
    (x, y), (new, _) = noisy_line(random, 1500), noisy_line(random, 1500)
    metric = mensura.KnnRegressor().fit(x, y).metric_
    other, truth = scale * random.standard_t(3, size=(2, 1500))
    model = mensura.KnnRegressor(metric).fit(x, other)
    assert covered(model, new, truth) > 0.86


def test_intervals_of_a_metric_without_labels_respect_time(random):
    days = np.sort(random.uniform(0, 1500, 1500))
    table = pd.DataFrame({"day": days, "y": days / 100 + 0.3 * random.normal(size=1500)})
    model = mensura.KnnRegressor(mensura.Whitening()).fit(table[:1250], "y", time="day")
    assert covered(model, table[1250:], table.y[1250:]) > 0.8


def test_a_replacement_needs_its_label(random):
    table = numbers(random, 20)
    model = mensura.KnnClassifier(PLAIN).fit(table, ["a", "b"] * 10, ids=range(20))
    with pytest.raises(ValueError, match="needs labels"):
        model.replace(table[:1], ids=[0])


def test_a_pickle_hides_the_categories_of_a_metric_that_was_given(random):
    tenants = np.array(["own", "zqx"] * 60)
    table = numbers(random, 120).assign(kind=[f"{t}-kind{i % 3}" for i, t in enumerate(tenants)])
    metric = mensura.Lfda().fit(table, np.arange(120) % 3).metric_
    model = mensura.KnnClassifier(metric).fit(table, np.arange(120) % 3, partitions=tenants)
    assert b"zqx" not in pickle.dumps(model.remove_partition("zqx")).replace(b"\0", b"")


def test_kept_columns_do_not_collide(random):
    table = numbers(random, 20).assign(rank=7, kept_rank=8)
    model = mensura.NeighbourIndex(mensura.Whitening()).fit(table, keep_columns="*")
    found = model.search(table[:1], 1)
    assert [found[name][0] for name in ("rank", "kept_rank", "kept_kept_rank")] == [1, 7, 8]
