"""`--method auto` on raw tables, beside LightGBM and CatBoost; and at ten times the size."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

# These have no types for mypy to check.
catboost, lightgbm, pd = (import_module(name) for name in ("catboost", "lightgbm", "pandas"))
log_loss = import_module("sklearn.metrics").log_loss


@dataclass(frozen=True)
class Fold:
    """A table's last column is `label`, or for regression `target`."""

    path: Path
    table: Any
    is_test: Any

    @property
    def is_regression(self) -> bool:
        return bool(self.table.columns[-1] == "target")


@dataclass(frozen=True)
class Outcome:
    error: float  # The share of wrong labels, or the mean squared error.
    log_loss: float
    seconds: float


def run(program: str, line: str, folder: str) -> tuple[dict[str, Any], float, float]:
    """The result, the seconds and the peak MiB of one command."""
    command = ["/usr/bin/time", "-f", "%e %M", program, *line.split(), "--json"]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    seconds, kibibytes = done.stderr.split()[-2:]
    return json.loads(done.stdout), float(seconds), int(kibibytes) / 1024


def by_mensura(program: str, method: str, fold: Fold) -> Outcome:
    """The program gets the file's own lines, and its time includes reading and saving."""
    header, *lines = fold.path.read_text(encoding="utf-8").splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, side in [("train", False), ("test", True)]:
            own = [line for line, test in zip(lines, fold.is_test, strict=True) if test == side]
            Path(folder, f"{name}.csv").write_text(header + "".join(own), encoding="utf-8")
        target = "--target target" if fold.is_regression else ""
        _, seconds, _ = run(program, f"fit train.csv {target} --method {method} -o m.npz", folder)
        use = "predict" if fold.is_regression else "classify"
        result, _, _ = run(program, f"{use} m.npz train.csv test.csv", folder)
    error = result["rmse"] ** 2 if fold.is_regression else result["error_percent"] / 100
    return Outcome(error, result.get("log_loss", np.nan), seconds)


def by_trees(library: str, fold: Fold) -> Outcome:
    """Each has its defaults and its own handling of categories and gaps.

    CatBoost does better here with indicators for up to ten categories, so it gets those.
    """
    x, y = fold.table.iloc[:, :-1].copy(), fold.table.iloc[:, -1].to_numpy()
    x.columns = [f"c{j}" for j in range(x.shape[1])]
    categories = [name for name in x.columns if not pd.api.types.is_numeric_dtype(x[name])]
    for name in categories:
        x[name] = x[name].fillna("").astype(str).astype("category")
    if library == "LightGBM":
        kind = lightgbm.LGBMRegressor if fold.is_regression else lightgbm.LGBMClassifier
        model = kind(verbose=-1)
    else:
        kind = catboost.CatBoostRegressor if fold.is_regression else catboost.CatBoostClassifier
        model = kind(
            cat_features=categories, one_hot_max_size=10, silent=True, allow_writing_files=False
        )
    start = time.perf_counter()
    model.fit(x[~fold.is_test], y[~fold.is_test])
    seconds = time.perf_counter() - start
    queries, truth = x[fold.is_test], y[fold.is_test]
    predicted = model.predict(queries).ravel()
    if fold.is_regression:
        return Outcome(np.mean((predicted - truth) ** 2), np.nan, seconds)
    loss = log_loss(truth, model.predict_proba(queries), labels=model.classes_)
    return Outcome(np.mean(predicted != truth), loss, seconds)


def measure(path: Path, contender: Callable[[Fold], Outcome]) -> Outcome:
    """Row i is in fold i mod 5. Five are tested up to 1,500 rows, two up to 3,000, else one."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    count = 5 if len(table) <= 1500 else 2 if len(table) <= 3000 else 1
    folds = [Fold(path, table, np.arange(len(table)) % 5 == k) for k in range(count)]
    outcomes = [contender(fold) for fold in folds]
    sizes = [fold.is_test.sum() for fold in folds]
    error, loss = np.average([(o.error, o.log_loss) for o in outcomes], axis=0, weights=sizes)
    if folds[0].is_regression:
        error = np.sqrt(error) / table["target"].std(ddof=0)
    return Outcome(error, loss, max(o.seconds for o in outcomes))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_tables(program: str, folder: Path, names: list[str]) -> None:
    contenders: dict[str, Callable[[Fold], Outcome]] = {
        name: partial(by_trees, name) if name[0].isupper() else partial(by_mensura, program, name)
        for name in names
    }
    factor, digits = (1, 3) if folder.name == "regression" else (100, 2)
    print_row("table", *contenders)
    print_row(*["---"] * (len(contenders) + 1))
    rows = []
    for path in sorted(folder.glob("*.csv")):
        rows.append([measure(path, contender) for contender in contenders.values()])
        print_row(path.stem, *(f"{factor * o.error:.{digits}f}" for o in rows[-1]))
    error, loss, seconds = np.array([[(o.error, o.log_loss, o.seconds) for o in r] for r in rows]).T
    print_row("**mean**", *(f"{factor * each:.{digits}f}" for each in error.mean(axis=1)))
    if not np.isnan(loss).all():
        print_row("mean log loss", *(f"{v:.3f}".replace("nan", "") for v in loss.mean(axis=1)))
    print_row("longest fit, s", *(f"{each:.1f}" for each in seconds.max(axis=1)))
    print()


@dataclass(frozen=True)
class Size:
    rows: int = 10_000
    columns: int = 20
    categories: int = 20


def made_up_table(size: Size) -> Any:
    """A fifth of the columns hold categories, and 2% of the cells are gaps. Four columns matter."""
    random = np.random.default_rng(0)
    numbers = random.standard_normal((size.rows, size.columns * 4 // 5))
    codes = random.integers(size.categories, size=(size.rows, size.columns // 5))
    score = numbers[:, 0] * numbers[:, 1] + numbers[:, 2] + codes[:, 0] % 2
    table = pd.DataFrame(numbers.round(4)).add_prefix("number ")
    table = table.join(pd.DataFrame(np.char.add("c", codes.astype(str))).add_prefix("category "))
    return table.mask(random.random(table.shape) < 0.02).assign(label=score > 0.5)


def print_growth(program: str) -> None:
    print_row("table", "encoder alone, s", "MiB", "`auto`, s", "MiB", "`classify`, s", "MiB")
    print_row(*["---"] * 7)
    base = Size()
    sizes = {f"10 times the {k}": replace(base, **{k: 10 * v}) for k, v in vars(base).items()}
    for name, size in {"10,000 rows, 20 columns, 20 categories": base, **sizes}.items():
        with tempfile.TemporaryDirectory() as folder:
            table = made_up_table(size)
            table.to_csv(Path(folder, "t.csv"), index=False)
            table[:1000].to_csv(Path(folder, "q.csv"), index=False)
            cells = []
            fits = [f"fit t.csv --method {method} -o m.npz" for method in ("euclidean", "auto")]
            for line in [*fits, "classify m.npz t.csv q.csv"]:
                _, seconds, mebibytes = run(program, line, folder)
                cells += [f"{seconds:.1f}", f"{mebibytes:.0f}"]
            print_row(name, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("data", type=Path, help="a folder that holds mixed/ and regression/")
    parser.add_argument("--parts", nargs="+", default=["mixed", "regression", "growth"])
    parser.add_argument(
        "--methods", nargs="+", default=["euclidean", "auto", "LightGBM", "CatBoost"]
    )
    args = parser.parse_args()
    for part in args.parts:
        if part == "growth":
            print_growth(args.program)
        elif not any((args.data / part).glob("*.csv")):
            parser.error(f"{args.data / part} has no .csv files")
        else:
            print_tables(args.program, args.data / part, args.methods)


if __name__ == "__main__":
    main()
