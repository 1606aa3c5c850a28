"""What a run chooses on validation: hyper-parameters, and the metapath of GCN and GAT."""

import json
import re
import unittest

from program_case import ProgramCase, scores_only

SMALL = "--dim 8 --epochs 15"


class Search(ProgramCase):
    program = "train_nodeclf"

    def write_people(self, test_label=lambda k: k % 2, parts=("train", "val", "test")):
        """Clubs go by class, and streets do not."""
        labels = [test_label(k) if k % 3 == 2 else k % 2 for k in range(180)]
        rows = [f"p{k},{k % 2 + k * 7 % 5},{labels[k]},{parts[k % 3]},c{k % 10},s{k % 9}" for k in range(180)]
        self.write("people.csv", ["id,x,group,part,club,street", *rows])
        self.write(
            "graph.yaml",
            [
                "nodes: {person: {file: people.csv, id: id, numeric: [x], label: group, split: part}}",
                "edges:",
                "  - {name: lives, from: person, to: street, file: people.csv, columns: [id, street]}",
                "  - {name: joins, from: person, to: club, file: people.csv, columns: [id, club]}",
                "metapaths: [person-street-person, person-club-person]",
            ],
        )

    def test_the_trial_with_the_lowest_validation_loss_is_the_run(self):
        for program, flags in (
            ("train_nodeclf", "--heads 2"),
            ("train_linkpred", "--heads 2 --walks 1 --walk-length 10"),
            ("train_nodeclf", "--model herec --walks 1 --walk-length 10"),
            ("train_linkpred", "--model distmult --validate-every 5"),
        ):
            with self.subTest(f"{program} {flags}"):
                flags = f"--data demo {SMALL} {flags}"
                said = self.call(f"{flags} --search 4 --out out --force", program=program)
                self.assertEqual(said.stdout.count("data: "), 1)
                self.assertLessEqual(said.stderr.count("skip-gram: "), 1)
                trials = re.findall(r"trial \d/4: (.*) has validation loss (\S+)", said.stderr)
                self.assertEqual(len(dict(trials)), 4)
                best = min(trials, key=lambda trial: float(trial[1]))[0]
                self.assertIn(f"chosen on validation in run 1/1: {best}", said.stdout)
                direct = self.train(f"{flags} {best}", "direct", program)["mean"]
                searched = json.loads((self.folder / "out/metrics.json").read_text())["mean"]
                self.assertLessEqual(scores_only(direct).items(), searched.items())
                self.assertEqual(searched["chosen_lr"], float(best.split()[1]))
                self.assertEqual(self.model_in("out"), self.model_in("direct"))

    def test_each_repeat_searches_on_its_own_split(self):
        flags = f"--data demo {SMALL} --heads 2 --search 3 --search-over lr"
        second = self.train(f"{flags} --repeats 2")["runs"][1]
        self.assertNotIn("chosen_dropout", second)
        self.assertEqual(scores_only(second), scores_only(self.train(f"{flags} --seed 1")["runs"][0]))

    def test_test_labels_change_no_choice(self):
        for out, test_label in (("true", lambda k: k % 2), ("flipped", lambda k: 1 - k % 2)):
            self.write_people(test_label)
            self.train(f"--data . --model gat --heads 2 {SMALL} --search 3", out)
        self.assertEqual(self.model_in("true"), self.model_in("flipped"))

    def test_gcn_takes_the_metapath_that_validates_best(self):
        self.write_people()
        self.assertIn("run 1/1: --metapaths person-club-person", self.call("--data . --model gcn").stdout)
        scores = self.train("--data . --model gcn")["mean"]
        self.assertEqual((scores["chosen.person-club-person"], scores["chosen.person-street-person"]), (1, 0))

    def test_the_best_recipe_is_the_default_only_for_hmsg_on_own_data(self):
        self.write_people()
        for flags, recipe, diffusion in (
            ("--data .", "best", 2),
            ("--data . --diffusion 1", "best", 1),
            ("--data . --recipe paper", "paper", 0),
            ("--data . --model han", "paper", None),
            ("--data demo", "paper", 0),
            ("--data demo --recipe best", "best", 2),
        ):
            config = self.train(f"{flags} --epochs 1")["config"]
            self.assertEqual((config["recipe"], config.get("diffusion")), (recipe, diffusion), flags)

    def test_few_features_are_not_drowned_by_input_dropout(self):
        self.write("rows.csv", ["id,x,y,club", *(f"p{k},{k % 17},{k % 17 + 0.5},c{k % 7}" for k in range(300))])
        self.write(
            "graph.yaml",
            [
                "nodes: {person: {file: rows.csv, id: id, numeric: [x], label: y}}",
                "edges: [{name: joins, from: person, to: club, file: rows.csv, columns: [id, club]}]",
            ],
        )
        errors = [
            self.train(f"--data . --split 6:2:2 --epochs 150 --patience 0 {flags}")["mean"]["validation_rmse"]
            for flags in ("", "--input-dropout 0")
        ]
        self.assertLess(errors[0], errors[1] + 0.2)

    def test_flags_that_would_do_nothing_are_refused(self):
        self.train(f"--data demo --heads 2 {SMALL}")
        self.refuses("--config out/metrics.json --recipe best", "recipe paper")
        self.refuses("--data demo --search-over lr", "--search of 2")
        other = self.train("--config out/metrics.json --model magnn", "other")
        self.assertEqual(other["config"]["max_neighbours"], 100)

    def test_there_has_to_be_validation(self):
        self.write_people(parts=("train", "train", "test"))
        self.refuses("--data . --search 3", "validation")
        self.refuses("--data . --search 3 --search-over dim", "weight-decay")
        self.assertIn("person-street-person is taken", self.call(f"--data . --model gcn {SMALL}").stderr)


if __name__ == "__main__":
    unittest.main()
