import numpy as np
from program import ProgramTest, start_example


class Tagging(ProgramTest):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(0)
        self.tags = (random.random((300, 6)) < 0.3).astype(np.uint8)
        x = random.poisson(1 + self.tags @ random.exponential(4, (6, 20))).astype(np.float32)
        self.save(x=x[:250], tags=self.tags[:250], q=x[250:], truth=self.tags[250:])

    def test_annotate_scores_what_it_prints(self):
        report = self.result("fit x.npy --method rkml --kernel hellinger --tags tags.npy -o m.npz")
        self.assertLessEqual({"bandwidth", "landmarks", "ridge"}, set(report["chosen"]))
        self.assertEqual(report["choices"], {"landmark_choice": "random", "tag_form": "soft"})
        shown = self.start("fit x.npy --method rkml --tags tags.npy -o other.npz").stdout
        self.assertIn("tag form soft", shown)
        found = self.result(
            "annotate m.npz x.npy q.npy --tags tags.npy --query-tags truth.npy -t 1"
        )
        hits = sum(int(self.tags[250 + a["row"], int(a["tag"])]) for a in found["annotations"])
        self.assertAlmostEqual(found["precision"], hits / self.tags[250:].any(axis=1).sum())
        self.assertGreater(found["precision"], 0.9)
        best = {a["row"]: a["tag"] for a in found["annotations"]}
        lines = start_example("tagging", "x.npy tags.npy q.npy", self.folder).splitlines()
        self.assertEqual({i: line.split()[0] for i, line in enumerate(lines) if line}, best)

    def test_tags_by_name_and_real_targets(self):
        names = np.array(["=sky", "sea", "sun", "a,b", "e", "f"])
        self.write("tags.txt", "".join(" ".join(names[row > 0]) + "\n" for row in self.tags[:250]))
        report = self.result(
            "fit x.npy --method rkml --tags tags.txt --landmarks 50 --rank 9 -o m.npz"
        )
        self.assertEqual(report["rank"], 9)
        self.assertGreater(report["eigengap"], 0)
        self.result("annotate m.npz x.npy q.npy --tags tags.txt -o out.csv")
        self.assertIn(",'=sky,", (self.folder / "out.csv").read_text())
        self.assertEqual(
            self.result("fit x.npy --method rkml --targets tags.npy -o m.npz")["outputs"], 6
        )

    def test_bad_input_is_refused(self):
        self.save(signed=-np.eye(250, 3))
        line = "fit signed.npy --method rkml --tags tags.npy -o m.npz"
        self.refused(line + " --kernel chi_squared", "row 0, column 0", "negative")
        self.refused(line + " --kernel magic", "magic")
        self.refused("fit q.npy --method rkml --tags tags.npy -o m.npz", "250 entries for 50 rows")
        self.refused("fit x.npy --method cdml --tags tags.npy -o m.npz", "cannot learn")
