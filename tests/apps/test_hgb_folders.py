"""The trainers on a folder in HGB's format."""

import json
import random
from collections import defaultdict

from program_case import ProgramCase

PRODUCTS = 240


class HgbFolders(ProgramCase):
    program = "train_linkpred"

    def setUp(self):
        """Products are viewed with those of their colour and bought with those of their size."""
        super().setUp()
        draw = random.Random(1)
        nodes, links, tests = [], [], []
        for node in range(PRODUCTS):
            code = [node % 4 == k for k in range(4)] + [node // 60 == k for k in range(4)]
            nodes.append(f"{node}\t\t0\t" + ",".join(str(int(bit)) for bit in code))
            colour = [other for other in range(node) if other % 4 == node % 4]
            size = [other for other in range(node) if other // 60 == node // 60]
            for relation, alike in enumerate((colour, size)):
                for other in draw.sample(alike, min(6, len(alike))):
                    (tests if draw.random() < 0.15 else links).append(f"{node}\t{other}\t{relation}\t1.0")
        self.write("node.dat", nodes)
        self.write("link.dat", links)
        self.write("link.dat.test", tests)

    def test_one_encoder_tells_two_relations_of_one_type_apart(self):
        scores = self.train("--data . --epochs 150 --dropout 0 --lr 0.02")["mean"]
        self.assertAlmostEqual(scores["auc"], (scores["auc.relation0"] + scores["auc.relation1"]) / 2)
        self.assertGreater(min(scores["auc.relation0"], scores["auc.relation1"]), 0.8)
        metadata, tensors = self.model_in("out")
        self.assertEqual(json.loads(metadata["links"]), ["relation0", "relation1"])
        self.assertNotEqual(tensors["decoder.relation0"], tensors["decoder.relation1"])

    def test_hgb_mrr_follows_from_the_predictions(self):
        for model in ("hmsg", "rgcn --dim 16 --blocks 2"):
            scores = self.train(f"--data . --model {model} --epochs 5")["mean"]
            rows = defaultdict(lambda: defaultdict(list))
            for row in self.table("out/predictions.csv"):
                rows[row["relation"]][row["from"]].append((-float(row["score"]), row["label"]))
            means = [
                sum(1 / (1 + [label for _, label in sorted(pairs)].index("1")) for pairs in sources.values())
                / len(sources)
                for sources in rows.values()
            ]
            self.assertAlmostEqual(scores["hgb_mrr"], sum(means) / 2)

    def test_predict_gives_the_scores_of_training_and_no_known_link(self):
        files = [(self.folder / name).read_text() for name in ("link.dat", "link.dat.test")]
        known = {tuple(line.split()[:3]) for text in files for line in text.splitlines()}
        for model in ("hmsg --path-dim 0", "hmsg --path-dim 8", "deepwalk --walks 1", "rgcn --dim 16 --blocks 2"):
            self.train(f"--data . --model {model} --epochs 5")
            self.call("--model out --triples out/predictions.csv --out again.csv --force", program="predict")
            tested, again = self.table("out/predictions.csv"), self.table("again.csv")
            self.assertEqual(len(again), len(tested))
            for row, expected in zip(again, tested):
                self.assertAlmostEqual(float(row["score"]), float(expected["score"]), places=4)
            self.call("--model out --relation relation1 --top-k 30 --out best.csv --force", program="predict")
            best = {(row["id"], row["candidate"], "1") for row in self.table("best.csv")}
            self.assertEqual(len(best - known), 30 * PRODUCTS)

    def test_link_picks_one_relation(self):
        self.assertIn("hgb_mrr", self.train("--data . --link relation1 --epochs 2")["mean"])
        self.assertNotIn("relation", self.table("out/predictions.csv")[0])
        self.refuses("--data . --split 8:1:1", "its own split")

    def test_inspect_graph_describes_every_target(self):
        said = self.call("--data .", program="inspect_graph").stdout
        self.assertEqual(said.count("two steps away"), 2)

    def test_nodes_with_several_classes(self):
        rows = [f"{node}\t\t0\t{node % 4},{4 + node // 60}" for node in range(PRODUCTS)]
        self.write("label.dat", rows[::3] + rows[1::3])
        self.write("label.dat.test", rows[2::3])
        scores = self.train("--data . --epochs 150 --dropout 0 --lr 0.02", program="train_nodeclf")["mean"]
        self.assertGreater(scores["micro_f1"], 0.9)
