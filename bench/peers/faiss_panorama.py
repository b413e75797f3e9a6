"""faiss_panorama.py FOLDER SHARDS prints the best time of one query by `IndexFlatL2Panorama`.

Rows and queries are turned to their principal axes beforehand, which is not timed.
"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from faiss_flat import median_time


def main(folder: Path, shards: int) -> None:
    faiss = import_module("faiss")
    rows, queries = (np.load(folder / f"{name}.npy") for name in ("rows", "queries"))
    mean, width = rows.mean(axis=0), rows.shape[1]
    axes = np.linalg.eigh(np.cov(rows[::10].T))[1][:, ::-1].astype(np.float32)
    rows, queries = (rows - mean) @ axes, (queries - mean) @ axes
    times = {}
    for levels in sorted({max(width // size, 1) for size in (16, 32, 48, 96)}):
        for batch in 128, 1024:
            whole = faiss.IndexShards(width, True)
            for some in np.array_split(rows, shards):
                part = faiss.IndexFlatL2Panorama(width, levels, batch)
                part.add(some)
                whole.add_shard(part)
            index = whole if shards > 1 else part
            times[f"{levels} levels, batches of {batch}"] = median_time(
                index, list(queries[:200, None])
            )
    print("single", min(times.values()))
    print(f"Panorama in {shards} shards: {min(times, key=times.__getitem__)}", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
