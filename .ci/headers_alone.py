"""headers_alone.py FOLDER COMPILER FLAG...: check that each public header compiles on its own.

Each is compiled on top of the largest of a few precompiled headers that it includes anyway. FOLDER
takes those. They cannot be chained: clang then loses macros.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
BASES = [
    "mensura/core/check.hpp",
    "mensura/data/rows.hpp",
    "mensura/metric/embedding.hpp",
    "mensura/search/neighbour_index.hpp",
    "mensura/read/data_file.hpp",
    "mensura/learn/linear_fit.hpp",
    "mensura/train/loop.hpp",
]


@cache
def includes(header: str) -> list[str]:
    """Those of the library that come before any condition."""
    text = (INCLUDE / header).read_text(encoding="utf-8").split("\n#if")[0]
    return re.findall(r"^#include <(mensura/.*\.hpp)>", text, re.MULTILINE)


@cache
def closure(header: str) -> frozenset[str]:
    return frozenset({header}).union(*map(closure, includes(header)))


@cache
def size(header: str) -> int:
    return sum((INCLUDE / each).stat().st_size for each in closure(header))


def main(folder: Path, compiler: list[str]) -> None:
    def precompiled(header: str) -> str:
        return str(folder / f"{Path(header).stem}.pch")

    def check(header: str) -> None:
        command = compiler.copy()
        if header in BASES:
            command += ["-fpch-instantiate-templates", "-o", precompiled(header)]
        else:
            command += ["-fsyntax-only"]
            if bases := closure(header).intersection(BASES):
                command += ["-include-pch", precompiled(max(bases, key=size))]
        source = folder / header.replace("/", "-")
        source.write_text(f"#include <{header}>\n", encoding="utf-8")
        if subprocess.run([*command, str(source)], check=False).returncode != 0:
            sys.exit(f"{header} does not compile on its own")

    headers = {
        str(path.relative_to(INCLUDE))
        for path in INCLUDE.rglob("*.hpp")
        if not re.search(r"^namespace mensura::(detail|simd)", path.read_text("utf-8"), re.M)
        or "namespace mensura::mpi" in path.read_text("utf-8")
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(check, BASES))
        list(pool.map(check, sorted(headers.difference(BASES))))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
