"""Check that each folder of headers includes only itself and the folders before it.

Also that simd/ stays free of Eigen, that nothing uses its internals, and that the examples use
nothing from `detail`.
"""

import re
import sys
from pathlib import Path

ORDER = [
    "core",
    "system",
    "text",
    "data",
    "simd",
    "numeric",
    "split",
    "metric",
    "search",
    "evaluate",
    "prepare",
    "regress",
    "train",
    "learn",
    "refine",
    "table",
    "match",
    "read",
    "store",
    "io",
    "plot",
    "model",
    "mpi",
]
HEADERS = Path(__file__).parent.parent / "include" / "mensura"
EXAMPLES = Path(__file__).parent.parent / "examples"


def included_by(header: Path) -> list[str]:
    return re.findall(r"#include <mensura/(.+)>", header.read_text(encoding="utf-8"))


def faults() -> list[str]:
    found = []
    everything = included_by(HEADERS / "mensura.hpp")
    for header in sorted(HEADERS.glob("*/*")):
        folder = header.parent.name
        name = f"{folder}/{header.name}"
        allowed = ORDER[: ORDER.index(folder) + 1]
        found += [
            f"{name} includes {other}"
            for other in included_by(header)
            if other.split("/")[0].removesuffix(".hpp") not in allowed
        ]
        text = header.read_text(encoding="utf-8")
        if "Eigen::internal" in text:
            found.append(f"{name} uses Eigen::internal")
        uses_only_simd = all(
            h.startswith("simd/") or h in ("core/error.hpp", "core/version.hpp")
            for h in included_by(header)
        )
        if folder == "simd" and ("<Eigen/" in text or not uses_only_simd):
            found.append(f"{name} includes Eigen, or a header that may")
        is_public = "\nnamespace mensura {" in text and not re.search("-inl|version", name)
        if is_public and name not in everything:
            found.append(f"mensura.hpp lacks {name}")
    for source in sorted(EXAMPLES.rglob("*.[ch]pp")):
        text = source.read_text(encoding="utf-8")
        private = [h for h in included_by(source) if h not in [*everything, "mensura.hpp"]]
        if private or re.search(r"\bdetail\b", text):
            found.append(f"examples: {source.name} uses a private part of the library")
    return found + [f"mensura.hpp includes {h}" for h in everything if h.startswith("mpi/")]


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
