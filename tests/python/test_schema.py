"""Tables that invite a wrong guess, each with its right reading."""

import json
from decimal import Decimal

import mensura
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mensura import Annotator, KnnClassifier, KnnRegressor, Lfda, Metric, NeighbourIndex
from sklearn.datasets import dump_svmlight_file

pytestmark = pytest.mark.filterwarnings("ignore::mensura.DataWarning")
PLAIN = Metric.from_factor(np.eye(2))


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def noise(random):
    return pd.DataFrame(random.normal(size=(300, 2)), columns=["u", "v"])


def held_out(estimator, table, y, known=200):
    return estimator.fit(table[:known], y[:known]).score(table[known:], y[known:])


def roles(estimator):
    schema = estimator.report_.schema
    return dict(zip(schema["column"], schema["role"], strict=True))


def test_commas_part_cells_that_hold_blanks_and_numbers(tmp_path):
    rows = [f"Acme {i % 17} Plus,{['tin', 'oak', 'ash'][i % 3]},{'ab'[i % 2]}\n" for i in range(70)]
    (tmp_path / "t.csv").write_text("item,stuff,label\n" + "".join(rows))
    assert list(KnnClassifier(Lfda()).fit(tmp_path / "t.csv").classes_) == ["a", "b"]


def test_a_json_array_must_be_whole_and_a_record_may_lack_a_key_with_gaps(noise, tmp_path):
    lines = [
        json.dumps({"u": u, "label": "ab"[i % 2]} | ({"v": v} if i % 3 else {}))
        for i, (u, v) in enumerate(noise.to_numpy())
    ]
    path = tmp_path / "t.json"
    path.write_text("[" + ",\n".join(lines) + ",\n")
    with pytest.raises(OSError, match="cut short"):
        KnnClassifier(Lfda()).fit(path)
    path.write_text("\n".join(lines))
    learner = Lfda().fit(path)
    expected = learner.transform(path)[0]
    path.write_text(lines[0])
    assert learner.transform(path)[0] == pytest.approx(expected, abs=1e-6)
    with pytest.raises(ValueError, match='lacks the column "u"'):
        learner.transform({"v": 1.0})


def test_libsvm_and_weka_files_are_not_misread(noise, tmp_path):
    x = np.column_stack([np.zeros(300), noise, np.zeros(300)])
    dump_svmlight_file(x, np.zeros(300), str(tmp_path / "t.svm"))
    with pytest.raises(OSError, match="zero_based"):
        Metric.from_factor(np.eye(4)).transform(tmp_path / "t.svm")
    head = "@relation 'r-J48 -C 0.25 -M 2'\n@attribute u real\n@attribute class {a,b}\n@data\n"
    (tmp_path / "t.arff").write_text(
        head + "".join(f"{u},{'ab'[i % 2]}\n" for i, u in enumerate(noise.u))
    )
    assert list(KnnClassifier(Lfda()).fit(tmp_path / "t.arff").classes_) == ["a", "b"]


@pytest.mark.parametrize(("name", "top"), [("uv_index", 12), ("lines_of_code", 900)])
def test_ordered_whole_numbers_are_numbers(name, top, noise, random):
    table = noise.assign(**{name: random.integers(0, top, 300)})
    model = KnnClassifier()
    assert held_out(model, table, table[name] >= top // 2) > 0.95
    assert model.report_.schema["type"][2] == "number"


def test_the_items_of_a_panel_stay_an_input(random):
    days = pd.date_range("2026-03-01", periods=28)
    table = pd.DataFrame(
        {
            "item_id": np.tile(range(25), 28),
            "date": days.repeat(25),
            "offer": random.integers(0, 2, 700),
        }
    )
    sales = (
        random.uniform(10, 300, 25)[table["item_id"]]
        + 20 * table["offer"]
        + random.normal(0, 4, 700)
    )
    assert held_out(KnnRegressor(), table, sales, 550) > 0.97


def test_one_model_serves_known_and_new_patients(random):
    traits = random.normal(size=(500, 3))
    ill = traits[:, 0] + random.normal(size=500) > 0
    who = np.r_[random.integers(0, 100, 800), 100:500]
    table = (
        pd.DataFrame(traits[who] + 0.3 * random.normal(size=(1200, 3)))
        .add_prefix("x")
        .assign(who=[f"P{each}" for each in who])
    )
    model = KnnClassifier().fit(table[:700], ill[who][:700])
    promised = mensura.compare(table[:700], ill[who][:700], methods=["auto"])
    assert (
        model.score(table[700:800], ill[who][700:800]) > 0.95 > 0.05 > promised["known_groups"][-1]
    )
    assert 1 - model.score(table[800:], ill[100:]) == pytest.approx(promised["error"][-1], abs=0.12)


def test_label_is_a_feature_where_no_label_is_needed(noise, random, program):
    table = noise.assign(label=random.choice(["ace", "blue", "cat"], 300))
    table.assign(tempo=table["label"].str.len() * 50 + table["u"]).to_csv("t.csv", index=False)
    table.to_csv("q.csv", index=False)
    program("fit t.csv --target tempo -o m.npz")
    found = [line["value"] for line in program("predict m.npz t.csv q.csv")["predictions"]]
    assert found == pytest.approx(table["label"].str.len() * 50 + table["u"], abs=3)
    assert roles(mensura.Whitening().fit(table))["label"] == "input"
    assert (
        roles(mensura.Matcher().fit(table.rename(columns={"label": "class"})))["class"] == "input"
    )


@pytest.mark.parametrize("spellings", [["BB", "Bb", "bb"], ["2.1", "2.10", "2.2"]])
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_spellings_that_decide_the_label_stay_apart(spellings, dtype, noise, random):
    y = random.integers(0, 3, 300)
    assert (
        held_out(
            KnnClassifier(), noise.assign(kind=pd.Series(np.array(spellings)[y], dtype=dtype)), y
        )
        == 1
    )


def test_an_added_class_keeps_its_spelling(noise):
    model = KnnClassifier(PLAIN, k=1).fit(noise, np.where(noise.u > 0, "3.1", "3.2"))
    assert model.add([[50, 50]], ["3.10"]).predict([[50, 50]]) == ["3.10"]


def test_partitions_and_ids_are_found_however_pandas_has_them(noise, tmp_path):
    table = noise.assign(id=range(500, 800), tenant=np.arange(300) % 3, label=(noise.u > 0) * 1)
    model = KnnClassifier(Lfda()).fit(table[:299], "label", id="id", partition="tenant")
    assert model.add(table.iloc[299]).predict(table.iloc[299]) == table["label"][299]
    assert model.within(pd.Series([500.0, 799.0])).n_samples_fit_ == 2
    table[:3].astype(float).assign(id=[1.0, 2.0, 3.0]).to_csv(tmp_path / "more.csv", index=False)
    model.add(tmp_path / "more.csv").remove([500.0, 1])
    assert model.remove_partition(2).n_samples_fit_ == 200

    table["tenant"] = np.array(["NA", "ZM", "AO"])[table["tenant"]]
    table.to_csv(tmp_path / "t.csv", index=False)
    for form in (table, tmp_path / "t.csv"):
        model = KnnClassifier(Lfda()).fit(form, "label", partition="tenant")
        assert sorted(model.search(table[:1], 300)["row"]) == list(range(0, 300, 3))


def test_y_keeps_its_type_beside_gaps(noise):
    people = pd.Series(np.arange(300) // 2, dtype="Int64").mask(noise.index == 0)
    for y in (people, pl.from_pandas(people), pa.array(people)):
        assert np.array_equal(
            mensura.Nca(steps=5).fit_transform(noise, labels=y),
            mensura.Nca(steps=5).fit_transform(noise, people.astype("string")),
        )
    assert mensura.Auto().fit(noise[:80], people[:80]).report_.held_out["measure"] == "Brier score"
    prices = [Decimal(f"{each:.2f}") for each in noise.u]
    assert np.array_equal(
        mensura.Rkml().fit_transform(noise, prices),
        mensura.Rkml().fit_transform(noise, targets=noise.u.round(2)),
    )
    for y in (
        noise.u.mask(noise.index % 10 == 0),
        np.ma.masked_where(noise.index % 10 == 0, noise.u),
    ):
        model = KnnRegressor(PLAIN).fit(noise, y)
        assert model.n_samples_fit_ == 270
        assert model.score(noise, noise.u) > 0.95


def test_tags_have_no_gaps_and_keep_their_names(noise):
    model = Annotator(PLAIN, k=1).fit(noise, [["p", None], [np.nan], ["q"]] * 100)
    assert model.predict(noise[:3]) == [["p"], [], ["q"]]
    with pytest.raises(ValueError, match="have names"):
        model.add(noise[:1], np.array([[1, 0]]))
    model = Annotator(PLAIN, k=1).fit(noise, [[0, 1, 2], [3]] * 150).add([[50, 50]], [[1, 0]])
    assert sorted(model.predict([[50, 50]])[0]) == [0, 1]


def test_an_amount_is_its_number_in_one_unit(noise, random):
    power = random.uniform(40, 200, 300).round(1)
    for form, other in ("{} bhp", "90 kW"), ("${}", "£90"):
        table = noise.assign(power=list(map(form.format, power)))
        model = KnnRegressor()
        assert held_out(model, table, power + noise.u) > 0.98
        assert model.predict({"u": 0, "v": 0, "power": 90}) == pytest.approx(90, abs=5)
        with pytest.raises(ValueError, match='column "power"'):
            model.predict({"u": 0, "v": 0, "power": other})


def test_symbols_tell_words_apart(random, tmp_path):
    words = ["".join(letters) for letters in random.choice(list("bdegiklmnoprstu"), (40, 6))]
    y = random.choice(["F", "F#", "F*"], 400)
    texts = [" ".join([*random.choice(words, 3), each, *random.choice(words, 4)]) for each in y]
    KnnClassifier().fit(pd.Series(texts[:200], name="advert"), y[:200]).save(tmp_path / "m.npz")
    assert mensura.load(tmp_path / "m.npz").score(texts[200:], y[200:]) > 0.95


def test_columns_go_by_name_or_number_and_a_mask_is_a_gap(noise):
    learner = mensura.Auto(effort=0.1).fit(noise.mask(noise > 1.5), noise.u > noise.v)
    expected = learner.transform(noise.mask(noise > 1))
    assert np.array_equal(learner.transform(pa.table(noise.mask(noise > 1)[["v", "u"]])), expected)
    assert np.array_equal(learner.transform(np.ma.masked_greater(noise.to_numpy(), 1)), expected)
    assert np.array_equal(
        PLAIN.transform(pd.DataFrame(noise.to_numpy())[[1, 0]]), PLAIN.transform(noise)
    )


def test_numbered_columns_keep_their_numbers(noise):
    table = noise.set_axis([1, 0], axis=1)
    learner = Lfda().fit(table, noise.u > 0)
    for form in (table[[0, 1]], table.to_numpy()):
        assert np.array_equal(learner.transform(form), learner.transform(table))


@pytest.mark.parametrize("length", [3, 24])
def test_a_vector_is_one_in_a_list_in_a_text_and_as_a_gap(length, random, tmp_path):
    table = pd.DataFrame({"vector": [None, *random.normal(size=(59, length)).round(4).tolist()]})
    table.assign(n=1).to_csv(tmp_path / "t.csv", index=False)
    learner = mensura.ScaledEuclidean().fit(table)
    expected = learner.transform(table)
    assert expected.shape == (60, 2 * length)  # Each number has its indicator of gaps.
    assert np.array_equal(learner.transform(pd.read_csv(tmp_path / "t.csv")[["vector"]]), expected)
    assert np.array_equal(learner.transform({"vector": None}), expected[:1])
    for wrong in (length - 1, length + 1):
        with pytest.raises(ValueError, match=r"vector\["):
            learner.transform({"vector": [0.5] * wrong})


def test_a_model_of_format_3_takes_timestamps_by_their_own_clock(data):
    folder = data.parents[1] / "tests" / "store" / "format-3"
    table = pd.read_csv(folder / "adverts.csv", dtype=str)[:1]
    found = mensura.load(folder / "adverts.npz").transform(
        table.assign(posted=pd.to_datetime(table["posted"]))
    )
    assert found == pytest.approx(np.load(folder / "adverts.npy")[:1], abs=1e-5)


def test_serial_numbers_are_left_out_and_doses_are_not(noise, random):
    table = noise.assign(serial=np.cumsum(random.integers(1, 4, 300)), dose=5 * noise.index)
    found = roles(NeighbourIndex(Lfda()).fit(table, noise.u > 0))
    assert (found["serial"], found["dose"]) == ("left out", "input")


def test_periods_intervals_and_dates_are_the_same_in_every_form(noise, random, tmp_path):
    days = pd.Series(pd.to_datetime(random.choice(["2024-01-01", "2024-07-01"], 300)))
    table = noise.assign(quarter=days.dt.to_period("Q"), band=pd.cut(noise.v, 3), day=days)
    model = KnnClassifier(Lfda()).fit(table, noise.u > 0, partition="day")
    table.to_csv(tmp_path / "t.csv", index=False)
    for form in (pa.table(table), tmp_path / "t.csv", table.to_records(index=False)):
        assert model.search(form, 1)["distance"] == pytest.approx(np.zeros(300), abs=1e-3)

    people = pd.DataFrame({"name": [f"Ann Smith{i}" for i in range(300)], "born": days})
    people.to_json(tmp_path / "t.jsonl", orient="records", lines=True, date_format="iso")
    found = mensura.Matcher().fit(people).search(tmp_path / "t.jsonl", 1)
    assert found["distance"] == pytest.approx(np.zeros(300), abs=1e-3)
