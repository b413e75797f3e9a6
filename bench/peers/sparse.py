"""TF-IDF rows in LIBSVM files, through the example program, beside a linear SVM."""

import argparse
import json
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
from embeddings import print_row
from scaling import run_timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="mensura")
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--methods", nargs="+", default=["euclidean", "auto", "rkml", "nca", "cdml"]
    )
    args = parser.parse_args()
    files = [args.data.resolve() / "sparse" / f"banking77.{part}.svm" for part in ("train", "test")]

    print_row("method", "5-NN error", "by its own vote", "fit, s", "MiB", "classify, s", "MiB")
    print_row(*["---"] * 7)
    with tempfile.TemporaryDirectory() as folder:
        for name, file in zip(["train", "test"], files, strict=True):
            Path(folder, name).symlink_to(file)
        for method in args.methods:
            lines = [f"fit train --method {method} -o m.npz"]
            lines += [
                f"classify m.npz train test --json {vote}" for vote in ("--vote majority", "")
            ]
            fit, *votes = (run_timed(args.program, line, folder) for line in lines)
            errors = [f"{json.loads(vote[2])['error_percent']:.2f}" for vote in votes]
            costs = [cost for run in (fit, votes[0]) for cost in (f"{run[0]:.1f}", f"{run[1]:.0f}")]
            print_row(f"`{method}`", *errors, *costs)

    x, y, queries, truth = import_module("sklearn.datasets").load_svmlight_files(files)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    svm = import_module("sklearn.svm").LinearSVC()
    start = time.perf_counter()
    svm.fit(x, y)
    seconds = time.perf_counter() - start
    error = 100 * np.mean(svm.predict(queries) != truth)
    print_row("scikit-learn's linear SVM", "", f"{error:.2f}", f"{seconds:.1f}", "", "", "")


if __name__ == "__main__":
    main()
