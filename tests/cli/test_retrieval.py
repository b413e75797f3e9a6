import numpy as np
from program import IRIS, ProgramTest, start_example


class Retrieval(ProgramTest):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(0)
        self.y = np.arange(120) % 12
        self.x = 2 * random.normal(size=(12, 10))[self.y] + random.normal(size=(120, 10))
        self.w = random.normal(size=(3, 10))
        self.save(x=self.x, y=self.y, w=self.w, m=self.w.T @ self.w)

    def test_a_fixed_rule_gives_its_formula(self):
        m = self.w.T @ self.w
        for source in ["--head w.npy", "--matrix m.npy"]:
            report = self.result(f"refine {source} --rule identity --strength 0.25 -o r.npz")
            expected = 0.75 * m + 0.25 * np.trace(m) / 10 * np.eye(10)
            with self.load("r.npz") as model:
                np.testing.assert_allclose(model["factor"].T @ model["factor"], expected, atol=1e-4)
            spectrum = report["matrices"][1]["spectrum"]
            np.testing.assert_allclose(spectrum, np.linalg.eigvalsh(expected)[::-1], atol=1e-4)

    def test_the_diagonal_rule_flips_and_the_random_rule_clips_unless_told_otherwise(self):
        m = self.w.T @ self.w
        values, vectors = np.linalg.eigh(m - 0.5 * np.diag(np.diag(m)))
        for flag, flips in [("", True), ("--flip", True), ("--clip", False)]:
            report = self.result(f"refine --matrix m.npy --rule diagonal {flag} -o r.npz")
            self.assertEqual(report["flip"], flips)
            expected = vectors * (np.abs(values) if flips else values.clip(0)) @ vectors.T
            with self.load("r.npz") as model:
                np.testing.assert_allclose(model["factor"].T @ model["factor"], expected, atol=1e-4)
        self.assertFalse(self.result("refine --matrix m.npy --rule random -o r.npz")["flip"])
        line = "refine --head w.npy --rule auto --validate x.npy --labels y.npy -o r.npz"
        self.assertEqual({t["rule"] for t in self.result(line)["sweep"] if t["flip"]}, {"diagonal"})

    def test_every_rule_takes_straight_curves(self):
        self.result("fit x.npy --labels y.npy --method straight --steps 20 -o s.npz")
        self.result("refine s.npz --rule diagonal --strength 0 -o r.npz")
        with self.load("s.npz") as before, self.load("r.npz") as after:
            np.testing.assert_array_equal(after["factor"], before["coefficients"][:, 0])

    def test_the_automatic_choice_is_what_evaluate_measures(self):
        line = "refine --head w.npy --rule auto --cosine --validate x.npy --labels y.npy -o r.npz"
        scores = [trial["map_at_r"] for trial in self.result(line)["sweep"]]
        self.assertGreater(max(scores), scores[0])
        self.assertEqual(
            self.result("evaluate r.npz x.npy --labels y.npy")["map_at_r"], max(scores)
        )
        self.result("refine r.npz --rule random -o again.npz")
        self.assertEqual(self.result("info again.npz")["kind"], "normalized")
        example = start_example("refine_layer", "w.npy x.npy y.npy e.npz", self.folder)
        self.assertIn(f"-> {max(scores):.6g}", example)

    def test_search_and_cameras_agree_with_numpy(self):
        self.result("refine --head w.npy --rule identity --strength 0 -o r.npz")
        embedded = self.x @ self.w.T
        order = np.argsort(np.linalg.norm(embedded[:, None] - embedded, axis=2))
        found = self.result("search r.npz x.npy -k 3")["neighbours"]
        self.assertEqual([n["row"] for n in found], order[:, 1:4].ravel().tolist())
        self.result("search r.npz x.npy x.npy -k 2 -o n.csv")
        written = np.loadtxt(self.folder / "n.csv", delimiter=",", skiprows=1)
        np.testing.assert_array_equal(written[:, 2], order[:, :2].ravel())
        self.save(c=np.arange(120))  # A camera of its own leaves out just the row itself.
        scores = self.result(
            "evaluate r.npz x.npy x.npy --labels y.npy --query-labels y.npy"
            " --cameras c.npy --query-cameras c.npy"
        )
        self.assertAlmostEqual(scores["precision_at_1"], np.mean(self.y[order[:, 1]] == self.y))

    def test_hnswlib_finds_the_exact_neighbours(self):
        last = start_example("serve_hnsw", str(IRIS), self.folder).splitlines()[-1]
        self.assertIn("recall 1,", last)

    def test_bad_input_is_refused(self):
        self.save(bad=np.diag([1.0, -1.0]))
        self.result("fit IRIS -o c.npz")
        self.refused("refine --matrix bad.npy --rule identity -o r.npz", "indefinite")
        self.refused("refine --matrix w.npy --rule identity -o r.npz", "square")
        self.refused("refine --head w.npy --rule auto -o r.npz", "--validate")
        self.refused("refine --head w.npy --rule diag -o r.npz", "auto", "random, diagonal")
        self.refused("refine --head w.npy --rule random --strength 2 -o r.npz", "strength")
        self.refused("refine c.npz --rule diagonal -o r.npz", "Mahalanobis")
        self.refused("evaluate c.npz x.npy --labels y.npy", "10 columns")
