"""Mmc, Sdml, Lsml and Scml beside metric-learn's, on the twelve small tables and one thread."""

import argparse
import signal
import tempfile
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import mean

from compare import Split, run_once, save_split, table_folds
from embeddings import print_row
from peer import neighbour_error

TABLES = [
    *("auto-mpg", "sonar", "australian", "hayes-roth", "glass", "segment"),
    *("balance-scale", "vehicle", "vowel", "ionosphere", "wine", "iris"),
]


@dataclass
class Fit:
    seconds: float
    error: float
    at_defaults: bool = True


def time_out(*_: object) -> None:
    raise TimeoutError


def their_fits(learner: str, splits: list[Split], limit: int) -> list[Fit | None]:
    """A fit that passes `limit` seconds is stopped, and the table's later folds are not tried."""
    signal.signal(signal.SIGALRM, time_out)
    fits: list[Fit | None] = [None] * len(splits)
    with suppress(TimeoutError):
        for fold, split in enumerate(splits):
            signal.alarm(limit)
            fits[fold] = their_fit(learner, split)
    signal.alarm(0)
    return fits


def their_fit(learner: str, split: Split) -> Fit | None:
    """SDML gets the largest balance that gives a model, and only that attempt is timed."""
    x, y, queries, truth = split
    estimator = getattr(import_module("metric_learn"), f"{learner.upper()}_Supervised")
    balances = [{"balance_param": 0.5 / 4**n} for n in range(1, 12)] if learner == "sdml" else []
    for setting in [{}, *balances]:
        start = time.perf_counter()
        try:
            model = estimator(random_state=0, **setting).fit(x, y)
            seconds = time.perf_counter() - start
            error = neighbour_error(model.transform(x), y, model.transform(queries), truth)
        except (ArithmeticError, RuntimeError, ValueError):
            continue
        return Fit(seconds, error, not setting)
    return None


def our_fit(program: str, learner: str, split: Split) -> Fit:
    with tempfile.TemporaryDirectory() as root:
        done = run_once([program, learner, str(save_split(split, Path(root)))], 1, 600)
    return Fit(done.seconds, 100 if done.error is None else done.error)


def print_means(name: str, pairs: list[tuple[Fit, Fit | None]]) -> None:
    """The two sides are compared on the folds for which both have a model."""
    both = [(ours, theirs) for ours, theirs in pairs if theirs]
    cells = [f"{sum(theirs.at_defaults for _, theirs in both)}, {len(both)} of {len(pairs)}"]
    if both:
        sides = [[fit for fit, _ in both], [fit for _, fit in both]]
        errors = [mean(fit.error for fit in side) for side in sides]
        times = [1000 * mean(fit.seconds for fit in side) for side in sides]
        cells += [f"{figure:.2f}" for figure in errors + times] + [f"{times[1] / times[0]:.1f}"]
    print_row(name, f"{mean(ours.error for ours, _ in pairs):.2f}", *cells)


def mend_their_sdml() -> None:
    """It passes cov_init, which scikit-learn 1.5 takes only in a private function."""
    solver = import_module("sklearn.covariance._graph_lasso")._graphical_lasso
    vars(import_module("metric_learn.sdml"))["graphical_lasso"] = lambda *given, **options: solver(
        *given, **options
    )[:2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="mensura-speed")
    parser.add_argument("data", type=Path)
    parser.add_argument("--learners", nargs="+", default=["sdml", "lsml", "scml", "mmc"])
    parser.add_argument("--limit", type=int, default=60, help="seconds for one of their fits")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    mend_their_sdml()
    import_module("threadpoolctl").threadpool_limits(1)

    for learner in args.learners:
        print()
        columns = ["error", "their models: at defaults, in all", "error there", "theirs"]
        print_row(learner, *columns, "ms", "theirs", "times as fast")
        print_row(*["---"] * 8)
        pairs = []
        for table in TABLES:
            splits = list(table_folds(args.data / "tables" / f"{table}.csv"))
            ours = [our_fit(args.program, learner, split) for split in splits]
            folds = list(zip(ours, their_fits(learner, splits, args.limit), strict=True))
            print_means(table, folds)
            pairs += folds
        print_means("all", pairs)


if __name__ == "__main__":
    main()
