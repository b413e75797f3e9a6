"""Runs the example program as a user does, in a folder of its own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

IRIS = Path(__file__).parents[2] / "examples" / "data" / "iris.csv"


def read_iris():
    cells = np.loadtxt(IRIS, delimiter=",", skiprows=1, dtype=str)
    return cells[:, :4].astype(float), cells[:, 4]


def command_for(line):
    words = [str(IRIS) if word == "IRIS" else word for word in line.split()]
    return [os.environ["MENSURA"], *words]


def start_example(name, arguments, folder):
    program = Path(os.environ["MENSURA"]).with_name(f"mensura-{name}")
    return subprocess.check_output(
        [program, *arguments.split()], cwd=folder, text=True, stderr=subprocess.DEVNULL
    )


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, line, **options):
        return subprocess.run(
            command_for(line), cwd=self.folder, capture_output=True, text=True, **options
        )

    def result(self, line):
        done = self.start(line + " --json")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return json.loads(done.stdout)

    def refused(self, line, *parts):
        done = self.start(line)
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (2, "", 1))
        for part in parts:
            self.assertIn(part, done.stderr)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def save(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)

    def load(self, name):
        return np.load(self.folder / name)
