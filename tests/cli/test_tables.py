"""Raw tables: text, gaps, dates and ids, from the file to explained neighbours."""

import csv
import xml.etree.ElementTree as ET

import numpy as np
from program import IRIS, ProgramTest, start_example

GERMAN = IRIS.with_name("german.csv")
PLAN = "<plan> & =co"


def customers(count, seed):
    """They leave if they are young on the basic plan, or old on another. The rest is noise."""
    random = np.random.default_rng(seed)
    for i in range(count):
        age, plan = random.integers(18, 80), random.choice(["basic", "plus", "max"])
        yield {
            "customer": f"C{seed}-{i}",
            "age": age,
            PLAN: plan,
            "city": f"town {random.integers(30)}",
            "income": "" if i % 7 == 0 else round(random.lognormal(10, 1)),
            "joined": np.datetime64("2020-01-01") + random.integers(2000),
            "left": "yes" if (age < 45) == (plan == "basic") else "no",
        }


def prices(count, seed):
    for row in customers(count, seed):
        yield {"price": row["age"] * (2 if row[PLAN] == "max" else 1), **row}


class Tables(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write_table("train.csv", customers(300, 1))
        self.write_table("new.csv", customers(200, 2))

    def write_table(self, name, rows):
        rows = list(rows)
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

    def types(self, result):
        return {column["column"]: column["type"] for column in result["encoder"]}

    def test_auto_learns_from_the_file_and_says_what_it_did(self):
        fitted = self.result("fit train.csv --method auto -o m.npz")
        kinds = ["id", "number", "category", "category", "number", "date"]
        self.assertEqual(list(self.types(fitted).values()), kinds)
        self.assertIn('"customer" looks like an id', fitted["warnings"][0])
        self.assertRegex(" ".join(fitted["report"]), "encoded 6 columns.*tried: .*chose")
        self.assertLess(fitted["held_out"]["learned"], fitted["held_out"]["untrained"] / 2)
        info = self.result("info m.npz")
        self.assertEqual(
            [info[k] for k in ("format_version", "vote", "precision")], [4, "soft", "float"]
        )

        found = self.result("classify m.npz train.csv new.csv --probabilities")
        truth = np.array([row["left"] == "yes" for row in customers(200, 2)])
        yes = np.array([row["probability of yes"] for row in found["predictions"]])
        self.assertLess(found["error_percent"], 6)
        self.assertAlmostEqual(found["error_percent"], 100 * np.mean((yes > 0.5) != truth))
        self.assertAlmostEqual(found["log_loss"], -np.log(np.where(truth, yes, 1 - yes)).mean())
        no = np.array([row["probability of no"] for row in found["predictions"]])
        above = np.mean([np.sign(each[truth][:, None] - each[~truth]) for each in (yes, -no)])
        self.assertAlmostEqual(found["auc"], (above + 1) / 2)
        self.assertEqual(sum(cell["rows"] for cell in found["confusion"]), 200)

    def test_a_table_with_next_to_no_errors_keeps_some_doubt(self):
        self.write_table("many.csv", customers(2000, 99))
        self.result("fit train.csv -o m.npz")
        self.assertLess(self.result("classify m.npz train.csv many.csv")["log_loss"], 0.07)

    def test_every_method_and_command_takes_the_table(self):
        slow = ["cdml --steps 20", "network --epochs 3 --width 16"]
        for method in ["euclidean", *slow, "rkml", "adaptive-rkml", "pca", "lfda"]:
            fitted = self.result(f"fit train.csv --label left --method {method} -o m.npz")
            self.assertIn("encoded 6 columns", fitted["report"][0])
        self.result("refine m.npz --rule identity -o m.npz2")
        self.result("embed m.npz2 new.csv -o e.npy")
        self.result("embed m.npz2 train.csv -o t.npy")
        nearest = np.linalg.norm(self.load("e.npy")[:, None] - self.load("t.npy"), axis=2).argmin(1)
        found = self.result("search m.npz2 train.csv new.csv -k 1 --id customer")["neighbours"]
        self.assertEqual([line["id"] for line in found], [f"C1-{row}" for row in nearest])
        self.assertEqual(self.result("evaluate m.npz train.csv new.csv")["queries"], 200)
        self.assertEqual(self.result("plot m.npz new.csv -o p.svg")["rows"], 200)
        self.result("fit new.csv --warm-start m.npz --steps 5 -o further.npz")
        self.assertEqual(
            self.load("further.npz")["encoder.scales"].tolist(),
            self.load("m.npz")["encoder.scales"].tolist(),
        )

    def test_columns_are_found_by_name_and_unseen_values_are_counted(self):
        self.result("fit train.csv --method euclidean -o m.npz")
        self.result("embed m.npz new.csv -o a.npy")
        rows = [dict(reversed(list(row.items())[1:-1])) for row in customers(200, 2)]
        self.write_table("other.csv", rows)
        self.result("embed m.npz other.csv -o b.npy")
        np.testing.assert_array_equal(self.load("a.npy"), self.load("b.npy"))
        rows[3][PLAN] = "gold"
        self.write_table("other.csv", rows)
        (warning,) = self.result("embed m.npz other.csv -o b.npy")["warnings"]
        self.assertRegex(warning, "plan.*did not have: 1")
        self.write_table("other.csv", [{"age": 3, "city": "town 1"}])
        self.refused("embed m.npz other.csv -o b.npy", PLAN)

    def test_a_stray_word_is_named_and_flags_settle_it(self):
        rows = list(customers(300, 1))
        rows[10]["income"] = "unknown"
        self.write_table("t.csv", rows)
        fit = "fit t.csv --method euclidean -o m.npz"
        self.refused(fit, "line 12", '"income"', '"unknown"', "--missing")
        types = self.types(self.result(f"{fit} --missing unknown --categorical age --type city=id"))
        self.assertEqual(
            [types[c] for c in ("income", "age", "city")], ["number", "category", "id"]
        )
        self.result("embed m.npz t.csv -o e.npy")
        self.refused(f"{fit} --type city=town", "--type", "category")

    def test_a_message_leaves_quoted_text_as_it_is(self):
        rows = list(customers(300, 1))
        rows[10]["income"] = "the label option"
        self.write_table("t.csv", rows)
        self.refused("fit t.csv --method euclidean -o m.npz", '"the label option"', "--missing")

    def test_numbers_within_text_are_no_sign_of_a_separator(self):
        grades = ["Grades 9 to 11", "1 to 3 years of college", "none, 4", "College", "college"]
        lines = [f"{grades[i % 5]};{'town ' * (i % 3)}x;{'ab'[i % 2]}" for i in range(60)]
        self.write("t.csv", "\n".join(["school;home;label", *lines]))
        fitted = self.result("fit t.csv --method euclidean -o m.npz")
        self.assertEqual(self.types(fitted), {"school": "category", "home": "category"})

    def test_nan_in_an_array_is_a_gap_only_for_the_table_methods(self):
        x = np.random.default_rng(0).standard_normal((200, 3))
        y = (x[:, 0] > 0).astype(int)
        x[::9, 1] = np.nan
        self.save(x=x, y=y)
        self.refused("fit x.npy --labels y.npy --method cdml -o m.npz", "row 0")
        self.result("fit x.npy --labels y.npy --method adaptive-rkml -o m.npz")
        found = self.result("classify m.npz x.npy x.npy --labels y.npy --query-labels y.npy")
        self.assertLess(found["error_percent"], 3)

    def test_queries_and_documents_may_be_raw_tables(self):
        self.write_table("q.csv", [dict(reversed(row.items())) for row in customers(300, 1)])
        both = "train.csv --queries q.csv --ignore left,customer"
        for method in "auto", "adapter", "itml":
            fitted = self.result(f"fit {both} --method {method} -o m.npz")
            self.assertEqual(self.types(fitted)[PLAN], "category")
            found = self.result("search m.npz train.csv q.csv -k 1")["neighbours"]
            self.assertEqual([line["row"] for line in found], list(range(300)))
        compared = self.result(f"compare {both} --methods itml --folds 1")
        self.assertEqual(compared["methods"][1]["precision_at_1"], 1)

    def test_another_encoding_is_named(self):
        (self.folder / "t.csv").write_bytes("a,label\n1,да\n2,нет\n".encode("cp1251"))
        self.refused("fit t.csv --method euclidean -o m.npz", "line 2", "--encoding")
        self.result("fit t.csv --method euclidean --encoding windows-1251 -o m.npz")
        found = self.result("classify m.npz t.csv t.csv -k 1 --encoding windows-1251")
        self.assertEqual([row["label"] for row in found["predictions"]], ["да", "нет"])

    def test_real_targets(self):
        self.write_table("train.csv", prices(300, 1))
        self.write_table("new.csv", prices(100, 2))
        self.result("fit train.csv --target price --method auto -o m.npz")
        found = self.result("predict m.npz train.csv new.csv")
        truth = np.array([row["price"] for row in prices(100, 2)])
        errors = np.array([row["value"] for row in found["predictions"]]) - truth
        self.assertAlmostEqual(found["rmse"], np.sqrt(np.mean(errors**2)))
        self.assertLess(found["rmse"], 0.15 * truth.std())
        plain, learned = self.result("compare train.csv --target price --methods auto --folds 1")[
            "methods"
        ]
        self.assertLess(learned["rmse"], plain["rmse"] / 2)
        self.refused("fit train.csv --target city --method auto -o m.npz", "line 2", "city")

    def test_compare_and_tune_encode_each_fold(self):
        plain, learned = self.result("compare train.csv --methods adaptive-rkml")["methods"]
        self.assertLess(learned["error_percent"], plain["error_percent"] / 2)
        tuned = self.result("fit train.csv --tune --method adaptive-rkml -o m.npz")
        chosen = {each["method"]: each["chosen"] for each in tuned["candidates"]}
        self.assertEqual(chosen, {"adaptive-rkml": True, "euclidean": False})

    def test_explain_finds_the_planted_columns(self):
        self.result("fit train.csv --method auto -o m.npz")
        overall = self.result("explain m.npz train.csv")["columns"]
        self.assertEqual({line["column"] for line in overall[:2]}, {"age", PLAN})
        self.assertGreater(overall[0]["share"] + overall[1]["share"], 0.75)

        nearest = self.result("search m.npz train.csv -k 1 --id customer")["neighbours"][0]
        pair = self.result(f"explain m.npz train.csv C1-0 {nearest['id']} --id customer")
        self.assertAlmostEqual(pair["distance"] / nearest["distance"], 1, places=3)
        self.assertAlmostEqual(sum(line["share"] for line in pair["columns"]), 1)
        self.refused("explain m.npz train.csv 0 300", '"300"', "numbered from 0")

        self.result("explain m.npz train.csv -o bars.svg")
        texts = [node.text for node in ET.parse(self.folder / "bars.svg").iter()]
        self.assertIn(PLAN, texts)

    def test_the_service_example_answers_as_the_program_does(self):
        header, *lines = GERMAN.read_text(encoding="utf-8").splitlines()
        self.write("known.csv", "\n".join([header, *lines[:300]]))
        self.result("fit known.csv --method auto --effort 0.1 -o m.npz")
        gaps = dict.fromkeys(header.split(",")[:-1], "")
        self.write_table("q.csv", [{**gaps, "duration": 48, "age": 23}])
        (expected,) = self.result("classify m.npz known.csv q.csv")["predictions"]
        answer = start_example("serve_record", "m.npz known.csv duration=48 age=23", self.folder)
        label, probability = answer.splitlines()[0].split(", with probability ")
        self.assertEqual(label, expected["label"])
        self.assertAlmostEqual(float(probability), expected["probability"], places=4)
