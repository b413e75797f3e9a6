"""Every job through C++, Python and the command, beside its fastest peer; the worst ratio first.

A ratio is our time over the peer's, so below 1 we are ahead. The command reads its files and its
model, so beside it the peer does too. All runs on one core.
"""

import argparse
import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import job_inputs as made
import mensura
import numpy as np
from job_inputs import Input, pd, sparse
from job_peers import Flat, LargeMargin, Panorama, Splink, Steps, Trees, faiss, sklearn
from peer import choose_blas

# For each job: what it is given, its call in Python, and its command. `one` is a single query.
JOBS: dict[str, tuple[str, Callable[[Any, Any], Any] | None, str]] = {
    "predict": ("queries", lambda m, x: m.predict(x), "{answer} model.npz {queries} -o out.csv"),
    "predict_one": ("one", lambda m, x: m.predict(x), "{answer} model.npz {one} -o out.csv"),
    "intervals": (
        "queries",
        lambda m, x: m.predict_interval(x, 0.9),
        "predict model.npz {queries} --coverage 0.9 -o out.csv",
    ),
    "reasons": (
        "one",
        lambda m, x: m.cases(x),
        "classify kept.npz {one} --neighbours 3 --reasons 3",
    ),
    "explain": ("queries", lambda m, x: m.explain(x), "explain model.npz {queries}"),
    "explain_pair": ("two", lambda m, x: m.explain(x[:1], x[1:]), "explain model.npz {two} 0 1"),
    "compare": (
        "all",
        lambda _, data: mensura.compare(data.known, data.y, methods=["auto"]),
        "compare {known} --labels y.npy --methods auto",
    ),
    "embed": ("queries", lambda m, x: m.transform(x), "embed model.npz {queries} -o out.npy"),
    "embed_one": ("one", lambda m, x: m.transform(x), "embed model.npz {one} -o out.npy"),
    "evaluate": (
        "all",
        lambda m, data: m.evaluate_retrieval(data.known, data.y),
        "evaluate model.npz {known} --labels y.npy",
    ),
    "cluster": ("all", None, "cluster model.npz {known} -k 8 -o out.csv"),
    "search": ("queries", lambda m, x: m.search(x, 10), "search model.npz {queries} -o out.csv"),
    "search_one": ("one", lambda m, x: m.search(x, 10), "search model.npz {one} -o out.csv"),
    "load": ("nothing", lambda _, __: mensura.load("model.npz"), ""),
    "add": ("one", lambda m, x: m.add(x), "index model.npz {one} -o more.npz"),
    "remove": (
        "one",
        lambda m, _: m.remove([m.n_samples_fit_ - 1]),
        "remove model.npz --ids ids.txt -o fewer.npz",
    ),
    "link": ("queries", lambda m, x: m.link(x), "link model.npz {queries} -o out.csv"),
    "duplicates": (
        "all",
        lambda m, data: m.duplicates(data.known),
        "duplicates model.npz {known} -o out.csv",
    ),
}
# For each role of y: the estimator, and the command that answers. A learner keeps no rows.
ROLES: dict[str, tuple[Callable[[Any], Any], str]] = {
    "labels": (mensura.KnnClassifier, "classify"),
    "targets": (mensura.KnnRegressor, "predict"),
    "tags": (mensura.Annotator, "annotate"),
    "learner": (lambda learner: learner, ""),
    "none": (mensura.NeighbourIndex, ""),
    "records": (lambda _: mensura.Matcher(), ""),
}


Peers = Sequence[Callable[[Input], Any]]


@dataclass
class Case:
    name: str
    make: Callable[[], Input]
    role: str
    method: str
    peers: Peers
    jobs: str = ""  # Besides the fit.
    settings: dict[str, Any] = field(default_factory=dict)


def steps(*paths: str, **options: Any) -> Peers:
    """The options are those of the first step."""
    return [lambda data: Steps([sklearn(paths[0], **options), *map(sklearn, paths[1:])], data)]


def kernel_ridge(landmarks: int) -> Peers:
    features = sklearn("kernel_approximation.Nystroem", n_components=landmarks, random_state=0)
    ridge = sklearn("linear_model.Ridge", alpha=0.01, fit_intercept=False, copy_X=False)
    return [partial(Steps, [features, ridge])]


def table_cases() -> Iterator[Case]:
    answers = "predict predict_one reasons explain explain_pair"
    for count, width, more in (1000, 12, " compare"), (50_000, 30, ""), (1500, 600, ""):
        name, make = f"table, {count:,} × {width}", partial(made.table, count, width)
        yield Case(name, make, "labels", "auto", [Trees], answers + more)
        if width < 100:
            targets = partial(make, 1)
            yield Case(f"{name}, targets", targets, "targets", "auto", [Trees], "predict intervals")
    logistic = "linear_model.LogisticRegression"
    for count in 1000, 20_000:
        for name, rows, role, peers in [
            (
                "texts",
                made.texts,
                "labels",
                steps("feature_extraction.text.TfidfVectorizer", logistic),
            ),
            (
                "sparse rows",
                made.word_counts,
                "labels",
                steps("feature_extraction.text.TfidfTransformer", "svm.LinearSVC"),
            ),
            ("embeddings", made.embeddings, "labels", steps(logistic, C=20)),
            (
                "tagged rows",
                made.tagged,
                "tags",
                kernel_ridge(1000),
            ),
        ]:
            yield Case(f"{count:,} {name}", partial(rows, count), role, "auto", peers, "predict")
        records = partial(made.records, 5 * count)
        yield Case(
            f"{5 * count:,} records", records, "records", "tokens", [Splink], "duplicates link"
        )


def learner_cases() -> Iterator[Case]:
    nca = steps("neighbors.NeighborhoodComponentsAnalysis")
    for count, width in (500, 10), (3000, 30):
        for method, peers in ("cdml", nca), ("nca", nca), ("lmnn", [LargeMargin]):
            yield Case(
                f"{count:,} × {width}",
                partial(made.numbers, count, width),
                "learner",
                method,
                peers,
            )
    for count, width in (1000, 20), (18_750, 384):
        name, make = f"{count:,} × {width}", partial(made.numbers, count, width)
        jobs = "embed embed_one" + (" evaluate cluster" if width < 100 else "")
        yield Case(
            name, make, "learner", "whitening", steps("decomposition.PCA", whiten=True), jobs
        )
        lda = steps("discriminant_analysis.LinearDiscriminantAnalysis", solver="eigen")
        yield Case(name, make, "learner", "lfda", lda)
    for name, make, count, width in [
        ("1,000 × 20", partial(made.numbers, 1000, 20), 300, 20),
        ("Fashion-MNIST", partial(made.pictures), 4000, 784),
    ]:
        same = {"landmarks": count, "bandwidth": width, "ridge": 0.01, "landmark_choice": "random"}
        yield Case(
            name,
            make,
            "learner",
            "rkml",
            kernel_ridge(count),
            "embed",
            same | {"scaling": "none"},
        )


def search_cases(data: Path) -> Iterator[Case]:
    exact: list[Callable[[Input], Any]] = [Flat]
    exact += [partial(Panorama, levels, batch) for levels in (8, 12, 24) for batch in (128, 1024)]
    for name, count in [
        ("banking77.train", 100),
        ("banking77.train", 100_000),
        ("grocery", 100_000),
        ("medquad.documents", 100_000),
    ]:
        make = partial(made.vectors, data / "embeddings" / f"{name}.npy", count)
        peers = exact if count > 100 else exact[:1]
        yield Case(
            f"{count:,} from {name.split('.')[0]}",
            make,
            "none",
            "euclidean",
            peers,
            "search search_one load add remove",
            {"scaling": "none"},
        )


def seconds_of(call: Callable[[int], Any]) -> float:
    """The median of as many calls as fit in about a third of a second."""
    times: list[float] = []
    while sum(times) < 0.3 and len(times) < 99:
        start = time.perf_counter()
        call(len(times))
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def save_rows(name: str, rows: Any) -> str:
    if isinstance(rows, pd.DataFrame):
        rows.to_csv(f"{name}.csv", index=False)
        return f"{name}.csv"
    if sparse.issparse(rows):
        sparse.save_npz(name, rows, compressed=False)
        return f"{name}.npz"
    np.save(name, rows)
    return f"{name}.npy"


class Run:
    """One case, in the current folder. Each side gives the seconds of the fit and of each job."""

    def __init__(self, case: Case) -> None:
        self.case, self.jobs, self.data = case, case.jobs.split(), case.make()
        known, queries = self.data.known, self.data.queries
        parts = {"known": known, "queries": queries, "one": queries[:1], "two": queries[:2]}
        self.files = {name: save_rows(name, rows) for name, rows in parts.items()}
        np.save("y.npy", self.data.y)
        Path("ids.txt").write_text("0\n", encoding="utf-8")

    def time_job(self, job: str, call: Callable[[Any], Any], queries: Any) -> float:
        size = {"one": 1, "two": 2}.get(JOBS[job][0])
        whole = queries if JOBS[job][0] == "queries" else self.data
        given = [queries[i : i + size] if size else whole for i in range(99)]
        if size:
            call(given[-1])  # The first call may prepare for the others.
        return seconds_of(lambda i: call(given[i]))

    def in_python(self) -> dict[str, float]:
        case = self.case
        names = {"euclidean": "ScaledEuclidean", "tokens": "Auto"}
        learner = getattr(mensura, names.get(case.method, case.method.title()))(**case.settings)
        model = ROLES[case.role][0](learner)
        y = None if case.role in {"none", "records"} else self.data.y
        kept = {"keep_columns": "*"} if "reasons" in self.jobs else {}
        times = {"fit": seconds_of(lambda _: model.fit(self.data.known, y, **kept))}
        model.save("model.npz")
        for job in self.jobs:
            if call := JOBS[job][1]:
                times[job] = self.time_job(job, partial(call, model), self.data.queries)
        return times

    def in_cpp(self, program: str) -> dict[str, float]:
        settings = [f"{k}={v}" for k, v in self.case.settings.items()]
        words = [self.files["known"][-3:], self.case.role, self.case.method, *settings, *self.jobs]
        printed = subprocess.check_output([f"{program}-jobs", *words], text=True)
        return {job: float(value) for job, value in map(str.split, printed.splitlines())}

    def by_command(self, program: str) -> dict[str, float]:
        def run(*lines: str) -> float:
            answer = ROLES[self.case.role][1]
            calls = [[program, *line.format(answer=answer, **self.files).split()] for line in lines]
            return seconds_of(
                lambda _: [subprocess.run(call, check=True, capture_output=True) for call in calls]
            )

        role = self.case.role
        y = {"learner": "--labels y.npy", "none": "", "records": ""}.get(role, f"--{role} y.npy")
        settings = " ".join(f"--{k.replace('_', '-')} {v}" for k, v in self.case.settings.items())
        fit = [f"fit {{known}} {y} --method {self.case.method} {settings} -o model.npz"]
        if role != "learner":
            index = f"index metric.npz {{known}} {y}"
            fit = [fit[0].replace("model", "metric"), f"{index} -o model.npz"]
        seconds = run(*fit)
        if "reasons" in self.jobs:
            run(f"{index} --keep-columns * -o kept.npz")
        return {"fit": seconds} | {job: run(JOBS[job][2]) for job in self.jobs if JOBS[job][2]}

    def by_peer(self, make: Callable[[Input], Any]) -> Iterator[tuple[str, str, float, float]]:
        """Each job with the peer's name, its seconds, and those with its files."""

        def reading(part: str) -> float:
            readers = {"csv": pd.read_csv, "npy": np.load, "npz": sparse.load_npz}
            file = self.files.get(part, self.files["known"])
            return seconds_of(lambda _: readers[file[-3:]](file))

        fitted: list[Any] = [None]
        seconds = seconds_of(lambda _: fitted.__setitem__(0, make(self.data)))
        peer, file = fitted[0], Path("peer.pickle")
        saving = seconds_of(lambda _: file.write_bytes(pickle.dumps(peer)))
        loading = seconds_of(lambda _: pickle.loads(file.read_bytes()))
        yield "fit", peer.name, seconds, seconds + reading("known") + saving
        queries = getattr(peer, "prepared", lambda rows: rows)(self.data.queries)
        for job in self.jobs:
            if job == "load":
                yield job, peer.name, loading, loading
            elif call := getattr(peer, job, None):
                seconds = self.time_job(job, call, queries)
                files = reading(JOBS[job][0]) + loading + saving * (job in {"add", "remove"})
                yield job, peer.name, seconds, seconds + files


def lines_of(case: Case, program: str) -> Iterator[tuple[float, str]]:
    """Each with its worst ratio."""
    run = Run(case)
    sides = run.in_cpp(program), run.in_python(), run.by_command(program)
    theirs = [each for make in case.peers for each in run.by_peer(make)]
    for job in "fit", *run.jobs:
        seconds, name = min((each[2], each[1]) for each in theirs if each[0] == job)
        beside = seconds, seconds, min(each[3] for each in theirs if each[0] == job)
        ratios = [side.get(job, np.nan) / peer for side, peer in zip(sides, beside, strict=True)]
        title = f"fit `{case.method}`" if job == "fit" else job.replace("_", " ")
        cells = [title, case.name, name, f"{float(f'{1000 * seconds:.3g}'):,g}"]
        cells += ["" if np.isnan(ratio) else f"{ratio:.3g}" for ratio in ratios]
        yield np.nanmax(ratios), f"| {' | '.join(cells)} |"
    if case.peers[0] is Flat and len(case.peers) > 1:
        print_approximate(case.name, run, sides[1]["search_one"])


def print_approximate(name: str, run: Run, ours: float) -> None:
    """What exactness costs: RaBitQ's fast scan, with an exact second pass over its best rows."""
    rows, queries = run.data.known, run.data.queries
    index = faiss.index_factory(rows.shape[1], "RR,RaBitQfs,RFlat")
    index.train(rows)
    index.add(rows)
    exact = Flat(run.data).search(queries)
    for index.k_factor in 4, 16:
        found = index.search(queries, 10)[1]
        recall = np.mean([np.isin(a, b) for a, b in zip(exact, found, strict=True)])
        seconds = run.time_job("search_one", lambda row: index.search(row, 10), queries)
        print(
            f"{name}: RaBitQ with {10 * index.k_factor:.0f} candidates finds {recall:.1%},"
            f" and our one query takes {ours / seconds:.2f} of its time"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("data", type=Path, help="a folder that holds embeddings/")
    parser.add_argument("--only", default="", help="the cases whose method or input holds this")
    args = parser.parse_args()
    if len(cores := os.sched_getaffinity(0)) > 1:  # The peers count them as they are imported.
        os.sched_setaffinity(0, {max(cores)})
        os.execv(sys.executable, sys.orig_argv)
    choose_blas("FAISS")
    warnings.simplefilter("ignore")
    lines = []
    for case in [*table_cases(), *learner_cases(), *search_cases(args.data.resolve())]:
        if args.only not in f"{case.method} {case.name}":
            continue
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for line in lines_of(case, args.program):
                print(line[1], file=sys.stderr)
                lines.append(line)
    print("\n| job | input | peer | its ms | C++ | Python | command |\n" + "| --- " * 7 + "|")
    for _, text in sorted(lines, reverse=True):
        print(text)


if __name__ == "__main__":
    main()
