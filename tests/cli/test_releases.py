"""Each release's commands still run, take the flags that they took, and give the same JSON members.

To record a new release: MENSURA=its/mensura python3 test_releases.py N
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from program import IRIS, ProgramTest, read_iris

ROOT = Path(__file__).parents[2]
RELEASES = ROOT / "tests" / "releases"
METHODS = """cdml straight rkml nystrom nca lmnn itml lfda rca kissme whitening pca euclidean
    auto adapter adaptive-rkml mmc sdml lsml scml"""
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
    "fit x.npy --method lsml --quadruplets quadruplets.npy -o m.npz",
    "fit IRIS --method nca --early-stopping --steps 20 -o m.npz",
    "fit sparse.svm --method rkml -o sparse.npz",
    "fit x.npy --queries queries.npy --method adapter --query-only --steps 20 -o two.npz",
    "embed two.npz queries.npy --as query -o e.npy",
    "evaluate two.npz x.npy queries.npy --baseline --expand 2",
    "compare x.npy --queries queries.npy --methods adapter --steps 20 --folds 1",
    "compare credit.csv --id id --target age --methods rkml --folds 2",
    "fit credit.csv --id id --method lfda -o credit.npz",
    "info credit.npz",
    "explain credit.npz credit.csv",
    "explain credit.npz credit.csv a3 a7 --id id",
    "index credit.npz credit.csv --id id --vote soft --keep 0.9 -o credit.index",
    "info credit.index",
    "search credit.index credit.csv --id id -k 2",
    "classify credit.index credit.csv --id id --probabilities --neighbours 2",
    "fit credit.csv --id id --target age --method rkml -o age.npz",
    "predict age.npz credit.csv credit.csv --id id",
    "cluster credit.npz credit.csv --id id",
    "duplicates credit.npz credit.csv --id id --distance 1000",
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
            quadruplets=np.c_[a, b, a, c][(y[a] == y[b]) & (y[a] != y[c]) & (a != b)],
            queries=x + random.normal(scale=0.05, size=x.shape),
        )
        self.write("sparse.svm", "".join(f"{i % 3} {i % 3 + 1}:1 {i + 4}:1\n" for i in range(60)))
        header, *rows = IRIS.with_name("german.csv").read_text().splitlines()[:101]
        self.write(
            "credit.csv", "\n".join([f"id,{header}", *map("a{},{}".format, range(100), rows)])
        )

    def flags(self, command):
        """Those that its help lists; with no command, the program's own."""
        listed = re.findall(r"^ +(-\w?,? *-*[\w-]*)", self.start(f"{command} --help").stdout, re.M)
        return {flag for names in listed for flag in re.findall(r"--[\w-]+|-\w", names)}

    def check_promises(self, name, lost):
        """`lost(command, promised)` must be empty for each entry of each release's file `name`."""
        records = sorted(RELEASES.glob(f"*/{name}"))
        self.assertTrue(records)
        for record in records:
            for command, promised in json.loads(record.read_text()).items():
                with self.subTest(release=record.parent.name, command=command):
                    self.assertEqual(lost(command, promised), set())

    def test_no_member_is_lost_or_has_another_type(self):
        self.check_promises(
            "members.json", lambda line, promised: set(promised) - members(self.result(line))
        )

    def test_no_flag_is_lost(self):
        self.check_promises(
            "flags.json", lambda command, promised: set(promised.split()) - self.flags(command)
        )


def manual(version):
    """Each header with a public name, and the C++ samples of each page."""
    include = ROOT / "include"
    listed = re.findall(r"^#include <(.*)>", (include / "mensura/mensura.hpp").read_text(), re.M)
    headers = [*listed, "mensura/mensura.hpp", "mensura/mpi/encoder.hpp", "mensura/mpi/fit.hpp"]
    parts = [
        f"# The C++ samples of the manual of release {version}",
        "They compile against every later release, as does each header that had a public name. "
        "This file never changes.",
        "```cpp\n" + "".join(f"#include <{header}>\n" for header in headers) + "```",
    ]
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        if samples := re.findall(r"^```cpp\n.*?^```", page.read_text("utf-8"), re.S | re.M):
            parts += [f"## {page.relative_to(ROOT)}", *samples]
    return "\n\n".join(parts)


def record(version):
    case = Releases()
    case.setUp()
    results = {line: sorted(members(case.result(line))) for line in COMMANDS}
    commands = ["", *sorted({line.split()[0] for line in COMMANDS})]
    flags = {command: " ".join(sorted(case.flags(command))) for command in commands}
    case.doCleanups()
    (RELEASES / version).mkdir()
    for name, text in (
        ("members.json", json.dumps(results, indent=1)),
        ("flags.json", json.dumps(flags, indent=1)),
        ("manual.md", manual(version)),
    ):
        (RELEASES / version / name).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    record(sys.argv[1])
