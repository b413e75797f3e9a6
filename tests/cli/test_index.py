"""Index files: made once, and then searched in place of a model and its rows."""

import resource
import signal
import subprocess
import time

import numpy as np
from program import IRIS, ProgramTest, command_for, read_iris, start_example


class IndexTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.x, self.y = read_iris()
        lines = [
            f"flower {i},{['red', 'blue'][i % 2]},{row[0]},{row[2]},{label}\n"
            for i, (row, label) in enumerate(zip(self.x, self.y, strict=True))
        ]
        header = "name,colour,sepal,petal,class\n"
        self.write("known.csv", header + "".join(lines[i] for i in range(150) if i % 5))
        self.write("new.csv", header + "".join(lines[::5]))
        self.result("fit known.csv --id name --method lfda -o m.npz")

    def test_an_index_answers_as_its_model_and_rows_do(self):
        made = self.result("index m.npz known.csv --id name --vote soft -o i.npz")
        self.assertEqual((made["rows"], made["classes"], made["ids"]), (120, 3, "text"))
        self.assertEqual(self.result("info i.npz")["vote"], "soft")
        lines = ["search {} new.csv", "search {}", "search {} new.csv --rerank --expand 2"]
        lines += ["classify {} new.csv --vote soft", "classify {} new.csv --vote centroid"]
        expected = [self.result(line.format("m.npz known.csv") + " --id name") for line in lines]
        (self.folder / "known.csv").unlink()
        for line, result in zip(lines, expected, strict=True):
            found = self.result(line.format("i.npz") + " --id name")
            for member in ("neighbours", "predictions"):
                self.assertEqual(found.get(member), result.get(member))
        for line in expected[0]["neighbours"]:
            self.assertEqual(line["id"], f"flower {line['row'] + line['row'] // 4 + 1}")

    def test_numpy_reads_an_index_file(self):
        self.result("index m.npz known.csv --id name -o i.npz")
        self.result("embed m.npz known.csv --id name -o e.npy")
        arrays = self.load("i.npz")
        np.testing.assert_array_equal(arrays["embeddings"], self.load("e.npy"))
        self.assertEqual(arrays["ids.bytes"][: arrays["ids.ends"][0]].tobytes(), b"flower 1")

    def test_targets_and_tags_are_kept(self):
        self.save(x=self.x, t=self.x[:, 0] ** 2, tags=(self.x > self.x.mean(axis=0)) * 1.0)
        self.result("fit x.npy --method euclidean -o e.npz")
        for command, flags, member in [
            ("predict", "--targets t.npy --vote soft", "predictions"),
            ("annotate", "--tags tags.npy -k 7", "annotations"),
        ]:
            self.result(f"index e.npz x.npy {flags} -o i.npz")
            expected = self.result(f"{command} e.npz x.npy x.npy {flags}")[member]
            self.assertEqual(self.result(f"{command} i.npz x.npy")[member], expected)
        self.refused("classify i.npz x.npy", "without labels")

    def test_far_queries_are_rejected_and_answers_name_their_neighbours(self):
        self.write("far.csv", "name,colour,sepal,petal\nnear,red,5.1,1.4\nfar,red,50,90\n")
        made = self.result("index m.npz known.csv --id name --keep 0.9 --validate new.csv -o i.npz")
        distances = self.result("search i.npz new.csv -k 1")["neighbours"]
        self.assertAlmostEqual(made["threshold"], sorted(n["distance"] for n in distances)[27], 5)
        found = self.result("classify i.npz far.csv --id name --neighbours 2")
        near, far = found["predictions"]
        self.assertEqual((found["rejected"], near["label"], far["label"]), (1, self.y[0], ""))
        self.assertGreater(far["neighbour_1_distance"], made["threshold"])
        self.assertRegex(near["neighbour_2_id"], "flower")
        self.assertEqual(self.result("classify i.npz far.csv --threshold 1e9")["rejected"], 0)

    def test_bad_input_is_refused(self):
        self.result("index m.npz known.csv --id name -o i.npz")
        whole = (self.folder / "i.npz").read_bytes()
        (self.folder / "cut.npz").write_bytes(whole[:-100])
        self.save(wide=np.ones((2, 7)))
        self.write("twice.csv", "name,colour,sepal,petal\na,red,5,1\na,red,6,2\n")
        self.refused("search cut.npz new.csv", "cut.npz", "damaged")
        self.refused("search i.npz wide.npy", "7 columns")
        self.refused("search i.npz known.csv new.csv", "takes the place of")
        self.refused("classify i.npz", "QUERIES is required")
        self.refused("fit i.npz -o m2.npz", "is an index file")
        self.refused("index m.npz twice.csv --id name -o i.npz", '"a"')
        self.assertEqual((self.folder / "i.npz").read_bytes(), whole)

    def test_a_full_disk_or_a_kill_leaves_the_old_file(self):
        self.save(x=np.random.default_rng(0).normal(size=(60_000, 128)).astype(np.float32))
        self.result("fit x.npy --method euclidean -o e.npz")
        self.write("i.npz", "old")
        line = "index e.npz x.npy -o i.npz"

        def fill_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

        before = set(self.folder.iterdir())
        self.assertIn("cannot be written", self.start(line, preexec_fn=fill_disk).stderr)
        self.assertEqual(set(self.folder.iterdir()), before)
        self.assertEqual((self.folder / "i.npz").read_bytes(), b"old")

        with subprocess.Popen(command_for(line), cwd=self.folder, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and set(self.folder.iterdir()) == before:
                time.sleep(0.001)
            run.kill()
        if (self.folder / "i.npz").read_bytes() != b"old":  # It was done already.
            self.assertEqual(self.result("info i.npz")["rows"], 60_000)

    def test_the_serving_examples_run(self):
        printed = start_example("serve_live", f"{IRIS} live.npz", self.folder)
        self.assertIn(f"row 0 is {self.y[0]}", printed)
        self.assertEqual(self.result("info live.npz")["rows"], 149)
        printed = start_example("serve_hnsw", "m.npz known.csv new.csv", self.folder)
        self.assertIn("recall 1,", printed.splitlines()[-1])
