"""Repeats and trials that run at the same time give what they give in turn."""

import json

from program_case import ProgramCase, scores_only

SMALL = "--data demo --device cpu --dim 8 --epochs 8"


class SideBySide(ProgramCase):
    def test_no_result_changes(self):
        for program, flags in (
            ("train_nodeclf", "--heads 2 --repeats 5"),
            ("train_nodeclf", "--model gat --heads 2 --search 3"),
            ("train_linkpred", "--heads 2 --walks 1 --walk-length 10 --search 3 --repeats 3"),
            ("train_linkpred", "--model distmult --validate-every 4 --repeats 3"),
        ):
            with self.subTest(f"{program} {flags}"):
                said, runs = [], []
                for count in (1, 3):
                    command = f"{SMALL} {flags} --side-by-side {count} --out at{count} --force"
                    lines = self.call(command, program=program).stdout.splitlines()
                    said.append([line for line in lines if "_ms" not in line and "_mb" not in line])
                    metrics = json.loads((self.folder / f"at{count}/metrics.json").read_text())
                    runs.append(list(map(scores_only, metrics["runs"])))
                self.assertEqual([line.split() for line in said[0]], [line.split() for line in said[1]])
                self.assertEqual(*runs)
                self.assertEqual(self.results_in("at1"), self.results_in("at3"))

    def test_a_run_that_diverges_ends_the_job_with_its_message(self):
        flags = f"{SMALL} --model gcn --metapaths paper-author-paper --lr 1e30 --repeats 4 --side-by-side 3"
        self.assertIn("on seed 0", self.call(flags, status=1, program="train_nodeclf").stderr)
