"""The flow and the arithmetic of bench/compare, with shell scripts standing in for both sides."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

COMPARE = Path(__file__).resolve().parents[2] / "bench/compare"
TIMES = "\N{MULTIPLICATION SIGN}"
ONE_ROW = "--model hmsg --set imdb"

TRAINER = """
    while [ "$1" != --out ]; do shift; done
    mkdir "$2" && echo '{"mean": {"epoch_ms": 2, "peak_device_mb": 10}}' > "$2/metrics.json"
    echo 'skip-gram: 1000 tokens in 0.01 s (100000 a second)'
"""
KERNELS = """
    for last; do :; done
    [ "$last" = --name-device ] && echo 'device: A <GPU>' && exit
    echo '{"benchmarks": [{"edges": 4e8}]}' > "${last#*=}"
"""
PEER = """
    [ "$1" = -c ] && echo "$3 1.0" && exit
    case "$*" in
        *deepwalk.py*) echo '{"tokens": 1000, "tokens_per_second": 20000}';;
        *subgraph.py*) echo '{"pairs_per_second": 1e8}';;
        *pyg*--compile) echo '{"epoch_ms": 30, "peak_device_mb": 90}';;
        *--lib\\ dgl*) echo '{"epoch_ms": 40, "peak_device_mb": 70}';;
        *) echo '{"epoch_ms": 50, "peak_device_mb": 80}';;
    esac
    echo 'a warning at exit' >&2
"""


class Compare(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.log = self.folder / "calls"
        for name in ("imdb", "acm", "dblp", "amazon-video", "aifb", "fb15k-237"):
            (self.folder / name).mkdir()
        self.stand_in("train_nodeclf", TRAINER)
        self.stand_in("train_linkpred", TRAINER)
        self.stand_in("kernel_benchmarks", KERNELS)
        self.stand_in("python", PEER)

    def stand_in(self, name, body):
        (self.folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {self.log}\n{body}')
        (self.folder / name).chmod(0o755)

    def compare(self, flags, status=0):
        """Returns the timed command lines."""
        self.log.write_text("")
        fixed = "--bin . --data . --out out --dgl-python ./python --pyg-python ./python"
        command = [sys.executable, COMPARE, *fixed.split(), *flags.split()]
        result = subprocess.run(command, capture_output=True, text=True, check=False, cwd=self.folder)
        self.assertEqual(result.returncode, status, result.stderr)
        self.output, self.messages = result.stdout, result.stderr
        return [call for call in self.log.read_text().splitlines() if not call.startswith("python -c")]

    def test_gives_both_sides_the_same_work_and_takes_the_fastest_peer(self):
        calls = "\n".join(self.compare("--threads 3"))
        self.assertEqual(self.output.count("| metafuse |"), 16)
        self.assertNotIn("†", self.output)
        self.assertNotIn("GPU", self.output)
        for row in (
            f"| HMSG | `acm` | 5 epochs | 15{TIMES} PyG compiled |",
            f"| DeepWalk | `amazon-video` | 4 walks a node | 5.0{TIMES} gensim |",
            f"| Subgraph | `uniform` | a million pairs | 4.0{TIMES} SciPy |  |  |",
        ):
            self.assertIn(row, self.output)
        self.assertRegex(self.output, r"\| DGL \| 40 ms \| [\d.]+ m?s \| \d+ MiB \|")
        for call in (
            "--threads 3 --data acm --model gat --recipe paper .* --epochs 3 --patience 0 --metapaths PSP",
            "baselines.py --patience 0 --model gat --metapath PSP acm --device cpu --epochs 3",
            "train_linkpred --top-k 0 .*/data --model rgcn .* --epochs 5 --patience 0 --split 1:0:0",
            "rgcn.py --lib dgl fb15k-237 --device cpu --epochs 5",
            "--model deepwalk .* --walks 4",
            "deepwalk.py .* --walks 4 --threads 3",
        ):
            self.assertRegex(calls, call)

    def test_a_gpu_has_more_epochs_its_own_memory_and_its_own_results(self):
        self.compare(f"{ONE_ROW} --device cuda --eager --chart gpu.svg")
        self.assertRegex(self.output, rf"\| 100 epochs \| 20{TIMES} DGL \|.*\| 7.0{TIMES} DGL \|\n")
        self.assertIn("On A <GPU>", "".join(ElementTree.parse(self.folder / "gpu.svg").getroot().itertext()))
        self.assertEqual(self.compare(ONE_ROW, status=2), [])

    def test_shows_a_peer_that_is_left_out_or_missing(self):
        self.assertEqual(len(self.compare(f"{ONE_ROW} --eager --without dgl --epochs 7")), 2)
        self.assertIn(f"| 7 epochs † | 25{TIMES} PyG |", self.output)
        self.assertIn("| DGL | left out |", self.output)
        self.stand_in("bare", "echo No module named dgl >&2; exit 1")
        self.compare(f"{ONE_ROW} --dgl-python ./bare --pyg-python ./absent", status=3)
        self.assertIn("| DGL compiled | missing: No module named dgl |", self.output)
        self.assertIn("| 50 epochs † |  |  |  |", self.output)

    def test_a_failure_is_shown_and_stops_no_other_run(self):
        self.stand_in("python", f'case "$*" in *dgl*--compile) kill -9 $$;; *--compile) exit;; esac\n{PEER}')
        self.compare(ONE_ROW, status=1)
        self.assertIn("| DGL compiled | FAILED: signal 9, see hmsg-imdb-dgl-compiled.log", self.output)
        self.assertIn("| PyG compiled | FAILED: it gave no time", self.output)
        self.assertIn(f"| 50 epochs † | 20{TIMES} DGL |", self.output)

    def test_keeps_finished_rows_and_draws_them_without_running(self):
        self.stand_in("train_nodeclf", f'case "$*" in *acm*) kill $PPID; exec sleep 9;; esac\n{TRAINER}')
        self.compare("--model gcn --eager", status=1)
        self.compare(ONE_ROW)
        self.assertEqual(len(json.loads((self.folder / "out/results.json").read_text())["rows"]), 2)
        self.assertEqual(self.compare("--print out/results.json --chart speed.svg"), [])
        self.assertLess(self.output.index("HMSG"), self.output.index("GCN"))
        bars = ElementTree.parse(self.folder / "speed.svg").findall("{*}rect")
        self.assertAlmostEqual(float(bars[0].get("width")) / float(bars[1].get("width")), 15 / 25)

    def test_refuses_bad_input_before_running(self):
        (self.folder / "dblp").rmdir()
        for flags, remedy in {
            "--model han --set aifb": "change --model",
            "--model hmsg": "get_dataset dblp",
            "--print python": "does not hold",
        }.items():
            self.assertEqual(self.compare(flags, status=2), [])
            self.assertIn(remedy, self.messages)


if __name__ == "__main__":
    unittest.main()
