"""Each release's commands still run, and give the JSON members that they gave.

To record a new release: MENSURA=its/mensura python3 test_releases.py > ../releases/N/members.json
"""

import json
from pathlib import Path

import numpy as np
from program import ProgramTest, read_iris

RELEASES = Path(__file__).parents[1] / "releases"
METHODS = "cdml straight rkml nystrom nca lmnn itml lfda rca kissme whitening pca euclidean"
COMMANDS = [
    "compare IRIS --methods lfda --folds 2 -k 3 --seed 1 --threads 1 --precision double",
    *(f"fit IRIS --method {method} -o {method}.npz" for method in METHODS.split()),
    *(f"info {method}.npz" for method in ("cdml", "rkml", "lfda", "euclidean")),
    "fit IRIS --method rca,lfda --tune -o m.npz",
    "fit IRIS --warm-start lfda.npz --steps 5 --lambda 0.01 --loss hinge -o m.npz",
    "fit x.npy --method mlkr --targets x.npy --steps 5 -o m.npz",
    "fit x.npy --pairs pairs.npy --steps 5 -o m.npz",
    "fit x.npy --triplets triplets.npy --steps 5 -o m.npz",
    "fit x.npy --method rkml --kernel hellinger --tags tags.npy --rank 9 -o tags.npz",
    "embed cdml.npz IRIS -o e.npy",
    "embed cdml.npz IRIS -o e.csv",
    "classify cdml.npz IRIS IRIS",
    "classify cdml.npz x.npy x.npy --labels y.npy --query-labels y.npy -o c.csv",
    "annotate tags.npz x.npy x.npy --tags tags.npy --query-tags tags.npy -t 1",
    "search lfda.npz IRIS -k 2",
    "search lfda.npz x.npy x.npy -o s.csv",
    "evaluate lfda.npz IRIS",
    "evaluate lfda.npz x.npy --labels y.npy --cameras cameras.npy -k 1,3",
    "evaluate lfda.npz x.npy --pairs pairs.npy",
    "refine lfda.npz --rule diagonal --keep-semidefinite -o r.npz",
    "refine --head w.npy --cosine --rule auto --validate x.npy --labels y.npy -o r.npz",
    "info r.npz",
    "plot cdml.npz IRIS -o p.svg",
]


def members(value, path=""):
    """The path and the type of each value in a JSON document."""
    if isinstance(value, dict):
        return {m for key, each in value.items() for m in members(each, f"{path}/{key}")}
    if isinstance(value, list):
        return {f"{path}: array"}.union(*(members(each, path + "[]") for each in value))
    return {f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"}


class Releases(ProgramTest):
    def setUp(self):
        super().setUp()
        x, y = read_iris()
        random = np.random.default_rng(0)
        a, b, c = random.integers(0, 150, (3, 300))
        self.save(
            x=x,
            y=y,
            w=random.normal(size=(3, 4)),
            tags=(x > np.median(x, axis=0)).astype(np.uint8),
            cameras=np.arange(150) % 4,
            pairs=np.c_[a, b, y[a] == y[b]][a != b],
            triplets=np.c_[a, b, c][(y[a] == y[b]) & (y[a] != y[c]) & (a != b)],
        )

    def test_no_member_is_lost_or_has_another_type(self):
        records = sorted(RELEASES.glob("*/members.json"))
        self.assertTrue(records)
        for record in records:
            for line, promised in json.loads(record.read_text()).items():
                with self.subTest(release=record.parent.name, command=line):
                    self.assertEqual(set(promised) - members(self.result(line)), set())


if __name__ == "__main__":
    case = Releases()
    case.setUp()
    print(json.dumps({line: sorted(members(case.result(line))) for line in COMMANDS}, indent=1))
    case.doCleanups()
