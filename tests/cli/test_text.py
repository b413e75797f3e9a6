"""Text in tables, links between two tables, and duplicates in one."""

import csv
import random
import shutil

from program import IRIS, ProgramTest

LINK = "members.csv orders.csv --id id"


class Text(ProgramTest):
    def setUp(self):
        super().setUp()
        for name in "members", "orders", "order_members":
            shutil.copy(IRIS.with_name(f"{name}.csv"), self.folder)

    def lines(self, name):
        with (self.folder / name).open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    def table(self, name, lines, **options):
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, **options).writerows(lines)

    def people(self):
        """Members, and then their orders in the same columns."""
        truth = dict(self.lines("order_members.csv"))
        members = self.lines("members.csv")[1:]
        return [["name", "street", "town", "entity"]] + [
            *([f"{m[1]} {m[2]}", m[3], f"{m[5]} {m[4]}", m[0]] for m in members),
            *([*o[1:], truth.get(o[0], o[0])] for o in self.lines("orders.csv")[1:]),
        ]

    def test_chinese_text_is_classified_and_explained(self):
        rng = random.Random(0)
        filler = [chr(0x5000 + n) for n in range(150)]
        topics = {"体育": "足球", "财经": "股票", "天气": "下雨"}
        rows = [
            ["".join(rng.choices(filler, k=6)) + topics[topic] + rng.choice(filler), topic]
            for topic in rng.choices(list(topics), k=400)
        ]
        self.table("known.csv", [["内容", "类别"], *rows[:300]])
        self.table("new.csv", [["内容", "类别"], *rows[300:]])
        self.assertEqual(self.result("fit known.csv -o m.npz")["encoder"][0]["type"], "text")
        self.assertEqual(self.result("classify m.npz known.csv new.csv")["error_percent"], 0)
        words = [each["word"] for each in self.result("explain m.npz known.csv")["words"]]
        self.assertEqual(set("".join(words[:9])), set("".join(topics.values())))

    def test_text_is_learned_for_tags_and_real_targets(self):
        rng = random.Random(0)
        rows = [[rng.sample(range(40), 5), rng.randrange(3)] for _ in range(300)]
        texts = [
            " ".join(f"w{n}x" for n in some) + " " + ["tiny", "fair", "huge"][size]
            for some, size in rows
        ]
        self.table(
            "t.csv", [["text", "price"], *zip(texts, (size for _, size in rows), strict=True)]
        )
        self.result("fit t.csv --target price -o m.npz")
        self.assertLess(self.result("predict m.npz t.csv t.csv")["rmse"], 0.1)
        self.write("tags.txt", "".join(f"size{size}\n" for _, size in rows))
        self.result("fit t.csv --ignore price --tags tags.txt -o m.npz")
        line = "annotate m.npz t.csv t.csv --tags tags.txt --query-tags tags.txt -t 1"
        self.assertGreater(self.result(line)["f1"], 0.98)

    def test_links_between_tables_whose_columns_differ(self):
        self.table("few.csv", self.lines("order_members.csv")[:51])
        fitted = self.result(
            "fit members.csv --queries orders.csv --matches few.csv --id id -o m.npz"
        )
        self.assertIn('"street" is compared with "address"', " ".join(fitted["report"]))
        links = self.result(f"link m.npz {LINK}")["links"]
        found = {(each["query_id"], each["id"]) for each in links}
        truth = set(map(tuple, self.lines("order_members.csv")[1:]))
        self.assertLess(len(found ^ truth), 12)
        scores = self.result(f"evaluate m.npz {LINK} --matches order_members.csv")
        self.assertAlmostEqual(scores["pairwise_recall"], len(found & truth) / len(truth))

        self.result("index m.npz members.csv -o index.npz")
        self.assertEqual(self.result("link index.npz orders.csv")["links"], links)
        line = "compare members.csv --queries orders.csv --matches order_members.csv --id id"
        plain, learned = self.result(line)["methods"]
        self.assertGreater(learned["f1"], plain["f1"])

    def test_a_sheet_goes_back_as_a_spreadsheet_saves_it(self):
        truth = set(map(tuple, self.lines("order_members.csv")))
        orders = self.lines("orders.csv")
        self.table("orders.csv", [orders[0], *([o[0], "=" + o[1], *o[2:]] for o in orders[1:])])
        self.result("fit members.csv --queries orders.csv --id id -o plain.npz")
        self.result(f"link plain.npz {LINK} --ask 30 -o sheet.csv")
        sheet = self.lines("sheet.csv")
        self.assertEqual({line[sheet[0].index("name (query)")][:2] for line in sheet[1:]}, {"'="})
        fit = "fit members.csv --queries orders.csv --matches sheet.csv --id id -o m.npz"
        self.refused(fit, '"grade" is empty')
        for line in sheet[3:]:
            line[2] = "Yes" if tuple(line[:2]) in truth else "n"
        self.table("sheet.csv", sheet, delimiter=";")
        self.assertEqual(self.result(fit)["matches"], 28)
        again = self.result(f"link m.npz {LINK} --ask 5 --matches sheet.csv")["pairs"]
        self.assertEqual([each["grade"] == "" for each in again], [True] * 5 + [False] * 28)
        self.assertEqual(len({(each["query"], each["document"]) for each in again}), 33)
        sheet[1][2] = "maybe"
        self.table("sheet.csv", sheet)
        self.refused(fit, "line 2", '"maybe"')

    def test_duplicates_from_entities_or_from_a_sheet(self):
        people = self.people()
        self.table("people.csv", people)
        self.result("fit people.csv --label entity --goal new-classes -o m.npz")
        found = self.result("duplicates m.npz people.csv")
        self.assertEqual([each["row"] for each in found["groups"]], list(range(1000)))
        self.assertGreater(found["b_cubed_f1"], 0.98)
        self.assertEqual(
            self.result("evaluate m.npz people.csv")["pairwise_f1"], found["pairwise_f1"]
        )

        # Its column of numbers is not taken for the sheet's row numbers.
        self.table("list.csv", [[n or "id", *line[:3]] for n, line in enumerate(people)])
        self.result("fit list.csv --goal new-classes -o plain.npz")
        self.result("duplicates plain.npz list.csv --ask 50 -o sheet.csv")
        sheet = self.lines("sheet.csv")
        for line in sheet[1:]:
            line[2] = int(people[int(line[0]) + 1][3] == people[int(line[1]) + 1][3])
        self.table("sheet.csv", sheet)
        self.assertEqual(self.result("fit list.csv --pairs sheet.csv -o m.npz")["method"], "tokens")
        before, after = (
            self.result(f"evaluate {name}.npz people.csv --label entity")["b_cubed_f1"]
            for name in ("plain", "m")
        )
        self.assertGreater(after, before)

    def test_groups_go_by_ids_and_answers_bind(self):
        rows = [[f"p{n}", *line[:3]] for n, line in enumerate(self.people()[1:200])]
        rows.append(["copy", *rows[7][1:]])
        self.table("t.csv", [["key", "name", "street", "town"], *rows])
        self.table("less.csv", [["key", "name", "street", "town"], *rows[3:]])
        answers = [["first", "second", "similar"], ["p10", "p150", 1], ["p150", "p90", 1]]
        self.table("pairs.csv", answers)
        fit = "fit t.csv --id key --method tokens --pairs pairs.csv -o m.npz"
        self.result(fit)
        for name in "t", "less":
            found = self.result(f"duplicates m.npz {name}.csv")["groups"]
            groups = {each["id"]: each["group"] for each in found}
            self.assertEqual(groups["copy"], groups["p7"])
            self.assertEqual({groups[key] for key in ("p10", "p90", "p150")}, {"p10"})
        self.table("pairs.csv", [*answers, ["p10", "p90", 0]])
        self.refused(fit, '"p10" is not "p90", but "p10" = "p150" = "p90"')

    def test_contradictory_links_are_refused_by_name(self):
        self.table("k.csv", [["query", "document", "grade"], ["o5", "m9", 1], ["o5", "m9", 0]])
        fit = "fit members.csv --queries orders.csv --matches k.csv --id id -o m.npz"
        self.refused(fit, 'query "o5" and document "m9" have two different grades')

    def test_one_link_for_each_record(self):
        self.result("fit members.csv --queries orders.csv --id id -o m.npz")
        links = self.result(f"link m.npz {LINK} --threshold 0.001 --one-to-one")["links"]
        self.assertGreater(len(links), 250)
        for side in "query_id", "id":
            self.assertEqual(len({each[side] for each in links}), len(links))

    def test_pairs_of_one_class_are_not_taken_for_duplicates(self):
        self.table(
            "t.csv",
            [["name", "size"], *([p[0], n % 2] for n, p in enumerate(self.people()[1:200]))],
        )
        pairs = [[n, n + 1 + n % 2, n % 2] for n in range(150)]
        self.table("pairs.csv", [["first", "second", "similar"], *pairs])
        self.assertEqual(self.result("fit t.csv --pairs pairs.csv -o m.npz")["method"], "auto")
        self.refused("duplicates m.npz t.csv", "--method", "--distance")

    def test_empty_and_huge_cells_and_a_word_in_every_row(self):
        rng = random.Random(0)
        huge = " ".join(f"{rng.getrandbits(32):x}" for _ in range(120_000))
        people = [[*line[:3], "the same"] for line in self.people()[1:200]]
        odd = [["", "", "", ""], ["", "", "", ""], ["a", huge, "", ""], ["a", huge, "", ""]]
        copies = [["Ann Copy", "", "", "the same"]] * 7000
        self.table("t.csv", [["name", "street", "town", "note"], *odd, *people, *copies])
        self.result("fit t.csv --method tokens -o m.npz")
        groups = [each["group"] for each in self.result("duplicates m.npz t.csv")["groups"]]
        self.assertEqual(groups[:4], [0, 1, 2, 2])
        self.assertEqual(groups.count(groups[-1]), 7000)
