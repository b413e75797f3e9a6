"""Set the distances of the closed-form learners beside metric-learn's, on the iris table."""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
from compare import read_table
from peer import Array

IRIS = Path(__file__).parents[2] / "examples" / "data" / "iris.csv"


def distances(embedded: Array) -> Array:
    return np.asarray(np.linalg.norm(embedded[:, None] - embedded, axis=2)).ravel()


def main(program: str) -> None:
    peer = import_module("metric_learn")
    x, y = read_table(IRIS)
    print(
        "| learner | ours over theirs | difference once that is divided out |\n| --- | --- | --- |"
    )
    for method, theirs in [
        ("whitening", peer.Covariance()),
        ("rca", peer.RCA()),
        ("lfda", peer.LFDA(k=7)),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            fit = ["fit", str(IRIS), "--method", method, "--shrinkage", "0", "--scaling", "none"]
            for words in (
                [*fit, "--precision", "double", "-o", "m.npz"],
                ["embed", "m.npz", str(IRIS), "-o", "e.npy"],
            ):
                subprocess.run([program, *words], cwd=folder, check=True, capture_output=True)
            a, b = (
                distances(np.load(Path(folder) / "e.npy")),
                distances(theirs.fit(x, y).transform(x)),
            )
        factor = a @ b / (b @ b)
        rest = np.linalg.norm(a - factor * b) / np.linalg.norm(a)
        print(f"| {method} | {factor:.5f} | {rest:.1e} |")


if __name__ == "__main__":
    main(sys.argv[1])
