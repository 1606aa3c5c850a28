"""R-GCN and DistMult through the three trainers."""

import random
import unittest

from program_case import ProgramCase, scores_only

SMALL = "--dim 24 --epochs 150 --validate-every 50 --quiet"


def family_triples():
    """Twelve families of five, in which everyone shares a town and knows the others."""
    triples = []
    for family in range(12):
        people = [f"p{family}_{k}" for k in range(5)]
        triples += [(person, "lives in", f"town{family}") for person in people]
        triples += [(a, "knows", b) for a in people for b in people if a < b]
    random.Random(0).shuffle(triples)
    return triples


class Triples(ProgramCase):
    program = "train_linkpred"

    def write_triples(self, folder, **parts):
        (self.folder / folder).mkdir(exist_ok=True)
        for part, triples in parts.items():
            self.write(f"{folder}/{part}.txt", ["\t".join(triple) for triple in triples])

    def setUp(self):
        super().setUp()
        self.triples = family_triples()
        self.write_triples("kg", train=self.triples[30:], valid=self.triples[:15], test=self.triples[15:30])

    def test_every_model_learns_and_reports_its_ranks(self):
        for model in ("rgcn --blocks 4", "rgcn --bases 2", "rgcn --blocks 1 --layers 1", "distmult"):
            with self.subTest(model):
                run = self.train(f"--data kg --model {model} {SMALL}")["mean"]
                # Chance is 0.07.
                self.assertGreater(run["mrr"], 0.3)
                self.assertGreater(run["mrr"], run["raw_mrr"])
                rows = self.table("out/predictions.csv")
                self.assertCountEqual(
                    [(r["head"], r["relation"], r["tail"]) for r in rows], self.triples[15:30]
                )
                ranks = [float(row[end]) for row in rows for end in ("head_rank", "tail_rank")]
                self.assertAlmostEqual(sum(1 / rank for rank in ranks) / 30, run["mrr"])
                self.assertAlmostEqual(sum(rank <= 3 for rank in ranks) / 30, run["hits_3"])
        validated = [row["epoch"] for row in self.table("out/history.csv") if row["validation_loss"]]
        self.assertEqual(validated, ["50", "100", "150"])

    def test_threads_and_the_test_file_change_no_weight(self):
        flags = f"--data kg --model rgcn --blocks 4 {SMALL}"
        self.train(f"{flags} --threads 1", "one")
        self.train(f"{flags} --threads 3", "three")
        self.assertEqual(self.results_in("one"), self.results_in("three"))
        self.write_triples("kg", test=[("p0_0", "knows", "stranger"), ("p0_0", "envies", "p1_0")])
        self.assertIn("2 test triples name an entity", self.call(f"{flags} --out other").stdout)
        self.assertEqual(self.model_in("other"), self.model_in("one"))

    def test_a_drawn_split_keeps_inverses_together(self):
        pairs = [(f"a{k}", f"b{k}") for k in range(100)]
        self.write(
            "all.tsv",
            [f"{a}\tparent\t{b}\n{b}\tchild\t{a}\n{a}\tis\tperson\n{b}\tis\tperson" for a, b in pairs],
        )
        self.train("--data all.tsv --model distmult --dim 8 --epochs 1")
        tested = {(row["head"], row["relation"], row["tail"]) for row in self.table("out/predictions.csv")}
        parents = {(head, tail) for head, relation, tail in tested if relation == "parent"}
        self.assertGreater(len(parents), 5)
        self.assertEqual(parents, {(tail, head) for head, relation, tail in tested if relation == "child"})

    def test_blocks_divide_the_width_whatever_the_relations(self):
        config = self.train("--data kg --model rgcn --epochs 1")["config"]
        self.assertEqual((config["dim"], config["blocks"]), (500, 100))
        self.refuses("--data kg --model rgcn --blocks 7", "1, 2, 4, 5, 10, 20, 25, 50, 100, 125, 250, 500")
        self.refuses("--data kg --model rgcn --blocks 5 --bases 2", "only one")

    def test_flags_of_other_models_are_refused(self):
        self.refuses("--data kg", "--model rgcn")
        self.refuses("--data demo --bases 2", "--bases means nothing to --model hmsg")
        self.refuses("--data kg --model distmult --layers 2", "--layers")
        self.refuses("--data kg --model rgcn --heads 2", "--heads")

    def test_a_run_repeats_from_its_metrics(self):
        first = self.train(f"--data kg --model rgcn --bases 2 {SMALL}", "first")
        again = self.train("--config first/metrics.json", "again")
        self.assertEqual(scores_only(first["mean"]), scores_only(again["mean"]))

    def test_typed_flags_override_a_run_of_another_kind(self):
        self.train("--data kg --model rgcn --dim 8 --blocks 2 --epochs 1", "first")
        config = self.train("--config first/metrics.json --bases 2")["config"]
        self.assertEqual((config["bases"], config["blocks"]), (2, 0))
        self.train("--config first/metrics.json --model distmult")
        self.assertNotIn("layer1.own", self.model_in("out")[1])

    def test_distmult_learns_a_vector_for_nodes_that_have_features_too(self):
        self.write("features.txt", [k % 2 for k in range(60)])
        self.write("likes.txt", [f"{a} {b}" for a in range(60) for b in range(30) if a % 3 == b % 3])
        edges = "edges: [{name: likes, from: user, to: item, file: likes.txt}]"
        self.write("bare.yaml", [edges])
        self.write("graph.yaml", ["nodes: {user: {features: features.txt}}", edges])
        for name in ("bare", "graph"):
            self.train(f"--data {name}.yaml --model distmult --dim 4 --epochs 20", name)
        self.assertEqual(self.table("graph/predictions.csv"), self.table("bare/predictions.csv"))

    def test_memory_does_not_grow_with_edges_times_weights(self):
        draw = random.Random(1).randrange
        triples = list({(f"e{draw(4000)}", f"r{draw(20)}", f"e{draw(4000)}") for _ in range(500_000)})
        self.write_triples("large", train=triples[2000:], valid=triples[:1], test=triples[1:2000])
        run = self.train("--data large --model rgcn --epochs 1 --device cpu")["mean"]
        # A weight for each edge would take 10 GB, and a message for each 2 GB.
        self.assertLess(run["peak_device_mb"], 300)
        self.assertGreater(run["mean_rank"], 1000)

    def test_one_relation_of_a_typed_graph_gets_both_kinds_of_score(self):
        run = self.train("--data demo --model rgcn --dim 16 --blocks 4 --epochs 400 --sample 3000")["mean"]
        self.assertGreater(run["auc"], 0.6)
        self.assertGreater(run["mrr"], 0)


class Nodes(ProgramCase):
    program = "train_nodeclf"

    def test_every_decomposition_learns_the_demo(self):
        for flags in ("", "--bases 2", "--blocks 4", "--layers 3 --normaliser degree"):
            with self.subTest(flags):
                self.assertGreater(self.train(f"--data demo --model rgcn {flags}")["mean"]["accuracy"], 0.7)

    def test_nodes_out_of_training_s_reach_get_the_commonest_class(self):
        self.write("labels.txt", [int(k % 10 > 0) for k in range(1000)])
        self.write("pairs.txt", [f"{k} {k + 1}" for k in range(0, 1000, 2)])
        self.write(
            "graph.yaml",
            "nodes: {a: {labels: labels.txt}}\nedges: [{name: beside, from: a, to: a, file: pairs.txt}]\n",
        )
        self.assertGreater(self.train("--data graph.yaml --model rgcn")["mean"]["accuracy"], 0.85)

    def test_the_split_takes_the_shares_that_are_asked_for(self):
        self.write_clubs(lambda club: f"class{club}")
        for shares, sizes in (("7:1:2", [268, 40, 72]), ("9:1:0", [340, 40, 0]), ("1:0:4", [76, 0, 304])):
            self.train(f"--data graph.yaml --model rgcn --epochs 1 --split {shares}")
            parts = [row["split"] for row in self.table("out/predictions.csv")]
            self.assertEqual([parts.count(part) for part in ("train", "val", "test")], sizes)

    def write_clubs(self, label):
        """Only the club tells a person's label; the last twenty people have none."""
        rows = [f"p{k},{k % 7},{label(k % 4) if k < 380 else ''}" for k in range(400)]
        self.write("people.csv", ["name,noise,answer", *rows])
        self.write("clubs.csv", ["club,kind", *(f"c{k},k{k}" for k in range(4))])
        self.write("members.csv", [f"p{k},c{k % 4}" for k in range(400)])
        self.write(
            "graph.yaml",
            [
                "nodes:",
                "  person: {file: people.csv, id: name, numeric: [noise], label: answer}",
                "  club: {file: clubs.csv, id: club, categorical: [kind]}",
                "edges: [{name: joins, from: person, to: club, file: members.csv}]",
                "metapaths: [person-club-person, person-club]",
            ],
        )

    def test_every_model_predicts_numbers_in_the_users_units(self):
        self.write_clubs(lambda club: 5000.5 + 100 * club)
        for model in ("rgcn", "hmsg --dropout 0", "deepwalk --walks 5 --walk-length 20 --lr 0.05"):
            with self.subTest(model):
                run = self.train(f"--data graph.yaml --model {model} --epochs 200")["mean"]
                # Predicting the mean gives 112.
                self.assertLess(run["rmse"], 45)
                rows = self.table("out/predictions.csv")
                errors = [
                    abs(float(r["label"]) - float(r["predicted"])) for r in rows if r["split"] == "test"
                ]
                self.assertAlmostEqual(sum(errors) / len(errors), run["mae"], places=2)
                self.assertEqual(sum(row["label"] == "" and row["predicted"] != "" for row in rows), 20)

    def test_every_model_predicts_several_labels(self):
        self.write_clubs(lambda club: ["art", "art|chess", "chess|rowing", "rowing"][club])
        for model in ("rgcn", "hmsg --dropout 0", "deepwalk --walks 5 --walk-length 20 --lr 0.05"):
            with self.subTest(model):
                self.assertGreater(
                    self.train(f"--data graph.yaml --model {model} --epochs 200")["mean"]["micro_f1"], 0.95
                )
                row = next(row for row in self.table("out/predictions.csv") if row["id"] == "p381")
                self.assertEqual(row["predicted"], "art|chess")


class Graphs(ProgramCase):
    program = "train_graphclf"

    def write_chains(self, part, label):
        """Chains of 3 to 8 nodes, every other one with a double bond. One has a node type of its own."""
        edges, bonds, graphs, atoms, labels = [], [], [], [], []
        for graph in range(60):
            size, first = 3 + graph // 2 % 6, len(graphs) + 1
            for k in range(size - 1):
                edges += [f"{first + k}, {first + k + 1}", f"{first + k + 1}, {first + k}"]
                bonds += [int(k == 0 and graph % 2 == 1)] * 2
            graphs += [graph + 1] * size
            atoms += [2 if graph == 7 and k == 2 else k % 2 for k in range(size)]
            labels.append(label(graph, size))
        (self.folder / "chains").mkdir()
        files = {
            "A": edges,
            "edge_labels": bonds,
            "graph_indicator": graphs,
            "node_labels": atoms,
            part: labels,
        }
        for name, lines in files.items():
            self.write(f"chains/CHAINS_{name}.txt", lines)

    def test_folds_that_run_side_by_side_change_no_result(self):
        self.write_chains("graph_labels", lambda graph, _: graph % 2)
        flags = "--data chains --epochs 4 --folds 3 --repeats 3 --search 2 --side-by-side"
        runs = [list(map(scores_only, self.train(f"{flags} {n}", f"at{n}")["runs"])) for n in (1, 3)]
        self.assertEqual(*runs)
        self.assertEqual(self.results_in("at1"), self.results_in("at3"))

    def test_each_graph_is_tested_once_even_in_a_class_smaller_than_the_folds(self):
        self.write_chains("graph_labels", lambda graph, _: 9 if graph < 2 else graph % 2)
        flags = "--data chains --epochs 40 --batch-size 16"
        metrics = self.train(f"{flags} --threads 1")
        self.assertEqual(len(metrics["runs"]), 10)
        self.assertGreater(metrics["mean"]["accuracy"], 0.85)
        rows = self.table("out/predictions.csv")
        self.assertEqual(sorted(int(row["fold"]) for row in rows), sorted(list(range(1, 11)) * 6))
        right = sum(row["label"] == row["predicted"] for row in rows)
        self.assertAlmostEqual(right / 60, metrics["mean"]["accuracy"])
        self.train(f"{flags} --threads 3", "again")
        self.assertEqual(self.results_in("out"), self.results_in("again"))
        self.refuses("--data chains --folds 61", "60 labelled graphs")

    def test_a_sum_learns_to_count(self):
        self.write_chains("graph_attributes", lambda _, size: 10.5 * size)
        # Predicting the mean gives 18.
        self.assertLess(self.train("--data chains --validate-every 300 --folds 3")["mean"]["rmse"], 6)


if __name__ == "__main__":
    unittest.main()
