"""Check that each folder includes only itself and the folders before it.

So the library includes nothing of the toolkit, but for mpi::fit_encoder. Also check that simd/
stays free of Eigen, that nothing uses its internals, that the examples use nothing from `detail`,
and that mensura.hpp and src/mensura.cpp are complete.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ORDER = [
    *("core", "system", "data", "simd", "numeric", "split", "metric", "search", "evaluate"),
    *("prepare", "regress", "train", "learn", "refine", "store"),
    *("instances", "learners", "text", "table", "match", "read", "plot", "model", "mpi"),
]
ROOT = Path(__file__).parent.parent
HEADERS = ROOT / "include" / "mensura"
SOURCES = ROOT / "src"


def included_by(file: Path) -> list[str]:
    """Those of other folders too, as paths from include/mensura/ or src/."""
    text = file.read_text(encoding="utf-8")
    return re.findall(r'#include (?:<mensura/|"\.\./)(.+)[>"]', text)


def faults_of(file: Path, everything: list[str]) -> Iterator[str]:
    folder, text = file.parent.name, file.read_text(encoding="utf-8")
    name = f"{folder}/{file.name}"
    for other in included_by(file):
        if other.split("/")[0].removesuffix(".hpp") not in ORDER[: ORDER.index(folder) + 1]:
            yield f"{name} includes {other}"
    if "Eigen::internal" in text:
        yield f"{name} uses Eigen::internal"
    uses_only_simd = all(
        h.startswith("simd/") or h in ("core/error.hpp", "core/version.hpp")
        for h in included_by(file)
    )
    if folder == "simd" and ("<Eigen/" in text or not uses_only_simd):
        yield f"{name} includes Eigen, or a header that may"
    is_public = HEADERS in file.parents and "\nnamespace mensura {" in text
    if is_public and name not in [*everything, "core/version.hpp"]:
        yield f"mensura.hpp lacks {name}"
    if file.suffix == ".cpp" and f'"{name}"' not in (SOURCES / "mensura.cpp").read_text("utf-8"):
        yield f"src/mensura.cpp lacks {name}"


def faults() -> Iterator[str]:
    everything = included_by(HEADERS / "mensura.hpp")
    for file in sorted([*HEADERS.glob("*/*"), *SOURCES.glob("*/*")]):
        yield from faults_of(file, everything)
    for source in sorted((ROOT / "examples").rglob("*.[ch]pp")):
        text = source.read_text(encoding="utf-8")
        private = [h for h in included_by(source) if h not in [*everything, "mensura.hpp"]]
        if private or re.search(r"\bdetail\b", text):
            yield f"examples: {source.name} uses a private part of the library"
    yield from (f"mensura.hpp includes {h}" for h in everything if h.startswith("mpi/"))


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
