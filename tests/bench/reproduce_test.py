"""The flow and the arithmetic of bench/reproduce, with a shell script standing in for the trainers."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPRODUCE = Path(__file__).resolve().parents[2] / "bench/reproduce"

SHARES = (0.2, 0.4, 0.6, 0.8)
F1_KEYS = [f"svm_{average}_f1_{share}" for average in ("macro", "micro") for share in SHARES]
SCORES = dict.fromkeys([*F1_KEYS, "nmi", "ari", "auc", "ap", "accuracy", "mrr", "validation_loss"], 0.5)


class Reproduce(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.out, self.log = self.folder / "out", self.folder / "calls"
        self.command = [sys.executable, REPRODUCE, "--bin", self.folder, "--out", self.out]
        self.stand_in()

    def stand_in(self, first=""):
        for name in ("train_nodeclf", "train_linkpred"):
            (self.folder / name).write_text(f"""#!/bin/sh
                echo {name} "$@" >> {self.log}
                for last; do :; done
                {first}
                mkdir -p "$last" && echo '{json.dumps({"mean": SCORES})}' > "$last/metrics.json"
            """)
            (self.folder / name).chmod(0o755)

    def plant(self, name, **scores):
        (self.out / name).mkdir(parents=True)
        (self.out / name / "metrics.json").write_text(json.dumps({"mean": SCORES | scores}))

    def reproduce(self, flags, status=0):
        """Returns the trainers' command lines."""
        self.log.write_text("")
        result = subprocess.run([*self.command, *flags.split()], capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, status, result.stderr)
        self.output, self.messages = result.stdout, result.stderr
        return self.log.read_text().splitlines()

    def test_fills_every_table_and_makes_each_run_once(self):
        calls = self.reproduce("--seeds 1 --jobs 8 --threads 3 --device cpu")
        # Eleven methods on five sets, two more metapaths for two of them on two sets, best, and R-GCN.
        self.assertEqual((len(calls), len(set(calls))), (11 * 5 + 2 * 2 * 2 + 4 + 2,) * 2)
        self.assertEqual(self.output.count("### "), 6)
        self.assertNotIn("not run", self.output)
        self.assertIn("| `amazon-movies` † | seeds | 1 |", self.output)
        for call in (
            "train_nodeclf --data acm --model hmsg --seed 0 --recipe paper --aggregator pool --force",
            "train_nodeclf --data imdb --model herec --seed 0 --recipe paper --metapaths movie-actor-movie --force",
            "train_linkpred --data amazon-video --model hmsg --seed 0 --recipe best --top-k 0 --force",
        ):
            self.assertIn(call.replace(" ", " --device cpu --threads 3 ", 1), "\n".join(calls))

    def test_goes_seed_by_seed_and_adds_seeds_without_redoing_any(self):
        def names(flags):
            return [call.partition("/out/imdb/")[2] for call in self.reproduce(flags)]

        cells = "--set imdb --method deepwalk han"
        first = ["deepwalk/seed-0", "han/seed-0", "deepwalk/seed-1", "han/seed-1"]
        self.assertEqual(names(f"{cells} --seeds 2"), first)
        self.assertEqual(names(cells), ["deepwalk/seed-2", *(f"han/seed-{seed}" for seed in range(2, 10))])
        self.assertIn("| `imdb` | seeds | 3 | 10 |", self.output)
        self.assertEqual(names(cells), [])

    def test_prints_without_running_and_marks_what_is_under(self):
        self.plant("acm/hmsg/seed-0", nmi=0.66, ari=0.7251)
        self.plant("acm/hmsg/seed-11", nmi=0.70, ari=0.7251)
        self.assertEqual(self.reproduce("--print --table 4 --method han hmsg"), [])
        self.assertIn("| `acm` | seeds | 0 | 2 |", self.output)
        self.assertIn("| NMI | not run (67.18) | 68.0±2.0 (70.16) ▼ |", self.output)
        self.assertIn("| ARI | not run (72.04) | 72.5±0.0 (74.51) |", self.output)

    def test_validation_loss_chooses_the_metapath_once_all_have_run(self):
        self.plant("acm/herec/paper-author-paper/seed-0", validation_loss=0.9, nmi=0.8)
        self.plant("acm/herec/paper-subject-paper/seed-0", validation_loss=0.1, nmi=0.3)
        self.plant("acm/herec/paper-author-paper-subject-paper/seed-0", validation_loss=0.5, nmi=0.9)
        self.plant("acm/herec/paper-author-paper/seed-1", nmi=0.8)
        self.reproduce("--print --table 4 --method herec")
        self.assertIn("| NMI | 30.0 (28.46) |", self.output)

    def test_table_6_takes_means_over_shares_and_splits(self):
        self.plant("imdb/hmsg-mean/seed-0", **{f"svm_macro_f1_{share}": share + 0.1 for share in SHARES})
        self.plant("amazon-video/hmsg-mean/seed-0", auc=0.9)
        self.plant("amazon-video/hmsg-mean/seed-1", auc=0.1)
        self.plant("amazon-video-half/hmsg-mean/seed-0", auc=0.7)
        self.reproduce("--print --method hmsg-mean")
        self.assertIn("| macro-F1 | 60.0 (61.40) |", self.output)
        self.assertIn("| AUC | 80.0 (78.94) |", self.output)

    def test_a_failing_cell_stops_no_other_and_is_tried_again(self):
        cells = "--table 4 --set acm --method gcn gat --seeds 1"
        self.stand_in('case "$*" in *gcn*) echo no memory; exit 1;; esac')
        self.reproduce(cells, status=1)
        self.assertRegex(self.messages, r"acm/gcn/seed-0: FAILED .*no memory")
        self.assertIn("| NMI | not run (60.77) | 50.0 (65.65) ▼ |", self.output)
        self.stand_in()
        self.assertEqual(len(self.reproduce(cells)), 1)

    def test_a_stopped_run_saves_and_resumes_or_starts_again_if_refused(self):
        cell = "--set fb15k-237"
        self.stand_in("""trap 'mkdir "$last"; touch "$last/checkpoint.json"; exit 1' TERM
            sleep 0.2; kill $PPID; while :; do sleep 0.01; done""")
        self.reproduce(cell, status=1)
        self.stand_in('case "$*" in *--resume*) exit 2;; esac')
        resumed, restarted = self.reproduce(cell)
        self.assertIn("--resume", resumed)
        self.assertIn("--force", restarted)

    def test_refuses_a_cell_that_no_table_has(self):
        self.assertEqual(self.reproduce("--method rgcn --set imdb", status=2), [])


if __name__ == "__main__":
    unittest.main()
