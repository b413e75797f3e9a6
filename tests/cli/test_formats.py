"""The field's files, as their tools write them, give what a clean file gives, or a refusal."""

import gzip
import json
import pickle
import shutil
import struct
import subprocess
import unicodedata
import unittest
import zipfile

import numpy as np
from program import ProgramTest

ROWS = 60
CLASSES = np.arange(ROWS) % 3
X = (np.random.default_rng(0).normal(5, 0.5, (ROWS, 4)) + 4 * np.eye(4)[CLASSES]).round(2)
LABELS = ["abc"[c] for c in CLASSES]
SHUFFLED = np.random.default_rng(1).permutation(ROWS)


def lines(*columns, header=None, separator=","):
    rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header, *rows] if header else rows) + "\n"


class FormatTest(ProgramTest):
    def embedded(self, name, model="m.npz", options=""):
        self.result(f"embed {model} {name} {options} -o e.npy")
        return self.load("e.npy")

    def learned(self, name, text=None, options=""):
        if text is not None:
            self.write(name, text)
        self.result(f"fit {name} --method euclidean {options} -o m.npz")
        return self.embedded(name, options=options)

    def same(self, first, second):
        np.testing.assert_allclose(first, second, atol=1e-6)


class Containers(FormatTest):
    def setUp(self):
        super().setUp()
        self.save(x=X)
        self.clean = self.learned("x.npy")

    def test_compressed_files_give_what_the_plain_array_gives(self):
        text = lines(*X.T).encode()
        (self.folder / "x.csv.gz").write_bytes(gzip.compress(text[:99]) + gzip.compress(text[99:]))
        (self.folder / "x.npy.gz").write_bytes(gzip.compress((self.folder / "x.npy").read_bytes()))
        np.savez_compressed(self.folder / "x.npz", x=X, y=CLASSES)
        for name in "x.csv.gz", "x.npy.gz", "x.npz":
            self.same(self.embedded(name), self.clean)
        (self.folder / "cut.gz").write_bytes(gzip.compress(text)[:-9])
        self.refused("embed m.npz cut.gz -o e.npy", "cut short")

    def test_a_file_that_claims_too_much_is_refused_unread(self):
        packed = gzip.compress(np.random.default_rng(0).bytes(4 << 20))
        (self.folder / "huge.gz").write_bytes(packed[:-4] + struct.pack("<I", 3 << 30))
        self.refused("embed m.npz huge.gz -o e.npy", "unpacks to more than", "1 GiB")

    def test_scipy_archives_and_matrix_market(self):
        row, col = np.indices(X.shape).reshape(2, -1)
        layouts = {
            "csr": {"data": X.ravel(), "indices": col, "indptr": np.arange(ROWS + 1) * 4},
            "csc": {
                "data": X.T.ravel(),
                "indices": list(range(ROWS)) * 4,
                "indptr": np.arange(5) * ROWS,
            },
            "coo": {
                "data": np.tile(X.ravel() / 2, 2),
                "row": np.tile(row, 2),
                "col": np.tile(col, 2),
            },
        }
        for name, arrays in layouts.items():
            np.savez_compressed(
                self.folder / "s.npz", format=name.encode(), shape=X.shape, **arrays
            )
            self.same(self.embedded("s.npz"), self.clean)
        banner = "%%MatrixMarket matrix {} real general\n% a remark\n{} 4"
        entries = lines(row + 1, col + 1, X.ravel(), separator=" ")
        self.write("c.mtx", f"{banner.format('coordinate', ROWS)} {X.size}\n{entries}")
        self.write("a.mtx", lines(X.T.ravel(), header=banner.format("array", ROWS)))
        for name in "c.mtx", "a.mtx":
            self.same(self.embedded(name), self.clean)

    def test_vectors_in_one_cell(self):
        spellings = (str, lambda v: str(np.array(v)), lambda v: str(v).replace(" ", ""))
        for spell in spellings:
            vectors = [spell(row) for row in X.tolist()]
            quoted = lines([f'"{v}"' for v in vectors], LABELS, header="embedding,label")
            tabbed = lines(vectors, LABELS, header="embedding\tlabel", separator="\t")
            for text in quoted, tabbed:
                self.same(self.learned("t.csv", text), self.clean)
        self.write("t.csv", 'v,label\n"[1. 2. ... 3. 4.]",a\n"[1. 2. ... 3. 5.]",b\n')
        self.refused("fit t.csv -o m.npz", "cut this vector short")

    def test_json_lines(self):
        records = [
            {"label": label, "meta": {"a": row[0]}, "rest": row[1:]}
            for row, label in zip(X.tolist(), LABELS, strict=True)
        ]
        for text in "\n".join(map(json.dumps, records)), json.dumps(records, indent=1):
            self.same(self.learned("t.txt", text), self.clean)
        self.write("t.jsonl", '{"a": 1}\n{"a": 2\n')
        self.refused("fit t.jsonl -o m.npz", "not JSON Lines")

    def test_other_formats_are_refused_by_name(self):
        starts = {
            "Parquet": b"PAR1\x15\x04" + bytes(40),
            "HDF5": b"\x89HDF\r\n\x1a\n" + bytes(40),
            "pickle": pickle.dumps(X),
            "Excel": b"\xd0\xcf\x11\xe0" + bytes(40),
        }
        for name, start in starts.items():
            (self.folder / "t").write_bytes(start)
            self.refused("fit t -o m.npz", name, "not read; ")
        with zipfile.ZipFile(self.folder / "t", "w") as book:
            book.writestr("xl/workbook.xml", "<workbook/>")
        self.refused("fit t -o m.npz", "Excel", "CSV")


class Values(FormatTest):
    def table(self, first, name="first"):
        return lines(first, *X.T[1:], LABELS, header=f"{name},b,c,d,label")

    def test_amounts_in_any_currency(self):
        clean = self.learned("t.csv", self.table(X[:, 0]))
        for form in "€{}", "{} €", "¥{}", "R$ {}", "{}\u00a0zł", "CHF {}", "₹{}", "{}%":
            self.same(self.learned("t.csv", self.table(map(form.format, X[:, 0]))), clean)
        self.write("t.csv", self.table(f"{'$€'[i % 2]}{v}" for i, v in enumerate(X[:, 0])))
        self.refused("fit t.csv -o m.npz", "one unit")

    def test_spellings_of_a_category_but_not_of_a_label(self):
        towns = ["Bad Tölz", "São Paulo", "서울"] * 20
        clean = self.learned("t.csv", self.table(towns))
        for spell in (
            str.upper,
            lambda town: unicodedata.normalize("NFD", town),
            lambda town: town.replace(" ", "\u00a0 "),
        ):
            mixed = [spell(town) if i % 2 else town for i, town in enumerate(towns)]
            self.write("q.csv", self.table(mixed))
            self.same(self.embedded("q.csv"), clean)
            self.same(self.learned("q.csv"), clean)
        self.write("t.csv", lines(X[:, 0], ["hid", "hId"] * 30, header="a,label"))
        self.assertEqual(self.result("compare t.csv --methods euclidean")["classes"], 2)

    def test_day_or_month_first(self):
        days = [(1 + i % 12, 1 + i // 5) for i in range(ROWS)]
        clean = self.learned("t.csv", self.table(f"2026-{m:02}-{d:02}" for d, m in days))
        ambiguous = [f"{d:02}/{m:02}/2026" for d, m in days]
        self.write("q.csv", self.table(ambiguous))
        self.refused("embed m.npz q.csv -o e.npy", "line 3", "--day-first")
        self.refused("fit q.csv -o n.npz", "--day-first")
        self.same(self.embedded("q.csv", options="--day-first yes"), clean)
        self.write("p.csv", self.table([*ambiguous[:-1], "25/12/2026"]))
        self.same(self.embedded("p.csv")[:-1], clean[:-1])
        self.result("fit q.csv --day-first yes --method euclidean -o m.npz")
        self.same(self.embedded("q.csv"), clean)
        self.write("p.csv", self.table([*ambiguous[:-2], "25/12/2026", "12/25/2026"]))
        self.refused("fit p.csv -o n.npz", "25/12/2026", "12/25/2026")

    def test_a_model_keeps_its_decimal_mark(self):
        self.write("t.csv", "a;label\n0,5;x\n1.500;y\n2.250,5;x\n")
        self.write("q.csv", "a;label\n850;x\n1.200;y\n")
        self.write("plain.csv", "a,label\n850,x\n1200,y\n")
        self.refused("fit q.csv --method euclidean -o m.npz", "--decimal")
        self.result("fit t.csv --method euclidean -o m.npz")
        self.same(self.embedded("q.csv"), self.embedded("plain.csv"))

    def test_summary_rows(self):
        names = [f"r{i}" for i in range(ROWS)]
        text = lines(names, *X.T, LABELS, header="name,a,b,c,d,label")
        clean = self.learned("t.csv", text)
        sums, means = (",".join(f"{v:.2f}" for v in f(X, axis=0)) for f in (np.sum, np.mean))
        for tail in f"Total,{sums},\n", f",{sums},\n", f",,,,,\nSum,{sums},\nAverage,{means},\n":
            self.same(self.learned("t.csv", text + tail), clean)
        self.assertEqual(len(self.learned("t.csv", text + "Max,1,2,3,4,a\n")), ROWS + 1)

    def test_arff_declarations(self):
        head = "@relation r\n@attribute a {}\n@attribute class {{a,b,c}}\n@data"
        dates = [(2026, 1 + i % 12, 1 + i // 5) for i in range(ROWS)]
        iso = ["{}-{:02}-{:02}".format(*date) for date in dates]
        clean = self.learned("t.csv", lines(iso, LABELS, header="a,class"))
        forms = {
            "dd/MM/yyyy": "{2:02}/{1:02}/{0}",
            "yyyyMMdd": "{}{:02}{:02}",
            "yy-MM-dd": "26-{1:02}-{2:02}",
        }
        for pattern, form in forms.items():
            cells = [form.format(*date) for date in dates]
            text = lines(cells, LABELS, header=head.format(f'date "{pattern}"'))
            self.same(self.learned("t.arff", text), clean)
        for values in ["1", "2", "3", "10"], ["NA", "NULL", "EU", "?"], ["a", "A", "b", "B"]:
            declared = "{" + ",".join(v for v in values if v != "?") + "}"
            rows = self.learned("t.arff", lines(values * 15, LABELS, header=head.format(declared)))
            apart = [np.linalg.norm(rows[i] - rows[j]) for i in range(4) for j in range(i)]
            self.same(apart, [apart[0]] * 6)

    def test_integers_are_decimal(self):
        self.save(x=X)
        self.learned("x.npy")
        self.assertEqual(len(self.result("search m.npz x.npy -k 010")["neighbours"]), 10 * ROWS)


class LabelColumn(FormatTest):
    def test_two_plausible_columns_are_refused(self):
        self.write("t.data", lines(LABELS, *X.round().astype(int).T))
        self.refused("compare t.data --methods lfda", '"column 1"', '"column 5"', "--label")
        outcome = ["yes", "no"] * 30
        for header in "class,b,survived", "target,b,survived":
            self.write("t.csv", lines(LABELS, X[:, 0], outcome, header=header))
            self.refused("fit t.csv -o m.npz", header.split(",")[0], "survived", "--label")
            self.result("fit t.csv --label survived --method lfda -o m.npz")
        self.write("t.csv", lines(LABELS, *X.T, header="class,a,b,c,d"))
        self.assertEqual(self.result("compare t.csv --methods lfda")["classes"], 3)

    def test_multi_label_files(self):
        tags = np.eye(3, dtype=int)[CLASSES].T
        of_tags = "".join(f"@attribute t{t} {{0,1}}\n" for t in range(3))
        of_inputs = "".join(f"@attribute x{j} numeric\n" for j in range(4))
        last = lines(*X.T, *tags, header=f"@relation {{}}\n{of_inputs}{of_tags}@data")
        first = lines(*tags, *X.T, header=f"@relation 'r: -C 3'\n{of_tags}{of_inputs}@data")
        cells = ([f"{j + 1}:{v}" for v in X[:, j]] for j in range(4))
        self.write("first.arff", first)
        self.write("last.arff", last.replace("{}", "'r: -C -3'"))
        self.write("mulan-train.arff", last.replace("{}", "r"))
        self.write(
            "t.svm",
            lines([f"{c},7" for c in CLASSES], *cells, ["#note"] * ROWS, separator=" ").replace(
                " #", "#"
            ),
        )
        self.refused("fit mulan-train.arff -o m.npz", "may be tags")
        self.write("mulan.xml", "".join(f'<label name="t{t}"></label>' for t in range(3)))
        for name in "first.arff", "last.arff", "mulan-train.arff", "t.svm":
            self.assertEqual(self.result(f"fit {name} --method rkml -o m.npz")["inputs"], 4)
            self.assertEqual(self.result(f"annotate m.npz {name} {name} -t 1")["precision"], 1)


class Joins(FormatTest):
    def setUp(self):
        super().setUp()
        self.save(x=X)
        self.learned("x.npy")

    def test_labels_targets_and_tags_go_by_id(self):
        labels = np.array(LABELS)[SHUFFLED]
        for ids in np.array([f"s{i}" for i in range(ROWS)]), np.arange(ROWS) * 7 + 100:
            self.write("ids.txt", lines(ids))
            self.write("t.csv", lines(ids, *X.T, header="id,a,b,c,d"))
            self.result("fit t.csv --method euclidean -o t.npz")
            keys = ids[SHUFFLED]
            for text in (
                lines(keys, labels, header="id,label"),
                lines(labels, keys, header="label,id"),
                lines(keys, labels, header=",kind"),
                lines(keys, labels, separator="\t"),
                lines(keys, labels, separator=" "),
            ):
                self.write("y", text)
                for rows in "m.npz x.npy --ids ids.txt", "t.npz t.csv":
                    self.assertEqual(
                        self.result(f"evaluate {rows} --labels y")["precision_at_1"], 1
                    )
            self.write("y", lines(keys, CLASSES[SHUFFLED] + 0.5, header="id,price"))
            found = self.result("predict m.npz x.npy x.npy --ids ids.txt --targets y")[
                "predictions"
            ]
            self.same([line["value"] for line in found], CLASSES + 0.5)
            for text in (
                lines(keys, [f"{label} x|all" for label in labels], header="id,tags"),
                lines(keys, [f"\"['{label} x', 'all']\"" for label in labels], header="id,tags"),
                lines(keys, [f"{label} x; all" for label in labels], separator="\t"),
            ):
                self.write("y", text)
                found = self.result("annotate m.npz x.npy x.npy --ids ids.txt --tags y -t 2")
                tags = {line["tag"] for line in found["annotations"] if line["row"] == 1}
                self.assertEqual(tags, {"b x", "all"})
        self.write("y", lines([f"other{i}" for i in range(ROWS)], labels, header="id,label"))
        self.refused("evaluate m.npz x.npy --ids ids.txt --labels y", "no row")

    def test_a_line_is_one_id(self):
        ids = ["Smith, John", '"Al" B', *(f"n{i}" for i in range(ROWS - 2))]
        self.write("ids.txt", lines(ids))
        found = self.result("search m.npz x.npy --ids ids.txt -k 1")["neighbours"]
        self.assertEqual([line["query_id"] for line in found], ids)

    def test_arrays_name_rows_by_id(self):
        ids = 2**60 + SHUFFLED
        self.save(ids=ids, pairs=[[ids[0], ids[3], 1], [ids[0], ids[1], 0]])
        self.assertEqual(
            self.result("evaluate m.npz x.npy --ids ids.npy --pairs pairs.npy")["auc"], 1
        )
        self.save(ids=SHUFFLED, q=X + 0.001, matches=np.c_[np.arange(ROWS), SHUFFLED])
        found = self.result("evaluate m.npz x.npy q.npy --ids ids.npy --matches matches.npy")
        self.assertEqual(found["precision_at_1"], 1)

    def test_own_and_absent_documents(self):
        self.save(d=np.r_[X[:20], X[:20] + 0.001], q=X[:20])
        self.write("d.txt", lines([f"t{i}" for i in range(40)]))
        self.write("q.txt", lines([f"t{i}" for i in range(20)]))
        qrels = "".join(f"t{i} 0 t{i + 20} 1\n" for i in range(20))
        line = "evaluate m.npz d.npy q.npy --ids d.txt --query-ids q.txt --matches qrels -k 10"
        self.write("qrels", qrels)
        self.assertEqual(self.result(line)["precision_at_1"], 1)
        self.write("qrels", qrels + "t0 0 gone 1\nunasked 0 t1 1\n")
        found = self.result(line)
        self.assertAlmostEqual(found["map"], 19.5 / 20)
        self.assertAlmostEqual(found["at_k"][0]["ndcg"], (19 + 1 / (1 + 1 / np.log2(3))) / 20)
        self.assertIn("count as not found: 1", found["warnings"][0])


class Saving(FormatTest):
    @unittest.skipUnless(shutil.which("setfacl"), "needs setfacl")
    def test_access_lists_stay_as_they_were(self):
        def run(*words):
            return subprocess.check_output(words, cwd=self.folder)

        self.save(x=X)
        self.learned("x.npy")
        if subprocess.call(["setfacl", "-d", "-m", "u:4321:rw", self.folder]) != 0:
            self.skipTest("this file system has no access lists")
        (self.folder / "m.npz").chmod(0o640)
        for entry in None, "g::-,u:1234:rw":
            if entry:
                run("setfacl", "-m", entry, "m.npz")
            before = run("getfacl", "m.npz")
            self.learned("x.npy")
            self.assertEqual(run("getfacl", "m.npz"), before)
