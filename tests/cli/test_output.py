"""Writing: nothing is lost, and long results take little memory."""

import json
import signal
import subprocess
import time

import numpy as np
from program import IRIS, ProgramTest, command_for


class Output(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("t.csv", IRIS.read_text())
        self.result("fit t.csv --method lfda -o m.npz")

    def peak_bytes(self, line):
        timed = ["/usr/bin/time", "-f", "%M", *command_for(line)]
        done = subprocess.run(
            timed, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        return 1024 * int(done.stderr)

    def test_an_input_is_never_overwritten(self):
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.refused("fit t.csv -o ./t.csv", "is the input")
        self.refused("embed m.npz t.csv -o t.csv", "is the input")
        self.refused("refine m.npz --rule identity -o m.npz", "is the input")
        self.refused("fit IRIS --labels t.csv -o t.csv", "is the input")
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)
        self.result("fit t.csv --warm-start m.npz --steps 1 -o m.npz")

    def test_the_output_is_checked_before_the_inputs_are_read(self):
        self.refused("fit absent.csv -o nowhere/m.npz", "nowhere/m.npz")
        self.refused("search m.npz absent.csv -o n.npy", "not .npy")
        self.refused("embed m.npz absent.csv -o e.NPZ", "not .npz")

    def test_a_listing_is_the_same_in_each_form(self):
        printed = self.result("search m.npz t.csv -k 2")["neighbours"]
        self.result("search m.npz t.csv -k 2 -o n.json")
        self.assertEqual(json.loads((self.folder / "n.json").read_text()), printed)
        self.result("search m.npz t.csv -k 2 -o n.csv")
        table = (self.folder / "n.csv").read_text()
        for name in ["-", "/dev/stdout"]:
            done = self.start(f"search m.npz t.csv -k 2 -o {name}")
            self.assertEqual(done.stdout, table)
            self.assertIn("queries: 150", done.stderr)
            self.write("log", "old\n")
            with (self.folder / "log").open("a") as log:
                line = command_for(f"search m.npz t.csv -k 2 -o {name}")
                subprocess.run(line, cwd=self.folder, stdout=log, stderr=subprocess.DEVNULL)
            self.assertEqual((self.folder / "log").read_text(), "old\n" + table)

    def test_nothing_is_printed_before_a_bad_query_is_refused(self):
        queries = np.ones((5000, 4))
        queries[4999, 2] = np.nan
        self.save(q=queries)
        self.refused("search m.npz t.csv q.npy", "q.npy: row 4999, column 2")

    def test_a_signal_leaves_no_temporary_file(self):
        self.save(x=np.random.default_rng(0).normal(size=(30000, 4)))
        self.write("n.csv", "old")
        for number in [signal.SIGINT, signal.SIGTERM]:
            with subprocess.Popen(
                command_for("search m.npz x.npy -k 3000 -o n.csv"),
                cwd=self.folder,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                while process.poll() is None and not list(self.folder.glob(".*")):
                    time.sleep(0.01)
                process.send_signal(number)
            self.assertEqual(process.returncode, -number)
            self.assertEqual(list(self.folder.glob(".*")), [])
            self.assertEqual((self.folder / "n.csv").read_text(), "old")

    def test_sparse_queries_stay_sparse(self):
        rows = (f"{i % 2} {1 + i % 2}:1 {20 + 19 * i}:0.5\n" for i in range(2000))
        self.write("wide.svm", "".join(rows))  # 290 MiB with its zeros.
        self.write("tags.txt", "a\nb\n" * 1000)
        self.result("fit wide.svm --method euclidean -o w.npz")
        for command, flags in [
            ("classify", "--neighbours 1"),
            ("predict", "--target label"),
            ("annotate", "--tags tags.txt"),
            ("search", ""),
        ]:
            with self.subTest(command):
                peak = self.peak_bytes(f"{command} w.npz wide.svm wide.svm {flags}")
                self.assertLess(peak, 100 << 20)
        for line in [
            "search w.npz wide.svm wide.svm --rerank",
            "search w.npz wide.svm wide.svm --expand 3",
            "evaluate w.npz wide.svm --expand 3 --rerank",
            "plot w.npz wide.svm -o w.svg",
            "explain w.npz wide.svm",
        ]:
            with self.subTest(line):
                self.assertLess(self.peak_bytes(line), 70 << 20)

    def test_streaming_takes_little_more_memory_for_ten_times_the_rows(self):
        def peak(rows):
            x = np.random.default_rng(0).normal(size=(rows, 16)).astype(np.float32)
            self.save(x=x, y=(x[:, 0] > 0).astype(np.int32))
            return self.peak_bytes(
                "fit x.npy --labels y.npy --method rkml --landmarks 256 -o k.npz"
            )

        self.assertLess(peak(1_000_000), 1.5 * peak(100_000))

    def test_memory_stays_near_the_files_and_the_rows(self):
        self.save(x=np.random.default_rng(0).normal(size=(30000, 4)))
        self.assertLess(self.peak_bytes("search m.npz x.npy -k 100 --json"), 100 << 20)
        self.write("digits.csv", ("1,2," * 9 + "3,4\n" + "2,1," * 9 + "4,3\n") * 100_000)
        size = (self.folder / "digits.csv").stat().st_size
        peak = self.peak_bytes("fit digits.csv --method euclidean -o d.npz")
        # A digit and a comma become a double in the table, and then a float.
        self.assertLess(peak, 4 * size + 2 * size + (24 << 20))
