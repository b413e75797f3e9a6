import numpy as np
from program import ProgramTest, read_iris


class LinearLearners(ProgramTest):
    def test_every_learner_compares_and_reduces_the_dimension(self):
        names = ["nca", "lmnn", "itml", "lfda", "rca", "kissme", "whitening"]
        methods = self.result("compare IRIS --methods " + ",".join(names))["methods"]
        self.assertEqual([m["method"] for m in methods[1:]], names)
        for method in methods[:-1]:
            self.assertLess(method["error_percent"], 8)
            self.assertGreater(method["spread_percent"], 0)
        self.save(t=read_iris()[0][:, 0])
        for method in [*names, "mlkr --targets t.npy"]:
            report = self.result(f"fit IRIS --method {method} --dimensions 2 -o m.npz")
            self.assertEqual(report["outputs"], 2)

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
