import random

from program_case import ProgramCase, scores_only

SHOP = """
edges:
  - {name: bought, from: user, to: item, file: train.txt, validation: validation.txt, test: test.txt}
"""


def purchases(count, seed, users):
    """Users buy within one of three groups of items."""
    draw = random.Random(seed)
    return draw.sample(
        [f"{user} {item}" for user in users for item in range(45) if user % 3 == item % 3], count
    )


class TrainLinkpred(ProgramCase):
    program = "train_linkpred"

    def test_the_demo_beats_popularity_and_says_its_protocol(self):
        printed = self.call("--data demo --epochs 80 --out out").stdout
        for part in ("synthetic", "split:", "recall_20", "popularity_auc"):
            self.assertIn(part, printed)
        scores = dict(line.split() for line in printed.splitlines() if len(line.split()) == 2)
        self.assertGreater(float(scores["auc"]), float(scores["popularity_auc"]) + 0.1)
        rows = self.table("out/predictions.csv")
        positives, negatives = (
            [float(row["score"]) for row in rows if row["label"] == label] for label in "10"
        )
        wins = sum((p > n) + (p == n) / 2 for p in positives for n in negatives)
        self.assertAlmostEqual(wins / len(positives) / len(negatives), float(scores["auc"]), places=3)

    def test_the_same_seed_gives_the_same_bytes_on_any_number_of_threads(self):
        for model in ("hmsg", "deepwalk", "metapath2vec", "herec"):
            flags = f"--data demo --device cpu --epochs 4 --walks 1 --model {model}"
            runs = [self.train(f"{flags} --threads {n}", f"on{n}") for n in (1, 2)]
            self.assertEqual(self.results_in("on1"), self.results_in("on2"))
            self.assertEqual(scores_only(runs[0]["mean"]), scores_only(runs[1]["mean"]))

    def test_the_test_file_changes_no_weight(self):
        pairs = purchases(500, seed=1, users=range(60))
        self.write("graph.yaml", SHOP)
        self.write("train.txt", pairs[:300])
        self.write("validation.txt", pairs[300:350])
        self.write("test.txt", pairs[350:420])
        first = self.train("--data . --epochs 30", "first")
        self.write("test.txt", pairs[420:] + purchases(5, seed=2, users=range(900, 903)))
        self.train("--data . --epochs 30", "second")
        self.assertEqual(self.model_in("first"), self.model_in("second"))
        self.assertEqual(self.table("first/history.csv"), self.table("second/history.csv"))
        self.assertGreater(first["mean"]["auc"], 0.75)
        self.refuses("--data . --split 8:1:1", "--split", "own split")

    def test_disjoint_pairs_cannot_be_predicted(self):
        draw = random.Random(0)
        for name in ("users.txt", "items.txt"):
            self.write(name, [" ".join(f"{draw.gauss(0, 1):.3f}" for _ in range(8)) for _ in range(200)])
        self.write("pairs.txt", [f"{node} {node}" for node in range(200)])
        nodes = "nodes:\n  user: {features: users.txt}\n  item: {features: items.txt}\n"
        self.write(
            "graph.yaml", nodes + "edges:\n  - {name: bought, from: user, to: item, file: pairs.txt}\n"
        )
        for share in (0, 0.5):
            metrics = self.train(
                f"--data . --recipe paper --epochs 30 --supervision-share {share} --repeats 3"
            )
            self.assertAlmostEqual(metrics["mean"]["auc"], 0.5, delta=0.05)
        # Out of the message graph, a supervised edge no longer gives itself away: the loss stays at 2 log 2.
        self.assertGreater(min(float(row["training_loss"]) for row in self.table("out/history.csv")), 1.38)

    def test_an_end_that_no_features_reach_gets_deepwalk_features(self):
        scores = self.train("--data demo --aggregator none --walks 5 --epochs 60")["mean"]
        self.assertGreater(scores["auc"], scores["popularity_auc"])
        self.assertIn("features.author", self.model_in("out")[1])

    def test_links_within_one_type(self):
        draw = random.Random(3)
        self.write(
            "friends.txt",
            [f"{a} {b}" for a in range(90) for b in range(90) if a % 3 == b % 3 and draw.random() < 0.2],
        )
        self.write("graph.yaml", "edges:\n  - {name: knows, from: person, to: person, file: friends.txt}\n")
        for model in ("hmsg", "deepwalk"):
            metrics = self.train(f"--data . --model {model} --epochs 50 --split 8:1:1")
            self.assertGreater(metrics["mean"]["auc"], 0.75)
            self.assertTrue(0.4 < metrics["mean"]["recall_20"] <= 1)
        self.train("--config out/metrics.json", "again")
        self.assertEqual(self.results_in("out"), self.results_in("again"))

    def test_nodes_that_no_walk_reaches_get_a_row_and_are_flagged(self):
        self.write("pairs.txt", ["0 0", "2 2"])
        self.write("held.txt", ["0 2"])
        nodes = "nodes:\n  a: {count: 3}\n  b: {count: 4}\nmetapaths: [a-b-a]\n"
        self.write(
            "graph.yaml",
            nodes + "edges:\n  - {name: r, from: a, to: b, file: pairs.txt, validation: held.txt}\n",
        )
        self.train("--data . --model metapath2vec --walk-length 10")
        embeddings = self.folder / "out/embeddings"
        self.assertEqual((embeddings / "b.ids.txt").read_text().split(), ["0", "1", "2", "3"])
        self.assertEqual((embeddings / "a.untrained.txt").read_text().split(), ["1"])
        self.assertEqual((embeddings / "b.untrained.txt").read_text().split(), ["1", "3"])

    def test_bad_flags_are_named(self):
        for flag in ("--split 7:1", "--split 0:1:1", "--supervision-share 1", "--negatives 0"):
            self.refuses(f"--data demo {flag}", flag.split()[0])
        self.refuses("--data demo --link nothing", "nothing")
