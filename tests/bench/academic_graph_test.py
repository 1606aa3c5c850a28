"""bench/academic_graph at its smallest scales. The argument is train_nodeclf. Skipped without NumPy."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import numpy as np
except ImportError:
    print("skipped: this Python has no NumPy")
    sys.exit(77)

GENERATOR = Path(__file__).resolve().parents[2] / "bench/academic_graph"


class AcademicGraph(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def generate(self, name, flags, status=0):
        command = [sys.executable, GENERATOR, self.folder / name, *flags.split()]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, status, result.stderr)
        return self.folder / name

    def test_has_its_share_of_distinct_edges_and_of_pairs(self):
        graph = self.generate("graph", "--scale 0.01")
        for name, count in {"writes": 71457, "cites": 54163, "has_topic": 75051, "affiliated": 10440}.items():
            edges = np.load(graph / f"{name}.npy")
            self.assertEqual((len(edges), len(np.unique(edges, axis=0))), (count, count))
        self.assertEqual(np.load(graph / "features.npy").shape, (7364, 128))
        papers_of = {}
        for author, paper in np.load(graph / "writes.npy").tolist():
            papers_of.setdefault(author, []).append(paper)
        self.assertEqual(len(papers_of), 11346)
        self.assertGreater(max(map(len, papers_of.values())), 100)
        pairs = {(a, b) for papers in papers_of.values() for a in papers for b in papers}
        self.assertTrue(550_000 < len(pairs) < 700_000, len(pairs))

    def test_the_seed_decides_every_byte(self):
        first, again, other = (
            {
                path.name: path.read_bytes()
                for path in self.generate(name, f"--scale 0.002 --seed {seed}").iterdir()
            }
            for name, seed in (("first", 1), ("again", 1), ("other", 2))
        )
        self.assertTrue(first == again)
        self.assertFalse(any(first[name] == other[name] for name in first))

    def test_hmsg_learns_its_labels(self):
        graph, run = self.generate("graph", "--scale 0.002"), self.folder / "run"
        flags = ["--recipe", "paper", "--device", "cpu", "--epochs", "30", "--split", "8:1:1", "--out", run]
        subprocess.run([sys.argv[1], "--data", graph, *flags], capture_output=True, check=True)
        self.assertGreater(json.loads((run / "metrics.json").read_text())["mean"]["accuracy"], 0.5)

    def test_refuses_a_bad_scale_and_a_folder_in_use(self):
        self.generate("graph", "--scale nan", status=2)
        (self.folder / "mine.txt").touch()
        self.generate(".", "--scale 0.002", status=2)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
