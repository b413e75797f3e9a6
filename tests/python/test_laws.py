"""The five laws of docs/tables.md, on random tables, through the package and the command."""

import os
import pickle
import subprocess

import duckdb
import mensura
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mensura import KnnClassifier, Lfda
from scipy.spatial.distance import pdist

pytestmark = pytest.mark.parametrize("seed", range(3))
NAMES = [
    "label",
    "class",
    "target",
    "uv_index",
    "item_id",
    "zip_code",
    "phone_number",
    "patient",
    "total",
    "key",
]


@pytest.fixture
def table(seed):
    """A column of each type, in a random order, and last the class."""
    random = np.random.default_rng(seed)
    count = random.integers(80, 140)
    level = random.integers(0, 12, count)
    seconds = pd.to_timedelta(random.integers(60, 10**7, count), "s")
    columns = {
        "size": np.where(random.random(count) < 0.1, np.nan, random.normal(size=count).round(3)),
        "level": level,
        "version": random.choice(["v1.1", "v1.10", "007", "7", "x"], count),
        "load": [f"{each} kg" for each in random.integers(1, 90, count)],
        "at": pd.Timestamp("2025-01-01", tz=random.choice(["UTC", "Asia/Tokyo"]).item()) + seconds,
        "wait": pd.to_timedelta(random.integers(60, 400_000, count), "s"),
        "paid": random.random(count) < 0.5,
    }
    kinds = np.where(
        level + random.integers(0, 4, count) > 7, "total", random.choice(["1.1", "1.10"], count)
    )
    return pd.DataFrame(columns)[random.permutation(list(columns))].assign(kind=kinds)


def saved(table, name):
    if name.endswith(".jsonl"):
        table.to_json(name, orient="records", lines=True, date_format="iso")
    else:
        getattr(table, f"to_{name.split('.')[1]}")(name)
    return name


def forms_of(table):
    return [
        pl.from_pandas(table),
        pa.table(table),
        duckdb.from_arrow(pa.table(table)),
        table.to_dict("records"),
        *(saved(table, name) for name in ("t.csv", "t.jsonl", "t.parquet", "t.feather")),
    ]


def embedded(program, name, model="m.npz"):
    program(f"embed {model} {name} -o e.npy")
    return np.load("e.npy")


def assert_refused(*words, line):
    done = subprocess.run([os.environ["MENSURA"], *line.split()], capture_output=True, text=True)
    assert done.returncode == 2
    assert all(word in done.stderr for word in words), done.stderr


def test_form_changes_nothing(table, program):
    learner = Lfda().fit(table, "kind")
    learner.save("python.npz")
    expected = learner.transform(table)
    for each in (learner, mensura.load("python.npz"), pickle.loads(pickle.dumps(learner))):
        for form in forms_of(table):
            assert np.array_equal(each.transform(form), expected)
    for form in forms_of(table):
        again = Lfda().fit(form, labels="kind").transform(table)
        assert pdist(again) == pytest.approx(pdist(expected), abs=1e-4)
    for row in range(0, len(table), 9):
        for form in (table.iloc[row], table.iloc[row].dropna().to_dict(), table[row : row + 1]):
            assert learner.transform(form)[0] == pytest.approx(expected[row], abs=1e-5)

    for name in ("t.csv", "t.jsonl"):
        assert np.array_equal(embedded(program, name, "python.npz"), expected)
        program(f"fit {name} --label kind --method lfda -o m.npz")
        alone = embedded(program, saved(table[5:6], f"one{name[1:]}"))
        assert alone[0] == pytest.approx(embedded(program, name)[5], abs=1e-5)
        assert pdist(embedded(program, name)) == pytest.approx(pdist(expected), abs=1e-4)


def test_a_name_is_no_evidence(table, seed, program):
    names = list(np.random.default_rng(seed).permutation(NAMES)[: table.shape[1]])
    renamed = table.set_axis(names, axis=1)
    expected = Lfda().fit_transform(table, "kind")
    assert np.array_equal(Lfda().fit_transform(renamed, names[-1]), expected)
    assert np.array_equal(Lfda().fit_transform(renamed[names[:-1]], table["kind"]), expected)
    program(f"fit {saved(renamed, 't.csv')} --label {names[-1]} --method lfda -o m.npz")
    assert embedded(program, "t.csv") == pytest.approx(expected, abs=1e-5)


def test_nothing_is_dropped_on_a_guess(table, program):
    table.loc[len(table) - 1, ["size", "version", "kind"]] = [np.nan, "Total", "total"]
    for form in forms_of(table):
        report = KnnClassifier(Lfda()).fit(form, "kind").report_
        assert report.rows == len(table)
        assert list(report.schema["role"]).count("input") == 7
    fitted = program("fit t.csv --method lfda --label kind -o m.npz")
    assert fitted["rows"] == len(table)
    assert [column["role"] for column in fitted["schema"]].count("input") == 7

    doubtful = table.assign(at=[f"{1 + i % 12:02}/{1 + i % 7:02}/2026" for i in table.index])
    with pytest.raises(ValueError, match="day or the month first; set the day_first"):
        Lfda().fit(doubtful, "kind")
    assert_refused(
        '"at"', "--day-first", line=f"fit {saved(doubtful, 't.csv')} --label kind -o m.npz"
    )


def test_a_value_keeps_its_identity(table, program):
    table["row"] = [f"{i // 2}.1{'0' * (i % 2)}" for i in table.index]
    for form in forms_of(table):
        model = KnnClassifier(Lfda(), k=1).fit(form, "kind", id="row", partition="version")
        assert list(model.classes_) == ["1.1", "1.10", "total"]
        assert list(model.search(table, 1)["id"]) == list(table["row"])
        assert model.remove_partition("007").n_samples_fit_ == sum(table["version"] != "007")
    program("fit t.csv --label kind --id row --partition version --method lfda -o m.npz")
    found = program("classify m.npz t.csv t.csv -k 1")["predictions"]
    assert [[line["id"], line["label"]] for line in found] == table[
        ["row", "kind"]
    ].to_numpy().tolist()


def test_units_travel_with_the_model(table, program):
    Lfda().fit(table, "kind").save("m.npz")
    metric = mensura.load("m.npz")
    expected = metric.transform(table)
    same = table.assign(
        load=table["load"].str.removesuffix(" kg").astype(int),
        at=table["at"].dt.tz_convert("America/St_Johns"),
        wait=[f"{each // 60:.0f}m {each % 60:.0f}s" for each in table["wait"].dt.total_seconds()],
    )
    assert np.array_equal(metric.transform(same), expected)
    assert np.array_equal(embedded(program, saved(same, "t.csv")), expected)
    for column, cells in {
        "load": table["load"].str.replace("kg", "lb"),
        "at": table["at"].dt.tz_localize(None),
    }.items():
        other = table.assign(**{column: cells})
        with pytest.raises(ValueError, match=f'column "{column}"'):
            metric.transform(other)
        assert_refused(
            "line 2", f'"{column}"', line=f"embed m.npz {saved(other, 't.csv')} -o e.npy"
        )
