import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DATA = Path(__file__).parents[2] / "examples" / "data"


@pytest.fixture
def data():
    return DATA


@pytest.fixture
def iris():
    table = pd.read_csv(DATA / "iris.csv")
    table = table.sort_values(table.columns[4])
    return table.iloc[:, :4].to_numpy(), table.iloc[:, 4].to_numpy()


@pytest.fixture
def customers():
    return pd.read_csv(DATA / "customers.csv")


@pytest.fixture
def mixed():
    """A table with a column of each type, and gaps in several."""
    random = np.random.default_rng(0)
    count = 240
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, count), "D")
    topic = random.choice(["refund for a broken", "question about my", "señor wants a new"], count)
    things = ["phone", "card", "table", "coat", "lamp", "book", "chair"]
    table = pd.DataFrame(
        {
            "size": random.normal(size=count),
            "visits": pd.array(random.integers(0, 9, count), dtype="Int64"),
            "plan": pd.Categorical(random.choice(["basic", "family", "pro"], count)),
            "town": random.choice(["Zürich", 'The "Old" Port', "Ely, Cambs"], count),
            "paid": random.random(count) < 0.5,
            "joined": day,
            "seen": (day + pd.to_timedelta(random.integers(0, 86400, count), "s")).tz_localize(
                "Asia/Tokyo"
            ),
            "note": [f"{each} {' '.join(random.choice(things, 3))}" for each in topic],
            "vector": random.normal(size=(count, 3)).tolist(),
        }
    )
    score = table["size"] + (table["plan"] == "pro") + (topic == topic[0]) + (day.month > 6)
    for column in ("size", "visits", "plan", "town", "joined", "note"):
        table.loc[random.choice(count, 12), column] = None
    return table, pd.Series(np.digitize(score, [0.5, 1.7]), name="grade")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Runs the C++ program in a new working folder, and gives its result."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        done = subprocess.run(
            [os.environ["MENSURA"], *line.split(), "--json"], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run
