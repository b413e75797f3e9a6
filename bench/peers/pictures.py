"""Draw the manual's pictures: a curve learned on moons and on circles, and a table's columns."""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def main(program: str) -> None:
    make = import_module("sklearn.datasets")
    for name, (x, y), classes in [
        ("moons", make.make_moons(600, noise=0.08, random_state=0), ["upper", "lower"]),
        (
            "circles",
            make.make_circles(600, noise=0.06, factor=0.5, random_state=0),
            ["outer", "inner"],
        ),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder) / "x.npy", x)
            np.save(Path(folder) / "y.npy", np.array(classes)[y])
            for words in (
                ["fit", "x.npy", "--curves", "1", "--degree", "10", "-o", "m.npz"],
                ["plot", "m.npz", "x.npy", "-o", str(IMAGES / f"{name}.svg")],
            ):
                subprocess.run([program, *words, "--labels", "y.npy"], cwd=folder, check=True)

    table = (IMAGES.parents[1] / "examples/data/german.csv").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "known.csv").write_text("".join(table.splitlines(True)[:801]), "utf-8")
        for words in (
            ["fit", "known.csv", "--method", "auto", "-o", "m.npz"],
            ["explain", "m.npz", "known.csv", "-o", str(IMAGES / "columns.svg")],
        ):
            subprocess.run([program, *words], cwd=folder, check=True)


if __name__ == "__main__":
    main(sys.argv[1])
