"""The error that `compare` promises with no options, beside that on new patients or later rows."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from embeddings import print_row
from scaling import run_timed

Case = tuple[str, list[str], list[str]]  # A name, the known lines and the new lines.


def cases(folder: Path) -> Iterator[Case]:
    header, *visits = (folder / "pbcseq.csv").read_text().splitlines()
    for rest in range(3):
        new = [line for line in visits if int(line.split(",")[0]) % 3 == rest]
        known = [line for line in visits if int(line.split(",")[0]) % 3 != rest]
        yield f"pbcseq, new ids of {rest} mod 3", [header, *known], [header, *new]
    header, *readings = (folder / "electricity.csv").read_text().splitlines()
    for first in range(0, 17000, 4000):
        known, new = readings[first : first + 6000], readings[first + 6000 : first + 8000]
        yield f"electricity, from row {first:,}", [header, *known], [header, *new]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="mensura")
    parser.add_argument("data", type=Path)
    args = parser.parse_args()

    print_row("table", "promised", "mean of the folds", "on the new rows")
    print_row(*["---"] * 4)
    for name, known, new in cases(args.data / "ordered"):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "known.csv").write_text("\n".join(known))
            Path(folder, "new.csv").write_text("\n".join(new))
            compared, _, classified = (
                json.loads(run_timed(args.program, f"{line} --json", folder)[2])
                for line in (
                    "compare known.csv --methods auto",
                    "fit known.csv -o m.npz",
                    "classify m.npz known.csv new.csv",
                )
            )
        auto = compared["methods"][-1]
        errors = auto["error_percent"], auto.get("mean_percent", auto["error_percent"])
        print_row(name, *(f"{error:.1f}" for error in (*errors, classified["error_percent"])))


if __name__ == "__main__":
    main()
