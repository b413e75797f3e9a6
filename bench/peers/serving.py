"""The exact index beside FAISS flat; its files; and a classifier on new and foreign queries.

Every choice is made on training rows: the program never sees a test row before it is scored.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from embeddings import COSINE, FIT, Bench, banking, print_row
from peer import Array


def unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), dtype=np.float32)


def save_rows(bench: Bench, data: Path, count: int, width: int = 384) -> None:
    """Each row is a real embedding, moved by half the difference of two others.

    That keeps their mean, their clusters and the shape of their spread. The 1,000 queries are real,
    and are none of those. Narrower rows are the first principal components.
    """
    real, queries = (
        np.concatenate([np.load(data / "embeddings" / f"{name}.npy") for name in names], dtype="f4")
        for names in (("banking77.train", "stdlib.documents"), ("banking77.test", "stdlib.queries"))
    )
    if width < real.shape[1]:
        mean = real.mean(axis=0)
        axes = np.linalg.svd(real - mean, full_matrices=False)[2][:width].T
        real, queries = (real - mean) @ axes, (queries - mean) @ axes
    random = np.random.default_rng(0)
    bench.save(queries=unit(random.permutation(queries)[:1000]))
    rows = np.lib.format.open_memmap(bench.folder / "rows.npy", "w+", np.float32, (count, width))
    for first in range(0, count, 10_000):
        a, b, c = real[random.integers(len(real), size=(3, 10_000))]
        rows[first : first + 10_000] = unit(a + (b - c) / 2)
    rows.flush()


def figures(bench: Bench, side: str, threads: int, *arguments: str) -> dict[str, float]:
    commands = {
        "ours": [f"{bench.program}-serving"],
        "FAISS": [sys.executable, "-B", str(Path(__file__).with_name("faiss_flat.py"))],
        "tenants": [f"{bench.program}-tenants"],
    }
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
    command = [*commands[side], ".", *arguments]
    text = subprocess.check_output(command, cwd=bench.folder, env=os.environ | limits, text=True)
    return {name: float(value) for name, value in map(str.split, text.splitlines())}


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def search(bench: Bench, data: Path) -> None:
    speeds = ["FAISS", "times as fast"]
    print_head(
        "rows",
        "threads",
        "one query, ms",
        *speeds,
        "1,000 queries, s",
        *speeds,
        "memory",
        "agree, %",
    )
    cores = len(os.sched_getaffinity(0))
    for count, width in [(100_000, 384), (1_000_000, 384), (100_000, 64), (100_000, 16)]:
        save_rows(bench, data, count, width)
        for threads in sorted({1, cores}) if (count, width) == (100_000, 384) else [cores]:
            ours = figures(bench, "ours", threads)
            ways = {(1, 1), (threads, 1), (1, threads)}
            theirs = [figures(bench, "FAISS", each, str(shards)) for each, shards in ways]
            cells = []
            for name, factor in (("single", 1000), ("batch", 1)):
                a, b = ours[name] * factor, min(way[name] for way in theirs) * factor
                cells += [f"{a:.3g}", f"{b:.3g}", f"{b / a:.1f}"]
            found, expected = (np.load(bench.folder / f"{name}.npy") for name in ("found", "faiss"))
            agree = np.mean([np.isin(a, b) for a, b in zip(found, expected, strict=True)])
            memory = ours["memory"] * 2**20 / (count * width * 4)
            print_row(
                f"{count:,} × {width}", threads, *cells, f"{memory:.2f}", f"{100 * agree:.2f}"
            )


def clusters(bench: Bench, data: Path) -> None:
    """Half of the rows and of the queries move by 1,000 times the rows' length."""
    print_head("100,000 × 384", "one query, ms", "1,000 queries, s")
    save_rows(bench, data, 100_000)
    real = [np.load(bench.folder / f"{name}.npy") for name in ("rows", "queries")]
    even = [unit(np.random.default_rng(n).normal(size=each.shape)) for n, each in enumerate(real)]
    for name, (rows, queries) in ("embeddings", real), ("isotropic", even):
        for shift in 0, 1000:
            rows[50_000:, 0] += shift
            queries[::2, 0] += shift
            bench.save(rows=rows, queries=queries)
            got = figures(bench, "ours", 2)
            kind = f"{name}, in two far clusters" if shift else name
            print_row(kind, f"{1000 * got['single']:.3g}", f"{got['batch']:.3g}")


def tenants(bench: Bench, data: Path) -> None:
    save_rows(bench, data, 1_000_000)
    got = figures(bench, "tenants", 2)
    print_head("work", "ms", "beside", "ms", "ratio")
    for work, beside in [
        ("partition", "all"),
        ("list", "all"),
        ("listing", "all"),
        ("add_large", "add_small"),
        ("remove_large", "remove_small"),
    ]:
        own, other = 1000 * got[work], 1000 * got[beside]
        print_row(work, f"{own:.3g}", beside, f"{other:.3g}", f"{own / other:.3g}")


def files(bench: Bench, data: Path) -> None:
    x, y, _, _ = banking(data)
    bench.save(x=x, y=y)
    for method in ("adapter", "auto"):
        bench.run(f"{FIT} {method} -o {method}.npz")
    print_head(
        "rows",
        "model",
        "build, s",
        "save, s",
        "load, s",
        "add one, ms",
        "remove one, ms",
        "MiB",
        "file, MiB",
    )
    cases = [(100_000, "Euclidean"), (100_000, "adapter"), (100_000, "auto")]
    for count, model in [
        *cases,
        (1_000_000, "Euclidean"),
        (1_000_000, "adapter"),
        (3_000_000, "Euclidean"),
    ]:
        save_rows(bench, data, count)
        arguments = [] if model == "Euclidean" else [f"{model}.npz"]
        got = figures(bench, "ours", len(os.sched_getaffinity(0)), *arguments)
        size = (bench.folder / "index.npz").stat().st_size / 2**20
        times = [got["build"], got["save"], got["load"], 1000 * got["add"], 1000 * got["remove"]]
        print_row(
            f"{count:,}", model, *(f"{t:.2f}" for t in times), f"{got['memory']:.0f}", f"{size:.0f}"
        )
    # The last file is beyond 4 GiB, and NumPy checks its sums as it reads.
    stored, rows = np.load(bench.folder / "index.npz"), np.load(bench.folder / "rows.npy", "r")
    np.testing.assert_array_equal(stored["embeddings"][::1000], rows[::1000])


def new_intents(bench: Bench, data: Path) -> None:
    """The model never sees them. Each seed draws other rows of them."""
    x, y, queries, truth = banking(data)
    old, is_new = np.flatnonzero(y % 3 != 0), truth % 3 == 0
    bench.save(x=x[old], y=y[old], q=queries)
    votes = ["majority", "majority --balanced", "soft --balanced", "centroid"]
    print_head("error on new (old) intents", *(f"`{vote}`" for vote in votes))
    methods = ["adapter", "adapter --goal new-classes"]
    models = {"cosine": COSINE} | {f"`{method}`": f"{FIT} {method}" for method in methods}
    for name, fit in models.items():
        bench.run(f"{fit} -o m.npz")
        errors = np.zeros((len(votes), 2))
        for seed in range(bench.seeds):
            random = np.random.default_rng(seed)
            few = [random.permutation(np.flatnonzero(y == c))[:3] for c in np.unique(y[y % 3 == 0])]
            rows = np.concatenate([old, *few])
            bench.save(known=x[rows], labels=y[rows])
            bench.run("index m.npz known.npy --labels labels.npy -o i.npz")
            for error, vote in zip(errors, votes, strict=True):
                lines = bench.run(f"classify i.npz q.npy --vote {vote}")["predictions"]
                wrong = np.array([int(line["label"]) for line in lines]) != truth
                error += 100 * np.array([wrong[is_new].mean(), wrong[~is_new].mean()]) / bench.seeds
        print_row(name, *(f"{new:.1f} ({known:.1f})" for new, known in errors))


def rejection(bench: Bench, data: Path) -> None:
    """A fifth of the training rows are held out of the model and the index, for the threshold."""
    x, y, queries, _ = banking(data)
    held_out = np.random.default_rng(0).random(len(x)) < 0.2
    foreign = np.load(data / "embeddings" / "hotels.oos.npy")
    bench.save(x=x[~held_out], y=y[~held_out], v=x[held_out], q=queries, foreign=foreign)
    print_head("calibrated to keep 95%", "test rows kept, %", "`hotels.oos` rejected, %")
    for name, fit in {
        "cosine": COSINE,
        "`adapter`": f"{FIT} adapter",
        "`auto`": f"{FIT} auto",
    }.items():
        bench.run(f"{fit} -o m.npz")
        bench.run("index m.npz x.npy --labels y.npy --keep 0.95 --validate v.npy -o i.npz")
        own, other = (bench.run(f"classify i.npz {rows}.npy") for rows in ("q", "foreign"))
        shares = 1 - own["rejected"] / own["rows"], other["rejected"] / other["rows"]
        print_row(name, *(f"{100 * share:.1f}" for share in shares))


def main() -> None:
    parts = {
        part.__name__: part for part in (search, clusters, tenants, files, new_intents, rejection)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("data", type=Path, help="a folder that holds embeddings/")
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--seeds", type=int, default=5, help="for the rows of new intents")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in args.parts:
            parts[name](Bench(args.program, Path(folder), args.seeds), args.data)


if __name__ == "__main__":
    main()
