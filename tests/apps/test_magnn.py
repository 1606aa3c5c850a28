"""MAGNN in both trainers. test_predict.py compares its saved models with their training."""

from library_case import LibraryCase

QUICK = "--data . --model magnn --device cpu --dim 16"


class Magnn(LibraryCase):
    program = "train_nodeclf"

    def test_learns_labels_with_its_own_recipe(self):
        metrics = self.train("--data demo --model magnn --device cpu --dim 16 --heads 2 --epochs 40")
        recipe = {name: metrics["config"][name] for name in ("layers", "max_neighbours", "dropout")}
        self.assertEqual(recipe, {"layers": 1, "max_neighbours": 100, "dropout": 0.5})
        self.assertGreater(metrics["mean"]["accuracy"], 0.9)
        self.assertIn(b", 16)", (self.folder / "out/embeddings/paper.npy").read_bytes()[:128])

    def test_learns_links_from_deepwalk_features(self):
        flags = f"{QUICK} --link follows --drop-relations rated --walks 10 --walk-length 20 --epochs 60"
        self.assertGreater(self.train(flags, program="train_linkpred")["mean"]["auc"], 0.7)
        self.assertIn("features.user", self.model_in("out")[1])

    def test_threads_change_nothing(self):
        flags = "--data demo --model magnn --device cpu --dim 16 --layers 2 --max-neighbours 4 --epochs 3"
        for threads in (1, 3):
            self.train(f"{flags} --threads {threads}", out=f"out{threads}")
        self.assertEqual(self.results_in("out1"), self.results_in("out3"))

    def test_refusals(self):
        self.refuses("--data . --model magnn --dim 15", "--dim 15", "even")
        self.refuses(f"{QUICK} --aggregator mean", "--aggregator means nothing")
        self.refuses(f"{QUICK} --metapaths film-actor", "left out: film-actor", "returns there")
        self.refuses(f"{QUICK} --memory-limit 16K", "film-actor-film keeps", "--max-neighbours")
        self.train(f"{QUICK} --epochs 1")
        result = self.call("--model out --explain", status=2, program="predict", words=["Film 1"])
        self.assertIn("this model is magnn", result.stderr)
