"""headers_alone.py FOLDER COMPILER FLAG...: check that each header compiles on its own.

Each is compiled on top of the precompiled form of the largest header that it includes, so that
what they share is parsed only once. FOLDER takes the precompiled headers.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"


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
    headers = sorted((str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.hpp")), key=size)
    bases = {header: max(includes(header), key=size, default="") for header in headers}
    done: dict[str, Future[Path]] = {}

    def check(header: str) -> Path:
        source = folder / header.replace("/", "-")
        source.write_text(f"#include <{header}>\n", encoding="utf-8")
        precompiled = source.with_suffix(".pch")
        command = [*compiler, str(source)]
        if bases[header]:
            command += ["-include-pch", str(done[bases[header]].result())]
        if header in bases.values():
            command += ["-fpch-instantiate-templates", "-o", str(precompiled)]
        else:
            command += ["-fsyntax-only"]
        if subprocess.run(command, check=False).returncode != 0:
            sys.exit(f"{header} does not compile on its own")
        return precompiled

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for header in headers:  # A base is smaller, so it has been started.
            done[header] = pool.submit(check, header)
        for result in done.values():
            result.result()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
