"""Adapting a network's embeddings, through the example program; and the same recipe in PyTorch.

Every choice is made on training rows: the program never sees a test row before it is scored.
"""

import argparse
import json
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Bench:
    """Runs the program in a folder that holds the arrays under short names."""

    def __init__(self, program: str, folder: Path, seeds: int) -> None:
        self.program, self.folder, self.seeds = program, folder, seeds

    def save(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def run(self, line: str) -> dict[str, Any]:
        start = time.perf_counter()
        command = [self.program, *line.split(), "--json"]
        text = subprocess.check_output(command, cwd=self.folder, text=True)
        return {**json.loads(text), "seconds": time.perf_counter() - start}

    def row(self, name: str, makes: str, uses: dict[str, tuple[str, str]]) -> None:
        """`makes` has the commands, between semicolons, that make m.npz, which `uses` score."""
        figures = []
        for seed in range(self.seeds if "adapter" in makes or "auto" in makes else 1):
            lines = f"{makes} --seed {seed} -o m.npz".split(";")
            seconds = sum(self.run(line)["seconds"] for line in lines)
            scores = [self.run(line)[member] for line, member in uses.values()]
            factors = [1 if member == "error_percent" else 100 for _, member in uses.values()]
            figures.append([*np.multiply(scores, factors), seconds])
        *means, seconds = np.mean(figures, axis=0)
        print_row(name, *(f"{mean:.2f}" for mean in means), f"{seconds:.1f}")

    def table(self, title: str, methods: dict[str, str], uses: dict[str, tuple[str, str]]) -> None:
        print()
        print_row(title, *uses, "fit, s")
        print_row(*["---"] * (len(uses) + 2))
        for name, makes in methods.items():
            self.row(name, makes, uses)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def banking(data: Path) -> list[NDArray[Any]]:
    """The training rows and their labels, then the test rows and theirs."""
    names = ["train", "train.labels", "test", "test.labels"]
    return [np.load(data / "embeddings" / f"banking77.{name}.npy") for name in names]


FIT = "fit x.npy --labels y.npy --method"
COSINE = f"{FIT} adapter --steps 0"


def known_classes(bench: Bench, data: Path) -> None:
    x, y, queries, truth = banking(data)
    classify = "classify m.npz x.npy q.npy --labels y.npy --query-labels t.npy"
    uses = {
        "5-NN error": (f"{classify} --vote majority", "error_percent"),
        "by its own vote": (classify, "error_percent"),
    }
    methods = {"cosine": COSINE} | {f"`{m}`": f"{FIT} {m}" for m in ("cdml", "adapter", "auto")}
    first_ten = np.concatenate([np.flatnonzero(y == label)[:10] for label in np.unique(y)])
    for title, rows in [("BANKING77", np.arange(len(y))), ("10 rows of each intent", first_ten)]:
        bench.save(x=x[rows], y=y[rows], q=queries, t=truth)
        bench.table(title, methods, uses)


def new_classes(bench: Bench, data: Path) -> None:
    x, y, queries, truth = banking(data)
    seen, unseen = y % 3 != 0, truth % 3 == 0
    bench.save(x=x[seen], y=y[seen], q=queries[unseen], t=truth[unseen])
    adapter = f"{FIT} adapter --goal new-classes"
    methods = {
        "cosine": COSINE,
        "`cdml`": f"{FIT} cdml",
        "`cdml`, refined at r = 0.5": f"{FIT} cdml -o c.npz; refine c.npz --rule identity",
        "`adapter`": adapter,
        "`adapter --rank 64`": f"{adapter} --rank 64",
        "`auto`": f"{FIT} auto --goal new-classes",
        "64 principal axes": f"{COSINE} --dimensions 64",
        "`adapter --dimensions 64`": f"{adapter} --dimensions 64",
    }
    bench.table("unseen intents", methods, with_reranking("evaluate m.npz q.npy --labels t.npy"))


def with_reranking(line: str) -> dict[str, tuple[str, str]]:
    flags = {"MAP@R": "", "`--expand 5`": "--expand 5", "`--rerank`": "--rerank"}
    return {name: (f"{line} {flag}", "map_at_r") for name, flag in flags.items()}


def code_search(bench: Bench, data: Path) -> None:
    names = ["queries", "documents", "groups"]
    queries, documents, groups = (np.load(data / "embeddings" / f"stdlib.{n}.npy") for n in names)
    seen = groups % 3 != 0
    bench.save(q=queries[seen], d=documents[seen], g=groups[seen])
    bench.save(new_q=queries[~seen], new_d=documents[~seen])
    fit = "fit d.npy --queries q.npy --groups g.npy --method"
    methods = {
        "cosine": f"{fit} adapter --steps 0",
        "`cdml`": f"{fit} cdml",
        "`adapter`": f"{fit} adapter",
        "`adapter --query-only`": f"{fit} adapter --query-only",
    }
    use = ("evaluate m.npz new_d.npy new_q.npy", "mean_reciprocal_rank")
    bench.table("code search", methods, {"reciprocal rank": use})


def omniglot(bench: Bench, data: Path) -> None:
    names = {"w": "head", "v": "val.x", "u": "val.labels", "q": "test.x", "t": "test.labels"}
    bench.save(**{k: np.load(data / "retrieval" / f"omniglot.{n}.npy") for k, n in names.items()})
    refine = "refine --head w.npy --cosine --rule"
    methods = {
        "trained": f"{refine} identity --strength 0",
        "diagonal, r = 1": f"{refine} diagonal --strength 1",
        "chosen on `val`": f"{refine} auto --validate v.npy --labels u.npy",
    }
    bench.table("Omniglot", methods, with_reranking("evaluate m.npz q.npy --labels t.npy"))


def adapt_in_pytorch(x: Any, y: Any, steps: int, watch: tuple[Any, Any] | None = None) -> int:
    """The adapter's loss, batches, checkpoints and stop. Returns the best step on `watch`."""
    torch = import_module("torch")
    unit = torch.nn.functional.normalize
    weights = torch.eye(x.shape[1], requires_grad=True)
    adam = torch.optim.Adam([weights], lr=0.001, betas=(0.9, 0.99), fused=True)
    best, least, due = 0, 1.0, 0
    for step in range(steps + 1):
        if watch and step >= due:
            with torch.no_grad():
                nearest = (unit(watch[0] @ weights) @ unit(x @ weights).T).topk(5).indices
            error = (y[nearest].mode().values != watch[1]).float().mean().item()
            best, least = (step, error) if error < least else (best, least)
            due = step + max(step // 2, 2)
            if step >= max(2 * best, 60):
                break
        batch = torch.randperm(len(x))[:512]
        points = unit(x[batch] @ weights)
        mass = (20 * points @ points.T).fill_diagonal_(-1e9).softmax(1)
        own = (mass * (y[batch, None] == y[batch])).sum(1)
        adam.zero_grad()
        (-own[own > 0].log().mean()).backward()
        adam.step()
    return best


def beside_pytorch(bench: Bench, data: Path) -> None:
    torch = import_module("torch")
    rows, labels, _, _ = banking(data)
    bench.save(x=rows, y=labels)
    x, y = torch.tensor(rows, dtype=torch.float32), torch.tensor(labels)
    held_out = torch.arange(len(x)) % 5 == 0
    adapt_in_pytorch(x, y, 3)  # Warms it up.
    times = []
    for _ in range(3):
        ours = bench.run(f"{FIT} adapter -o m.npz")
        start = time.perf_counter()
        steps = adapt_in_pytorch(x[~held_out], y[~held_out], 1000, (x[held_out], y[held_out]))
        adapt_in_pytorch(x, y, steps)
        middle = time.perf_counter()
        adapt_in_pytorch(x, y, 200)
        theirs = [middle - start, time.perf_counter() - middle]
        fixed = bench.run(f"{FIT} adapter --steps 200 -o m.npz")
        times.append([ours["seconds"], theirs[0], fixed["seconds"], theirs[1]])
    print()
    print_row(
        "BANKING77, seconds", "`adapter`", f"PyTorch {torch.__version__.split('+')[0]}", "ratio"
    )
    print_row(*["---"] * 4)
    names = [f"the whole fit ({ours['steps']} and {steps} steps kept)", "200 steps"]
    for name, (a, b) in zip(names, np.median(times, axis=0).reshape(2, 2), strict=True):
        print_row(name, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}")


def main() -> None:
    parts = {
        f.__name__: f for f in (known_classes, new_classes, code_search, omniglot, beside_pytorch)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("data", type=Path, help="a folder that holds embeddings/ and retrieval/")
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--seeds", type=int, default=3, help="for adapter and auto")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in args.parts:
            parts[name](Bench(args.program, Path(folder), args.seeds), args.data)


if __name__ == "__main__":
    main()
