import numpy as np
from program import ProgramTest, read_iris


class Groups(ProgramTest):
    def test_cluster_reaches_the_known_optimum_and_gains_from_learning(self):
        self.result("fit IRIS --method euclidean --scaling none -o plain.npz")
        plain = self.result("cluster plain.npz IRIS")
        self.assertAlmostEqual(plain["inertia"], 78.8514, places=3)  # As scikit-learn finds it.
        self.assertAlmostEqual(plain["adjusted_rand_index"], 0.7302, places=4)
        self.assertEqual([row["row"] for row in plain["assignments"]], list(range(150)))
        agreement = []
        for method in "euclidean", "mmc", "mmc --prior-weight 0":  # Ever further from the start.
            self.result(f"fit IRIS --method {method} -o m.npz")
            agreement.append(self.result("cluster m.npz IRIS")["adjusted_rand_index"])
        self.assertGreater(agreement[1], agreement[0] + 0.1)
        self.assertGreater(agreement[2], agreement[1] + 0.1)

        self.save(x=read_iris()[0])
        self.refused("cluster plain.npz x.npy", "--clusters")
        self.assertEqual(self.result("cluster plain.npz x.npy -k 5 -o c.csv")["clusters"], 5)
        self.assertEqual((self.folder / "c.csv").read_text().count("\n"), 151)

    def test_duplicates_lists_pairs_with_their_groups_and_ids(self):
        self.write("t.csv", "name,x,y\na,0,0\n=b,5,5\nc,0,1\nd,9,9\ne,0,2\nf,5,5\n")
        self.result("fit t.csv --id name --method euclidean --scaling none -o m.npz")
        found = self.result("duplicates m.npz t.csv --id name --distance 1.5")
        self.assertEqual((found["groups"], found["rows_in_groups"]), (2, 5))
        self.assertEqual(
            [(p["first_id"], p["second_id"], p["group"]) for p in found["pairs"]],
            [("a", "c", 0), ("=b", "f", 1), ("c", "e", 0)],
        )
        self.refused("duplicates m.npz t.csv --distance -1", "distance")


class SparseFiles(ProgramTest):
    def write_texts(self, name, rows, words, seed):
        random = np.random.default_rng(seed)
        lines = []
        for row in range(rows):
            used = {*(1 + 3 * random.integers(20, size=3) + row % 3), *random.integers(1, words, 9)}
            lines.append(f"{row % 3} " + " ".join(f"{word}:1" for word in sorted(used)) + "\n")
        self.write(name, "".join(lines))

    def test_a_wide_libsvm_file_goes_from_fit_to_index(self):
        self.write_texts("train.svm", 600, 200_000, 1)
        self.write_texts("narrow.svm", 90, 3000, 2)
        for method in ["auto", "rkml", "nca --dimensions 4 --steps 50", "euclidean"]:
            self.result(f"fit train.svm --method {method} -o m.npz")
            direct = self.result("classify m.npz train.svm narrow.svm")
            self.assertLess(direct["error_percent"], 15, method)
            self.result("index m.npz train.svm -o i.npz")
            served = self.result("classify i.npz narrow.svm")
            self.assertEqual(served["error_percent"], direct["error_percent"])
        self.assertEqual(len(self.result("compare train.svm --methods auto")["methods"]), 2)
        self.refused("fit train.svm --method lfda -o m.npz", "columns", "Auto")
