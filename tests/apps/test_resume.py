"""Runs that are stopped, killed or short of space, and then go on."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from program_case import ProgramCase, scores_only

NODES = "--data demo --dim 16 --heads 2 --epochs 120 --patience 0 --threads 1"


class Resume(ProgramCase):
    program = "train_nodeclf"

    def start(self, flags, program=None, **options):
        command = [Path(os.environ["METAFUSE_BIN"], program or self.program), *flags.split()]
        process = subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
        )
        self.addCleanup(process.stderr.close)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, process, run, epoch):
        """Returns with the process paused, once its checkpoint has come that far."""
        while process.poll() is None:
            process.send_signal(signal.SIGSTOP)
            index = self.folder / "out/checkpoint.json"
            runs = json.loads(index.read_text())["runs"] if index.exists() else []
            if any((saved["run"], len(saved["training_loss"])) >= (run, epoch) for saved in runs):
                return
            process.send_signal(signal.SIGCONT)
            time.sleep(0.002)
        self.fail(f"it ended first: {process.stderr.read()}")

    def kill_at(self, flags, run, epoch, program=None):
        process = self.start(f"{flags} --checkpoint-every 0", program)
        self.wait_for(process, run, epoch)
        process.kill()
        process.wait()

    def assert_ends_as_unbroken(self, flags, program=None):
        self.assertIn("goes on from epoch", self.call("--resume out", program=program).stderr)
        whole = self.train(flags, "whole", program)
        self.assertEqual(self.results_in("out"), self.results_in("whole"))
        resumed = json.loads((self.folder / "out/metrics.json").read_text())
        self.assertEqual(resumed["config"], whole["config"])
        self.assertEqual(list(map(scores_only, resumed["runs"])), list(map(scores_only, whole["runs"])))

    def test_a_job_killed_three_times_ends_with_the_same_bytes(self):
        flags = f"{NODES} --repeats 4"
        self.kill_at(f"{flags} --out out", 0, 5)
        self.kill_at("--resume out --threads 2", 1, 5)
        self.kill_at(f"{flags} --out out --resume out", 2, 5)
        self.assert_ends_as_unbroken(flags)
        self.refuses("--resume out", "finished")

    def test_a_job_whose_runs_go_side_by_side_goes_on_alike(self):
        flags = f"{NODES} --repeats 3"
        self.kill_at(f"{flags} --side-by-side 3 --out out", 0, 5)
        self.assert_ends_as_unbroken(flags)

    def test_sampled_steps_between_validations_go_on_alike(self):
        flags = "--data demo --model rgcn --dim 8 --blocks 2 --sample 2000 --epochs 200 --validate-every 30"
        self.kill_at(f"{flags} --out out", 0, 35, "train_linkpred")
        self.refuses("--resume out", "train_linkpred")
        self.assert_ends_as_unbroken(flags, "train_linkpred")

    def test_a_search_goes_on_after_its_finished_trials(self):
        flags = f"{NODES} --search 3"
        self.kill_at(f"{flags} --out out", -2, 1)
        self.assertEqual(self.call("--resume out --checkpoint-every 0").stdout.count("chosen on"), 1)
        self.train(flags, "whole")
        self.assertEqual(self.results_in("out"), self.results_in("whole"))

    def test_ctrl_c_saves_and_the_checkpoint_is_guarded(self):
        process = self.start(f"{NODES} --out out --checkpoint-every 0")
        self.wait_for(process, 0, 1)
        self.refuses(f"{NODES} --out out --force", "still going")
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        self.assertIn("--resume out", process.stderr.read())
        self.assertEqual(process.wait(), 1)
        saved = self.results_in("out")
        self.refuses(f"{NODES} --out out", "--resume out")
        self.refuses("--resume out --lr 0.5", "lr 0.005")
        self.refuses("--data nowhere.yaml --out out --force", "nowhere.yaml")
        self.assertEqual(self.results_in("out"), saved)

        shutil.copytree(self.folder / "out", self.folder / "damaged")
        state = next((self.folder / "damaged").glob("*.f32"))
        state.write_bytes(b"four" + state.read_bytes()[4:])
        self.refuses("--resume damaged", "checksum")
        self.write("damaged/checkpoint.json", '{"format_version": 99}')
        self.refuses("--resume damaged", "later")
        self.assert_ends_as_unbroken(NODES)

    def test_a_file_of_the_users_is_never_taken_for_a_checkpoint(self):
        (self.folder / "out").mkdir()
        self.write("out/checkpoint.json", '{"mine": 1}')
        self.refuses(f"{NODES} --out out --force", "in the way")
        self.assertEqual((self.folder / "out/checkpoint.json").read_text(), '{"mine": 1}')

    def test_a_full_disk_harms_no_checkpoint(self):
        self.kill_at(f"{NODES} --out out", 0, 5)
        index = (self.folder / "out/checkpoint.json").read_bytes()
        process = self.start(
            "--resume out --checkpoint-every 0",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
        said = process.stderr.read()
        self.assertEqual(process.wait(), 1)
        self.assertIn("no checkpoint could be written", said)
        self.assertIn("cannot be written", said)
        self.assertEqual((self.folder / "out/checkpoint.json").read_bytes(), index)
        self.assert_ends_as_unbroken(NODES)

    def test_changed_data_is_refused_and_relative_paths_are_found_from_elsewhere(self):
        self.write("labels.txt", [k % 2 for k in range(300)])
        self.write("edges.txt", [f"{k} {k % 6}" for k in range(300)])
        self.write(
            "graph.yaml",
            "nodes: {a: {labels: labels.txt}}\nedges: [{name: in, from: a, to: b, file: edges.txt}]\n",
        )
        flags = "--data graph.yaml --model rgcn --dim 64 --dropout 0.3 --epochs 4000"
        self.kill_at(f"{flags} --out out", 0, 5)
        self.write("edges.txt", [f"{k} {(k + 1) % 6}" for k in range(300)])
        self.refuses("--resume out", "the data is not")
        self.write("edges.txt", [f"{k} {k % 6}" for k in reversed(range(300))])
        command = [Path(os.environ["METAFUSE_BIN"], self.program), "--resume", "."]
        subprocess.run(command, cwd=self.folder / "out", capture_output=True, check=True)
        self.train(flags, "whole")
        self.assertEqual(self.results_in("out"), self.results_in("whole"))


if __name__ == "__main__":
    unittest.main()
