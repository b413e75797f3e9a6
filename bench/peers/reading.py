"""The seconds that `embed` takes on each format, at one size and at ten times the rows."""

import argparse
import gzip
import json
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
import numpy.typing as npt
from embeddings import print_row
from scaling import run_timed

# These have no types for mypy to check.
scipy_io, sparse = import_module("scipy.io"), import_module("scipy.sparse")


def write_all(folder: Path, x: npt.NDArray[np.float64]) -> list[str]:
    rows = x.tolist()
    csv = "".join(",".join(map(str, row)) + "\n" for row in rows)
    attributes = "".join(f"@attribute a{j} numeric\n" for j in range(x.shape[1]))
    entries = (" ".join(f"{j}:{v}" for j, v in enumerate(row, 1)) for row in rows)
    texts = {
        "x.csv": csv,
        "vectors.csv": "v\n" + "".join(f'"{row}"\n' for row in rows),
        "x.jsonl": "".join(json.dumps({"v": row}) + "\n" for row in rows),
        "x.arff": f"@relation r\n{attributes}@data\n{csv}",
        "x.svm": "".join(f"1 {line}\n" for line in entries),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "x.csv.gz").write_bytes(gzip.compress(csv.encode(), 1))
    np.save(folder / "x.npy", x)
    np.savez_compressed(folder / "x.npz", x=x)
    sparse.save_npz(folder / "sparse.npz", sparse.csr_array(x))
    scipy_io.mmwrite(folder / "x.mtx", sparse.coo_array(x))
    return [*texts, "x.csv.gz", "x.npz", "sparse.npz", "x.mtx"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="mensura")
    program = parser.parse_args().program
    seconds: dict[str, list[float]] = {}
    for rows in 20_000, 200_000:
        with tempfile.TemporaryDirectory() as folder:
            names = write_all(
                Path(folder), np.random.default_rng(0).normal(size=(rows, 20)).round(4)
            )
            run_timed(program, "fit x.npy --method euclidean -o m.npz", folder)
            for name in names:
                line = f"embed m.npz {name} -o e.npy"
                seconds.setdefault(name, []).append(
                    min(run_timed(program, line, folder)[0] for _ in range(3))
                )
    print_row("file", "20,000 rows", "200,000 rows", "ratio")
    print_row(*["---"] * 4)
    for name, (few, many) in seconds.items():
        print_row(name, f"{few:.3f}", f"{many:.2f}", f"{many / few:.1f}")


if __name__ == "__main__":
    main()
