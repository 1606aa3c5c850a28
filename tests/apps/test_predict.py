"""predict, on models that the three trainers saved."""

import json
import math
import os
import random
import re
import shutil
import struct
import subprocess
import time
import unittest
from pathlib import Path

from library_case import FILMS, GENRES, LibraryCase, rows_in

WALKS = "--walks 2 --walk-length 10"
WALK_MODELS = [f"--model {model} {WALKS}" for model in ("deepwalk", "metapath2vec", "herec")]


class EqualsTraining(LibraryCase):
    def check_labels(self, flags, label="genre", exact=("id", "predicted"), close=("probability",)):
        with self.subTest(f"{label} {flags}"):
            self.write("graph.yaml", FILMS % label)
            self.save_tables()
            self.fit("nodeclf", flags)
            first = self.predict()
            self.assert_same_rows(first, self.table("out/predictions.csv"), exact, close)
            self.shuffle_input()
            self.assertEqual(self.predict(), first)

    def check_links(self, flags, question="--pairs", names=("from", "to")):
        with self.subTest(flags):
            self.write("graph.yaml", FILMS % "genre")
            self.save_tables()
            self.fit("linkpred", flags)
            first = self.predict(f"{question} out/predictions.csv")
            self.assert_same_rows(first, self.table("out/predictions.csv"), names, ["score"])
            self.assertGreater(len({row["score"] for row in first}), 5)
            self.shuffle_input()
            self.assertEqual(self.predict(f"{question} out/predictions.csv"), first)

    def test_one_class(self):
        for flags in (
            "",
            "--aggregator mean",
            "--aggregator pool",
            "--max-neighbours 3 --seed 5",
            f"--metapaths film-actor {WALKS}",
            *WALK_MODELS,
            "--model rgcn",
            "--model han",
            "--model gat",
            "--model gcn --layers 3",
            "--model rgcn --bases 2",
            "--model rgcn --blocks 4",
            "--model rgcn --layers 1 --normaliser degree",
        ):
            self.check_labels(flags)

    def test_several_classes_and_numbers(self):
        for flags in ("", "--model rgcn", *WALK_MODELS):
            self.check_labels(flags, "tags, task: multilabel")
            self.check_labels(flags, "takings, task: regression", ["id"], ["predicted"])

    def test_links(self):
        for flags in ("", "--supervision-share 0.3", "--max-neighbours 3 --split 6:2:2", *WALK_MODELS):
            self.check_links(f"--link rated {flags}")
        for model in ("han", "gat", "gcn"):
            self.check_links(f"--link rated --model {model} {WALKS}")
        for flags in (WALKS, "--model rgcn --blocks 4", "--model distmult"):
            self.check_links(f"--link stars {flags}")
            self.check_links(f"--link follows {flags}")

    def test_magnn(self):
        two = "--metapaths film-actor-film,film-@rated.5-user-@rated.5-film"
        self.check_labels(f"--model magnn {two} --max-neighbours 5 --seed 5")
        self.check_labels(f"--model magnn {two} --layers 2")
        self.check_links("--model magnn --link rated --max-neighbours 5")
        self.check_links(f"--model magnn --link follows --layers 2 {WALKS}")

    def test_triples(self):
        for model in ("rgcn --blocks 4", "rgcn --bases 2", "distmult"):
            for link in ("", "--link rated"):
                self.check_links(f"--model {model} {link}", "--triples", ("head", "relation", "tail"))

    def test_a_knowledge_graph_with_its_own_split(self):
        triples = [f"{user}\t{stars}\t{film}" for user, film, stars in self.tables["ratings.csv"][1:]]
        random.Random(0).shuffle(triples)
        (self.folder / "kg").mkdir()
        self.write("kg/valid.txt", triples[:20])
        self.write("kg/test.txt", [*triples[20:40], "u0\t5\tstranger"])
        for model in ("rgcn --blocks 4", "distmult"):
            self.write("kg/train.txt", triples[40:])
            self.fit("linkpred", f"--model {model}", "kg")
            self.write("kg/train.txt", reversed(triples[40:]))
            rows = self.predict("--triples out/predictions.csv")
            self.assert_same_rows(
                rows, self.table("out/predictions.csv"), ["head", "relation", "tail"], ["score"]
            )
        best = self.predict("--relation 5 --top-k 1000")
        self.assertFalse({f"{row['id']}\t5\t{row['candidate']}" for row in best} & set(triples))
        self.assertFalse([row for row in best if row["candidate"] in (row["id"], "stranger")])

    def test_links_with_a_split_of_their_own(self):
        pairs = [f"{user[1:]} {film[5:]}" for user, film, _ in self.tables["ratings.csv"][1:]]
        random.Random(0).shuffle(pairs)
        self.write("train.txt", pairs[60:])
        self.write("val.txt", [*pairs[:30], "3 700"])
        self.write("test.txt", [*pairs[30:60], "4 800"])
        relation = "name: bought, from: user, to: item, file: train.txt, validation: val.txt, test: test.txt"
        self.write("shop.yaml", f"edges:\n  - {{{relation}}}\n")
        for flags in (WALKS, "--model distmult", WALK_MODELS[2]):
            self.fit("linkpred", flags, "shop.yaml")
            rows = self.predict("--pairs out/predictions.csv")
            self.assert_same_rows(rows, self.table("out/predictions.csv"), ["from", "to"], ["score"])
            best = {f"{row['id']} {row['candidate']}" for row in self.predict("--top-k 1000")}
            self.assertFalse(best & {*pairs, "3 700", "4 800"})
            self.assertEqual(len(best), 30 * (len({pair.split()[1] for pair in pairs}) + 1) - len(pairs) - 1)

    def write_molecules(self, graphs, reverse=False):
        """Paths of three to six nodes. Only graphs of class 1 have a bond of kind 1."""
        files = {name: [] for name in ("A", "edge_labels", "graph_indicator", "node_labels", "graph_labels")}
        for number, graph in enumerate(graphs, 1):
            draw = random.Random(graph)
            first = len(files["node_labels"]) + 1
            size = draw.randint(3, 6)
            files["graph_indicator"] += [number] * size
            files["node_labels"] += [draw.randrange(3) for _ in range(size)]
            files["graph_labels"].append(graph % 2)
            for node in range(first, first + size - 1):
                files["A"] += [f"{node}, {node + 1}", f"{node + 1}, {node}"]
                files["edge_labels"] += [graph % 2 if node == first else 2] * 2
        (self.folder / "tu").mkdir(exist_ok=True)
        for name, lines in files.items():
            self.write(f"tu/M_{name}.txt", lines[::-1] if reverse and name in ("A", "edge_labels") else lines)

    def test_whole_graphs(self):
        for flags in ("--readout sum", "--readout mean --bases 2"):
            self.write_molecules(range(30))
            self.fit("graphclf", f"--folds 3 {flags}", "tu")
            rows = self.predict()
            # The saved model is the first fold's.
            tested = [row for row in self.table("out/predictions.csv") if row["fold"] == "1"]
            self.assert_same_rows(
                [rows[int(row["id"]) - 1] for row in tested], tested, ["id", "predicted"], ["probability"]
            )
            self.write_molecules([7, 3], reverse=True)
            self.write("tu/M_graph_labels.txt", ["unknown"])
            self.assertIn("first fold", self.call("--model out").stderr)
            (self.folder / "tu/M_graph_labels.txt").unlink()
            self.assert_same_rows(self.predict(), [rows[7], rows[3]], ["predicted"], ["probability"])
        self.assertEqual(len(self.predict("--embeddings --id 2")[0]), 1 + 3 * 16)

    def test_embeddings(self):
        for flags in ("", "--model rgcn --blocks 4", WALK_MODELS[2]):
            self.fit("linkpred", f"--link stars {flags}")
            rows = self.predict("--embeddings --type actor")
            ids = (self.folder / "out/embeddings/actor.ids.txt").read_text().splitlines()
            self.assertEqual([row.pop("id") for row in rows], ids)
            values = [float(cell) for row in rows for cell in row.values()]
            saved = memoryview((self.folder / "out/embeddings/actor.npy").read_bytes()[-4 * len(values) :])
            for value, expected in zip(values, saved.cast("f")):
                self.assertAlmostEqual(value, expected, delta=1e-5)
        self.refuses("--model out --embeddings", "film, actor", "--type")


class ChangedData(LibraryCase):
    def add_film(self, *actors):
        """Its name comes first, and its year would move any scaling that was fitted again."""
        self.tables["films.csv"].append(("A new film", 2500, "Z", "ships and ships", "", "", ""))
        self.tables["cast.csv"] += [("A new film", actor) for actor in actors]
        self.save_tables()

    def test_new_nodes_do_not_shift_old_predictions(self):
        for flags in ("", "--max-neighbours 3", "--model rgcn", f"--metapaths film-actor {WALKS}"):
            with self.subTest(flags):
                self.setUp()
                self.fit("nodeclf", flags)
                labels, vectors = self.predict(), self.predict("--embeddings")
                self.add_film("A new actor")
                self.assert_same_rows(self.predict()[1:], labels, ["id", "predicted"], ["probability"])
                self.assert_same_rows(self.predict("--embeddings")[1:], vectors, ["id"], list(vectors[0])[1:])

    def test_a_new_film_is_predicted_and_a_new_actor_is_named(self):
        for flags in ("--epochs 100", "--epochs 100 --model rgcn"):
            self.setUp()
            self.train(f"--data . {flags}", program="train_nodeclf")
            self.tables["films.csv"].append(("New", 2000, "A", "ships and ships", "", "", ""))
            self.tables["cast.csv"] += [("New", "Actor 2"), ("New", "Newcomer")]
            self.save_tables()
            result = self.call("--model out --id New")
            self.assertEqual(rows_in(result.stdout)[0]["predicted"], GENRES[2])
            self.assertRegex(result.stderr, "actor node.* new .*Newcomer.*no features")

    def test_a_walk_model_says_nothing_of_a_new_node(self):
        self.fit("nodeclf", WALK_MODELS[0])
        self.add_film("Actor 2")
        self.assertEqual(self.predict()[0], {"id": "A new film", "predicted": "", "probability": ""})
        self.assertIn("A new film", self.call("--model out --id", status=2, words=["A new film"]).stderr)

    def test_biases_give_no_label_to_a_node_with_no_features_and_no_edge(self):
        self.write("pairs.csv", [f"n{k},n{k + 2}" for k in range(38)])
        self.write("bare.yaml", [
            "nodes: {node: {file: nodes.csv, id: id, label: kind}}",
            "edges: [{name: near, from: node, to: node, file: pairs.csv}]",
        ])
        rows = ["id,kind", *(f"n{k},{'ab'[k % 2]}" for k in range(40))]
        for flags in (WALKS, f"--model gcn {WALKS}", "--model rgcn"):
            self.write("nodes.csv", rows)
            self.fit("nodeclf", flags, "bare.yaml")
            self.write("nodes.csv", [*rows, "stranger,"])
            self.assertEqual(self.predict()[-1], {"id": "stranger", "predicted": "", "probability": ""}, flags)

    def test_a_node_that_has_gone_is_left_out(self):
        self.fit("nodeclf", WALK_MODELS[0])
        before = self.predict()
        self.tables = {
            name: [row for row in rows if "Film 0" not in row] for name, rows in self.tables.items()
        }
        self.save_tables()
        self.assertEqual(self.predict(), before[1:])

    def test_held_out_links_stay_out_when_the_graph_grows(self):
        for flags in (WALKS, "--model rgcn --blocks 4"):
            self.setUp()
            self.fit("linkpred", f"--link follows {flags}")
            tested = self.table("out/predictions.csv")
            held_out = [(row["to"], row["from"]) for row in tested if row["label"] == "1"]
            self.tables["follows.csv"] += [("a1", "a2"), ("a2", "a3"), *held_out]
            self.save_tables()
            self.assert_same_rows(
                self.predict("--pairs out/predictions.csv"), tested, ["from", "to"], ["score"]
            )
            with self.assertRaises(AssertionError):
                self.assert_same_rows(
                    self.predict("--pairs out/predictions.csv --all-links"), tested, [], ["score"]
                )

    def test_dropped_relations_stay_dropped(self):
        self.fit("nodeclf", "--model rgcn --drop-relations rated")
        self.assert_same_rows(self.predict(), self.table("out/predictions.csv"), ["id"], ["probability"])

    def test_ids_that_look_like_formulas_are_guarded_and_read_back(self):
        self.tables["ratings.csv"] += [("=1+1;@x", f"Film {film}", 5) for film in range(10)]
        self.save_tables()
        self.fit("linkpred", "--link rated --model distmult")
        self.call("--model out --relation rated.5 --top-k 2 --id =1+1;@x --out best.csv")
        best = self.table("best.csv")
        self.assertEqual(best[0]["id"], "'=1+1;'@x")
        again = self.predict("--pairs best.csv --columns id,candidate --relation rated.5")
        self.assertEqual([row["score"] for row in again], [row["score"] for row in best])

    def test_data_that_does_not_fit_is_refused_by_name(self):
        self.fit("nodeclf", "")
        for old, new, named in (
            ("name: stars", "name: acts", "stars"),
            ("to: actor", "to: person", "actor"),
            ("numeric: [year], ", "", "year"),
        ):
            self.write("other.yaml", (FILMS % "genre").replace(old, new))
            self.refuses("--model out --data other.yaml", named)

    def test_the_data_is_found_from_another_folder(self):
        self.fit("nodeclf", "")
        expected = self.predict()
        self.folder /= "out"
        self.assertEqual(rows_in(self.call("--model model.safetensors --device cpu").stdout), expected)

    def test_a_copied_or_moved_project_reads_its_own_data(self):
        root = self.folder
        shutil.copytree(root, root / "first", ignore=shutil.ignore_patterns("first"))
        self.folder = root / "first"
        self.fit("nodeclf", "")
        shutil.copytree(root / "first", root / "copy")
        self.folder = root / "copy"
        self.add_film("Actor 2")
        self.folder = root  # It holds a graph too, which `.` must not find.
        self.assertIn("as in training", self.call("--model first/out").stderr)
        self.assertIn("A new film", self.call("--model copy/out").stdout)
        (root / "runs").mkdir()
        shutil.copytree(root / "first/out", root / "runs/out")
        self.assertIn("first, as in training", self.call("--model runs/out").stderr)
        (root / "first").rename(root / "second")
        self.assertRegex(self.call("--model second/out").stderr, "moved.*second.*first")
        self.refuses("--model runs/out", "first", "--data")
        (root / "runs/out/metrics.json").unlink()
        self.assertIn("is assumed", self.call("--model runs/out").stderr)

    def test_labels_and_splits_are_not_needed(self):
        header, *films = self.tables["films.csv"]
        parts = ("train", "train", "val", "test")
        self.write("graph.yaml", FILMS % "genre, split: part")
        self.write_csv("films.csv", [(*header, "part"), *[(*f, parts[k % 4]) for k, f in enumerate(films)]])
        for flags, out in (("", "hmsg"), ("--model rgcn", "rgcn")):
            self.train(f"--data . --epochs 3 {flags}", out, "train_nodeclf")
        expected = {out: self.call(f"--model {out}").stdout for out in ("hmsg", "rgcn")}
        for names, cells in (((), ()), (("genre", "part"), ("", "")), (("genre", "part"), ("NA", "soon"))):
            self.write_csv("films.csv", [(*header[:4], *names), *[(*film[:4], *cells) for film in films]])
            for out, rows in expected.items():
                result = self.call(f"--model {out}")
                self.assertEqual(result.stdout, rows)
                self.assertNotIn("label", result.stderr)

    def test_a_file_of_labels_still_counts_the_nodes(self):
        self.write("labels.txt", [film % 3 for film in range(59)] + [-1])
        self.write("cast.txt", [f"{film} {film % 6}" for film in range(55)])
        self.write(
            "arrays.yaml",
            "nodes:\n  film: {labels: labels.txt}\n"
            "edges:\n  - {name: stars, from: film, to: actor, file: cast.txt}\n",
        )
        flags = "--data arrays.yaml --model rgcn --epochs 3 --out out"
        self.assertIn("if -1 is a class", self.call(flags, program="train_nodeclf").stderr)
        expected = self.predict()
        self.write("labels.txt", [-1] * 60)
        self.assertEqual((len(expected), self.predict()), (60, expected))

    def test_blank_labels_are_not_called_minus_one(self):
        self.add_film("Actor 2")
        notes = self.call("--data . --epochs 2 --out out", program="train_nodeclf").stderr
        self.assertIn("1 of 61 nodes have no label", notes)
        self.assertNotIn("if -1", notes)

    def test_a_column_that_says_nothing_is_noted(self):
        self.fit("nodeclf", "")
        self.assertNotIn("predicts without", self.call("--model out").stderr)
        header, *films = self.tables["films.csv"]
        for column, cell in ((1, ""), (2, ""), (3, ""), (3, "unheard words")):
            self.write_csv("films.csv", [header, *[(*f[:column], cell, *f[column + 1 :]) for f in films]])
            self.assertRegex(self.call("--model out").stderr, f"{header[column]}.*predicts without it")


class Questions(LibraryCase):
    def test_slips_with_a_model_of_labels(self):
        self.fit("nodeclf", "")
        self.assertEqual(self.predict("--ids films.csv"), self.predict())
        self.refuses("--model out --id u1", "the user 'u1'")
        self.refuses("--model out --data films.csv", "manifest", "--ids")
        self.refuses("--model out --pairs cast.csv", "train_linkpred")

    def test_slips_with_a_model_of_links(self):
        self.fit("linkpred", "--model distmult")
        self.refuses("--model out --top-k 2", "--relation", "stars", "follows")
        self.refuses("--model out --relation rated --top-k 2", "rated.1, rated.5")
        self.refuses("--model out --relation rated.5 --id u1 --reverse", "the user 'u1'", "drop --reverse")
        question = "--model out --relation rated.5 --pairs pairs.csv"
        for text, *parts in (
            ("Film 2,u1", "the film 'Film 2'", "swapped"),
            ("from,to\nu1,", "pairs.csv:2", "empty"),
            ("head,relation,tail\nu1,5,Film 2\nu1,rated.1,Film 2", "pairs.csv:3", "--triples"),
        ):
            self.write("pairs.csv", text)
            self.refuses(question, *parts)
        self.call(f"{question} --columns head,tail")

    def test_an_unfinished_run_is_to_be_resumed(self):
        flags = "--data . --out out --epochs 1000000 --patience 1000000 --threads 1"
        command = [Path(os.environ["METAFUSE_BIN"], "train_nodeclf"), *flags.split()]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=self.folder, stdout=quiet, stderr=quiet) as run:
            while run.poll() is None and not (self.folder / "out/checkpoint.json").exists():
                time.sleep(0.01)
            run.kill()
        self.refuses("--model out", "train_nodeclf --resume")

    def test_all_classes_and_chosen_nodes(self):
        self.train("--data . --epochs 60", program="train_nodeclf")
        rows = self.predict("--all-classes")
        for row in rows:
            shares = [float(row[f"probability.{genre}"]) for genre in GENRES]
            self.assertAlmostEqual(sum(shares), 1, places=5)
            self.assertEqual(max(shares), float(row["probability"]))
        self.assertIn("'=comedy", {row["predicted"] for row in rows})
        self.assertEqual(self.predict("--all-classes --id", "Film 7"), [rows[7]])
        for lines in (["Film 9", "", '"Film 2"'], ["note,ID", "a,Film 9", "b,Film 2"]):
            self.write("ids.txt", lines)
            self.assertEqual(self.predict("--all-classes --ids ids.txt"), [rows[9], rows[2]])
        self.assertIn("Film 7", self.call("--model out --id", status=2, words=["film 7"]).stderr)
        self.refuses("--model out --top-k 3", "--top-k", "labels")

    def test_a_triple_scores_the_same_alone_and_among_others(self):
        self.fit("linkpred", "--model rgcn --blocks 4 --link rated")
        triples = [f"u{9 - k},rated.{1 + 4 * (k % 2)},Film {k}" for k in range(6)]
        self.write("six.csv", triples)
        self.write("one.csv", triples[-1:])
        rows = self.predict("--triples six.csv")
        self.assertEqual([f"{row['head']},{row['relation']},{row['tail']}" for row in rows], triples)
        self.assertEqual(self.predict("--triples one.csv"), rows[-1:])
        self.write("bad.csv", [*triples, "u1,rated.5,Solaris"])
        result = self.call("--model out --triples bad.csv", status=2)
        self.assertRegex(result.stderr, "bad.csv:7.*Solaris")
        self.assertEqual(result.stdout, "")

    def test_the_likeliest_relation(self):
        self.fit("linkpred", "--model distmult --link rated")
        self.write("pairs.csv", [f"u{k},Film {k}" for k in range(10)])
        by_relation = {
            name: self.predict(f"--pairs pairs.csv --relation {name}") for name in ("rated.1", "rated.5")
        }
        for index, row in enumerate(self.predict("--pairs pairs.csv")):
            score, name = max((float(rows[index]["score"]), name) for name, rows in by_relation.items())
            self.assertEqual((float(row["score"]), row["relation"]), (score, name))
        self.assertEqual(
            [row["rank"] for row in self.predict("--pairs pairs.csv --top-k 5")], ["1", "2"] * 10
        )
        self.refuses("--model out --top-k 3", "--relation")

    def test_pairs_as_people_save_them(self):
        self.fit("linkpred", "--link rated")
        self.write("pairs.csv", "from,to\nu1,Film 2\nu3,Film 4\n")
        expected = self.predict("--pairs pairs.csv")
        for text in (
            "u1\tFilm 2\nu3\tFilm 4",
            '\ufeffTitle;User\r\n"Film 2"; u1\r\n;\r\nFilm 4;u3\r\n',
            "Exported on Monday\n\nfilm,note,user\nFilm 2,,u1\nFilm 4,x,u3\n",
        ):
            self.write("pairs.csv", text)
            self.assertEqual(self.predict("--pairs pairs.csv"), expected)
        self.write("pairs.csv", "what,who\nFilm 2,u1\nFilm 4,u3\n")
        self.refuses("--model out --pairs pairs.csv", "pairs.csv:1", "--columns")
        self.assertEqual(self.predict("--pairs pairs.csv --columns who,what"), expected)

    def test_top_k_leaves_out_known_items_and_keeps_ties_in_order(self):
        self.write("items.csv", ["item,colour", "d,red", "c,red", "b,blue", "a,green"])
        self.write("bought.csv", ["user,item", "ann,a", "ann,b", "bob,a", "cy,b", "di,a"])
        self.write(
            "shop.yaml",
            "nodes:\n  item: {file: items.csv, id: item, categorical: [colour]}\n"
            "edges:\n  - {name: bought, from: user, to: item, file: bought.csv, columns: [user, item]}\n",
        )
        for flags in ("", "--model rgcn --blocks 4"):
            self.fit("linkpred", flags, "shop.yaml")
            rows = self.predict("--top-k 5 --id ann")
            self.assertEqual(
                [(r["id"], r["rank"], r["candidate"]) for r in rows], [("ann", "1", "c"), ("ann", "2", "d")]
            )
            self.assertEqual(rows[0]["score"], rows[1]["score"])
            self.assertCountEqual(
                [row["candidate"] for row in self.predict("--id b --reverse")], ["bob", "di"]
            )

    def test_top_k_is_the_best_of_all_pairs_across_chunks(self):
        draw = random.Random(0)
        links = {(user, draw.randrange(2500)) for user in range(2000) for _ in range(3)}
        self.write("links.txt", [f"{user} {item}" for user, item in links])
        self.write(
            "shop.yaml",
            "nodes:\n  item: {count: 2500}\nedges:\n  - {name: b, from: user, to: item, file: links.txt}\n",
        )
        self.fit("linkpred", "--model distmult --top-k 0", "shop.yaml")
        best = self.predict("--top-k 3")
        self.assertEqual(len(best), 3 * 2000)
        for user in (0, 1999):
            self.write("pairs.txt", [f"{user} {item}" for item in range(2500) if (user, item) not in links])
            scored = sorted(self.predict("--pairs pairs.txt"), key=lambda row: -float(row["score"]))
            own = best[3 * user : 3 * user + 3]
            self.assertEqual(
                [(r["candidate"], r["score"]) for r in own], [(r["to"], r["score"]) for r in scored[:3]]
            )
            self.assertEqual(self.predict(f"--top-k 3 --id {user}"), own)

    def test_top_k_within_a_type_leaves_out_both_directions_and_the_node(self):
        self.fit("linkpred", "--link follows --model distmult")
        found = {row["candidate"] for row in self.predict("--id u0 --top-k 99")}
        self.assertEqual(found, {f"u{user}" for user in set(range(30)) - {0, 3, 9, 12, 27, 21, 18}})

    def test_an_explanation_rebuilds_the_embedding(self):
        features = [[math.sin(film * column) for column in (1, 2, 3)] for film in range(60)]
        self.write("features.txt", [" ".join(map(str, row)) for row in features])
        self.write("labels.txt", [film % 3 for film in range(60)])
        self.write(
            "cast.txt", [f"{film} {film % modulus + modulus * 9}" for film in range(60) for modulus in (5, 7)]
        )
        self.write(
            "arrays.yaml",
            "nodes:\n  film: {features: features.txt, labels: labels.txt}\n"
            "edges:\n  - {name: stars, from: film, to: actor, file: cast.txt}\n"
            "  - {name: made_by, from: film, to: studio, file: studios.txt}\n"
            "metapaths: [film-actor-film, film-studio-film, film-actor]\n",
        )
        self.write("studios.txt", [f"{film} {film % 4}" for film in range(60)])
        self.fit("nodeclf", "--heads 4", "arrays.yaml")
        metadata, tensors = self.model_in("out")

        def projected(row, column):
            if row["metapath"] == "film-actor":
                return tensors["projection.actor.bias"][column]
            weights = tensors["projection.film.weight"][column::16]
            return tensors["projection.film.bias"][column] + sum(
                w * x for w, x in zip(weights, features[int(row["neighbour"])])
            )

        rows = self.predict("--explain 8 --top-k 1000")
        shares = {entry["name"]: entry["weight"] for entry in json.loads(metadata["metapaths"])}
        diffused = {entry["name"]: entry["weight"] for entry in json.loads(metadata["diffused_views"])}
        self.assertEqual(len(diffused), 6)
        embedding = self.predict("--embeddings --id 8")[0]
        for column in range(16):
            mixed = 0
            for name, share in (shares | diffused).items():
                own = [row for row in rows if row["metapath"] == name]
                self.assertAlmostEqual(float(own[0]["metapath_weight"]), share)
                total = sum(float(row[f"head_{column % 4 + 1}"]) * projected(row, column) for row in own)
                mixed += share * (total if total > 0 or name in diffused else math.expm1(total))
            self.assertAlmostEqual(mixed, float(embedding[f"e{column}"]), places=5)

    def test_an_explanation_names_neighbours_and_sums_to_one(self):
        for flags in ("--aggregator attention", "--aggregator mean"):
            self.fit("nodeclf", flags)
            rows = self.predict("--top-k 2 --explain", "Film 4")
            self.assertAlmostEqual(
                sum({r["metapath"]: float(r["metapath_weight"]) for r in rows}.values()), 1, places=5
            )
            actors = [row for row in rows if row["metapath"] == "film-actor"]
            films = [row for row in rows if row["metapath"] == "film-actor-film"]
            cast = [actor for film, actor in self.tables["cast.csv"] if film == "Film 4"]
            self.assertCountEqual([row["neighbour"] for row in actors], cast)
            self.assertEqual([row["rank"] for row in films], ["1", "2", ""])
            self.assertGreaterEqual(float(films[0]["weight"]), float(films[1]["weight"]))
            related = {film for film, actor in self.tables["cast.csv"] if actor in cast}
            self.assertEqual(sum(int(row["count"]) for row in films), len(related))
            for own in (actors, films):
                for head in range(1, 9):
                    self.assertAlmostEqual(sum(float(row[f"head_{head}"]) for row in own), 1, places=5)
        self.fit("nodeclf", "--model rgcn")
        self.refuses("--model out --explain x", "attention", "rgcn")

    def test_out_replaces_nothing_without_force(self):
        self.fit("nodeclf", "")
        self.write("mine.csv", "precious")
        self.refuses("--model out --out mine.csv", "--force")
        self.refuses("--model out --out mine.csv --force --id nobody", "nobody")
        self.refuses("--model out --out out/model.safetensors --force", "inputs")
        self.refuses("--model out --out nowhere/new.csv", "cannot be written")
        self.assertEqual((self.folder / "mine.csv").read_text(), "precious")
        self.assertEqual(self.call("--model out --device cpu --out mine.csv --force").stdout, "")
        self.assertEqual(self.table("mine.csv"), self.predict())
        self.assertEqual(list(self.folder.glob(".*")), [])


class ModelFormats(LibraryCase):
    def test_format_1_opens(self):
        shutil.copytree(Path(__file__).with_name("format_1"), self.folder, dirs_exist_ok=True)
        runs = sorted(self.folder.glob("*.safetensors"))
        self.assertEqual(len(runs), 4)
        for model in runs:
            with self.subTest(model.name):
                expected = self.table(f"{model.stem}.csv")
                question = f"--pairs {model.stem}.csv" if "score" in expected[0] else ""
                rows = rows_in(self.call(f"--model {model.name} {question}").stdout)
                self.assert_same_rows(
                    rows, expected, ["from", "to"] if question else ["id", "predicted"], ["probability"]
                )
        self.write("stars.txt", (self.folder / "stars.txt").read_text() + "0 999\n")
        self.refuses("--model links_hmsg.safetensors --top-k 1", "format 1", "--all-links")
        self.call("--model links_hmsg.safetensors --top-k 1 --all-links")

    def test_the_decimal_mark_of_training_settles_numbers_that_could_be_either(self):
        self.write("houses.csv", ["id,area,price", *(f'h{k},1.{k:03},"{k},5"' for k in range(1, 41))])
        self.write("streets.csv", [f"h{k},s{k % 4}" for k in range(1, 41)])
        self.write(
            "houses.yaml",
            [
                "nodes: {house: {file: houses.csv, id: id, numeric: [area], label: price, task: regression}}",
                "edges: [{name: on, from: house, to: street, file: streets.csv}]",
            ],
        )
        self.train("--data houses.yaml --model rgcn", "houses", "train_nodeclf")
        self.call("--model houses --out again.csv", program="predict")
        for trained, again in zip(self.table("houses/predictions.csv"), self.table("again.csv")):
            self.assertAlmostEqual(float(again["predicted"]), float(trained["predicted"]), places=3)

    def test_later_versions_and_other_files_are_refused(self):
        self.fit("nodeclf", "")
        saved = (self.folder / "out/model.safetensors").read_bytes()
        for data, reason in (
            (saved.replace(b'"format_version":"2"', b'"format_version":"3"'), "model format 3"),
            (saved.replace(b'"format_version"', b'"other_metadata"'), "format_version"),
            (saved[:-1], "not a whole safetensors file"),
            (struct.pack("<Q", 1 << 60) + saved[8:], "100 MB"),
        ):
            (self.folder / "bad").write_bytes(data)
            self.refuses("--model bad", reason)
        self.refuses("--model .", "model.safetensors", "cannot be read")

    def test_a_model_with_any_number_changed_is_used_or_refused(self):
        draw = random.Random(0)
        for program, flags, question in (
            ("nodeclf", "--model rgcn --bases 2", ""),
            ("linkpred", f"--link stars --max-neighbours 3 {WALKS}", "--top-k 1"),
            ("linkpred", "--model rgcn --blocks 4", "--top-k 1 --relation stars"),
        ):
            self.fit(program, flags)
            saved = (self.folder / "out/model.safetensors").read_bytes()
            start = 8 + struct.unpack_from("<Q", saved)[0]
            header = saved[8:start].decode()
            numbers = list(re.finditer(r'(?<=\\":)[0-9]+', header))
            for number in draw.sample(numbers, 15):
                value = draw.choice([0, 1, -1, 7, 1000, 1 << 16, (1 << 31) - 1, 1 << 70])
                changed = f"{header[: number.start()]}{value}{header[number.end() :]}".encode()
                (self.folder / "bad").write_bytes(struct.pack("<Q", len(changed)) + changed + saved[start:])
                with self.subTest(f"{header[number.start() - 20 : number.start()]}{value}"):
                    self.call(f"--model bad {question}", status=(0, 2))


if __name__ == "__main__":
    unittest.main()
