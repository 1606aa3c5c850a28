import itertools
import random
import re
from collections import defaultdict
from statistics import mean

from inspection_case import InspectionCase, chosen_by_trainer, number, rows_of, section


def academic(papers, seed=0):
    """Authors and citations keep mostly to one class. Subjects do not, and one of them is a hub."""
    draw = random.Random(seed)
    labels = [draw.randrange(3) for _ in range(papers)]

    def near(paper, groups):
        return 3 * draw.randrange(groups) + (labels[paper] if draw.random() < 0.7 else draw.randrange(3))

    return labels, {
        "by paper author": [
            (p, near(p, papers // 6)) for p in range(papers) for _ in range(draw.randrange(4))
        ],
        "about paper subject": [
            (p, 0 if p % 20 == 0 else draw.randrange(papers // 4)) for p in range(papers)
        ],
        "cites paper paper": [(p, draw.randrange(papers)) for p in range(0, papers, 2)],
    }


def reached(relations, types):
    """For each start, the set of ends."""
    steps = defaultdict(lambda: defaultdict(set))
    for key, pairs in relations.items():
        _, start, end = key.split()
        for a, b in pairs:
            steps[start, end][a].add(b)
            steps[end, start][b].add(a)
    ends = {node: {node} for node in steps[types[0], types[1]]}
    for step in zip(types, types[1:]):
        ends = {start: set().union(*(steps[step][node] for node in nodes)) for start, nodes in ends.items()}
    return {start: nodes for start, nodes in ends.items() if nodes}


def agreement(ends, training, difference):
    found = by_chance = 0
    for node in training:
        if peers := (ends.get(node, set()) & training) - {node}:
            found += mean(difference(node, peer) for peer in peers)
            by_chance += mean(difference(node, other) for other in training - {node})
    return 1 - found / by_chance


class Figures(InspectionCase):
    def test_counts_degrees_balance_and_cold_nodes(self):
        edges = {"by paper author": [(0, 0), (0, 0), (0, 1), (1, 1), (2, 1)], "at paper venue": []}
        self.write_papers(["a", "a", "b", "b", "c"], edges, ["train", "test", "train", "test", "test"])
        report = self.inspect()
        self.assertEqual(
            list(rows_of(report, "Node types")["paper"].values()), ["5", "2 dense", "5", "2", "paper"]
        )
        self.assertRegex(section(report, "Relations"), r"5 +1 +60.0% +1 +2 +100% +3 +3 +by: paper to author")
        self.assertEqual(list(rows_of(report, "Labels")["a"].values()), ["2", "40.0%", "1", "0", "1", "a"])
        for part in (
            "hub is author '1', with 3 neighbours",
            "2 held-out nodes are cold",
            "2 of 5 paper nodes are cold, with no edge to another node, such as '3'",
            "the relation at has no edges",
            "cannot be learnt, such as 'c'",
        ):
            self.assertIn(part, report)

    def test_exact_figures_are_those_of_walking_every_path(self):
        labels, relations = academic(150)
        self.write_papers(labels, relations, ["train", "test"] * 75)
        rows = rows_of(self.inspect("--sample-nodes 0 --top 0 --max-length 3"), "Metapaths")
        self.assertEqual(len(rows), 3 + 5 + 11)
        for name, row in rows.items():
            types = name.split("-")
            ends = reached(relations, types)
            if name == "paper-paper":
                ends = {start: nodes | {start} for start, nodes in ends.items()}
            self.assertEqual(row["pairs"], str(sum(map(len, ends.values()))), name)
            self.assertAlmostEqual(number(row["coverage"]), len(ends) / 1.5, delta=0.051, msg=name)
            if types[-1] != "paper":
                ends = reached(relations, types + types[-2::-1])
            expected = agreement(ends, set(range(0, 150, 2)), lambda a, b: int(labels[a] != labels[b]))
            self.assertAlmostEqual(float(row["agreement"]), expected, delta=0.00051, msg=name)

    def test_sizes_are_those_that_the_trainer_builds(self):
        self.write_papers(*academic(150))
        names = "paper-paper,paper-author,paper-author-paper,paper-subject-paper-author,paper-@cites.forward-paper"
        for flags in (f"--metapaths {names}", f"--metapaths {names} --max-neighbours 3"):
            rows, said = (
                rows_of(self.inspect(f"--sample-nodes 0 {flags}"), "Metapaths"),
                self.train_once(flags),
            )
            for name in names.split(","):
                self.assertIn(f"\n{name}: {rows[name]['pairs']} edges, {rows[name]['memory']}\n", "\n" + said)

    def test_estimates_are_marked_and_near_the_exact_figures(self):
        self.write_papers(*academic(3000))
        exact = rows_of(self.inspect("--sample-nodes 0 --top 0 --max-length 3"), "Metapaths")
        self.assertNotIn("~", str(exact))
        tables = [
            rows_of(self.inspect(f"--top 0 --max-length 3 --seed {seed}"), "Metapaths") for seed in (0, 0, 1)
        ]
        self.assertEqual(tables[0], tables[1])
        self.assertNotEqual(tables[0], tables[2])
        for table, name in itertools.product(tables[1:], exact):
            row = table[name]
            for column in ("pairs", "coverage", "agreement", "peers"):
                self.assertTrue(row[column].startswith("~") or row[column] == exact[name][column], name)
            self.assertAlmostEqual(
                number(row["pairs"]) / number(exact[name]["pairs"]), 1, delta=0.1, msg=name
            )
            self.assertAlmostEqual(
                number(row["agreement"]), number(exact[name]["agreement"]), delta=0.15, msg=name
            )

    def test_a_hub_is_measured_and_never_built(self):
        papers = range(50_000)
        self.write_papers([p % 2 for p in papers], {"about paper subject": [(p, 0) for p in papers]})
        report = self.inspect("--memory-limit 1G")
        row = rows_of(report, "Metapaths")["paper-subject-paper"]
        self.assertEqual((row["pairs"], row["memory"], row["use"]), ("~2500000000", "~9.3 GiB", "-"))
        self.assertRegex(
            section(report, "Warnings"), "left out: metapath paper-subject-paper .*--max-neighbours"
        )
        row = rows_of(self.inspect("--memory-limit 1G --max-neighbours 10"), "Metapaths")[
            "paper-subject-paper"
        ]
        self.assertEqual((row["pairs"], row["use"]), ("~500000", "auto"))
        self.assertIn("past the memory limit", self.inspect("--memory-limit 1G --metapaths PSP"))

    def test_a_small_hub_with_most_of_the_pairs_is_not_missed(self):
        subjects = [(p, 0 if p < 200 else p) for p in range(20_000)]
        self.write_papers([p % 2 for p in range(20_000)], {"about paper subject": subjects})
        rows = rows_of(self.inspect("--sample-nodes 16 --max-length 2"), "Metapaths")
        self.assertEqual(rows["paper-subject-paper"]["pairs"], f"~{200 * 200 + 19_800}")

    def test_a_copy_of_a_training_node_is_an_overlap(self):
        self.write_papers(
            list("abab"), {"by paper author": [(0, 0), (1, 1), (2, 0), (3, 2)]}, ["train"] * 2 + ["test"] * 2
        )
        self.assertNotIn("overlap", self.inspect())
        self.write("features.txt", ["1 2", "3 4", "1 2", "3 4"])
        self.assertRegex(self.inspect(), "1 held-out paper nodes .* as '2' has of '0'.* overlap")

    def test_links_that_overlap_or_are_cold(self):
        self.write("train.txt", [f"{user} {(user + step) % 12}" for user in range(12) for step in range(3)])
        self.write("test.txt", ["0 5", "1 7", "2 99"])
        self.write(
            "graph.yaml", "edges: [{name: buys, from: user, to: item, file: train.txt, test: test.txt}]"
        )
        report = self.inspect()
        self.assertEqual(rows_of(report, "Links of buys")["test"]["cold"], "1")
        training = rows_of(report, "Links of buys")["training"]["links"]
        self.assertEqual(rows_of(report, "Metapaths from item")["item-user"]["pairs"], training)
        self.write("test.txt", ["0 5", "3 4"])
        self.assertRegex(self.inspect(), r"would refuse.*\(user 3, item 4\) is held out here")

    def test_bad_flags_are_named(self):
        self.refuses("--data demo --target papr", "--target", "did you mean 'paper'")
        self.refuses("--data demo --link wrote", "--link", "written_by")
        self.refuses("--data demo --metapaths author-venue", "no relation joins them")
        self.refuses("--data demo --max-length 0", "--max-length")
        self.refuses("--data demo --device gpu", "--device")
        self.refuses("", "--data")


class Choice(InspectionCase):
    def many_relations(self):
        """Of 200 relations, only the last by name says anything of the labels."""
        draw = random.Random(1)
        labels = [p % 2 for p in range(200)]
        relations = {f"r{k:03} paper tag": [(p, draw.randrange(20)) for p in range(200)] for k in range(199)}
        relations["r199 paper tag"] = [(p, 2 * (p // 20) + (p + (p % 7 == 0)) % 2) for p in range(200)]
        return labels, relations

    def test_hundreds_of_relations_give_a_short_report_and_a_few_metapaths(self):
        self.write_papers(*self.many_relations())
        report = self.inspect()
        self.assertLess(len(report.splitlines()), 110)
        self.assertIn("and 180 more; --top 0 shows all", report)
        self.assertIn("so only the symmetric ones are listed", report)
        self.assertNotIn("give away", report)
        chosen = chosen_by_trainer(self.train_once())
        self.assertEqual(len(chosen), 12)
        self.assertIn("paper-@r199-tag-@r199-paper", chosen)
        self.assertEqual(
            chosen, sorted(n for n, row in rows_of(report, "Metapaths").items() if row["use"] == "auto")
        )

    def test_held_out_labels_and_the_order_of_rows_change_nothing(self):
        labels, relations = self.many_relations()
        split = ["train", "train", "val", "test"] * 50
        self.write_papers(labels, relations, split)
        before = (
            section(self.inspect(), "Metapaths").split("memory limit")[0],
            chosen_by_trainer(self.train_once()),
        )
        # The held-out labels now follow another relation exactly.
        labels = [labels[p] if split[p] == "train" else tag % 2 for p, tag in relations["r050 paper tag"]]
        self.write_papers(labels, {key: relations[key][::-1] for key in reversed(relations)}, split)
        after = (
            section(self.inspect(), "Metapaths").split("memory limit")[0],
            chosen_by_trainer(self.train_once()),
        )
        self.assertEqual(before, after)

    def test_a_long_metapath_is_chosen_where_the_labels_speak_for_it(self):
        papers = range(120)
        relations = {
            "by paper author": [(p, p) for p in papers],
            "at author lab": [(p, p % 6) for p in papers],
        }
        self.write_papers([p % 3 for p in papers], relations)
        self.assertIn("paper-author-lab-author-paper", chosen_by_trainer(self.train_once()))
        self.write_papers([p // 40 for p in papers], relations)
        self.assertEqual(chosen_by_trainer(self.train_once()), ["paper-author", "paper-author-paper"])

    def test_the_choice_leaves_room_for_the_model(self):
        self.write_papers(*self.many_relations())
        for flags in ("--recipe paper --memory-limit 12M", "--recipe best --memory-limit 30M"):
            said = self.train_once(f"--dim 512 {flags}")
            self.assertIn("left out", said)
            self.assertIn(len(chosen_by_trainer(said)), range(2, 12))
        message = self.call("--data . --memory-limit 10K", status=2, program="train_nodeclf").stderr
        self.assertIn("no metapath for paper fits in the memory limit", message)

    def test_a_repeat_chooses_as_a_single_run_on_its_seed_does(self):
        self.write_papers(*self.many_relations())
        self.write("graph.yaml", (self.folder / "graph.yaml").read_text().replace(", split: split.txt", ""))
        flags = "--data . --epochs 2 --dim 8"
        runs = self.train(f"{flags} --repeats 2", program="train_nodeclf")["runs"]
        single = self.train(f"{flags} --seed 1", program="train_nodeclf")["runs"][0]
        self.assertEqual(runs[1]["validation_loss"], single["validation_loss"])


class OtherKindsOfData(InspectionCase):
    def write_table(self, label, task, order=None):
        """Films on six shelves, and by directors who have nothing to do with the label."""
        rows = [
            f"film{n},{n % 11},{label(n)},train,s{n % 6},d{n // 5},{1 + n % 2}" for n in order or range(120)
        ]
        self.write("films.csv", ["film,age,label,part,shelf,director,stars", *rows])
        self.write(
            "graph.yaml",
            [
                "nodes:",
                f"  film: {{file: films.csv, id: film, numeric: [age], label: label, split: part, task: {task}}}",
                "edges:",
                "  - {name: on, from: film, to: shelf, file: films.csv, columns: [film, shelf]}",
                "  - {name: by, from: film, to: director, file: films.csv, columns: [film, director]}",
            ],
        )

    def check_agreement(self, difference):
        report = self.inspect("--sample-nodes 0")
        directed = {n: set(range(n - n % 5, n - n % 5 + 5)) for n in range(120)}
        found = float(rows_of(report, "Metapaths")["film-director-film"]["agreement"])
        self.assertAlmostEqual(found, agreement(directed, set(range(120)), difference), delta=0.00051)
        self.assertEqual(re.findall(r"the relation (\w+) may give away", report), ["on"])
        return report

    def test_labels_that_are_numbers(self):
        def price(n):
            return 1e6 + 10 * (n % 6) + n % 5

        self.write_table(price, "regression")
        report = self.check_agreement(lambda a, b: (price(a) - price(b)) ** 2)
        self.assertRegex(report, r"label: least 1000000, median 1000027, mean \S+, most 1000054")

    def test_several_classes_per_node(self):
        genres = [{"a"}, {"b"}, {"c"}, {"a", "b"}, {"a", "c"}, {"a", "b", "c"}]
        self.write_table(lambda n: "|".join(sorted(genres[n % 6])), "multilabel")
        report = self.check_agreement(lambda a, b: len(genres[a % 6] ^ genres[b % 6]))
        self.assertEqual(rows_of(report, "Labels")["a"]["share"], "66.7%")

    def test_estimates_do_not_depend_on_the_order_of_a_table(self):
        tables = []
        for order in (range(120), random.Random(0).sample(range(120), 120)):
            self.write_table(lambda n: f"class{n * n % 7}", "classification", order)
            tables.append(rows_of(self.inspect("--sample-nodes 10 --top 0"), "Metapaths"))
        self.assertIn("~", str(tables[0]))
        self.assertEqual(tables[0], tables[1])

    def test_a_family_of_relations_is_predicted_and_dropped_as_one(self):
        self.write_table(lambda n: n % 6, "classification")
        with (self.folder / "graph.yaml").open("a") as manifest:
            manifest.write(
                "  - {name: rated, from: shelf, to: film, file: films.csv, columns: [shelf, film], type_column: stars}"
            )
        self.assertIn("Links of rated", self.inspect("--link rated"))
        for name in ("rated", "on"):
            self.assertIn("Relations: 1, with 120 edges", self.inspect(f"--drop-relations {name}"))

    def test_a_knowledge_graph_with_an_inverse_and_an_unseen_entity(self):
        self.write(
            "train.txt", [f"e{n}\tparent\te{n + 1}" for n in range(14)] + ["e1\tchild\te0", "e0\tlikes\te9"]
        )
        self.write("valid.txt", ["e5\tlikes\te10"])
        self.write(
            "test.txt",
            [f"e{n + 1}\tchild\te{n}" for n in range(1, 13)] + ["e5\tlikes\te10", "new\tlikes\te2"],
        )
        report = self.inspect()
        self.assertEqual(list(rows_of(report, "Held-out")["test"].values()), ["14", "12", "1", "test"])
        self.assertIn(
            "12 of the 12 held-out triples of child can be read off training triples of parent, rev", report
        )
        self.assertIn("1 test triple(s) are also validation triples", self.call("--data .").stderr)
        report = self.inspect("--drop-relations child")
        self.assertEqual(list(rows_of(report, "Held-out")["test"].values()), ["2", "0", "1", "test"])

    def test_a_set_of_graphs_with_a_copy(self):
        paths_and_a_triangle = [(1, 2), (2, 3), (4, 6), (6, 5), (7, 8), (8, 9), (9, 7)]
        self.write("S_A.txt", [f"{a}, {b}" for pair in paths_and_a_triangle for a, b in (pair, pair[::-1])])
        self.write("S_graph_indicator.txt", [1, 1, 1, 2, 2, 2, 3, 3, 3, 4])
        self.write("S_graph_labels.txt", [0, 0, 1, 0])
        report = self.inspect()
        self.assertIn("nodes in each: least 1, median 3, mean 2.5, most 3", report)
        self.assertEqual(rows_of(report, "Labels of the graphs")["0"]["labelled"], "3")
        self.assertIn("1 of 4 graphs have no edges", report)
        self.assertIn("1 graphs look the same as an earlier one, as '2' does as '1'", report)


class Leaks(InspectionCase):
    papers = range(300)
    venues = tuple(p % 3 for p in papers)
    authors = tuple((p, p // 4) for p in papers)

    def suspects(self, labels, relations, split=None):
        self.write_papers(labels, relations, split)
        return re.findall(r"the relation (\w+) may give away", self.inspect("--max-length 1"))

    def test_a_venue_that_is_the_label_is_reported_and_dropped_with_its_inverse(self):
        relations = {
            "by paper author": self.authors,
            "at paper venue": list(enumerate(self.venues)),
            "hosts venue paper": [(venue, p) for p, venue in enumerate(self.venues)][5:],
            "cited_at paper venue": [(p, p // 100) for p in self.papers],
        }
        more = "metapaths: [paper-author-paper, paper-@at-venue-@hosts-paper, paper-@cited_at-venue]"
        self.write_papers(self.venues, relations, ["train", "val", "test", "test"] * 75, more)
        for said in (self.inspect(), self.train_once("--quiet")):
            self.assertRegex(said, "the relation at may give away the labels of paper.*--drop-relations at")
            self.assertNotRegex(said, "the relation (by|cited_at) may")
        self.assertNotIn("give away", self.inspect("--drop-relations at"))

        said = self.train_once("--drop-relations at --out out")
        self.assertNotIn("give away", said)
        self.assertIn("dropped the inverse relation hosts", said)
        self.assertEqual(
            re.findall(r"^(\S+): \d+ edges", said, re.MULTILINE), ["paper-author-paper", "paper-venue"]
        )
        metadata, _ = self.model_in("out")
        self.assertIn('"drop_relations":["at"]', metadata["config"])
        self.assertNotIn("hosts", metadata["relations"])
        self.call("--config out/metrics.json --out again", program="train_nodeclf")
        self.assertEqual(self.model_in("again"), self.model_in("out"))

    def test_every_program_refuses_to_drop_an_unknown_relation(self):
        for program in ("inspect_graph", "train_nodeclf", "train_linkpred"):
            said = self.call("--data demo --drop-relations published", status=2, program=program).stderr
            self.assertIn("did you mean 'published_at'", said)
        self.call("--data demo --drop-relations written_by", status=2, program="train_linkpred")

    def test_leaks_in_disguise(self):
        papers, venues = self.papers, self.venues
        leaks = {
            "noisy paper a": [(p, (venues[p] + (p % 25 == 0)) % 3) for p in papers],
            "fine paper b": [(p, p % 60) for p in papers],
            "partial paper c": [(p, venues[p]) for p in range(100)],
            "tagged paper d": [(p, tag) for p in papers for tag in (venues[p], 3, 4 + p // 30)],
            "same_as paper paper": [(p, (p + 3) % 300) for p in papers],
        }
        self.assertCountEqual(self.suspects(venues, leaks), [key.split()[0] for key in leaks])
        retracted = {"retraction paper notice": [(p, p) for p in papers if p % 10 == 0]}
        self.assertEqual(self.suspects([int(p % 10 == 0) for p in papers], retracted), ["retraction"])

    def test_honest_relations_raise_no_alarm(self):
        draw, papers = random.Random(2), self.papers

        def near(paper, groups, share):
            return 3 * draw.randrange(groups) + (paper if draw.random() < share else draw.randrange(3)) % 3

        honest = {
            "own paper a": [(p, p) for p in papers],
            "everyone paper b": [(p, 0) for p in papers],
            "subject paper c": [(p, near(p, 4, 0.8)) for p in papers],
            # A vote among these would be all but always right.
            "words paper d": [(p, near(p, 20, 0.6)) for p in papers for _ in range(30)],
            "cites paper paper": [(p, near(p, 100, 0.85)) for p in papers for _ in range(3)],
            "rare paper e": [(0, 0), (3, 0), (1, 1), (4, 1)],
        }
        self.assertEqual(self.suspects(self.venues, honest), [])
        one_rare_class = [int(p == 7) for p in papers]
        self.assertEqual(self.suspects(one_rare_class, {"by paper author": self.authors}), [])

    def test_only_training_labels_are_read(self):
        labels = [self.venues[p] if p >= 30 else p // 10 for p in self.papers]
        relations = {"at paper venue": list(enumerate(self.venues))}
        self.assertEqual(self.suspects(labels, relations, ["train"] * 30 + ["test"] * 270), [])
        self.assertEqual(self.suspects(labels, relations, ["test"] * 30 + ["train"] * 270), ["at"])
