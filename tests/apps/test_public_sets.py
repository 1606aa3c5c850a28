"""Short runs on the public sets. The bounds catch a broken model; docs/quality.md has the full protocol."""

import os
import unittest

from inspection_case import number, rows_of
from program_case import ProgramCase


@unittest.skipUnless(os.environ.get("METAFUSE_DATA"), "METAFUSE_DATA is not set")
class PublicSets(ProgramCase):
    program = "train_nodeclf"

    def test_imdb(self):
        scores = self.train("--data imdb --recipe paper")["mean"]
        self.assertGreater(scores["svm_macro_f1_0.2"], 0.58)
        self.assertGreater(scores["nmi"], 0.11)

    def test_acm(self):
        self.assertGreater(self.train("--data acm --epochs 30")["mean"]["svm_macro_f1_0.2"], 0.88)

    def test_dblp_subgraphs_have_the_sizes_that_scipy_gives(self):
        said = self.call("--data dblp --epochs 1").stderr
        for edges in (11_113, 5_000_495, 7_043_571, 19_645):
            self.assertIn(f": {edges} edges", said)

    def test_inspection_finds_no_leak_and_the_sizes_that_scipy_gives(self):
        for name in ("imdb", "acm", "dblp"):
            report = self.call(f"--data {name}", program="inspect_graph").stdout
            self.assertNotIn("give away", report)
        rows = rows_of(report, "Metapaths")
        for middle, pairs in (("conference", 5_000_495), ("term", 7_043_571)):
            self.assertAlmostEqual(
                number(rows[f"author-paper-{middle}-paper-author"]["pairs"]) / pairs, 1, delta=0.1
            )
        self.assertEqual(rows["author-paper-conference-paper-author"]["use"], "both")

    def test_amazon_video(self):
        scores = self.train("--data amazon-video --walks 4 --epochs 40", program="train_linkpred")["mean"]
        self.assertAlmostEqual(scores["popularity_auc"], 0.714, places=3)
        self.assertGreater(scores["auc"], 0.76)

    def test_aifb(self):
        self.assertGreater(self.train("--data aifb --model rgcn --repeats 10")["mean"]["accuracy"], 0.94)
        self.assertGreater(self.train("--data aifb --model rgcn --bases 30")["mean"]["accuracy"], 0.8)

    def test_umls(self):
        flags = "--data umls --model rgcn --dim 100 --blocks 20 --epochs 300"
        self.assertGreater(self.train(flags, program="train_linkpred")["mean"]["mrr"], 0.5)

    def test_mutag(self):
        self.assertGreater(self.train("--data mutag", program="train_graphclf")["mean"]["accuracy"], 0.75)
