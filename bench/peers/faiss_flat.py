"""FAISS's side of serving.py: faiss_flat.py FOLDER SHARDS prints its best times over its settings.

The rows have unit length, so that the inner product finds the same neighbours as the distance.
"""

import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from peer import Array, choose_blas


def median_time(index: Any, batches: list[Array]) -> float:
    times = []
    for batch in batches:
        start = time.perf_counter()
        index.search(batch, 10)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def indexes(faiss: Any, rows: Array, shards: int) -> Iterator[tuple[str, Any]]:
    """Each shard has a thread, which is how FAISS gives one query several."""
    for kind in (faiss.IndexFlatL2, faiss.IndexFlatIP):
        whole = faiss.IndexShards(rows.shape[1], True)
        for some in np.array_split(rows, shards):
            part = kind(rows.shape[1])
            part.add(some)
            if kind is faiss.IndexFlatL2:
                part.sync_l2norms()
            whole.add_shard(part)
        yield f"{kind.__name__} in {shards} shards", whole if shards > 1 else part


def main(folder: Path, shards: int) -> None:
    choose_blas("FAISS")
    faiss = import_module("faiss")
    rows, queries = (np.load(folder / f"{name}.npy") for name in ("rows", "queries"))
    singles: dict[str, float] = {}
    batches: dict[str, float] = {}
    for name, index in indexes(faiss, rows, shards):
        if not singles:
            np.save(folder / "faiss.npy", index.search(queries, 10)[1])
        faiss.cvar.distance_compute_blas_threshold = 1 << 30
        singles[name] = median_time(index, [query[None] for query in queries[:50]])
        faiss.cvar.distance_compute_blas_threshold = 0
        singles[f"{name}, by BLAS"] = median_time(index, [query[None] for query in queries[:10]])
        for block in (256, 1024, 4096):
            faiss.cvar.distance_compute_blas_database_bs = block
            repeats = 3 if len(rows) < 500_000 else 1
            batches[f"{name}, blocks of {block}"] = median_time(index, [queries] * repeats)
    for figure, times in (("single", singles), ("batch", batches)):
        print(figure, min(times.values()))
        print(f"FAISS, {figure}: {min(times, key=times.__getitem__)}", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
