"""Runs the commands of each tutorial as they stand, and checks what its text says of them."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

from program import ProgramTest

ROOT = Path(__file__).parents[2]

# In place of a network: the sum of a random vector for each word, and one for being prose.
SENTENCE_MODEL = """
import re, zlib
import numpy as np

class SentenceTransformer:
    def __init__(self, name):
        self.vectors = np.random.default_rng(0).normal(size=(4096, 48))

    def encode(self, texts):
        places = [[zlib.crc32(w.encode()) % 4096 for w in re.findall("[a-z]+", t)] for t in texts]
        rows = np.array([self.vectors[[0, *set(some)]].sum(axis=0) for some in places])
        return rows + 6 * self.vectors[1] * np.array([["def " not in t] for t in texts])
"""


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def figures(name, output):
    return [float(each) for each in re.findall(rf"^{name}:? +([\d.]+)", output, re.MULTILINE)]


class Tutorials(ProgramTest):
    def follow(self, name):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        programs = [str(Path(each).parent) for each in (os.environ["MENSURA"], sys.executable)]
        done = subprocess.run(
            ["bash", "-euc", "".join(blocks(f"docs/tutorials/{name}.md", "sh"))],
            cwd=self.folder,
            env=os.environ | {"PATH": os.pathsep.join([*programs, os.environ["PATH"]])},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def rows(self, name):
        with (self.folder / name).open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def test_the_readme_shows_the_quickstart(self):
        self.assertEqual(
            blocks("README.md", "cpp"), [(ROOT / "examples/quickstart.cpp").read_text()]
        )

    def test_table(self):
        output = self.follow("table")
        self.assertIn("encoded 20 columns (number 7, category 12, boolean 1)", output)
        self.assertAlmostEqual(figures("error percent", output)[0], 25, delta=5)
        self.assertEqual(len(self.rows("answers.csv")), 200)
        self.assertIn("with probability", output)
        self.assertRegex(output, r"yes, with probability 0\.[6-9]\d*; most like C1")

    def test_embeddings(self):
        self.write("sentence_transformers.py", SENTENCE_MODEL)
        before, after = re.findall(r"rank ([\d.]+) -> ([\d.]+)", self.follow("embeddings"))[0]
        self.assertGreater(float(after), float(before))
        self.assertEqual(len(self.rows("found.csv")), 5 * len(self.load("adapted.npy")))

    def test_tagging(self):
        plain, learned = figures("precision", self.follow("tagging"))
        self.assertAlmostEqual(plain, 0.4, delta=0.05)
        self.assertAlmostEqual(learned, 0.6, delta=0.05)
        self.assertEqual(self.rows("again.csv"), self.rows("learned.csv"))
        self.assertEqual((self.folder / "printed.txt").read_text().count("\n"), 500)

    def test_serving(self):
        ordinary, strange = figures("rejected", self.follow("serving"))
        self.assertAlmostEqual(ordinary / len(self.rows("answers.csv")), 0.05, delta=0.03)
        self.assertGreater(strange / len(self.rows("rejected.csv")), 0.5)

    def test_matching(self):
        plain, learned = figures("pairwise f1", self.follow("matching"))
        self.assertAlmostEqual(plain, 0.97, delta=0.01)
        self.assertGreater(learned, 0.98)
        self.assertAlmostEqual(len(self.rows("links.csv")), 300, delta=8)
        self.assertEqual(self.rows("found.csv")[0]["id"], "m9000")

    def test_no_gain(self):
        output = self.follow("no-gain")
        self.assertIn('"verdict" alone gives the answer away', output)
        self.assertNotIn("verdict", [row["column"] for row in self.rows("shares.csv")])
        to_the_end, stopped_early = figures("cdml", output)
        self.assertGreater(to_the_end, figures("euclidean", output)[-1])
        self.assertLess(stopped_early, to_the_end)
