"""The time of a fit and of a batch of predictions in Python, beside the same calls in C++."""

import argparse
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import mensura
import numpy as np
import pandas as pd

# The table, the learner, and the count of runs. Lfda is so quick that any overhead shows.
JOBS = [
    ("tables/letter", "Auto", 3),
    ("tables/letter", "Lfda", 15),
    ("large/adult", "Auto", 3),
    ("large/adult", "Lfda", 7),
]


def rows_of(table: pd.DataFrame) -> Any:
    rows = table.drop(columns="label")
    is_numeric = all(map(pd.api.types.is_numeric_dtype, rows.dtypes))
    return np.ascontiguousarray(rows, np.float32) if is_numeric else rows


def time_python(learner: str, known: pd.DataFrame, queries: pd.DataFrame) -> list[float]:
    classifier = mensura.KnnClassifier(getattr(mensura, learner)())
    x, y, new = rows_of(known), known["label"], rows_of(queries)
    start = time.perf_counter()
    classifier.fit(x, y)
    fitted = time.perf_counter()
    classifier.predict(new)
    return [fitted - start, time.perf_counter() - fitted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="mensura-model")
    parser.add_argument("data", type=Path, help="a folder that holds tables/ and large/")
    args = parser.parse_args()
    warnings.simplefilter("ignore", mensura.DataWarning)
    print("| table | learner | fit, s | in C++ | ratio | predict, s | in C++ | ratio |")
    print("| --- " * 8 + "|")
    for name, learner, runs in JOBS:
        table = pd.read_csv(args.data / f"{name}.csv")
        parts = table[table.index % 5 != 0], table[table.index % 5 == 0]
        with tempfile.TemporaryDirectory() as folder:
            files = [f"{folder}/known.csv", f"{folder}/queries.csv"]
            for part, file in zip(parts, files, strict=True):
                part.to_csv(file, index=False)
            seconds = []
            for _ in range(runs):  # In turn, so that a busy spell slows both.
                printed = subprocess.check_output([args.program, learner.lower(), *files])
                seconds.append(time_python(learner, *parts) + [*map(float, printed.split()[:2])])
        medians = np.median(seconds, axis=0)
        cells = [f"{a:.3g} | {b:.3g} | {a / b:.2f}" for a, b in medians.reshape(2, 2).T]
        print(f"| {Path(name).name} | `{learner}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
