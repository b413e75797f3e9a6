"""Text in tables beside LightGBM and logistic regression; links and duplicates beside Splink."""

import argparse
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import people
import splink_peer
from boosting import pd, print_row, run
from large import by_trees, loss_of

sklearn = {
    name: import_module(f"sklearn.{name}")
    for name in ("decomposition", "feature_extraction.text", "linear_model")
}
sparse = import_module("scipy.sparse")


def read_texts(path: Path) -> Any:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def by_text_peers(table: Any, is_test: Any) -> tuple[float, float]:
    """LightGBM on 30 axes of each text's TF-IDF, and logistic regression on the TF-IDF itself."""
    with_axes, blocks = table.copy(), []
    for name in table.columns[:-1]:
        column = table[name]
        if pd.api.types.is_numeric_dtype(column):
            ranks = column.rank(pct=True).fillna(0.5)
            blocks.append(np.column_stack([ranks, column.isna()]))
        elif column[~is_test].nunique() <= 64:
            blocks.append(pd.get_dummies(column, dummy_na=True).to_numpy(float))
        else:
            weigher = sklearn["feature_extraction.text"].TfidfVectorizer(
                analyzer="char_wb", ngram_range=(3, 4), min_df=2, sublinear_tf=True
            )
            blocks.append(weigher.fit(column[~is_test].fillna("")).transform(column.fillna("")))
            axes = (
                sklearn["decomposition"].TruncatedSVD(30, random_state=0).fit(blocks[-1][~is_test])
            )
            own = pd.DataFrame(axes.transform(blocks[-1])).add_prefix(name)
            with_axes = pd.concat([own, with_axes.drop(columns=name)], axis=1)
    x = sparse.hstack([sparse.csr_matrix(block) for block in blocks]).tocsr()
    model = sklearn["linear_model"].LogisticRegression(max_iter=1000)
    model.fit(x[~is_test], table.label[~is_test])
    linear = loss_of(model.predict_proba(x[is_test]), list(model.classes_), table, is_test)
    return by_trees("LightGBM", with_axes, is_test).loss, linear


def print_tables(program: str, data: Path, folder: Path) -> None:
    print_header("table", "`auto`", "LightGBM", "logistic regression", "over the better", "fit, s")
    ratios = []
    for path in sorted((data / "text").glob("*.csv")):
        table = pd.read_csv(path, keep_default_na=False, na_values=[""])
        is_test = np.arange(len(table)) % 5 == 0
        for name, side in ("train", ~is_test), ("test", is_test):
            read_texts(path)[side].to_csv(folder / f"{name}.csv", index=False)
        seconds = run(program, "fit train.csv -o m.npz", str(folder))[1]
        loss = run(program, "classify m.npz train.csv test.csv", str(folder))[0]["log_loss"]
        peers = by_text_peers(table, is_test)
        ratios.append(loss / min(peers))
        print_row(path.stem, *(f"{x:.4f}" for x in (loss, *peers)), f"{ratios[-1]:.3f}", seconds)
    print_row("**geometric mean**", "", "", "", f"{np.exp(np.log(ratios).mean()):.3f}", "")


def f1_of(found: Any, truth: Any) -> float:
    """In percent, on the pairs of `truth`."""
    is_found = pd.MultiIndex.from_frame(truth[["query", "document"]]).isin(found)
    is_match = truth.grade.to_numpy() == "1"
    return float(200 * (is_found & is_match).sum() / (is_found.sum() + is_match.sum()))


def b_cubed(groups: Any, entities: Any) -> float:
    rows = pd.DataFrame({"group": np.asarray(groups), "entity": np.asarray(entities), "one": 1})
    both, precision, recall = (
        rows.groupby(keys).one.transform("size")
        for keys in (["group", "entity"], "group", "entity")
    )
    precision, recall = (both / precision).mean(), (both / recall).mean()
    return float(200 * precision * recall / (precision + recall))


class LinkSet:
    def __init__(self, program: str, source: Path, folder: Path) -> None:
        self.program, self.name, self.folder = program, source.name, folder
        self.tables = [read_texts(source / f"{name}.csv") for name in ("queries", "documents")]
        self.train, self.test = (read_texts(source / f"{name}.csv") for name in ("train", "test"))
        for table, name in zip(self.tables, "qd", strict=True):
            table.to_csv(folder / f"{name}.csv", index=False)

    def run(self, line: str) -> tuple[dict[str, Any], float, float]:
        return run(self.program, line + " --id id", str(self.folder))

    def by_mensura(self, labels: Any) -> tuple[float, float, float]:
        """F1, and the seconds of `fit` and of `link`."""
        labels.to_csv(self.folder / "labels.csv", index=False)
        given = "--matches labels.csv" if len(labels) else ""
        fit_seconds = self.run(f"fit d.csv --queries q.csv {given} -o m.npz")[1]
        result, seconds, _ = self.run("link m.npz d.csv q.csv")
        found = [(each["query_id"], each["id"]) for each in result["links"]]
        return f1_of(found, self.test), fit_seconds, seconds

    def by_splink(self) -> tuple[float, float]:
        start = time.perf_counter()
        ids = [pd.Index(table.id) for table in self.tables]
        matches = self.train[self.train.grade == "1"]
        rows = {
            "query": ids[0].get_indexer(matches["query"]),
            "document": ids[1].get_indexer(matches.document),
        }
        pairs = splink_peer.link(self.tables[0], self.tables[1], rows, self.name)
        seconds = time.perf_counter() - start
        options = []
        for kept in pairs, pairs.loc[pairs.groupby("unique_id_l").match_weight.idxmax()]:
            named = pd.MultiIndex.from_arrays([ids[0][kept.unique_id_l], ids[1][kept.unique_id_r]])
            options += [named[kept.match_weight >= weight] for weight in splink_peer.WEIGHTS]
        return f1_of(max(options, key=lambda found: f1_of(found, self.train)), self.test), seconds

    def after_fifty_answers(self, seed: int) -> tuple[float, float]:
        """From the order of `--ask`, and from a random one. Only the training pairs have known
        answers: in beer, most matches have no label. So a sheet is the first 50 of those."""
        self.run("fit d.csv --queries q.csv -o plain.npz")
        asked = self.run(f"link plain.npz d.csv q.csv --ask 10000 --seed {seed}")[0]["pairs"]
        candidates = pd.DataFrame(self.run("link plain.npz d.csv q.csv --threshold 0")[0]["links"])
        candidates = candidates.rename(columns={"query_id": "query", "id": "document"})
        answers = self.train.drop_duplicates(["query", "document"])
        scores = [
            self.by_mensura(pairs[["query", "document"]].merge(answers).head(50))[0]
            for pairs in (pd.DataFrame(asked), candidates.sample(frac=1, random_state=seed))
        ]
        return scores[0], scores[1]


def print_links(program: str, data: Path, folder: Path) -> None:
    print_header(
        "set", "no labels", "50 matches", "all labels", "`fit`, s", "`link`, s", "Splink", "s"
    )
    rows = []
    for source in sorted((data / "link").iterdir()):
        own = LinkSet(program, source, folder)
        few = (own.train[own.train.grade == "1"].head(count) for count in (0, 50))
        rows.append(
            [
                *(own.by_mensura(each)[0] for each in few),
                *own.by_mensura(own.train),
                *own.by_splink(),
            ]
        )
        print_row(source.name, *(f"{x:.1f}" for x in rows[-1]))
    print_row("**mean**", *(f"{x:.1f}" for x in np.mean(rows, axis=0)))


def print_ask(program: str, data: Path, folder: Path) -> None:
    print_header("set", "50 from `--ask`", "50 random candidates")
    rows = []
    for source in sorted((data / "link").iterdir()):
        own = LinkSet(program, source, folder)
        rows.append(np.mean([own.after_fifty_answers(seed) for seed in range(5)], axis=0))
        print_row(source.name, *(f"{x:.1f}" for x in rows[-1]))
    print_row("**mean**", *(f"{x:.1f}" for x in np.mean(rows, axis=0)))


def group(program: str, folder: Path, training: Any, new: Any) -> list[float]:
    """B-cubed F1, the seconds of `fit` and of `duplicates`, and the peak MiB."""
    training.to_csv(folder / "train.csv", index=False)
    new.drop(columns="entity").to_csv(folder / "new.csv", index=False)
    fit = run(program, "fit train.csv --label entity --goal new-classes -o m.npz", str(folder))
    found = run(program, "duplicates m.npz new.csv -o groups.csv", str(folder))
    score = b_cubed(pd.read_csv(folder / "groups.csv").group, new.entity)
    return [score, fit[1], found[1], max(fit[2], found[2])]


def group_by_splink(training: Any, new: Any, name: str) -> list[float]:
    start = time.perf_counter()
    known, pairs = splink_peer.pairs_in(training, new, name)
    seconds = time.perf_counter() - start
    weight = max(
        splink_peer.WEIGHTS,
        key=lambda w: b_cubed(splink_peer.components(known, len(training), w), training.entity),
    )
    return [b_cubed(splink_peer.components(pairs, len(new), weight), new.entity), seconds]


def print_duplicates(program: str, data: Path, folder: Path) -> None:
    print_header("set", "B-cubed F1", "`fit`, s", "`duplicates`, s", "Splink", "s")
    rows = []
    for path in sorted((data / "dedupe").glob("*.csv")):
        table = read_texts(path)
        training, new = (table[table.entity.astype(int) % 2 == side] for side in (0, 1))
        rows.append(
            group(program, folder, training, new)[:3] + group_by_splink(training, new, path.stem)
        )
        print_row(path.stem, *(f"{x:.2f}" for x in rows[-1]))
    print_row("**mean**", *(f"{x:.2f}" for x in np.mean(rows, axis=0)))


def review(program: str, folder: Path, table: Any, seed: int) -> list[float]:
    """B-cubed F1 with no labels and after one sheet of 50 answers, and the seconds of the first."""
    table.drop(columns="entity").to_csv(folder / "t.csv", index=False)

    def score(labels: str) -> tuple[float, float]:
        fit = run(
            program, f"fit t.csv --method tokens {labels} --seed {seed} -o m.npz", str(folder)
        )
        found = run(program, "duplicates m.npz t.csv -o groups.csv", str(folder))
        return b_cubed(pd.read_csv(folder / "groups.csv").group, table.entity), fit[1] + found[1]

    plain, seconds = score("")
    run(program, f"duplicates m.npz t.csv --ask 50 --seed {seed} -o sheet.csv", str(folder))
    sheet = pd.read_csv(folder / "sheet.csv")
    first, second = (table.entity.to_numpy()[sheet[side]] for side in ("first_row", "second_row"))
    sheet.assign(similar=(first == second).astype(int)).to_csv(folder / "sheet.csv", index=False)
    return [plain, score("--pairs sheet.csv")[0], seconds]


def print_review(program: str, data: Path, folder: Path) -> None:
    print_header("set", "no labels", "50 answers", "s", "Splink's EM", "at its best cut", "s")
    rows = []
    for path in sorted((data / "dedupe").glob("*.csv")):
        table = read_texts(path)
        own = np.mean([review(program, folder, table, seed) for seed in range(5)], axis=0)
        start = time.perf_counter()
        linker = splink_peer.trained_without_labels(table.drop(columns="entity"), path.stem)
        pairs = splink_peer.scored_pairs(linker)
        seconds = time.perf_counter() - start
        scores = {
            weight: b_cubed(splink_peer.components(pairs, len(table), weight), table.entity)
            for weight in splink_peer.WEIGHTS
        }
        rows.append([*own, scores[0], max(scores.values()), seconds])
        print_row(path.stem, *(f"{x:.1f}" for x in rows[-1]))
    print_row("**mean**", *(f"{x:.1f}" for x in np.mean(rows, axis=0)))


def print_growth(program: str, _: Path, folder: Path) -> None:
    print_header("records", "B-cubed F1", "`fit`, s", "`duplicates`, s", "MiB")
    training = pd.DataFrame(people.made_up_records(20_000, 1), columns=people.COLUMNS)
    for count in 100_000, 1_000_000:
        new = pd.DataFrame(people.made_up_records(count, 2), columns=people.COLUMNS)
        print_row(f"{count:,}", *(f"{x:.2f}" for x in group(program, folder, training, new)))
        if count == 100_000:
            score, seconds = group_by_splink(training, new, "people")
            print_row(f"{count:,}, by Splink", f"{score:.2f}", "", f"{seconds:.2f}", "")


PARTS = {
    "tables": print_tables,
    "links": print_links,
    "ask": print_ask,
    "duplicates": print_duplicates,
    "review": print_review,
    "growth": print_growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("data", type=Path, help="a folder that holds text/, link/ and dedupe/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    for name in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](args.program, args.data, Path(folder))


if __name__ == "__main__":
    main()
