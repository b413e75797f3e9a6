"""Run Mensura and its peers on the same files and threads, each in a process of its own."""

import argparse
import gzip
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from peer import Array, peak_megabytes

Split = tuple[Array, Array, Array, Array]
OURS = {
    "cdml": "`Cdml{}`",
    "nca": "`Nca{}`",
    "lmnn": "`Lmnn{}`",
    "lmnn-nearest": "`Lmnn{.impostors = 3}`",
    "lfda": "`Lfda{}`",
    "rkml": "`Rkml{}`",
    "rkml-4000": "`Rkml`, 4,000 landmarks",
    "euclidean": "Euclidean",
}


@dataclass
class Outcome:
    seconds: float
    megabytes: float
    error: float | None  # None if the time ran out.


@dataclass
class Work:
    name: str
    splits: Callable[[], Iterable[Split]]
    jobs: list[str]  # Ratios are to the first.
    cap: float  # Seconds for each split.


def read_table(path: Path) -> tuple[Array, Array]:
    cells = np.loadtxt(path, delimiter=",", skiprows=1, dtype=str)
    return cells[:, :-1].astype(float), np.unique(cells[:, -1], return_inverse=True)[1]


def standardized(x: Array, y: Array, queries: Array, truth: Array) -> Split:
    mean, spread = x.mean(axis=0), np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    return (x - mean) / spread, y, (queries - mean) / spread, truth


def table_folds(path: Path) -> Iterator[Split]:
    x, y = read_table(path)
    for fold in range(5 if len(x) <= 2500 else 1):
        tested = np.arange(len(x)) % 5 == fold
        yield standardized(x[~tested], y[~tested], x[tested], y[tested])


def fashion_mnist() -> Iterator[Split]:
    def read(name: str, header: int) -> Array:
        packed = Path(f"/usr/share/datasets/fashion-mnist/{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    x, queries = (read(f"{part}-images-idx3", 16).reshape(-1, 784) for part in ("train", "t10k"))
    yield standardized(x, read("train-labels-idx1", 8), queries, read("t10k-labels-idx1", 8))


def run_once(command: list[str], threads: int | None, cap: float) -> Outcome:
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS") if threads else ()
    limits = dict.fromkeys(names, str(threads))
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | limits) as process:
        try:
            output = process.communicate(timeout=cap)[0]
        except subprocess.TimeoutExpired:
            megabytes = peak_megabytes(process.pid)
            process.kill()
            return Outcome(cap, megabytes, None)
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Outcome(*map(float, output.split()[-3:]))


def run_job(command: list[str], folders: list[Path], threads: int, cap: float) -> Outcome:
    """The mean over the splits. A lone split that takes under 15 s gets the median of three."""
    runs: list[Outcome] = []
    for folder in folders:
        runs.append(run_once([*command, str(folder)], threads, cap))
        if runs[-1].error is None:
            return runs[-1]
    if len(folders) == 1 and runs[0].seconds < 15:
        runs += [run_once([*command, str(folders[0])], threads, cap) for _ in range(2)]
        return sorted(runs, key=lambda run: run.seconds)[1]
    return Outcome(
        statistics.mean(run.seconds for run in runs),
        max(run.megabytes for run in runs),
        statistics.mean(run.error or 0 for run in runs),
    )


def save_split(split: Split, root: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=root))
    x, y, queries, truth = split
    for part, rows, labels in (("train", x, y), ("test", queries, truth)):
        np.save(folder / f"{part}.x.npy", np.ascontiguousarray(rows, dtype=np.float32))
        np.save(folder / f"{part}.y.npy", labels.astype(np.int64))
    return folder


def all_work(data: Path) -> list[Work]:
    lmnn = ["lmnn", "lmnn-nearest", "mlpack LMNN", "metric-learn LMNN"]
    letter = [
        "cdml",
        "nca",
        "lmnn",
        "lfda",
        "rkml",
        "euclidean",
        "scikit-learn NCA",
    ]
    return [
        Work("Fashion-MNIST", fashion_mnist, ["rkml-4000", "scikit-learn Nystroem + Ridge"], 300),
        *(
            Work(name, partial(table_folds, path), jobs, cap)
            for name, jobs, cap in [
                ("segment", lmnn, 60),
                ("pendigits", lmnn, 60),
                ("letter", letter, 900),
            ]
            for path in data.rglob(name.split(",")[0] + ".csv")
        ),
    ]


def run_work(work: Work, args: argparse.Namespace) -> dict[str, Outcome]:
    """Prints a line of the table for each job."""
    outcomes: dict[str, Outcome] = {}
    with tempfile.TemporaryDirectory() as root:
        folders = [save_split(split, Path(root)) for split in work.splits()]
        for job in work.jobs:
            name, comma, variant = job.partition(",")
            peer = [sys.executable, str(Path(__file__).with_name("peer.py"))]
            command = [args.program, name] if name in OURS else [*peer, name]
            done = run_job(command, folders, 1 if variant else args.threads, args.cap or work.cap)
            shown = OURS.get(name, name) + comma + variant
            outcomes[shown] = done
            ratio = done.seconds / next(iter(outcomes.values())).seconds
            over, error = ("over ", "stopped") if done.error is None else ("", f"{done.error:.2f}")
            costs = [f"{done.seconds:.3g}", f"{ratio:.2f}", f"{done.megabytes:.0f}"]
            print(
                "|",
                " | ".join([work.name, shown, *(over + c for c in costs), error]),
                "|",
                flush=True,
            )
    return outcomes


def plot(outcomes: dict[str, Outcome], path: Path) -> None:
    pyplot = import_module("matplotlib.pyplot")
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(7, 3.6), layout="constrained")
    for name, done in outcomes.items():
        if done.error is None:
            axes.axvline(done.seconds, color="#d55e00", linestyle="dashed")
            note = f"{name}: not done in {done.seconds:.0f} s"
            axes.annotate(
                note, (done.seconds, 0.2), (-14, 0), textcoords="offset points", rotation=90
            )
        else:
            at = done.seconds, done.error
            axes.scatter(*at, color="#0072b2" if name in OURS.values() else "#d55e00")
            axes.annotate(name.strip("`{}"), at, (0, 6), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="fit time on letter, seconds", ylabel="held-out 5-NN error, %")
    axes.margins(0.12)
    axes.set_ylim(bottom=0)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="mensura-speed")
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--cap", type=float, help="seconds for each fit, instead of the usual")
    parser.add_argument("--only", default="", help="the work whose name holds this")
    parser.add_argument("--plot", type=Path, help="draw error against fit time on letter")
    args = parser.parse_args()

    print("| work | by | seconds | times the first | peak MiB | error |\n" + "| --- " * 6 + "|")
    for work in (work for work in all_work(args.data) if args.only in work.name):
        outcomes = run_work(work, args)
        if args.plot and work.name == "letter":
            plot(outcomes, args.plot)


if __name__ == "__main__":
    main()
