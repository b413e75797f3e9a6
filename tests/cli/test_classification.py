import numpy as np
from program import IRIS, ProgramTest, read_iris


class Classification(ProgramTest):
    def test_compare_sets_methods_beside_the_baseline(self):
        methods = self.result("compare IRIS")["methods"]
        self.assertEqual([m["method"] for m in methods], ["euclidean", "straight", "cdml", "auto"])
        self.assertAlmostEqual(methods[0]["error_percent"], 4.7, delta=2)  # As scikit-learn.
        self.assertLess(methods[2]["error_percent"], 8)
        shown = self.start("compare IRIS --methods cdml --progress")
        self.assertIn("error percent", shown.stdout)
        self.assertIn("training [####", shown.stderr)

    def test_numpy_reads_a_model_and_gets_the_same_embedding(self):
        self.result("fit IRIS --method cdml --degree 1 --curves 3 -o m.npz")
        self.result("embed m.npz IRIS -o e.npy")
        self.result("embed m.npz IRIS -o e.csv")
        with self.load("m.npz") as model:
            self.assertEqual(model["kind"], "curvilinear")
            scaled = (read_iris()[0] - model["centre"]) * model["scale"]
            expected = scaled @ model["coefficients"][:, 0].T
            np.savez(self.folder / "again.npz", **model)
        np.testing.assert_allclose(self.load("e.npy"), expected, atol=1e-4)
        from_text = np.loadtxt(self.folder / "e.csv", delimiter=",", skiprows=1, dtype=np.float32)
        np.testing.assert_array_equal(from_text, self.load("e.npy"))
        self.assertEqual(self.result("info again.npz")["degree"], 1)

    def test_embed_finds_columns_by_name(self):
        self.result("fit IRIS -o m.npz")
        lines = [line.split(",") for line in IRIS.read_text().splitlines()]
        self.write("turned.csv", "\n".join(",".join(["note", *cells[3::-1]]) for cells in lines))
        self.write("short.csv", "\n".join(",".join(cells[1:]) for cells in lines))
        self.result("embed m.npz IRIS -o a.npy")
        self.result("embed m.npz turned.csv -o b.npy")
        np.testing.assert_array_equal(self.load("a.npy"), self.load("b.npy"))
        self.refused("embed m.npz short.csv -o c.npy", lines[0][0])

    def test_classify_from_npy_files_keeps_labels_as_text(self):
        x, y = read_iris()
        names = np.array(["=1+1", '<a "b">', "c,d"])[np.unique(y, return_inverse=True)[1]]
        self.save(x=np.asfortranarray(x[:100] + 1e8), y=names[:100], q=x[100:] + 1e8, t=names[100:])
        self.result("fit x.npy --labels y.npy -o m.npz")
        self.assertEqual(self.result("info m.npz")["precision"], "double")
        found = self.result("classify m.npz x.npy q.npy --labels y.npy --query-labels t.npy")
        labels = np.array([row["label"] for row in found["predictions"]])
        self.assertAlmostEqual(found["error_percent"], 100 * np.mean(labels != names[100:]))
        self.assertLess(found["error_percent"], 10)
        self.result("classify m.npz x.npy q.npy --labels y.npy -o out.csv")
        lines = (self.folder / "out.csv").read_text().splitlines()
        written = {line.split(",", 1)[1].rsplit(",", 1)[0] for line in lines}
        self.assertEqual(written, {"label", "'=1+1", '"<a ""b"">"', '"c,d"'})

    def test_fit_takes_pairs_and_triplets(self):
        y = read_iris()[1]
        pairs = "".join(f"{i},{i + 1},{int(y[i] == y[i + 1])}\n" for i in range(149))
        self.write("pairs.csv", "first,second,similar\n" + pairs)
        same, other = np.flatnonzero(y == y[0]), np.flatnonzero(y != y[0])
        self.save(triplets=np.stack([same[:40], same[1:41], other[:40]], axis=1))
        for supervision in ["--pairs pairs.csv", "--triplets triplets.npy"]:
            report = self.result(f"fit IRIS {supervision} --ignore label --method cdml -o m.npz")
            self.assertEqual(report["inputs"], 4)
            self.assertLess(report["last_loss"], report["first_loss"])

    def test_bad_input_gives_one_line_and_keeps_the_old_output(self):
        self.write("m.npz", "old")
        self.write("bad.csv", "a,b,label\n1,2,x\n3,1e999,y\n2,1,y\n")
        self.save(x=read_iris()[0], objects=np.array([{}, 1], dtype=object))
        self.refused("fit bad.csv -o m.npz", "bad.csv, line 3", '"b"')
        self.refused("fit absent.csv -o m.npz", "absent.csv")
        self.refused("fit x.npy -o m.npz", "no labels")
        self.refused("fit objects.npy -o m.npz", "objects")
        self.refused("fit IRIS --method magic -o m.npz", "magic", "cdml")
        self.refused("fit IRIS --degree 99 -o m.npz", "degree")
        self.refused("fit IRIS --method euclidean --curves 3 -o m.npz", "does not have")
        self.refused("fit IRIS", "--output")
        self.refused("info m.npz", "not a model file")
        self.assertEqual((self.folder / "m.npz").read_text(), "old")
