"""Reading: formats, pipes, names in options, ids, and rows without a class."""

import os
import threading

import numpy as np
from program import IRIS, ProgramTest, read_iris


class Files(ProgramTest):
    def setUp(self):
        super().setUp()
        self.x, self.y = read_iris()
        self.x += np.random.default_rng(0).normal(0, 0.05, self.x.shape)  # No ties.
        self.save(x=self.x, y=self.y)
        self.result("fit x.npy --method euclidean -o m.npz")

    def table(self, name, header, *columns):
        lines = [",".join(map(str, cells)) for cells in zip(*columns, strict=True)]
        self.write(name, "\n".join([header, *lines]) + "\n")

    def warnings(self, line):
        return " ".join(self.result(line).get("warnings", []))

    def test_every_format_gives_the_same_embedding(self):
        x = self.x.astype(np.float32)
        lengths = np.full((150, 1), 4, np.int32).view(np.float32)
        np.hstack([lengths, x]).tofile(self.folder / "fvecs")
        np.savez(self.folder / "one.npz", x=x, y=self.y, extra=np.array([{}]))
        np.savez(self.folder / "two.npz", x=x, other=-x)
        np.savetxt(self.folder / "text", x, header="a b c d")
        words = [" ".join(map(str, row)) for row in x]
        self.write("vec", "150 4\n" + "".join(f"w{i} {row}\n" for i, row in enumerate(words)))
        rows = ["1 " + " ".join(f"{j + 1}:{v!s}" for j, v in enumerate(row)) for row in x]
        self.write("svm", "\n".join(rows))
        head = "@relation r\n" + "".join(f"@attribute a{j} real\n" for j in range(4)) + "@data\n"
        self.write("arff", head + "\n".join(words).replace(" ", ","))
        self.result("embed m.npz x.npy -o a.npy --precision float")
        for name in ["fvecs", "one.npz", "two.npz:x", "text", "vec", "svm", "arff"]:
            self.result(f"embed m.npz {name} -o b.npy")
            np.testing.assert_array_equal(self.load("b.npy"), self.load("a.npy"), name)
        self.assertEqual(self.result("compare one.npz --labels one.npz --steps 1")["classes"], 3)
        self.refused("embed m.npz two.npz -o b.npy", "x, other", "FILE:ARRAY")

    def test_any_input_may_be_a_pipe(self):
        self.write("y.txt", "\n".join(["kind", *self.y]))
        expected = self.result("evaluate m.npz x.npy --labels y.txt")["map"]
        for name in ["m.npz", "x.npy", "y.txt"]:
            os.mkfifo(self.folder / f"{name}.pipe")
            contents = (self.folder / name).read_bytes()
            fill = (self.folder / f"{name}.pipe").write_bytes
            threading.Thread(target=fill, args=[contents], daemon=True).start()
        found = self.result("evaluate m.npz.pipe x.npy.pipe --labels y.txt.pipe")
        self.assertEqual(found["map"], expected)
        done = self.start("classify m.npz - -", input=IRIS.read_text())
        self.assertIn("rows: 150", done.stdout)

    def test_the_layout_is_shown_and_can_be_set(self):
        self.write("t.csv", "Survey 1 of 2\nn;a;kind\n" + "1;950;x\n2;1.234;y\n" * 3)
        line = "fit t.csv --method euclidean --scaling uniform -o t.npz --ignore n"
        self.refused(line, "--decimal")
        report = self.result(line + " --decimal , --skip-lines 1 --separator semicolon")
        layout = {"separator": "semicolon", "header": True, "skip_lines": 1, "decimal": ","}
        shown = {"file": "t.csv", "format": "csv", **layout, "label": "kind", "ignore": ["n"]}
        self.assertEqual((report["layout"], report["warnings"]), ([shown], []))
        self.assertEqual(self.load("t.npz")["centre"], [1092])

    def test_a_last_column_of_numbers_is_not_taken_for_labels_unseen(self):
        self.table("t.csv", "a,b", self.x[:, 0], self.x[:, 1])
        self.refused("fit t.csv -o t.npz", "measurement", "--label")
        self.table("t.csv", "a,b", self.x[:, 0], ["#DIV/0!", *self.x[1:, 1]])
        self.refused("fit t.csv --method pca -o t.npz", "#DIV/0!")

    def test_no_name_in_an_option_is_disregarded(self):
        self.table("meta.csv", "file,pid,camera", range(150), self.y, [0] * 150)
        line = "evaluate m.npz x.npy --labels meta.csv"
        expected = self.result("evaluate m.npz x.npy --labels y.npy")["map"]
        for options in ["--label pid", "--ignore file,camera"]:
            found = self.result(f"{line} {options}")
            self.assertEqual((found["map"], found.get("warnings")), (expected, None))
        self.refused(line, '"pid"', '"camera"', "--label")
        self.refused(line + " --label who", '"who"')
        for flag in ["--ignore", "--id", "--junk", "--unlabelled"]:
            self.assertIn(f'{flag} names "no"', self.warnings(f"{line} --label pid {flag} no"))
        self.assertIn('"no"', self.warnings("fit x.npy --method pca --label no -o p.npz"))
        self.refused("fit IRIS --method pca --label no -o p.npz", '"no"')
        self.refused("fit IRIS --ignore no -o p.npz", '--ignore names "no"')
        self.refused("compare IRIS --categorical no", 'no column "no"')
        self.refused("fit IRIS --id no -o p.npz", '"no"')
        self.refused("fit IRIS --method lfda --gamma 2 --rank 3 -o p.npz", "--gamma, --rank")
        self.refused("compare IRIS --methods lfda,rca --gamma 2", "--gamma")

    def test_a_named_label_or_target_is_not_swapped_for_the_one_trained_on(self):
        size = np.arange(150) % 2 * 100
        self.table("t.csv", "a,size,grade", self.x[:, 0], size, np.arange(150) % 3)
        self.table("q.csv", "a,size,grade,shift", self.x[:, 0], size, np.arange(150) % 3, size)
        self.result("fit t.csv --label grade --method euclidean --scaling none -o t.npz")
        self.refused("predict t.npz t.csv t.csv --target size", '"size", which is also an input')
        self.refused("classify t.npz t.csv t.csv --label size", '"size", which is also an input')
        found = self.result("predict t.npz q.csv t.csv --target shift")
        self.assertEqual([each["value"] for each in found["predictions"]], list(size))
        self.assertNotIn("error_percent", self.result("classify t.npz q.csv t.csv --label shift"))
        self.refused("classify t.npz t.csv q.csv --label shift", '"shift"')

    def test_ids_name_rows_in_results_and_pairs(self):
        names = [f"=p{i}" for i in range(150)]
        self.table("t.csv", "file,a,b,c,d,label", names, *self.x.T, self.y)
        self.table("meta.csv", "file,label", names, self.y)
        for data in ["t.csv", "x.npy --labels meta.csv"]:
            found = self.result(f"search m.npz {data} --id file -k 1")["neighbours"]
            pairs = [(names[n["query"]], names[n["row"]]) for n in found]
            self.assertEqual([(n["query_id"], n["id"]) for n in found], pairs)
        found = self.result("classify m.npz t.csv t.csv --id file")["predictions"]
        self.assertEqual([p["id"] for p in found], names)
        self.result("embed m.npz t.csv --id file -o e.csv")
        self.assertTrue((self.folder / "e.csv").read_text().endswith(",'=p149\n"))
        similar = self.y[1:] == self.y[:-1]
        self.table("names.csv", "similar,first,second", similar, names[1:], names[:-1])
        self.save(numbers=np.stack([np.arange(1, 150), np.arange(149), similar], axis=1))
        line = "evaluate m.npz t.csv --id file --pairs "
        self.assertEqual(
            self.result(line + "names.csv")["auc"], self.result(line + "numbers.npy")["auc"]
        )

    def test_rows_without_a_class_and_junk_are_left_out(self):
        codes = np.unique(self.y, return_inverse=True)[1]
        more = np.vstack([self.x, self.x[:50] + 1e-3])
        self.table("t.csv", "a,b,c,d,label", *more.T, [*codes * 1.0, *[-1.0] * 40, *["NA"] * 10])
        self.table("q.csv", "a,b,c,d,label", *self.x.T, codes)
        self.assertIn("name it in --unlabelled", self.warnings("fit t.csv --method lfda -o l.npz"))
        report = self.result("fit t.csv --method lfda --unlabelled -1 -o l.npz")
        self.assertEqual(report["rows"], 150)
        self.assertIn("no class: 10", report["warnings"][0])
        clean = self.result("classify m.npz q.csv q.csv")["error_percent"]
        found = self.result("classify m.npz t.csv q.csv --unlabelled -1")
        self.assertEqual(found["error_percent"], clean)
        self.assertEqual({p["label"] for p in found["predictions"]}, {"0.0", "1.0", "2.0"})

        self.table("g.csv", "a,b,c,d,label", *more.T, [*codes, *[-1] * 50])
        for command, member in [("evaluate", "map"), ("search", "neighbours")]:
            for queries in ["", "q.csv"]:
                self.assertEqual(
                    self.result(f"{command} m.npz g.csv {queries} --junk -1")[member],
                    self.result(f"{command} m.npz q.csv {queries}")[member],
                )

    def test_a_row_of_zeros_under_cosine_is_warned_of(self):
        self.save(eye=np.eye(2), rows=[[1.0, 1], [0, 0]])
        self.result("refine --matrix eye.npy --rule identity --cosine -o c.npz")
        self.assertIn("from row 1", self.warnings("search c.npz rows.npy"))
