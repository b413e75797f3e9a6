"""Compile times, threads, growth with the rows, possible cliffs, and how soon a stop comes."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from compare import Split, run_once, save_split, table_folds
from peer import Array

ROOT = Path(__file__).parents[2]
LEARNERS = [
    "cdml",
    "nca",
    "lmnn",
    "mlkr",
    "itml",
    "lfda",
    "rca",
    "kissme",
    "whitening",
    "nystrom",
    "rkml",
]


@dataclass(frozen=True)
class Run:
    program: Path
    job: str
    folder: Path
    threads: int | None = None  # None leaves the count to the library.

    def seconds(self) -> float:
        return run_once([str(self.program), self.job, str(self.folder)], self.threads, 600).seconds


@dataclass
class Bench:
    ours: Path
    scratch: Path
    repeats: int

    def row(
        self, work: str, run: Callable[[], float], beside: str, base: Callable[[], float]
    ) -> None:
        """The least of each side's times, taken by turns. Long ones are not repeated."""
        times = [(run(), base())]
        while len(times) < self.repeats and sum(map(sum, times)) < 30:
            times.append((run(), base()))
        a, b = map(min, zip(*times, strict=True))
        print(f"| {work} | {a:.3g} | {beside} | {b:.3g} | {a / b:.3g} |", flush=True)

    def compare(self, work: str, run: Run, beside: str, base: Run) -> None:
        self.row(work, run.seconds, beside, base.seconds)

    def save(self, split: Split) -> Path:
        return save_split(split, self.scratch)

    def letter(self) -> Path:
        return self.save(next(table_folds(ROOT / "examples" / "data" / "letter.csv")))


def normal_rows(rows: int, queries: int, columns: int) -> Split:
    x = np.random.default_rng(0).normal(size=(rows + queries, columns))
    y = (x[:, 0] > 0).astype(int)
    return x[:rows], y[:rows], x[rows:], y[rows:]


def classes(rows: int, columns: int, count: int = 10) -> Split:
    """Overlapping Gaussian classes, with 500 more rows held out."""
    random = np.random.default_rng(0)
    y = random.integers(count, size=rows + 500)
    x = random.normal(size=(len(y), columns)) + 0.7 * random.normal(size=(count, columns))[y]
    return x[:rows], y[:rows], x[rows:], y[rows:]


def degrees(bench: Bench) -> None:
    letter = bench.letter()
    base = Run(bench.ours, "trace-2", letter)
    for degree in (4, 10):
        run = Run(bench.ours, f"trace-{degree}", letter)
        bench.compare(f"arc lengths, degree {degree}", run, "degree 2", base)


@contextmanager
def spinning(count: int) -> Iterator[None]:
    spin = "import time\nend = time.time() + 900\nwhile time.time() < end: pass"
    processes = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def threads(bench: Bench) -> None:
    letter = bench.letter()
    fit, alone = Run(bench.ours, "cdml", letter), Run(bench.ours, "cdml", letter, 1)
    bench.compare("`cdml` on letter", fit, "1 thread", alone)
    with spinning(4):
        bench.compare("the same while 4 processes spin", fit, "1 thread", alone)


def builds(bench: Bench) -> None:
    def compiling(source: str) -> Callable[[], float]:
        def seconds() -> float:
            command = ["g++", "-std=c++20", "-O2", "-I/usr/include/eigen3", f"-I{ROOT / 'include'}"]
            command += ["-c", "-x", "c++", "-", "-o", str(bench.scratch / "a.o")]
            start = time.perf_counter()
            subprocess.run(command, input=source, text=True, check=True)
            return time.perf_counter() - start

        return seconds

    def example(name: str) -> str:
        return (ROOT / "examples" / f"{name}.cpp").read_text(encoding="utf-8")

    bare = compiling("#include <Eigen/Dense>\n#include <filesystem>\n#include <iostream>\n")
    everything = "#include <mensura/mensura.hpp>\n"
    fit = "auto fit(const Eigen::MatrixXf& x, const Eigen::VectorXi& y) {"
    fit += " return mensura::Cdml{}.fit(x, y); }"
    for name, source in (
        ("`mensura.hpp` alone", everything),
        ("a `Cdml` fit", everything + fit),
        ("that through its own header", "#include <mensura/learn/cdml.hpp>\n" + fit),
        ("the README's three methods", example("three_methods")),
        ("the README's program with `Model`", example("quickstart")),
    ):
        bench.row(f"compiling {name}", compiling(source), "Eigen", bare)


def growth(bench: Bench) -> None:
    few, many = (bench.save(classes(rows, 16)) for rows in (3000, 30_000))
    for job in LEARNERS:
        base = Run(bench.ours, job, few)
        bench.compare(f"`{job}` on 30,000 rows", Run(bench.ours, job, many), "3,000", base)
    pairs, labels = Run(bench.ours, "cdml-pairs", few), Run(bench.ours, "cdml", few)
    bench.compare("`cdml` from 20,000 pairs of 3,000 rows", pairs, "their labels", labels)


def with_tags(bench: Bench, tags: Array) -> Path:
    folder = bench.save(classes(len(tags), 32))
    np.save(folder / "tags.npy", tags.astype(np.float32))
    return folder


def cliffs(bench: Bench) -> None:
    def row(work: str, job: str, folder: Path, beside: str, base: tuple[str, Path]) -> None:
        bench.compare(work, Run(bench.ours, job, folder), beside, Run(bench.ours, *base))

    random = np.random.default_rng(0)
    sparse = random.random((3000, 2001)) < 5 / 2000
    soft, raw = with_tags(bench, sparse[:, :2000]), with_tags(bench, sparse)
    row("2,000 tags, which are soft", "tags", soft, "2,001, raw", ("tags", raw))
    dense = with_tags(bench, random.random((3000, 300)))
    row("300 dense tags, soft", "tags", dense, "raw", ("raw-tags", dense))

    x, y, queries, truth = wide = classes(200, 4000)
    axes = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[2][:199].T
    span = bench.save((x @ axes, y, queries @ axes, truth))
    row("`lmnn` on 200 x 4,000", "lmnn", bench.save(wide), "their span", ("lmnn", span))

    x, y, queries, truth = clean = normal_rows(60_000, 10_000, 16)
    base = ("search", bench.save(clean))
    outlier, copies = x.copy(), x.copy()
    outlier[7, 3] = 1e8
    copies[random.random(len(x)) < 0.8] = x[0]
    for name, rows in (("one cell of 1e8", outlier), ("80% copies of one row", copies)):
        near = queries if rows is outlier else queries / 10 + x[0]
        row(f"10-NN with {name}", "search", bench.save((rows, y, near, truth)), "without", base)
    for count in (2, 30):
        centres = 1000 * random.normal(size=(count, 16))
        rows, near = (part + centres[np.arange(len(part)) % count] for part in (x, queries))
        tight = bench.save((rows, y, near, truth))
        row(f"10-NN in {count} clusters, 1,000 spreads apart", "search", tight, "in one", base)


def stops(bench: Bench) -> None:
    """The longest wait over requests at several moments of a long job."""
    wide, long = bench.save(classes(6000, 2500)), bench.save(classes(200_000, 64))
    tags = with_tags(bench, np.random.default_rng(0).random((20_000, 2000)) < 0.01)
    jobs = [(job, wide) for job in [*LEARNERS, "cdml-threaded", "refine"] if job != "nystrom"]
    jobs += [("auto", long), ("rkml", long), ("retrieve", long), ("tags", tags)]
    jobs += [("search", bench.save(normal_rows(200_000, 50_000, 64)))]
    for job, folder in jobs:
        command = [str(bench.ours), job, str(folder)]
        wait = max(run_once([*command, at], None, 600).seconds for at in ("0", "1", "4"))
        print(f"| stopping `{job}` | {wait:.2f} | | | |", flush=True)


PARTS = {part.__name__: part for part in (degrees, threads, builds, growth, cliffs, stops)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="mensura-speed")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    os.environ.pop("OMP_NUM_THREADS", None)
    print("| work | seconds | beside | its seconds | ratio |\n" + "| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.parts or PARTS:
            PARTS[name](Bench(args.program, Path(scratch), args.repeats))


if __name__ == "__main__":
    main()
