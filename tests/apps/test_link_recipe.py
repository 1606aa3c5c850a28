"""train_linkpred --recipe best, and predict on what it saves."""

import random

from library_case import LibraryCase, rows_in
from program_case import ProgramCase, scores_only

WALKS = "--walks 2 --walk-length 10"
BEST = f"--recipe best {WALKS}"


class Training(ProgramCase):
    program = "train_linkpred"

    def write_shop(self):
        """Users buy within one of three groups of items. Returns pairs that no file holds."""
        pairs = [f"{user} {item}" for user in range(60) for item in range(45) if user % 3 == item % 3]
        random.Random(1).shuffle(pairs)
        files = "file: train.txt, validation: validation.txt, test: test.txt"
        self.write("graph.yaml", f"edges:\n  - {{name: bought, from: user, to: item, {files}}}\n")
        self.write("train.txt", pairs[:300])
        self.write("validation.txt", pairs[300:350])
        self.write("test.txt", pairs[350:420])
        return pairs[420:]

    def test_the_path_columns_find_what_short_walks_miss(self):
        self.write_shop()
        flags = "--data . --recipe best --walks 1 --walk-length 2 --epochs 60"
        best, without = (self.train(f"{flags} {more}") for more in ("", "--path-dim 0"))
        self.assertEqual((best["config"]["path_dim"], without["config"]["path_dim"]), (32, 0))
        self.assertGreater(best["mean"]["auc"], 0.8)
        self.assertLess(best["mean"]["validation_loss"], without["mean"]["validation_loss"])

    def test_the_test_file_changes_no_weight(self):
        others = self.write_shop()
        self.train(f"--data . {BEST} --epochs 10", "first")
        self.write("test.txt", [*others[:50], "900 3"])
        self.train(f"--data . {BEST} --epochs 10", "second")
        self.assertIn("paths.nodes", self.model_in("first")[1])
        self.assertEqual(self.model_in("first"), self.model_in("second"))

    def test_threads_change_no_byte_and_the_config_repeats_the_run(self):
        runs = [
            self.train(f"--data demo {BEST} --path-dim 5 --device cpu --epochs 4 --threads {n}", f"on{n}")
            for n in (1, 2)
        ]
        self.assertEqual(self.results_in("on1"), self.results_in("on2"))
        self.assertEqual(scores_only(runs[0]["mean"]), scores_only(runs[1]["mean"]))
        self.train("--config on1/metrics.json", "again")
        self.assertEqual(self.results_in("on1"), self.results_in("again"))

    def test_a_new_node_is_ranked_by_its_links(self):
        self.write_shop()
        self.train("--data . --recipe best --walks 1 --walk-length 2 --epochs 60")
        with (self.folder / "train.txt").open("a") as file:
            file.writelines(f"900 {item}\n" for item in (0, 3, 6, 9))
        self.write("asked.csv", ["from,to", *(f"900,{item}" for item in range(12, 45))])
        rows = rows_in(self.call("--model out --pairs asked.csv", program="predict").stdout)
        best = sorted(rows, key=lambda row: -float(row["score"]))[:5]
        self.assertEqual({int(row["to"]) % 3 for row in best}, {0})

    def test_disjoint_pairs_are_told_only_by_their_degrees(self):
        """An item that training gave its one link can have no other. Nothing else can be known."""
        draw = random.Random(0)
        for name in ("users.txt", "items.txt"):
            self.write(name, [" ".join(f"{draw.gauss(0, 1):.3f}" for _ in range(4)) for _ in range(1000)])
        self.write("pairs.txt", [f"{node} {node}" for node in range(1000)])
        nodes = "nodes:\n  user: {features: users.txt}\n  item: {features: items.txt}\n"
        self.write("graph.yaml", nodes + "edges:\n  - {name: r, from: user, to: item, file: pairs.txt}\n")
        self.train("--data . --recipe best --split 4:1:5 --dim 8 --epochs 30 --top-k 0")
        rows = self.table("out/predictions.csv")
        unlinked = {row["to"] for row in rows if row["label"] == "1"}
        positives, negatives = (
            [float(row["score"]) for row in rows if row["label"] == label and row["to"] in unlinked]
            for label in "10"
        )
        wins = sum((p > n) + (p == n) / 2 for p in positives for n in negatives)
        self.assertAlmostEqual(wins / len(positives) / len(negatives), 0.5, delta=0.05)

    def test_the_nodes_on_no_walk_are_listed(self):
        self.write_shop()
        self.write("graph.yaml", "nodes: {item: {count: 48}}\n" + (self.folder / "graph.yaml").read_text())
        self.train(f"--data . {BEST} --epochs 2")
        self.assertEqual((self.folder / "out/embeddings/item.untrained.txt").read_text().split(), ["45", "46", "47"])

    def test_fewer_links_than_folds(self):
        self.write("pairs.txt", ["0 0", "1 1", "2 2"])
        self.write("graph.yaml", "edges:\n  - {name: r, from: a, to: b, file: pairs.txt}\n")
        self.assertEqual(self.train(f"--data . {BEST} --epochs 3")["mean"]["epochs"], 3)

    def test_a_baseline_does_not_inherit_what_would_spoil_it(self):
        self.refuses("--data demo --model han --recipe best", "HMSG's alone")
        self.train(f"--data demo {BEST} --epochs 1", "best")
        self.refuses("--config best/metrics.json --model han", "drop --config")
        self.train("--data demo --epochs 1", "paper")
        config = self.train("--config paper/metrics.json --model magnn")["config"]
        self.assertEqual((config["supervision_share"], config["max_neighbours"]), (0.15, 100))

    def test_models_with_no_use_for_the_columns_refuse_them(self):
        for model in ("deepwalk", "distmult"):
            self.refuses(f"--data demo --model {model} --path-dim 8", "--path-dim")


class Predicting(LibraryCase):
    def test_it_gives_the_scores_of_training(self):
        other_models = (f"stars --model {model} --path-dim 4" for model in ("gcn", "gat", "han", "magnn"))
        for flags in ("stars", "follows", "rated --supervision-share 0.3", *other_models):
            with self.subTest(flags):
                self.fit("linkpred", f"{WALKS} --link {flags}")
                self.shuffle_input()
                rows = self.predict("--pairs out/predictions.csv")
                self.assert_same_rows(rows, self.table("out/predictions.csv"), ["from", "to"], ["score"])

    def test_a_new_node_with_features_alone_equals_its_trained_twin(self):
        features = (2000, "A", "ships and ships", "", "", "")
        self.tables["films.csv"].append(("Old", *features))
        self.save_tables()
        self.fit("linkpred", f"{BEST} --link stars")
        self.tables["films.csv"].append(("New", *features))
        self.save_tables()
        self.write("asked.csv", ["from,to", "Old,Actor 2", "New,Actor 2"])
        old, new = self.predict("--pairs asked.csv")
        self.assert_same_rows([new], [old], ["to"], ["score"])

    def test_it_explains_a_node(self):
        self.fit("linkpred", f"{BEST} --link stars")
        rows = self.predict("--explain", "Film 3")
        self.assertEqual({row["metapath"] for row in rows}, {"film-actor-film", "film-actor"})
