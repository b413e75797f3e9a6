"""A network's embeddings: queries and documents, re-ranking, and whether learning helped."""

import numpy as np
from program import ProgramTest, start_example

NUISANCE = np.random.default_rng(9).standard_normal((3, 48))


def views(topics, seed):
    """A noisy row for each of the topics, with strong directions that mean nothing."""
    random = np.random.default_rng(seed)
    noise = (
        random.standard_normal(topics.shape) + random.standard_normal((len(topics), 3)) @ NUISANCE
    )
    return (topics + noise).astype(np.float32)


def unit(x):
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def reciprocal_rank(queries, documents):
    cosines = unit(queries) @ unit(documents).T
    return np.mean(1 / (cosines >= cosines.diagonal()[:, None]).sum(1))


class Embeddings(ProgramTest):
    def setUp(self):
        super().setUp()
        topics = np.random.default_rng(0).standard_normal((500, 48))
        self.q, self.d = views(topics, 1), views(topics, 2)
        self.save(q=self.q[:300], d=self.d[:300], new_q=self.q[300:], new_d=self.d[300:])
        y = np.arange(360) % 30
        self.save(x=views(topics[y], 3), y=y, g=np.arange(300) // 10)

    def test_queries_alone_are_adapted_and_every_command_knows_their_side(self):
        fit = "fit d.npy --queries q.npy --groups g.npy --query-only --method adapter -o m.npz"
        self.assertEqual(self.result(fit)["held_out"]["count"], 30)
        self.result("embed m.npz new_d.npy -o ed.npy")
        self.result("embed m.npz new_q.npy --as query -o eq.npy")
        queries, documents = self.load("eq.npy"), self.load("ed.npy")
        np.testing.assert_allclose(documents, unit(self.d[300:]), atol=1e-6)
        found = self.result("search m.npz new_d.npy new_q.npy -k 1")["neighbours"]
        self.assertEqual([line["row"] for line in found], list((queries @ documents.T).argmax(1)))

        scores = self.result("evaluate m.npz new_d.npy new_q.npy --baseline")
        self.assertAlmostEqual(
            scores["mean_reciprocal_rank"], reciprocal_rank(queries, documents), 4
        )
        gain = scores["baseline"][-1]
        self.assertAlmostEqual(gain["cosine"], reciprocal_rank(self.q[300:], self.d[300:]), 4)
        self.assertTrue(0.03 < gain["low"] < gain["gain"] < gain["high"])

    def test_matches_are_read_from_tables_arrays_and_qrels_by_row_or_id(self):
        self.result("fit d.npy --method euclidean -o m.npz")
        rows = [(i, (i + j) % 300, 2 - j) for i in range(40) for j in range(3)]
        self.save(matches=np.array(rows))
        self.write("d.ids", "".join(f"doc-{i}\n" for i in range(300)))
        self.write("q.ids", "".join(f"{i + 1}\n" for i in range(300)))
        ids = "--ids d.ids --query-ids q.ids"
        forms = [
            ("", "{0},{1},{2}", ""),
            ("grade;document;query\n", "{2};{1};{0}", ""),
            (",query,document,grade\n", "{4},{0},{1},{2}", ""),  # With pandas' index.
            ("", "{0} 0 {1} {2}", ""),
            ("", "{3} Q0 doc-{1} {2}", ids),
            ("query-id\tcorpus-id\tscore\n", "{3}\tdoc-{1}\t{2}", ids),
        ]
        evaluate = "evaluate m.npz d.npy q.npy --matches"
        expected = self.result(f"{evaluate} matches.npy")
        self.assertEqual((expected["queries"], expected["queries_without_match"]), (40, 260))
        for header, line, flags in forms:
            lines = (line.format(*row, row[0] + 1, n) for n, row in enumerate(rows))
            self.write("m.txt", header + "\n".join(lines))
            self.assertEqual(self.result(f"{evaluate} m.txt {flags}")["at_k"], expected["at_k"])

        self.refused(f"{evaluate} m.txt --query-ids q.ids", '"doc-0"', "d.npy have no ids")
        self.write("m.txt", "2 0 doc-300 1\n")
        self.refused(f"{evaluate} m.txt {ids}", "no row of d.npy", '"doc-300"')
        self.write("m.txt", "query,document\n0,300\n")
        self.refused(f"{evaluate} m.txt", "document is 300", "numbered from 0")
        self.refused("fit d.npy --queries q.npy --matches m.txt -o m.txt", "input")

    def test_sides_that_do_not_fit_are_refused(self):
        self.save(narrow=self.q[:300, :9])
        fit = "fit d.npy --method adapter -o m.npz --queries"
        self.refused(f"{fit} new_q.npy", "200 queries and 300 documents")
        self.refused(f"{fit} narrow.npy", "9 columns", "48")
        self.refused(f"{fit} q.npy --groups y.npy", "360 entries for 300 rows")
        self.refused(
            "fit d.npy --queries q.npy --method lfda -o m.npz", "cannot learn from matches"
        )

    def test_compare_says_whether_it_helped(self):
        for line, measure in [
            ("x.npy --labels y.npy --goal new-classes", "map_at_r"),
            ("d.npy --queries q.npy --groups g.npy", "mean_reciprocal_rank"),
        ]:
            result = self.result(f"compare {line} --methods adapter,kissme --steps 40")
            cosine, adapter, _ = result["methods"]
            self.assertAlmostEqual(adapter["gain"], adapter[measure] - cosine[measure])
            self.assertGreater(adapter["low"], 0)
        self.assertAlmostEqual(cosine[measure], reciprocal_rank(self.q[:300], self.d[:300]), 4)

    def test_auto_sees_embeddings_in_a_table_and_cdml_warns_and_is_refined(self):
        table = np.column_stack([self.load("x.npy"), self.load("y.npy")])
        header = ",".join([*(f"e{j}" for j in range(48)), "label"])
        np.savetxt(self.folder / "x.csv", table, "%.6g", ",", header=header, comments="")
        fitted = self.result("fit x.csv --method auto --effort 0.1 -o m.npz")
        self.assertRegex(" ".join(fitted["report"]), "look like embeddings.*adapter")
        self.save(zero=np.zeros((1, 48)))
        self.assertIn("no cosine", self.result("search m.npz x.csv zero.npy")["warnings"][0])
        (warning,) = self.result("fit x.csv --steps 20 -o m.npz")["warnings"]
        self.assertIn("auto or adapter is safer", warning)
        refined = self.result("refine m.npz --rule identity --strength 0.5 -o r.npz")
        self.assertEqual(refined["measured_on"], "the training rows")
        measured = self.result("refine m.npz --rule identity --rows x.csv -o r.npz")
        self.assertAlmostEqual(measured["stretch"] / refined["stretch"], 1, 3)
        sweep = self.result("refine m.npz --rule auto --validate x.csv -o r.npz")["sweep"]
        best = max(trial["map_at_r"] for trial in sweep)
        self.assertAlmostEqual(self.result("evaluate r.npz x.csv")["map_at_r"], best, 3)

    def test_search_and_evaluate_rerank_alike(self):
        self.result("fit x.npy --labels y.npy --method adapter --steps 0 -o m.npz")
        y = self.load("y.npy")
        seen = set()
        for flags in ["", "--expand 5", "--rerank", "--expand 3 --rerank --junk 7"]:
            found = self.result(f"search m.npz x.npy --labels y.npy -k 1 {flags}")["neighbours"]
            scores = self.result(f"evaluate m.npz x.npy --labels y.npy {flags}")
            hits = np.mean([y[line["query"]] == y[line["row"]] for line in found])
            self.assertAlmostEqual(scores["precision_at_1"], hits)
            seen.add(scores["map"])
        self.assertEqual(len(seen), 4)

    def test_the_example_adapts_queries(self):
        self.write("qrels.txt", "".join(f"{i} 0 {i} 1\n" for i in range(300)))
        said = start_example("adapt_queries", "q.npy d.npy qrels.txt m.npz", self.folder)
        before, after = said.split("reciprocal rank ")[-1].split(",")[0].split(" -> ")
        self.assertGreater(float(after), float(before))
        self.assertEqual(self.result("info m.npz")["format_version"], 4)
