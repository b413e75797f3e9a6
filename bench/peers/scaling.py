"""How the example program's time and memory grow at ten times the size, on .npy files."""

import argparse
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Size:
    rows: int = 100_000
    features: int = 128
    classes: int = 100
    curves: int = 32


def write_data(size: Size, folder: Path, with_tags: bool) -> None:
    """Gaussian classes. Of 1,000 tags a row has five, drawn from twenty that suit its class."""
    random = np.random.default_rng(0)
    y = random.integers(size.classes, size=size.rows)
    x = random.standard_normal((size.rows, size.features), dtype=np.float32)
    x += 0.5 * random.standard_normal((size.classes, size.features), dtype=np.float32)[y]
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    if with_tags:
        suited = random.integers(1000, size=(size.classes, 20))
        tags = np.zeros((size.rows, 1000), dtype=np.uint8)
        np.put_along_axis(
            tags, suited[y[:, None], random.integers(20, size=(size.rows, 5))], 1, axis=1
        )
        np.save(folder / "tags.npy", tags)


def run_timed(program: str, line: str, folder: str) -> tuple[float, float, str]:
    """Seconds, peak MiB and what it prints."""
    command = ["/usr/bin/time", "-f", "%e %M", program, *line.split()]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    seconds, kibibytes = done.stderr.split()[-2:]
    return float(seconds), int(kibibytes) / 1024, done.stdout


def measure(program: str, size: Size, jobs: list[str]) -> list[tuple[float, float]]:
    """Seconds and peak MiB of each job."""
    fit = "fit x.npy -o m.npz --method"
    training = "--labels y.npy --steps 500 --batch-size 768"
    lines = {
        "rkml, tags": f"{fit} rkml --tags tags.npy --landmarks 2000",
        "rkml": f"{fit} rkml --labels y.npy --landmarks 1000",
        "nca": f"{fit} nca {training} --dimensions 32",
        "cdml": f"{fit} cdml {training} --curves {size.curves}",
        "auto": f"{fit} auto --labels y.npy",
        "auto, as a table": f"{fit} auto --labels y.npy --scaling standardize",
        "embed": "embed m.npz x.npy -o e.npy",
    }
    with tempfile.TemporaryDirectory() as folder:
        write_data(size, Path(folder), "rkml, tags" in jobs)
        return [run_timed(program, lines[job], folder)[:2] for job in jobs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="mensura")
    parser.add_argument("--only", default="", help="the jobs whose names hold this")
    args = parser.parse_args()
    small = Size(rows=20_000)
    print("| ten times the | job | seconds | peak MiB |\n" + "| --- " * 4 + "|")
    for name, base, all_jobs in [
        ("rows", Size(), ["rkml, tags", "nca", "cdml", "embed", "auto", "auto, as a table"]),
        ("features", small, ["rkml", "nca", "cdml", "embed"]),
        ("classes", small, ["rkml", "nca", "cdml"]),
        ("curves", small, ["cdml", "embed"]),
    ]:
        jobs = [job for job in all_jobs if args.only in job]
        large = replace(base, **{name: 10 * getattr(base, name)})
        for job, a, b in zip(
            jobs, measure(args.program, base, jobs), measure(args.program, large, jobs), strict=True
        ):
            print(
                f"| {name} | {job} | {a[0]:.2f} to {b[0]:.2f} | {a[1]:.0f} to {b[1]:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
