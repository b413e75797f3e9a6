"""`auto` on one thread: large tables beside boosted trees, and the time of other fits."""

import argparse
import resource
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from boosting import Size, catboost, lightgbm, made_up_table, pd, print_row, run

LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Outcome:
    loss: float  # The log loss, or the root-mean-square error over the standard deviation.
    seconds: float  # Of the processor, for the fit.
    outputs: int = 0


def loss_of(predicted: Any, classes: list[Any], table: Any, is_test: Any) -> float:
    truth = table.iloc[:, -1]
    if not classes:
        return float(np.sqrt(np.mean((predicted - truth[is_test]) ** 2)) / truth.std(ddof=0))
    own = predicted[np.arange(is_test.sum()), [classes.index(c) for c in truth[is_test]]]
    return float(-np.log(np.maximum(own, LEAST_PROBABILITY)).mean())


def timed_fit(program: str, arguments: str, folder: str) -> tuple[dict[str, Any], float]:
    """With the processor's seconds, which include reading and saving."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    fitted = run(program, f"fit {arguments} --threads 1 -o m.npz", folder)[0]
    return fitted, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def seconds_to_fit(model: Any, x: Any, y: Any) -> float:
    with import_module("threadpoolctl").threadpool_limits(1):
        start = time.process_time()
        model.fit(x, y)
        return time.process_time() - start


def with_categories(table: Any) -> tuple[Any, Any, list[str]]:
    """The inputs, the labels or targets, and the inputs that hold categories."""
    x, y = table.iloc[:, :-1].copy(), table.iloc[:, -1]
    x.columns = [f"c{j}" for j in range(x.shape[1])]
    categories = [name for name in x.columns if not pd.api.types.is_numeric_dtype(x[name])]
    for name in categories:
        x[name] = x[name].fillna("").astype(str).astype("category")
    return x, y, categories


def by_mensura(program: str, path: Path, table: Any, is_test: Any) -> Outcome:
    header, *lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, side in [("train", False), ("test", True)]:
            own = [line for line, test in zip(lines, is_test, strict=True) if test == side]
            Path(folder, f"{name}.csv").write_text(header + "".join(own), encoding="utf-8")
        role = table.columns[-1]
        fitted, seconds = timed_fit(program, f"train.csv --{role} {role}", folder)
        use = "predict" if role == "target" else "classify --probabilities"
        answers = run(program, f"{use} m.npz train.csv test.csv", folder)[0]["predictions"]
    found = pd.DataFrame(answers)
    classes = [] if role == "target" else list(table[role].unique())
    predicted = found[[f"probability of {c}" for c in classes] or "value"].to_numpy()
    return Outcome(loss_of(predicted, classes, table, is_test), seconds, fitted["outputs"])


def by_trees(library: str, table: Any, is_test: Any) -> Outcome:
    """With native categories, stopped early on a tenth of the training rows."""
    x, y, categories = with_categories(table)
    is_watched = ~is_test & (np.random.default_rng(0).random(len(x)) < 0.1)
    is_trained = ~is_test & ~is_watched
    kind = "Regressor" if y.name == "target" else "Classifier"
    if library == "LightGBM":
        model = getattr(lightgbm, f"LGBM{kind}")(
            n_estimators=3000, learning_rate=0.05, n_jobs=1, verbose=-1
        )
        options = {"callbacks": [lightgbm.early_stopping(50, verbose=False)]}
    else:
        model = getattr(catboost, f"CatBoost{kind}")(
            cat_features=categories, thread_count=1, silent=True, allow_writing_files=False
        )
        options = {"early_stopping_rounds": 50}  # type: ignore[dict-item]
    start = time.process_time()
    model.fit(x[is_trained], y[is_trained], eval_set=[(x[is_watched], y[is_watched])], **options)
    seconds = time.process_time() - start
    classes = [] if y.name == "target" else list(model.classes_)
    predicted = (model.predict_proba if classes else model.predict)(x[is_test])
    return Outcome(loss_of(predicted, classes, table, is_test), seconds)


def draw(outcomes: dict[str, list[Outcome]], best: Any, path: Path) -> None:
    pyplot = import_module("matplotlib.pyplot")
    pyplot.rcParams["svg.fonttype"] = "none"
    _, axes = pyplot.subplots(figsize=(6, 3.6), layout="constrained")
    for (name, own), marker in zip(outcomes.items(), "o^s", strict=True):
        axes.scatter(
            [o.seconds for o in own], [o.loss for o in own] / best, marker=marker, label=name
        )
    axes.set(xscale="log", xlabel="processor seconds to fit", ylabel="loss over the better tree's")
    axes.legend()
    pyplot.savefig(path, metadata={"Date": None, "Creator": None})


def print_tables(program: str, folder: Path, picture: Path | None) -> None:
    outcomes: dict[str, list[Outcome]] = {"auto": [], "LightGBM": [], "CatBoost": []}
    print_row("table", "`auto`", "LightGBM", "CatBoost", "over the better tree", "outputs")
    print_row(*["---"] * 6)
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path, keep_default_na=False, na_values=[""])
        is_test = np.arange(len(table)) % 5 == 0
        ours = by_mensura(program, path, table, is_test)
        trees = [by_trees(name, table, is_test) for name in ("LightGBM", "CatBoost")]
        for own, outcome in zip(outcomes.values(), [ours, *trees], strict=True):
            own.append(outcome)
        cells = (f"{o.loss:.4f} ({o.seconds:.1f})" for o in (ours, *trees))
        print_row(path.stem, *cells, f"{ours.loss / min(o.loss for o in trees):.3f}", ours.outputs)
    losses = np.array([[o.loss for o in own] for own in outcomes.values()])
    best = losses[1:].min(axis=0)
    ratios = losses[0] / best
    totals = (f"({sum(o.seconds for o in own):.0f})" for own in outcomes.values())
    print_row("**sum; geometric mean**", *totals, f"{np.exp(np.log(ratios).mean()):.3f}", "")
    print(f"\nmedian {np.median(ratios):.3f}, worst {ratios.max():.3f}\n")
    if picture:
        draw(outcomes, best, picture)


def print_times(program: str, data: Path) -> None:
    print_row("fit", "`auto`, s", "beside", "s", "ratio")
    print_row(*["---"] * 5)

    def print_sums(name: str, peer: str, times: list[tuple[float, float]]) -> None:
        ours, theirs = np.sum(times, axis=0)
        print_row(name, f"{ours:.1f}", peer, f"{theirs:.2f}", f"{ours / theirs:.1f}")

    with tempfile.TemporaryDirectory() as folder:
        times = []
        for path in sorted((data / "mixed").glob("*.csv")):
            x, y, _ = with_categories(pd.read_csv(path, keep_default_na=False, na_values=[""]))
            if 650 <= len(x) <= 5000:
                Path(folder, "t.csv").write_bytes(path.read_bytes())
                trees = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1)
                times.append((timed_fit(program, "t.csv", folder)[1], seconds_to_fit(trees, x, y)))
        print_sums(f"{len(times)} tables of 650 to 5,000 rows", "LightGBM", times)

        x = np.load(data / "embeddings" / "banking77.train.npy").astype(np.float32)
        y = np.load(data / "embeddings" / "banking77.train.labels.npy")
        np.save(Path(folder, "x.npy"), x)
        np.save(Path(folder, "y.npy"), y)
        linear = import_module("sklearn.linear_model").LogisticRegression(C=20, max_iter=1000)
        times = [
            (timed_fit(program, "x.npy --labels y.npy", folder)[1], seconds_to_fit(linear, x, y))
        ]
        print_sums("BANKING77's embeddings", "logistic regression", times)
    print()


def print_growth(program: str) -> None:
    print_row("rows of 30 columns", "`fit`, s", "MiB")
    print_row(*["---"] * 3)
    for rows in 100_000, 1_000_000:
        with tempfile.TemporaryDirectory() as folder:
            made_up_table(Size(rows, 30)).to_csv(Path(folder, "t.csv"), index=False)
            _, seconds, mebibytes = run(program, "fit t.csv -o m.npz", folder)
        print_row(f"{rows:,}", f"{seconds:.0f}", f"{mebibytes:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument(
        "data", type=Path, help="a folder that holds large/, mixed/ and embeddings/"
    )
    parser.add_argument("--parts", nargs="+", default=["tables", "times", "growth"])
    parser.add_argument("--picture", type=Path, help="an .svg file for loss against time")
    args = parser.parse_args()
    if "tables" in args.parts:
        print_tables(args.program, args.data / "large", args.picture)
    if "times" in args.parts:
        print_times(args.program, args.data)
    if "growth" in args.parts:
        print_growth(args.program)


if __name__ == "__main__":
    main()
