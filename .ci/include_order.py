"""Check that each folder of headers includes only itself and the folders before it."""

import re
import sys
from pathlib import Path

ORDER = ["core", "numeric", "metric", "search", "evaluate", "train", "learn", "refine", "io", "mpi"]
HEADERS = Path(__file__).parent.parent / "include" / "mensura"


def included_by(header: Path) -> list[str]:
    return re.findall(r"#include <mensura/(.+)>", header.read_text(encoding="utf-8"))


def faults() -> list[str]:
    found = []
    everything = included_by(HEADERS / "mensura.hpp")
    for header in sorted(HEADERS.glob("*/*.hpp")):
        folder = header.parent.name
        name = f"{folder}/{header.name}"
        allowed = ORDER[: ORDER.index(folder) + 1]
        found += [
            f"{name} includes {other}"
            for other in included_by(header)
            if other.split("/")[0] not in allowed
        ]
        is_public = "\nnamespace mensura {" in header.read_text(encoding="utf-8")
        if is_public and name not in everything:
            found.append(f"mensura.hpp lacks {name}")
    return found + [f"mensura.hpp includes {h}" for h in everything if h.startswith("mpi/")]


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
