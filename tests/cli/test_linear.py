import numpy as np
from program import ProgramTest, read_iris


class LinearLearners(ProgramTest):
    def test_every_learner_compares_and_reduces_the_dimension(self):
        names = [
            "nca",
            "lmnn",
            "itml",
            "mmc",
            "sdml",
            "lsml",
            "scml",
            "lfda",
            "rca",
            "kissme",
            "whitening",
        ]
        methods = self.result("compare IRIS --methods " + ",".join(names))["methods"]
        self.assertEqual([m["method"] for m in methods[1:]], names)
        for method in methods[:-1]:
            self.assertLess(method["error_percent"], 8)
            self.assertGreater(method["spread_percent"], 0)
        self.save(t=read_iris()[0][:, 0])
        for method in [*names, "mlkr --targets t.npy"]:
            report = self.result(f"fit IRIS --method {method} --dimensions 2 -o m.npz")
            self.assertEqual(report["outputs"], 2)

    def test_lsml_reads_quadruplets_by_the_names_of_their_columns(self):
        rows = np.random.default_rng(0).integers(50, size=(200, 4)) + [50, 50, 50, 100]
        self.save(q=rows)
        lines = "".join(f"{d},{c},{b},{a}\n" for a, b, c, d in rows)
        self.write("q.csv", "far_second,far_first,near_second,near_first\n" + lines)
        for name in ["q.npy", "q.csv"]:
            self.result(f"fit IRIS --method lsml --quadruplets {name} -o {name}.npz")
        np.testing.assert_equal(self.load("q.npy.npz")["factor"], self.load("q.csv.npz")["factor"])
        self.refused("fit IRIS --method mmc --quadruplets q.csv -o m.npz", "mmc")
        self.write("three.csv", "1,2,3\n4,5,6\n")
        self.refused("fit IRIS --method lsml --quadruplets three.csv -o m.npz", "far_second")

    def test_tune_saves_the_best_candidate(self):
        for method in ["cdml --steps 30", "lfda,rca,euclidean"]:
            trials = self.result(f"fit IRIS --method {method} --tune -o m.npz")["candidates"]
            chosen = [trial["error_percent"] for trial in trials if trial["chosen"]]
            self.assertEqual(chosen, [min(trial["error_percent"] for trial in trials)])
        self.refused("fit IRIS --method lfda,rca -o m.npz", "--tune")

    def test_evaluate_verifies_pairs(self):
        x, y = read_iris()
        x += np.random.default_rng(0).normal(0, 0.05, x.shape)  # Rounding would decide the ties.
        self.save(x=x)
        self.result("fit x.npy --method euclidean --scaling none -o m.npz")
        similar = y[:-1] == y[1:]
        self.save(pairs=np.stack([np.arange(149), np.arange(1, 150), similar], axis=1))
        d = np.linalg.norm(x[:-1] - x[1:], axis=1)
        found = self.result("evaluate m.npz x.npy --pairs pairs.npy")
        self.assertAlmostEqual(found["auc"], np.mean(d[similar, None] < d[~similar]), places=3)
        for point in found["thresholds"]:
            self.assertAlmostEqual(point["accuracy"], np.mean((d <= point["threshold"]) == similar))
