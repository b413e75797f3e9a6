"""Tenants and id lists."""

import shutil
from pathlib import Path

import numpy as np
from program import ProgramTest

FIXTURE = Path(__file__).parents[1] / "store" / "index-2" / "tenants.npz"


class Partitions(ProgramTest):
    def setUp(self):
        super().setUp()
        rows = "".join(
            f"r{n},{n},{'low' if n % 2 else 'high'}{n % 3},t{n % 3}\n" for n in range(30)
        )
        self.write("known.csv", "id,x,label,tenant\n" + rows + "r30,30,lone,007\n")
        self.write("new.csv", "x,tenant\n4,t0\n4,t1\n4,7\n4,007\n")
        self.result("fit known.csv --id id --ignore tenant --method euclidean -o m.npz")
        self.made = self.result(
            "index m.npz known.csv --id id --partition tenant -k 1 -o index.npz"
        )

    def nearest(self, line):
        return [(each["query"], each["id"]) for each in self.result(line + " -k 1")["neighbours"]]

    def test_a_query_sees_only_its_own_tenant(self):
        self.assertEqual(self.made["partitions"], 4)
        expected = [(0, "r3"), (1, "r4"), (3, "r30")]
        self.assertEqual(self.nearest("search index.npz new.csv"), expected)
        shutil.copy(FIXTURE, self.folder)
        self.assertEqual(self.nearest("search tenants.npz new.csv"), expected)
        self.assertEqual(
            self.nearest("search m.npz known.csv new.csv --id id --partition tenant"), expected
        )
        found = self.result("classify index.npz new.csv --neighbours 1")
        self.assertEqual(
            [each["label"] for each in found["predictions"]], ["low0", "high1", "", "lone"]
        )
        self.assertIn("no answer: 1", found["warnings"][0])
        self.write("bare.csv", "x\n4\n")
        self.refused("search index.npz bare.csv", '"tenant"')
        self.write("gap.csv", "x,tenant\n4,t0\n5,\n")
        self.refused("classify index.npz gap.csv", "row 1 has no partition")

    def test_a_tenant_is_removed_in_place(self):
        self.assertEqual(self.result("remove index.npz --partition 007 -o index.npz")["rows"], 30)
        self.assertNotIn(b"lone", (self.folder / "index.npz").read_bytes())
        self.write("gone.txt", "r3\n")
        self.result("remove index.npz --ids gone.txt -o index.npz")
        self.assertEqual(self.nearest("search index.npz new.csv"), [(0, "r6"), (1, "r4")])
        self.refused("remove index.npz --partition 007 -o index.npz", "no partition")

    def test_within_a_list_of_ids(self):
        for text in "r9\nr1\nr99\n", "id,note\nr9,a\nr1,b\nr99,c\n":
            self.write("ids.csv", text)
            for known in "index.npz", "m.npz known.csv --id id --partition tenant":
                line = f"search {known} new.csv --within ids.csv"
                self.assertEqual(self.nearest(line), [(0, "r9"), (1, "r1")])
                self.assertIn("no known row has: 1", " ".join(self.result(line)["warnings"]))

    def test_arrays_take_their_partitions_from_files(self):
        self.save(x=np.arange(6.0)[:, None], y=np.arange(6.0) * 10, q=np.array([[0.0], [0.0]]))
        self.write("tenants.txt", "a\na\na\nb\nb\nb\n")
        self.write("asking.txt", "b\nc\n")
        self.result("fit x.npy --method euclidean -o a.npz")
        self.result("index a.npz x.npy --targets y.npy --partitions tenants.txt -o arrays.npz")
        found = self.result("predict arrays.npz q.npy --partitions asking.txt")["predictions"]
        self.assertEqual([(each["row"], each["value"]) for each in found], [(0, 40), (1, "")])
        self.refused("predict arrays.npz q.npy", "--partitions")
