"""One peer's side of one job: peer.py JOB FOLDER prints seconds, peak megabytes and error.

Each job imports only its own library, so that the others do not count towards its memory.
The BLAS kernels that ran go to the standard error.
"""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Map = Callable[[Array], Array]


def peak_megabytes(process: int | str = "self") -> float:
    words = Path(f"/proc/{process}/status").read_text(encoding="utf-8").split()
    return int(words[words.index("VmHWM:") + 1]) / 1024


def sklearn_nca(library: Any, x: Array, y: Array) -> Map:
    transform: Map = library.NeighborhoodComponentsAnalysis().fit(x, y).transform
    return transform


def metric_learn_lmnn(library: Any, x: Array, y: Array) -> Map:
    transform: Map = library.LMNN(n_neighbors=3).fit(x, y).transform
    return transform


def mlpack_lmnn(library: Any, x: Array, y: Array) -> Map:
    best = {"optimizer": "lbfgs", "max_iterations": 50}  # Its default does worse than no learning.
    factor = library.lmnn(input_=x.astype(float), labels=y, k=3, seed=1, **best)["output"]
    return lambda rows: rows @ factor


def sklearn_nystroem(library: Any, x: Array, y: Array) -> Map:
    features = library.Nystroem(gamma=1 / x.shape[1], n_components=4000, random_state=0)
    ridge = import_module("sklearn.linear_model").Ridge(0.01, fit_intercept=False, copy_X=False)
    ridge.fit(features.fit_transform(x), np.eye(y.max() + 1, dtype=x.dtype)[y])
    return lambda rows: ridge.predict(features.transform(rows))


def sklearn_search(library: Any, x: Array, queries: Array, k: int = 10) -> Array:
    index = library.NearestNeighbors(n_neighbors=k, algorithm="brute").fit(x)
    return np.asarray(index.kneighbors(queries)[1])


def neighbour_error(x: Array, y: Array, queries: Array, truth: Array) -> float:
    """Of the majority of five, in percent."""
    voters = y[sklearn_search(import_module("sklearn.neighbors"), x, queries, 5)]
    # Of equal counts, most_common gives the one met first: the nearest.
    predicted = np.array([Counter(row).most_common(1)[0][0] for row in voters])
    return float(100 * np.mean(predicted != truth))


LEARNERS = {
    "scikit-learn NCA": ("sklearn.neighbors", sklearn_nca),
    "metric-learn LMNN": ("metric_learn", metric_learn_lmnn),
    "mlpack LMNN": ("mlpack", mlpack_lmnn),
    "scikit-learn Nystroem + Ridge": ("sklearn.kernel_approximation", sklearn_nystroem),
}


def choose_blas(job: str) -> None:
    """Start again, if need be, so that each OpenBLAS runs its best kernels for this processor.

    The wheels of FAISS and mlpack hold version 0.3.15, which takes a processor that it does not
    know for one without AVX. A current one chooses well by itself.
    """
    flags = Path("/proc/cpuinfo").read_text(encoding="utf-8").split()
    best = "SkylakeX" if "avx512f" in flags else "Haswell" if "avx2" in flags else None
    wanted = best if job.startswith(("FAISS", "mlpack")) else None
    if os.environ.get("OPENBLAS_CORETYPE") == wanted:
        return
    if wanted:
        os.environ["OPENBLAS_CORETYPE"] = wanted
    else:
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
            os.environ.pop(name, None)
    os.execv(sys.executable, [sys.executable, *sys.argv])


def main(job: str, folder: Path) -> None:
    choose_blas(job)
    x, y, queries, truth = (
        np.load(folder / f"{p}.{a}.npy") for p in ("train", "test") for a in "xy"
    )
    library = import_module(LEARNERS[job][0])
    start = time.perf_counter()
    embed = LEARNERS[job][1](library, x, y)
    cost = time.perf_counter() - start, peak_megabytes()
    error = neighbour_error(embed(x), y, embed(queries), truth)
    pools = import_module("threadpoolctl").threadpool_info()
    kernels = {f"{p['version']} {p['architecture']}" for p in pools if p["user_api"] == "blas"}
    print(f"{job}: OpenBLAS {', '.join(sorted(kernels))}", file=sys.stderr)
    print(*cost, error)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
