"""With no options, the program is right or it refuses."""

import datetime
import itertools

import numpy as np
from program import ProgramTest


def visits(rng, subjects, first=0):
    """Eight visits each. The class follows a subject's first column, with much noise."""
    places = rng.normal(size=(subjects, 6))
    classes = np.where(places[:, 0] + rng.normal(size=subjects) > 0, "a", "b")
    x = np.repeat(places, 8, axis=0) + 0.15 * rng.normal(size=(8 * subjects, 6))
    who = [f"P{first + i // 8}" for i in range(8 * subjects)]
    return {"who": np.array(who), **columns_of(x), "label": np.repeat(classes, 8)}


def columns_of(x):
    return {f"x{j}": x[:, j].round(3) for j in range(x.shape[1])}


def rows_of(columns, rows):
    return {name: np.asarray(cells)[rows] for name, cells in columns.items()}


def without(columns, name):
    return {key: cells for key, cells in columns.items() if key != name}


class Defaults(ProgramTest):
    def setUp(self):
        super().setUp()
        self.rng = np.random.default_rng(0)

    def table(self, name, columns, header=True):
        lines = [columns] * header + list(zip(*columns.values(), strict=True))
        self.write(name, "".join(",".join(map(str, line)) + "\n" for line in lines))

    def blobs(self, rows, classes=3, columns=4):
        labels = np.arange(rows) % classes
        centres = 4 * np.random.default_rng(1).normal(size=(classes, columns))
        return {
            **columns_of(centres[labels] + self.rng.normal(size=(rows, columns))),
            "label": labels,
        }

    def promised(self, line, method="auto"):
        found = self.result(f"compare {line} --methods {method}")
        return found["methods"][-1]["error_percent"], " ".join(found["report"])

    def error_on_new_rows(self, options=""):
        self.result(f"fit t.csv {options} -o m.npz")
        return self.result("classify m.npz t.csv q.csv")["error_percent"]

    def embedded(self, name):
        self.result(f"embed m.npz {name} -o e.npy")
        return self.load("e.npy")


class HoldOuts(Defaults):
    def test_rows_that_are_equal_by_chance_are_no_copies(self):
        kinds = np.array(list(itertools.product(["up", "mid", "low"], "fm", ["young", "old"])))
        sizes = self.rng.integers(80, 140, 12)
        rates = np.round(self.rng.choice([0.15, 0.3, 0.8], 12) * sizes) / sizes
        labels = [
            i < round(rate * n) for n, rate in zip(sizes, rates, strict=True) for i in range(n)
        ]
        columns = dict(zip(["deck", "sex", "age"], kinds.T, strict=True))
        self.table("t.csv", rows_of(columns, np.repeat(range(12), sizes)) | {"label": labels})
        self.table("kinds.csv", columns)
        least = 100 * np.minimum(rates, 1 - rates) @ sizes / sizes.sum()
        self.assertAlmostEqual(self.promised("t.csv")[0], least, delta=4)
        self.assertEqual(self.result("fit t.csv -o m.npz")["method"], "auto")
        found = self.result("classify m.npz t.csv kinds.csv --probabilities")["predictions"]
        np.testing.assert_allclose([row["probability of True"] for row in found], rates, atol=0.05)

    def test_subjects_in_runs_are_held_out_whole(self):
        self.table("t.csv", without(visits(self.rng, 90), "who"))
        self.table("q.csv", without(visits(self.rng, 300), "who"))
        promised, report = self.promised("t.csv")
        self.assertIn("contiguous runs", report)
        self.assertAlmostEqual(promised, self.error_on_new_rows(), delta=12)

    def test_a_column_of_subjects_is_named_or_found(self):
        known = rows_of(visits(self.rng, 90), self.rng.permutation(720))
        self.table("t.csv", known)
        self.table("q.csv", without(visits(self.rng, 300), "who"))
        promised, report = self.promised("t.csv --groups who")
        self.assertIn('each group in column "who"', report)
        self.assertAlmostEqual(promised, self.error_on_new_rows("--groups who"), delta=12)

        named = self.promised("t.csv --groups who", "lfda")[0]
        self.assertAlmostEqual(self.promised("t.csv", "lfda")[0], named, delta=3)
        numbers = [who[1:] for who in known["who"]]
        self.table("numbered.csv", {"PatientID": numbers} | without(known, "who"))
        self.assertAlmostEqual(self.promised("numbered.csv", "lfda")[0], named, delta=3)
        self.assertEqual(self.promised("t.csv --id who", "lfda")[0], named)
        self.table("plain.csv", without(known, "who"))
        self.write("who.txt", "\n".join(known["who"]))
        self.assertEqual(self.promised("plain.csv --groups who.txt", "lfda")[0], named)
        self.assertLess(self.promised("plain.csv", "lfda")[0], named - 10)

        for options in [
            "--method nca --early-stopping",
            "--tune --method lfda",
            "--method adapter",
        ]:
            with self.subTest(options):
                fitted = self.result(f"fit t.csv --groups who {options} -o m.npz")
                self.assertIn('each group in column "who"', " ".join(fitted["report"]))
        self.refused("fit t.csv --groups whom -o m.npz", '"whom"')
        self.refused("fit t.csv --groups label -o m.npz", "--goal")
        self.refused("fit t.csv --time who -o m.npz", '"who"', "no date")

    def test_readings_in_order_of_their_date_are_tested_on_the_latest(self):
        walks = np.cumsum(self.rng.normal(size=(2000, 5)), axis=0)
        start = datetime.date(2020, 1, 1)
        readings = {
            "when": [start + datetime.timedelta(days=i // 4) for i in range(2000)],
            **columns_of(walks + self.rng.normal(size=walks.shape)),
            "label": (np.sin(np.cumsum(0.3 * self.rng.normal(size=2000))) > 0).astype(int),
        }
        self.table("t.csv", rows_of(readings, np.arange(1000)))
        self.table("q.csv", rows_of(readings, np.arange(1000, 2000)))
        promised, report = self.promised("t.csv")
        self.assertIn('the latest rows, by their time in column "when"', report)
        self.assertGreater(promised, self.error_on_new_rows() - 12)

        self.table("shuffled.csv", rows_of(readings, self.rng.permutation(1000)))
        in_order = self.promised("t.csv", "euclidean")[0]
        self.assertAlmostEqual(self.promised("shuffled.csv --time when", "euclidean")[0], in_order)

    def test_a_table_that_is_merely_sorted_gets_the_estimate_of_its_shuffled_self(self):
        x = self.rng.uniform(-3, 3, size=(600, 3))
        columns = columns_of(x) | {"label": (np.sin(3 * x[:, 0]) > 0).astype(int)}
        self.table("shuffled.csv", columns)
        self.table("t.csv", rows_of(columns, np.argsort(x[:, 0])))
        promised, report = self.promised("t.csv")
        self.assertIn("at random", report)
        self.assertAlmostEqual(promised, self.promised("shuffled.csv")[0], delta=4)

    def test_queries_are_held_out_by_their_group_or_their_time(self):
        x = self.rng.normal(size=(200, 8))
        self.table("d.csv", columns_of(x))
        asking = columns_of(x + self.rng.normal(size=x.shape) * np.arange(8) / 4)
        self.table("q.csv", asking | {"topic": np.arange(200) % 20, "asked": np.arange(200) // 2})
        for flag, column in [("--groups", "topic"), ("--time", "asked")]:
            fitted = self.result(f"fit d.csv --queries q.csv {flag} {column} -o m.npz")
            self.assertEqual(fitted["inputs"], 8)
            self.assertIn(f'column "{column}"', " ".join(fitted["report"]))


class Inputs(Defaults):
    def test_a_column_that_counts_the_rows_is_no_input(self):
        known = rows_of(self.blobs(90), np.argsort(np.arange(90) % 3, kind="stable"))
        for name, header, first in [("Id", True, 0), ("n", True, 1000), ("n", False, 1)]:
            self.table("t.csv", {name: first + np.arange(90)} | known, header)
            self.table("later.csv", {name: 5000 + np.arange(90)} | without(known, "label"), header)
            for method in ["auto", "nca", "rkml"] + ["euclidean"] * header:
                with self.subTest(name=name, header=header, method=method):
                    self.result(f"fit t.csv --method {method} -o m.npz")
                    np.testing.assert_array_equal(
                        self.embedded("later.csv"), self.embedded("t.csv")
                    )

        for steps in np.full(90, 10), self.rng.integers(1, 500, 90):
            self.table("t.csv", {"n": np.cumsum(steps)} | known)
            self.refused("fit t.csv -o m.npz", '"n"', "sorted by class", "--ignore")

        x = np.column_stack([np.arange(90), known["x0"], known["x1"]])
        self.save(x=x, y=known["label"], later=x + np.array([90, 0, 0]))
        self.result("fit x.npy --labels y.npy --method lfda -o m.npz")
        np.testing.assert_array_equal(self.embedded("later.npy"), self.embedded("x.npy"))

    def test_a_copy_of_the_supervision_is_no_input_whatever_it_is_called(self):
        known = self.blobs(90)
        labels = known["label"]
        self.save(y=labels + 10, values=labels * 1.5)
        self.write("pairs.csv", "a,b,similar\n" + "".join(f"{i},{i + 3},1\n" for i in range(87)))
        self.table("t.csv", {"label": labels} | without(known, "label"))
        self.assertEqual(self.result("fit t.csv --labels y.npy -o m.npz")["inputs"], 4)
        for supervision in ["--pairs pairs.csv", "--queries t.csv", "--target x0"]:
            with self.subTest(supervision):  # No label is needed, so its name says nothing.
                schema = self.result(f"fit t.csv {supervision} -o m.npz")["schema"]
                self.assertEqual(schema[0]["role"], "input")
        self.table("t.csv", without(known, "label") | {"species": labels})
        self.assertEqual(self.result("fit t.csv --labels y.npy -o m.npz")["inputs"], 4)
        self.table("t.csv", {"price": labels * 1.5} | without(known, "label"))
        self.assertEqual(self.result("fit t.csv --targets values.npy -o m.npz")["inputs"], 4)

    def test_numbers_whose_order_says_nothing_are_categories(self):
        codes = self.rng.choice(9000, 30, replace=False)
        area, size = self.rng.integers(30, size=(2, 600))
        labels = (self.rng.normal(size=30)[area] + (size - 15) / 10 > 0).astype(int)
        self.table("t.csv", {"area": codes[area], "size": size, "label": labels})
        found = self.result("fit t.csv --method lfda -o m.npz")["encoder"]
        self.assertEqual([column["type"] for column in found], ["category", "number"])

    def test_columns_that_hardly_vary_are_not_magnified(self):
        def spectra(rows):
            labels = np.arange(rows) % 4
            peaks = np.random.default_rng(1).normal(size=(4, 20))[labels]
            x = [
                peaks + self.rng.normal(size=peaks.shape),
                0.01 * self.rng.normal(size=(rows, 100)),
            ]
            return columns_of(np.hstack(x)) | {"label": labels}

        self.table("t.csv", spectra(100))
        self.table("q.csv", spectra(400))
        for method in ["auto", "nca", "lfda"]:
            with self.subTest(method):
                self.assertLess(self.error_on_new_rows(f"--method {method}"), 7)
        self.assertGreater(self.error_on_new_rows("--method lfda --scaling standardize"), 10)

    def test_records_that_differ_in_a_new_category_are_no_duplicates(self):
        self.table(
            "t.csv",
            {"city": np.array(["Oslo", "Bern", "Rome"])[np.arange(90) // 2 % 3]} | self.blobs(90),
        )
        self.write("q.csv", "city,x0,x1,x2,x3\nLima,1,1,1,1\nBaku,1,1,1,1\nLima,1,1,1,1\n")
        self.result("fit t.csv -o m.npz")
        self.assertEqual(self.result("duplicates m.npz q.csv --distance 0.01")["rows_in_groups"], 2)


class Answers(Defaults):
    def test_good_embeddings_with_few_matches_stay_good(self):
        documents = self.rng.normal(size=(700, 64))
        queries = documents + 1.5 * self.rng.normal(size=documents.shape)
        self.save(d=documents[:60], q=queries[:60], new_d=documents[60:], new_q=queries[60:])
        self.result("fit d.npy --queries q.npy -o m.npz")
        found = self.result("evaluate m.npz new_d.npy new_q.npy")["mean_reciprocal_rank"]
        cosines = queries[60:] @ (documents[60:].T / np.linalg.norm(documents[60:], axis=1))
        ranks = (cosines >= np.diag(cosines)[:, None]).sum(axis=1)
        self.assertGreater(found, np.mean(1 / ranks) - 0.01)

    def test_a_class_of_one_row_wins_its_neighbourhood(self):
        rows = self.blobs(1000, classes=20, columns=12)
        is_small = rows["label"] >= 10
        self.table(
            "t.csv", rows_of(rows, np.where(is_small, np.arange(1000) < 20, np.arange(1000) < 600))
        )
        self.table("q.csv", rows_of(rows, is_small & (np.arange(1000) >= 600)))
        for method in ["auto", "euclidean"]:
            self.assertLessEqual(self.error_on_new_rows(f"--method {method}"), 10)

    def test_a_model_remembers_its_mark_for_unlabelled_rows(self):
        known = self.blobs(200)
        self.table("t.csv", known | {"label": np.where(np.arange(200) < 30, known["label"], -1)})
        self.table("q.csv", self.blobs(60))
        self.assertLess(self.error_on_new_rows("--unlabelled -1"), 10)
        self.assertEqual(self.result("index m.npz t.csv -o i.npz")["classes"], 3)
        self.assertLess(self.result("classify i.npz t.csv")["error_percent"], 10)

    def test_reversed_pairs_are_refused(self):
        self.table("t.csv", self.blobs(90))
        pairs = (f"{i},{i + step},{int(step != 3)}\n" for i in range(87) for step in (1, 3))
        self.write("pairs.csv", "first,second,label\n" + "".join(pairs))
        self.refused("fit t.csv --pairs pairs.csv -o m.npz", "reversed", "1 must stand for similar")

    def test_a_model_file_holds_no_training_row(self):
        flags = {name: self.rng.integers(2, size=200) for name in "abcdefghijklmnopqrst"}
        self.table("t.csv", flags | {"label": flags["a"] ^ flags["b"]})
        landmarks = []
        for method in ["auto", "rkml", "adaptive-rkml"]:  # Auto may or may not choose a kernel.
            self.result(f"fit t.csv --method {method} -o m.npz")
            with self.load("m.npz") as model:
                landmarks += [model[name] for name in model.files if name.endswith("landmarks")]
        self.assertGreaterEqual(len(landmarks), 2)
        for points in landmarks:
            from_an_end = np.minimum(points - points.min(axis=0), points.max(axis=0) - points)
            is_mixed = from_an_end > 0.01 * np.ptp(points, axis=0)
            self.assertTrue(is_mixed.any(axis=1).all())
