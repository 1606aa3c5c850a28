import json
import struct

from program_case import ProgramCase, scores_only

FILMS = """
nodes:
  movie: {features: features.txt, labels: labels.txt}
edges:
  - {name: stars, from: movie, to: actor, file: stars.txt}
"""


class TrainNodeclf(ProgramCase):
    program = "train_nodeclf"

    def write_films(self, movies=40, actors=8):
        self.write("graph.yaml", FILMS)
        self.write("features.txt", [f"{movie % 2} {movie % 5 / 5}" for movie in range(movies)])
        self.write("labels.txt", [("drama", "=comedy")[movie % 2] for movie in range(movies)])
        self.write("stars.txt", [f"{movie} {movie % actors}" for movie in range(movies)])

    def test_the_demo_learns_and_fills_its_folder(self):
        printed = self.call("--data demo --device cpu --epochs 60 --out out").stdout
        self.assertTrue(printed.startswith("device: cpu"))
        self.assertIn("synthetic", printed)
        metrics = json.loads((self.folder / "out/metrics.json").read_text())
        self.assertEqual(list(metrics), ["config", "directory", "data_from_run", "runs", "mean", "std"])
        self.assertGreater(metrics["mean"]["svm_macro_f1_0.2"], 0.9)
        self.assertGreater(metrics["mean"]["nmi"], 0.6)
        self.assertEqual(len(self.table("out/history.csv")), metrics["mean"]["epochs"])
        tested = [row for row in self.table("out/predictions.csv") if row["split"] == "test"]
        right = sum(row["label"] == row["predicted"] for row in tested)
        self.assertAlmostEqual(right / len(tested), metrics["mean"]["accuracy"])
        metadata, tensors = self.model_in("out")
        self.assertEqual(len(tensors["classifier.weight"]), 64 * len(json.loads(metadata["classes"])))
        self.assertEqual(len((self.folder / "out/embeddings/paper.ids.txt").read_text().split()), 2000)

    def test_the_same_seed_gives_the_same_bytes_on_any_number_of_threads(self):
        for flags in (
            "--aggregator attention",
            "--aggregator pool --max-neighbours 5",
            "--model herec --walks 2",
        ):
            runs = [
                self.train(f"--data demo --device cpu --epochs 5 {flags} --threads {n}", f"on{n}")
                for n in (1, 2)
            ]
            self.assertEqual(self.results_in("on1"), self.results_in("on2"))
            self.assertEqual(scores_only(runs[0]["mean"]), scores_only(runs[1]["mean"]))

    def test_a_repeat_equals_a_single_run_on_its_seed(self):
        for flags in ("--max-neighbours 5", "--model deepwalk --walks 1"):
            runs = self.train(f"--data demo --epochs 3 {flags} --seed 7 --repeats 2")["runs"]
            single = self.train(f"--data demo --epochs 3 {flags} --seed 8")["runs"][0]
            self.assertEqual(scores_only(runs[1]), scores_only(single))
            self.assertNotEqual(scores_only(runs[0]), scores_only(single))

    def test_the_walk_models_find_the_planted_classes(self):
        for model in ("deepwalk", "metapath2vec", "herec"):
            self.assertGreater(
                self.train(f"--data demo --model {model} --walks 10")["mean"]["svm_macro_f1_0.2"], 0.6
            )

    def test_a_graph_with_no_features_and_no_metapaths_trains(self):
        self.write_films(movies=200, actors=4)
        self.write("graph.yaml", FILMS.replace("features: features.txt, ", ""))
        said = self.call("--data . --out out").stderr
        self.assertIn("DeepWalk", said)
        self.assertIn("movie-actor-movie", said)
        rows = self.table("out/predictions.csv")
        self.assertEqual([row["predicted"] for row in rows], ["drama", "'=comedy"] * 100)

    def test_a_run_can_be_repeated_from_its_metrics(self):
        self.write_films()
        self.train("--data . --epochs 4 --dim 6 --heads 3 --lr 0.02 --metapaths MAM,MA", "first")
        self.train("--config first/metrics.json", "second")
        self.assertEqual(self.results_in("first"), self.results_in("second"))
        self.assertEqual(self.train("--config first/metrics.json --epochs 2")["mean"]["epochs"], 2)
        self.write("typo.yaml", "epoch: 3")
        self.refuses("--data . --config typo.yaml", "epoch is not a flag")

    def test_a_folder_name_that_is_not_utf8_costs_no_run(self):
        self.write_films()
        (self.folder / "caf\udce9").symlink_to(".")
        self.assertEqual(self.train("--data caf\udce9 --epochs 1")["mean"]["epochs"], 1)

    def test_a_finished_run_is_kept(self):
        self.write_films()
        self.train("--data . --epochs 2")
        before = self.results_in("out")
        self.refuses("--data . --out out", "--force")
        self.assertIn("NaN", self.call("--data . --out out --force --lr 1e30", status=1).stderr)
        self.assertEqual(self.results_in("out"), before)

    def test_bad_files_are_named_with_the_place(self):
        self.write_films()
        self.write("stars.txt", ["0 0", "40 1"])
        self.refuses("--data .", "stars.txt:2", "40")
        (self.folder / "stars.txt").unlink()
        self.refuses("--data .", "stars.txt")
        self.write_films()
        self.write("features.txt", ["1 0"] * 2 + ["nan 1"] + ["0 1"] * 37)
        self.refuses("--data .", "features.txt:3")
        self.write("features.txt", ["1 0"] * 39)
        self.refuses("--data .", "39", "40")
        header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (40, 2), }\n"
        (self.folder / "cut.npy").write_bytes(
            b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + bytes(99)
        )
        self.write("graph.yaml", FILMS.replace("features.txt", "cut.npy"))
        self.refuses("--data .", "cut.npy")

    def test_files_that_would_mislead_are_refused(self):
        for name, lines, part in (
            (
                "stars.txt",
                [" ".join(str(int(m % 8 == a)) for a in range(8)) for m in range(40)],
                "adjacency matrix",
            ),
            ("stars.txt", [], "nothing to learn"),
            ("features.txt", [f"{movie},{movie % 2}" for movie in range(40)], "index=False"),
            ("labels.txt", [0, 1, -100, 1] * 10, 'unlabelled: "-100"'),
            ("labels.txt", ["a", "b", "NA", "b"] * 10, 'unlabelled: "NA"'),
            ("labels.txt", range(40), "40 different labels"),
        ):
            self.write_films()
            self.write(name, lines)
            self.refuses("--data .", part)

    def test_a_node_sees_itself_on_a_relation_within_its_type(self):
        self.write_films(movies=400)
        self.write("graph.yaml", FILMS.replace("to: actor", "to: movie"))
        self.write("stars.txt", [f"{movie} {movie + 200}" for movie in range(200)])
        self.assertIn("movie-movie: 800 edges", self.call("--data . --epochs 1").stderr)

    def test_a_listed_reverse_adds_no_metapath(self):
        self.write_films()
        self.write("cast.txt", [f"{movie % 8} {movie}" for movie in range(40)])
        self.write("graph.yaml", FILMS + "  - {name: acts_in, from: actor, to: movie, file: cast.txt}\n")
        self.assertEqual(self.call("--data . --epochs 1").stderr.count(" edges, "), 2)

    def test_bad_flags_are_named(self):
        for flag in (
            "--dropout 1",
            "--lr nan",
            "--epochs 0",
            "--dim 30",
            "--device gpu",
            "--model x",
            "--seed -1",
        ):
            self.refuses(f"--data demo {flag}", flag.split()[0])
        self.refuses("--data demo --metapaths author-paper", "starts at author")
        self.refuses("--data demo --model metapath2vec --metapaths paper-author", "must end at")
        self.refuses("--data demo --model deepwalk --metapaths PAP", "--metapaths")
        self.refuses("--data demo --epoch 3", "--epoch", "--epochs")
        self.refuses("", "--data")

    def test_what_does_not_fit_is_refused_with_the_remedy(self):
        self.write_films(movies=100_000, actors=1)
        self.refuses(
            "--data . --metapaths MAM --memory-limit 2G",
            "movie-actor-movie",
            "actor 0",
            "GiB",
            "--max-neighbours",
        )
        self.refuses("--data demo --dim 4096 --memory-limit 50M", "memory limit", "--dim")
        self.assertIn(
            "left out",
            self.call(
                "--data . --quiet --memory-limit 2G --epochs 1 --dim 2 --heads 1 --walks 1 --walk-length 2"
            ).stderr,
        )
